"""A grid's drawing as text: the marks of its cells, and the thin walls between them.

Dashes on a line between two rows are a thin wall, and in a drawing that has a line of dashes so is a bar between two
cells. Without such a line, or where every cell has bars beside it, bars only part the cells, as spaces do.
"""

import re
from collections.abc import Collection, Container, Iterable
from itertools import pairwise
from typing import Self, TypeAlias

from exactmdp.errors import LimitError, ModelError
from exactmdp.model.labels import Label, label_text

WALL, OPEN, START = "#", ".", "S"
MAX_GRID_CELLS = 400_000

Place: TypeAlias = tuple[int, int]
"""A row and a column, from 0 at the top left."""

ThinWall: TypeAlias = tuple[Place, Place]
"""The two cells that a thin wall parts, in reading order."""

DrawingLike: TypeAlias = str | Iterable[Iterable[Label]]

_Span: TypeAlias = tuple[int, int]  # where a mark starts and ends in its line
_RULE = re.compile(r"[-+:|\s─-╋]*")
_DASHES = re.compile(r"[-─━]+")
_MARK = re.compile(r"[^\s|│┃]+")


class Drawing(tuple[tuple[str, ...], ...]):
    """The marks of the cells, by rows from the top, and the thin `walls` that were drawn among them."""

    walls: frozenset[ThinWall]
    has_idle_bars: bool  # bars between only some of the cells, which might be taken for walls and are none

    def __new__(cls, rows: Iterable[Iterable[str]], walls: Iterable[ThinWall] = (), idle_bars: bool = False) -> Self:
        drawing = super().__new__(cls, map(tuple, rows))
        drawing.walls, drawing.has_idle_bars = frozenset(walls), idle_bars
        return drawing


def read_drawing(drawing: DrawingLike, listed: Collection[str] = (), named: bool = False) -> Drawing:
    """Split a drawing into marks: at spaces or bars, or into characters if it has none and no signed number.

    A line of dashes is a row of cells only if they are among the `listed` marks, or in one column of `named` cells.

    >>> drawing = read_drawing("S | .  .\\n      --\\n.   .  1")
    >>> drawing, sorted(drawing.walls)
    ((('S', '.', '.'), ('.', '.', '1')), [((0, 0), (0, 1)), ((0, 2), (1, 2))])
    """
    if isinstance(drawing, Drawing):
        return drawing
    given = [line for line in drawing.splitlines() if line.strip()] if isinstance(drawing, str) else list(drawing)
    if named and all(isinstance(line, str) and len(_MARK.findall(line)) == 1 for line in given):
        listed = {*listed, "-", "--"}
    lines: list[str | list[str]] = []
    rules: dict[int, list[str]] = {}  # by the number of rows above them
    for line in given:
        if not isinstance(line, str):
            lines.append([*map(label_text, line)])
        elif _is_rule(line, listed):
            rules.setdefault(len(lines), []).append(line.expandtabs())
        else:
            lines.append(line.expandtabs())
    rows = [_MARK.findall(line) if isinstance(line, str) else line for line in lines]
    words = [row[0] for line, row in zip(lines, rows, strict=True) if isinstance(line, str) and len(row) == 1]
    tight = len(words) == len(rows) and len(set(map(len, words))) == 1 and not re.search("[-+−]", "".join(words))
    if tight:
        rows = [list(word[: MAX_GRID_CELLS + 1]) for word in words[: MAX_GRID_CELLS + 1]]
    _check_shape(rows)
    texts = [line if isinstance(line, str) else "" for line in lines]
    if not rules and not re.search("[|│┃]", "".join(texts)):
        return Drawing(rows)
    marks = re.compile(_MARK.pattern.removesuffix("+")) if tight else _MARK
    walls = _thin_walls(texts, [[m.span() for m in marks.finditer(text)] for text in texts], rules)
    if rules or re.search("[│┃]", "".join(texts)):
        return Drawing(rows, walls)
    return Drawing(rows, idle_bars=bool(walls))


def _is_rule(line: str, listed: Container[str]) -> bool:
    """Tell a line of walls and corners from a row of cells that are marked with such signs, as ``+ -`` is."""
    marks = _MARK.findall(line)
    if not _RULE.fullmatch(line) or any(mark in listed for mark in marks):
        return False
    if set("".join(marks)) == {":"}:
        return False
    return not (set(marks) <= set("+-:") and set(marks) & set("+:") and len(set(marks)) == len(marks))


def _check_shape(rows: list[list[str]]) -> None:
    if sum(map(len, rows)) > MAX_GRID_CELLS:
        raise LimitError(f"the grid has more than {MAX_GRID_CELLS:,} cells, which is the limit.")
    if not any(mark != WALL for row in rows for mark in row):
        raise ModelError("it has no cells.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ModelError(
                f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}. Put spaces between cells."
            )


def _thin_walls(texts: list[str], spans: list[list[_Span]], rules: dict[int, list[str]]) -> set[ThinWall]:
    gaps = {
        ((row, column), (row, column + 1)): bool(texts[row][end:start].strip())
        for row, cells in enumerate(spans)
        for column, ((_, end), (start, _)) in enumerate(pairwise(cells))
    }
    is_table = bool(gaps) and all(gaps.values())
    walls = set() if is_table else {wall for wall, barred in gaps.items() if barred}
    for below, lines in rules.items():
        if not 0 < below < len(texts):
            continue  # the frame
        for line in lines:
            dashes = [match.span() for match in _DASHES.finditer(line)]
            columns = _covered(dashes, spans[below - 1])
            if is_table and len(spans[below]) in (len(dashes), len(columns or ())):
                continue  # a rule of the table
            if columns is None or columns != _covered(dashes, spans[below]):
                raise ModelError(
                    f"it is not clear which cells the dashes below row {below} part. "
                    "Line up the cells of the two rows, with the dashes between them."
                )
            walls.update(((below - 1, column), (below, column)) for column in columns)
    return walls


def _covered(dashes: list[_Span], cells: list[_Span]) -> set[int] | None:
    """Return the columns that runs of dashes stand in line with; None if some run misses them all."""
    column_at = {k: column for column, span in enumerate(cells) for k in range(*span)}
    runs = [{column_at[k] for k in range(*run) if k in column_at} for run in dashes]
    return set().union(*runs) if all(runs) else None


def drawing_lines(drawing: Drawing) -> list[str]:
    """Write a drawing with its cells lined up, as `read_drawing` reads it."""
    width = max(len(mark) for row in drawing for mark in row)
    gap = "   " if drawing.walls else "  "
    lines = []
    for r, row in enumerate(drawing):
        bars = [" | " if ((r, c), (r, c + 1)) in drawing.walls else gap for c in range(len(row))]
        lines.append("".join(mark.ljust(width) + bar for mark, bar in zip(row, bars, strict=True)).rstrip())
        below = [("-" if ((r, c), (r + 1, c)) in drawing.walls else " ") * width for c in range(len(row))]
        if rule := gap.join(below).rstrip():
            lines.append(rule)
    if drawing.walls and len(lines) == len(drawing):
        lines.insert(0, "-" * max(map(len, lines)))  # the top edge, without which bars are no walls
    return lines
