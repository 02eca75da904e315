"""Sentence embeddings from MiniLM, each computed once for its text."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callsheet.atoms.database import transaction
from callsheet.model.errors import UnreachableError
from callsheet_engines import minilm
from callsheet_engines.models import DownloadError

CACHE_FORMAT = 1

_TABLES = ("vectors (key TEXT PRIMARY KEY, vector BLOB)",)


def embed(text: str) -> NDArray[np.float32]:
    try:
        return minilm.embed(text)
    except DownloadError as error:
        raise UnreachableError(str(error), hint=error.hint) from error


def embed_cached(texts: Sequence[str], state_folder: Path) -> NDArray[np.float32]:
    path = state_folder / "embeddings.sqlite"
    keys = [sha256(f"{minilm.MODEL}/{minilm.WEIGHTS}\n{text}".encode()).hexdigest() for text in texts]
    with transaction(path, CACHE_FORMAT, _TABLES, write=False) as database:
        known: dict[str, bytes] = dict(database.execute("SELECT key, vector FROM vectors"))
    if new := {key: embed(text).tobytes() for key, text in zip(keys, texts, strict=True) if key not in known}:
        with transaction(path, CACHE_FORMAT, _TABLES, write=True) as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", new.items())
    known |= new
    return np.stack([np.frombuffer(known[key], dtype=np.float32) for key in keys])
