"""Checks a call's arguments against its tool's JSON Schema."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

import msgspec

from callsheet.conversations.matchers import patterns
from callsheet.model.case import Tool
from callsheet.support.text import excerpt

Validate = Callable[[dict[str, Any]], str | None]

_PLAIN_KEYWORDS = {
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "description",
    "title",
    "default",
    "format",
}
_TYPE_NAMES = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
}


def validator_for(tool: Tool) -> Validate:
    """A function that gives the first way in which arguments break the schema, or None."""
    return _validator(msgspec.json.encode(tool.parameters))


def load_jsonschema() -> None:
    _full_validator(b"{}")


@lru_cache(maxsize=4096)
def _full_validator(encoded_schema: bytes) -> Any:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = msgspec.json.decode(encoded_schema)
    # With no registry of its own, it would fetch a remote `$ref`.
    standard = validators.validator_for(schema, Draft202012Validator)
    return _with_timed_patterns(standard)(schema, registry=Registry())


@cache
def _with_timed_patterns(standard: Any) -> Any:
    """jsonschema's own `pattern` uses `re`, which has no time limit and stops every other thread."""
    from jsonschema import validators

    return validators.extend(standard, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]


def _check_pattern(validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not patterns.search(pattern, [value]):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@lru_cache(maxsize=4096)
def _validator(encoded_schema: bytes) -> Validate:
    schema = msgspec.json.decode(encoded_schema)

    def validate(args: dict[str, Any]) -> str | None:
        try:
            if _plainly_fits(args, schema):
                return None
            error = next(_full_validator(encoded_schema).iter_errors(args), None)
        except Exception as problem:  # A faulty schema can fail in any way at all.
            return f"the schema cannot be applied: {excerpt(str(problem), 120)}"
        if error is None:
            return None
        path = ".".join(map(str, error.absolute_path))
        return excerpt(f"{path}: {error.message}" if path else error.message)

    return validate


def _plainly_fits(value: Any, schema: Any) -> bool:
    """A quick yes for the simple schemas that most tools have. Every no, or doubt, goes to jsonschema."""
    if not (isinstance(schema, dict) and schema.keys() <= _PLAIN_KEYWORDS):
        return False
    if schema.get("type") not in _TYPE_NAMES.get(type(value), ()):
        return False
    if "enum" in schema and not (isinstance(value, str) and value in list(schema["enum"])):
        return False
    if isinstance(value, list):
        return "items" not in schema or all(_plainly_fits(item, schema["items"]) for item in value)
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        given = (_plainly_fits(item, properties[name]) for name, item in value.items() if name in properties)
        return all(name in value for name in schema.get("required", ())) and all(given)
    return True
