from pathlib import Path

import pytest
from msgspec.structs import replace

from callsheet.runs.outputs import Outputs
from tests.runs.reports.runs import HOSTILE, run_of, talk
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


def test_a_saved_suite_name_that_no_file_can_have_is_only_text(cli):
    result = talk("lamp on", called="fan")
    odd = replace(result, key=replace(result.key, suite="a\x00b.yaml"))
    Outputs(results=Path("odd.json")).write(run_of(odd))
    shown = cli("report", "odd.json", *outputs("report"))
    assert (shown.code, "a\\x00b.yaml" in shown.out) == (1, True)


@pytest.mark.parametrize("page", ["old.json", "suite.yaml"])
def test_the_page_of_compare_replaces_no_input(cli, model, page):
    run_suite(cli, SUITE, "--target", model("hi").target, output="old.json")
    kept = Path(page).read_bytes()
    assert cli("compare", "old.json", "old.json", "--html", page).code == 2
    assert Path(page).read_bytes() == kept


def test_a_comparison_that_cannot_be_made_leaves_no_earlier_page(cli):
    Outputs(results=Path("old.json")).write(run_of(talk("a")))
    assert cli("compare", "old.json", "old.json", "--html", "page.html").code == 0
    assert Path("page.html").exists()
    assert cli("compare", "old.json", "missing.json", "--html", "page.html").code == 2
    assert not Path("page.html").exists()
