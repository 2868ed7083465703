"""A table of transitions, as CSV, TSV or xlsx.

Besides transitions, a row may hold a setting: its word stands in the action column, with no next state or
probability, and its value in the reward column. A line above the header, such as ``discount: 0.9``, does the same.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import filterfalse
from operator import itemgetter
from typing import Unpack

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.english import yes_or_no
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.prose import refuse_prose_in_model
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.titles import DISCOUNT_WORDS, numbers_after
from exactmdp.formats.models.gymnasium import end_at_flags
from exactmdp.formats.models.spelling import objective_of, spelt_once
from exactmdp.model.brackets import split_labels
from exactmdp.model.builders import Row
from exactmdp.model.inputs import ModelOptions, ModelSettings
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION, COLUMNS
from exactmdp.model.rows import dead_end

_COLUMNS = COLUMNS | {"cost": ["costs", "c"], "terminal": ["done", "terminated", "is_terminal"]}
_REQUIRED = ("state", "next", "probability")
_OF_THE_MODEL = ("discount", "objective", "unending")  # the settings that name no state or symbol
_SETTINGS = (
    {word: word for word in ("terminal", "start", "parameter", *_OF_THE_MODEL)}
    | dict.fromkeys(("terminals", "terminal state", "terminal states"), "terminal")
    | dict.fromkeys(("start state", "starting state", "initial state"), "start")
    | dict.fromkeys(("gamma", "γ", "discount factor"), "discount")
)
_SETTING_IN_TITLE = re.compile(
    r"\b(?:objective|unending|terminals?|start)\s*[:=]|^\W*(?:unending\W+inf|objective\W+m(?:in|ax))",
    re.IGNORECASE,
)


def _opening(cells: list[str]) -> tuple[str, list[str], list[str]]:
    """Split a row above a table into its first word, what follows any : or = in that cell, and the other cells."""
    first, *others = filter(None, cells)
    word, *after = re.split(r"[:=]", first.lstrip("# "), maxsplit=1)
    return word.strip().lower(), after, others


def is_setting(cells: list[str]) -> bool:
    """Tell whether a row above a table is a setting, as ``discount: 0.9`` is. A state may be called start, too."""
    word, after, others = _opening(cells)
    setting = _SETTINGS.get(word)
    if setting is None or after:
        return setting is not None
    return len(others) == 1 and cells[0] != "" and (setting in _OF_THE_MODEL or not re.match(r"[-+−.\d]", others[0]))


def _columns_of(sheet: Sheet) -> dict[str, int]:
    try:
        return sheet.find_header(_COLUMNS, _REQUIRED)[1]
    except FormatError:
        return {}


def has_header(sheet: Sheet) -> bool:
    """Tell whether a sheet has the header of a table of transitions."""
    return bool(_columns_of(sheet))


def has_rewards(sheet: Sheet) -> bool:
    """Tell whether a table of transitions has a column of rewards or costs."""
    return not _columns_of(sheet).keys().isdisjoint(("reward", "cost"))


class _TableReader:
    """Reads one sheet: first the lines above its header, then its rows, and then the settings that they gave."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.header, self.columns = sheet.find_header(_COLUMNS, _REQUIRED)
        self.settings: dict[str, dict[str, str]] = {word: {} for word in _SETTINGS.values()}
        self.places: dict[str, str] = defaultdict(str)  # of the settings
        if (cost := self.columns.get("cost")) is not None and self.columns.setdefault("reward", cost) != cost:
            raise sheet.error(self.header, "a table has rewards or costs, not both.")
        self._numeric = [self.columns[name] for name in ("probability", "reward") if name in self.columns]
        self._numbers: dict[str, str] = {}
        self._number_rows: dict[str, int] = {}  # the first row that has each number

    def _set(self, row: int, word: str, key: str, value: str) -> None:
        if word in _OF_THE_MODEL and key:
            raise self.sheet.error(row, f"the {word} is for the whole model. Leave the state empty.")
        if not (value if word in _OF_THE_MODEL else key) or (word == "parameter" and not value):
            raise self.sheet.error(row, f"this {word} lacks its name or its value.")
        if self.settings[word].setdefault(key, value) != value:
            raise self.sheet.error(row, f"{quoted(key or word)} is given two different values.")
        self.places["parameters" if word == "parameter" else word] = self.sheet.place(row)

    def titles(self) -> None:
        """Read the settings among the lines above the header."""
        for row in range(self.header):
            word, after, cells = _opening(self.sheet.rows[row])
            values = [value.strip() for value in (*after, *cells) if value.strip()]
            if word not in _SETTINGS or word == "parameter":
                if values and (near := get_close_matches(word, _SETTINGS, 1, 0.85)):
                    hint = "Give it in a row of the table." if word == near[0] else f"Did you mean {near[0]!r}?"
                    raise self.sheet.error(row, f"{quoted(word)} is not a setting above the header. {hint}")
                title = " ".join(filter(None, self.sheet.rows[row]))
                if _SETTING_IN_TITLE.search(title) or numbers_after(DISCOUNT_WORDS, title):
                    mend = "Put each setting on a line of its own, as in 'discount: 0.9'."
                    raise self.sheet.error(row, f"the title {quoted(title)} seems to hold a setting. {mend}")
                continue
            word = _SETTINGS[word]
            if word == "terminal":
                column = self.columns["next"]
                reached = {self.sheet.cell(below, column) for below in range(self.header + 1, len(self.sheet.rows))}
                for state in split_labels(",".join(values), "[,;]"):
                    if state not in reached:
                        hint = suggestion(state, reached) or " A terminal's value goes in a row: goal,terminal,,,1."
                        raise self.sheet.error(row, f"no row leads to the terminal state {quoted(state)}.{hint}")
                    self._set(row, word, state, "")
            elif word == "start":
                self._set(row, word, ",".join(values), "")
            else:
                self._set(row, word, "", ",".join(values).replace(",", "."))
                self._number_rows[self.settings[word][""]] = row

    def _cell(self, row: int, name: str) -> str:
        return self.sheet.cell(row, self.columns[name]) if name in self.columns else ""

    def _number(self, row: int, name: str, text: str) -> str:
        self._numbers[text] = self.sheet.number(row, self.columns[name], self._numeric)
        self._number_rows.setdefault(self._numbers[text], row)
        return self._numbers[text]

    def flag(self, row: int) -> bool:
        text = self._cell(row, "terminal")
        if (truth := yes_or_no(text, in_cell=True)) is None:
            raise self.sheet.error(row, f"expected true or false in the terminal column, but found {quoted(text)}.")
        return truth

    def _setting(self, row: int) -> None:
        """Read a row that is no whole transition."""
        state, *others, value = (self._cell(row, name) for name in ("state", "action", "next", "probability", "reward"))
        words = [word.lower() for word in others if word]
        if not words and self.flag(row):
            words = ["terminal"]
        if len(words) == 1 and words[0] in _SETTINGS:
            word = _SETTINGS[words[0]]
            is_number = value and word not in ("objective", "unending")
            self._set(row, word, state, self._number(row, "reward", value) if is_number else value)
        elif not state.startswith("#"):
            missing = next(
                name for name in self.columns if name in ("action", *_REQUIRED) and not self._cell(row, name)
            )
            hint = suggestion(words[0], _SETTINGS) if len(words) == 1 else ""
            hint = hint or (" To end the process in this state, write terminal as its action." if not words else "")
            raise self.sheet.error(row, f"the {missing} column is empty.{hint}")

    def rows(self) -> tuple[list[Row], list[int]]:
        """Return the transitions, and the row of each."""
        sheet, numbers, heading = self.sheet, self._numbers, self.sheet.rows[self.header]
        width = max(self.columns.values()) + 1
        sheet.check_cells(self.header + 1, self.columns.values(), heading)
        # A column that the table lacks is read from the padding.
        pick = itemgetter(*(self.columns.get(name, -1) for name in COLUMNS))
        rows: list[Row] = []
        origins, is_chain = [], "action" not in self.columns
        for row in range(self.header + 1, len(sheet.rows)):
            cells = sheet.rows[row]
            state, action, target, p, r = pick(cells + [""] * max(1, width + 1 - len(cells)))
            if not (state and (action or is_chain) and target and p):
                self._setting(row)
            elif cells != heading:
                p = numbers.get(p) or self._number(row, "probability", p)
                r = (numbers.get(r) or self._number(row, "reward", r)) if r else self._no_reward(row)
                rows.append((state, action or CHAIN_ACTION, target, p, r))
                origins.append(row)
        return rows, origins

    def _no_reward(self, row: int) -> str:
        if "reward" in self.columns:
            raise self.sheet.error(row, "the reward column is empty. Write 0 if nothing is paid.")
        return "0"

    def model(self, overrides: ModelSettings) -> MDP:
        self.titles()
        rows, origins = self.rows()
        settings, has_costs = self.settings, "cost" in self.columns
        terminal: Mapping[Label, NumberLike] = {state: value or 0 for state, value in settings["terminal"].items()}
        with placed(self.sheet.source, lambda row: self.sheet.place(origins[row]), self.places.__getitem__):
            objective = objective_of(settings["objective"].get("", "min" if has_costs else "max"))
            if objective == "max" and has_costs:
                raise FormatError("costs are minimised. Head the column 'reward' instead.", self.places["objective"])
            if "terminal" in self.columns:
                kept, terminal = end_at_flags(rows, list(map(self.flag, origins)), (), terminal)
                rows, origins = list(kept.values()), [origins[n] for n in kept]
            states = dict.fromkeys([*map(itemgetter(0), rows), *terminal])
            targets = list(map(itemgetter(2), rows))
            for target in filterfalse(states.__contains__, targets):
                raise dead_end(target, states, targets.index(target), "add a row for it with the action terminal")
            arguments: ModelOptions = {
                "objective": objective,
                "discount": settings["discount"].get(""),
                "unending": settings["unending"].get(""),
                "start": {state: share or 1 for state, share in settings["start"].items()} or None,
                "parameters": settings["parameter"],
                "terminal": terminal,
                **overrides,
            }
            mdp = spelt_once(MDP(rows, **arguments))
        refuse_prose_in_model(mdp.symbols, self._number_rows, lambda text: self.sheet.place(self._number_rows[text]))
        return mdp


def read_table(sheets: list[Sheet], **overrides: Unpack[ModelSettings]) -> MDP:
    """Read the one sheet that has a table of transitions. `overrides` are arguments of `MDP`."""
    readers, faults = [], []
    for sheet in sheets:
        try:
            readers.append(_TableReader(sheet))
        except FormatError as fault:
            faults.append(fault)
    if not readers:
        raise faults[0]
    reader, *others = readers
    if others:
        raise FormatError(f"{others[0].sheet.source} holds transitions too. Keep one table.", reader.sheet.source)
    return reader.model(overrides)
