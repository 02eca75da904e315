"""Reads the file that a `jarvis` target names in `available_commands`."""

from pathlib import Path
from typing import Any

from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.whole_file import read_document

_SHAPE = "write each as {command_name, description, parameters}; tool schemas go under the suite's `tools`"


def read_commands(path: Path) -> list[dict[str, Any]]:
    """The file holds the list, or a start request with the list in it."""
    document, source = read_document(path)
    commands = document.get("available_commands") if isinstance(document, dict) else document
    if not (commands and isinstance(commands, list)):
        raise UsageError("this file must hold a list of commands", where=Location(str(path)), hint=_SHAPE)
    for index, command in enumerate(commands):
        if not (isinstance(command, dict) and isinstance(command.get("command_name"), str)):
            raise source.error("a command needs a `command_name`", commands, index, hint=_SHAPE)
    return commands
