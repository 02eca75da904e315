"""Helpers for messages: quoting outside text safely, counting things, and suggesting a name."""

import difflib
import re
from collections.abc import Iterable

import msgspec

from callsheet.support.secrets import scrub
from callsheet.support.spelling import Spelling, first_difference, is_within_edits, without_namespaces

# Terminal escapes, the controls that reorder text, and what UTF-8 or XML cannot hold.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PLURAL = re.compile(r"(?:ies|y|s)\Z")
_SHARED_PART = 3  # As a distance between names, it comes after any slip.
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def printable(text: str) -> str:
    """`text` with secrets hidden and control characters spelled out. Newlines and tabs stay."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], scrub(text).replace("\r\n", "\n"))


def excerpt(text: str, limit: int = 300) -> str:
    """One line of at most `limit` characters. Secrets go first, so that the cut cannot leave half of one."""
    line = " ".join(scrub(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def shown(value: object) -> str:
    """A value as a message quotes it: as JSON, on one short line."""
    return "nothing" if value is msgspec.UNSET else excerpt(msgspec.json.encode(value).decode())


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def last_lines(text: str, count: int) -> str:
    return "\n".join(text.splitlines()[-count:])


def quoted_log(log: str) -> str:
    """Every line behind a bar, so that none can pass for a line of ours."""
    return "".join(f"  | {line}" for line in log.splitlines(keepends=True))


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """Up to three names that `name` may be a slip for, the likeliest first. Often there is none."""
    written = Spelling.of(name)
    bare = [Spelling.of(each).letters for each in without_namespaces(name)]
    distances = {}
    for option in known:
        meant = Spelling.of(option)
        if (distance := _SHARED_PART if meant.letters in bare else _distance(written, meant)) is not None:
            distances[option] = (distance, -difflib.SequenceMatcher(None, name, option).ratio())
    return sorted(distances, key=distances.__getitem__)[:3]


def _distance(written: Spelling, meant: Spelling) -> int | None:
    one, other = written.letters, meant.letters
    longest = max(len(one), len(other))
    # In a short word, two edits make another word: tags and args.
    allowed = 2 if longest >= 7 else 1 if longest >= 3 or set(one) == set(other) else 0
    for edits in range(allowed + 1):
        if one and is_within_edits(one, other, edits):
            return edits
    stems = sorted((_PLURAL.sub("", each) for each in (one, other)), key=len)
    is_start = len(stems[0]) >= 3 and stems[1].startswith(stems[0])
    is_last_words = len(one) >= 3 and other.endswith(one) and len(other) - len(one) in meant.word_starts
    return _SHARED_PART if is_start or is_last_words else None


def most_alike(name: str, known: Iterable[str], *, cutoff: float = 0.0) -> list[str]:
    """The three names that share most with `name`, even where none is a near spelling."""
    by_folded = {option.casefold(): option for option in known}
    return [by_folded[match] for match in difflib.get_close_matches(name.casefold(), by_folded, 3, cutoff)]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint for an unknown name: the nearest one, else what there is to choose from."""
    options = list(known)
    if close := nearest(name, options):
        return f'did you mean "{close[0]}"?'
    return excerpt(f"choose from {', '.join(options)}") if options else "there are none to choose from"


def is_misspelling(written: str, actual: str) -> bool:
    """Whether two different names surely mean the same thing. A verdict may rest on it, so it is strict.

    They differ in case or separators, by a namespace that one of them lacks, or by one slip inside a word.
    """
    pairs = [
        (written, actual),
        *((written, bare) for bare in without_namespaces(actual)),
        *((bare, actual) for bare in without_namespaces(written)),
    ]
    return written != actual and any(_differ_by_a_slip(*map(Spelling.of, pair)) for pair in pairs)


def _differ_by_a_slip(one: Spelling, other: Spelling) -> bool:
    if one.letters == other.letters:
        return bool(one.letters)
    short, long = sorted((one, other), key=lambda spelling: len(spelling.letters))
    if len(long.letters) < 5 or not is_within_edits(short.letters, long.letters, 1):
        return False
    # A word's first letter or a digit tells two tools apart: set_timer and get_timer, light_1 and light_2.
    at = first_difference(short.letters, long.letters)
    edited = (short, long) if len(short.letters) == len(long.letters) else (long,)
    return all(at not in each.word_starts and each.letters[at].isalpha() for each in edited)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
