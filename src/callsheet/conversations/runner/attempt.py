"""Holds one conversation for a case, from its opening to its first turn that does not pass."""

import asyncio
from collections.abc import Awaitable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from itertools import count
from types import MappingProxyType
from typing import Any, TypeVar
from uuid import uuid4

from msgspec.structs import replace

from callsheet.conversations.checks.goal import check_goal, excusing_guesses
from callsheet.conversations.checks.turn import check_turn
from callsheet.conversations.matchers import PatternTimeoutError
from callsheet.conversations.runner.checking import run_check
from callsheet.conversations.runner.clock import clock_for, with_dates
from callsheet.conversations.runner.drivers import TurnDriver
from callsheet.conversations.runner.drivers.spoken import SpokenDriver
from callsheet.conversations.runner.drivers.text import TextDriver
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.simulated.user import SimulatedUser, replier_for
from callsheet.conversations.runner.simulated.world import World
from callsheet.conversations.runner.state import State, StateWatch
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.runner.users import ScriptedUser, User
from callsheet.conversations.voice.options import Condition
from callsheet.model.case import ANYTHING_GOES, Case, Turn
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Attempt
from callsheet.model.rules import LAYERS, undecided
from callsheet.model.transcript import (
    Outage,
    Simulation,
    Transcript,
    TurnRecord,
    Verdict,
    current_conversation,
)
from callsheet.plugins.target import Conversation, ConversationSetup
from callsheet.support.system_limits import harness_error_in
from callsheet.support.time_limit import TimeLimit

_Value = TypeVar("_Value")
_ID_PREFIX, _id_numbers = str(uuid4())[:24], count(uuid4().node >> 1)


def _new_id() -> str:
    """A UUID, without asking the system for randomness for every case."""
    return f"{_ID_PREFIX}{next(_id_numbers):012x}"


class AttemptRunner:
    """Runs one attempt at a case: asks the user for each turn, has a driver take it, and checks it.

    `condition` is None to send every written utterance as text. `tag` names saved audio.
    By default the user says the case's own turns.
    """

    _conversation: Conversation
    _open_conversation: AsyncExitStack
    _driver: TurnDriver
    _opening_stages: Mapping[str, float] = MappingProxyType({})

    def __init__(
        self,
        session: TargetSession,
        case: Case,
        condition: Condition | None = None,
        tag: str = "",
        user: User | None = None,
    ) -> None:
        self._session, self._condition, self._tag = session, condition, tag
        self._written = self._case = case  # `_case` follows the turns that are played.
        self._simulation: Simulation | None = None
        self._user = user or (
            SimulatedUser(case, replier_for(session, case)) if case.user else ScriptedUser(case.turns)
        )
        self._hooks = session.hooks_for(case)
        self._id, self._clock = _new_id(), clock_for(case)
        self._records: tuple[TurnRecord, ...] = ()
        self._findings: list[Finding] = []

    async def run(self) -> Attempt:
        try:
            if isinstance(self._user, SimulatedUser):
                await self._pursue_goal(self._user)
            else:
                async with AsyncExitStack() as stack:
                    await self._open(stack)
                    await self._take_turns()
        except OutageError as error:  # In opening or closing.
            await self._spoil(error)
        except (OSError, ImportError, RuntimeError) as error:
            if not (ours := harness_error_in(error)):
                raise
            await self._spoil(ours)
        return self.so_far()

    def so_far(self) -> Attempt:
        played = None if self._case is self._written else self._case.turns
        transcript = self._transcript()
        findings = excusing_guesses(self._findings, transcript) if self._simulation else self._findings
        return Attempt(outcome_of(findings), transcript, tuple(findings), turns=played)

    async def _take_turns(self) -> None:
        while self._is_passing and (turn := await self._user.next_turn(self._transcript())):
            await self._take(turn)

    async def _pursue_goal(self, user: SimulatedUser) -> None:
        written, self._simulation = self._written, user.simulation
        self._case = written.played_as((replace(written.turns[0], expect=ANYTHING_GOES),))
        world = World(written, self._read_state, self._clock)
        if written.solution:
            async with AsyncExitStack() as stack:
                await self._set_up_world(stack)
                solving = world.solve(self._session.toolboxes[written.suite])
                await self._in_time(solving, "the `solution` did not finish", "hook-failed")
        async with AsyncExitStack() as stack:
            await self._open(stack)
            await world.start()
            try:
                await self._take_turns()
            finally:
                self._simulation = user.simulation
            if self._is_passing:
                self._simulation = await world.add_to(user.simulation, self._session.options.timeout)
                verdicts = await self._ask_the_judge(written.turns[0], self._records, written.history)
                self._simulation = replace(self._simulation, verdicts=verdicts)
                self._findings += await run_check(partial(check_goal, self._case, self._transcript()))

    @property
    def _is_passing(self) -> bool:
        return outcome_of(self._findings) == "pass"

    @property
    def _taken(self) -> tuple[TurnRecord, ...]:
        """The turns so far, judged or not."""
        return self._records

    async def _open(self, stack: AsyncExitStack) -> None:
        await self._set_up_world(stack)
        # A conversation can end without the `after` hook, so beside one it needs a stack of its own.
        self._open_conversation = (
            await stack.enter_async_context(AsyncExitStack()) if self._hooks.after else stack
        )
        await self._start_conversation(self._setup())

    async def _set_up_world(self, stack: AsyncExitStack) -> None:
        session = self._session
        if outage := session.outage or session.dead_toolboxes.get(self._case.suite):
            raise outage.with_traceback(None)
        if self._hooks.after:
            stack.push_async_callback(self._run_hook, "after")
        if self._hooks.before:
            await self._run_hook("before")

    async def _start_conversation(self, setup: ConversationSetup) -> None:
        session = self._session
        conversation = session.renamer.converse(session.target, setup)
        if isinstance(conversation, nullcontext):  # Nothing to wait for or to close, so spare the timer.
            self._conversation = conversation.enter_result
        else:
            starting = self._open_conversation.enter_async_context(conversation)
            self._conversation = await self._in_time(starting, "the conversation did not start", "timeout")
        self._clock = self._conversation.clock or self._clock
        self._opening_stages = self._conversation.opening_stages
        self._driver = TextDriver(session, self._conversation)
        if pipeline := session.speech_pipeline:
            self._driver = SpokenDriver(self._driver, session, pipeline, self._condition, self._tag)

    def _setup(self) -> ConversationSetup:
        case = self._case
        return ConversationSetup(
            conversation_id=self._id,
            clock=self._clock,
            briefing=case.briefing,
            system=with_dates(case.briefing.system, self._clock),
            history=case.history,
            context=case.context,
            given=case.given if self._session.target.capabilities.takes_given else {},
            language=case.language,
        )

    async def _take(self, turn: Turn) -> None:
        earlier, turns = self._taken, self._case.turns
        index = len(earlier)
        if index >= len(turns) or turns[index] is not turn:
            self._case = self._case.played_as((*turns[:index], turn))
        starts_anew = turn.new_conversation and index > 0
        record = TurnBuilder(self._case, self._clock, earlier, turn.words, starts_anew)
        try:
            if starts_anew:
                await self._open_conversation.aclose()
                await self._start_conversation(replace(self._setup(), conversation_id=_new_id(), history=()))
            for stage, seconds in self._opening_stages.items() if starts_anew or not index else ():
                record.spend(stage, seconds)
            await self._gather(turn, record)
        except OutageError as error:
            record.outage = self._note(error)
        except PatternTimeoutError as error:
            record.outage = Outage("slow-pattern", str(error), "simplify the regex")
        await asyncio.sleep(0)  # Answers that came in with this one are timed before any is checked.
        await self._conclude(turn, record)

    async def _gather(self, turn: Turn, record: TurnBuilder) -> None:
        """Fills `record` with what the driver sees, and the state around it."""
        session, watch = self._session, None
        if any(each.reads_state for each in turn.expect.walk()):
            watch = StateWatch(turn.expect, self._read_state, self._clock)
            await watch.start()
        await self._driver.take(turn, record)
        if watch:
            after = await watch.finish(session.options.timeout)
            record.state_before, record.state_after = watch.baseline, after

    async def _conclude(self, turn: Turn, record: TurnBuilder) -> None:
        """Asks the judge about a turn that is over, and checks it."""
        if self._session.judge and not record.outage:
            so_far = current_conversation([*self._records, record.build()])
            history = self._case.history if len(so_far) > record.index else ()
            record.verdicts = await self._ask_the_judge(turn, so_far, history)
        await self._add(record.build())

    async def _ask_the_judge(
        self, turn: Turn, so_far: Sequence[TurnRecord], history: Sequence[dict[str, Any]]
    ) -> tuple[Verdict, ...]:
        judge, is_goal = self._session.judge, self._case.user is not None
        criteria = dict.fromkeys(criterion for each in turn.expect.walk() for criterion in each.judge)
        if judge is None:
            return ()
        return tuple(
            [await judge.decide(each, so_far, self._clock, history, whole=is_goal) for each in criteria]
        )

    async def _read_state(self, wanted: Collection[str]) -> State:
        reading = (
            self._hooks.read_state(self._case.context, wanted)
            if self._hooks.state
            else self._conversation.state(wanted)
        )
        return await self._in_time(reading, "the state could not be read", "state-unknown")

    async def _run_hook(self, name: str) -> None:
        await self._in_time(
            self._hooks.call(name, self._written if self._written.user else self._case),
            f"the `{name}` hook did not finish",
            "hook-failed",
        )

    async def _in_time(self, work: Awaitable[_Value], problem: str, rule: str) -> _Value:
        seconds = self._session.options.timeout
        try:
            async with TimeLimit(seconds):
                return await work
        except TimeoutError:
            raise OutageError(
                f"{problem} within {seconds:g} s", rule=rule, hint="allow more with --timeout"
            ) from None

    async def _spoil(self, error: OutageError) -> None:
        """An outage outside a turn makes the last turn an error, or stands beside its failure."""
        if not self._is_passing:
            case = self._case
            outage = self._note(error)
            self._findings.append(undecided(outage.rule, outage.message, file=case.suite, line=case.line))
            return
        last = self._records[-1] if self._records else TurnRecord(self._case.turns[0].words)
        self._records = self._records[:-1]
        await self._add(replace(last, outage=self._note(error)))

    def _note(self, error: OutageError) -> Outage:
        error = harness_error_in(error) or error
        if isinstance(error, UnreachableError) and error.rule != "tool-server":
            self._session.outage = self._session.outage or error
        # Another package's target may name a rule that we do not have.
        return Outage(error.rule if error.rule in LAYERS else "bad-response", error.message, error.hint)

    async def _add(self, record: TurnRecord) -> None:
        self._records += (record,)
        budget, index = self._session.options.policy.budget, len(self._records) - 1
        check = partial(check_turn, self._case, self._transcript(), index, budget)
        self._findings += await run_check(check, record.events)

    def _transcript(self) -> Transcript:
        capabilities = self._session.target.capabilities
        return Transcript(
            self._id,
            self._clock,
            self._records,
            capabilities.calls,
            capabilities.replies,
            capabilities.takes_tools,
            capabilities.has_unseen_tools,
            self._simulation,
            may_hide_calls=capabilities.may_hide_calls,
        )


def runner_class(session: TargetSession) -> type[AttemptRunner]:
    """What holds a conversation with this session's target."""
    if not session.target.capabilities.is_live:
        return AttemptRunner
    from callsheet.conversations.runner.live_attempt import CallRunner

    return CallRunner
