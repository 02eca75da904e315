"""Tells whether a replay's verdict could rest on a value that was saved as `***`, in place of a secret."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.model.case import Case, Matcher, digest
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Attempt, Result
from callsheet.model.transcript import TurnRecord
from callsheet.support.secrets import MASK

# These can hold because something is absent, and the mask may stand where it was.
_SEE_ABSENCE = ("not", "regex")


class _Reading(NamedTuple):
    """A matcher, and the saved value that it is applied to."""

    matcher: Matcher
    value: Any


def marked_verbatim(result: Result) -> Result:
    """For a new result, whose secrets are still in view: any `***` in its replies is the assistant's own."""
    detail = result.conversation
    turns = [turn for each in (detail.attempts if detail else ()) for turn in each.transcript.turns]
    if not (detail and any(MASK in turn.said for turn in turns)):
        return result
    if any(_is_masked(turn.tool_results) for turn in turns):  # A tool's error may be masked as it is caught.
        return result
    return replace(result, detail=replace(detail, verbatim=True))


def rests_on_a_mask(saved_case: Case, old: Attempt, case: Case, new: Attempt) -> bool:
    """`old` was judged by `saved_case` with the secrets in view, and `new` by `case` without them."""
    records = old.transcript.turns
    if new.outcome == "error" or not _is_masked(records):
        return False
    if new.outcome == "fail":
        known = {(each.rule, each.turn) for each in old.findings}
        failures = [each for each in new.findings if outcome_of([each]) == "fail"]
        return all((each.rule, each.turn) not in known and _faults_a_mask(each, records) for each in failures)
    if old.outcome == "fail":  # A reply that gave away a credential no longer holds it.
        return True
    for index, record in enumerate(records[: len(case.turns)]):
        has_held = old.outcome == "pass" and index < len(saved_case.turns)
        held = set(map(digest, _readings(saved_case, index, record))) if has_held else set()
        for reading in _readings(case, index, record):
            if _is_masked(reading.value) and _sees_absence(reading.matcher) and digest(reading) not in held:
                return True
    return False


def _is_masked(value: object) -> bool:
    return MASK in repr(value)


def _faults_a_mask(finding: Finding, records: tuple[TurnRecord, ...]) -> bool:
    if finding.rule in ("wrong-reply", "wrong-question"):  # The message may quote only the reply's start.
        return _is_masked(records[finding.turn or 0].said)
    return finding.rule != "forbidden-words" and _is_masked((finding.message, finding.actual))


def _sees_absence(matcher: Matcher) -> bool:
    if isinstance(matcher, dict):
        return any(name in _SEE_ABSENCE or _sees_absence(operand) for name, operand in matcher.items())
    return isinstance(matcher, list | tuple) and any(map(_sees_absence, matcher))


def _readings(case: Case, index: int, record: TurnRecord) -> Iterator[_Reading]:
    """What the checks of one turn read. A rule is a matcher that must not hold."""
    expectations = case.turns[index].expect.walk()
    all_text = [(each.text, getattr(each, "options", ())) for each in record.events if hasattr(each, "text")]
    for words in (*case.never_says, *(rule for each in expectations for rule in each.never_says)):
        yield _Reading({"not": words.matcher}, all_text)
    for rule in (*case.never, *(rule for each in expectations for rule in each.forbidden_calls)):
        for name, matcher in rule.args.items():
            yield _Reading({"not": matcher}, _arguments(record, rule.tool, name))
    for each in expectations:
        yield from (_Reading(matcher, record.said) for matcher in (each.reply, each.says, each.asks))
        for call in each.calls or ():
            for name, matcher in call.args.items():
                yield _Reading(matcher, _arguments(record, call.tool, name))
            results = [(one.output, one.error) for one in record.tool_results if one.name == call.tool]
            yield from (_Reading(matcher, results) for matcher in (call.returns, call.raises) if matcher)
        if isinstance(each.state, dict):
            state = record.state_after or {}
            yield from (_Reading(matcher, state.get(name, state)) for name, matcher in each.state.items())
        if each.state == "unchanged" or not each.extra_changes:  # Two secrets look alike once masked.
            yield _Reading({"not": "changed"}, record.state_after)


def _arguments(record: TurnRecord, tool: str, name: str) -> list[Any]:
    return [(call.args or {}).get(name) for call in record.calls if call.name == tool]
