"""`callsheet lane`."""

from typing import Annotated

from cyclopts import Parameter

from callsheet.model.errors import ExitCode, Location, NothingSelectedError, UsageError
from callsheet.model.results import Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_OUTPUTS, OutputFlags
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.recorder import RunRecorder
from callsheet.services.commands.lane_output import show_catalog, show_lane_run, show_lanes
from callsheet.services.lanes import catalog as cases
from callsheet.services.lanes.plan import plan_lane
from callsheet.services.settings import load_stack
from callsheet.support.config import load_config
from callsheet.support.flags import SEVERAL, command_app
from callsheet.support.posix import require_posix
from callsheet.support.terminal import say, warn
from callsheet.support.text import counted

app = command_app("lane", "Start a stack of services and test it.")
app.command(
    "callsheet.services.commands.lane_github:link", name="link", help="Read a pull request's Linked-PR lines."
)
app.command(
    "callsheet.services.commands.lane_github:dispatch",
    name="dispatch",
    help="Start lanes in another repository.",
)
app.command(
    "callsheet.services.commands.lane_github:comment",
    name="comment",
    help="Report results on a pull request.",
)


@app.command(name="list")
def list_lanes() -> int:
    """List the lanes of callsheet.toml."""
    stack = load_stack(load_config())
    if not stack.lanes:
        raise NothingSelectedError("there are no lanes", hint="add a [lanes.NAME] table to callsheet.toml")
    show_lanes(stack)
    return ExitCode.PASSED


@app.command
def run(
    name: Annotated[str, Parameter(help="A [lanes.NAME] table of callsheet.toml.")],
    /,
    *,
    from_source: Annotated[
        list[str] | None,
        SEVERAL,
        Parameter(help="SERVICE[@REF]...: clone and build these, in place of their fakes or local copies."),
    ] = None,
    allow_skips: Annotated[bool, Parameter(help="Forgive skipped tests, but never a planned case.")] = False,
    out: OutputFlags = NO_OUTPUTS,
) -> int:
    """Start a lane's services, run its tests, and stop everything."""
    outputs = claim_outputs(out.outputs())
    require_posix("callsheet lane run")
    from callsheet.services.lanes.running import LaneRun, claimed

    stack = load_stack(load_config())
    plan = plan_lane(stack, name, from_source or ())
    lane_run = LaneRun(plan, say, allow_skips=allow_skips)
    inputs = [cases.catalog_path(stack)]

    def show_summary(finished: Run) -> None:
        if not lane_run.mistake:
            show_lane_run(finished, plan)

    terminal = TerminalListener(show_summary=show_summary)
    with (
        claimed(plan),
        RunRecorder(lane_run.planned, outputs, stack.config, [terminal], inputs=inputs) as recorder,
    ):
        lane_run.execute(recorder.add, recorder.describe)
    if lane_run.mistake:
        raise lane_run.mistake
    return exit_code(recorder.run)


@app.command
def catalog(
    *,
    write: Annotated[bool, Parameter(help="Write tests/CASE_CATALOG.json.")] = False,
    check: Annotated[bool, Parameter(help="Exit 1 if that file and the tests have drifted apart.")] = False,
) -> int:
    """List the cases that qa_case markers declare."""
    if write and check:
        raise UsageError("--write and --check do not go together", hint="choose one")
    stack = load_stack(load_config())
    path, current = cases.catalog_path(stack), cases.build_catalog(stack)
    if not current and not (check and path.exists()):
        hint = 'mark a test with @pytest.mark.qa_case("CASE-101")'
        raise NothingSelectedError("no test has a case", where=Location(str(path.parent)), hint=hint)
    problems = list(cases.plans_without_tests(stack, current))
    if check:
        drift = (
            list(cases.drift(cases.read_catalog(path), current)) if path.exists() else [f"{path} is missing"]
        )
        advice = [f"if that is intended, run `{cases.WRITE_COMMAND}`"] if drift else []
        say("\n".join([*problems, *drift, *advice]) or f"{path} is up to date")
        return ExitCode.FAILED if problems or drift else ExitCode.PASSED
    if write:
        cases.write_catalog(path, current)
        say(f"wrote {counted(len(current), 'case')} to {path}")
    else:
        show_catalog(current)
    for problem in problems:
        warn(f"warning: {problem}")
    return ExitCode.PASSED
