"""Moves the checks of a goal case, which are about the whole conversation, onto the turns of a draft."""

from collections import Counter
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from callsheet.conversations.checks.state import changes, look_up
from callsheet.conversations.matchers import matches
from callsheet.model.case import Case, Expectation, ExpectedCall, Matcher
from callsheet.model.transcript import Simulation, Transcript

_MOST_STATES = 50


def with_goal_checks(
    case: Case, transcript: Transcript, turns: list[Expectation]
) -> tuple[list[Expectation], list[str]]:
    """`turns` expect what happened. Returns them with the goal's checks, and remarks for the reviewer."""
    goal, simulation = case.goal, transcript.simulation
    assert goal
    assert simulation
    left = ["either"] if goal.either else []
    if simulation.ending != "done":  # The last turn is not where the goal should have been reached.
        return turns, [
            "The conversation did not reach its end, so of the goal's checks only the rules are here."
        ]
    if simulation.state_solved is not None and simulation.state_after != simulation.state_solved:
        turns = _with_solutions_arguments(case, turns)
    turns = _with_calls(goal, turns)
    state = _final_state(case, goal, simulation)
    if len(state) > _MOST_STATES:
        left.append("the state, in which too much changes")
    elif state:
        turns[-1] = replace(turns[-1], state=state, extra_changes=goal.extra_changes)
    elif goal.state == "unchanged" or not goal.extra_changes:
        turns = [replace(each, state="unchanged") for each in turns]
    if goal.reply is not None:
        turns[-1] = replace(turns[-1], reply=goal.reply, silent=False)
    if goal.says is not None:
        if (index := _turn_that_says(case, goal.says, transcript)) is None:
            left.append("says, which no single turn meets")
        else:
            turns[index] = replace(turns[index], says=goal.says, silent=False)
    turns[-1] = replace(turns[-1], judge=goal.judge, asks=goal.asks)
    remarks = [
        "The goal's own checks were carried over, and stand in place of what happened where they differ."
    ]
    return turns, remarks + [f"Not carried over: {each}." for each in left]


def _with_solutions_arguments(case: Case, turns: list[Expectation]) -> list[Expectation]:
    """Or the draft would expect the wrong call beside the right state. Only where one call can be meant."""
    made = Counter(call.tool for each in turns for call in each.calls or () if not call.raises)
    solving = Counter(call.tool for call in case.solution)
    right = {
        call.tool: {name: _exactly(value) for name, value in call.args.items()}
        for call in case.solution
        if made[call.tool] == solving[call.tool] == 1
    }

    def mended(call: ExpectedCall) -> ExpectedCall:
        return replace(call, args=right[call.tool]) if call.tool in right and not call.raises else call

    return [replace(each, calls=each.calls and tuple(map(mended, each.calls))) for each in turns]


def _with_calls(goal: Expectation, turns: list[Expectation]) -> list[Expectation]:
    """Each of the goal's calls replaces the last call to its tool, or else joins the last turn."""
    if goal.calls is None:
        return list(turns)
    calls = [list(each.calls or ()) if goal.calls else [] for each in turns]
    free = [(turn, place) for turn, made in enumerate(calls) for place in range(len(made))]
    for wanted in goal.calls[::-1]:
        found = next((each for each in free[::-1] if calls[each[0]][each[1]].tool == wanted.tool), None)
        if found:
            free.remove(found)
            calls[found[0]][found[1]] = wanted
        else:
            calls[-1].insert(len(turns[-1].calls or ()), wanted)
    named = {each.tool for each in goal.calls}
    # The goal forbids these: a second success, or another tool where there may be none.
    for turn, place in free[::-1]:
        made = calls[turn][place]
        if (not made.raises) if made.tool in named else not goal.extra_calls:
            del calls[turn][place]
    return [
        replace(each, calls=tuple(made), extra_args=goal.extra_args)
        for each, made in zip(turns, calls, strict=True)
    ]


def _final_state(case: Case, goal: Expectation, simulation: Simulation) -> dict[str, Matcher]:
    """What the goal names, and each value that the solution or the assistant changed, as it should end up."""
    named = goal.state if isinstance(goal.state, dict) else {}
    before, after = simulation.state_before, simulation.state_after
    wanted = simulation.state_solved if case.solution else before
    if before is None or after is None or wanted is None or goal.state == "unchanged" or goal.either:
        return named
    differing = [*changes(before, wanted, ignoring=named)]
    if not goal.extra_changes:
        differing += changes(after, wanted, ignoring=named)
    # A name with a dot deep inside it cannot be written as a path.
    return {
        each.path: _exactly(each.new) for each in differing if look_up(wanted, each.path) == each.new
    } | named


def _exactly(value: Any) -> Matcher:
    if value is UNSET:
        return {"absent": True}
    return {"equals": value} if isinstance(value, dict | list) else value


def _turn_that_says(case: Case, says: Matcher, transcript: Transcript) -> int | None:
    """The last turn that gives the verdict which the whole conversation gave."""

    def holds(text: str) -> bool:
        return matches(says, text, clock=transcript.clock, in_reply=True, language=case.language)

    said = [each.said for each in transcript.turns]
    if not holds("\n".join(said)):  # Under `not`, an earlier turn may be the one at fault.
        return next((index for index in reversed(range(len(said))) if not holds(said[index])), None)
    return next((index for index in reversed(range(len(said))) if holds(said[index])), None)
