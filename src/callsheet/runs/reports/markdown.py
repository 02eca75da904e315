"""The Markdown report, for a pull-request comment or a job summary."""

import html
from collections.abc import Iterable, Iterator, Sequence

from callsheet.model.results import Result, Run
from callsheet.model.rules import SLOW_SECONDS
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import routing_of
from callsheet.runs.analysis.summary import Side, Summary
from callsheet.runs.analysis.tally import grouped
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.overview import (
    FORMAT_VERSION,
    KIND_NAMES,
    headline_of,
    notices_to_show,
    pass_k_by_side,
    time_rows,
    worst_first,
)
from callsheet.runs.reports.phrases import (
    duration,
    lead_in_words,
    pass_k_in_words,
    place_of,
    side_name,
    title_of,
    usage_cells,
    usage_lines,
    with_interval,
)
from callsheet.support.markdown import code, code_block, escape, table
from callsheet.support.text import counted, excerpt, printable

# GitHub refuses a comment over 65,536 characters. Counting bytes is safe however it counts them.
MAX_BYTES = 65_000
_MOST_ROWS = 20
_MOST_IN_FULL = 10
_MOST_LINES = 20
_MARKS = {"pass": "✅", "fail": "❌", "error": "⚠️"}
_CUT = "_The report is cut here to fit a comment. `--html` holds all of it._"


def render(run: Run, summary: Summary) -> str:
    problems = _alike(each for each in worst_first(run.results) if each.outcome in ("fail", "error"))
    blocks = [
        *_verdict(run, summary),
        *_problems(run, problems),
        *_notices(run),
        *_sides(run, summary),
        *_doubts(run, summary),
        *_speech(run, summary),
        *_routing(run),
        *_evidence(run, [first for first, *_ in problems]),
    ]
    return _fitted(blocks)


def _fitted(blocks: Sequence[str]) -> str:
    """Blocks come in order of importance, and stay whole so that no fence or table is left open."""
    kept, room = [], MAX_BYTES - len(_CUT) - 1
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _text(text: str, limit: int = 200) -> str:
    return escape(_short(text, limit))


def _name(text: str) -> str:
    return code(_short(text, 120))


def _short(text: str, limit: int) -> str:
    """Control characters are spelled out first, since that makes them longer."""
    return excerpt(printable(text), limit)


def _section(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[str]:
    if rows:
        more = f"\n\n… and {total - len(rows):,} more." if total > len(rows) else ""
        yield f"### {title}\n\n{table(headings, rows)}{more}"


def _verdict(run: Run, summary: Summary) -> Iterator[str]:
    headline, figures = headline_of(run, summary), summary.overall
    tally, seconds = figures.tally, run.provenance.seconds
    yield f"<!-- callsheet-report format_version={FORMAT_VERSION} -->"
    yield f"## {_MARKS[headline.tone]} {KIND_NAMES[run.kind]}: {headline.title}"
    if headline.reason:
        yield f"**{_text(headline.reason, 1000)}**"
    counts = [f"{count:,}" for count in (tally.passed, tally.failed, tally.errors, tally.skipped)]
    rate = figures.rate if tally.passed or tally.failed else None
    yield table(
        ["Passed", "Failed", "Errors", "Skipped", "Pass rate", "Time"],
        [[*counts, with_interval(rate), "-" if seconds is None else duration(seconds)]],
    )
    if summary.layers:
        yield "Broken layers: " + ", ".join(f"**{name}** {count:,}" for name, count in summary.layers.items())
    if figures.attempt_rate:
        yield f"Attempts that passed: {with_interval(figures.attempt_rate)}"
    if figures.pass_k:
        yield pass_k_in_words(figures.pass_k[-1])
    yield from usage_lines(figures.usage)
    yield from (_text(note) for note in run.provenance.notes[:5])


def _alike(results: Iterable[Result]) -> list[list[Result]]:
    """An outage that hit many cases is said once."""

    def cause(result: Result) -> object:
        return result.key if result.outcome == "fail" else (result.key.target, _message(result))

    return list(grouped(results, cause).values())


def _problems(run: Run, groups: Sequence[Sequence[Result]]) -> Iterator[str]:
    rows = [
        [
            f"{_MARKS[first.outcome]} {first.outcome}" + (" (critical)" if first.critical else ""),
            _name(title_of(run, first)) + (f" and {len(others):,} more" if others else ""),
            first.layer or "",
            _text(_message(first)),
        ]
        for first, *others in groups[:_MOST_ROWS]
    ]
    yield from _section("What broke", ["Outcome", "Case", "Layer", "Why"], rows, len(groups))


def _message(result: Result) -> str:
    return result.blamed.message if result.blamed else ""


def _notices(run: Run) -> Iterator[str]:
    rows = [[_text(notice, 400)] for notice in notices_to_show(run)]
    yield from _section("Notices", ["During the run"], rows, len(rows))


def _sides(run: Run, summary: Summary) -> Iterator[str]:
    def cells(figures: Side) -> list[str]:
        times, tally, hearing = figures.times, figures.tally, figures.hearing
        return [
            f"{tally.passed:,}/{tally.judged:,}",
            *[f"{figures.errors:,}"] * has_errors,
            *[f"{figures.not_run:,}"] * bool(run.pending),
            with_interval(figures.rate),
            *([duration(times.p50), duration(times.p95)] if times else ["-", "-"]),
            *usage_cells(figures.usage, with_cost=has_cost) * has_tokens,
            *[f"{hearing.word_error_rate:.1f}%" if hearing else "-"] * has_speech,
        ]

    if len(summary.sides) > 1:
        has_speech, has_errors = summary.overall.hearing is not None, summary.overall.tally.errors > 0
        not_judged = ["Errors"] * has_errors + ["Not run"] * bool(run.pending)
        has_tokens, has_cost = "assistant" in summary.overall.usage, summary.overall.has_cost
        spent = ["Tokens in", "Tokens out"] * has_tokens + ["Cost"] * has_cost
        sides = list(summary.sides.items())[:_MOST_ROWS]
        rows = [[_name(side_name(run, *side)), *cells(figures)] for side, figures in sides]
        headings = [
            "",
            "Passed",
            *not_judged,
            "Pass rate",
            "p50",
            "p95",
            *spent,
            *["Word errors"] * has_speech,
        ]
        yield from _section("Side by side", headings, rows, len(summary.sides))
        yield from (_text(line, 400) for line in pass_k_by_side(run, summary)[:_MOST_ROWS])
    if summary.lead:
        yield _text(lead_in_words(summary.lead), 600)


def _doubts(run: Run, summary: Summary) -> Iterator[str]:
    warned = [(each, warning) for each in run.results if each.outcome == "pass" for warning in each.warnings]
    rows = [[_name(title_of(run, each)), _text(warning.message)] for each, warning in warned[:_MOST_ROWS]]
    yield from _section("Warnings", ["Case", "Warning"], rows, len(warned))
    if summary.flaky:
        yield f"**Flaky:** {_names(run, summary.flaky)}"
    skips = grouped((each for each in run.results if each.outcome == "skip"), lambda each: each.skip_reason)
    rows = [[_names(run, same), _text(reason or "")] for reason, same in list(skips.items())[:_MOST_ROWS]]
    yield from _section("Skipped", ["Cases", "Why"], rows, len(skips))


def _names(run: Run, results: Sequence[Result]) -> str:
    more = f" and {len(results) - 3:,} more" if len(results) > 3 else ""
    return ", ".join(_name(title_of(run, each)) for each in results[:3]) + more


def _speech(run: Run, summary: Summary) -> Iterator[str]:
    figures = summary.overall
    if figures.call_times or ("transcription" in figures.stages and figures.times):
        rows = [[name, duration(each.p50), duration(each.p95)] for name, each in time_rows(figures).items()]
        title = f"Latency, against {run.policy.budget or SLOW_SECONDS:g} s"
        yield from _section(title, ["Stage", "p50", "p95"], rows, len(rows))
    if hearing := figures.hearing:
        yield f"Word error rate: {hearing.word_error_rate:.1f}% of {counted(hearing.words, 'word')}"
    if engines := list(run.provenance.engines.items())[:5]:
        yield "Engines: " + "; ".join(f"{_text(role, 20)} {_name(engine)}" for role, engine in engines)
    if summary.untested_audio:
        yield summary.untested_audio


def _routing(run: Run) -> Iterator[str]:
    if run.kind != "run":
        return
    routing = routing_of(run.results)
    confused = list(routing.confused.items())[:_MOST_IN_FULL]
    rows = [[_name(expected), _name(actual), f"{len(same):,}"] for (expected, actual), same in confused]
    yield from _section("Tools confused", ["Expected", "Called", "Times"], rows, len(routing.confused))
    advice = recommend(run.results, routing)
    rows = [[each.priority, _text(each.issue, 300), _text(each.suggestion, 300)] for each in advice[:5]]
    yield from _section("Recommendations", ["Priority", "Finding", "Try"], rows, len(advice))


def _evidence(run: Run, red: Sequence[Result]) -> Iterator[str]:
    shown = [(each, lines) for each in red[:_MOST_IN_FULL] if (lines := _script(each))]
    if shown:
        yield "### Evidence"
    for result, lines in shown:
        blamed = result.blamed
        lines += ["", f"{place_of(result, blamed)}: {_message(result)}"]
        lines += [f"hint: {blamed.hint}"] if blamed and blamed.hint else []
        if command := view_of(result).rerun_command(run):
            lines.append(f"rerun: {command}")
        body = code_block("\n".join(printable(line).replace("\n", " ")[:400] for line in lines))
        name = html.escape(_short(title_of(run, result), 120))  # Markdown's escapes do not work in a tag.
        yield f"<details><summary><code>{name}</code></summary>\n\n{body}\n\n</details>"


def _script(result: Result) -> list[str]:
    """The end of the conversation or of the log, where the fault is."""
    view = view_of(result)
    said = [f"{'✗' if each.is_at_fault else ' '} {each.speaker:<7}{each.text}" for each in view.dialogue()]
    drawn = [f"  {line}" for line in view.timeline()]
    return [*said, *drawn, *printable(view.log()).splitlines()][-_MOST_LINES:]
