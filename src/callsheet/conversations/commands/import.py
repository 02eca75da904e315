"""`callsheet import`, which drafts scripted cases from conversations that already happened."""

# ruff: noqa: N999 (a command's module has the command's name)

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.conversations.drafts.importing import ImportRequest, import_conversations
from callsheet.model.errors import ExitCode
from callsheet.runs.reports.terminal.page import Page
from callsheet.support.flags import command_app
from callsheet.support.text import counted

app = command_app("import", "Draft scripted cases from saved conversations, for a person to review.")


@app.default
def import_files(
    files: Annotated[list[Path], Parameter(help="Results files of `callsheet run`.")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o", help="Write the draft here, as YAML.")],
    keyword: Annotated[
        tuple[str, ...], Parameter(alias="-k", help="A case's id, or text in its id, description or lines.")
    ] = (),
    force: Annotated[bool, Parameter(help="Replace the output if it exists.")] = False,
) -> int:
    cases = import_conversations(ImportRequest(files=tuple(files), output=output, words=keyword, force=force))
    page = Page()
    page.line((f"Drafted {counted(len(cases), 'case')} in {output}.", "bold"))
    page.line("It holds what happened, right or wrong. Review it, then:")
    page.line(f"  {shlex.join(['callsheet', 'run', str(output)])}")
    page.print()
    return ExitCode.PASSED
