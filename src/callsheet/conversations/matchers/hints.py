"""Hints for a failure that comes from a meaning that has changed since the first release."""

from typing import Any

from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock


def failure_hint(
    matcher: Matcher,
    value: Any,
    *,
    clock: Clock,
    in_reply: bool = False,
    language: str | None = None,
    said: str | None = None,
) -> str | None:
    return None
