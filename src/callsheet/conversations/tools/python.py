"""The toolbox of `execute: python:MODULE`: runs each call as the module's function of that name."""

import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from callsheet.plugins.toolbox import Toolbox, ToolError
from callsheet.support.config import Config
from callsheet.support.generators import call_to_end
from callsheet.support.system_limits import harness_error_in
from callsheet.support.user_code import as_plain_data, describe, import_user_module


@asynccontextmanager
async def open_toolbox(address: str, folder: Path, config: Config) -> AsyncIterator[Toolbox]:
    yield _Functions(import_user_module(address, config.folder, folder))


class _Functions(Toolbox):
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def has_own(self, name: str) -> bool:
        """The assistant picks the name, so it must not reach what the module merely imports."""
        function = getattr(self._module, name, None)
        if name.startswith("_") or not callable(function) or inspect.isclass(function):
            return False
        home = getattr(function, "__module__", None) or ""
        is_listed = name in getattr(self._module, "__all__", ())
        return is_listed or home.partition(".")[0] == self._module.__name__.partition(".")[0]

    async def call(self, name: str, args: dict[str, Any]) -> Any:
        if not self.has_own(name):
            raise ToolError(f'{self._module.__name__} neither defines "{name}" nor lists it in __all__')
        try:
            return await call_to_end(getattr(self._module, name), as_plain_data, **args)
        except Exception as error:
            raise harness_error_in(error) or ToolError(describe(error)) from error
