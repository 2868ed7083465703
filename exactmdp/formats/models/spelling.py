"""What people type in a model: the words for its settings, and one state spelt in two ways."""

from exactmdp.errors import ModelError, quoted
from exactmdp.model.inputs import Objective
from exactmdp.model.labels import loose_spelling
from exactmdp.model.mdp import MDP

OBJECTIVES: dict[str, Objective] = {
    **dict.fromkeys(("max", "maximise", "maximize", "maximum", "reward", "rewards"), "max"),
    **dict.fromkeys(("min", "minimise", "minimize", "minimum", "cost", "costs"), "min"),
}


def objective_of(word: str) -> Objective:
    if word.lower() not in OBJECTIVES:
        raise ModelError(f"the objective is 'max' or 'min', not {quoted(word)}.", field="objective")
    return OBJECTIVES[word.lower()]


def spelt_once(mdp: MDP) -> MDP:
    """Return the model, unless a state that nothing leads to looks like another, and has only actions that it lacks."""
    structure = mdp.structure
    reached = {target for actions in structure.rows for rows in actions for target, _, _ in rows}
    reached.update(map(mdp.index, mdp.exact_start or ()))
    unreached = {loose_spelling(state).rstrip("."): s for s, state in enumerate(mdp.nonterminal) if s not in reached}
    for other, state in enumerate(mdp.nonterminal if unreached else ()):
        s = unreached.get(loose_spelling(state).rstrip("."), other)
        if s != other and set(structure.actions[s]).isdisjoint(structure.actions[other]):
            raise ModelError(
                f"nothing leads to the state {quoted(mdp.states[s])}. Did you mean {quoted(state)}? "
                "If they are two states, give them names that differ more.",
                row=structure.first_rows[s][0],
            )
    return mdp
