"""A turn's calls and results, as plain asserts use them: each equals the name of its tool.

`assert X not in turn.calls` holds for any X that can equal nothing, so such a comparison raises instead.
"""

from collections.abc import Collection, Iterable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple

from callsheet.model.events import Call, ToolResult
from callsheet.support.text import is_misspelling

_Event = TypeVar("_Event", bound=Call | ToolResult)
_HOW = 'use a tool\'s name, as in "refund" not in turn.calls, or look at `args` or `output`'


def _equals(event: Call | ToolResult, other: object) -> Any:
    if isinstance(other, str):
        return event.name == other
    if isinstance(other, Call | ToolResult):
        return astuple(event) == astuple(other)
    if isinstance(other, Collection) or callable(other):
        raise TypeError(f"a call or a result never equals a {type(other).__name__}: {_HOW}")
    return NotImplemented


def _differs(event: Call | ToolResult, other: object) -> bool:
    return not event == other  # noqa: SIM201 - this is what defines !=


def _hash(event: Call | ToolResult) -> int:
    return hash(event.name)


class NamedCall(Call, frozen=True):
    __eq__, __ne__, __hash__ = _equals, _differs, _hash


class NamedResult(ToolResult, frozen=True):
    __eq__, __ne__, __hash__ = _equals, _differs, _hash


class ToolEvents(list[_Event]):
    """`tools` are the names that are known to be real, and so are no slip for another."""

    def __init__(self, events: Iterable[_Event] = (), tools: Collection[str] = ()) -> None:
        super().__init__(events)
        self._tools = tools

    def __contains__(self, sought: object) -> bool:
        __tracebackhide__ = True
        if not isinstance(sought, str | Call | ToolResult):
            raise TypeError(f"a {type(sought).__name__} is never among calls or results: {_HOW}")
        is_there = super().__contains__(sought)
        if not is_there and isinstance(sought, str) and sought not in self._tools:
            for event in self:
                if is_misspelling(sought, event.name):
                    raise ValueError(f'"{sought}" is no tool here; did you mean "{event.name}"?')
                if isinstance(event, ToolResult) and sought in _text_of(event):
                    raise ValueError(f'"{sought}" is no tool here, but is in what {event.name} gave: {_HOW}')
        return is_there

    def __eq__(self, other: object) -> bool:
        __tracebackhide__ = True
        if isinstance(other, Collection) and not isinstance(other, list):
            raise TypeError(f"a list never equals a {type(other).__name__}: write [NAME, …]")
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        __tracebackhide__ = True
        return not self == other

    __hash__ = None


def _text_of(result: ToolResult) -> str:
    return msgspec.json.encode([result.output, result.error or ""]).decode()


def named_calls(calls: Iterable[Call], tools: Collection[str]) -> list[Call]:
    return ToolEvents[Call]((NamedCall(*astuple(each)) for each in calls), tools)


def named_results(results: Iterable[ToolResult], tools: Collection[str]) -> list[ToolResult]:
    return ToolEvents[ToolResult]((NamedResult(*astuple(each)) for each in results), tools)
