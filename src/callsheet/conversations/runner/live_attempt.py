"""Holds one attempt at a case as a live call. Its turns are transcribed and judged after hanging up."""

from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.checks.turn import check_turn
from callsheet.conversations.runner.attempt import AttemptRunner
from callsheet.conversations.runner.checking import run_check
from callsheet.conversations.runner.drivers.live import LiveDriver, LiveEvidence
from callsheet.conversations.runner.live_records import complete
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.runner.users import ScriptedUser
from callsheet.conversations.voice.audio import Audio
from callsheet.conversations.voice.caller.caller import Caller, Clip
from callsheet.conversations.voice.caller.line import Line
from callsheet.conversations.voice.options import Condition
from callsheet.model.case import Turn
from callsheet.model.errors import OutageError
from callsheet.model.results import Attempt
from callsheet.model.transcript import TurnRecord
from callsheet.plugins.live_call import LiveTarget
from callsheet.plugins.target import ConversationSetup

_KNOWN_WITHOUT_LISTENING = ("routing", "arguments", "execution")


class CallRunner(AttemptRunner):
    """Only a user who must know each reply makes the call wait, between turns, for our speech models."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._unjudged: list[tuple[Turn, TurnBuilder]] = []
        self._evidence: list[LiveEvidence] = []
        self._speech: dict[tuple[str | None, str | None], list[Audio | float]] = {}  # By utterance and file.
        self._timed = AsyncExitStack()
        self._can_go_on = True

    @property
    def _caller(self) -> Caller:
        assert self._session.caller
        return self._session.caller

    @property
    def _is_passing(self) -> bool:
        return self._can_go_on and super()._is_passing

    @property
    def _taken(self) -> tuple[TurnRecord, ...]:
        return (*self._records, *(record.build() for _, record in self._unjudged))

    async def run(self) -> Attempt:
        attempt = await super().run()
        if attempt.outcome != "pass" or self._session.options.speech.save_audio:
            await self._keep_recordings()
        return self.so_far()

    async def _open(self, stack: AsyncExitStack) -> None:
        if not self._session.outage:
            for turn in self._case.turns:  # Of a user that follows no script, the opening line.
                await self._make_speech(turn)
        await super()._open(stack)

    async def _start_conversation(self, setup: ConversationSetup) -> None:
        session, stack = self._session, self._open_conversation
        target = session.target
        assert isinstance(target, LiveTarget)
        stack.push_async_exit(self._after_hanging_up)
        await self._timed.enter_async_context(self._caller.machine.timing())
        dialling = stack.enter_async_context(session.renamer.dial(target, setup))
        line = Line(
            await self._in_time(dialling, "the call was not answered", "timeout"), self._caller.detector
        )
        await stack.enter_async_context(line.running())

        def clip_for(turn: Turn) -> Clip | None:
            pieces = self._speech.get((turn.utterance, turn.audio))
            seed = (self._case.id, len(self._evidence))
            return self._caller.clip(pieces, line.microphone.rate, self._voice, seed) if pieces else None

        self._driver = LiveDriver(session, target.settings, line, clip_for, self._evidence)

    @property
    def _voice(self) -> Condition:
        return self._condition or Condition()

    async def _make_speech(self, turn: Turn) -> None:
        if turn.utterance or turn.audio:
            try:
                pieces = await self._caller.pieces(self._case, turn, self._voice)
            except OutageError as error:  # The voice is ours, whichever engine it is.
                raise OutageError(error.message, rule="caller-failed", hint=error.hint) from error
            self._speech[turn.utterance, turn.audio] = pieces

    async def _gather(self, turn: Turn, record: TurnBuilder) -> None:
        if self._evidence and not isinstance(self._user, ScriptedUser):
            await self._timed.aclose()
            async with self._caller.machine.speech_work():
                await self._make_speech(turn)
            await self._timed.enter_async_context(self._caller.machine.timing())
            self._evidence[-1].line.take_lateness()  # Between turns, nothing was being timed.
        await super()._gather(turn, record)

    async def _conclude(self, turn: Turn, record: TurnBuilder) -> None:
        self._unjudged.append((turn, record))
        if isinstance(self._user, ScriptedUser):
            self._can_go_on = await self._is_worth_going_on(turn, record)
        else:
            await self._judge_all()

    async def _is_worth_going_on(self, turn: Turn, record: TurnBuilder) -> bool:
        """A turn that is plainly lost ends the call, so that a broken assistant is asked for nothing more."""
        live, expects_silence = record.live, turn.expect.may_be_silent
        if record.outage or live is None or live.ran_out_of_time or not (live.assistant or expects_silence):
            return False
        # Before an interruption there is no time to lose, and this turn's calls may be late.
        if self._case.interruption_of(record.index) is not None:
            return live.hung_up is None
        so_far = replace(self._transcript(), turns=self._taken)
        findings = await run_check(partial(check_turn, self._case, so_far, record.index), record.events)
        return not any(
            each.severity == "error" and (each.layer in _KNOWN_WITHOUT_LISTENING or each.rule == "hung-up")
            for each in findings
        )

    async def _after_hanging_up(self, kind: type[BaseException] | None, *_: object) -> None:
        await self._timed.aclose()
        if kind is None or issubclass(kind, OutageError):  # Ctrl-C does not wait for a transcript.
            await self._judge_all()

    async def _judge_all(self) -> None:
        """Up to the first turn that does not pass, as for any conversation."""
        unjudged, self._unjudged = self._unjudged, []
        await self._timed.aclose()
        for turn, record in unjudged:
            if not super()._is_passing:
                break
            for index, evidence in enumerate(self._evidence):
                if evidence.record is record:
                    await self._listen(evidence, self._evidence[index + 1 :])
            record.earlier = self._records
            await super()._conclude(turn, record)
        self._can_go_on = True

    async def _listen(self, evidence: LiveEvidence, later: list[LiveEvidence]) -> None:
        transcribes = self._session.target.capabilities.transcribes
        try:
            async with self._caller.machine.speech_work():
                await complete(evidence, later, self._caller.pipeline, transcribes=transcribes)
        except OutageError as error:  # The ear is ours, whichever engine it is.
            evidence.record.outage = self._note(
                OutageError(error.message, rule="caller-failed", hint=error.hint)
            )

    async def _keep_recordings(self) -> None:
        files: dict[Line, str] = {}
        ends = {each.line: each.record.live.end for each in self._evidence if each.record.live}
        for number, (line, seconds) in enumerate(ends.items(), 1):
            labels = (self._voice.label, self._tag, str(number) if len(ends) > 1 else "")
            files[line] = await self._caller.keep(line, seconds, self._case, *labels)
        lines = {each.record.index: each.line for each in self._evidence}
        self._records = tuple(
            replace(record, live=replace(record.live, recording=files[line], recording_seconds=ends[line]))
            if record.live and (line := lines[index]) in files
            else record
            for index, record in enumerate(self._records)
        )
