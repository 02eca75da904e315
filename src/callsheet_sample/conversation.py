"""What a brain is given and what it gives back, free of any protocol."""

import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Schema = Mapping[str, Any]
"""One tool, as an OpenAI function schema."""


def new_id(prefix: str = "call_") -> str:
    return prefix + uuid.uuid4().hex[:16]


@dataclass(frozen=True, slots=True)
class System:
    text: str


@dataclass(frozen=True, slots=True)
class User:
    """A request, or the answer to a question."""

    text: str


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: Mapping[str, Any]
    id: str = field(default_factory=new_id)


@dataclass(frozen=True, slots=True)
class Calls:
    """One round of calls. A `Result` for each follows it."""

    calls: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Result:
    call: Call
    output: Any


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    parameter: str = "answer"
    options: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str


Step = Calls | Question | Reply
Message = System | User | Result | Step


@dataclass(frozen=True, slots=True)
class Situation:
    """The conversation so far, the tools that may be called, and the time where the user is."""

    messages: Sequence[Message]
    tools: Sequence[Schema]
    now: datetime

    @property
    def tool_names(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.tools]

    @property
    def turns(self) -> list["Turn"]:
        turns: list[Turn] = []
        for message in self.messages:
            if isinstance(message, User):
                turns.append(Turn(message.text, []))
            elif turns and not isinstance(message, System):
                turns[-1].messages.append(message)
        return turns


@dataclass(frozen=True, slots=True)
class Turn:
    """One utterance and all that has followed it."""

    utterance: str
    messages: list[Result | Step]

    @property
    def results(self) -> list[Result]:
        return [message for message in self.messages if isinstance(message, Result)]

    @property
    def rounds(self) -> int:
        return sum(isinstance(message, Calls) for message in self.messages)


Brain = Callable[[Situation], Awaitable[Step]]


class BrainError(Exception):
    """The brain could not decide, for a reason that is safe to tell the client."""


class ModelError(BrainError):
    """The language model behind the brain failed."""
