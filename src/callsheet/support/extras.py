"""Optional dependencies."""

from importlib.util import find_spec

from callsheet.model.errors import UsageError


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install `extra` unless all of its `modules` are there."""
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(
                f'this needs the "{extra}" extra, and {module} is not installed',
                hint=f'in the callsheet checkout, run: pip install ".[{extra}]"',
            )
