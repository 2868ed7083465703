"""The long run: gain and bias, Blackwell optimality, and the expansion of a value around γ = 1."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import DISCOUNT, need_numbers
from exactmdp.arithmetic.vector import Vector
from exactmdp.errors import SolverError
from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.solvers.arguments import step_count
from exactmdp.solvers.by_components import Optimum, evaluate_process, optimise
from exactmdp.solvers.growth import Growth
from exactmdp.solvers.operations.clock import even_steps, excess
from exactmdp.solvers.parametric.feasible import need_positive
from exactmdp.solvers.parametric.policy_walk import optimal_beside
from exactmdp.solvers.policy_iteration import Round, last_round
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    Rule,
    ValueMap,
    actions_of,
    by_state,
    policy_of,
    rules_of,
)
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.undiscounted.criteria import LaterTerms, undecided
from exactmdp.solvers.undiscounted.laurent import GAIN, Series
from exactmdp.solvers.undiscounted.optimal_actions import OptimalActions

MAX_ORDER = 1_000
_LAST_TERM = 3  # ties that outlast this term of the series are mostly ties for every γ, which closed forms prove sooner


@dataclass(frozen=True, eq=False)
class AverageReward(Result):
    """The gain g and bias h of a policy: g = Pg, g + h = r + Ph, and h has long-run mean 0.

    A terminal state has gain 0, and its value as its bias. `q` is r - g + Ph for each action. At the optimum,
    `optimal_actions` holds those that attain both optimality equations; for a given policy it is None.
    """

    mdp: MDP = field(repr=False)
    gain: ValueMap
    bias: ValueMap
    policy: Mapping[Label, Rule]
    q: QTable = field(repr=False)
    optimal_actions: ActionsMap | None = field(repr=False)
    optimum: Optimum = field(repr=False)

    def relative_values(self, state: Label) -> ValueMap:
        """Return the bias shifted so that it is 0 in one state, as operations-research books print it."""
        biases, reference, sense = self.optimum.values, self.mdp.index(state), self.mdp.table.sense
        return by_state(self.mdp, lambda other: signed(biases[other] - biases[reference], sense))

    def __reduce__(self) -> tuple[object, ...]:
        return average_reward, (self.mdp, dict(self.policy) if self.optimal_actions is None else None)


def average_reward(mdp: MDP, policy: PolicyLike | None = None) -> AverageReward:
    """Return the gain and bias of a policy, or of one with the best gain and, among those, the best bias.

    The model may be periodic or have several recurrent classes. The discount plays no part. Where actions take
    time, the gain is per unit of time.

    >>> swing = MDP([("a", "go", "b", 1, 3), ("b", "go", "a", 1, 1)])
    >>> result = average_reward(swing)
    >>> result.gain["a"], result.bias
    (Fraction(2, 1), {'a': Fraction(1, 2), 'b': Fraction(-1, 2)})
    """
    sense = check_model(mdp).table.sense
    if policy is None:
        table, length = even_steps(mdp)
        if table.has_choice:
            need_numbers("finding the best gain", sorted(mdp.structure.symbols))
        need_positive(mdp)
        optimum = optimise(table, fmpq(1))
        rules, actions = policy_of(mdp, OptimalActions(optimum).chosen), actions_of(mdp, optimum.ties.__getitem__)
    else:
        mixtures = read_policy(mdp, policy)
        mdp = mdp.noting(mixtures)
        need_positive(mdp, mixtures)
        table, length = even_steps(mdp, mixtures)
        optimum, rules, actions = evaluate_process(table, fmpq(1)), rules_of(mdp, mixtures), None

    def q_row(state: int) -> list[Scalar]:
        return [signed(q, sense) for q in excess(mdp, optimum.gains.get(state, 0) / length, optimum.values, state)]

    gain = by_state(mdp, lambda state: signed(optimum.gains.get(state, 0) / length, sense))
    bias = by_state(mdp, partial(optimum.values.for_reading, sense=sense))
    return AverageReward(mdp, gain, bias, rules, QTable(mdp, q_row), actions, optimum)


def _need_steps(mdp: MDP) -> None:
    if mdp.extras.times:
        raise SolverError("this is about a discount per step, which a model whose actions take time does not have.")


@dataclass(frozen=True, eq=False)
class Blackwell(Result):
    """A policy that is optimal for every γ close enough to 1, and all the actions that such policies take."""

    mdp: MDP = field(repr=False)
    policy: PolicyMap
    optimal_actions: ActionsMap


def blackwell(mdp: MDP) -> Blackwell:
    """Return the Blackwell-optimal actions. The model's own discount plays no part.

    >>> hurry = MDP([("s", "later", "t", 1, 0), ("s", "now", "end", 1, 1), ("t", "go", "end", 1, 1)], ["end"])
    >>> blackwell(hurry).policy["s"]
    'now'
    """
    _need_steps(check_model(mdp))
    need_numbers("finding a Blackwell-optimal policy", sorted(check_model(mdp).structure.symbols))
    table, optimum = mdp.table, optimise(mdp.table, fmpq(1))
    last: Round[Any] = last_round(LaterTerms(table, optimum.ties, _LAST_TERM), optimum.policy())
    if undecided(table, last.ties):
        last = optimal_beside(table, Algebraic.of(Fraction(1), DISCOUNT), -1, last.policy, optimum.ties)
    return Blackwell(mdp, policy_of(mdp, lambda state: last.ties[state][0]), actions_of(mdp, last.ties.__getitem__))


@dataclass(frozen=True, eq=False)
class Expansion(Result):
    """V = Σ coefficients[n] · (1 - γ)ⁿ for n from -1 up: the gain, the bias, and so on. `values` is the partial sum."""

    mdp: MDP = field(repr=False)
    coefficients: Mapping[int, ValueMap]
    values: ValueMap = field(repr=False)
    policy: Mapping[Label, Rule] = field(repr=False)


def expansion(mdp: MDP, policy: PolicyLike | None = None, order: int = 1) -> Expansion:
    """Expand a policy's value around γ = 1, up to (1 - γ)^order. The default policy is Blackwell optimal.

    >>> swing = MDP([("a", "go", "b", 1, 3), ("b", "go", "a", 1, 1)])
    >>> {power: terms["a"] for power, terms in expansion(swing).coefficients.items()}
    {-1: Fraction(2, 1), 0: Fraction(1, 2), 1: Fraction(1, 4)}
    """
    _need_steps(check_model(mdp))
    if DISCOUNT in mdp.structure.symbols:
        raise SolverError("the rewards or probabilities mention γ; expand the closed form from evaluate() instead.")
    if policy is None and mdp.table.has_choice:
        policy = blackwell(mdp).policy
    mixtures = read_policy(mdp, policy)
    mdp, table = mdp.noting(mixtures), mdp.table.under(mixtures)
    need_positive(mdp, mixtures)
    series = Series(table, dict.fromkeys(range(len(table.choices)), 0), {}, table.terminal_values())

    def coefficient(term: Vector, state: int) -> Scalar:
        return signed(term.at(state), table.sense)

    levels = range(GAIN, step_count(order, "the order", most=MAX_ORDER) + 1)
    terms, growth = {}, Growth("terms")
    for level in levels:
        term = series.term(level)
        growth.check(level, levels[-1], term.numerators.values())
        terms[level] = by_state(mdp, partial(coefficient, term))

    def total(state: int) -> Scalar:
        return signed(sum((1 - GAMMA) ** level * series.term(level).at(state) for level in levels), table.sense)

    return Expansion(mdp, Frozen(terms), by_state(mdp, total), rules_of(mdp, mixtures))
