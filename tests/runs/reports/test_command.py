from pathlib import Path

import pytest

from tests.runs.reports.runs import HOSTILE
from tests.scripted import run_suite

SUITE = "- {utterance: hello, reply: {contains: hi}}"
FORMATS = ("--html", "{}.html", "--markdown", "{}.md")


def outputs(name):
    return [each.format(name) for each in FORMATS]


def test_saved_results_give_the_same_reports_and_exit_code_as_the_run(cli, model):
    ran = run_suite(cli, SUITE, "--target", model(HOSTILE).target, *outputs("first"))
    again = cli("report", "out.json", *outputs("again"))
    assert (ran.code, again.code) == (1, 1)
    for suffix in ("html", "md"):
        text = Path(f"first.{suffix}").read_text(encoding="utf-8")
        assert "Failed" in text
        assert text == Path(f"again.{suffix}").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "spoil",
    [lambda text: text[: len(text) // 2], lambda text: text.replace("1", "99", 1)],
    ids=["cut short", "newer format"],
)
def test_a_spoilt_results_file_is_refused_by_name(cli, model, spoil):
    run_suite(cli, SUITE, "--target", model("hi").target)
    Path("spoilt.json").write_text(spoil(Path("out.json").read_text()))
    refused = cli("report", "spoilt.json", *outputs("report"))
    assert refused.code == 2
    assert "spoilt.json" in refused.err
    assert not list(Path().glob("report.*"))
