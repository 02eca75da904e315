"""Hugging Face's speech-to-speech, a server of OpenAI's Realtime protocol, in its own environment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.environments import environment, run_step
from benchmarks.servers.process import server_process

# Without their own dependencies, which hold speech models that need a GPU, and torchaudio.
SERVER = ["speech-to-speech==1.1.0", "silero-vad==6.3"]
PINS = [
    *("torch==2.13.0", "transformers==5.27.1", "nltk==3.10.3", "openai==2.28.0", "onnxruntime==1.32.0"),
    *("fastapi==0.168.5", "uvicorn==0.58.0", "websockets==17.4", "httpx==0.29.0", "jsonschema==4.26.0"),
    *("librosa==0.11.0", "lingua-language-detector==2.1.1", "pillow==13.0.0", "rich==15.0.0"),
]


def install() -> Path:
    python = environment("speech-to-speech", PINS)
    run_step([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps", *SERVER])
    return python


@contextmanager
def speech_to_speech(model_url: str, speech_url: str) -> Iterator[str]:
    """Gives its address on loopback. Its model and its speech are OpenAI-style servers, ending in /v1."""
    script = Path(__file__).with_name("speech_to_speech_server.py")
    with server_process(install(), script, {"model": model_url, "speech": speech_url}) as server:
        yield f"ws://127.0.0.1:{server['port']}/v1/realtime"
