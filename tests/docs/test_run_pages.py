"""The reference pages on running and its results print what they show, in a project made by `init`."""

import shlex
from pathlib import Path

import pytest

from tests.docs.pages import ROOT, blocks

PAGES = ROOT / "docs/reference"


@pytest.fixture
def follow(cli):
    """Run every command in the first `count` shell blocks of a page, and give all that they print."""
    cli("init")

    def run(page, count):
        lines = "".join(blocks(PAGES / page, "sh")[:count]).splitlines()
        return "".join(cli(*shlex.split(line, comments=True)[1:]).out for line in lines)

    return run


def test_failed_with_nothing_left_and_the_token_line(cli):
    cli("init")
    assert blocks(PAGES / "tokens.md", "text")[0] in cli("run").out
    finished = cli("run", "--failed")
    assert (finished.code, finished.out) == (5, blocks(PAGES / "run.md", "text")[0])


def test_repeats_comparison_and_replay(follow):
    printed = follow("flakiness.md", 3)
    assert [text for text in blocks(PAGES / "flakiness.md", "text") if text not in printed] == []
    assert "\n5 passed; " in printed.partition("Judged again")[2]


def test_the_audit_and_the_draft(follow):
    page = PAGES / "audit.md"
    suite, draft = blocks(page, "yaml")
    Path("timer.yaml").write_text(suite)
    Path("utterances.txt").write_text(blocks(page, "")[-1])
    assert blocks(page, "text")[0] in follow("audit.md", 3)
    assert Path("draft.yaml").read_text() == draft


def test_the_script_that_reads_results(cli, capfd):
    cli("init")
    cli("run", "--target", "sample:wrong-argument")
    exec(*blocks(PAGES / "results.md", "python"), {})
    assert capfd.readouterr().out.count(" fail arguments ") == 4
