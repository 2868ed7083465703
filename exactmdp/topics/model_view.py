"""The view of a model."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from exactmdp.document.abridging import cut, first
from exactmdp.document.blocks import Cells, Document, Heading, Inline, Paragraph, Table, between
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import payoff, setting, start_text
from exactmdp.english import counted
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP

_LONGEST_SIDE = 24


def model_view(mdp: MDP) -> Document:
    """Show what the model holds: its size, conventions, drawing and rows."""
    facts: list[Inline] = [f"{counted(len(mdp.states), 'state')} and {counted(_size(mdp), 'transition')}."]
    if mdp.symbols:
        facts += [" Free symbols: ", between(", ", [*map(symbol_math, mdp.symbols)]), "."]
    if mdp.exact_start:
        facts += [" Start: ", start_text(mdp.exact_start), "."]
    if ends := first([*mdp.exact_terminal.items()], "terminals", 12):
        worth: list[Inline] = [[label_text(state), " (worth ", value_math(value), ")"] for state, value in ends]
        facts += [" Terminal: ", between(", ", worth), "."]
    return [
        Heading(mdp.name or "Markov decision process"),
        *([Paragraph(mdp.description)] if mdp.description else []),
        Paragraph(facts),
        setting(mdp),
        *drawing(mdp),
        transition_table(mdp),
    ]


def _size(mdp: MDP) -> int:
    return sum(len(rows) for state in mdp.structure.rows for rows in state)


def transition_table(mdp: MDP, write: Callable[[Any], Inline] = value_math) -> Table:
    """List the model's rows, with numbers as `write` has them."""
    rows = islice(mdp.exact_transitions(), len(first(range(_size(mdp)), "transitions", 60)))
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
                [None if s is None else [s, *[mark] * (mark not in (s, "."))] for s, mark in zip(*row, strict=True)]
                for row in zip(cells, marks, strict=True)
            ]
        )
    ]
