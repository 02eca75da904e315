import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.fakes.calling import call


@pytest.mark.parametrize(
    ("kind", "stop", "health"),
    [
        ("llm", signal.SIGTERM, {"canned_count": 1}),
        ("whisper", signal.SIGINT, {"transcript_count": 0}),
        ("tts", signal.SIGTERM, {}),
    ],
)
def test_a_fake_announces_its_port_and_ends_cleanly(tmp_path, kind, stop, health):
    canned = tmp_path / "canned.yaml"
    canned.write_text("responses: [{prompt_regex: hi, response: {content: hello}}]")
    command = [sys.executable, "-m", "callsheet", "fake", kind, "--port", "0"]
    env = os.environ | {"FAKE_LLM_RESPONSES": str(canned)}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env
    ) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("listening on http://127.0.0.1:")
            assert call(f"{line.split()[-1]}/health").json == {"status": "ok", "fake": True, **health}
        finally:
            process.send_signal(stop)
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_port_in_use_is_a_usage_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("fake", "tts", "--port", port)
    assert (done.code, f"port {port} is in use" in done.err) == (2, True)
