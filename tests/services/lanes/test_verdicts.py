import pytest

from callsheet.services.junit import read_junit

PLANNED = 'cases = ["CASE-1", "CASE-2"]'
ONE = ("one", "CASE-1", None)
TWO = ("two", "CASE-2", None)


def run(project, tests, keys="", *flags, exit_code=0):
    project.report(*tests)
    return project.run(f'[lanes.it]\nrun = "cp report.xml {{junit}}; exit {exit_code}"\n{keys}', *flags)


@pytest.mark.parametrize(
    ("second", "outcome", "code", "words"),
    [
        ([TWO], "pass", 0, "2 passed"),
        ([], "fail", 1, "CASE-2: planned, but missing"),
        ([("two", "CASE-2", "skipped")], "fail", 1, "CASE-2: planned, but skipped: because"),
        ([("two", "CASE-2", "error")], "error", 3, "CASE-2: because"),
        ([("bad", "CASE-2", "failure"), TWO], "fail", 1, "FAIL   CASE-2  bad"),
        ([TWO, ("bad", "CASE-2", "failure")], "fail", 1, "FAIL   CASE-2  bad"),
        ([TWO, ("gated", "CASE-2", "skipped")], "fail", 1, "skipped"),
    ],
)
def test_a_planned_case_passes_only_if_all_of_its_tests_did(project, second, outcome, code, words):
    finished = run(project, [ONE, *second], PLANNED, "--allow-skips")
    assert (finished.code, project.outcomes) == (code, {"CASE-1": "pass", "CASE-2": outcome})
    assert words in finished.out


def test_the_layer_that_a_nested_run_blamed_is_kept(project):
    run(project, [("a", None, 'failure type="arguments"'), ("b", None, 'failure type="AssertionError"')])
    assert [entry["layer"] for entry in project.results["test_results"]] == ["arguments", "contract"]


def test_a_plan_that_is_all_skipped_is_red_and_not_a_warning(project):
    assert run(project, [("one", "CASE-1", "skipped")], 'cases = ["CASE-1"]').code == 1


def test_a_test_outside_the_plan_shows_only_when_it_breaks(project):
    others = [("fine", None, None), ("gated", "CASE-3", "skipped"), ("broken", None, "failure")]
    assert run(project, [ONE, TWO, *others], PLANNED).code == 1
    assert project.outcomes == {"CASE-1": "pass", "CASE-2": "pass", "broken": "fail"}


@pytest.mark.parametrize(("exit_code", "code"), [(1, 1), (5, 3), (130, 3)])
def test_a_run_that_exits_non_zero_is_red_though_every_case_passed(project, exit_code, code):
    finished = run(project, [ONE, TWO], PLANNED, exit_code=exit_code)
    assert finished.code == code
    assert f"the lane's run exited with code {exit_code}" in finished.out


def test_cases_that_a_broken_run_never_reached_are_not_blamed(project):
    finished = run(project, [("test_file", None, "error")], PLANNED, exit_code=2)
    assert (finished.code, project.outcomes) == (3, {"test_file": "error"})
    assert "2 not run" in finished.out


def test_without_cases_every_test_counts(project):
    tests = [ONE, ("plain", None, None), ("gated", None, "skipped")]
    assert run(project, tests, "", "--junit", "out.xml").code == 3
    assert project.outcomes == {"one": "pass", "plain": "pass", "gated": "skip"}
    assert [case.name for case in read_junit(project.folder / "out.xml")] == ["one", "plain", "gated"]
    assert run(project, tests, "allow_skips = true").code == 0
    assert run(project, []).code == 5


@pytest.mark.parametrize(
    ("command", "words"), [("true {junit}", "wrote no JUnit file"), ("echo '<a' > {junit}", "not valid XML")]
)
def test_an_earlier_report_never_stands_in_for_a_missing_one(project, command, words):
    assert run(project, [ONE]).code == 0
    finished = project.run(f'[lanes.it]\nrun = "{command}"')
    assert (finished.code, words in finished.out) == (3, True)


def test_a_run_that_hangs_is_stopped(project):
    finished = project.run('[lanes.it]\nrun = "sleep 60"\ntimeout = 0.1')
    assert (finished.code, "did not finish in time" in finished.out) == (3, True)


def test_many_failures_are_cut_short_and_cannot_drive_the_terminal(project):
    finished = run(project, [(f"t{number}\x9b", None, "failure") for number in range(12)])
    assert "and 2 more" in finished.out
    assert "\x9b" not in finished.out
