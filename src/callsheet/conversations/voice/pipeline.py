"""The speech pipeline: speaks each utterance, transcribes it for the assistant, and speaks the reply."""

import math
from asyncio import to_thread
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from callsheet.conversations.checks.speech import is_silent
from callsheet.conversations.voice.audio import HEARING_RATE, NO_AUDIO, Audio, AudioError, read_audio
from callsheet.conversations.voice.audio_files import SavedAudio, UtteranceCache, file_name_part
from callsheet.conversations.voice.engines.interface import Engine
from callsheet.conversations.voice.engines.registry import listener_named, speaker_named
from callsheet.conversations.voice.noise import Noise
from callsheet.conversations.voice.options import Condition, SpeechOptions, conditions
from callsheet.conversations.voice.spoken_words import primary_language
from callsheet.conversations.voice.word_errors import compare, compare_reply
from callsheet.model.case import Case, Turn, digest
from callsheet.model.errors import Location, OutageError, UsageError
from callsheet.model.transcript import AudioStats, Hearing
from callsheet.support.config import Config
from callsheet.support.secrets import scrub
from callsheet.support.text import excerpt
from callsheet.support.time_limit import TimeLimit

# A microphone opens before the first word and closes after the last; synthesis leaves no such margin.
_MARGIN_SECONDS = 0.25


class SpokenReply(NamedTuple):
    stats: AudioStats
    seconds: float  # To its first audio.
    sound: Audio


class SpeechPipeline:
    """Speaks and transcribes utterances, and speaks replies, with the engines that a run names.

    `hear`, `speak` and `listen` raise OutageError, naming the engine. A `tag` tells targets and attempts
    apart in the names of saved files.
    """

    def __init__(
        self, options: SpeechOptions, config: Config, cases: Sequence[Case], timeout: float | None
    ) -> None:
        self._options, self._timeout = options, timeout
        takes_all = options.full or options.target_speaks
        self._cases = [case for case in cases if takes_all or any(turn.audio for turn in case.turns)]
        self._speaker = speaker_named(options.tts, config)
        self._listener = listener_named(options.stt, config)
        if options.target_route:
            for engine in (self._speaker, self._listener):
                engine.share_route(options.target_route)
        self._cache = UtteranceCache(config.state_folder)
        self._noise: Noise | None = None
        self._saved: SavedAudio | None = None

    @property
    def engines(self) -> dict[str, str]:
        """Those in use, by role: "tts" and "stt"."""
        roles: dict[str, Engine] = {"tts": self._speaker} if self._options.full else {}
        roles["stt"] = self._listener
        return {
            role: scrub(engine.name) + (" (embedded stand-in)" if engine.is_stand_in else "")
            for role, engine in roles.items()
            if self._cases
        }

    async def prepare(self) -> None:
        voices = [condition.voice for condition in conditions(self._options)]
        if self._options.voices and not self._speaker.takes_voices:
            hint = "add --tts with an engine that has them, such as piper"
            raise UsageError(f"{self._speaker.name} has no voices for --voice to choose from", hint=hint)
        if not self._cases:
            return
        await to_thread(self._read_files)
        if self._options.full:
            async with _blaming(self._speaker, "tts-failed"):
                for voice, language in dict.fromkeys(self._ways_of_speaking(voices)):
                    await self._speaker.load_voice(voice, language)
        async with _blaming(self._listener, "stt-failed"):
            languages = {primary_language(case.language) for case in self._cases}
            await self._listener.load_languages([language for language in languages if language])

    async def close(self) -> None:
        await self._speaker.close()
        await self._listener.close()

    async def hear(
        self, case: Case, turn_index: int, condition: Condition, *, tag: str = ""
    ) -> tuple[Hearing, float]:
        """Play or speak the turn's utterance and transcribe it. The seconds are those of transcription."""
        turn = case.turns[turn_index]
        if turn.audio:
            speech = await self.recording(Path(turn.audio))
        else:
            speech = await self.synthesised(turn.words, condition.voice, case.language)
        sound = await to_thread(self.at_microphone, speech, condition, (case.id, turn_index))
        file = await self._keep(sound, case, turn_index, condition.label, tag, "utterance")
        async with _blaming(self._listener, "stt-failed", self._timeout):
            heard, seconds = await self._listener.transcribe(
                sound, primary_language(case.language), _upload_name(case, turn)
            )
        # Measured before the noise, so that words made up from noise alone count as from silence.
        stats = replace(await to_thread(speech.stats), file=file)
        return await to_thread(compare, turn.words or None, heard.strip(), stats, case.language), seconds

    async def speak(
        self, text: str, case: Case, turn_index: int, condition: Condition, *, tag: str = ""
    ) -> SpokenReply:
        """Speak a reply. Only for a `full` run."""
        sound, seconds = NO_AUDIO, 0.0
        if text.strip():
            async with _blaming(self._speaker, "tts-failed", self._timeout):
                sound, seconds = await self._speaker.speak(text, None, case.language)
        return (await self.kept_reply(sound, case, turn_index, condition, tag=tag))._replace(seconds=seconds)

    async def kept_reply(
        self, sound: Audio, case: Case, turn_index: int, condition: Condition, *, tag: str = ""
    ) -> SpokenReply:
        """Measure a reply's sound, and save it if the run saves audio."""
        file = await self._keep(sound, case, turn_index, condition.label, tag, "reply")
        return SpokenReply(replace(await to_thread(sound.stats), file=file), 0.0, sound)

    async def listen(
        self, text: str, reply: SpokenReply, case: Case, turn_index: int, *, is_ours: bool = True
    ) -> Hearing | None:
        """What the user's own engine made of `text`. None where there is nothing to listen to.

        `is_ours` says that `speak` gave the reply, and not the target.
        """
        if not self._options.listen or (is_ours and self._speaker.is_stand_in) or is_silent(reply.stats):
            return None
        # Under the utterance's name, a fake Whisper gives that transcript again, and so shows that it is one.
        name = _upload_name(case, case.turns[turn_index])
        heard = await self.transcribe(reply.sound, case, name)
        return await to_thread(compare_reply, text, heard, reply.stats, case.language)

    async def transcribe(self, sound: Audio, case: Case, filename: str = "reply.wav") -> str:
        """The words in something that the assistant said."""
        async with _blaming(self._listener, "stt-failed", self._timeout):
            heard, _ = await self._listener.transcribe(
                await to_thread(sound.at_rate, HEARING_RATE), primary_language(case.language), filename
            )
        return heard.strip()

    async def recording(self, path: Path) -> Audio:
        try:
            return await to_thread(read_audio, path)
        except UsageError as error:  # It was readable when the run began.
            raise OutageError(f"{path}: {error.message}", rule="silent-utterance") from error

    def _read_files(self) -> None:
        """Every file is read before any model is, so that a bad one costs no waiting."""
        if self._options.noise:
            self._noise = Noise(self._options.noise)
        recordings = {turn.audio: (case, turn) for case in self._cases for turn in case.turns if turn.audio}
        for path, (case, turn) in recordings.items():
            try:
                read_audio(Path(path))
            except UsageError as error:
                where = Location(case.suite, turn.line or case.line)
                raise UsageError(f"{path}: {error.message}", where=where, hint=error.hint) from error
        if self._options.save_audio:
            self._saved = SavedAudio(self._options.save_audio, self._cases)

    def _ways_of_speaking(self, voices: list[str | None]) -> Iterator[tuple[str | None, str | None]]:
        for case in self._cases:
            yield None, case.language  # Replies are in the engine's own voice.
            if not all(turn.audio for turn in case.turns):
                yield from ((voice, case.language) for voice in voices)

    async def synthesised(self, text: str, voice: str | None, language: str | None) -> Audio:
        """An utterance, from the cache if it is there."""
        async with _blaming(self._speaker, "tts-failed", self._timeout):
            key = (text, voice, language, await self._speaker.version(voice, language))
            cached = await to_thread(self._cache.get, key)
            if cached and not is_silent(cached.stats()):
                return cached
            spoken, _ = await self._speaker.speak(text, voice, language)
        if is_silent(spoken.stats()):
            message = f'{scrub(self._speaker.name)} gave silence for the utterance "{excerpt(text, 80)}"'
            hint = "nothing reached the assistant; check the engine, or pick another with --tts"
            raise OutageError(message, rule="tts-failed", hint=hint)
        # As the cache will give it back, so that the first run hears the same samples as the second.
        speech = await to_thread(lambda: spoken.at_rate(HEARING_RATE).padded(_MARGIN_SECONDS).quantised())
        await to_thread(self._cache.put, key, speech)
        return speech

    def at_microphone(self, speech: Audio, condition: Condition, seed: object) -> Audio:
        sound = speech.at_rate(HEARING_RATE)
        if self._noise is None or condition.snr is None or condition.snr == math.inf:
            return sound
        return self._noise.mixed_into(sound, condition.snr, int(digest(seed), 16))

    async def _keep(self, sound: Audio, case: Case, turn_index: int, *labels: str) -> str | None:
        return await to_thread(self._saved.keep, sound, case, turn_index, *labels) if self._saved else None


def _upload_name(case: Case, turn: Turn) -> str:
    """A fake Whisper picks its transcript by this name."""
    return file_name_part(Path(turn.audio).stem if turn.audio else case.id) + ".wav"


@asynccontextmanager
async def _blaming(engine: Engine, rule: str, seconds: float | None = None) -> AsyncIterator[None]:
    failed = f"{'speech to text' if rule == 'stt-failed' else 'text to speech'} with {scrub(engine.name)}"
    try:
        async with TimeLimit(seconds) if seconds else nullcontext():
            yield
    except TimeoutError:
        message = f"{failed} gave no answer" + (f" within {seconds:g} s" if seconds else "")
        raise OutageError(message, rule=rule, hint="allow more with --timeout") from None
    except OutageError as error:
        raise type(error)(f"{failed} failed: {error.message}", rule=rule, hint=error.hint) from error
    except AudioError as error:
        raise OutageError(f"{failed} gave bad audio: {error}", rule=rule) from error
