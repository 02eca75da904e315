import re
import shlex
from pathlib import Path

import pytest

from tests.scripted import call, last_said, run_suite

SUITE = """
- {utterance: add two numbers, tool: calculate}
- {utterance: Wetter in Köln, tool: get_weather}
- {utterance: weather again, tool: get_weather, category: context}
- {id: chat, utterance: hello there, tool: null}
"""


def listed(cli, *flags):
    Path("suite.yaml").write_text(SUITE)
    finished = cli("run", "suite.yaml", "-l", *flags)
    assert finished.code == 0, finished.text
    return [int(number) for number in re.findall(r"^ +(\d+)  ", finished.out, re.MULTILINE)]


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ("", [0, 1, 2, 3]),
        ("-t 3 0", [0, 3]),
        ("-c calculate context", [0, 2]),
        ("-k KÖLN -k chat", [1, 3]),
        ("-c get_weather -t 0 1", [1]),
    ],
)
def test_values_are_a_union_and_filters_intersect(cli, flags, numbers):
    assert listed(cli, *flags.split()) == numbers


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("-c calculate get_wether", 5, "the nearest: get_weather"),
        ("-k nothing-like-it", 5, "matches no case"),
        ("-t 1 4", 5, "numbered 0 to 3"),
        ("-c calculate -t 1", 5, "all the filters"),
        ("--failed", 5, "none of these cases has run"),
        ("-t", 2, "-t"),
        ("-k -h", 2, "needs a value"),
        ("--shard 0/2", 2, "1/4"),
        ("--timeout nan", 2, "above 0"),
        ("--min-pass-rate 101", 2, "0 to 100"),
        ("-j 0", 2, "above 0"),
        ("--snr 5", 2, "--full"),
    ],
)
def test_a_filter_that_matches_nothing_or_a_bad_flag_is_not_green(cli, flags, code, said):
    ran = run_suite(cli, SUITE, "--target", "sample", *flags.split())
    assert (ran.code, ran.results) == (code, None)
    assert said in ran.text


def test_shards_cover_every_case_once_and_an_empty_one_is_green(cli, model):
    shards = [listed(cli, "--shard", f"{n}/5") for n in range(1, 6)]
    assert sorted(number for shard in shards for number in shard) == [0, 1, 2, 3]
    empty = f"{shards.index([]) + 1}/5"
    assert run_suite(cli, SUITE, "--target", model("Hi.").target, "--shard", empty).code == 0


def test_failed_follows_each_cases_last_outcome_and_the_printed_command_reruns_one(cli, model):
    weak = model(lambda body: "Hi." if "hello" in last_said(body) else call("calculate"))
    ran = run_suite(cli, SUITE, "--target", weak.target, "--timeout", "30")
    assert listed(cli, "--failed") == [1, 2]
    command = shlex.split(re.search(r"rerun: callsheet (.*)", ran.text)[1])
    assert (cli(*command).code, last_said(weak.requests[-1]), len(weak.requests)) == (1, "Wetter in Köln", 5)
    weak.answers = (call("get_weather"),)
    run_suite(cli, SUITE, "--target", weak.target, "-t", "1")
    assert listed(cli, "--failed") == [2]


def test_only_an_unfiltered_run_writes_the_default_file(cli, model):
    Path("suite.yaml").write_text(SUITE)
    cli("run", "suite.yaml", "--target", model("Hi.").target, "-t", "3")
    assert not Path("test_results.json").exists()
    cli("run", "suite.yaml", "--target", model("Hi.").target)
    assert Path("test_results.json").exists()


def test_warm_up_sends_one_request_that_is_no_cases(cli, model):
    server = model("Hi.")
    ran = run_suite(cli, SUITE, "--target", server.target, "-t", "3", "--warm-up")
    assert ([last_said(each) for each in server.requests], ran.outcomes) == (
        ["hello", "hello there"],
        ["pass"],
    )
