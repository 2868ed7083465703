"""Rewards in a sheet of their own: by state, by state and action, or by step; as a list, or as a table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.sheets import header_word
from exactmdp.formats.tables.blocks import Block, is_number
from exactmdp.formats.tables.matrix import read_matrix
from exactmdp.model.nested import ROW_SYNONYMS

Key: TypeAlias = tuple[str, str, str]
"""A state, an action and a next state, of which the last two may be empty."""

Amounts: TypeAlias = dict[Key, tuple[str, str]]
"""The text of each reward, and its place."""

_PARTS = ("state", "action", "next")
_LISTS = [("state",), ("state", "action"), ("state", "next"), ("state", "action", "next"), ("state", "next", "action")]
REWARD_WORD = re.compile(r"(?<![^\W_])(?:(?i:rewards?|costs?|payoffs?)|^[Rr](?=$|\(|_))(?![^\W\d_])")


class Known(NamedTuple):
    """The labels of a model, in order. `is_ordered` says that a file without labels may rely on that order."""

    states: Sequence[str]
    actions: Sequence[str]
    is_ordered: bool


def _amounts(block: Block, cells: Iterator[tuple[dict[str, str], int, int]], known: Known, first: int) -> Amounts:
    """Read the number in each row and column, for the labels that come with it."""
    amounts: Amounts = {}
    labels = {"state": set(known.states), "next": set(known.states), "action": set(known.actions)}
    for about, row, column in cells:
        for part, label in about.items():
            if label not in labels[part]:
                kind = part.replace("next", "state")
                raise block.sheet.error(row, f"there is no {kind} {quoted(label)}.{suggestion(label, labels[part])}")
        key = about["state"], about.get("action", ""), about.get("next", "")
        if key in amounts:
            raise block.sheet.error(row, f"the reward of {', '.join(map(quoted, about.values()))} is given twice.")
        if not block.sheet.cell(row, block.left + column):
            raise block.sheet.error(row, "the reward is empty. Write 0 if nothing is paid.")
        amounts[key] = block.number(row, column, first), block.sheet.place(row)
    return amounts


def _listed(block: Block, rows: list[int], parts: Sequence[str], known: Known) -> Amounts:
    """Read a reward from each row. `parts` says what each column holds; an empty one is passed over."""

    def cells() -> Iterator[tuple[dict[str, str], int, int]]:
        for row in rows:
            if len(found := block.cells(row)) > len(parts):
                raise block.sheet.error(row, f"{quoted(found[-1])} is in no column. Put decimal commas in quotes.")
            about = {part: cell for part, cell in zip(parts, found + [""] * 4, strict=False) if part in _PARTS}
            yield about, row, parts.index("reward")

    return _amounts(block, cells(), known, parts.index("reward"))


def _crossed(block: Block, down: str, across: str, known: Known, labelled: bool) -> Amounts:
    """Read a table with one kind of label down its side and another across its top. An empty cell is 0."""
    order = {"state": known.states, "next": known.states, "action": known.actions, "": [""]}
    rows = block.rows[labelled:]
    width = max(len(block.cells(row)) for row in block.rows) - labelled
    heads = block.cells(block.rows[0])[-width:] if labelled else order[across]
    sides = [block.cells(row)[0] for row in rows] if labelled else order[down]
    if (len(sides), len(heads)) != (len(rows), width):
        raise block.sheet.error(block.rows[0], "these rewards have no labels, and do not have the shape of the model.")
    cells = (
        ({part: label for part, label in ((down, side), (across, head)) if part}, row, column)
        for row, side in zip(rows, sides, strict=True)
        for column, (head, cell) in enumerate(zip(heads, block.cells(row)[labelled:], strict=False), labelled)
        if cell
    )
    return _amounts(block, cells, known, labelled)


def read_rewards(block: Block, known: Known) -> Amounts:
    """Read a block in the one way that its labels allow."""
    if not block.rows:
        return {}
    top, *below = block.rows
    head, width = block.cells(top), max(len(block.cells(row)) for row in block.rows)
    words = [ROW_SYNONYMS.get(header_word(x)) or ("reward" if REWARD_WORD.search(x) else "") for x in head]
    if "reward" in words and head[words.index("reward")] not in (*known.states, *known.actions):
        words[0] = words[0] if "state" in words else "state"
        if len(set(words[1:]) - {""}) < len(words) - 1:
            raise block.sheet.error(top, "the headings of rewards are state, action, next and reward, each once.")
        return _listed(block, below, words, known)
    has_corner = bool(below) and head[0] not in (*known.states, *known.actions) and not is_number(head[0])
    if has_corner and width == 2 and (head[-1] not in known.actions or is_number(head[-1])):
        return _listed(block, below, ["state", "reward"], known)  # pandas heads a Series 0, and R a vector x
    readings: dict[str, Amounts] = {}
    faults: list[FormatError] = []

    def attempt(words: str, *form: object) -> None:
        try:
            read = _crossed if len(form) == 3 else _listed
            readings[words] = read(block, *form[:2], known, *form[2:])  # type: ignore[operator]
        except FormatError as fault:
            faults.append(fault)

    if has_corner or (below and len(head) < width):
        is_by_action = bool(set(head) & set(known.actions))
        for down, across in [("state", "action"), ("state", "next"), ("action", "state")][:: 1 if is_by_action else -1]:
            attempt(f"rewards by {down} and {across}", down, across, True)
        # A table with a column for every action, or for every state, is not part of a wider one.
        heads = set(head[1:] if has_corner else head)
        for words_of, labels in ("by state and next", known.states), ("by state and action", known.actions):
            if len(readings) > 1 and heads != set(labels):
                readings.pop(f"rewards {words_of}", None)
        if len(readings) > 1 and "rewards by state and action" in readings and words[0] == "state":
            readings.pop("rewards by action and state", None)
        with suppress(FormatError):
            if not readings and (matrix := read_matrix(block)) and set(matrix.states) <= set(known.states):
                return {(e.state, e.action, e.next): (e.text, block.sheet.place(e.row)) for e in matrix.entries}
    else:
        for parts in (parts for parts in _LISTS if len(parts) + 1 == width):
            attempt(f"rows of {', '.join(parts)} and reward", block.rows, [*parts, "reward"])
        if len(below) == 1 and set(head) == set(known.states):
            cells = (({"state": state}, below[0], column) for column, state in enumerate(head))
            readings["one reward below each state"] = _amounts(block, cells, known, 0)
        if known.is_ordered and all(is_number(cell) for row in block.rows for cell in block.cells(row)):
            shapes = [
                ("state", ""),
                ("", "state"),
                ("state", "next"),
                *[("state", "action")] * (len(known.actions) > 1),
            ]
            for down, across in shapes:
                attempt(f"a table without labels, by {' and '.join(filter(None, (down, across)))}", down, across, False)
    if not readings:
        raise faults[0] if faults else block.sheet.error(top, "give each reward the label of its state.")
    (one, amounts), *others = readings.items()
    for other in (words for words, found in others if found != amounts):
        mend = "List them below the headings state, action, next and reward, or those of them that apply."
        raise block.sheet.error(top, f"these may be {one}, or {other}. {mend}")
    return amounts
