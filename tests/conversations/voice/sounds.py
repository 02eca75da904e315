"""Test signals, and the small cases and servers that carry them."""

import io

import numpy as np
import soundfile
from aiohttp import web

from callsheet.conversations.voice.loading import open_speech_pipeline
from callsheet.conversations.voice.options import Condition, SpeechOptions
from callsheet.model.case import Case, Expectation, Turn
from callsheet.support.config import Config

PLAIN = Condition()


def tone(seconds=0.5, rate=16_000, height=0.3):
    return (height * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def hiss(seconds=1.0, height=0.1):
    return np.random.default_rng(0).normal(0, height, int(seconds * 16_000)).astype(np.float32)


def encoded(samples, rate=16_000, kind="WAV", **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=kind, **options)
    return file.getvalue()


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


SILENCE = encoded(np.zeros(16_000))


def case_of(utterance="set a timer", audio=None, name="timer", suite="suite.yaml", **keys):
    return Case(suite, name, (Turn(Expectation(), utterance, audio and str(audio), line=3),), **keys)


def rig_for(folder, *cases, full=True, **options):
    return open_speech_pipeline(SpeechOptions(full=full, **options), Config(folder), cases or [case_of()])


class ScriptedSpeech:
    """OpenAI's audio routes. It answers with `sound` and `heard`, or what they give if they are functions."""

    def __init__(self, serve):
        self.sound, self.heard = encoded(tone()), "Set a timer."
        self.spoken, self.uploads = [], []
        app = web.Application()
        app.router.add_post("/v1/audio/speech", self._speak)
        app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self.engine = f"openai:{serve(app)}/v1"
        self.both = {"tts": self.engine, "stt": self.engine}
        self.flags = ["--tts", self.engine, "--stt", self.engine]

    async def _speak(self, request):
        body = await request.json()
        self.spoken.append(body | {"key": request.headers.get("Authorization")})
        sound = self.sound(body["input"]) if callable(self.sound) else self.sound
        return web.Response(body=sound, content_type="audio/wav") if isinstance(sound, bytes) else sound

    async def _transcribe(self, request):
        form = dict(await request.post())
        upload = form.pop("file")
        self.uploads.append(form | {"name": upload.filename, "wav": upload.file.read()})
        heard = self.heard(self.uploads[-1]) if callable(self.heard) else self.heard
        return web.json_response({"text": heard}) if isinstance(heard, str) else heard
