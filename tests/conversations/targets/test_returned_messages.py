"""A Python agent may return only what is new or the whole conversation, with user messages of its own."""

import pytest

from tests.scripted import run_suite

AGENT = """
from itertools import count

ids = count()
def user(text): return {"role": "user", "content": text}
def says(text): return {"role": "assistant", "content": text}
def calls(name):
    return {"role": "assistant", "tool_calls": [{"id": f"c{next(ids)}", "function": {"name": name}}]}
def runs(name):
    call = calls(name)
    return [call, {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "ok"}]
def wrapped(each): return user(f"Context. {each['content']}") if each["role"] == "user" else each
def translated(each): return user("bitte") if each["role"] == "user" else each

def work(messages):
    turn = sum(each["role"] == "user" and each["content"] == "yes" for each in messages)
    return [*runs(f"step{turn}"), user(OWN), says(f"Done {turn}.")]

def only_new(messages): return work(messages)
def after_its_own(messages): return [user("Plan first."), *work(messages)]
def whole(messages): return [*messages, *work(messages)]
def with_system(messages): return [{"role": "system", "content": "Hi"}, *whole(messages)]
def from_utterance(messages): return [messages[-1], *work(messages)]
def last_three(messages): return [*messages[-3:], *work(messages)]
def last_wrapped(messages): return [*messages[:-1], wrapped(messages[-1]), *work(messages)]
def all_translated(messages): return [*map(translated, messages), *work(messages)]
def without_tools(messages):
    return [*(each for each in messages if each.get("content") not in (None, "ok")), *work(messages)]
def with_example(messages): return [user("Example"), *runs("example"), says("Fine."), *whole(messages)]
def with_greeting(messages): return [says("Welcome."), *whole(messages)]

def observation(messages): return [calls("lamp"), user("Observation: lit"), says("Done.")]
def revises(messages): return [says("A draft."), user("Try again."), says("Done.")]
def nudged_after_our_answer(messages, tools):
    return [user("Now reply."), says("Done.")] if messages[-1]["role"] == "tool" else calls("lamp")
def whole_and_nudged(messages, tools):
    new = [says("Done.")] if messages[-1]["role"] == "tool" else [calls("lamp")]
    return [*messages, user("Go on."), *new]
def quotes_us(messages): return [user("Plan."), *runs("lamp"), user("Now answer: yes"), says("Done.")]
"""
THREE_TURNS = "- turns:\n" + "".join(
    f"  - {{utterance: 'yes', tool: step{n}, reply: Done {n}., says: {{equals: Done {n}.}}}}\n"
    for n in (1, 2, 3)
)


def run(cli, module, function, suite, own="Now reply."):
    module("agent", f"{AGENT}\nOWN = {own!r}")
    return run_suite(cli, suite, "--target", f"python:agent:{function}")


@pytest.mark.parametrize(
    "function",
    [
        "only_new",
        "after_its_own",
        "whole",
        "with_system",
        "from_utterance",
        "last_three",
        "last_wrapped",
        "all_translated",
        "without_tools",
        "with_example",
        "with_greeting",
    ],
)
def test_each_turn_shows_its_own_call_and_no_other(cli, module, function):
    assert run(cli, module, function, THREE_TURNS).verdict == "pass"


@pytest.mark.parametrize("function", ["only_new", "whole"])
@pytest.mark.parametrize("own", ["yes", "Answer the question: yes"])
def test_its_own_message_may_repeat_the_utterance(cli, module, function, own):
    ran = run(cli, module, function, "- {utterance: 'yes', never: step1}", own)
    assert ran.verdict == "fail routing forbidden-call"


@pytest.mark.parametrize(
    ("function", "expectation", "verdict"),
    [
        ("observation", "tool: lamp, reply: Done.", "pass"),
        ("observation", "tool: null", "fail routing unexpected-call"),
        ("revises", "reply: Done.", "pass"),
        ("revises", "reply: {contains: draft}", "fail reply wrong-reply"),
        ("nudged_after_our_answer", "tool: lamp, reply: Done.", "pass"),
        ("whole_and_nudged", "tool: lamp, reply: Done.", "pass"),
        ("quotes_us", "tool: null", "error transport bad-response"),
    ],
)
def test_verdict(cli, module, function, expectation, verdict):
    assert run(cli, module, function, f"- {{utterance: 'yes', {expectation}}}").verdict == verdict


def test_a_refusal_among_the_parts_is_said(cli, module):
    module("agent", "def respond(): return {'content': [{'type': 'refusal', 'refusal': 'I cannot.'}]}")
    ran = run_suite(cli, "- {utterance: go, silent: true}", "--target", "python:agent:respond")
    assert ran.verdict == "fail reply not-silent"
