"""Spreadsheets whose cells hold claims, or the headings of claims."""

import re
from collections.abc import Iterator

from exactmdp.claims.reading.notation import terminal
from exactmdp.formats.files.sheet_files import read_sheet
from exactmdp.formats.files.sheets import Sheet
from exactmdp.model.brackets import left_open

_NUMBER = re.compile(
    r"[-+−]?[\d.,][\d.,'’ \u00a0\u202f]*(?:[eE][-+]?\d+|%)?|\(\d*\.\d+\)|\d+[-./ ]\w+|\d+[-./]\d+[-./]\d+|\w+[-. ]\d+"
)


def rejoined(cells: list[str], delimiter: str | None) -> list[str]:
    """Put together cells that were split inside brackets, as ``Q*(cool, slow)`` is if it is typed without quotes."""
    joined: list[str] = []
    pending: list[str] = []
    depth = 0
    for cell in cells if delimiter else ():
        pending.append(cell)
        if (depth := depth + left_open(cell)) <= 0:
            joined.append(f"{delimiter} ".join(pending))
            pending, depth = [], 0
    return joined + pending if delimiter else cells


def _cells(sheet: Sheet, row: int, columns: range) -> list[str]:
    """Return a row's cells, each on one line, with the numbers in their plain form."""
    cells = [
        sheet.number(row, column, columns) if column and _NUMBER.fullmatch(cell) else " ".join(cell.split())
        for column, cell in enumerate(sheet.rows[row])
    ]
    return rejoined(cells, sheet.delimiter)


def sheet_lines(path: str) -> Iterator[tuple[str, str]]:
    """Yield each row as a line of a claims file, with its place."""
    sheet = read_sheet(path)
    columns = range(1, max(map(len, sheet.rows)))
    margin = min(next(k for k, cell in enumerate(cells) if cell) for cells in sheet.rows)
    for row in range(len(sheet.rows)):
        first = rejoined(sheet.rows[row], sheet.delimiter)[margin]
        if re.search(rf"(?:{terminal('RELATION').pattern}|:) ?\S", first) and sheet.delimiter:
            # A whole line, such as "V*(s) = 3,5" or "policy lazy: a=x, b=y", that only the delimiter has split.
            yield sheet.delimiter.join(filter(None, sheet.rows[row])), sheet.place(row)
        else:
            cells = _cells(sheet, row, columns)[margin:]
            yield "\t".join(cell or "-" * any(cells[k:]) for k, cell in enumerate(cells)), sheet.place(row)
