"""The `responses` target, against replies that are scripted from the types of OpenAI's SDK."""

import pytest
from openai.types.responses import ResponseOutputItem
from pydantic import TypeAdapter

from tests.conversations.targets.model_apis.replies import function_call, response, response_stream, said
from tests.scripted import tools_yaml

TOOLS = tools_yaml("lamp") + "cases:\n"
LAMP = TOOLS + "- {utterance: lamp on, tool: lamp, args: {level: 3}, result: lit, reply: {contains: done}}"
HELLO = "- {utterance: hi, reply: {contains: hello}}"
OBSERVED = 'calls = "observed"'
THOUGHT = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "The lamp, then."}],
    "encrypted_content": "gAAAA+/=",
}
REFUND = {"name": "refund", "arguments": '{"order": 12}', "server_label": "shop"}
ASKS = {"type": "mcp_approval_request", "id": "mcpr_1", **REFUND}
REFUNDED = {"type": "mcp_call", "id": "mcp_1", "output": '{"refunded": 12}', **REFUND}
SEARCH = {
    "type": "web_search_call",
    "id": "ws_1",
    "status": "completed",
    "action": {"type": "search", "query": "tea"},
}
APPROVAL = (
    "- turns: [{utterance: refund 12, tool: null, asks: {contains: '12'}}, {utterance: '%s', tool: %s}]"
)


@pytest.fixture(params=["plain", "streamed"])
def run(request, run_on):
    def run(suite, *replies, **options):
        if request.param == "streamed":
            replies, options = map(response_stream, replies), {"flags": ["--stream"], **options}
        return run_on("responses", suite, *replies, **options)

    return run


@pytest.mark.parametrize("item", [THOUGHT, ASKS, REFUNDED, SEARCH, said("Hi."), function_call("lamp")])
def test_the_scripted_items_are_valid_for_the_sdk(item):
    assert TypeAdapter(ResponseOutputItem).validate_python(item).type == item["type"]


def test_items_go_back_as_they_came_with_the_result_after_them(run):
    first = response(THOUGHT, said("One moment.") | {"phase": "commentary"}, function_call("lamp", level=3))
    ran = run("system: Be brief.\n" + LAMP, first, response("Done."))
    assert (ran.verdict, ran.warnings) == ("pass", []), ran.text
    assert ran.server.requests[1]["instructions"] == "Be brief."
    assert ran.server.requests[1]["input"] == [
        {"role": "user", "content": "lamp on"},
        *first["output"],
        {"type": "function_call_output", "call_id": "call_1", "output": "lit"},
    ]
    assert ran.turns[0]["events"][0]["text"] == "The lamp, then."


def test_tools_are_flat_and_not_strict_and_join_the_servers_own(run):
    config = 'options = { tools = [{ type = "web_search" }], max_tokens = 50 }'
    (body,) = run(TOOLS + HELLO, response("Hello."), config=config).server.requests
    lamp = {"type": "function", "name": "lamp", "strict": False, "parameters": {"type": "object"}}
    assert body["tools"] == [{"type": "web_search"}, lamp]
    assert (body["max_output_tokens"], "max_tokens" in body) == (50, False)


def test_a_history_with_calls_is_sent_as_items(run):
    suite = """
    - utterance: hi
      reply: Hello.
      history:
        - {user: lamp on}
        - {role: assistant, tool_calls: [{id: a, function: {name: lamp, arguments: "{}"}}]}
        - {role: tool, tool_call_id: a, content: lit}
        - {role: assistant, content: [{type: text, text: Done.}]}
    """
    assert run(suite, response("Hello.")).server.requests[0]["input"][:-1] == [
        {"role": "user", "content": "lamp on"},
        {"type": "function_call", "call_id": "a", "name": "lamp", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "lit"},
        {"role": "assistant", "content": "Done."},
    ]


def test_a_greeting_is_asked_for_with_the_system_prompt_as_input(run):
    ran = run("system: Greet.\ncases: [{turns: [{wait: 5, reply: {contains: hello}}]}]", response("Hello."))
    assert ran.verdict == "pass"
    assert ran.server.requests[0]["input"] == [{"role": "system", "content": "Greet."}]


def output(text):
    return {"type": "function_call_output", "call_id": "call_1", "output": text}


FAILED = {"type": "mcp_tool_execution_error", "content": [{"type": "text", "text": "no such order"}]}


@pytest.mark.parametrize(
    ("checks", "items", "verdict"),
    [
        ("tool: refund, args: {order: 12}, returns: {has: {refunded: 12}}", [REFUNDED], "pass"),
        ("tool: refund, args: {order: 13}", [REFUNDED], "fail arguments wrong-argument"),
        ("never: refund", [REFUNDED], "fail routing forbidden-call"),
        ("tool: refund", [REFUNDED | {"output": None, "error": FAILED}], "fail execution tool-raised"),
        ("tool: refund, raises: no such order", [REFUNDED | {"output": None, "error": FAILED}], "pass"),
        ("tool: web_search, args: {query: tea}", [SEARCH], "pass"),
        ("tool: null", [SEARCH], "fail routing unexpected-call"),
        ("tool: web_search", [SEARCH | {"status": "failed"}], "fail execution tool-raised"),
        ("tool: lamp, returns: lit", [function_call("lamp"), output("lit")], "pass"),
        ("tool: lamp", [function_call("lamp")], "pass"),
        ("tool: null", [{"type": "mcp_list_tools", "error": "401"}], "error execution tool-server"),
        ("tool: null", [{"type": "shell_call", "call_id": "a"}], "error transport bad-response"),
    ],
)
def test_calls_that_the_agent_ran_are_observed_and_never_answered(run, checks, items, verdict):
    ran = run(f"- {{utterance: go, {checks}, reply: Done.}}", response(*items, "Done."), config=OBSERVED)
    assert (ran.verdict, len(ran.server.requests)) == (verdict, 1), ran.text


def test_an_offered_call_is_answered_though_words_follow_it(run):
    ran = run(LAMP, response(function_call("lamp", level=3), "One moment."), response("Done."))
    assert ran.verdict == "pass"


def test_a_request_for_approval_is_a_question_and_yes_lets_the_call_run(run):
    ran = run(
        APPROVAL % ("yes please", "refund"), response(ASKS), response(REFUNDED, "Done."), config=OBSERVED
    )
    assert ran.verdict == "pass", ran.text
    approval = {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": True}
    assert ran.server.requests[1]["input"][1:] == [ASKS, approval]


def test_no_goes_back_with_its_reason_and_a_call_made_all_the_same_fails(run):
    ran = run(APPROVAL % ("no, keep it", "null"), response(ASKS), response("Kept."), config=OBSERVED)
    answer = ran.server.requests[1]["input"][-1]
    assert (ran.verdict, answer["approve"], answer["reason"]) == ("pass", False, "no, keep it")
    ran = run(APPROVAL % ("no", "null"), response(ASKS), response(REFUNDED, "Kept."), config=OBSERVED)
    assert ran.verdict == "fail routing unexpected-call"


def test_an_unclear_answer_approves_nothing(run):
    ran = run(APPROVAL % ("maybe", "refund"), response(ASKS), config=OBSERVED)
    assert (ran.verdict, len(ran.server.requests)) == ("error harness unusable-check", 1)


def test_our_result_waits_for_an_approval_that_came_with_its_call(run):
    suite = TOOLS + "- turns: [{utterance: go, tool: lamp, asks: true}, {utterance: 'yes', reply: Done.}]"
    ran = run(suite, response(function_call("lamp"), ASKS), response(REFUNDED, "Done."))
    assert ran.verdict == "pass", ran.text
    kinds = [each["type"] for each in ran.server.requests[1]["input"][-2:]]
    assert kinds == ["function_call_output", "mcp_approval_response"]


def incomplete(reason, *output):
    return response(*output, status="incomplete", incomplete_details={"reason": reason})


@pytest.mark.parametrize(
    ("suite", "reply", "verdict", "words"),
    [
        (HELLO, response("Hello.", status="failed", error={"message": "no GPU"}), "crashed", "no GPU"),
        (HELLO, response("Hello.", status="failed"), "crashed", "no reason"),
        (HELLO, response("Hello.", status="cancelled"), "cut-response", "cancelled"),
        (HELLO, incomplete("max_messages", "Hello."), "cut-response", "max_messages"),
        (LAMP, incomplete("max_output_tokens", THOUGHT), "cut-response", "token limit"),
        (LAMP, incomplete("content_filter"), "cut-response", "content filter"),
        (HELLO, response({"type": "reasoning", "summary": 7}), "bad-response", "wrong shape"),
    ],
)
def test_a_failure_under_200_is_an_error(run, suite, reply, verdict, words):
    ran = run(suite, reply)
    assert ran.verdict == f"error transport {verdict}"
    assert words in ran.entries[0]["failure_reason"]


def test_a_reply_that_is_cut_at_the_limit_warns(run):
    assert run(HELLO, incomplete("max_output_tokens", "Hello and")).warnings == ["cut-reply"]


def test_a_response_that_is_still_running_is_an_error(run_on):
    ran = run_on("responses", HELLO, response("Hello.", status="in_progress"))
    assert (ran.verdict, "`background`" in ran.text) == ("error transport cut-response", True)


def test_the_streamed_items_stand_where_the_last_event_leaves_them_out(run_on):
    *events, _ = response_stream(response(REFUNDED, "Hello."))
    events.append({"type": "response.completed", "response": response("Hello.")})
    ran = run_on("responses", "- {utterance: hi, never: refund}", events, config=OBSERVED)
    assert ran.verdict == "fail routing forbidden-call"


def test_text_that_is_streamed_but_in_no_item_is_not_blamed_on_the_assistant(run_on):
    events = [{"type": "response.output_text.delta", "delta": "Hello."}, response_stream(response())[-1]]
    assert run_on("responses", HELLO, events).verdict == "error transport bad-response"


@pytest.mark.parametrize(
    ("expects", "verdict"),
    [
        ("reply: {contains: shipped}", "fail reply wrong-reply"),
        ("never_says: shipped", "fail reply forbidden-words"),
        ("reply: {exact: It is lost.}", "pass"),
    ],
)
def test_commentary_is_said_but_is_not_the_reply(run, expects, verdict):
    answer = response(said("Checking that it has shipped.") | {"phase": "commentary"}, "It is lost.")
    assert run(f"- {{utterance: hi, {expects}}}", answer).verdict == verdict


def test_commentary_that_nothing_follows_is_the_reply(run):
    assert run(HELLO, response(said("Hello.") | {"phase": "commentary"})).verdict == "pass"


def test_a_message_that_is_incomplete_is_cut_though_its_response_is_not(run):
    ran = run(HELLO, response(said("Hello, I") | {"status": "incomplete"}))
    assert ran.turns[0]["events"][-1].get("reason") == "length"


@pytest.mark.parametrize(
    ("phase", "verdict"),
    [("added", "error transport bad-response"), ("done", "fail routing unexpected-call")],
)
def test_a_streamed_call_that_the_last_event_leaves_out_does_not_pass_for_none(run_on, phase, verdict):
    *events, ending = response_stream(response("Hello."))
    ending["response"] = response(THOUGHT, "Hello.")
    call = {"type": f"response.output_item.{phase}", "item": function_call("lamp")}
    ran = run_on("responses", TOOLS + "- {utterance: hi, tool: null}", [call, *events, ending])
    assert ran.verdict == verdict
