"""Turns Whisper's published safetensors into CTranslate2's format, without PyTorch."""

import json
import shutil
import sys
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from callsheet_engines.models import cache_folder, fingerprint

SOURCE_FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "model.safetensors",
)
CONVERSION_FORMAT = 1
_TIMESTAMP_STEP = 0.02


def converted(sources: dict[str, Path]) -> Path:
    """The folder of the int8 model made from SOURCE_FILES. Of several processes, one makes it."""
    name = blake2b(fingerprint(sources["model.safetensors"]).encode(), digest_size=8).hexdigest()
    folder = cache_folder() / f"whisper-v{CONVERSION_FORMAT}-{name}"
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            print("Converting Whisper to int8, once…", file=sys.stderr)
            draft = folder.with_suffix(".partial")
            draft.mkdir(exist_ok=True)
            _convert(sources, draft)
            draft.rename(folder)
    return folder


def _convert(sources: dict[str, Path], folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    shape = json.loads(sources["config.json"].read_bytes())
    generation = json.loads(sources["generation_config.json"].read_bytes())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    _Weights(load_file(sources["model.safetensors"])).fill(spec)

    ids = Tokenizer.from_file(str(sources["tokenizer.json"])).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    # Older tokenizers leave out the timestamps, which end the model's vocabulary.
    tokens += [f"<|{step * _TIMESTAMP_STEP:.2f}|>" for step in range(shape["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens", [])
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(sources[name], folder / name)


class _Weights:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = tensors

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            half.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                self._layer(layer, f"{name}.layers.{number}")
        for number, layer in enumerate(spec.decoder.layer):
            self._attention(layer.attention, f"decoder.layers.{number}.encoder_attn", "q", "kv")
        spec.decoder.embeddings.weight = self._get("decoder.embed_tokens.weight")
        spec.decoder.projection.weight = spec.decoder.embeddings.weight

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(layer.self_attention, f"{name}.self_attn", "qkv")
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, attention: Any, name: str, *groups: str) -> None:
        """CTranslate2 stacks each group of the query, key and value projections into one matrix."""
        self._norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(attention.linear, [*groups, ["out"]], strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in parts))

    def _linear(self, linear: Any, *names: str) -> None:
        weights = [self._get(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), np.float32) if name.endswith("k_proj") else self._get(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        linear.weight, linear.bias = np.concatenate(weights), np.concatenate(biases)

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> Any:
        return self._tensors[f"model.{name}"].astype(np.float32, copy=False)
