import shutil
from importlib.util import find_spec

import pytest

from tests.conversations.targets.frameworks import examples
from tests.conversations.targets.frameworks.examples import outcomes, run_example

pytestmark = pytest.mark.skipif(not find_spec("livekit"), reason='needs "livekit-agents[openai]"')


def test_the_agents_calls_are_seen_and_its_tools_run_exactly_once(tmp_path):
    forbidden = {"utterance": "what's the weather in Denver", "never": ["get_weather"]}
    finished, results = run_example("livekit", tmp_path, cases=[forbidden])
    assert (finished.returncode, outcomes(results)) == (1, ["pass"] * 3 + ["fail"]), finished.stdout
    assert results[-1]["findings"][0]["rule"] == "forbidden-call"


@pytest.mark.parametrize(
    ("line", "rule"), [("pass", "wrong-state"), ("raise ToolError('the list is full')", "tool-raised")]
)
def test_a_broken_tool_is_red(tmp_path, monkeypatch, line, rule):
    agent = shutil.copytree(examples.EXAMPLES / "livekit", tmp_path / "broken") / "livekit_agent.py"
    source = agent.read_text().replace("shopping_list.extend(items)", line)
    agent.write_text(source.replace("AgentSession, function_tool", "AgentSession, ToolError, function_tool"))
    monkeypatch.setattr(examples, "EXAMPLES", tmp_path)
    finished, results = run_example("broken", tmp_path)
    assert outcomes(results) == ["fail", "pass", "pass"], finished.stdout
    assert results[0]["findings"][0]["rule"] == rule
