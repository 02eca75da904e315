"""Finding the matchers that load, but that can never fail or have two readings.

The first release loaded these, so they are no reason to refuse a suite. Their cases cannot be judged.
"""

import re
from typing import Any

from callsheet.conversations.matchers.dispatch import nested_in
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import as_yaml
from callsheet.conversations.matchers.kinds.negation import is_word
from callsheet.conversations.matchers.numbers import is_number
from callsheet.model.case import Matcher

_BETWEEN_SLASHES = re.compile(r"/(.+)/([gimsu]+)")


def unusable(matcher: Matcher, *, in_reply: bool) -> MatcherError | None:
    """What is wrong with a matcher that `check_matcher` accepts. The hint gives the spelling to use."""
    if isinstance(matcher, dict) and "optional" in matcher and _verdict_on_any_value(matcher):
        return MatcherError("the check can never fail", hint="leave the argument out", path=("optional",))
    return _flaw(matcher, in_reply)


def _verdict_on_any_value(matcher: Matcher) -> bool | None:
    """None where it depends on the value."""
    if not isinstance(matcher, dict) or len(matcher) > 1:
        return None
    [(name, operand)] = matcher.items()
    if name not in ("optional", "not"):
        return False if name == "absent" else None
    inner = _verdict_on_any_value(operand)
    return inner if inner is None or name == "optional" else not inner


def _flaw(matcher: Matcher, in_reply: bool) -> MatcherError | None:
    for path, inner in nested_in(matcher):
        flaw = None
        if path[0] == "not" and isinstance(inner, dict):
            flaw = _several(inner) if len(inner) > 1 and len(path) == 1 else _never_met(inner, in_reply)
        if flaw := flaw or _flaw(inner, in_reply):
            flaw.path = (*path, *flaw.path)
            return flaw
    return None


def _several(forbidden: dict[str, Any]) -> MatcherError | None:
    if "not" in forbidden:  # "A without B" has one reading.
        if forbidden["not"] != {name: operand for name, operand in forbidden.items() if name != "not"}:
            return None
        hint = "keep one of the two"
        return MatcherError(
            "nothing meets both a matcher and its opposite, so this can never fail", hint=hint
        )
    if forbidden.keys() == {"above", "below"}:
        return None
    each = as_yaml([{name: operand} for name, operand in forbidden.items()])
    return MatcherError(
        '"not" with several matchers may forbid each of them, or only all together',
        hint=f"for each, write not: {each}; for all together, write not: {{all_of: {each}}}",
    )


def _never_met(forbidden: dict[str, Any], in_reply: bool) -> MatcherError | None:
    for name, operand in forbidden.items():
        if name == "regex" and "\b" in operand:
            hint = r"put the pattern in single quotes, where \b is the edge of a word"
            return MatcherError(
                "the regex holds a backspace, so this can never fail", hint=hint, path=(name,)
            )
        if in_reply and (hint := _hint_for_reply(name, operand) or ""):
            message = f"no reply meets {as_yaml({name: operand})}, so this can never fail"
            return MatcherError(message, hint=hint, path=(name,))
    return None


def _hint_for_reply(name: str, operand: Any) -> str | None:
    if name == "regex" and (slashed := _BETWEEN_SLASHES.fullmatch(operand)):
        pattern = ("(?i)" if "i" in slashed[2] else "") + slashed[1]
        return f"a regex has no slashes around it: write regex: {as_yaml(pattern)}"
    if name == "in" and not any(is_word(each) or isinstance(each, str) for each in operand):
        return "a reply is text: put each option in quotes"
    if (
        name not in ("equals", "exact")
        or isinstance(operand, str)
        or (name == "equals" and is_number(operand))
    ):
        return None
    if isinstance(operand, list):
        return f"to forbid each of these, write not: {as_yaml(operand)}"
    return f"a reply is text: write {name}: {as_yaml(as_yaml(operand))}"
