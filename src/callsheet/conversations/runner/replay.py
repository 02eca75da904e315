"""Judges saved transcripts again, with no target. One that no longer answers its case is an error."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.pairing import scripted_result
from callsheet.conversations.checks.verdict import (
    blame_hearing,
    conclude,
    judge_transcript,
    not_judged,
    settled_by_the_suite,
    skipped,
)
from callsheet.conversations.runner.hooks import NO_HOOKS
from callsheet.conversations.runner.plan import PlannedCase
from callsheet.conversations.runner.requirements import skip_reason
from callsheet.model.case import Case
from callsheet.model.events import ToolResult
from callsheet.model.results import Attempt, ConversationDetail, Key, Result, Run
from callsheet.model.rules import undecided
from callsheet.model.transcript import Transcript
from callsheet.plugins.target import Capabilities
from callsheet.support.secrets import MASK


def replay(
    cases: Sequence[PlannedCase], saved: Run, sides: Sequence[tuple[str, str]], budget: float | None
) -> Iterator[Result]:
    by_key = {result.key: result for result in saved.results}
    # A suite that was copied or renamed still finds its transcripts; the hash vouches for them.
    by_content = {
        (replace(result.key, suite=""), result.conversation.sent_hash): result
        for result in saved.results
        if result.conversation
    }
    for planned in cases:
        for side in sides:
            key = planned.key(*side)
            old = by_key.get(key) or by_content.get((replace(key, suite=""), planned.sent_hash))
            yield _judge_again(key, planned, old, budget)


def _judge_again(key: Key, planned: PlannedCase, old: Result | None, budget: float | None) -> Result:
    case, number = planned.case, planned.number
    if settled := settled_by_the_suite(key, number, planned.detail()):
        return settled
    if old is None or (saved := old.conversation) is None:
        return _stale(key, planned, "this case is not in the saved run")
    if saved.sent_hash != planned.sent_hash:
        return _stale(key, planned, "this case would now send something different")
    if old.outcome == "skip" and not (old.skip_requested or saved.attempts):
        return skipped(key, number, planned.detail(), old.skip_reason or "", requested=False)
    case, attempts = replace(case, briefing=saved.case.briefing), saved.attempts
    if len(attempts) < (case.repeat or 1):
        return _stale(key, planned, "the saved run holds too few attempts at this case")
    if reason := skip_reason(case, _capabilities_in(attempts[0].transcript), NO_HOOKS):
        return skipped(key, number, planned.detail(), reason, requested=False)
    if not all(_was_answered_alike(case, attempt.transcript) for attempt in attempts):
        return _stale(key, planned, "a call would now be given another result")
    detail = ConversationDetail(
        case, planned.sent_hash, tuple(_attempt(case, each, budget) for each in attempts)
    )
    if any(map(_may_pass_by_masking, attempts, detail.attempts)):
        return _stale(key, planned, f"it failed, and its saved transcript has a secret replaced by {MASK}")
    return conclude(key, number, detail, [each for each in old.findings if each.rule == "system-ignored"])


def _may_pass_by_masking(old: Attempt, new: Attempt) -> bool:
    """A reply that gave away a credential no longer holds it."""
    return (old.outcome, new.outcome) == ("fail", "pass") and MASK in repr(old.transcript.turns)


def _attempt(case: Case, old: Attempt, budget: float | None) -> Attempt:
    attempt = judge_transcript(case, old.transcript, budget)
    return (
        blame_hearing(case, attempt, judge_transcript(case, old.as_text, budget)) if old.as_text else attempt
    )


def _capabilities_in(transcript: Transcript) -> Capabilities:
    """What it could show. What it could be given is settled by the hash."""
    return Capabilities(
        calls=transcript.calls,
        takes_tools=transcript.offered_tools,
        has_unseen_tools=transcript.unseen_tools,
        replies=transcript.replies,
        takes_history=True,
        takes_given=True,
        shows_state=True,
    )


def _was_answered_alike(case: Case, transcript: Transcript) -> bool:
    """Matchers decide which call gets which result, so changing one can change what is sent."""
    for turn, record in zip(case.turns, transcript.turns, strict=False):
        given = {(result.round, result.call_id): result for result in record.tool_results}
        for index, call in enumerate(record.calls):
            if not call.observed and (was := given.get((call.round, call.id))):
                so_far = [each for each in record.calls if each.round <= call.round]
                if _script(scripted_result(turn.expect, so_far, index, case, transcript.clock)) != _script(
                    was
                ):
                    return False
    return True


def _script(result: ToolResult | None) -> tuple[object, str | None] | None:
    return (result.output, result.error) if result and result.source == "scripted" else None


def _stale(key: Key, planned: PlannedCase, message: str) -> Result:
    case = planned.case
    finding = undecided(
        "stale-replay", message, file=case.suite, line=case.line, hint="run it without --replay"
    )
    return not_judged(key, planned.number, planned.detail(), finding)
