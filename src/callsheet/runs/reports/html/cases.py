"""Turns each result into the data that the HTML report's script lays out. Empty fields are left out."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from msgspec.structs import replace

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.model.transcript import TurnRecord
from callsheet.runs.analysis.routing import cells_of, command_of
from callsheet.runs.reports.dialogue import dialogue
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.html.calls import call_data
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.kinds.view import TitledTranscript
from callsheet.runs.reports.phrases import as_json, duration, place_of, side_name
from callsheet.runs.reports.timeline import calls_in
from callsheet.support.text import printable

MAX_TEXT = 10_000
Data: TypeAlias = dict[str, Any]


class Tags:
    """A number for each thing that cases can be filtered by, shared by the cases and the buttons."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, ...], int] = {}

    def of(self, *name: object) -> int:
        return self._numbers.setdefault(name, len(self._numbers))


def case_data(run: Run, result: Result, tags: Tags, clips: Clips) -> Data:
    key, view, blamed = result.key, view_of(result), result.blamed
    findings = sorted(result.findings, key=lambda each: (each is not blamed, each.severity != "error"))
    facts = [("Id", key.id), ("Category", result.category), *view.facts()]
    names = [("suite", key.suite), ("side", key.target, key.condition), ("layer", result.layer)]
    names += [("category", result.category), ("tool", command_of(result))]
    names += [("cell", *cell) for cell in cells_of(result)]
    return _data(
        id=key.id,
        title=view.title(),
        outcome=result.outcome,
        layer=result.layer,
        side=side_name(run, key.target, key.condition)
        if key.condition or len(run.provenance.targets) > 1
        else None,
        flags=list(_flags(result, view.labels())),
        seconds=result.seconds,
        time=None if result.seconds is None else duration(result.seconds),
        why=result.skip_reason or (findings[0].message if findings else view.subtitle()),
        tags=[tags.of(*name) for name in names],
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
