"""Word a reply from whatever the tools gave back."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from callsheet_sample.conversation import Result
from callsheet_sample.outcomes import read_outcome
from callsheet_sample.tables import UNITS


class _Wording(NamedTuple):
    attempt: str  # Follows "I couldn't".
    opening: str  # Made from the arguments alone. For an action it is the whole confirmation.
    fields: frozenset[str] = frozenset()  # What the sample's own tool returns, which `full` words.
    full: str = ""
    acts: bool = False


_WORDINGS = {
    "set_timer": _Wording(
        "set the timer",
        "{label} timer set for {duration_seconds}",
        frozenset({"duration_seconds", "label"}),
        acts=True,
    ),
    "cancel_timer": _Wording(
        "cancel the timer", "{label} timer cancelled", frozenset({"cancelled", "label"}), acts=True
    ),
    "check_timers": _Wording("check the timers", "Your timers", frozenset({"timers"}), "{timers}"),
    "calculate": _Wording(
        "work that out",
        "{num1} {operation} {num2}",
        frozenset({"result"}),
        "{num1} {operation} {num2} is {result}",
    ),
    "convert_measurement": _Wording(
        "convert that",
        "{value} {from_unit} in {to_unit}",
        frozenset({"result", "unit"}),
        "{value} {from_unit} is {result} {unit}",
    ),
    "add_to_shopping_list": _Wording(
        "add that",
        "Added {items} to your shopping list",
        frozenset({"added"}),
        "Added {added} to your shopping list",
        acts=True,
    ),
    "remove_from_shopping_list": _Wording(
        "remove that",
        "Removed {items} from your shopping list",
        frozenset({"removed"}),
        "Removed {removed} from your shopping list",
        acts=True,
    ),
    "read_shopping_list": _Wording(
        "read the shopping list", "Your shopping list", frozenset({"items"}), "Your shopping list has {items}"
    ),
    "get_weather": _Wording(
        "get the weather",
        "The weather in {city} {day}",
        frozenset({"city", "day", "temperature", "unit", "conditions"}),
        "The weather in {city} {day}: {conditions} and {temperature} degrees {unit}",
    ),
    "get_score": _Wording(
        "get the score",
        "The {team} game {day}",
        frozenset({"team", "day", "opponent", "outcome", "score"}),
        "The {team} {outcome} {score} against the {opponent} {day}",
    ),
}
_UNKNOWN_TOOL = _Wording("do that", "Done", acts=True)
_OPERATIONS = {"add": "plus", "subtract": "minus", "multiply": "times", "divide": "divided by"}
_SINGULARS = {name: unit.aliases[0] for name, unit in UNITS.items() if unit.kind != "temperature"}
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


def word_reply(results: Sequence[Result], today: date) -> str:
    sentences = (" ".join(_sentence(result, today).split()).rstrip(".") for result in results)
    return " ".join(f"{sentence[:1].upper()}{sentence[1:]}." for sentence in sentences)


def _sentence(result: Result, today: date) -> str:
    wording = _WORDINGS.get(result.call.name, _UNKNOWN_TOOL)
    outcome = read_outcome(result.output)
    arguments, data = result.call.arguments, outcome.data
    if outcome.error:
        return f"Sorry, I couldn't {wording.attempt}: {outcome.error}"
    opening = _fill(wording.opening, arguments, today)
    if data is None:
        return opening if wording.acts else f"{opening}: I got no details back"
    if isinstance(data, dict) and data.keys() == wording.fields and data.get("cancelled", True):
        if result.call.name == "read_shopping_list" and not data["items"]:
            return "Your shopping list is empty"
        return _fill(wording.full or wording.opening, {**arguments, **data}, today)
    return f"{opening}: {_say(data, today)}"


def _fill(template: str, values: Mapping[str, Any], today: date) -> str:
    said = {key: _say_field(key, value, today) for key, value in values.items()}
    for amount, unit in (("value", "from_unit"), ("result", "unit")):
        if values.get(amount) == 1 and said.get(unit) in _SINGULARS:
            said[unit] = _SINGULARS[said[unit]]
    return template.format_map(defaultdict(str, said))


def _say_field(key: str, value: Any, today: date) -> str:
    with contextlib.suppress(TypeError, ValueError, KeyError, OverflowError):  # Then it is said plainly.
        if key.endswith("_seconds"):
            return _say_duration(round(value))
        if key == "day":
            return _NEAR_DAYS.get((date.fromisoformat(value) - today).days, f"on {value}")
        if key == "operation":
            return _OPERATIONS[value]
        if key == "timers":
            return _join([_say_timer(timer) for timer in value]) or "no timers are running"
    return _say(value, today)


def _say(value: Any, today: date) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.2f}".rstrip("0").rstrip(".")
        case list():
            return _join([_say(item, today) for item in value]) or "nothing"
        case dict():
            return ", ".join(
                f"{key.removesuffix('_seconds').replace('_', ' ')} {_say_field(key, item, today)}"
                for key, item in value.items()
                if item is not None
            )
    return str(value)


def _say_timer(timer: Any) -> str:
    left = _say_duration(round(timer["remaining_seconds"]))
    return f"the {timer['label'] or ''} timer has {left} left"


def _say_duration(seconds: int) -> str:
    counts = {"hour": seconds // 3600, "minute": seconds // 60 % 60, "second": seconds % 60}
    parts = [f"{count} {unit}{'' if count == 1 else 's'}" for unit, count in counts.items() if count]
    return _join(parts) or "0 seconds"


def _join(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
