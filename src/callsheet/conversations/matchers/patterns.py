"""Running users' regular expressions under limits. `re` cannot be timed out, so they run on `regex`."""

import math
import re
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from callsheet.conversations.matchers.errors import MatcherError, PatternTimeoutError
from callsheet.conversations.matchers.words import normalized

TIME_LIMIT = 1.0
MAX_LENGTH = 10_000
MAX_REPEATS = 100_000
# After this many slow searches, a check gives each further one only a glance, and they share a guess.
_MOST_GUESSES = 3
_GLANCE_SECONDS = 0.002

_Verdict = TypeVar("_Verdict")

_COUNT = re.compile(r"(\)?)\s*\{\s*(\d+)")
# Without one of these, a pattern that matches empty text matches at the start of every text.
_LOOKS_AROUND = re.compile(r"\$|\\[bBZzmM]|\(\?<?[=!]|\(\*")
_ANY_VALUE = (".*", "^.*")  # Written on purpose, unlike "on|".


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(normalized("NFC", pattern), regex.FULLCASE)


class NotQuickError(BaseException):
    """A search passed the time that `only_if_quick` allows. No check may take that for an answer."""


class _SlowSearches:
    """Stands in a guess for each search that passes its limit, so that the rest of a check can go on."""

    def __init__(self) -> None:
        self.error: PatternTimeoutError | None = None
        self.guesses = 0  # One bit for each slow search.
        self.slow: dict[tuple[str, tuple[str, ...]], int] = {}
        self._known: dict[tuple[str, tuple[str, ...]], bool] = {}

    def search(self, pattern: str, texts: tuple[str, ...]) -> bool:
        key = pattern, texts
        if key not in self._known and key not in self.slow:
            has_patience = len(self.slow) < _MOST_GUESSES
            try:
                self._known[key] = _search(pattern, texts, TIME_LIMIT if has_patience else _GLANCE_SECONDS)
            except PatternTimeoutError as error:
                self.error = self.error or error
                self.slow[key] = min(len(self.slow), _MOST_GUESSES - 1)
        return self._known[key] if key in self._known else bool(self.guesses >> self.slow[key] & 1)


_quick_until: ContextVar[float | None] = ContextVar("quick_until", default=None)
_slow_searches: ContextVar[_SlowSearches | None] = ContextVar("slow_searches", default=None)


def only_if_quick(check: Callable[[], _Verdict], seconds: float) -> _Verdict:
    """`check()`, unless its searches would take it past `seconds`. That raises NotQuickError."""
    token = _quick_until.set(time.perf_counter() + seconds)
    try:
        return check()
    finally:
        _quick_until.reset(token)


def possible_verdicts(check: Callable[[], _Verdict]) -> tuple[list[_Verdict], PatternTimeoutError | None]:
    """What `check` gives for each answer that its slow searches might have had, and the first one's error.

    With no slow search, that is one verdict. What all the verdicts share does not depend on a slow search.
    """
    if _quick_until.get() is not None:
        return [check()], None
    token = _slow_searches.set(searches := _SlowSearches())
    try:
        verdicts = [check()]
        while len(verdicts) < 2 ** min(len(searches.slow), _MOST_GUESSES):
            searches.guesses = len(verdicts)
            verdicts.append(check())
        return verdicts, searches.error
    finally:
        _slow_searches.reset(token)


def search(pattern: str, texts: Iterable[str]) -> bool:
    if (deadline := _quick_until.get()) is not None:
        try:
            return _search(pattern, texts, min(deadline - time.perf_counter(), TIME_LIMIT))
        except PatternTimeoutError:
            raise NotQuickError from None
    searches = _slow_searches.get()
    return searches.search(pattern, tuple(texts)) if searches else _search(pattern, texts, TIME_LIMIT)


def _search(pattern: str, texts: Iterable[str], seconds: float) -> bool:
    compiled = _compiled(pattern)
    deadline = time.process_time() + seconds
    try:
        return any(
            compiled.search(
                normalized("NFC", text),
                timeout=max(deadline - time.process_time(), 0),
                concurrent=True,  # It lets go of the GIL.
            )
            for text in texts
        )
    except (TimeoutError, MemoryError) as error:
        raise PatternTimeoutError(
            f"the regex /{pattern}/ gave no answer within its limit of {TIME_LIMIT:g} s",
            hint="avoid a repeat inside a repeat, such as (a+)+",
        ) from error


def check_pattern(pattern: Any) -> None:
    import regex

    if not isinstance(pattern, str):
        raise MatcherError('"regex" takes text', hint="put the pattern in single quotes")
    if len(pattern) > MAX_LENGTH:
        raise MatcherError(f"the regex is over the limit of {MAX_LENGTH:,} characters")
    if _repeats(pattern) > MAX_REPEATS:
        raise MatcherError(
            f"the regex is over the limit of {MAX_REPEATS:,} counted repeats", hint="use + or *"
        )
    try:
        matches_nothing = search(pattern, [""])
    except (regex.error, RecursionError, ValueError, KeyError, PatternTimeoutError) as error:
        raise MatcherError(
            f"the regex is not valid: {error}", hint=r"a literal ( or [ is \( or \["
        ) from error
    if (
        matches_nothing
        and pattern not in _ANY_VALUE
        and (pattern == "$" or not _LOOKS_AROUND.search(pattern))
    ):
        raise MatcherError(
            "the regex matches any text, so it can never fail", hint="use + in place of * or ?"
        )


def _repeats(pattern: str) -> int:
    """A bound on what compiling unrolls, which has no time-out: counts on groups may multiply."""
    counts = [(bool(group), int(digits[:9]) or 1) for group, digits in _COUNT.findall(pattern)]
    on_groups = math.prod(count for on_group, count in counts if on_group)
    return on_groups * max(sum(count for on_group, count in counts if not on_group), 1)
