import json
from pathlib import Path

import pytest
from aiohttp import web
from msgspec.structs import replace

from callsheet.runs.outputs import Outputs
from tests.runs.reports.runs import run_of, talk
from tests.scripted import call, last_said, run_suite

ANSWERS = {"P": "Hi.", "F": call("lamp"), "E": lambda: web.Response(status=500)}


@pytest.fixture
def saved(cli, model):
    """One letter for each case: Pass, Fail, Error, Skip, a Critical failure, or - for none."""

    def run(name, letters, *flags):
        def answer(body):
            letter = letters[int(last_said(body))].replace("C", "F")
            return ANSWERS[letter]() if letter == "E" else ANSWERS[letter]

        extras = {"S": {"skip": "later"}, "C": {"critical": True}}
        cases = [
            {"id": f"c{n}", "utterance": str(n), "tool": None, **extras.get(x, {})}
            for n, x in enumerate(letters)
            if x != "-"
        ]
        run_suite(
            cli, json.dumps(cases), "--target", model(answer).target, *flags, name=f"{name}.yaml", output=name
        )
        return name

    return run


@pytest.mark.parametrize(
    ("old", "new", "plain", "significant", "said"),
    [
        ("PPF", "PPF", 0, 0, "No case that passed now fails"),
        ("PPF", "PFP", 1, 0, "Regressed (1)\n  c1  [routing] expected no call"),
        ("PPP", "PPF", 1, 0, "too few to tell"),
        ("PPPPFF", "FFFFPP", 1, 1, "halved"),
        ("PPPPPPFF", "PPFFFFPP", 1, 0, "within noise"),
        ("PPPPP", "FFFFF", 1, 1, "halved"),
        ("PPPP", "PPFF", 1, 1, "too few to tell"),
        ("PPP", "PPC", 1, 1, "critical"),
        ("PC", "PC", 1, 1, "critical"),
        ("P-", "PC", 1, 1, "critical"),
        ("EE", "FF", 3, 3, "Fails now, not judged before (2)"),
        ("EF", "PP", 0, 0, "Fixed (1)"),
        ("EF", "PP", 0, 0, "Passes now, not judged before (1)"),
        ("EE", "EE", 3, 3, "An outage hit 2 cases"),
        ("PF", "PE", 3, 3, "An outage hit 1 case"),
        ("P-", "PE", 3, 3, "An outage hit 1 case"),
        ("EE", "PP", 0, 0, "No case that passed now fails"),
        ("PS", "PF", 0, 0, "No case that passed now fails"),
        ("SS", "SS", 5, 5, "Nothing was tested"),
        ("PPPPPP", "FFFFFF", 1, 1, "beyond noise"),
        ("PP", "PE", 3, 3, "not judged now"),
        ("PP", "PS", 3, 3, "later"),
        ("PP", "P-", 3, 3, "Removed (1)"),
        ("PF-", "P-F", 0, 0, "Added (1)"),
        ("PPPP", "PPFE", 1, 3, "Latency: p50"),
        ("F-", "-F", 5, 5, "no case in common"),
    ],
)
def test_exit_codes(cli, saved, old, new, plain, significant, said):
    files = saved("old", old), saved("new", new)
    finished = cli("compare", *files)
    assert (finished.code, cli("compare", *files, "--significant").code) == (plain, significant)
    assert said in finished.out


def test_always_passing_to_always_failing_is_never_noise(cli, saved):
    finished = cli(
        "compare", saved("old", "PP", "--repeat", "3"), saved("new", "PF", "--repeat", "3"), "--significant"
    )
    assert (finished.code, "on every attempt" in finished.out) == (1, True)


def repeated(passes):
    """Six cases that each pass this many of ten attempts."""
    results = []
    for n in range(6):
        good, bad = talk(f"c{n}"), talk(f"c{n}", called="fan")
        attempts = good.detail.attempts * passes + bad.detail.attempts * (10 - passes)
        results.append(replace(bad, detail=replace(bad.detail, attempts=attempts)))
    return run_of(*results)


@pytest.mark.parametrize(("before", "after", "code"), [(9, 6, 1), (9, 1, 1), (6, 9, 0), (6, 6, 0)])
def test_cases_that_failed_before_can_still_get_worse(cli, before, after, code):
    for name, passes in (("old", before), ("new", after)):
        Outputs(results=Path(name)).write(repeated(passes))
    assert [cli("compare", "old", "new", *flags).code for flags in ((), ("--significant",))] == [code] * 2


def test_an_incomplete_run_proves_nothing(cli, saved):
    new = Path(saved("new", "P"))
    new.write_text(new.read_text().replace('"complete": true', '"complete": false'))
    assert cli("compare", saved("old", "P"), new).code == 3


@pytest.mark.parametrize(("count", "said"), [(3, "too few cases to tell"), (8, "beyond noise")])
def test_the_best_target_is_said_to_be_ahead_only_beyond_noise(cli, model, count, said):
    suite = json.dumps([{"utterance": f"say {n}", "tool": None} for n in range(count)])
    ran = run_suite(cli, suite, "--target", model(call("lamp")).target, "--target", model("Hi.").target)
    assert said in ran.text
    assert said in cli("compare", "out.json", "out.json").out
