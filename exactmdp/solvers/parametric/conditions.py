"""Conditions on several symbols: when a policy is optimal, and when a formula at γ = 1 holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import prod

from flint import fmpq, fmpz_mpoly

from exactmdp.arithmetic.formulas import formula_term, positive_part, terms_of, writing_for
from exactmdp.arithmetic.functions import RationalFunction, as_function, factors_of
from exactmdp.arithmetic.linear.routes import symbolic_determinant
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.scalars import (
    FieldElement,
    Number,
    Scalar,
    field_element,
    own_symbols_of,
    public,
    scalar,
    symbols_of,
    with_own,
)
from exactmdp.arithmetic.symbols import Roles
from exactmdp.arithmetic.sympy_types import SympyCondition
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.graph import components, policy_successors, recurrent_classes, staying_actions
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import read_policy
from exactmdp.model.table import Choice, CompiledTable, Mixture, Ties
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.evaluation import bellman_system
from exactmdp.solvers.long_run.visits import stationary
from exactmdp.solvers.parametric.feasible import SignConstraint, example, may_hold, opposite, validity
from exactmdp.solvers.results.mappings import Result, RuleMap, rules_of
from exactmdp.solvers.results.unscaling import advantages
from exactmdp.solvers.undiscounted.criteria import staying_ties
from exactmdp.solvers.undiscounted.laurent import class_gain
from exactmdp.solvers.undiscounted.unending import BEST, WORST, evaluate_for, every_action, never_ending

MAX_LOOPING_POLICIES = 5_000
_MOST_TESTED = 60  # inequalities, for whether they always hold

Margin = tuple[int, int, FieldElement | int]
"""A state, an action, and a number that is not negative if the policy is no worse than taking that action there."""


def _factors(polynomial: fmpz_mpoly) -> tuple[int, list[tuple[RationalFunction, int]]]:
    """Return the sign and the irreducible factors of a polynomial, each starting with a positive lowest term."""
    unit, factors = factors_of(polynomial)
    turned = [(1 if terms_of(factor)[0][0] > 0 else -1, factor, int(power)) for factor, power in factors]
    sign = (1 if unit > 0 else -1) * prod(turn**power for turn, _, power in turned)
    return sign, [(RationalFunction.polynomial(turn * factor), power) for turn, factor, power in turned]


def _determinants(optimum: Optimum, states: Iterable[int], discount: FieldElement | int) -> Iterator[RationalFunction]:
    """Yield det(I - γP) for each component of these states on which it depends on a symbol."""
    table = optimum.table
    for members in components(policy_successors(table, dict.fromkeys(states, 0))):
        outside = {target: 0 for state in members for target in table.choices[state][0].targets}
        system = bellman_system(table, {state: table.choices[state][0] for state in members}, discount, outside)
        if any(symbols_of(weight) for row in system.rows for weight in row.values()):
            yield as_function(symbolic_determinant(system.left()[0]))
        elif symbols_of(optimum.discount):
            from exactmdp.arithmetic.linear.resolvent import determinant  # which loads sympy

            yield as_function(determinant(system.rows, system.scales, discount))


def must_not_vanish(optimum: Optimum) -> tuple[RationalFunction, ...]:
    """Return the factors of det(I - P) over the states that are passed through, for a policy's table at γ = 1.

    Where none vanishes, no state is cut off from the terminal or the loop that it leads to in general.
    """
    table = optimum.table
    policy = optimum.policy()
    for members in recurrent_classes(policy_successors(table, policy)):
        pays = not optimum.unending and any(table.choices[state][0].reward for state in members)
        for state in members[:1] if pays else members:
            del policy[state]
    found = (factor for det in _determinants(optimum, policy, 1) for factor, _ in _factors(det.top)[1])
    return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Inequality:
    """``expression ≥ 0``, which says that these actions in these states are no better than the policy.

    sympy takes it for a relation.
    """

    exact: Scalar
    against: tuple[tuple[Label, Label], ...]
    roles: Roles = field(default=(), repr=False, compare=False)

    @property
    def expression(self) -> Number:
        return public(self.exact)

    @property
    def constraint(self) -> SignConstraint:
        return self.exact, "≥ 0"

    @cached_property
    def relation(self) -> Relation:
        """A product against 0, or else the positive terms against the negative."""
        if isinstance(self.exact, Fraction) or sum(power for _, power in _factors(self.exact.top)[1]) > 1:
            is_negative = isinstance(self.exact, RationalFunction) and formula_term(self.exact).top.constant < 0
            return Relation(-self.exact, "≤", Fraction(0)) if is_negative else Relation(self.exact, "≥", Fraction(0))
        with writing_for(self.roles):
            positive = positive_part(self.exact.top)
        return Relation(scalar(positive), "≥", scalar(positive - self.exact))

    def sides(self) -> tuple[Number, Number]:
        """Return the two sides, the greater first."""
        left, sign, right = self.relation
        left, right = (left, right) if sign == "≥" else (right, left)
        return public(left, own_symbols_of(self.exact)), public(right, own_symbols_of(self.exact))

    def as_sympy(self) -> SympyCondition:
        return self.relation.as_condition(own_symbols_of(self.exact))

    _sympy_ = as_sympy

    def subs(self, *substitutions: object) -> SympyCondition:
        return self.as_sympy().subs(*substitutions)

    def __and__(self, other: SympyCondition) -> SympyCondition:
        return self.as_sympy() & other

    def __or__(self, other: SympyCondition) -> SympyCondition:
        return self.as_sympy() | other

    def __invert__(self) -> SympyCondition:
        return ~self.as_sympy()

    def __str__(self) -> str:
        with writing_for(self.roles):
            return str(self.relation)


@dataclass(frozen=True, eq=False)
class Conditions(Result):
    """A policy is optimal exactly when all `inequalities` hold, wherever the `assumptions` do."""

    mdp: MDP = field(repr=False)
    policy: RuleMap = field(repr=False)
    inequalities: tuple[Inequality, ...]
    assumptions: tuple[str, ...]

    @property
    def condition(self) -> SympyCondition:
        """All the inequalities as one sympy condition."""
        import sympy

        condition: SympyCondition = sympy.And(*(inequality.as_sympy() for inequality in self.inequalities))
        return condition


def optimality_conditions(mdp: MDP, policy: PolicyLike) -> Conditions:
    """Return polynomial inequalities in the free symbols that hold just when a policy is optimal.

    Each says that one action's advantage is not positive, or at γ = 1 that staying in a loop is no better, with the
    factors of known sign taken out. One that is proved always to hold is left out.

    >>> loop = MDP([("s", "stay", "s", 1, "r"), ("s", "leave", "end", 1, "q")], terminal=["end"])
    >>> print(*optimality_conditions(loop, {"s": "stay"}).inequalities)
    r ≥ q(1 - γ)
    """
    mixtures = read_policy(mdp, policy)
    mdp = mdp.noting(mixtures)
    _, inequalities, provisos = all_inequalities(mdp, mixtures)
    valid, assumptions = validity(mdp, mixtures), ["the probabilities are valid"]
    if isinstance(mdp.exact_discount, RationalFunction):
        valid.append((1 - mdp.exact_discount, "> 0"))
        assumptions.append(f"0 ≤ {number_text(mdp.exact_discount)} < 1")
    assumptions += [*map(str, mdp.assumptions), *(f"{number_text(factor)} ≠ 0" for factor in provisos)]
    tested = inequalities[:_MOST_TESTED]
    needed = [each for each in tested if may_hold([*valid, opposite(each.constraint)])]
    return Conditions(mdp, rules_of(mdp, mixtures), (*needed, *inequalities[len(tested) :]), tuple(assumptions))


def all_inequalities(
    mdp: MDP, mixtures: Sequence[Mixture]
) -> tuple[Optimum, tuple[Inequality, ...], tuple[RationalFunction, ...]]:
    """Return a policy's values, the conditions for it to be optimal, and at γ = 1 what must not be 0."""
    discount = field_element(mdp.exact_discount)
    evaluated = evaluate_for(mdp, mdp.table.under(mixtures), discount)
    margins, provisos = _against_loops(mdp, evaluated, validity(mdp, mixtures)) if discount == 1 else ([], [])
    margins = [(state, action, -advantage) for state, action, advantage in advantages(mdp.table, evaluated)] + margins
    nonnegative = {*mdp.symbolic_probabilities(mixtures), mdp.exact_discount}
    positive = _positive_factors(evaluated, discount)
    found: dict[Scalar, list[tuple[Label, Label]]] = {}
    for state, action, margin in margins:
        expression = _simplified(scalar(margin), positive, nonnegative)
        if expression is not None:
            found.setdefault(expression, []).append((mdp.states[state], mdp.structure.actions[state][action]))
    roles = mdp.symbol_roles
    inequalities = tuple(
        Inequality(with_own(expression, mdp.own_symbols), tuple(dict.fromkeys(pairs)), roles)
        for expression, pairs in found.items()
    )
    return evaluated, inequalities, tuple(provisos)


def may_loop(table: CompiledTable) -> Ties:
    """Return the actions that can be part of a loop, if transitions with symbolic probabilities may vanish."""

    def sure_part(choice: Choice) -> Choice:
        sure = {t: w for t, w in zip(choice.targets, choice.weights, strict=True) if not symbols_of(w)}
        return Choice(choice.reward, tuple(sure), tuple(sure.values()))

    sure_table = replace(table, choices=[tuple(map(sure_part, choices)) for choices in table.choices])
    return staying_actions(sure_table, every_action(table))


def _against_loops(
    mdp: MDP, evaluated: Optimum, valid: list[SignConstraint]
) -> tuple[list[Margin], list[RationalFunction]]:
    """Return what else makes a policy optimal at γ = 1, and the polynomials that must not vanish for that.

    If no action has an advantage, no loop gains. But a loop that earns exactly 0 on average is worth the policy's
    value less the mean of that value on the loop, so this mean must not be negative.
    """
    table, side = mdp.table, never_ending(mdp)
    if recurrent_classes(policy_successors(evaluated.table, evaluated.policy())):
        raise SolverError(
            "at γ = 1, conditions on several symbols need a policy that ends. "
            "Use a discount below 1, or give values to all symbols but one."
        )
    margins: list[Margin] = []
    nonzero: list[Scalar | FieldElement | int] = [*must_not_vanish(evaluated)]
    if side != WORST:  # else no loop competes
        staying = staying_ties(table, every_action(table))  # with no choice there is none, as the policy ends
        for state, actions in may_loop(table).items():
            for action in actions:
                _, targets, weights = table.choices[state][action]
                stays = action in staying.get(state, ())
                nonzero += [w for t, w in zip(targets, weights, strict=True) if stays or t not in staying]
        if side == BEST:
            margins = [(state, actions[0], -1) for state, actions in staying.items()]
        else:
            margins, gains = _loop_margins(evaluated, table, staying)
            nonzero += gains
    formulas = [number for number in map(scalar, nonzero) if isinstance(number, RationalFunction)]
    factors = dict.fromkeys(factor for number in formulas for factor, _ in _factors(number.top)[1])
    provisos = [factor for factor in factors if example([*valid, (factor, "= 0")]) is not None]
    if provisos and example([*valid, *((factor, "≠ 0") for factor in provisos)]) is None:
        needed = " and ".join(f"{number_text(factor)} ≠ 0" for factor in provisos)
        raise SolverError(f"the conditions would need {needed}, which valid probabilities rule out.")
    return margins, provisos


def _loop_margins(
    evaluated: Optimum, table: CompiledTable, staying: Ties
) -> tuple[list[Margin], list[Scalar | FieldElement | int]]:
    """Return the policy's mean value on each loop that earns exactly 0, and the gains of the other loops."""
    paid = {(s, a): scalar(table.choices[s][a].reward * fmpq(1, table.scales[s])) for s in staying for a in staying[s]}
    rewards = set(paid.values())
    if len(rewards) == 1 and all(rewards):
        return [], list(rewards)
    if all(isinstance(reward, Fraction) and reward <= 0 for reward in rewards):
        # Only loops without any reward earn 0, and staying in one is worth 0.
        free = staying_actions(table, {s: [a for a in actions if not paid[s, a]] for s, actions in staying.items()})
        return [(s, a, evaluated.values[s]) for s, actions in free.items() for a in actions], []
    if prod(map(len, staying.values())) > MAX_LOOPING_POLICIES:
        raise LimitError(
            f"at γ = 1, more than {MAX_LOOPING_POLICIES:,} policies that never end would have to be compared, which "
            "is the limit. Use a discount below 1, or give values to all symbols but one."
        )
    policies = (dict(zip(staying, actions, strict=True)) for actions in product(*staying.values()))
    loops = dict.fromkeys(
        tuple((state, policy[state]) for state in members)
        for policy in policies
        for members in recurrent_classes(policy_successors(table, policy))
    )
    margins: list[Margin] = []
    gains: list[Scalar | FieldElement | int] = []
    for loop in loops:
        shares = stationary(table, dict(loop))
        if gain := class_gain(table, dict(loop), shares):
            gains.append(gain)
        else:
            margins.append((*loop[0], sum(share * evaluated.values[state] for state, share in shares.items())))
    return margins, gains


def _positive_factors(evaluated: Optimum, discount: FieldElement) -> set[Scalar]:
    """Return polynomials that are positive wherever the assumptions hold.

    det(I - zP) has no zero for 0 ≤ z < 1, so each of its factors keeps the sign that it has at z = 0.
    """
    z = RationalFunction.symbol("#z")
    known: set[Scalar] = set()
    for polynomial in [1 - z, *_determinants(evaluated, range(len(evaluated.table.choices)), z)]:
        for factor, _ in _factors(polynomial.top)[1]:
            if isinstance(start := factor.subs({"#z": 0}), Fraction) and start:
                value = scalar(field_element(factor.subs({"#z": discount})) / field_element(start))
                if isinstance(value, RationalFunction) and value.bottom.is_constant():
                    sign, parts = _factors(value.top)
                    known.update([sign * parts[0][0]] if [power for _, power in parts] == [1] else [])
    return known


def _simplified(expression: Scalar, positive: set[Scalar], nonnegative: set[Scalar]) -> Scalar | None:
    """Return a polynomial with the sign of the expression, or None if the expression is never negative."""
    if isinstance(expression, Fraction):
        return None if expression >= 0 else Fraction(-1)
    (sign, top_factors), (bottom_sign, bottom_factors) = _factors(expression.top), _factors(expression.bottom)
    sign *= bottom_sign
    kept, open_sign = [], False
    for factor, power in top_factors + [(factor, 1) for factor, power in bottom_factors if power % 2]:
        if -factor in positive or -factor in nonnegative:
            factor, sign = -factor, sign * (-1) ** power
        if factor not in positive:
            kept.append(factor ** (2 - power % 2))
            open_sign = open_sign or (power % 2 == 1 and factor not in nonnegative)
    return None if sign > 0 and not open_sign else scalar(prod(kept, start=fmpq(sign)))
