"""The marks of a class, their summary, and the sheet that holds them."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import NamedTuple

from exactmdp.claims.grading.gradebook import Score, gradebook
from exactmdp.claims.grading.mark_files import MarkCell, points_text, write_marks
from exactmdp.claims.grading.people import Person
from exactmdp.claims.verdicts import Diagnosis
from exactmdp.display import Displayable, defined_in
from exactmdp.document.maths import printable
from exactmdp.english import counted, shortened
from exactmdp.errors import FormatError
from exactmdp.formats.files.folders import file_stems, write_folder
from exactmdp.formats.files.text import FilePath, write_file

STATUSES = ("exact", "rounded", "wrong", "review", "unreadable", "blank")
FOLLOWED = "follow-through"  # wrong, but right given an earlier wrong answer; an exercise file may award it points
RIGHT, UNDECIDED = STATUSES[:2], STATUSES[3:5]
SHIFTED = "The row has more cells than the header, so its answers may be in the wrong columns. Quote decimal commas."


class Mark(NamedTuple):
    """One answer, with one of the `STATUSES` or `FOLLOWED`. Only an exact or rounded answer earns all its points."""

    answer: str
    status: str
    reason: str = ""


def score_of(marks: Sequence[Mark], points: Sequence[Fraction], followed: Sequence[Fraction | None] = ()) -> Fraction:
    """Add up a student's points. `followed` is each question's share of them for following through."""
    earned = [worth for worth, mark in zip(points, marks, strict=True) if mark.status in RIGHT]
    earned += [points[k] * share for k, share in enumerate(followed) if share and marks[k].status == FOLLOWED]
    ratios = [worth.as_integer_ratio() for worth in earned]
    unit = lcm(*{bottom for _, bottom in ratios})  # adding fractions one by one takes five times as long
    return Fraction(sum(top * (unit // bottom) for top, bottom in ratios), unit)


class Student(NamedTuple):
    """A row of the sheet. `details` are its cells in the columns that are no questions."""

    line: int
    details: tuple[str, ...]
    marks: tuple[Mark, ...] = ()
    score: Fraction = Fraction(0)
    diagnoses: tuple[Diagnosis, ...] = ()
    unmarked: str = ""  # why none of the row's answers was marked, if none was
    person: Person = Person()
    variant: str = ""  # the student's own numbers, after their code if they have one
    other_attempts: tuple["Student", ...] = ()  # the same student's rows that do not count

    @property
    def undecided(self) -> int:
        """The number of answers that a person should look at."""
        return sum(mark.status in UNDECIDED for mark in self.marks)

    def left_for_review(self, answers: Sequence[str], reason: str) -> "Student":
        """Return the student with answers that cannot be marked."""
        return self._replace(marks=tuple(Mark(answer, "review", reason) for answer in answers), unmarked=reason)

    def as_json(self) -> dict[str, object]:
        return {
            "line": str(self.line),
            "details": self.details,
            "score": points_text(self.score),
            "marks": [mark._asdict() for mark in self.marks],
            "slips": [{"about": d.about, **slip} for d in self.diagnoses for slip in d.as_json()],
            "variant": self.variant,
            "other_attempts": [other.as_json() for other in self.other_attempts],
        }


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


class Match(NamedTuple):
    """A column of the sheet, what it was taken to hold, and on what ground."""

    heading: str
    holds: str
    ground: str = "its heading"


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
    title: str = ""
    system: str | None = None  # the course system that exported the sheet
    columns: tuple[Match, ...] = ()  # those whose meaning had to be worked out
    notes: tuple[str, ...] = ()

    as_document = defined_in("exactmdp.claims.views", "grading_view")

    @cached_property
    def total(self) -> Fraction:
        return sum(self.points, Fraction())

    @cached_property
    def statuses(self) -> tuple[str, ...]:
        is_followed = any(mark.status == FOLLOWED for student in self.students for mark in student.marks)
        return (*STATUSES, FOLLOWED) if is_followed else STATUSES

    @cached_property
    def tallies(self) -> tuple[Tally, ...]:
        tallies = []
        for number, question in enumerate(self.questions):
            marks = [student.marks[number] for student in self.students]
            counts = Counter(mark.status for mark in marks)
            wrong = Counter(mark.answer for mark in marks if mark.status == "wrong")
            tallies.append(Tally(question, {status: counts[status] for status in self.statuses}, wrong.most_common(3)))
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
        if student.unmarked:
            return student.unmarked
        pairs = zip(self.questions, student.marks, strict=True)
        notes = [
            f"{question}: {shortened(mark.answer)} {_VERBS[mark.status]}. {mark.reason}".strip()
            for question, mark in pairs
            if mark.status in _VERBS
        ]
        return "\n".join([*notes, *(str(diagnosis) for diagnosis in student.diagnoses if diagnosis.slips)])

    def _marks(self, students: Sequence[Student]) -> list[list[MarkCell]]:
        rows: list[list[MarkCell]] = [
            [*(self.details or ["line"]), "score", "out of", "to review", *self.questions, "feedback"]
        ]
        for s in students:
            marks = (mark.status for mark in s.marks)
            rows.append([*(s.details or [s.line]), s.score, self.total, s.undecided, *marks, self.feedback(s)])
        more = {
            "marked on": [student.variant for student in students],
            "other attempts": ["; ".join(map(_attempt_text, student.other_attempts)) for student in students],
        }
        for heading, cells in more.items():
            for row, cell in zip(rows, [heading, *cells], strict=True) if any(cells) else ():
                row.append(cell)
        return rows

    def _summary(self) -> list[list[MarkCell]]:
        rows: list[list[MarkCell]] = [["question", *self.statuses, "commonest wrong answers"]]
        rows += [[question, *counts.values(), common_text(common)] for question, counts, common in self.tallies]
        rows.append([])
        rows += [["marked at", f"{symbol} = {value}"] for symbol, value in self.settings]
        rows += [["not a student", f"{label} (line {line})"] for line, label in self.skipped]
        rows += [["column", *match] for match in self.columns]
        rows += [["note", note] for note in self.notes]
        rows += [[], ["slip", "students"]]
        rows += [[text, count] for _, text, count in self.mistakes]
        return rows

    def save(self, path: FilePath, inputs: tuple[FilePath, ...] = ()) -> None:
        """Write the marks and feedback as .csv, .tsv or .xlsx. A workbook also has the summary, on a second sheet."""
        sheets = {"Marks": self._marks(self.students), "Summary": self._summary()}
        if others := [other for student in self.students for other in student.other_attempts]:
            sheets["Other attempts"] = self._marks(others)
        write_marks(path, sheets, self.delimiter, (*self.inputs, *inputs))

    def save_gradebook(self, path: FilePath) -> None:
        """Write a .csv file of scores in the form that the course system which exported the answers imports."""
        if os.path.splitext(path)[1].lower() != ".csv":
            raise FormatError("a gradebook is written as .csv.", os.fspath(path))
        scores = [Score(s.person, None if s.unmarked else s.score, self.feedback(s), s.line) for s in self.students]
        write_file(path, gradebook(self.system, self.title or "Homework", self.total, scores), self.inputs)

    def save_feedback(self, folder: FilePath) -> None:
        """Write a text file for each student into a new folder."""
        names = file_stems([student.person.label or f"line {student.line}" for student in self.students])
        write_folder(folder, zip((f"{name}.txt" for name in names), map(self._letter, self.students), strict=True))

    def _letter(self, student: Student) -> str:
        waiting = f", with {counted(student.undecided, 'answer')} still to be reviewed" if student.undecided else ""
        lines = [self.title, student.person.label, student.variant and f"Your variant: {student.variant}"]
        lines = [*filter(None, lines), f"Score: {points_text(student.score)} of {points_text(self.total)}{waiting}", ""]
        for question, mark in zip(self.questions, student.marks, strict=True):
            said = "no answer" if mark.status == "blank" else f"{shortened(mark.answer, 200)} {_LETTER[mark.status]}"
            lines.append(f"{question}: {said}. {mark.reason}".strip())
        lines += [str(diagnosis) for diagnosis in student.diagnoses if diagnosis.slips]
        return "\n".join(map(printable, lines)) + "\n"

    def as_json(self) -> dict[str, object]:
        """Return everything, with numbers as text."""
        questions = [
            {"question": question, "points": points_text(points), **{k: str(n) for k, n in counts.items()}}
            for (question, counts, _), points in zip(self.tallies, self.points, strict=True)
        ]
        students = [student.as_json() for student in self.students]
        mistakes = [{**mistake._asdict(), "students": str(mistake.students)} for mistake in self.mistakes]
        return {
            "details": self.details,
            "questions": questions,
            "students": students,
            "mistakes": mistakes,
            "settings": dict(self.settings),
            "skipped": [{"line": str(line), "label": label} for line, label in self.skipped],
            "system": self.system,
            "columns": [match._asdict() for match in self.columns],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Grading: {len(self.students):,} students, {len(self.questions):,} questions>"


_VERBS = {"wrong": "is wrong", "review": "needs review", "unreadable": "cannot be read", FOLLOWED: "is wrong"}
_LETTER = {"exact": "is right", "rounded": "is right as rounded", **_VERBS}


def _attempt_text(attempt: Student) -> str:
    answers = " | ".join(shortened(mark.answer) for mark in attempt.marks)
    return f"line {attempt.line} scored {points_text(attempt.score)} ({answers})"


def common_text(common: list[tuple[str, int]]) -> str:
    return ", ".join(f"{shortened(answer, 30)} (×{count:,})" for answer, count in common)
