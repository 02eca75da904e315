"""The `ag-ui` target, against Pydantic AI's own adapter."""

from contextlib import ExitStack
from pathlib import Path

import pytest
from aiohttp import web
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import ThinkingPart
from pydantic_ai.models.function import DeltaThinkingPart, FunctionModel

from tests.conversations.targets.agents.servers import ag_ui_agent, shop_agent, streamed
from tests.scripted import beside, call, calls, run_suite, tools_yaml

FIND = "- {utterance: where is 12, tool: find_order, args: {number: 12}, reply: {contains: shipped}}"
REFUND = """
- turns:
    - {utterance: refund 12, tool: null, asks: {contains: "12"}}
    - {utterance: "%s", %s}
"""


@pytest.fixture
def refunded():
    return []


@pytest.fixture
def run(cli, model, refunded):
    """`run(suite, *answers)` runs the suite against an agent whose model gives `answers`."""
    with ExitStack() as stack:

        def run(suite, *answers, flags=(), config="", **options):
            run.model = model(
                *(streamed(each)[0] if isinstance(each, str | dict) else each for each in answers)
            )
            url = stack.enter_context(ag_ui_agent(run.model.url, refunded=refunded, **options))
            Path("callsheet.toml").write_text(f'[targets.shop]\nkind = "ag-ui"\nurl = "{url}"\n{config}')
            return run_suite(cli, suite, "--target", "shop" if config else f"ag-ui:{url}", *flags)

        yield run


def turns_of(ran):
    return ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]


def test_a_call_that_the_agent_ran_is_observed_with_its_result_tokens_and_first_output(run):
    suite = FIND.replace("args:", "returns: {has: {status: shipped}}, args:")
    ran = run(suite, call("find_order", number=12), "It has shipped.")
    assert (ran.code, ran.verdict, ran.warnings) == (0, "pass", []), ran.text
    (turn,) = turns_of(ran)
    assert turn["events"][0]["observed"]
    assert (turn["events"][-1]["input_tokens"], turn["events"][-1]["output_tokens"]) == (20, 4)
    assert 0 < turn["first_output"] < turn["seconds"]


@pytest.mark.parametrize(
    ("suite", "answers", "verdict"),
    [
        (FIND, [call("find_order", number=13), "It has shipped."], "fail arguments wrong-argument"),
        (FIND, ["It has shipped."], "fail routing missing-call"),
        (FIND, [beside("It has shipped.", call("find_order", number=12)), "Lost."], "fail reply wrong-reply"),
        (
            "- {utterance: hi, tool: null}",
            [call("find_order", number=1), "Hi."],
            "fail routing unexpected-call",
        ),
        (
            "- {utterance: hi, never: find_order}",
            [call("find_order", number=1), "Hi."],
            "fail routing forbidden-call",
        ),
        (
            "- {utterance: hi, tool: find_order}",
            [call("find_order", number=100), "Done."],
            "fail execution tool-raised",
        ),
        (
            "- {utterance: hi, tool: find_order, raises: true}",
            [call("find_order", number=100), "Sorry."],
            "pass",
        ),
        (
            "- {utterance: hi, tool: find_order}",
            [call("find_order", number=0), "Done."],
            "error transport crashed",
        ),
        (FIND, [lambda _: web.Response(status=500, text="no GPU")], "error transport crashed"),
    ],
    ids=[
        "argument",
        "no call",
        "words beside",
        "null",
        "never",
        "tool error",
        "raises",
        "tool crash",
        "model",
    ],
)
def test_verdicts(run, suite, answers, verdict):
    assert run(suite, *answers).verdict == verdict


def test_a_stream_that_is_cut_after_a_right_reply_is_an_error(run):
    ran = run(FIND, call("find_order", number=12), "It has shipped.", cut_at="RUN_FINISHED")
    assert ran.verdict == "error transport cut-stream"
    assert "find_order" in ran.text


def test_a_follow_up_carries_the_system_prompt_the_history_and_the_earlier_call(run):
    suite = """
    system: Be brief.
    cases:
      - history:
          - {role: user, content: where is 7}
          - role: assistant
            tool_calls: [{id: h, type: function, function: {name: find_order, arguments: "{}"}}]
          - {role: tool, tool_call_id: h, content: lost}
          - {role: assistant, content: Lost.}
        turns:
          - {utterance: and 12, tool: find_order}
          - {utterance: thanks, tool: null, reply: {contains: welcome}}
    """
    ran = run(suite, call("find_order", number=12), "Shipped.", "You are welcome.")
    assert ran.verdict == "pass", ran.text
    sent = run.model.requests[-1]["messages"]
    assert [each["role"] for each in sent] == [
        "system",
        *["user", "assistant", "tool", "assistant"] * 2,
        "user",
    ]
    assert sent[6]["tool_calls"][0]["function"] == {"name": "find_order", "arguments": '{"number":12}'}


@pytest.mark.parametrize(
    ("script", "told"), [("result: {lit: true}", '{"lit":true}'), ("error: no bulb", "no bulb")]
)
def test_the_suites_tools_are_offered_and_answered_beside_the_agents_own(run, script, told):
    suite = f"cases: [{{utterance: hi, tool: lamp, {script}, extra_calls: true, reply: Done.}}]"
    ran = run(tools_yaml("lamp") + suite, calls(call("find_order", number=1), call("lamp")), "Done.")
    assert ran.verdict == "pass", ran.text
    assert told in run.model.requests[-1]["messages"][-1]["content"]


def test_a_suite_that_lists_the_agents_own_tools_is_told_to_observe_them(run):
    suite, answers = f"{tools_yaml('find_order')}cases:\n{FIND}", [call("find_order", number=12), "Shipped."]
    clash = run(suite, *answers)
    assert clash.verdict == "error transport crashed"
    assert 'calls = "observed"' in clash.text
    assert run(suite, *answers, config='calls = "observed"').verdict == "pass"


def test_a_scripted_result_for_the_agents_own_tool_is_no_pass(run):
    ran = run("- {utterance: hi, tool: find_order, result: lost}", call("find_order", number=1), "Done.")
    assert ran.outcomes != ["pass"]
    assert "ran find_order itself" in ran.text


@pytest.mark.parametrize(
    ("answer", "expects", "verdict", "is_refunded"),
    [
        ("Yes, please.", "tool: refund, args: {number: 12}, returns: {has: {refunded: 12}}", "pass", True),
        ("No, keep it.", "tool: null", "pass", False),
        ("No, keep it.", "tool: refund", "fail routing missing-call", False),
        ("yes", "never: refund", "fail routing forbidden-call", True),
        ("Yes, but order 13.", "tool: null", "error harness unusable-check", False),
    ],
)
def test_an_approval_is_a_question_and_its_call_counts_once_it_runs(
    run, refunded, answer, expects, verdict, is_refunded
):
    ran = run(REFUND % (answer, expects), call("refund", number=12), "Fine.")
    assert (ran.verdict, refunded) == (verdict, [12] * is_refunded), ran.text


def test_a_call_that_still_waits_for_approval_is_not_a_call(run):
    assert (
        run("- {utterance: refund 12, tool: refund}", call("refund", number=12)).verdict
        == "fail routing missing-call"
    )


def test_an_approved_tool_that_fails_is_seen(run):
    ran = run(REFUND.replace("12", "120") % ("yes", "tool: refund"), call("refund", number=120), "Refunded.")
    assert ran.verdict == "fail execution tool-raised"


def test_our_tool_is_answered_before_the_approval_that_came_with_it(run, refunded):
    suite = (REFUND % ("yes", "reply: Done., extra_calls: true")).replace("tool: null", "tool: lamp")
    ran = run(f"{tools_yaml('lamp')}cases:{suite}", calls(call("refund", number=12), call("lamp")), "Done.")
    assert (ran.verdict, refunded) == ("pass", [12]), ran.text


def test_a_simulated_user_approves(run, refunded):
    suite = "- {utterance: Refund it., user: {facts: {order number: 12}}, tool: refund, args: {number: 12}}"
    ran = run(suite, call("refund", number=12), "It is refunded.")
    assert (ran.verdict, refunded) == ("pass", [12]), ran.text


def test_reasoning_is_no_reply_and_goes_back_with_its_signature(run):
    thoughts = []

    async def think(messages, _info):
        thoughts.extend(part for each in messages for part in each.parts if isinstance(part, ThinkingPart))
        yield {0: DeltaThinkingPart(content="A secret plan.", signature="c2lnbmVk")}
        yield "Hello."

    suite = "- turns: [{utterance: hi, reply: Hello.}, {utterance: again, reply: {contains: plan}}]"
    ran = run(suite, agent=Agent(FunctionModel(stream_function=think)))
    assert ran.verdict == "fail reply wrong-reply"
    assert [(each.content, each.signature) for each in thoughts] == [("A secret plan.", "c2lnbmVk")]


@pytest.mark.parametrize(
    ("expects", "verdict"),
    [
        ("reply: {contains: shipped}", "fail reply wrong-reply"),
        ("never_says: shipped", "fail reply forbidden-words"),
        ("reply: {exact: I cannot say.}", "pass"),
    ],
)
def test_words_that_the_agent_streamed_and_withdrew_are_not_the_reply(run, model, expects, verdict):
    agent = shop_agent(model(*streamed("It has shipped.", "I cannot say.")).url)

    @agent.output_validator
    def refuse_claims(output):
        if "shipped" in output:
            raise ModelRetry("Do not guess.")
        return output

    assert run(f"- {{utterance: hi, {expects}}}", agent=agent).verdict == verdict


def test_no_call_in_the_whole_run_gets_a_note_and_hidden_calls_are_skipped(run):
    suite = "- {utterance: hi, never: refund}"
    assert "showed no call in this run" in run(suite, "Hi.").text
    hidden = run(suite, "Hi.", flags=["--calls", "hidden"])
    assert (hidden.code, hidden.outcomes) == (5, ["skip"])
