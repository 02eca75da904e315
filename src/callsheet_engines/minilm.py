"""Sentence embeddings from MiniLM, an English model."""

import os
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callsheet_engines.models import download

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"

_MAX_TOKENS = 256


def embed(text: str) -> NDArray[np.float32]:
    """Of length 1. Texts go one at a time: in a batch, quantisation lets each shift the others.

    The first use loads the model, and raises DownloadError if it cannot be had.
    """
    tokenizer, session = _model()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


@cache
def _model() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to its maker unless told not to.
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    vocabulary, weights = (str(download(MODEL, name)) for name in ("tokenizer.json", WEIGHTS))
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One sentence is too little work to share.
    return tokenizer, onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
