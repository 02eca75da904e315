"""The command line: finds the module of the command that was named, and imports only that."""

import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from callsheet.cli.exit_guard import ExitGuard

# Each command's package, which has a module of the command's name, and its line in --help.
COMMANDS = {
    "run": ("conversations.commands", "Run suites against an assistant"),
    "demo": ("conversations.commands", "Run the bundled suites against the sample assistant"),
    "init": ("conversations.commands", "Write a starter suite and callsheet.toml"),
    "schema": ("conversations.commands", "Print the JSON Schema of a suite, for editors"),
    "record": ("conversations.commands", "Draft a suite from what an assistant does today"),
    "import": ("conversations.commands", "Draft scripted cases from saved conversations"),
    "report": ("cli", "Show, convert or merge saved results"),
    "compare": ("cli", "Tell regressions from noise between two runs"),
    "audit": ("conversations.commands", "Find the faults that a suite would miss"),
    "sample": ("cli", "Serve the sample assistant, or its gateway, speech or stack"),
    "atom": ("atoms.commands", "Check, run and search single-file tools"),
    "nexus": ("atoms.commands", "Keep the credentials that atoms use"),
    "probe": ("gateway.commands", "Drive a chat gateway and judge its frames"),
    "e2e": ("gateway.commands", "Run twelve end-to-end scenarios against a chat gateway"),
    "test": ("services.commands", "Run each service's own tests"),
    "lane": ("services.commands", "Start a stack of services and test it"),
    "fake": ("fakes.commands", "Serve a stand-in for a model, speech engine or Nexus"),
}
# A reader that left, a terminal that closed, and a disk or quota that is full. None of them is our bug.
_WRITE_FAILURES = (errno.EPIPE, errno.EIO, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def program() -> int:
    """The `callsheet` process. A run keeps many results and few cycles, so frequent sweeps are waste."""
    gc.set_threshold(50_000, 20, 100)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before we started.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115, PTH123
    guard = ExitGuard()
    guard.install()
    code = guard.code = main()
    gc.freeze()  # Or leaving would sweep them all once more.
    if "callsheet.support.leftovers" in sys.modules:  # Not for --help, which has to be quick.
        from callsheet.support.leftovers import end_process

        end_process(code)
    return code


def main(argv: Sequence[str] | None = None) -> int:
    command, *tokens = (sys.argv[1:] if argv is None else argv) or [""]
    try:
        code = _start(command, tokens)
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in _WRITE_FAILURES:
            raise
        from callsheet.cli.errors import end_after_write_failure

        return end_after_write_failure(error)
    return code


def _start(command: str, tokens: list[str]) -> int:
    if command in ("-h", "--help"):
        print(_overview())
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(f"callsheet {version('callsheet')}")
        return 0
    if not command:
        print(_overview(), file=sys.stderr)
        return 2
    from callsheet.support import secret_sources, secrets
    from callsheet.support.files import anchoring_paths
    from callsheet.support.terminal import keeping_streams
    from callsheet.support.user_code import running_as_command

    with secrets.for_one_run(), anchoring_paths(), keeping_streams(), running_as_command():
        secret_sources.hide_in_addresses(tokens)  # A rerun command quotes them, and so may a usage error.
        return _dispatch(command, tokens)


def _overview() -> str:
    return "\n".join(
        [
            "Usage: callsheet COMMAND [OPTIONS]\n",
            "Test voice and chat assistants: green means it works, and red says which layer broke.\n",
            *(f"  {name:<9}{summary}" for name, (_, summary) in COMMANDS.items()),
            "\nStart with `callsheet demo`. Every command takes --help.",
        ]
    )


def _dispatch(command: str, tokens: list[str]) -> int:
    from callsheet.cli.errors import show_crash, show_error
    from callsheet.model.errors import CallsheetError, ExitCode, UsageError
    from callsheet.support.text import did_you_mean

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A terminal that is not UTF-8 must not crash a run.
            stream.reconfigure(errors="backslashreplace")
    module = None
    try:
        if command not in COMMANDS:
            raise UsageError(f'unknown command "{command}"', hint=did_you_mean(command, COMMANDS))
        from callsheet.support.flags import invoke

        module = importlib.import_module(f"callsheet.{COMMANDS[command][0]}.{command}")
        return invoke(module.app, tokens)
    except CallsheetError as error:
        show_error(error)
        usage_code: int = getattr(module, "USAGE_EXIT_CODE", ExitCode.USAGE)
        return int(usage_code if isinstance(error, UsageError) else error.exit_code)
    except KeyboardInterrupt:
        return int(ExitCode.INTERRUPTED)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _WRITE_FAILURES:
            raise
        show_crash(error)
        return int(ExitCode.CRASHED)
