"""Puts the comparison of two runs into words."""

from collections.abc import Iterator

from callsheet.model.results import Result, Run
from callsheet.runs.analysis.compare import Comparison, ComparisonVerdict, SideTest
from callsheet.runs.analysis.tally import Tally
from callsheet.runs.reports.phrases import TOKEN_LABELS, duration, not_judged_in_words, usage_in_words
from callsheet.runs.reports.verdict_text import shard_of
from callsheet.support.text import counted

_VERDICTS = {
    ComparisonVerdict.DROPPED: "Cases that failed before now pass fewer of their attempts.",
    ComparisonVerdict.CRITICAL_FAILURE: "A critical case fails.",
    ComparisonVerdict.LOST_PASSES: "Not every case that passed could be checked again.",
    ComparisonVerdict.IN_DOUBT: "Not every case could be checked.",
    ComparisonVerdict.UNPROVEN: "Cases fail that the old run could not judge, so they may have regressed.",
    ComparisonVerdict.NOTHING_IN_COMMON: "The runs have no case in common.",
    ComparisonVerdict.NOTHING_RAN: "Nothing was tested in the new run that the old one holds.",
}


def verdict_in_words(comparison: Comparison, verdict: ComparisonVerdict) -> str:
    if verdict is ComparisonVerdict.REGRESSED:
        return f"{counted(len(comparison.regressed), 'case')} that passed now failed."
    if verdict is not ComparisonVerdict.PASSED:
        return _VERDICTS[verdict]
    if not comparison.regressed:
        failed = Tally.of(now for _, now in comparison.cases if isinstance(now, Result)).failed
        others = f" The new run has {counted(failed, 'failure')}." * bool(failed)
        return f"No case that passed now fails.{others}"
    if any(each.test.worse and each.test.has_too_few for each in comparison.tests):
        return "The new failures are too few to tell from noise."
    return "The new failures are within noise."


def gaps_in_words(old: Run, new: Run, comparison: Comparison) -> str:
    """What the comparison had to leave out. Empty where it left out nothing."""
    sentences = []
    for name, run in (("old", old), ("new", new)):
        if shard := shard_of(run):
            sentences.append(f"The {name} run is only {shard}.")
        if words := not_judged_in_words(Tally.of(run.results).errors, len(run.pending)):
            sentences.append(f"The {name} run has {words}.")
    compared, planned = comparison.compared, comparison.planned
    if compared < planned:
        share = f"Only {compared:,} of {planned:,} cases were" if compared else "No case was"
        sentences.append(f"{share} judged in both runs.")
    return " ".join(sentences)


def paired_tests_in_words(comparison: Comparison) -> list[str]:
    return [_test_in_words(side, is_one_of_many=len(comparison.tests) > 1) for side in comparison.tests]


def _test_in_words(side: SideTest, *, is_one_of_many: bool) -> str:
    name = f"{', '.join(filter(None, (side.target, side.condition)))}: " if is_one_of_many else ""
    test = side.test
    noise = (
        "beyond noise" if side.is_beyond_noise else "too few to tell" if test.has_too_few else "within noise"
    )
    halved = ", but the pass rate has halved or worse" * (side.has_dropped and not side.is_beyond_noise)
    changes = f"{counted(test.worse, 'case')} worse, {test.better:,} better"
    if not (test.worse or test.better):
        return f"{name}{changes}"
    return f"{name}{changes}: {noise} (exact paired test, p = {test.p_value:.2g}){halved}"


def times_and_tokens(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """The name of each figure, and how it moved over the cases that gave it in both runs."""
    times = {"latency": (comparison.old_times, comparison.new_times), **comparison.call_times}
    for name, (before, after) in times.items():
        if before and after:
            typical = f"p50 {duration(before.p50)} → {duration(after.p50)}"
            slow = f"p95 {duration(before.p95)} → {duration(after.p95)}"
            yield name.replace("_", " ").capitalize(), f"{typical}, {slow}"
    for role, usage in comparison.usage.items():
        yield TOKEN_LABELS[role], " → ".join(map(usage_in_words, usage))
