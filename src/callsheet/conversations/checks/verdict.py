"""Concludes an attempt's outcome from its transcript, and a case's result from its attempts."""

from collections.abc import Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.turn import check_turn
from callsheet.model.case import Case
from callsheet.model.findings import Finding, Outcome, outcome_of
from callsheet.model.results import Attempt, ConversationDetail, Key, Result
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.transcript import Transcript
from callsheet.support.text import shown

# A text retry skips speech and is timed anew, so passing it says nothing about these layers.
NOT_HEARINGS_FAULT = ("hearing", "speech", "latency")


def judge_transcript(case: Case, transcript: Transcript, budget: float | None = None) -> Attempt:
    """Judge a saved conversation, up to its first turn that does not pass."""
    findings: list[Finding] = []
    for index, turn in enumerate(case.turns):
        if index < len(transcript.turns):
            findings += check_turn(case, transcript, index, budget)
        else:
            message = f"the saved conversation ends before turn {index + 1}"
            findings.append(undecided("stale-replay", message, file=case.suite, line=turn.line, turn=index))
        if outcome_of(findings) != "pass":
            break
    return Attempt(outcome_of(findings), transcript, tuple(findings))


def blame_hearing(case: Case, spoken: Attempt, as_text: Attempt) -> Attempt:
    """`spoken` failed. If the same words pass as text, hearing is at fault; the verdict stays."""
    spoken = replace(spoken, as_text=as_text.transcript)
    index = misheard_turn(spoken.transcript)
    hearing = None if index is None else spoken.transcript.turns[index].hearing
    if spoken.outcome != "fail" or as_text.outcome != "pass" or index is None or hearing is None:
        return spoken
    misheard = failure(
        "misheard",
        f"said {shown(hearing.said)}, heard {shown(hearing.heard)}; as text it passes",
        file=case.suite,
        line=spoken.as_played(case).turns[index].line,
        turn=index,
        expected=hearing.said,
        actual=hearing.heard,
    )
    return replace(spoken, findings=(misheard, *spoken.findings))


def doubt_hearing(spoken: Attempt) -> Attempt:
    """With no second try as text, wrong words are a suspicion and not a verdict."""
    if spoken.outcome != "fail" or not any(
        turn.hearing and turn.hearing.word_errors for turn in spoken.transcript.turns
    ):
        return spoken
    hint = "some words were misheard, and the case was not tried again as text"
    findings = (
        each if each.hint or each.layer in NOT_HEARINGS_FAULT else replace(each, hint=hint)
        for each in spoken.findings
    )
    return replace(spoken, findings=tuple(findings))


def misheard_turn(transcript: Transcript) -> int | None:
    """The last turn with a wrong word, else the last that was spelled otherwise, as "5" for "five"."""
    differing = [
        (hearing.word_errors > 0, index)
        for index, hearing in enumerate(turn.hearing for turn in transcript.turns)
        if hearing and hearing.said is not None and hearing.said != hearing.heard
    ]
    return max(differing)[1] if differing else None


def conclude(key: Key, number: int, detail: ConversationDetail, notes: Sequence[Finding] = ()) -> Result:
    """`notes` are warnings about the case as a whole."""
    case, attempt = detail.case, detail.shown
    assert attempt is not None
    outcome, findings = attempt.outcome, [*attempt.findings, *notes]
    if len(detail.attempts) > 1:
        outcome, findings = _over_repeats(detail)
        findings += notes
    skip_reason = None
    if case.xfail is not None and outcome == "fail":
        outcome, skip_reason = "skip", f"expected to fail: {case.xfail}"
    elif case.xfail is not None and outcome == "pass":
        message = f"it passes, but is marked xfail: {case.xfail}"
        surprise = failure("unexpected-pass", message, file=case.suite, line=case.line, hint="remove `xfail`")
        outcome, findings = "fail", [surprise, *findings]
    unseen = (each for each in findings if each.rule == "not-answered")
    if outcome == "error" and (need := next(unseen, None)):  # As for a target known beforehand not to answer.
        return skipped(key, number, detail, need.message, requested=False)
    times = [turn.seconds for turn in attempt.transcript.turns if not turn.outage]
    return Result(
        key=key,
        number=number,
        outcome=outcome,
        detail=detail,
        findings=tuple(findings),
        seconds=max(times, default=None),
        description=case.description,
        category=case.category,
        critical=case.critical,
        skip_reason=skip_reason,
        skip_requested=skip_reason is not None,
    )


def not_judged(key: Key, number: int, detail: ConversationDetail, finding: Finding) -> Result:
    """An error for a case that had no attempt."""
    result = skipped(key, number, detail, "", requested=False)
    return replace(result, outcome="error", findings=(finding,), skip_reason=None)


def settled_by_the_suite(key: Key, number: int, detail: ConversationDetail) -> Result | None:
    """The result of a case that is marked `skip`, or that has an unusable check."""
    case = detail.case
    if case.skip is not None:
        return skipped(key, number, detail, case.skip, requested=True)
    if check := case.unusable:
        finding = undecided(
            "unusable-check", check.message, file=case.suite, line=check.line, hint=check.hint
        )
        return not_judged(key, number, detail, finding)
    return None


def skipped(key: Key, number: int, detail: ConversationDetail, reason: str, *, requested: bool) -> Result:
    case = detail.case
    return Result(
        key=key,
        number=number,
        outcome="skip",
        detail=detail,
        description=case.description,
        category=case.category,
        critical=case.critical,
        skip_reason=reason,
        skip_requested=requested,
    )


def _over_repeats(detail: ConversationDetail) -> tuple[Outcome, list[Finding]]:
    """A case's `min_pass_rate` forgives failed attempts, but never one that errored."""
    case, outcomes = detail.case, [attempt.outcome for attempt in detail.attempts]
    needed = 100 if case.min_pass_rate is None else case.min_pass_rate
    failures = outcomes.count("fail")
    outcome: Outcome = "error" if "error" in outcomes else "pass"
    if failures == len(outcomes) or 100 * (len(outcomes) - failures) < needed * len(outcomes):
        outcome = "fail"
    alike = [attempt for attempt in detail.attempts if attempt.outcome == outcome]
    # Among passes, the one with warnings is the one that `--strict` has to see.
    findings = list(
        (max(alike, key=lambda each: len(each.findings)) if outcome == "pass" else alike[0]).findings
    )
    if detail.is_flaky:
        message = f"flaky: {outcomes.count('pass')} of {len(outcomes)} attempts passed"
        findings.append(warning("flaky", message, file=case.suite, line=case.line))
    return outcome, findings
