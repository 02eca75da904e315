import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from callsheet.conversations import bundled
from callsheet.conversations.suites import load_suites

CATEGORIES = ["tool_execution", "validation", "result_incorporation", "context", "error_handling", "complex"]
MISREAD = {
    "set-a-timer-for-three-quarters-of-an-hour": "arguments",
    "i-dont-need-the-pasta-timer-any-more": "routing",
    "is-the-rice-timer-done-yet": "routing",
    "the-list-is-missing-rice": "routing",
    "we-no-longer-need-bread-on-the-list": "routing",
}


def entries(name="test_results.json"):
    return json.loads(Path(name).read_text(encoding="utf-8"))["test_results"]


def broken(name="test_results.json"):
    return {each["id"]: each["layer"] for each in entries(name) if each["outcome"] != "pass"}


def test_it_shows_failures_a_matrix_and_advice_and_exits_0(cli):
    finished = cli("demo")

    assert (finished.code, broken()) == (0, MISREAD)
    for expected in ("this runs with --min-pass-rate 90", "Confusion matrix", "Recommendations"):
        assert expected in finished.out
    assert "warning" not in finished.text.lower()
    assert {each["suite"] for each in entries()} == {
        f"demo/{name}.yaml" for name in ("routing", "conversations", "goals")
    }

    command = re.search(r"the-list-is-missing-rice.*?rerun: callsheet (demo -t \d+)\n", finished.out, re.S)
    again = cli(*shlex.split(command[1]), "-o", "again.json")
    assert (again.code, [each["id"] for each in entries("again.json")]) == (1, ["the-list-is-missing-rice"])


def test_the_same_cases_pass_over_jarvis(cli, sample_url):
    finished = cli("demo", "--target", f"jarvis:{sample_url}")

    assert (finished.code, broken()) == (0, MISREAD)
    assert f"rerun: callsheet demo --target jarvis:{sample_url} -t " in finished.out


@pytest.mark.parametrize("kind", ["openai:{}/v1", "jarvis:{}"])
def test_dates_hold_in_a_zone_whose_day_is_not_utcs(sample_url, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    zone = "Pacific/Kiritimati" if datetime.now(UTC).hour >= 11 else "Etc/GMT+12"
    flags = ["--target", kind.format(sample_url), "-c", "weather", "scores", "-o", "out.json"]

    subprocess.run(
        [sys.executable, "-m", "callsheet", "demo", *flags], env=os.environ | {"TZ": zone}, check=True
    )

    assert broken("out.json") == {}
    assert zone in Path("out.json").read_text(encoding="utf-8")


def test_a_pass_rate_of_the_users_own_wins(cli, sample_url):
    finished = cli("demo", "--target", f"openai:{sample_url}/v1", "-c", "timers", "--min-pass-rate", 70)

    assert finished.code == 0
    assert "--min-pass-rate 70" in finished.out
    assert "--min-pass-rate 90" not in finished.out


def test_the_projects_own_target_is_not_spoken_to(cli, model):
    mine = model("Hi.")
    Path("callsheet.toml").write_text(f'[run]\ntarget = "{mine.target}"\n')

    assert (cli("demo", "-t", 0).code, mine.requests) == (0, [])


def test_listing_prints_cases_alone(cli):
    finished = cli("demo", "-l", "-c", "context")

    assert finished.code == 0
    assert "double-that" in finished.out
    assert "min-pass-rate" not in finished.out


@pytest.mark.parametrize(
    ("fault", "category", "outcome", "layer"),
    [
        ("wrong-tool", "tool_execution", "fail", "routing"),
        ("wrong-argument", "tool_execution", "fail", "arguments"),
        ("forgets-context", "context", "fail", "dialogue"),
        ("ignores-result", "result_incorporation", "fail", "reply"),
        ("never-asks", "validation", "fail", "dialogue"),
        ("claims-success", "error_handling", "fail", "reply"),
        ("wrong-argument", "goals", "fail", "arguments"),
        ("crashes", "complex", "error", "transport"),
        ("slow", "result_incorporation", "fail", "latency"),
    ],
)
def test_each_fault_turns_the_suites_red_in_its_layer(cli, fault, category, outcome, layer):
    budget = ["--budget", 5] if fault == "slow" else []

    finished = cli("demo", "--target", f"sample:{fault}", "-c", category, "-o", "out.json", *budget)

    assert finished.code == {"fail": 1, "error": 3}[outcome]
    assert {(each["outcome"], each["layer"]) for each in entries("out.json")} == {(outcome, layer)}


def test_the_pass_rate_forgives_no_conversation():
    routing, conversations, goals = (
        load_suites([path], root=bundled.FOLDER).cases for path in bundled.DEMO_SUITES
    )
    sizes = Counter(case.category for case in conversations)

    assert len(routing) >= 60
    assert list(sizes) == CATEGORIES
    assert min(sizes.values()) >= 3
    assert all(case.critical for case in (*conversations, *goals))
    assert [bool(case.user) for case in goals] == [True] * 3


def test_the_tools_file_holds_the_samples_schemas():
    printed = subprocess.check_output([sys.executable, "-m", "callsheet_sample", "--print-tools"])

    assert json.loads((bundled.DEMO / "tools.json").read_text(encoding="utf-8")) == json.loads(printed)
