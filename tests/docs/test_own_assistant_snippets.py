"""docs/how-to/own-assistant.md: its snippets work with the real frameworks, and with a real socket."""

from pathlib import Path

import pytest
from aiohttp import web

from tests.docs.pages import ROOT, blocks
from tests.scripted import call

PAGE = ROOT / "docs/how-to/own-assistant.md"
LANGGRAPH_EXAMPLE = ROOT / "examples/langgraph/langgraph_agent.py"
WEATHER = """
- turns:
    - {utterance: weather, tool: get_weather%s}
    - {utterance: thanks, tool: null, reply: {contains: welcome}}
"""


def snippet(containing):
    [found] = [each for each in blocks(PAGE, "python") if containing in each]
    return found


@pytest.mark.parametrize("adapter", ["the page's", "the example's"])
@pytest.mark.parametrize(
    ("tool_fails", "expects_failure", "code"), [(False, False, 0), (True, False, 1), (True, True, 0)]
)
def test_a_langgraph_tool_that_failed_is_seen(
    cli, module, model, monkeypatch, adapter, tool_fails, expects_failure, code
):
    weather = call("get_weather", city=["Miami"] if tool_fails else "Miami")
    monkeypatch.setenv("OPENAI_BASE_URL", model(weather, "That is done.", "You are welcome.").url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    replacement = snippet("langchain_core") if adapter == "the page's" else ""
    module("my_graph", LANGGRAPH_EXAMPLE.read_text() + replacement)
    Path("suite.yaml").write_text(WEATHER % (", raises: true" if expects_failure else ""))
    finished = cli("run", "suite.yaml", "--target", "python:my_graph:respond")
    assert (finished.code, "[execution]" in finished.out) == (code, code == 1), finished.text


def test_the_openai_agents_snippet_stays_with_the_agent_that_took_over(cli, module, model):
    scripted = model(call("transfer_to_billing"), "Billing here.", "You are welcome.")
    agents = f"""
from agents import Agent, OpenAIChatCompletionsModel
from openai import AsyncOpenAI

model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url="{scripted.url}", api_key="unused"))
triage = Agent("Triage", model=model, handoffs=[Agent("Billing", instructions="You bill.", model=model)])
"""
    module("my_agents", agents + snippet("Runner.run"))
    turns = "[{utterance: my bill, tool: transfer_to_billing}, {utterance: thanks, tool: null}]"
    Path("suite.yaml").write_text(f"- turns: {turns}")
    finished = cli("run", "suite.yaml", "--target", "python:my_agents:respond")
    assert finished.code == 0, finished.text
    assert scripted.requests[-1]["messages"][0]["content"] == "You bill."


def test_the_socket_snippet_keeps_one_connection_for_a_conversation(cli, module, serve):
    async def repeat_all(request):
        socket, said = web.WebSocketResponse(), []
        await socket.prepare(request)
        async for message in socket:
            said.append(message.data)
            await socket.send_str(" ".join(said))
        return socket

    app = web.Application()
    app.router.add_get("/chat", repeat_all)
    module("my_chat", snippet("ws_connect").replace("ws://127.0.0.1:9000", serve(app)))
    turns = "[{utterance: red, reply: {equals: red}}, {utterance: green, reply: {equals: red green}}]"
    Path("suite.yaml").write_text(f"- turns: {turns}")
    finished = cli("run", "suite.yaml", "--target", "python:my_chat:Chat")
    assert finished.code == 0, finished.text
