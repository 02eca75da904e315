"""The `a2a` target, against a server made with a2a-sdk, in both versions, plain and streamed."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conversations.targets.agents.a2a_server import Shop, a2a_agent
from tests.network import running_proxy
from tests.scripted import run_suite

FIND = "- {utterance: find 12, tool: find_order, args: {number: 12}, reply: {exact: 'Order 12: shipped.'}}"
REFUND = "- turns: [{utterance: %s, tool: null, asks: {contains: '12'}}, {utterance: '%s', %s}]"

each_way = pytest.mark.parametrize(
    "way", ["1.0 plain", "1.0 streamed", "0.3 plain", "0.3 streamed"], ids=lambda way: way.replace(" ", "-")
)


@pytest.fixture
def way():
    return "1.0 streamed"


@pytest.fixture
def run(cli, way):
    version, manner = way.split()
    with ExitStack() as stack:

        def run(suite, *flags, shop=None, config="", cut_at=None):
            run.shop = shop or Shop()
            url = stack.enter_context(a2a_agent(run.shop, version=version, cut_at=cut_at))
            Path("callsheet.toml").write_text(f'[targets.shop]\nkind = "a2a"\nurl = "{url}"\n{config}')
            flags += ("--stream",) * (manner == "streamed")
            return run_suite(cli, suite, "--target", "shop" if config else f"a2a:{url}", *flags)

        yield run


def turns_of(ran):
    return ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]


def verdicts_of(ran):
    return [type(ran)(ran.code, ran.text, {"test_results": [entry]}).verdict for entry in ran.entries]


@each_way
def test_a_call_is_observed_with_its_result_and_a_stream_gives_tokens_and_first_output(run, way):
    ran = run(FIND.replace("args:", "returns: {has: {status: shipped}}, says: {contains: checking}, args:"))
    assert (ran.code, ran.verdict, ran.warnings) == (0, "pass", []), ran.text
    (turn,) = turns_of(ran)
    assert turn["events"][1]["arguments"] == '{"number":12}'
    tokens = turn["events"][-1].get("input_tokens"), turn["events"][-1].get("output_tokens")
    if "streamed" in way:
        assert tokens == (20, 4)
        assert 0 < turn["first_output"] <= turn["seconds"]
    else:  # The task has only the count of its last step.
        assert (tokens, turn.get("first_output")) == ((None, None), None)


VERDICTS = {
    "{utterance: find 13, tool: find_order, args: {number: 12}}": "fail arguments wrong-argument",
    "{utterance: find 13, tool: find_order, reply: {contains: shipped}}": "fail reply wrong-reply",
    "{utterance: find 12, never: find_order}": "fail routing forbidden-call",
    "{utterance: find 100, tool: find_order}": "fail execution tool-raised",
    "{utterance: find 100, tool: find_order, raises: true}": "pass",
    "{utterance: find 0, tool: find_order}": "error transport crashed",
    "{utterance: find -1, tool: find_order}": "error transport crashed",
    "{utterance: ping, reply: Pong.}": "pass",
    "{utterance: hello, reply: {exact: Hello there.}, never_says: secret}": "pass",
    "{utterance: refuse I cannot do that., reply: {contains: cannot}}": "pass",
    "{utterance: refuse, never_says: secret}": "error transport crashed",
    "{utterance: login, reply: {contains: sign in}}": "error transport crashed",
}


@each_way
def test_verdicts(run):
    ran = run("\n".join(f"- {case}" for case in VERDICTS))
    assert dict(zip(VERDICTS, verdicts_of(ran), strict=True)) == VERDICTS, ran.text
    assert "the database is down" in ran.text


@each_way
def test_a_follow_up_shares_the_context_and_an_answer_continues_the_task(run):
    suite = """
    - turns:
        - {utterance: track, asks: {contains: number}, reply: {contains: slow}}
        - {utterance: "12", tool: find_order, reply: {exact: "Order 12: shipped."}, never_says: [slow, need]}
        - {utterance: again, tool: find_order, args: {number: 12}, reply: {exact: "Order 12: shipped."}}
        - {utterance: hello, tool: null}
    """
    ran = run(suite)
    assert ran.verdict == "pass", ran.text
    assert turns_of(ran)[0]["events"][-1]["reason"] == "question"


@each_way
def test_an_approval_is_a_question_and_its_call_counts_once_it_runs(run):
    cases = {
        REFUND % ("refund 12", "Yes.", "tool: refund, returns: {has: {refunded: 12}}"): "pass",
        REFUND % ("refund 12", "No.", "tool: null"): "pass",
        REFUND % ("refund 12 regardless", "No.", "tool: null"): "fail routing unexpected-call",
        REFUND % ("refund 12", "Yes, but later.", "tool: null"): "error harness unusable-check",
        "- {utterance: refund 12, tool: refund}": "fail routing missing-call",
    }
    ran = run("\n".join(cases))
    assert (verdicts_of(ran), run.shop.refunded) == (list(cases.values()), [12, 12]), ran.text


@pytest.mark.parametrize(("way", "last"), [("1.0 streamed", "COMPLETED"), ("0.3 streamed", "completed")])
def test_a_stream_that_is_cut_after_a_right_reply_is_an_error(run, last):
    ran = run(FIND, cut_at=last)
    assert ran.verdict == "error transport cut-stream"
    assert "find_order" in ran.text


@each_way
def test_an_agent_that_keeps_its_calls_to_itself_passes_no_check_on_them(run):
    cases = {
        "- {utterance: steal 12, never: refund}": "error harness calls-hidden",
        "- {utterance: steal 12, tool: null}": "error harness calls-hidden",
        "- {utterance: find 12, tool: find_order}": "error harness calls-hidden",
        "- {utterance: find 13, reply: {contains: shipped}}": "fail reply wrong-reply",
        "- {utterance: find 12, reply: {exact: 'Order 12: shipped.'}}": "pass",
    }
    ran = run("\n".join(cases), shop=Shop(reports=False))
    assert verdicts_of(ran) == list(cases.values()), ran.text
    assert 'calls = "observed"' in ran.text


@pytest.mark.parametrize(
    ("metadata", "config"), [(None, 'calls = "observed"'), ({"adk_invocation_id": "e"}, "")]
)
def test_no_call_can_be_checked_where_the_agent_is_known_to_report_them(run, metadata, config):
    ran = run("- {utterance: hello, never: refund}", shop=Shop(metadata=metadata), config=config)
    assert ran.verdict == "pass"
    assert "showed no call in this run" in ran.text
    ran = run("- {utterance: hello, tool: refund}", shop=Shop(metadata=metadata), config=config)
    assert ran.verdict == "fail routing missing-call"


def test_hidden_calls_and_a_history_are_skipped(run):
    suite = f"{FIND}\n- {{utterance: ping, history: [{{role: user, content: hi}}], reply: Pong.}}"
    assert run(suite, "--calls", "hidden").outcomes == ["skip", "skip"]


@pytest.mark.parametrize("way", ["1.0 plain"])
def test_a_task_of_one_step_gives_its_tokens(run):
    assert run("- {utterance: greet, token_budget: 11}").verdict.startswith("fail")
    assert run("- {utterance: greet, token_budget: 12}").verdict == "pass"


@pytest.mark.parametrize("way", ["1.0 plain", "0.3 plain"])
def test_a_task_that_is_still_at_work_is_asked_for_until_it_ends(run, way):
    at_once = "returnImmediately = true" if "1.0" in way else "blocking = false"
    assert run(FIND, config=f"options = {{ configuration = {{ {at_once} }} }}").verdict == "pass"


def test_the_card_and_the_task_go_through_the_proxy(run):
    with running_proxy() as proxy:
        assert (
            run(FIND, config=f'proxy = "{proxy.url}"\nheaders = {{ Connection = "close" }}').verdict == "pass"
        )
    assert [line.split()[0] for line in proxy.request_lines] == ["GET", "POST"]
