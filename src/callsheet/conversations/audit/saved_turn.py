"""Judges changed copies of one saved turn that passed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import CALL_MUTATIONS, LIVE_MUTATIONS, Excuse, Mutant
from callsheet.conversations.audit.records import as_spoken
from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.rules import check_only_after
from callsheet.conversations.checks.turn import check_turn
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import NO_BRIEFING, Case, Expectation, ExpectedCall, ForbiddenCall
from callsheet.model.findings import Finding, Outcome, outcome_of
from callsheet.model.live import HANG_UP_WAIT
from callsheet.model.transcript import Transcript, TurnRecord

_OF_SOUND = ("hearing", "turn-taking", "speech", "latency")


def origin_of(case: Case) -> object:
    """The wordings of one case start on one line. In JSON, so may cases that have nothing in common."""
    return case.suite, case.line if case.suite.endswith((".yaml", ".yml")) and case.line else case.id


def _is_about(mutant: Mutant, finding: Finding) -> bool:
    """On a call, one change can trip a check of another thing: without its tool, a wait becomes dead air."""
    if rule := LIVE_MUTATIONS.get(mutant.mutation):
        return finding.rule == rule
    return finding.layer not in _OF_SOUND and finding.rule != "repeated-call"


class SavedTurn:
    def __init__(self, case: Case, transcript: Transcript, index: int) -> None:
        self.case, self.transcript, self.index = case, transcript, index
        self.context = TurnContext.of(case, transcript, index)
        self.record, self.expect = self.context.record, case.turns[index].expect
        # Outside BFCL, schemas only give warnings, and validating would take most of the time.
        self._judged = case if case.rules == "bfcl" else replace(case, briefing=NO_BRIEFING)
        self._has_judge = any(each.judge for each in self.expect.walk())

    def outcome(self, record: TurnRecord, expect: Expectation | None = None, **settings: Any) -> Outcome:
        """With `record` in the saved turn's place, and `expect` and `settings` over the case's own."""
        return outcome_of(self._findings(record, expect, settings))

    def _findings(
        self, record: TurnRecord, expect: Expectation | None, settings: dict[str, Any]
    ) -> list[Finding]:
        case, index, turns = self._judged, self.index, self.transcript.turns
        if expect is not None:
            # The later turns stay, because on a call they say whether this reply is cut on purpose.
            changed = replace(case.turns[index], expect=expect)
            settings["turns"] = (*case.turns[:index], changed, *case.turns[index + 1 :])
        if case.token_budget:  # A made-up response has no tokens to count.
            settings["token_budget"] = None
        if settings:
            case = replace(case, **settings)
        findings = check_turn(case, replace(self.transcript, turns=(*turns[:index], record)), index)
        for later in self._dependent_turns:
            whole = replace(self.transcript, turns=(*turns[:index], record, *turns[index + 1 :]))
            findings += check_only_after(case.only_after, TurnContext.of(self._judged, whole, later))
        return findings

    def _outcome_of(self, mutant: Mutant, expect: Expectation | None = None, **settings: Any) -> Outcome:
        # A saved verdict is about the saved turn.
        record = as_spoken(replace(mutant.record, verdicts=()) if self._has_judge else mutant.record)
        if record.live is None:
            return self.outcome(record, expect, **settings)
        # How busy the machine was says nothing about the suite.
        record = replace(record, live=replace(record.live, lateness=0, load=0))
        return outcome_of(
            each for each in self._findings(record, expect, settings) if _is_about(mutant, each)
        )

    def is_caught(self, mutant: Mutant, expect: Expectation | None = None, **settings: Any) -> bool:
        """An unseen fault is judged as if the case ran to the end of its turn."""
        if mutant.is_unseen:
            settings["until"] = "turn_end"
        return self._outcome_of(mutant, expect, **settings) == "fail"

    def fate(self, mutant: Mutant) -> Literal["caught", "survived"] | Excuse:
        if mutant.is_unseen:  # The run would have saved the very turn that passed.
            return "survived"
        outcome = self._outcome_of(mutant)
        if outcome == "fail":
            return "caught"
        if mutant.excuse or self.case.rules == "bfcl":
            return mutant.excuse or "admitted"
        if self.expect.either and self.is_caught(mutant, self._only(self.path)):
            return "judge" if self._has_judge and outcome == "error" else "alternative"
        if self._has_judge and self._judge_might_tell(mutant):
            return "judge"
        if self._state_might_tell(mutant):
            return "state"
        return "survived" if outcome == "pass" or self._has_judge else "undecided"

    def _judge_might_tell(self, mutant: Mutant) -> bool:
        if mutant.mutation in CALL_MUTATIONS:
            return self.pairing_rules.calls is None
        # A judge is shown neither the state nor the times.
        return mutant.mutation != "unasked-change" and mutant.mutation not in LIVE_MUTATIONS

    def _state_might_tell(self, mutant: Mutant) -> bool:
        if mutant.mutation in ("surplus-call", "later-call"):
            return any(each.state == "unchanged" or not each.extra_changes for each in self.chain)
        if mutant.mutation == "quiet-failure":
            has_effect = self.record.state_before != self.record.state_after
        else:
            has_effect = mutant.mutation in CALL_MUTATIONS
        return has_effect and any(isinstance(each.state, dict) for each in self.chain)

    @cached_property
    def _dependent_turns(self) -> list[int]:
        """For each `only_after` that a call of this turn satisfies, the next turn that relies on it."""
        made, turns = {call.name for call in self.context.calls}, self.transcript.turns
        later = range(self.index + 1, min(len(turns), len(self.case.turns)))
        firsts = (
            next((n for n in later if any(call.name == rule.tool for call in turns[n].calls)), None)
            for rule in self.case.only_after
            if not made.isdisjoint(rule.after)
        )
        return sorted(set(filter(None, firsts)))

    @cached_property
    def stops_early(self) -> bool:
        """Whether the case ended at calls that were never answered, so that the rest is unknown."""
        return self.case.until == "first_response" and any(not each.observed for each in self.context.calls)

    @property
    def with_baseline(self) -> TurnRecord:
        """The saved turn, with what the run did not look at taken to be in order.

        The state before it is then the state after, and a call stays open for as long as a check would wait.
        """
        record = self.record
        if record.live:
            record = replace(record, live=replace(record.live, end=record.live.end + HANG_UP_WAIT))
        return record if record.state_before is not None else replace(record, state_before=record.state_after)

    @property
    def place(self) -> object:
        """What this turn has in common with its other wordings, and with no other turn of the run."""
        return origin_of(self.case), self.index

    @cached_property
    def forbidden_calls(self) -> list[ForbiddenCall]:
        return [*self.case.never, *(rule for each in self.expect.walk() for rule in each.forbidden_calls)]

    @cached_property
    def ruled_tools(self) -> set[str]:
        """Those that `never` or `only_after` holds back."""
        return {rule.tool for rule in self.forbidden_calls} | {rule.tool for rule in self.case.only_after}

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
        return "\n".join(turn.sent for turn in (*self.context.earlier, self.record))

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
