"""How an error looks: where, what, and what to try."""

import traceback
from itertools import islice
from pathlib import Path

from callsheet.model.errors import CallsheetError, Location
from callsheet.support.terminal import warn

# Not TOML, whose lines may hold a secret.
_QUOTED_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")
_MAX_QUOTED_LINE = 200


def show_error(error: CallsheetError) -> None:
    place = f"{error.where}: " if error.where else ""
    lines = [f"{place}error: {error.message}", *_quote(error.where)]
    if error.hint:
        lines.append(f"  hint: {error.hint}")
    warn("\n".join(lines))


def show_crash(error: Exception) -> None:
    warn("".join(traceback.format_exception(error)) + "callsheet crashed. This is our bug; please report it.")


def _quote(where: Location | None) -> list[str]:
    if not where or not where.line or not where.file.endswith(_QUOTED_SUFFIXES):
        return []
    try:
        with Path(where.file).open(encoding="utf-8-sig") as file:
            source = next(islice(file, where.line - 1, None), "").rstrip()
    except (OSError, UnicodeError):
        return []
    if not source or len(source) > _MAX_QUOTED_LINE:
        return []
    quoted = [f"  {where.line} | {source}"]
    if where.column:
        word = source[where.column - 1 :].replace(":", " ").split(" ")[0]
        quoted.append(f"  {' ' * len(str(where.line))} | {' ' * (where.column - 1)}{'^' * max(len(word), 1)}")
    return quoted
