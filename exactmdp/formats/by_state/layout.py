"""Reading a table by state from text: entries, rows with a state in front, a list, or the model's grid."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, TypeAlias

from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.errors import quoted
from exactmdp.formats.by_state.cells import (
    ARROWS,
    TableCell,
    TableError,
    find_pair,
    is_blank,
    list_orders,
    names_action,
    only_order,
)
from exactmdp.model.brackets import outside, split, unquoted, unwrapped
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import is_action
from exactmdp.model.states import OTHERS, by_position, choosing_states, find_state, has_shape_of_grid

STATE_HEADINGS = ("state", "states", "s")

Content: TypeAlias = Literal["values", "Q-values", "actions", "policy"]
"""What a table holds. A policy differs from claimed actions only in that it may have any mark on a wall."""

_Rows: TypeAlias = list[tuple[int, list[str]]]
"""The cells of each row, with its line in the text."""

# An arrow may also be a move in a drawing, so by itself it makes a pair only between two words.
_SIGN = r"[:=]|(?<=[\w)]) ?(?:->|→) ?(?=[\w(]\w)"
_SEPARATOR = r"[;,\n] ?| / (?=[^\d(])|\\\\"


def read_cells(mdp: MDP, text: str, content: Content) -> list[TableCell]:
    """Return the cells of a table that are not blank.

    >>> from exactmdp import load
    >>> [(cell.state, cell.text) for cell in read_cells(load("racing"), "{warm: 2.5, *: 7/2}", "values")]
    [(1, '2.5'), (0, '7/2')]
    """
    of_actions = content in ("actions", "policy")
    lines = _lines(text)
    drawing = _drawn_actions(mdp, text) if of_actions else None
    if any(_has_pairs(mdp, line, may_be_drawn=bool(drawing)) for _, line in lines):
        others = choosing_states(mdp) if of_actions else list(range(len(mdp.nonterminal)))
        cells = _paired_q_cells(mdp, lines) if content == "Q-values" else _paired_cells(mdp, lines, others)
    elif rows := drawing or _rows(text):
        cells = _by_action(mdp, rows) if content == "Q-values" else _by_layout(mdp, rows, content)
    else:
        raise TableError("the table is empty.")
    cells = [c for c in cells if not is_blank(c.text) or (of_actions and names_action(mdp, c.state, c.text))]
    return _drawn_choices(mdp, cells) if of_actions else cells


def _drawn_choices(mdp: MDP, cells: list[TableCell]) -> list[TableCell]:
    """Keep of a drawing only the cells where there is a choice, since it has some mark in the others too."""
    choosing = set(choosing_states(mdp))
    starts = [cell.state for cell in cells if cell.mark is not None and cell.text == "S" and cell.state in choosing]
    if starts and any(re.search(f"[{ARROWS}]", cell.text) for cell in cells):
        raise TableError(f"S in {quoted(mdp.states[starts[0]])} could be the start or south. Draw an arrow there.")
    return [cell for cell in cells if cell.mark is None or cell.state in choosing]


def is_rule(row: str) -> bool:
    """Tell whether a row is a line drawn across a table. Lone dashes are blank cells, which keep their places."""
    return not re.search(r"[^-+|:=─-╿\s]", row) and ("-" not in row or bool(re.search(r"[|]|[-+:]{2}", row)))


def cells_of(row: str) -> list[str]:
    """Split a row at its tabs, bars, semicolons or ampersands; or else at its commas or spaces."""
    row = row.removesuffix("\\\\").strip(" ")
    if "\t" in row and not row.startswith("|"):
        return [cell.strip() for cell in row.split("\t")]
    for separator in r"[|│]", ";", "&", ", +(?=.)":
        if len(cells := split(separator, row.strip("|│"))) > 1:
            return cells
    cells = split(" +", row.strip(" |│,"))
    return cells if len(cells) > 1 else split(",", cells[0])


def _without_brackets(text: str) -> str:
    """Take off the brackets around a whole table, and keep the numbers of its lines."""
    stripped = text.strip()
    return text if unwrapped(stripped) == stripped else text.replace(stripped, stripped[1:-1])


def _lines(text: str) -> list[tuple[int, str]]:
    """Return the lines with their numbers. A line goes on while a bracket is open."""
    text, lines, begin, number = _without_brackets(text), [], 0, 0
    for end in [*(match.start() for match in outside("\n", text)), len(text)]:
        if not is_rule(line := text[begin:end]):
            lines.append((number, line))
        begin, number = end + 1, number + line.count("\n") + 1
    return lines


def _rows(text: str) -> _Rows:
    """Split a table into rows: the inner lists of a matrix, the lines, or the parts of its only line."""
    if text.lstrip()[:1] == "[" and re.fullmatch(r"\[\s*\[.*\]\s*,?\s*\]", text.strip(), re.DOTALL):
        lists = split(r",\s*|\s+", unwrapped(text.strip()))
        return [(0, cells_of(unwrapped(row).replace("\n", " "))) for row in lists if row]
    lines = _without_brackets(text).split("\n")
    if len(lines) == 1 and not is_rule(lines[0]):
        return [(0, cells_of(row)) for row in split(r";| / (?=[^\d(])|\\\\", lines[0]) if row]
    return [(number, cells_of(line)) for number, line in enumerate(lines) if not is_rule(line)]


def _drawn_actions(mdp: MDP, text: str) -> _Rows | None:
    """Return the rows of a drawing of arrows, if they fit the grid. They need no spaces, as in ``>>./^#.``."""
    if mdp.grid is None:
        return None
    rows, width = _rows(text), len(mdp.grid.cells[0])

    def spread(rows: _Rows) -> _Rows:
        return [(line, list(cells[0]) if len(cells) == 1 and width > 1 else cells) for line, cells in rows]

    if _fits_grid(mdp, spread(rows)):
        return spread(rows)
    lines = enumerate(_without_brackets(text).replace("\ufe0f", "").split("\n"))
    parts = [(number, part) for number, line in lines for part in re.split("[/;]", line) if part.strip()]
    tight = spread([(number, re.findall(r"[^|,\s]+", part)) for number, part in parts])
    return tight if not _fits_grid(mdp, rows) and has_shape_of_grid(mdp, [cells for _, cells in tight]) else None


def _fits_grid(mdp: MDP, rows: _Rows) -> bool:
    """Tell whether rows have the shape of the grid, with or without its walls."""
    drawn = mdp.grid.cells if mdp.grid else ()
    return len(rows) == len(drawn) and all(
        len(cells) == len(states) or (len(cells) == len(states) - states.count(None) and "#" not in cells)
        for (_, cells), states in zip(rows, drawn, strict=True)
    )


def _may_stand_on_wall(text: str) -> bool:
    numeral = read_numeral(text)
    return is_blank(text) or text.lower() in ("nan", "none", "x") or (numeral is not None and not numeral.value)


def _drawn(mdp: MDP, rows: _Rows, content: Content) -> list[TableCell]:
    assert mdp.grid is not None
    cells = []
    for (line, texts), states, marks in zip(rows, mdp.grid.cells, mdp.grid.drawing, strict=True):
        remaining = iter(texts)
        for column, (state, mark) in enumerate(zip(states, marks, strict=True), 1):
            text = next(remaining) if state is not None or len(texts) == len(states) else ""
            if state is not None:
                cells.append(TableCell(mdp.index(state), None, text, line, mark))
            elif content != "policy" and text != mark and not _may_stand_on_wall(text):
                raise TableError(
                    f"{quoted(text)} stands in column {column} where the model has a wall. Is the grid upside down?"
                )
    return cells


def _one_value(cells: list[str]) -> str:
    """Join the words of a formula. The cells ``4.5`` and ``-1`` are two figures, and no difference."""
    if any(read_numeral(one) and read_numeral(other) for one, other in pairwise(cells)):
        raise TableError(f"{quoted(' '.join(cells))} is more than one figure. Give each column a heading, such as V_2.")
    return " ".join(cells)


def _by_action(mdp: MDP, rows: _Rows) -> list[TableCell]:
    """Read Q-values with a column for each action, or with a row for each state and action."""
    (_, first), *body = rows
    if find_state(mdp, first[0]) is not None or [cell.lower() for cell in first[1:2]] in (["action"], ["a"]):
        body = rows if find_state(mdp, first[0]) is not None else body
        return [TableCell(*find_pair(mdp, ", ".join(cells[:2])), _one_value(cells[2:]), line) for line, cells in body]
    if all(numeral and numeral.unit for numeral in map(read_numeral, first)):
        raise TableError("a table of Q-values needs the actions above its columns, and a state before each row.")
    actions = first[1:] if first[0].lower() in (*STATE_HEADINGS, "") else first
    entries = []
    for line, (name, *cells) in body:
        state = mdp.index(name)
        if len(cells) != len(actions):
            raise TableError(f"{quoted(name)} has {len(cells)} entries for {len(actions)} actions. Put - for none.")
        pairs = zip(actions, cells, strict=True)
        entries += [TableCell(state, mdp.action_index(state, a), cell, line) for a, cell in pairs if not is_blank(cell)]
    return entries


def _opens_with_state(mdp: MDP, cells: list[str]) -> bool:
    """Tell whether a row is about a state. Before a heading such as ``V``, an ``S`` is not the mark of the start."""
    if (state := find_state(mdp, cells[0])) is None:
        return False
    is_mark = mdp.grid is not None and mdp.states[state] in mdp.grid.marked.get(cells[0], ())
    return not is_mark or any(read_numeral(cell) or is_action(mdp, cell) for cell in cells[1:2])


def _by_layout(mdp: MDP, rows: _Rows, content: Content) -> list[TableCell]:
    """Read rows that are the grid, or each a state with its entry, or together a list in the order of the states."""
    first = rows[0][1]
    has_header = len(rows) > 1 and first[0].lower() in STATE_HEADINGS and not _opens_with_state(mdp, first)
    is_south = content != "values" and first[0].lower() == "s" and _fits_grid(mdp, rows)
    if has_header and not is_south:
        if re.search("[0-9]", header := " ".join(first)):
            raise TableError(f"the header {quoted(header)} may hold a setting. Put that in the line above it.")
        rows = rows[1:]
    named = all(len(cells) > 1 and find_state(mdp, cells[0]) is not None for _, cells in rows)
    named = named and (len(rows) > 1 or not read_numeral(rows[0][1][0]))
    if _fits_grid(mdp, rows):
        if named and all(len(cells) == 2 for _, cells in rows):
            raise TableError("this may be the grid, or states with their values. Write 'state: value'.")
        return _drawn(mdp, rows, content)
    if len(rows) > 1 and mdp.grid and not named and any(len(cells) > 2 for _, cells in rows):
        height, width = len(mdp.grid.cells), len(mdp.grid.cells[0])
        is_turned = len(rows) == width and {len(cells) for _, cells in rows} == {height}
        hint = " It looks transposed." if is_turned else ""
        raise TableError(f"the grid has {height} rows of {width} cells, and this table has not.{hint}")
    if named or (len(rows) > 1 and any(len(cells) > 1 for _, cells in rows)):
        joined = _one_value if content == "values" else ", ".join
        return [TableCell(mdp.index(cells[0]), None, joined(cells[1:]), line) for line, cells in rows]
    listed = [(line, cell) for line, cells in rows for cell in cells]
    pairs = zip(only_order(mdp, len(listed), list_orders(mdp, len(listed))), listed, strict=True)
    return [TableCell(state, None, cell, line) for state, (line, cell) in pairs if state is not None]


# Entries that name their state: cool=fast, warm=slow; {cool: 3,5; *: 0}; cool → fast


def _pair(text: str, is_key: Callable[[str], bool]) -> tuple[str, str] | None:
    """Cut text into a key and a value. A label may hold a sign itself, so a cut after a known key comes first."""
    for sign in "=", "->|→", ":":
        key, *rest = split(sign, text, keep=True)
        if any(rest[1:]) and is_key(unquoted(key)):
            return unquoted(key), " ".join(rest[1:])
    key, *rest = split(_SIGN, text, keep=True)
    return (unquoted(key), " ".join(rest[1:])) if rest else None


def _pairs(text: str, is_key: Callable[[str], bool], example: str) -> Iterator[tuple[str, str]]:
    """Split at each separator that begins another pair, which a decimal comma does not."""
    first, *rest = split(_SEPARATOR, text.strip(",; \n"), keep=True)
    pieces = [first]
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        if _pair(piece, is_key):
            pieces.append(piece)
        elif piece:
            pieces[-1] += separator + piece
    for piece in filter(None, pieces):
        if not (pair := _pair(piece, is_key)):
            raise TableError(f"cannot read {quoted(piece)}. Write entries such as {example}.")
        yield pair[0], unquoted(pair[1].strip())


def _is_state(mdp: MDP, key: str) -> bool:
    return key == OTHERS or find_state(mdp, key) is not None


def _has_pairs(mdp: MDP, row: str, may_be_drawn: bool) -> bool:
    """Tell whether a row of text is made of such entries. In a drawing, ``0 → G`` is three cells."""
    if any(outside(_SIGN, row)):
        return True
    key, *rest = split("->" if may_be_drawn else rf"->|→(?!\s*(?:[{ARROWS},;|/\ufe0f]|v\b|$))", row)
    return any(rest) and _is_state(mdp, unquoted(key))


def is_by_action(text: str) -> bool:
    """Tell whether text is a mapping such as ``{fast: 1/2, slow: 1/2}``, and no set such as ``{fast, slow}``."""
    return text.startswith("{") and bool(re.search(r"[:=]|->|\w ?→", text))


def action_pairs(mdp: MDP, text: str) -> list[tuple[str, str]]:
    """Read ``{action: number, …}``."""
    return list(_pairs(unwrapped(text), lambda key: is_action(mdp, key), "'action: number'"))


def _paired_cells(mdp: MDP, rows: list[tuple[int, str]], others: list[int]) -> list[TableCell]:
    """Read ``state: text`` entries. ``*`` stands for each of the `others` that is not named."""
    named = [
        (key, (text, line))
        for line, row in rows
        for key, text in _pairs(row, lambda key: _is_state(mdp, key), "'state: value'")
    ]
    return [TableCell(state, None, text, line) for state, (text, line) in by_position(mdp, named, others)]


def _paired_q_cells(mdp: MDP, rows: list[tuple[int, str]]) -> list[TableCell]:
    """Read ``state: {action: value}`` and ``(state, action): value`` entries."""
    cells = []
    for line, row in rows:
        for key, text in _pairs(row, lambda key: False, "'state: value'"):
            if text.startswith("{"):
                state = mdp.index(key)
                cells += [
                    TableCell(state, mdp.action_index(state, a), value, line) for a, value in action_pairs(mdp, text)
                ]
            else:
                cells.append(TableCell(*find_pair(mdp, unwrapped(key)), text, line))
    return cells
