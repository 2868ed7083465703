"""The lines of a claims file, with their places, keys and comments."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from exactmdp.claims.reading.splitting import tidied
from exactmdp.errors import ClaimError
from exactmdp.formats.files.text import FilePath, read_text

KEYS = ("model", "title", "discount", "set", "assume", "sweeps", "order", "initial", "horizon", "final", "claims")
KEY = re.compile(
    rf"({'|'.join(KEYS)}|parameters)(?:(?<=discount)(?:[ _-]factor)?,?(?: \(?(?:γ|gamma)\)?)?)?"
    r"(?: ?[:=]|(?<=set) |(?<=assume) )\s*(.*)",
    re.IGNORECASE,
)
BULLET = re.compile(r"^(?:[-*•]|\(?[0-9]{1,3}[a-z]?[.)]|\(?[a-z]\))\s+(?=[^\W\d]|[\"'])")
_SHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")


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
    from exactmdp.claims.reading.spreadsheets import sheet_lines

    return [FileLine(tidied(text), place, text.strip()) for text, place in sheet_lines(name)]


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
    before, *comment = re.split(r"^#| #|\t# ", text, maxsplit=1)
    is_drawing = comment and re.match(r"[^(:=]*[:=]", before) and re.search(";| / ", text) and not KEY.match(text)
    return text if is_drawing else before.strip()
