"""Coverage as coverage.py, lcov and the JavaScript runners' tables report it."""

import math
import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct

from callsheet.services.testing.project import is_test_file


class Coverage(Struct, frozen=True):
    percent: float
    missing_lines: dict[str, str]

    def __str__(self) -> str:
        """Rounded down, so that a miss never reads as the minimum itself."""
        return f"{math.floor(round(self.percent * 10, 6)) / 10:g}%"


class _Summary(Struct):
    num_statements: int
    covered_lines: int
    num_branches: int = 0
    covered_branches: int = 0


class _File(Struct):
    summary: _Summary
    missing_lines: list[int]


class _Report(Struct):
    files: dict[str, _File]


def from_json(text: str) -> Coverage | None:
    """coverage.py's report. Branches count where the service measures them."""
    try:
        return _of_code(msgspec.json.decode(text, type=_Report).files)
    except msgspec.DecodeError:
        return None


def from_lcov(text: str, folder: Path) -> Coverage | None:
    files = {}
    for record in text.split("end_of_record"):
        if source := re.search(r"^SF:(.+)", record, re.MULTILINE):
            hits = {
                int(line): count != "0"
                for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.MULTILINE)
            }
            missing = sorted(line for line, is_hit in hits.items() if not is_hit)
            name = source[1].strip().removeprefix(f"{folder}/")
            files[name] = _File(_Summary(len(hits), len(hits) - len(missing)), missing)
    return _of_code(files)


def from_table(output: str) -> Coverage | None:
    """The table that Istanbul (Jest, Vitest, c8) and Node print."""
    column, percent, missing = None, None, {}
    for line in output.splitlines():
        name, *cells = (cell.strip() for cell in line.lstrip("#ℹ ").split("|"))
        if headings := [index for index, cell in enumerate(cells) if cell in ("% Lines", "line %")]:
            column = headings[0]
        elif column is not None and len(cells) > column and re.fullmatch(r"\d+(\.\d+)?", cells[column]):
            if name.lower() == "all files":
                percent = float(cells[column])
            elif cells[-1]:
                missing[name] = cells[-1]
    return None if percent is None else Coverage(percent, missing)


def _of_code(files: dict[str, _File]) -> Coverage | None:
    """Tests run every line of their own, so counting them would flatter the figure."""
    code = {name: file for name, file in sorted(files.items()) if not is_test_file(name)}
    total = sum(file.summary.num_statements + file.summary.num_branches for file in code.values())
    covered = sum(file.summary.covered_lines + file.summary.covered_branches for file in code.values())
    missing = {name: _ranges(file.missing_lines) for name, file in code.items() if file.missing_lines}
    return Coverage(100 * covered / total, missing) if total else None


def _ranges(lines: Iterable[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
