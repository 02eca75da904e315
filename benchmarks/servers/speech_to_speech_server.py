"""Runs under the server's own interpreter. It keeps the server from downloading anything as it starts."""

import json
import os
import socket
import sys
import threading
import time
from importlib.metadata import distribution

settings, announcements = json.loads(sys.stdin.readline()), os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
os.environ |= {"HF_HUB_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}


def use_installed_models():
    import nltk
    import torch

    detector = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")
    torch.hub.load = lambda *_, **__: (torch.jit.load(str(detector)), None)
    nltk.download = lambda *_, **__: True
    nltk.sent_tokenize = nltk.PunktSentenceTokenizer().tokenize


def announce_and_watch(port):
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.2)
    print(json.dumps({"port": port}), file=announcements, flush=True)
    sys.stdin.read()
    os._exit(0)


def main():
    use_installed_models()
    from speech_to_speech import cli

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    values = {"host": "127.0.0.1", "port": port, "device": "cpu", "model_name": "sample", "num_pipelines": 2}
    values |= {"stt": "openai", "tts": "openai", "llm_backend": "chat-completions"}
    for backend, url in (("openai_stt", "speech"), ("openai_tts", "speech"), ("responses_api", "model")):
        values |= {f"{backend}_base_url": settings[url], f"{backend}_api_key": "none"}
    flags = [f"--{name}={value}" for name, value in values.items()]
    sys.argv[1:] = ["serve", "--no_smart_turn", "--no_enable_live_transcription", *flags]
    threading.Thread(target=announce_and_watch, args=[port], daemon=True).start()
    cli.main()


main()
