"""Sentence embeddings from MiniLM, each computed once for its text."""

import os
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callsheet.atoms.database import transaction
from callsheet.model.errors import UnreachableError
from callsheet_engines.models import DownloadError, download

MODEL = "Xenova/all-MiniLM-L6-v2"
CACHE_FORMAT = 1

_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256
_TABLES = ("vectors (key TEXT PRIMARY KEY, vector BLOB)",)


def embed(text: str) -> NDArray[np.float32]:
    """Of length 1. Texts go one at a time: in a batch, quantisation lets each shift the others."""
    tokenizer, session = _model()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def embed_cached(texts: Sequence[str], state_folder: Path) -> NDArray[np.float32]:
    path = state_folder / "embeddings.sqlite"
    keys = [sha256(f"{MODEL}/{_WEIGHTS}\n{text}".encode()).hexdigest() for text in texts]
    with transaction(path, CACHE_FORMAT, _TABLES, write=False) as database:
        known: dict[str, bytes] = dict(database.execute("SELECT key, vector FROM vectors"))
    if new := {key: embed(text).tobytes() for key, text in zip(keys, texts, strict=True) if key not in known}:
        with transaction(path, CACHE_FORMAT, _TABLES, write=True) as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", new.items())
    known |= new
    return np.stack([np.frombuffer(known[key], dtype=np.float32) for key in keys])


@cache
def _model() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to its maker unless told not to.
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    try:
        vocabulary, weights = (str(download(MODEL, name)) for name in ("tokenizer.json", _WEIGHTS))
    except DownloadError as error:
        raise UnreachableError(str(error), hint=error.hint) from error
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One sentence is too little work to share.
    return tokenizer, onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
