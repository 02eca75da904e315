import asyncio
import json
import os
import signal
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from callsheet.conversations import bundled
from tests.scripted import call, calls, last_said, sse, tools_yaml


@pytest.fixture
def record(cli):
    """Record, check that the draft passes at once, and give its cases."""

    def run(target, lines, *flags, code=0):
        Path("said.txt").write_bytes(lines if isinstance(lines, bytes) else "\n".join(lines).encode())
        run.finished = cli("record", "said.txt", "--target", target, "-o", "new/draft.yaml", *flags)
        assert run.finished.code == code, run.finished.text
        ran = cli("run", "new/draft.yaml", "--target", target, "-o", "out.json")
        assert ran.code == 0, ran.text
        assert {each["outcome"] for each in json.loads(Path("out.json").read_bytes())["test_results"]} == {
            "pass"
        }
        run.text = Path("new/draft.yaml").read_text()
        return yaml.safe_load(run.text)["cases"]

    return run


def test_a_draft_of_the_sample(record, sample_url):
    lines = [
        "weather in Boston tomorrow",
        "set a timer",
        "hello",
        "set a timer for 2 minutes and add tea to the list",
    ]
    flags = ("--tools", bundled.DEMO / "tools.json", "--system", "Today is {today}.", "-j", 2)
    weather, question, greeting, both = record(f"openai:{sample_url}/v1", lines, *flags)
    assert weather["args"] == {"city": "Boston", "day": {"date": "tomorrow"}}
    assert question == {"utterance": "set a timer", "tool": None, "asks": True}
    assert greeting == {"utterance": "hello", "tool": None, "asks": True}  # "Tell me what you need."
    assert [each["tool"] for each in both["calls"]] == ["set_timer", "add_to_shopping_list"]
    assert "at present, not what is right" in record.text.splitlines()[0]
    assert "# It said: How long" in record.text


AWKWARD = [
    "no",
    "null",
    "1e3",
    "007",
    "12",
    "a: b # c",
    "- x",
    "{x}",
    "*a",
    "'\"",
    "é 東京 🙂",
    "a\u2028b",
    "?",
    "!",
]
VALUES = [
    *AWKWARD,
    "",
    " ",
    "a\nb\n\n",
    " a\nb",
    "\x1b\x00\u202e",
    None,
    True,
    1e21,
    -0.5,
    10**18,
    "2026-13-45",
]
VALUES += [[], {}, [[]], [{}], [None], {"contains": "x"}, {"a": {"b": [1, {"404": None}]}, "<<": ""}]


def test_awkward_text_and_values_survive(record, model):
    deep = json.loads("[" * 100 + "]" * 100)
    args = {f"v{number}": value for number, value in enumerate([*VALUES, deep])} | {"on": 1, "": 2}
    cases = record(
        model(
            {"content": "one\n- two\x1b\ufffe", "tool_calls": calls(call("t", **args))["tool_calls"]}
        ).target,
        AWKWARD,
    )
    assert [each["utterance"] for each in cases] == AWKWARD
    assert cases[0]["args"][f"v{len(VALUES) - 1}"] == {"equals": VALUES[-1]}


def test_several_calls_pass_even_where_the_model_would_never_stop(record, model):
    (case,) = record(model(calls(call("a"), call("a", x=1))).target, ["go"])
    assert case["calls"] == [{"tool": "a"}, {"tool": "a", "args": {"x": 1}}]


def test_hidden_calls_are_drafted_from_the_reply(record, module):
    replies = {
        "a": "The lamp is on.",
        "b": "Which one?",
        "c": "👍",
        "d": "",
        "e": "Order 12 left. " + "la " * 99,
        "f": "Done. The door is **locked**.",
    }
    module("bot", f"def respond(messages): return {replies!r}[messages[-1]['content']]")
    assert record("python:bot:respond", replies) == [
        {"utterance": "a", "reply": {"contains": "The lamp is on."}},
        {"utterance": "b", "asks": True, "reply": {"equals": "Which one?"}},
        {"utterance": "c", "reply": {"equals": "👍"}},
        {"utterance": "d", "silent": True},
        {"utterance": "e", "reply": {"contains": "Order 12 left."}},
        {"utterance": "f", "reply": {"contains": ["Done.", "The door is locked."]}},
    ]


def test_observed_calls(record, module):
    result = {"role": "tool", "tool_call_id": "id0", "content": "ok"}
    messages = [
        {"role": "assistant", **calls(call("lamp", on=True))},
        result,
        {"role": "assistant", "content": "On."},
    ]
    module("bot", f"def respond(messages): return {messages!r}")
    assert record("python:bot:respond", ["go"]) == [{"utterance": "go", "tool": "lamp", "args": {"on": True}}]


def test_an_argument_that_the_schema_lacks_becomes_a_remark(record, model):
    Path("tools.yaml").write_text("- {name: t, parameters: {type: object, properties: {x: {}}}}")
    (case,) = record(model(call("t", x="2001-02-03", y=2)).target, ["go"], "--tools", "tools.yaml")
    assert case["args"] == {"x": "2001-02-03"}
    assert "also passed y" in record.text
    assert "Fixed date in x" in record.text


def test_errors_are_named_and_the_rest_is_kept(record, model, fast_forward):
    async def answer(body):
        said = last_said(body)
        if said == "slow":
            fast_forward(600)
            await asyncio.Event().wait()
        return {"down": web.Response(status=400), "cut": call("t", '{"a'), "odd": call("u")}.get(said, "Hi.")

    Path("tools.yaml").write_text(tools_yaml("t"))
    lines = ["down", "fine", "cut", "slow", "odd"]
    cases = record(model(answer).target, lines, "-j", 1, "--timeout", 600, "--tools", "tools.yaml", code=3)
    assert [each["utterance"] for each in cases] == ["fine"]
    for line, words in ((1, "down"), (3, "cut"), (4, "slow"), (5, "odd")):
        assert f'said.txt:{line}  "{words}"' in record.finished.out
        assert f'# Not recorded: "{words}"' in record.text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_answered(record, model, stop):
    async def interrupt(body):
        os.kill(os.getpid(), stop)
        await asyncio.sleep(30)

    cases = record(model("Hi.", lambda body: interrupt(body), "Hi.").target, ["a", "b"], "-j", 1, code=130)
    assert [each["utterance"] for each in cases] == ["a"]


def test_model_and_stream_reach_the_server(record, model):
    server = model(lambda body: sse({"content": "Hi."}) if body.get("stream") else "Hi.")
    record(server.target, ["hi"], "--model", "tiny", "--stream")
    assert (server.requests[0]["model"], server.requests[0]["stream"]) == ("tiny", True)
    assert "--model tiny --stream" in record.finished.out
    assert "pass --tools" in record.finished.out


def test_a_secret_stays_out_of_the_draft(record, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    server = model(
        lambda body: call("t", key="sk-very-secret") if last_said(body) == "a" else "sk-very-secret"
    )
    record(server.target, ["a", "b"])
    assert "very-secret" not in record.text + record.finished.text


@pytest.mark.parametrize(
    ("secret", "said", "answer"),
    [
        ("ollama", "ollama, hello", "Hi."),
        ("ollama", "pull", call("ollama_pull")),
        ("ollama", "pull", call("pull", ollama=True)),
        ("123456", "pin", call("unlock", pin=123456)),
    ],
)
def test_hiding_a_secret_never_spoils_the_draft(record, model, monkeypatch, secret, said, answer):
    monkeypatch.setenv("OPENAI_API_KEY", secret)
    server = model(lambda body: answer if last_said(body) == said else "Hi.")
    cases = record(server.target, [said, "hi"], "--system", f"{secret} is your name", code=3)
    assert cases == [{"utterance": "hi", "tool": None}]
    assert "would hold a secret" in record.finished.out
    assert "# *** stands for a secret" in record.text
    assert secret not in record.text + record.finished.text


def test_a_file_as_people_save_it(record, model):
    content = "\ufeff# mine\r\n\r\n  one \r\none\rOne\n\t# note\n\ufeffroom #2\n\x1a".encode()
    assert [each["utterance"] for each in record(model("Hi.").target, content)] == ["one", "One", "room #2"]
    assert "skipped 1 duplicate" in record.finished.out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# nothing\n\n", "no utterances"),
        ("hi".encode("utf-16"), "not UTF-8"),
        ("hi".encode("utf-16-le"), "not plain text"),
        (b"a" * 10_001, "limit"),
        ("\n".join(map(str, range(10_001))).encode(), "limit"),
    ],
    ids=["empty", "utf-16", "nul", "long", "many"],
)
def test_a_bad_file_is_refused(cli, content, message):
    Path("said.txt").write_bytes(content)
    finished = cli("record", "said.txt", "--target", "sample", "-o", "draft.yaml")
    assert (finished.code, message in finished.err, "said.txt" in finished.err) == (2, True, True)


def test_a_suite_is_replaced_only_when_asked_and_an_input_never(cli, model, dead_port):
    server = model("Hi.")
    Path("said.txt").write_text("hi")
    Path("tools.yaml").write_text(tools_yaml("t"))
    Path("mine.yaml").write_text("mine")
    command = ("record", "said.txt", "--tools", "tools.yaml", "--target", server.target, "-o")
    for output in (["mine.yaml"], ["tools.yaml", "--force"], ["said.txt", "--force"], ["draft.csv"]):
        assert cli(*command, *output).code == 2
    assert cli("record", "mine.yaml", "--target", server.target, "-o", "new.yaml").code == 2
    assert "one target" in cli("record", "said.txt", "-o", "new.yaml").err
    dead = cli(
        "record", "said.txt", "--target", f"openai:http://127.0.0.1:{dead_port}", "-o", "mine.yaml", "--force"
    )
    assert (dead.code, Path("mine.yaml").read_text(), server.requests) == (3, "mine", [])
    assert cli(*command, "mine.yaml", "--force").code == 0
    assert "utterance: hi" in Path("mine.yaml").read_text()


def looks_up_then_refunds(body):
    results = [json.loads(each["content"]) for each in body["messages"] if each["role"] == "tool"]
    if not results:
        return call("lookup")
    return call("refund", order=results[0].get("order", "unknown")) if len(results) == 1 else "Refunded."


def test_until_turn_end_drafts_the_calls_that_follow_a_result(record, model, cli):
    target = model(looks_up_then_refunds).target
    assert record(target, ["refund it"]) == [{"utterance": "refund it", "tool": "lookup"}]
    (case,) = record(target, ["refund it"], "--until", "turn_end", "--force")
    assert case["calls"] == [{"tool": "lookup"}, {"tool": "refund", "args": {"order": "unknown"}}]
    assert "# It said: Refunded." in record.text
    assert cli("run", "new/draft.yaml", "--target", model(call("lookup"), "Refunded.").target).code == 1


def test_a_whole_turn_of_one_call_fails_when_another_follows(record, model, cli):
    assistant = model(lambda body: "Found." if body["messages"][-1]["role"] == "tool" else call("lookup"))
    record(assistant.target, ["find it"], "--until", "turn_end")
    assert cli("run", "new/draft.yaml", "--target", model(looks_up_then_refunds).target).code == 1


def test_a_turn_that_never_ends_is_not_recorded(record, model):
    assistant = model(lambda body: call("lookup") if last_said(body) == "loop" else "Hello.")
    assert len(record(assistant.target, ["loop", "hi"], "--until", "turn_end", code=3)) == 1


def test_execute_gives_real_results(record, model, module):
    module(
        "refund_tools", "def lookup(): return {'order': '7'}\ndef refund(order: str): raise KeyError(order)"
    )
    (case,) = record(model(looks_up_then_refunds).target, ["refund it"], "--execute", "python:refund_tools")
    assert case["calls"][1] == {"tool": "refund", "args": {"order": "7"}, "raises": True}


@pytest.mark.parametrize("flags", ["--execute tools.py", "--execute python:x --until first_response"])
def test_an_execute_that_cannot_work_is_refused(cli, flags):
    finished = cli("record", "said.txt", "-o", "draft.yaml", *flags.split())
    assert (finished.code, "--execute" in finished.text) == (2, True)
