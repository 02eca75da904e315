"""The engines that `--tts` and `--stt` name. Making one does no I/O."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from callsheet.conversations.voice.engines.embedded import PiperSpeaker, WhisperListener
from callsheet.conversations.voice.engines.jarvis import JarvisSpeech
from callsheet.conversations.voice.engines.openai import OpenAiSpeech
from callsheet.conversations.voice.engines.protocol import Listener, Speaker
from callsheet.conversations.voice.engines.wyoming import WyomingSpeech
from callsheet.model.errors import UsageError
from callsheet.support.config import Config
from callsheet.support.text import did_you_mean

_Engine = TypeVar("_Engine")

_SPEAKERS: dict[str, Callable[[str, Config], Speaker]] = {
    "piper": lambda voice, _: PiperSpeaker(voice),
    "openai": OpenAiSpeech,
    "wyoming": lambda address, _: WyomingSpeech(address),
    "jarvis": JarvisSpeech,
}
_LISTENERS: dict[str, Callable[[str, Config], Listener]] = {
    "whisper": lambda model, _: WhisperListener(model),
    "openai": OpenAiSpeech,
    "wyoming": lambda address, _: WyomingSpeech(address),
    "jarvis": JarvisSpeech,
}


def speaker_named(name: str | None, config: Config) -> Speaker:
    return _create("text-to-speech", _SPEAKERS, "piper" if name is None else name, config)


def listener_named(name: str | None, config: Config) -> Listener:
    return _create("speech-to-text", _LISTENERS, "whisper" if name is None else name, config)


def _create(
    job: str, kinds: Mapping[str, Callable[[str, Config], _Engine]], name: str, config: Config
) -> _Engine:
    kind, _, address = (part.strip() for part in name.partition(":"))
    if kind.lower() not in kinds:
        is_bare_address = address.startswith("//")
        hint = "put its kind first, as in openai:URL, jarvis:URL or wyoming:tcp://HOST:PORT"
        raise UsageError(
            f'unknown {job} engine "{kind}"', hint=hint if is_bare_address else did_you_mean(kind, kinds)
        )
    return kinds[kind.lower()](address, config)
