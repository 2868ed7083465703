"""Scores in the form that a course system's gradebook imports."""

from collections.abc import Sequence
from fractions import Fraction
from html import escape
from typing import NamedTuple

from exactmdp.claims.grading.exports import CANVAS, MOODLE
from exactmdp.claims.grading.mark_files import MarkCell, delimited
from exactmdp.claims.grading.people import Person
from exactmdp.errors import FormatError, quoted


class Score(NamedTuple):
    """`points` is None if the student's row could not be marked. The cell is then empty, since 0 would be a mark."""

    person: Person
    points: Fraction | None
    feedback: str
    line: int


def _refuse_repeats(scores: Sequence[Score]) -> None:
    lines: dict[Person | str, int] = {}
    for person, _, _, line in scores:
        if not person.label:
            raise FormatError(f"a gradebook needs a name, an email address or an ID, and line {line} has none.")
        known = person.email.casefold() if "@" in person.email and not person.ids else person
        if lines.setdefault(known, line) != line:
            raise FormatError(
                f"a gradebook takes one score for each student, but {quoted(person.label)} is on lines {lines[known]} "
                f"and {line}. Tell them apart by an ID or an email address, or choose one with --attempt."
            )


def gradebook(system: str | None, title: str, total: Fraction, scores: Sequence[Score]) -> bytes:
    """Return a CSV file. Canvas needs these very columns in this order; other systems ask which column is which."""
    _refuse_repeats(scores)
    rows: list[list[MarkCell]]
    if system == CANVAS:
        rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]]
        rows.append(["Points Possible", "", "", "", "", total])
        rows += [[p.name, p.id, p.sis, p.login, p.section, "" if x is None else x] for p, x, _, _ in scores]
    else:
        rows = [["Name", "Email address", "ID number", "Username", title, "Feedback"]]
        for person, points, feedback, _ in scores:
            # Moodle shows feedback as HTML, and it quotes what the student typed.
            said = escape(feedback, quote=False) if system == MOODLE else feedback
            rows.append([person.name, person.email, person.id, person.login, "" if points is None else points, said])
    return delimited(rows)
