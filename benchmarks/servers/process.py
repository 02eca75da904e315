"""The life of a server process: start it, wait until it is ready, and always stop it.

A server script reads its settings as one line of JSON on stdin, writes one line of JSON to stdout once it
is ready, and exits when stdin closes. So it also ends when the benchmark is killed outright.
"""

import json
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.environments import InstallError

T = TypeVar("T")

START_SECONDS = 180
LOG_TAIL_LINES = 40


class ServerError(Exception):
    """A server did not start. The message ends with the last lines of its log."""


@contextmanager
def server_process(python: Path, script: Path, settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Run `script` under `python`, and yield what it announced when it became ready."""
    with (
        tempfile.NamedTemporaryFile(prefix=f"{script.stem}-", suffix=".log") as log,
        subprocess.Popen(
            [python, "-I", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,  # Ctrl-C reaches only us, and we stop the server in order.
        ) as process,
    ):
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            print(json.dumps(settings), file=process.stdin, flush=True)
            answered, _, _ = select.select([process.stdout], [], [], START_SECONDS)
            announcement = process.stdout.readline() if answered else ""
            if not announcement:
                problem = "exited before it was ready" if answered else f"was not ready in {START_SECONDS} s"
                tail = Path(log.name).read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
                raise ServerError("\n".join([f"{script.stem} {problem}:", *tail]))
            yield json.loads(announcement)
        finally:
            process.kill()  # These servers keep nothing worth saving.
            process.wait()
            with suppress(BrokenPipeError):
                process.stdin.close()


def serve_until_interrupted(launcher: AbstractContextManager[T], describe: Callable[[T], str]) -> None:
    """Run a launcher from the command line: print how to reach it, and stop it on Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), launcher as server:
            print(describe(server), flush=True)
            signal.pause()
    except (InstallError, ServerError) as error:
        sys.exit(f"error: {error}")
