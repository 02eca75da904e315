"""A reply that comes whole, or as a stream of JSON events that each have a `type`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from callsheet.conversations.targets.wire.openai_endings import reported_error
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop
from callsheet.plugins.target import Capabilities
from callsheet.support.http import decode_json
from callsheet.support.server_sent_events import ServerSentEvent
from callsheet.support.text import excerpt

Document: TypeAlias = dict[str, Any]
_Shape = TypeVar("_Shape")


class Reply(ABC):
    """It keeps its parts as they came, since they go back in the next request with their signatures."""

    last_event: ClassVar[str]  # What ends a stream that is whole.
    has_output = False  # An empty piece, which servers send at once, is none.
    is_done = False
    stop = Stop()

    @abstractmethod
    def take(self, whole: Document) -> None:
        """Read a reply that is not streamed."""

    @abstractmethod
    def take_event(self, kind: str, event: Document) -> None:
        """Read one event of a stream."""

    def add(self, event: ServerSentEvent) -> None:
        data = event.data.strip()
        if data in (b"", b"[DONE]") and event.name != "error":
            return
        try:
            fields: Document = decode_json(data, Document)
        except OutageError:
            if event.name == "error":
                raise reported_error(data.decode(errors="replace") or "no reason given") from None
            if event.is_finished:
                raise
            return  # The stream was cut in the middle of this event.
        kind = str(fields.get("type") or event.name)
        if "error" in (kind, event.name) or (fields.get("error") and "type" not in fields):
            raise reported_error(fields.get("error") or fields)
        self.take_event(kind, fields)


def read_as(shape: type[_Shape], part: object) -> _Shape:
    """`part` of a reply as `shape`, or an OutageError that quotes it."""
    try:
        return msgspec.convert(part, shape)
    except msgspec.ValidationError as error:
        raise OutageError(f"the reply has the wrong shape ({error}): {excerpt(as_text(part))}") from error


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()


def text_of(content: object) -> object:
    """The words of a list of parts that are all text. Anything else is left as it is."""
    if isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("text"), str) for part in content
    ):
        return "".join(part["text"] for part in content)
    return content


def known_tokens(tokens_in: int | None, tokens_out: int | None) -> tuple[int | None, int | None]:
    """These APIs require the counts, so a server that does not count sends zeros."""
    return (tokens_in, tokens_out) if tokens_in or tokens_out else (None, None)


def total_tokens(counts: list[int | None]) -> int | None:
    """A part of the tokens must not pass for all of them."""
    return sum(filter(None, counts)) if counts and None not in counts else None


def waiting_call(events: Iterable[Event]) -> Call | None:
    return next((each for each in events if isinstance(each, Call) and not each.observed), None)


def refuse_waiting_calls(events: Iterable[Event], capabilities: Capabilities) -> None:
    """An agent that was offered no tools must not wait for us to run one."""
    if not capabilities.takes_tools and (call := waiting_call(events)):
        hint = 'list it under the suite\'s `tools`, and give the target calls = "answered"'
        raise OutageError(f"the agent waits for its client to run {call.name}", hint=hint)


def stop_after_calls(events: Iterable[Event], stop: Stop) -> Stop:
    is_whole = stop.reason in ("complete", "lost_calls")
    return replace(stop, reason="tool_calls") if is_whole and waiting_call(events) else stop
