"""Fills in the `{placeholders}` of the `http` target's requests. What fills one is never expanded again."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec

from callsheet.conversations.targets.http_paths import MISSING, follow
from callsheet.model.errors import OutageError
from callsheet.support.text import did_you_mean

NAMES = ("utterance", "conversation_id", "session", "messages", "context", "system", "language")

_NAME = r"[A-Za-z_]\w*(?:\.[\w-]+)*"
_PLACEHOLDER = re.compile(rf"\{{(?P<literal>\{{{_NAME}\}})\}}|\{{(?P<name>{_NAME})\}}")


def placeholders(template: Any) -> Iterator[str]:
    """The names that `template` uses, at any depth. `{{name}}` is the text "{name}", and is not one."""
    if isinstance(template, str):
        yield from (match["name"] for match in _PLACEHOLDER.finditer(template) if match["name"])
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from placeholders(item)


def is_known(name: str) -> bool:
    return name in NAMES or name.startswith("context.")


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A placeholder that stands alone keeps its value's type, and its key is left out while it has none."""
    if isinstance(template, dict):
        filled = {key: fill(item, values) for key, item in template.items()}
        return {key: item for key, item in filled.items() if item is not None}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    alone = _PLACEHOLDER.fullmatch(template)
    return _value(alone["name"], values) if alone and alone["name"] else fill_text(template, values)


def fill_text(template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    def replacement(match: re.Match[str]) -> str:
        return match["literal"] or escape(_as_text(_value(match["name"], values)))

    return _PLACEHOLDER.sub(replacement, template)


def with_context(template: Any, context: Mapping[str, Any]) -> Any:
    """`template` with only `{context.NAME}` filled in, which shows the credentials that a case gives."""

    def replacement(match: re.Match[str]) -> str:
        found = follow({"context": context}, match["name"]) if match["name"] else MISSING
        return str(found) if isinstance(found, str | int) else match[0]

    if isinstance(template, dict):
        return {key: with_context(item, context) for key, item in template.items()}
    if isinstance(template, list):
        return [with_context(item, context) for item in template]
    return _PLACEHOLDER.sub(replacement, template) if isinstance(template, str) else template


def _value(name: str, values: Mapping[str, Any]) -> Any:
    found = follow(values, name)
    if found is MISSING:
        key = name.removeprefix("context.")
        hint = did_you_mean(key, values["context"]) if values["context"] else "add `context:` to the suite"
        raise OutageError(f'the request needs "{key}", which the case\'s context lacks', hint=hint)
    return found


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
