"""`callsheet import` on JSON Lines of OpenAI-style conversations."""

import json
import os
from pathlib import Path

import pytest

from tests.conversations.drafts.logs import WEATHER, forecast, import_draft, said, used, user, write_lines
from tests.scripted import call, calls, run_suite

ROME = {
    "utterance": "weather in Rome",
    "tool": "weather",
    "args": {"city": "Rome"},
    "result": {"degrees": 21},
}
MESSAGES = forecast()["messages"]


@pytest.fixture
def imported(cli):
    def run(*lines, flags=(), code=0):
        write_lines("log.jsonl", lines)
        return import_draft(cli, "log.jsonl", *flags, code=code)

    return run


@pytest.fixture
def verdict(cli):
    return lambda draft, target: run_suite(cli, draft.text, "--target", target.target).verdict


def test_a_conversation_passes_on_the_same_model_and_fails_on_another(imported, model, verdict):
    opening = [{"role": "system", "content": "Be brief."}, said("Hello!"), user("weather"), said("Where?")]
    draft = imported({"messages": opening + MESSAGES, "tools": [WEATHER, {"type": "web_search"}]})
    assert draft.cases[0]["turns"] == [{"utterance": "weather", "tool": None, "asks": True}, ROME]
    assert ("right or wrong" in draft.out, "not what is right" in draft.text.splitlines()[0]) == (True, True)
    same = model("Where?", call("weather", city="Rome"), "Warm.")
    assert verdict(draft, same) == "pass"
    sent = same.requests[-1]
    assert (sent["tools"], sent["messages"][:3]) == ([WEATHER], opening[:3])
    assert json.loads(sent["messages"][-1]["content"]) == {"degrees": 21}
    assert verdict(draft, model("Where?", call("weather", city="Oslo"), "Cold.")).endswith("wrong-argument")


OLD_STYLE = [
    MESSAGES[0],
    {"role": "assistant", "function_call": {"name": "weather", "arguments": {"city": "Rome"}}},
    {"role": "function", "name": "weather", "content": [{"type": "text", "text": '{"degrees": 21}'}]},
    said([{"type": "reasoning", "text": "Is it?"}, {"type": "text", "text": "Sunny."}]),
]
CHOICES = {"choices": [{"message": MESSAGES[-1]}]}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MESSAGES),
        json.dumps({"messages": OLD_STYLE, "functions": [WEATHER["function"]], "cost": float("nan")}),
        json.dumps({"request": {"messages": MESSAGES[:-1]}, "response": CHOICES}),
        json.dumps({"body": {"messages": MESSAGES}}),
        json.dumps({"messages": MESSAGES[:-1], **CHOICES}),
        json.dumps({"messages": MESSAGES[:-1], "response": "Sunny."}),
        json.dumps({"messages": MESSAGES[:-1], "response": MESSAGES[-1]}),
        json.dumps({"messages": [*MESSAGES, user("never answered")]}),
        json.dumps([forecast()]),
        json.dumps([forecast()], indent=2),
        json.dumps(forecast(), indent=0),
        json.dumps(forecast(), indent=2) + "\n" + json.dumps(forecast(), indent=2),
        "\ufeff\r\n" + json.dumps(forecast()) + "\r\n\r\n",
    ],
)
def test_each_layout_gives_the_same_case(cli, content):
    Path("log.txt").write_bytes(content.encode())
    assert import_draft(cli, "log.txt").cases == [{"id": "weather-in-rome", **ROME}]


def test_parallel_calls_get_their_own_results(imported):
    results = [
        {"role": "tool", "tool_call_id": f"id{n}", "content": text} for n, text in ((1, "B"), (0, "A"))
    ]
    made = {"role": "assistant", **calls(call("t", n=0), call("t", n=1))}
    (case,) = imported({"messages": [user("go"), made, *results, said("Done.")]}).cases
    assert [(each["args"]["n"], each["result"]) for each in case["calls"]] == [(0, "A"), (1, "B")]


def test_duplicates_and_shorter_requests_are_merged(imported):
    longer = [*MESSAGES, user("thanks"), said("Welcome.")]
    requests = [{"messages": longer[:length]} for length in (2, 4, 6)]
    draft = imported(*requests, forecast("Oslo", 3), forecast("Oslo", 4))
    assert [each["id"] for each in draft.cases] == ["weather-in-rome", "weather-in-oslo"]
    assert ("merged 3 duplicates" in draft.out, "It happened 2 times" in draft.text) == (True, True)


def test_the_same_line_with_another_outcome_is_kept_and_pointed_out(imported):
    failed = {"messages": [MESSAGES[0], *used("weather", {"error": "down"}, city="Rome"), said("Sorry.")]}
    draft = imported(forecast(), failed, {"messages": [MESSAGES[0], said("No idea.")]})
    assert [each["id"][-2:] for each in draft.cases] == ["me", "-2", "-3"]
    assert draft.text.count("went another way") == 3


def test_past_the_limit_the_most_common_are_kept(imported):
    draft = imported(*map(forecast, ["Bern", "Oslo", "Rome", "Rome", "Oslo"]), flags=("--max-cases", 2))
    assert [each["args"]["city"] for each in draft.cases] == ["Oslo", "Rome"]
    assert "For 1 more, raise --max-cases" in draft.out


def test_words_choose_conversations(imported):
    assert [each["id"] for each in imported(forecast(), forecast("Oslo"), flags=("-k", "OSLO")).cases] == [
        "weather-in-oslo"
    ]


def test_a_case_without_the_shared_prompt_and_tools_is_not_given_them(imported, cli, model):
    briefed = [forecast(city) | {"system": "Be brief."} for city in ("Rome", "Oslo")]
    draft, assistant = imported(*briefed, {"messages": [user("hi"), said("Hello.")]}), model("Hello.")
    assert (draft.top["system"], draft.text.count("name: weather")) == ("Be brief.", 1)
    assert run_suite(cli, draft.text, "--target", assistant.target, "-k", "hi").verdict == "pass"
    assert (assistant.requests[0]["messages"], assistant.requests[0].get("tools")) == ([user("hi")], None)


def test_a_log_that_ends_at_a_call_judges_only_that_far(imported, model, verdict):
    more = (call("weather", city="Rome"), call("weather", city="Oslo"), "Done.")
    assert verdict(imported({"messages": MESSAGES[:2]}), model(*more)) == "pass"
    later = imported({"messages": [user("hi"), said("Hello."), *MESSAGES[:3]]})
    assert verdict(later, model("Hello.", *more)) == "pass"
    assert verdict(later, model("Hello.", *more[1:])).startswith("fail arguments")


def test_text_stays_text(imported, model, verdict):
    line, system = "{today} ${HOME} {{x}}: [a, b] # *c\n- d\u2028e", "It is {today} in {timezone}."
    args = {"a": {"regex": ".*"}, "b": [{"contains": "x"}], "c": "{regex: .*}", "day": "2026-01-01"}
    messages = [user(line), *used("t", "{now}", **args), said("Hi.\ncases: []\u2028- x")]
    draft = imported({"messages": [{"role": "system", "content": system}, *messages]})
    same = model(call("t", **args), "Done.")
    assert verdict(draft, same) == "pass"
    assert [each["content"] for each in same.requests[0]["messages"]] == [system, line]
    for other in ({"a": "y"}, {"b": ["x"]}, {"c": "y"}):
        assert verdict(draft, model(call("t", **args | other), "Done.")).endswith("wrong-argument")


def test_a_pause_mark_is_not_made_a_pause(imported):
    draft = imported({"messages": [user("say [pause 2] now"), said("OK.")]})
    assert (draft.cases[0]["utterance"], "[pause] became" in draft.text) == ("say (pause 2) now", True)


@pytest.mark.parametrize(
    ("calls_are", "keys"),
    [
        ("observed", {"tool": "weather", "args": {"city": "Rome"}}),
        ("hidden", {"reply": {"equals": "Sunny."}}),
    ],
)
def test_an_agent_is_given_no_prompt_tools_or_results(imported, calls_are, keys):
    draft = imported(forecast() | {"system": "Be brief."}, flags=("--calls", calls_are))
    assert draft.cases == [{"id": "weather-in-rome", "utterance": "weather in Rome", **keys}]
    assert not draft.top.keys() & {"system", "tools"}
    assert 'weather returned {"degrees":21}' in draft.text


KEY = "sk-proj-4fT9xQ2LmZ8vB1nR7kW3yH6d"


@pytest.mark.parametrize(
    ("secret", "line"),
    [
        (KEY, "use {}"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "here: {}"),
        ("a1b2c3d4e5", "send Bearer {}"),
        ("swordfish", "open postgres://me:{}@localhost/shop"),
        ("hunter2", "my password is {}."),
        ("4921", "PIN: {}"),
        ("4111 1111 1111 1111", "my card is {}"),
        ("from-the-environment-7", "it is {}"),
    ],
)
def test_a_secret_in_the_words_is_masked_everywhere(imported, model, verdict, monkeypatch, secret, line):
    monkeypatch.setenv("SHOP_API_KEY", "from-the-environment-7")
    messages = [user(line.format(secret)), *used("t", [secret], a=secret, b="kept"), said(f"Got {secret}.")]
    draft = imported({"messages": messages, "system": f"Know {secret}"})
    assert secret.lower().replace(" ", "-") not in (draft.text + draft.out).lower().replace(" ", "-")
    assert verdict(draft, model(call("t", a="***", b="kept"), "Done.")) == "pass"
    assert verdict(draft, model(call("t", b="kept"), "Done.")).endswith("missing-argument")


def test_a_name_makes_a_secret_and_ordinary_values_stay(imported):
    plain = {"key": "colour", "issue_key": "SHOP-12", "token": "ETH", "order": "4111111111111112"}
    login = used("login", {"access_token": "Zx81Qp02Lm93Kd74"}, password="password", pin=4921, **plain)
    other = {"messages": [user("what is Zx81Qp02Lm93Kd74"), said("The password is required.")]}
    draft = imported(other, {"messages": [user("log in with 4921"), *login, said("Done.")]})
    present = {"not": {"absent": True}}
    assert draft.cases[1]["args"] == {"password": present, "pin": present, **plain}
    assert ("4921" in draft.text, "zx81" in draft.text.lower()) == (False, False)
    assert "The password is required." in draft.text


@pytest.mark.parametrize(
    ("line", "code", "reason"),
    [
        ('{"messages": [{"role": "user", "cont', 3, "not valid JSON"),
        ('{"messages": [{"role": "user", "content": "hi"},', 3, "not valid JSON"),
        ("[" * 100_000 + "1", 3, "not valid JSON"),
        ({"event": "start"}, 3, 'no "messages"'),
        ({"messages": [user(5)]}, 3, "not in OpenAI's shape"),
        ({"messages": [{"role": "human", "content": "hi"}]}, 3, "role is not"),
        ({"messages": [user("hi"), said([{"type": "tool_use"}])]}, 3, '"tool_use", not text'),
        (
            {"messages": [user("hi"), {"role": "assistant", "tool_calls": [{"name": "t"}]}]},
            3,
            "a call has no",
        ),
        ({"messages": MESSAGES[2:]}, 3, "without its call"),
        ({"messages": [user("\ud83d"), said("Hi.")]}, 3, "half a character"),
        (
            {"messages": [user("hi"), said("Hi.")], "tools": [WEATHER] * 2},
            3,
            "would not load: duplicate tool",
        ),
        ({"messages": [user([{"type": "image_url"}]), said("A cat.")]}, 0, '"image_url", not text'),
        ({"messages": [user("hi")]}, 0, "no line of the user's with an answer"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_counted_and_the_others_are_kept(imported, line, code, reason):
    draft = imported(line, forecast(), code=code)
    assert (reason in draft.out, "log.jsonl:1" in draft.out, len(draft.cases)) == (True, True, 1), draft.out


@pytest.mark.parametrize(
    ("content", "code", "reason"),
    [
        (json.dumps(forecast()).encode("utf-16"), 2, "not UTF-8"),
        (json.dumps(forecast("Köln"), ensure_ascii=False).encode("latin-1"), 3, "not UTF-8"),
        (json.dumps([forecast()], indent=1)[:-9].encode(), 2, "not valid JSON"),
        (json.dumps({"messages": [user("hi")]}).encode(), 5, "Nothing was imported"),
        (b"", 2, "no kind of file"),
    ],
    ids=range(5),
)
def test_with_no_case_nothing_is_written(cli, content, code, reason):
    Path("log.jsonl").write_bytes(content)
    finished = cli("import", "log.jsonl", "-o", "draft.yaml")
    assert (finished.code, reason in finished.text, Path("draft.yaml").exists()) == (code, True, False)


def test_a_pipe_is_refused(cli):
    os.mkfifo("log.jsonl")
    assert "save it to a file" in cli("import", "log.jsonl", "-o", "draft.yaml").text


def test_requests_of_a_turn_with_a_failed_call_are_merged(imported):
    rounds = [used("t", {"error": "down"}, n=1), used("t", "ok", n=2), used("t", "ok", n=3)]
    messages = [user("go"), *(each for one in rounds for each in one), said("Done.")]
    assert len(imported(*({"messages": messages[:length]} for length in (2, 4, 6, 8))).cases) == 1


def test_a_status_beside_a_secret_word_is_kept(imported):
    result = {"auth_status": "verified", "passwordReset": "sent", "pin_code": "8812"}
    (case,) = imported({"messages": [user("go"), *used("t", result), said("Done.")]}).cases
    assert case["result"] == result | {"pin_code": "***"}


CALLED = {"role": "assistant", **calls(call("weather", city="Rome"))}
WHOLE = {"choices": [{"message": CALLED, "finish_reason": "tool_calls"}]}


@pytest.mark.parametrize(
    "response", [json.dumps(WHOLE), {"status_code": 200, "body": WHOLE}, {"message": CALLED}]
)
def test_a_response_that_is_wrapped_keeps_its_call(imported, response):
    (case,) = imported({"messages": MESSAGES[:1], "response": response}).cases
    assert (case["tool"], case["args"]) == ("weather", {"city": "Rome"})


def test_a_reply_in_json_and_an_empty_function_call_are_no_calls(imported):
    empty = said("Hello.") | {"function_call": {"name": "", "arguments": ""}}
    draft = imported({"messages": [user("sum")], "response": '{"message": "42"}'}, [user("hi"), empty])
    assert [case["tool"] for case in draft.cases] == [None, None]


@pytest.mark.parametrize(
    "elsewhere",
    [{"toolCalls": CALLED["tool_calls"]}, {"additional_kwargs": {"tool_calls": CALLED["tool_calls"]}}],
)
def test_calls_under_another_key_are_not_drafted_as_none(imported, elsewhere):
    draft = imported(forecast(), [user("go"), said("On it.") | elsewhere], code=3)
    assert (len(draft.cases), 'not under "tool_calls"' in draft.out) == (1, True)


@pytest.mark.parametrize("reason", ["error", "length"])
def test_a_response_that_did_not_finish_is_not_drafted_as_one_with_no_call(imported, reason):
    choice = {"message": said("Let me"), "finish_reason": reason}
    draft = imported(forecast(), {"messages": [user("go")], "response": {"choices": [choice]}})
    assert (len(draft.cases), "failed or was cut off" in draft.out) == (1, True)
