"""Reading the keys of one map in a suite, with a hint for a key that is unknown or misplaced."""

from typing import Any

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites.key import Key
from callsheet.conversations.suites.keys import OWN_CASE_KEYS, SHARED_KEYS, SUITE_KEYS, TURN_KEYS
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Source
from callsheet.support.text import did_you_mean, nearest

_HOMES = (
    (TURN_KEYS, 'in a turn, beside "utterance"'),
    (OWN_CASE_KEYS, "on a case"),
    (SHARED_KEYS, "on a case, or at the top of the suite"),
    (SUITE_KEYS, "at the top of the suite"),
)


def read_keys(source: Source, written: dict[str, Any], table: dict[str, Key]) -> dict[str, Any]:
    if not written.keys() <= table.keys():
        unknown = next(name for name in written if name not in table)
        raise unknown_key(source, written, unknown, table)
    return {name: table[name].read(source, written, name) for name in written}


def unknown_key(source: Source, owner: object, name: str, table: dict[str, Key]) -> UsageError:
    if home := next((place for keys, place in _HOMES if name in keys), None):
        hint = f"it belongs {home}; check the indentation"
    elif name in KINDS:
        hint = 'a matcher goes under "reply" or under an argument; check the indentation'
    elif "\u00a0" in name:
        hint = "it holds a no-break space; use plain spaces"
    elif nearest(name, table) or "args" not in table:
        hint = did_you_mean(name, table)
    else:
        hint = f'an argument goes under "args"; otherwise {did_you_mean(name, table)}'
    return source.error(f'unknown key "{name}"', owner, name, hint=hint)
