"""`callsheet test`."""

from typing import Annotated, Any

from cyclopts import App, Parameter

from callsheet.model.errors import UsageError
from callsheet.model.results import Policy, Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_OUTPUTS, OutputFlags
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.recorder import RunRecorder
from callsheet.services.commands.test_output import show_progress, show_services
from callsheet.services.settings import load_stack
from callsheet.services.testing.running import Options
from callsheet.services.testing.services import Tested, choose, planned_key, run_services
from callsheet.services.testing.worktree import find_base
from callsheet.support.config import load_config
from callsheet.support.flags import POSITIVE, command_app
from callsheet.support.posix import require_posix
from callsheet.support.terminal import warn


class _WithRunnerArgs:
    """Cyclopts would take what follows `--` for more services, so it is handed over as a hidden flag."""

    def __init__(self, parser: App) -> None:
        self._parser = parser

    def __call__(self, tokens: list[str]) -> Any:
        split = tokens.index("--") if "--" in tokens else len(tokens)
        # The prefix keeps an empty word, or one that looks like JSON, as it was typed.
        return self._parser([*tokens[:split], *(f"--runner-arg=:{word}" for word in tokens[split + 1 :])])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parser, name)


_parser = command_app("test", "Run each service's own tests. What follows -- goes to its test runner.")
app = _WithRunnerArgs(_parser)


@_parser.default
def run(
    *services: Annotated[str, Parameter(help="Names from [services] in callsheet.toml.")],
    every: Annotated[bool, Parameter(name="--all", help="Every service with a path or a test.")] = False,
    coverage: Annotated[bool, Parameter(help="Measure coverage, and fail under min_coverage.")] = False,
    hermetic: Annotated[bool, Parameter(help="Run with an empty HOME and no credentials.")] = False,
    red_green: Annotated[
        str | None, Parameter(help="Check that tests added since this git ref fail on its code.")
    ] = None,
    strict: Annotated[bool, Parameter(help="Fail on warnings too.")] = False,
    jobs: Annotated[int, POSITIVE, Parameter(alias="-j", help="How many services to test at once.")] = 1,
    timeout: Annotated[float, POSITIVE, Parameter(help="Seconds for each install and each run.")] = 1800,
    runner_arg: Annotated[tuple[str, ...], Parameter(show=False)] = (),
    out: OutputFlags = NO_OUTPUTS,
) -> int:
    outputs = claim_outputs(out.outputs())
    require_posix("callsheet test")
    if every == bool(services):
        raise UsageError(
            "name the services or give --all, one or the other", hint="see callsheet test --help"
        )
    stack = load_stack(load_config())
    names = choose(stack, services)
    bases = {} if red_green is None else {name: find_base(stack.folder(name), red_green) for name in names}
    planned = Run(kind="test", pending=tuple(map(planned_key, names)), policy=Policy(strict=strict))
    args = tuple(word.removeprefix(":") for word in runner_arg)
    options = Options(args=args, coverage=coverage, hermetic=hermetic, timeout=timeout)
    done: dict[str, Tested] = {}

    def show_summary(finished: Run) -> None:
        show_services([done[name] for name in names if name in done], finished)

    def keep(tested: Tested) -> None:
        recorder.add(*tested.results, under=planned_key(tested.name))
        done[tested.name] = tested
        show_progress(planned.policy, tested)

    terminal = TerminalListener(show_summary=show_summary)
    with RunRecorder(planned, outputs, stack.config, [terminal]) as recorder:
        if every and (left_out := [name for name in stack.services if name not in names]):
            warn(f"left out, having no path: {', '.join(left_out)}")
        warn(f"testing {', '.join(names)}")
        run_services(stack, names, options, jobs=jobs, bases=bases, on_done=keep)
    return exit_code(recorder.run)
