"""Judging one call's arguments by the Berkeley Function Calling Leaderboard's rules."""

import json
from typing import Any, Literal, TypeAlias

Rule: TypeAlias = Literal["missing-argument", "wrong-argument", "extra-argument"]
OPTIONAL = ""  # In a list of allowed values, it says that the argument may be left out.

_TYPES: dict[str, type] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}
_FOLDING = str.maketrans("'", '"', " ,./-_*^")


def argument_problems(
    allowed: dict[str, list[Any]], args: dict[str, Any], parameters: dict[str, Any]
) -> list[tuple[Rule, str, str]]:
    """(rule, argument, message) for each way that `args` misses. `parameters` is the tool's JSON Schema."""
    properties = parameters.get("properties") or {}
    needed = [*parameters.get("required", ()), *(name for name in allowed if OPTIONAL not in allowed[name])]
    problems: list[tuple[Rule, str, str]] = [
        ("missing-argument", name, f"{name} is missing") for name in dict.fromkeys(needed) if name not in args
    ]
    for name, value in args.items():
        if name not in properties or name not in allowed:
            problems.append(("extra-argument", name, f"{name} was not expected"))
        elif not _fits(value, allowed[name], properties[name]):
            message = f"expected {name} to be {describe_allowed(allowed[name])}, got {_shown(value)}"
            problems.append(("wrong-argument", name, message))
    return problems


def describe_allowed(options: list[Any]) -> str:
    return " or ".join("left out" if option == OPTIONAL else _shown(option) for option in options)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _declared(schema: Any) -> type | None:
    return _TYPES.get(str(schema.get("type"))) if isinstance(schema, dict) else None


def _labelled(options: list[Any]) -> type | None:
    return next((type(option) for option in options if option != OPTIONAL), None)


def _fits(value: Any, options: list[Any], schema: Any) -> bool:
    labelled = _labelled(options)
    declared = _declared(schema) or labelled
    given = float if declared is float and type(value) is int else type(value)
    if given not in (declared, labelled):
        return False
    item_type = _declared(schema.get("items")) if given is declared is list else None
    if item_type and not any(_items_fit(value, option, item_type) for option in options):
        return False
    if labelled not in (None, declared):  # The label overrides the schema, and nothing is folded.
        return value in options
    return any(_equals(value, option, item_type) for option in options)


def _items_fit(items: list[Any], option: Any, item_type: type) -> bool:
    return not isinstance(option, list) or all(type(item) in (item_type, _labelled(option)) for item in items)


def _equals(value: Any, option: Any, item_type: type | None) -> bool:
    if isinstance(value, dict):
        return _object_fits(value, option)
    if not isinstance(value, list):
        return bool(_folded(value) == _folded(option))
    items = [] if option == OPTIONAL else option
    if not isinstance(items, list) or len(items) != len(value):
        return False
    if item_type is dict:
        return all(map(_object_fits, value, items))
    return list(map(_folded, value)) == list(map(_folded, items))


def _object_fits(value: Any, option: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(option, dict) or not value.keys() <= option.keys():
        return False
    for key, allowed in option.items():
        choices = allowed if isinstance(allowed, list) else [allowed]
        if _folded(value.get(key, OPTIONAL)) not in (map(_folded, choices) if key in value else choices):
            return False
    return True


def _folded(value: Any) -> Any:
    return value.lower().translate(_FOLDING) if isinstance(value, str) else value
