"""Commands with a log, whose whole process tree always ends with them. Everything here blocks."""

import os
import shlex
import signal
import subprocess
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import psutil

from callsheet.model.errors import CallsheetError, Location
from callsheet.support.files import replacing
from callsheet.support.secrets import scrub
from callsheet.support.text import last_lines

Command: TypeAlias = str | Sequence[str]
"""Text is the user's own and goes to the shell. Anything from elsewhere belongs in a list, which does not."""

GRACE_SECONDS = 5.0
POLL_SECONDS = 0.02
_TAIL_BYTES = 64_000
# Its input closes when we end, so that even after SIGKILL the group does not outlive us.
_WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0"'


@dataclass(frozen=True)
class Finished:
    command: str
    exit_code: int | None  # None if it timed out or was cancelled; negative for a signal.
    seconds: float
    log: Path

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    def tail(self, lines: int = 20) -> str:
        return tail(self.log, lines)


class Process:
    """A running command. Use it in `with`, or call `stop`.

    `env` is the whole environment (ours by default). Both output streams replace `log`, or are added to
    it with `append`; `stdout` takes the standard output apart.
    """

    def __init__(
        self,
        command: Command,
        *,
        cwd: Path,
        log: Path,
        env: Mapping[str, str] | None = None,
        append: bool = False,
        stdout: int | None = None,
    ) -> None:
        self.command = command if isinstance(command, str) else shlex.join(command)
        self.log = log
        # Inherited by every descendant, so it finds a daemon that has left both our tree and our group.
        self._mark = f"CALLSHEET_PROCESS_{uuid.uuid4().hex}"
        self._is_stopped = False
        # Through `exec`, a missing program is exit code 127 and a line in the log, as it is for text.
        script = [command] if isinstance(command, str) else ['exec "$@"', "sh", *command]
        try:
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("ab" if append else "wb") as output:
                self._child = subprocess.Popen(
                    ["/bin/sh", "-c", *script],
                    cwd=cwd,
                    env={**(os.environ if env is None else env), self._mark: "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=output if stdout is None else stdout,
                    stderr=output,
                    start_new_session=True,
                )
            self._born = psutil.Process(self._child.pid).create_time()
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(self._child.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            where = Location(str(error.filename or cwd))
            raise CallsheetError(f"cannot run `{self.command}`: {error.strerror}", where=where) from error
        except KeyboardInterrupt:  # Nobody holds us yet, so nobody else would stop it.
            family = _family(self._mark)
            _signal(family, signal.SIGKILL)
            _wait_for(family, GRACE_SECONDS)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._child.poll()

    def wait(self, timeout: float | None = None, cancel: threading.Event | None = None) -> int | None:
        """The exit code, or None if `timeout` or `cancel` came first."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while self.exit_code is None:
            if (cancel and cancel.is_set()) or (deadline is not None and time.monotonic() >= deadline):
                return None
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(POLL_SECONDS)
        return self.exit_code

    def stop(self, grace: float = GRACE_SECONDS) -> None:
        """SIGTERM to it and all that it started, then SIGKILL. Another Ctrl-C only skips the wait."""
        if self._is_stopped:
            return
        self._is_stopped = True
        family: set[psutil.Process] | None = None
        try:
            family = self._family()
            _signal(family, signal.SIGTERM)
            _wait_for(family, grace)
        finally:
            if family is None or family:  # Most commands leave nothing, and looking again costs.
                family = (family or set()) | self._family()
                _signal(family, signal.SIGKILL)
                _wait_for(family, GRACE_SECONDS)
            self._child.poll()
            self._watchdog.kill()
            self._watchdog.communicate()
            _hide_secrets(self.log)

    def _family(self) -> set[psutil.Process]:
        return _family(self._mark, self._child.pid, self._born)


def run(
    command: Command,
    *,
    cwd: Path,
    log: Path,
    env: Mapping[str, str] | None = None,
    append: bool = False,
    stdout: int | None = None,
    timeout: float | None = None,
    cancel: threading.Event | None = None,
) -> Finished:
    """Run `command` to its end. A worker thread never sees Ctrl-C, so give it `cancel` and set that."""
    started = time.monotonic()
    with Process(command, cwd=cwd, log=log, env=env, append=append, stdout=stdout) as process:
        exit_code = process.wait(timeout, cancel)
    return Finished(process.command, exit_code, time.monotonic() - started, log)


def tail(log: Path, lines: int = 20) -> str:
    """The end of a log, with secrets hidden."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
            text = file.read().decode(errors="replace")
    except OSError:
        return ""
    return last_lines(scrub(text).rstrip(), lines)


def ending(exit_code: int | None) -> str:
    """How a command ended, to follow its name in a sentence."""
    if exit_code is None:
        return "did not finish in time"
    return f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"


def _family(mark: str, session: int | None = None, born: float = 0) -> set[psutil.Process]:
    family = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            is_recent = process.create_time() >= born - 1
            if is_recent and (os.getsid(pid) == session or mark in process.environ()):
                family |= {process, *process.children(recursive=True)}
    return family


def _signal(processes: set[psutil.Process], number: int) -> None:
    """Parents, which have the lower ids, go first, so that none reports its child's end or starts another."""
    for process in sorted(processes, key=lambda process: process.pid):
        with suppress(psutil.Error):
            process.send_signal(number)


def _wait_for(processes: set[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _hide_secrets(log: Path) -> None:
    """A command writes straight to its log, so the log can only be cleaned afterwards."""
    with suppress(OSError), log.open(encoding="utf-8", errors="surrogateescape", newline="") as lines:
        if any(scrub(line) != line for line in lines):
            lines.seek(0)
            with replacing(log) as clean:
                clean.writelines(scrub(line).encode(errors="surrogateescape") for line in lines)
