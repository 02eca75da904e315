"""The canned-response file: what each fake answers, and when it stalls or fails."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import regex
from msgspec import Meta, Struct

from callsheet.model.errors import UsageError
from callsheet.support.documents.fences import naming_a_fence
from callsheet.support.documents.source import Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.files import read_text
from callsheet.support.text import did_you_mean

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
    source = Source(path)
    with naming_a_fence(path):
        data = YamlDocument(read_text(path), source).whole()
        try:
            return msgspec.convert({} if data is None else data, Script)
        except msgspec.ValidationError as error:
            raise _located(error, data, source) from error


def _located(error: msgspec.ValidationError, data: Any, source: Source) -> UsageError:
    """msgspec names the place as a path, such as `$.responses[2].delay`."""
    problem, _, path = str(error).partition(" - at `$")
    container, key, value = data, None, data
    for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        container, key = value, name or int(index)
        value = container[key]
    hint: str | None
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        shapes = (Script, ChatEntry, TranscriptEntry, SpeechEntry, Response, ToolCall, Function, Fault)
        known = {field.encode_name for shape in shapes for field in msgspec.structs.fields(shape)}
        hint = "check its indentation" if unknown[1] in known else did_you_mean(unknown[1], sorted(known))
        return source.error(f'unknown key "{unknown[1]}"', value, unknown[1], hint=hint)
    hint = "to write text, use quotes" if problem.startswith("Expected `str") else None
    if not path:
        hint = 'the file is a map, with lists under "responses", "transcripts" and "speech"'
    return source.error(f"{path.strip('.`') or 'the file'}: {problem}", container, key, hint=hint)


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
