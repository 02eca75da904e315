"""Errors and cases not run are shown on each side, and a comparison says how many cases it rests on."""

import json
import re
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace

from callsheet.runs.analysis.statistics import lead_among
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.outputs import Outputs
from callsheet.runs.reports.terminal import show_run
from tests.runs.reports.runs import outage, render_html, render_markdown, run_of, side, talk, two_sides


def words_in_html(page):
    return " ".join(re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL).split())


@pytest.fixture(params=["terminal", "markdown", "html"])
def words_of(request, capsys):
    """A report's words, with one space between them and no markup."""

    def words(run):
        if request.param == "terminal":
            show_run(run, summarize(run.results, run.pending))
            text = capsys.readouterr().out
        elif request.param == "markdown":
            text = render_markdown(run).replace("\\", "")
        else:
            text = words_in_html(render_html(run))
        return " ".join(re.sub("[|`]", " ", text).split())

    return words


NONE_COMPARED = "No case was judged on both strong and weak"


@pytest.mark.parametrize(
    ("letters", "row", "left_out", "compared"),
    [
        ("PPPFEEEEEE", "3/4 6 (0 )?75.0%", "6 errors", "Only 4 of 10 cases were judged on both"),
        ("EEEEEEEEEE", "0/0 10 (0 )?[-–] ", "10 errors", NONE_COMPARED),
        ("PP--------", "2/2 (0 )?8 100.0%", "8 cases not run", "Only 2 of 10 cases were judged on both"),
        ("----------", "0/0 (0 )?10 [-–] ", "10 cases not run", NONE_COMPARED),
    ],
    ids=["killed", "down", "interrupted", "never started"],
)
def test_a_side_shows_what_was_not_judged(words_of, letters, row, left_out, compared):
    words = words_of(two_sides("P" * 10, letters))
    assert re.search(f"weak {row}", words)
    assert f"Left out of the comparison: weak has {left_out}." in words
    assert compared in words


def test_a_target_that_died_early_is_not_ranked_by_the_cases_that_it_missed(words_of):
    assert "On those, strong and weak did equally well." in words_of(two_sides("PPPFF", "PPPEE"))


def test_whole_sides_say_how_many_cases_were_compared(words_of):
    words = words_of(two_sides("P" * 10, "PPPPPPPPFF"))
    assert "weak 8/10 80.0%" in words
    assert "Over 10 cases, " in words
    assert "Left out" not in words


def test_the_markdown_table_has_columns_for_errors_and_cases_not_run():
    text = render_markdown(two_sides("PPPP", "PEE-"))
    assert "| Passed | Errors | Not run | Pass rate" in text
    assert "`weak` | 1/1 | 2 | 1 | 100.0%" in text


def test_the_results_file_still_counts_errors_in_a_sides_rate(tmp_path):
    Outputs(results=tmp_path / "out.json").write(two_sides("PPPP", "PPPE"))
    sides = json.loads((tmp_path / "out.json").read_text())["summary"]["sides"]
    assert [(each["success_rate"], each["errors"]) for each in sides] == [(100, 0), (75, 1)]


def test_a_run_that_judged_nothing_has_no_pass_rate(words_of):
    assert not re.search(r"\b0\.0%", words_of(run_of(*side("home", "EE")[0])))


def test_a_rate_by_tool_or_category_shows_the_errors_that_it_leaves_out():
    lights = [replace(each, category="lights") for each in side("home", "PEE")[0]]
    others = [replace(each, category="air") for each in (talk("a", "fan"), outage("b", tool="blinds"))]
    words = words_in_html(render_html(run_of(*lights, *others)))
    for row in ("lamp 2 errors 1/1 100.0%", "fan 1/1 100.0%", "blinds 1 error 0/0 no verdict"):
        assert row in words
    assert "lights 2 errors 1/1 100.0%" in words


def test_rates_by_tool_say_that_cases_were_not_run():
    results, pending = side("home", "P-")
    note = "Cases that did not run are left out."
    assert note in render_html(run_of(*results, talk("a", "fan"), pending=pending))
    assert note not in render_html(run_of(*results, talk("a", "fan")))


def test_a_tool_that_failed_once_in_many_does_not_read_100(words_of):
    run = run_of(*side("home", "P" * 299 + "F")[0], talk("a", "fan"))
    assert not re.search(r"299/300 100", words_of(run))


def test_targets_are_compared_only_under_the_noise_that_both_met():
    def under_noise(target, noisy):
        return [
            each for n in range(8) for each in (talk(f"{n}", target=target), noisy(f"{n}", target=target))
        ]

    failing, down = partial(talk, called="fan", condition="noisy"), partial(outage, condition="noisy")
    lead = lead_among([*under_noise("lived", failing), *under_noise("died", down)])
    assert (lead.test.better, lead.test.worse) == (0, 0)


def test_the_lead_goes_to_the_target_that_is_better_on_the_same_cases():
    run = two_sides("P" * 20 + "F" * 40, "P" * 12 + "F" * 8 + "E" * 40)
    lead = lead_among(run.results)
    assert (lead.best, lead.is_beyond_noise, lead.compared) == ("strong", True, 20)


def test_an_error_is_not_counted_as_judged():
    assert summarize(side("home", "PFEE")[0]).depths == {"turn_end": 2}
    assert "Judged" not in render_html(run_of(outage("down")))


def test_cases_not_run_are_named_with_their_target():
    about = render_html(two_sides("PPP", "P--")).split('id="about"')[1]
    assert "weak: case 1, case 2" in about


def test_a_shard_says_so_in_its_verdict(words_of):
    assert "only shard 2 of 3" in words_of(run_of(talk("a"), origin={"shard": (2, 3)}))
    assert "shard" not in words_of(run_of(talk("a"), origin={"shard": (1, 1)})).split("About this run")[0]


def test_compare_shows_what_each_run_did_not_judge(cli, tmp_path):
    Outputs(results=tmp_path / "old.json").write(run_of(*side("home", "PPPPPP")[0]))
    results, pending = side("home", "PFEEE-")
    Outputs(results=tmp_path / "new.json").write(run_of(*results, pending=pending))
    out = cli("compare", "old.json", "new.json").out
    assert "→ 50.0%" in out
    assert "The new run has 3 errors and 1 case not run." in out
    assert "Only 2 of 6 cases were judged in both runs." in out
    assert "Removed" not in out


@pytest.fixture(params=["terminal", "html"])
def words_of_comparison(request, cli):
    def words(old, new):
        for name, run in (("old.json", old), ("new.json", new)):
            Outputs(results=Path(name)).write(run)
        out = cli("compare", "old.json", "new.json", "--html", "changes.html").out
        page = words_in_html(Path("changes.html").read_text())
        return out if request.param == "terminal" else page.split("Side by side")[0]

    return words


def test_compare_says_that_a_run_is_only_a_shard(words_of_comparison):
    whole, shard = run_of(talk("a")), run_of(talk("a"), origin={"shard": (2, 3)})
    assert "The new run is only shard 2 of 3." in words_of_comparison(whole, shard)
    assert "The old run is only shard 2 of 3." in words_of_comparison(shard, whole)
    assert "shard" not in words_of_comparison(whole, whole)


def test_a_comparison_that_passes_counts_the_failures_that_are_no_regression(words_of_comparison):
    def run_by(letters):
        return run_of(*side("home", letters)[0])

    said = "No case that passed now fails. The new run has 2 failures."
    assert said in words_of_comparison(run_by("PF"), run_by("PFF"))
    assert "The new run has" not in words_of_comparison(run_by("PF"), run_by("PP"))
