"""Takes a turn through speech engines: the utterance is spoken and transcribed, and the reply is spoken."""

from typing import TYPE_CHECKING

from callsheet.conversations.checks.speech import has_words, without_marks
from callsheet.conversations.runner.drivers import TurnDriver
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.voice.options import Condition
from callsheet.model.case import Turn
from callsheet.model.transcript import AudioStats

if TYPE_CHECKING:
    from callsheet.conversations.voice.pipeline import SpeechPipeline


class SpokenDriver:
    """Wraps the text driver, so the assistant itself still gets text.

    `condition` is None to send every written utterance as it is. `tag` names saved audio.
    """

    def __init__(
        self,
        text: TurnDriver,
        session: TargetSession,
        pipeline: "SpeechPipeline",
        condition: Condition | None,
        tag: str,
    ) -> None:
        self._text, self._pipeline, self._condition, self._tag = text, pipeline, condition, tag
        self._is_full = session.options.speech.full
        self._speaks_replies = self._is_full and session.target.capabilities.replies

    async def take(self, turn: Turn, record: TurnBuilder) -> None:
        is_spoken = self._condition is not None and (self._is_full or turn.audio)
        if turn.wait is None and (turn.utterance is None or is_spoken):
            await self._hear(record)
            if not record.sent.strip():
                return
        await self._text.take(turn, record)
        if record.reply_pieces:
            from callsheet.conversations.runner.drivers.streamed_reply import take_in_audio

            await take_in_audio(record, self._pipeline, self._condition or Condition(), self._tag)
        elif self._speaks_replies:
            await self._speak(record)

    async def _hear(self, record: TurnBuilder) -> None:
        condition = self._condition or Condition()
        hearing, seconds = await self._pipeline.hear(record.case, record.index, condition, tag=self._tag)
        record.hearing, record.sent = (
            hearing,
            without_marks(hearing.heard) if has_words(hearing.heard) else "",
        )
        record.spend("transcription", seconds)

    async def _speak(self, record: TurnBuilder) -> None:
        reply = record.build().reply
        if reply and self._condition:
            spoken = await self._pipeline.speak(
                reply, record.case, record.index, self._condition, tag=self._tag
            )
            record.reply_audio = spoken.stats
            record.spend("synthesis", spoken.seconds)
            record.reply_heard = await self._pipeline.listen(reply, spoken, record.case, record.index)
        elif not reply and record.case.until == "turn_end":
            # Also in the try as text, or an assistant that never replies would be put down to hearing.
            record.reply_audio = AudioStats(seconds=0, active_seconds=0, peak=0)
