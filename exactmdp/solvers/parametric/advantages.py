"""A policy's advantages, Q - V, as polynomials in one symbol that have the same signs from some point on."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import reduce
from operator import add

from flint import fmpq, fmpq_poly, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import sign_changes
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Vector, over_one_polynomial
from exactmdp.bellman import Bellman, MoveSums, lookahead
from exactmdp.model.graph import components, policy_successors, reachable
from exactmdp.model.table import Choice, CompiledTable, Policy, ScaledWeights
from exactmdp.solvers.evaluation import policy_series, policy_values
from exactmdp.solvers.parametric.walk import with_numbers

Advantages = dict[int, list[fmpz_poly]]
"""For each state, a polynomial for each action."""

_NEGATIVE = fmpz_poly([-1])
_GRAIN = 64
_FIRST_TERMS = 64


def _targets(table: CompiledTable, states: Collection[int]) -> set[int]:
    return {target for state in states for choice in table.choices[state] for target in choice.targets}


def _against(scores: Sequence[fmpz_poly], chosen: int) -> list[fmpz_poly]:
    return [score - scores[chosen] for score in scores]


class SymbolAdvantages:
    """For a symbol anywhere in the model. The values are kept, as rational functions, from one policy to the next."""

    def __init__(self, table: CompiledTable, discount: FieldElement, order: Near) -> None:
        self._table, self._bellman, self._order = table, Bellman(table, discount), order
        self._values = table.terminal_values()
        self._choices = list(map(self._cleared, table.choices))
        (self._top,), self._bottom = self._over_one_denominator([discount])

    def advantages(self, policy: Policy, changed: Collection[int], states: Collection[int], _: Near) -> Advantages:
        """Return the advantages in some states, given the states whose values have changed since the last call."""
        table, successors = self._table, policy_successors(self._table, {state: policy[state] for state in changed})
        for members in components(successors):
            if len(members) == 1 and (state := members[0]) not in successors[state]:
                (score,) = lookahead([table.choices[state][policy[state]]], self._values, self._bellman.discount)
                self._values[state] = score * fmpq(1, table.scales[state])
                continue
            outside = {t: self._values[t] for t in {t for s in members for t in successors[s]}.difference(members)}
            self._values |= policy_values(self._bellman, {s: policy[s] for s in members}, outside).entries(members)
        read = _targets(self._table, states)
        numerators, denominator = self._over_one_denominator([self._values[state] for state in read])
        values, unit = dict(zip(read, numerators, strict=True)), self._bottom * denominator
        return {s: _against(lookahead(self._choices[s], values, self._top, unit), policy[s]) for s in states}

    def _cleared(self, choices: Sequence[Choice]) -> list[Choice]:
        """Multiply a state's rewards and probabilities by a positive factor that makes them all polynomials."""
        numbers = [x for choice in choices for x in (choice.reward, *choice.weights)]
        return with_numbers(choices, self._over_one_denominator(numbers).numerators)

    def _over_one_denominator(self, numbers: Sequence[int | FieldElement]) -> Vector:
        """Return polynomials over a positive denominator. It has no root in the range, and so keeps its sign."""
        tops, common = over_one_polynomial(numbers)
        return Vector(tops, common) if self._order.sign(common) > 0 else Vector([-top for top in tops], -common)


class DiscountAdvantages:
    """For a model whose only symbol is γ. The work is done in the odds t = γ/(1 - γ), and needs no gcd.

    With W = (1 - γ)V, the Bellman system is W = r + t(P - I)W, and Q = r + tPW. As γ runs from 0 to 1, t runs over
    the positive numbers, so Descartes' rule can be read off the coefficients. It shows at once that most advantages
    stay negative.
    """

    def __init__(self, table: CompiledTable) -> None:
        self._table = table

    def advantages(self, policy: Policy, _: Collection[int], states: Collection[int], order: Near) -> Advantages:
        """Return the advantages in some states. Those that are negative from the order's point up to 1 become -1."""
        assert order.point is not None
        table, successors = self._table, policy_successors(self._table, policy)
        needed = reachable(_targets(table, states), lambda state: successors.get(state, ()))
        solved, (numerators, denominator), unit = policy_series(table, {s: policy[s] for s in needed if s in policy}, 1)
        values = dict(zip(solved, numerators, strict=True))  # in z = t/unit
        below = min(max(int((order.point.low * _GRAIN).floor()), 0), _GRAIN - 1)  # a short discount before the point
        behind = fmpq(below, unit * (_GRAIN - below))

        def simplified(advantage: fmpz_poly) -> fmpz_poly:
            if advantage.leading_coefficient() < 0:
                changes = sign_changes(advantage.coeffs())
                # With one change, the one positive root is behind if the first terms alone are negative there.
                if not changes or (changes == 1 and advantage.truncate(_FIRST_TERMS)(behind) < 0):
                    return _NEGATIVE
            return _in_discount(advantage, unit)

        sums = MoveSums(values)

        def advantage(choice: Choice, chosen: Choice) -> fmpz_poly:
            """Return Q of one action less Q of the other. The probabilities are subtracted first, to spare work."""
            if type(choice.weights) is type(chosen.weights) is ScaledWeights:  # their sums serve many states
                own, other = lookahead([choice, chosen], values, 1, 0, sums)
                terms = [(own - other) * unit]
            else:
                weights = Counter(dict(zip(choice.targets, choice.weights, strict=True)))
                weights.subtract(dict(zip(chosen.targets, chosen.weights, strict=True)))
                terms = [values[target] * (unit * weight) for target, weight in weights.items() if weight]
            later = reduce(add, terms).left_shift(1) if terms else fmpz_poly()
            return later if choice.reward == chosen.reward else later + (choice.reward - chosen.reward) * denominator

        return {s: [simplified(advantage(c, table.choices[s][policy[s]])) for c in table.choices[s]] for s in states}


def _in_discount(polynomial: fmpz_poly, unit: int) -> fmpz_poly:
    """Put z = γ/(unit·(1 - γ)) into a polynomial, and clear the denominator. For that, 1/t = 1/γ - 1."""
    if polynomial.is_zero():
        return polynomial
    in_odds = fmpq_poly(polynomial)(fmpq_poly([0, fmpq(1, unit)])).numer()
    shifted = fmpz_poly(in_odds.coeffs()[::-1])(fmpz_poly([-1, 1]))
    result = fmpz_poly(shifted.coeffs()[::-1]).left_shift(polynomial.degree() - shifted.degree())
    return result / result.content()
