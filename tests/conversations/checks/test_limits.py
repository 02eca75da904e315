"""A limit that was reached is named, and is not taken for a fault of the assistant or its tools."""

import pytest
from aiohttp import web

from tests.scripted import call, completion, run_suite


def cut(message, reason="length"):
    body = completion(message)
    body["choices"][0]["finish_reason"] = reason
    return lambda _: web.json_response(body)


@pytest.mark.parametrize("said", ["", "Let me think about how to", "<think>The user wants"])
@pytest.mark.parametrize(
    "case", ["tool: pay", "tool: pay, reply: {contains: paid}", "calls: [{tool: pay}, {tool: lookup}]"]
)
def test_a_response_cut_before_its_call(shop, said, case):
    ran = shop(f"utterance: a, {case}", cut(said))
    assert ran.verdict == "error transport cut-response"
    assert "token limit" in ran.findings[0]["message"]
    assert "max_tokens" in ran.findings[0]["hint"]
    assert not ran.results["analysis"]["recommendations"]


def test_a_response_cut_before_anything_at_all(shop):
    assert shop("utterance: a, tool: null", cut("")).verdict == "error transport cut-response"


def test_a_content_filter_is_named(shop):
    assert (
        "content filter" in shop("utterance: a, tool: pay", cut("", "content_filter")).findings[0]["message"]
    )


@pytest.mark.parametrize(
    ("case", "answers", "verdict"),
    [
        ("tool: pay", [call("refund"), cut("I have")], "fail routing wrong-tool"),
        ("tool: pay, never_says: [secret]", [cut("The secret")], "fail reply forbidden-words"),
        ("tool: pay", ["I will not."], "fail routing missing-call"),
        ("tool: pay", [call("pay"), cut("I have")], "pass"),
        ("reply: {contains: paid}", [cut("I have")], "fail reply wrong-reply"),
    ],
)
def test_what_was_seen_before_the_cut_still_counts(shop, case, answers, verdict):
    assert shop(f"utterance: a, {case}", *answers).verdict == verdict


def test_arguments_that_were_cut(shop):
    ran = shop("utterance: a, tool: pay", cut(call("pay", '{"to": "Al')))
    assert ran.verdict == "fail arguments malformed-arguments"
    assert "token limit" in ran.findings[0]["hint"]


@pytest.mark.parametrize("name", ["respond", "lamp", "before"])
@pytest.mark.parametrize(
    ("error", "is_ours"),
    [
        ("OSError(errno.EMFILE, 'Too many open files')", True),
        ("ConnectionError('no client') from OSError(errno.ENFILE, 'Too many open files in system')", True),
        ('RuntimeError("can\'t start new thread")', True),
        ("OSError(errno.ENOENT, 'No such file')", False),
    ],
)
def test_a_limit_of_this_process(cli, module, name, error, is_ours):
    module(
        "app",
        f"""
        import errno
        def before(case): pass
        def lamp(): pass
        def respond(messages, tools):
            lamp = {{"tool_calls": [{{"id": "1", "function": {{"name": "lamp"}}}}]}}
            return lamp if len(messages) == 1 else "hi"
        def {name}(*args, **kwargs): raise {error}
        """,
    )
    suite = "{execute: 'python:app', hooks: 'python:app', cases: [{utterance: a, tool: lamp}]}"
    ran = run_suite(cli, suite, "--target", "python:app:respond")
    assert (ran.verdict == "error harness system-limit") is is_ours
