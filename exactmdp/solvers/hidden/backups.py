"""The backup of value vectors: α(s) = r(s, a) + γ Σ P(s′ | s, a) Σ O(o | a, s′) αₒ(s′), with one αₒ for each o."""

from collections.abc import Sequence
from typing import cast

from flint import fmpq

from exactmdp.arithmetic.scalars import field_element
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.solvers.hidden.beliefs import by_observation, weigh
from exactmdp.solvers.hidden.pruning import ConditionalPlan, Point, Work, cross_sum, prune


def projection(pomdp: POMDP, action: int, observation: int, following: ConditionalPlan) -> ConditionalPlan:
    """Return what a plan adds to the value of an action, if it follows one observation."""
    dynamics, discount = pomdp.dynamics[action], field_element(pomdp.exact_discount)
    weighed = weigh(dynamics, following.values, observation)
    values = tuple(discount * sum(p * weighed[target] for target, p in moves) for moves in dynamics.moves)
    return ConditionalPlan(cast(tuple[fmpq, ...], values), action, (following,))


def reward_plan(pomdp: POMDP, action: int) -> ConditionalPlan:
    return ConditionalPlan(cast(tuple[fmpq, ...], tuple(pomdp.dynamics[action].rewards)), action)


def summed(pomdp: POMDP, action: int, successors: Sequence[ConditionalPlan]) -> ConditionalPlan:
    """Return the plan that takes an action, and then follows one plan for each observation."""
    parts = [reward_plan(pomdp, action), *(projection(pomdp, action, o, after) for o, after in enumerate(successors))]
    values = tuple(sum(column, fmpq()) for column in zip(*(part.values for part in parts), strict=True))
    return ConditionalPlan(values, action, tuple(successors))


def backup_vectors(pomdp: POMDP, plans: Sequence[ConditionalPlan], work: Work) -> list[ConditionalPlan]:
    """Return the needed plans that take one action and then follow `plans`. They are pruned after each observation."""
    candidates: list[ConditionalPlan] = []
    for action, dynamics in enumerate(pomdp.dynamics):
        sums = [reward_plan(pomdp, action)]
        for observation in range(len(pomdp.observations)):
            work.spend(3 * len(plans) * sum(map(len, dynamics.moves)), plans[0])
            projections = prune((projection(pomdp, action, observation, plan) for plan in plans), work)
            sums = cross_sum(sums, projections, work)
        candidates += sums
    return prune(candidates, work)


def outcomes_at(pomdp: POMDP, belief: Point, action: int) -> list[Point]:
    """Return, for each observation, the next belief times the probability of that observation."""
    return cast(list[Point], by_observation(pomdp.dynamics[action], belief))


def lookahead_at(pomdp: POMDP, plans: Sequence[ConditionalPlan], belief: Point, action: int) -> fmpq:
    """Return Q(b, a) = r(b, a) + γ Σ P(o | b, a) V(b′), where V is the envelope of `plans`."""
    future = sum(max(plan.at(weights) for plan in plans) for weights in outcomes_at(pomdp, belief, action))
    return cast(fmpq, reward_plan(pomdp, action).at(belief) + field_element(pomdp.exact_discount) * future)
