"""Reading a table's header. A title such as `args.trip.has.destination` is a path into the case."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites.key import Role
from callsheet.conversations.suites.key_reading import unknown_key
from callsheet.conversations.suites.keys import CASE_KEYS, SPEECH_KEYS, SUITE_KEYS
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Mark, Source
from callsheet.support.text import did_you_mean, is_misspelling, nearest

REMARKS = re.compile(r"(?:note|comment|remark)s?|x-.*", re.IGNORECASE)
_UTTERANCE = re.compile(r"(?:\w+[ _-])?utterances?\W*(?:\w+\W*)?", re.IGNORECASE)
_OTHER_WORDS_FOR_IT = re.compile(
    r"(?:user_)?(?:prompt|input|question|query|message|phrase|sentence|command|request|text|user|said)s?"
)


class Step(NamedTuple):
    """One level of a matcher: a kind, or a field under `has`."""

    name: str
    is_field: bool = False


class Column(NamedTuple):
    title: str
    key: str
    name: str | None = None  # Of an argument, a state or a value.
    steps: tuple[Step, ...] = ()

    @property
    def matcher(self) -> str | None:
        """The kind of matcher whose operand the cell is."""
        return self.steps[-1].name if self.steps and not self.steps[-1].is_field else None

    @property
    def is_negated(self) -> bool:
        return self.steps.count(Step("not")) % 2 == 1


def spelled(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.lower())


def read_columns(source: Source, titles: Sequence[str], mark: Mark) -> list[Column | None]:
    """None stands for a column without a title."""
    columns = [_column(source, title, mark) if title else None for title in titles]
    seen = set()
    for column in filter(None, columns):
        if column[1:] in seen:
            message = f'duplicate column "{column.title}"'
            raise UsageError(message, where=source.at(mark), hint="keep one of them")
        seen.add(column[1:])
    return columns


def _column(source: Source, title: str, mark: Mark) -> Column:
    head, *rest = (part.strip() for part in title.split("."))
    key, where = spelled(head), source.at(mark)
    source.check_depth(len(rest), mark)
    if key not in CASE_KEYS:
        hint = unknown_key(source, None, key, CASE_KEYS).hint or ""
        if key not in SUITE_KEYS:
            others = f'write "args.{key}" for an argument, or "x-{key}" for a column of your own'
            hint = f"{hint} If not, {others}" if nearest(key, CASE_KEYS) else others
        raise UsageError(f'unknown column "{title}"', where=where, hint=hint)
    follows, is_styled = CASE_KEYS[key].column, head != key
    if not rest:
        return Column(title, key)
    if follows is None:
        raise UsageError(f'unknown column "{title}"', where=where, hint=f'did you mean "{key}"?')
    if follows == "matcher":
        if steps := _steps(rest, is_styled=is_styled):
            return Column(title, key, None, steps)
        part = next(part for part in rest if spelled(part) not in KINDS)
        hint = did_you_mean(part, KINDS)
        if key == "returns" and not nearest(part, KINDS):
            hint = f'for a field of the result, write "returns.has.{part}"'
        raise UsageError(f'unknown matcher "{part}" in "{title}"', where=where, hint=hint)
    for end in range(1, len(rest)) if follows == "named matchers" else ():
        if steps := _steps(rest[end:], is_styled=is_styled):
            return Column(title, key, _name(".".join(rest[:end]), is_styled=is_styled), steps)
    return Column(title, key, _name(".".join(rest), is_styled=is_styled))


def _steps(parts: Sequence[str], *, is_styled: bool) -> tuple[Step, ...]:
    """Empty unless `parts` spell a matcher. `has.seat.row` is short for `has.seat.has.row`."""
    steps: list[Step] = []
    for part in parts:
        if steps[-1:] == [Step("has")]:
            steps.append(Step(_name(part, is_styled=is_styled), is_field=True))
        elif spelled(part) in KINDS:
            steps.append(Step(spelled(part)))
        elif steps and steps[-1].is_field:
            steps += [Step("has"), Step(_name(part, is_styled=is_styled), is_field=True)]
        else:
            return ()
    return tuple(steps)


def _name(written: str, *, is_styled: bool) -> str:
    # ARGS.ROOM and Args.Room are a header's style, but the capital in args.roomName is the name's own.
    name = "_".join(written.split())
    is_in_style = name.isupper() or name.istitle() or name == name.capitalize()
    return name.lower() if is_styled and is_in_style else name


def is_header(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(cell.lower() in SPEECH_KEYS for cell in cells)


def is_nearly_a_header(cells: Sequence[str]) -> bool:
    """Whether a row that is no header was meant as one. A list of tools or of totals was not."""
    titles = [cell for cell in cells if cell[:1].isalpha() and len(cell) < 100]
    if len(titles) < 2:
        return False
    if any(_UTTERANCE.fullmatch(title) or is_misspelling(title, "utterance") for title in titles):
        return True
    paths = [spelled(title).split(".") for title in titles]
    checks = [path for path in paths if path[0] in CASE_KEYS and CASE_KEYS[path[0]].role is Role.JUDGED]
    says_something = any(
        _OTHER_WORDS_FOR_IT.fullmatch(path[0]) or nearest(path[0], SPEECH_KEYS) for path in paths
    )
    return any(says_something or (len(path) > 1 and path[1].isidentifier()) for path in checks)
