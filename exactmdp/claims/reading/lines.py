"""The lines of a claims file or the rows of a spreadsheet, with their places, keys and comments."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactmdp.claims.reading.notation import terminal
from exactmdp.claims.reading.tidying import tidied
from exactmdp.errors import ClaimError
from exactmdp.formats.files.text import FilePath, read_text
from exactmdp.model.brackets import left_open

KEYS = ("model", "title", "discount", "set", "assume", "sweeps", "order", "initial", "horizon", "final", "claims")
KEY = re.compile(
    rf"({'|'.join(KEYS)}|parameters)(?:(?<=discount)(?:[ _-]factor)?,?(?: \(?(?:γ|gamma)\)?)?)?"
    r"(?: ?[:=]|(?<=set) |(?<=assume) )\s*(.*)",
    re.IGNORECASE,
)
POLICY_KEY = re.compile(
    r"policy(?: (?P<name>\w+(?:\{[0-9]+\})?['′]*) ?[:=]| ?:)|(?P<first>(?:pi|π)_?(?:0|₀|\{0\})) ?[:=]", re.I
)
BULLET = re.compile(r"^(?:[-*•]|\(?[0-9]{1,3}[a-z]?[.)]|\(?[a-z]\))\s+(?=[^\W\d]|[\"'])")
_SHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")

_NUMBER = re.compile(
    r"[-+−]?[\d.,][\d.,'’ \u00a0\u202f]*(?:[eE][-+]?\d+|%)?|\(\d*\.\d+\)|\d+[-./ ]\w+|\d+[-./]\d+[-./]\d+|\w+[-. ]\d+"
)


class FileLine(NamedTuple):
    text: str
    place: str | None
    raw: str = ""  # before it was `tidied`: titles and the names of files keep their own signs


def text_lines(text: str, source: str | None) -> list[FileLine]:
    """Return the lines that are not empty. Without a `source`, one line alone needs no place."""
    rows = text.splitlines()
    prefix = f"{source}:" if source else "line " if len(rows) > 1 else None
    return [
        FileLine(tidy, prefix and f"{prefix}{n}", row.strip()) for n, row in enumerate(rows, 1) if (tidy := tidied(row))
    ]


def file_lines(path: FilePath) -> list[FileLine]:
    """Return the lines of a text file, or the rows of a spreadsheet with tabs between their cells."""
    name = os.fspath(path)
    if not name.lower().endswith(_SHEETS):
        return text_lines(read_text(name), name)
    return list(_sheet_lines(name))


def named_model(lines: Sequence[FileLine], folder: str) -> FileLine | None:
    """Return the file or example that the lines name as their model."""
    keys = ((KEY.fullmatch(BULLET.sub("", uncommented(line.raw))), line.place) for line in lines)
    named = [FileLine(key[2].strip("\"'"), place) for key, place in keys if key and key[1].lower() == "model"]
    if len(named) > 1:
        raise ClaimError("the model is named twice. A file holds claims about one model.", named[1].place)
    return named[0]._replace(text=beside(folder, named[0].text)) if named else None


def beside(folder: str, name: str) -> str:
    """Return the path of a file beside the claims; text that names none is left as it is."""
    return path if os.path.isfile(path := os.path.join(folder, name)) else name


def uncommented(text: str) -> str:
    """Cut off a comment. In a grid that is drawn on one line, # is a wall."""
    if "#" not in text:
        return text.strip()
    before, *comment = re.split(r"^#| #|\t# ", text, maxsplit=1)
    is_drawing = comment and re.match(r"[^(:=]*[:=]", before) and re.search(";| / ", text) and not KEY.match(text)
    return text if is_drawing else before.strip()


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


def _sheet_lines(path: str) -> Iterator[FileLine]:
    """Yield each row as a line of a claims file, with the numbers in their plain form."""
    from exactmdp.formats.files.sheet_files import read_sheet

    sheet = read_sheet(path)
    columns = range(1, max(map(len, sheet.rows)))
    margin = min(next(k for k, cell in enumerate(cells) if cell) for cells in sheet.rows)
    for row, written in enumerate(sheet.rows):
        first = rejoined(written, sheet.delimiter)[margin]
        if re.search(rf"(?:{terminal('RELATION').pattern}|:) ?\S", first) and sheet.delimiter:
            # A whole line, such as "V*(s) = 3,5" or "policy lazy: a=x, b=y", that only the delimiter has split.
            text = sheet.delimiter.join(filter(None, written))
        else:
            cells = [
                sheet.number(row, column, columns) if column and _NUMBER.fullmatch(cell) else " ".join(cell.split())
                for column, cell in enumerate(written)
            ]
            cells = rejoined(cells, sheet.delimiter)[margin:]
            text = "\t".join(cell or ("-" if any(cells[k:]) else "") for k, cell in enumerate(cells))
        yield FileLine(tidied(text), sheet.place(row), text.strip())
