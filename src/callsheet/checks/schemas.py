"""Whether arguments keep to their tool's schema."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec

from callsheet.model.case import Tool
from callsheet.support.text import excerpt

Validate = Callable[[dict[str, Any]], str | None]


def validator_for(tool: Tool) -> Validate:
    """A function that gives the first way in which arguments break the schema, or None."""
    return _validator(msgspec.json.encode(tool.parameters))


@lru_cache(maxsize=4096)
def _validator(encoded_schema: bytes) -> Validate:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = msgspec.json.decode(encoded_schema)
    # With no registry of its own, it would fetch a remote `$ref`.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())

    def validate(args: dict[str, Any]) -> str | None:
        try:
            error = next(validator.iter_errors(args), None)
        except Exception as problem:  # A faulty schema can fail in any way at all.
            return f"the schema cannot be applied: {excerpt(str(problem), 120)}"
        if error is None:
            return None
        path = ".".join(map(str, error.absolute_path))
        return excerpt(f"{path}: {error.message}" if path else error.message)

    return validate
