"""All the evidence of one conversation. Checks read nothing else, so a saved run can be judged again."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from callsheet.model.events import Call, Event, Question, Stop, Text, ToolResult
from callsheet.model.live import LiveTurn
from callsheet.model.reasoning import without_reasoning

Visibility: TypeAlias = Literal["answered", "observed", "hidden"]
STAGES = ("transcription", "date_context", "routing", "execution", "response", "synthesis")

_VISIBLE = re.compile("[^\\s\x00-\x1f\u00ad\u200b-\u200f\u2060\ufeff]")

# Money changes hands in mid-conversation, so not every transfer is a goodbye.
_ENDS_CONVERSATION = re.compile(
    r"end_?(?:call|conversation)$|hang_?up(?:_?call)?$|transfer(?!_?(?:money|funds?|balance))(?:_|(?-i:[A-Z]))",
    re.IGNORECASE,
)


def _visible(events: Sequence[Text | Question]) -> str:
    if not events:
        return ""
    words = "\n".join(without_reasoning(event.text) for event in events).strip()
    return words if words and _VISIBLE.search(words) else ""


class Clock(Struct, frozen=True, gc=False):
    now: datetime  # Always aware.
    timezone: str  # An IANA name.


class AudioStats(Struct, frozen=True, omit_defaults=True):
    seconds: float
    active_seconds: float  # The part that is louder than silence.
    peak: float  # 1.0 is full scale.
    clipped_share: float = 0.0
    file: str | None = None  # Where --save-audio kept it.


class Difference(Struct, frozen=True, omit_defaults=True):
    """A run of words in a reply's text, and what was heard in their place. Either may be empty."""

    said: str
    heard: str
    lacks_number: bool = False  # A number was due here, and none was heard.
    is_last: bool = False  # It takes in the last word that is written out in the text.


class Hearing(Struct, frozen=True, omit_defaults=True):
    """One utterance's way through speech. `said` is None for a recording with no reference text."""

    said: str | None
    heard: str
    audio: AudioStats
    reference_words: int = 0
    word_errors: int = 0
    misheard: tuple[tuple[str, str], ...] = ()  # (said, heard); "" marks a dropped or an added word.
    differences: tuple[Difference, ...] = ()  # These two are only for a reply.
    usual_seconds: tuple[float, float] | None = None  # Of sound, for the shortest and the longest reading.


class Verdict(Struct, frozen=True, omit_defaults=True):
    """A judge's decision. `holds` is None when it gave none, and `reason` then says why."""

    criterion: str
    holds: bool | None
    reason: str
    input_tokens: int | None = None  # The judge's own.
    output_tokens: int | None = None


class Outage(Struct, frozen=True, omit_defaults=True):
    rule: str
    message: str
    hint: str | None = None


class TurnRecord(Struct, frozen=True, gc=False, omit_defaults=True):
    sent: str
    events: tuple[Event, ...] = ()
    seconds: float = 0.0  # From the end of the utterance to the reply, or to its first audio.
    stages: dict[str, float] = {}  # Those of STAGES that were measured.
    outage: Outage | None = None
    hearing: Hearing | None = None
    reply_audio: AudioStats | None = None
    state_before: dict[str, Any] | None = None
    state_after: dict[str, Any] | None = None
    verdicts: tuple[Verdict, ...] = ()
    first_output: float | None = None  # Seconds into the turn, where the target streams.
    new_conversation: bool = False  # It was said in a fresh conversation.
    reply_heard: Hearing | None = None  # Our transcript of the spoken reply, beside its text.
    live: LiveTurn | None = None
    # Other async code blocked the event loop for this long, so it took from `seconds` to that much more.
    held_up: float = 0.0
    reply_is_transcript: bool = False  # The reply came as audio alone, so its text is what we heard.

    @property
    def is_timed(self) -> bool:
        """Whether `seconds` is a latency. On a call, a wait, an "mm-hm" or no answer gives none."""
        return not self.outage and (self.live is None or bool(self.stages))

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if isinstance(event, Call)]

    @property
    def tool_results(self) -> list[ToolResult]:
        return [event for event in self.events if isinstance(event, ToolResult)]

    @property
    def stop(self) -> Stop | None:
        for event in reversed(self.events):
            if isinstance(event, Stop):
                return event
        return None

    @property
    def hides_calls(self) -> bool:
        """Whether any of its responses may have made calls that it did not show."""
        return any(isinstance(event, Stop) and event.calls_hidden for event in self.events)

    @property
    def reply_events(self) -> list[Text | Question]:
        """The words of the last response. "Let me check", said before a tool ran, is not the reply.

        Nothing need follow a call that ends the conversation, so then the words beside it are.
        """
        words: list[Text | Question] = []
        farewell: list[Text | Question] = []
        beside_calls, has_run_a_tool = words, False
        for event in self.events:
            if isinstance(event, Text):
                if not event.interim:
                    if has_run_a_tool:  # Some agents show no result, and just go on.
                        words, has_run_a_tool = [], False
                    words.append(event)
            elif isinstance(event, Question):
                words.append(event)
            elif isinstance(event, Call):
                beside_calls = words
                has_run_a_tool = event.observed and not _ENDS_CONVERSATION.match(event.name)
            elif isinstance(event, ToolResult):
                if event.error is None and _ENDS_CONVERSATION.match(event.name):
                    farewell = beside_calls
                words, has_run_a_tool = [], False
        return farewell if farewell and not _visible(words) else words

    @property
    def reply(self) -> str:
        """What the user would read or hear at the end of the turn, less any leaked reasoning."""
        return _visible(self.reply_events)

    @property
    def said(self) -> str:
        """All that the user would read or hear in the turn, words beside calls included."""
        return _visible([event for event in self.events if isinstance(event, Text | Question)])


def current_conversation(turns: Sequence[TurnRecord]) -> Sequence[TurnRecord]:
    """The last of `turns` and those before it that the assistant should remember."""
    return turns[max((index for index, turn in enumerate(turns) if turn.new_conversation), default=0) :]


class Simulation(Struct, frozen=True, gc=False, omit_defaults=True):
    """The evidence about a simulated user's conversation as a whole."""

    user: str  # The model that played it, or how the default user picked its facts.
    ending: Literal["done", "max_turns", "asked_again", "stuck"] | None = None  # None if a turn stopped it.
    reason: str = ""
    guesses: tuple[int, ...] = ()  # The turns in which the user only guessed that it should agree.
    input_tokens: int | None = None  # The user's own.
    output_tokens: int | None = None
    state_before: dict[str, Any] | None = None
    state_after: dict[str, Any] | None = None
    state_solved: dict[str, Any] | None = None  # What the case's `solution` leads to.
    kept_states: tuple[str, ...] | None = (
        None  # Set for large states, which keep only these and what differs.
    )
    verdicts: tuple[Verdict, ...] = ()
    unreported: int = 0  # The user's responses that its tokens leave out.


class Transcript(Struct, frozen=True, gc=False, omit_defaults=True):
    conversation_id: str
    clock: Clock
    turns: tuple[TurnRecord, ...]
    calls: Visibility = "answered"
    replies: bool = True  # False for a target that only says what would match.
    offered_tools: bool = True  # Whether the target was given the briefing's tools.
    unseen_tools: bool = True  # Whether it may have run others out of our sight.
    simulation: Simulation | None = None
    may_hide_calls: bool = False  # Whether it shows its own calls only if it was built to.
