"""Writing tables of marks as CSV, TSV or a workbook, in which nothing that a student typed can become a formula."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache

from exactmdp.arithmetic.rational import approximate_text
from exactmdp.english import shortened
from exactmdp.errors import FormatError
from exactmdp.formats.files.sheet_files import inert
from exactmdp.formats.files.text import FilePath, write_file

_LONGEST_CELL = 32_000  # a workbook's cell holds 32,767 characters

MarkCell = str | int | Fraction
MarkRows = Sequence[Sequence[MarkCell]]


def points_text(points: Fraction) -> str:
    return approximate_text(points, 3)


@cache
def points_counted(points: Fraction) -> str:
    return f"{points_text(points)} point{'' if points == 1 else 's'}"


def write_marks(
    path: FilePath, sheets: Mapping[str, MarkRows], delimiter: str = ",", inputs: Iterable[FilePath] = ()
) -> None:
    """Write a workbook of `sheets` by their titles, or the first of them as text. `path` must not be an input.

    A CSV file has semicolons and decimal commas if the `delimiter` of the answers was a semicolon.
    """
    suffix, first = os.path.splitext(path)[1].lower(), next(iter(sheets.values()))
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise FormatError("marks are written as .csv, .tsv or .xlsx.", os.fspath(path))
    delimiter = "\t" if suffix == ".tsv" else ";" if delimiter == ";" else ","
    write_file(path, _workbook(sheets) if suffix == ".xlsx" else delimited(first, delimiter), inputs)


def delimited(rows: MarkRows, delimiter: str = ",") -> bytes:
    point = "," if delimiter == ";" else "."
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [inert(x) if isinstance(x, str) else points_text(Fraction(x)).replace(".", point) for x in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel takes it for a legacy encoding


def _workbook(sheets: Mapping[str, MarkRows]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book, data = Workbook(write_only=True), io.BytesIO()

    def stored(sheet: object, value: MarkCell) -> object:
        if not isinstance(value, str):
            return int(value) if value.denominator == 1 else float(value)
        if value.isascii() and value.isalpha() and len(value) < 20:  # such as a mark, which needs no care
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value).replace("\ufffe", "").replace("\uffff", "")
        cell = WriteOnlyCell(sheet, shortened(text, _LONGEST_CELL))
        cell.data_type = "s"  # even if it starts with =
        return cell

    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in rows:
            sheet.append([stored(sheet, value) for value in row])
    book.save(data)
    return data.getvalue()
