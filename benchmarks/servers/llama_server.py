"""llama.cpp's server, as `smollm2` starts it in its own environment. See process.py for the protocol."""

import json
import os
import sys
from pathlib import Path

import xllamacpp


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    announcements = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the library prints belongs in the log.

    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.model_alias = {Path(settings["model"]).stem}
    params.chat_template = settings["template"]
    params.hostnames = ["127.0.0.1"]
    params.port = settings["port"]
    params.offline = True
    params.ui = False
    params.n_ctx = settings["context_tokens"]
    params.n_predict = settings["max_reply_tokens"]
    params.n_parallel = 1
    params.cache_prompt = True
    params.cache_ram_mib = 1024
    params.sampling.temp = 0.0
    params.sampling.seed = 0
    params.flash_attn_type = (
        xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    )  # Slower on a CPU.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings.get("threads", 2)

    server = xllamacpp.Server(params)
    print(json.dumps({"url": server.listening_address}), file=announcements, flush=True)
    sys.stdin.read()
    os._exit(0)  # There is nothing to save, so do not wait for a reply in progress.


if __name__ == "__main__":
    main()
