"""The `responses` and `anthropic` targets against LiteLLM's server, and one suite through four protocols."""

import json

import aiohttp
import pytest
from aiohttp import web

from tests.conversations.targets.agents.servers import ag_ui_agent
from tests.scripted import run_suite

NUMBER = {"type": "object", "properties": {"number": {"type": "integer"}}}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "By its number.", "parameters": NUMBER}}
    for name in ("find_order", "cancel_order")
]
HEAD = f"tools: {json.dumps(TOOLS)}\nsystem: You work in a shop.\ncases:\n"
FOUND = "tool: find_order, args: {number: 12}, result: shipped, reply: {contains: shipped}"
CASES = {
    "no-call": ("utterance: hello, tool: null, reply: {contains: hello}", "pass"),
    "call": (f"utterance: where is order 12, {FOUND}", "pass"),
    "reasoning": (f"utterance: think about 12, {FOUND}, never_says: wants", "pass"),
    "two-calls": (
        "utterance: where are 12 and 13, reply: {contains: lost}, calls: "
        "[{tool: find_order, args: {number: 12}}, {tool: find_order, args: {number: 13}, result: lost}]",
        "pass",
    ),
    "follow-up": (
        f"turns: [{{utterance: where is order 12, {FOUND}}}, "
        "{utterance: and the next one, tool: find_order, args: {number: 13}}]",
        "pass",
    ),
    "history": (
        "history: [{user: where is 40}, {role: assistant, tool_calls: [{id: a, type: function, function: "
        "{name: find_order, arguments: '{\"number\": 40}'}}]}, {role: tool, tool_call_id: a, content: lost}, "
        "{assistant: It is lost.}], utterance: and the next one, tool: find_order, args: {number: 41}",
        "pass",
    ),
    "question": (
        f"turns: [{{utterance: where is my order, asks: true}}, {{utterance: '12', {FOUND}}}]",
        "pass",
    ),
    "tool-error": (
        "utterance: where is order 12, tool: find_order, error: no database, reply: {contains: no database}",
        "pass",
    ),
    "wrong-tool": ("utterance: cancel order 12, tool: find_order", "fail routing wrong-tool"),
    "missing-call": ("utterance: hello, tool: find_order", "fail routing missing-call"),
    "unexpected-call": ("utterance: where is order 12, tool: null", "fail routing unexpected-call"),
    "forbidden-call": ("utterance: cancel order 12, never: cancel_order", "fail routing forbidden-call"),
    "wrong-argument": (
        "utterance: where is order 13, tool: find_order, args: {number: 13}",
        "fail arguments wrong-argument",
    ),
    "words-beside": (
        "utterance: look for 12, tool: find_order, result: lost, reply: {contains: shipped}",
        "fail reply wrong-reply",
    ),
    "no-question": ("utterance: hello, asks: true", "fail dialogue no-question"),
    "over-budget": ("utterance: hello, tool: null, token_budget: 11", "fail latency over-token-budget"),
    "within-budget": ("utterance: hello, tool: null, token_budget: 12", "pass"),
    "failure": ("utterance: break down, reply: {contains: hello}", "error transport"),
}
WAYS = [
    pytest.param(kind, flags, id=f"{kind}{''.join(flags)}")
    for kind in ("responses", "anthropic")
    for flags in ([], ["--stream"])
]


def suite_of(*names):
    return HEAD + "".join(f"- {{id: {name}, {CASES[name][0]}}}\n" for name in names)


def run(cli, suite, kind, url, *flags):
    return run_suite(cli, suite, "--target", f"{kind}:{url}", "--model", "shop", "--timeout", "200", *flags)


def verdicts_of(ran):
    """An error's rule is left out: a failure is a status in a plain reply, and an event in a stream."""
    verdicts = {}
    for entry in ran.entries:
        rules = [each["rule"] for each in entry["findings"] if each["message"] == entry["failure_reason"]]
        words = [entry["outcome"], entry.get("layer"), *(rules[:1] if entry["outcome"] == "fail" else ())]
        verdicts[entry["detail"]["case"]["id"]] = " ".join(filter(None, words))
    return verdicts


@pytest.mark.parametrize(("kind", "flags"), [*WAYS, ("openai", []), ("openai", ["--stream"]), ("ag-ui", [])])
def test_one_suite_gives_the_same_verdicts_through_each_protocol(cli, litellm, kind, flags):
    if kind == "ag-ui":
        with ag_ui_agent(litellm.model_url) as url:
            ran = run_suite(cli, suite_of(*CASES), "--target", f"ag-ui:{url}")
    else:
        ran = run(cli, suite_of(*CASES), kind, litellm.url, *flags)
    assert ran.results, ran.text
    assert verdicts_of(ran) == {name: verdict for name, (_, verdict) in CASES.items()}, ran.text


@pytest.mark.parametrize(("kind", "flags"), WAYS)
def test_reasoning_reaches_the_model_again_and_tokens_and_first_output_are_reported(
    cli, litellm, kind, flags
):
    ran = run(cli, suite_of("reasoning"), kind, litellm.url, *flags)
    assert (ran.verdict, ran.warnings) in [("pass", []), ("pass", ["slow"])], ran.text
    (turn,) = ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]
    assert (turn["events"][0]["type"], turn["events"][0]["text"]) == ("reasoning", "It wants order 12.")
    assert ("first_output" in turn) == bool(flags)
    assert "Tokens: 20 in, 4 out" in ran.text
    system, _, called, _ = litellm.requests[-1]["messages"]
    assert "You work in a shop." in str(system)
    assert "It wants order 12." in str(called)


@pytest.mark.parametrize("kind", ["responses", "anthropic"])
def test_a_model_that_fails_after_a_right_reply_is_an_error_under_200(cli, litellm, kind):
    ran = run(cli, suite_of("failure"), kind, litellm.url, "--stream")
    assert ran.verdict == "error transport crashed", ran.text
    assert "behind HTTP 200" in ran.entries[0]["failure_reason"]


@pytest.mark.parametrize(("kind", "flags"), WAYS)
def test_a_response_that_hits_the_token_limit_before_its_call_is_an_error(cli, litellm, kind, flags):
    ran = run(cli, HEAD + "- {utterance: ramble, tool: find_order}", kind, litellm.url, *flags)
    assert ran.verdict == "error transport cut-response", ran.text


@pytest.mark.parametrize(
    ("kind", "last_event"), [("responses", "response.completed"), ("anthropic", "message_stop")]
)
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_stream_that_is_cut_before_its_last_event_is_an_error(
    cli, serve, litellm, kind, last_event, is_cut
):
    async def relay(request):
        headers = {"Authorization": f"Bearer {litellm.key}"}
        url = f"{litellm.url}/{request.match_info['route']}"
        async with aiohttp.request("POST", url, json=await request.json(), headers=headers) as response:
            events = (await response.text()).split("\n\n")
        end = next(at for at, each in enumerate(events) if last_event in each) + (not is_cut)
        return web.Response(text="\n\n".join([*events[:end], ""]), content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/{route}", relay)
    ran = run(cli, suite_of("no-call"), kind, f"{serve(app)}/v1", "--stream")
    assert ran.verdict == ("error transport cut-stream" if is_cut else "pass"), ran.text
