"""A policy together with the values of the symbols for which it is optimal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.relations import AllOf, Relation, SignConstraint
from exactmdp.arithmetic.scalars import Scalar, field_element
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.sympy_types import SympyCondition
from exactmdp.english import listing
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP
from exactmdp.model.table import surely
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.parametric.conditions import Inequality, all_inequalities
from exactmdp.solvers.parametric.feasible import may_hold, opposite
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import ActionsMap, PolicyMap, QTable, Result, ValueMap, actions_of, policy_of
from exactmdp.solvers.undiscounted.optimal_actions import OptimalActions
from exactmdp.solvers.undiscounted.unending import optimise_for

_HIGHEST_DEGREE = 12  # of polynomials among which Z3 soon finds one that follows from the others


def _degree(number: object) -> int:
    return int(number.top.total_degree()) if isinstance(number, RationalFunction) else 0


def without_discount_one(mdp: MDP, valid: Sequence[Relation]) -> list[Relation]:
    """Leave γ = 1 out of the valid values, if γ is free. A policy's conditions do not speak of that point."""
    return [
        each._replace(sign="<") if each == Relation(mdp.exact_discount, "≤", Fraction(1)) else each for each in valid
    ]


def _solved(relation: Relation) -> Relation:
    """Write a linear inequality in one symbol as a bound on it: α ≤ 1 for 1 - α ≥ 0."""
    number, against = relation.constraint
    if not isinstance(number, RationalFunction) or len(number.symbols) > 1 or against == "≠ 0":
        return relation
    top, bottom = number.dense()
    if top.degree() != 1 or bottom.degree():
        return relation
    sign = against[0] if top[1] > 0 else {">": "<", "≥": "≤"}[against[0]]
    return Relation(RationalFunction.symbol(number.symbols[0]), sign, Fraction(-int(top[0]), int(top[1])))


def without_implied(relations: Sequence[Relation]) -> list[Relation]:
    """Drop, from the last to the first, each relation that is proved to follow from the others."""
    kept = list(dict.fromkeys(map(_solved, relations)))
    for each in kept[::-1]:
        if not may_hold([*(other.constraint for other in kept if other is not each), opposite(each.constraint)]):
            kept.remove(each)
    return kept


def coordinates_text(values: Mapping[str, Fraction]) -> str:
    return listing([f"{shown_name(name)} = {number_text(value)}" for name, value in values.items()], None)


@dataclass(frozen=True, eq=False, repr=False)
class Territory(Result):
    """A `policy`, and where it is optimal: just where its `inequalities` hold, within the `domain`.

    `sample` is a point at which it is, if one is known. At γ = 1, nothing is said of where one of the polynomials
    `nonzero` vanishes.
    """

    mdp: MDP
    chosen: tuple[int, ...]
    best: tuple[Sequence[int], ...]
    evaluated: Optimum
    every_inequality: tuple[Inequality, ...]
    nonzero: tuple[Scalar, ...]
    sample: Mapping[str, Fraction]
    domain: tuple[Relation, ...] = ()
    rank: Callable[[Inequality], int] = field(default=lambda inequality: 1)
    """0 for an inequality that is proved to hold throughout, 2 for one that is known to be needed, and else 1."""

    @cached_property
    def policy(self) -> PolicyMap:
        return policy_of(self.mdp, self.chosen.__getitem__)

    @cached_property
    def optimal_actions(self) -> ActionsMap:
        """The policy's actions with all that tie with them, away from the borders."""
        return actions_of(self.mdp, self.best.__getitem__)

    @cached_property
    def values(self) -> ValueMap:
        return unscaling.value_map(self.mdp, self.evaluated)

    @cached_property
    def q(self) -> QTable:
        return unscaling.values_and_q(self.mdp, self.evaluated)[1]

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        """The conditions, without those that are proved to follow from the others within the domain."""
        kept = [each for each in self.every_inequality if self.rank(each)]
        domain: list[SignConstraint] = [relation.constraint for relation in self.domain]
        needed = [each.constraint for each in kept if self.rank(each) == 2]
        for each in sorted((each for each in kept if self.rank(each) == 1), key=lambda each: -len(str(each))):
            others = needed or [other.constraint for other in kept if other is not each]
            if any(_degree(number) > _HIGHEST_DEGREE for number, _ in (each.constraint, *others)):
                continue
            if not may_hold([*domain, *others, opposite(each.constraint)]):
                kept.remove(each)
        return tuple(kept)

    @property
    def cut(self) -> AllOf:
        """What cuts it out of the domain."""
        provisos = (Relation(factor, "≠", Fraction()) for factor in self.nonzero)
        return AllOf((*(each.relation for each in self.inequalities), *provisos))

    @cached_property
    def condition(self) -> SympyCondition:
        """The inequalities and the domain, as one sympy condition."""
        return AllOf((*self.cut.relations, *self.domain)).as_condition(self.mdp.own_symbols)

    def __repr__(self) -> str:
        return f"<Territory of {dict(self.policy)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (self.mdp, self.chosen, self.domain, self.best, dict(self.sample))


def territory_of(mdp: MDP, chosen: Sequence[int], domain: Sequence[Relation]) -> Territory:
    """Find where a deterministic policy is optimal."""
    evaluated, inequalities, nonzero = all_inequalities(mdp, [*map(surely, chosen)])
    worse = {(state, action) for state, action, advantage in unscaling.advantages(mdp.table, evaluated) if advantage}
    best = (tuple(a for a in range(len(each)) if (s, a) not in worse) for s, each in enumerate(mdp.table.choices))
    return Territory(mdp, tuple(chosen), tuple(best), evaluated, inequalities, nonzero, {}, tuple(domain))


def territory_at(mdp: MDP, point: Mapping[str, Fraction], domain: Sequence[Relation]) -> Territory:
    """Solve at a point, and find where else the policy is optimal."""
    there, states = mdp.subs(dict(point)), range(len(mdp.nonterminal))
    found = OptimalActions(optimise_for(there, there.table, field_element(there.exact_discount)))
    try:
        territory = territory_of(mdp, [*map(found.chosen, states)], domain)
    except SolverError as error:
        raise type(error)(f"for the policy that is optimal at {coordinates_text(point)}: {error.message}") from None
    # Without a discount, an action that ties in Q need not be optimal.
    best = tuple(tuple(a for a in found.optimal(state) if a in territory.best[state]) for state in states)
    return replace(territory, best=best, sample=point)


def _unpickled(
    mdp: MDP,
    chosen: Sequence[int],
    domain: Sequence[Relation],
    best: tuple[Sequence[int], ...],
    sample: dict[str, Fraction],
) -> Territory:
    return replace(territory_of(mdp, chosen, domain), best=best, sample=sample)
