"""Plus and minus infinity, which an undiscounted value may be. Users get them as `sympy.oo` and `-sympy.oo`."""

from fractions import Fraction
from math import inf
from typing import Literal, TypeAlias, cast

from flint import fmpq

from exactmdp.arithmetic.sympy_types import SympyExpression

_Extended: TypeAlias = "int | Fraction | fmpq | Infinity"


class Infinity(float):
    """+∞ or -∞. It can be negated, and compared with any rational.

    >>> -INFINITY < fmpq(1, 2) < INFINITY, infinity(-3) == -INFINITY
    (True, True)
    """

    is_infinite = True

    @property
    def sign(self) -> Literal[1, -1]:
        return 1 if float(self) > 0 else -1

    def __neg__(self) -> "Infinity":
        return infinity(-self.sign)

    def __lt__(self, other: _Extended) -> bool:  # type: ignore[override]
        return self.sign < 0 and self != other

    def __gt__(self, other: _Extended) -> bool:  # type: ignore[override]
        return self.sign > 0 and self != other

    def __le__(self, other: _Extended) -> bool:  # type: ignore[override]
        return not self > other

    def __ge__(self, other: _Extended) -> bool:  # type: ignore[override]
        return not self < other

    def as_sympy(self) -> SympyExpression:
        from sympy import oo

        return cast(SympyExpression, self.sign * oo)

    def __str__(self) -> str:
        return "∞" if self.sign > 0 else "-∞"

    __repr__ = __str__


INFINITY = Infinity(inf)


def infinity(sign: int) -> Infinity:
    """Return the infinity that has the sign of a number other than 0."""
    return Infinity(inf if sign > 0 else -inf)
