"""Reading the text file that `callsheet record` takes, with one utterance on each line."""

import re
from pathlib import Path

from msgspec import Struct

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import read_text

MAX_UTTERANCES = 10_000
MAX_LENGTH = 10_000

_NOT_PLAIN_TEXT = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".xlsx", ".docx", ".rtf")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = "\ufeff\u200b\x1a"  # Left at a line's ends by joining files, pasting, and old editors.


class Utterances(Struct, frozen=True):
    lines: dict[str, int]  # Each utterance, and the line that first has it.
    repeats: int


def read_utterances(path: Path) -> Utterances:
    def refusal(message: str, hint: str, line: int | None = None) -> UsageError:
        return UsageError(message, where=Location(str(path), line), hint=hint)

    layout = "give a UTF-8 text file with one utterance on each line"
    if path.suffix.lower() in _NOT_PLAIN_TEXT:
        raise refusal(f"a {path.suffix} file is not a list of utterances", layout)
    lines: dict[str, int] = {}
    repeats = 0
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path)), 1):
        words = line.strip().strip(_INVISIBLE).strip()
        if control := _CONTROL.search(words):
            raise refusal(f"this is not plain text: it holds the byte {ord(control[0]):#04x}", layout, number)
        if not words or words.startswith(("#", "```")):
            continue
        if len(words) > MAX_LENGTH:
            raise refusal(f"this line is over the limit of {MAX_LENGTH:,} characters", layout, number)
        repeats += lines.setdefault(words, number) != number
        if len(lines) > MAX_UTTERANCES:
            raise refusal(f"over the limit of {MAX_UTTERANCES:,} utterances", "split the file", number)
    if not lines:
        raise refusal("there are no utterances in it", "write one on each line; # starts a comment")
    return Utterances(lines, repeats)
