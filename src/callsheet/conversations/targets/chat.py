"""The running list of OpenAI-style messages, for targets that are sent the whole conversation each time."""

from typing import Any

from callsheet.conversations.targets.wire.openai import tool_message
from callsheet.plugins.target import Message, Opening, Utterance


def opening_messages(opening: Opening) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": opening.system}] if opening.system else []
    return [*system, *opening.history]


def as_messages(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, Utterance):
        return [{"role": "user", "content": message.text}]
    return [tool_message(result) for result in message.results]
