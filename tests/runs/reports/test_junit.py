"""What the readers of JUnit in CI systems expect of each case."""

from pathlib import Path
from xml.etree import ElementTree

from msgspec.structs import replace

from callsheet.model.findings import Finding
from callsheet.model.results import Key
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports import junit
from tests.runs.reports.runs import other_kind
from tests.scripted import run_suite

SUITE = """\
- {id: right, utterance: hello, reply: {contains: hi}}

- {id: wrong, utterance: hello, reply: {contains: bye}}
- {id: later, utterance: hello, reply: {contains: hi}, skip: not yet}
"""


def cases_of(run):
    return ElementTree.fromstring(junit.render(run, summarize(run.results))).findall(".//testcase")


def test_every_case_has_its_file_its_line_and_a_time(cli, model):
    run_suite(cli, SUITE, "--target", model("hi", "hi").target, "--junit", "junit.xml")
    cases = ElementTree.fromstring(Path("junit.xml").read_text()).findall(".//testcase")
    assert [(case.get("file"), case.get("line")) for case in cases] == [("suite.yaml", n) for n in "134"]
    assert (cases[2].find("skipped") is not None, float(cases[2].get("time"))) == (True, 0)


def test_an_unfinished_run_has_a_time_and_a_test_with_no_known_place_names_none():
    cases = cases_of(replace(other_kind("test", "text"), pending=(Key("web", "tests"),)))
    assert cases[-1].get("name") == "the run finished"
    assert {(case.get("file"), float(case.get("time")) >= 0) for case in cases} == {(None, True)}


def test_an_atom_is_placed_at_the_line_at_fault():
    run = other_kind("atom", "text")
    file = run.results[0].detail.file
    fault = Finding(rule="signature", severity="error", layer="contract", message="no", file=file, line=7)
    result = replace(run.results[0], outcome="fail", findings=(fault,))
    (case,) = cases_of(replace(run, results=(result,)))
    assert (case.get("file"), case.get("line")) == (file, "7")
