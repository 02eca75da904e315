"""`callsheet import`, which drafts scripted cases from conversations that already happened."""

# ruff: noqa: N999 (a command's module has the command's name)

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.conversations.drafts.importing import (
    DEFAULT_MAX_CASES,
    Imported,
    ImportRequest,
    import_conversations,
)
from callsheet.model.errors import ExitCode
from callsheet.model.transcript import Visibility
from callsheet.runs.reports.terminal.page import Page
from callsheet.support.config import load_config
from callsheet.support.flags import POSITIVE, command_app
from callsheet.support.text import counted

_ABOUT_CALLS = {
    "answered": "Calls get their logged results. For an agent that runs its own tools, use --calls observed.",
    "observed": "It is for an agent that runs its own tools. For a bare model, use --calls answered.",
}

app = command_app("import", "Draft cases from logs, traces or saved results, for a person to review.")


@app.default
def import_files(
    files: Annotated[
        list[Path], Parameter(help="JSON Lines of conversations, OTLP JSON spans, or results files.")
    ],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o", help="Write the draft here, as YAML.")],
    keyword: Annotated[
        tuple[str, ...], Parameter(alias="-k", help="A case's id, or text in its id, description or lines.")
    ] = (),
    calls: Annotated[
        Visibility | None,
        Parameter(help="For logs: answered suits a model, observed an agent, and hidden checks replies."),
    ] = None,
    max_cases: Annotated[
        int, POSITIVE, Parameter(help="Draft only this many, the most common; 1,000 by default.")
    ] = DEFAULT_MAX_CASES,
    force: Annotated[bool, Parameter(help="Replace the output if it exists.")] = False,
) -> int:
    load_config()  # It registers the secrets of the environment and of .env, which a log may quote.
    request = ImportRequest(
        files=tuple(files), output=output, words=keyword, calls=calls, max_cases=max_cases, force=force
    )
    imported = import_conversations(request)
    _show(imported, request)
    if any(gap.is_fault for gap in imported.gaps.values()):
        return ExitCode.ERRORED
    return ExitCode.PASSED if imported.cases else ExitCode.NOTHING_RAN


def _show(imported: Imported, request: ImportRequest) -> None:
    page = Page()
    for reason, gap in imported.gaps.items():
        page.line((f"Left out {gap.count:,}: {reason}", "yellow"))
        page.line((f"  first at {', '.join(map(str, gap.places))}", "dim"))
    page.gap()
    if not imported.cases:
        page.line((f"Nothing was imported, so {request.output} was not written.", "bold red"))
        page.print()
        return
    merged = f"; merged {counted(imported.merged, 'duplicate')}" if imported.merged else ""
    page.line((f"Drafted {counted(len(imported.cases), 'case')} in {request.output}{merged}.", "bold"))
    if imported.over_the_limit:
        rest = f"{imported.over_the_limit:,} more"
        page.line((f"These are the most common. For {rest}, raise --max-cases, or choose with -k.", "yellow"))
    for calls, note in _ABOUT_CALLS.items():
        if calls in imported.calls and not request.calls:
            page.line(note)
    command = ["callsheet", "run", str(request.output)]
    if imported.lacks_tools:
        page.line(("What was imported does not list the tools. Put them in a JSON or YAML file.", "yellow"))
        command += ["--tools", "TOOLS_FILE"]
    holds = "what the script's tests expected" if imported.is_from_tests else "what happened, right or wrong"
    page.line(f"It holds {holds}. Review it, then:")
    page.line(f"  {shlex.join(command)}")
    page.print()
