"""Concludes an attempt's outcome from its transcript, and a case's result from its attempts."""

from collections.abc import Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.goal import check_goal, excusing_guesses
from callsheet.conversations.checks.turn import check_turn
from callsheet.model.case import Case
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Attempt, ConversationDetail, Key, Result
from callsheet.model.rules import failure, undecided, warning
from callsheet.model.transcript import Hearing, Transcript
from callsheet.runs.analysis.forgiveness import CaseVerdict, case_verdict, errors_among, unseen_among
from callsheet.runs.analysis.tally import grouped
from callsheet.support.text import shown

# A text retry skips speech and is timed anew, so passing it says nothing about these layers.
_NOT_HEARINGS_FAULT = ("hearing", "speech", "latency")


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
    else:
        findings += check_goal(case, transcript) if case.goal else ()
    findings = excusing_guesses(findings, transcript)
    return Attempt(outcome_of(findings), transcript, tuple(findings), turns=case.turns if case.goal else None)


def may_be_misheard(spoken: Attempt) -> bool:
    """Whether it failed on a transcript that differs from what was said, so a try as text would tell more."""
    if spoken.outcome != "fail":
        return False
    first = next(each for each in spoken.findings if each.severity == "error")
    return first.layer not in _NOT_HEARINGS_FAULT and bool(_differing_hearings(spoken))


def blame_hearing(case: Case, spoken: Attempt, as_text: Attempt) -> Attempt:
    """Hearing is at fault if a word was misheard and the same words pass as text. The verdict stays."""
    spoken = replace(spoken, as_text=as_text.transcript)
    if not may_be_misheard(spoken) or as_text.outcome == "fail":
        return spoken
    if as_text.outcome != "pass":
        return doubt_hearing(spoken, "the try as text gave an error")
    index, hearing = max(_differing_hearings(spoken), key=lambda each: (each[1].word_errors > 0, each[0]))
    if not hearing.word_errors:
        return _with_hint(
            spoken,
            "no word was misheard, yet it passes as text: the assistant is flaky, or trips on the spelling "
            f"{shown(hearing.heard)}",
        )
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


def doubt_hearing(spoken: Attempt, reason: str = "the case was not tried again as text") -> Attempt:
    """With no verdict as text, wrong words are only a suspicion."""
    if may_be_misheard(spoken) and any(hearing.word_errors for _, hearing in _differing_hearings(spoken)):
        return _with_hint(spoken, f"some words were misheard, and {reason}")
    return spoken


def _differing_hearings(spoken: Attempt) -> list[tuple[int, Hearing]]:
    """By turn: those with a wrong word, and those only spelled otherwise, as "5" for "five"."""
    return [
        (index, hearing)
        for index, hearing in enumerate(turn.hearing for turn in spoken.transcript.turns)
        if hearing and hearing.said is not None and hearing.said != hearing.heard
    ]


def _with_hint(attempt: Attempt, hint: str) -> Attempt:
    return replace(attempt, findings=tuple(_hinting_at_failures(attempt.findings, hint)))


def _hinting_at_failures(findings: Sequence[Finding], hint: str) -> list[Finding]:
    return [
        replace(each, hint=f"{each.hint}; {hint}" if each.hint else hint)
        if outcome_of([each]) == "fail"
        else each
        for each in findings
    ]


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
    times = [turn.seconds for turn in (detail.shown or attempt).transcript.turns if turn.is_timed]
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
    elif verdict.outcome == "fail" and case.critical and (case.xfail is not None or case.min_pass_rate):
        key = "min_pass_rate" if case.xfail is None else "xfail"
        findings = _hinting_at_failures(findings, f"the case is critical, so `{key}` does not forgive this")
    if len(attempts) > 1:
        findings = _with_errors_of_all_attempts(findings, attempts)
    if detail.is_flaky:
        message = (
            f"flaky: {sum(each.outcome == 'pass' for each in attempts)} of {len(attempts)} attempts passed"
        )
        findings.append(warning("flaky", message, file=case.suite, line=case.line))
    return findings


def _with_errors_of_all_attempts(findings: list[Finding], attempts: Sequence[Attempt]) -> list[Finding]:
    """Adds one error for each rule that `findings` lacks, and says how many attempts met it."""
    errors = [{each.rule: each for each in errors_among(attempt.findings)} for attempt in attempts]
    by_rule = grouped((each for one in errors for each in one.values()), lambda each: each.rule)
    for rule, same in by_rule.items():
        if all(each.rule != rule for each in findings):
            # Its turn and event are not those of the transcript that is shown.
            findings = [*findings, replace(same[0], turn=None, event=None)]
        share = f"in {len(same)} of {len(attempts)} attempts: " if len(same) < len(attempts) else ""
        findings = [
            replace(each, message=share + each.message) if each.rule == rule else each for each in findings
        ]
    return findings
