"""Rows of cells from episodes as they are typed."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from exactmdp.errors import FormatError, LimitError, quoted, suggestion
from exactmdp.formats.by_state.layout import is_rule
from exactmdp.formats.episodes.rows import (
    Break,
    LogRows,
    field_named,
    header_fields,
    refuse_setting_in_title,
    under_header,
)
from exactmdp.formats.episodes.settings import SETTINGS, setting_named
from exactmdp.formats.files.limits import MAX_ROWS
from exactmdp.formats.files.sheet_files import FENCE
from exactmdp.formats.files.sheets import trimmed
from exactmdp.model.brackets import split, unwrapped

EPISODE_HEADING = re.compile(
    r"(?:episode|ep\.?|trajectory|trial|rollout|τ)[ _]*(?:#?[0-9₀-₉]+\s*(?:[:.)=,]|$|(?=\s))|:)\s*", re.I
)
_BULLET = re.compile(r"(?:[-*•]|\(?[0-9]{1,6}[.):])\s+(?=[^\s,;])")
_SETTING = re.compile(r"([^\W\d][\w -]{0,24}?)\s*[:=]\s*(.*)")
_ARROW = r"\s*(?:-{1,2}>|=>|[→⟶⇒⇝])\s*"
_LABELLED_ARROW = re.compile(r"--(?=[^>]{0,80}\w)([^>]{1,80}?)--?>")  # as in A --up, 1--> B
_PLAIN = str.maketrans("⟨⟩（）〈〉，\xa0\u202f", "()()(),  ")
_NESTED = re.compile(r'[(\[{"]')

_Words = tuple[str, ...]


def plain_cell(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    return re.sub(r"\s*,\s*", ",", text) if text[:1] == "(" else text


def _cut(pattern: str, text: str) -> list[str]:
    return split(pattern, text) if _NESTED.search(text) else re.split(pattern, text)


def _cells_in(text: str) -> _Words:
    """Split one row at its tabs, bars or semicolons; or else at its commas and arrows; or else at its spaces."""
    for pattern in "\t", r"[|;&]", f",|{_ARROW}", " +":
        if len(cells := _cut(pattern, text.strip(" |"))) > 1:
            break
    return tuple(trimmed(list(map(plain_cell, cells))))


def _tuples_in(text: str) -> list[_Words] | None:
    """Return the steps of a line such as ``(A, go, B, 0), (B, go, x, 1)``, if it holds nothing else."""
    parts = [part for part in split(rf"[,;\s]|{_ARROW}", text) if part]
    if not parts or any(unwrapped(part, "([") == part for part in parts):
        return None
    if len(parts) == 1 and (inner := _tuples_in(unwrapped(parts[0], "(["))):
        return inner
    steps = [_cells_in(unwrapped(part, "([")) for part in parts]
    are_cells_of_grid = all(len(step) == 2 and all(map(str.isdecimal, step)) for step in steps)
    return None if are_cells_of_grid else steps


def _with_rewards_apart(cells: _Words) -> _Words:
    """Read ``A + 3 → B - 4 → end``, in which each state has its reward beside it."""
    pairs = [re.fullmatch(r"([^\W\d]\w*|\(.*\)) ?([-+−]) ?([0-9./]+)", cell) for cell in cells]
    if len(cells) < 2 or not all(pairs[:-1]):
        return cells
    parts = ((pair[1], pair[2] + pair[3]) if pair else (cell,) for cell, pair in zip(cells, pairs, strict=True))
    return tuple(cell for part in parts for cell in part)


class TypedLine(NamedTuple):
    rows: list[_Words]
    is_heading: bool
    are_tuples: bool
    has_arrows: bool
    goes_on: bool  # it ends in a comma or an arrow


@lru_cache(maxsize=65536)
def read_line(text: str) -> TypedLine:
    """Read a line of steps.

    >>> read_line("Episode 2: A, 0, B, 0; B, 1").rows
    [('A', '0', 'B', '0'), ('B', '1')]
    """
    text = text.translate(_PLAIN)
    if re.search(r"[(\[]{10}", text.replace(" ", "")):
        raise LimitError("brackets nest deeper than 9, which is the limit.")
    text = text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
    if heading := EPISODE_HEADING.match(text):
        text = text[heading.end() :]
    text = text.removesuffix("\\\\")
    text = _LABELLED_ARROW.sub(r", \1, ", text)
    text = re.sub(r"(?<![-=])<([^<>]*,[^<>]*)>", r"(\1)", text).removesuffix(".").strip()
    arrows, goes_on = bool(re.search(_ARROW, text)), bool(re.search(rf"(?:,|{_ARROW})$", text))
    if steps := _tuples_in(text) if text[:1] in "([" else None:
        return TypedLine(steps, bool(heading), True, False, goes_on)
    parts = _cut(";", text)
    is_list_of_rows = len(parts) > 1 and len(_cut(f",|{_ARROW}", parts[0])) > 1
    rows = [_cells_in(part) for part in (parts if is_list_of_rows else [text]) if part.strip()]
    rows = [_with_rewards_apart(row) for row in rows] if arrows else rows
    return TypedLine([row for row in rows if row], bool(heading), False, arrows, goes_on)


def _named_cells(steps: list[_Words], place: str) -> tuple[list[str | None], list[_Words]] | None:
    """Return the header and the cells of steps such as ``(s=A, a=go, r=2, s'=B)``, if that is how they are written."""
    parts = [[cell.partition("=") for cell in step] for step in steps]
    if not all(sign for step in parts for _, sign, _ in step):
        return None
    header, *others = (header_fields([name.strip() for name, _, _ in step], place) for step in parts)
    if any(other != header for other in others):
        raise FormatError("name the same fields, in the same order, in every step.", place)
    return (header, [tuple(plain_cell(cell) for _, _, cell in step) for step in parts]) if header else None


def take_setting(rows: LogRows, text: str, place: str) -> bool:
    """Keep a line such as ``terminal: x``, if it is one."""
    if not (line := _SETTING.fullmatch(text)) or EPISODE_HEADING.match(text):
        return False
    if line[1].lower() == "episodes" and not line[2]:
        return True
    if name := setting_named(line[1]):
        rows.set(name, line[2].strip(), place)
    elif hint := suggestion(line[1], SETTINGS):
        raise FormatError(f"{quoted(line[1])} is not a setting.{hint}", place)
    return bool(name)


def rows_in_text(text: str, source: str | None, place: Callable[[int], str] | None = None) -> LogRows:
    """Read episodes as they are typed. `place` gives that of a line, if the text is a part of something else."""
    if text.count("\n") > MAX_ROWS:
        raise LimitError(f"there are more than {MAX_ROWS:,} lines, which is the limit.", source)
    place_of = place or (lambda number: f"{source}:{number}" if source else f"line {number}")
    numbers: list[int] = []
    rows, header = LogRows(lambda row: place_of(numbers[row]), are_steps=True), None
    has_separators = bool(re.search(rf"(?m)^[^#:=\n]*(?:[,;\t|&]|{_ARROW})|^\w+ ?[0-9]*:.*,", text))
    has_headings, before, goes_on = False, Break.NONE, False
    for number, written in enumerate(text.split("\n"), 1):
        content = (re.sub(r"(?:^|\s)#(?![0-9]).*", "", written) if "#" in written else written).strip(" \r\xa0")
        if not content.strip(",;\t ") or (content[0] in "-|+=:" and is_rule(content)) or FENCE.fullmatch(content):
            before = max(before, Break.BLANK if "#" not in written else Break.NONE)
            continue
        if (":" in content or "=" in content) and take_setting(rows, content, place_of(number)):
            continue
        try:
            line = read_line(content)
        except LimitError as error:
            raise error.at(place_of(number)) from None
        if line.is_heading:
            has_headings, before = True, Break.EPISODE
        if not line.rows:
            continue
        if "=" in content and (named := _named_cells(line.rows, place_of(number))):
            if numbers and named[0] != header:
                raise FormatError("name the same fields, in the same order, in every step.", place_of(number))
            header, line = named[0], line._replace(rows=named[1])
        elif not numbers or (header and len(line.rows) == 1 and field_named(line.rows[0][0])):
            if len(line.rows) == 1 and (found := header_fields(line.rows[0], place_of(number))):
                if numbers and found != header:
                    raise FormatError("this header differs from the first.", place_of(number))
                header = found
                continue
            is_words = has_separators and not re.search(rf"[,;\t|&]|{_ARROW}", content)
            if not numbers and not line.is_heading and (is_words or len(line.rows[0]) == 1):
                refuse_setting_in_title(content, place_of(number))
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
    return under_header(rows, header) if header else rows
