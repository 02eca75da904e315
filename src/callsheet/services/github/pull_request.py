"""A run of any kind as a pull request's comment and commit status."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from urllib.parse import quote

from callsheet.model.errors import ExitCode
from callsheet.model.process import ProcessDetail
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.analysis.tally import Tally
from callsheet.support.markdown import code, code_block, escape, table
from callsheet.support.text import counted, excerpt, printable

# GitHub refuses a comment over 65,536 characters, and these leave room for the rest.
_TABLE_ROOM = _FAILURE_ROOM = 24_000
_CONTEXT_ROOM = 8000
_LOG_CHARACTERS = 1500
_DESCRIPTION_CHARACTERS = 140
_ORDER = {"fail": 0, "error": 1, "skip": 2, "pass": 3}
_VERDICTS = {
    ExitCode.PASSED: ("success", "✅", "passed"),
    ExitCode.FAILED: ("failure", "❌", "failed"),
    ExitCode.ERRORED: ("error", "⚠️", "could not be judged"),
    ExitCode.NOTHING_RAN: ("error", "⚠️", "ran nothing"),
    ExitCode.INTERRUPTED: ("error", "⚠️", "was interrupted"),
}


@dataclass(frozen=True, kw_only=True)
class PullRequestReport:
    run: Run
    name: str  # Reports of one name replace each other.
    sha: str
    run_url: str | None = None

    def status(self, context: str | None = None) -> dict[str, str]:
        status = {
            "state": _VERDICTS[exit_code(self.run)][0],
            "context": context or f"callsheet/{self.name}",
            "description": excerpt(_counts(self.run), _DESCRIPTION_CHARACTERS),
        }
        return status | ({"target_url": self.run_url} if self.run_url else {})

    def comment(self) -> str:
        _, sign, verdict = _VERDICTS[exit_code(self.run)]
        results = sorted(self.run.results, key=lambda result: _ORDER[result.outcome])
        link = f" [See the run]({quote(self.run_url, safe=':/?&=#%')})." if self.run_url else ""
        parts = [
            f"<!-- callsheet-results:v1 {quote(self.name, safe='')} -->",
            f"### {sign} {code(self.name)} {verdict}",
            f"{_counts(self.run)}, at {code(self.sha[:12])}.{link}",
            *_within(_CONTEXT_ROOM, _context(self.run)),
            *_table(results, with_suite=len({result.key.suite for result in results}) > 1),
            *_within(_FAILURE_ROOM, (_failure(result) for result in results if result.blamed)),
        ]
        return "\n\n".join(parts) + "\n"


def default_name(run: Run) -> str:
    """A lane's name, or else the kind of run."""
    keys = [*(result.key for result in run.results), *run.pending]
    return keys[0].suite if run.kind == "lane" and keys else run.kind


def _counts(run: Run) -> str:
    tally = Tally.of(run.results)
    others = {
        "fail": tally.failed,
        "error": tally.errors,
        "skipped": tally.skipped,
        "not run": len(run.pending),
    }
    words = [f"{tally.passed}/{tally.total + len(run.pending)} pass"]
    words += [f"{count} {word}" for word, count in others.items() if count]
    return ", ".join(words if run.complete else [*words, "incomplete"])


def _context(run: Run) -> Iterator[str]:
    for name, commit in run.provenance.commits.items():
        yield f"Built from source: {code(excerpt(name, 80))} at {code(commit[:12])}"
    yield from (escape(excerpt(note)) for note in run.provenance.notes)


def _label(result: Result, *, with_suite: bool = False) -> str:
    key = result.key
    return code(excerpt(" ".join((key.suite * with_suite, key.id, key.target, key.condition)), 160))


def _table(results: list[Result], *, with_suite: bool) -> Iterator[str]:
    rows = []
    room = _TABLE_ROOM
    for result in results:
        test = result.detail.test if isinstance(result.detail, ProcessDetail) else None
        about = result.skip_reason or (test if test != result.key.id else None) or result.description or ""
        outcome = f"**{result.outcome}** ({result.layer})" if result.layer else result.outcome
        row = (_label(result, with_suite=with_suite), outcome, code(excerpt(about, 160)))
        room -= len(table(row, ()))
        if room < 0:
            break
        rows.append(row)
    if rows:
        yield table(("Case", "Result", "About"), rows)
    if left_out := len(results) - len(rows):
        yield f"And {counted(left_out, 'more result')}, none worse than the last above."


def _failure(result: Result) -> str:
    assert result.blamed is not None
    log = printable(getattr(result.detail, "log", ""))[-_LOG_CHARACTERS:]
    quoted = code_block(f"{excerpt(result.blamed.message, 500)}\n\n{log}")
    return f"#### {_label(result)}\n\n{quoted}"


def _within(room: int, parts: Iterable[str]) -> Iterator[str]:
    """Whole parts only, since a cut could leave a fence open."""
    parts = list(parts)
    kept = sum(size <= room for size in accumulate(len(part) + 2 for part in parts))
    yield from parts[:kept]
    if kept < len(parts):
        yield f"And {len(parts) - kept:,} more, in the results file."
