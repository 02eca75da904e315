"""Read a tool's output, whatever shape the client gave it."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

_NUMBER_KEYS = ("result", "temp", "value", "answer", "converted")


@dataclass(frozen=True, slots=True)
class Outcome:
    data: Any = None  # None when the tool said no more than that it worked.
    error: str | None = None

    @property
    def number(self) -> float | None:
        """The figure that the result is about."""
        return _number_in(self.data)


def read_outcome(output: Any) -> Outcome:
    """Unwrap JSON text, `{"error": …}` and Jarvis's `{success, message, context, error}`."""
    if isinstance(output, str):
        with contextlib.suppress(ValueError, RecursionError):
            output = json.loads(output)
    if isinstance(output, str) and (failure := re.match(r"\s*error\b:?\s*(.*)", output, re.I | re.S)):
        return Outcome(error=failure[1] or "it failed")
    if not isinstance(output, dict):
        return Outcome(None if output == "" else output)
    error = output.get("error")
    if error or output.get("success") is False:
        reason = error.get("message", error) if isinstance(error, dict) else error
        return Outcome(error=str(reason or output.get("message") or "it failed"))
    rest = {key: value for key, value in output.items() if key not in ("success", "error")}
    if "success" in output and rest.keys() <= {"context", "message"}:
        inner = read_outcome(rest.get("context"))
        return inner if inner != Outcome() else Outcome(rest.get("message") or None)
    return Outcome(rest or None)


def _number_in(data: Any) -> float | None:
    if isinstance(data, dict):
        named = [value for key, value in data.items() if key.startswith(_NUMBER_KEYS)]
        candidates = named or [value for value in data.values() if not isinstance(value, str)]
        return next((number for value in candidates if (number := _number_in(value)) is not None), None)
    if isinstance(data, str):
        found = re.search(r"-?\d{1,30}(\.\d+)?", data)
        return (float if found[1] else int)(found[0]) if found else None
    return data if isinstance(data, int | float) and not isinstance(data, bool) else None
