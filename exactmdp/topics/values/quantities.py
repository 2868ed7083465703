"""V, Q, the advantage and the best actions: the figures of any result that has values and Q-values."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from exactmdp.arithmetic.order import all_best
from exactmdp.arithmetic.values import difference_sign, to_value
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.valuations import Solution, Valuation
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.runs import Run


def _is_discounted(mdp: MDP) -> bool:
    """Discounted values are continuous, and so is their limit at γ = 1 unless never ending has a set worth."""
    may_jump_at_one = mdp.unending and not isinstance(mdp.exact_discount, Fraction)
    return mdp.exact_discount != 1 and not may_jump_at_one


def _greedy_actions(result: Valuation, state: Label) -> tuple[Label, ...]:
    """Return the actions with the best Q-value."""
    row, actions, sense = result.q[state], result.mdp.actions(state), result.mdp.table.sense
    scores = [to_value(row.exact(action)) for action in actions]
    return tuple(actions[k] for k in all_best(scores, lambda a, b: sense * difference_sign(a, b)))


def _optimal_actions(solution: Solution, state: Label) -> tuple[Label, ...]:
    """At γ = 1 the best Q-value is not enough, so the solver is asked."""
    return solution.optimal_actions[state]


def without_policy(run: Run) -> Run:
    if policy := run.policy:
        raise ClaimError(f"{policy.name} is given, not computed. For its improvement, write greedy^{policy.name}(s).")
    return run


_Kind: Callable[..., Quantity[Any]] = partial(Quantity, starred=True, is_continuous=_is_discounted)

V = _Kind("V", Arguments.STATE, lambda result, s: result.values.exact(s), spellings=("u", "j", "value", "utility"))
Q = _Kind("Q", Arguments.STATE_AND_ACTION, lambda result, s, a: result.q[s].exact(a))
ADVANTAGE = _Kind(
    "advantage",
    Arguments.STATE_AND_ACTION,
    lambda result, s, a: Q.read(result, s, a) - V.read(result, s),
    spellings=("a",),
    difference_of=("Q", "V"),
)
GREEDY = Quantity[Any]("greedy", Arguments.STATE, _greedy_actions, gives_actions=True, ranked_by="Q")
BEST_ACTIONS = replace(GREEDY, name="A", starred=True, is_set=True)
PI = replace(GREEDY, name="pi", spellings=("π", "mu", "μ", "µ", "policy"), starred=True, checked_run=without_policy)

SOLUTION_QUANTITIES = (
    V,
    Q,
    replace(PI, read=_optimal_actions),
    replace(BEST_ACTIONS, read=_optimal_actions),
    ADVANTAGE,
)
EVALUATION_QUANTITIES = (V, Q, PI, BEST_ACTIONS, ADVANTAGE, GREEDY)
