"""The hash of all that a case sends, by which `--replay` tells whether a saved transcript still fits."""

from hashlib import blake2b
from operator import attrgetter
from pathlib import Path
from typing import Any

from callsheet.conversations.suites.key import Role, sets_any, stored_at, structs_at
from callsheet.conversations.suites.keys import KEYS
from callsheet.model.case import Case, digest
from callsheet.support.files import MEGABYTE, read_bytes

_MAX_HASHED_BYTES = 500 * MEGABYTE

# Saved runs hold hashes of this layout, so nothing is ever added to it or moved.
_SURROUNDINGS = ("history", "given", "context", "timezone", "now", "language")
_EXECUTION = ("until", "results", "execute", "hooks")
_IN_LAYOUT = {
    "turns",
    "utterance",
    "audio",
    "result",
    "error",
    "tools",
    "system",
    *_SURROUNDINGS,
    *_EXECUTION,
}
_surroundings = attrgetter("briefing.id", *_SURROUNDINGS)
_execution = attrgetter(*_EXECUTION)

# Every other sent key follows the layout, and only where it is set, so older cases keep their hashes.
_ADDED = [
    (name, level, sets_any(level, [key]))
    for name, key in sorted(KEYS.items())
    if key.role is Role.SENT and name not in _IN_LAYOUT
    for level in stored_at(key)
]


def sent_hash(case: Case) -> str:
    """Of all that the case gives the assistant, and nothing that only judges it."""
    turns = [
        (
            turn.utterance,
            turn.audio and content_hash(Path(turn.audio)),
            [
                (call.tool, call.error or [call.result])
                for expectation in turn.expect.walk()
                for call in expectation.calls or ()
                if call.is_scripted
            ],
        )
        for turn in case.turns
    ]
    return digest((turns, _surroundings(case), *_execution(case), *_added(case)))


def _added(case: Case) -> list[tuple[Any, ...]]:
    """Each value with its place, so that moving it to another turn or call changes the hash too."""
    found = []
    for name, level, is_set in _ADDED:
        for place, struct in enumerate(structs_at(level, case)):
            if is_set(struct):
                found.append((name, level.name, place, getattr(struct, KEYS[name].field or name)))
    return found


def content_hash(path: Path) -> str:
    return blake2b(read_bytes(path, limit=_MAX_HASHED_BYTES), digest_size=8).hexdigest()
