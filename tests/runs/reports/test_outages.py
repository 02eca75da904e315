"""An outage, or a fault of the test's own, is named as such and is never held against the assistant."""

import subprocess
import sys
from pathlib import Path

import pytest

from callsheet.model.rules import LAYERS, undecided
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.overview import headline_of
from callsheet.runs.reports.terminal import show_run
from tests.runs.reports.runs import outage, render_html, render_markdown, run_of, talk
from tests.scripted import run_suite

DYING_SERVER = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    tools = ["fan", "lamp", "lamp", "lamp"]

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.tools:
            os._exit(1)
        call = {"id": "1", "type": "function", "function": {"name": self.tools.pop(), "arguments": "{}"}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode())

server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--min-pass-rate", 70), 3)])
def test_a_target_that_dies_in_the_middle_of_a_run(cli, flags, code):
    suite = "- {utterance: [a, b, c, d, e, f, g, h, i, j], tool: lamp}"
    with subprocess.Popen([sys.executable, "-c", DYING_SERVER], stdout=subprocess.PIPE, text=True) as server:
        try:
            target = f"openai:http://127.0.0.1:{server.stdout.readline().strip()}/v1"
            ran = run_suite(
                cli, suite, "--target", target, "-j", 1, "--markdown", "r.md", "--html", "r.html", *flags
            )
        finally:
            server.kill()
    assert (ran.code, ran.outcomes) == (code, ["pass"] * 3 + ["fail"] + ["error"] * 6)
    for text in (ran.text, Path("r.md").read_text(), Path("r.html").read_text()):
        assert "An outage hit 6 cases" in text
    assert [each["priority"] for each in ran.results["analysis"]["recommendations"]] == ["MEDIUM"]


def advice(*results):
    return recommend(results, routing_of(results))


def test_recommendations_quote_rates_without_the_errors():
    answered = [talk("a"), talk("b", called="fan"), talk("c", called="fan")]
    assert "lamp passes 1 of 3" in advice(*answered)[0].issue
    assert advice(*answered, outage("d"), outage("e")) == advice(*answered)


@pytest.mark.parametrize("rule", [rule for rule, layer in LAYERS.items() if layer == "harness"])
def test_nothing_of_the_harness_is_held_against_the_assistant(rule, capsys):
    ours = [undecided(rule, "it broke", turn=0, event=2, tool="fan", argument="speed")]
    spoiled = [talk(f"fan {n}", "fan", findings=ours) for n in range(5)]
    sound = [talk("fan on", "fan"), talk("lamp on"), talk("light", called="blinds")]
    assert advice(*sound, *spoiled) == advice(*sound)
    assert not any(line.is_at_fault for line in view_of(spoiled[0]).dialogue())

    run = run_of(*sound, *spoiled, policy={"min_pass_rate": 80})
    headline = headline_of(run, summarize(run.results))
    assert (headline.title, "The test itself broke in 5 cases" in headline.reason) == ("Inconclusive", True)
    show_run(run, summarize(run.results))
    assert "fan" not in capsys.readouterr().out.split("Weakest tools")[1].split("Recommendations")[0]
    assert "16.7%" not in render_html(run)
    assert "below" not in render_markdown(run)
