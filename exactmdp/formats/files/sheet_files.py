"""Opening CSV, TSV and xlsx files as sheets."""

import csv
import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice

from exactmdp.errors import FormatError, LimitError
from exactmdp.formats.files.limits import MAX_BYTES, MAX_CELLS, MAX_ROWS
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import FilePath, read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SHEET_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES)
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")  # these are refused by name
FENCE = re.compile(r"(?:`{3,}|~{3,}) ?\w*")  # the line above and below a block in Markdown

_FIELD_LIMIT = threading.Lock()  # the csv module has one limit for all threads
_BRACKETED = re.compile(r'"[^"]*"|(?<![^,\n]) *(\([^()"\n,]*+,[^()"\n]*+\)) *(?![^,\n])')
_MARKDOWN_RULE = re.compile(r"(?::?-{2,}:?)+")
_FORMULA = re.compile(r"'*[-=+@\t\r]")


def inert(text: str) -> str:
    """Return a cell that a spreadsheet shows as text and never runs. Reading takes the apostrophe off again."""
    return "'" + text if _FORMULA.match(text) and not re.fullmatch(r"[-+]?\d*\.?\d+", text) else text


def _as_typed(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


@contextmanager
def _long_fields() -> Iterator[None]:
    with _FIELD_LIMIT:
        before = csv.field_size_limit(MAX_BYTES)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _delimiter(text: str) -> str:
    """Choose the delimiter that splits the longest run of rows. Commas come last, since numbers and names hold them."""

    def longest_run(delimiter: str) -> int:
        rows = islice(csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True), 300)
        filled = ([cell for cell in map(str.strip, row) if cell] for row in rows)
        split = (len(cells) > 1 and not cells[0].endswith((",", ";")) for cells in filled if cells)
        return max((len(list(run)) for is_split, run in groupby(split) if is_split), default=0)

    runs = {delimiter: longest_run(delimiter) for delimiter in "\t;|,"}
    return max(runs, key=runs.__getitem__) if any(runs.values()) else ","


def _is_spaced(text: str) -> bool:
    """Tell whether the last line has cells with only spaces between them, as R and NumPy write a matrix."""
    last = text.rstrip().rpartition("\n")[2]
    if re.search(r"[,;\t|]", re.sub(r'"[^"\n]*"|#.*', "", text[:10_000])):
        return False
    return bool(re.fullmatch(r' *(?:"[^"]*"|[^\s,;|"]+)(?: +[^\s,;|]+)* +[-+\d.][^\s,;|]*', last))


def parse_sheet(text: str, source: str, spaced: bool = False) -> Sheet:
    """Read text whose cells are separated by commas, semicolons, tabs or bars; or if `spaced`, perhaps by spaces."""
    if text.count("\n") > MAX_ROWS or (len(text) > MAX_CELLS and max(map(text.count, ",;\t|")) > MAX_CELLS):
        raise LimitError(f"the file is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.", source)
    declared = re.match(r'"?sep=([,;\t|])"?(?=\n)', text, re.IGNORECASE)
    text = text[declared.end() :] if declared else text
    rows, lines, line = [], [], 1
    has_fence = "```" in text or "~~~" in text
    with _long_fields():
        delimiter = declared[1] if declared else " " if spaced and _is_spaced(text) else _delimiter(text)
        if delimiter == "," and re.search(r"(?<![^,\n ])\(", text):
            # People type (1,3) without quotes.
            text = _BRACKETED.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], text)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for written in reader:
            cells = list(map(str.strip, written))
            is_fence = has_fence and len(cells) == 1 and FENCE.fullmatch(cells[0])
            if any(cells) and not is_fence and not (delimiter == "|" and _MARKDOWN_RULE.fullmatch("".join(cells))):
                if "\n" in written[-1] and text.endswith('"' + written[-1]):
                    raise FormatError("a quotation mark opens here and is never closed.", f"{source}:{line}")
                rows.append(cells)
                lines.append(line)
            line = reader.line_num + 1
    if "'" in text and re.search(r"'[-=+@]", text):
        rows = [list(map(_as_typed, cells)) for cells in rows]
    return Sheet(source, rows, lines, delimiter)


def is_sheet(name: str) -> bool:
    """Tell whether a file is named as a spreadsheet, be it of a kind that is read or one that is refused."""
    return name.lower().endswith((*SHEET_SUFFIXES, *OTHER_SPREADSHEETS))


def read_sheets(path: FilePath, spaced: bool = False) -> list[Sheet]:
    """Read a delimited text file, or every visible worksheet of a workbook that is not empty."""
    source = os.fspath(path)
    if source.lower().endswith(OTHER_SPREADSHEETS):
        raise FormatError("this kind of spreadsheet is not read. Save it as .xlsx or .csv.", source)
    if source.lower().endswith(WORKBOOK_SUFFIXES):
        from exactmdp.formats.files.workbook import read_workbook

        sheets = read_workbook(source)
    else:
        sheets = [parse_sheet(read_text(path), source, spaced)]
    if not any(sheet.rows for sheet in sheets):
        raise FormatError("the file is empty.", source)
    return sheets


def read_sheet(path: FilePath) -> Sheet:
    """Read a file that holds one table."""
    first, *others = read_sheets(path)
    if others:
        raise FormatError(
            "the workbook has several worksheets with data. Save the one that is meant by itself.", os.fspath(path)
        )
    return first
