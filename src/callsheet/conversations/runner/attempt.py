"""One conversation, from its opening to its first turn that does not pass."""

import asyncio
from collections.abc import Awaitable, Collection
from contextlib import AsyncExitStack, nullcontext
from itertools import count
from typing import Any, TypeVar
from uuid import uuid4

from msgspec.structs import replace

from callsheet.conversations.checks.turn import check_turn
from callsheet.conversations.matchers import PatternTimeoutError
from callsheet.conversations.runner.clock import clock_for, with_dates
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.state import State, StateWatch
from callsheet.conversations.runner.tool_loop import ToolLoop
from callsheet.conversations.voice.options import Condition
from callsheet.model.case import Case
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Attempt
from callsheet.model.rules import warning
from callsheet.model.transcript import AudioStats, Clock, Outage, Transcript, TurnRecord
from callsheet.plugins.target import Conversation, ConversationSetup

_Value = TypeVar("_Value")
_ID_PREFIX, _id_numbers = str(uuid4())[:24], count(uuid4().node >> 1)


def _new_id() -> str:
    """A UUID, without asking the system for randomness for every case."""
    return f"{_ID_PREFIX}{next(_id_numbers):012x}"


class AttemptRunner:
    """`condition` is None to send every written utterance as text. `tag` names saved audio."""

    _conversation: Conversation

    def __init__(
        self, session: TargetSession, case: Case, condition: Condition | None, tag: str = ""
    ) -> None:
        self._session, self._case, self._condition, self._tag = session, case, condition, tag
        self._hooks = session.hooks_for(case)
        self._id, self._clock = _new_id(), clock_for(case)
        self._turns: list[TurnRecord] = []
        self._findings: list[Finding] = []

    async def run(self) -> Attempt:
        try:
            async with AsyncExitStack() as self._stack:
                await self.open()
                while await self._has_next_turn():
                    await self.play_turn(len(self._turns))
        except OutageError as error:  # In opening or closing.
            if outcome_of(self._findings) == "pass":
                last = self._turns.pop() if self._turns else TurnRecord(self._case.turns[0].utterance or "")
                self._add(replace(last, outage=self._note(error)))
            else:
                self._findings.append(
                    warning(error.rule, error.message, file=self._case.suite, line=self._case.line)
                )
        return self._attempt()

    async def _has_next_turn(self) -> bool:
        """Async, for a conversation whose turns are not known beforehand."""
        return len(self._turns) < len(self._case.turns) and outcome_of(self._findings) == "pass"

    def _attempt(self) -> Attempt:
        return Attempt(outcome_of(self._findings), self._transcript(), tuple(self._findings))

    async def open(self) -> None:
        session, case = self._session, self._case
        if outage := session.outage or session.dead_toolboxes.get(case.suite):
            raise outage.with_traceback(None)
        if self._hooks.after:
            self._stack.push_async_callback(self._run_hook, "after")
        if self._hooks.before:
            await self._run_hook("before")
        setup = setup_for(case, self._id, self._clock, takes_given=session.target.capabilities.takes_given)
        conversation = session.target.converse(setup)
        if isinstance(conversation, nullcontext):  # Nothing to wait for or to close, so spare the timer.
            self._conversation = conversation.enter_result
        else:
            starting = self._stack.enter_async_context(conversation)
            self._conversation = await self._in_time(starting, "the conversation did not start", "timeout")
        self._clock = self._conversation.clock or self._clock

    async def play_turn(self, index: int) -> None:
        turn = self._case.turns[index]
        loop = ToolLoop(self._session, self._conversation, self._case, turn.expect, self._clock)
        evidence: dict[str, Any] = {"sent": turn.utterance or ""}
        if index == 0 and self._conversation.opening_stages:
            loop.stages |= {
                name: round(seconds, 5) for name, seconds in self._conversation.opening_stages.items()
            }
        try:
            await self._gather(index, loop, evidence)
        except OutageError as error:
            evidence["outage"] = self._note(error)
        except PatternTimeoutError as error:
            evidence["outage"] = Outage("slow-pattern", str(error), "simplify the regex")
        seconds = round(sum(loop.stages.values()), 5)
        self._add(TurnRecord(events=tuple(loop.events), stages=loop.stages, seconds=seconds, **evidence))

    async def _gather(self, index: int, loop: ToolLoop, evidence: dict[str, Any]) -> None:
        """Fills in `evidence`, the fields of the turn's record, as far as it gets."""
        session, turn = self._session, self._case.turns[index]
        watch = None
        if any(each.state is not None for each in turn.expect.walk()):
            watch = StateWatch(turn.expect, self._read_state, self._clock)
            await watch.start()
        if session.speech_pipeline:
            await self._listen(index, loop, evidence)
        if evidence["sent"].strip() or "hearing" not in evidence:
            await loop.run(evidence["sent"])
            if session.options.speech.full:
                await self._speak(index, loop, evidence)
        if watch:
            evidence |= {
                "state_before": watch.baseline,
                "state_after": await watch.finish(session.options.timeout),
            }
        if session.judge:
            so_far = [*self._turns, TurnRecord(evidence["sent"], tuple(loop.events))]
            criteria = dict.fromkeys(criterion for each in turn.expect.walk() for criterion in each.judge)
            evidence["verdicts"] = tuple(
                [
                    await session.judge.decide(each, so_far, self._clock, self._case.history)
                    for each in criteria
                ]
            )

    async def _listen(self, index: int, loop: ToolLoop, evidence: dict[str, Any]) -> None:
        speech_pipeline, turn = self._session.speech_pipeline, self._case.turns[index]
        is_spoken = self._condition is not None and (self._session.options.speech.full or turn.audio)
        if speech_pipeline and (is_spoken or turn.utterance is None):
            hearing, seconds = await speech_pipeline.hear(
                self._case, index, self._condition or Condition(), tag=self._tag
            )
            loop.stages["transcription"] = round(seconds, 5)
            evidence |= {"hearing": hearing, "sent": hearing.heard}

    async def _speak(self, index: int, loop: ToolLoop, evidence: dict[str, Any]) -> None:
        session = self._session
        if not (session.speech_pipeline and session.target.capabilities.replies):
            return
        reply = TurnRecord("", tuple(loop.events)).reply
        if reply and self._condition:
            speaking = session.speech_pipeline.speak(reply, self._case, index, self._condition, tag=self._tag)
            evidence["reply_audio"], seconds = await speaking
            loop.stages["synthesis"] = round(seconds, 5)
        elif not reply and self._case.until == "turn_end":
            # Also in the try as text, or an assistant that never replies would be put down to hearing.
            evidence["reply_audio"] = AudioStats(seconds=0, active_seconds=0, peak=0)

    async def _read_state(self, wanted: Collection[str]) -> State:
        reading = (
            self._hooks.read_state(self._case.context)
            if self._hooks.state
            else self._conversation.state(wanted)
        )
        return await self._in_time(reading, "the state could not be read", "state-unknown")

    async def _run_hook(self, name: str) -> None:
        await self._in_time(
            self._hooks.call(name, self._case), f"the `{name}` hook did not finish", "hook-failed"
        )

    async def _in_time(self, work: Awaitable[_Value], problem: str, rule: str) -> _Value:
        seconds = self._session.options.timeout
        try:
            async with asyncio.timeout(seconds):
                return await work
        except TimeoutError:
            raise OutageError(
                f"{problem} within {seconds:g} s", rule=rule, hint="allow more with --timeout"
            ) from None

    def _note(self, error: OutageError) -> Outage:
        if isinstance(error, UnreachableError) and error.rule != "tool-server":
            self._session.outage = self._session.outage or error
        return Outage(error.rule, error.message, error.hint)

    def _add(self, record: TurnRecord) -> None:
        self._turns.append(record)
        budget = self._session.options.policy.budget
        self._findings += check_turn(self._case, self._transcript(), len(self._turns) - 1, budget)

    def _transcript(self) -> Transcript:
        capabilities = self._session.target.capabilities
        return Transcript(
            self._id,
            self._clock,
            tuple(self._turns),
            capabilities.calls,
            capabilities.replies,
            capabilities.takes_tools,
            capabilities.has_unseen_tools,
        )


def setup_for(
    case: Case, conversation_id: str, clock: Clock, *, takes_given: bool = False
) -> ConversationSetup:
    return ConversationSetup(
        conversation_id=conversation_id,
        clock=clock,
        briefing=case.briefing,
        system=with_dates(case.briefing.system, clock),
        history=case.history,
        context=case.context,
        given=case.given if takes_given else {},
        language=case.language,
    )
