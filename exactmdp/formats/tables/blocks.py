"""The tables in a sheet, each with the titles above it. A sheet of matrices has one for each action."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from exactmdp.arithmetic.reading.literals import plain_signs, read_numeral
from exactmdp.formats.files.sheets import Sheet, first_filled, header_word, trimmed
from exactmdp.formats.models.transition_table import is_setting

_SPELT_OUT = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+|/\d+| ?%)?|[½⅓⅔¼¾]")


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    """Tell whether a cell is a plain number, with either decimal mark."""
    return bool(_SPELT_OUT.fullmatch(text := plain_signs(cell)) or read_numeral(text))


class SheetBlock(NamedTuple):
    """Some rows of a sheet, from its column `left` on. `titles` are the rows above them that hold words or settings."""

    sheet: Sheet
    titles: list[int]
    rows: list[int]
    left: int

    def cells(self, row: int) -> list[str]:
        """Return a row without the empty cells at its end."""
        return trimmed(self.sheet.rows[row][self.left :])

    def number(self, row: int, column: int, first: int = 0) -> str:
        """Return a cell as the text of a number. The columns from `first` on hold numbers."""
        among = range(self.left + first, self.left + max(len(self.sheet.rows[self.rows[-1]]), first + 1))
        return self.sheet.number(row, self.left + column, among[:50])

    @property
    def title(self) -> str:
        """The nearest line above that is no setting."""
        rows = (self.sheet.rows[row] for row in reversed(self.titles))
        return next((" ".join(filter(None, cells)) for cells in rows if not is_setting(cells)), "")


def _labels_first(sheet: Sheet) -> Sheet:
    """Move the labels of the rows to the front, if they stand in the one column of words among columns of numbers."""
    last = sheet.rows[-1] if sheet.rows else []
    words = [column for column, cell in enumerate(last) if cell and not is_number(cell)]
    if len(words) != 1 or not is_number(last[0]):
        return sheet
    (k,) = words
    rows = [[*cells, ""] if len(cells) == k > 1 else cells for cells in sheet.rows]  # a workbook drops an empty corner
    heads = (cells[k] for cells in rows if len(cells) == len(last) and cells[0] and not is_number(cells[0]))
    if header_word(next(heads, "none")) not in ("", "state", "from"):
        return sheet
    rows = [[cells[k], *cells[:k], *cells[k + 1 :]] if len(cells) > k else cells for cells in rows]
    return replace(sheet, rows=rows, numeric=frozenset())


def blocks_of(sheet: Sheet, several: bool = False) -> Iterator[SheetBlock]:
    """Yield the table of a sheet. If there may be `several`, a title or the header once more starts the next."""
    sheet = _labels_first(sheet)
    rows = sheet.rows
    lone = [cells.count("") == len(cells) - 1 for cells in rows]
    aside = [is_setting(cells) or cells[first_filled(cells)].startswith("#") for cells in rows]
    body = [row for row in range(len(rows)) if not (lone[row] or aside[row])]
    if not body:  # a single column
        numbers = [row for row in range(len(rows)) if is_number(rows[row][first_filled(rows[row])])]
        if numbers:
            yield SheetBlock(sheet, list(range(numbers[0])), list(range(numbers[0], len(rows))), first_filled(rows[-1]))
        return
    left, width = min(first_filled(rows[row]) for row in body), max(len(trimmed(rows[row])) for row in body)
    titles: list[int] = []
    block: SheetBlock | None = None
    head: list[str] = []
    labels: set[str] = set()
    for row in range(len(rows)):
        cells = trimmed(rows[row][left:])
        first = cells[0] if cells else ""
        if block is None:
            # A header is as wide as its table, or has no corner. A row of a matrix may stop at its last entry.
            is_heading = len(cells) == width - left == 2 and not first
            is_short = len(cells) < width - left - 1 and sheet.cell(min(row + 1, len(rows) - 1), left) not in cells[1:]
            is_title = (is_short or (lone[row] and not is_heading)) and not is_number(first)
        else:
            is_title = lone[row] and first not in labels and not is_number(first) and several
        repeats = several and block is not None and first not in labels and sorted(cells[1:]) == head
        if block and (is_title or (repeats and not is_number(first))):
            yield block
            block, titles = None, []
        if aside[row] or is_title:
            titles.append(row)
        elif block is None:
            block, head, labels = SheetBlock(sheet, titles, [row], left), sorted(cells[1:]), set(cells[1:]) - {""}
        else:
            block.rows.append(row)
    if block:
        yield block
    elif titles:
        yield SheetBlock(sheet, titles, [], left)
