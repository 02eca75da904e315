"""The sample assistant is a system under test, so we only ever start it as a process."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from callsheet.model.errors import UnreachableError
from callsheet.support.text import excerpt

_ANNOUNCEMENT = "listening on "
_STOP_SECONDS = 5


@contextmanager
def sample_process(*flags: str, module: str = "callsheet_sample") -> Iterator[str]:
    """Serve `module` on a free loopback port and yield its address. It never outlives us."""
    command = [sys.executable, "-P", "-m", module, "--port", "0", "--exit-with-stdin", *flags]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True
        ) as process,
    ):
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            first_line = process.stdout.readline().decode()
            if not first_line.startswith(_ANNOUNCEMENT):
                log.seek(0)
                last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise UnreachableError(f"the sample did not start: {excerpt(last_words)}")
            yield first_line.removeprefix(_ANNOUNCEMENT).strip()
        finally:
            process.stdin.close()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
