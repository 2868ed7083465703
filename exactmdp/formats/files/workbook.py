"""The worksheets of an xlsx file, with each cell as the text that its number stands for."""

import io
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from fractions import Fraction
from functools import lru_cache

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL, ReadOnlyCell
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

from exactmdp.arithmetic.rational import decimal_text, fraction_text, from_float
from exactmdp.errors import ExactMDPError, FormatError, LimitError
from exactmdp.formats.files.limits import MAX_BYTES, MAX_CELLS
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import read_bytes

MAX_WORKSHEET_ROWS = 2**20  # Excel's own limit
MAX_UNPACKED = 2 * MAX_BYTES
MAX_PACKING = 100  # real tables shrink about 10 to 20 times
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_UNSAVED = " (no result saved!)"  # added to a formula, so that =B2 is refused and not read as a symbol


@lru_cache(maxsize=4096, typed=True)
def _number_text(number: int | float, number_format: str) -> str:
    """Write a number with the zeros and the % sign that its format shows. A format never takes digits away."""
    style = re.sub(r'"[^"]*"|\\.|\[[^]]*\]', "", number_format).partition(";")[0]
    value = from_float(number) if isinstance(number, float) else Fraction(number)
    percent = "%" if "%" in style else ""
    value *= 100 if percent else 1
    needed = next((places for places in range(25) if 10**places % value.denominator == 0), None)
    if needed is None:
        return fraction_text(value / 100 if percent else value)
    zeros = re.search(r"\.(0*)", style) if "E" not in style.upper() else None
    return decimal_text(value, max(needed, len(zeros[1]) if zeros else 0)) + percent


def _text(cell: ReadOnlyCell) -> str:
    value = cell.value
    if type(value) in (int, float):
        return _number_text(value, cell.number_format or "")
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "" if value is None else str(value).strip()


def _formulas(data: bytes, title: str) -> dict[tuple[int, int], str]:
    """Return the formulas of a worksheet by row and column. openpyxl gives either these or their results."""
    worksheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)[title]
    worksheet.reset_dimensions()
    cells = (cell for row in worksheet.iter_rows() for cell in row if cell.data_type == "f")
    return {(cell.row, cell.column): f"{getattr(cell.value, 'text', cell.value)}{_UNSAVED}" for cell in cells}


def _merged_below(worksheet: ReadOnlyWorksheet, lines: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield (top line, line, column) for each of the `lines` that a merged cell reaches down into."""
    with worksheet._get_source() as xml:  # a worksheet that is opened only for reading does not list its merged cells
        ranges = _MERGED.findall(xml.read())
    for cells in ranges:
        left, top, _, bottom = range_boundaries(cells.decode())
        for line in lines[bisect_right(lines, top) : bisect_right(lines, bottom)]:
            yield top, line, left - 1


def _check_size(line: int, cells: int) -> None:
    if line > MAX_WORKSHEET_ROWS or cells > MAX_CELLS // 4:
        raise LimitError(f"the worksheet is past the limit of {MAX_WORKSHEET_ROWS:,} rows or {MAX_CELLS // 4:,} cells.")


def _sheet(worksheet: ReadOnlyWorksheet, source: str, data: bytes) -> Sheet:
    worksheet.reset_dimensions()  # some programs declare a wrong size
    rows: dict[int, list[str]] = {}
    unsure: list[tuple[int, int]] = []
    size = 0
    numeric: set[tuple[int, int]] = set()
    for line, cells in enumerate(worksheet.iter_rows(), 1):
        size += len(cells)
        _check_size(line, size)
        texts = list(map(_text, cells))
        # A cell that is stored without a value may be a formula that was never calculated, which is no blank.
        valueless = [
            n for n, cell in enumerate(cells) if not texts[n] and cell is not EMPTY_CELL and cell.data_type == "n"
        ]
        if any(texts) or valueless:
            rows[line] = texts
            unsure += [(line, n) for n in valueless]
            numeric.update((line, n) for n, text in enumerate(texts) if "." in text and cells[n].data_type == "n")
    formulas = _formulas(data, worksheet.title) if unsure else {}
    for line, n in unsure:
        rows[line][n] = formulas.get((line, n + 1), "")
    lines = [line for line, texts in rows.items() if any(texts)]
    # A merged cell says the same in each of its rows, but a tall heading is not repeated.
    header = next((line for line in lines if sum(map(bool, rows[line])) > 1), 0)
    for top, line, n in _merged_below(worksheet, lines):
        padding = [""] * (n + 1 - len(rows[line]))
        size += 1 + len(padding)
        _check_size(line, size)
        if top > header and n < len(rows.get(top, ())):
            rows[line] += padding
            rows[line][n] = rows[top][n]
            if (top, n) in numeric:
                numeric.add((line, n))
    return Sheet(f"{source}[{worksheet.title}]", [rows[line] for line in lines], lines, None, frozenset(numeric))


def read_workbook(source: str) -> list[Sheet]:
    """Read the visible worksheets. A formula is read as the result that was saved with it, or else is unreadable."""
    data = read_bytes(source)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > min(MAX_UNPACKED, MAX_PACKING * len(data) + 2**22):
            raise LimitError(
                f"the workbook unpacks to {unpacked // 2**20:,} MB. The limit is {MAX_PACKING} times its size, "
                f"and {MAX_UNPACKED // 2**20} MB."
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            visible = [worksheet for worksheet in book.worksheets if worksheet.sheet_state == "visible"]
            sheets = [sheet for worksheet in visible if (sheet := _sheet(worksheet, source, data)).rows]
            return [replace(sheets[0], source=source)] if len(sheets) == 1 else sheets
    except ExactMDPError as error:
        raise error.at(source) from None
    except Exception as error:  # a damaged archive can fail anywhere in zipfile, the XML parser or openpyxl
        raise FormatError("this is not an xlsx workbook, or it is damaged or has a password.", source) from error
