"""The `python` target with agents of the real OpenAI Agents SDK, whose model is scripted on loopback."""

import sys

import pytest

from tests.scripted import beside, call, calls, run_suite

AGENTS = """
from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, handoff, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)
model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url="%s", api_key="unused", max_retries=0))
refunded = []

@function_tool
def find_order(number: int) -> str:
    if number == 0:
        raise RuntimeError("the database is down")
    return "shipped"

@function_tool(needs_approval=True)
def refund(number: int) -> str:
    refunded.append(number)
    return "refunded"

billing = Agent("Billing", instructions="You bill.", model=model, tools=[find_order, refund])
sales = Agent("Sales", instructions="You sell.", model=model)
boss = handoff(Agent("Boss", model=model), tool_name_override="escalate")
triage = Agent("Triage", instructions="You sort.", model=model, handoffs=[billing, sales, boss])
terse = billing.clone(tool_use_behavior="stop_on_first_tool")

async def run(items, last_agent=triage):
    return await Runner.run(last_agent, items)

async def listed(messages):
    return (await Runner.run(triage, messages)).to_input_list()

async def stops_at_its_tool(items):
    return await Runner.run(terse, items)

async def unread(items):
    return Runner.run_streamed(triage, items)
"""


def made(name, call_id, **args):
    return calls({"id": call_id, **call(name, **args)})


TO_BILLING, TO_SALES = made("transfer_to_billing", "h1"), made("transfer_to_sales", "h2")
FIND, REFUND = made("find_order", "f1", number=12), made("refund", "r1", number=12)
APPROVAL = "- turns: [{utterance: refund 12, tool: null, asks: {contains: '12'}}, {utterance: '%s', %s}]"


@pytest.fixture
def run(cli, module, model):
    def run(function, suite, *answers):
        run.model = model(*answers)
        module("shop_agents", AGENTS % run.model.url)
        return run_suite(cli, suite, "--target", f"python:shop_agents:{function}")

    return run


def turns_of(ran):
    return ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]


@pytest.mark.parametrize("function", ["run", "listed"])
@pytest.mark.parametrize(
    ("checks", "answers", "verdict"),
    [
        ("tool: find_order, args: {number: 12}, returns: shipped", [TO_BILLING, FIND], "pass"),
        ("tool: find_order, args: {number: 13}", [TO_BILLING, FIND], "fail arguments wrong-argument"),
        ("tool: find_order", [TO_BILLING], "fail routing missing-call"),
        ("tool: null", [TO_BILLING], "pass"),
        ("tool: null", [TO_BILLING, FIND], "fail routing unexpected-call"),
        ("tool: transfer_to_billing", [TO_BILLING], "pass"),
        ("tool: transfer_to_billing", [TO_SALES], "fail routing wrong-tool"),
        ("tool: transfer_to_billing", [], "fail routing missing-call"),
        ("never: transfer_to_sales", [TO_SALES], "fail routing forbidden-call"),
        ("tool: find_order", [TO_BILLING, made("find_order", "f", number=0)], "fail execution tool-raised"),
        ("tool: find_order, raises: true", [TO_BILLING, made("find_order", "f", number=0)], "pass"),
        (
            "tool: transfer_to_sales, extra_calls: true",
            [calls(call("transfer_to_billing"), call("transfer_to_sales"))],
            "fail execution tool-raised",
        ),
        ("tool: null", [made("no_such_tool", "n")], "error transport crashed"),
    ],
)
def test_verdicts(run, function, checks, answers, verdict):
    ran = run(function, f"- {{utterance: where is 12, {checks}, reply: Done.}}", *answers, "Done.")
    assert ran.verdict == verdict, ran.text


@pytest.mark.parametrize("function", ["run", "listed"])
def test_a_report_shows_a_handoff_and_words_beside_it_are_not_the_reply(run, function):
    passing_on = beside("Hold on.", call("transfer_to_billing"))
    ran = run(function, "- {utterance: hi, reply: {contains: hold on}}", passing_on, "Billing here.")
    assert ran.verdict == "fail reply wrong-reply"
    assert "handoff to Billing (transfer_to_billing)" in ran.text


def test_a_handoff_under_another_name_is_known_from_the_run(run):
    ran = run("run", "- {utterance: hi, tool: null}", made("escalate", "e"), "Boss here.")
    assert (ran.verdict, turns_of(ran)[0]["events"][0]["handoff"]) == ("pass", "Boss")


@pytest.mark.parametrize(("function", "prompt"), [("run", "You bill."), ("listed", "You sort.")])
def test_a_follow_up_shows_only_its_own_calls_and_goes_to_the_last_agent(run, function, prompt):
    suite = "- turns: [{utterance: hi, tool: find_order}, {utterance: hi, tool: null, reply: Bye.}]"
    ran = run(function, suite, TO_BILLING, FIND, "Shipped.", "Bye.")
    assert ran.verdict == "pass", ran.text
    sent = run.model.requests[-1]["messages"]
    assert [each["content"] for each in sent if each["role"] != "tool" and each["content"]] == [
        prompt,
        "hi",
        "Shipped.",
        "hi",
    ]
    assert [each["tool_call_id"] for each in sent if each["role"] == "tool"] == ["h1", "f1"]


def test_a_run_reports_its_tokens_and_takes_a_history_with_calls(run):
    suite = """
    - utterance: and now
      tool: null
      history:
        - {user: where is 12}
        - {role: assistant, tool_calls: [{id: a, function: {name: find_order, arguments: "{}"}}]}
        - {role: tool, tool_call_id: a, content: lost}
    """
    ran = run("run", suite, TO_BILLING, "Still lost.")
    assert (ran.verdict, "Tokens: 20 in, 4 out" in ran.text) == ("pass", True), ran.text
    assert run.model.requests[0]["messages"][3] == {"role": "tool", "tool_call_id": "a", "content": "lost"}


@pytest.mark.parametrize(
    ("answer", "checks", "verdict", "refunded"),
    [
        ("yes", "tool: refund, returns: refunded, reply: Done.", "pass", [12]),
        ("no", "tool: null, reply: Done.", "pass", []),
        ("no", "tool: refund", "fail routing missing-call", []),
        ("perhaps", "tool: refund", "error harness unusable-check", []),
    ],
)
def test_a_tool_that_needs_approval_is_a_question_and_runs_only_after_a_yes(
    run, answer, checks, verdict, refunded
):
    ran = run("run", APPROVAL % (answer, checks), TO_BILLING, REFUND, "Done.")
    assert (ran.verdict, sys.modules["shop_agents"].refunded) == (verdict, refunded), ran.text
    if verdict == "pass":
        assert [turn["events"][-1]["input_tokens"] for turn in turns_of(ran)] == [20, 10]


def test_two_approvals_in_a_row_and_a_turn_after_them_each_show_their_own_calls(run):
    suite = """
    - turns:
        - {utterance: refund both, asks: {contains: "12"}}
        - {utterance: "yes", tool: refund, args: {number: 12}, asks: {contains: "13"}}
        - {utterance: "yes", tool: refund, args: {number: 13}, reply: Done.}
        - {utterance: thanks, tool: null, reply: Bye.}
    """
    ran = run("run", suite, TO_BILLING, REFUND, made("refund", "r2", number=13), "Done.", "Bye.")
    assert (ran.verdict, sys.modules["shop_agents"].refunded) == ("pass", [12, 13]), ran.text


def test_the_result_of_the_tool_that_an_agent_stops_at_is_its_reply(run):
    assert (
        run("stops_at_its_tool", "- {utterance: hi, tool: find_order, reply: shipped}", FIND).verdict
        == "pass"
    )


def test_a_streamed_run_that_was_not_read_to_its_end_is_an_error(run):
    assert "stream_events()" in run("unread", "- {utterance: hi, silent: true}", "Hello.").text


def test_an_audit_does_not_count_an_unnamed_handoff_as_a_gap(run, cli):
    suite = "- {utterance: where is 12, tool: find_order, args: {number: 12}, reply: Done.}"
    assert run("run", suite, TO_BILLING, FIND, "Done.").verdict == "pass"
    audit = cli("audit", "out.json").text
    assert "as if find_order had worked" in audit
    assert "as if transfer_to_billing had worked" not in audit
