import asyncio

import pytest

from tests.scripted import run_suite

SUITE = "repeat: 6\ncases: [{utterance: hello, reply: hi}]\n"


class Overlap:
    """Answers once `wanted` requests are in flight together, or after giving the others time to come."""

    def __init__(self, wanted, patience):
        self.wanted, self.patience, self.now, self.most = wanted, patience, 0, 0

    def answer(self):
        async def answer(body):
            self.now += 1
            self.most = max(self.most, self.now)
            for _ in range(int(self.patience / 0.01)):
                if self.most < self.wanted:
                    await asyncio.sleep(0.01)
            self.now -= 1
            return "hi"

        return answer


def test_the_repeats_of_one_case_run_side_by_side(cli, model):
    overlap = Overlap(6, patience=20)
    ran = run_suite(cli, SUITE, "--target", model(overlap.answer()).target, "-j", 6)
    assert (ran.outcomes, overlap.most) == (["pass"], 6)


@pytest.mark.parametrize("shared", ["hooks: python:shared_world", "execute: python:shared_world"])
def test_repeats_that_could_share_a_world_run_one_at_a_time(cli, model, module, shared):
    module("shared_world", "def before(case: str):\n    '''Reset.'''\n")
    overlap = Overlap(2, patience=0.05)
    ran = run_suite(cli, f"{shared}\n{SUITE}", "--target", model(overlap.answer()).target, "-j", 6)
    assert (ran.outcomes, overlap.most) == (["pass"], 1)


def test_repeats_run_one_at_a_time_on_a_target_that_runs_its_own_tools(cli, module):
    module(
        "own_tools",
        """
        import asyncio
        busy = []

        async def answer(messages):
            busy.append(1)
            await asyncio.sleep(0.02)
            is_alone = len(busy) == 1
            busy.pop()
            return "hi" if is_alone else "not alone"
        """,
    )
    assert run_suite(cli, SUITE, "--target", "python:own_tools:answer", "-j", 6).outcomes == ["pass"]
