"""Turns the schema of a Gemini function, which is a dialect of OpenAPI's, into JSON Schema."""

from contextlib import suppress
from typing import Any

import msgspec

_COUNTS = {
    f"{bound}_{what}": f"{bound}{what.title()}"
    for bound in ("min", "max")
    for what in ("items", "length", "properties")
}
_KEYWORDS = _COUNTS | {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "ref": "$ref",
    "defs": "$defs",
}
_LEFT_OUT = ("nullable", "propertyOrdering", "property_ordering")


def json_schema_of(written: Any) -> Any:
    """Takes the REST API's spelling and the Python SDK's, which writes null for all that is unset."""
    if isinstance(written, list):
        return [json_schema_of(each) for each in written]
    if not isinstance(written, dict):
        return written
    given: dict[str, Any] = written
    schema = {
        _KEYWORDS.get(key, key): _value_of(_KEYWORDS.get(key, key), value)
        for key, value in given.items()
        if value is not None and key not in _LEFT_OUT and value != "TYPE_UNSPECIFIED"
    }
    if schema.get("format") == "enum":
        del schema["format"]
    if isinstance(schema.get("enum"), list) and schema.get("type") in ("integer", "number"):
        schema["enum"] = [_number(each) for each in schema["enum"]]
    return _or_null(schema) if written.get("nullable") is True else schema


def _value_of(keyword: str, value: Any) -> Any:
    if keyword in ("properties", "$defs") and isinstance(value, dict):
        return {name: json_schema_of(each) for name, each in value.items()}
    if keyword in ("items", "anyOf", "additionalProperties"):
        return json_schema_of(value)
    if keyword == "type" and isinstance(value, str):
        return value.lower()
    if keyword == "$ref" and isinstance(value, str):
        return value.replace("#/defs/", "#/$defs/")
    return _number(value) if keyword in _COUNTS.values() else value


def _number(value: Any) -> Any:
    """Gemini writes counts, and the members of every enum, as text."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, int | float, strict=False)
    return value


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(schema.get("type"), str):
        return {"anyOf": [schema, {"type": "null"}]}
    members = {"enum": [*schema["enum"], None]} if isinstance(schema.get("enum"), list) else {}
    return schema | {"type": [schema["type"], "null"]} | members
