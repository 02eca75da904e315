"""What all commands share in reading their flags."""

import math
from itertools import pairwise, takewhile
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from callsheet.model.errors import UsageError

_HELP_FLAGS = ("-h", "--help")


def command_app(name: str, summary: str | None = None) -> App:
    """A command's parser. Its functions return the exit code."""
    app = App(
        name=f"callsheet {name}",
        help=summary,
        help_format="plaintext",
        version_flags=(),
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    app["--help"].show = False  # Whoever reads the help has found it.
    return app


def invoke(app: App, tokens: list[str]) -> int:
    usage_hint = f"see {app.name[0]} --help"
    _refuse_help_as_value(app, tokens)
    try:
        code = app(tokens)
    except CycloptsError as error:
        error.verbose = False
        raise UsageError(str(error), hint=usage_hint) from error
    if code is None and not any(flag in tokens for flag in _HELP_FLAGS):
        # A group without its verb prints the help, which must not read as a pass.
        raise UsageError("a command is missing", hint=usage_hint)
    return int(code or 0)


def _refuse_help_as_value(app: App, tokens: list[str]) -> None:
    """`--send -h` would print the help and exit 0, which a script takes for a pass."""
    for flag, value in pairwise(takewhile(lambda token: token != "--", tokens)):
        if value in _HELP_FLAGS and flag.startswith("-"):
            command = app.parse_commands(tokens)[1][-1]
            arguments = command.assemble_argument_collection() if command.default_command else []
            if any(flag in argument.names and not argument.is_flag() for argument in arguments):
                raise UsageError(f"{flag} needs a value", hint=f"to give it that text, write {flag}={value}")


def _within(low: float, high: float, wording: str) -> Parameter:
    def validate(_type: object, given: Any) -> None:
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and not (math.isfinite(value) and low <= value <= high):
                raise ValueError(f"It must be {wording}.")

    return Parameter(validator=validate)


def _refuse_fraction(_type: object, given: float | None) -> None:
    """0.8 is a fraction by mistake, and would forgive nearly everything."""
    if given is not None and not (given == 0 or 1 < given <= 100):
        raise ValueError(
            "It must be a percentage from 0 to 100, and not a fraction: for four in five, write 80."
        )


# Annotate a flag with these. They all refuse `nan`, which passes every comparison's opposite.
POSITIVE = _within(math.ulp(0), 1e9, "a number above 0")
PERCENT = Parameter(validator=_refuse_fraction)
# For `-t 5 7 11`. With no value at all it is refused, rather than read as "no filter".
SEVERAL = Parameter(consume_multiple=1)

Port = Annotated[int, _within(0, 65535, "a port from 0 to 65535")]
