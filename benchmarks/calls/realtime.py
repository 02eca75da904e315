"""Phones Hugging Face's speech-to-speech server: `python -m benchmarks.calls.realtime`. Flags are passed on.

Its model is the sample assistant, and its speech is Whisper base and Piper. All of it is on loopback.
"""

import asyncio
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from aiohttp import web

from benchmarks.servers.speech_to_speech import speech_to_speech
from callsheet.support.sample_process import sample_process
from callsheet_engines.piper import load_piper
from callsheet_engines.whisper import RATE, load_whisper

SUITE = Path(__file__).with_name("realtime.yaml").resolve()


def speech_service() -> web.Application:
    piper, whisper = load_piper("en_US-ljspeech-medium"), load_whisper("base")

    async def speak(request: web.Request) -> web.Response:
        pcm = await asyncio.to_thread(b"".join, piper.sentences((await request.json())["input"]))
        samples = soxr.resample(np.frombuffer(pcm, "<i2"), piper.rate, 24_000)
        return web.Response(body=samples.tobytes(), content_type="audio/pcm")

    async def transcribe(request: web.Request) -> web.Response:
        samples, rate = soundfile.read(
            io.BytesIO((await request.post())["file"].file.read()), dtype="float32"
        )
        segments = await asyncio.to_thread(whisper.transcribe, soxr.resample(samples, rate, RATE))
        return web.json_response({"text": " ".join(each.text for each in segments)})

    app = web.Application(client_max_size=20_000_000)
    app.add_routes([web.post("/v1/audio/speech", speak), web.post("/v1/audio/transcriptions", transcribe)])
    return app


def phone(speech_url: str) -> int:
    with (
        sample_process() as model,
        speech_to_speech(f"{model}/v1", speech_url) as address,
        tempfile.TemporaryDirectory() as folder,
    ):
        command = [sys.executable, "-m", "callsheet", "run", SUITE, "--target", f"realtime:{address}"]
        run = {"cwd": folder, "env": os.environ | {"OPENAI_API_KEY": "none"}, "check": False}
        # The server's first reply is slow, so the first call only warms it up.
        subprocess.run([*command, "-t", "0"], capture_output=True, **run)
        return subprocess.run([*command, *sys.argv[1:]], **run).returncode


async def main() -> int:
    runner = web.AppRunner(speech_service())
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return await asyncio.to_thread(phone, f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
    finally:
        await runner.cleanup()


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
