"""All of BFCL's bundled categories, through the command line and a real server."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.conversations.bfcl.oracle import Oracle, altered, sent_name

SIZES = {"simple_python": 400, "multiple": 200, "parallel": 200, "parallel_multiple": 200, "irrelevance": 240}
FLAWED = {"parallel_multiple_12", "parallel_multiple_26"}


@pytest.fixture
def run_all(cli, model, shared_data):
    def run(**how):
        oracle = Oracle(shared_data / "bfcl", **how)
        server = model(lambda body: oracle.answer(body))
        finished = cli("run", shared_data / "bfcl", "--target", server.target, "-o", "out.json")
        entries = json.loads(Path("out.json").read_text(encoding="utf-8"))["test_results"]
        assert Counter(each["category"] for each in entries) == SIZES
        assert {each["id"] for each in entries if each["outcome"] == "skip"} == FLAWED
        return finished.code, [each for each in entries if each["id"] not in FLAWED]

    return run


@pytest.mark.parametrize(
    "how",
    [{}, {"pick": -1, "change": lambda question, made, allowed: made[::-1]}],
    ids=["first allowed values", "last allowed values, calls reversed"],
)
def test_right_answers_pass_all_but_the_flawed_rows(run_all, how):
    code, entries = run_all(**how)

    assert {each["id"]: each["failure_reason"] for each in entries if each["outcome"] != "pass"} == {}
    assert code == 0


def test_one_altered_argument_passes_nothing(run_all):
    def alter(question, made, allowed):
        if not made:  # No call is right, so there is no argument to alter.
            return [(sent_name(question["function"][0]["name"]), {})]
        places = [
            (args, name)
            for (_, args), options in zip(made, allowed, strict=True)
            for name in args
            if altered(args[name]) not in options[name]  # A label may allow both true and false.
        ]
        args, name = random.Random(question["id"]).choice(places)
        args[name] = altered(args[name])
        return made

    code, entries = run_all(change=alter)

    def expected(entry):
        return "fail", "routing" if entry["category"] == "irrelevance" else "arguments"

    assert [each["id"] for each in entries if (each["outcome"], each["layer"]) != expected(each)] == []
    assert code == 1
