"""The model itself: its view, its JSON, and the conventions with which a worked solution opens."""

from collections.abc import Callable
from fractions import Fraction
from itertools import islice

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.document.abridging import cut, first
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph, Table, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import blackboard, symbol_math, value_math
from exactmdp.document.phrases import (
    applied,
    given_equations,
    named,
    payoff,
    reading_notes,
    setting,
    start_text,
    terminals_text,
)
from exactmdp.document.tables import grid_cells
from exactmdp.english import counted
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP, Grid
from exactmdp.topics.core.data import Data, mapping_data
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.values.working import equations

_LONGEST_SIDE = 24


def transition_table(mdp: MDP, write: Callable[[Scalar], Inline] = value_math) -> Table:
    """List the model's rows, with numbers as `write` has them."""
    rows = islice(mdp.exact_transitions(), len(first(range(mdp.structure.count_transitions()), "transitions", 60)))
    header = ["state", "action", "next", "probability", payoff(mdp)]
    if times := mdp.times:
        timed = [[*map(label_text, row[:3]), *map(write, (*row[3:], scalar(times[row[:2]])))] for row in rows]
        return Table([*header, "mean time"], timed, "lllrrr")
    return Table(header, [[*map(label_text, row[:3]), *map(write, row[3:])] for row in rows], "lllrr")


def drawing(mdp: MDP) -> Document:
    """Draw a grid world with the name and the mark of each cell; nothing for another model."""
    if mdp.grid is None:
        return []
    cells = mdp.grid.cells
    if max(len(cells), len(cells[0])) > _LONGEST_SIDE and cut("the grid is too large to draw"):
        return []
    return [grid_cells(mdp.grid, lambda state: [state], all_marks=True)]


def model_view(mdp: MDP) -> Document:
    """Show what the model holds: its size, conventions, drawing and rows."""
    facts: list[Inline] = [
        f"{counted(len(mdp.states), 'state')} and {counted(mdp.structure.count_transitions(), 'transition')}."
    ]
    if mdp.symbols:
        facts += [" Free symbols: ", between(", ", [*map(symbol_math, mdp.symbols)]), "."]
    if mdp.exact_start:
        facts += [" Start: ", start_text(mdp.exact_start), "."]
    if ends := first([*mdp.exact_terminal.items()], "terminals", 12):
        facts += [" Terminal: ", terminals_text(ends, value_math), "."]
    return [
        Heading(mdp.name or "Markov decision process"),
        *([Paragraph(mdp.description)] if mdp.description else []),
        Paragraph(facts),
        setting(mdp),
        *drawing(mdp),
        transition_table(mdp),
    ]


def model_data(mdp: MDP) -> Data:
    return {
        "states": labels_data(mdp.states),
        "terminal": mapping_data(mdp.exact_terminal),
        "start": mdp.exact_start and mapping_data(mdp.exact_start),
        "transitions": [[*labels_data(row[:3]), *map(exact_data, row[3:])] for row in mdp.exact_transitions()],
    }


def _grid_rules(grid: Grid) -> list[Inline]:
    """Say what a grid does that its drawing does not tell."""
    rules: list[Inline] = []
    if grid.wind:
        rules.append("The wind of the cell that is left adds to the move, as far as walls and edges allow.")
    for mark, (target, reward) in grid.traps:
        rules.append([f"A move into {mark} pays ", blackboard(reward), f" and leads to {target} at once."])
    for mark, by_side in (*grid.terminal, *grid.rewards):
        if isinstance(by_side, tuple):
            amounts: list[Inline] = [[blackboard(reward), f" {side}"] for side, reward in by_side]
            rules.append([f"Entering {mark} pays ", between(", ", amounts), "."])
    if changed := list(dict.fromkeys(row[0] for row in grid.extra_rows)):
        rules.append(f"Extra rows add or replace moves in {named(changed)}.")
    return rules


def conventions(mdp: MDP, discounted: bool = True) -> Document:
    """State the model, and what its numbers mean. Unless the question is `discounted`, nothing is said of values."""
    discount = mdp.exact_discount
    aim = f", which we {mdp.objective}imise" if mdp.table.has_choice else ""
    meaning = (
        f"A state's value is the expected {'total' if discount == 1 else 'discounted'} {payoff(mdp)} from it{aim}."
    )
    stated: Inline = [" ", blackboard(discount), " is left as a symbol."]
    if isinstance(discount, Fraction):
        stated = [" is ", formula("γ = ", blackboard(discount)), "."]
    costs = " Here they are costs." if mdp.objective == "min" else ""
    facts: list[Inline] = [
        *([[meaning, " The discount", stated]] if discounted else []),
        f"{mdp.convention[:1].upper()}{mdp.convention[1:]}.{costs}",
    ]
    if given := given_equations(mdp.given, blackboard):
        facts.append(["We take ", between(", ", given), "."])
    if mdp.grid is not None and mdp.grid.slip:
        facts.append(
            "A move may slip, with the probabilities seen in the sums. A move into a wall or an edge stays put."
        )
    facts += _grid_rules(mdp.grid) if mdp.grid is not None else []
    if ends := first([*mdp.exact_terminal.items()], "terminals", 12):
        fixed = [formula(applied("V", state), " = ", blackboard(value)) for state, value in ends]
        facts.append(["The process ends in a terminal state, whose value is fixed: ", between(", ", fixed), "."])
    return [
        Heading("The model and its conventions", 2),
        *([Paragraph(mdp.description)] if mdp.description else []),
        *(drawing(mdp) if mdp.grid is not None else [transition_table(mdp, blackboard)]),
        Items([*facts, *reading_notes(mdp)]),
    ]


TOPIC = Topic(
    "equations",
    MDP,
    lambda mdp: mdp,
    model_view,
    data=model_data,
    working=lambda mdp, focus: equations(mdp, focus.state),
)
