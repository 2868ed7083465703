"""Value vectors as users get them, and the value function that is their envelope."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.scalars import Number, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import SolverError
from exactmdp.model.frozen import Frozen
from exactmdp.model.hidden.beliefs import BeliefLike, read_belief
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label
from exactmdp.solvers.hidden.backups import lookahead_at
from exactmdp.solvers.hidden.pruning import ConditionalPlan, Point, crossing
from exactmdp.solvers.results.mappings import Lazy, Result

PlanTree: TypeAlias = tuple[Label, dict[Label, "PlanTree"]]


def followers(pomdp: POMDP, plan: ConditionalPlan) -> dict[Label, ConditionalPlan]:
    """Return the plan that follows each observation which can be made, unless time is up by then."""
    if plan.action is None:
        return {}
    edges = ((pomdp.observations[o], plan.successors[o]) for o in pomdp.possible(plan.action))
    return {seen: after for seen, after in edges if after.action is not None}


def reached(pomdp: POMDP, first: Iterable[ConditionalPlan]) -> list[ConditionalPlan]:
    """Return some plans, and then all those that they lead to."""
    found = list(first)
    known = set(found)
    for plan in found:  # which grows on the way
        for after in followers(pomdp, plan).values():
            if after not in known:
                known.add(after)
                found.append(after)
    return found


class ValueVector(Lazy[Number]):
    """The value of a conditional plan in each state. It is a mapping from states."""

    def __init__(self, pomdp: POMDP, plan: ConditionalPlan) -> None:
        mdp = pomdp.mdp
        super().__init__(mdp.states, mdp.index, lambda state: to_fraction(mdp.table.sense * plan.values[state]))
        self._pomdp, self._plan = pomdp, plan

    @property
    def action(self) -> Label:
        """The first action, or None if time is up."""
        return None if self._plan.action is None else self._pomdp.actions[self._plan.action]

    @property
    def successors(self) -> Mapping[Label, "ValueVector"]:
        """The vector of the plan that follows each observation."""
        return Frozen({o: ValueVector(self._pomdp, after) for o, after in followers(self._pomdp, self._plan).items()})

    @property
    def plan(self) -> PlanTree:
        """The whole plan, as ``(action, {observation: plan})``."""
        pomdp, plans = self._pomdp, reached(self._pomdp, [self._plan])
        trees: dict[ConditionalPlan, PlanTree] = {p: (ValueVector(pomdp, p).action, {}) for p in plans}
        for plan in plans:
            trees[plan][1].update({seen: trees[after] for seen, after in followers(pomdp, plan).items()})
        return trees[self._plan]

    def __reduce__(self) -> tuple[object, ...]:
        return ValueVector, (self._pomdp, self._plan)


class BeliefRange(NamedTuple):
    """The best actions while the probability of the second of two states is between `low` and `high`."""

    low: Fraction
    high: Fraction
    actions: tuple[Label, ...]


@dataclass(frozen=True, eq=False)
class ValueVectors(Result):
    """A value function over beliefs: V(b) is the best of α·b over the vectors α."""

    pomdp: POMDP = field(repr=False)
    plans: Sequence[ConditionalPlan] = field(repr=False)
    following: Sequence[ConditionalPlan] | None = field(repr=False)  # what `plans` is the backup of, if it is one

    @cached_property
    def vectors(self) -> tuple[ValueVector, ...]:
        """The smallest set: each vector is the only best one at some belief."""
        return tuple(ValueVector(self.pomdp, plan) for plan in self.plans)

    def point(self, belief: BeliefLike) -> Point:
        shares = read_belief(self.pomdp, belief)
        need_numbers("choosing the best vector", sorted({name for share in shares for name in symbols_of(share)}))
        return [to_fmpq(share) for share in shares if isinstance(share, Fraction)]

    def best_plan(self, point: Point) -> ConditionalPlan:
        return max(self.plans, key=lambda plan: plan.at(point))

    def value(self, belief: BeliefLike = None) -> Fraction:
        """Return the value of a belief; by default, of the start."""
        point = self.point(belief)
        return to_fraction(self.pomdp.mdp.table.sense * self.best_plan(point).at(point))

    def vector(self, belief: BeliefLike = None) -> ValueVector:
        """Return the first vector that is best at a belief."""
        return self.vectors[self.plans.index(self.best_plan(self.point(belief)))]

    def q(self, belief: BeliefLike = None) -> Mapping[Label, Fraction]:
        """Return the value of each first action at a belief."""
        pomdp, point = self.pomdp, self.point(belief)
        if self.plans[0].action is None:
            raise SolverError("no decision is left.")
        values = (lookahead_at(pomdp, self.following or self.plans, point, a) for a in range(len(pomdp.actions)))
        sense = pomdp.mdp.table.sense
        return Frozen({action: to_fraction(sense * q) for action, q in zip(pomdp.actions, values, strict=True)})

    def best(self, belief: BeliefLike = None) -> tuple[Label, ...]:
        """Return all the best actions at a belief. Short of the optimum, that is the action of the controller."""
        if self.following is None and self.plans[0].action is not None:
            return (self.vector(belief).action,)
        value = self.value(belief)
        return tuple(action for action, q in self.q(belief).items() if q == value)

    @property
    def has_two_states(self) -> bool:
        return len(self.pomdp.mdp.nonterminal) == 2

    @cached_property
    def intervals(self) -> tuple[tuple[Fraction, Fraction], ...]:
        """With two states: for each vector, the probabilities of the second state between which it is best."""
        if not self.has_two_states:
            raise SolverError("thresholds in the belief are for a model with two states, besides any terminal ones.")
        bends = (to_fraction(crossing(left, right, 0, 1)) for left, right in pairwise(self.plans))
        return tuple(pairwise([Fraction(0), *bends, Fraction(1)]))

    @cached_property
    def ranges(self) -> tuple[BeliefRange, ...]:
        """With two states: the best actions, from a sure first state to a sure second one."""
        found: list[BeliefRange] = []
        for low, high in self.intervals:
            middle = (low + high) / 2
            actions = self.best(dict(zip(self.pomdp.states, (1 - middle, middle), strict=False)))
            if found and found[-1].actions == actions:
                low = found.pop().low
            found.append(BeliefRange(low, high, actions))
        return tuple(found)

    @property
    def thresholds(self) -> tuple[Fraction, ...]:
        """With two states: the probabilities of the second state at which the best action changes."""
        return tuple(each.low for each in self.ranges[1:])
