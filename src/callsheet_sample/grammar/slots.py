"""Read a tool's arguments out of loose words: an answer, a follow-up, or a keyword guess."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from callsheet_sample.grammar import entities
from callsheet_sample.grammar.text import without_commas
from callsheet_sample.tables import teams_called

_FILLER = re.compile(
    r"^(?:(?:what about|how about|and|also|in|for|on|the|it is|i mean|i meant|no|add|,)(?: |$))+"
    r"|(?:(?:^| )(?:too|as well|instead|then|on|for|,))+$"
)
_OPERATIONS = {
    "add": r"\b(plus|add|sum)\b",
    "subtract": r"\b(minus|subtract)\b",
    "multiply": r"\b(times|multipl\w+)\b",
    "divide": r"\bdivide",
}
_ORDINALS = {"first": 0, "former": 0, "second": 1, "latter": 1}
_NO_NAME = re.compile(r"\b(you|i|me|it|that|day|week)\b")
_LONGEST_NAME = 3


def read_slots(tool: str, text: str, known: Mapping[str, Any], *, names: bool) -> dict[str, Any]:
    """The arguments that `text` adds to or changes in `known`.

    With `names`, a few words that mean nothing else are taken for a city, a team or items.
    """
    plain = without_commas(text)
    match tool:
        case "set_timer":
            return _first("duration_seconds", entities.durations(plain))
        case "calculate":
            return _arithmetic(plain, known)
        case "convert_measurement":
            return _conversion(plain, known)
        case "get_weather" | "get_score":
            return _look_up(tool, plain, known, names)
        case "add_to_shopping_list" | "remove_from_shopping_list" if names:
            items = entities.items(_FILLER.sub("", text))
            return {"items": items} if items else {}
    return {}


def _first(slot: str, found: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    return {slot: found[0][1]} if found else {}


def _arithmetic(text: str, known: Mapping[str, Any]) -> dict[str, Any]:
    values = [value for _, value in entities.numbers(text)]
    keys = ("num2",) if len(values) == 1 and "num1" in known else ("num1", "num2")
    slots: dict[str, Any] = dict(zip(keys, values, strict=False))
    return slots | _first(
        "operation", [(words, name) for name, words in _OPERATIONS.items() if re.search(words, text)]
    )


def _conversion(text: str, known: Mapping[str, Any]) -> dict[str, Any]:
    slots = _first("value", entities.numbers(text))
    units = entities.units(text)
    after_number = [unit for unit in units if re.search(rf"\d {unit[0]}\b", text)]
    if after_number or len(units) > 1 or (units and "from_unit" not in known):
        source = (after_number or units)[0]
        slots["from_unit"] = source[1]
        units.remove(source)
    return slots | _first("to_unit", units)


def _look_up(tool: str, text: str, known: Mapping[str, Any], names: bool) -> dict[str, Any]:
    slots: dict[str, Any] = {}
    for words, day in entities.days(text)[:1]:
        slots["day"] = day
        text = without_commas(text.replace(words, ""))
    if tool == "get_weather":
        key, name = "city", entities.known_city(text)
    else:
        key, name = "team", _chosen_team(text, known.get("team", "")) or entities.known_team(text)
    rest = _FILLER.sub("", text)
    if (
        name is None
        and names
        and not _NO_NAME.search(rest)
        and 0 < len(rest.split()) <= _LONGEST_NAME
        and not _options(known.get(key, ""))
    ):
        name = rest.title()
    return slots | ({key: name} if name else {})


def _options(team: str) -> list[str]:
    teams = teams_called(team)
    return teams if len(teams) > 1 else []


def _chosen_team(text: str, ambiguous: str) -> str | None:
    options = _options(ambiguous)
    if not options:
        return None
    by_position = next((options[_ORDINALS[word]] for word in text.split() if word in _ORDINALS), None)
    return by_position or entities.pick_team(options, text)
