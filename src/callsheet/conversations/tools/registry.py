"""Opens the toolbox that a suite's `execute: KIND:ADDRESS` names."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from callsheet.plugins.registry import Registry
from callsheet.plugins.toolbox import Toolbox
from callsheet.support.config import Config
from callsheet.support.secret_sources import hide_in_command

TOOLBOXES: Registry[Callable[[str, Path, Config], AbstractAsyncContextManager[Toolbox]]] = Registry(
    "toolbox",
    {
        "python": "callsheet.conversations.tools.python:open_toolbox",
        "atoms": "callsheet.atoms.toolbox:open_toolbox",
        "mcp": "callsheet.conversations.tools.mcp:open_toolbox",
    },
)


def open_toolbox(execute: str, folder: Path, config: Config) -> AbstractAsyncContextManager[Toolbox]:
    """`folder` is the suite's, for relative paths."""
    hide_in_command(execute)
    kind, _, address = execute.partition(":")
    return TOOLBOXES.load(kind)(address, folder, config)
