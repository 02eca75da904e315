"""What can go wrong without being a verdict, and the exit codes."""

from enum import IntEnum

from msgspec import Struct


class ExitCode(IntEnum):
    PASSED = 0
    FAILED = 1
    USAGE = 2
    ERRORED = 3
    NOTHING_RAN = 5
    CRASHED = 70
    INTERRUPTED = 130


class Location(Struct, frozen=True, omit_defaults=True):
    """A place in a user's file. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)


class CallsheetError(Exception):
    """Something the user can act on. It is shown as a message, never as a traceback."""

    exit_code = ExitCode.ERRORED

    def __init__(self, message: str, *, where: Location | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.where = where
        self.hint = hint

    def __str__(self) -> str:
        place = f"{self.where}: " if self.where else ""
        return f"{place}{self.message}" + (f" ({self.hint})" if self.hint else "")


class UsageError(CallsheetError):
    """Bad flags or a bad input file."""

    exit_code = ExitCode.USAGE


class NothingSelectedError(CallsheetError):
    """The filters left nothing to run."""

    exit_code = ExitCode.NOTHING_RAN


class OutageError(CallsheetError):
    """There is nothing to judge: a server is down, refused us, or broke its protocol.

    `rule` is a key of `callsheet.model.rules.LAYERS`.
    """

    def __init__(self, message: str, *, rule: str = "bad-response", hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.rule = rule


class UnreachableError(OutageError):
    """An outage that every later case would meet too, so the run says it once and stops asking."""

    def __init__(self, message: str, *, rule: str = "unreachable", hint: str | None = None) -> None:
        super().__init__(message, rule=rule, hint=hint)
