"""A model written out, for its own view and for the opening of a worked solution."""

from collections.abc import Callable
from itertools import islice

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.document.abridging import cut, first
from exactmdp.document.blocks import Cells, Document, Inline, Table
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import payoff
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP

_LONGEST_SIDE = 24


def transition_count(mdp: MDP) -> int:
    return sum(len(rows) for state in mdp.structure.rows for rows in state)


def transition_table(mdp: MDP, write: Callable[[Scalar], Inline] = value_math) -> Table:
    """List the model's rows, with numbers as `write` has them."""
    rows = islice(mdp.exact_transitions(), len(first(range(transition_count(mdp)), "transitions", 60)))
    header = ["state", "action", "next", "probability", payoff(mdp)]
    return Table(header, [[*map(label_text, row[:3]), *map(write, row[3:])] for row in rows], "lllrr")


def drawing(mdp: MDP) -> Document:
    """Draw a grid world with the name and the mark of each cell; nothing for another model."""
    if mdp.grid is None:
        return []
    cells, marks = mdp.grid.cells, mdp.grid.drawing
    if max(len(cells), len(cells[0])) > _LONGEST_SIDE and cut("the grid is too large to draw"):
        return []
    return [
        Cells(
            [
                [None if s is None else [s] if mark in (s, ".") else [s, mark] for s, mark in zip(*row, strict=True)]
                for row in zip(cells, marks, strict=True)
            ]
        )
    ]
