"""The examples in the tables of docs/reference/matchers.md match as the page says."""

import re

import pytest

from callsheet import matching
from tests.docs.pages import ROOT

PAGE = (ROOT / "docs/reference/matchers.md").read_text("utf-8")


def rows_under(header):
    tables = re.findall(rf"^{re.escape(header)}\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    assert tables, header
    return [line.strip("| ").split(" | ") for table in tables for line in table.splitlines()]


def quoted(cell):
    return re.findall(r'"([^"]+)"', cell)


@pytest.mark.parametrize(
    ("wanted", "found", "not_found"), rows_under("| `contains` | Found in | Not found in |")
)
def test_words_and_numbers_are_found_as_shown(wanted, found, not_found):
    matcher = matching({"contains": wanted.strip('`"')}, in_reply=True)
    assert [reply for reply in quoted(found) + quoted(not_found) if reply == matcher] == quoted(found)


def test_similar_fails_on_each_reply_shown():
    matcher = matching({"similar": "the front door is locked"}, in_reply=True)
    replies = [quoted(reply)[0] for reply, _ in rows_under("| The reply | Why it fails |")]
    right = "The front door is now locked"
    assert [reply for reply in [*replies, right] if reply == matcher] == [right]
