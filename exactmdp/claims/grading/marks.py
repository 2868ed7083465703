"""The marks of a class, their summary, and the sheet that holds them."""

import csv
import io
import os
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from exactmdp.arithmetic.rational import approximate_text
from exactmdp.claims.verdicts import Diagnosis
from exactmdp.display import Displayable, defined_in
from exactmdp.english import shortened
from exactmdp.errors import FormatError
from exactmdp.formats.files.sheet_files import inert
from exactmdp.formats.files.text import FilePath, write_file

STATUSES = ("exact", "rounded", "wrong", "review", "unreadable", "blank")
RIGHT, UNDECIDED = STATUSES[:2], STATUSES[3:5]
SHIFTED = "The row has more cells than the header, so its answers may be in the wrong columns. Quote decimal commas."
_LONGEST_CELL = 32_000  # a workbook's cell holds 32,767 characters

Cell = str | int | Fraction


class Mark(NamedTuple):
    """One answer, with one of the `STATUSES`. Only an exact or rounded answer earns its points."""

    answer: str
    status: str
    reason: str = ""


class Student(NamedTuple):
    """A row of the sheet. `details` are its cells in the columns that are no questions."""

    line: int
    details: tuple[str, ...]
    marks: tuple[Mark, ...]
    score: Fraction
    diagnoses: tuple[Diagnosis, ...]
    is_shifted: bool = False  # the row has too many cells, so none of them was marked

    @property
    def undecided(self) -> int:
        """The number of answers that a person should look at."""
        return sum(mark.status in UNDECIDED for mark in self.marks)


class SkippedRow(NamedTuple):
    """A row such as "Average", with the text that it begins with."""

    line: int
    label: str


class Tally(NamedTuple):
    """How the answers to one question were marked, and the commonest wrong ones with their counts."""

    question: str
    counts: dict[str, int]
    common: list[tuple[str, int]]


class Mistake(NamedTuple):
    """A slip, and the number of students whose figures for some table it reproduces."""

    name: str
    text: str
    students: int


def points_text(points: Fraction) -> str:
    return approximate_text(points, 3)


@dataclass(frozen=True, eq=False)
class Grading(Displayable):
    """A marked sheet. `details` are the headings of the columns that were copied and not marked.

    `settings` are the values of γ and other symbols where a heading gives none. `skipped` are the rows below the
    header that are no students.
    """

    questions: tuple[str, ...]
    points: tuple[Fraction, ...]
    details: tuple[str, ...]
    students: tuple[Student, ...]
    inputs: tuple[str, ...] = ()
    delimiter: str = ","
    settings: tuple[tuple[str, str], ...] = ()
    skipped: tuple[SkippedRow, ...] = ()
    has_clauses: bool = False  # some heading has a clause, which may give a symbol another value

    as_document = defined_in("exactmdp.claims.views", "grading_view")

    @cached_property
    def tallies(self) -> tuple[Tally, ...]:
        tallies = []
        for number, question in enumerate(self.questions):
            marks = [student.marks[number] for student in self.students]
            counts = Counter(mark.status for mark in marks)
            wrong = Counter(mark.answer for mark in marks if mark.status == "wrong")
            tallies.append(Tally(question, {status: counts[status] for status in STATUSES}, wrong.most_common(3)))
        return tuple(tallies)

    @cached_property
    def mistakes(self) -> tuple[Mistake, ...]:
        """The slips, the commonest first. Where several fit a student's figures, each is counted."""
        texts: dict[str, set[str]] = {}
        gists: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for student in self.students:
            counts.update(list(dict.fromkeys(name for diagnosis in student.diagnoses for name in diagnosis.names)))
            for diagnosis in student.diagnoses:
                for (name, text), gist in zip(diagnosis.slips, diagnosis.gists, strict=True):
                    texts.setdefault(name, set()).add(text)
                    gists.setdefault(name, gist)
        return tuple(
            Mistake(name, min(texts[name]) if len(texts[name]) == 1 else gists[name], count)
            for name, count in counts.most_common()
        )

    @property
    def repeats(self) -> tuple[str, ...]:
        """The students and the questions that the sheet has more than once. Each is marked every time."""
        names = Counter(", ".join(filter(None, student.details)) for student in self.students)
        return tuple(name for name, count in (names | Counter(self.questions)).items() if name and count > 1)

    def feedback(self, student: Student) -> str:
        """Return what is to be said to one student."""
        if student.is_shifted:
            return SHIFTED
        pairs = zip(self.questions, student.marks, strict=True)
        notes = [
            f"{question}: {shortened(mark.answer)} {_VERBS[mark.status]}. {mark.reason}".strip()
            for question, mark in pairs
            if mark.status in _VERBS
        ]
        return "\n".join([*notes, *(str(diagnosis) for diagnosis in student.diagnoses if diagnosis.slips)])

    def _marks(self) -> list[list[Cell]]:
        total = sum(self.points, Fraction())
        header: list[Cell] = [*(self.details or ["line"]), "score", "out of", "to review", *self.questions, "feedback"]
        rows: list[list[Cell]] = [
            [*(s.details or [s.line]), s.score, total, s.undecided, *(m.status for m in s.marks), self.feedback(s)]
            for s in self.students
        ]
        return [header, *rows]

    def _summary(self) -> list[list[Cell]]:
        rows: list[list[Cell]] = [["question", *STATUSES, "commonest wrong answers"]]
        rows += [[question, *counts.values(), common_text(common)] for question, counts, common in self.tallies]
        rows.append([])
        rows += [["marked at", f"{symbol} = {value}"] for symbol, value in self.settings]
        rows += [["not a student", f"{label} (line {line})"] for line, label in self.skipped]
        rows += [[], ["slip", "students"]]
        rows += [[text, count] for _, text, count in self.mistakes]
        return rows

    def save(self, path: FilePath, inputs: tuple[FilePath, ...] = ()) -> None:
        """Write the marks and feedback as .csv, .tsv or .xlsx. A workbook also has the summary, on a second sheet."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".csv", ".tsv", ".xlsx"):
            raise FormatError("marks are written as .csv, .tsv or .xlsx.", os.fspath(path))
        if suffix == ".xlsx":
            data = _workbook({"Marks": self._marks(), "Summary": self._summary()})
        else:
            data = _delimited(self._marks(), "\t" if suffix == ".tsv" else ";" if self.delimiter == ";" else ",")
        write_file(path, data, (*self.inputs, *inputs))

    def as_json(self) -> dict[str, Any]:
        """Return everything, with numbers as text."""
        questions = [
            {"question": question, "points": points_text(points), **{k: str(n) for k, n in counts.items()}}
            for (question, counts, _), points in zip(self.tallies, self.points, strict=True)
        ]
        students = [
            {
                "line": str(student.line),
                "details": student.details,
                "score": points_text(student.score),
                "marks": [mark._asdict() for mark in student.marks],
                "slips": [{"about": d.about, **slip} for d in student.diagnoses for slip in d.as_json()],
            }
            for student in self.students
        ]
        mistakes = [{**mistake._asdict(), "students": str(mistake.students)} for mistake in self.mistakes]
        return {
            "details": self.details,
            "questions": questions,
            "students": students,
            "mistakes": mistakes,
            "settings": dict(self.settings),
            "skipped": [{"line": str(line), "label": label} for line, label in self.skipped],
        }

    def __repr__(self) -> str:
        return f"<Grading: {len(self.students):,} students, {len(self.questions):,} questions>"


_VERBS = {"wrong": "is wrong", "review": "needs review", "unreadable": "cannot be read"}


def common_text(common: list[tuple[str, int]]) -> str:
    return ", ".join(f"{shortened(answer, 30)} (×{count:,})" for answer, count in common)


def _delimited(rows: list[list[Cell]], delimiter: str) -> bytes:
    point = "," if delimiter == ";" else "."
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [inert(x) if isinstance(x, str) else points_text(Fraction(x)).replace(".", point) for x in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel takes it for a legacy encoding


def _workbook(sheets: dict[str, list[list[Cell]]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book, data = Workbook(write_only=True), io.BytesIO()

    def stored(sheet: Any, value: Cell) -> Any:
        if not isinstance(value, str):
            return int(value) if value.denominator == 1 else float(value)
        if value in STATUSES:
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
