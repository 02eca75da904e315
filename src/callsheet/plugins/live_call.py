"""The interface of a live call, for a target that is phoned. A call only translates messages.

Callsheet paces the audio, models the loudspeaker, finds the speech and cuts the turns.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from callsheet.model.errors import UsageError
from callsheet.model.events import Event
from callsheet.plugins.target import (
    Conversation,
    ConversationSetup,
    FirstOutput,
    Greet,
    Settings,
    Target,
    ToolResults,
)

EndSilence = Annotated[float, Meta(ge=0.2, le=60)]


class LiveSettings(Settings, frozen=True, kw_only=True):
    """The keys that every target which is phoned has. Subclass it to add your own.

    Attributes:
        greeting_wait: Seconds that the caller waits for a greeting before its first words.
        end_silence: Seconds of silence after which a reply counts as over.
    """

    greeting_wait: Annotated[float, Meta(ge=0, le=60)] = 2.0
    end_silence: EndSilence = 1.5


class AudioFormat(Struct, frozen=True):
    """The audio that the assistant wants to be sent. It is always mono, 16-bit, little-endian PCM.

    Attributes:
        rate: Samples a second.
    """

    rate: int


class AudioChunk(Struct, frozen=True):
    """Audio, in either direction. Callsheet sends 20 ms at a time, silence included, and takes any length.

    Attributes:
        pcm: Mono, 16-bit, little-endian samples.
        rate: Samples a second.
        is_idle: It is silence that the transport itself sends between replies, as WebRTC does.
    """

    pcm: bytes
    rate: int
    is_idle: bool = False


class Dtmf(Struct, frozen=True):
    """A message that presses one key of the keypad.

    Attributes:
        key: One of 0 to 9, * and #.
    """

    key: str


class Mark(Struct, frozen=True):
    """A place in the assistant's audio. Yield one, and it is sent back once that audio is played or cleared.

    Attributes:
        name: The assistant's name for it.
    """

    name: str


class Cleared(Struct, frozen=True):
    """A signal that the audio which has not been played yet must be dropped, as on a barge-in."""


class Unplayed(Struct, frozen=True):
    """A message that follows each Cleared, for a protocol that must tell the assistant how far it got.

    Attributes:
        seconds: How much audio was dropped.
    """

    seconds: float


class Heard(Struct, frozen=True):
    """A signal with the assistant's own transcript of the caller. Yield each final piece once.

    Attributes:
        text: The words.
    """

    text: str


class Working(Struct, frozen=True):
    """A signal that the assistant says more is to come, or no longer says so.

    It only makes the caller wait longer, and never counts as speech.

    Attributes:
        is_working: Whether a model or a voice is at work on the reply.
    """

    is_working: bool


class HungUp(Struct, frozen=True):
    """A signal that the assistant ended the call on purpose. A broken connection is an OutageError."""


CallMessage: TypeAlias = AudioChunk | Dtmf | Mark | Unplayed | Greet | ToolResults
CallSignal: TypeAlias = AudioChunk | Mark | Cleared | Heard | Working | HungUp | FirstOutput


class LiveCall(ABC):
    """One call that has been answered. `LiveTarget.dial` gives it, and hangs up on leaving.

    Attributes:
        format: The audio to send.
    """

    format: AudioFormat

    @abstractmethod
    async def send(self, message: CallMessage) -> None:
        """Pass `message` on without delay, and ignore a kind that the protocol has no use for.

        Raise OutageError if it cannot be sent. Do nothing once the assistant has closed the connection:
        `events` says why it did.
        """

    @abstractmethod
    def events(self) -> AsyncGenerator[CallSignal | Event]:
        """Yield all that arrives, as it arrives, for the whole call. End with HungUp, or raise OutageError.

        Yield a Text for each piece of text that is meant to be spoken, before any ToolResult that follows
        it. A target whose calls are "answered" ends every response with a Stop, even a cancelled one, and
        Callsheet then answers its Calls. Any other needs a Stop only to give tokens, or to hide its calls.
        """


class LiveTarget(Target):
    """An assistant that is phoned. Its `capabilities` must have `is_live`.

    Attributes:
        settings: The keys that it was made from.
    """

    settings: LiveSettings

    @abstractmethod
    def dial(self, setup: ConversationSetup) -> AbstractAsyncContextManager[LiveCall]:
        """Place a call, and hang up on leaving. Raises OutageError."""

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        """A call takes no text, so this raises UsageError."""
        raise UsageError(f"a {self.settings.kind} target takes only calls", hint="name one that takes text")
