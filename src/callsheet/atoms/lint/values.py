"""What an expression may hold, as far as can be told without running it.

A value is a tuple of possibilities. Text is kept as its pieces, so that a URL shows where each came from.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from callsheet.atoms.source import FunctionNode

_MAX_POSSIBILITIES = 16
_MAX_PIECES = 64


class Hole(NamedTuple):
    """A piece of text that only a run would fill in."""

    origin: Literal["caller", "secret", "other"]
    name: str = ""  # The parameter, or the key of auth_info.
    line: int = 0  # Where it first became part of longer text.


class Text(NamedTuple):
    pieces: tuple[str | Hole, ...]


class Imported(NamedTuple):
    dotted: str


@dataclass(eq=False, slots=True)
class Map:
    entries: dict[str, "Value"] = field(default_factory=dict)
    rest: "Value" = ()  # What lies under keys that are not known.


@dataclass(eq=False, slots=True)
class Items:
    members: list["Value"]


@dataclass(eq=False, slots=True)
class Frame:
    variables: dict[str, "Value"]
    parent: "Frame | None" = None
    returned: list["Value"] = field(default_factory=list)


class Closure(NamedTuple):
    node: FunctionNode | ast.Lambda
    frame: Frame


class AuthInfo:
    """The `auth_info` that the atom was given."""


Possibility: TypeAlias = Text | Imported | Map | Items | Closure | AuthInfo
Value: TypeAlias = tuple[Possibility, ...]

_OPAQUE = Hole("other")
NONE: Value = ()
UNKNOWN: Value = (Text((_OPAQUE,)),)


@lru_cache(maxsize=4096)
def text(piece: str | Hole) -> Value:
    return (Text((piece,)),)


def either(values: Iterable[Value]) -> Value:
    merged = NONE
    for value in values:
        if value is not merged:  # Most are empty or the same, and hashing them is the slow part.
            merged += value
    if len(merged) > 1:
        merged = tuple(dict.fromkeys(merged))
    if len(merged) <= _MAX_POSSIBILITIES:
        return merged
    return tuple(sorted(merged, key=lambda each: not any(holes((each,))))[:_MAX_POSSIBILITIES])


def concatenate(values: Iterable[Value], line: int) -> Value:
    heads: list[tuple[str | Hole, ...]] = [()]
    for value in values:
        tails = [_placed(each.pieces, line) for each in value if type(each) is Text] or [(_OPAQUE,)]
        heads = [(head + tail)[:_MAX_PIECES] for head in heads for tail in tails]
        if len(heads) > _MAX_POSSIBILITIES:
            heads = [each.pieces for each in either([tuple(map(Text, heads))]) if type(each) is Text]
    return tuple([Text(head or ("",)) for head in heads])


def _placed(pieces: tuple[str | Hole, ...], line: int) -> tuple[str | Hole, ...]:
    first = pieces[0]
    is_bare = len(pieces) == 1 and isinstance(first, Hole) and first.origin != "other" and not first.line
    return (first._replace(line=line),) if is_bare and isinstance(first, Hole) else pieces


def escaped(value: Value) -> Value:
    """After percent-encoding, a caller's text is harmless, and a secret is still a secret."""
    return either(text(hole) for hole in holes(value) if hole.origin == "secret") or UNKNOWN


def literals(value: Value) -> list[str]:
    """The possibilities that are known in full."""
    found = []
    for each in value:
        if type(each) is Text and Hole not in map(type, each.pieces):
            found.append("".join(map(str, each.pieces)))
    return found


def members(value: Value) -> Value:
    """What a loop over `value` gives."""
    found: list[Value] = []
    for each in value:
        if isinstance(each, Items):
            found += each.members
        elif isinstance(each, Map):
            found += [*map(text, each.entries), UNKNOWN if each.rest else NONE]
        else:
            found.append(part_of(each))
    return either(found) or UNKNOWN


def part_of(possibility: Possibility) -> Value:
    """An item or a slice of something that came from outside came from there too."""
    for piece in possibility.pieces if type(possibility) is Text else ():
        if type(piece) is Hole and piece.origin != "other":
            return (possibility,)
    return UNKNOWN


def holes(value: Value, depth: int = 3) -> Iterator[Hole]:
    """The secrets and the caller's text anywhere in `value`."""
    for each in value:
        if isinstance(each, Text):
            yield from (piece for piece in each.pieces if isinstance(piece, Hole) and piece.origin != "other")
        elif depth and isinstance(each, Map | Items):
            for inner in each.members if isinstance(each, Items) else (*each.entries.values(), each.rest):
                yield from holes(inner, depth - 1)


def merge_into(target: Map, source: Value) -> None:
    for each in source:
        if isinstance(each, Map):
            for key, value in list(each.entries.items()):
                target.entries[key] = either((target.entries.get(key, NONE), value))
            target.rest = either((target.rest, each.rest))
        else:
            target.rest = either((target.rest, UNKNOWN))


def store(container: Value, key: Value, value: Value) -> None:
    names = literals(key)
    for each in container:
        if isinstance(each, Map):
            merge_into(each, (Map(dict.fromkeys(names, value), NONE if names else value),))
