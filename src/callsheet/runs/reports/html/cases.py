"""Turns each case into the data that the HTML report's script lays out. Empty fields are left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from msgspec.structs import replace

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.model.transcript import TurnRecord
from callsheet.runs.analysis.routing import cells_of
from callsheet.runs.analysis.statistics import attempts_of
from callsheet.runs.analysis.tool_outcomes import tool_outcomes
from callsheet.runs.reports.dialogue import dialogue
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.html.calls import call_data
from callsheet.runs.reports.html.rows import Entry, Row
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.kinds.view import TitledTranscript
from callsheet.runs.reports.phrases import as_json, duration, place_of
from callsheet.runs.reports.timeline import calls_in
from callsheet.support.text import printable

MAX_TEXT = 10_000
Data: TypeAlias = dict[str, Any]


def list_data(rows: Sequence[Row], clips: Clips) -> Data:
    """The cases, and the tags that they can be filtered by. A result names its tags by their places."""
    tags: dict[str, int] = {}
    results: dict[int, Data] = {}
    entries = [(row, entry) for row in rows for entry in row.entries]
    # In this order, failures have the first claim on the room for audio.
    for row, entry in sorted(entries, key=lambda pair: pair[1].rank):
        numbers = [tags.setdefault(tag, len(tags)) for tag in _tags(row, entry)]
        results[id(entry)] = _entry(entry, clips) | {"rank": entry.rank, "tags": numbers}
    cases = [
        _data(
            title=_title(row),
            label=row.label,
            groups=list(row.groups),
            results=[results[id(entry)] for entry in row.entries],
        )
        | {"link": link}
        for row, link in zip(rows, _links(rows), strict=True)
    ]
    return {"cases": cases, "tags": list(map(printable, tags))}


def cell_name(expected: str, called: str) -> str:
    return f"{expected} → {called}"


def _links(rows: Sequence[Row]) -> Iterator[str]:
    """How the address names each case: by its id, and by more only where that is shared."""
    names = [row.key.id + (f" ({row.label})" if row.label else "") for row in rows]
    uses, seen = Counter(names), Counter[str]()
    for row, name in zip(rows, names, strict=True):
        link = _text(name if uses[name] == 1 else f"{row.key.suite}:{name}")
        seen[link] += 1
        yield link if seen[link] == 1 else f"{link} ({seen[link]})"


def _title(row: Row) -> str:
    titles = (view_of(each.found).title() for each in reversed(row.entries) if isinstance(each.found, Result))
    return next(titles, row.key.id)


def _tags(row: Row, entry: Entry) -> list[str]:
    names = [("suite", row.key.suite), ("side", entry.side), ("lead", row.lead)]
    if isinstance(result := entry.found, Result):
        names += [("layer", result.layer), ("category", result.category)]
        names += [("tool", tool) for tool in tool_outcomes(result).every]
        names += [("cell", cell_name(*cell)) for cell in cells_of(result)]
    return [f"{group}={name}" for group, name in names if name]


def _entry(entry: Entry, clips: Clips) -> Data:
    if isinstance(entry.found, Result):
        return _data(side=entry.side) | _result(entry.run, entry.found, clips)
    if entry.found is None:
        return _data(side=entry.side, outcome="absent")
    facts = [["Id", _text(entry.found.id)], ["Suite", _text(entry.found.suite)]]
    return _data(side=entry.side, outcome="pending", why="not run", facts=facts)


def _result(run: Run, result: Result, clips: Clips) -> Data:
    view, blamed, attempts = view_of(result), result.blamed, attempts_of(result)
    findings = sorted(result.findings, key=lambda each: (each is not blamed, each.severity != "error"))
    facts = [("Id", result.key.id), ("Category", result.category), *view.facts()]
    return _data(
        outcome=result.outcome,
        layer=result.layer,
        attempts=f"{attempts.count('pass')}/{len(attempts)}" if len(attempts) > 1 else None,
        flags=list(_flags(result, view.labels())),
        seconds=result.seconds,
        time=None if result.seconds is None else duration(result.seconds),
        why=result.skip_reason or (findings[0].message if findings else view.subtitle()),
        findings=[_finding(result, each) for each in findings],
        talks=[_talk(each, clips) for each in view.transcripts()],
        facts=[[_text(name), _text(value)] for name, value in facts if value],
        log=_tail(view.log()),
        rerun=view.rerun_command(run),
    )


def _data(**fields: Any) -> Data:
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


def _flags(result: Result, labels: Sequence[str]) -> Iterator[str]:
    if result.critical and result.outcome != "pass":
        yield "critical"
    yield from labels
    if result.warnings:
        yield "warning"


def _finding(result: Result, finding: Finding) -> Data:
    return _data(
        tone="warning" if finding.severity == "warning" else "error" if finding.undecided else "fail",
        source=f"{finding.layer} · {finding.rule} · {place_of(result, finding)}",
        message=finding.message,
        expected=finding.expected,
        actual=finding.actual,
        hint=finding.hint,
    )


def _talk(talk: TitledTranscript, clips: Clips) -> Data:
    calls = [call_data(each, talk.findings, clips) for each in calls_in(talk.transcript.turns, talk.turns)]
    return _data(title=talk.title, calls=calls, turns=_turns(talk, clips))


def _turns(talk: TitledTranscript, clips: Clips) -> list[Data]:
    transcript, findings, turns = talk.transcript, talk.findings, []
    for index, turn in enumerate(transcript.turns):
        here = [replace(each, turn=0) for each in findings if each.turn == index]
        lines = []
        for line in dialogue(replace(transcript, turns=(turn,)), here, talk.turns[index : index + 1]):
            sound = turn.hearing.audio if turn.hearing and line.speaker == "heard" else turn.reply_audio
            audio = clips.add(sound) if line.audio and sound else None
            lines.append(_data(who=line.speaker, text=line.text, fault=line.is_at_fault, audio=audio))
        turns.append(_data(lines=[*lines, *_asides(turn)], timing=_timing(turn)))
    return turns


def _asides(turn: TurnRecord) -> Iterator[Data]:
    if turn.outage:
        yield _data(who="outage", text=turn.outage.message, fault=True)
    if turn.state_after is not None:
        before, after = turn.state_before or {}, turn.state_after
        changed = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
        yield _data(who="state", text=as_json(changed) if changed else "unchanged")
    for verdict in turn.verdicts:
        decision = {True: "holds", False: "does not hold", None: "undecided"}[verdict.holds]
        yield _data(who="judge", text=f"{verdict.criterion}: {decision}. {verdict.reason}")


def _timing(turn: TurnRecord) -> str:
    stages = [f"{name.replace('_', ' ')} {duration(seconds)}" for name, seconds in turn.stages.items()]
    if turn.live and not turn.is_timed:
        return ""
    total = f"{'voice to voice' if turn.live else 'turn'} {duration(turn.seconds)}"
    return " · ".join([total, *(stages if len(stages) > 1 else ())])
