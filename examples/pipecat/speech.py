"""Whisper and Piper as Pipecat services. Pipecat's own load their model for each call; these share one."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from functools import lru_cache

import numpy as np
from pipecat.frames.frames import Frame, TranscriptionFrame
from pipecat.services.settings import STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.tts_service import TTSService
from pipecat.utils.time import time_now_iso8601

from callsheet_engines.piper import load_piper
from callsheet_engines.whisper import load_whisper

WHISPER = "base"
VOICE = "en_US-ljspeech-medium"


def load_models() -> None:
    load_whisper(WHISPER)
    load_piper(VOICE)


class Ears(SegmentedSTTService):
    wants_wav_segments = False

    def __init__(self, *, is_deaf: bool = False, delay: float = 0.0) -> None:
        super().__init__(settings=STTSettings(model=WHISPER, language="en"), ttfs_p99_latency=1.0)
        self._is_deaf, self._delay = is_deaf, delay

    async def run_stt(self, audio: bytes) -> AsyncGenerator[Frame]:
        if self._is_deaf:
            return
        await asyncio.sleep(self._delay)
        samples = np.frombuffer(audio, np.int16).astype(np.float32) / 32768
        segments = await asyncio.to_thread(load_whisper(WHISPER).transcribe, samples)
        if text := " ".join(each.text for each in segments):
            yield TranscriptionFrame(text, "caller", time_now_iso8601())


@lru_cache(maxsize=200)
def sound_of(sentence: str) -> bytes:
    return b"".join(load_piper(VOICE).sentences(sentence))


class Voice(TTSService):
    def __init__(self, *, is_mute: bool = False) -> None:
        settings = TTSSettings(model=None, voice=VOICE, language=None)
        # After the default of 3 s, Pipecat would drop a sentence that a slow machine is still making.
        super().__init__(
            settings=settings, push_start_frame=True, push_stop_frames=True, stop_frame_timeout_s=30
        )
        self._is_mute = is_mute

    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[Frame]:
        async def chunks() -> AsyncIterator[bytes]:
            pcm = await asyncio.to_thread(sound_of, text)
            yield bytes(len(pcm)) if self._is_mute else pcm

        async for frame in self._stream_audio_frames_from_iterator(
            chunks(), in_sample_rate=load_piper(VOICE).rate, context_id=context_id
        ):
            yield frame
