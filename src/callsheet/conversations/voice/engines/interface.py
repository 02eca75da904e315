"""The interface of a speech engine: a Speaker turns text into speech, and a Listener speech into text."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from callsheet.conversations.voice.audio import Audio
from callsheet.conversations.voice.options import TargetRoute


class Engine(ABC):
    """Its methods raise OutageError or AudioError, and the speech pipeline adds the engine's name."""

    name: str  # As the user would write it.
    is_stand_in = False

    def share_route(self, route: TargetRoute) -> None:  # noqa: B027 (most engines are servers of their own)
        """If the engine is the target's own server, reach it as the target is reached."""

    async def close(self) -> None:  # noqa: B027 (most engines hold nothing)
        """Release connections."""


class Speaker(Engine):
    takes_voices = True

    async def load_voice(self, voice: str | None, language: str | None) -> None:
        """Load what speaking this way needs, off the clock."""

    @abstractmethod
    async def version(self, voice: str | None, language: str | None) -> str:
        """All that we can learn of the model behind `name`. Cached utterances are kept under it."""

    @abstractmethod
    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        """The speech, and the seconds until the first of it arrived."""


class Listener(Engine):
    async def load_languages(self, languages: Collection[str]) -> None:
        """Load what hearing these languages needs, off the clock."""

    @abstractmethod
    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        """The words in `audio`, which is at HEARING_RATE, and the seconds that it took."""
