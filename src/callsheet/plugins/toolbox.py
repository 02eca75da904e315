"""The interface of a toolbox, which really runs the tools of a suite that has `execute:`."""

from abc import ABC, abstractmethod
from typing import Any

from callsheet.model.case import Tool


class ToolError(Exception):
    """The tool ran and failed. Its message goes back to the assistant."""


class Toolbox(ABC):
    """Each kind's module has `open_toolbox(address, folder, config)`, an async context manager.

    `folder` is the suite's, for relative paths. A bad address is a UsageError; a dead server, an OutageError.
    """

    tools: tuple[Tool, ...] = ()  # Offered when the suite has no `tools`.

    @abstractmethod
    async def call(self, name: str, args: dict[str, Any]) -> Any:
        """The tool's result as plain data. Raises ToolError, or OutageError(rule="tool-server").

        The runner holds the time limit, and cancels this when it passes.
        """

    def has_own(self, name: str) -> bool:
        """False only where it is known that there is no such tool."""
        return not self.tools or any(each.name == name for each in self.tools)
