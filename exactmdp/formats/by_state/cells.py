"""A cell of a table by state: the state that it is about, and the actions that it names."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from exactmdp.errors import ClaimError, FormatError, LabelError, PolicyError, quoted
from exactmdp.model.brackets import outside, split
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import drawn_states, find_state

ARROWS = "<>^←-↓↖-↙⬅-⬇➡"
"""The arrows, as they stand in a character class of a regular expression."""

_BLANK = re.compile(r"[-.#?_·—░█■]*|wall", re.IGNORECASE)
_SEVERAL_MOVES = re.compile(rf"[{ARROWS}v ]{{2,}}|[{ARROWS}vVUDLR]{{2,4}}|[{ARROWS}vVNSEW]{{2,4}}")

ListOrder: TypeAlias = list[int | None]
"""The position of the state that each entry of a list is about; None for a wall."""


class TableError(ClaimError, PolicyError, FormatError):
    """A table by state cannot be read. It may be a claim, a policy or a file, and is caught as any of them."""


class TableCell(NamedTuple):
    """The text that a table has for a state, or for a state and an action, and the row that it stands in."""

    state: int
    action: int | None
    text: str
    row: int
    mark: str | None = None  # what the model's drawing has in this cell, if the table is laid out as the grid


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def refuse_unclear_comma(text: str) -> None:
    """Refuse ``3,5``, which is a decimal to some and a list to others."""
    if re.fullmatch(r"[-+−]?[0-9]+,[0-9]+", text.strip()):
        raise TableError(f"{quoted(text)} may be one number or two. Write a decimal point, or a space after the comma.")


def names_action(mdp: MDP, state: int, cell: str) -> bool:
    """Tell whether a cell is the very name of an action, as ``-`` may be, and so is not blank."""
    return any(cell == label_text(action) for actions in mdp.structure.actions[state : state + 1] for action in actions)


def find_pair(mdp: MDP, text: str) -> tuple[int, int]:
    """Return the positions in ``state, action``, where either may hold commas itself."""
    commas = islice(outside("[,;|]", text), 20)
    cuts = [(text[: comma.start()].strip(), text[comma.end() :].strip()) for comma in commas]
    if not cuts:
        raise TableError(f"a state and an action are needed, as in Q*(s, a), not {quoted(text)}.")
    pairs, fault = [], None
    for state_text, action in cuts:
        if (state := find_state(mdp, state_text)) is not None:
            try:
                pairs.append((state, mdp.action_index(state, action)))
            except LabelError as error:
                fault = error
    if len(pairs) > 1:
        raise TableError(f"it is not clear where the state ends in {quoted(text)}. Put it in brackets.")
    if not pairs:
        if fault is None:
            mdp.index(cuts[-1][0])  # raises, with a suggestion
        raise fault or TableError(f"cannot read {quoted(text)} as a state and an action.")
    return pairs[0]


def read_actions(mdp: MDP, state: int, text: str) -> tuple[tuple[int, ...], bool]:
    """Return the actions in ``a``, ``a or b``, ``↑→`` or ``{a, b}``, and whether braces say that they are all."""
    try:
        return (mdp.action_index(state, text),), False
    except LabelError:
        braced = text[:1] + text[-1:] == "{}"
        inner = text[1:-1].strip() if braced or text[:1] + text[-1:] == "[]" else text
        inner = inner.replace("\ufe0f", "")  # the mark that makes an arrow an emoji
        words = split(r",? (?:or|and) |[,;/]", inner)
        if len(words) == 1 and _SEVERAL_MOVES.fullmatch(inner):
            words = list(inner.replace(" ", ""))
        if words == [text]:
            raise
    return tuple(dict.fromkeys(mdp.action_index(state, word) for word in words)), braced


def list_orders(mdp: MDP, count: int) -> list[ListOrder]:
    """Return each order that a plain list may have: the model's, the grid's, or that of the states' numbers."""
    texts, ends = map(label_text, mdp.states), len(mdp.nonterminal)
    numbered = sorted((int(text), k) for k, text in enumerate(texts) if re.fullmatch(r"-?[0-9]{1,18}", text))
    orders: list[ListOrder] = [[*range(len(mdp.states))], drawn_states(mdp), [k for _, k in numbered]]
    if getattr(mdp.stands_for, "model", mdp) is None and not numbered:  # a log has its states only as they came
        orders.append([k for *_, k in sorted((k >= ends, label_text(s), k) for k, s in enumerate(mdp.states))])
    orders += [
        [k for k in order if k is not None and k < limit] for order in orders for limit in (ends, len(mdp.states))
    ]
    return [list(order) for order in dict.fromkeys(map(tuple, orders)) if len(order) == count]


def only_order(mdp: MDP, count: int, orders: Sequence[ListOrder], mend: str = "Name the states.") -> ListOrder:
    """Return the order of a list, if there is just one that it may have."""
    if not orders:
        acting = f", {len(mdp.nonterminal):,} of them with actions" if mdp.terminal else ""
        grid = f" The grid has {len(mdp.grid.cells)} rows of {len(mdp.grid.cells[0])} cells." if mdp.grid else ""
        raise TableError(f"there are {count:,} entries for {len(mdp.states):,} states{acting}.{grid}")
    if len(orders) > 1:
        k, *states = next((k, a, b) for k, (a, b) in enumerate(zip(*orders[:2], strict=True)) if a != b)
        one, other = ("no state" if state is None else quoted(mdp.states[state]) for state in states)
        raise TableError(f"entry {k + 1} of the list may be about {one} or about {other}. {mend}")
    return orders[0]
