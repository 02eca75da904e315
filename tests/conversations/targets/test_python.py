import sys

import pytest

from tests.scripted import run_suite

APP = """
import sys, time

LAMP = {"name": "lamp", "arguments": {"room": "den"}}
CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": LAMP}]}
RESULT = {"role": "tool", "tool_call_id": "1", "content": "lit"}
DONE = {"role": "assistant", "content": "Done."}
SIGNED = {
    "extra_content": {"google": {"thought_signature": "c2ln"}},
    "provider_specific_fields": {"thought_signature": "c2ln"},
}
seen = []

async def answered(messages, tools, conversation_id, context):
    seen.append((messages, context))
    return messages[-1]["content"] if messages[-1]["role"] == "tool" else CALL

def signs(messages):
    seen.append(messages)
    return DONE if messages[-1]["role"] == "tool" else {**CALL, "tool_calls": [{"function": LAMP, **SIGNED}]}

def observed(messages): return [CALL, RESULT, DONE]
def whole_history(messages): return [*messages, DONE if messages[-1]["role"] == "tool" else CALL]
def failed_tool(messages): return [CALL, {**RESULT, "status": "error"}, DONE]
def words(messages): return "Done."
def words_from_keywords(**anything): return "Done."
def words_with_tools(messages, tools): return "Done."
def raises(messages): raise KeyError("lamp")
def exits(messages): sys.exit(0)
def stops(messages): next(iter([]))
def hangs(messages): time.sleep(5)
def nothing(messages): pass
def misshapen(messages): return {"content": 5}
def broken_call(messages, tools): return {"type": "ai", "content": "Done.", "invalid_tool_calls": [LAMP]}
def extra_call(messages, tools): return {"type": "ai", "content": "Done.", "additional_kwargs": CALL}
def no_call(messages, tools): return {**DONE, "invalid_tool_calls": [], "additional_kwargs": {}}
def wrong_parameter(text): pass
"""


@pytest.fixture(autouse=True)
def _app(module):
    module("my_app", APP)


@pytest.mark.parametrize(
    ("function", "expectation", "verdict"),
    [
        ("answered", "tool: lamp, args: {room: den}, result: bright, reply: bright", "pass"),
        ("observed", "tool: lamp, reply: Done.", "pass"),
        ("observed", "never: [lamp]", "fail routing forbidden-call"),
        ("observed", "tool: lamp, result: bright", "skip"),
        ("whole_history", "tool: lamp, reply: Done.", "pass"),
        ("failed_tool", "tool: lamp", "fail execution tool-raised"),
        ("words", "reply: Done.", "pass"),
        ("words", "tool: null", "error harness calls-hidden"),
        ("words", "tool: lamp", "error harness calls-hidden"),
        ("words", "never: [refund]", "error harness calls-hidden"),
        ("words_from_keywords", "tool: null", "error harness calls-hidden"),
        ("words_with_tools", "tool: null", "pass"),
        ("words_with_tools", "never: [refund]", "skip"),
        ("raises", "tool: null", "error transport crashed"),
        ("exits", "tool: null", "error transport crashed"),
        ("stops", "tool: null", "error transport crashed"),
        ("nothing", "tool: null", "error transport bad-response"),
        ("broken_call", "tool: null", "error transport bad-response"),
        ("extra_call", "tool: null", "error transport bad-response"),
        ("no_call", "tool: null", "pass"),
        ("misshapen", "tool: null", "error transport bad-response"),
    ],
)
def test_verdict(cli, function, expectation, verdict):
    ran = run_suite(cli, f"- {{utterance: go, {expectation}}}", "--target", f"python:my_app:{function}")
    assert ran.verdict == verdict


def test_a_function_that_hangs_times_out(cli):
    ran = run_suite(
        cli, "- {utterance: go, tool: null}", "--target", "python:my_app:hangs", "--timeout", "0.05"
    )
    assert ran.verdict == "error transport timeout"


def test_the_function_is_given_the_context_and_its_own_copy_of_the_messages(cli):
    run_suite(
        cli,
        "- {utterance: go, context: {user: 7}, tool: lamp, result: x}",
        "--target",
        "python:my_app:answered",
    )
    assert [(len(messages), context) for messages, context in sys.modules["my_app"].seen] == [
        (1, {"user": 7}),
        (3, {"user": 7}),
    ]


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("python:my_app", "names no function"),
        ("python:no_app:words", 'cannot import "no_app"'),
        ("python:my_app:wordz", 'did you mean "words"'),
        ("python:my_app:seen", "not a function"),
        ("python:my_app:wrong_parameter", "messages, tools, conversation_id, context"),
    ],
)
def test_a_wrong_address_is_refused(cli, target, said):
    ran = run_suite(cli, "- {utterance: go, tool: null}", "--target", target)
    assert (ran.code, said in ran.text) == (2, True)


def test_a_call_goes_back_with_its_signatures_and_with_the_id_that_it_lacked(cli):
    run_suite(cli, "- {utterance: go, tool: lamp, reply: Done.}", "--target", "python:my_app:signs")
    app = sys.modules["my_app"]
    _, called, answered = app.seen[-1]
    function = {"name": "lamp", "arguments": '{"room":"den"}'}
    sent = {"id": answered["tool_call_id"], "type": "function", "function": function}
    assert called["tool_calls"] == [sent | app.SIGNED]
