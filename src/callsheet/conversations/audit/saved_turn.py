"""Judges changed copies of one saved turn that passed."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import CALL_MUTATIONS, Excuse, Mutant
from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.turn import check_turn
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import NO_BRIEFING, Case, Expectation, ExpectedCall
from callsheet.model.findings import Outcome, outcome_of
from callsheet.model.transcript import Transcript, TurnRecord


class SavedTurn:
    def __init__(self, case: Case, transcript: Transcript, index: int) -> None:
        self.case, self.transcript, self.index = case, transcript, index
        self.context = TurnContext.of(case, transcript, index)
        self.record, self.expect = self.context.record, case.turns[index].expect
        # Outside BFCL, schemas only give warnings, and validating would take most of the time.
        self._judged = case if case.rules == "bfcl" else replace(case, briefing=NO_BRIEFING)
        self._has_judge = any(each.judge for each in self.expect.walk())

    def outcome(self, record: TurnRecord, expect: Expectation | None = None) -> Outcome:
        """With `record` in the saved turn's place, and `expect` in place of what the suite wrote."""
        case, index, earlier = self._judged, self.index, self.transcript.turns[: self.index]
        if expect is not None:
            case = replace(case, turns=(*case.turns[:index], replace(case.turns[index], expect=expect)))
        return outcome_of(check_turn(case, replace(self.transcript, turns=(*earlier, record)), index))

    def is_caught(self, mutant: Mutant, expect: Expectation | None = None) -> bool:
        return self.outcome(self._unjudged(mutant), expect) == "fail"

    def fate(self, mutant: Mutant) -> Literal["caught", "survived"] | Excuse:
        outcome = self.outcome(self._unjudged(mutant))
        if outcome == "fail":
            return "caught"
        if mutant.excuse or self.case.rules == "bfcl":
            return mutant.excuse or "admitted"
        if self.expect.either and self.is_caught(mutant, self._only(self.path)):
            return "judge" if self._has_judge and outcome == "error" else "alternative"
        is_of_calls = mutant.mutation in CALL_MUTATIONS
        if self._has_judge and not (is_of_calls and self.pairing_rules.calls is not None):
            return "judge"
        if is_of_calls and self._state_might_tell(mutant):
            return "state"
        return "survived" if outcome == "pass" or self._has_judge else "undecided"

    def _unjudged(self, mutant: Mutant) -> TurnRecord:
        """A saved verdict is about the saved turn."""
        return replace(mutant.record, verdicts=()) if self._has_judge else mutant.record

    def _state_might_tell(self, mutant: Mutant) -> bool:
        states = [each.state for each in self.chain if each.state is not None]
        if mutant.mutation == "surplus-call":
            return "unchanged" in states
        return any(each != "unchanged" for each in states)

    @cached_property
    def path(self) -> tuple[int, ...]:
        """Which alternative the saved turn meets, at each level of `either`."""
        path: tuple[int, ...] = ()
        expect = self.expect
        while expect.either:
            options = ((*path, number) for number in range(len(expect.either)))
            path = max(options, key=lambda each: self.outcome(self.record, self._only(each)) == "pass")
            expect = expect.either[path[-1]]
        return path

    @cached_property
    def chain(self) -> list[Expectation]:
        """The turn's expectation, then each alternative along `path`, with what it inherits."""
        chain = [self.expect]
        for number in self.path:
            chain.append(chain[-1].passed_down(chain[-1].either[number]))
        return chain

    def level_of(self, key: Literal["calls", "reply", "asks"]) -> int:
        """Where along `chain` this key is written, or would be."""
        for level, expect in enumerate(self.chain):
            if getattr(expect, key) is not None:
                return level
        is_shared = key == "calls" and not any(e.calls is not None or e.asks for e in self.expect.walk())
        return 0 if is_shared else len(self.path)

    @cached_property
    def pairing_rules(self) -> Expectation:
        return self.chain[self.level_of("calls")]

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self.pairing_rules, self.context.calls, self._judged, self.context.clock)

    def expected_for(self, call: int) -> ExpectedCall | None:
        return self._pairing.expected_for(call)

    def is_permitted(self, tool: str) -> bool:
        """Whether a call that the turn does not name is left unjudged on purpose."""
        return tool in self.case.allow or self.pairing_rules.extra_calls

    @property
    def said(self) -> str:
        return "\n".join(turn.sent for turn in self.transcript.turns[: self.index + 1])

    def _only(self, path: tuple[int, ...]) -> Expectation:
        def narrowed(expect: Expectation, rest: tuple[int, ...]) -> Expectation:
            return replace(expect, either=(narrowed(expect.either[rest[0]], rest[1:]),)) if rest else expect

        return narrowed(self.expect, path)

    def edited(
        self, expect: Expectation, level: int, edit: Callable[[Expectation], Expectation], depth: int = 0
    ) -> Expectation:
        """`expect`, with `edit` applied `level` steps along `path`."""
        if depth == level:
            return edit(expect)
        either, number = list(expect.either), self.path[depth]
        either[number] = self.edited(either[number], level, edit, depth + 1)
        return replace(expect, either=tuple(either))
