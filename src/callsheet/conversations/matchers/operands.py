"""What each matcher may be given. A check that is empty, or can never fail, would be a false green."""

from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.numbers import as_decimal
from callsheet.conversations.matchers.similarity import has_content
from callsheet.conversations.matchers.words import fold


def check_literal(_operand: Any) -> None:
    """Any value can be compared."""


def check_options(operand: Any) -> None:
    if not isinstance(operand, list) or not operand:
        raise MatcherError('"in" takes a list of one or more values', hint="write it as in: [one, other]")


def check_parts(operand: Any) -> None:
    hint = "give the words or the number to look for"
    if operand == []:
        raise MatcherError("the list is empty, so it checks nothing", hint=hint)
    for index, part in enumerate(operand if isinstance(operand, list) else [operand]):
        path = (index,) if isinstance(operand, list) else ()
        if part is None or (isinstance(part, str) and not fold(part)):
            raise MatcherError("the text to look for is empty, so it can never fail", hint=hint, path=path)
        if not isinstance(part, str | int | float):
            raise MatcherError("only text or a number can be looked for", hint="put it in quotes", path=path)


def check_bounds(operand: Any) -> None:
    bounds = [as_decimal(bound) for bound in operand] if isinstance(operand, list) else []
    if len(bounds) != 2 or bounds[0] is None or bounds[1] is None:
        raise MatcherError('"between" takes two numbers', hint="write it as between: [low, high]")
    if bounds[0] > bounds[1]:
        hint = f"write it as between: [{operand[1]}, {operand[0]}]"
        raise MatcherError("the range ends before it starts", hint=hint)


def check_sentence(operand: Any) -> None:
    if not isinstance(operand, str):
        raise MatcherError('"similar" takes text', hint='for a number, use "contains"')
    if not has_content(operand):
        hint = 'words such as "the" and "is" do not count; use "contains" for those'
        raise MatcherError("the text has no content words, so it can never fail", hint=hint)


def check_true(operand: Any) -> None:
    if operand is not True:
        raise MatcherError('"absent" takes only true', hint="to require any value, write not: {absent: true}")
