"""Builds matchers to suggest, and tells which are fit for it."""

from typing import Any

from callsheet.conversations.matchers import MatcherError, check_matcher, unusable
from callsheet.conversations.matchers.kind import listed
from callsheet.conversations.matchers.values import texts_in
from callsheet.model.case import Matcher
from callsheet.support.secrets import MASK


def is_masked(value: Any) -> bool:
    """The results file hides secrets, so such a value would hold in a replay and fail in a live run."""
    return any(MASK in text for text in texts_in(value))


def is_usable(matcher: Matcher, *, in_reply: bool = False) -> bool:
    """Whether a suite with this matcher would load, and run its case."""
    try:
        check_matcher(matcher, in_reply=in_reply)
    except MatcherError:
        return False
    return unusable(matcher, in_reply=in_reply) is None


def with_forbidden(matcher: dict[str, Any], forbidden: Matcher) -> dict[str, Any]:
    """`matcher`, with one more thing under its `not`."""
    return matcher | {"not": [*listed(matcher["not"]), forbidden] if "not" in matcher else forbidden}
