"""The interface of a target, which speaks one assistant's protocol for the runner and never judges."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from types import MappingProxyType
from typing import Any, TypeAlias

from msgspec import Struct

from callsheet.model.case import NO_BRIEFING, Briefing
from callsheet.model.events import Event, ToolResult
from callsheet.model.prices import PriceSetting
from callsheet.model.transcript import Clock, Visibility


class Settings(Struct, frozen=True, kw_only=True):
    """The keys of `[targets.NAME]` in callsheet.toml. Subclass it to add your own.

    Each field is a key. Its type is checked, and `${NAME}` in its value is filled in and treated as a secret.
    `--target KIND:ADDRESS` gives only `kind` and `url`, so it works if every other field has a default.
    The flags `--model`, `--stream` and `--act` set the fields `model`, `stream` and `act`, if there are any.

    Attributes:
        kind: The kind of target, such as `openai`. It is the name that the kind is registered under.
        url: The ADDRESS of `KIND:ADDRESS`. It need not be a URL, and a kind may give it a default.
        tts: The text-to-speech engine of a spoken run, unless `--tts` names another.
        stt: The speech-to-text engine, unless `--stt` names another.
        price: What a million tokens cost, as `input` and `output`.
    """

    kind: str
    url: str
    tts: str | None = None
    stt: str | None = None
    price: PriceSetting | None = None


class Capabilities(Struct, frozen=True, kw_only=True):
    """What a target can do and show. A case that needs more is skipped, so claim only what is true.

    Attributes:
        calls: What we see of its tool calls. "answered": it asks, and Callsheet sends the results.
            "observed": it runs its own tools, and reports the calls. "hidden": it reports none.
        takes_tools: It offers the suite's tools, `setup.briefing.tools`, to the assistant.
        takes_system: It sends `setup.system` as the system prompt.
        takes_history: It can start from the earlier messages in `setup.history`.
        takes_given: It puts the world in the states of `setup.given` before the first turn.
        has_unseen_tools: The assistant may also run tools of its own, whose calls never reach us.
        may_hide_calls: It shows its own calls only if it was built to, so a run with none gets a note.
        runs_own_tools: It runs tools besides any that we answer, so the repeats of a case run one at a time.
        replies: It answers in words. False for one that only says what it would call.
        follows_up: It remembers earlier turns, so a case may have several.
        shows_state: Its conversations implement `state`.
        owns_clock: The assistant goes by its own clock, so a suite's `now` is refused.
        acts: It changes the real world, so Callsheet never sends a case again on its own.
        shares_state: Its conversations affect each other, so they run one at a time.
        greets: It can be asked to speak first, with a Greet.
        speaks: It is sent text, but may answer with ReplyAudio, which is listened to.
        is_live: It is a LiveTarget, which is phoned.
        sends_text: On a call, it gives the text of what it says. Otherwise our transcript stands for that.
        transcribes: On a call, it gives its own transcript of the caller.
        takes_keypad: On a call, it can be sent a Dtmf.
        unlock_hint: How to get more out of it, such as "pass --act". It is added to the reason for a skip.
    """

    calls: Visibility
    takes_tools: bool = False
    takes_system: bool = False
    takes_history: bool = False
    takes_given: bool = False
    has_unseen_tools: bool = False
    may_hide_calls: bool = False
    speaks: bool = False
    runs_own_tools: bool = False
    replies: bool = True
    follows_up: bool = True
    shows_state: bool = False
    owns_clock: bool = False
    acts: bool = False
    shares_state: bool = False
    greets: bool = False
    is_live: bool = False
    sends_text: bool = False
    transcribes: bool = False
    takes_keypad: bool = False
    unlock_hint: str | None = None


class ConversationSetup(Struct, frozen=True, kw_only=True):
    """What a conversation starts from. Cases share its values, so copy one before you change it.

    Attributes:
        conversation_id: A new id for each conversation.
        clock: The time that the case takes place at: `now`, an aware datetime, and `timezone`, an IANA name.
        briefing: The suite's `tools`. Each has a `name`, its JSON Schema as `parameters`, and its whole
            definition in OpenAI's shape as `spec`.
        system: The system prompt, with the date filled in.
        history: The messages that came before the first turn, in OpenAI's shape.
        context: The case's `context`, such as the room that the user speaks from.
        given: The states to set first, by name. Empty unless the target declares `takes_given`.
        language: The case's language tag, such as "de" or "en-US".
    """

    conversation_id: str
    clock: Clock
    briefing: Briefing = NO_BRIEFING
    system: str | None = None
    history: tuple[dict[str, Any], ...] = ()
    context: dict[str, Any] = {}
    given: dict[str, Any] = {}
    language: str | None = None


class Utterance(Struct, frozen=True):
    """A message that starts a turn.

    Attributes:
        text: What the user says. After a Question it is the answer, and the conversation sends it as one.
    """

    text: str


class Greet(Struct, frozen=True):
    """A message that asks the assistant to speak first. Only a target that declares `greets` gets one."""


class ToolResults(Struct, frozen=True):
    """A message that answers the calls of the last response. Observed calls are never answered.

    Attributes:
        results: One for each call, in order, with its `call_id`, its `name`, and an `output` or an `error`.
    """

    results: tuple[ToolResult, ...]


class Backoff(Struct, frozen=True):
    """A signal that asks the runner to wait before the target tries a refused request again.

    Attributes:
        seconds: How long to wait. The response's time starts anew afterwards, and `--timeout` is extended.
    """

    seconds: float


class FirstOutput(Struct, frozen=True):
    """A signal that a streamed response has just begun, so that the runner can store the time.

    Yield it once in a response, at the first piece of text, of reasoning or of a call. Headers, keep-alives
    and empty pieces do not count. A target that does not stream never yields it.
    """


class ReplyAudio(Struct, frozen=True):
    """A signal with a piece of the reply's sound, from a target that declares `speaks`.

    Yield each piece as it arrives, or one empty piece if sound was due and none came. The turn's time ends at
    the first sound. If the response has no Text, Callsheet's transcript is the reply.

    Attributes:
        pcm: Little-endian samples with no header. A piece may end inside a sample.
        sample_rate: In hertz. It is the same for all pieces of a reply, as are the next two.
        sample_width: The bytes in a sample.
        channels: How many are interleaved.
    """

    pcm: bytes
    sample_rate: int
    sample_width: int = 2
    channels: int = 1


Message: TypeAlias = Utterance | Greet | ToolResults
Signal: TypeAlias = Backoff | FirstOutput | ReplyAudio


class Conversation(ABC):
    """One case's exchange with the assistant. It keeps whatever the protocol needs between turns.

    Attributes:
        clock: The assistant's own time, if it tells us. Relative dates in checks then follow it.
        opening_stages: Seconds of work, by stage, that were spent in starting the conversation and count
            toward its first turn.
    """

    clock: Clock | None = None
    opening_stages: Mapping[str, float] = MappingProxyType({})

    @abstractmethod
    def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        """Send `message`, and yield the events of one response in order, ending with a Stop.

        Write it as an `async def` that yields. Raise OutageError when there is nothing to judge. The runner
        holds the time limit, and cancels this when it passes.
        """

    async def state(self, wanted: Collection[str]) -> dict[str, Any]:
        """The world as it is now, by name, for a target that declares `shows_state`.

        Give the `wanted` names or, when there are none, all that `state: unchanged` should cover.
        """
        raise NotImplementedError


class Target(ABC):
    """An assistant under test. It is opened once for a run, and then holds many conversations at once.

    Attributes:
        capabilities: What it can do and show. It is read before the target is opened.
        default_speech_engine: The engine of a spoken run when the user names none, written as for `--tts`.
            It is read while the target is open.
    """

    capabilities: Capabilities
    default_speech_engine: str | None = None

    def open(self) -> AbstractAsyncContextManager[object]:
        """Hold what conversations share, such as a connection pool. Raises UnreachableError."""
        return nullcontext()

    @abstractmethod
    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        """Start a fresh conversation, and clean up after it. Raises OutageError."""
