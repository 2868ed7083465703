"""Verdicts on claims, the marks of a class, and the accuracy of a computed solution."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import approximate_text
from exactmdp.claims.verdicts import WORDS, Verdict, Verdicts
from exactmdp.claims.wording import exact_text
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph, Strong, Table
from exactmdp.document.maths import Math, formula, name
from exactmdp.document.numbers import value_math
from exactmdp.english import listing, shortened

if TYPE_CHECKING:
    from exactmdp.claims.accuracy import Accuracy
    from exactmdp.claims.grading.marks import Grading

_LONGEST_CLAIM = 160
_WORST_ENTRIES = 5
# A quantity, or a fraction that no other division or power touches.
_MATHS = re.compile(
    r"(?<![\w^\\])(?P<letter>[VQA]|pi|π)(?:_(?P<index>[0-9]+))?(?:(?P<star>\*)|\^(?P<policy>\w+))?"
    r"\((?P<inside>(?:[^()]|\([^()]{0,60}\)){1,60})\)"
    r"|(?<![^ (·-])(?<![/^*] )[0-9]{1,25}/[0-9]{1,25}(?![\w/^(]|[.,][0-9]| ?[/^*])"
)


def _claim(verdict: Verdict) -> str:
    return shortened(verdict.claim, _LONGEST_CLAIM)


def _piece(match: re.Match[str]) -> Math:
    if not match["letter"]:
        return Math(match[0], r"\frac{" + match[0].replace("/", "}{") + "}")
    source = formula(match["letter"].replace("pi", "π")).source
    source += f"_{{{match['index']}}}" if match["index"] else ""
    source += f"^{{{name(match['policy']).source}}}" if match["policy"] else "^{*}" * bool(match["star"])
    return Math(match[0], f"{source}({name(match['inside']).source})")


def _typeset(text: str) -> list[Inline]:
    """Mark the quantities and fractions in a sentence as maths. As plain text it stays as it is."""
    parts: list[Inline] = []
    end = 0
    for match in _MATHS.finditer(text):
        parts += [text[end : match.start()], _piece(match)]
        end = match.end()
    return [*parts, text[end:]]


def _reason(verdict: Verdict) -> list[Inline]:
    """Typeset a reason, with the closed form that it begins with."""
    if isinstance(verdict.truth, RationalFunction | Cases):
        before, found, after = verdict.reason.partition(f" is {exact_text(verdict.truth)}.")
        if found and (form := value_math(verdict.truth)).text == exact_text(verdict.truth):
            return [*_typeset(before), " is ", form, ".", *_typeset(after)]
    return _typeset(verdict.reason)


def verdict_view(verdict: Verdict) -> Document:
    document: Document = [Paragraph([Strong(WORDS[verdict.status].capitalize()), ": ", _typeset(_claim(verdict))])]
    document += [Paragraph(_reason(verdict))] if verdict.reason else []
    return document + ([Paragraph(_typeset(str(verdict.diagnosis)))] if verdict.diagnosis else [])


def verdicts_view(verdicts: Verdicts) -> Document:
    """A row for each claim; then the reason of each wrong one, and the diagnosis of each table."""
    document: Document = [Heading(verdicts.title)] if verdicts.title else []
    if len(verdicts) == 1:
        return document + verdict_view(verdicts[0])
    rows: list[list[Inline]] = [
        [_typeset(_claim(v)), WORDS[v.status] if v else Strong("wrong"), _reason(v) if v and v.reason else ""]
        for v in first(verdicts, "claims")
    ]
    noted = any(row[2] for row in rows)
    document.append(Table(["claim", "verdict", "note"][: 2 + noted], [row[: 2 + noted] for row in rows]))
    if wrong := first(verdicts.wrong, "wrong claims"):
        places = [f"{v.place}: " if v.place else "" for v in wrong]
        document.append(
            Items([[at, Strong(_claim(v)), " is wrong. ", _reason(v)] for at, v in zip(places, wrong, strict=True)])
        )
    return [
        *document,
        *(Paragraph(_typeset(str(diagnosis))) for diagnosis in verdicts.diagnoses),
        Paragraph(f"{verdicts.summary}."),
    ]


def grading_view(grading: "Grading", students: bool = True) -> Document:
    """Each student's score, unless `students` is off; then the summary of the class."""
    from exactmdp.claims.grading.marks import STATUSES, common_text, points_text

    document: Document = []
    total, count = sum(grading.points, Fraction()), len(grading.students)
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
    used = [status for status in STATUSES if any(tally.counts[status] for tally in grading.tallies)]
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
    students_text = "1 student" if count == 1 else f"{count:,} students"
    summary = [f"{students_text}, with a mean score of {approximate_text(mean, 2)} of {points_text(total)}."]
    return [*document, Paragraph(" ".join(summary + _grading_notes(grading)))]


def _grading_notes(grading: "Grading") -> list[str]:
    """Say how the sheet was read, and what is left for a person to do."""
    notes = []
    if values := listing([f"{symbol} = {value}" for symbol, value in grading.settings]):
        has_own = any(re.search(r" (?:at|for|with|if|iff|when|given)\b", question) for question in grading.questions)
        notes.append(f"Marked at {values}, unless a heading says otherwise." if has_own else f"Marked at {values}.")
    if undecided := sum(student.undecided for student in grading.students):
        notes.append(f"Answers to review: {undecided:,}.")
    if repeats := listing([*map(shortened, grading.repeats)]):
        notes.append(f"Marked more than once: {repeats}.")
    if skipped := ", ".join(f"{shortened(label)} (line {line})" for line, label in grading.skipped):
        notes.append(f"Rows that are not students: {skipped}.")
    if copied := ", ".join(shortened(heading) or "(no heading)" for heading in grading.details):
        notes.append(f"Columns that were not marked: {copied}.")
    return notes


def accuracy_view(accuracy: "Accuracy") -> Document:
    return [Paragraph(accuracy.summary), Table(["", "given", "exact", "error"], accuracy.rows(_WORST_ENTRIES), "lrrr")]
