"""Reads the conversations of a results file, for `callsheet import`."""

import re
from pathlib import Path

from callsheet.conversations.drafts.json_records import start_of
from callsheet.conversations.drafts.scripting import Happened
from callsheet.runs.store.results_file import read_results

# A tool may have put the keys in another order.
_FIRST_KEY = re.compile(
    r'\s*\{\s*"(?:format_version|kind|complete|interrupted|summary|analysis|policy|provenance|test_results'
    r'|pending|briefings)"'
)
_OWN_KEY = re.compile(r'"(?:format_version|provenance|briefings)"\s*:')


def read(path: Path) -> list[Happened] | None:
    """Of a repeated case, the attempt that best explains its result. One that was never heard is left out."""
    start = start_of(path)
    if not (_FIRST_KEY.match(start) and _OWN_KEY.search(start)):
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
