"""Rows without a header. Their columns are told by where the probabilities sum to 1."""

from typing import NamedTuple

from exactmdp.errors import quoted
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.models.transition_table import is_setting
from exactmdp.formats.tables.blocks import SheetBlock, blocks_of, is_number
from exactmdp.formats.tables.gathering import cell_value, gathered, sum_to_one

_ORDERS = [  # the columns that rows without a header may have
    [*labels.split(), *numbers.split()]
    for labels in ("state action next", "state next action", "action state next", "state next")
    for numbers in ("probability", "probability reward", "reward probability")
]
_MEND = "Put headings such as state, action, next, probability and reward above the rows."


class _Interpretation(NamedTuple):
    order: list[str]
    rows: list[dict[str, str]]
    dead_ends: list[int]  # the rows that lead to a state which has none of its own


def _read(block: SheetBlock, order: list[str], rows: list[list[str]]) -> _Interpretation | None:
    first = len(set(order) - {"probability", "reward"})
    if not all(is_number(cell) for cells in rows for cell in cells[first:]):
        return None
    found = [dict(zip(order, cells, strict=True)) for cells in rows]
    numbers: dict[str, str] = {}
    for row, cells in zip(block.rows, found, strict=True):
        for column, part in enumerate(order[first:], first):
            cells[part] = numbers.get(cells[part]) or numbers.setdefault(cells[part], block.number(row, column, first))
    # The code of Russell and Norvig's book gives a terminal state one loop of probability 0.
    moving = {row["state"] for row in found if row["state"] != row["next"] or cell_value(row["probability"]) != 0}
    steps = [row for row in found if row["state"] in moving]
    if not steps or not sum_to_one(((row["state"], row.get("action")), row["probability"]) for row in steps):
        return None
    states = {row["state"] for row in found}
    dead_ends = [k for k, row in enumerate(found) if row["next"] not in states]
    for loop in (row for row in found if row["state"] not in moving):
        loop.update({part: "" for part in order if part not in ("state", "reward")}, next="terminal")
    return _Interpretation(order, found, dead_ends)


def _refuse_faulty_rows(block: SheetBlock, rows: list[list[str]]) -> None:
    """Name the cause, if most of the rows look like transitions."""
    like = [cells for cells in rows if 3 <= len(cells) <= 5 and is_number(cells[-1])]
    if 2 * len(like) <= len(rows) or not any(map(is_number, rows[0])):
        return
    for row, cells in zip(block.rows, rows, strict=True):
        if len(cells) != len(like[0]) or "" in cells:
            raise block.sheet.error(row, f"there is no header, and this row lacks an entry or has one more. {_MEND}")
        for cell, usual in zip(cells[-2:], like[-1][-2:], strict=True):
            if is_number(usual) and not is_number(cell):
                raise block.sheet.error(row, f"there is no header, and {quoted(cell)} is not a number. {_MEND}")
    raise block.sheet.error(
        block.rows[0], f"there is no header, and no column has probabilities that sum to 1. {_MEND}"
    )


def without_header(sheet: Sheet, explain: bool = False) -> Sheet | None:
    """Give rows the one header that fits them. If none does, return None, or with `explain` say why where we can."""
    block = next(blocks_of(sheet), None)
    if block is None or not block.rows:
        return None
    rows = list(map(block.cells, block.rows))
    widths = set(map(len, rows))
    readings = list(filter(None, (_read(block, order, rows) for order in _ORDERS if {len(order)} == widths)))
    # Where rows lead to terminal states, only the usual order of the labels is taken on trust.
    usual = [reading for reading in readings if reading.order[0] == "state" and reading.order[2] != "action"]
    if not (readings := [reading for reading in readings if not reading.dead_ends] or usual):
        if explain:
            _refuse_faulty_rows(block, rows)
        return None
    (order, found, dead_ends), *others = readings
    for other in (other.order for other in others if other.rows != found):
        message = f"there is no header, and the columns may be {', '.join(order)}, or {', '.join(other)}. Add one."
        raise sheet.error(block.rows[0], message)
    if dead_ends and not any(is_setting(sheet.rows[row]) for row in block.titles):
        raise sheet.error(
            block.rows[dead_ends[0]],
            f"there is no header. If the columns are {', '.join(order)}, then {quoted(found[dead_ends[0]]['next'])} "
            "has no actions: list the states where the process ends after 'terminal:', on a line above the rows.",
        )
    placed_rows = [(list(cells.values()), sheet, row) for cells, row in zip(found, block.rows, strict=True)]
    return gathered(sheet.source, [block], order, placed_rows)
