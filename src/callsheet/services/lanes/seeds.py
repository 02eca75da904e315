"""Reads the variables that a seed hands on, and finds the credentials in what it printed."""

import re

from callsheet.services.settings import VARIABLE_NAME
from callsheet.support.secret_sources import hide_in_environment

_ASSIGNMENT = re.compile(rf"(?:export )?({VARIABLE_NAME.pattern})=([^\0]*)")
_BLOCK_START = re.compile(rf"({VARIABLE_NAME.pattern})<<(.+)")
_QUOTED_FIELD = re.compile(r"""["']([\w.-]+)["']\s*:\s*["']([^"'\n]+)""")
# Without quotes, only a long last word is a value: "token: created" is a sentence.
_BARE_FIELD = re.compile(r"(?<![\w.-])([\w.-]+): +([\w.+/=-]{16,})\s*$", re.MULTILINE)


def printed_variables(output: str) -> dict[str, str]:
    """The `KEY=value` lines, among any others."""
    assignments = (_ASSIGNMENT.fullmatch(line.strip()) for line in output.split("\n"))
    return {match[1]: match[2] for match in assignments if match}


def written_variables(text: str) -> dict[str, str]:
    """Those of a `GITHUB_ENV` file. A bad line is a ValueError, which does not quote it: it may be a key."""
    variables = {}
    lines = enumerate(re.split(r"\r?\n", text.replace("\0", "")), start=1)
    for number, line in lines:
        if block := _BLOCK_START.fullmatch(line):
            inside = []
            for _, each in lines:
                if each == block[2]:
                    break
                inside.append(each)
            else:
                raise ValueError(f"line {number} of GITHUB_ENV starts a value that no line {block[2]} ends")
            variables[block[1]] = "\n".join(inside)
        elif assignment := _ASSIGNMENT.fullmatch(line):
            variables[assignment[1]] = assignment[2]
        elif line.strip():
            raise ValueError(f"line {number} of GITHUB_ENV is not KEY=value")
    return variables


def hide_credential_fields(output: str) -> None:
    """A seed often prints a service's whole reply, with tokens that it never hands on."""
    unescaped = re.sub(r'(?<!\\)\\+"', '"', output)  # JSON may be quoted inside JSON.
    for name, value in [*_QUOTED_FIELD.findall(unescaped), *_BARE_FIELD.findall(output)]:
        hide_in_environment({name: value})
