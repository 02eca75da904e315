"""Our own troubles are errors in `harness`, and never the assistant's."""

import pytest

from callsheet.model.rules import LAYERS, failure
from tests.scripted import run_suite


def test_a_hook_that_raises(cli, model, user_module):
    suite = f"hooks: python:{user_module('def before(case): 1 / 0')}\ncases: [{{utterance: hi, tool: null}}]"
    ran = run_suite(cli, suite, "--target", model("Hello.").target)
    assert ran.verdict == "error harness hook-failed"
    assert not ran.results["analysis"]["recommendations"]


def test_a_judge_that_is_down(shop, dead_port):
    ran = shop(
        "utterance: hi, judge: polite", "Hello.", flags=("--judge", f"openai:http://127.0.0.1:{dead_port}")
    )
    assert ran.verdict == "error harness judge-failed"


def test_a_stale_replay(shop, cli):
    shop("id: a, utterance: hi, tool: null", "Hello.")
    ran = run_suite(cli, "- {id: a, utterance: ho, tool: null}", "--replay", "out.json", output="again.json")
    assert ran.verdict == "error harness stale-replay"


@pytest.mark.parametrize("rule", [rule for rule, layer in LAYERS.items() if layer == "harness"])
def test_no_rule_of_the_layer_can_make_a_failure(rule):
    assert failure(rule, "it broke").undecided


def test_an_unusable_check_spoils_its_own_case_and_sends_nothing(shop):
    ran = shop("utterance: a, reply: {not: {exact: 5}}}, {utterance: b, tool: null", "Hello.")
    assert (ran.verdict, ran.outcomes) == ("error harness unusable-check", ["error", "pass"])
    assert len(shop.model.requests) == 1


@pytest.mark.parametrize("word", ["N", "n/a", "'-'", "none"])
def test_a_no_under_skip_lets_the_case_run(shop, word):
    assert shop(f"utterance: a, tool: null, skip: {word}", "Hello.").verdict == "pass"
