"""Between the library's models and the plain ones that the theorems speak of."""

from collections.abc import Sequence
from fractions import Fraction

from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.errors import LimitError, SolverError
from exactmdp.logic.checking.records import Structure
from exactmdp.logic.models.variables import Policy
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.evaluation import evaluate
from exactmdp.solvers.optimal_values import solve

MAX_STATES = 150


def structure_of(mdp: MDP) -> tuple[Structure, list[str]]:
    """Return the model as the theorems see it, and a sentence for each change that this took."""
    if mdp.symbols:
        options = ["--discount 0.9" if name == DISCOUNT else f"--set {name}=…" for name in mdp.symbols]
        names = ", ".join(map(shown_name, mdp.symbols))
        raise SolverError(f"a proof is shown with numbers, so give {names} a value: {' '.join(options)}, or subs().")
    if len(mdp.states) > MAX_STATES:
        raise LimitError(f"a proof is shown on at most {MAX_STATES} states, and this model has {len(mdp.states):,}.")
    sign, discount = 1 if mdp.objective == "max" else -1, Fraction(mdp.discount)
    ends = {mdp.index(state): sign * Fraction(value) for state, value in mdp.terminal.items()}
    actions, successors, rewards = [], [], []
    for state in mdp.nonterminal:
        outcomes = [mdp.outcomes(state, action) for action in mdp.actions(state)]
        chances: list[dict[int, Fraction]] = [{} for _ in outcomes]
        for chance, rows in zip(chances, outcomes, strict=True):
            for row in rows:
                if row.probability:
                    chance[mdp.index(row.next)] = chance.get(mdp.index(row.next), 0) + Fraction(row.probability)
        actions.append(tuple(map(label_text, mdp.actions(state))))
        successors.append(tuple(chances))
        rewards.append(tuple(sign * Fraction(sum(row.probability * row.reward for row in rows)) for rows in outcomes))
    for end, value in ends.items():
        actions.append(("stay",))
        successors.append(({end: Fraction(1)},))
        rewards.append(((1 - discount) * value,))
    notes = []
    if sign < 0:
        notes.append("The model minimises costs, so the rewards here are the costs with their signs changed.")
    if ends:
        notes.append("Each terminal is a state that loops for ever and pays 1 − γ times its value.")
    states = tuple(map(label_text, mdp.states))
    return Structure(states, tuple(actions), tuple(successors), tuple(rewards), discount, ends), notes


def fixed_point(structure: Structure, policy: Policy | None) -> Sequence[Fraction] | None:
    """Return the values of a policy, or without one the optimal values; None if some are infinite."""
    inside = [s for s in range(len(structure.states)) if s not in structure.ends]
    rows = [
        (s, a, after, chance, structure.rewards[s][a])
        for s in inside
        for a, outcomes in enumerate(structure.successors[s])
        for after, chance in outcomes.items()
    ]
    mdp = MDP(rows, terminal=structure.ends, discount=structure.discount)
    result = solve(mdp) if policy is None else evaluate(mdp, {s: dict(enumerate(policy[s])) for s in inside})
    values = [result.values[s] for s in range(len(structure.states))]
    return values if all(isinstance(value, Fraction) for value in values) else None
