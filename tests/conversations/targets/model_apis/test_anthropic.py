"""The `anthropic` target, against replies that are scripted from the types of Anthropic's SDK."""

import pytest

from callsheet.conversations.targets.anthropic import MAX_PAUSES
from tests.conversations.targets.model_apis.replies import message, message_stream, tool_use
from tests.scripted import tools_yaml

TOOLS = tools_yaml("lamp") + "cases:\n"
LAMP = TOOLS + "- {utterance: lamp on, tool: lamp, args: {level: 3}, result: lit, reply: {contains: done}}"
HELLO = "- {utterance: hi, reply: {contains: hello}}"
OBSERVED = 'calls = "observed"'
THOUGHTS = [
    {"type": "thinking", "thinking": "The lamp, then.", "signature": "EqQB+/c="},
    {"type": "redacted_thinking", "data": "EmwK"},
]
SEARCH = tool_use("web_search", "srv_1", query="tea") | {"type": "server_tool_use"}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": [{"title": "Tea"}]}
REFUND = tool_use("refund", "mcp_1", order=12) | {"type": "mcp_tool_use", "server_name": "shop"}
REFUNDED = {"type": "mcp_tool_result", "tool_use_id": "mcp_1", "content": [{"type": "text", "text": "ok"}]}


@pytest.fixture(params=["plain", "streamed"])
def run(request, run_on):
    def run(suite, *replies, **options):
        if request.param == "streamed":
            replies, options = map(message_stream, replies), {"flags": ["--stream"], **options}
        return run_on("anthropic", suite, *replies, **options)

    return run


def user(text):
    return {"role": "user", "content": [{"type": "text", "text": text}]}


def test_blocks_go_back_as_they_came_with_their_signatures(run):
    cited = {"type": "text", "text": "One moment.", "citations": [{"cited_text": "x"}]}
    first = message(*THOUGHTS, cited, tool_use("lamp", level=3))
    ran = run("system: Be brief.\n" + LAMP, first, message("Done."))
    assert (ran.verdict, ran.warnings) == ("pass", []), ran.text
    body = ran.server.requests[1]
    assert body["messages"] == [
        user("lamp on"),
        {"role": "assistant", "content": first["content"]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "lit"}]},
    ]
    assert (body["system"], body["max_tokens"]) == ("Be brief.", 4096)
    assert body["tools"] == [{"name": "lamp", "input_schema": {"type": "object"}}]
    assert ran.turns[0]["events"][0]["text"] == "The lamp, then."


def test_a_rounds_results_share_one_message_and_an_error_is_marked(run):
    suite = (
        TOOLS
        + "- {utterance: go, calls: [{tool: lamp, args: {n: 1}, error: dead}, {tool: lamp, result: [1]}]}"
    )
    ran = run(suite, message("", tool_use("lamp", "a", n=1), tool_use("lamp", "b")), message("Sorry."))
    _, called, answered = ran.server.requests[1]["messages"]
    assert [each["type"] for each in called["content"]] == ["tool_use", "tool_use"]  # No empty text.
    assert answered["content"] == [
        {"type": "tool_result", "tool_use_id": "a", "content": "dead", "is_error": True},
        {"type": "tool_result", "tool_use_id": "b", "content": "[1]"},
    ]


def test_a_history_with_calls_is_sent_as_blocks(run):
    suite = """
    - utterance: hi
      reply: Hello.
      history:
        - {role: system, content: Be brief.}
        - {user: lamp on}
        - {role: assistant, tool_calls: [{id: a, function: {name: lamp, arguments: '{"n": 1}'}}]}
        - {role: tool, tool_call_id: a, content: lit}
        - {assistant: Done.}
    """
    (body,) = run(suite, message("Hello.")).server.requests
    assert body["system"] == "Be brief."
    assert body["messages"] == [
        user("lamp on"),
        {"role": "assistant", "content": [tool_use("lamp", "a", n=1)]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "lit"}]},
        user("Done.") | {"role": "assistant"},
        user("hi"),
    ]


def test_cached_tokens_count_as_input(run):
    usage = {
        "input_tokens": 3,
        "cache_read_input_tokens": 90,
        "cache_creation_input_tokens": 7,
        "output_tokens": 5,
    }
    stop = run(HELLO, message("Hello.", usage=usage)).turns[0]["events"][-1]
    assert (stop["input_tokens"], stop["output_tokens"]) == (100, 5)


def test_a_sentence_that_citations_split_is_one_reply(run):
    assert (
        run("- {utterance: hi, reply: {exact: It is tea.}}", message("It is", " tea", ".")).verdict == "pass"
    )


UNAVAILABLE = {"type": "web_search_tool_result_error", "error_code": "unavailable"}


@pytest.mark.parametrize(
    ("checks", "blocks", "verdict"),
    [
        ("tool: refund, args: {order: 12}, returns: ok", [REFUND, REFUNDED], "pass"),
        ("never: refund", [REFUND, REFUNDED], "fail routing forbidden-call"),
        ("tool: refund", [REFUND, REFUNDED | {"is_error": True}], "fail execution tool-raised"),
        ("tool: web_search, args: {query: tea}", [SEARCH, FOUND], "pass"),
        ("tool: web_search", [SEARCH, FOUND | {"content": UNAVAILABLE}], "fail execution tool-raised"),
        ("tool: refund", [REFUND | {"type": "tool_use"}, REFUNDED | {"type": "tool_result"}], "pass"),
    ],
)
def test_calls_that_the_server_ran_are_observed_and_never_answered(run, checks, blocks, verdict):
    ran = run(f"- {{utterance: go, {checks}, reply: Done.}}", message(*blocks, "Done."), config=OBSERVED)
    assert (ran.verdict, len(ran.server.requests)) == (verdict, 1), ran.text


def test_a_paused_response_is_resumed_and_its_tokens_add_up(run):
    suite = "- {utterance: go, tool: web_search, returns: [{has: {title: Tea}}], reply: Done.}"
    ran = run(suite, message(SEARCH, stop_reason="pause_turn"), message(FOUND, "Done."), config=OBSERVED)
    assert ran.verdict == "pass", ran.text
    assert ran.server.requests[1]["messages"][-1] == {"role": "assistant", "content": [SEARCH]}
    assert ran.turns[0]["events"][-1]["input_tokens"] == 20


def test_a_response_that_stays_paused_is_an_error(run):
    ran = run(HELLO, message("Hello.", stop_reason="pause_turn"))
    assert (ran.verdict, len(ran.server.requests)) == ("error transport cut-response", MAX_PAUSES + 1)


@pytest.mark.parametrize(
    ("suite", "reply", "verdict"),
    [
        (HELLO, message("Hello.", stop_reason="server_timeout"), "crashed"),
        (LAMP, message(tool_use("lamp", level=3), stop_reason="schema_enforcement_failed"), "crashed"),
        (LAMP, message("Let me", stop_reason="max_tokens"), "cut-response"),
        (LAMP, message(stop_reason="refusal"), "cut-response"),
        (LAMP, message("Done.", stop_reason="tool_use"), "bad-response"),
    ],
)
def test_a_failure_under_200_is_an_error(run, suite, reply, verdict):
    assert run(suite, reply).verdict == f"error transport {verdict}"


@pytest.mark.parametrize(("reason", "warning"), [("max_tokens", "cut-reply"), ("tired", "unknown-ending")])
def test_a_reply_that_may_not_be_whole_warns(run, reason, warning):
    assert run(HELLO, message("Hello and", stop_reason=reason)).warnings == [warning]


def test_streamed_arguments_that_are_not_json_are_the_models_fault(run_on):
    events = message_stream(message(tool_use("lamp") | {"input": '{"level": 3'}))
    assert run_on("anthropic", LAMP, events).verdict == "fail arguments malformed-arguments"


def test_a_block_that_the_server_withdraws_is_no_call(run_on):
    events = message_stream(message(tool_use("lamp", level=3), stop_reason="max_tokens"))
    events[-3]["incomplete"] = True
    assert run_on("anthropic", LAMP, events).verdict == "error transport cut-response"


def test_a_stream_that_ends_without_a_stop_reason_is_cut(run_on):
    events = message_stream(message("Hello."))
    del events[-2]
    assert run_on("anthropic", HELLO, events).verdict == "error transport cut-stream"


def test_the_key_and_the_version_go_in_headers_that_the_user_can_replace(run_on, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-a1b2c3d4")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other-a1b2c3d4")
    (sent,) = run_on("anthropic", HELLO, message("Hello.")).server.headers
    assert (sent["x-api-key"], sent["anthropic-version"]) == ("sk-ant-a1b2c3d4", "2023-06-01")
    assert "Authorization" not in sent
    config = 'headers = { Authorization = "Bearer mine", Anthropic-Version = "2026-10-21" }'
    (sent,) = run_on("anthropic", HELLO, message("Hello."), config=config).server.headers
    assert (sent.getall("anthropic-version"), "x-api-key" in sent) == (["2026-10-21"], False)


def test_a_result_without_its_call_passes_no_check_on_calls(run):
    ran = run("- {utterance: hi, never: refund}", message(REFUNDED, "Done."), config=OBSERVED)
    assert ran.verdict == "error harness calls-hidden"
