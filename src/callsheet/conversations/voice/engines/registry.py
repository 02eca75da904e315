"""Lists the speech engines, and makes the one that `--tts` or `--stt` names. Making one does no I/O."""

from collections.abc import Callable
from typing import TypeVar

from callsheet.conversations.voice.engines.interface import Listener, Speaker
from callsheet.model.errors import UsageError
from callsheet.plugins.registry import Registry
from callsheet.support.config import Config
from callsheet.support.secret_sources import hide_in_addresses
from callsheet.support.text import did_you_mean

_Engine = TypeVar("_Engine")

SPEAKERS: Registry[Callable[[str, Config], Speaker]] = Registry(
    "text-to-speech engine",
    {
        "piper": "callsheet.conversations.voice.engines.embedded:PiperSpeaker",
        "openai": "callsheet.conversations.voice.engines.openai:OpenAiSpeech",
        "wyoming": "callsheet.conversations.voice.engines.wyoming:WyomingSpeech",
        "jarvis": "callsheet.conversations.voice.engines.jarvis:JarvisSpeech",
    },
)
LISTENERS: Registry[Callable[[str, Config], Listener]] = Registry(
    "speech-to-text engine",
    {
        "whisper": "callsheet.conversations.voice.engines.embedded:WhisperListener",
        "openai": "callsheet.conversations.voice.engines.openai:OpenAiSpeech",
        "wyoming": "callsheet.conversations.voice.engines.wyoming:WyomingSpeech",
        "jarvis": "callsheet.conversations.voice.engines.jarvis:JarvisSpeech",
    },
)


def speaker_named(name: str | None, config: Config) -> Speaker:
    return _create(SPEAKERS, "piper" if name is None else name, config)


def listener_named(name: str | None, config: Config) -> Listener:
    return _create(LISTENERS, "whisper" if name is None else name, config)


def _create(engines: Registry[Callable[[str, Config], _Engine]], name: str, config: Config) -> _Engine:
    hide_in_addresses([name])
    kind, _, address = (part.strip() for part in name.partition(":"))
    if kind.lower() not in engines:
        hint = did_you_mean(kind, engines.names())
        if address.startswith("//"):
            hint = "put its kind first, as in openai:URL, jarvis:URL or wyoming:tcp://HOST:PORT"
        raise UsageError(f'unknown {engines.noun} "{kind}"', hint=hint)
    return engines.load(kind.lower())(address, config)
