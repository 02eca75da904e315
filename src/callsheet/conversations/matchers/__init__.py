"""Matchers, such as `{contains: lamp}`: validating them, applying them to values, and describing them."""

from callsheet.conversations.matchers.dispatch import all_kinds, check_matcher, describe, matches
from callsheet.conversations.matchers.errors import MatcherError, PatternTimeoutError
from callsheet.conversations.matchers.hints import failure_hint
from callsheet.conversations.matchers.markup import without_markup
from callsheet.conversations.matchers.reading import read
from callsheet.conversations.matchers.reversal import opposites
from callsheet.conversations.matchers.usability import unusable
from callsheet.conversations.matchers.words import fold

KINDS = all_kinds()

__all__ = [
    "KINDS",
    "MatcherError",
    "PatternTimeoutError",
    "check_matcher",
    "describe",
    "failure_hint",
    "fold",
    "matches",
    "opposites",
    "read",
    "unusable",
    "without_markup",
]
