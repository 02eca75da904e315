"""The sample's tools. Every public function here is one, and raises ValueError on bad input."""

import datetime
import math
import time
from typing import Any

from callsheet_sample import home, tables

__all__ = [
    "add_to_shopping_list",
    "calculate",
    "cancel_timer",
    "check_timers",
    "convert_measurement",
    "get_score",
    "get_weather",
    "read_shopping_list",
    "remove_from_shopping_list",
    "set_timer",
]

_LONGEST_TIMER = 24 * 3600


def set_timer(duration_seconds: int, label: str | None = None) -> dict[str, Any]:
    """Start a countdown timer."""
    seconds = round(_number(duration_seconds))
    if not 0 < seconds <= _LONGEST_TIMER:
        raise ValueError("a timer must last between 1 second and 24 hours")
    timer = home.Timer(_name(label) if label else None, seconds, time.monotonic() + seconds)
    with home.opened() as state:
        state.timers.append(timer)
    return {"duration_seconds": seconds, "label": timer.label}


def cancel_timer(label: str | None = None) -> dict[str, Any]:
    """Cancel a running timer."""
    with home.opened() as state:
        timers = _running(state, label)
        if not timers:
            raise ValueError(f"there is no {label} timer" if label else "no timer is running")
        timer = ([timer for timer in timers if timer.label is None] or timers)[-1]
        state.timers.remove(timer)
    return {"cancelled": True, "label": timer.label}


def check_timers(label: str | None = None) -> dict[str, Any]:
    """List the running timers and the time left on each."""
    with home.opened() as state:
        timers = _running(state, label)
    now = time.monotonic()
    return {"timers": [{"label": t.label, "remaining_seconds": math.ceil(t.ends - now)} for t in timers]}


def calculate(num1: float, num2: float, operation: str) -> dict[str, Any]:
    """Add, subtract, multiply or divide two numbers."""
    left, right = _number(num1), _number(num2)
    match operation:
        case "add":
            result = left + right
        case "subtract":
            result = left - right
        case "multiply":
            result = left * right
        case "divide" if right == 0:
            raise ValueError("cannot divide by zero")
        case "divide":
            result = left / right
        case _:
            raise ValueError(f"unknown operation: {operation}")
    return {"result": _tidy(result)}


def convert_measurement(value: float, from_unit: str, to_unit: str) -> dict[str, Any]:
    """Convert a length, weight, volume, time or temperature to another unit."""
    names = [_unit(from_unit), _unit(to_unit)]
    if any(tables.UNITS[name].kind == "volume" for name in names):  # As cooks say: 8 ounces to a cup.
        names = ["fluid ounces" if name == "ounces" else name for name in names]
    source_name, target_name = names
    source, target = tables.UNITS[source_name], tables.UNITS[target_name]
    if source.kind != target.kind:
        raise ValueError(f"cannot convert {source.kind} to {target.kind}")
    base = _number(value) * source.scale + source.offset
    return {"result": _tidy((base - target.offset) / target.scale), "unit": target_name}


def add_to_shopping_list(items: list[str]) -> dict[str, Any]:
    """Add items to the shopping list."""
    names = _items(items)
    with home.opened() as state:
        state.shopping.extend(names)
    return {"added": names}


def remove_from_shopping_list(items: list[str]) -> dict[str, Any]:
    """Take items off the shopping list."""
    names = _items(items)
    with home.opened() as state:
        if missing := [name for name in names if name not in state.shopping]:
            raise ValueError(f"not on the list: {', '.join(missing)}")
        for name in names:
            state.shopping.remove(name)
    return {"removed": names}


def read_shopping_list() -> dict[str, Any]:
    """Read out the shopping list."""
    with home.opened() as state:
        return {"items": list(dict.fromkeys(state.shopping))}


def get_weather(city: str, day: str | None = None) -> dict[str, Any]:
    """Get the weather in a city on a day."""
    name = _name(city).title()
    if name not in tables.CITIES:
        raise ValueError(f"unknown city: {city}")
    temperature, conditions = tables.CITIES[name]
    return {
        "city": name,
        "day": _day(day),
        "temperature": temperature,
        "unit": "fahrenheit",
        "conditions": conditions,
    }


def get_score(team: str, day: str | None = None) -> dict[str, Any]:
    """Get the score of a sports team's game on a day."""
    names = tables.teams_called(_name(team))
    if len(names) != 1:
        raise ValueError(f"{team} could be {' or '.join(names)}" if names else f"unknown team: {team}")
    game = tables.TEAMS[names[0]]
    return {
        "team": names[0],
        "day": _day(day),
        "opponent": game.opponent,
        "outcome": "won" if game.scored > game.conceded else "lost",
        "score": f"{game.scored}-{game.conceded}",
    }


def _running(state: home.Home, label: str | None) -> list[home.Timer]:
    state.timers[:] = [timer for timer in state.timers if timer.ends > time.monotonic()]
    return [timer for timer in state.timers if not label or timer.label == _name(label)]


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError(f"not a usable number: {value}")
    return number


def _tidy(number: float) -> float:
    """Drop the noise of binary fractions, and the `.0` of a whole number."""
    rounded = round(_number(number), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _name(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"not a name: {text!r}")
    return " ".join(text.lower().split())


def _items(items: object) -> list[str]:
    if not isinstance(items, list) or not items:
        raise ValueError("items must be a list of one or more names")
    return list(dict.fromkeys(_name(item) for item in items))


def _unit(text: str) -> str:
    if name := tables.UNIT_NAMES.get(_name(text).removeprefix("degrees ")):
        return name
    raise ValueError(f"unknown unit: {text}")


def _day(text: str | None) -> str:
    if text is None:
        return datetime.datetime.now().astimezone().date().isoformat()
    try:
        return datetime.date.fromisoformat(text).isoformat()
    except (TypeError, ValueError):
        raise ValueError(f"not a date in the form YYYY-MM-DD: {text}") from None
