"""What users give for each state: a mapping, a function, a list in the model's order, or the rows of its grid."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from exactmdp.errors import LabelError, SolverError, quoted
from exactmdp.model.arguments import is_function_of
from exactmdp.model.frozen import by_label, in_array_order, is_list, is_pandas
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP

OTHERS = "*"
"""In place of a state, this stands for all those that are not named."""

Item = TypeVar("Item")


def find_state(mdp: MDP, written: Label) -> int | None:
    """Return the position of a state, or None if the model has no such state."""
    try:
        return mdp.index(written)
    except LabelError:
        return None


def choosing_states(mdp: MDP) -> list[int]:
    """Return the positions of the states that have more than one action."""
    return [state for state, actions in enumerate(mdp.structure.actions) if len(actions) > 1]


def with_a_choice(mdp: MDP, states: Iterable[Label]) -> list[Label]:
    """Return those of some states that have more than one action."""
    return [state for state in states if len(mdp.actions(state)) > 1]


def drawn_states(mdp: MDP) -> list[int | None]:
    """Return the state in each cell of the grid, in reading order; None for a wall."""
    return [None if cell is None else mdp.index(cell) for row in (mdp.grid.cells if mdp.grid else ()) for cell in row]


def has_shape_of_grid(mdp: MDP, rows: Iterable[object]) -> bool:
    """Tell whether lists or arrays have a row for each row of the model's grid, and an entry for each cell."""
    lengths = [len(row) if is_list(row) else None for row in rows]
    return mdp.grid is not None and lengths == [len(row) for row in mdp.grid.cells]


def by_position(
    mdp: MDP, named: Iterable[tuple[Label, Item]], others: Iterable[int], place: Callable[[Item], str] = lambda _: ""
) -> list[tuple[int, Item]]:
    """Replace the name of each state by its position. ``*`` stands for each of the `others` that is not named.

    >>> by_position(MDP([("a", "go", "b", 1, 0)], ["b"]), [("*", 0), ("B", 7)], others=[0, 1])
    [(1, 7), (0, 0)]
    """
    found: list[tuple[int, Item]] = []
    defaults: list[Item] = []
    for state, item in named:
        try:
            if state != OTHERS or OTHERS in mdp.states:
                found.append((mdp.index(state), item))
            elif defaults:
                raise LabelError(f"{OTHERS} is given twice.")
            else:
                defaults.append(item)
        except LabelError as error:
            raise error.at(place(item)) from None
    taken = {position for position, _ in found}
    return found + [(position, item) for item in defaults for position in others if position not in taken]


def given_by_state(
    mdp: MDP, given: object, asked: Sequence[Label], others: Iterable[int] | None = None
) -> dict[int, object] | None:
    """Return the entries by the position of their state, or None if `given` is one thing for all states.

    A function is called on the states in `asked`, which come first in the model. The key ``*`` stands for
    the rest of those, or of the positions in `others`.

    >>> given_by_state(MDP([("a", "go", "b", 1, 0)], ["b"]), {"B": 7}, ["a"])
    {1: 7}
    """
    if is_pandas(given, 2):
        if given.shape[1] != 1:
            raise SolverError("give one column of the DataFrame, with the states as its index.")
        given = given.iloc[:, 0]
    if hasattr(given := by_label(given), "items"):
        entries: dict[int, object] = {}
        for position, entry in by_position(mdp, given.items(), range(len(asked)) if others is None else others):
            if position in entries:
                raise SolverError(f"the state {quoted(mdp.states[position])} is given twice.")
            entries[position] = entry
        return entries
    if is_function_of(given, 1, "a function of the state"):
        return dict(enumerate(map(given, asked)))
    if not (is_list(given) or isinstance(given, range)):
        return None
    if has_shape_of_grid(mdp, given):
        cells = zip(drawn_states(mdp), (entry for row in filter(is_list, given) for entry in row), strict=True)
        wanted = set(range(len(mdp.states)) if others is None else others)
        return {state: entry for state, entry in cells if state is not None and state in wanted}
    if len(given) not in (len(mdp.nonterminal), len(mdp.states)):
        raise SolverError(f"{len(given)} values were given for {len(mdp.states)} states.")
    states = list(mdp.states[: len(given)])
    if in_array_order(states) != states:
        raise SolverError(
            "the model does not list its states in the order of their numbers, so a list could mean either order. "
            "Give a dict by state, such as dict(enumerate(...))."
        )
    return dict(enumerate(given))
