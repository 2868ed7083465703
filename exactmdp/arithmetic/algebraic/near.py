"""The order of functions of one symbol at a point, or just beside it."""

from collections.abc import Sequence
from typing import Any

from flint import fmpz, fmpz_poly

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import Order, all_best


class Near(Order):
    """Compares at `point` (`side` 0), just right of it (1) or just left (-1). The point None is -∞.

    Every polynomial whose sign was needed is noted in `watched`. A computation that used this order runs in just
    the same way up to the next root of any of them.

    >>> x = RationalFunction.symbol("x")
    >>> [Near(Algebraic.of(1, "x"), side).sign(1 - x) for side in (-1, 0, 1)]
    [1, 0, -1]
    """

    def __init__(self, point: Algebraic | None, side: int) -> None:
        self.point, self.side = point, side
        self.watched: dict[tuple[fmpz, ...], fmpz_poly] = {}
        self._signs: dict[tuple[fmpz, ...], int] = {}

    def sign(self, number: object) -> int:
        if isinstance(number, RationalFunction):
            top, bottom = number.dense()
            return self.sign(top) * self.sign(bottom)
        if not isinstance(number, fmpz_poly):
            return super().sign(number)
        leading = super().sign(number.leading_coefficient())
        if number.degree() < 1:
            return leading
        primitive = number / (leading * number.content())
        key = tuple(primitive.coeffs())
        if key not in self._signs:
            at_infinity = (-1) ** primitive.degree()
            self._signs[key] = at_infinity if self.point is None else self.point.sign_of(primitive, self.side)
        self.watched[key] = primitive
        return leading * self._signs[key]

    def best(self, scores: Sequence[Any], likely: int = 0) -> Sequence[int]:
        return all_best(scores, lambda a, b: self.sign(a - b), likely)
