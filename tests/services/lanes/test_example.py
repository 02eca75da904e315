"""The lanes of examples/stack, on a copy of it."""

import os
import re
import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "stack"
# A TTS that is built from source, and yet answers as the fake does.
MUTE_TTS = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "audio/raw")
        self.send_header("X-Audio-Sample-Rate", "22050")
        self.end_headers()
        self.wfile.write(bytes(32))

    do_GET = do_POST

HTTPServer(("127.0.0.1", int(sys.argv[-1])), Handler).serve_forever()
"""

needs_broker = pytest.mark.skipif(
    not shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"), reason="run: make mosquitto"
)


@pytest.fixture
def example(project):
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    return project


def test_the_catalog_is_up_to_date(example):
    assert example.cli("lane", "catalog", "--check").code == 0


@needs_broker
def test_a_tts_from_source_that_gives_the_fakes_32_bytes_fails_case_311_and_only_that(example):
    sha = example.commit("tts", {"callsheet_sample/speech.py": MUTE_TTS})
    config = re.sub(r'repo = ".*"\nbuild = ".*piper.*"', 'repo = "repos/tts"', example.read("callsheet.toml"))
    example.write("callsheet.toml", config)
    finished = example.cli("lane", "run", "from-source", "--from-source", "tts", "-o", "results.json")
    assert finished.code == 1, finished.text
    fast = [*range(1, 4), *range(101, 105), *range(201, 216)]
    assert example.outcomes == {f"CASE-{number:03}": "pass" for number in fast} | {"CASE-311": "fail"}
    assert "32 bytes are too few to be speech" in finished.out
    assert f"built tts at {sha}" in finished.out
    assert re.findall(r"(\S+) is up .*\(fake\)", finished.out) == ["llm-proxy", "whisper"]


@needs_broker
def test_a_command_center_that_publishes_to_another_broker_fails_the_three_mqtt_cases(example):
    config = example.read("callsheet.toml").replace('services = ["mqtt",', 'services = ["mqtt", "other",')
    config = re.sub(r"(JARVIS_MQTT_BROKER_URL = .*)mqtt.port", r"\1other.port", config)
    start = re.search(r"start = .*mosquitto.*", config)[0]
    example.write("callsheet.toml", f"{config}\n[services.other]\n{start}")
    tests = example.read("tests/test_mqtt.py").replace(
        "messages.get(timeout=WAIT_SECONDS", "messages.get(timeout=0.5"
    )
    example.write("tests/test_mqtt.py", tests)
    finished = example.cli("lane", "run", "fast", "-o", "results.json")
    red = {case for case, outcome in example.outcomes.items() if outcome != "pass"}
    assert (finished.code, red) == (1, {"CASE-212", "CASE-214", "CASE-215"}), finished.text
    assert "no message for this request came to jarvis/nodes/ci-node-001/factory-reset" in finished.out


def test_the_behavior_lane_routes_through_the_command_center_to_a_local_server(
    example, monkeypatch, sample_url
):
    monkeypatch.setenv("LLM_URL", f"{sample_url}/v1")
    finished = example.cli("lane", "run", "behavior", "-o", "results.json")
    assert finished.code == 0, finished.text
    assert "behavior/corpus.yaml::thank-you [command-center]" in example.outcomes
    assert list(example.outcomes.values()) == ["pass"] * example.read("behavior/corpus.yaml").count(
        "utterance:"
    )


def test_the_behavior_lane_needs_a_model(example, monkeypatch):
    monkeypatch.delenv("LLM_URL", raising=False)
    assert example.cli("lane", "run", "behavior").code == 5
