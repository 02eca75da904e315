"""Matchers are plain data, as a suite writes them. This package checks, describes and applies them."""

from callsheet.conversations.matchers.errors import MatcherError, PatternTimeoutError
from callsheet.conversations.matchers.table import KINDS, check_matcher, describe, matches
from callsheet.conversations.matchers.words import fold

__all__ = ["KINDS", "MatcherError", "PatternTimeoutError", "check_matcher", "describe", "fold", "matches"]
