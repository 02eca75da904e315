"""`callsheet run`, which runs suites against an assistant."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec import structs

from callsheet.conversations.commands.case_list import show_cases
from callsheet.conversations.commands.run_flags import NO_FLAGS, RunFlags
from callsheet.conversations.runner.pipeline import RunIO, run_request
from callsheet.conversations.runner.request import load
from callsheet.conversations.runner.selection import is_in_shard
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.reports.terminal import TerminalReport
from callsheet.runs.reports.terminal.progress import ProgressBar
from callsheet.support.config import load_config
from callsheet.support.flags import command_app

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
    suites: Sequence[Path], flags: RunFlags, *, command: Sequence[str], root: Path | None = None
) -> int:
    """`command`, followed by `-t N`, runs one case again."""
    config, source = load_config(), flags.source
    request = structs.replace(flags.request(suites), root=root)
    if flags.filters.list_only:
        chosen = load(request, config).chosen
        show_cases([(number, case) for number, case in chosen if is_in_shard(case, request.selection.shard)])
        return 0
    outputs = flags.out.outputs()
    if request.selection.is_everything and not (outputs.results or source.replay):
        outputs = replace(outputs, results=DEFAULT_RESULTS)
    io = RunIO(
        outputs=outputs,
        resume=source.resume,
        replay=source.replay,
        dask=source.dask,
        rerun=("callsheet", *command),
        listeners=(ProgressBar(), TerminalReport()),
    )
    return exit_code(run_request(request, io, config))
