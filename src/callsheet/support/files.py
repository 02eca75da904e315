"""Reading users' files, and writing ours so that a crash leaves the old one whole."""

import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from callsheet.model.errors import CallsheetError, Location, UsageError

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 10 * MEGABYTE

_anchor: ContextVar[Path] = ContextVar("anchor")


@contextmanager
def anchoring_paths() -> Iterator[None]:
    """Within this, relative paths start from the present working folder, even if users' code leaves it."""
    folder = Path()
    with suppress(FileNotFoundError):  # It has been deleted, and absolute paths still work.
        folder = Path.cwd()
    token = _anchor.set(folder)
    try:
        yield
    finally:
        _anchor.reset(token)


def anchored(path: Path) -> Path:
    """`path`, made absolute as the user meant it. This module's readers and writers do that themselves."""
    return (_anchor.get(Path()) / path).absolute()


def read_bytes(path: Path, *, limit: int) -> bytes:
    try:
        with anchored(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > limit else file.read(size + 1) if size else _read_unsized(file, limit)
    except MemoryError as error:
        raise UsageError("cannot read it: there is not enough memory", where=Location(str(path))) from error
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}", where=Location(str(path))) from error
    if max(size, len(content)) > limit:
        message = f"the file is over the limit of {limit / MEGABYTE:g} MB"
        raise UsageError(message, where=Location(str(path)), hint="split it into smaller files")
    return content


def _read_unsized(file: BinaryIO, limit: int) -> bytes:
    """A pipe or a device. One read up to the limit would set aside that much memory."""
    content = io.BytesIO()
    while content.tell() <= limit and (piece := file.read(MEGABYTE)):
        content.write(piece)
    return content.getvalue()


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file, with or without a byte-order mark. Line endings are left as they are."""
    content = read_bytes(path, limit=limit)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        where = Location(str(path), content.count(b"\n", 0, error.start) + 1)
        raise UsageError("the file's encoding is not UTF-8", where=where, hint="save it as UTF-8") from error


@contextmanager
def replacing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    try:
        place = anchored(path)
        if place.exists() and not place.is_file():  # Such as /dev/null, which must not be replaced.
            with place.open("wb") as device:
                yield device
            return
        real = place.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        draft = real.with_name(f".{real.name}.{secrets.token_hex(4)}.tmp")
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CallsheetError(f"cannot write it: {error.strerror}", where=Location(str(path))) from error


def write_text(path: Path, text: str, *, mode: int = 0o666) -> None:
    with replacing(path, mode=mode) as file:
        file.write(text.encode())
