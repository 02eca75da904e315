"""What `run` says in a terminal, to a reader who has not opened the manual."""

import re
from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import call, calls, run_suite

SUITE = """
- {id: timer, utterance: five minute timer, tool: set_timer}
- {id: weather, utterance: how is Boston, tool: get_weather, result: {sky: foggy}, reply: {contains: foggy}}
"""


def right(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return "It is foggy."
    return call("set_timer" if "timer" in last["content"] else "get_weather")


@pytest.fixture
def target(model):
    return "--target", model(right).target


def test_passing_conversations_are_printed_only_when_asked_for(cli, target):
    assert "It is foggy." not in run_suite(cli, SUITE, *target).text
    shown = run_suite(cli, SUITE, *target, "-v").text
    assert "PASS  weather  suite.yaml" in shown
    assert '    result {"sky": "foggy"}\n    reply  It is foggy.' in shown
    assert "rerun" not in shown
    assert "It is foggy." in cli("report", "out.json", "--verbose").text


def test_failures_come_after_the_passes_where_the_reader_looks(cli, target):
    shown = run_suite(cli, "- {utterance: a timer, tool: null}" + SUITE, *target, "-v").text
    assert shown.rindex("PASS") < shown.index("FAIL")


def test_the_summary_says_how_far_the_cases_ran(cli, target):
    shown = run_suite(cli, SUITE, *target).text
    assert "1 case stopped at the assistant's first call or reply, and 1 ran on to its final reply." in shown
    assert "Time for a turn: median " in shown


def test_no_failures_left_is_good_news_though_nothing_is_tested(cli, target):
    run_suite(cli, SUITE, *target)
    for flags in (target, ["-l"]):
        finished = cli("run", "suite.yaml", "--failed", *flags)
        assert (finished.code, finished.err) == (5, "")
        assert finished.out == "No failures are left: all 2 cases passed when they last ran.\n"


def test_cases_that_never_ran_are_not_counted_as_passed(cli, target):
    Path("suite.yaml").write_text(SUITE)
    finished = cli("run", "suite.yaml", "--failed", *target)
    assert finished.code == 5
    assert "error: none of these cases has run here yet" in finished.err
    cli("run", "suite.yaml", "-t", 0, *target)
    shown = cli("run", "suite.yaml", "--failed", *target).out
    assert shown == "No failures are left: 1 case passed when it last ran, and 1 has not run.\n"


@pytest.mark.parametrize("command", ["run", "demo", "record"])
def test_help_lists_the_target_before_any_other_flag(cli, command):
    shown = cli(command, "--help").out
    assert re.findall(r"^│[ *]+(--[\w-]+)", shown, re.MULTILINE)[0] == "--target"


def test_a_flood_of_calls_is_cut_short_around_the_first_fault(cli, model):
    flood = calls(call("set_timer"), *(call("beep", number=number) for number in range(600)))
    shown = run_suite(cli, "- {utterance: a timer, tool: set_timer}", "--target", model(flood).target).text
    assert len(shown.splitlines()) < 80
    assert '✗ call   beep {"number": 0}' in shown
    assert "more lines; -v prints them" in shown
    assert 'beep {"number": 599}' in cli("report", "out.json", "-v").text


def test_a_token_limit_is_not_called_an_outage(cli, model):
    cut = {"choices": [{"message": {"role": "assistant", "content": "Let me"}, "finish_reason": "length"}]}
    shown = run_suite(
        cli,
        "- {utterance: a timer, tool: set_timer}",
        "--target",
        model(lambda _: web.json_response(cut)).target,
    ).text
    assert "The response was cut short in 1 case" in shown


def test_advice_on_a_reply_names_tool_results_only_where_a_tool_ran(cli, model):
    suite = "- {utterance: hello, reply: {contains: hi}}"
    shown = run_suite(cli, suite, "--target", model("Bye.").target).text
    assert "Recommendations" in shown
    assert "tool's result" not in shown
