"""Loading tools' schemas, and checking the tool and argument names in a suite against them."""

from pathlib import Path
from typing import Any

from callsheet.conversations.suites import fields
from callsheet.conversations.suites.tool_shapes import SHAPE_HINT, list_in, read_tools
from callsheet.model.case import Briefing, Tool
from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.fences import naming_a_fence
from callsheet.support.documents.json_reader import JsonDocument
from callsheet.support.documents.source import MAX_SUITE_BYTES, Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.files import read_text
from callsheet.support.text import did_you_mean

Toolset = dict[str, Tool]
NO_TOOLS: Toolset = {}

_OPEN_ENDED = ("additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf")


class Toolsets:
    """Everything here is keyed by identity, so each entry also holds the object that keeps its id in use."""

    def __init__(self, files: dict[Path, Path]) -> None:
        self._files = files
        self._by_file: dict[Path, Toolset] = {}
        self._by_list: dict[int, tuple[object, Toolset]] = {}
        self._briefings: dict[tuple[int, str | None], tuple[Toolset, Briefing]] = {}
        self._by_hash: dict[str, Briefing] = {}

    def written(self, source: Source, owner: dict[str, Any]) -> Toolset:
        """What `tools:` gives: a list, or a file from the suite's folder."""
        value = owner["tools"]
        if isinstance(value, list):
            if id(value) not in self._by_list:
                self._by_list[id(value)] = (value, read_tools(source, value))
            return self._by_list[id(value)][1]
        if not isinstance(value, str) or not value.strip():
            raise fields.wrong(source, owner, "tools", "a file or a list of function schemas")
        return self.from_file(fields.beside(source, owner, "tools"))

    def from_file(self, path: Path) -> Toolset:
        if path not in self._by_file:
            with naming_a_fence(path):
                self._by_file[path] = _read_file(path)
            self._files.setdefault(path.resolve(), path)
        return self._by_file[path]

    def briefing(self, tools: Toolset, system: str | None) -> Briefing:
        key = (id(tools), system)
        if key not in self._briefings:
            briefing = Briefing.of(tools.values(), system)
            self._briefings[key] = (tools, self._by_hash.setdefault(briefing.id, briefing))
        return self._briefings[key][1]


def _read_file(path: Path) -> Toolset:
    source = Source(path)
    reader = JsonDocument if path.suffix.lower() == ".json" else YamlDocument
    document = reader(read_text(path, limit=MAX_SUITE_BYTES), source).whole()
    if not (tools := read_tools(source, list_in(document))):
        raise UsageError("a tools file must hold a list of tools", where=Location(str(path)), hint=SHAPE_HINT)
    return tools


def check_tool(source: Source, tools: Toolset, name: str, owner: object, key: str) -> None:
    if tools and name not in tools:
        hint = "for no call, write tool: null" if name.lower() == "none" else did_you_mean(name, tools)
        raise source.error(f'unknown tool "{name}"', owner, key, hint=hint)


def check_arguments(source: Source, tool: Tool, args: dict[str, Any]) -> None:
    schema = tool.parameters
    known = schema.get("properties", {})
    for name in args:
        if name not in known:
            is_free_form = bool(schema) and "properties" not in schema
            if not is_free_form and all(schema.get(word, False) is False for word in _OPEN_ENDED):
                message = f'{tool.name} has no argument "{name}"'
                raise source.error(message, args, name, hint=did_you_mean(name, known))
