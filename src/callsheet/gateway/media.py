"""Uploads and downloads, a chunk at a time."""

import asyncio
import hashlib
import mimetypes
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from callsheet.gateway.client import Client, Id, new_id, payload_of
from callsheet.gateway.codes import Code, GatewayError
from callsheet.gateway.frames import binary_note
from callsheet.gateway.link import LinkError
from callsheet.support.secrets import scrub
from callsheet.support.text import counted, excerpt

CHUNK_BYTES = 64 * 1024
_MAX_NAME_BYTES = 200


class Media(Struct, frozen=True):
    media_id: Id
    size: Annotated[int, Meta(ge=0)]
    sha256: str
    name: str = ""

    def mismatch(self, size: int, sha256: str) -> str | None:
        if self.size != size:
            return f"the gateway says {counted(self.size, 'byte')}, and the file has {size:,}"
        if self.sha256.lower() != sha256:
            return f"the gateway says SHA-256 {excerpt(self.sha256, 64)}, and the file's is {sha256}"
        return None


async def upload(client: Client, path: Path, chat_id: str | None) -> Media:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        size = file.tell()
        file.seek(0)
        name = os.fsencode(path.name).decode(errors="replace")
        mime = mimetypes.guess_type(name)[0] or "application/octet-stream"
        async with client.waiting(Code.TRANSFER_FAILED, "media.ack"):
            header = {"name": name, "mime": mime, "size": size, "sha256": sha256}
            request = await client.send("media.upload", header, chat_id)
            # We read while we write: a gateway that refuses the file may stop taking it.
            sending = asyncio.create_task(_send_chunks(client, file.read, size))
            try:
                frame = await client.answer(request, "media.ack")
            finally:
                sending.cancel()
                (sent,) = await asyncio.gather(sending, return_exceptions=True)
    media = payload_of(frame, Media, Code.TRANSFER_FAILED)
    if size and sent != size:
        raise GatewayError(Code.TRANSFER_FAILED, "media.ack came before the whole file was sent")
    if problem := media.mismatch(size, sha256):
        raise GatewayError(Code.TRANSFER_FAILED, f"the upload was damaged: {problem}")
    return media


async def _send_chunks(client: Client, read: Callable[[int], bytes], size: int) -> int:
    frames = sent = 0
    # A close is the reader's to report, since an `error` that says why may come before it.
    with suppress(LinkError, asyncio.CancelledError):
        while chunk := read(min(CHUNK_BYTES, size - sent)):
            await asyncio.sleep(0)
            frames, sent = frames + 1, sent + len(chunk)
            await client.link.send_binary(chunk)
    if frames:
        client.log.add("sent", note=binary_note(frames, sent))
    return sent


async def wait_for_offer(client: Client, grace: float) -> Media:
    """The file that follows the turn's final message."""
    assert client.reader.sent is not None
    async with client.waiting(Code.PULL_FAILED, "media.offer", grace):
        while True:
            frame = await client.receive(client.reader.sent.frame)
            if frame.type == "media.offer" and client.reader.concerns(frame):
                return payload_of(frame, Media, Code.PULL_FAILED)


async def pull(client: Client, offer: Media, folder: Path | None = None) -> Path | None:
    """Fetch `offer` and check it. With a `folder`, a file that arrives whole is kept there."""
    if folder is None:
        await _fetch(client, offer, len)
        return None
    path = folder / safe_name(offer.name)
    with _keeping(path) as write:
        await _fetch(client, offer, write)
    return path


async def _fetch(client: Client, offer: Media, write: Callable[[bytes], object]) -> None:
    digest = hashlib.sha256()
    frames = size = 0
    async with client.waiting(Code.PULL_FAILED, "media.end"):
        request = await client.send("media.pull", {"media_id": offer.media_id})
        while True:
            item = await client.link.receive(binary=True)
            if isinstance(item, bytes):
                frames, size = frames + 1, size + len(item)
                if size > offer.size:
                    raise GatewayError(Code.PULL_FAILED, f"more came than the {offer.size:,} bytes offered")
                digest.update(item)
                write(item)
                continue
            client.check_for_error(item.frame, request)
            if item.frame.type == "media.end" and item.frame.text("media_id") == offer.media_id:
                break
    client.log.add("received", note=f"the file came as {binary_note(frames, size)}")
    if problem := offer.mismatch(size, digest.hexdigest()):
        raise GatewayError(Code.PULL_FAILED, f"the download was damaged: {problem}")


def safe_name(offered: str) -> str:
    """The last part of a name that the gateway chose, as a plain file name on any system."""
    base = re.split(r"[/\\]", scrub(offered))[-1]
    plain = "".join(each if each.isprintable() and each not in ':*?"<>|' else "_" for each in base)
    return plain.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").rstrip(". ") or "download"


@contextmanager
def _keeping(path: Path) -> Iterator[Callable[[bytes], object]]:
    """Unlike `support.files.replacing`, this replaces a symbolic link rather than follow it."""
    draft = path.with_name(f".{new_id()}.part")
    try:
        with draft.open("xb") as file:
            yield file.write
        draft.replace(path)
    except OSError as error:
        raise GatewayError(Code.PULL_FAILED, f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
