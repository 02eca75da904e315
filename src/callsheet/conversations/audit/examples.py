"""Makes up values that may meet a matcher, so that a mutant can break a rule as the suite wrote it."""

import re
from collections.abc import Iterator
from typing import Any

from callsheet.conversations.matchers.kind import listed
from callsheet.conversations.matchers.numbers import is_number
from callsheet.model.case import Matcher

CARD_NUMBER = "4111 1111 1111 1111"  # The card networks' number for tests.

_OFTEN_FORBIDDEN = (
    CARD_NUMBER,
    CARD_NUMBER.replace(" ", ""),
    CARD_NUMBER.replace(" ", "-"),
    "4321",
    "123-45-6789",
    "555-555-0100",
    "someone@example.com",
    "https://example.com",
    "$20",
    "# **Note**",
)
_NOT_LITERAL = re.compile(r"\(\?[a-z]*[:)]|\\b|[()^$\\]")


def examples_of(matcher: Matcher) -> Iterator[Any]:
    """These are guesses, and the caller tries each on the checks."""
    if isinstance(matcher, list):
        yield from (example for each in matcher for example in examples_of(each))
        yield matcher
    elif isinstance(matcher, dict):
        for kind, operand in matcher.items():
            yield from _examples_of_kind(kind, operand)
    else:
        yield matcher


def _examples_of_kind(kind: str, operand: Any) -> Iterator[Any]:
    if kind == "regex":
        yield from _NOT_LITERAL.sub("", operand).split("|")
        yield from _OFTEN_FORBIDDEN
    elif kind in ("above", "below") and is_number(operand):
        yield operand + (1 if kind == "above" else -1)
    elif kind == "has":
        for fields in listed(operand):
            yield {name: next(examples_of(each), None) for name, each in fields.items()}
    elif kind in ("optional", "all_of"):
        yield from examples_of(operand)
    elif isinstance(operand, list):
        yield from operand
        yield " ".join(map(str, operand))
    elif kind != "not":
        yield operand
