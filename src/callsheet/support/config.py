"""`callsheet.toml`, `.env`, and the project's folder."""

import io
import operator
import os
import re
import tomllib
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from callsheet.model.errors import Location, UsageError
from callsheet.support import secret_sources, secrets
from callsheet.support.files import read_text
from callsheet.support.text import did_you_mean
from callsheet.support.versions import newer_format

if TYPE_CHECKING:
    from dotenv.parser import Binding

CONFIG_NAME = "callsheet.toml"
SECTIONS = ("format_version", "run", "targets", "gateway", "services", "lanes")
CONFIG_FORMAT = 1

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_Shape = TypeVar("_Shape", bound=msgspec.Struct)


@dataclass(frozen=True)
class Config:
    """The project's callsheet.toml, and the variables of its environment and `.env`."""

    folder: Path  # Where callsheet.toml is, or the working folder when there is none.
    path: Path | None = None
    data: dict[str, Any] = field(default_factory=dict)
    source: str = ""

    @property
    def state_folder(self) -> Path:
        return self.folder / ".callsheet"

    def table(self, *keys: str) -> dict[str, Any]:
        """The table at `keys`, as written, or an empty one."""
        found = self.data
        for depth, key in enumerate(keys, 1):
            found = found.get(key, {})
            if not isinstance(found, dict):
                name = ".".join(keys[:depth])
                raise self.error(f"{name} must be a table", *keys[:depth], hint=f"write it as [{name}]")
        return found

    def section(self, shape: type[_Shape], *keys: str, expand: bool = False) -> _Shape:
        """The table at `keys` as a struct. `expand` fills in `${NAME}`, and hides the table's secrets."""
        table = self.table(*keys)
        known = [each.encode_name for each in msgspec.structs.fields(shape)]
        for key in table:
            if key not in known:
                message = f'unknown key "{key}" in [{".".join(keys)}]'
                raise self.error(message, *keys, key, hint=did_you_mean(key, known))
        if expand:
            table = self._expanded(table, keys)
            secret_sources.hide_in_settings(table)
        try:
            return msgspec.convert(table, shape)
        except msgspec.ValidationError as error:
            problem, _, inner = str(error).partition(" - at `$.")
            inner_keys = re.findall(r"[\w-]+", inner)[:1]
            raise self.error(f"{'.'.join([*keys, *inner_keys])}: {problem}", *keys, *inner_keys) from error

    def error(self, message: str, *keys: str, hint: str | None = None) -> UsageError:
        """An error that points at the line of `keys`, as in `error("…", "services", "auth", "needs")`."""
        return UsageError(message, where=self._locate(keys), hint=hint)

    def variable(self, name: str) -> str | None:
        """From the environment, else `.env`. Empty counts as unset."""
        path = self.folder / ".env"
        if value := os.environ.get(name, "").strip() or read_dotenv(path).get(name):
            return value
        for binding in _bindings(path):
            start = re.match(rf"(\s*)(export\s+)?{re.escape(name)}\b", binding.original.string)
            if binding.error and start:
                where = Location(os.path.relpath(path), binding.original.line + start[1].count("\n"))
                hint = f"write it as {name}=VALUE, and close any quote"
                raise UsageError(f"the line of {name} cannot be read", where=where, hint=hint)
        return None

    def secret(self, name: str) -> str | None:
        """A credential, read as `variable` reads it, and hidden in every output from now on."""
        value = self.variable(name)
        return secrets.register(value) if value else None

    def hide_variables(self) -> None:
        """Hide the credentials of the environment and `.env`, which users' code and its servers may quote."""
        secret_sources.hide_in_environment(os.environ)
        with suppress(UsageError):  # It is reported to a command that needs the file.
            secret_sources.hide_in_dotenv(read_dotenv(self.folder / ".env"))

    def _expanded(self, value: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {key: self._expanded(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item, keys) for item in value]
        return self._filled(value, keys) if isinstance(value, str) else value

    def _filled(self, text: str, keys: tuple[str, ...]) -> str:
        values = {}
        for name in _VARIABLE.findall(text):
            if not (value := self.variable(name)):
                raise self.error(f"{name} is not set", *keys, hint="export it, or put it in .env")
            values[name] = value
        filled = _VARIABLE.sub(lambda match: values[match[1]], text)
        for name, value in values.items():
            secret_sources.hide_substituted(name, value, key=keys[-1], filled=filled)
        return filled

    def _locate(self, keys: tuple[str, ...]) -> Location | None:
        """tomllib keeps no positions, so this finds the line that spells the most of `keys`."""
        if self.path is None:
            return None
        best: tuple[int, int | None] = (0, None)
        table: list[str] = []
        for number, line in enumerate(self.source.split("\n"), 1):
            if header := re.match(r"\s*\[+([^\]]*)\]", line):
                spelled = table = re.findall(r"[\w-]+", header[1])
            else:
                spelled = table + re.findall(r"[\w-]+", line.partition("=")[0] if "=" in line else "")
            shared = sum(takewhile(bool, map(operator.eq, spelled, keys)))
            if shared > best[0]:
                best = (shared, number)
        return Location(os.path.relpath(self.path), best[1])


def read_dotenv(path: Path) -> dict[str, str]:
    values = {each.key: (each.value or "").strip() for each in _bindings(path)}
    return {name: value for name, value in values.items() if name and value}


def _bindings(path: Path) -> list["Binding"]:
    """From the parser itself, since `dotenv_values` prints a warning for a line that it cannot read."""
    if not path.is_file():
        return []
    from dotenv.parser import parse_stream

    return list(parse_stream(io.StringIO(read_text(path))))


def _syntax_hint(line: str) -> str:
    if odd := re.search(r"[^\S \t]|[\u200b\u2060\ufeff]", line.removesuffix("\r")):
        name = unicodedata.name(odd[0], "line ending").lower()
        return f"the line holds a {name} (U+{ord(odd[0]):04X}); type it again with plain spaces and newlines"
    if line.lstrip().startswith("```"):
        return "remove the Markdown fence"
    return 'text needs straight quotes, as in url = "http://127.0.0.1:8080/v1"'


def load_config(start: Path | None = None) -> Config:
    """The nearest callsheet.toml in `start` (the working folder) or above, else an empty one."""
    config = _nearest_config((start or Path.cwd()).resolve())
    config.hide_variables()
    return config


def _nearest_config(start: Path) -> Config:
    path = next((f / CONFIG_NAME for f in (start, *start.parents) if (f / CONFIG_NAME).is_file()), None)
    if path is None:
        return Config(start)
    source = read_text(Path(os.path.relpath(path)))
    try:
        config = Config(path.parent, path, tomllib.loads(source), source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem, *place = re.split(r" \(at line (\d+), column (\d+)\)", str(error))[:3]
        where = Location(os.path.relpath(path), *map(int, place))
        hint = _syntax_hint(source.split("\n")[int(place[0]) - 1] if place else "")
        raise UsageError(f"not valid TOML: {problem}", where=where, hint=hint) from error
    for name in config.data:
        if name not in SECTIONS:
            raise config.error(f'unknown section "{name}"', name, hint=did_you_mean(name, SECTIONS))
    if (version := config.data.get("format_version", CONFIG_FORMAT)) != CONFIG_FORMAT:
        wrong = config.error(f"format_version must be the number {CONFIG_FORMAT}", "format_version")
        is_newer = isinstance(version, int) and version > CONFIG_FORMAT
        raise newer_format(version, CONFIG_FORMAT, wrong.where) if is_newer else wrong
    return config
