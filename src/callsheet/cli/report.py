"""`callsheet report`: shows, converts or merges saved results."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from callsheet.model.errors import UsageError
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.analysis.merge import merge
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_LENIENCY, NO_OUTPUTS, Leniency, OutputFlags, Verbose
from callsheet.runs.input_files import sources_of
from callsheet.runs.reports.terminal import show_run
from callsheet.runs.store.results_file import read_results
from callsheet.support.flags import command_app

app = command_app("report", "Show, convert or merge saved results, and exit as the run would.")


@app.default
def report(
    *results: Annotated[Path, Parameter(help="Results files. Several are merged.")],
    leniency: Leniency = NO_LENIENCY,
    out: OutputFlags = NO_OUTPUTS,
    verbose: Verbose = False,
) -> int:
    if not results:
        raise UsageError("there are no results to report", hint="name a file, such as test_results.json")
    outputs = out.outputs()
    try:
        run = merge([(str(path), read_results(path)) for path in results])
    except UsageError:
        claim_outputs(outputs, results)  # An earlier report must not stand in for this one.
        raise
    outputs.check([*results, *sources_of(run)])
    given = {
        name: value for name, value in asdict(leniency).items() if value is not None and value is not False
    }
    run = replace(run, policy=replace(run.policy, **given))
    summary = summarize(run.results, run.pending)
    outputs.write(run, summary)
    show_run(run, summary, verbose=verbose)
    return exit_code(run)
