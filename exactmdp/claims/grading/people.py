"""Who wrote a row: the columns of a sheet that hold a name, an email address or an ID."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactmdp.formats.files.sheets import Sheet, header_word

_HEADINGS = {
    "first": r"first_?name|given_names?|forename|vorname|prénom|nombre",
    "last": r"last_?name|surname|family_name|nachname|nom|apellidos?",
    "name": r"(?:(?:what_is_)?your_)?(?:full_|student_)?name\??|student",
    "email": r"(?:(?:your|student|university)_)?e_?mail(?:_address|_adresse)?",
    "id": r"(?:your_)?(?:(?:student|user)_?)?id|sid|(?:id|student|matriculation)_(?:number|no\.?)|matrikelnummer",
    "sis": r"sis_(?:user_)?id",
    "login": r"user_?name|login|sis_login_id|netid",
    "section": r"sections?",
    "attempt": r"attempt(?:_number|_no\.?)?",
    "time": r"completed|submitted(?:_at)?|timestamp|submission_time",
    "state": r"state|status",
}


class Person(NamedTuple):
    """What a row says about its student. `sis` is the ID in the university's own records, as Canvas has it."""

    name: str = ""
    email: str = ""
    id: str = ""
    sis: str = ""
    login: str = ""
    section: str = ""

    @property
    def label(self) -> str:
        return self.name or self.email or self.id or self.sis or self.login

    @property
    def name_key(self) -> str:
        """The name in a form that is the same for "Lovelace, Ada" and "ada lovelace"."""
        return " ".join(sorted(re.findall(r"\w+", unicodedata.normalize("NFC", self.name).casefold())))

    @property
    def ids(self) -> set[str]:
        """The IDs, without the first zeros that a spreadsheet drops."""
        return {text.casefold().lstrip("0") or "0" for text in (self.id, self.sis, self.login) if text}


class People:
    """Reads the students of a sheet from some of its `columns`."""

    def __init__(self, sheet: Sheet, headings: Sequence[str], columns: Iterable[int]) -> None:
        self.sheet = sheet
        self.columns: dict[str, int] = {}
        for column in columns:
            word = header_word(headings[column])
            if role := next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, word)), None):
                self.columns.setdefault(role, column)

    def cell(self, row: int, role: str) -> str:
        cell = self.sheet.cell(row, self.columns[role]) if role in self.columns else ""
        return "" if cell.lower() in ("-", "?", "n/a", "none", "anonymous") else cell

    def in_row(self, row: int) -> Person:
        first, last, name, email, own_id, sis, login, section = (self.cell(row, role) for role in [*_HEADINGS][:8])
        if first and "last" not in self.columns:  # then the column "Name" beside it holds the surname
            name, last = "", name
        if not email and "@" in login:
            email, login = login, ""
        return Person(name or f"{first} {last}".strip(), email, own_id, sis, login, section)
