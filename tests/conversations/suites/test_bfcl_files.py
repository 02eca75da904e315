import json

import pytest

from callsheet.conversations.matchers.bfcl import argument_problems
from callsheet.conversations.suites import load_suites

LAMP = {
    "name": "lamp.set",
    "description": "Sets a lamp.",
    "parameters": {
        "type": "dict",
        "properties": {"room": {"type": "any"}, "type": {"type": "tuple", "items": {"type": "float"}}},
        "required": ["room"],
    },
}
ASKED = [{"role": "user", "content": "lamp on"}]


def question(name="live_simple_0-1-0", messages=ASKED):
    return json.dumps({"id": name, "question": [messages], "function": [LAMP]}) + "\n"


def answer(call, name="live_simple_0-1-0"):
    return json.dumps({"id": name, "ground_truth": [call]}) + "\n"


def test_a_question_with_its_answer(load, write):
    write("possible_answer/q.json", answer({"lamp.set": {"room": ["den"]}}))
    earlier = [{"role": "system", "content": "Be brief."}, {"role": "assistant", "content": "Yes?"}]
    (case,) = load(question(messages=earlier + ASKED), "q.json")
    assert (case.id, case.category, case.skip) == ("live_simple_0-1-0", "live_simple", None)
    assert (case.rules, case.until, case.turns[0].utterance) == ("bfcl", "first_response", "lamp on")
    assert (case.briefing.system, case.history) == ("Be brief.", (earlier[1],))
    assert [(call.tool, call.args) for call in case.expected_calls()] == [("lamp_set", {"room": ["den"]})]
    assert case.briefing.tool("lamp_set").parameters == {
        "type": "object",
        "properties": {"room": {"type": "string"}, "type": {"type": "array", "items": {"type": "number"}}},
        "required": ["room"],
    }


def test_relevance_and_irrelevance_need_no_answers(load):
    cases = load(question("irrelevance_0") + question("live_relevance_1-1-0"), "q.json")
    assert [(case.turns[0].expect.calls, case.turns[0].expect.any_call) for case in cases] == [
        ((), False),
        (None, True),
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ({"lamp.set": {"room": []}}, "allows no value"),
        ({"lamp.set": {"room": ["den"], "level": [1]}}, "schema lacks"),
        ({"lamp.set": {}}, "requires"),
        ({"lamp.get": {}}, "not offered"),
        ({"lamp.set": {"room": ["den"], "type": [["a", 1]]}}, "own rules"),
    ],
)
def test_a_flawed_row_is_skipped_with_its_reason(load, write, call, words):
    write("possible_answer/q.json", answer(call))
    assert words in load(question(), "q.json")[0].skip


@pytest.mark.parametrize(
    ("questions", "answers", "words"),
    [
        (question(), None, "no answers"),
        (question(), answer({}, "other_0"), "has no answer"),
        (question(), answer({}) * 2, "duplicate id"),
        (question("irrelevance_0") * 2, None, "duplicate id"),
        (question("simple_java_0"), None, "not supported"),
        (question(messages=[{"role": "User", "content": "hi"}]), None, "not in BFCL's format"),
        (f"[{question()}]", None, 'unknown key "question"'),
        (question(messages=["hi"]), None, "not in BFCL's format"),
    ],
)
def test_files_that_do_not_fit_are_refused(refusal, write, questions, answers, words):
    if answers:
        write("possible_answer/q.json", answers)
    assert words in str(refusal(questions, "q.json"))


def chosen(option):
    if isinstance(option, dict):
        return {key: options[0] for key, options in option.items() if options[0] != ""}
    return [chosen(item) for item in option] if isinstance(option, list) else option


def test_the_published_answers_pass_and_altered_ones_do_not(shared_data):
    cases = load_suites([shared_data / "bfcl"], root=shared_data).cases
    assert len(cases) == 1240
    assert [case.id for case in cases if case.skip] == ["parallel_multiple_12", "parallel_multiple_26"]
    for case in (case for case in cases if not case.skip):
        for call in case.expected_calls():
            parameters = case.briefing.tool(call.tool).parameters
            stated = {name: [each for each in options if each != ""] for name, options in call.args.items()}
            args = {name: chosen(options[0]) for name, options in stated.items() if options}
            assert argument_problems(call.args, args, parameters) == [], case.id
            assert all(argument_problems(call.args, args | {name: "altered"}, parameters) for name in args)
