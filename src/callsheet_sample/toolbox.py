"""The schemas of the sample's tools, and running a call on them."""

import inspect
from collections.abc import Callable
from typing import Any

from callsheet_sample import tools
from callsheet_sample.conversation import Call, Result, Schema
from callsheet_sample.home import Home, living_in

_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(tools, name) for name in tools.__all__}

_PROPERTIES: dict[str, dict[str, Any]] = {
    "duration_seconds": {"type": "integer", "description": "Length in seconds"},
    "label": {"type": "string", "description": "The timer's name, such as pasta"},
    "num1": {"type": "number"},
    "num2": {"type": "number"},
    "operation": {"type": "string", "enum": ["add", "subtract", "multiply", "divide"]},
    "value": {"type": "number"},
    "from_unit": {"type": "string", "description": "Such as miles, cups or fahrenheit"},
    "to_unit": {"type": "string", "description": "Such as kilometers, liters or celsius"},
    "items": {"type": "array", "items": {"type": "string"}},
    "city": {"type": "string"},
    "team": {"type": "string", "description": "Full name, such as Chicago Bulls"},
    "day": {"type": "string", "format": "date", "description": "YYYY-MM-DD; today if left out"},
}


PARAMETERS = {name: inspect.signature(function).parameters for name, function in _FUNCTIONS.items()}


def required_parameters(tool: str) -> list[str]:
    return [name for name, parameter in PARAMETERS[tool].items() if parameter.default is parameter.empty]


def _schema(name: str, function: Callable[..., Any]) -> Schema:
    parameters = {
        "type": "object",
        "properties": {key: _PROPERTIES[key] for key in PARAMETERS[name]},
        "required": required_parameters(name),
    }
    return {
        "type": "function",
        "function": {"name": name, "description": function.__doc__, "parameters": parameters},
    }


SCHEMAS = tuple(_schema(name, function) for name, function in _FUNCTIONS.items())


def run_call(call: Call, home: Home) -> Result:
    """Run one call on `home`. A refusal becomes the result `{"error": TEXT}`."""
    if call.name not in _FUNCTIONS:
        return Result(call, {"error": f"unknown tool: {call.name}"})
    try:
        with living_in(home):
            return Result(call, _FUNCTIONS[call.name](**call.arguments))
    except (TypeError, ValueError) as error:
        return Result(call, {"error": str(error)})
