"""docs/how-to/debug.md, followed from top to bottom in an empty folder."""

import re
import shlex
import sys
from pathlib import Path

from tests.docs.pages import ROOT

PAGE = (ROOT / "docs/how-to/debug.md").read_text("utf-8")
STEPS = re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def apply(diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    (file,) = (file for file in map(Path, ("my_app.py", "timers.yaml")) if old in file.read_text())
    file.write_text(file.read_text().replace(old, new))


def test_each_step_prints_what_the_page_shows(cli, module):
    runs = []
    for language, text in STEPS:
        if language == "python":
            module("my_app", text)
        elif language == "yaml":
            Path("timers.yaml").write_text(text)
        elif language == "diff":
            apply(text)
        elif language == "sh":
            sys.modules.pop("my_app", None)  # Each command is a new process for the reader.
            runs.append(cli(*shlex.split(text)[1:]))
        else:
            assert text in runs[-1].out or text in runs[0].out, runs[-1].text
    assert [run.code for run in runs] == [1, 0, 0, 0, 0, 0]
    assert "\n2 passed in" in runs[3].out
    assert "\n3 passed in" in runs[4].out
