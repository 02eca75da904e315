import json
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from aiohttp import web

from callsheet.conversations.runner.renamed_tools import ToolRenamer
from callsheet.model.case import Briefing, Tool
from callsheet.model.events import Call, ToolResult
from callsheet.model.tool_names import aliases_of
from callsheet.plugins.live_call import AudioFormat, Dtmf, LiveCall, LiveTarget
from callsheet.plugins.target import Capabilities, ConversationSetup, ToolResults
from tests.scripted import call, last_said, run_suite, tools_yaml

LONG = "warehouse_" * 12
NAMES = ["shop.list", "shop_list", "shop/list", "files.read", f"{LONG}a", f"{LONG}b"]


def strict_provider(body):
    """Refuses a name as OpenAI does, and calls the tool whose number the user gives."""
    names = re.findall(r'"name": "(.*?)"', json.dumps(body))
    if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names):
        return web.json_response({"error": {"message": "Invalid name"}}, status=400)
    if body["messages"][-1]["role"] == "tool":
        return body["messages"][-1]["content"]
    return call(body["tools"][int(last_said(body))]["function"]["name"])


def test_any_name_is_offered_called_answered_and_replayed_as_itself(cli, model):
    cases = [
        {"utterance": str(number), "tool": name, "result": f"got {number}", "reply": f"got {number}"}
        for number, name in enumerate(NAMES)
    ]
    suite = f"{tools_yaml(*NAMES)}cases: {json.dumps(cases)}"
    server = model(strict_provider)
    ran = run_suite(cli, suite, "--target", server.target)
    assert ran.outcomes == ["pass"] * len(NAMES), ran.text
    offered = [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert (offered[1], offered[3]) == ("shop_list", "files_read")
    assert not [alias for alias in {*offered} - {*NAMES} if alias in Path("out.json").read_text()]
    assert run_suite(cli, suite, "--replay", "out.json", output="again.json").outcomes == ran.outcomes


def test_a_wrong_call_is_reported_by_its_real_name(cli, model):
    suite = tools_yaml(*NAMES) + "cases: [{utterance: '3', tool: shop.list}]"
    ran = run_suite(cli, suite, "--target", model(strict_provider).target)
    assert ran.verdict == "fail routing wrong-tool"
    assert "files.read" in ran.entries[0]["failure_reason"]


def test_calls_in_the_history_are_renamed_too(cli, model):
    history = [
        {"role": "user", "content": "3"},
        {"role": "assistant", "tool_calls": [{"id": "1", **call("files.read")}]},
        {"role": "tool", "tool_call_id": "1", "name": "files.read", "content": "empty"},
    ]
    case = {"history": history, "utterance": "3", "tool": "files.read"}
    suite = f"{tools_yaml(*NAMES)}cases: {json.dumps([case])}"
    assert run_suite(cli, suite, "--target", model(strict_provider).target).verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [(call("files.read"), "pass"), ("I will run files_read(path='a')", "call-in-text")],
    ids=["the real name still counts", "an alias left in the text is a call"],
)
def test_what_else_an_assistant_may_do_with_the_names(cli, model, answer, verdict):
    expected = "tool: files.read" if verdict == "pass" else "tool: null"
    suite = tools_yaml(*NAMES) + f"cases: [{{utterance: read it, {expected}}}]"
    assert run_suite(cli, suite, "--target", model(answer).target).verdict.endswith(verdict)


def test_an_alias_does_not_depend_on_the_order_of_the_tools():
    tools = [Tool.of(name, "", {}) for name in NAMES]
    assert aliases_of(tools) == aliases_of(tools[::-1])


class Phoned(LiveTarget, LiveCall):
    capabilities = Capabilities(calls="answered", takes_tools=True, is_live=True)
    format = AudioFormat(8000)

    def dial(self, setup):
        self.offered, self.sent = setup.briefing.tools[0].name, []
        return nullcontext(self)

    async def send(self, message):
        self.sent.append(message)

    async def events(self):
        yield Call("1", self.offered, "{}")


def offering(name):
    return ConversationSetup(conversation_id="c", clock=None, briefing=Briefing.of([Tool.of(name, "", {})]))


async def test_a_live_call_is_renamed_in_both_directions():
    target = Phoned()
    async with ToolRenamer().dial(target, offering("files.read")) as line:
        assert [event.name async for event in line.events()] == ["files.read"]
        await line.send(Dtmf("1"))
        await line.send(ToolResults((ToolResult("1", "files.read"),)))
    assert target.sent == [Dtmf("1"), ToolResults((ToolResult("1", "files_read"),))]


async def test_nothing_stands_between_when_no_name_needs_it():
    target = Phoned()
    async with ToolRenamer().dial(target, offering("files_read")) as line:
        assert line is target
