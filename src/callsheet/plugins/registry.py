"""Finds one kind of thing, such as targets or reports, by name, and imports it only when it is used."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Generic, TypeVar

from callsheet.model.errors import UsageError
from callsheet.support.text import did_you_mean, excerpt

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    """The names of one kind of thing, each with the place of its code: "module:attribute" or "module".

    `noun` is what messages call one of them, and `requires` lists the attributes that each must have.
    Other packages add names through `entry_point_group`, but cannot replace a built-in.

    A half-finished built-in is an ImportError: here if its module is missing, and otherwise when it loads.
    """

    def __init__(
        self,
        noun: str,
        builtins: Mapping[str, str],
        *,
        entry_point_group: str | None = None,
        requires: Sequence[str] = (),
    ) -> None:
        self.noun = noun
        self._builtins = dict(builtins)
        self._entry_point_group = entry_point_group
        self._requires = requires
        for name, place in builtins.items():
            module = place.partition(":")[0]
            if not _module_exists(module):
                raise ImportError(f'the {noun} "{name}" is unfinished: there is no module {module}')

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self._builtins or name in self._installed)

    def names(self) -> list[str]:
        """The built-ins in their order, and then what other packages add. Nothing is loaded."""
        return list(dict.fromkeys([*self._builtins, *sorted(self._installed)]))

    def load(self, name: str) -> Entry:
        """What `name` stands for. An unknown name, or a broken one of another package, is a UsageError."""
        if name in self._builtins:
            return self._load_builtin(name)
        if name in self._installed:
            return self._load_installed(name)
        raise UsageError(f'unknown {self.noun} "{name}"', hint=did_you_mean(name, self.names()))

    def _load_builtin(self, name: str) -> Entry:
        place = self._builtins[name]
        try:
            return self._complete(resolve_name(place), place)
        except AttributeError as error:
            raise ImportError(f'the {self.noun} "{name}" is unfinished: {error}') from error

    def _load_installed(self, name: str) -> Entry:
        point, *rivals = self._installed[name]
        packages = " and ".join(sorted(each.dist.name for each in (point, *rivals) if each.dist))
        if rivals:
            message = f'the {self.noun} "{name}" is offered by {packages}'
            raise UsageError(message, hint="uninstall all but one")
        try:
            return self._complete(point.load(), point.value)
        except (Exception, SystemExit) as error:  # Importing runs the package's own code.
            reason = excerpt(f"{type(error).__name__}: {error}")
            message = f'the {self.noun} "{name}" cannot be loaded: {reason}'
            raise UsageError(message, hint=f"update or reinstall the package {packages}") from error

    def _complete(self, entry: Entry, place: str) -> Entry:
        for attribute in self._requires:
            if not hasattr(entry, attribute):
                raise AttributeError(f"{place} has no `{attribute}`")
        return entry

    @cached_property
    def _installed(self) -> dict[str, list["EntryPoint"]]:
        """Read late, since it opens a file of every installed package."""
        if self._entry_point_group is None:
            return {}
        from importlib.metadata import entry_points

        by_name: dict[str, list[EntryPoint]] = {}
        for point in entry_points(group=self._entry_point_group):
            by_name.setdefault(point.name, []).append(point)
        return by_name


def _module_exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # Its package is missing too.
        return False
