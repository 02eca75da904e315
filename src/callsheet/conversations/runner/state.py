"""Reads the state of the world before a turn, and waits for the expected state after it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeAlias

from msgspec import UNSET

from callsheet.conversations.checks.state import look_up, unmet_states
from callsheet.conversations.matchers.patterns import possible_verdicts
from callsheet.conversations.runner.checking import run_check
from callsheet.model.case import Expectation
from callsheet.model.transcript import Clock
from callsheet.support.user_loop import seconds_blocked

WAIT_SECONDS = 5.0
SETTLE_SECONDS = 0.5  # How long `unchanged` watches for a late change.
_POLL_SECONDS = 0.05

State: TypeAlias = dict[str, Any]
ReadState: TypeAlias = Callable[[Collection[str]], Awaitable[State]]


class StateWatch:
    """With `has_solution`, a change is no failure in itself, so the first one does not end the wait."""

    def __init__(
        self, expectation: Expectation, read: ReadState, clock: Clock, *, has_solution: bool = False
    ) -> None:
        states = [each.state for each in expectation.walk() if each.state is not None]
        self._targets = [state for state in states if state != "unchanged"]
        self._watches_all = "unchanged" in states or not all(
            each.extra_changes for each in expectation.walk()
        )
        self._names = list(dict.fromkeys(name for state in self._targets for name in state))
        self._read, self._clock, self._own = read, clock, expectation.state
        self._wants_change = has_solution or bool(self._targets)
        self.before: State | None = None

    @property
    def baseline(self) -> State | None:
        """What `unchanged` may be judged against. A look at a few names would hide changes to the rest."""
        return self.before if self._watches_all else None

    async def start(self) -> None:
        self.before = await self._look()

    async def finish(self, longest: float) -> State:
        """The state once it is what the turn wants, or as it stands when time is up."""
        loop = asyncio.get_running_loop()
        started, blocked_before = loop.time(), seconds_blocked()
        patience = min(longest, WAIT_SECONDS if self._targets else SETTLE_SECONDS)
        # A state that held beforehand proves nothing yet: the assistant may be about to undo it.
        # Nor does one that is reached show yet that nothing else will change.
        must_settle = self._watches_all or await self._is_reached(self.before or {})
        if must_settle and self._wants_change:  # No earlier look could decide anything.
            await asyncio.sleep(min(longest, SETTLE_SECONDS))
        while True:
            looked = loop.time()
            state = await self._look()
            pause = max(_POLL_SECONDS, min(loop.time() - looked, SETTLE_SECONDS))  # Longer for a large world.
            # The user's async code can change nothing while its loop is blocked.
            waited = loop.time() - started - min(seconds_blocked() - blocked_before, longest)
            if waited >= patience or (not self._wants_change and state != self.before):
                return state
            if (not must_settle or waited >= min(longest, SETTLE_SECONDS)) and await self._is_reached(state):
                return state
            await asyncio.sleep(pause)

    async def _look(self) -> State:
        everything = await self._read(()) if self._watches_all else {}
        if any(look_up(everything, name) is UNSET for name in self._names):
            return everything | await self._read(self._names)
        return everything

    async def _is_reached(self, state: State) -> bool:
        """A pattern that is too slow to tell is left to the turn's check, which reports it."""
        answers, _ = await run_check(lambda: possible_verdicts(lambda: self._holds_in(state)))
        return all(answers)

    def _holds_in(self, state: State) -> bool:
        """The turn's own states must all hold, and those of one alternative."""
        met = [not unmet_states(wanted, state, self._clock) for wanted in self._targets]
        if isinstance(self._own, dict):
            return met[0] and (len(met) == 1 or any(met[1:]))
        return any(met)
