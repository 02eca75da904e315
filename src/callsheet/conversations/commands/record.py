"""`callsheet record`, which drafts a suite from what an assistant does."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.conversations.drafts.draft import Unrecorded
from callsheet.conversations.drafts.recording import Recording, RecordRequest, record
from callsheet.conversations.runner.options import DEFAULT_TIMEOUT, RunOptions
from callsheet.conversations.suites import fields
from callsheet.conversations.targets.registry import TargetFlags
from callsheet.model.case import Depth
from callsheet.model.errors import ExitCode, UsageError
from callsheet.runs.reports.terminal.page import Page
from callsheet.runs.reports.terminal.progress import ProgressBar
from callsheet.support.config import load_config
from callsheet.support.documents.source import Source
from callsheet.support.flags import POSITIVE, command_app
from callsheet.support.text import counted, excerpt

_MOST_NAMED = 50

app = command_app("record", "Draft a suite from what an assistant does today, for a person to review.")


@app.default
def record_suite(
    utterances: Annotated[Path, Parameter(help="A text file with one utterance on each line.")],
    /,
    *,
    target: Annotated[
        str | None, Parameter(help="KIND:ADDRESS, a name from callsheet.toml, or `sample`.")
    ] = None,
    output: Annotated[Path, Parameter(alias="-o", help="Write the draft here, as YAML.")],
    tools: Annotated[Path | None, Parameter(help="A file of tool schemas to offer.")] = None,
    system: Annotated[str | None, Parameter(help="The system prompt; {today} is filled in.")] = None,
    until: Annotated[
        Depth | None,
        Parameter(help="first_response (the default), or turn_end to answer the calls and go on."),
    ] = None,
    execute: Annotated[
        str | None, Parameter(help="Really run the tools, as a suite's `execute` does. Implies turn_end.")
    ] = None,
    model: Annotated[str | None, Parameter(help="The model to ask for.")] = None,
    stream: Annotated[bool, Parameter(help="Ask for streamed responses.")] = False,
    act: Annotated[bool, Parameter(help="Let a home-assistant target switch real devices.")] = False,
    jobs: Annotated[
        int | None, POSITIVE, Parameter(alias="-j", help="Utterances at once: 4, or 1 for shared state.")
    ] = None,
    timeout: Annotated[
        float, POSITIVE, Parameter(help="Seconds for each answer; 60 by default.")
    ] = DEFAULT_TIMEOUT,
    force: Annotated[bool, Parameter(help="Replace the output if it exists.")] = False,
) -> int:
    if execute and until == "first_response":
        raise UsageError("with --until first_response, no tool is run", hint="leave out --until or --execute")
    request = RecordRequest(
        utterances=utterances,
        output=output,
        target=target,
        target_flags=TargetFlags(models=(model,) if model else (), stream=stream, act=act),
        tools=tools,
        system=(system or "").strip() or None,
        until=until or ("turn_end" if execute else "first_response"),
        execute=_executor(execute) if execute else None,
        options=RunOptions(jobs=jobs, timeout=timeout),
        force=force,
    )
    recording = record(request, load_config(), ProgressBar())
    _show(recording, request)
    if recording.interrupted:
        return ExitCode.INTERRUPTED
    return ExitCode.ERRORED if recording.unrecorded else ExitCode.PASSED


def _executor(execute: str) -> str:
    try:
        return fields.executor(Source(Path()), {"execute": execute}, "execute")
    except UsageError as error:
        raise UsageError(f'--execute cannot use "{execute}"', hint=error.hint) from error


def _show(recording: Recording, request: RecordRequest) -> None:
    page = Page()
    by_reason: dict[str, list[Unrecorded]] = {}
    for each in recording.unrecorded:
        by_reason.setdefault(each.reason + (f" ({each.hint})" if each.hint else ""), []).append(each)
    for reason, lost in by_reason.items():
        names = [f'{request.utterances}:{each.line}  "{excerpt(each.utterance, 80)}"' for each in lost]
        page.listing(f"Not recorded: {reason}", names, most=_MOST_NAMED)
    page.gap()
    if not recording.cases:
        page.line((f"Nothing was recorded, so {request.output} was not written.", "bold red"))
    else:
        total = counted(len(recording.cases) + len(recording.unrecorded), "utterance")
        repeats = f"; skipped {counted(recording.repeats, 'duplicate')}" if recording.repeats else ""
        page.line((f"Drafted {len(recording.cases):,} of {total} in {request.output}{repeats}.", "bold"))
        if recording.lacked_tools:
            page.line(("No tools were offered, and none was called. To offer some, pass --tools.", "yellow"))
        page.line("It holds what the assistant does now, right or wrong. Review it, then:")
        page.line(f"  {_run_command(request)}")
    page.print()


def _run_command(request: RecordRequest) -> str:
    flags = request.target_flags
    tokens = ["callsheet", "run", str(request.output)]
    tokens += ["--target", request.target] if request.target else []
    tokens += ["--model", *flags.models] if flags.models else []
    return shlex.join([*tokens, *(f"--{name}" for name in ("stream", "act") if getattr(flags, name))])
