"""Reads lists of tools as OpenAI, MCP, Anthropic and Gemini write them, and gives each in OpenAI's shape."""

from collections.abc import Iterator
from typing import Any

from callsheet.conversations.suites import fields
from callsheet.conversations.suites.gemini_schema import json_schema_of
from callsheet.conversations.suites.keys import TURN_STARTERS
from callsheet.model.case import Tool
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Source

SHAPE_HINT = "write each as {name, description, parameters}, or as MCP, Anthropic or Gemini list them"

_GEMINI_LISTS = ("function_declarations", "functionDeclarations")
_OTHER_SCHEMA_KEYS = ("inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema")


def looks_like_tool(item: object) -> bool:
    if not isinstance(item, dict) or item.keys() & {*TURN_STARTERS, "turns", "tool", "reply", "question"}:
        return False
    return bool(item.keys() & {"function", *_GEMINI_LISTS}) or (
        "name" in item and bool(item.keys() & {"parameters", "description", "type", *_OTHER_SCHEMA_KEYS})
    )


def holds_only_tools(top: dict[str, Any]) -> bool:
    """Whether a file with these top-level keys is a tools file."""
    if "cases" in top:
        return False
    if "jsonrpc" in top or top.keys() & _GEMINI_LISTS:
        return bool(list_in(top))
    return top.keys() - {"nextCursor", "_meta"} == {"tools"}


def list_in(document: Any) -> list[Any]:
    """The list that a tools file holds, perhaps inside a request or a JSON-RPC reply. Empty if none."""
    for wrapper in ("result", "tools"):
        if isinstance(document, dict) and wrapper in document:
            document = document[wrapper]
    if isinstance(document, dict) and document.keys() & _GEMINI_LISTS:
        return [document]
    return document if isinstance(document, list) else []


def read_tools(source: Source, listed: list[Any]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for owner, index in _entries(source, listed):
        spec = owner[index]
        function = spec.get("function", spec) if isinstance(spec, dict) else None
        if not isinstance(function, dict) or not isinstance(name := function.get("name"), str) or not name:
            raise _nameless(source, owner, index)
        if name in tools:
            raise source.error(f'duplicate tool "{name}"', function, "name", hint="keep one of them")
        if function is spec:
            tools[name] = _from_function(source, function, is_geminis=owner is not listed)
        else:
            _check_schema(source, function, "parameters", misplaced=_OTHER_SCHEMA_KEYS)
            tools[name] = Tool(name, {"type": "function"} | spec)
    return tools


def _entries(source: Source, listed: list[Any]) -> Iterator[tuple[list[Any], int]]:
    """Where each tool stands. One of Gemini's items holds a list of them."""
    for index, item in enumerate(listed):
        key = next(
            (each for each in _GEMINI_LISTS if isinstance(item, dict) and item.get(each) is not None), None
        )
        if key is None:
            yield listed, index
        elif isinstance(item[key], list):
            yield from ((item[key], inner) for inner in range(len(item[key])))
        else:
            raise fields.wrong(source, item, key, "a list")


def _nameless(source: Source, owner: list[Any], index: int) -> UsageError:
    item = owner[index]
    if isinstance(item, dict) and not item.keys() & {"function", "description", "parameters"}:
        kind = item.get("type") or next((key for key, value in item.items() if value == {}), None)
        if isinstance(kind, str) and kind != "function":
            hint = "remove it: only functions can be offered"
            return source.error(f'"{kind}" is a tool that the provider runs itself', owner, index, hint=hint)
    return source.error("a tool needs a name", owner, index, hint=SHAPE_HINT)


def _from_function(source: Source, function: dict[str, Any], *, is_geminis: bool) -> Tool:
    """A tool of which only the function was written."""
    name = function["name"]
    keys = [key for key in ("parameters", *_OTHER_SCHEMA_KEYS) if function.get(key) is not None]
    if len(keys) > 1:
        message = f'{name} has two schemas, "{keys[0]}" and "{keys[1]}"'
        raise source.error(message, function, keys[1], hint="keep one of them")
    key = keys[0] if keys else "parameters"
    _check_schema(source, function, key)
    schema = function.get(key) or {"type": "object", "properties": {}}
    if key == "parameters":
        if not is_geminis and schema.get("type") != "OBJECT":  # OpenAI's own, which is sent as it stands.
            own = {each: value for each, value in function.items() if each != "type"}
            return Tool(name, {"type": "function", "function": own})
        schema = json_schema_of(schema)
    # Their other keys, such as `annotations` and `cache_control`, would be refused by other servers.
    return Tool.of(name, function.get("description") or "", schema)


def _check_schema(
    source: Source, function: dict[str, Any], key: str, misplaced: tuple[str, ...] = ()
) -> None:
    for stray in ("properties", *misplaced):
        if stray in function:
            raise source.error(
                f'unknown key "{stray}"', function, stray, hint=f'the schema goes under "{key}"'
            )
    if function.get(key) is not None:
        schema = fields.mapping(source, function, key)
        if "properties" in schema:
            fields.mapping(source, schema, "properties")
