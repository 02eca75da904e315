"""The example package's `vercel-ai` target, against a route made with the npm package `ai`."""

import ast
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from aiohttp import web

from callsheet import plugins
from callsheet.conversations.targets import registry
from callsheet.plugins.registry import Registry
from tests.conversations.targets.agents.servers import streamed
from tests.docs.pages import ROOT, blocks
from tests.network import running_proxy
from tests.scripted import beside, call, calls, run_suite, sse

PACKAGE = ROOT / "examples/vercel_ai"
SERVER = Path(__file__).parent / "ai_sdk"
FIND = "- {utterance: where is 12, tool: find_order, args: {number: 12}, reply: {contains: shipped}}"
REFUND = "- turns: [{utterance: refund 12, tool: null, asks: {contains: '12'}}, {utterance: '%s', %s}]"


@pytest.fixture(scope="module")
def route():
    assert (SERVER / "node_modules/ai").is_dir(), f"run `make test`, or `npm install` in {SERVER}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", SERVER / "server.js"], text=True, **pipes) as node:
        yield node.stdout.readline().strip()


@pytest.fixture(autouse=True)
def _known_kind(monkeypatch):
    """tests/plugins finds it by its entry point, which takes a new process for each run."""
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.setattr(registry, "TARGETS", Registry("target", {"vercel-ai": "callsheet_vercel_ai"}))


@pytest.fixture
def run(cli, model, route):
    """`run(suite, *answers)` runs the suite against a route whose model gives `answers`."""

    def run(suite, *answers, cut_at=""):
        run.model = model(*(each if callable(each) else streamed(each)[0] for each in answers))
        options = f'options = {{ modelUrl = "{run.model.url}", cutAt = {json.dumps(cut_at)} }}'
        Path("callsheet.toml").write_text(f'[targets.shop]\nkind = "vercel-ai"\nurl = "{route}"\n{options}')
        return run_suite(cli, suite, "--target", "shop")

    return run


def test_a_call_that_the_route_ran_is_observed_with_its_result_tokens_and_first_output(run):
    suite = FIND.replace("args:", "returns: {has: {status: shipped}}, args:")
    ran = run(suite, call("find_order", number=12), "It has shipped.")
    assert (ran.code, ran.verdict, ran.warnings) == (0, "pass", []), ran.text
    (turn,) = ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]
    assert turn["events"][0]["observed"]
    assert (turn["events"][-1]["input_tokens"], turn["events"][-1]["output_tokens"]) == (20, 4)
    assert 0 < turn["first_output"] <= turn["seconds"]


ANY_FIND = "- {utterance: hi, tool: find_order}"
VERDICTS = {
    "argument": (FIND, [call("find_order", number=13), "It has shipped."], "fail arguments wrong-argument"),
    "no call": (FIND, ["It has shipped."], "fail routing missing-call"),
    "beside": (FIND, [beside("Shipped.", call("find_order", number=12)), "Lost."], "fail reply wrong-reply"),
    "never": (
        "- {utterance: hi, never: find_order}",
        [call("find_order", number=1), "Hi."],
        "fail routing forbidden-call",
    ),
    "tool error": (ANY_FIND, [call("find_order", number=100), "Done."], "fail execution tool-raised"),
    "bad input": (ANY_FIND, [call("find_order", number="x"), "Done."], "fail execution tool-raised"),
    "raises": (ANY_FIND.replace("}", ", raises: true}"), [call("find_order", number=100), "Sorry."], "pass"),
    "not approved yet": (
        "- {utterance: hi, tool: refund}",
        [call("refund", number=12)],
        "fail routing missing-call",
    ),
    "model fails": (FIND, [lambda _: web.Response(status=500, text="no GPU")], "error transport crashed"),
    "model is cut": (
        FIND,
        [call("find_order", number=12), lambda _: sse({"content": "It has shipped."}, done=False)],
        "error transport crashed",
    ),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_verdicts(run, name):
    suite, answers, verdict = VERDICTS[name]
    ran = run(suite, *answers)
    assert ran.verdict == verdict, ran.text


@pytest.mark.parametrize("marker", ['"finish"', "[DONE]"])
def test_a_stream_that_is_cut_after_a_right_reply_is_an_error(run, marker):
    ran = run(FIND, call("find_order", number=12), "It has shipped.", cut_at=marker)
    assert ran.verdict == "error transport cut-stream"


def test_a_follow_up_carries_the_earlier_call_its_error_the_reasoning_and_the_signature(run):
    signed = {**call("find_order", number=100), "extra_content": {"google": {"thought_signature": "c2ln"}}}
    suite = """
    - turns:
        - {utterance: where is 100, tool: find_order, raises: true, never_says: plan}
        - {utterance: thanks, tool: null, reply: {exact: You are welcome.}}
    """
    ran = run(suite, {**calls(signed), "reasoning_content": "A plan."}, "Sorry.", "You are welcome.")
    assert ran.verdict == "pass", ran.text
    sent = run.model.requests[-1]["messages"]
    assert [each["role"] for each in sent] == ["user", "assistant", "tool", "assistant", "user"]
    assert sent[1]["reasoning_content"] == "A plan."
    assert sent[1]["tool_calls"][0]["extra_content"] == signed["extra_content"]
    assert "two digits" in sent[2]["content"]


@pytest.mark.parametrize(
    ("answer", "expects", "verdict", "told"),
    [
        ("Yes.", "tool: refund, returns: {has: {refunded: 12}}, reply: Fine.", "pass", "refunded"),
        ("No.", "tool: null, reply: Fine.", "pass", "denied"),
        ("No.", "tool: refund", "fail routing missing-call", "denied"),
        ("Yes, but order 13.", "tool: null", "error harness unusable-check", "refund 12"),
    ],
)
def test_an_approval_is_a_question_and_its_call_counts_once_it_runs(run, answer, expects, verdict, told):
    ran = run(REFUND % (answer, expects), call("refund", number=12), "Fine.")
    assert ran.verdict == verdict, ran.text
    assert told in run.model.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(("script", "told"), [("result: Oslo", "Oslo"), ("error: no signal", "no signal")])
def test_a_tool_of_the_browser_is_answered_by_the_case(run, script, told):
    ran = run(
        f"- {{utterance: hi, tool: get_location, {script}, reply: Done.}}", call("get_location"), "Done."
    )
    assert ran.verdict == "pass", ran.text
    assert told in run.model.requests[-1]["messages"][-1]["content"]


def test_a_tool_of_the_browser_is_answered_before_the_approval_that_came_with_it(run):
    suite = (REFUND % ("yes", "tool: refund, reply: Done.")).replace("null", "get_location")
    ran = run(suite, calls(call("refund", number=12), call("get_location")), "Done.")
    assert ran.verdict == "pass", ran.text


def run_on_chunks(cli, serve, *chunks, config=""):
    """For what the package `ai` cannot be made to send."""

    async def answer(_request):
        lines = [*map(json.dumps, chunks), "[DONE]"]
        return web.Response(
            text="".join(f"data: {each}\n\n" for each in lines), content_type="text/event-stream"
        )

    app = web.Application()
    app.router.add_post("/chat", answer)
    Path("callsheet.toml").write_text(f'[targets.a]\nkind = "vercel-ai"\nurl = "{serve(app)}/chat"\n{config}')
    return run_suite(cli, "- {utterance: hi, reply: Hello.}", "--target", "a")


HELLO = {"type": "text-start", "id": "t"}, {"type": "text-delta", "id": "t", "delta": "Hello."}


def test_the_request_goes_through_the_proxy(cli, serve):
    with running_proxy() as proxy:
        assert run_on_chunks(cli, serve, *HELLO, config=f'proxy = "{proxy.url}"').verdict == "pass"
    assert [(line.split()[0], line.endswith("/chat")) for line in proxy.request_lines] == [("POST", True)]


@pytest.mark.parametrize(("reason", "warnings"), [("stop", 0), (None, 0), ("other", 1), ("unknown", 1)])
def test_a_reply_that_ends_for_no_known_reason_gets_a_warning(cli, serve, reason, warnings):
    ran = run_on_chunks(cli, serve, *HELLO, {"type": "finish", "finishReason": reason})
    assert (ran.verdict, len(ran.warnings)) == ("pass", warnings)


def test_the_package_uses_only_the_public_names_of_callsheet_plugins():
    nodes = [node for file in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    imported = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    imported |= {
        f"{node.module}.{each.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for each in node.names
    }
    own = {*sys.stdlib_module_names, "callsheet_vercel_ai"}
    assert {name for name in imported if name.partition(".")[0] not in own} == {"callsheet.plugins"}
    used = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "plugins"
    }
    assert used <= set(plugins.__all__)


def test_the_manual_shows_the_package_as_it_is():
    page = ROOT / "docs/reference/plugins.md"
    assert blocks(page, "python") == [(PACKAGE / "callsheet_vercel_ai/__init__.py").read_text()]
    shown = tomllib.loads(blocks(page, "toml")[0])["project"]["entry-points"]
    assert shown == tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]["entry-points"]
