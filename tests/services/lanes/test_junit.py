import pytest

from callsheet.model.errors import CallsheetError
from callsheet.services.junit import read_junit

MARKED = """
import pytest

@pytest.fixture
def broken():
    raise OSError("no database")

@pytest.mark.qa_case("CASE-001")
def test_passes(): pass

@pytest.mark.qa_case("CASE-002")
def test_fails(): assert 1 == 2

@pytest.mark.qa_case("CASE-003")
@pytest.mark.skip(reason="not today")
def test_skipped(): pass

@pytest.mark.qa_case("CASE-004")
def test_errors(broken): pass

def test_unmarked(): pass
"""
PLAIN = ("--strict-markers", "--disable-plugin-autoload", "-p", "callsheet.pytest_plugin")


def test_the_marker_reaches_junit_whatever_the_outcome(pytester):
    pytester.makepyfile(test_it=MARKED)
    pytester.runpytest("--junitxml=out.xml", *PLAIN)
    cases = read_junit(pytester.path / "out.xml")
    assert [(case.values("qa_case"), case.outcome) for case in cases] == [
        (["CASE-001"], "pass"),
        (["CASE-002"], "fail"),
        (["CASE-003"], "skip"),
        (["CASE-004"], "error"),
        ([], "pass"),
    ]
    assert (cases[1].test, cases[1].message) == ("test_it::test_fails", "assert 1 == 2")
    assert cases[2].message == "not today"
    assert "no database" in cases[3].output


def test_a_marker_without_an_id_is_refused(pytester):
    pytester.makepyfile("import pytest\n@pytest.mark.qa_case\ndef test_it(): pass")
    result = pytester.runpytest(*PLAIN)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert 'qa_case("CASE-101")' in result.stderr.str()


def test_the_worst_verdict_of_a_case_wins_in_nested_suites(tmp_path):
    case = '<testcase name="a" time="nan"><skipped/><failure>first\nsecond</failure></testcase>'
    (tmp_path / "j.xml").write_text(f"\ufeff<testsuite><testsuite>{case}</testsuite></testsuite>")
    (found,) = read_junit(tmp_path / "j.xml")
    assert (found.test, found.outcome, found.message, found.seconds) == ("a", "fail", "first", None)


@pytest.mark.parametrize(
    ("text", "words"), [(None, "no JUnit results"), ("<testsuite>", "not valid XML"), ("<html/>", "<html>")]
)
def test_a_missing_or_broken_file_is_an_error_and_not_bad_usage(tmp_path, text, words):
    if text:
        (tmp_path / "j.xml").write_text(text)
    with pytest.raises(CallsheetError, match=words) as error:
        read_junit(tmp_path / "j.xml")
    assert error.value.exit_code == 3


def test_a_lanes_own_junit_keeps_each_case_id(project):
    project.report(("a", "CASE-001", None), ("b", "CASE-900", "failure"), ("c", None, "failure"))
    lane = '[lanes.it]\nrun = "cp report.xml {junit}"\ncases = ["CASE-001", "CASE-002"]'
    project.run(lane, "--junit", "out.xml")
    project.cli("report", "results.json", "--junit", "again.xml")
    for name in ("out.xml", "again.xml"):
        assert {case.name: case.values("qa_case") for case in read_junit(project.folder / name)} == {
            "CASE-001": ["CASE-001"],
            "CASE-002": ["CASE-002"],
            "b": ["CASE-900"],
            "c": [],
        }


def test_a_planned_case_that_is_still_to_do_is_not_a_pass(project):
    case = '<properties><property name="qa_case" value="CASE-001"/></properties>'
    todo = '<skipped type="todo" message="true"/><failure message="no"/>'
    project.write("report.xml", f'<testsuite><testcase name="a">{case}{todo}</testcase></testsuite>')
    finished = project.run('[lanes.it]\nrun = "cp report.xml {junit}"\ncases = ["CASE-001"]')
    assert (finished.code, "planned, but skipped: todo" in finished.out) == (1, True)
