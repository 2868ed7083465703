"""Which rows of an answer sheet are students, and which hold points, units or a summary."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from exactmdp.arithmetic.scalars import scalar
from exactmdp.claims.grading.headings import points_in
from exactmdp.claims.grading.marks import SkippedRow
from exactmdp.errors import ExactMDPError, quoted
from exactmdp.formats.files.sheets import Sheet

_POINTS = re.compile(
    r"(?:(?:max|maximum|possible|available|full) )?(?:points?|pts|marks|punkte)(?: possible| available| per question)?"
    r"|max(?:imum)? (?:score|mark)|out of|worth|weights?|weighting"
)
_UNITS = re.compile(r"units?|einheit(?:en)?|unités?")
_SUMMARY = re.compile(
    r"(?:(?:class|column|grand|overall|sub|group|section)(?: \w{1,2})? ?)?"
    r"(?:averages?|avg|mean|median|mode|totals?|sum|summary|count|variance|range|minimum|maximum|highest|lowest"
    r"|std?|sd|stdev|stddev|(?:std?|standard) dev(?:iation)?"
    r"|summe|gesamt|mittelwert|durchschnitt|moyenne|somme|promedio|σ|ø|overall)"
    r"(?: (?:scores?|marks?|points|values?|answers?|correct|students|all|[0-9]+|(?:of|for|per) .*))?"
    r"|correct|(?:number|no|percent|percentage) (?:correct|wrong)|all(?: students)?"
    r"|(?:answer )?key|(?:(?:correct|right|model|expected|exact|sample) )?(?:answers?|solutions?)|expected|reference"
)
_FOOTNOTE = re.compile(
    r"#\s|[-=_*`~]+$|(?:notes?|source|comments?):|(?:generated|exported|printed|created|end of)\b", re.I
)
_UNIT = re.compile(
    r"[([][^0-9]*[])]|[$€£%-]|(?:in )?(?:(?:\w+ )?units?|dollars|euros|usd|eur|points|reward|value|action)", re.I
)


def _words(cell: str) -> str:
    """Return a label in lower case, without its punctuation or a remark in brackets."""
    return " ".join(re.findall(r"\w+", re.sub(r"(?<=\w) ?\(.*\)", "", cell[:200]).casefold()))


@dataclass
class Roster:
    """The rows of a sheet. `asked` are the columns with a question, and `points` what a row says they are worth."""

    sheet: Sheet
    header: int
    headings: list[str]
    asked: list[int]
    points: dict[int, Fraction] = field(default_factory=dict)

    def answers(self, row: int) -> list[str]:
        return [self.sheet.cell(row, column) for column in self.asked]

    def details(self, row: int) -> list[str]:
        return [cell for column, cell in enumerate(self.sheet.rows[row]) if cell and column not in self.asked]

    def _label(self, row: int) -> str:
        """Return the words that a row is known by: "max" for a student Max, and "max born" if there is a surname."""
        cells = self.details(row) or self.sheet.rows[row][:1]
        return " ".join(dict.fromkeys(_words(cell) for cell in cells if re.search(r"[^\W\d]", cell)))

    def _is_nameless(self, row: int) -> bool:
        return not self.details(row) and any(map(self.details, range(self.header + 1, len(self.sheet.rows))))

    def take_points(self, row: int) -> bool:
        """Take the points from a row that gives them, and tell whether it does."""
        cells = {column: cell for column, cell in zip(self.asked, self.answers(row), strict=True) if cell}
        is_marked = all(points_in(cell) is not None and re.search(r"[^0-9.,]", cell) for cell in cells.values())
        is_unlabelled = row <= self.header + 2 and is_marked and (row < self.header or self._is_nameless(row))
        if not cells or not (is_unlabelled or (self.details(row) and _POINTS.fullmatch(self._label(row)))):
            return False
        for column, cell in cells.items():
            worth = points_in(cell)
            if worth is None or self.points.setdefault(column, worth) != worth:
                raise self.sheet.error(
                    row, f"this row gives points, but {quoted(cell)} is not the points of {self.headings[column]}."
                )
        return True

    def _is_units(self, row: int) -> bool:
        cells = [cell for cell in self.answers(row) if cell]
        is_first = row <= self.header + 2 and cells and all(map(_UNIT.fullmatch, self.details(row)))
        is_unlabelled = is_first and all(map(_UNIT.fullmatch, cells)) and len(self.headings) > len(self.asked)
        if not (is_unlabelled or _UNITS.fullmatch(self._label(row))):
            return False
        for cell in cells:
            if re.search(r"%|000|percent|thousand|million|hundred", cell, re.IGNORECASE):
                raise self.sheet.error(row, f"the unit {quoted(cell)} would scale the answers. Give them unscaled.")
        return True

    def _is_header_again(self, row: int) -> bool:
        names = [heading for column, heading in enumerate(self.headings) if heading and column not in self.asked]
        is_same = self.answers(row) == [self.headings[column] for column in self.asked]
        if names and self.details(row) == names and not is_same:
            raise self.sheet.error(row, "a second header with other questions begins here. Give it a sheet of its own.")
        return is_same and self.details(row) == names

    def _is_total_of(self, row: int, students: list[int]) -> bool:
        """Tell whether a row without a name holds the sums of the columns, or the means of answers that differ."""
        try:
            columns = [[scalar(self.sheet.number(r, k) or "0") for r in (*students, row)] for k in self.asked]
        except ExactMDPError:
            return False
        is_sum = all(sum(above) == last for *above, last in columns)
        is_mean = all(sum(above) == last * len(above) for *above, last in columns)
        return len(students) > 1 and (is_sum or (is_mean and any(len(set(column)) > 1 for column in columns)))

    def _may_be_points(self, row: int) -> bool:
        is_unclear = self._is_nameless(row) or self.details(row) in (["max"], ["max."], ["Max."])
        return is_unclear and all(points_in(cell) is not None for cell in self.answers(row))

    def students(self, is_setting: Callable[[int], bool]) -> tuple[list[int], list[SkippedRow]]:
        """Return the rows below the header that are students, and the others."""
        sheet, students, others = self.sheet, list[int](), list[int]()
        body = range(self.header + 1, len(sheet.rows))
        labels = {row: self._label(row) for row in body}
        for row, label in labels.items():
            # Max and Min are also people's names, so they are a summary only next to more of it.
            is_extreme = label in ("max", "min") and bool(students)
            is_pair = {label, labels.get(row + 1)} == {"max", "min"}
            follows = others[-1:] == [row - 1]
            may_describe = row <= self.header + 2 or _POINTS.fullmatch(label) or _UNITS.fullmatch(label)
            if (
                (may_describe and (self.take_points(row) or self._is_units(row)))
                or self._is_header_again(row)
                or is_setting(row)
                or _SUMMARY.fullmatch(label)
                or (is_extreme and (is_pair or follows))
                or (not any(self.answers(row)) and _FOOTNOTE.match(self.details(row)[0]))
                or (row == body[-1] and self._is_nameless(row) and self._is_total_of(row, students))
            ):
                others.append(row)
            elif not students and self._may_be_points(row):
                raise sheet.error(row, "this row may hold points. Begin it with 'points' or a full name.")
            else:
                students.append(row)
        return students, [SkippedRow(sheet.lines[row], next(filter(None, sheet.rows[row]))) for row in others]
