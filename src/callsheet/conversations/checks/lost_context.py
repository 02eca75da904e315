"""Finds the arguments that an assistant should have remembered from an earlier turn."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import matches
from callsheet.model.case import ExpectedCall


def carried_arguments(expected: ExpectedCall, context: TurnContext) -> list[str]:
    """The expected arguments whose value went through an earlier turn's tools, and was not said again."""
    if not (earlier := context.earlier):
        return []
    values = [
        leaf
        for turn in earlier
        for data in [*(call.args for call in turn.calls), *(result.output for result in turn.tool_results)]
        for leaf in _leaves(data)
    ]

    def is_carried(matcher: Any) -> bool:
        if matches(matcher, UNSET, clock=context.clock):
            return False
        sources = [value for value in values if matches(matcher, value, clock=context.clock)]
        return bool(sources) and not any(_is_said(value, context) for value in sources)

    return [name for name, matcher in expected.args.items() if is_carried(matcher)]


def _is_said(value: Any, context: TurnContext) -> bool:
    return context.words_match({"contains": value}, context.record.sent)


def _leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _leaves(item)
    elif data is not None and not isinstance(data, bool) and str(data).strip():
        yield data
