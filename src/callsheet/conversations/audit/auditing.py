"""Audits a whole run: breaks each turn that passed, and counts the faults that its checks miss."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from callsheet.conversations.audit.call_mutations import call_mutants
from callsheet.conversations.audit.effect_mutations import effect_mutants
from callsheet.conversations.audit.goals import audit_goal
from callsheet.conversations.audit.live_mutations import live_mutants, lost_greeting, waits_for_greeting
from callsheet.conversations.audit.mutant import Mutant
from callsheet.conversations.audit.outcome import Audit, Survivor
from callsheet.conversations.audit.reply_mutations import reply_mutants
from callsheet.conversations.audit.rule_mutations import rule_mutants
from callsheet.conversations.audit.saved_turn import SavedTurn, origin_of
from callsheet.conversations.audit.wrong_values import WrongValues
from callsheet.conversations.matchers import PatternTimeoutError
from callsheet.model.case import Case, Turn
from callsheet.model.results import Policy, Result, Run
from callsheet.model.transcript import Transcript

_MOST_SIBLINGS = 20


class _Pass(NamedTuple):
    case: Case
    transcript: Transcript


class _Suite:
    """What the run shows of one file."""

    def __init__(self) -> None:
        self.passes: list[_Pass] = []
        self.missed: list[tuple[SavedTurn, list[Mutant]]] = []
        self.tools_in_use: set[str] = set()  # That some case expects, permits or was seen to call.
        self.has_state = False
        self.has_greeting_mutant = False  # Or a case that will give one.

    def note(self, result: Result) -> None:
        if detail := result.conversation:
            self.tools_in_use.update(detail.case.allow, (call.tool for call in detail.case.expected_calls()))
            for attempt in detail.attempts:
                for turn in attempt.transcript.turns:
                    self.has_state |= turn.state_after is not None
                    if attempt.outcome == "pass":
                        self.tools_in_use.update(call.name for call in turn.calls)


def audit_run(run: Run) -> Audit:
    """Each case counts once, by its first passing attempt, however many targets and repeats it ran on."""
    passes: dict[tuple[str, str], list[_Pass]] = {}
    by_origin: dict[object, list[_Pass]] = {}
    others: dict[tuple[str, str], list[Result]] = {}
    for result in run.results:
        saved = passes.setdefault((result.key.suite, result.key.id), [])
        if result.outcome == "pass" and (detail := result.conversation):
            passed = (each for each in detail.attempts if each.outcome == "pass")
            new = [_Pass(each.as_played(detail.case), each.transcript) for each in passed]
            saved += new
            by_origin.setdefault(origin_of(detail.case), []).extend(new)
        else:
            others.setdefault((result.key.suite, result.key.id), []).append(result)
    wrong_values = WrongValues(saved[0].transcript for saved in passes.values() if saved)
    audit = Audit(uncovered_tools=_uncovered_tools(run.results), complete=run.complete)
    suites: dict[str, _Suite] = defaultdict(_Suite)
    for (name, _), saved in passes.items():
        suites[name].passes += saved
        suites[name].has_greeting_mutant |= any(waits_for_greeting(each.case) for each in saved)
    for result in run.results:
        suites[result.key.suite].note(result)
    for key, saved in passes.items():
        if saved:
            reason = _audit_case(audit, saved[0], suites[key[0]], wrong_values)
        else:
            reason = _left_out(audit, others.get(key, []), run.policy)
        if reason:
            audit.left_out[reason] += 1
        else:
            audit.cases += 1
    for suite in suites.values():
        if suite.missed:
            audit.survivors += _described(suite, by_origin)
    return audit


def _left_out(audit: Audit, results: Sequence[Result], policy: Policy) -> str:
    """Why a case has no pass. One that was never judged may be the weakest, so the score is in doubt."""
    outcomes = {each.outcome for each in results}
    if "fail" in outcomes or not outcomes:
        return "did not pass"
    if "error" in outcomes or not (policy.allow_skips or all(each.skip_requested for each in results)):
        audit.complete = False
    return "gave an error" if "error" in outcomes else "got skipped"


def _audit_case(audit: Audit, passed: _Pass, suite: _Suite, wrong_values: WrongValues) -> str:
    """Adds to `audit` and `suite`, or says why the case is left out."""
    case, transcript = passed
    if case.user:
        return audit_goal(audit, case, transcript)
    turns = [
        SavedTurn(case, transcript, index) for index in range(min(len(case.turns), len(transcript.turns)))
    ]
    # Every mutant of a turn that fails as it stands would count as caught.
    if len(turns) < len(case.turns) or any(each.outcome(each.record) != "pass" for each in turns):
        return "did not pass when judged again"
    try:
        mutants_by_turn = [list(_mutants(each, suite, wrong_values)) for each in turns]
    except PatternTimeoutError:
        return "had a regex that ran too long"
    for saved, mutants in zip(turns, mutants_by_turn, strict=True):
        survivors = []
        for mutant in mutants:
            fate = saved.fate(mutant)
            if fate == "caught" or fate == "survived":
                audit.tried[mutant.mutation] += 1
            else:
                audit.set_apart[fate] += 1
            if fate == "survived":
                survivors.append(mutant)
        if survivors:
            suite.missed.append((saved, survivors))
    return "" if any(mutants_by_turn) else "had nothing to break"


def _mutants(saved: SavedTurn, suite: _Suite, wrong_values: WrongValues) -> Iterator[Mutant]:
    if not saved.expect.keeps_talking:  # Any call or new words would fail that turn, under any suite.
        yield from call_mutants(saved, wrong_values)
        yield from reply_mutants(saved, wrong_values)
        yield from rule_mutants(saved, wrong_values)
    yield from effect_mutants(saved, wrong_values, has_state=suite.has_state)
    yield from live_mutants(saved)
    # One case that checks the greeting is enough, so a suite with none is told once.
    if not (saved.index or suite.has_greeting_mutant) and (mutant := lost_greeting(saved)):
        suite.has_greeting_mutant = True
        yield mutant


def _described(suite: _Suite, by_origin: Mapping[object, Sequence[_Pass]]) -> Iterator[Survivor]:
    # These load the YAML library.
    from callsheet.conversations.audit.fixes import fixes_for
    from callsheet.conversations.audit.suite_fixes import SuiteRules

    rules = SuiteRules(suite.missed, suite.passes, suite.tools_in_use)
    for saved, mutants in suite.missed:
        case, index = saved.case, saved.index
        fixes = fixes_for(saved, mutants, _siblings(saved, by_origin[origin_of(case)]), rules)
        for mutant, fix in zip(mutants, fixes, strict=True):
            yield Survivor(
                file=case.suite,
                line=_line_of(case.turns[index]) or case.line,
                id=case.id,
                turn=index,
                utterance=case.turns[index].utterance or saved.record.sent,
                mutation=mutant.mutation,
                change=mutant.change,
                fix=fix.yaml,
                note=fix.note,
                scope=fix.scope,
                needs_run=fix.needs_run,
            )


def _siblings(saved: SavedTurn, other_wordings: Sequence[_Pass]) -> list[SavedTurn]:
    """Other passing turns that the same lines of the suite judge."""
    index = saved.index
    return [
        SavedTurn(other, transcript, index)
        for other, transcript in other_wordings[:_MOST_SIBLINGS]
        if transcript is not saved.transcript and index < min(len(other.turns), len(transcript.turns))
        if other.turns[index].expect == saved.expect
    ]


def _line_of(turn: Turn) -> int | None:
    """Where the turn's checks start, which its wordings share."""
    lines = [*turn.expect.lines.values(), *(call.line for call in turn.expect.calls or ())]
    return min(filter(None, lines), default=turn.line)


def _uncovered_tools(results: Iterable[Result]) -> list[str]:
    """Offered, and expected by no case that ran. A case that fails covers its tool all the same."""
    briefings, expected = {}, set[str]()
    for result in results:
        if detail := result.conversation:
            briefings[detail.case.briefing.id] = detail.case.briefing
            expected.update(call.tool for call in detail.case.solution)
            for attempt in detail.attempts:
                expected.update(call.tool for call in attempt.as_played(detail.case).expected_calls())
    return sorted({tool.name for each in briefings.values() for tool in each.tools} - expected)
