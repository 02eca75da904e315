"""The `python` target with a function that returns Responses items."""

import sys

import pytest

from tests.conversations.targets.model_apis.replies import function_call, response, said
from tests.scripted import run_suite, tools_yaml

LAMP = (
    tools_yaml("lamp") + "cases: [{utterance: go, tool: lamp, args: {level: 3}, result: lit, reply: Done.}]"
)
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAA"}
CALL = function_call("lamp", level=3)
LIT = {"type": "function_call_output", "call_id": "call_1", "output": "lit"}
GO = {"role": "user", "content": "go"}


@pytest.fixture
def run(cli, module):
    def run(suite, *answers, takes="messages", returns="answer"):
        module(
            "app",
            f"""
            answers, seen = {list(answers)!r}, []
            def respond({takes}, tools):
                seen.append({takes})
                answer = answers.pop(0)
                return {returns}
            """,
        )
        return run_suite(cli, suite, "--target", "python:app:respond")

    return run


@pytest.mark.parametrize(
    "returns",
    [
        "answer",
        "messages + answer",
        "[{'type': 'message', **messages[0]}] + messages[1:] + answer",
        "{'messages': answer, 'usage': {'input_tokens': 1, 'output_tokens': 1}}",
        "{'object': 'response', 'status': 'completed', 'output': answer}",
    ],
)
def test_a_call_with_no_output_is_answered_and_its_reasoning_goes_back(run, returns):
    ran = run(LAMP, [THOUGHT, CALL], [said("Done.")], returns=returns)
    assert ran.verdict == "pass", ran.text
    assert sys.modules["app"].seen == [[GO], [GO, THOUGHT, CALL, LIT]]


def test_a_function_that_takes_items_may_return_chat_messages(run):
    chat = {
        "role": "assistant",
        "tool_calls": [{"id": "call_1", "function": {"name": "lamp", "arguments": CALL["arguments"]}}],
    }
    assert run(LAMP, chat, "Done.", takes="items").verdict == "pass"
    assert sys.modules["app"].seen[1] == [GO, {key: CALL[key] for key in CALL.keys() - {"id"}}, LIT]


def test_a_conversation_that_comes_back_trimmed_does_not_repeat_its_calls(run):
    suite = "- turns: [{utterance: go, tool: lamp}, {utterance: thanks, tool: lamp}]"
    ran = run(suite, [CALL, LIT, said("Done.")], [said("Bye.")], returns="(messages + answer)[-5:]")
    assert (ran.outcomes, ran.findings[0]["turn"]) == (["fail"], 1), ran.text


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (response("Done.", object="response", status="failed"), "error transport crashed"),
        ([LIT, said("Done.")], "error harness calls-hidden"),
        (
            [said("Done."), {"role": "assistant", "tool_calls": [{"function": {"name": "lamp"}}]}],
            "error transport bad-response",
        ),
        ([said("Done."), "lamp"], "error transport bad-response"),
        ([CALL | {"name": 7}], "error transport bad-response"),
    ],
)
def test_what_cannot_be_read_whole_never_passes_for_no_call(run, answer, verdict):
    assert run("- {utterance: go, tool: null}", answer).verdict == verdict


def test_a_parameter_with_a_default_of_its_own_and_kwargs_are_left_alone(cli, module):
    module("app", "def respond(messages, items='tea', **more): return f'{items} {sorted(more)}'")
    suite = """- {utterance: go, reply: {exact: "tea ['context', 'conversation_id', 'tools']"}}"""
    assert run_suite(cli, suite, "--target", "python:app:respond").verdict == "pass"
