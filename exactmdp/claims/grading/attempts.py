"""Choosing which of a student's attempts counts. The others are kept with it."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal, get_args

from exactmdp.claims.grading.marks import Student
from exactmdp.claims.grading.people import People, Person
from exactmdp.english import counted, listing, shortened
from exactmdp.errors import ClaimError, quoted

Attempts = Literal["last", "first", "best", "all"]
_SORTED = 8  # so many rows are not in the order of their times by chance, which tells how the dates are written
_UNFINISHED = ("in progress", "never submitted", "overdue", "missing")


def _identity(student: Student, people: People) -> Hashable:
    """Return what the rows of one student share. A name alone will do only beside the numbers of the attempts."""
    person = student.person
    if "@" in person.email:
        return person.email.casefold()
    if person.ids or (person.name and "attempt" in people.columns):
        return frozenset(person.ids), person.name_key
    return student.line


def _one_student_each(rows: Sequence[int], students: Mapping[int, Student]) -> list[list[int]]:
    """Part rows that share an address but not a student. "Ada" may be "Ada Lovelace"; "Bo Lovelace" may not."""

    def is_same(one: Person, other: Person) -> bool:
        shorter, longer = sorted((set(person.name_key.split()) for person in (one, other)), key=len)
        if one.ids & other.ids:
            return True
        return shorter <= longer if shorter else not (one.ids and other.ids)

    groups: dict[tuple[Person, ...], list[int]] = {}
    for row in rows:
        person = students[row].person
        known = next((group for group in groups if all(is_same(person, other) for other in group)), ())
        groups[known if person in known else (*known, person)] = [*groups.pop(known, ()), row]
    return [*groups.values()]


def _times(texts: Mapping[int, str], needed: Collection[int]) -> list[dict[int, datetime]]:
    """Return the times of the rows: one reading, two if 3/4 may be in March or in April, or none.

    A time that cannot be read does no harm, unless its row is `needed`.
    """
    from dateutil.parser import parse

    slashed = [found for text in texts.values() if (found := re.match(r"([0-9]{1,2})[-./]([0-9]{1,2})[-./]", text))]
    orders = [True, False] if slashed else [False]
    readings = []
    for is_day_first in orders:
        if all(int(date[2 if is_day_first else 1]) <= 12 for date in slashed):
            times = {}
            with warnings.catch_warnings(action="ignore"):  # on time zones, which are the same in all rows
                for row, text in texts.items():
                    with suppress(ValueError, OverflowError):
                        times[row] = parse(text[:80], dayfirst=is_day_first, ignoretz=True)
            if times and all(row in times for row in needed if row in texts):
                readings.append(times)
    return readings


class _Order:
    """Puts a student's rows in the order in which they were handed in. `ground` says what told the order."""

    def __init__(self, rows: Sequence[int], repeated: Collection[int], people: People) -> None:
        self._people = people
        numbers = {row: people.cell(row, "attempt") for row in repeated}
        times = {row: text for row in rows if (text := people.cell(row, "time"))}
        self._keys: Sequence[Mapping[int, int] | Mapping[int, datetime]]
        if all(re.fullmatch("[0-9]{1,6}", number) for number in numbers.values()):
            self._keys, self.ground = [{row: int(number) for row, number in numbers.items()}], "their numbers"
        elif times and (readings := _times(times, repeated)):
            in_order = [each for each in readings if len(each) >= _SORTED and sorted(each.values()) == [*each.values()]]
            self._keys, self.ground = in_order or readings, "their times"
        else:
            self._keys, self.ground = [{row: row for row in rows}], "the order of the rows"

    def sorted(self, rows: Sequence[int]) -> list[int]:
        """Return the attempts that were finished, or else all, from the first to the last."""
        people = self._people
        rows = [row for row in rows if people.cell(row, "state").lower() not in _UNFINISHED] or rows
        orders = {(*sorted((r for r in rows if r in key), key=key.__getitem__),) or (*rows,) for key in self._keys}
        if len(orders) > 1:
            raise people.sheet.error(
                rows[0],
                f"the order of this student's attempts depends on whether {quoted(people.cell(rows[0], 'time'))} "
                "begins with the day or the month. Write the dates as in 2026-03-04, or use --attempt best or all.",
            )
        return list(orders.pop())


def _on_namesakes(students: Sequence[Student]) -> list[str]:
    names = Counter(
        student.person.name for student in students if not ("@" in student.person.email or student.person.ids)
    )
    if not (repeated := listing([shortened(name) for name, count in names.items() if name and count > 1])):
        return []
    return [f"Rows with the same name were each marked, as no email address, ID or 'attempt' joins them: {repeated}."]


def with_attempts_chosen(
    students: Mapping[int, Student], people: People, attempt: Attempts
) -> tuple[tuple[Student, ...], list[str]]:
    """Return the attempt that counts for each student, given all by their rows; and a note on how it was chosen."""
    if attempt not in get_args(Attempts):
        raise ClaimError(f"the attempt that counts is last, first, best or all, not {quoted(attempt)}.")
    alike: dict[Hashable, list[int]] = {}
    for row, student in students.items():
        alike.setdefault(row if attempt == "all" else _identity(student, people), []).append(row)
    parted = [_one_student_each(rows, students) for rows in alike.values()]
    groups = sorted(rows for each in parted for rows in each)
    notes = [] if attempt == "all" else _on_namesakes([students[rows[0]] for rows in groups])
    if shared := listing([shortened(students[each[0][0]].person.email) for each in parted if each[1:]]):
        notes.append(f"Rows with one email address but other names or IDs were each marked: {shared}.")
    if not (repeated := sum(len(rows) > 1 for rows in groups)):
        return tuple(students.values()), notes
    order, chosen = _Order([*students], [row for rows in groups if rows[1:] for row in rows], people), []
    for rows in groups:
        if attempt == "best" or len(rows) == 1:
            counts = max(rows[::-1], key=lambda row: (students[row].score, students[row].undecided))
        else:
            counts = order.sorted(rows)[0 if attempt == "first" else -1]
        chosen.append(students[counts]._replace(other_attempts=tuple(students[row] for row in rows if row != counts)))
    ground = "" if attempt == "best" else f", by {order.ground}"
    return tuple(chosen), [
        f"{counted(repeated, 'student')} made several attempts. The {attempt} counts{ground}.",
        *notes,
    ]
