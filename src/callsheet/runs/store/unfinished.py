"""Completes the results file of a run that was killed, or is still going, from its journal."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from callsheet.model.results import Result, Run, RunKind
from callsheet.runs.store.journal import FOLDER_NAME, JournalLink, read_journal_of
from callsheet.runs.store.state_folder import find_state_folder, state_folders_above

_NO_JOURNAL = "This run did not end, and its journal is gone or damaged, so results may be missing."


def with_journal(run: Run, link: JournalLink, results_file: Path) -> Run:
    recorded = read_journal_of(link.run_id, _places(Path(link.path), results_file))
    if recorded is None:
        return replace(run, provenance=replace(run.provenance, notes=(*run.provenance.notes, _NO_JOURNAL)))
    results = recorded.results
    if len(results) <= len(run.results):
        return run
    if not is_numbered_by_position(run.kind):
        results.sort(key=lambda result: result.number)
    return replace(
        run,
        results=numbered(run.kind, results),
        pending=tuple(key for key in run.pending if key not in recorded.answered),
        provenance=replace(recorded.provenance, seconds=None, notices=run.provenance.notices),
    )


def is_numbered_by_position(kind: RunKind) -> bool:
    """These learn which tests exist only by running them."""
    return kind in ("test", "lane")


def numbered(kind: RunKind, results: Iterable[Result]) -> tuple[Result, ...]:
    if is_numbered_by_position(kind):
        return tuple(replace(result, number=number) for number, result in enumerate(results))
    return tuple(results)


def _places(journal: Path, results_file: Path) -> Iterator[Path]:
    """Where it was written, and where it is if the project has been moved or downloaded since."""
    yield journal
    for state_folder in (*state_folders_above(results_file), find_state_folder()):
        yield state_folder / FOLDER_NAME / journal.name
