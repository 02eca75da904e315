"""Reads how a chat completion ended, in the words of each provider that offers OpenAI's API."""

from typing import Any

from callsheet.model.errors import OutageError
from callsheet.model.events import StopReason
from callsheet.support.text import excerpt

_WORDS: dict[StopReason, str] = {
    "complete": "stop end_turn stop_sequence eos eos_token end complete completed",
    "lost_calls": "tool_calls tool_call tool_use function_call",  # For a response that holds no call.
    "length": "length model_length max_tokens model_context_window_exceeded repetition",
    "filtered": "content_filter sensitive safety recitation",
}
_STOP_REASONS = {word: reason for reason, words in _WORDS.items() for word in words.split()}
_FAILURES = {
    "error",
    "abort",
    "aborted",
    "insufficient_system_resource",
    "network_error",
    "malformed_function_call",
}


def is_failure(finish_reason: str | None) -> bool:
    return finish_reason is not None and finish_reason.lower() in _FAILURES


def stop_reason(finish_reason: str | None, *, has_calls: bool) -> tuple[StopReason, str | None]:
    """Our reason, and the server's own word where that says more."""
    reason = _STOP_REASONS.get(finish_reason.lower(), "unknown") if finish_reason else "complete"
    if reason in ("complete", "lost_calls"):
        return "tool_calls" if has_calls else reason, None
    return reason, None if finish_reason in ("length", "content_filter") else excerpt(str(finish_reason))


def reported_error(error: Any) -> OutageError:
    """For an error in a response whose status is 200."""
    said = error.get("message", error) if isinstance(error, dict) else error
    message = f"the server reported an error behind HTTP 200: {excerpt(str(said))}"
    return rejected_call(error) or OutageError(message, rule="crashed")


def rejected_call(error: Any) -> OutageError | None:
    """Groq checks the model's call itself, and sends an error in place of a bad one."""
    if not (isinstance(error, dict) and error.get("code") == "tool_use_failed"):
        return None
    message = excerpt(str(error.get("message") or "no reason given"))
    if written := error.get("failed_generation"):
        message += f" The model wrote: {excerpt(str(written))}"
    return OutageError(message, rule="rejected-call")
