"""The order of functions of one symbol at a point, or just beside it."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq_poly, fmpz, fmpz_poly

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import Order, all_best


class Near(Order):
    """Compares at `point` (`side` 0), just right of it (1) or just left (-1). The point None is -∞.

    >>> x = RationalFunction.symbol("x")
    >>> [Near(Algebraic.of(1, "x"), side).sign(1 - x) for side in (-1, 0, 1)]
    [1, 0, -1]
    """

    def __init__(self, point: Algebraic | None, side: int) -> None:
        self.point, self.side = point, side

    def sign(self, number: object) -> int:
        if isinstance(number, RationalFunction):
            top, bottom = number.dense()
            return self.sign(top) * self.sign(bottom)
        if isinstance(number, fmpq_poly):
            number = number.numer()
        if not isinstance(number, fmpz_poly):
            return super().sign(number)
        return self._sign_of(number) if number.degree() > 0 else super().sign(number[0])

    def _sign_of(self, polynomial: fmpz_poly) -> int:
        if self.point is not None:
            return self.point.sign_of(polynomial, self.side)
        return super().sign(polynomial.leading_coefficient() * (-1) ** polynomial.degree())

    def best(self, scores: Sequence[Any], likely: int = 0) -> Sequence[int]:
        return all_best(scores, lambda a, b: self.sign(a - b), likely)


class Watching(Near):
    """Notes in `watched` every polynomial whose sign was needed.

    A computation that used this order runs in just the same way up to the next root of any of them.
    """

    def __init__(self, point: Algebraic | None, side: int) -> None:
        super().__init__(point, side)
        self.watched: dict[tuple[fmpz, ...], fmpz_poly] = {}
        self._signs: dict[tuple[fmpz, ...], int] = {}

    def _sign_of(self, polynomial: fmpz_poly) -> int:
        leading = self.sign(polynomial.leading_coefficient())
        primitive = polynomial / (leading * polynomial.content())
        key = tuple(primitive.coeffs())
        if key not in self._signs:
            self._signs[key] = super()._sign_of(primitive)
        self.watched[key] = primitive
        return leading * self._signs[key]
