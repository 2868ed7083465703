"""Columns that are named after symbols, in which each student has numbers of their own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.claims.grading.exports import CANVAS_QUESTION
from exactmdp.claims.grading.roster import Roster
from exactmdp.claims.grading.sheet_settings import symbol_in, symbol_values
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.scope import Scope
from exactmdp.document.numbers import blackboard
from exactmdp.errors import ClaimError, ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheets import Sheet
from exactmdp.topics.core.oracle import Settings


def symbol_columns(headings: Sequence[str], columns: Iterable[int], scope: Scope, place: str) -> dict[str, int]:
    """Return the column of each symbol that heads one, as ``R``, ``Discount`` or ``Your value of p`` does."""
    found: dict[str, int] = {}
    for column in columns:
        words = re.sub(
            rf"^(?:{CANVAS_QUESTION.pattern})?(?:(?:what is )?your )?(?:value of )?", "", headings[column], flags=re.I
        )
        words = words.rstrip(" :=?")
        alike = [name for name in scope.symbols if name.casefold() == words.casefold()]
        name = symbol_in(words, scope) or (alike[0] if len(alike) == 1 else None)
        if name and found.setdefault(name, column) != column:
            raise FormatError(f"two columns are named after {shown_name(name)}.", place)
    return found


def _number(sheet: Sheet, row: int, column: int, name: str) -> Fraction:
    written = sheet.cell(row, column)
    if not written:
        raise ClaimError(f"the row gives no value of {shown_name(name)}.")
    value = scalar(re.sub(rf"^(?:{re.escape(name)}|{re.escape(shown_name(name))}) ?= ?", "", sheet.number(row, column)))
    if not isinstance(value, Fraction):
        raise ClaimError(f"the row's value of {shown_name(name)}, {quoted(written)}, is not a number.")
    return value


def own_numbers(sheet: Sheet, row: int, columns: Mapping[str, int]) -> Settings:
    return tuple((name, _number(sheet, row, columns[name], name)) for name in sorted(columns))


def own_columns(roster: Roster, reader: Reader) -> dict[str, int]:
    """Return the columns in which some student has another value than the model. The command line has the last word."""
    sheet, values = roster.sheet, symbol_values(reader.scope)
    others = (column for column in range(len(roster.headings)) if column not in roster.asked)

    def differs(row: int, column: int, name: str) -> bool:
        try:
            return _number(sheet, row, column, name) != values.get(name)
        except ExactMDPError:
            return False

    named = symbol_columns(roster.headings, others, reader.scope, sheet.place(roster.header))
    return {
        name: column
        for name, column in named.items()
        if name not in reader.fixed and any(differs(r, column, name) for r in range(roster.header + 1, len(sheet.rows)))
    }


def settings_text(settings: Settings) -> str:
    return ", ".join(f"{shown_name(name)} = {blackboard(value).text}" for name, value in settings)
