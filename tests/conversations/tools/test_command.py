import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.conversations.targets.frameworks.examples import outcomes, run_example
from tests.conversations.tools.test_toolbox import UNRULY
from tests.waiting import wait_until

# Calls the offered tool that the user names, with the arguments that follow, and reads out the result.
ASSISTANT = """
def respond(messages, tools):
    if messages[-1]["role"] == "tool":
        return messages[-1]["content"]
    name, _, arguments = messages[-1]["content"].partition(" ")
    assert name in [tool["function"]["name"] for tool in tools]
    return {"tool_calls": [{"id": "1", "function": {"name": name, "arguments": arguments}}]}
"""


def run(cli, server, cases, *flags):
    sys.modules.pop("mcp_parrot", None)  # An earlier test imported it from another folder.
    Path("mcp_parrot.py").write_text(ASSISTANT)
    Path("suite.json").write_text(json.dumps({"execute": f"mcp:{server}", "cases": cases}))
    finished = cli("run", "suite.json", "--target", "python:mcp_parrot:respond", *flags)
    assert Path("test_results.json").exists(), finished.text
    return finished, json.loads(Path("test_results.json").read_text())["test_results"]


def test_the_example(tmp_path):
    finished, results = run_example("mcp", tmp_path)
    assert (finished.returncode, outcomes(results)) == (0, ["pass", "pass"]), finished.stdout


def test_the_time_servers_tools_are_offered_and_its_errors_reach_the_assistant(cli):
    oslo, atlantis = (f'get_current_time {{"timezone": "{zone}"}}' for zone in ("Europe/Oslo", "Atlantis"))
    cases = [
        {"utterance": oslo, "reply": {"contains": "day_of_week"}},
        {"utterance": atlantis, "raises": True, "reply": {"contains": "Invalid timezone"}},
        {"id": "unexpected", "utterance": atlantis},
    ]
    cases = [case | {"tool": "get_current_time"} for case in cases]
    finished, results = run(cli, "mcp-server-time --local-timezone UTC", cases)
    assert outcomes(results) == ["pass", "pass", "fail"], finished.text


def test_a_hung_server_is_an_error_and_is_not_left_running(cli, tmp_path, fast_forward):
    def run_out_of_time_once_frozen():
        wait_until((tmp_path / "frozen").exists)
        fast_forward(200)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run_out_of_time_once_frozen)
        finished, results = run(cli, UNRULY, [{"utterance": "freeze", "tool": "freeze"}], "--timeout", 200)
    waiting.result()
    assert (finished.code, outcomes(results)) == (3, ["error"]), finished.text
    assert not [each for each in psutil.Process().children() if "servers.py" in " ".join(each.cmdline())]
