"""`callsheet run`, which runs suites against an assistant."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec import structs

from callsheet.conversations.commands.case_list import show_cases
from callsheet.conversations.commands.run_flags import NO_FLAGS, Filters, RunFlags
from callsheet.conversations.runner.pipeline import RunIO, run_request
from callsheet.conversations.runner.request import Request, load
from callsheet.conversations.runner.selection import NoFailuresLeftError, is_in_shard
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.outputs import Outputs
from callsheet.runs.reports.terminal import TerminalReport
from callsheet.runs.reports.terminal.progress import ProgressBar
from callsheet.support.config import load_config
from callsheet.support.flags import command_app
from callsheet.support.terminal import say, warn

DEFAULT_RESULTS = Path("test_results.json")

app = command_app("run", "Run suites against an assistant, and say which layer broke.")


@app.default
def run(
    *suites: Annotated[
        Path, Parameter(help="Files or folders; by default, `suites` under [run] in callsheet.toml.")
    ],
    flags: RunFlags = NO_FLAGS,
) -> int:
    return run_suites(suites, flags, command=["run", *map(str, suites), *flags.rerun_tokens()])


def run_suites(
    suites: Sequence[Path],
    flags: RunFlags,
    *,
    command: Sequence[str],
    root: Path | None = None,
    introduction: str | None = None,
) -> int:
    """`command`, followed by `-t N`, runs one case again."""
    try:
        if flags.filters.list_only:
            return _list_cases(structs.replace(flags.request(suites), root=root))
        return _run_cases(suites, flags, command, root, introduction)
    except NoFailuresLeftError as news:
        say(news.message)
        return news.exit_code


def _run_cases(
    suites: Sequence[Path],
    flags: RunFlags,
    command: Sequence[str],
    root: Path | None,
    introduction: str | None,
) -> int:
    source = flags.source
    outputs = claim_outputs(
        _outputs(flags), [*suites, flags.targets.tools, flags.speech.noise, source.replay]
    )
    if introduction:
        say(introduction)
    config, request = load_config(), structs.replace(flags.request(suites), root=root)
    io = RunIO(
        outputs=outputs,
        resume=source.resume,
        replay=source.replay,
        dask=source.dask,
        rerun=("callsheet", *command),
        listeners=(ProgressBar(), TerminalReport(verbose=flags.verbose)),
    )
    return exit_code(run_request(request, io, config))


def _outputs(flags: RunFlags) -> Outputs:
    outputs = flags.out.outputs()
    if flags.filters == Filters() and not (outputs.results or flags.source.replay):
        return replace(outputs, results=DEFAULT_RESULTS)
    return outputs


def _list_cases(request: Request) -> int:
    loaded = load(request, load_config())
    show_cases(
        [(number, case) for number, case in loaded.chosen if is_in_shard(case, request.selection.shard)]
    )
    for notice in loaded.notices:
        warn(notice)
    return 0
