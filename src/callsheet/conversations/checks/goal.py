"""Judges a simulated user's whole conversation as one: its calls, its words, and the state that it leaves."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from callsheet.conversations.checks.state import MAX_CHANGES_SHOWN, changes
from callsheet.conversations.checks.successes import reports_failure
from callsheet.conversations.checks.tokens import check_tokens
from callsheet.conversations.checks.turn import certain_findings, check_expectation
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import LAYER_ORDER, Finding
from callsheet.model.rules import failure, undecided
from callsheet.model.transcript import Simulation, Transcript, TurnRecord
from callsheet.support.text import shown


def check_goal(case: Case, transcript: Transcript) -> list[Finding]:
    """For a conversation whose turns all passed. `case` is as played."""
    simulation, last = transcript.simulation, len(transcript.turns) - 1
    assert case.goal
    assert simulation
    if ended_badly := _why_it_did_not_end_well(case, simulation, transcript.turns[last]):
        return [replace(ended_badly, file=case.suite, line=case.line, turn=last)]
    goal, context = case.goal, _as_one_turn(case, case.goal, simulation, transcript)
    strict = replace(goal, extra_calls=goal.calls is None and goal.extra_calls and not goal.either)
    if case.solution:  # It says what else changes.
        strict = replace(strict, extra_changes=True)
    found = certain_findings(lambda: check_expectation(strict, context))
    found += _check_solution(case, goal, simulation)
    if case.token_budget:
        found += check_tokens(case.token_budget, transcript.turns, is_over=True)
    places = [
        (index, position)
        for index, turn in enumerate(transcript.turns)
        for position in range(len(turn.events))
    ]
    placed = []
    for each in found:
        if each.rule not in ("no-reply", "unexpected-call") or each.severity == "error":
            turn, event = (last, None) if each.event is None else places[each.event]
            placed.append(replace(each, file=case.suite, line=each.line or case.line, turn=turn, event=event))
    return sorted(placed, key=lambda each: LAYER_ORDER.index(each.layer))


def _why_it_did_not_end_well(case: Case, simulation: Simulation, last: TurnRecord) -> Finding | None:
    assert case.goal
    if simulation.ending is None:
        return undecided(
            "stale-replay", "the saved conversation was stopped early", hint="run it without --replay"
        )
    if simulation.ending == "stuck":
        return undecided("user-stuck", simulation.reason, hint="add it to the user's `facts` or `answers`")
    if simulation.ending == "asked_again":
        return failure("asked-again", simulation.reason)
    if simulation.ending == "max_turns":
        return failure(
            "too-many-turns", f"it was still asking after {len(case.turns)} turns: {shown(last.reply)}"
        )
    named = set(case.goal.named_states)
    if simulation.kept_states is not None and (missing := named - {*simulation.kept_states}):
        message = f"the state was too large to save whole, and {min(missing)} was left out"
        return undecided("state-unknown", message, hint="run it without --replay")
    return None


def _as_one_turn(
    case: Case, goal: Expectation, simulation: Simulation, transcript: Transcript
) -> TurnContext:
    turns = transcript.turns
    record = TurnRecord(
        turns[0].sent,
        tuple(event for turn in turns for event in turn.events),
        state_before=simulation.state_before,
        state_after=simulation.state_after,
        verdicts=simulation.verdicts,
    )
    context = TurnContext.of(case, replace(transcript, turns=(record,)), 0)
    return replace(context, calls=_calls_that_count(goal, turns), reply=turns[-1].reply)


def _calls_that_count(goal: Expectation, turns: Sequence[TurnRecord]) -> list[Call]:
    """Other tools are free. So is a failed try, unless the case expects it or none succeeded."""
    expected = [call for each in goal.walk() for call in each.calls or ()]
    named = {call.tool for call in expected}
    may_fail = {
        call.tool for call in expected if call.raises is not None or call.is_scripted or call.checks_result
    }
    made = [(call, _has_failed(call, turn)) for turn in turns for call in turn.calls]
    last_tries = {call.name: call for call, _ in made}
    succeeded = {call.name for call, has_failed in made if not has_failed}
    return [
        call
        for call, has_failed in made
        if (call.name not in named and not goal.extra_calls)
        or (
            call.name in named
            and (
                not has_failed
                or call.name in may_fail
                or (call.name not in succeeded and call is last_tries[call.name])
            )
        )
    ]


def _has_failed(call: Call, turn: TurnRecord) -> bool:
    later = turn.events[next(index for index, each in enumerate(turn.events) if each is call) :]
    result = next((each for each in later if isinstance(each, ToolResult) and each.call_id == call.id), None)
    return result is not None and (result.error is not None or reports_failure(result.output))


def _check_solution(case: Case, goal: Expectation, simulation: Simulation) -> Iterator[Finding]:
    before, after, solved = simulation.state_before, simulation.state_after, simulation.state_solved
    if not case.solution:
        return
    if before is None or after is None or solved is None:
        yield undecided("state-unknown", "the state was not recorded", hint="run it without --replay")
        return
    wrong = changes(solved, after, ignoring=goal.named_states)
    if goal.extra_changes:
        paths = [f"{each.path}." for each in changes(before, solved)]
        wrong = (
            each
            for each in wrong
            if any(f"{each.path}.".startswith(path) or path.startswith(f"{each.path}.") for path in paths)
        )
    for each in islice(wrong, MAX_CHANGES_SHOWN):
        wanted, got = shown(each.old), shown(each.new)
        message = f"{each.path}: the solution gives {wanted}, got {got}"
        if isinstance(each.old, list) and isinstance(each.new, list):  # Their starts may well look alike.
            message = f"compared with the solution, {each}"
        yield failure("wrong-state", message, expected=wanted, actual=got)
    if more := sum(1 for _ in wrong):
        yield failure("wrong-state", f"and {more:,} more differ from the solution")


def excusing_guesses(findings: Sequence[Finding], transcript: Transcript) -> list[Finding]:
    """The assistant is not at fault for what follows a yes that our user only guessed."""
    guesses = transcript.simulation.guesses if transcript.simulation else ()
    if not guesses:
        return list(findings)
    question = shown(transcript.turns[guesses[0] - 1].reply)
    return [
        undecided(
            "user-guessed",
            f"the user guessed its answer to {question}, and then: {each.message}",
            hint="say how to answer that, under the user's `answers`",
            file=each.file,
            line=each.line,
            turn=each.turn,
            event=each.event,
        )
        if each.severity == "error" and not each.undecided and (each.turn or 0) >= guesses[0]
        else each
        for each in findings
    ]
