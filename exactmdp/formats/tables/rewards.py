"""Rewards in a sheet of their own: by state, by state and action, or by step; as a list, or as a table."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from exactmdp.errors import FormatError, LabelError, quoted
from exactmdp.formats.files.sheets import NOTES_HEADING, header_word
from exactmdp.formats.tables.blocks import SheetBlock, is_number
from exactmdp.formats.tables.matrix import TOTAL, read_matrix
from exactmdp.model.labels import Labels, loose_spelling
from exactmdp.model.nested import ROW_SYNONYMS

Amounts: TypeAlias = dict[tuple[str, str, str], tuple[str, str]]
"""The text and the place of each reward, by state, action and next state. The last two may be empty."""

_Readings: TypeAlias = dict[str, Callable[[], Amounts]]  # the ways to read a block, by their words

_PARTS = ("state", "action", "next")
_LISTS = [("state",), ("state", "action"), ("state", "next"), ("state", "action", "next"), ("state", "next", "action")]
REWARD_WORD = re.compile(r"(?<![^\W_])(?:(?i:rewards?|costs?|payoffs?)|^[Rr](?=$|\(|_))(?![^\W\d_])")


class KnownLabels(NamedTuple):
    """The labels of a model, in order. `is_ordered` says that a file without labels may rely on that order."""

    states: Sequence[str]
    actions: Sequence[str]
    is_ordered: bool


def _amounts(
    block: SheetBlock, cells: Iterable[tuple[dict[str, str], int, int]], known: KnownLabels, first: int
) -> Amounts:
    """Read the number in each row and column, for the labels that come with it. An empty cell is kept as that."""
    amounts: Amounts = {}
    states, actions = (known.states, Labels(known.states, "state")), (known.actions, Labels(known.actions, "action"))
    for about, row, column in cells:
        found = {}
        try:
            for part, label in about.items():
                names, labels = actions if part == "action" else states
                found[part] = names[labels.find(label)]
        except LabelError as error:
            if TOTAL.fullmatch(label) or NOTES_HEADING.fullmatch(label):
                continue
            raise block.sheet.error(row, error.message) from None
        key = found["state"], found.get("action", ""), found.get("next", "")
        if key in amounts:
            raise block.sheet.error(row, f"the reward of {', '.join(map(quoted, about.values()))} is given twice.")
        is_empty = not block.sheet.cell(row, block.left + column)
        amounts[key] = "" if is_empty else block.number(row, column, first), block.sheet.place(row)
    return amounts


def _listed(block: SheetBlock, rows: list[int], parts: Sequence[str], known: KnownLabels) -> Amounts:
    """Read a reward from each row. `parts` says what each column holds; an empty one is passed over."""

    def cells() -> Iterator[tuple[dict[str, str], int, int]]:
        for row in rows:
            if len(found := block.cells(row)) > len(parts):
                raise block.sheet.error(row, f"{quoted(found[-1])} is in no column. Put decimal commas in quotes.")
            about = {part: cell for part, cell in zip(parts, found + [""] * 4, strict=False) if part in _PARTS}
            yield about, row, parts.index("reward")

    return _amounts(block, cells(), known, parts.index("reward"))


def _crossed(block: SheetBlock, down: str, across: str, known: KnownLabels, labelled: bool) -> Amounts:
    """Read a table with one kind of label down its side and another across its top. In a matrix, empty cells are 0."""
    order = {"state": known.states, "next": known.states, "action": known.actions, "": [""]}
    rows = block.rows[labelled:]
    width = max(len(block.cells(row)) for row in block.rows) - labelled
    heads = block.cells(block.rows[0])[-width:] if labelled else order[across]
    sides = [block.cells(row)[0] for row in rows] if labelled else order[down]
    if (len(sides), len(heads)) != (len(rows), width):
        raise block.sheet.error(block.rows[0], "these rewards do not have a label for each row and column.")
    cells = (
        ({part: label for part, label in ((down, side), (across, head)) if part}, row, column)
        for row, side in zip(rows, sides, strict=True)
        for column, head in enumerate(heads, labelled)
        if across != "next" or block.sheet.cell(row, block.left + column)
    )
    return _amounts(block, cells, known, labelled)


def _labelled_readings(block: SheetBlock, heads: list[str], corner: str, known: KnownLabels) -> _Readings:
    """Return what a table with labels along both sides may be, the likeliest first."""
    spelt = set(map(loose_spelling, heads))
    states, actions = (set(map(loose_spelling, labels)) for labels in (known.states, known.actions))
    forms = [("state", "action")] if spelt & actions or not spelt & states else []
    if spelt & states:
        # With a column for each action but not for each state, or the other way round, the headings have told.
        forms = [] if spelt == states != actions else forms
        if not spelt == actions != states:
            forms += [("state", "next"), *([("action", "state")] if header_word(corner) != "state" else [])]
    return {
        f"rewards by {down} and {across}": partial(_crossed, block, down, across, known, True) for down, across in forms
    }


def _bare_readings(block: SheetBlock, width: int, known: KnownLabels) -> _Readings:
    """Return what rows without a header may be."""
    head, *below = map(block.cells, block.rows)
    readings: _Readings = {
        f"rows of {', '.join(parts)} and reward": partial(_listed, block, block.rows, [*parts, "reward"], known)
        for parts in _LISTS
        if len(parts) + 1 == width
    }
    if len(below) == 1 and set(head) == set(known.states):
        cells = [({"state": state}, block.rows[1], column) for column, state in enumerate(head)]
        readings["one reward below each state"] = partial(_amounts, block, cells, known, 0)
    if known.is_ordered and all(is_number(cell) for cells in (head, *below) for cell in cells):
        shapes = [("state", ""), ("", "state"), ("state", "next"), *[("state", "action")] * (len(known.actions) > 1)]
        for shape in shapes:
            words = f"a {'table' if all(shape) else 'column' if shape[0] else 'row'} without labels"
            words += f", by {' and '.join(filter(None, shape))}"
            readings[words] = partial(_crossed, block, *shape, known, False)
    return readings


def read_rewards(block: SheetBlock, known: KnownLabels) -> Amounts:
    """Read a block in the one way that its labels allow."""
    if not block.rows:
        return {}
    top, *below = block.rows
    head, width = block.cells(top), max(len(block.cells(row)) for row in block.rows)
    labels = set(map(loose_spelling, (*known.states, *known.actions)))
    parts = [ROW_SYNONYMS.get(header_word(x)) or ("reward" if REWARD_WORD.search(x) else "") for x in head]
    if "reward" in parts and loose_spelling(head[parts.index("reward")]) not in labels:
        parts[0] = parts[0] if "state" in parts else "state"
        named = [
            part
            for part, heading in zip(parts, head, strict=True)
            if part or not NOTES_HEADING.fullmatch(heading or "note")
        ]
        if len(set(named) & {*_PARTS, "reward"}) < len(named) or "reward" not in parts:
            raise block.sheet.error(top, "the headings of rewards are state, action, next and reward, each once.")
        return _listed(block, below, parts, known)
    # pandas heads a Series 0, and R a vector x. Another number makes the first row one of the list.
    is_heading = not is_number(head[-1]) or not head[0] or parts[0] == "state" or width > 2
    has_corner = bool(below) and is_heading and loose_spelling(head[0]) not in labels and not is_number(head[0])
    if has_corner and width == 2 and (head[-1] not in known.actions or is_number(head[-1])):
        return _listed(block, below, ["state", "reward"], known)
    if has_corner or (below and len(head) < width):
        readings = _labelled_readings(block, head[has_corner:], head[0], known)
    else:
        readings = _bare_readings(block, width, known)
    found: dict[str, Amounts] = {}
    faults = []
    for words, read in readings.items():
        try:
            found[words] = read()
        except FormatError as fault:
            faults.append(fault)
    if not found and has_corner and (matrix := read_matrix(block)) and set(matrix.states) <= set(known.states):
        return {(e.state, e.action, e.next): (e.text, block.sheet.place(e.row)) for e in matrix.entries}
    if not found:
        raise faults[0] if faults else block.sheet.error(top, "give each reward the label of its state.")
    (one, amounts), *others = found.items()
    for other in (words for words, more in others if more != amounts):
        mend = "List them below the headings state, action, next and reward, or those of them that apply."
        raise block.sheet.error(top, f"these may be {one}, or {other}. {mend}")
    return amounts
