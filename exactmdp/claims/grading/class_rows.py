"""What both graders of a sheet do: go through the students, and gather their marks."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from statistics import median_low

from exactmdp.claims.grading.attempts import Attempts, with_attempts_chosen
from exactmdp.claims.grading.marks import SHIFTED, Grading, Student
from exactmdp.claims.grading.people import People
from exactmdp.claims.reading.lines import rejoined
from exactmdp.formats.files.sheets import Sheet
from exactmdp.progress import announce

HEADER_ROWS = 30  # the header is among these


def first_rows(sheet: Sheet) -> list[list[str]]:
    """Return the rows that may be the header, with the cells put together that a comma inside brackets has split."""
    return [rejoined(cells, sheet.delimiter) for cells in sheet.rows[:HEADER_ROWS]]


def mended(sheet: Sheet, header: int, width: int) -> Sheet:
    """Put together the answers that a comma inside brackets has split."""
    rows = list(sheet.rows)
    for row in range(header + 1, len(rows)):
        if len(rows[row]) > width and len(joined := rejoined(rows[row], sheet.delimiter)) == width:
            rows[row] = joined
    return replace(sheet, rows=rows)


def _shifted_rows(sheet: Sheet, body: Sequence[int], headings: Sequence[str]) -> list[int]:
    """Return the rows whose answers a decimal comma may have pushed to the right, even if the last was blank."""
    width = len(headings) if sheet.delimiter is None else max(k for k, heading in enumerate(headings) if heading) + 1
    usual = max(len(headings), median_low(len(sheet.rows[row]) for row in body))

    def is_shifted(cells: list[str]) -> bool:
        pairs = pairwise(cells if len(cells) > usual else ())
        return any(re.fullmatch(r"[-+−]?[0-9]+,[0-9]+", f"{a},{b}") for a, b in pairs) or any(cells[width:])

    return [row for row in body if is_shifted(sheet.rows[row])]


class ClassRows:
    """The `body` of a sheet, which has a student in each row. The columns that are not `used` are only copied."""

    def __init__(
        self, sheet: Sheet, header: int, headings: Sequence[str], body: Sequence[int], used: Container[int]
    ) -> None:
        if not body:
            raise sheet.error(header, "there are no answers below the header.")
        self._sheet, self._body, self._headings, width = sheet, body, [*headings], len(headings)
        unused = (k for k in range(width) if k not in used)
        self._copied = [k for k in unused if headings[k] or any(sheet.cell(row, k) for row in body)]
        if sheet.delimiter is None:  # in a workbook, a cell cannot have been pushed along by a comma
            beyond = sorted({k for row in body for k, cell in enumerate(sheet.rows[row]) if cell and k >= width})
            self._copied += beyond
            self._headings += [""] * (max(beyond, default=0) + 1)
        self.unmarked = dict.fromkeys(_shifted_rows(sheet, body, self._headings), SHIFTED)  # each row with the cause

    def graded(
        self,
        questions: Sequence[str],
        points: Sequence[Fraction],
        answers: Callable[[int], Sequence[str]],
        marked: Callable[[int, Student], Student],
        attempt: Attempts,
    ) -> Grading:
        """Have each row `marked`, given who its student is. The `answers` of an `unmarked` one go to review."""
        sheet, students = self._sheet, dict[int, Student]()
        people = People(sheet, self._headings, self._copied)
        for row in self._body:
            announce(f"student {len(students) + 1:,} of {len(self._body):,}")
            details = tuple(sheet.cell(row, column) for column in self._copied)
            known = Student(sheet.lines[row], details, person=people.in_row(row))
            cause = self.unmarked.get(row)
            students[row] = known.left_for_review(answers(row), cause) if cause else marked(row, known)
        counted, notes = with_attempts_chosen(students, people, attempt)
        details = tuple(self._headings[column] for column in self._copied)
        return Grading(
            tuple(questions), tuple(points), details, counted, delimiter=sheet.delimiter or ",", notes=tuple(notes)
        )
