"""Tables with each fraction beside its decimal, and grids with values and arrows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from exactmdp.arithmetic.algebraic.spans import ByCase, Cases
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.printing import number_text
from exactmdp.document.abridging import cut, first
from exactmdp.document.blocks import DECIMAL_HEADER, Cells, Document, Inline, Table
from exactmdp.document.numbers import Writable, decimal_math, value_math
from exactmdp.document.phrases import actions_text, rule_text, states_text
from exactmdp.model.grids.drawing import OPEN, START, WALL, Place
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP, Grid
from exactmdp.solvers.results.mappings import QTable, Rule, rule_shares

ARROWS = {
    "left": "←",
    "up-left": "↖",
    "down-left": "↙",
    "up": "↑",
    "down": "↓",
    "up-right": "↗",
    "down-right": "↘",
    "right": "→",
    "stay": "•",
}
_SIDE_WITH_VALUES = 12  # cells along one side of a grid that is drawn with its values
_SIDE_WITH_ARROWS = 24

_Key: TypeAlias = Any  # of a row. Each table has a type of its own for it: a state, a pair, a number.


class Numbers(NamedTuple):
    """A column of exact values, which brings a column of decimals where those add something."""

    header: Inline
    read: Callable[[_Key], Writable | None]


class Words(NamedTuple):
    """A column of inline content, or of such content case by case."""

    header: Inline
    read: Callable[[_Key], "Inline | ByCase[Inline] | None"]


def _lines(entry: "Inline | ByCase[Inline] | None") -> list[Inline]:
    if isinstance(entry, ByCase):
        return [[content, "  if ", value_math(where)] for where, content in entry.cases]
    return [] if entry is None else [entry]


def _typeset(value: Writable | None) -> "Inline | ByCase[Inline] | None":
    if isinstance(value, Cases):
        return ByCase(tuple((where, value_math(x)) for where, x in value.cases))
    return None if value is None else value_math(value)


def table(keys: Sequence[object], *columns: Numbers | Words) -> Table:
    """Make a table with a row for each key, and one more line for each further case of a value."""
    header: list[Inline] = []
    cells: list[list[list[Inline]]] = []
    align = ""
    for column in columns:
        header.append(column.header)
        if isinstance(column, Words):
            cells.append([_lines(column.read(key)) for key in keys])
            align += "l"
            continue
        values = [column.read(key) for key in keys]
        cells.append([_lines(_typeset(value)) for value in values])
        align += "r" if all(isinstance(value, Fraction | Infinity | None) for value in values) else "l"
        decimals = [decimal_math(value, marked=True) for value in values]
        if any(decimal and [decimal] != exact for decimal, exact in zip(decimals, cells[-1], strict=False)):
            header.append(DECIMAL_HEADER)
            cells.append([[decimal or ""] for decimal in decimals])
            align += "r"
    rows = [line for row in zip(*cells, strict=True) for line in zip_longest(*row, fillvalue="")]
    return Table(header, [list(row) for row in rows], align)


def state_table(mdp: MDP, *columns: Numbers | Words, states: Sequence[Label] | None = None) -> Table:
    return table(first(mdp.states if states is None else states), Words("state", label_text), *columns)


def pair_table(pairs: Sequence[tuple[Label, Label]], *columns: Numbers | Words) -> Table:
    """Make a table with a row for each state and action."""
    state, action = Words("state", lambda pair: label_text(pair[0])), Words("action", lambda pair: label_text(pair[1]))
    return table(pairs, state, action, *columns)


def by_acting_state(mdp: MDP, header: Inline, read: Callable[[Label], "Inline | ByCase[Inline]"]) -> list[Words]:
    """Return a column about actions, which says which states are terminal; a Markov chain needs none."""
    if not mdp.table.has_choice:
        return []
    return [Words(header, lambda state: read(state) if mdp.actions(state) else "(terminal)")]


def actions_column(mdp: MDP, header: Inline, actions: Mapping[Label, Iterable[Label]]) -> list[Words]:
    return by_acting_state(mdp, header, lambda state: actions_text(actions[state]))


def policy_column(mdp: MDP, policy: Mapping[Label, Rule], header: Inline = "policy") -> list[Words]:
    return by_acting_state(mdp, header, lambda state: rule_text(policy[state]))


def taken(policy: Mapping[Label, Rule]) -> Callable[[Label], Iterable[Label]]:
    """Return the function that gives the actions which a policy may take in a state."""
    return lambda state: rule_shares(policy[state]).keys()


def q_table(
    mdp: MDP,
    header: Inline,
    q: QTable,
    marks: Callable[[Label, Label], Inline] | None = None,
    states: Sequence[Label] | None = None,
) -> Table:
    """List Q for each state and action, with a remark from `marks`."""
    states = mdp.nonterminal if states is None else states
    pairs = [(state, action) for state in states for action in mdp.actions(state)]
    return pair_table(
        first(pairs, "Q-values"),
        Numbers(header, lambda pair: q[pair[0]].exact(pair[1])),
        *([Words("", lambda pair: marks(*pair))] if marks else []),
    )


def marking(word: str, actions: Callable[[Label], Iterable[Label]]) -> Callable[[Label, Label], Inline]:
    return lambda state, action: word if action in actions(state) else ""


def arrows(actions: Iterable[Label]) -> str:
    """Write all the actions of a cell, as arrows where they are moves.

    >>> arrows(["up", "right", "left"]), arrows(["exit"])
    ('←↑→', 'exit')
    """
    names = [label_text(action) for action in actions]
    moves = "".join(arrow for move, arrow in ARROWS.items() if move in names)
    return " ".join(filter(None, [moves, *(name for name in names if name not in ARROWS)]))


def grid(
    mdp: MDP, values: Callable[[Label], Writable] | None, actions: Callable[[Label], Iterable[Label]] | None
) -> Document:
    """Draw a grid world's cells with their names, decimal values and arrows; nothing for another model."""
    if mdp.grid is None:
        return []
    cells = mdp.grid.cells
    side = max(len(cells), len(cells[0]))
    if side > (_SIDE_WITH_ARROWS if actions else _SIDE_WITH_VALUES) and cut("the grid is too large to draw"):
        return []
    bare = side > _SIDE_WITH_VALUES and cut("the grid shows only arrows")

    def box(state: str) -> list[Inline]:
        below: list[Inline] = [arrows(actions(state)) if mdp.actions(state) else "end"] if actions else []
        if bare:
            return below
        value = values(state) if values else None
        number = decimal_math(value) or (value_math(value) if isinstance(value, Infinity) else None)
        return [state, *([number or ""] if values else []), *below]

    return [grid_cells(mdp.grid, box)]


def grid_cells(grid: Grid, box: Callable[[str], Sequence[Inline]], all_marks: bool = False) -> Cells:
    """Draw a grid with its walls and winds, and the `box` of each state.

    The marks of the start and of numbers are left out unless `all_marks`, since a result shows those in other ways.
    """
    notes = {}
    for r, (states, marks) in enumerate(zip(grid.cells, grid.drawing, strict=True)):
        for c, (state, mark) in enumerate(zip(states, marks, strict=True)):
            is_plain = mark == START or (mark in grid.ends and mark not in dict(grid.terminal))
            words = [] if mark in (state, OPEN, WALL) or (is_plain and not all_marks) else [mark]
            if state is not None and (wind := wind_text(grid, (r, c))):
                words.append(f"wind {wind}")
            lines = [" ".join(words)] if words else []
            lines += [f"{number_text(reward)} {side}" for side, reward in grid.rewards_by_side(mark).items()]
            lines += routes(grid, state) if state in grid.rerouted and state else []
            if lines:
                notes[r, c] = "\n".join(lines)
    return Cells(
        [[None if state is None else box(state) for state in row] for row in grid.cells], grid.thin_walls, notes
    )


def routes(grid: Grid, state: str) -> list[str]:
    """Say where the extra rows of a state lead."""
    return [f"{action} to {states_text(targets, 3)}" for action, targets in grid.rerouted[state].items()]


def wind_text(grid: Grid, place: Place) -> str:
    """Write the winds in a cell, each with the range of its strengths.

    >>> wind_text(Grid(". .", wind=[0, 2], gusts={-1: 0.5, 1: 0.5}), (0, 1))
    '↑1…3'
    """
    ranges = {way: sorted(cells for cells, _ in strengths) for way, strengths in grid.wind_at(place).items()}
    return " ".join(f"{ARROWS[way]}{k[0]}" + (f"…{k[-1]}" if k[1:] else "") for way, k in ranges.items() if k)
