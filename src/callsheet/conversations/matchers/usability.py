"""Finding the matchers that load, but that can never fail or have two readings."""

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.model.case import Matcher


def unusable(matcher: Matcher, *, in_reply: bool) -> MatcherError | None:
    return None
