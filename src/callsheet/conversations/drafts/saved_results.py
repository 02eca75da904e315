"""Reads the conversations of a results file, for `callsheet import`."""

import codecs
from pathlib import Path

from callsheet.conversations.drafts.scripting import Happened
from callsheet.runs.store.results_file import MAX_RESULTS_BYTES, read_results
from callsheet.support.files import read_bytes


def read(path: Path) -> list[Happened] | None:
    """Of a repeated case, the attempt that best explains its result. One that was never heard is left out."""
    content = read_bytes(path, limit=MAX_RESULTS_BYTES).removeprefix(codecs.BOM_UTF8)
    if not (content[:1000].lstrip().startswith(b"{") and b'"test_results"' in content):
        return None
    found = []
    for result in read_results(path).results:
        attempt = detail.shown if (detail := result.conversation) else None
        if detail and attempt and any(turn.events or not turn.outage for turn in attempt.transcript.turns):
            fault = next((each for each in attempt.findings if each.severity == "error"), None)
            note = (
                f"It was {'an error' if fault.undecided else 'a failure'}: {fault.message}" if fault else None
            )
            found.append(Happened(attempt.as_played(detail.case), attempt.transcript, note))
    return found
