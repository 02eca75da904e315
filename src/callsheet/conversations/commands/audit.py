"""`callsheet audit`, which finds the faults that a suite would miss."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.conversations.audit import audit_exit_code, audit_run, write_audit
from callsheet.conversations.commands.audit_output import MOST_PLACES, show_audit
from callsheet.model.errors import Location, UsageError
from callsheet.runs.input_files import sources_of
from callsheet.runs.outputs import Outputs
from callsheet.runs.store.results_file import read_results
from callsheet.support.flags import PERCENT, command_app

app = command_app("audit", "Break each saved transcript as assistants break, and list what the suite misses.")


@app.default
def audit(
    results: Annotated[Path, Parameter(help="A results file of `callsheet run`.")],
    /,
    *,
    min_caught: Annotated[
        float | None, PERCENT, Parameter(help="Exit 1 when a smaller percentage of faults is caught.")
    ] = None,
    output: Annotated[Path | None, Parameter(alias="-o", help="Write the audit here, as JSON.")] = None,
    show_all: Annotated[
        bool, Parameter(name="--all", help=f"Show every place, not the first {MOST_PLACES}.")
    ] = False,
) -> int:
    run = read_results(results)
    if run.kind != "run":
        message = f"these are the results of `callsheet {run.kind}`, which hold no conversations"
        raise UsageError(message, where=Location(str(results)), hint="give a file that `callsheet run` wrote")
    if output:
        Outputs(results=output).check([results, *sources_of(run)])
    found = audit_run(run)
    code = audit_exit_code(found, min_caught)
    if output:
        write_audit(output, found)
    show_audit(found, code, min_caught, show_all=show_all)
    return code
