"""Reads the conversations of a results file, for `callsheet import`."""

import re
from pathlib import Path

from callsheet.conversations.drafts.json_records import start_of
from callsheet.conversations.drafts.scripting import Happened
from callsheet.runs.store.results_file import read_results

# The second is for a file whose keys a tool has sorted.
_RESULTS_START = re.compile(
    r'\s*\{\s*(?:"format_version":\s*\d+,\s*"kind"|"analysis":.*"briefings")', re.DOTALL
)


def read(path: Path) -> list[Happened] | None:
    """Of a repeated case, the attempt that best explains its result. One that was never heard is left out."""
    if not _RESULTS_START.match(start_of(path)):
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
