"""Between the library's models and the plain ones that the theorems speak of."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from operator import mul

from flint import fmpq_mat

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.errors import LimitError, SolverError
from exactmdp.logic.checking.records import PlainModel
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.valuations import evaluate, solve

MAX_STATES = 150


def plain_model(mdp: MDP) -> PlainModel:
    """Return the model as the theorems see it."""
    if mdp.symbols:
        options = ["--discount 0.9" if name == DISCOUNT else f"--set {name}=…" for name in mdp.symbols]
        names = ", ".join(map(shown_name, mdp.symbols))
        raise SolverError(f"a proof is shown with numbers, so give {names} a value: {' '.join(options)}, or subs().")
    if len(mdp.states) > MAX_STATES:
        raise LimitError(f"a proof is shown on at most {MAX_STATES} states, and this model has {len(mdp.states):,}.")
    table, discount = mdp.table, mdp.exact_discount  # the table has costs negated already
    assert isinstance(discount, Fraction)
    ends = {state: to_fraction(value) for state, value in table.terminal_values().items()}
    actions = [tuple(map(label_text, labels)) for labels in mdp.structure.actions]
    successors, rewards = [], []
    for choices, scale in zip(table.choices, table.scales, strict=True):
        successors.append(
            tuple({t: Fraction(w, scale) for t, w in zip(c.targets, c.weights, strict=True)} for c in choices)
        )
        rewards.append(tuple(Fraction(choice.reward, scale) for choice in choices))
    for end, value in ends.items():
        actions.append(("stay",))
        successors.append(({end: Fraction(1)},))
        rewards.append(((1 - discount) * value,))
    notes = []
    if mdp.objective == "min":
        notes.append("The model minimises costs, so the rewards here are the costs with their signs changed.")
    if ends:
        notes.append("Each terminal is a state that loops for ever and pays 1 − γ times its value.")
    states = tuple(map(label_text, mdp.states))
    name = mdp.name or "the model"
    return PlainModel(states, tuple(actions), tuple(successors), tuple(rewards), discount, ends, name, tuple(notes))


PolicyWeights = Sequence[Sequence[Fraction]]  # a policy's probabilities, by state and action


def plain_policy_values(model: PlainModel, policy: PolicyWeights) -> list[Fraction]:
    """Solve v = r + γ P v, for γ < 1. A terminal is here a state like any other."""
    rewards = [sum(map(mul, weights, row)) for weights, row in zip(policy, model.rewards, strict=True)]
    return _solution(_identity_less_chain(model, policy), rewards)


def occupancy(model: PlainModel, policy: PolicyWeights, start: Sequence[Fraction]) -> list[Fraction]:
    """Solve d = (1 − γ) μ + γ d P, for γ < 1."""
    return _solution(_identity_less_chain(model, policy).transpose(), [(1 - model.discount) * x for x in start])


def lambda_backup(
    model: PlainModel, policy: PolicyWeights, weight: Fraction, values: Sequence[Fraction]
) -> list[Fraction]:
    """Add to the values their expected TD errors, discounted by γλ."""
    errors = tuple(
        tuple(
            r + model.discount * sum(p * values[k] for k, p in row.items()) - value
            for r, row in zip(rewards, rows, strict=True)
        )
        for value, rewards, rows in zip(values, model.rewards, model.successors, strict=True)
    )
    total = plain_policy_values(replace(model, rewards=errors, discount=model.discount * weight), policy)
    return [value + error for value, error in zip(values, total, strict=True)]


def _identity_less_chain(model: PlainModel, policy: PolicyWeights) -> fmpq_mat:
    matrix = fmpq_mat(len(policy), len(policy))
    for s, weights in enumerate(policy):
        matrix[s, s] = 1
        for weight, outcomes in zip(weights, model.successors[s], strict=True):
            for after, chance in outcomes.items():
                matrix[s, after] -= to_fmpq(model.discount * weight * chance)
    return matrix


def _solution(matrix: fmpq_mat, vector: Sequence[int | Fraction]) -> list[Fraction]:
    column = fmpq_mat(len(vector), 1, list(map(to_fmpq, vector)))
    return [to_fraction(x) for x in matrix.solve(column).entries()]


@lru_cache(maxsize=1)  # most theorems of a survey ask for them
def optimal_values(model: PlainModel) -> Sequence[Fraction] | None:
    return fixed_point(model, None)


def fixed_point(model: PlainModel, policy: PolicyWeights | None) -> Sequence[Fraction] | None:
    """Return the values of a policy, or without one the optimal values; None if some are infinite."""
    inside = [s for s in range(len(model.states)) if s not in model.ends]
    rows = [
        (s, a, after, chance, model.rewards[s][a])
        for s in inside
        for a, outcomes in enumerate(model.successors[s])
        for after, chance in outcomes.items()
    ]
    mdp = MDP(rows, terminal=model.ends, discount=model.discount)
    result = solve(mdp) if policy is None else evaluate(mdp, {s: dict(enumerate(policy[s])) for s in inside})
    values = [result.values[s] for s in range(len(model.states))]
    finite = [value for value in values if isinstance(value, Fraction)]
    return finite if len(finite) == len(values) else None
