"""Plausible wrong tools and values, drawn from the schemas and from the rest of the run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, TypeAlias

from callsheet.model.case import Case
from callsheet.model.events import Call
from callsheet.model.transcript import Transcript

Place: TypeAlias = tuple[str | int, ...]

SOMETHING_ELSE = "something else"
_UNKNOWN_TOOL = "another_tool"
_MOST_PEERS = 4
_DEEPEST = 8
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DIGITS = re.compile(r"[0-9]{1,30}")


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list) and value and len(place) < _DEEPEST:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, key))
    else:
        yield place, value


def with_leaf(value: Any, place: Place, leaf: Any) -> Any:
    if not place:
        return leaf
    changed = value.copy()
    changed[place[0]] = with_leaf(value[place[0]], place[1:], leaf)
    return changed


def schema_at(schema: Any, place: Place) -> dict[str, Any]:
    for step in place:
        inner = schema.get("items" if isinstance(step, int) else "properties")
        schema = inner.get(step) if isinstance(step, str) and isinstance(inner, dict) else inner
        if not isinstance(schema, dict):
            return {}
    return dict(schema)


def bumped(text: str, by: int = 1) -> str:
    """With its first run of digits raised."""
    return _DIGITS.sub(lambda run: str(int(run[0]) + by).zfill(len(run[0])), text, count=1)


class WrongValues:
    def __init__(self, transcripts: Iterable[Transcript]) -> None:
        self._arguments: dict[str, dict[str, Any]] = {}  # Of each tool's first call.
        self._texts: dict[tuple[str, str], dict[str, None]] = {}
        self._rivals: dict[tuple[str, str, bool], list[str]] = {}
        for transcript in transcripts:
            for turn in transcript.turns:
                for call in turn.calls:
                    args = call.args or {}
                    self._arguments.setdefault(call.name, args)
                    self._learn(call.name, args)
                for result in turn.tool_results:
                    self._learn(result.name, result.output)

    def _learn(self, tool: str, data: Any) -> None:
        for place, leaf in leaves(data):
            if isinstance(leaf, str) and leaf.strip():
                peers = self._texts.setdefault((tool, _name_in(place)), {})
                if len(peers) < _MOST_PEERS:
                    peers[leaf] = None

    def arguments_for(self, tool: str) -> dict[str, Any]:
        return self._arguments.get(tool, {})

    def rivals(self, call: Call | None, case: Case, transcript: Transcript) -> list[str]:
        """The other tools that the assistant could have called, the most easily confused with `call` first.

        A tool that was not offered fails under any suite, so it would tell nothing about this one.
        """
        tool = call.name if call else ""
        is_ours = not call.observed if call else transcript.calls == "answered"
        only_offered = is_ours and transcript.offered_tools and bool(case.briefing.tools)
        key = (case.briefing.id, tool, only_offered)
        if key not in self._rivals:
            traits = {
                each.name: _traits(each.name, each.parameters.get("properties") or ())
                for each in case.briefing.tools
            }
            if not only_offered:
                traits = {name: _traits(name, args) for name, args in self._arguments.items()} | traits
                traits[_UNKNOWN_TOOL] = set()
            own = traits.pop(tool, set())
            self._rivals[key] = sorted(traits, key=lambda name: -len(own & traits[name]))
        return self._rivals[key]

    def wrong_values(self, tool: str, place: Place, value: Any, schema: dict[str, Any]) -> Iterator[Any]:
        """A near miss first, and last one that is far off."""
        if isinstance(value, bool):
            yield not value
        elif isinstance(options := schema.get("enum"), list) and len(options) > 1:
            yield from options
        elif isinstance(value, int | float):
            yield round(value - 1 if value == schema.get("maximum") else value + 1, 10)
            yield value // 10 if abs(value) > 1e15 else round(value * 10 + 7, 10)
        elif isinstance(value, str):
            if _DAY.match(value):
                with suppress(ValueError, OverflowError):
                    day = date.fromisoformat(value[:10])
                    yield from (f"{day + timedelta(days)}{value[10:]}" for days in (1, 400))
                    return
            yield bumped(value)
            yield from self._texts.get((tool, _name_in(place)), ())
            yield from (SOMETHING_ELSE, "unknown")
        else:
            yield [SOMETHING_ELSE] if isinstance(value, list) else SOMETHING_ELSE


def _name_in(place: Place) -> str:
    return next((step for step in reversed(place) if isinstance(step, str)), "")


def _traits(name: str, parameters: Iterable[str]) -> set[str]:
    return {*re.findall(r"[A-Z]?[a-z]{3,}", name), *parameters}
