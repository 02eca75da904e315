"""A small coffee-order assistant. It knows the menu, which is in each case's `context`, and no order."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from callsheet.conversations.voice.spoken_words import words

_CLOSE_ENOUGH = 0.85  # Lets "expresso" and "ice coffee" through.


def respond(messages: list[dict[str, Any]], tools: list[Any], context: dict[str, Any]) -> dict[str, Any]:
    if messages[-1]["role"] == "tool":
        return {"role": "assistant", "content": "Coming right up."}
    order = take_order(messages[-1]["content"], context["menu"])
    if not order:
        return {"role": "assistant", "content": "Sorry, what would you like?"}
    call = {"id": "order", "function": {"name": "orderDrink", "arguments": json.dumps(order)}}
    return {"role": "assistant", "tool_calls": [call]}


def take_order(heard: str, menu: dict[str, list[str]]) -> dict[str, str]:
    """The best matches win, and no word serves twice: "medium roast" is not also a size."""
    order: dict[str, str] = {}
    used: set[int] = set()
    for _, slot, value, span in sorted(_matches(words(heard), menu), key=lambda match: -match[0]):
        if slot not in order and used.isdisjoint(span):
            order[slot] = value
            used.update(span)
    return order


def _matches(heard: list[str], menu: dict[str, list[str]]) -> Iterator[tuple[float, str, str, range]]:
    for slot, values in menu.items():
        for value in values:
            size = len(value.split())
            for start in range(len(heard) - size + 1):
                likeness = SequenceMatcher(None, value, " ".join(heard[start : start + size])).ratio()
                if likeness >= _CLOSE_ENOUGH:
                    yield size * likeness**4, slot, value, range(start, start + size)
