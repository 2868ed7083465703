"""Taking the maximum of Q-values that hold symbols.

The step size, γ, λ and ε lie between 0 and 1, which often settles the order. Where it does not, and only one symbol is
free, the answer is found case by case along that symbol's range.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import comb
from typing import TypeAlias, TypeVar

from flint import fmpq, fmpz_mpoly

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.order import Order, all_best
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.symbols import shown_name, symbols_text
from exactmdp.arithmetic.values import difference_sign, to_value
from exactmdp.english import shortened
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.labels import Label
from exactmdp.solvers.learning.names import Symbols
from exactmdp.solvers.results.mappings import ValueMap

MAX_CASES = 200

Outcome = TypeVar("Outcome")
OutcomeCells: TypeAlias = list[tuple[Span | None, Outcome]]
"""An outcome for each stretch of a symbol's range; or one for all values, under None."""


class UnorderedError(SolverError):
    """Which of two values is greater depends on their symbols."""


def _sign_inside(polynomial: fmpz_mpoly) -> int | None:
    """Return the sign that a polynomial has wherever all its symbols lie strictly between 0 and 1, if we can tell.

    With x = t/(1 + t), that is wherever t > 0. So it is enough that the coefficients in t all have one sign.
    """
    terms = {tuple(map(int, powers)): int(coefficient) for powers, coefficient in polynomial.terms()}
    for place, degree in enumerate(map(int, polynomial.degrees())):
        changed: Counter[tuple[int, ...]] = Counter()
        for powers, coefficient in terms.items():
            power = powers[place]
            for more in range(degree - power + 1):
                changed[*powers[:place], power + more, *powers[place + 1 :]] += coefficient * comb(degree - power, more)
        terms = dict(changed)
    signs = {1 if coefficient > 0 else -1 for coefficient in terms.values() if coefficient}
    return signs.pop() if len(signs) == 1 else None


class WithinShares(Order):
    """The order that holds wherever the shares lie strictly between 0 and 1. It raises if there is none."""

    def __init__(self, symbols: Symbols) -> None:
        self._shares = symbols.shares

    def sign(self, number: int | FieldElement) -> int:
        if not isinstance(number, RationalFunction):
            return super().sign(number)
        if not number:
            return 0
        if self._shares.issuperset(number.symbols):
            top, bottom = _sign_inside(number.top), _sign_inside(number.bottom)
            if top and bottom:
                return top * bottom
        names = symbols_text(number.symbols)
        raise UnorderedError(
            f"the best action depends on the sign of {shortened(number_text(number))}, and so on {names}. "
            "Give values to all the symbols but one, with --set, --discount or subs()."
        )

    def best(self, scores: Sequence[int | FieldElement], likely: int = 0) -> Sequence[int]:
        if not any(isinstance(score, RationalFunction) for score in scores):
            return super().best(scores)
        for first in range(len(scores)):  # the best may beat two others that cannot be compared with each other
            try:
                return all_best(scores, lambda a, b: self.sign(a - b), first)
            except UnorderedError:
                if first == len(scores) - 1:
                    raise
        return ()


def by_cases(
    symbols: Symbols, compute: Callable[[Order], Outcome], within: Span | None = None
) -> OutcomeCells[Outcome]:
    """Compute with an order of the values, `within` a span or for all values of the free `symbols`."""
    from exactmdp.solvers.parametric.walk import walk

    if within is None:
        try:
            return [(None, compute(WithinShares(symbols)))]
        except UnorderedError:
            if len(symbols.every) > 1:
                raise
        (name,) = symbols.every
        ends = (Algebraic.of(fmpq(end), name) for end in (0, 1))
        within = Span(name, next(ends), next(ends), True, True) if symbols.shares else Span(name, None, None)
    cells: OutcomeCells[Outcome] = []
    # At a point too we keep the formulas, so that the cases on both sides can be joined to it.
    for cell in walk(within, fmpq(), lambda at: compute(Near(at.point, 0) if at.point else at.order)):
        cells.append(cell)
        if len(cells) > 2 * MAX_CASES:
            symbol = shown_name(within.symbol)
            raise LimitError(f"the answer has over {MAX_CASES} cases, which is the limit. Give {symbol} a value.")
    return cells


def greedy_in_row(row: ValueMap, sense: int) -> tuple[Label, ...]:
    """Return the actions with the best Q-value in a row of numbers. `sense` is -1 if they are costs."""
    actions, scores = list(row), [to_value(row.exact(action)) for action in row]
    if not all(isinstance(score, fmpq | Infinity) for score in scores):
        raise UnorderedError("the greedy actions need numbers. Give the symbols values, with --set or --discount.")
    return tuple(actions[k] for k in all_best(scores, lambda a, b: sense * difference_sign(a, b)))
