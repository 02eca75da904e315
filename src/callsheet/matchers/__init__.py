"""Matchers are plain data, as a suite writes them. This package checks, describes and applies them."""

from callsheet.matchers.errors import MatcherError, PatternTimeoutError
from callsheet.matchers.table import KINDS, check_matcher, describe, matches
from callsheet.matchers.words import fold

__all__ = ["KINDS", "MatcherError", "PatternTimeoutError", "check_matcher", "describe", "fold", "matches"]
