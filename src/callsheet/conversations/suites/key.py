"""What a suite key declares about itself. The keys themselves are listed in `keys.py`."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, Flag, auto
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from callsheet.model.case import Case, Expectation, ExpectedCall, Turn
from callsheet.plugins.target import Capabilities
from callsheet.support.documents.source import Source


class Level(Flag):
    """Where a key may stand, and so which struct holds its value. Join several with `|`.

    A single call's keys may also stand in its turn, and a single turn's keys on its case.
    """

    CALL = auto()  # In an ExpectedCall.
    EXPECTATION = auto()  # In a turn or in an alternative of `either`: an Expectation.
    TURN = auto()  # In a turn, but not in an alternative: a Turn.
    CASE = auto()  # In a Case.
    SUITE = auto()  # At the top of the file, from where it is copied to each Case.


class Role(Enum):
    """What a key does to a run."""

    SENT = auto()  # It changes what the assistant is given, so changing it makes a replay stale.
    JUDGED = auto()  # It is a check, which can fail by itself.
    MODIFIER = auto()  # It changes how the checks are judged or counted, and checks nothing by itself.
    LABEL = auto()  # It only names, describes or arranges.


class Need(NamedTuple):
    """A capability that a key needs. A case that sets the key is skipped on a target that lacks it."""

    is_met: Callable[[Capabilities], bool]
    # A function is given the struct that holds the key, and returns None if this value can do without.
    reason: str | Callable[[Any, Case, Capabilities], str | None]

    def explain(self, struct: Any, case: Case, target: Capabilities) -> str | None:
        return self.reason if isinstance(self.reason, str) else self.reason(struct, case, target)


class Key(Struct, frozen=True):
    """One row of the table of keys. Its value is kept in the struct field of the same name."""

    name: str
    level: Level
    role: Role
    read: Callable[[Source, Any, str], Any]  # One of the readers in `fields.py`.
    schema: dict[str, Any]  # The JSON Schema of its value, for editors.
    summary: str
    needs: tuple[str, ...] = ()  # Names from `keys.NEEDS`.
    # "default": a case that sets it runs to the end of each turn, unless `until` says otherwise.
    # "required": the same, and `until: first_response` is refused.
    turn_end: Literal["default", "required"] | None = None
    # Joins the suite's value and the case's. Without it, the case's value replaces the suite's.
    combine: Callable[[Any, Any], Any] | None = None
    # What may follow it in a table's header: reply.contains, args.NAME.contains or context.NAME.
    column: Literal["matcher", "named matchers", "named values"] | None = None
    starts_turn: bool = False  # It is what the user does. Every turn has at least one such key.
    only_in_files: bool = False  # pytest's `converse` does not take it.
    stored_in: str | None = ""  # Another field than that of its name, or None if its value is not kept.

    @property
    def field(self) -> str | None:
        return self.name if self.stored_in == "" else self.stored_in


_BLANK_CASE = Case("", "", ())
_BLANKS: dict[Level, Struct] = {
    Level.CALL: ExpectedCall(""),
    Level.EXPECTATION: Expectation(),
    Level.TURN: Turn(Expectation()),
    Level.CASE: _BLANK_CASE,
    Level.SUITE: _BLANK_CASE,
}


def stored_at(key: Key) -> list[Level]:
    """The levels whose structs hold the key's value once the suite is loaded."""
    levels = (Level.CASE if level is Level.SUITE else level for level in key.level)
    return list(dict.fromkeys(levels)) if key.field else []


def sets_any(level: Level, keys: Iterable[Key]) -> Callable[[Any], bool]:
    """A quick test of whether a struct of `level` has one of `keys` at other than its default."""
    names = [key.field for key in keys if key.field and level in stored_at(key)]
    if not names:
        return lambda _struct: False
    values = attrgetter(*names)
    defaults = values(_BLANKS[level])
    return lambda struct: bool(values(struct) != defaults)


def case_sets_any(keys: Sequence[Key]) -> Callable[[Case], bool]:
    """`sets_any` for a whole case, with its turns and calls."""
    tests = {level: sets_any(level, keys) for key in keys for level in stored_at(key)}
    return lambda case: any(any(map(is_set, structs_at(level, case))) for level, is_set in tests.items())


def structs_at(level: Level, case: Case) -> Sequence[Any]:
    """The parts of `case` that hold the keys of `level`, in the order written."""
    if level is Level.EXPECTATION:
        return case.expectations()
    if level is Level.CALL:
        return case.expected_calls()
    return case.turns if level is Level.TURN else (case,)


def make_table(
    keys: Sequence[Key], *, needs: dict[str, Need], other_fields: dict[Level, set[str]]
) -> dict[str, Key]:
    """`keys` by name. Raises TypeError unless they and `other_fields` cover the structs' fields exactly."""
    table: dict[str, Key] = {}
    for key in keys:
        if table.setdefault(key.name, key) is not key:
            raise TypeError(f'the suite key "{key.name}" is listed twice: join its levels with |')
        for name in set(key.needs) - needs.keys():
            raise TypeError(f'the suite key "{key.name}" needs "{name}", which is not in NEEDS')
    for level, others in other_fields.items():
        struct = type(_BLANKS[level])
        declared = {key.field for key in keys if level in stored_at(key)} | others
        for field in declared.difference(struct.__struct_fields__):
            raise TypeError(f'the suite key "{field}" needs a field in {struct.__name__}, in model/case.py')
        for name in set(struct.__struct_fields__) - declared:
            raise TypeError(f"{struct.__name__}.{name} needs a row at {level}, in suites/keys.py")
    return table
