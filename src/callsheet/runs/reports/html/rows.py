"""Arranges results into the rows of the HTML report: one for each case, with its result on every side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from callsheet.model.results import Key, Result, Run
from callsheet.runs.analysis.compare import Comparison, key_of
from callsheet.runs.analysis.statistics import Lead, score_of
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.analysis.tally import grouped
from callsheet.runs.reports.overview import attention_rank
from callsheet.runs.reports.phrases import side_name

OLD, NEW = "old", "new"
_FIRST, _LAST = -1, 99  # Before and after every `attention_rank`.
_NOT_RUN = 3  # With the skips that nobody asked for, and so before every pass.


class Entry(NamedTuple):
    """What one side has for a case."""

    side: str | None  # None where there is only one.
    run: Run
    found: Result | Key | None  # A key where it was not run, and None where the side has no such case.
    rank: int  # Lower comes first in the list.


class Row(NamedTuple):
    key: Key
    entries: Sequence[Entry]
    groups: Sequence[str] = ()  # The views that list it for how its sides compare, such as "Differ".
    lead: str | None = None  # "better" or "worse": how the best target did against the next.
    label: str | None = None  # The target and condition, where the sides are two runs.


def side_label(run: Run, target: str, condition: str) -> str:
    return side_name(run, target, condition) or "the run itself"


def rows_of_run(run: Run, summary: Summary) -> list[Row]:
    every: list[Result | Key] = [*run.results, *run.pending]
    if len(summary.sides) < 2:
        return [Row(key_of(each), [_entry(None, run, each)]) for each in every]
    places = {side: place for place, side in enumerate(summary.sides)}
    rows = []
    for same in grouped(every, lambda each: (key_of(each).suite, key_of(each).id)).values():
        same.sort(key=lambda each: places[_side_of(each)])
        entries = [_entry(side_label(run, *_side_of(each)), run, each) for each in same]
        key = key_of(same[0])
        rows.append(Row(key, entries, ["Differ"] * _differ(same), _lead_in(key, summary.lead)))
    return rows


def rows_of_comparison(old: Run, new: Run, comparison: Comparison) -> list[Row]:
    regressed = {each.new.key for each in comparison.regressed}
    fixed = {each.new.key for each in comparison.fixed}
    has_sides = len({_side_of(each) for pair in comparison.cases for each in pair[1:] if each}) > 1
    rows = []
    for was, now in comparison.cases:
        run, found = (new, now) if now else (old, was)
        assert found
        key = key_of(found)
        groups = {
            "Differ": _differ([was, now]),
            "Regressed": now is not None and key in regressed,
            "Fixed": now is not None and key in fixed,
            "Added": was is None,
            "Removed": now is None,
        }
        before, after = _entry(OLD, old, was), _entry(NEW, new, now)
        rows.append(
            Row(
                key,
                [before, after._replace(rank=_FIRST) if groups["Regressed"] else after],
                [name for name, holds in groups.items() if holds],
                label=side_label(run, key.target, key.condition) if has_sides else None,
            )
        )
    return rows


def _entry(side: str | None, run: Run, found: Result | Key | None) -> Entry:
    if isinstance(found, Result):
        return Entry(side, run, found, attention_rank(found))
    return Entry(side, run, found, _LAST if found is None else _NOT_RUN)


def _side_of(found: Result | Key) -> tuple[str, str]:
    key = key_of(found)
    return key.target, key.condition


def _differ(found: Iterable[Result | Key | None]) -> bool:
    """In the verdict, or in the share of attempts that passed. An error says nothing either way."""
    judged = [each for each in found if isinstance(each, Result) and each.outcome in ("pass", "fail")]
    return len({(each.outcome, score_of(each)) for each in judged}) > 1


def _lead_in(key: Key, lead: Lead | None) -> str | None:
    margin = lead.margins.get((key.suite, key.id), 0) if lead else 0
    return "better" if margin > 0 else "worse" if margin < 0 else None
