"""Copying the user's own objects as JSON data, so that equal worlds compare equal and any change shows."""

import dataclasses
import inspect
import io
import re
import sys
from collections import UserString
from collections.abc import Mapping, MutableSequence, Sequence, Set, ValuesView
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

MAX_OBJECTS = 100_000

_SCALARS = (str, int, float, bool, type(None))
_ENCODED_AS_THEY_ARE = (Enum, date, time, timedelta, Decimal, UUID, bytes, bytearray, memoryview)
_ADDRESS = re.compile(r"(?: object)? at 0x[0-9a-fA-F]+")
# What Python, pydantic and SQLAlchemy keep on an object for themselves.
_BOOKKEEPING = re.compile(r"__\w+__|_sa_\w+")


class Snapshot(NamedTuple):
    data: Any
    unreadable: dict[str, str]  # By path, the class of each object whose contents cannot be seen.


def take_snapshot(world: object) -> Snapshot:
    """An object becomes a map of its fields, unless it has a form of its own: a `str` or a `model_dump`.

    The fields that such a form leaves out are added at the top, each under its dotted path.
    Raises TypeError, ValueError or RecursionError for what JSON cannot hold.
    """
    if (copy := _plain_copy(world)) is not None:
        return Snapshot(copy, {})
    reader = _Reader()
    data = reader.read(world, "")
    if reader.left_out:
        data = (data if isinstance(data, dict) else {}) | reader.left_out
    return Snapshot(msgspec.json.decode(msgspec.json.encode(data)), reader.unreadable)


def _plain_copy(value: object) -> Any:
    """A copy of a dict that JSON holds without loss, else None. It is far quicker than a walk in Python."""
    if type(value) is not dict:
        return None
    try:
        copy = msgspec.json.decode(msgspec.json.encode(value))
        return copy if copy == value else None
    except Exception:  # The walk says what is wrong, and where.
        return None


class _Reader:
    def __init__(self) -> None:
        self.left_out: dict[str, Any] = {}
        self.unreadable: dict[str, str] = {}
        self._parents: dict[int, str] = {}  # The path of each value that is being read, by its id.
        self._objects = 0

    def read(self, value: Any, path: str) -> Any:
        if type(value) in _SCALARS or isinstance(value, _ENCODED_AS_THEY_ARE):
            return value
        if id(value) in self._parents:
            self._count_object()
            return f"<same as {self._parents[id(value)] or 'the whole'}>"
        self._parents[id(value)] = path
        try:
            return self._contents(value, path)
        finally:
            del self._parents[id(value)]

    def _contents(self, value: Any, path: str) -> Any:
        if isinstance(value, Mapping):
            return self._map(value, path)
        if isinstance(value, Set):
            value = sorted(value, key=self._order)
        if isinstance(value, Sequence | ValuesView) and not isinstance(value, str | UserString):
            return [self.read(item, _inside(path, index)) for index, item in enumerate(list(value))]
        self._count_object()
        return self._object(value, path)

    def _count_object(self) -> None:
        """Objects that all refer to each other would be written out almost without end."""
        self._objects += 1
        if self._objects > MAX_OBJECTS:
            raise ValueError(f"written out, it is over the limit of {MAX_OBJECTS:,} objects")

    def _map(self, mapping: Mapping[Any, Any], path: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for index, (key, item) in enumerate(list(mapping.items())):
            name = key if type(key) is str else _as_key(self.read(key, _inside(path, f"key {index}")))
            name = f"{name} ({index})" if name in found else name
            found[name] = item if type(item) in _SCALARS else self.read(item, _inside(path, name))
        return found

    def _order(self, member: object) -> tuple[float, bytes]:
        """A set's own order follows addresses and its past."""
        kept, self.left_out = self.left_out, {}
        written = msgspec.json.encode((self.read(member, "*"), self.left_out))
        self.left_out = kept
        return (member if isinstance(member, int | float) else 0), written

    def _object(self, value: Any, path: str) -> Any:
        if inspect.isclass(value) or inspect.isroutine(value):
            return f"<{getattr(value, '__qualname__', 'function')}>"
        if isinstance(value, io.StringIO | io.BytesIO):
            return value.getvalue()
        kind, fields, form = type(value), _fields(value), _own_form(value)
        if form is None:
            if inspect.isgenerator(value) or not (_has_fields(kind) or kind is object):
                self.unreadable.setdefault(path, kind.__name__)
            return self._map(_class_fields(kind) | fields, path) or f"<{kind.__name__}>"
        shown = (hasattr(kind, "model_dump") and _plain_copy(form)) or self.read(form, path)
        if not _is_standard(kind):  # A Path or a lock says all in its text, and its fields are caches.
            for name, item in (fields if isinstance(form, dict) else _class_fields(kind) | fields).items():
                if not (isinstance(form, dict) and name in form):
                    self.left_out[_inside(path, name)] = self.read(item, _inside(path, name))
                elif item is not form[name]:  # A nested model was dumped too, and may leave out its own.
                    self.read(item, _inside(path, name))
        return shown


def _own_form(value: Any) -> Any:
    """How an object presents itself, or None if it does so only by its address."""
    kind: Any = type(value)
    if isinstance(value, msgspec.Struct):
        return {each.encode_name: getattr(value, each.name) for each in msgspec.structs.fields(value)}
    if dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__"):
        declared = getattr(kind, "__attrs_attrs__", None) or dataclasses.fields(kind)
        return {each.name: getattr(value, each.name) for each in declared if hasattr(value, each.name)}
    for method in ("model_dump", "tolist"):  # Pydantic and NumPy.
        if hasattr(kind, method):
            return getattr(value, method)()
    if isinstance(value, SimpleNamespace) or inspect.isgenerator(value):
        return None
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:
        return None
    text = "".join(str(value))
    if _is_standard(kind):
        return _ADDRESS.sub("", text)
    return None if _ADDRESS.search(text) else text


def _fields(value: Any) -> dict[str, Any]:
    kind: Any = type(value)
    found = dict(vars(value)) if kind.__dictoffset__ else {}
    slots, caches = _slots_and_caches(kind)
    found |= {name: getattr(value, name) for name in slots if hasattr(value, name)}
    for name in ("__pydantic_private__", "__pydantic_extra__"):
        found |= found.get(name) or {}
    return {
        name: item for name, item in found.items() if name not in caches and not _BOOKKEEPING.fullmatch(name)
    }


@lru_cache(maxsize=1024)
def _slots_and_caches(kind: type) -> tuple[list[str], set[str]]:
    members = [each for owner in kind.__mro__ for each in vars(owner).items()]
    nearest = dict(reversed(members))
    return (
        [name for name, member in members if isinstance(member, MemberDescriptorType)],
        {name for name, member in nearest.items() if isinstance(member, cached_property)},
    )


def _class_fields(kind: type) -> dict[str, Any]:
    """`class Shop: orders = {}` keeps its state on the class."""
    return {
        name: item
        for owner in reversed(kind.__mro__)
        if not _is_standard(owner)
        for name, item in vars(owner).items()
        if isinstance(item, dict | set | MutableSequence) and not _BOOKKEEPING.fullmatch(name)
    }


def _has_fields(kind: type) -> bool:
    """A class written in C, such as a database connection, keeps its contents to itself."""
    return bool(kind.__dictoffset__) or hasattr(kind, "__slots__")


def _is_standard(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in sys.stdlib_module_names


def _inside(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def _as_key(plain: object) -> str:
    written = msgspec.json.encode(plain)
    return msgspec.json.decode(written, type=str) if written.startswith(b'"') else written.decode()
