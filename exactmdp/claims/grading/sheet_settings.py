"""Settings that an answer sheet states, such as ``discount: 0.9``. Each is used, or refused by name."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.claims.check import refuse_other_model
from exactmdp.claims.grading.roster import Roster
from exactmdp.claims.reading.clauses import option_line
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.lines import KEYS, FileLine
from exactmdp.claims.reading.notation import symbol_named
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.tidying import tidied
from exactmdp.claims.statements import options_used
from exactmdp.errors import ClaimError, ExactMDPError, quoted
from exactmdp.formats.files.text import FilePath
from exactmdp.formats.files.titles import IN_PLACE, UNDISCOUNTED, discounts_in
from exactmdp.topics.core.options import Holds
from exactmdp.topics.core.runs import Run

_DISCOUNT = r"discount(?:[ _]factor)?(?: \(?(?:γ|gamma)\)?)?|γ|gamma"
_VALUE = r"[-+]?(?:[0-9]*[.,])?[0-9]+(?: ?/ ?[0-9]+| ?%)?"
_ASSIGNMENT = re.compile(
    rf"(?<!\w)(?P<name>{_DISCOUNT}|[^\W\d]\w*)(?: ?[:=]{{1,2}} ?| is | of | )(?P<value>{_VALUE})(?![\w/]|[.,][0-9])",
    re.I,
)
_KEYS = "|".join(key for key in KEYS if key not in ("title", "claims"))
_KEYED = re.compile(rf"(?:{_KEYS}|parameters) ?[:=]|(?:set|assume) \w+ ?[=<>≤≥]", re.IGNORECASE)
_POLICY = re.compile(r"(?:policy(?: \w+'*)?|(?:pi|π)_?0) ?[:=] ?[^\s?_]", re.IGNORECASE)
_OPENS_SETTING = re.compile(rf"[:=γ]|^\W*(?:gamma|policy|{_KEYS})", re.IGNORECASE)
_COLUMN_OF_SETTINGS = re.compile(
    r"(?:γ|discount\w*|horizon|tolerance|precision|digits|(?:decimal )?places|sweeps)\b|policy$", re.IGNORECASE
)
# What no mere title would hold
_SUSPECT = re.compile(
    rf"=|(?<![\w.,/])(?:0?\.|0,)[0-9]|{IN_PLACE}"
    r"|(?:γ|\b(?:gamma|discount\w*|horizon|reward|noise)\b)[^0-9]{0,12}(?:[0-9½¼¾]|\b(?:half|one|zero)\b)"
    r"|[0-9] ?% discount|[0-9][- ]step horizon|[0-9] ?(?:points?|pts|marks?) (?:each|per)"
    r"|each\b.* [0-9]+ (?:points|marks)",
    re.IGNORECASE,
)
_PRECISION = re.compile(
    r"\b(?:digits|places|decimals|tolerance|precision)\b.*[0-9]|±"
    r"|(?:[0-9]|\b(?:one|two|three|four)) ?(?:decimal|significant|sig\b|digits|places|d\.?p\b|s\.?f\b)",
    re.IGNORECASE,
)
_LISTS = (Holds.STATES, Holds.ACTIONS, Holds.VALUES, Holds.START)


def symbol_in(text: str, scope: Scope) -> str | None:
    """Return the symbol that a word such as "Discount factor" or "r" names."""
    if re.fullmatch(_DISCOUNT, text, re.IGNORECASE):
        return DISCOUNT
    return symbol_named(text) if text.isidentifier() and symbol_named(text) in scope.symbols else None


def _plain(cell: str) -> str:
    return " ".join(tidied(cell[:2000]).split()).strip("#; ")


def defines_policy(cell: str) -> bool:
    return bool(_POLICY.match(_plain(cell)))


def _sets_option(text: str, scope: Scope) -> bool:
    setting = option_line(text, scope)
    return setting is not None and bool(setting[1])


def _is_keyed(text: str, scope: Scope) -> bool:
    """Tell whether text begins as a line of a claims file that sets something."""
    return bool(_KEYED.match(text) or _POLICY.match(text) or _sets_option(text, scope))


def _assignment(text: str, scope: Scope) -> str | None:
    """Return the line of a claims file for text such as "(Discount factor is 0,9)", which gives a symbol a value."""
    given = _ASSIGNMENT.fullmatch(text.strip("()."))
    name = given and symbol_in(given["name"], scope)
    return f"set {name} = {given['value'].replace(',', '.')}" if given and name else None


def is_setting_cell(cell: str, scope: Scope) -> bool:
    """Tell whether a cell is a setting and nothing else."""
    text = _plain(cell)
    return _is_keyed(text, scope) or bool(_assignment(text, scope))


def _phrases(cells: list[str], scope: Scope) -> Iterator[tuple[int, str]]:
    """Yield each cell with its column. A key and the value next to it are one phrase."""
    filled = [(column, _plain(cell)) for column, cell in enumerate(cells) if cell]
    while filled:
        column, text = filled.pop(0)
        key = text.rstrip(":= ")
        is_key = symbol_in(key, scope) or re.fullmatch(rf"{_KEYS}|policy \w+", key, re.IGNORECASE)
        if filled and (is_key or (column == 0 and _sets_option(f"{key}: 1", scope))):
            text = f"{key}: {filled.pop(0)[1]}"
        if filled and re.search(r"[:= ]-?[0-9]+$", text) and filled[0][1].isdigit():  # an unquoted decimal comma
            text += f",{filled.pop(0)[1]}"
        yield column, text


def is_setting_row(cells: list[str], scope: Scope) -> bool:
    """Tell whether a row below the header begins with a setting. A team that is called Gamma is none."""
    if not _OPENS_SETTING.search(cells[0]) or re.fullmatch(r"Gamma(?: [0-9]+)?", cells[0]):
        return False
    return is_setting_cell(next(_phrases(cells[:4], scope))[1], scope)


def symbol_values(scope: Scope) -> dict[str, Scalar]:
    return {DISCOUNT: scope.mdp.exact_discount, **scope.mdp.given, **dict(scope.settings)}


def values_in_force(scope: Scope) -> tuple[tuple[str, str], ...]:
    """Return γ, the other symbols that have a value, and any horizon, as they are shown."""
    horizon = (("horizon", str(scope.options["horizon"])),) if "horizon" in scope.options else ()
    symbols = tuple(
        (shown_name(name), approximate_text(value, 6) if 10**6 % value.denominator == 0 else number_text(value))
        for name, value in symbol_values(scope).items()
        if isinstance(value, Fraction)
    )
    return symbols + horizon


@dataclass
class SheetSettings:
    """Gives a reader the settings that hold for a whole sheet. One that may hold for a part must change nothing."""

    roster: Roster
    reader: Reader
    path: FilePath
    has_standard: bool
    used: Container[int] = ()  # the columns that something else reads

    def read(self) -> None:
        roster, sheet = self.roster, self.roster.sheet
        doubtful: list[tuple[int, str]] = []
        for row in range(roster.header):
            if not roster.take_points(row):
                doubtful += [(row, text) for text in self._read_above(row)]
        beside = ["" if k in roster.asked or k in self.used else cell for k, cell in enumerate(roster.headings)]
        for _, text in _phrases(beside, self.reader.scope):
            if is_setting_cell(text, self.reader.scope) and re.search(r"[0-9]|in[- ]place", text):
                self._use(roster.header, text)
            elif not symbol_in(text.partition(":")[0], self.reader.scope):
                doubtful.append((roster.header, text))
        named = {column: cell for column, cell in enumerate(beside) if symbol_in(_plain(cell), self.reader.scope)}
        for column, cell in enumerate(beside):
            if _COLUMN_OF_SETTINGS.match(cell) and not is_setting_cell(cell, self.reader.scope):
                named.setdefault(column, cell)
        for row in range(roster.header + 1, len(sheet.rows)):
            doubtful += [(row, f"{key} = {sheet.cell(row, k)}") for k, key in named.items() if sheet.cell(row, k)]
            doubtful += [(row, text) for text in self._stated_below(row)]
        for row, text in doubtful:
            self._require_no_change(row, text)

    def refuse_unused(self, runs: Iterable[Run]) -> None:
        """Refuse an option that none of the questions, with these runs, depends on."""
        used = options_used(runs) | {"in-place"}  # which may be said of a limit too
        for word, line in self.reader.waiting.items():
            if word not in used:
                raise ClaimError(f"no question depends on {quoted(line.text)}. Delete it.", line.place)

    def _read_above(self, row: int) -> list[str]:
        """Use the settings in a row above the header, and return the rest of its text."""
        sheet, asked, scope = self.roster.sheet, self.roster.asked, self.reader.scope
        cells = sheet.rows[row]
        key, _, first = _plain(cells[0]).replace("=", ":", 1).partition(":")
        setting = option_line(f"{key}: 1", scope)
        if defines_policy(cells[0]) or (setting and setting[0].holds in _LISTS):
            listed = [_plain(cell) for cell in cells if cell]  # the sheet has cut the list at its commas
            cells = [", ".join(listed) if first or not setting or not listed[1:] else f"{key}: {', '.join(listed[1:])}"]
        numbers = self.roster.answers(row)
        if all(map(str.isdigit, numbers)) and len(asked) > 1 and numbers != [str(n + 1) for n in range(len(asked))]:
            raise sheet.error(row, "the numbers above the questions may be points. Begin the row with 'points'.")
        phrases = list(_phrases(cells, scope))
        is_list = all(is_setting_cell(text, scope) for _, text in phrases) and phrases[0][0] == 0
        rest = []
        for column, text in phrases:
            # Above a later question, a setting may be meant for that column alone.
            if is_setting_cell(text, scope) and (is_list or column <= asked[0]):
                self._use(row, text)
            else:
                rest.append(text)
        return [" ".join(rest)]

    def _stated_below(self, row: int) -> list[str]:
        """Return the text in a row below the header that is not a student's own."""
        roster, scope = self.roster, self.reader.scope
        cells = roster.sheet.rows[row]
        if is_setting_row(cells, scope):
            return [text for _, text in _phrases(cells, scope)]
        if not any(roster.answers(row)) and sum(map(bool, cells)) == 1:
            return [_plain(cell) for cell in cells if " " in cell and "@" not in cell]
        texts = [cell for cell in roster.details(row) if re.search("[:=] ?[-0-9.]", cell)]
        margin = ["" if heading else cell for heading, cell in zip_longest(roster.headings, cells, fillvalue="")]
        texts += [text for _, text in _phrases(margin, scope)]
        return [text for text in texts if is_setting_cell(text, scope)]

    def _use(self, row: int, text: str) -> None:
        before, place = dict(self.reader.scope.settings), self.roster.sheet.place(row)
        line = _assignment(text, self.reader.scope) or text
        try:
            self.reader.folder = os.path.dirname(self.path)
            refuse_other_model(self.reader, [FileLine(line, place, line)])
            self.reader.read([FileLine(line, place, line)])
        except ExactMDPError as error:
            raise error.about(f"the setting {quoted(text)}", place) from None
        for name, value in self.reader.scope.settings:
            if before.get(name, value) != value:
                raise self.roster.sheet.error(row, f"{quoted(text)} gives {shown_name(name)} a second value.")

    def _require_no_change(self, row: int, text: str) -> None:
        """Refuse text that may be a setting, unless it says what holds anyway."""
        sheet, scope = self.roster.sheet, self.reader.scope
        rest, differs = text, False
        for given in _ASSIGNMENT.finditer(text):
            if name := symbol_in(given["name"], scope):
                try:
                    differs |= scalar(given["value"].replace(",", ".")) != symbol_values(scope).get(name)
                except ExactMDPError:
                    differs = True
                rest = rest.replace(given[0], "")
        if scope.options.get("in-place"):
            rest = re.sub(IN_PLACE, "", rest, flags=re.IGNORECASE)
        if symbol_values(scope)[DISCOUNT] == 1:
            rest = re.sub(UNDISCOUNTED, "", rest, flags=re.IGNORECASE)
        if _PRECISION.search(rest):
            if not self.has_standard:
                mend = "Give it as --digits, --places or --tolerance."
                raise sheet.error(row, f"{quoted(text)} may say how close an answer must be. {mend}")
            rest = re.sub(rf"[=±]|{_VALUE}", "", rest)
        if differs or discounts_in(rest) or _SUSPECT.search(rest) or _is_keyed(rest, scope):
            raise sheet.error(
                row,
                f"{quoted(text)} may be a setting. Put each one on a row of its own above the header, as in "
                "'discount: 0.9', or in a heading, as in 'V*(s) at γ = 0.9'. If it is none, delete it.",
            )
