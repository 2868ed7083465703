"""A square matrix in a sheet, as pandas, R, NumPy and spreadsheets write it. A row is the state that is left."""

import re
from typing import NamedTuple

from exactmdp.errors import quoted, suggestion
from exactmdp.formats.files.sheets import NOTES_HEADING, header_word
from exactmdp.formats.tables.blocks import SheetBlock, is_number
from exactmdp.model.nested import COLUMNS

TOTAL = re.compile(r"(row |column )?(sum|total|check)s?|Σ", re.IGNORECASE)
_REWARD = re.compile(r"(reward|cost)s?|r|r\(s\)", re.IGNORECASE)
_TURNED = re.compile(r"(to|next)\b.*\b(from|current)\b.*", re.IGNORECASE)


class MatrixCell(NamedTuple):
    """A cell of a matrix that is not empty. `action` is empty unless a column names it."""

    state: str
    action: str
    next: str
    text: str
    row: int


class SheetMatrix(NamedTuple):
    """The `states` in the order of the rows, and the entries. `beside` has a column of rewards, under its heading."""

    block: SheetBlock
    states: list[str]
    entries: list[MatrixCell]
    is_labelled: bool
    corner: str = ""
    beside: tuple[str, list[MatrixCell]] | None = None


class _Layout(NamedTuple):
    head: list[str]  # with an entry for each column, those of the labels too
    body: list[int]
    keys: list[tuple[str, str]]  # the state and the action of each row of the body
    first: int  # the first column of numbers


def _as_in_r(columns: list[str], states: list[str]) -> list[str]:
    """Undo what R does to a heading: 1 becomes V1 or X1, and a space becomes a dot."""
    known = set(states)
    if known <= set(columns):
        return columns
    for prefix in "X", "V":
        mangled = {(prefix if state[:1].isdigit() else "") + re.sub(r"\W", ".", state): state for state in known}
        if len(mangled) == len(known) and mangled.keys() <= set(columns):
            return [mangled.get(column, column) for column in columns]
    folded = {state.casefold(): state for state in known}
    return [folded.get(column.casefold(), column) for column in columns] if len(folded) == len(known) else columns


def _two_keys(block: SheetBlock, head: list[str], rows: list[list[str]]) -> list[tuple[str, str]]:
    """Read two columns of labels, of which one has the states. An empty cell repeats the one above it."""
    columns: list[list[str]] = [[], []]
    for cells in rows:
        for column, cell in zip(columns, [*cells, ""], strict=False):
            column.append(cell or (column[-1] if column else ""))
    fitting = [k for k in (0, 1) if set(columns[k]) <= set(head[2:]) and header_word(head[k]) not in COLUMNS["action"]]
    fitting = [k for k in fitting if set(columns[k]) >= set(head[2:])] or fitting
    if len(fitting) != 1:
        raise block.sheet.error(block.rows[0], "head the two columns of labels 'action' and 'state'.")
    return list(zip(columns[fitting[0]], columns[1 - fitting[0]], strict=True))


def _layout(block: SheetBlock) -> _Layout | None:
    """Find the labels of a matrix; None if the block does not look like one."""
    head, *rows = map(block.cells, block.rows)
    body, width = block.rows[1:], max(map(len, rows), default=0)
    firsts = [cells[0] if cells else "" for cells in rows]
    if head[0] and max(width, len(head)) == len(block.rows) and all(is_number(cell) for cell in head if cell):
        states = list(map(str, range(len(block.rows))))
        return _Layout(states, block.rows, [(state, "") for state in states], 0) if rows else None
    if not rows:
        return None
    if head[0] and width > len(head) and set(firsts) <= set(_as_in_r(head, firsts)):  # R's write.table has no corner
        head = ["", *head]
    elif head[0] and len(rows) == len(head) >= width and all(is_number(x) or not x for x in firsts):
        if any("." in x for x in head) and all(map(is_number, head)):
            return None  # these are all numbers, in a table that is not square
        return _Layout(head, body, [(state, "") for state in head], 0)
    if len(head) > 2 and (not head[1] or header_word(head[1]) in (*COLUMNS["state"][:1], *COLUMNS["action"][:1])):
        seconds = {cells[1] for cells in rows if cells[1:]}
        return _Layout(head, body, _two_keys(block, head, rows), 2) if {*firsts, *seconds} & {*head[2:]} else None
    columns = _as_in_r(head[1:], [first for first in firsts if not TOTAL.fullmatch(first)])
    shared = set(firsts) & set(columns)
    is_matrix = shared and (not head[0] or (2 * len(shared) > len(columns) and head[0] not in firsts + columns))
    return _Layout([head[0], *columns], body, [(first, "") for first in firsts], 1) if is_matrix else None


def read_matrix(block: SheetBlock) -> SheetMatrix | None:
    """Read a block by its labels, if it is a matrix. Sums and notes in its margins are passed over."""
    if not block.rows or not (layout := _layout(block)):
        return None
    head, body, keys, first = layout
    sheet, top = block.sheet, block.rows[0]
    # An empty column may set the rewards or the sums apart.
    headings = [x for k, x in enumerate(head[first:], block.left + first) if x or any(sheet.cell(r, k) for r in body)]
    columns = dict.fromkeys(headings)
    rows = [(row, key) for row, key in zip(body, keys, strict=True) if key[0] in columns or not TOTAL.fullmatch(key[0])]
    states = dict.fromkeys(state for _, (state, _) in rows)
    if len(columns) < len(headings):
        twice = next(label for label in columns if headings.count(label) > 1)
        raise sheet.error(top, f"two columns have the label {quoted(twice)}.")
    beside = next((label for label in columns if label not in states and _REWARD.fullmatch(label)), None)
    for label in columns:
        if label not in states and label != beside and not (TOTAL.fullmatch(label) or NOTES_HEADING.fullmatch(label)):
            hint = (
                suggestion(label, states.keys() - columns.keys()) or " A matrix has a row and a column for each state."
            )
            raise sheet.error(top, f"the column {quoted(label)} has no row.{hint}")
    entries: list[MatrixCell] = []
    paid: list[MatrixCell] = []
    seen = set()
    numbers: dict[str, str] = {}
    for row, (state, action) in rows:
        cells = block.cells(row)
        if state not in columns:
            raise sheet.error(row, f"the row {quoted(state)} has no column.{suggestion(state, columns)}")
        if (state, action) in seen:
            raise sheet.error(row, f"two rows have the label {quoted(state)}. Put each action's name above its matrix.")
        seen.add((state, action))
        if len(cells) > len(head):
            raise sheet.error(row, f"{quoted(cells[-1])} is in no column. Put decimal commas in quotes.")
        for column, (label, cell) in enumerate(zip(head[first:], cells[first:], strict=False), first):
            if cell and (label in states or label == beside):
                text = numbers.get(cell) or numbers.setdefault(cell, block.number(row, column, first))
                (paid if label == beside else entries).append(MatrixCell(state, action, label, text, row))
    corner = head[0] if first == 1 else ""
    if _TURNED.fullmatch(corner):
        entries = [entry._replace(state=entry.next, next=entry.state) for entry in entries]
    return SheetMatrix(
        block, list(states), entries, len(body) < len(block.rows), corner, (beside, paid) if beside else None
    )
