"""Filling in `{port}`, `{auth.url}` and `${NAME}`. Other braces, such as those of awk, stay as they are."""

import re
import shlex
from collections.abc import Callable, Mapping

_PLACEHOLDER = r"(?<!\$)\{(?P<name>[\w.-]+)\}"
_IN_COMMAND = re.compile(rf"""(?P<quote>["']?){_PLACEHOLDER}(?P=quote)""")
_IN_VALUE = re.compile(rf"\$\{{(?P<variable>\w+)\}}|{_PLACEHOLDER}")
_ADDRESS = re.compile(r"(?<!\$)\{([\w-]+)\.(?:url|host|port)\}")


def services_named_in(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def fill_command(command: str, values: Mapping[str, str]) -> str:
    """A value is one word to the shell, whether or not its placeholder has quotes around it."""

    def replace(match: re.Match[str]) -> str:
        if (value := values.get(match["name"])) is None:
            return match[0]
        quoted = shlex.quote(value)
        return f"{match['quote']}{value}{match['quote']}" if quoted == value else quoted

    return _IN_COMMAND.sub(replace, command)


def fill_value(text: str, values: Mapping[str, str], variable: Callable[[str], str]) -> str:
    """In one pass, so that what is filled in is never read as a template itself."""
    return _IN_VALUE.sub(
        lambda match: (
            variable(match["variable"]) if match["variable"] else values.get(match["name"], match[0])
        ),
        text,
    )
