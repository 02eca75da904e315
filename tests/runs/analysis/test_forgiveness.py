"""What `xfail` and pass rates forgive, and what they never do, by every way of asking."""

import json
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
from aiohttp import web

import callsheet
from tests.pytest_plugin.conftest import inner  # noqa: F401
from tests.scripted import last_said, run_suite

# An attempt Passes, Fails, meets an Error, is Undecided as the judge breaks, or Both fails and is undecided.
REPLIES = {"P": "Good.", "F": "Bad.", "U": "Good, murky.", "B": "Bad, murky."}


class Drawn(NamedTuple):
    attempts: str
    keys: dict = {}

    @property
    def has_error(self):
        return bool(set(self.attempts) & set("EUB"))

    @property
    def is_critical_failure(self):
        return bool(self.keys.get("critical") and ("xfail" in self.keys or set(self.attempts) & set("FB")))


@pytest.fixture
def world(model):
    """Gives a suite, and the target and judge that bring about each case's attempts, in every run."""

    def make(*cases):
        asked = Counter()

        def answer(body):
            number = int(last_said(body))
            attempts = cases[number].attempts
            letter = attempts[asked[number] % len(attempts)]
            asked[number] += 1
            return web.Response(status=500, text="out of memory") if letter == "E" else REPLIES[letter]

        judge = model(lambda body: "?" if "murky" in last_said(body) else '{"pass": true}')
        checks = {"reply": {"contains": "good"}, "judge": "is kind"}
        suite = [
            {"id": f"c{n}", "utterance": str(n), "repeat": len(each.attempts), **checks, **each.keys}
            for n, each in enumerate(cases)
        ]
        return json.dumps(suite), model(answer).target, judge.target

    return make


@pytest.fixture
def run(cli, world):
    def start(cases, *flags, output="out.json"):
        suite, target, judge = world(*cases)
        return run_suite(cli, suite, "--target", target, "--judge", judge, "-j", 1, *flags, output=output)

    return start


XFAIL, CRITICAL, MOST = {"xfail": "known"}, {"critical": True}, {"min_pass_rate": 80}
ANY_RATE = ("--min-pass-rate", "0")


@pytest.mark.parametrize(
    ("attempts", "keys", "flags", "outcome", "code"),
    [
        ("EEEF", {}, (), "fail", 1),
        ("EEEF", XFAIL, (), "error", 3),
        ("EEEF", {}, ANY_RATE, "fail", 3),
        ("FEEE", {}, ("--min-pass-rate", "90"), "fail", 3),
        ("B", {}, (), "fail", 1),
        ("B", XFAIL, (), "error", 3),
        ("B", {}, ANY_RATE, "fail", 3),
        ("PPPPB", MOST, (), "error", 3),
        ("PPPPE", MOST, (), "error", 3),
        ("PPPPF", MOST | CRITICAL, ANY_RATE, "fail", 1),
        ("F", XFAIL | CRITICAL, ANY_RATE, "fail", 1),
        ("PPPFF", MOST, (), "fail", 1),
        ("P", XFAIL, (), "fail", 1),
        ("PPPPF", MOST, (), "pass", 0),
        ("PPPPP", MOST | CRITICAL, (), "pass", 0),
        ("PF", XFAIL, (), "skip", 0),
        ("FF", {}, ANY_RATE, "fail", 0),
    ],
)
def test_one_case_beside_one_that_passes(run, attempts, keys, flags, outcome, code):
    ran = run([Drawn(attempts, keys), Drawn("P")], *flags)
    assert (ran.outcomes[0], ran.code) == (outcome, code)


@pytest.mark.parametrize(("keys", "flags"), [({}, ()), (XFAIL, ()), ({}, ANY_RATE)])
def test_the_errors_beside_a_failure_are_shown(run, keys, flags):
    ran = run([Drawn("FEEE", keys)], *flags, "--markdown", "r.md", "--junit", "r.xml", "--html", "r.html")
    for text in (ran.text, *(Path(name).read_text() for name in ("r.md", "r.xml", "r.html"))):
        assert "out of memory" in text
    assert "3 of 4 attempts" in ran.text


def test_an_error_is_shown_with_its_own_attempt(run):
    ran = run([Drawn("FU", XFAIL)])
    assert (ran.verdict, ran.entries[0]["actual"]["reply"]) == ("error harness judge-failed", REPLIES["U"])


def test_a_critical_case_says_what_it_overrules(run):
    assert "critical" in run([Drawn("F", XFAIL | CRITICAL)]).text


@pytest.mark.parametrize(("cases", "code"), [("FEEEEPPPPP", 3), ("FFEEEPPPPP", 1)])
def test_errors_alone_do_not_put_the_assistant_under_the_pass_rate(run, cases, code):
    ran = run([Drawn(each) for each in cases], "--min-pass-rate", "90")
    assert (ran.code, "below --min-pass-rate" in ran.text) == (code, code == 1)


def test_xfail_does_not_hide_a_hook_that_breaks_after_the_failure(cli, model, module):
    module("untidy", "def after(case): 1 / 0")
    suite = "hooks: python:untidy\ncases: [{utterance: hi, reply: bye, xfail: known}]"
    assert run_suite(cli, suite, "--target", model("Hi.").target).verdict == "error harness hook-failed"
    for again in (suite, suite.replace("reply: bye, xfail: known", "reply: Hi.")):
        assert run_suite(cli, again, "--replay", "out.json", output="again.json").code == 3


def test_allowing_skips_does_not_allow_an_error_beside_one(cli, module):
    module(
        "own_tools",
        """
        CALL = {"id": "1", "type": "function", "function": {"name": "lamp", "arguments": "{}"}}
        def answer(messages):
            return [{"role": "assistant", "tool_calls": [CALL]}, {"role": "assistant", "content": "Lit."}]
        def flaky(messages, seen=[]):
            seen.append(1)
            return answer(messages) if len(seen) == 1 else 1 / 0
        """,
    )
    suite = "- {utterance: a, tool: lamp, returns: lit, repeat: 2}"
    for target, outcome in (("answer", "skip"), ("flaky", "error")):
        assert run_suite(cli, suite, "--target", f"python:own_tools:{target}", "--allow-skips").outcomes == [
            outcome
        ]


@pytest.mark.parametrize(
    ("attempts", "keys", "stored", "code"), [("FE", XFAIL, "skip", 3), ("PF", CRITICAL, "pass", 1)]
)
def test_a_stored_outcome_that_forgave_too_much_is_not_believed(cli, run, attempts, keys, stored, code):
    saved = run([Drawn(attempts, keys), Drawn("P")]).results
    saved["test_results"][0] |= {"outcome": stored, "findings": [], "skip_requested": stored == "skip"}
    Path("out.json").write_text(json.dumps(saved))
    assert cli("report", "out.json", "--junit", "r.xml").code == code
    assert {3: "<error", 1: "<failure"}[code] in Path("r.xml").read_text()


@pytest.mark.parametrize(("least", "code"), [("0.9", 2), ("1", 2), ("0", 0), ("1.5", 0), ("90", 0)])
def test_a_pass_rate_that_may_be_a_fraction_is_refused(cli, run, world, least, code):
    ran = run([Drawn("P")], "--min-pass-rate", least)
    assert (ran.code, "write 80" in ran.text) == (code, code == 2)
    run([Drawn("P")])
    assert cli("report", "out.json", "--min-pass-rate", least).code == code
    assert cli("audit", "out.json", "--min-caught", least).code in ({2} if code else {0, 1, 3, 5})
    _, target, judge = world(Drawn("P"))
    if code:
        with pytest.raises(callsheet.CallsheetError, match="percentage"):
            callsheet.run("suite.yaml", target=target, judge=judge, min_pass_rate=float(least))
    else:
        finished = callsheet.run("suite.yaml", target=target, judge=judge, min_pass_rate=float(least))
        assert callsheet.exit_code(finished) == 0


def draw(chance):
    """Mostly passes and plain failures, so that one error or critical failure often stands alone."""
    letters = "P" * 12 + "F" * 6 + chance.choice(["", "EE", "UU", "BBB", "EUB"])
    return [
        Drawn(
            "".join(chance.choices(letters, k=chance.choice([1, 1, 2, 4, 5]))),
            (XFAIL if chance.random() < 0.3 else {})
            | (CRITICAL if chance.random() < 0.2 else {})
            | ({"min_pass_rate": chance.choice([2, 50, 80])} if chance.random() < 0.5 else {}),
        )
        for _ in range(chance.randint(1, 3))
    ]


def is_within_its_allowance(case):
    """For a case with no error, by the manual's words."""
    passes = 100 * case.attempts.count("P") >= case.keys.get("min_pass_rate", 100) * len(case.attempts)
    return passes != ("xfail" in case.keys)


@pytest.mark.parametrize("seed", range(60))
def test_no_way_forgives_an_error_a_missing_result_or_a_critical_failure(cli, world, inner, seed):  # noqa: F811
    chance = random.Random(seed)
    cases, least = [*draw(chance), Drawn("P")], chance.choice([None, 0, 0, 25])
    suite, target, judge = world(*cases)
    flags = [*(() if least is None else ("--min-pass-rate", least)), "--allow-skips"]
    name = "drawn.callsheet.yaml"

    ran = run_suite(cli, suite, "--target", target, "--judge", judge, "--html", "r.html", *flags, name=name)
    in_python = callsheet.run(name, target=target, judge=judge, min_pass_rate=least, allow_skips=True)
    is_green = {
        "run": ran.code == 0,
        "html": 'data-tone="pass" ' in Path("r.html").read_text(),
        "library": callsheet.exit_code(in_python) == 0,
        "replay": cli("run", name, "--replay", "out.json", *flags).code == 0,
        "report": cli("report", "out.json", *ANY_RATE).code == 0,
        "compare": cli("compare", "out.json", "out.json", "--significant").code == 0,
    }
    is_unforgivable = any(each.has_error or each.is_critical_failure for each in cases)
    is_allowed = not is_unforgivable and all(map(is_within_its_allowance, cases))
    # A marker that expects any failure is pytest's own way to forgive one.
    Path("conftest.py").write_text("def pytest_itemcollected(item): item.add_marker('xfail')")
    is_green["pytest"] = inner(name, f"--callsheet-judge={judge}", target=target).ret == 0
    if is_unforgivable or is_allowed or least is not None:
        assert is_green == dict.fromkeys(is_green, not is_unforgivable), cases

    saved = ran.results
    lost = saved["test_results"].pop(chance.randrange(len(cases)))
    saved |= {"summary": {}, "pending": [[lost["suite"], lost["id"], lost["target"], ""]]}
    Path("cut.json").write_text(json.dumps(saved))
    assert cli("report", "cut.json", *ANY_RATE, "--html", "r.html").code in (1, 3)
    assert 'data-tone="pass" ' not in Path("r.html").read_text()
    assert cli("compare", "out.json", "cut.json", "--significant").code in (1, 3)
    assert cli("run", name, "--replay", "cut.json", *flags).code in (1, 3)
