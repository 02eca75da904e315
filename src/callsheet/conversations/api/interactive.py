"""A conversation whose turns come one at a time, played and judged like any case."""

import asyncio

from msgspec.structs import replace

from callsheet.conversations.api.shared_target import SharedTarget
from callsheet.conversations.checks.verdict import conclude, skipped
from callsheet.conversations.runner.attempt import AttemptRunner
from callsheet.conversations.runner.requirements import notes_on, refuse_unsupported, skip_reason
from callsheet.conversations.runner.session import TargetSession
from callsheet.model.case import Case, Expectation, Turn
from callsheet.model.errors import UsageError
from callsheet.model.results import Attempt, ConversationDetail, Key, Result

# A setting opens what its cases need, and any turn to come may need the judge.
_ANY_TURN = Turn(Expectation(judge=("anything",)))


class _Improvisation(AttemptRunner):
    """After each turn that passes, it reports, and waits for another turn or for None."""

    def __init__(self, session: TargetSession, case: Case) -> None:
        super().__init__(session, case, None)
        self.cues: asyncio.Queue[Turn | None] = asyncio.Queue()
        self.progress: asyncio.Queue[Attempt] = asyncio.Queue()

    async def _has_next_turn(self) -> bool:
        if self._turns and (attempt := self._attempt()).outcome == "pass":
            self.progress.put_nowait(attempt)
            if turn := await self.cues.get():
                self._case = replace(self._case, turns=(*self._case.turns, turn))
        return await super()._has_next_turn()


class InteractiveConversation:
    """`case` has no turns yet. Nothing is opened before the first."""

    def __init__(self, target: SharedTarget, case: Case) -> None:
        refuse_unsupported(case, target.capabilities, target.name)
        self._target, self._case = target, case
        self._key = Key(case.suite, case.id, target.name)
        self._session = target.session_for([replace(case, turns=(_ANY_TURN,))])
        self._playing: tuple[_Improvisation, asyncio.Task[Attempt]] | None = None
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
        attempt = await self._play(session, turn)
        self._is_ready = attempt.outcome == "pass"
        return self._result(attempt)

    async def end(self) -> Result | None:
        """Returns the result if closing spoiled it, as an `after` hook that raises does."""
        try:
            if self._playing is None:
                return None
            performance, task = self._playing
            if task.done():
                return None
            performance.cues.put_nowait(None)
            await asyncio.wait([task])
            is_spoiled = not task.cancelled() and task.result().outcome != "pass"
            return self._result(task.result()) if is_spoiled else None
        finally:
            await self._session.release()

    async def _play(self, session: TargetSession, turn: Turn) -> Attempt:
        if self._playing:
            self._playing[0].cues.put_nowait(turn)
        else:
            performance = _Improvisation(session, self._case)
            self._playing = performance, asyncio.create_task(performance.run())
        performance, task = self._playing
        report = asyncio.create_task(performance.progress.get())
        try:
            await asyncio.wait((report, task), return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            task.cancel()
            raise
        finally:
            report.cancel()
        return task.result() if task.done() else report.result()

    def _result(self, attempt: Attempt) -> Result:
        detail = ConversationDetail(self._case, "", (attempt,))
        return conclude(self._key, 0, detail, notes_on(self._case, self._target.capabilities))
