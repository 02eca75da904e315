"""Keeps the user's code from ending the `callsheet` process with the exit code of a pass."""

import os
from contextlib import suppress
from typing import NoReturn

_INCOMPLETE = 3


class ExitGuard:
    """Stands in for `os._exit`, which no handler can catch, and which programs call to shake off threads."""

    def __init__(self) -> None:
        self.code: int | None = None  # The command's own, once it has ended.
        self._pid, self._real_exit = os.getpid(), os._exit

    def install(self) -> None:
        os._exit = self._exit

    def _exit(self, status: int) -> NoReturn:
        if status != 0 or os.getpid() != self._pid:  # A fork's exit code is its own.
            self._real_exit(status)
        if self.code is None:
            with suppress(OSError):
                os.write(2, b"error: the code under test called os._exit(0), so the run is incomplete\n")
        self._real_exit(_INCOMPLETE if self.code is None else self.code)
