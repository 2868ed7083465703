"""From text, sheets, YAML and Python lists to rows of cells. What the cells mean is settled later."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from exactmdp.errors import FormatError, LimitError, quoted, suggestion
from exactmdp.formats.by_state.layout import is_rule
from exactmdp.formats.episodes.settings import SETTINGS, setting_named
from exactmdp.formats.files.limits import MAX_ROWS
from exactmdp.formats.files.sheets import MAX_TITLE_ROWS, NOTES_HEADING, Sheet, header_word
from exactmdp.formats.files.titles import discounts_in
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.frozen import is_pandas
from exactmdp.model.nested import COLUMNS

Cells = tuple[Any, ...]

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
_HEADING = re.compile(
    r"(?:episode|ep\.?|trajectory|trial|rollout|τ)[ _]*(?:#?[0-9₀-₉]+\s*(?:[:.)=,]|$|(?=\s))|:)\s*", re.I
)
_BULLET = re.compile(r"(?:[-*•]|\(?[0-9]{1,6}[.):])\s+(?=[^\s,;])")
_SETTING = re.compile(r"([^\W\d][\w -]{0,24}?)\s*[:=]\s*(.*)")
_ARROW = r"\s*(?:-{1,2}>|=>|[→⟶⇒⇝])\s*"
_NESTED = re.compile(r'[(\[{"]')


class Break(IntEnum):
    """What stands before a row."""

    NONE = 0
    BLANK = 1  # an empty line, which may or may not end an episode
    EPISODE = 2


class WrittenSetting(NamedTuple):
    value: Any
    place: str


@dataclass
class Rows:
    """Each row is one step, or one whole episode. Equal rows share their cells, to save room."""

    place: Callable[[int], str]
    cells: list[Cells] = field(default_factory=list)
    breaks: bytearray = field(default_factory=bytearray)
    fields: tuple[str, ...] | None = None  # as a header gives them
    are_steps: bool = False  # each row is written as a tuple, or under a header
    is_list: bool = False  # the rows are the items of a list, in Python or YAML
    from_python: bool = False
    has_arrows: bool = False
    settings: dict[str, WrittenSetting] = field(default_factory=dict)
    number: Callable[[int, int], Any] | None = None  # reads the number in a row's cell, as a sheet writes it
    _shared: dict[Cells, Cells] = field(default_factory=dict)

    def add(self, cells: Cells, before: Break) -> None:
        self.cells.append(self._shared.setdefault(cells, cells))
        self.breaks.append(before)

    def error(self, row: int, message: str) -> FormatError:
        return FormatError(message, self.place(row))

    def set(self, name: str, value: object, place: str) -> None:
        if self.settings.setdefault(name, WrittenSetting(value, place)).value != value:
            raise FormatError(f"{name.replace('_', '-')} is given twice.", place)


def field_named(word: object) -> str | None:
    """Return the field that a heading stands for, which may explain itself in brackets."""
    text = re.sub("[{}$]", "", str(word)).replace("′", "'")
    return _FIELD_OF.get(header_word(text)) or _FIELD_OF.get(header_word(text.partition("(")[0]))


def _header(cells: Sequence[object], place: str) -> list[str | None] | None:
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
    word = str(cell).lower()
    return True if word in ("true", "yes", "1", "1.0") else False if word in ("false", "no", "0", "0.0", "") else None


def _under_header(rows: Rows, header: Sequence[str | None]) -> Rows:
    """Keep the columns that make a step. Those that number episodes and steps say where episodes begin."""
    kept = [k for k, name in enumerate(header) if name not in (None, "episode", "time", "truncated")]
    episode, time, truncated = (header.index(n) if n in header else None for n in ("episode", "time", "truncated"))
    number = rows.number
    result = Rows(rows.place, fields=tuple(header[k] or "" for k in kept), are_steps=True, settings=rows.settings)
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
        if time is not None and str(cells[time]).isdecimal() and len(str(cells[time])) < 19:
            goes_back = clock is not None and int(cells[time]) <= clock
            if goes_back and not begins and (episode is not None or int(cells[time]) > 1):
                raise rows.error(row, f"step {cells[time]} stands after step {clock}. Put the steps in order.")
            clock, begins = int(cells[time]), begins or goes_back
        was_cut = truncated is not None and bool(is_true(cells[truncated]))
        soft = Break(before) if episode is None else Break.NONE
        result.add(tuple([cells[k] for k in kept]), Break.EPISODE if begins else soft)
    return result


def _refuse_setting_in_title(title: str, place: str) -> None:
    if discounts_in(title) or re.search(r"(?i)(?:α|alpha|λ|lambda|step.size|learning.rate)\W*[0-9]", title):
        raise FormatError(
            "this title seems to give a setting. Write each on a line of its own, as 'discount: 0.9'.", place
        )


# Text


def _cell(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    return re.sub(r"\s*,\s*", ",", text) if text[:1] == "(" else text


def _cut(pattern: str, text: str) -> list[str]:
    return split(pattern, text) if _NESTED.search(text) else re.split(pattern, text)


def _cells_in(text: str) -> Cells:
    """Split one row at its tabs, bars or semicolons; or else at its commas and arrows; or else at its spaces."""
    for pattern in "\t", r"[|;&]", f",|{_ARROW}", " +":
        if len(cells := _cut(pattern, text.strip(" |"))) > 1:
            break
    cells = list(map(_cell, cells))
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cells)


def _tuples_in(text: str) -> list[Cells] | None:
    """Return the steps of a line such as ``(A, go, B, 0), (B, go, x, 1)``, if it holds nothing else."""
    parts = [part for part in split(rf"[,;\s]|{_ARROW}", text) if part]
    if not parts or any(unwrapped(part, "([") == part for part in parts):
        return None
    if len(parts) == 1 and (inner := _tuples_in(unwrapped(parts[0], "(["))):
        return inner
    steps = [_cells_in(unwrapped(part, "([")) for part in parts]
    are_cells_of_grid = all(len(step) == 2 and all(map(str.isdecimal, step)) for step in steps)
    return None if are_cells_of_grid else steps


def _with_rewards_apart(cells: Cells) -> Cells:
    """Read ``A + 3 → B - 4 → end``, in which each state has its reward beside it."""
    pairs = [re.fullmatch(r"([^\W\d]\w*|\(.*\)) ?([-+−]) ?([0-9./]+)", cell) for cell in cells]
    if len(cells) < 2 or not all(pairs[:-1]):
        return cells
    parts = ((pair[1], pair[2] + pair[3]) if pair else (cell,) for cell, pair in zip(cells, pairs, strict=True))
    return tuple(cell for part in parts for cell in part)


class Line(NamedTuple):
    rows: list[Cells]
    is_heading: bool
    are_tuples: bool
    has_arrows: bool
    goes_on: bool  # it ends in a comma or an arrow


@lru_cache(maxsize=65536)
def read_line(text: str) -> Line:
    """Read a line of steps.

    >>> read_line("Episode 2: A, 0, B, 0; B, 1").rows
    [('A', '0', 'B', '0'), ('B', '1')]
    """
    if re.search(r"[(\[]{10}", text.replace(" ", "")):
        raise LimitError("brackets nest deeper than 9, which is the limit.")
    text = text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
    if heading := _HEADING.match(text):
        text = text[heading.end() :]
    text = text.translate({ord("⟨"): "(", ord("⟩"): ")"}).removesuffix("\\\\")
    text = re.sub(r"(?<![-=])<([^<>]*,[^<>]*)>", r"(\1)", text).removesuffix(".").strip()
    arrows, goes_on = bool(re.search(_ARROW, text)), bool(re.search(rf"(?:,|{_ARROW})$", text))
    if steps := _tuples_in(text) if text[:1] in "([" else None:
        return Line(steps, bool(heading), True, False, goes_on)
    parts = _cut(";", text)
    is_list_of_rows = len(parts) > 1 and len(_cut(f",|{_ARROW}", parts[0])) > 1
    rows = [_cells_in(part) for part in (parts if is_list_of_rows else [text]) if part.strip()]
    rows = [_with_rewards_apart(row) for row in rows] if arrows else rows
    return Line([row for row in rows if row], bool(heading), False, arrows, goes_on)


def _take_setting(rows: Rows, text: str, place: str) -> bool:
    """Keep a line such as ``terminal: x``, if it is one."""
    if not (line := _SETTING.fullmatch(text)) or _HEADING.match(text):
        return False
    if line[1].lower() == "episodes" and not line[2]:
        return True
    if name := setting_named(line[1]):
        rows.set(name, line[2].strip(), place)
    elif hint := suggestion(line[1], SETTINGS):
        raise FormatError(f"{quoted(line[1])} is not a setting.{hint}", place)
    return bool(name)


def rows_in_text(text: str, source: str | None, place: Callable[[int], str] | None = None) -> Rows:
    """Read episodes as they are typed. `place` gives that of a line, if the text is a part of something else."""
    if text.count("\n") > MAX_ROWS:
        raise LimitError(f"there are more than {MAX_ROWS:,} lines, which is the limit.", source)
    place_of = place or (lambda number: f"{source}:{number}" if source else f"line {number}")
    numbers: list[int] = []
    rows, header = Rows(lambda row: place_of(numbers[row]), are_steps=True), None
    has_separators = bool(re.search(rf"(?m)^[^#:=\n]*(?:[,;\t|&]|{_ARROW})|^\w+ ?[0-9]*:.*,", text))
    has_headings, before, goes_on = False, Break.NONE, False
    for number, written in enumerate(text.split("\n"), 1):
        content = (re.sub(r"(?:^|\s)#(?![0-9]).*", "", written) if "#" in written else written).strip(" \r\xa0")
        if not content.strip(",;\t ") or (content[0] in "-|+=:" and is_rule(content)):
            before = max(before, Break.BLANK if "#" not in written else Break.NONE)
            continue
        if (":" in content or "=" in content) and _take_setting(rows, content, place_of(number)):
            continue
        try:
            line = read_line(content)
        except LimitError as error:
            raise error.at(place_of(number)) from None
        if line.is_heading:
            has_headings, before = True, Break.EPISODE
        if not line.rows:
            continue
        if not numbers or (header and len(line.rows) == 1 and field_named(line.rows[0][0])):
            if len(line.rows) == 1 and (found := _header(line.rows[0], place_of(number))):
                if numbers and found != header:
                    raise FormatError("this header differs from the first.", place_of(number))
                header = found
                continue
            is_words = has_separators and not re.search(rf"[,;\t|&]|{_ARROW}", content)
            if not numbers and not line.is_heading and (is_words or len(line.rows[0]) == 1):
                _refuse_setting_in_title(content, place_of(number))
                continue
        if line.are_tuples and len(line.rows) > 1 and not has_headings and not goes_on:
            before = max(before, Break.BLANK)
        for cells in line.rows:
            rows.add(cells, before)
            numbers.append(number)
            before = Break.NONE
        if line.are_tuples and len(line.rows) > 1 and not has_headings and not line.goes_on:
            before = Break.BLANK
        goes_on = line.goes_on
        rows.are_steps &= line.are_tuples
        rows.has_arrows |= line.has_arrows
    return _under_header(rows, header) if header else rows


# Sheets


def rows_in_sheet(sheet: Sheet) -> Rows:
    """Read a row for each step, or for each episode, below any titles, settings and header."""
    kept: list[int] = []
    rows, header, before = Rows(lambda row: sheet.place(kept[row])), None, Break.NONE
    tops = enumerate(sheet.rows[:MAX_TITLE_ROWS])
    top = next((row for row, cells in tops if _header(cells, sheet.place(row))), None)
    margin = 0 if top is not None else min(next(k for k, cell in enumerate(cells) if cell) for cells in sheet.rows)
    rows.number = lambda row, column: sheet.number(kept[row], column + margin)
    for row, cells in enumerate(sheet.rows):
        if row == top or (header and cells == sheet.rows[top or 0]):
            header = _header(cells, sheet.place(row))
            continue
        if row and sheet.lines[row] > sheet.lines[row - 1] + 1:
            before = max(before, Break.BLANK)
        is_lone = not any(cells[margin + 1 :])
        if is_lone and _HEADING.fullmatch(cells[margin]):
            before = Break.EPISODE
            continue
        if not kept and (header is None or is_lone):
            first, *rest = filter(None, cells)
            joint = ": " if setting_named(first.rstrip(":= ")) and rest else ", "
            text = (first.rstrip(":= ") if joint == ": " else first) + (joint + ", ".join(rest) if rest else "")
            if _take_setting(rows, text, sheet.place(row)):
                continue
            if header is None and (top is not None or is_lone):
                _refuse_setting_in_title(" ".join(cells), sheet.place(row))
                continue
        width = len(cells)
        while not cells[width - 1]:
            width -= 1
        rows.add(tuple(cells[margin:width]), before)
        kept.append(row)
        before = Break.NONE
    return _under_header(rows, header) if header else rows


# Lists, from Python or YAML


def _is_list(item: object) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _label(cell: Any, as_text: bool, depth: int = 0) -> Any:
    """Return a cell in a form that can be a label."""
    if _is_list(cell):
        if depth > 9:
            raise LimitError("lists nest deeper than 9, which is the limit.")
        parts = tuple(_label(part, as_text, depth + 1) for part in cell)
        return f"({','.join(parts)})" if as_text else parts
    if isinstance(cell, Mapping | set):
        raise FormatError(f"{quoted(cell)} is no state, action or reward.")
    if cell is None or cell != cell:  # pandas has NaN for an empty cell
        return ""
    if as_text:
        return _cell(str(cell))
    return cell.item() if getattr(getattr(cell, "dtype", None), "kind", "f") != "f" else cell


def _is_line(item: object) -> bool:
    return isinstance(item, str) and len(read_line(item.strip()).rows[:1] and read_line(item.strip()).rows[0]) > 2


def _is_episode(item: Any) -> bool:
    """Tell a list of steps from a list of cells."""
    return _is_list(item) and all(_is_list(part) or isinstance(part, Mapping) or _is_line(part) for part in item)


def rows_in_lists(data: Any, place: Callable[[tuple[int, ...]], str], as_text: bool) -> Rows:
    """Read a list of steps, of episodes, or of lines. `place` gives that of an item, from its positions."""
    paths: list[tuple[int, ...]] = []
    rows = Rows(lambda row: place(paths[row]), are_steps=True, is_list=True, from_python=not as_text)
    keys: list[Any] | None = None
    if is_pandas(data, 2):
        keys, data = list(data.columns), list(data.itertuples(index=False, name=None))

    def take(item: Any, path: tuple[int, ...], before: Break) -> None:
        nonlocal keys
        if isinstance(item, Mapping):
            keys = keys or list(item)
            if set(item) != set(keys):
                raise FormatError("this step has other keys than the first.", place(path))
            item = [item[key] for key in keys]
        if isinstance(item, str):
            line = read_line(item.strip())
            found, before = line.rows, Break.EPISODE if len(line.rows) > 1 and len(path) == 1 else before
            rows.are_steps, rows.from_python = rows.are_steps and line.are_tuples, False
            rows.has_arrows |= line.has_arrows
        elif _is_list(item):
            found = [
                tuple([c if type(c) is int or (type(c) is str and not as_text) else _label(c, as_text) for c in item])
            ]
            rows.are_steps &= isinstance(item, tuple) or len(path) > 1
        else:
            raise FormatError(
                f"expected a step, such as (state, action, next, reward), not {quoted(item)}.", place(path)
            )
        for position, cells in enumerate(found):
            rows.add(cells, Break.NONE if position else before)
            paths.append(path)

    items = list(data)
    if items and not any(
        _is_list(item) or isinstance(item, Mapping) or "," in str(item) or _is_line(item) for item in items[:2]
    ):
        items = [items]  # the cells of one episode
    for number, item in enumerate(items):
        if isinstance(item, Mapping) and len(item) == 1 and _HEADING.fullmatch(f"{next(iter(item))}:"):
            item = next(iter(item.values()))
        is_episode = (
            _is_episode(item) if as_text or not isinstance(item, tuple) or not item else all(map(_is_list, item))
        )
        for position, step in enumerate(item if is_episode else [item]):
            first = is_episode and not position
            take(step, (number, position) if is_episode else (number,), Break.EPISODE if first else Break.NONE)
    if keys is None:
        return rows
    if (header := _header(keys, place((0,)))) is None:
        raise FormatError(f"the steps need a state, and a reward or a next state; they have {quoted(keys)}.")
    return _under_header(rows, header)


def python_place(path: Iterable[int]) -> str:
    return "episodes" + "".join(f"[{position}]" for position in path)
