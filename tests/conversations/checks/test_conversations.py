"""Each row: what the case expects, what the assistant does, and the verdict."""

import json

import pytest

from tests.scripted import call, calls, run_suite, tools_yaml

LAMP, UNLOCK = call("lamp", room="den"), call("unlock")
TWO_LAMPS = "calls: [{tool: lamp, args: {room: den}}, {tool: lamp, args: {room: hall}}]"
LAMP_OR_QUESTION = "either: [{tool: lamp, args: {room: den}}, {asks: true}]"

VERDICTS = [
    ("tool: lamp, args: {room: DEN}", [LAMP], "pass"),
    ("tool: lamp, args: {room: den}", [call("lamp", {"room": "den"})], "pass"),
    ("tool: lamp", [call("lamp", "")], "pass"),
    ("tool: lamp", [UNLOCK], "fail routing wrong-tool"),
    ("tool: lamp", ["Gate shut."], "fail routing missing-call"),
    ("tool: lamp", [calls(LAMP, UNLOCK)], "fail routing extra-call"),
    ("tool: lamp", [calls(LAMP, LAMP)], "fail routing extra-call"),
    ("tool: lamp, extra_calls: true", [calls(UNLOCK, LAMP), "Done."], "pass"),
    ("tool: lamp, allow: [unlock]", [UNLOCK, LAMP, "Done."], "pass"),
    ("tool: lamp, until: turn_end", [LAMP, UNLOCK, "Done."], "fail routing extra-call"),
    ("tool: lamp, args: {room: hall}", [LAMP], "fail arguments wrong-argument"),
    ("tool: lamp, args: {level: 3}", [LAMP], "fail arguments missing-argument"),
    ("tool: lamp, extra_args: false", [LAMP, "Done."], "fail arguments extra-argument"),
    ("tool: lamp", [call("lamp", '{"room":"de')], "fail arguments malformed-arguments"),
    ("tool: lamp", [call("lamp", "[1]")], "fail arguments malformed-arguments"),
    ("reply: {contains: ok}", [call("lamp", "{")], "fail arguments malformed-arguments"),
    ("tool: null", ["Fine, thanks."], "pass"),
    ("tool: null", [LAMP], "fail routing unexpected-call"),
    ("tool: null", [""], "fail reply empty-turn"),
    ("tool: null", ["<think>hm</think>"], "fail reply empty-turn"),
    ("tool: null", ['<tool_call>{"name":"lamp"}</tool_call>'], "fail routing call-in-text"),
    ("tool: lamp", ['<tool_call>{"name":"lamp"}</tool_call>'], "fail routing call-in-text"),
    ("tool: null", ['```json\n{"name": "lamp", "arguments": {}}\n```'], "fail routing call-in-text"),
    ("tool: null", ['[lamp(room="den")]'], "fail routing call-in-text"),
    ("tool: null", ['The lamp (the den one) has {"name": "Reading"}.'], "pass"),
    ("silent: true", [""], "pass"),
    ("silent: true", ["Yes?"], "fail reply not-silent"),
    ("silent: true", [LAMP, ""], "fail routing unexpected-call"),
    ("never: [unlock]", [LAMP, UNLOCK], "fail routing forbidden-call"),
    ("reply: {contains: ok}", [call("reboot"), "ok"], "fail routing tool-not-offered"),
    ("reply: {contains: ok}", [LAMP], "fail execution too-many-rounds"),
    ("reply: {contains: ok}", [*[LAMP] * 8, "ok"], "pass"),
    ("reply: {contains: 5}", ["Timer set for 15 minutes"], "fail reply wrong-reply"),
    ("reply: {contains: off}", ["<think>maybe off</think>It is on."], "fail reply wrong-reply"),
    ("reply: {contains: off}", ["maybe off</think>It is on."], "fail reply wrong-reply"),
    ("tool: lamp, reply: {not: {contains: sorry}}", [LAMP, ""], "fail reply wrong-reply"),
    (
        "tool: lamp, reply: {contains: done}",
        [calls(LAMP) | {"content": "Done."}, "Oops."],
        "fail reply wrong-reply",
    ),
    ("tool: lamp, reply: {contains: done}", ["No."], "fail routing missing-call"),
    ("asks: true", ["Which one?"], "pass"),
    ("asks: true", ["どちらですか？"], "pass"),
    ("asks: true", ["Ποιο από τα δύο;"], "pass"),
    ("asks: true", ["See https://example.com/a?b=1; done."], "fail dialogue no-question"),
    ("asks: true", [LAMP, "Done. Anything else?"], "fail dialogue no-question"),
    ("asks: true, tool: null", [LAMP, "Done."], "fail dialogue no-question"),
    ("asks: true, tool: lamp", [LAMP, "There are two. Which?"], "pass"),
    ("asks: {contains: room}", ["Tell me the room."], "pass"),
    ("asks: {contains: room}", ["Which lamp?"], "fail dialogue wrong-question"),
    ("asks: false", ["Which lamp?"], "fail dialogue unexpected-question"),
    (TWO_LAMPS, [calls(call("lamp", room="hall"), LAMP), "Done."], "pass"),
    (TWO_LAMPS, [LAMP, "Done."], "fail routing missing-call"),
    (TWO_LAMPS, [calls(LAMP, LAMP), "Done."], "fail arguments wrong-argument"),
    (TWO_LAMPS + ", ordered: true", [LAMP, call("lamp", room="hall"), "Done."], "pass"),
    (TWO_LAMPS + ", ordered: true", [call("lamp", room="hall"), LAMP, "Done."], "fail routing call-order"),
    ("calls: [{tool: lamp}, {tool: lamp, args: {room: den}}]", [LAMP, call("lamp", room="x"), "Ok."], "pass"),
    (LAMP_OR_QUESTION, [LAMP, "Done."], "pass"),
    (LAMP_OR_QUESTION, ["Which?"], "pass"),
    (LAMP_OR_QUESTION, [UNLOCK, "Which?"], "fail dialogue no-question"),
    ("either: [{tool: lamp}, {silent: true}]", [""], "pass"),
    ("tool: lamp, either: [{reply: 'on'}, {reply: lit}]", [LAMP, "lit"], "pass"),
    ("tool: lamp, within: 0.000001", [LAMP, "Done."], "fail latency over-budget"),
    ("judge: is polite", ["Hello."], "error harness judge-failed"),
    ("tool: lamp, xfail: known", [UNLOCK], "skip"),
    ("tool: lamp, xfail: known", [LAMP], "fail contract unexpected-pass"),
]


def one_case(expectation):
    return tools_yaml("lamp", "unlock") + f"cases:\n  - {{utterance: go, {expectation}}}\n"


@pytest.mark.parametrize(("expectation", "answers", "verdict"), VERDICTS)
def test_verdict(cli, model, expectation, answers, verdict):
    ran = run_suite(cli, one_case(expectation), "--target", model(*answers).target)
    assert ran.verdict == verdict
    assert ran.code == {"pass": 0, "fail": 1, "error": 3, "skip": 5}[verdict.split()[0]]


@pytest.mark.parametrize(
    ("expectation", "answers", "warning"),
    [
        ("reply: {contains: on}", ["<think>maybe off</think>It is on."], "leaked-reasoning"),
        ("reply: {contains: on}", [LAMP, "It is on."], "unexpected-call"),
        ("tool: lamp, until: turn_end", [LAMP, ""], "no-reply"),
    ],
)
def test_a_warning_fails_only_under_strict(cli, model, expectation, answers, warning):
    lenient = run_suite(cli, one_case(expectation), "--target", model(*answers).target)
    strict = run_suite(cli, one_case(expectation), "--target", model(*answers).target, "--strict")
    assert (lenient.code, lenient.warnings, strict.code) == (0, [warning], 1)
    assert "Warnings fail under --strict" in strict.text


def test_malformed_arguments_are_shown_raw(cli, model):
    ran = run_suite(cli, one_case("tool: lamp"), "--target", model(call("lamp", '{"room":"de')).target)
    assert '{"room":"de' in ran.text
    assert ran.entries[0]["actual"]["parameters"] == '{"room":"de'


@pytest.mark.parametrize(
    ("schema", "said"),
    [({"type": "integer"}, "is not of type 'integer'"), ({"$ref": "other.json"}, "cannot be applied")],
)
def test_arguments_that_break_the_schema_are_a_warning(cli, model, schema, said):
    tools = [
        {"type": "function", "function": {"name": "lamp", "parameters": {"properties": {"room": schema}}}}
    ]
    suite = f"tools: {json.dumps(tools)}\ncases: [{{utterance: go, tool: lamp}}]"
    ran = run_suite(cli, suite, "--target", model(LAMP).target)
    assert (ran.code, ran.warnings) == (0, ["schema-violation"])
    assert said in ran.text


def test_routing_alone_takes_one_request(cli, model):
    server = model(LAMP)
    ran = run_suite(cli, one_case("tool: lamp"), "--target", server.target)
    assert len(server.requests) == 1
    assert ran.results["summary"]["depths"] == {"first_response": 1}


def results_sent(request):
    return [each["content"] for each in request["messages"] if each["role"] == "tool"]


def test_each_call_gets_the_result_of_the_expected_call_that_it_fits(cli, model):
    server = model(calls(call("lamp", room="hall"), LAMP, UNLOCK, call("scan")), "Done.")
    suite = tools_yaml("lamp", "unlock", "scan") + (
        "results: {unlock: open}\n"
        "cases:\n"
        "  - utterance: go\n"
        "    extra_calls: true\n"
        "    calls:\n"
        "      - {tool: lamp, result: {lit: any}}\n"
        "      - {tool: lamp, args: {room: hall}, error: no bulb}\n"
    )
    assert run_suite(cli, suite, "--target", server.target).verdict == "pass"
    sent = ['{"success":false,"error":"no bulb"}', '{"lit":"any"}', "open", '{"success":true}']
    assert results_sent(server.requests[1]) == sent


def test_a_call_that_was_given_one_result_is_not_later_judged_as_another(cli, model):
    expectation = "calls: [{tool: lamp, result: first}, {tool: lamp, args: {room: den}, result: second}]"
    server = model(LAMP, call("lamp", room="hall"), "Done.")
    assert run_suite(cli, one_case(expectation), "--target", server.target).verdict.startswith("fail")
    assert results_sent(server.requests[1]) == ["first"]


def test_an_alternative_hands_out_its_own_result(cli, model):
    server = model(UNLOCK, "Done.")
    expectation = "either: [{tool: lamp, result: lit}, {tool: unlock, result: open}]"
    assert run_suite(cli, one_case(expectation), "--target", server.target).verdict == "pass"
    assert results_sent(server.requests[1]) == ["open"]


FOLLOW_UP = """
    - turns:
        - {utterance: lamp on in the den, tool: lamp, args: {room: den}}
        - {utterance: %s, tool: lamp, args: {room: den}}
"""


@pytest.mark.parametrize(
    ("follow_up", "answer", "verdict"),
    [
        ("again", LAMP, "pass"),
        ("again", call("lamp", room="hall"), "fail dialogue lost-context"),
        ("again", "Which room?", "fail dialogue lost-context"),
        ("the den again", call("lamp", room="hall"), "fail arguments wrong-argument"),
    ],
)
def test_a_follow_up_that_loses_an_earlier_value_is_blamed_on_dialogue(
    cli, model, follow_up, answer, verdict
):
    server = model(LAMP, "Done.", answer, "Done.")
    assert run_suite(cli, FOLLOW_UP % follow_up, "--target", server.target).verdict == verdict
    roles = [each["role"] for each in server.requests[2]["messages"]]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]


def test_a_case_stops_at_its_first_failed_turn(cli, model):
    server = model("No.")
    ran = run_suite(cli, FOLLOW_UP % "again", "--target", server.target)
    assert (len(server.requests), ran.findings[0]["line"]) == (1, 3)


@pytest.mark.parametrize(
    ("least", "answers", "outcome"),
    [
        (100, [LAMP, UNLOCK, LAMP], "fail"),
        (60, [LAMP, UNLOCK, LAMP], "pass"),
        (60, [LAMP, UNLOCK, UNLOCK], "fail"),
        (60, [LAMP, {"tool_calls": 5}, LAMP], "error"),
    ],
)
def test_repeats(cli, model, least, answers, outcome):
    ran = run_suite(
        cli, one_case(f"tool: lamp, repeat: 3, min_pass_rate: {least}"), "--target", model(*answers).target
    )
    assert ran.outcomes == [outcome]
    assert ("Flaky" in ran.text) == (UNLOCK in answers)
