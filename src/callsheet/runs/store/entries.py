"""Converts a result to and from its entry in the results file, which also has Jarvis's keys."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from callsheet.model.findings import Finding, Outcome
from callsheet.model.results import ConversationDetail, Detail, Key, Result
from callsheet.runs.analysis.turn_at_fault import turn_at_fault
from callsheet.runs.store.briefings import with_briefing_id_only
from callsheet.runs.store.jarvis_response import jarvis_response
from callsheet.support.secrets import scrubbed


class Entry(Struct, kw_only=True, omit_defaults=True):
    """The keys of an entry that a result is read back from."""

    test_number: int
    id: str
    suite: str
    target: str = ""
    condition: str = ""
    category: str | None = None
    description: str | None = None
    outcome: Outcome
    critical: bool = False
    skip_reason: str | None = None
    skip_requested: bool = False
    response_time_seconds: float | None = None
    findings: tuple[Finding, ...]
    detail: Detail

    def result(self) -> Result:
        return Result(
            key=Key(self.suite, self.id, self.target, self.condition),
            number=self.test_number,
            outcome=self.outcome,
            detail=self.detail,
            findings=self.findings,
            seconds=self.response_time_seconds,
            description=self.description,
            category=self.category,
            critical=self.critical,
            skip_reason=self.skip_reason,
            skip_requested=self.skip_requested,
        )


def entry_of(result: Result) -> dict[str, Any]:
    """The entry to write. Its case names the briefing by id alone."""
    result = without_secrets(with_briefing_id_only(result))
    key, detail, blamed = result.key, result.detail, result.blamed
    entry: dict[str, Any] = {
        "test_number": result.number,
        "id": key.id,
        "suite": key.suite,
        "target": key.target,
        "category": result.category,
        "description": result.description,
        "outcome": result.outcome,
        "passed": result.outcome == "pass",
        "layer": blamed.layer if blamed else None,
        "failure_reason": blamed.message if blamed else None,
        "response_time_seconds": result.seconds,
    }
    if key.condition:
        entry["condition"] = key.condition
    if result.critical:
        entry["critical"] = True
    if result.outcome == "skip":
        entry |= {"skip_reason": result.skip_reason, "skip_requested": result.skip_requested}
    if result.conversation:
        entry |= jarvis_keys(result)
        entry["full_response"] = jarvis_response(result)
    entry["findings"] = result.findings
    entry["detail"] = detail
    return entry


def without_secrets(result: Result) -> Result:
    """The key is left alone: it comes from the user's own files, and resuming goes by it."""
    clean = scrubbed(result)
    if clean is result:
        return result
    before, after = result.conversation, clean.conversation
    if before and after and after.attempts != before.attempts:
        clean = replace(clean, detail=replace(after, verbatim=False))
    return replace(clean, key=result.key)


def jarvis_keys(result: Result) -> dict[str, Any]:
    """Jarvis knows one utterance and one call, so these describe the turn at fault, else the first."""
    attempt, (turn, record) = result.detail_as(ConversationDetail).shown, turn_at_fault(result)
    expected = turn.expect.calls[0] if turn and turn.expect.calls else None
    actual = next(iter(record.calls), None) if record else None
    actual_args = actual.args if actual else None
    return {
        "voice_command": (turn and turn.utterance) or (record.sent if record else None),
        "expected": {"command": expected and expected.tool, "parameters": expected.args if expected else {}},
        "actual": {
            "command": actual and actual.name,
            "parameters": actual.arguments if actual and actual_args is None else actual_args,
            "reply": record and record.reply,
        },
        "pre_routed": False,
        "conversation_id": attempt and attempt.transcript.conversation_id,
    }
