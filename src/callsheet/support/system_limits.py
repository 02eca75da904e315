"""Tells an error that comes from a limit of this process from a fault of what is under test."""

import errno
import os

from callsheet.model.errors import OutageError

_FILES_HINT = "lower -j, or raise the limit with `ulimit -n`; Python tools and targets count toward it"
_THREADS_HINT = "lower -j, or raise the limit with `ulimit -u`"
_BY_ERRNO = {
    errno.EMFILE: ("Callsheet reached its limit on open files", _FILES_HINT),
    errno.ENFILE: ("this machine reached its limit on open files", "lower -j"),
    errno.ENOBUFS: ("this machine has no room for another connection", "lower -j"),
    errno.ENOMEM: ("this machine is out of memory", "lower -j"),
}


class HarnessError(OutageError):
    """A trouble of ours. It stays ours even when it surfaces inside a target, a tool or a hook."""


def harness_error_in(error: BaseException) -> HarnessError | None:
    """Our own trouble, if `error` or one of its causes is one."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and not any(cause is each for each in seen):
        if isinstance(cause, HarnessError):
            return cause
        if (number := _errno_of(cause)) in _BY_ERRNO:
            message, hint = _BY_ERRNO[number]
            return HarnessError(message, rule="system-limit", hint=hint)
        if isinstance(cause, RuntimeError) and cause.args == ("can't start new thread",):
            message = "Callsheet reached its limit on threads"
            return HarnessError(message, rule="system-limit", hint=_THREADS_HINT)
        seen.append(cause)
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        else:
            cause = cause.__cause__ or cause.__context__
    return None


def _errno_of(error: BaseException) -> int:
    if isinstance(error, ImportError) and os.strerror(errno.EMFILE) in str(error):  # Of a compiled module.
        return errno.EMFILE
    return (error.errno or 0) if isinstance(error, OSError) else 0
