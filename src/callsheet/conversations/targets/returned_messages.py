"""Tells the new messages that an agent returns from those that repeat the conversation so far.

Frameworks often hand back the whole conversation, perhaps trimmed or reworded. An agent may also add user
messages of its own, such as an observation or "now answer", so the last one need not be our utterance.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, TypeAlias

from callsheet.model.errors import OutageError

Messages: TypeAlias = Sequence[dict[str, Any]]


def role_of(message: dict[str, Any]) -> str:
    return str(message.get("role", "assistant"))


def first_new(returned: Messages, sent: Messages, utterance: int) -> int:
    """Where the new part of `returned` starts. `utterance` is the index in `sent` of this turn's words."""
    start = _after_utterance(returned, sent[:utterance], _text(sent[utterance]))
    if not start:
        return 0
    earlier_rounds = [_outline(each) for each in sent[utterance:] if role_of(each) in ("assistant", "tool")]
    following = [at for at in range(start, len(returned)) if role_of(returned[at]) in ("assistant", "tool")]
    repeated = following[: len(earlier_rounds)]
    if repeated and [_outline(returned[at]) for at in repeated] == earlier_rounds:
        return repeated[-1] + 1
    return start


def first_new_in_greeting(returned: Messages, sent: Messages) -> int:
    """The same for a turn in which the user has said nothing."""
    prompts = ("system", "developer")
    known = [(_outline(each), _text(each)) for each in sent if role_of(each) not in prompts]
    places = [at for at, each in enumerate(returned) if role_of(each) not in prompts]
    if [(_outline(returned[at]), _text(returned[at])) for at in places[: len(known)]] == known:
        places = places[len(known) :]
    return places[0] if places else len(returned)


def _after_utterance(returned: Messages, history: Messages, utterance: str) -> int:
    """0 if the utterance is not repeated."""
    users = [at for at, each in enumerate(returned) if role_of(each) == "user"]
    if not users:
        return 0

    def likeness(at: int) -> tuple[bool, int, bool]:
        text, before = _text(returned[at]), returned[:at]
        shared = _shared_ending(before, history, "user") + _shared_ending(before, history, "assistant")
        return utterance in text, shared, text == utterance

    best = max(users, key=likeness)
    is_exact = _text(returned[best]) == utterance
    if _shared_ending(returned[:best], history, "assistant"):
        return best + 1
    # What comes before it is not our history. It is the agent's work, or a greeting or examples of its own.
    opening = returned[: users[0]]
    if any(map(_called, opening)) or (not is_exact and any(role_of(each) == "assistant" for each in opening)):
        return 0
    known = [each.get("tool_calls") for each in history if _called(each)]
    if not is_exact and any(
        _called(each) and each.get("tool_calls") not in known for each in returned[:best]
    ):
        hint = "return only the new messages, or leave the user's words as they were given"
        raise OutageError("cannot tell which of the returned messages are new", hint=hint)
    return best + 1


def _shared_ending(one: Messages, other: Messages, role: str) -> int:
    """How many of their last messages of `role` are the same."""
    endings = (
        ((_text(each), _called(each)) for each in reversed(messages) if role_of(each) == role)
        for messages in (one, other)
    )
    return sum(takewhile(bool, (left == right for left, right in zip(*endings, strict=False))))


def _outline(message: dict[str, Any]) -> tuple[str, list[Any]]:
    return role_of(message), _called(message)


def _called(message: dict[str, Any]) -> list[Any]:
    """The tools that a message calls. Its shape has not been checked yet."""
    calls = message.get("tool_calls")
    functions = (
        [each.get("function") for each in calls if isinstance(each, dict)] if isinstance(calls, list) else []
    )
    return [
        each.get("name") for each in functions or [message.get("function_call")] if isinstance(each, dict)
    ]


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content or "").strip()
