"""Verdicts on claims, the marks of a class, and the accuracy of a computed solution."""

from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.rational import approximate_text
from exactmdp.claims.verdicts import WORDS, Verdict, Verdicts
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph, Strong, Table
from exactmdp.document.numbers import value_math
from exactmdp.english import counted, listing, shortened
from exactmdp.topics.core.entries import entry_name

if TYPE_CHECKING:
    from exactmdp.claims.accuracy import Accuracy
    from exactmdp.claims.grading.marks import Grading

_LONGEST_CLAIM = 160
_WORST_ENTRIES = 5


def _claim(verdict: Verdict) -> str:
    return shortened(verdict.claim, _LONGEST_CLAIM)


def _typeset_claim(verdict: Verdict) -> Inline:
    """Typeset the name and the figure of a claim such as V*(s) = 1/2, where they were typed just as we write them."""
    text = _claim(verdict)
    if verdict.claimed is None:
        return text
    entry, figure = verdict.claimed
    name, value = entry_name(entry), value_math(figure.value)
    parts: list[Inline] = []
    if text.startswith(name.text):
        parts, text = [name], text.removeprefix(name.text)
    if figure.text == value.text and text.endswith(f" {value.text}"):
        return [*parts, text.removesuffix(value.text), value]
    return [*parts, text]


def verdict_view(verdict: Verdict) -> Document:
    document: Document = [Paragraph([Strong(WORDS[verdict.status].capitalize()), ": ", _typeset_claim(verdict)])]
    document += [Paragraph(verdict.explanation)] if verdict.explanation else []
    return document + ([Paragraph(str(verdict.diagnosis))] if verdict.diagnosis else [])


def verdicts_view(verdicts: Verdicts) -> Document:
    """A row for each claim; then the reason of each wrong one, and the diagnosis of each table."""
    document: Document = [Heading(verdicts.title)] if verdicts.title else []
    notes = [*map(Paragraph, verdicts.notes)]
    if len(verdicts) == 1:
        return [*document, *verdict_view(verdicts[0]), *notes]
    rows: list[list[Inline]] = [
        [_typeset_claim(v), WORDS[v.status] if v else Strong("wrong"), v.explanation if v else ""]
        for v in first(verdicts, "claims")
    ]
    header = ["claim", "verdict", "note"] if any(row[2] for row in rows) else ["claim", "verdict"]
    document.append(Table(header, [row[: len(header)] for row in rows]))
    if wrong := first(verdicts.wrong, "wrong claims"):
        items = [[f"{v.place}: " if v.place else "", Strong(_claim(v)), " is wrong. ", v.explanation] for v in wrong]
        document.append(Items(items))
    document += [Paragraph(str(diagnosis)) for diagnosis in verdicts.diagnoses]
    return [*document, *notes, Paragraph(f"{verdicts.summary}.")]


def grading_view(grading: "Grading", students: bool = True) -> Document:
    """Each student's score, unless `students` is off; then the summary of the class."""
    from exactmdp.claims.grading.mark_files import points_text
    from exactmdp.claims.grading.marks import common_text

    document: Document = []
    total, count = grading.total, len(grading.students)
    if grading.columns:
        matches: list[list[Inline]] = [[shortened(heading, 44), *rest] for heading, *rest in grading.columns]
        document.append(
            Table([f"column from {grading.system}" if grading.system else "column", "holds", "told by"], matches)
        )
    if students:
        rows = [
            [
                *(map(shortened, student.details) if grading.details else [str(student.line)]),
                points_text(student.score),
                str(student.undecided or ""),
                ", ".join(dict.fromkeys(slip for diagnosis in student.diagnoses for slip in diagnosis.names)),
            ]
            for student in first(grading.students, "students")
        ]
        details = grading.details or ("line",)
        document.append(
            Table([*details, f"score of {points_text(total)}", "to review", "slips"], rows, "l" * len(details) + "rr")
        )
    used = [status for status in grading.statuses if any(tally.counts[status] for tally in grading.tallies)]
    headings = ["question", *used, "commonest wrong answers"]
    rows = [[t.question, *(f"{t.counts[status]:,}" for status in used), common_text(t.common)] for t in grading.tallies]
    if any(points != 1 for points in grading.points):
        headings.insert(1, "points")
        for row, points in zip(rows, grading.points, strict=True):
            row.insert(1, points_text(points))
    document.append(Table(headings, rows, "l" + "r" * (len(headings) - 2)))
    if grading.mistakes:
        document.append(Table(["students", "slip"], [[f"{n:,}", text] for _, text, n in grading.mistakes], "r"))
    mean = sum((student.score for student in grading.students), Fraction()) / count
    summary = f"{counted(count, 'student')}, with a mean score of {approximate_text(mean, 2)} of {points_text(total)}."
    return [*document, Paragraph(" ".join([summary, *_grading_notes(grading)]))]


def _grading_notes(grading: "Grading") -> list[str]:
    """Say how the sheet was read, and what is left for a person to do."""
    notes = []
    if values := listing([f"{symbol} = {value}" for symbol, value in grading.settings]):
        unless = ", unless a heading says otherwise" if grading.has_clauses else ""
        notes.append(f"Marked at {values}{unless}.")
    if undecided := sum(student.undecided for student in grading.students):
        notes.append(f"Answers to review: {undecided:,}.")
    if repeats := listing([*map(shortened, grading.repeats)]):
        notes.append(f"Marked more than once: {repeats}.")
    if skipped := ", ".join(f"{shortened(label)} (line {line})" for line, label in grading.skipped):
        notes.append(f"Rows that are not students: {skipped}.")
    if copied := ", ".join(shortened(heading) or "(no heading)" for heading in grading.details):
        notes.append(f"Columns that were not marked: {copied}.")
    return [*notes, *grading.notes]


def accuracy_view(accuracy: "Accuracy") -> Document:
    return [Paragraph(accuracy.summary), Table(["", "given", "exact", "error"], accuracy.rows(_WORST_ENTRIES), "lrrr")]
