"""Whether conditions on several symbols can hold together. Z3 decides that in exact real arithmetic."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from operator import eq, ge, gt, ne
from typing import Any

from flint import fmpz_mpoly

from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import Order
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.relations import Against0, Relation
from exactmdp.arithmetic.relations import SignConstraint as SignConstraint
from exactmdp.arithmetic.scalars import FieldElement, scalar, symbols_of
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP
from exactmdp.model.table import Mixture

EitherOr = Sequence[Sequence[SignConstraint]]
"""It holds if all the constraints of any one of these do."""

_RELATIONS = {"> 0": gt, "≥ 0": ge, "= 0": eq, "≠ 0": ne}
_OPPOSITES: dict[Against0, Against0] = {"> 0": "≥ 0", "≥ 0": "> 0", "= 0": "≠ 0", "≠ 0": "= 0"}
_WORK_LIMIT, _TIME_LIMIT_MS = 2_000_000, 10_000
_QUICK = 100_000  # work that is spent on a question whose answer only makes a result shorter


class Undecided(SolverError):
    """Z3 reached its limit of work."""


def valid_relations(mdp: MDP, policy: Sequence[Mixture] = ()) -> list[Relation]:
    """Return what must hold for valid probabilities and a valid discount, defined rewards, and the assumptions."""
    zero, discount = Fraction(), mdp.exact_discount
    relations = [Relation(x, "≥", zero) for x in mdp.symbolic_probabilities(policy)]
    if isinstance(discount, RationalFunction):
        relations += [Relation(discount, "≥", zero), Relation(discount, "≤", Fraction(1))]
    bottoms = (RationalFunction.polynomial(x.bottom) for x in mdp.symbolic_rewards() if not x.bottom.is_constant())
    return [*dict.fromkeys([*relations, *(Relation(x, "≠", zero) for x in bottoms), *mdp.assumptions])]


def validity(mdp: MDP, policy: Sequence[Mixture] = ()) -> list[SignConstraint]:
    return [relation.constraint for relation in valid_relations(mdp, policy)]


def need_positive(mdp: MDP, policy: Sequence[Mixture] = ()) -> None:
    """Test what formulas for the long run take for granted: that the symbolic probabilities can all be above 0."""
    formulas = mdp.symbolic_probabilities(policy)

    def positive_at(formula: RationalFunction, guess: Fraction) -> bool:
        same_sign = RationalFunction.polynomial(formula.top * formula.bottom)  # and defined at every guess
        value = same_sign.subs(dict.fromkeys(symbols_of(formula), guess))
        return isinstance(value, Fraction) and value > 0

    if any(all(positive_at(formula, guess) for formula in formulas) for guess in (Fraction(1, 2), Fraction(1, 100))):
        return
    if example((formula, "> 0") for formula in formulas) is None:
        raise SolverError(
            "the formulas would need every probability with a symbol in it to be above 0, and no values of the "
            "symbols make them so. Give the symbols values, with --set or subs()."
        )


def example(
    constraints: Iterable[SignConstraint], choices: Iterable[EitherOr] = (), work: int = _WORK_LIMIT
) -> dict[str, Fraction | None] | None:
    """Return values of the symbols that meet all constraints, or None if there are none. An irrational one is None.

    They also meet one of the alternatives of each of the `choices`.

    >>> x = RationalFunction.symbol("x")
    >>> example([(2 * x - 1, "= 0")]), example([(x, "> 0"), (-1 / x, "≥ 0")])
    ({'x': Fraction(1, 2)}, None)
    """
    import z3

    context = z3.Context()  # its own, since threads cannot share one
    symbols: dict[str, z3.ArithRef] = {}

    def polynomial(terms: fmpz_mpoly) -> z3.ArithRef:
        total = z3.RealVal(0, context)
        for coefficient, powers in terms_of(terms):
            factors = [symbols.setdefault(name, z3.Real(name, context)) for name, k in powers for _ in range(k)]
            total += z3.Product(z3.RealVal(integer_text(coefficient), context), *factors)
        return total

    def stated(constraint: SignConstraint) -> z3.BoolRef:
        number, relation = scalar(constraint[0]), _RELATIONS[constraint[1]]
        if isinstance(number, Fraction):
            return relation(z3.RealVal(fraction_text(number), context), 0)
        top, bottom = polynomial(number.top), polynomial(number.bottom)
        return z3.And(bottom != 0, relation(top * bottom, 0))

    solver = z3.SolverFor("QF_NRA", ctx=context)
    solver.set(rlimit=work, timeout=_TIME_LIMIT_MS, ctrl_c=False)
    solver.add(*map(stated, constraints))
    for alternatives in choices:
        solver.add(z3.Or(*(z3.And(*map(stated, parts), context) for parts in alternatives), context))
    verdict = solver.check()
    if verdict == z3.unknown:
        raise Undecided("the conditions on the symbols are too hard to decide. Give a value to some of them.")
    if verdict == z3.unsat:
        return None
    found = {name: solver.model().eval(symbol, model_completion=True) for name, symbol in symbols.items()}
    return {name: value.as_fraction() if z3.is_rational_value(value) else None for name, value in found.items()}


def may_hold(constraints: Iterable[SignConstraint], work: int = _QUICK) -> bool:
    """Return False if a short search proves that the constraints cannot hold together."""
    try:
        return example(constraints, work=work) is not None
    except Undecided:
        return True


def opposite(constraint: SignConstraint) -> SignConstraint:
    """Return the constraint that holds just where this one is defined and fails."""
    number, relation = constraint
    return -number, _OPPOSITES[relation]


class Throughout(Order):
    """The order in which a formula is the greatest only if it is so wherever the constraints hold."""

    def __init__(self, constraints: Sequence[SignConstraint], symbols: Sequence[str]) -> None:
        self._constraints, self._symbols = constraints, symbols

    def best(self, scores: Sequence[Any], likely: int = 0) -> Sequence[int]:
        for top in scores:
            if not any(self._can_be_positive(score - top) for score in scores):
                return [position for position, score in enumerate(scores) if not score - top]
        from exactmdp.solvers.parametric.walk import too_many_symbols

        raise too_many_symbols(self._symbols, "depends")

    def _can_be_positive(self, number: FieldElement | int) -> bool:
        if isinstance(exact := scalar(number), Fraction):
            return exact > 0
        return example([*self._constraints, (number, "> 0")]) is not None
