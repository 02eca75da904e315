"""The README, the tutorial and the start page, followed from the top in an empty folder."""

import re
import shlex
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
from aiohttp import web

from benchmarks.servers.scripted_agent import Reply, Script, application
from tests.conversations.calls.conftest import on_our_clock  # noqa: F401
from tests.conversations.targets.agents.a2a_server import Shop, a2a_agent
from tests.conversations.targets.agents.servers import ag_ui_agent, streamed
from tests.conversations.targets.model_apis import replies
from tests.conversations.targets.model_apis.conftest import ScriptedApi
from tests.docs.pages import ROOT, blocks, save_files
from tests.scripted import call

README, TUTORIAL, START = ROOT / "README.md", ROOT / "docs/tutorial.md", ROOT / "docs/start.md"
TIMES_AND_DATES = re.compile(r"\b[\d.]+ m?s\b|\d{4}-\d\d-\d\d")
SHIPPED = "It has shipped."


def sessions(page):
    """Each command in the page's console blocks, with the output that is shown beneath it."""
    found = re.findall(r"^\$ callsheet (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    return [(shlex.split(command), shown) for command, shown in found]


def assert_prints(finished, shown):
    """A line of three dots stands for any lines. Times and dates may differ."""
    lines = TIMES_AND_DATES.sub("#", shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines)
    assert re.fullmatch(pattern, TIMES_AND_DATES.sub("#", finished.out)), finished.text
    assert finished.code == int("FAIL" in shown)


def test_the_readmes_suite_fails_as_printed(cli, module):
    save_files(README, module)
    [(command, shown)] = sessions(README)
    assert_prints(cli(*command), shown)


def test_the_tutorial_prints_what_it_shows(cli, module):
    save_files(TUTORIAL, module)
    *steps, _call = sessions(TUTORIAL)
    assert len(steps) == 7
    for command, shown in steps:
        assert_prints(cli(*command), shown)


@pytest.mark.parametrize("stops", [True, False])
def test_the_tutorials_call_passes_only_if_the_agent_stops(cli, module, on_our_clock, stops):  # noqa: F811
    """A scripted agent says the words that the page shows, since Pipecat has an environment of its own."""
    save_files(TUTORIAL, module)
    command, shown = sessions(TUTORIAL)[-1]
    greeting, forecast, confirmation = re.findall(r"^    reply  (.*)", shown, re.MULTILINE)
    answers = [
        Reply(forecast, call=("get_weather", {"city": "Boston"}, {"conditions": "cloudy"})),
        Reply(confirmation, call=("set_timer", {"duration_seconds": 300}, {"duration_seconds": 300})),
    ]
    script = Script(answers, greeting=Reply(greeting), stop_after=0.3 if stops else None)
    address = f"{on_our_clock(application(script))}/pipecat"
    finished = cli(*(word.replace("ws://127.0.0.1:8765/ws", address) for word in command))
    verdict = "PASS  interrupts" if stops else "FAIL  interrupts  [turn-taking]"
    assert finished.out.startswith(verdict), finished.text
    assert Path("call.html").exists()


@pytest.fixture
def running(serve, model):
    """`running(kind)` starts an assistant that says the order has shipped, and gives its address."""

    def words_or_call(uses_tool, calling, words):
        return [calling, words] if uses_tool else [words]

    async def chat(request):
        assert (await request.json())["text"] == "where is order 12"
        return web.json_response({"data": {"answer": SHIPPED}})

    class Shipping(Shop):
        async def where(self, task, _):
            await self.reply(task, SHIPPED)

    def start(kind, *, uses_tool=False):
        answers = words_or_call(uses_tool, call("find_order", number=12), SHIPPED)
        match kind:
            case "openai":
                return model(*answers).url
            case "responses":
                calling = replies.response(replies.function_call("find_order", number=12))
                answers = words_or_call(uses_tool, calling, replies.response(SHIPPED))
                return ScriptedApi(serve, kind, *answers).url
            case "anthropic":
                calling = replies.message(replies.tool_use("find_order", number=12))
                answers = words_or_call(uses_tool, calling, replies.message(SHIPPED))
                return ScriptedApi(serve, kind, *answers).url
            case "ag-ui":
                return stack.enter_context(ag_ui_agent(model(*streamed(*answers)).url))
            case "a2a":
                return stack.enter_context(a2a_agent(Shipping()))
        app = web.Application()
        app.router.add_post("/chat", chat)
        return serve(app)

    with ExitStack() as stack:
        yield start


def start_command(kind, address=None):
    [line] = [each for each in "".join(blocks(START, "sh")).splitlines() if f"--target {kind}" in each]
    return shlex.split(re.sub(r"http://\S+", address or "", line))[1:]


def save_config(name, address):
    [config] = [each for each in blocks(START, "toml") if name in tomllib.loads(each)["targets"]]
    Path("callsheet.toml").write_text(config.replace("http://127.0.0.1:8000", address))


@pytest.mark.parametrize("kind", ["openai", "responses", "anthropic", "ag-ui", "a2a", "api", "python"])
def test_the_start_page_gives_a_failure_and_then_a_pass(cli, module, running, kind):
    save_files(START, module)
    address = running(kind)
    if kind == "api":
        save_config("api", address)
    command = start_command(kind, address)
    assert_prints(cli(*command), blocks(START, "text")[0] + "...")

    Path("first.yaml").write_text(Path("first.yaml").read_text().replace("delivered", "shipped"))
    assert cli(*command).code == 0


def test_the_start_pages_target_with_a_key(cli, module, running, monkeypatch):
    save_files(START, module)
    save_config("mine", running("a2a"))
    monkeypatch.setenv("MY_KEY", "key-0123456789")
    assert_prints(cli("run", "first.yaml", "--target", "mine"), blocks(START, "text")[0] + "...")


@pytest.mark.parametrize("kind", ["openai", "responses", "anthropic", "ag-ui"])
def test_the_start_pages_tool_call_passes(cli, running, kind):
    Path("first.yaml").write_text(blocks(START, "yaml")[-1])
    finished = cli(*start_command(kind, running(kind, uses_tool=True)))
    assert (finished.code, "1 passed" in finished.out) == (0, True), finished.text


def test_the_start_page_lists_every_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    listed = re.findall(r"^\| `(\w+)` \|", START.read_text("utf-8"), re.MULTILINE)
    assert set(listed) == set(extras) - {"dev"}
