"""A case counts under each tool that it expects, and a failure against the call at fault."""

import pytest

from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.store.results_file import read_results
from tests.runs.reports.runs import talk
from tests.scripted import call, calls, run_suite

TWO_TURNS = """
- turns:
    - {utterance: set it, tool: set_timer}
    - {utterance: cancel it, tool: cancel_timer, args: {label: tea}, reply: {contains: done}}
"""
GOAL = "- {utterance: a timer please, user: {facts: {name: Ada}}, tool: set_timer}"
FORBIDS = """
tools: [{name: lamp}, {name: fan}]
cases: [{utterance: a, tool: lamp, extra_calls: true, never: [fan]}]
"""
SET, CANCEL = call("set_timer"), call("cancel_timer", label="tea")


@pytest.mark.parametrize(
    ("suite", "answers", "rates"),
    [
        (TWO_TURNS, [SET, "Set.", CANCEL, "Done."], {"set_timer": "1/1", "cancel_timer": "1/1"}),
        (
            TWO_TURNS,
            [SET, "Set.", call("cancel_timer", label="egg"), "Done."],
            {"set_timer": "1/1", "cancel_timer": "0/1"},
        ),
        (TWO_TURNS, [SET, "Set.", CANCEL, "No."], {"set_timer": "1/1", "cancel_timer": "0/1"}),
        (TWO_TURNS, ["No."], {"set_timer": "0/1"}),
        ("- {utterance: a, tool: lamp}", [call("fan")], {"lamp": "0/1", "fan": "0/1"}),
        ("- {utterance: a, tool: lamp}", [calls(call("lamp"), call("fan"))], {"lamp": "1/1", "fan": "0/1"}),
        ("- {utterance: a, tool: null}", [call("fan")], {"no call": "0/1", "fan": "0/1"}),
        ("- {utterance: a, either: [{tool: lamp}, {tool: fan}]}", [call("fan")], {"fan": "1/1"}),
        (FORBIDS, [calls(call("lamp"), call("fan")), "Hi."], {"lamp": "1/1", "fan": "0/1"}),
        (GOAL, ["What is your name?", SET, "Set."], {"set_timer": "1/1"}),
        (GOAL, ["What is your name?", "No."], {"set_timer": "0/1"}),
    ],
    ids=[
        "both",
        "arguments",
        "reply",
        "not reached",
        "wrong tool",
        "extra call",
        "needless call",
        "either",
        "forbidden",
        "goal met",
        "goal missed",
    ],
)
def test_rates_by_tool(cli, model, tmp_path, suite, answers, rates):
    waiting = iter(answers)
    run_suite(cli, suite, "--target", model(lambda _: next(waiting, "Hm.")).target)
    found = routing_of(read_results(tmp_path / "out.json").results).answered_rates
    assert {name: f"{each.passed}/{each.judged}" for name, each in found.items()} == rates


def test_jarvis_key_and_the_advice_keep_to_the_expected_tool(cli, model):
    analysis = run_suite(cli, "- {utterance: a, tool: lamp}", "--target", model(call("fan")).target).results[
        "analysis"
    ]
    assert list(analysis["command_success_rates"]) == ["lamp"]
    assert analysis["tool_success_rates"]["fan"] == {"success_rate": 0, "passed": 0, "failed": 1}
    assert {each["command"] for each in analysis["recommendations"]} == {"lamp"}


def test_calls_by_mistake_do_not_lower_the_rate_that_advice_rests_on():
    def advice(*fan_cases):
        results = [*fan_cases, *(talk(f"lamp {n}", called="fan") for n in range(5))]
        found = recommend(results, routing_of(results))
        return [each.issue for each in found if (each.priority, each.command) == ("HIGH", "fan")]

    missed = talk("cool me", "fan", "blinds")
    assert advice(missed, *(talk(f"fan {n}", "fan") for n in range(4))) == []
    assert advice(missed) == ['fan passes 0 of 1 that expect it, failing most in routing: "cool me"']


def test_advice_quotes_a_later_turn_after_the_opening_request(cli, model):
    answers = iter([SET, "Set."])
    ran = run_suite(cli, TWO_TURNS, "--target", model(lambda _: next(answers, "Hm.")).target)
    assert ran.results["analysis"]["recommendations"][0]["issue"].endswith('"set it … cancel it"')
