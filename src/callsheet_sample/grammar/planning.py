"""Turn an utterance, and what was said before it, into requests for tools."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from callsheet_sample.conversation import Question
from callsheet_sample.grammar import entities
from callsheet_sample.grammar.parsing import Match, guess_tool, parse, without_courtesy
from callsheet_sample.grammar.slots import read_slots
from callsheet_sample.grammar.text import normalise
from callsheet_sample.tables import UNITS, teams_called
from callsheet_sample.toolbox import required_parameters

LONGEST_UTTERANCE = 300

PREVIOUS = object()
"""Stands for the number, or the unit, that the call before gave."""

_SMALL_TALK = {
    "greeting": "Hello! Tell me what you need.",
    "wellbeing": "I'm doing well, thank you.",
    "thanks": "You're welcome.",
    "farewell": "Goodbye!",
    "never_mind": "Okay, never mind.",
    "identity": "I'm the sample assistant. I do timers, arithmetic, units, shopping, weather and scores.",
    "joke": "I told my timer a joke. It took a second.",
}
_QUESTIONS = {
    "duration_seconds": "How long should the timer run?",
    "num1": "Which numbers should I use?",
    "num2": "What is the second number?",
    "operation": "Should I add, subtract, multiply or divide?",
    "value": "What amount should I convert?",
    "from_unit": "Which unit is that in?",
    "to_unit": "Which unit should I convert it to?",
    "items": "Which items?",
    "city": "For which city?",
    "team": "Which team?",
}
_FOLLOW_UP = re.compile(r"^(?:and|also|what about|how about|no , |i meant)\b|\b(?:too|as well|instead)$")
_PRONOUNS = (["it"], ["that"], ["them"], ["those"])


@dataclass(frozen=True, slots=True)
class Request:
    """A call in the making: slots may be missing or `PREVIOUS`, and a day is still in words."""

    tool: str
    slots: Mapping[str, Any]

    @property
    def question(self) -> Question | None:
        for parameter in required_parameters(self.tool):
            if parameter not in self.slots:
                return Question(_QUESTIONS[parameter], parameter)
        teams = teams_called(self.slots.get("team", ""))
        if len(teams) > 1:
            return Question(f"Which team do you mean: the {' or the '.join(teams)}?", "team", tuple(teams))
        return None

    def filled(self, slots: Mapping[str, Any]) -> "Request":
        return Request(self.tool, {**self.slots, **slots})


@dataclass(frozen=True, slots=True)
class Plan:
    requests: tuple[Request, ...] = ()
    remark: str = "Sorry, I can't help with that."  # The reply when there is no request.

    @property
    def question(self) -> Question | None:
        return next((request.question for request in self.requests if request.question), None)


@dataclass(slots=True)
class Memory:
    requests: list[Request] = field(default_factory=list)
    waiting: Plan | None = None  # The plan that the last question was about.
    number: float | None = None
    unit: str | None = None

    def recall(self, slot: str, *tools: str) -> dict[str, Any]:
        """The slot as the latest request to one of `tools` had it."""
        latest = next((request for request in reversed(self.requests) if request.tool in tools), None)
        return {slot: latest.slots[slot]} if latest and slot in latest.slots else {}


def make_plan(utterance: str, memory: Memory) -> Plan:
    if len(utterance) > LONGEST_UTTERANCE:
        return Plan(remark=f"Sorry, that is too long for me. Keep it to {LONGEST_UTTERANCE} characters.")
    text = normalise(utterance)
    matches = parse(text)
    if memory.waiting and _could_be_answer(matches, memory.waiting):
        answered = _answer(without_courtesy(text), memory.waiting)
        if answered != memory.waiting or not (matches or guess_tool(text)):
            return answered
    if matches:
        return _from_matches(matches, memory)
    if follow_up := _follow_up(text, memory):
        return follow_up
    if tool := guess_tool(text):
        return Plan((Request(tool, read_slots(tool, text, {}, names=False)),))
    return Plan()


def _could_be_answer(matches: tuple[Match, ...], waiting: Plan) -> bool:
    """A whole new request is not an answer, but "times 4" may be."""
    if not matches:
        return True
    partial = matches[0].intent == "calculate" and "num1" not in matches[0].slots
    return partial and waiting.requests[0].tool == "calculate"


def _answer(text: str, waiting: Plan) -> Plan:
    requests = list(waiting.requests)
    index, request = next((index, request) for index, request in enumerate(requests) if request.question)
    if request.tool == "set_timer" and re.fullmatch(r"[\d.]+", text):
        text += " minutes"
    requests[index] = request.filled(read_slots(request.tool, text, request.slots, names=True))
    return Plan(tuple(requests))


def _follow_up(text: str, memory: Memory) -> Plan | None:
    """The last request again with something changed: "and tomorrow?", "what about Boston"."""
    if not memory.requests:
        return None
    last, then = memory.requests[-1], []
    marked = _FOLLOW_UP.search(text) is not None
    if not marked and len(text.split()) > 2:
        return None
    text = without_courtesy(text)
    units = entities.units(text)
    if last.tool in ("get_weather", "calculate") and units:
        return _from_matches((Match("convert_measurement", {"to_unit": units[-1][1]}),), memory)
    chained = last.slots.get("value") is PREVIOUS and len(memory.requests) > 1
    if chained and not units and memory.requests[-2].tool == "get_weather":
        last, then = memory.requests[-2], [last]
    slots = read_slots(last.tool, text, last.slots, names=marked)
    if not slots:
        return None
    if last.tool == "convert_measurement" and "value" not in slots and last.slots["value"] is PREVIOUS:
        slots["from_unit"] = PREVIOUS
    return Plan((last.filled(slots), *then))


def _from_matches(matches: tuple[Match, ...], memory: Memory) -> Plan:
    requests: list[Request] = []
    for match in matches:
        if match.intent in _SMALL_TALK:
            continue
        # The second half of an utterance may refer to the first: "6 times 7, then double that".
        seen = Memory([*memory.requests, *requests], None, 0 if requests else memory.number, memory.unit)
        requests += _requests(match.intent, dict(match.slots), seen)
    if requests:
        return Plan(tuple(requests))
    return Plan(remark=_SMALL_TALK.get(matches[-1].intent, "Sorry, I don't know what that refers to."))


def _requests(intent: str, slots: dict[str, Any], memory: Memory) -> list[Request]:
    match intent:
        case "set_timer" | "change_timer" | "cancel_timer" | "check_timers":
            return _timers(intent, slots, memory)
        case "add_to_shopping_list" | "add_more" | "remove_from_shopping_list":
            if slots.get("items") in _PRONOUNS:
                slots = memory.recall("items", "add_to_shopping_list", "remove_from_shopping_list")
            return [Request("add_to_shopping_list" if intent == "add_more" else intent, slots)]
        case "undo":
            return _undo(memory)
        case "calculate":
            if "percent" in slots:
                slots["num2"] = slots.pop("percent") / 100
            known = memory.number is not None and "operation" in slots
            return [Request(intent, ({"num1": PREVIOUS} if known else {}) | slots)]
        case "convert_measurement":
            return [_conversion(slots, memory)]
        case "get_weather":
            return _weather(slots, memory)
        case "get_score":
            return _scores(slots, memory)
    return [Request(intent, slots)]


def _timers(intent: str, slots: dict[str, Any], memory: Memory) -> list[Request]:
    label = {"label": slots["label"]} if "label" in slots else {}
    duration = {"duration_seconds": slots["duration"]} if "duration" in slots else {}
    if intent == "change_timer":
        label = memory.recall("label", "set_timer")
        return [Request("cancel_timer", label), Request("set_timer", duration | label)]
    return [Request(intent, duration | label if intent == "set_timer" else label)]


def _undo(memory: Memory) -> list[Request]:
    for request in reversed(memory.requests):
        if request.tool in ("set_timer", "check_timers"):
            asked_about = memory.recall("label", request.tool)
            return [Request("cancel_timer", asked_about or memory.recall("label", "set_timer"))]
        if request.tool == "add_to_shopping_list":
            return [Request("remove_from_shopping_list", request.slots)]
    return []


def _conversion(slots: dict[str, Any], memory: Memory) -> Request:
    for unknown, key in (("other_source", "from_unit"), ("other_unit", "to_unit")):
        if unknown in slots:
            slots[key] = slots.pop(unknown)
    if "from_unit" in slots:
        slots = {"value": 1} | slots  # "how many feet in a mile"
    elif "value" not in slots and memory.number is not None:
        slots = {"value": PREVIOUS, "from_unit": PREVIOUS} | slots
    return Request("convert_measurement", slots)


def _weather(slots: dict[str, Any], memory: Memory) -> list[Request]:
    unit = slots.pop("to_unit", "fahrenheit")
    cities = [{"city": entities.known_city(city) or city.title()} for city in _names(slots.pop("city", ""))]
    requests = [
        Request("get_weather", city | slots) for city in cities or [memory.recall("city", "get_weather")]
    ]
    if unit != "fahrenheit" and UNITS[unit].kind == "temperature":
        conversion = Request(
            "convert_measurement", {"value": PREVIOUS, "from_unit": PREVIOUS, "to_unit": unit}
        )
        return [step for request in requests for step in (request, conversion)]
    return requests


def _scores(slots: dict[str, Any], memory: Memory) -> list[Request]:
    names = [name for name in _names(slots.pop("team", "")) if name != "they"]
    earlier = memory.recall("team", "get_score")
    teams = []
    for name in names:
        options = teams_called(entities.known_team(name) or name)
        if len(options) > 1 and earlier.get("team") in options:
            teams.append(earlier)  # Which Panthers has been settled already.
        else:
            teams.append(
                {"team": options[0] if len(options) == 1 else entities.known_team(name) or name.title()}
            )
    return [Request("get_score", team | slots) for team in teams or [earlier]]


def _names(text: str) -> list[str]:
    return [name.removeprefix("in ") for name in entities.items(text)]
