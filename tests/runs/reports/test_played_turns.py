"""An attempt may have played more, fewer or other turns than its case holds. Reports follow the attempt."""

import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from callsheet.model.case import Expectation, ExpectedCall, Turn
from callsheet.model.events import Call
from callsheet.model.results import Attempt
from callsheet.model.rules import failure
from callsheet.model.transcript import Transcript, TurnRecord
from callsheet.runs.store.results_file import read_results, write_results
from tests.runs.reports.runs import CLOCK, outage, run_of, talk


def turns_for(tools):
    return tuple(Turn(Expectation((ExpectedCall(tool),)), f"use the {tool}") for tool in tools)


def played(written, tools):
    """A case written for `written`, whose attempt asked for `tools` and got `siren` for the last."""
    called = [*tools[:-1], "siren"]
    records = tuple(
        TurnRecord(f"use the {tool}", events=(Call("1", name, "{}"),))
        for tool, name in zip(tools, called, strict=True)
    )
    wrong = failure("wrong-tool", "wrong", turn=len(tools) - 1, event=0, expected=tools[-1], actual="siren")
    attempt = Attempt("fail", Transcript("id", CLOCK, records), (wrong,), turns=turns_for(tools))
    result = talk("case")
    case = replace(result.detail.case, turns=turns_for(written))
    detail = replace(result.detail, case=case, attempts=(attempt,))
    return replace(result, outcome="fail", findings=(wrong,), detail=detail)


def report_on(cli, result):
    run = run_of(result)
    write_results(Path("saved.json"), run, {})
    finished = cli("report", "saved.json", "-o", "out.json", "--html", "out.html", "--markdown", "out.md")
    assert read_results(Path("out.json")).results == run.results
    page = Path("out.html").read_text(encoding="utf-8")
    (row,) = json.loads(re.search(r'id="case-data"[^>]*>(.*?)</script>', page)[1])["cases"]
    return finished, json.loads(Path("out.json").read_bytes()), row


@pytest.mark.parametrize(
    ("written", "tools"),
    [
        (["kettle"], ["lamp", "blinds", "fan"]),
        (["kettle", "oven", "toaster"], ["fan"]),
        (["kettle", "oven"], ["lamp", "fan"]),
        ([], ["lamp", "fan"]),
    ],
    ids=["more", "fewer", "other", "none written"],
)
def test_reports_show_the_turns_that_were_played(cli, written, tools):
    finished, saved, row = report_on(cli, played(written, tools))
    (entry,) = saved["test_results"]
    assert finished.code == 1
    assert (entry["voice_command"], entry["expected"]["command"]) == ("use the fan", "fan")
    assert list(saved["analysis"]["command_success_rates"]) == ["fan" if len(tools) == 1 else "lamp"]
    assert row["title"] == f"use the {tools[0]}"
    assert [value for name, value in row["results"][0]["facts"] if name == "Expects"] == tools
    comment = Path("out.md").read_text(encoding="utf-8")
    opening = f"use the {tools[0]} … " * (len(tools) > 1)
    for text in (finished.out, comment):
        assert f'fan was taken for siren, 1 time: "{opening}use the fan"' in text
    assert "kettle" not in finished.out + comment + Path("out.html").read_text(encoding="utf-8")


def test_an_attempt_that_ended_before_its_first_turn_is_reported(cli):
    result = outage("kettle")
    attempt = Attempt("error", Transcript("id", CLOCK, ()), result.findings, turns=())
    finished, saved, row = report_on(cli, replace(result, detail=replace(result.detail, attempts=(attempt,))))
    assert (finished.code, row["title"]) == (3, "kettle")
    assert saved["test_results"][0]["voice_command"] is None
