"""The spoken commands through Home Assistant's own servers: `python -m benchmarks.voice.wyoming_servers`.

wyoming-piper and wyoming-faster-whisper run on loopback, with the models that the embedded engines use.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from benchmarks.environments import environment
from benchmarks.voice import running
from callsheet_engines.piper import DEFAULT_VOICES, voice_files
from callsheet_engines.whisper import DEFAULT_MODEL, model_folder

PINS = ("wyoming-piper==2.5.2", "wyoming-faster-whisper==3.8.1")
START_SECONDS = 120


@contextmanager
def server(module: str, data: Path, *flags: str | Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    uri = f"tcp://127.0.0.1:{address[1]}"
    python = environment("wyoming-servers", PINS)
    command = [python, "-m", module, "--uri", uri, "--data-dir", data, "--local-files-only", *flags]
    log = data / f"{module}.log"
    quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    with log.open("w") as output, subprocess.Popen(command, stderr=output, env=quiet) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _is_listening(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{module} did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield f"wyoming:{uri}"
        finally:
            process.kill()


def _is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def piper_server(folder: Path) -> AbstractContextManager[str]:
    voice = DEFAULT_VOICES["en"]
    for file in voice_files(voice):
        (folder / file.name).symlink_to(file)
    return server("wyoming_piper", folder, "--voice", voice)


def main() -> None:
    with running.project() as folder:
        whisper = (
            "--model",
            model_folder(DEFAULT_MODEL),
            "--stt-library",
            "faster-whisper",
            "--language",
            "en",
        )
        with (
            piper_server(folder) as tts,
            server("wyoming_faster_whisper", folder, *whisper) as stt,
        ):
            flags = ("--target", "sample", "--tts", tts, "--stt", stt)
            results = running.run_spoken(folder, running.COMMANDS.name, *flags)
    running.print_header("Servers", "Passed", "Blamed on hearing", "Word errors")
    misheard = sum(result.layer == "hearing" for result in results)
    running.print_row(", ".join(PINS), running.passed(results), misheard, running.word_error_rate(results))


if __name__ == "__main__":
    main()
