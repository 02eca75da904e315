"""What the runner needs from a target. A target translates one protocol, and never judges."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from types import MappingProxyType
from typing import Any, TypeAlias

from msgspec import Struct

from callsheet.model.case import NO_BRIEFING, Briefing
from callsheet.model.events import Event, ToolResult
from callsheet.model.transcript import Clock, Visibility


class Settings(Struct, frozen=True, kw_only=True):
    """The keys of `[targets.NAME]` that every kind has. `url` is also the ADDRESS of `KIND:ADDRESS`."""

    kind: str
    url: str
    tts: str | None = None
    stt: str | None = None


class Capabilities(Struct, frozen=True, kw_only=True):
    """What a target can do and show. The plan skips a case that needs more."""

    calls: Visibility
    takes_tools: bool = False
    takes_system: bool = False
    takes_history: bool = False
    takes_given: bool = False
    has_unseen_tools: bool = False  # It may run tools of its own whose calls never reach us.
    runs_own_tools: bool = False  # Besides any that we answer, so the repeats of a case run one at a time.
    replies: bool = True
    follows_up: bool = True
    shows_state: bool = False
    owns_clock: bool = False
    acts: bool = False  # On the real world, so nothing is sent twice.
    shares_state: bool = False  # Between conversations, so they run one at a time.
    unlock_hint: str | None = None  # Added to a skip's reason, such as "pass --act".


class ConversationSetup(Struct, frozen=True, kw_only=True):
    """All that a conversation starts from."""

    conversation_id: str
    clock: Clock
    briefing: Briefing = NO_BRIEFING
    system: str | None = None  # The briefing's prompt, with the date filled in.
    history: tuple[dict[str, Any], ...] = ()
    context: dict[str, Any] = {}
    given: dict[str, Any] = {}
    language: str | None = None


class Utterance(Struct, frozen=True):
    """What the user says. After a Question it is the answer, and the conversation sends it as one."""

    text: str


class ToolResults(Struct, frozen=True):
    results: tuple[ToolResult, ...]


class Backoff(Struct, frozen=True):
    """Asks the runner to wait, off the clock, before it takes the next event."""

    seconds: float


class FirstOutput(Struct, frozen=True):
    """Tells the runner that a streamed response has just begun, so that it can store the time."""


Message: TypeAlias = Utterance | ToolResults
Signal: TypeAlias = Backoff | FirstOutput


class Conversation(ABC):
    clock: Clock | None = None  # The target's own, where it tells us.
    opening_stages: Mapping[str, float] = MappingProxyType(
        {}
    )  # Timed work that counts toward the first turn.

    @abstractmethod
    def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        """Yield one response's events in order, ending with a Stop. Raises OutageError.

        The runner holds the time limit, and cancels this when it passes.
        """

    async def state(self, wanted: Collection[str]) -> dict[str, Any]:
        """The world as it is now: the `wanted` names, or all that `unchanged` covers when there are none."""
        raise NotImplementedError


class Target(ABC):
    """Each kind's module has a `Settings` struct and `create(settings, config)`, which does no I/O."""

    capabilities: Capabilities
    default_speech_engine: str | None = None  # For --tts and --stt; read while the target is open.

    def open(self) -> AbstractAsyncContextManager[object]:
        """Hold what conversations share, such as a connection pool. Raises UnreachableError."""
        return nullcontext()

    @abstractmethod
    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        """Start a fresh conversation, and clean up after it. Raises OutageError."""
