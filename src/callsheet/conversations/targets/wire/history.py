"""Reads the calls in a suite's `history`, which is written in OpenAI's chat shape."""

from typing import Any

import msgspec

from callsheet.conversations.targets.wire import openai
from callsheet.model.errors import OutageError
from callsheet.model.events import Call


def calls_in_history(message: dict[str, Any]) -> list[Call]:
    try:
        listed = msgspec.convert(message.get("tool_calls") or [], list[openai.ToolCall])
    except msgspec.ValidationError as error:
        problem = f"the history has a call of the wrong shape: {error}"
        raise OutageError(problem, rule="unusable-check") from None
    return list(openai.calls_of(listed))
