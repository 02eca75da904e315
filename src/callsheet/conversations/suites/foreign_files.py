"""Names the files of other tools, and logs, when one is given as a suite.

Only a file that has failed to load is looked at, so a good suite pays nothing and is never mistaken.
"""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_START_LENGTH = 200_000


def _key(names: str) -> str:
    """A key of YAML or JSON, at any depth."""
    return rf"""(?:^[ \t-]*|[{{,]\s*)["']?(?:{names})["']?[ \t]*:"""


def _top_key(names: str) -> str:
    return rf'(?:^(?:{names})[ \t]*:|"(?:{names})"\s*:)'


class _Kind(NamedTuple):
    name: str
    signs: tuple[str, ...]  # Patterns, which must all be found.
    hint: str


_IMPORT = "draft a suite from it: callsheet import {file} -o draft.yaml"
_RECORD = "put the user's lines in a text file, one on each line, and draft a suite with `callsheet record`"
_RASA = f'write each "user" step as a turn\'s "utterance", and each action as its "tool"; or {_RECORD}'
_BOTIUM = f'write each "me" as a turn\'s "utterance", and each "bot" as its "reply"; or {_RECORD}'
_PROMPTFOO = (
    'write each test as a case, with its input as "utterance" and its assertions as "reply" or "tool"'
)
_TAU2 = (
    'its tools are Python code, so the file cannot run alone; write each task as a case with "user" and '
    '"solution", and name the tools in "execute"'
)

_KINDS = (
    _Kind("a file of OpenTelemetry spans", (_key("resourceSpans"),), _IMPORT),
    _Kind("a tau2 task file", (_key("user_scenario|evaluation_criteria"),), _TAU2),
    _Kind("a Rasa test file", (_top_key("test_cases"), _key("test_case")), _RASA),
    _Kind(
        "a Rasa file of stories or rules",
        (_top_key("stories|rules"), _key("story|rule"), _key("steps")),
        _RASA,
    ),
    _Kind("a Rasa NLU file", (_top_key("nlu|rasa_nlu_data"),), _RECORD),
    _Kind("a Rasa domain or flows file", (_top_key("intents|responses|flows"), r"utter_|collect:"), _RECORD),
    _Kind("a Botium script", (r"^#(?:me|bot)\b[^\n]{0,20}$",), _BOTIUM),
    _Kind("a Botium script", (_top_key("convos"),), _BOTIUM),
    _Kind(
        "a Botium configuration",
        (_top_key("botium"),),
        "name your assistant with --target, and write a suite",
    ),
    _Kind(
        "a promptfoo configuration", (_top_key("prompts"), _top_key("providers|targets|tests")), _PROMPTFOO
    ),
    _Kind("a promptfoo test file", (_key("vars"), _key("assert")), _PROMPTFOO),
    _Kind("a promptfoo test file", (r"\A[^\n]*\b__expected",), _PROMPTFOO),
    _Kind(
        "a log of conversations", (r'\A\s*(?:\[\s*\{\s*"role"|[\[{][\s\S]*"messages"\s*:)', '"role"'), _IMPORT
    ),
    _Kind(
        "a log",
        (r"\A\W{0,2}\d{4}-\d\d-\d\d[T ]\d\d:\d\d",),
        f"`callsheet import` reads logs in JSON; or {_RECORD}",
    ),
)


class ForeignFile(NamedTuple):
    name: str  # With its article.
    hint: str  # What to do next.


def recognise(path: Path) -> ForeignFile | None:
    """None if it is of no known kind, or is a suite of ours with a mistake in it."""
    start = ""
    with suppress(OSError, UnicodeError):
        if path.is_file():  # A pipe cannot be read again.
            with path.open(encoding="utf-8-sig") as file:
                start = file.read(_START_LENGTH)
    if re.search(rf"{_key('utterance')}|{_top_key('cases')}|\A[^\n{{\[]*\butterance\b", start, re.MULTILINE):
        return None
    for name, signs, hint in _KINDS:
        if all(re.search(each, start, re.MULTILINE) for each in signs):
            return ForeignFile(name, hint.replace("{file}", shlex.quote(str(path))))
    return None
