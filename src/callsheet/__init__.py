"""Callsheet: a test harness for voice and chat assistants.

The names in `__all__` are the public API. Each loads on first use, since pytest imports this on every start.
"""

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from callsheet.conversations.api.library import read_results, run
    from callsheet.conversations.api.matching import matching
    from callsheet.model.errors import CallsheetError
    from callsheet.model.results import Result, Run
    from callsheet.runs.analysis.exit_code import exit_code

__all__ = ["CallsheetError", "Result", "Run", "exit_code", "matching", "read_results", "run"]

_HOMES = {
    "CallsheetError": "model.errors",
    "Result": "model.results",
    "Run": "model.results",
    "exit_code": "runs.analysis.exit_code",
    "matching": "conversations.api.matching",
    "read_results": "conversations.api.library",
    "run": "conversations.api.library",
}

if not TYPE_CHECKING:  # Type checkers would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'callsheet' has no attribute '{name}'")
        from importlib import import_module

        return getattr(import_module(f"callsheet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
