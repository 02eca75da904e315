"""Testing whether one JSON value equals or contains another."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from callsheet.conversations.matchers.numbers import as_decimal, is_number
from callsheet.conversations.matchers.words import fold

_CODE = re.compile(r"\+|0\d")  # How a phone number or a postcode starts, and no number does.


def equal(expected: Any, value: Any) -> bool:
    return _alike(expected, value, _equal_scalars)


def identical(expected: Any, value: Any) -> bool:
    return _alike(expected, value, lambda one, other: type(one) is type(other) and one == other)


def _alike(expected: Any, value: Any, same: Callable[[Any, Any], bool]) -> bool:
    if isinstance(expected, list | tuple):
        return pairwise_all(expected, value, lambda one, other: _alike(one, other, same))
    if isinstance(expected, dict):
        if not isinstance(value, dict) or expected.keys() != value.keys():
            return False
        return all(_alike(item, value[key], same) for key, item in expected.items())
    return same(expected, value)


def pairwise_all(
    expected: list[Any] | tuple[Any, ...], value: Any, holds: Callable[[Any, Any], bool]
) -> bool:
    """Whether `value` is a list of the same length, and `holds` for each pair of items."""
    return (
        isinstance(value, list | tuple) and len(value) == len(expected) and all(map(holds, expected, value))
    )


def _equal_scalars(expected: Any, value: Any) -> bool:
    if type(expected) is int and type(value) is int:
        return expected == value
    if isinstance(expected, str) and isinstance(value, str):
        return fold(expected) == fold(value)
    if isinstance(expected, str) and _CODE.match(fold(expected)):
        return False
    if is_number(expected) or is_number(value):
        number = as_decimal(expected)
        return number is not None and number == as_decimal(value)
    return expected is value


def texts_in(value: Any) -> Iterator[str]:
    """The text of a value, or of each item beneath it. Null has none."""
    pending = [value]  # No recursion: an assistant decides how deep its arguments are.
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple | dict):
            pending.extend(reversed(item.values() if isinstance(item, dict) else item))
        elif isinstance(item, bool):
            yield str(item).lower()
        elif isinstance(item, float):
            yield format(as_decimal(item) or item, "f")
        elif item is not None:
            yield str(item)
