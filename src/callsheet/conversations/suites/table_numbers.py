"""Reading numbers as spreadsheets write them around the world. One that has two readings is refused."""

import re
from typing import Any

from callsheet.support.documents.scalars import plain_scalar

_LEAD = r"-?[1-9]\d{0,2}"
_ONE_COMMA = re.compile(rf"{_LEAD},\d{{3}}")
_ONE_POINT = re.compile(rf"{_LEAD}\.\d{{3}}")
_COMMA_GROUPS = re.compile(rf"{_LEAD}(?:,\d{{3}})+(?:\.\d+)?")
_POINT_GROUPS = re.compile(rf"{_LEAD}(?:\.\d{{3}}){{2}}|(?:{_LEAD}(?:\.\d{{3}})+|-?0|-?[1-9]\d*),\d+")
_SPACE_GROUPS = re.compile(rf"{_LEAD}(?:[\u00a0\u2009\u202f]\d{{3}})+(?:[.,]\d+)?")


class TableNumbers:
    """3.600 is plain until the same table shows, before or after it, that its decimal mark is the comma."""

    def __init__(self) -> None:
        self.has_decimal_commas = False
        self._doubtful: tuple[str, int] | None = None

    def scalar(self, cell: str, line: int) -> Any:
        """Raises ValueError when the cell, or an earlier one in the light of it, is ambiguous."""
        if _ONE_COMMA.fullmatch(cell):
            readings = f"{cell.replace(',', '')} or {cell.replace(',', '.')}0"
            raise ValueError(f"the comma in {cell} may mark decimals or thousands, so write {readings}")
        if _SPACE_GROUPS.fullmatch(cell):
            cell = "".join(cell.split())
        if _ONE_POINT.fullmatch(cell):
            self._doubtful = self._doubtful or (cell, line)
        elif _COMMA_GROUPS.fullmatch(cell):
            cell = cell.replace(",", "")
        elif _POINT_GROUPS.fullmatch(cell):
            self.has_decimal_commas = True
            cell = cell.replace(".", "").replace(",", ".")
        if self.has_decimal_commas and self._doubtful:
            number, where = self._doubtful
            raise ValueError(
                f"in a table with semicolons or decimal commas, the point in {number} (line {where}) "
                f"may mark decimals or thousands, so write {number.replace('.', '')} or {number}0"
            )
        return plain_scalar(cell)
