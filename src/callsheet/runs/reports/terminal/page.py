"""Collects lines of styled text and prints them at once, with control characters made harmless."""

import os
from collections.abc import Sequence
from typing import TypeAlias

from callsheet.support.terminal import console, stream
from callsheet.support.text import printable

Piece: TypeAlias = str | tuple[str, str]  # Text, or (text, rich style).


class Page:
    def __init__(self, *, verbose: bool = False) -> None:
        self.verbose = verbose  # Conversations are shown whole.
        self._lines: list[list[tuple[str, str]]] = []

    def line(self, *pieces: Piece) -> None:
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        # A line break in someone's text must not let it pass for a line of ours.
        self._lines.append([(printable(text).replace("\n", "\\n"), style) for text, style in styled])

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self.line()

    def heading(self, text: str) -> None:
        self.gap()
        self.line((text, "bold"))

    def listing(self, heading: str, lines: Sequence[str], *, most: int = 10) -> None:
        if lines:
            self.heading(heading)
        for line in lines[:most]:
            self.line(f"  {line}")
        if len(lines) > most:
            self.line((f"  … and {len(lines) - most:,} more", "dim"))

    def table(self, rows: Sequence[Sequence[Piece]]) -> None:
        """The first row is the header. The first column is set left and the others right."""
        cells = [[(cell, "") if isinstance(cell, str) else cell for cell in row] for row in rows]
        widths = [max(len(printable(text)) for text, _ in column) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            padded = [
                (f"  {printable(text):{'>' if column else '<'}{widths[column]}}", style if number else "dim")
                for column, (text, style) in enumerate(row)
            ]
            self.line(*padded)

    def plain(self) -> str:
        return "\n".join("".join(text for text, _ in line).rstrip() for line in self._lines)

    def print(self) -> None:
        if os.environ.get("NO_COLOR") or not (stream().isatty() or os.environ.get("FORCE_COLOR")):
            print(self.plain(), file=stream(), flush=True)
            return
        from rich.text import Text

        console().print(Text("\n").join(Text.assemble(*line) for line in self._lines), soft_wrap=True)
