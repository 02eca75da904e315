"""The JSON Schema of a suite, for editors, drawn from the tables of keys and of matchers."""

from typing import Any

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites import keys
from callsheet.conversations.suites.fields import FORMAT_VERSION
from callsheet.conversations.suites.key import Key


def suite_schema() -> dict[str, Any]:
    says_something = [{"required": [name]} for name in keys.TURN_STARTERS]
    named_matchers = {name: _described(kind.schema, kind.summary) for name, kind in KINDS.items()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # The draft that editors support best.
        "title": f"Callsheet suite, format_version {FORMAT_VERSION}",
        "if": {"type": "array"},
        "then": keys.SUITE_KEYS["cases"].schema,
        "else": _level(
            keys.SUITE_KEYS, required=["cases"], patternProperties={f"^{keys.EXTENSION_PREFIX}": {}}
        ),
        "definitions": {
            "case": _level(keys.CASE_KEYS, anyOf=[*says_something, {"required": ["turns"]}]),
            "turn": _level(keys.TURN_KEYS, anyOf=says_something),
            "expectation": _level(keys.EXPECTATION_KEYS, minProperties=1),
            "call": _level(keys.CALL_KEYS, required=["tool"]),
            # No type: these rules bind a map or a list, and any other value is a bare one.
            "matcher": {
                "properties": named_matchers,
                "additionalProperties": False,
                "minProperties": 1,
                "items": {"$ref": "#/definitions/matcher"},
            },
        },
    }


def _level(table: dict[str, Key], **rules: Any) -> dict[str, Any]:
    properties = {name: _described(key.schema, key.summary) for name, key in table.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False, **rules}


def _described(schema: dict[str, Any], summary: str) -> dict[str, Any]:
    # Draft 7 ignores whatever stands beside a $ref.
    return {"description": summary, **({"allOf": [schema]} if "$ref" in schema else schema)}
