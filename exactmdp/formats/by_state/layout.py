"""Which state each entry of a table, a list or a drawn grid is about."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.claims.reading.names import find_pair, find_state
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.brackets import outside, split, unwrapped
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP

_BLANK = re.compile(r"[-.#?_·—░█■]*|wall", re.IGNORECASE)
_PAIRING = r"[:=]|(?<=[\w)]) ?(?:->|→) ?(?=[\w(]\w)"
STATE_HEADINGS = ("state", "states", "s")

Order: TypeAlias = list[int | None]
"""The position of the state that each entry is about; None for a wall."""


class Entry(NamedTuple):
    """A cell of a table, and the row of the text that it stands in."""

    state: int
    action: int | None
    text: str
    row: int
    mark: str | None = None  # what the model's drawing has in this cell


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def names_action(mdp: MDP, state: int, cell: str) -> bool:
    """Tell whether a cell is the very name of an action, as ``-`` may be, and so is not blank."""
    return any(cell == label_text(action) for actions in mdp.structure.actions[state : state + 1] for action in actions)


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


def drawn_states(mdp: MDP) -> Order:
    """Return the state of each cell of the grid, in reading order."""
    return [None if cell is None else mdp.index(cell) for row in (mdp.grid.cells if mdp.grid else ()) for cell in row]


def list_orders(mdp: MDP, count: int) -> list[Order]:
    """Return each order that a plain list may have: the model's, the grid's, or that of the states' numbers."""
    texts, ends = map(label_text, mdp.states), len(mdp.nonterminal)
    numbered = sorted((int(text), k) for k, text in enumerate(texts) if re.fullmatch(r"-?[0-9]{1,18}", text))
    orders: list[Order] = [[*range(len(mdp.states))], drawn_states(mdp), [k for _, k in numbered]]
    orders += [
        [k for k in order if k is not None and k < limit] for order in orders for limit in (ends, len(mdp.states))
    ]
    return [list(order) for order in dict.fromkeys(map(tuple, orders)) if len(order) == count]


def only_order(mdp: MDP, count: int, orders: Sequence[Order], mend: str = "Name the states.") -> Order:
    """Return the order of a list, if there is just one that it may have."""
    if not orders:
        acting = f", {len(mdp.nonterminal):,} of them with actions" if mdp.terminal else ""
        raise ClaimError(f"there are {count:,} entries for {len(mdp.states):,} states{acting}.")
    if len(orders) > 1:
        k, *states = next((k, a, b) for k, (a, b) in enumerate(zip(*orders[:2], strict=True)) if a != b)
        one, other = ("no state" if state is None else quoted(mdp.states[state]) for state in states)
        raise ClaimError(f"entry {k + 1} of the list may be about {one} or about {other}. {mend}")
    return orders[0]


def _rows(text: str) -> list[tuple[int, str]]:
    """Return the rows of a table, each with its line."""
    if text.lstrip()[:1] == "[" and re.fullmatch(r"\[\s*\[.*\]\s*,?\s*\]", text.strip(), re.DOTALL):
        return [(0, unwrapped(row).replace("\n", " ")) for row in split(r",\s*|\s+", unwrapped(text.strip())) if row]
    stripped = text.strip()
    # (1,3) may be a state, but not a whole table of them.
    inner = unwrapped(stripped)
    lines = (text if inner == stripped else text.replace(stripped, stripped[1:-1])).split("\n")
    rows = [(number, line) for number, line in enumerate(lines) if not is_rule(line)]
    if len(rows) == 1 and len(lines) == 1:
        return [(0, row) for row in split(r";| / (?=[^\d(])|\\\\", inner) if row]
    return rows


def _drawn(mdp: MDP, rows: list[tuple[int, list[str]]]) -> list[Entry]:
    assert mdp.grid is not None
    entries = []
    for (line, cells), states, marks in zip(rows, mdp.grid.cells, mdp.grid.drawing, strict=True):
        open_cells = iter(cells)
        for column, (state, mark) in enumerate(zip(states, marks, strict=True), 1):
            cell = next(open_cells) if state is not None or len(cells) == len(states) else ""
            if state is not None:
                entries.append(Entry(mdp.index(state), None, cell, line, mark))
            elif not (is_blank(cell) or cell.lower() in ("nan", "none", "x") or _is_zero(cell)):
                raise ClaimError(
                    f"{quoted(cell)} stands in column {column} where the model has a wall. Is the grid upside down?"
                )
    return entries


def _is_zero(cell: str) -> bool:
    return bool((numeral := read_numeral(cell)) and not numeral.value)


def _fits(mdp: MDP, rows: list[tuple[int, list[str]]]) -> bool:
    """Tell whether rows have the shape of the grid, with or without its walls."""
    drawn = mdp.grid.cells if mdp.grid else ()
    return len(rows) == len(drawn) and all(
        len(cells) == len(states) or (len(cells) == len(states) - states.count(None) and "#" not in cells)
        for (_, cells), states in zip(rows, drawn, strict=True)
    )


def _pairs(text: str) -> list[str]:
    """Split at each comma or semicolon that begins another pair, which a decimal comma does not."""
    first, *rest = split("; ?|, ?", text.rstrip(",; "), keep=True)
    pairs = [first]
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        if all(any(outside(_PAIRING, part)) for part in (pairs[-1], piece)):
            pairs.append(piece)
        else:
            pairs[-1] += separator + piece
    return pairs


def _paired(mdp: MDP, rows: list[tuple[int, str]], by_action: bool) -> list[Entry]:
    entries = []
    for line, row in rows:
        for piece in filter(None, _pairs(row)):
            key, *rest = split(_PAIRING, piece, keep=True)
            if not rest:
                raise ClaimError(f"cannot read {quoted(piece)}. Write entries such as 'state: value'.")
            text = " ".join(rest[1:])
            if not by_action:
                entries.append(Entry(mdp.index(key), None, text, line))
            elif text.startswith("{"):
                state = mdp.index(key)
                for action, *values in (split(_PAIRING, part) for part in _pairs(unwrapped(text))):
                    entries.append(Entry(state, mdp.action_index(state, action), "=".join(values) or action, line))
            else:
                entries.append(Entry(*find_pair(mdp, unwrapped(key)), text, line))
    return entries


def _one_value(cells: list[str]) -> str:
    """Join the words of a formula. The cells ``4.5`` and ``-1`` are two figures, and no difference."""
    if any(read_numeral(one) and read_numeral(other) for one, other in pairwise(cells)):
        raise ClaimError(f"{quoted(' '.join(cells))} is more than one figure. Give each column a heading, such as V_2.")
    return " ".join(cells)


def _by_action(mdp: MDP, rows: list[tuple[int, list[str]]]) -> list[Entry]:
    """Read Q-values with a column for each action, or with a row for each state and action."""
    (_, first), *body = rows
    if find_state(mdp, first[0]) is not None or [cell.lower() for cell in first[1:2]] in (["action"], ["a"]):
        body = rows if find_state(mdp, first[0]) is not None else body
        return [Entry(*find_pair(mdp, ", ".join(cells[:2])), _one_value(cells[2:]), line) for line, cells in body]
    if all(numeral and numeral.unit for numeral in map(read_numeral, first)):
        raise ClaimError("a table of Q-values needs the actions above its columns, and a state before each row.")
    actions = first[1:] if first[0].lower() in (*STATE_HEADINGS, "") else first
    entries = []
    for line, (name, *cells) in body:
        state = mdp.index(name)
        if len(cells) != len(actions):
            raise ClaimError(f"{quoted(name)} has {len(cells)} entries for {len(actions)} actions. Put - for none.")
        pairs = zip(actions, cells, strict=True)
        entries += [Entry(state, mdp.action_index(state, a), cell, line) for a, cell in pairs if not is_blank(cell)]
    return entries


def _unpaired(mdp: MDP, rows: list[tuple[int, list[str]]], arrows: bool) -> list[Entry]:
    if mdp.grid and arrows and len(mdp.grid.cells[0]) > 1:
        spelt = [(line, list(cells[0]) if len(cells) == 1 else cells) for line, cells in rows]
        rows = spelt if _fits(mdp, spelt) else rows
    if len(rows) > 1 and rows[0][1][0].lower() in STATE_HEADINGS and find_state(mdp, rows[0][1][0]) is None:
        if re.search("[0-9]", header := " ".join(rows[0][1])):
            raise ClaimError(f"the header {quoted(header)} may hold a setting. Put that in the line above it.")
        rows = rows[1:]
    named = all(len(cells) > 1 and find_state(mdp, cells[0]) is not None for _, cells in rows)
    named = named and (len(rows) > 1 or not read_numeral(rows[0][1][0]))
    if _fits(mdp, rows):
        if named and all(len(cells) == 2 for _, cells in rows):
            raise ClaimError("this may be the grid, or states with their values. Write 'state: value'.")
        return _drawn(mdp, rows)
    if len(rows) > 1 and mdp.grid and not named and any(len(cells) > 2 for _, cells in rows):
        height, width = len(mdp.grid.cells), len(mdp.grid.cells[0])
        turned = " It looks transposed." * (len(rows) == width and {len(cells) for _, cells in rows} == {height})
        raise ClaimError(f"the grid has {height} rows of {width} cells, and this table has not.{turned}")
    if named or (len(rows) > 1 and any(len(cells) > 1 for _, cells in rows)):
        joined = ", ".join if arrows else _one_value
        return [Entry(mdp.index(cells[0]), None, joined(cells[1:]), line) for line, cells in rows]
    listed = [(line, cell) for line, cells in rows for cell in cells]
    pairs = zip(only_order(mdp, len(listed), list_orders(mdp, len(listed))), listed, strict=True)
    return [Entry(state, None, cell, line) for state, (line, cell) in pairs if state is not None]


def read_entries(mdp: MDP, text: str, by_action: bool = False, arrows: bool = False) -> list[Entry]:
    """Read ``state: value`` entries, rows of a table, a list in the order of the states, or the grid.

    >>> from exactmdp import load
    >>> [(entry.state, entry.text) for entry in read_entries(load("racing"), "{warm: 2.5, cool: 7/2}")]
    [(1, '2.5'), (0, '7/2')]
    """
    rows = _rows(text)
    if not rows:
        raise ClaimError("the table is empty.")
    if any(len(split(_PAIRING, row)) > 1 for _, row in rows):
        entries = _paired(mdp, rows, by_action)
    else:
        cells = [(line, cells_of(row)) for line, row in rows]
        entries = _by_action(mdp, cells) if by_action else _unpaired(mdp, cells, arrows)
    return [
        entry
        for entry in entries
        if not is_blank(entry.text) or (arrows and names_action(mdp, entry.state, entry.text))
    ]
