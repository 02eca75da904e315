"""Pairs calls with expected calls. The runner hands out results by this, and the checks judge by it."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from callsheet.conversations.checks.arguments import argument_problems
from callsheet.model.case import Case, Expectation, ExpectedCall, Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.transcript import Clock, TurnRecord


class Pairing:
    """Both maps go from a call's index to an expected call's, one to one."""

    def __init__(self, expectation: Expectation, calls: Sequence[Call], case: Case, clock: Clock) -> None:
        self._expectation, self._calls, self._case, self._clock = expectation, calls, case, clock
        self._expected = expectation.calls or ()
        self._faults = [
            {slot: self._count_faults(slot, call) for slot in self._slots_named(call.name)} for call in calls
        ]
        self.fitting: dict[int, int] = {}
        self.near: dict[int, int] = {}  # The right tool with the wrong arguments.
        self.in_order = self._take_in_order() if expectation.ordered else True
        if self._faults == [{0: 0}]:  # By far the most common: one call, which fits.
            self.fitting[0] = 0
        if len(self.fitting) < len(self._expected):
            for index in range(len(calls)):
                if index not in self.fitting:
                    self._place(index, calls[index].round, set())
            self._take_near_misses()

    def expected_for(self, index: int) -> ExpectedCall | None:
        slot = self.fitting.get(index, self.near.get(index))
        return None if slot is None else self._expected[slot]

    @property
    def unmet(self) -> list[ExpectedCall]:
        taken = {*self.fitting.values(), *self.near.values()}
        return [expected for slot, expected in enumerate(self._expected) if slot not in taken]

    def _slots_named(self, name: str) -> list[int]:
        return [slot for slot, expected in enumerate(self._expected) if expected.tool == name]

    def _count_faults(self, slot: int, call: Call) -> int:
        expected, extra_args = self._expected[slot], self._expectation.extra_args
        return len(list(argument_problems(expected, call, self._case, self._clock, extra_args=extra_args)))

    def _take_in_order(self) -> bool:
        for index, faults in enumerate(self._faults):
            if faults.get(len(self.fitting)) == 0:
                self.fitting[index] = len(self.fitting)
        return len(self.fitting) == len(self._expected)

    def _place(self, index: int, this_round: int, tried: set[int]) -> bool:
        """Find the call a slot, moving others aside if they fit elsewhere: an augmenting path."""
        holders = {slot: holder for holder, slot in self.fitting.items()}
        options = [slot for slot, faults in self._faults[index].items() if not faults]
        for slot in sorted(options, key=holders.__contains__):
            if slot not in tried and self._may_move(index, slot, this_round):
                tried.add(slot)
                if slot not in holders or self._place(holders[slot], this_round, tried):
                    self.fitting[index] = slot
                    return True
        return False

    def _may_move(self, index: int, slot: int, this_round: int) -> bool:
        """A call of an earlier round has had its result, so it can only move to where that is the same."""
        if index not in self.fitting or self._calls[index].round == this_round:
            return True
        held, other = self._expected[self.fitting[index]], self._expected[slot]
        return (held.result, held.error) == (other.result, other.error)

    def _take_near_misses(self) -> None:
        misses = sorted(
            (faults, index, slot) for index, row in enumerate(self._faults) for slot, faults in row.items()
        )
        taken = set(self.fitting.values())
        for faults, index, slot in misses:
            if faults and index not in self.fitting and index not in self.near and slot not in taken:
                self.near[index] = slot
                taken.add(slot)


def script_of(
    case: Case, turn: Turn, earlier: Sequence[TurnRecord], calls: Sequence[Call], clock: Clock
) -> list[ToolResult | None]:
    """`scripted_results` for the `calls` of one turn. A goal's script runs through all of its turns."""
    if case.goal is None:
        return scripted_results(turn.expect, calls, case, clock)
    before = [replace(call, round=-1) for each in earlier for call in each.calls]
    return scripted_results(case.goal, [*before, *calls], case, clock)[len(before) :]


def scripted_results(
    expectation: Expectation, calls: Sequence[Call], case: Case, clock: Clock
) -> list[ToolResult | None]:
    """What the suite says that each call gets, given the calls of the turn so far."""
    options = [each for each in expectation.alternatives() if any(c.is_scripted for c in each.calls or ())]
    pairings = [Pairing(option, calls, case, clock) for option in options]
    return [_scripted_result(call, index, pairings, case) for index, call in enumerate(calls)]


def _scripted_result(call: Call, index: int, pairings: Sequence[Pairing], case: Case) -> ToolResult | None:
    best = max(pairings, key=lambda pairing: (index in pairing.fitting, len(pairing.fitting)), default=None)
    expected = best.expected_for(index) if best else None
    output: Any = case.results.get(call.name, UNSET)
    if expected and expected.error is not None:
        return ToolResult(call.id, call.name, error=expected.error, source="scripted")
    if expected and expected.result is not UNSET:
        output = expected.result
    return None if output is UNSET else ToolResult(call.id, call.name, output, source="scripted")
