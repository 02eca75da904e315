"""A `python` target that reports its tokens, or greets."""

import pytest

from tests.scripted import run_suite, tools_yaml

USAGE = {"prompt_tokens": 10, "completion_tokens": 2}
DONE = {"role": "assistant", "content": "Done."}
TWO_TURNS = "cases: [{turns: [{utterance: hi, reply: Done.}, {utterance: again, reply: Done.}]}]"


@pytest.mark.parametrize(
    ("returned", "tokens"),
    [
        (DONE | {"usage": USAGE}, [20, 4]),
        ({"message": "Done.", "usage": {"input_tokens": 10, "output_tokens": 2}}, [20, 4]),
        ({"messages": [DONE], "usage": USAGE}, [20, 4]),
        ({"choices": [{"message": DONE, "finish_reason": "stop"}], "usage": USAGE}, [20, 4]),
        (f"[*messages, {DONE | {'usage': USAGE}}]", [20, 4]),
        ([{"role": "assistant", "content": ""}, DONE | {"usage": USAGE}], [None, None]),
        (DONE | {"usage": "plenty"}, [None, None]),
    ],
)
def test_tokens_are_read_once_and_never_handed_back(cli, module, returned, tokens):
    module("app", f"def respond(messages):\n    assert 'usage' not in str(messages)\n    return {returned}")
    ran = run_suite(cli, TWO_TURNS, "--target", "python:app:respond")
    assert ran.verdict == "pass", ran.text
    assert [ran.results["summary"].get(name) for name in ("input_tokens", "output_tokens")] == tokens


@pytest.mark.parametrize("choices", [[], "none", [{}]])
def test_a_completion_with_no_message_is_an_error(cli, module, choices):
    module("app", f"def respond():\n    return {{'choices': {choices!r}}}")
    assert (
        run_suite(cli, TWO_TURNS, "--target", "python:app:respond").verdict == "error transport bad-response"
    )


@pytest.mark.parametrize("returned", ["new", "[*messages, new]"])
def test_it_greets_even_after_a_call(cli, module, returned):
    source = f"""
        def respond(messages, tools):
            roles = " ".join(each["role"] for each in messages)
            new = {{"role": "assistant", "content": roles + "."}}
            if roles == "system":
                call = {{"id": "1", "type": "function", "function": {{"name": "who", "arguments": "{{}}"}}}}
                new = {{"role": "assistant", "tool_calls": [call]}}
            return {returned}
    """
    module("app", source)
    turns = (
        "{wait: 5, tool: who, reply: system assistant tool.}, "
        "{utterance: hi, tool: null, reply: system assistant tool assistant user.}"
    )
    suite = f"{tools_yaml('who')}system: Be brief.\ncases: [{{turns: [{turns}]}}]"
    ran = run_suite(cli, suite, "--target", "python:app:respond")
    assert ran.verdict == "pass", ran.text


def test_a_function_without_messages_cannot_be_asked_to_greet(cli, module):
    module("app", "def respond(context):\n    return 'Hello.'")
    ran = run_suite(cli, "cases: [{id: greets, wait: 5, reply: Hello.}]", "--target", "python:app:respond")
    assert ran.outcomes == ["skip"], ran.text
