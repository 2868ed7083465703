"""What users give for each state: a mapping, a function, or a list in the model's order."""

from collections.abc import Sequence
from typing import Any

from exactmdp.errors import SolverError, quoted
from exactmdp.model.arguments import is_function_of
from exactmdp.model.frozen import by_label, is_pandas
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP


def given_by_state(mdp: MDP, given: Any, asked: Sequence[Label]) -> dict[int, Any] | None:
    """Return the entries by the position of their state, or None if `given` is one thing for all states.

    A function is called on the states in `asked`, which come first in the model.

    >>> given_by_state(MDP([("a", "go", "b", 1, 0)], ["b"]), {"B": 7}, ["a"])
    {1: 7}
    """
    if is_pandas(given, 2):
        if given.shape[1] != 1:
            raise SolverError("give one column of the DataFrame, with the states as its index.")
        given = given.iloc[:, 0]
    if hasattr(given := by_label(given), "items"):
        entries: dict[int, Any] = {}
        for state, entry in given.items():
            if (position := mdp.index(state)) in entries:
                raise SolverError(f"the state {quoted(state)} is given twice.")
            entries[position] = entry
        return entries
    if is_function_of(given, 1, "a function of the state"):
        return dict(enumerate(map(given, asked)))
    if not isinstance(given, list | tuple | range) and not getattr(given, "ndim", 0):
        return None
    if len(given) not in (len(mdp.nonterminal), len(mdp.states)):
        raise SolverError(f"{len(given)} values were given for {len(mdp.states)} states.")
    names = list(map(label_text, mdp.states[: len(given)]))
    if all(map(str.isdecimal, names)) and names != sorted(names, key=lambda name: (len(name), name)):
        raise SolverError(
            "the model does not list its states in the order of their numbers, so a list could mean either order. "
            "Give a dict by state, such as dict(enumerate(...))."
        )
    return dict(enumerate(given))
