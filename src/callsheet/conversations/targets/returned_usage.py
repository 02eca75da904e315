"""Reads the tokens that a `python` target reports with what it returns."""

from typing import Annotated, Any, TypeAlias

import msgspec

from callsheet.conversations.targets.returned_messages import Messages, role_of
from callsheet.conversations.targets.wire import openai
from callsheet.conversations.targets.wire.replies import total_tokens
from callsheet.model.errors import OutageError
from callsheet.model.events import Stop

_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=10**12)] | None


class _Usage(msgspec.Struct):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    input_tokens: _Count = None
    output_tokens: _Count = None


def as_plain(value: Any) -> Any:
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def unwrapped(returned: Any) -> tuple[Any, Stop | None]:
    """The messages of a chat completion, or of `{"message": …, "usage": …}`, and how that ended."""
    whole = as_plain(returned)
    if not isinstance(whole, dict) or whole.keys() & {"role", "content", "tool_calls"}:
        return returned, None
    if "choices" in whole:
        try:
            stop = openai.response_events(msgspec.convert(whole, openai.Completion))[-1]
        except msgspec.ValidationError as error:
            raise OutageError(f"the returned completion has the wrong shape: {error}") from error
        assert isinstance(stop, Stop)
        return {"role": "assistant", **whole["choices"][0]["message"]}, stop
    for key in ("message", "messages"):
        if key in whole and "usage" in whole:
            return whole[key], stop_with(whole["usage"])
    return returned, None


def stop_after(messages: Messages) -> Stop:
    """With the sum of their `usage`. A sum that lacks one of the assistant's messages would be too low."""
    stops = [stop_with(each.get("usage")) for each in messages if role_of(each) == "assistant"]
    return Stop(
        input_tokens=total_tokens([each.input_tokens for each in stops]),
        output_tokens=total_tokens([each.output_tokens for each in stops]),
    )


def stop_with(usage: Any) -> Stop:
    """A `usage` of another shape reports nothing."""
    if usage is None:
        return Stop()
    try:
        read = msgspec.convert(usage, _Usage, from_attributes=True)
    except msgspec.ValidationError:
        return Stop()
    return Stop(
        input_tokens=read.input_tokens if read.prompt_tokens is None else read.prompt_tokens,
        output_tokens=read.output_tokens if read.completion_tokens is None else read.completion_tokens,
    )
