"""Rows of cells, as every source of episodes gives them, and the header that may say what the cells mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from exactmdp.english import yes_or_no
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.sheets import NOTES_HEADING, meaning_of
from exactmdp.formats.files.text import Tree
from exactmdp.formats.files.titles import discounts_in
from exactmdp.model.labels import Label
from exactmdp.model.nested import COLUMNS

StepCells = tuple[Label, ...]

_MORE_WORDS = {
    "state": "st s_t obs observation",
    "action": "at a_t",
    "next": "s_t+1 st+1 next_obs next_observation new_state s''",
    "reward": "rt r_t r_t+1 rt+1 r'",
    "next_action": "next_action a' a′ a2 a_t+1 at+1",
    "episode": "episode ep episode_id episode_number trial trajectory run",
    "time": "t time step timestep time_step",
    "done": "done terminal terminated is_terminal",
    "truncated": "truncated",
}
_FIELD_OF = {word: name for name, words in _MORE_WORDS.items() for word in (*COLUMNS.get(name, ()), *words.split())}
_SETTING_IN_TITLE = re.compile(
    r"(?:α|alpha|λ|lambda|ε|epsilon|step.size|learning.rate)\W*[0-9]"
    r"|\b(?:initial(?:ly| \w*-?values?| estimates?)?|starts? (?:at|from))(?: of| are| is)?\W+0*[1-9.]",
    re.IGNORECASE,
)


class Break(IntEnum):
    """What stands before a row."""

    NONE = 0
    BLANK = 1  # an empty line, which may or may not end an episode
    EPISODE = 2


class WrittenSetting(NamedTuple):
    value: Tree
    place: str


@dataclass
class LogRows:
    """Each row is one step, or one whole episode. Equal rows share their cells, to save room."""

    place: Callable[[int], str]
    cells: list[StepCells] = field(default_factory=list)
    breaks: bytearray = field(default_factory=bytearray)
    fields: tuple[str, ...] | None = None  # as a header gives them
    are_steps: bool = False  # each row is written as a tuple, or under a header
    is_list: bool = False  # the rows are the items of a list, in Python or YAML
    from_python: bool = False
    has_arrows: bool = False
    settings: dict[str, WrittenSetting] = field(default_factory=dict)
    number: Callable[[int, int], str] | None = None  # reads the number in a row's cell, as a sheet writes it
    _shared: dict[StepCells, StepCells] = field(default_factory=dict)

    def add(self, cells: StepCells, before: Break) -> None:
        self.cells.append(self._shared.setdefault(cells, cells))
        self.breaks.append(before)

    def error(self, row: int, message: str) -> FormatError:
        return FormatError(message, self.place(row))

    def set(self, name: str, value: Tree, place: str) -> None:
        if self.settings.setdefault(name, WrittenSetting(value, place)).value != value:
            raise FormatError(f"{name.replace('_', '-')} is given twice.", place)


def field_named(word: object) -> str | None:
    """Return the field that a heading stands for, even in LaTeX."""
    return meaning_of(re.sub("[{}$]", "", str(word)).replace("′", "'"), _FIELD_OF)


def header_fields(cells: Sequence[object], place: str) -> list[str | None] | None:
    """Return the field of each column, if a row is a header. Notes and row numbers have none."""
    fields = list(map(field_named, cells))
    unknown = [
        c for c, name in zip(cells, fields, strict=True) if c and not name and not NOTES_HEADING.fullmatch(str(c))
    ]
    known = [name for name in fields if name]
    if "state" not in known or not {"reward", "next"} & {*known} or (unknown and len(known) < 3):
        return None
    if unknown:
        if any(re.fullmatch(r"[-+−]?[0-9.]+", str(cell)) for cell in unknown):  # a step among states such as s and s2
            return None
        hint = suggestion(unknown[0], _MORE_WORDS) or f" The headings are {', '.join(_MORE_WORDS)}."
        raise FormatError(f"the heading {quoted(unknown[0])} is not known.{hint}", place)
    for name in (name for name in known if known.count(name) > 1):
        raise FormatError(f"two columns are headed as the {name}.", place)
    return fields


def is_true(cell: object) -> bool | None:
    """Read a cell that says yes or no; None if it says neither."""
    return yes_or_no(str(cell), in_cell=True)


def under_header(rows: LogRows, header: Sequence[str | None]) -> LogRows:
    """Keep the columns that make a step. Those that number episodes and steps say where episodes begin."""
    kept = [k for k, name in enumerate(header) if name not in (None, "episode", "time", "truncated")]
    episode, time, truncated = (header.index(n) if n in header else None for n in ("episode", "time", "truncated"))
    number = rows.number
    result = LogRows(rows.place, fields=tuple(header[k] or "" for k in kept), are_steps=True, settings=rows.settings)
    result.number = number and (lambda row, column: number(row, kept[column]))
    seen: set[object] = set()
    current, clock, was_cut = None, None, False
    for row, (cells, before) in enumerate(zip(rows.cells, rows.breaks, strict=True)):
        if any(cell != "" for cell in cells[len(header) :]):
            raise rows.error(row, "this row has more cells than the header. Put decimal commas in quotes.")
        cells = (*cells, *[""] * (len(header) - len(cells)))
        begins = was_cut or before == Break.EPISODE
        if episode is not None and cells[episode] not in ("", current):
            if (current := cells[episode]) in seen:
                raise rows.error(
                    row, f"episode {quoted(current)} has ended already. Keep each episode's rows together."
                )
            seen.add(current)
            begins = True
        if time is not None and (now := str(cells[time]).removesuffix(".0")).isdecimal() and len(now) < 19:
            goes_back = clock is not None and int(now) <= clock
            if goes_back and not begins and (episode is not None or int(now) > 1):
                raise rows.error(row, f"step {now} stands after step {clock}. Put the steps in order.")
            clock, begins = int(now), begins or goes_back
        if truncated is not None and is_true(cells[truncated]) is None:
            raise rows.error(row, f"truncated is true or false, not {quoted(cells[truncated])}.")
        was_cut = truncated is not None and bool(is_true(cells[truncated]))
        soft = Break(before) if episode is None else Break.NONE
        result.add(tuple([cells[k] for k in kept]), Break.EPISODE if begins else soft)
    return result


def refuse_setting_in_title(title: str, place: str) -> None:
    if discounts_in(title) or _SETTING_IN_TITLE.search(title):
        raise FormatError(
            "this title seems to give a setting. Write each on a line of its own, as 'discount: 0.9'.", place
        )
