"""Concludes an attempt's outcome from its transcript, and a case's result from its attempts."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.turn import check_turn
from callsheet.model.case import Case
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Attempt, ConversationDetail, Key, Result
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.transcript import Transcript
from callsheet.runs.analysis.forgiveness import CaseVerdict, case_verdict, errors_among, unseen_among
from callsheet.runs.analysis.tally import grouped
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
    case, verdict = detail.case, case_verdict(detail.case, detail.attempts)
    attempt = detail.attempts[verdict.attempt]
    if (
        verdict.outcome == "skip" and not verdict.is_by_xfail
    ):  # As for a target known beforehand not to answer.
        return skipped(key, number, detail, unseen_among(attempt.findings)[0].message, requested=False)
    if verdict.outcome == "error" and attempt is not detail.shown:
        detail = replace(detail, shown_index=verdict.attempt)
    times = [turn.seconds for turn in (detail.shown or attempt).transcript.turns if not turn.outage]
    return Result(
        key=key,
        number=number,
        outcome=verdict.outcome,
        detail=detail,
        findings=(*_findings_for(verdict, detail), *notes),
        seconds=max(times, default=None),
        description=case.description,
        category=case.category,
        critical=case.critical,
        skip_reason=f"expected to fail: {case.xfail}" if verdict.outcome == "skip" else None,
        skip_requested=verdict.outcome == "skip",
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


def _findings_for(verdict: CaseVerdict, detail: ConversationDetail) -> list[Finding]:
    """Those of the attempt that accounts for the verdict, and what the case's keys and other attempts add."""
    case, attempts = detail.case, detail.attempts
    findings = list(attempts[verdict.attempt].findings)
    if verdict.outcome == "fail" and verdict.is_by_xfail:
        message = f"it passes, but is marked xfail: {case.xfail}"
        findings.insert(
            0, failure("unexpected-pass", message, file=case.suite, line=case.line, hint="remove `xfail`")
        )
    elif verdict.outcome == "fail" and case.critical:
        findings = [_noting_what_critical_overrules(each, case) for each in findings]
    if verdict.outcome in ("fail", "error"):
        findings += _errors_of_other_attempts(attempts, findings)
    if detail.is_flaky:
        message = (
            f"flaky: {sum(each.outcome == 'pass' for each in attempts)} of {len(attempts)} attempts passed"
        )
        findings.append(warning("flaky", message, file=case.suite, line=case.line))
    return findings


def _noting_what_critical_overrules(finding: Finding, case: Case) -> Finding:
    key = "xfail" if case.xfail is not None else "min_pass_rate" if case.min_pass_rate else None
    if key is None or outcome_of([finding]) != "fail":
        return finding
    note = f"the case is critical, so `{key}` does not forgive this"
    return replace(finding, hint=f"{finding.hint}; {note}" if finding.hint else note)


def _errors_of_other_attempts(attempts: Sequence[Attempt], known: Sequence[Finding]) -> Iterator[Finding]:
    """One for each rule. They name no turn, since the transcript beside them is another attempt's."""
    errors = [{each.rule: each for each in errors_among(attempt.findings)} for attempt in attempts]
    for rule, same in grouped(
        (each for one in errors for each in one.values()), lambda each: each.rule
    ).items():
        if all(each.rule != rule for each in known):
            message = f"in {len(same)} of {len(attempts)} attempts: {same[0].message}"
            yield replace(same[0], message=message, turn=None, event=None)
