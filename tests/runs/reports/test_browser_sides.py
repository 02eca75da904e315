"""Several targets, or two runs, in real Chromium: one row for each case."""

from pathlib import Path
from urllib.parse import quote

import pytest
from msgspec.structs import replace

from callsheet.runs.outputs import Outputs
from tests.runs.reports.pages import CONTRASTS, open_all, titles
from tests.runs.reports.runs import (
    HOSTILE,
    barge_in,
    flaky,
    run_holding,
    run_of,
    side,
    talk,
    two_sides,
    warned,
)


def outcomes(page):
    """Each row's outcome on every side."""
    read = "rows => rows.map(row => [...row.querySelectorAll('.outcome')].map(each => each.title))"
    return dict(zip(titles(page), page.eval_on_selector_all(".case", read), strict=True))


def columns(page):
    return [each.bounding_box() for each in page.locator(".case[open] .result").all()]


def test_a_case_has_one_row_with_the_outcome_of_every_side(show):
    page = show(two_sides("PPFPPF", "PFPE-F"))
    assert outcomes(page) == {
        "case 1": ["strong: Passed", "weak: Failed"],
        "case 2": ["strong: Failed", "weak: Passed"],
        "case 5": ["strong: Failed", "weak: Failed"],
        "case 3": ["strong: Passed", "weak: Error"],
        "case 0": ["strong: Passed", "weak: Passed"],
        "case 4": ["strong: Passed", "weak: Not run"],
    }
    assert page.inner_text("#sides tr:has-text('weak')").split()[:5] == ["weak", "2/4", "1", "1", "50.0%"]
    page.click("#views [value=Differ]")
    assert titles(page) == ["case 1", "case 2"]


def marks(page):
    """The outcome that each row opens with."""
    read = "icons => icons.map(each => each.ariaLabel)"
    return dict(zip(titles(page), page.eval_on_selector_all(".case > summary > .icon", read), strict=True))


@pytest.mark.parametrize("fragment", ["", "#order=slowest", "#tool=lamp", f"#cell={quote('lamp → lamp')}"])
def test_a_row_is_green_only_if_no_side_did_worse(show, fragment):
    page = show(two_sides("PPPP", "PFE-"), fragment)
    assert marks(page) == {"case 0": "Passed", "case 1": "Failed", "case 2": "Error", "case 3": "Not run"}


def test_the_slowest_side_places_a_row_and_the_worst_speaks_for_it(show):
    slow, failed = warned("late"), talk("late", called="fan", target="other")
    run = run_of(talk("wrong", called="fan", seconds=2.0), talk("wrong", target="other"), slow, failed)
    assert list(marks(show(run, "#order=slowest")).items()) == [("late", "Failed"), ("wrong", "Failed")]
    assert marks(show(run, "#show=Warnings")) == {"late": "Failed"}


def test_passed_lists_the_cases_that_passed_on_every_side_in_view(show):
    page = show(two_sides("PPPP", "PFE-"), "#show=Passed")
    assert (titles(page), page.inner_text("#views [value=Passed] span")) == (["case 0"], "1")
    page.click("#sides button:text('strong')")
    assert list(marks(page).values()) == ["Passed"] * 4


def test_a_phone_shows_a_sides_errors_without_scrolling_however_long_its_name(show):
    name = "openai:http://assistant.example:8080/v1"
    results, pending = side(name, "PPEE-")
    page = show(run_of(*side("home", "PPPPP")[0], *results, pending=pending), width=375)
    table = page.locator("#sides .scroll").bounding_box()
    counts = [each.bounding_box() for each in page.locator("#sides .badge.error").all()]
    assert [each["x"] + each["width"] <= table["x"] + table["width"] for each in counts] == [True, True]


def test_the_cases_behind_the_lead_can_be_listed(show):
    page = show(two_sides("PPPPPPPPPFP", "FFFFFFFFFPP"))
    assert "strong is ahead of weak beyond noise (better on 9 cases, worse on 1" in page.inner_text("#sides")
    page.click("text=List the 9 better")
    assert titles(page) == [f"case {n}" for n in range(9)]
    page.click("text=List the 1 worse")
    assert titles(page) == ["case 9"]


def test_a_side_narrows_the_outcomes_and_keeps_the_others_in_the_row(show):
    page = show(two_sides("PPF", "PFP"))
    page.click("#sides button:text('weak')")
    page.click("#views [value=Failed]")
    assert outcomes(page) == {"case 1": ["strong: Passed", "weak: Failed"]}


def test_sides_that_both_fail_differ_by_their_attempts(show):
    sometimes, never = flaky("glow"), talk("glow", called="fan", target="other")
    never = replace(never, detail=replace(never.detail, attempts=never.detail.attempts * 2))
    page = show(run_of(sometimes, never), "#show=Differ")
    assert page.locator(".outcome").all_text_contents() == ["home1/2", "other0/2"]


def test_transcripts_stand_side_by_side_and_stack_on_a_phone(show, visit):
    page = show(two_sides("P", "F"))
    assert page.locator(".by-call .bubble").all_text_contents() == ["lamp {}", "fan {}"]
    left, right = columns(page)
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    upper, lower = columns(visit(width=375))
    assert upper["y"] + upper["height"] < lower["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("width", [1280, 375])
def test_live_calls_stand_side_by_side_with_their_timelines(show, width):
    slow, quick = barge_in(), barge_in(stop=0.5)
    page = show(run_of(slow, replace(quick, key=replace(quick.key, target="other"))), width=width)
    assert [each.locator(".band.at-fault").count() for each in page.locator(".result").all()] == [1, 0]
    assert page.locator(".call-track").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.fixture
def compared(cli, visit):
    def open_comparison(old, new, *flags, **screen):
        for name, run in (("old.json", old), ("new.json", new)):
            Outputs(results=Path(name)).write(run)
        finished = cli("compare", "old.json", "new.json", "--html", "report.html", *flags)
        return finished.code, visit(**screen)

    return open_comparison


def run_by(letters, *more, target="home"):
    results, pending = side(target, letters)
    return run_of(*results, *more, pending=pending)


def test_compare_gives_the_same_page_with_regressions_first(compared):
    code, page = compared(
        run_by("FPFPPP", talk("gone")), run_by("FFPPE-", talk("fresh", target="renamed"), target="renamed")
    )
    assert (code, page.inner_text("h1")) == (1, "Regressed")
    assert "The new run has 1 error and 1 case not run. Only 4 of 6 cases" in page.inner_text("#verdict")
    assert titles(page)[:3] == ["case 1", "case 0", "case 4"]
    assert page.locator(".case[open] .by-call .bubble").all_text_contents() == ["lamp {}", "fan {}"]
    listed = {}
    for name in ("Regressed", "Fixed", "Failed", "Not run", "Added", "Removed"):
        page.click(f"#views [value='{name}']")
        listed[name] = outcomes(page)
    assert listed == {
        "Regressed": {"case 1": ["old: Passed", "new: Failed"]},
        "Fixed": {"case 2": ["old: Failed", "new: Passed"]},
        "Failed": {"case 1": ["old: Passed", "new: Failed"], "case 0": ["old: Failed", "new: Failed"]},
        "Not run": {"case 5": ["old: Passed", "new: Not run"]},
        "Added": {"fresh": ["old: Not in this run", "new: Passed"]},
        "Removed": {"gone": ["old: Passed", "new: Not in this run"]},
    }


def test_compare_keeps_the_targets_of_a_run_apart(compared):
    _, page = compared(two_sides("PP", "PP"), two_sides("PP", "PF"))
    page.click("#views [value=Regressed]")
    assert (titles(page), page.locator(".badges .badge").all_text_contents()) == (
        ["case 1"],
        ["weak", "routing"],
    )


@pytest.mark.parametrize(
    ("old", "new", "flags", "code", "tone", "title"),
    [
        ("PF", "PF", (), 0, "pass", "No regression"),
        ("PPP", "PPF", ("--significant",), 0, "pass", "No regression beyond noise"),
        ("PP", "PE", (), 3, "error", "Inconclusive"),
        ("PP", "P-", (), 3, "error", "Inconclusive"),
        ("", "", (), 5, "error", "Nothing to compare"),
    ],
)
def test_the_page_of_compare_is_green_only_when_it_exits_0(compared, old, new, flags, code, tone, title):
    exited, page = compared(run_by(old), run_by(new), *flags)
    assert (exited, page.get_attribute("#verdict", "data-tone"), page.inner_text("h1")) == (code, tone, title)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_of_compare_keeps_text_as_text_and_fits_a_phone(compared, scheme):
    run = run_holding(HOSTILE + "x" * 200)
    _, page = compared(run, run, width=375, scheme=scheme)
    open_all(page)
    assert page.locator("img, [onerror], [autofocus], a:not(.skip-link)").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert min(page.evaluate(CONTRASTS)) >= 4.5
