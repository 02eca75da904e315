"""`callsheet import` drafts a case for each test in a results file of Jarvis's command-parsing script.

The tests and answers here are made up, in that file's shape. Their verdicts follow the script's rules.
"""

import json
from pathlib import Path

import pytest
import yaml

from tests.conversations.targets.command_center import DONE, calling, scripted_center
from tests.scripted import run_suite

DATES = "resolved_datetimes"
RAN_AT = "2031-03-05 21:30:00"  # A Wednesday, when it is Thursday in UTC. Clocks change on Sunday the 9th.


def days(*numbers):
    return {DATES: [f"2031-03-{each:02}T0{5 if each <= 9 else 4}:00:00Z" for each in numbers]}


def entry(number, said, parameters, given=None, *, passed=True, tool="look_up", called="look_up", **more):
    return {
        "test_number": number,
        "passed": passed,
        "description": f"Test of {said}",
        "voice_command": said,
        "expected": {"command": tool, "parameters": parameters},
        "actual": {"command": called, "parameters": parameters if given is None else given},
        "pre_routed": False,
        "response_time_seconds": 2.0,
        "conversation_id": f"conversation-{number}",
        "failure_reason": None if passed else "it was wrong",
        **more,
    }


def results_of(*entries, **more):
    summary = {"total_tests": len(entries), "test_run_timestamp": RAN_AT}
    return {"summary": summary, "test_results": entries, "failed_test_details": [], "slow_tests": [], **more}


@pytest.fixture
def imported(cli):
    def run(document):
        Path("script.json").write_text(json.dumps(document, indent=2))
        finished = cli("import", "script.json", "-o", "draft.yaml", "--force")
        if Path("draft.yaml").exists():
            finished.draft = Path("draft.yaml").read_text(encoding="utf-8")
            finished.suite = yaml.safe_load(finished.draft)
        return finished

    return run


RECORDED = [
    ("rain tomorrow", days(6), days(6), True),
    ("rain tomorrow please", days(6), days(5), False),
    ("rain tomorrow evening", days(6), {DATES: ["2031-03-07T00:00:00Z"]}, True),
    ("rain tomorrow, as text", days(6), {DATES: str(days(6)[DATES])}, True),
    ("rain", {DATES: ["today"]}, {}, True),
    ("rain now", {DATES: ["today"]}, days(5), True),
    ("rain at present", {DATES: ["today"]}, days(6), False),
    ("rain today", days(5), {}, False),
    ("rain this weekend", days(8, 9), days(8), True),
    ("sun this weekend", days(8, 9), days(15, 16), False),
    ("games next week", days(*range(9, 16)), days(10, 11), True),
    ("matches next week", days(*range(9, 16)), days(5), False),
    ("who built the old mill", {"query": "who built the old mill"}, {"query": "Old mill built by?"}, True),
    ("how deep is the lake", {"query": "how deep is the lake"}, {"query": "bus times"}, False),
    ("did the Otters win", {"team_name": "Otters"}, {"team_name": "Riverton otters"}, True),
    ("did the Herons win", {"team_name": "Herons"}, {"team_name": "Otters"}, False),
    ("five plus two", {"num1": 5, "num2": 2}, {"num1": "5.0", "num2": 2, "operation": "add"}, True),
    ("five plus three", {"num1": 5, "num2": 3}, {"num1": 5, "num2": 2}, False),
    ("open the garage", {"action": "open_cover"}, {"action": "open"}, True),
    ("close the garage", {"action": "close"}, {"action": "open"}, False),
    ("dim it", {"data": {"not": 1}}, {"data": {"not": 1}}, True),
]


def test_each_recorded_answer_gets_its_own_verdict(imported, cli, serve):
    entries = [entry(n, *each[:3], passed=each[3]) for n, each in enumerate(RECORDED)]
    entries += [
        entry(30, "a joke", {}, passed=False, called="other"),
        entry(31, "a riddle", {}, passed=False, called=None),
    ]
    finished = imported(results_of(*entries))
    assert (finished.code, "rules differ" in finished.draft) == (0, False), finished.text
    answers = [each["actual"] for each in entries]
    replies = (
        calling(each["command"], **each["parameters"]) if each["command"] else DONE for each in answers
    )
    that_day = {"generate/date-context": {"current": {"datetime": "2031-03-06T02:30:00Z"}}}
    target, _ = scripted_center(serve, *replies, routes=that_day)
    ran = run_suite(cli, finished.draft, "--target", target, "-j", "1")
    assert [(each["id"], each["outcome"]) for each in ran.entries] == [
        (f"test-{each['test_number']}", "pass" if each["passed"] else "fail") for each in entries
    ]


def test_the_draft_still_holds_on_a_later_day(imported, cli, serve):
    draft = imported(results_of(entry(0, "rain tomorrow", days(6)))).draft
    for given, outcome in (({DATES: ["2030-06-02T04:00:00Z"]}, "pass"), (days(6), "fail")):
        target, _ = scripted_center(serve, calling("look_up", **given))
        assert run_suite(cli, draft, "--target", target).outcomes == [outcome]


@pytest.mark.parametrize(
    ("said", "expected", "matcher"),
    [
        ("today", days(5), {"date": "today"}),
        ("last night", {DATES: ["last_night"]}, {"date": "yesterday"}),
        ("on Thursday", days(6), {"date": "this_thursday"}),
        ("next Tuesday", days(11), {"date": "next_tuesday"}),
        ("in a fortnight", days(19), {"date": "in_14_days"}),
        ("today and tomorrow", days(6, 5), {"date": ["today", "tomorrow"]}),
        ("at the weekend", {DATES: ["this_weekend"]}, {"date_in": "this_weekend"}),
        ("last weekend", days(1, 2), {"date_in": "last_weekend"}),
        ("this month", days(1, 31), {"date_in": "this_month"}),
        ("on New Year's Day", {DATES: ["2031-01-01T05:00:00Z"]}, {"date": "2031-01-01"}),
        ("some day", {DATES: ["whenever"]}, ["whenever"]),
    ],
)
def test_dates_are_keys_relative_to_the_runs_day(imported, said, expected, matcher):
    (case,) = imported(results_of(entry(0, said, expected))).suite["cases"]
    assert json.loads(json.dumps(case["args"], default=str)) == {DATES: matcher}


@pytest.mark.parametrize(
    ("tomorrow", "zone"),
    [
        ("2031-03-06T05:00:00Z", "America/New_York"),
        ("2031-03-06T08:00:00Z", "America/Los_Angeles"),
        ("2031-03-05T23:00:00Z", "Europe/Berlin"),
        ("2031-03-05T11:00:00Z", "Pacific/Auckland"),
        ("2031-03-05T18:15:00Z", "Asia/Kathmandu"),
    ],
)
def test_the_time_zone_is_told_from_the_midnights(imported, tomorrow, zone):
    suite = imported(results_of(entry(0, "rain tomorrow", {DATES: [tomorrow]}))).suite
    assert (suite["timezone"], suite["cases"][0]["args"]) == (zone, {DATES: {"date": "tomorrow"}})


@pytest.mark.parametrize(
    ("test", "remark"),
    [
        (entry(0, "a joke", {}, called=None), "passed, and fails here: no call"),
        (entry(0, "in Oslo", {"city": "Oslo"}, {"city": "oslo"}, passed=False), "failed, and passes here"),
        (entry(0, "pause", {}, pre_routed=True), "The node settled this"),
        (entry(0, "go", {}, passed=False, called="other"), "It failed in the script: it was wrong"),
    ],
)
def test_a_comment_says_where_the_verdict_may_differ(imported, test, remark):
    finished = imported(results_of(test))
    assert (remark in finished.draft, finished.suite["cases"][0]["tool"]) == (True, "look_up")


def test_a_test_that_was_not_saved_whole_is_reported_and_the_rest_are_drafted(imported):
    crashed = [{"test_number": 2, "voice_command": "three", "error": "timed out"}]
    document = results_of(entry(0, "one", {}), {"test_number": 1}, failed_test_details=crashed)
    finished = imported(document)
    assert [each["id"] for each in finished.suite["cases"]] == ["test-0"]
    assert finished.code != 0
    assert ("not whole" in finished.text, "script stopped" in finished.text) == (True, True)


def test_a_file_without_the_runs_day_is_refused(imported):
    finished = imported(results_of(entry(0, "one", {}), summary={}))
    assert (finished.code, "test_run_timestamp" in finished.text) == (2, True)


def test_the_draft_says_that_it_holds_expectations_and_how_to_give_the_tools(imported):
    finished = imported(results_of(entry(0, "go", {}, passed=False, called="other")))
    assert "what the script's tests expected" in finished.draft.partition("\n")[0]
    assert ("assistant did" in finished.draft, "what happened" in finished.out) == (False, False)
    assert finished.out.endswith("  callsheet run draft.yaml --tools TOOLS_FILE\n")
