"""Completes a turn whose reply came as the target's own audio: times its first sound, and listens to it."""

from asyncio import to_thread
from collections.abc import Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.speech import has_words, is_silent, without_marks
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.voice.audio import NO_AUDIO, Audio, AudioError, decode_pcm
from callsheet.conversations.voice.options import Condition
from callsheet.conversations.voice.pipeline import SpeechPipeline
from callsheet.model.errors import OutageError
from callsheet.model.events import Text
from callsheet.plugins.target import ReplyAudio


async def take_in_audio(
    record: TurnBuilder, pipeline: SpeechPipeline, condition: Condition, tag: str
) -> None:
    """For a record whose last response gave `reply_pieces`."""
    arrivals, record.reply_pieces = record.reply_pieces or [], None
    sound = await to_thread(_joined, [piece for _, piece in arrivals])
    spoken = await pipeline.kept_reply(sound, record.case, record.index, condition, tag=tag)
    record.reply_audio = spoken.stats
    if (onset := sound.onset()) is not None:
        _stop_the_clock(record, _when_played(onset, arrivals))
    if text := record.build().reply:
        record.reply_heard = await pipeline.listen(text, spoken, record.case, record.index, is_ours=False)
        return
    words = "" if is_silent(spoken.stats) else await pipeline.transcribe(sound, record.case)
    record.reply_is_transcript, stop = True, record.events[-1]
    if has_words(words):
        record.events.insert(-1, Text(without_marks(words), round=stop.round, at=stop.at))


def _joined(pieces: Sequence[ReplyAudio]) -> Audio:
    first, pcm = pieces[0], b"".join(each.pcm for each in pieces)
    try:
        return decode_pcm(pcm, first.sample_rate, first.sample_width, first.channels) if pcm else NO_AUDIO
    except AudioError as error:
        raise OutageError(f"the reply's audio is unusable: {error}") from error


def _when_played(position: float, arrivals: Sequence[tuple[float, ReplyAudio]]) -> float:
    """When a loudspeaker that plays each piece as soon as it can reaches `position`, in seconds of audio."""
    delay = start = 0.0
    for arrived, piece in arrivals:
        if start > position:
            break
        delay = max(delay, arrived - start)
        start += len(piece.pcm) / (piece.sample_rate * piece.sample_width * piece.channels)
    return round(delay + position, 5)


def _stop_the_clock(record: TurnBuilder, moment: float) -> None:
    """The last response was timed to the end of its stream, which the user does not wait for."""
    stop = record.events[-1]
    record.spend("response" if stop.round else "routing", moment - stop.at)
    record.events[-1] = replace(stop, at=moment)
    record.first_output = moment if record.first_output is None else record.first_output
