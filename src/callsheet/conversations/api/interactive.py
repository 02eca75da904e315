"""Holds a conversation whose turns come from Python code one at a time, and judges it like any case."""

import asyncio

from msgspec.structs import replace

from callsheet.conversations.api.shared_target import SharedTarget
from callsheet.conversations.checks.verdict import conclude, skipped
from callsheet.conversations.runner.attempt import AttemptRunner, runner_class
from callsheet.conversations.runner.requirements import notes_on, refuse_unsupported, skip_reason
from callsheet.conversations.runner.session import TargetSession
from callsheet.model.case import Case, Expectation, Turn
from callsheet.model.errors import UsageError
from callsheet.model.results import Attempt, ConversationDetail, Key, Result
from callsheet.model.transcript import Transcript

# A session opens what its cases need, and any turn to come may need the judge.
_ANY_TURN = Turn(Expectation(judge=("anything",)))


class _InteractiveUser:
    """Says the turns that Python code hands over, and waits in between."""

    def __init__(self) -> None:
        self._turns: asyncio.Queue[Turn | None] = asyncio.Queue()
        self.is_waiting = asyncio.Event()  # Set once every turn that was handed over has passed.

    def hand_over(self, turn: Turn | None) -> None:
        self.is_waiting.clear()
        self._turns.put_nowait(turn)

    async def next_turn(self, so_far: Transcript) -> Turn | None:
        if self._turns.empty():
            self.is_waiting.set()
        return await self._turns.get()


class InteractiveConversation:
    """The conversation behind pytest's `converse`. `case` has no turns. Nothing opens before the first."""

    def __init__(self, target: SharedTarget, case: Case) -> None:
        refuse_unsupported(case, target.capabilities, target.name)
        self._target, self._case = target, case
        self._key = Key(case.suite, case.id, target.name)
        self._session = target.session_for([replace(case, turns=(_ANY_TURN,))])
        self._user = _InteractiveUser()
        self._running: tuple[AttemptRunner, asyncio.Task[Attempt]] | None = None
        self._is_ready = True

    async def say(self, turn: Turn) -> Result:
        """The result of the conversation so far."""
        if not self._is_ready:
            hint = "a conversation takes one turn at a time, and stops at the first that does not pass"
            raise UsageError("the turn before this one has not passed", hint=hint)
        self._is_ready = False
        session = await self._session.get()
        case = replace(session.with_tools(self._case), turns=(*self._case.turns, turn))
        reason = skip_reason(case, self._target.capabilities, session.hooks_for(case))
        if reason and not session.dead_toolboxes:
            return skipped(self._key, 0, ConversationDetail(case, ""), reason, requested=False)
        self._case = case
        attempt = await self._take(session, turn)
        self._is_ready = attempt.outcome == "pass"
        return self._result(attempt)

    async def end(self) -> Result | None:
        """Returns the result if closing spoiled it, as an `after` hook that raises does."""
        try:
            if self._running is None or (task := self._running[1]).done():
                return None
            self._user.hand_over(None)
            await asyncio.wait([task])
            is_spoiled = not task.cancelled() and task.result().outcome != "pass"
            return self._result(task.result()) if is_spoiled else None
        finally:
            await self._session.release()

    async def _take(self, session: TargetSession, turn: Turn) -> Attempt:
        self._user.hand_over(turn)
        if self._running is None:
            runner = runner_class(session)(session, self._case, user=self._user)
            self._running = runner, asyncio.create_task(runner.run())
        runner, task = self._running
        passed = asyncio.create_task(self._user.is_waiting.wait())
        try:
            await asyncio.wait((passed, task), return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            task.cancel()
            raise
        finally:
            passed.cancel()
        return task.result() if task.done() else runner.so_far()

    def _result(self, attempt: Attempt) -> Result:
        detail = ConversationDetail(self._case, "", (attempt,))
        return conclude(self._key, 0, detail, notes_on(self._case, self._target.capabilities))
