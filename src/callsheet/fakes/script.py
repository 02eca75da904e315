"""The canned-response file: what each fake answers, and when it stalls or fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import regex
import yaml
from msgspec import Meta, Struct

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import read_text

_MATCH_SECONDS = 1.0
Seconds = Annotated[float, Meta(ge=0, le=3600)]


class _Strict(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Function(_Strict, frozen=True):
    name: str
    arguments: str | dict[str, Any] = {}


class ToolCall(_Strict, frozen=True):
    function: Function
    id: str | None = None
    type: str = "function"


class Response(_Strict, frozen=True):
    role: str = "assistant"
    content: str | None = None
    stop_reason: str = "complete"
    tool_calls: list[ToolCall] | None = None


class Fault(_Strict, frozen=True):
    status: Annotated[int, Meta(ge=400, le=599)] = 500
    message: str = "a scripted error"


class Entry(_Strict, frozen=True, kw_only=True):
    pattern: str
    delay: Seconds = 0
    error: Fault | None = None
    times: Annotated[int, Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        try:
            regex.compile(self.pattern)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"not a regular expression: {error}") from error


class ChatEntry(Entry, frozen=True, kw_only=True, rename={"pattern": "prompt_regex"}):
    pattern: str
    response: Response | None = None
    requires_tool_message: bool = False
    chunk_delay: Seconds = 0
    cut_after: Annotated[int, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.response is None and self.error is None:
            raise ValueError("it needs a response or an error")


class TranscriptEntry(Entry, frozen=True, kw_only=True, rename={"pattern": "filename_regex"}):
    pattern: str
    transcript: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transcript is None and self.error is None:
            raise ValueError("it needs a transcript or an error")


class SpeechEntry(Entry, frozen=True, kw_only=True, rename={"pattern": "text_regex"}):
    pattern: str


class Script(_Strict, frozen=True):
    responses: list[ChatEntry] = []
    transcripts: list[TranscriptEntry] = []
    speech: list[SpeechEntry] = []


def read_script(path: Path | None) -> Script:
    if path is None:
        return Script()
    try:
        return msgspec.convert(yaml.safe_load(read_text(path)) or {}, Script)
    except (msgspec.ValidationError, yaml.YAMLError) as error:
        raise UsageError(str(error), where=Location(str(path))) from error


_Entry = TypeVar("_Entry", bound=Entry)


class Picker(Generic[_Entry]):
    """Hands out the first entry that matches and has not used up its `times`."""

    def __init__(self, entries: Sequence[_Entry]) -> None:
        self._entries = [(regex.compile(entry.pattern, regex.IGNORECASE), entry) for entry in entries]
        self._uses: Counter[int] = Counter()

    def pick(self, text: str, applies: Callable[[_Entry], bool] = lambda _: True) -> _Entry | None:
        """Raises TimeoutError for a pattern that backtracks without end."""
        for index, (pattern, entry) in enumerate(self._entries):
            is_spent = self._uses[index] == entry.times
            if not is_spent and applies(entry) and pattern.search(text, timeout=_MATCH_SECONDS):
                self._uses[index] += 1
                return entry
        return None
