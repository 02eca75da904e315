import pytest

import callsheet
from tests.scripted import run_suite, tools_yaml


@pytest.fixture
def play(cli, model):
    """Runs a refund against an assistant that gives `answers`. Gives the verdict and the user's lines."""

    def run(user, *answers, flags=(), top="", opening="my order arrived broken"):
        case = f"{{utterance: {opening}, user: {{{user}}}, tool: refund}}"
        suite = f"{tools_yaml('refund')}{top}\ncases: [{case}]"
        run.ran = run_suite(cli, suite, "--target", model(*answers).target, *flags)
        run.transcript = callsheet.read_results("out.json").results[0].detail.attempts[0].transcript
        return run.ran.verdict, [turn.sent for turn in run.transcript.turns[1:]]

    return run
