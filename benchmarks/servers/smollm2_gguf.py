"""Convert a SmolLM2 checkpoint to GGUF without PyTorch. Runs in the llama-cpp environment.

python smollm2_gguf.py HuggingFaceTB/SmolLM2-360M-Instruct Q8_0 model.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

Quantization = gguf.GGMLQuantizationType


def read_tensors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each tensor as float32. The safetensors package cannot hand bfloat16 to numpy."""
    raw = np.memmap(path, mode="r")
    body_start = 8 + int(raw[:8].view("<u8")[0])
    header = json.loads(raw[8:body_start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{path}: {name} is {entry['dtype']}, and only BF16 is supported")
        start, end = entry["data_offsets"]
        upper_halves = np.asarray(raw[body_start + start : body_start + end]).view("<u2")
        yield name, (upper_halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave_rotary_pairs(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(weights.shape)


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer: gguf.GGUFWriter, path: Path, config: dict[str, Any], kind: Quantization) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source_name, weights in read_tensors(path):
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if name.endswith("attn_q.weight"):
            weights = interleave_rotary_pairs(weights, config["num_attention_heads"])
        elif name.endswith("attn_k.weight"):
            weights = interleave_rotary_pairs(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            stored = Quantization.F32
        elif name == "token_embd.weight":
            stored = Quantization.Q8_0  # It is the output layer too, where four bits cost the most.
        else:
            stored = kind
        writer.add_tensor(name, gguf.quantize(weights, stored), raw_dtype=stored)


def convert(repository: str, quantization: str, destination: str) -> None:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(snapshot_download(repository, allow_patterns=files))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(destination, "llama")
    writer.add_name(repository)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    add_architecture(writer, config)
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    add_weights(writer, folder / "model.safetensors", config, Quantization[quantization])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
