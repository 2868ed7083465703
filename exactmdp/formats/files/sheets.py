"""A sheet: rows of cell text, with their places, and numbers as spreadsheets write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.errors import FormatError, NumberError, quoted, suggestion

MAX_TITLE_ROWS = 100


_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|mrz|mär|apr(?:il)?|ma[yi]|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?|janv|f[ée]vr|mars|avr|juin|juil|août|déc|ene|abr|ago|dic)\.?"
)
_DATE = re.compile(
    rf"(?:\d{{1,2}}[-./ ]+{_MONTH}(?:[-./ ]+\d{{2,4}})?|{_MONTH}[-./ ]+\d{{1,4}}(?:,? \d{{4}})?"
    r"|\d{4}([-./])\d{1,2}\1\d{1,2}|\d{1,2}([-./])\d{1,2}\2(?:\d\d|\d{4}))(?:[ T][\d:.]+(?: ?[AP]M)?)?",
    re.IGNORECASE,
)
_MARKED = re.compile(r"(?<![\w.,])\d*(?:[.,]\d+)+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d+)?")
NOTES_HEADING = re.compile(r"(note|comment|remark|description|explanation)s?", re.IGNORECASE)


def header_word(text: str) -> str:
    """Return a heading in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[-\s_]+", "_", text.casefold().replace("’", "'").strip(" :*"))


def meaning_of(heading: str, names: Mapping[str, str]) -> str | None:
    """Look up a heading, which may explain itself in brackets, as in "reward (R)" or "P(s'|s,a)"."""
    return names.get(header_word(heading)) or names.get(header_word(heading.partition("(")[0]))


def first_filled(cells: Sequence[str]) -> int:
    return next(column for column, cell in enumerate(cells) if cell)


def trimmed(cells: list[str]) -> list[str]:
    """Return a row without the empty cells at its end."""
    length = len(cells)
    while length and not cells[length - 1]:
        length -= 1
    return cells[:length]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty, as stripped cell text. `lines` holds the number of each in the file.

    >>> sheet = Sheet("a.csv", [["My answers"], ["State", "Value"], ["cool", "3,5"]], lines=[1, 3, 4], delimiter=";")
    >>> sheet.find_header({"state": ["s"], "value": ["v"]}, required=["state"])
    (1, {'state': 0, 'value': 1})
    >>> sheet.number(2, 1), sheet.place(2)
    ('3.5', 'a.csv:4')
    """

    source: str
    rows: Sequence[list[str]]
    lines: Sequence[int]
    delimiter: str | None = None  # None in a workbook
    numeric: frozenset[tuple[int, int]] = frozenset()  # (line, column) of workbook numbers that look like 1.234
    _marks: dict[tuple[int, ...], set[str]] = field(default_factory=dict, repr=False, compare=False)

    def place(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"

    def error(self, row: int, message: str) -> FormatError:
        return FormatError(message, self.place(row))

    def cell(self, row: int, column: int) -> str:
        """Return a cell's text; past the end of a row it is empty."""
        cells = self.rows[row]
        return cells[column] if column < len(cells) else ""

    def number(self, row: int, column: int, among: Iterable[int] | None = None) -> str:
        """Return a cell as text for the expression grammar: with decimal points, and its digits kept.

        Whether ``1,250`` has a decimal mark is told from the other numbers in the columns `among`, by default
        the cell's own. Where they cannot tell, and for a date, the error says so.
        """
        text = plain_signs(self.cell(row, column)).removeprefix("=")
        if _DATE.fullmatch(text):
            raise self.error(
                row,
                f"{quoted(text)} is a date: a spreadsheet turns a fraction such as 1/2 into one. "
                "Format the column as text and type the number again.",
            )
        if text.lower() in ("na", "n/a", "#n/a"):
            raise self.error(row, f"{quoted(text)} marks a missing value, and is not a number.")
        if re.fullmatch(r"\([\d.,]+%?\)", text):
            raise self.error(
                row, f"{quoted(text)} is how accounts write a negative number. Use a minus sign, or no brackets."
            )
        if _SPACED.fullmatch(text):
            return re.sub(r"[ '’]", "", text).replace(",", ".")
        if (self.lines[row], column) in self.numeric:
            return text
        columns = (column,) if among is None else tuple(among)
        return _MARKED.sub(lambda match: self._numeral(match[0], row, columns), text)

    def _numeral(self, text: str, row: int, columns: tuple[int, ...]) -> str:
        """Give one numeral its plain form. Where it does not show its decimal mark, the others in `columns` may."""
        mark = _decimal_mark(text)
        if mark is None:
            if columns not in self._marks:
                cells = {cells[column] for cells in self.rows for column in columns if column < len(cells)}
                found = (_decimal_mark(numeral) for cell in cells for numeral in _MARKED.findall(cell))
                self._marks[columns] = {mark for mark in found if mark}
            marks = self._marks[columns] or ({"."} if self.delimiter != ";" and "." in text else set())
            if "." in text and "." in marks:
                mark = "."
            elif "," in text and len(marks) == 1:
                (mark,) = marks
            else:
                raise self.error(
                    row,
                    f"{quoted(text)} could be a decimal or a whole number with its thousands marked. "
                    f"Write {text}0 or {re.sub('[.,]', '', text)}.",
                )
        whole, point, decimals = text.partition(mark)
        if (whole and not whole.isdigit() and not _GROUPED.fullmatch(whole)) or (point and not decimals.isdigit()):
            raise self.error(row, f"{quoted(text)} is not a number: its points and commas are out of place.")
        return re.sub("[.,]", "", whole) + ("." + decimals if point else "")

    def find_header(self, columns: Mapping[str, Iterable[str]], required: Iterable[str]) -> tuple[int, dict[str, int]]:
        """Find the header below any titles. Return its row, and the column of each name in `columns` that it has.

        `columns` gives the synonyms of each name. An unknown heading is an error, unless it heads notes.
        """
        names = {header_word(word): name for name, words in columns.items() for word in (name, *words)}
        scores, needed = [], list(required)
        for cells in self.rows[:MAX_TITLE_ROWS]:
            scores.append(len({meaning_of(cell, names) for cell in cells if cell} - {None}))
            if scores[-1] >= len(needed):
                break
        if max(scores, default=0) < min(2, len(needed)):
            raise FormatError(f"no header was found. Put the headings {', '.join(needed)} above the rows.", self.source)
        row = next(row for row, score in enumerate(scores) if score >= min(max(scores), len(needed)))
        found: dict[str, int] = {}
        for column, heading in enumerate(self.rows[row]):
            name = meaning_of(heading, names)
            if name is None and heading and not NOTES_HEADING.fullmatch(heading):
                hint = suggestion(header_word(heading), names) or f" The headings are {', '.join(columns)}."
                raise self.error(row, f"the heading {quoted(heading)} is not known.{hint}")
            if name is not None and found.setdefault(name, column) != column:
                raise self.error(
                    row, f"{quoted(self.rows[row][found[name]])} and {quoted(heading)} both head the {name}."
                )
        for name in needed:
            if name not in found:
                raise self.error(row, f"the header has no column {quoted(name)}.")
        return row, found

    def check_cells(self, first: int, used: Iterable[int], heading: Sequence[str] = ()) -> None:
        """Refuse text from row `first` on that no `used` column would read, notes and row numbers aside."""
        read = {0, *used}
        notes = {column for column, text in enumerate(heading) if text}
        width = len(read) if len(read) == max(read) + 1 else 0
        for row in range(first, len(self.rows)):
            for column, cell in enumerate(self.rows[row][width:], width):
                # Digits alone in a column of notes may be the end of a number that its decimal comma has split.
                if cell and column not in read and (column not in notes or (self.delimiter == "," and cell.isdigit())):
                    raise self.error(
                        row,
                        f"{quoted(cell)} is in no column that is read. "
                        "Put decimal commas, and names with commas, in quotes.",
                    )


def _decimal_mark(numeral: str) -> str | None:
    """Return the decimal mark that a numeral shows by itself: 0,5 and 1.000,5 and 1.000.000 show a comma."""
    marks = re.findall("[.,]", numeral)
    if not _GROUPED.fullmatch(numeral):
        return str(marks[-1])
    return None if len(marks) == 1 else ".,"[marks[0] == "."]


def with_decimal_point(text: str) -> str:
    """Give a lone number with a decimal comma or marked thousands its plain form. Other text stays as it is.

    >>> with_decimal_point("3,5"), with_decimal_point("1.234,5")
    ('3.5', '1234.5')
    """
    if "," not in text or not re.fullmatch(r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+| ?%)?", text):
        return text
    try:
        return Sheet("", [[text]], [1]).number(0, 0)
    except FormatError as error:
        raise NumberError(error.message) from None
