"""SmolLM2 behind llama.cpp's OpenAI-compatible server, with native tool calls.

    with smollm2("360M") as url:  # http://127.0.0.1:PORT/v1
        httpx.post(f"{url}/chat/completions", json={"messages": [...], "tools": [...]})

    python -m benchmarks.servers.smollm2 360M --port 8080

The first use of a size downloads HuggingFaceTB's weights (Apache-2.0; 0.7 GB for 360M, 3.4 GB for 1.7B)
and converts them into ~/.cache/callsheet-bench/models. The server takes any model name and no key, answers
one request at a time, decodes greedily unless asked otherwise, and stops a reply at MAX_REPLY_TOKENS.
Requests that begin with the same system prompt and tools reuse the work done on them.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from benchmarks.environments import CACHE, environment, run_step
from benchmarks.servers.process import serve_until_interrupted, server_process

HERE = Path(__file__).parent
PINS = ("xllamacpp==2026.10.11549", "gguf==0.19.0", "numpy==2.4.6", "huggingface-hub==2.8.0")
QUANTIZATIONS = {"360M": "Q8_0", "1.7B": "Q4_0"}
CONTEXT_TOKENS = 4096
MAX_REPLY_TOKENS = 256


@contextmanager
def smollm2(size: str = "360M", *, port: int = 0) -> Iterator[str]:
    """Serve the model and yield its base URL, which ends in /v1. Port 0 takes a free one."""
    if size not in QUANTIZATIONS:
        raise ValueError(f"unknown size {size!r}: choose {' or '.join(QUANTIZATIONS)}")
    python = environment("llama-cpp", PINS)
    settings = {
        "model": str(_converted_model(python, size)),
        "template": (HERE / "smollm2.jinja").read_text(encoding="utf-8"),
        "port": port,
        "context_tokens": CONTEXT_TOKENS,
        "max_reply_tokens": MAX_REPLY_TOKENS,
    }
    with server_process(python, HERE / "llama_server.py", settings) as ready:
        yield f"{ready['url']}/v1"


def _converted_model(python: Path, size: str) -> Path:
    name, quantization = f"SmolLM2-{size}-Instruct", QUANTIZATIONS[size]
    model = CACHE / "models" / f"{name}-{quantization}.gguf"
    model.parent.mkdir(exist_ok=True)
    with FileLock(model.with_suffix(".lock")):
        if not model.exists():
            print(f"Converting {name} to {quantization}", file=sys.stderr)
            partial = model.with_suffix(".partial")
            converter = HERE / "smollm2_gguf.py"
            run_step([python, "-I", converter, f"HuggingFaceTB/{name}", quantization, partial])
            partial.replace(model)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve SmolLM2 on loopback until interrupted.")
    parser.add_argument("size", choices=QUANTIZATIONS)
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    options = parser.parse_args()
    serve_until_interrupted(smollm2(options.size, port=options.port), str)


if __name__ == "__main__":
    main()
