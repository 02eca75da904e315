"""Each result as the plain data that the page's script lays out. Empty fields are left out."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import msgspec
from msgspec.structs import replace

from callsheet.model.atom import AtomDetail
from callsheet.model.findings import Finding
from callsheet.model.process import ProcessDetail
from callsheet.model.results import ConversationDetail, Result, Run
from callsheet.model.scenario import ScenarioDetail
from callsheet.model.transcript import Transcript, TurnRecord
from callsheet.runs.analysis.routing import cells_of, command_of
from callsheet.runs.reports.dialogue import dialogue
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.phrases import duration, percent, place_of, side_name
from callsheet.support.secrets import scrubbed
from callsheet.support.text import counted, printable

MAX_TEXT = 10_000
View: TypeAlias = dict[str, Any]
_DEPTHS = {"first_response": "on the first response", "turn_end": "to the end of each turn"}


class Tags:
    """A number for each thing that cases can be filtered by, shared by the cases and the buttons."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, ...], int] = {}

    def of(self, *name: object) -> int:
        return self._numbers.setdefault(name, len(self._numbers))


def case_view(run: Run, result: Result, tags: Tags, clips: Clips) -> View:
    key, detail, blamed = result.key, result.detail, result.blamed
    is_talk = isinstance(detail, ConversationDetail)
    findings = sorted(result.findings, key=lambda each: (each is not blamed, each.severity != "error"))
    can_rerun = run.provenance.rerun and run.kind == "run"
    names = [("suite", key.suite), ("side", key.target, key.condition), ("layer", result.layer)]
    names += [("category", result.category), ("tool", command_of(result))]
    names += [("cell", *cell) for cell in cells_of(result)]
    return _view(
        id=key.id,
        title=_title(result),
        outcome=result.outcome,
        layer=result.layer,
        side=side_name(run, key.target, key.condition)
        if key.condition or len(run.provenance.targets) > 1
        else None,
        flags=list(_flags(result)),
        seconds=result.seconds,
        time=None if result.seconds is None else duration(result.seconds),
        why=result.skip_reason or (findings[0].message if findings else _subtitle(result)),
        tags=[tags.of(*name) for name in names],
        findings=[_finding(result, each) for each in findings],
        talks=list(_talks(detail, result, clips)) if isinstance(detail, ConversationDetail) else None,
        facts=[[_text(name), _text(value)] for name, value in _facts(result) if value],
        log=None if is_talk else _tail(getattr(detail, "log", "")),
        rerun=shlex.join([*run.provenance.rerun, "-t", str(result.number)]) if can_rerun else None,
    )


def _view(**fields: Any) -> View:
    return {
        name: _text(value) if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None and value is not False and value not in ("", [])
    }


def _text(text: str) -> str:
    shown = printable(text)
    return shown if len(shown) <= MAX_TEXT else f"{shown[: MAX_TEXT - 50]}… (cut: see the results file)"


def _tail(log: str) -> str:
    shown = printable(log).rstrip()
    return shown if len(shown) <= MAX_TEXT else "…" + shown[1 - MAX_TEXT :]


def _json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(scrubbed(value), enc_hook=str), indent=0).decode()


def _title(result: Result) -> str:
    detail = result.detail
    utterance = detail.case.turns[0].utterance if isinstance(detail, ConversationDetail) else None
    return utterance or result.description or result.key.id


def _subtitle(result: Result) -> str | None:
    """What a passing row adds to its title: the test behind a lane's case, or what a scenario saw."""
    detail = result.detail
    if isinstance(detail, ProcessDetail) and detail.test != result.key.id:
        return detail.test
    return detail.note if isinstance(detail, ScenarioDetail) else None


def _flags(result: Result) -> Iterator[str]:
    if result.critical and result.outcome != "pass":
        yield "critical"
    if isinstance(result.detail, ConversationDetail) and result.detail.is_flaky:
        yield "flaky"
    if getattr(result.detail, "manual_step", None):
        yield "partial"
    if result.warnings:
        yield "warning"


def _finding(result: Result, finding: Finding) -> View:
    return _view(
        tone="warning" if finding.severity == "warning" else "error" if finding.undecided else "fail",
        source=f"{finding.layer} · {finding.rule} · {place_of(result, finding)}",
        message=finding.message,
        expected=finding.expected,
        actual=finding.actual,
        hint=finding.hint,
    )


def _talks(detail: ConversationDetail, result: Result, clips: Clips) -> Iterator[View]:
    """The attempt that explains the result comes first."""
    shown, count = detail.shown, len(detail.attempts)
    for number, attempt in sorted(enumerate(detail.attempts, 1), key=lambda each: each[1] is not shown):
        findings = result.findings if attempt is shown else attempt.findings
        title = f"Attempt {number} of {count}: {attempt.outcome}" if count > 1 else None
        yield _view(title=title, turns=_turns(attempt.transcript, findings, clips))
        if attempt.as_text:
            yield _view(title="Tried again as text", turns=_turns(attempt.as_text, (), clips))


def _turns(transcript: Transcript, findings: Sequence[Finding], clips: Clips) -> list[View]:
    views = []
    for index, turn in enumerate(transcript.turns):
        here = [replace(each, turn=0) for each in findings if each.turn == index]
        lines = []
        for line in dialogue(replace(transcript, turns=(turn,)), here):
            sound = turn.hearing.audio if turn.hearing and line.speaker == "heard" else turn.reply_audio
            audio = clips.add(sound) if line.audio and sound else None
            lines.append(_view(who=line.speaker, text=line.text, fault=line.is_at_fault, audio=audio))
        views.append(_view(lines=[*lines, *_asides(turn)], timing=_timing(turn)))
    return views


def _asides(turn: TurnRecord) -> Iterator[View]:
    if turn.outage:
        yield _view(who="outage", text=turn.outage.message, fault=True)
    if turn.state_after is not None:
        before, after = turn.state_before or {}, turn.state_after
        changed = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
        yield _view(who="state", text=_json(changed) if changed else "unchanged")
    for verdict in turn.verdicts:
        decision = {True: "holds", False: "does not hold", None: "undecided"}[verdict.holds]
        yield _view(who="judge", text=f"{verdict.criterion}: {decision}. {verdict.reason}")


def _timing(turn: TurnRecord) -> str:
    stages = [f"{name.replace('_', ' ')} {duration(seconds)}" for name, seconds in turn.stages.items()]
    return " · ".join([f"turn {duration(turn.seconds)}", *(stages if len(stages) > 1 else ())])


def _facts(result: Result) -> Iterator[tuple[str, str]]:
    detail = result.detail
    yield "Id", result.key.id
    yield "Category", result.category or ""
    if isinstance(detail, ConversationDetail):
        case = detail.case
        yield "Suite", f"{case.suite}:{case.line}" if case.line else case.suite
        yield "About", result.description or ""
        for turn in case.turns:
            for expectation in turn.expect.walk():
                name = "Expects" if expectation is turn.expect else "Accepts"
                for call in expectation.calls or ():
                    yield name, f"{call.tool} {_json(call.args) if call.args else ''}".strip()
        yield "Judged", _DEPTHS.get(str(case.until), "") if detail.attempts else ""
        return
    yield "Suite", result.key.suite
    if isinstance(detail, AtomDetail):
        yield "File", detail.file
        yield "Checks held", ", ".join(detail.passed)
        yield "Output", "" if detail.output is None else _json(detail.output)
        if standing := detail.standing:
            streak = counted(standing.streak, "success", "successes")
            yield "Stage", f"{standing.stage} ({standing.basis}), {streak} in a row"
    elif isinstance(detail, ProcessDetail):
        yield "Test", detail.test or ""
        yield "Command", detail.command or ""
        yield "Exit code", "" if detail.exit_code is None else str(detail.exit_code)
        yield "Coverage", "" if detail.coverage is None else percent(detail.coverage)
        yield "Not covered", "\n".join(f"{file}: {lines}" for file, lines in detail.missing_lines.items())
    else:
        yield "Seen", detail.note
        yield "Check by hand", detail.manual_step or ""
