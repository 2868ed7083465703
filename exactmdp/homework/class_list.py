"""The list of a class, with each student's variant: read from a roster, and searched for the writer of a row."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from exactmdp.claims.grading.class_rows import HEADER_ROWS
from exactmdp.claims.grading.mark_files import MarkCell, delimited
from exactmdp.claims.grading.people import People, Person
from exactmdp.errors import ClaimError, FormatError, quoted
from exactmdp.formats.files.sheet_files import read_sheet
from exactmdp.formats.files.sheets import Sheet, header_word
from exactmdp.formats.files.text import FilePath, file_name

ROSTER_FILE = "roster.csv"

VARIANT_HEADING = re.compile(
    r"(?:[0-9]+[:.] ?)?(?:(?:what is|which|enter) )?(?:the )?(?:code of )?(?:your )?"
    r"(?:variant|version)(?:[ _](?:id|code))?\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ClassList:
    """`codes` has the variant of each student as the roster gives it, or empty text."""

    source: str
    headings: Sequence[str]  # without that of the variants
    rows: Sequence[Sequence[str]]
    people: Sequence[Person]
    codes: Sequence[str]
    places: Sequence[str]
    delimiter: str  # which the teacher's spreadsheet program expects

    def with_variants(self, codes: Sequence[str]) -> bytes:
        """Return the roster as a CSV file, with a column of variants."""
        rows: list[list[MarkCell]] = [[*row, code] for row, code in zip(self.rows, codes, strict=True)]
        return delimited([[*self.headings, "variant"], *rows], self.delimiter)

    @cached_property
    def _index(self) -> dict[tuple[str, str], set[int]]:
        index: dict[tuple[str, str], set[int]] = {}
        for position, person in enumerate(self.people):
            for key in _keys(person):
                index.setdefault(key, set()).add(position)
        return index

    def find(self, person: Person) -> int | None:
        """Return a student's position, or None for a stranger. All that is known of them must point to one entry."""
        found = {key: self._index[key] for key in _keys(person) if key in self._index}
        if not found:
            return None
        fitting = set.intersection(*found.values())
        if len(fitting) != 1:
            raise ClaimError("the row's name, email address and ID do not point to one student on the roster.")
        listed = self.people[position := fitting.pop()]
        is_other = (person.email and listed.email) or (person.id and listed.id and not (person.sis or listed.sis))
        if {kind for kind, _ in found} == {"name"} and is_other:
            raise ClaimError(f"the roster has a {quoted(listed.name)}, but with another email address or ID.")
        if {kind for kind, _ in found} == {"id"} and person.name and listed.name and not _share_a_word(person, listed):
            raise ClaimError(f"on the roster, this ID belongs to {quoted(listed.name)}.")
        return position


def _share_a_word(one: Person, other: Person) -> bool:
    return not set(one.name_key.split()).isdisjoint(other.name_key.split())


def _keys(person: Person) -> list[tuple[str, str]]:
    keys = [("email", person.email.casefold()), ("name", person.name_key), *(("id", each) for each in person.ids)]
    return [key for key in keys if key[1]]


def _header(sheet: Sheet) -> tuple[int, People]:
    for row, headings in enumerate(sheet.rows[:HEADER_ROWS]):
        people = People(sheet, headings, range(len(headings)))
        if people.columns.keys() & {"first", "last", "name", "email", "id", "sis", "login"}:
            return row, people
    raise FormatError("a roster needs a header with a column such as 'name', 'email' or 'id'.", sheet.source)


def _is_no_student(cells: list[str]) -> bool:
    """Tell a total, a rule, or a row of Canvas's gradebook that is about its assignments."""
    is_summary = header_word(cells[0]) in ("points_possible", "total", "average") and "@" not in "".join(cells)
    return is_summary or not re.search(r"[^\W_]", "".join(cells).replace("Manual Posting", ""))


def read_class_list(path: FilePath) -> ClassList:
    """Read a roster. A folder that `assign` wrote stands for the roster in it."""
    path = os.path.join(path, ROSTER_FILE) if os.path.isdir(file_name(path)) else path
    sheet = read_sheet(path)
    header, people = _header(sheet)
    headings = sheet.rows[header]
    told = next((k for k, heading in enumerate(headings) if VARIANT_HEADING.fullmatch(heading)), None)
    kept = [k for k in range(len(headings)) if k != told]
    body = [row for row in range(header + 1, len(sheet.rows)) if not _is_no_student(sheet.rows[row])]
    for row in body:
        if any(sheet.rows[row][len(headings) :]):
            raise sheet.error(row, "this row has more cells than the header. Put a name with a comma in quotes.")
        if not people.in_row(row).label:
            raise sheet.error(row, "this row has no name, email address or ID.")
    if not body:
        raise sheet.error(header, "there are no students below the header.")
    return ClassList(
        source=os.path.abspath(path),
        headings=[headings[k] for k in kept],
        rows=[[sheet.cell(row, k) for k in kept] for row in body],
        people=[*map(people.in_row, body)],
        codes=["" if told is None else sheet.cell(row, told) for row in body],
        places=[*map(sheet.place, body)],
        delimiter=";" if sheet.delimiter == ";" else ",",
    )
