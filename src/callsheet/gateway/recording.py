"""A probe's frames as JSON Lines: a header, an entry on each line, and how it ended."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from callsheet.gateway.assertions import Assertion, Verdict
from callsheet.gateway.codes import Code
from callsheet.gateway.frames import NO_FRAME, Entry, Frame
from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MEGABYTE, read_text, replacing
from callsheet.support.secrets import scrubbed
from callsheet.support.text import excerpt
from callsheet.support.versions import newer_format

FORMAT_VERSION = 1
_MAX_BYTES = 100 * MEGABYTE
_HINT = "make one with callsheet probe --record FILE"
_Shape = TypeVar("_Shape")


@dataclass(frozen=True)
class Recording:
    assertions: tuple[Assertion, ...]
    required: tuple[str, ...]
    entries: list[Entry]
    failure: Verdict | None = None  # The request that stopped the probe. Files are not kept to check again.


class _Version(Struct):
    format_version: int


class _Header(Struct):
    kind: Literal["probe"]
    assertions: tuple[Assertion, ...]
    required: tuple[str, ...]


class _End(Struct):
    code: Code | None = None
    message: str = ""


class _Line(Struct):
    at: float = 0.0
    direction: Literal["sent", "received"] | None = None
    frame: Any = None
    note: str | None = None
    end: _End | None = None


def write_recording(path: Path, recording: Recording, *, finished: bool) -> None:
    header = _Header("probe", recording.assertions, recording.required)
    failure = recording.failure
    with replacing(path) as file:
        file.write(_line({"format_version": FORMAT_VERSION, **msgspec.to_builtins(header)}))
        file.writelines(f"{entry.to_json()}\n".encode() for entry in recording.entries)
        if finished:
            file.write(_line({"end": {"code": failure.code, "message": failure.message} if failure else {}}))


def _line(value: dict[str, Any]) -> bytes:
    return f"{json.dumps(scrubbed(value))}\n".encode()


def read_recording(path: Path) -> Recording:
    lines = [
        (Location(str(path), number), text)
        for number, text in enumerate(read_text(path, limit=_MAX_BYTES).split("\n"), 1)
        if text.strip()
    ]
    if not lines:
        raise UsageError("the file is empty", where=Location(str(path)), hint=_HINT)
    if (version := _decode(*lines[0], _Version).format_version) != FORMAT_VERSION:
        raise newer_format(version, FORMAT_VERSION, lines[0][0])
    header = _decode(*lines[0], _Header)
    end = _decode(*lines[-1], _Line).end
    if end is None:
        hint = "the probe was stopped before it finished; record it again"
        raise UsageError("the recording is cut short", where=Location(str(path)), hint=hint)
    entries = [_entry(where, _decode(where, text, _Line)) for where, text in lines[1:-1]]
    failure = Verdict("failed", end.code, excerpt(end.message, 1000)) if end.code else None
    if not failure and not any(entry.direction == "received" for entry in entries):
        raise UsageError("the recording holds no frame from a gateway", where=Location(str(path)), hint=_HINT)
    return Recording(header.assertions, header.required, entries, failure)


def _entry(where: Location, line: _Line) -> Entry:
    if line.direction is None:
        raise UsageError('this line has no "direction"', where=where, hint="a file holds one recording")
    try:
        return Entry(
            line.at, line.direction, NO_FRAME if line.note else Frame.from_wire(line.frame), line.note
        )
    except ValueError as error:
        raise UsageError(f"this frame {error}", where=where) from error


def _decode(where: Location, text: str, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"not a line of a recording: {error}", where=where, hint=_HINT) from error
