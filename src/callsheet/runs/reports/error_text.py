"""Formats a `CallsheetError` for the user: its place, message, source line and hint."""

from itertools import islice
from pathlib import Path

from callsheet.model.errors import CallsheetError, Location
from callsheet.support.text import printable

# Not TOML, whose lines may hold a secret.
_QUOTED_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")
_MAX_QUOTED_LINE = 200


def error_as_text(error: CallsheetError) -> str:
    place = f"{error.where}: " if error.where else ""
    lines = [f"{place}error: {error.message}", *_quote(error.where)]
    if error.hint:
        lines.append(f"  hint: {error.hint}")
    return printable("\n".join(lines))


def _quote(where: Location | None) -> list[str]:
    if not where or not where.line or not where.file.lower().endswith(_QUOTED_SUFFIXES):
        return []
    try:
        with Path(where.file).open(encoding="utf-8-sig") as file:
            source = next(islice(file, where.line - 1, None), "").rstrip()
    except (OSError, ValueError):  # Bytes that are not text, or a name that no file can have.
        return []
    if not source or len(source) > _MAX_QUOTED_LINE:
        return []
    quoted = [f"  {where.line} | {source}"]
    if where.column:
        word = source[where.column - 1 :].replace(":", " ").split(" ")[0]
        quoted.append(f"  {' ' * len(str(where.line))} | {' ' * (where.column - 1)}{'^' * max(len(word), 1)}")
    return quoted
