"""What happens in a turn. Targets yield these; the runner stamps `at` (seconds into the turn) and `round`."""

from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct


class Call(Struct, frozen=True, gc=False, omit_defaults=True, tag="call"):
    id: str
    name: str
    arguments: str  # Raw, because text that is not JSON is a finding.
    observed: bool = False  # The assistant ran it itself, so we never answer it.
    aliases: dict[str, list[Any]] = {}  # Other names for an argument's value, such as a device's entity id.
    round: int = 0
    at: float = 0.0
    handoff: str | None = None  # The agent that it passed the conversation to. It did nothing else.

    @property
    def args(self) -> dict[str, Any] | None:
        """The arguments, or None when they are not a JSON object."""
        try:
            return _object_decoder.decode(self.arguments)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return None


_object_decoder = msgspec.json.Decoder(dict[str, Any])


def raw_arguments(arguments: object) -> str:
    """Servers send JSON text, an object, or nothing at all for a tool without parameters."""
    if isinstance(arguments, str):
        return arguments if arguments.strip() else "{}"
    return "{}" if arguments is None else msgspec.json.encode(arguments, enc_hook=str).decode()


class ToolResult(Struct, frozen=True, gc=False, omit_defaults=True, tag="tool_result"):
    call_id: str
    name: str
    output: Any = None
    error: str | None = None
    source: Literal["observed", "scripted", "executed", "default"] = "observed"
    round: int = 0
    at: float = 0.0


class Text(Struct, frozen=True, gc=False, omit_defaults=True, tag="text"):
    """One whole message, never a streamed fragment."""

    text: str
    round: int = 0
    at: float = 0.0
    interim: bool = False  # The user saw it on the way, as a note of progress, so it is not the reply.


class Reasoning(Struct, frozen=True, gc=False, omit_defaults=True, tag="reasoning"):
    text: str
    round: int = 0
    at: float = 0.0


class Question(Struct, frozen=True, gc=False, omit_defaults=True, tag="question"):
    """The target's own signal that it waits for an answer."""

    text: str
    options: tuple[str, ...] = ()
    round: int = 0
    at: float = 0.0


StopReason: TypeAlias = Literal[
    "complete",
    "tool_calls",
    "question",
    "length",
    "filtered",
    "lost_calls",
    "not_for_me",
    "not_handled",
    "rejected_call",
    "unknown",
]


class Stop(Struct, frozen=True, gc=False, omit_defaults=True, tag="stop"):
    """Ends each response.

    "not_handled" means that the assistant says it tried and failed; "lost_calls", that the server says there
    are calls and gives none; "rejected_call", that the server found the model's call bad and withheld it;
    "unknown", that the server gave a reason which we do not know.
    """

    reason: StopReason = "complete"
    input_tokens: int | None = None
    output_tokens: int | None = None
    calls_hidden: bool = False  # This response says nothing about calls, whatever the target declared.
    round: int = 0
    at: float = 0.0
    detail: str | None = None  # The server's own words for the reason.


Event: TypeAlias = Call | ToolResult | Text | Reasoning | Question | Stop
