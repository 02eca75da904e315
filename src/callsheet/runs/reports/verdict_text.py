"""Says why a run passed or did not, in the words that every report uses."""

from collections import Counter

from callsheet.model.findings import Finding
from callsheet.model.results import Run
from callsheet.runs.analysis.forgiveness import RunVerdict, errors_in, run_verdict
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.analysis.tally import grouped
from callsheet.runs.reports.phrases import not_judged_in_words, side_name
from callsheet.support.text import counted, excerpt

_MOST_SIDES = 3
_CAUSES = {
    "cut-response": "The response was cut short in {cases}",
    "transport": "An outage hit {cases}",
    "harness": "The test itself broke in {cases}, which says nothing about the assistant",
}


def why_this_exit(run: Run, summary: Summary) -> str | None:
    """What the counts alone do not tell. It may quote a server's words."""
    sentences = [_shard(run), _reason(run, summary), _uneven_sides(run, summary), errors_in_words(run)]
    return " ".join(filter(None, sentences)) or None


def shard_of(run: Run) -> str | None:
    """Such as "shard 2 of 3", for a run that is a part of a larger one."""
    index, count = run.provenance.shard or (1, 1)
    return f"shard {index} of {count}" if count > 1 else None


def _shard(run: Run) -> str | None:
    shard = shard_of(run)
    return shard and f"This is only {shard}; callsheet report merges the shards for the whole verdict."


def _uneven_sides(run: Run, summary: Summary) -> str | None:
    gaps = [
        f"{excerpt(side_name(run, *name), 80)} has {words}"
        for name, side in summary.sides.items()
        if (words := not_judged_in_words(side.errors, side.not_run))
    ]
    if not gaps or len(summary.sides) < 2:
        return None
    more = [f"and {counted(len(gaps) - _MOST_SIDES, 'more side')}"] * (len(gaps) > _MOST_SIDES)
    return f"Left out of the comparison: {'; '.join([*gaps[:_MOST_SIDES], *more])}."


def _reason(run: Run, summary: Summary) -> str | None:
    if not run.complete:
        missing = f": {counted(len(run.pending), 'result')} missing" if run.pending else ""
        advice = "; --resume runs the rest" if run.kind == "run" and run.pending else ""
        return f"The run is incomplete{' (interrupted)' if run.interrupted else ''}{missing}{advice}."
    tally, least = summary.overall.tally, run.policy.min_pass_rate
    match run_verdict(run):
        case RunVerdict.NOTHING_RAN:
            return "Nothing was tested."
        case RunVerdict.CRITICAL_FAILURE if least is not None:
            return "A critical case failed, which --min-pass-rate does not forgive."
        case RunVerdict.CRITICAL_FAILURE if not tally.failed:
            return "A critical case failed an attempt."
        case RunVerdict.FAILURES if least is not None:
            return f"The pass rate is below --min-pass-rate {least:g}."
        case RunVerdict.WARNINGS:
            return "Warnings fail under --strict."
        case RunVerdict.ERRORS if least is not None and tally.failed:
            return "A run with an error cannot pass, whatever --min-pass-rate allows."
        case RunVerdict.UNWANTED_SKIPS:
            return "Cases were skipped that the suite did not ask to skip; --allow-skips accepts that."
        case RunVerdict.PASSED if least is not None and tally.failed:
            return f"The run passes, since it meets --min-pass-rate {least:g}."
        case RunVerdict.PASSED if not tally.judged:
            return "This shard holds only skips." if run.results else "This shard is empty."
    return None


def errors_in_words(run: Run) -> str | None:
    """A sentence for each layer in which conversations met errors, with its commonest message."""
    found = [
        (result.key.target, errors[0])
        for result in run.results
        if result.conversation and (errors := errors_in(result))
    ]
    sentences = []
    for kind, same in grouped(found, lambda each: _kind_of(each[1])).items():
        cause = _CAUSES.get(kind, f"An error in {kind} hit {{cases}}").format(
            cases=counted(len(same), "case")
        )
        sentences.append(f"{cause}: {_commonest(same, names_target=len(run.provenance.targets) > 1)}.")
    return " ".join(sentences) or None


def _kind_of(error: Finding) -> str:
    return error.rule if error.rule in _CAUSES else error.layer


def _commonest(errors: list[tuple[str, Finding]], *, names_target: bool) -> str:
    (target, message), count = Counter((target, each.message) for target, each in errors).most_common(1)[0]
    share = f"in {count:,} of them, " if count < len(errors) else ""
    return (
        share
        + excerpt(message, 160).rstrip(".")
        + (f" (target {excerpt(target, 80)})" if names_target else "")
    )
