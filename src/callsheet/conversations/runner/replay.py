"""Judges saved transcripts again, with no target. One that no longer answers its case is an error."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from callsheet.conversations.checks.pairing import script_of
from callsheet.conversations.checks.verdict import (
    blame_hearing,
    conclude,
    doubt_hearing,
    judge_transcript,
    not_judged,
    settled_by_the_suite,
    skipped,
)
from callsheet.conversations.matchers.patterns import possible_verdicts
from callsheet.conversations.runner.hooks import NO_HOOKS
from callsheet.conversations.runner.masked_values import rests_on_a_mask
from callsheet.conversations.runner.plan import PlannedCase
from callsheet.conversations.runner.requirements import skip_reason
from callsheet.model.case import ANYTHING_GOES, Case, Turn
from callsheet.model.events import ToolResult
from callsheet.model.findings import outcome_of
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
    if not all(_was_answered_alike(attempt.as_played(case), attempt.transcript) for attempt in attempts):
        return _stale(key, planned, "a call would now be given another result")
    judged = tuple(_attempt(case, each, budget) for each in attempts)
    detail = ConversationDetail(case, planned.sent_hash, judged, verbatim=saved.verbatim, prices=saved.prices)
    for before, now in zip(attempts, judged, strict=True):
        if not saved.verbatim and rests_on_a_mask(
            before.as_played(saved.case), before, now.as_played(case), now
        ):
            return _stale(key, planned, f"its verdict may rest on a secret, which was saved as {MASK}")
    return conclude(key, number, detail, [each for each in old.findings if each.rule == "system-ignored"])


def _attempt(case: Case, old: Attempt, budget: float | None) -> Attempt:
    attempt = judge_transcript(old.as_played(case), old.transcript, budget)
    # An outage in closing a failed conversation is in no turn. The first release kept a hook's as a warning.
    outside_turns = [each for each in old.findings if each.turn is None]
    if closing := [each for each in outside_turns if each.undecided or each.rule == "hook-failed"]:
        findings = (*attempt.findings, *(replace(each, severity="error", undecided=True) for each in closing))
        attempt = replace(attempt, outcome=outcome_of(findings), findings=findings)
    if old.as_text:
        lines = tuple(Turn(ANYTHING_GOES, each.sent) for each in old.as_text.turns)
        as_text = judge_transcript(case.played_as(lines) if case.user else case, old.as_text, budget)
        return blame_hearing(case, attempt, as_text)
    return doubt_hearing(attempt)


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
        greets=True,
        is_live=any(turn.live or turn.outage for turn in transcript.turns),
        takes_keypad=True,
    )


def _was_answered_alike(case: Case, transcript: Transcript) -> bool:
    """Matchers decide which call gets which result, so changing one can change what is sent."""
    for index, (turn, record) in enumerate(zip(case.turns, transcript.turns, strict=False)):
        given = {(result.round, result.call_id): result for result in record.tool_results}
        for round_number in {result.round for result in given.values()}:
            so_far = [each for each in record.calls if each.round <= round_number]
            script = partial(script_of, case, turn, transcript.turns[:index], so_far, transcript.clock)
            for results in possible_verdicts(script)[0]:
                for call, result in zip(so_far, results, strict=True):
                    was = (
                        call.round == round_number and not call.observed and given.get((call.round, call.id))
                    )
                    if was and _script(result) != _script(was):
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
