"""docs/reference/python.md, run as written in a copy of examples/pytest."""

import re
import shlex
import shutil

import pytest

from tests.docs import pages

PAGE = pages.ROOT / "docs/reference/python.md"
FILES = {name[1]: code for code in pages.blocks(PAGE) if (name := re.match(r"# (\S+)\n", code))}


def blocks(language):
    found = [code for code in pages.blocks(PAGE, language) if code not in FILES.values()]
    assert found
    return found


@pytest.fixture(autouse=True)
def _project(pytester):
    shutil.copytree(pages.ROOT / "examples/pytest", pytester.path, dirs_exist_ok=True)
    for name, code in FILES.items():
        (pytester.path / name).write_text(code, encoding="utf-8")


def test_the_files_pass_beside_the_example(inner):
    inner(with_asyncio=True).assert_outcomes(passed=10, warnings=0)


@pytest.mark.parametrize("command", "".join(blocks("sh")).splitlines())
def test_the_commands_pass(inner, command):
    inner(*shlex.split(command)[1:]).assert_outcomes(passed=1)


def test_the_failure_reads_as_shown(inner):
    assert blocks("text")[0] in inner("timers.callsheet.yaml", target="sample:wrong-argument").text


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.partition("\n")[0])
def test_the_scripts_own_asserts_hold(code):
    assert "assert " in code
    exec(code, {"__name__": "__main__"})
