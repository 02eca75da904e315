"""Splits a command that the user wrote as one string, to run it without a shell."""

import shlex
import sys


def split_command(command: str, platform: str | None = None) -> list[str]:
    """The words of `command`. On Windows a backslash is part of a path, and escapes nothing."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if (platform or sys.platform) == "win32":
        words.escape = ""
    return list(words)
