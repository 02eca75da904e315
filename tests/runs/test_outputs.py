import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from callsheet.model.results import Detail
from callsheet.runs.analysis import summary
from callsheet.runs.reports import REPORTS, junit
from callsheet.runs.reports.kinds import view_of
from tests.runs.reports.runs import other_kind, talk
from tests.scripted import run_suite

SUITE = "- {utterance: hello, reply: {contains: hi}}"
COMMANDS = ("run", "demo", "report", "atom test", "atom run", "e2e", "test", "lane run")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_report_has_a_flag(cli, command):
    shown = cli(*command.split(), "--help").out
    assert [name for name in REPORTS.names() if f"--{name} " not in shown] == []


@pytest.mark.parametrize("name", REPORTS.names())
def test_a_report_is_written_and_the_old_one_is_kept(cli, model, name):
    Path("report").write_text("old")
    assert run_suite(cli, SUITE, "--target", model("hi").target, f"--{name}", "report").code == 0
    assert Path("report").read_text(encoding="utf-8") not in ("", "old")
    assert Path(".callsheet/previous/report").read_text() == "old"


def test_an_unfinished_report_stops_the_command_before_anything_is_sent(cli, model, monkeypatch):
    monkeypatch.delattr(junit, "render")
    asked = []
    server = model(lambda body: asked.append(body) or "hi")
    Path("suite.yaml").write_text(SUITE)
    finished = cli("run", "suite.yaml", "--target", server.target, "--junit", "junit.xml")
    assert finished.code != 0
    assert (asked, 'the report "junit" is unfinished' in finished.err) == ([], True)


def test_the_flags_load_no_report():
    modules = [f"callsheet.runs.reports.{name}" for name in REPORTS.names()]
    script = f"import sys, callsheet.runs.flags; sys.exit(any(map(sys.modules.get, {modules})))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_one_summary_serves_the_terminal_and_every_report(cli, model, monkeypatch):
    summarized, figures_of = [], summary.figures_of
    monkeypatch.setattr(summary, "figures_of", lambda each: summarized.append(len(each)) or figures_of(each))
    Path("suite.yaml").write_text(SUITE)
    flags = [token for name in REPORTS.names() for token in (f"--{name}", name)]
    # With a filter there is no results file, whose checkpoints have summaries of their own.
    assert cli("run", "suite.yaml", "-t", "0", "--target", model("hi").target, *flags).code == 0
    assert summarized == [1]


def test_every_kind_of_result_has_a_view():
    results = [talk("lamp"), *(other_kind(kind, "text").results[0] for kind in ("atom", "e2e", "test"))]
    assert {type(view_of(each).detail) for each in results} == set(get_args(Detail))
