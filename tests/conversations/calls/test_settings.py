"""The settings that every target which is phoned shares."""

from pathlib import Path

import pytest

from tests.scripted import run_suite


@pytest.mark.parametrize("kind", ["pipecat", "twilio", "realtime"])
@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "600"])
def test_an_end_silence_that_cannot_work_is_refused(cli, dead_port, kind, seconds):
    settings = f'kind = "{kind}"\nurl = "ws://127.0.0.1:{dead_port}"\nend_silence = {seconds}\n'
    Path("callsheet.toml").write_text("[targets.agent]\n" + settings)
    ran = run_suite(cli, "- {utterance: hello, reply: hi}", "--target", "agent")
    assert (ran.code, "targets.agent.end_silence" in ran.text) == (2, True), ran.text
