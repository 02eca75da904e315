"""Builds the list of OpenAI-style messages for targets that are sent the whole conversation each time."""

from typing import Any

from callsheet.conversations.targets.wire.openai import tool_message
from callsheet.plugins.target import ConversationSetup, Greet, Message, Utterance


def opening_messages(setup: ConversationSetup) -> list[dict[str, Any]]:
    system = [{"role": "system", "content": setup.system}] if setup.system else []
    return [*system, *setup.history]


def as_messages(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, Utterance):
        return [{"role": "user", "content": message.text}]
    if isinstance(message, Greet):
        return []
    return [tool_message(result) for result in message.results]
