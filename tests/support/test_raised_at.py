"""An exception in the user's own Python is reported with the line that raised it."""

from pathlib import Path

import pytest

APP = """\
import json

def parse(text):
    return json.loads(text)

def plain(messages):
    return parse("?")

async def awaited(messages):
    return parse("?")

def before(case):
    parse("?")

class Agent:
    def __enter__(self):
        parse("?")

    def __exit__(self, *error):
        pass

    def respond(self, messages):
        return "Hello."

def fine(messages):
    return "Hello."
"""
CASES = "cases: [{utterance: hi, reply: Hello.}]\n"


@pytest.mark.parametrize(
    ("function", "top"), [("plain", ""), ("awaited", ""), ("Agent", ""), ("fine", "hooks: python:my_app\n")]
)
def test_the_hint_names_the_users_last_line_and_not_a_librarys(cli, module, function, top):
    module("my_app", APP)
    Path("suite.yaml").write_text(top + CASES)
    finished = cli("run", "suite.yaml", "--target", f"python:my_app:{function}")
    assert finished.code == 3, finished.text
    assert "hint: it was raised at my_app.py:4, in parse\n" in finished.out


def test_a_module_that_raises_on_import(cli, module):
    module("my_app", APP + "parse('?')\n")
    Path("suite.yaml").write_text(CASES)
    finished = cli("run", "suite.yaml", "--target", "python:my_app:fine")
    assert finished.code == 2
    assert "hint: it was raised at my_app.py:4, in parse\n" in finished.err


def test_no_line_is_named_when_the_users_code_never_ran(cli, module):
    module("my_app", "def fine(messages:")
    Path("suite.yaml").write_text(CASES)
    finished = cli("run", "suite.yaml", "--target", "python:my_app:fine")
    assert "SyntaxError" in finished.err
    assert "raised at" not in finished.err
