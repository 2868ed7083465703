"""Plus and minus infinity, which an undiscounted value may be. Users get them as `sympy.oo` and `-sympy.oo`."""

from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering
from typing import Literal, cast

from flint import fmpq

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.sympy_types import SympyExpression


@total_ordering
@dataclass(frozen=True, repr=False)
class Infinity:
    """+∞ or -∞. It can be negated, and compared with any rational; it takes part in no other arithmetic.

    >>> -INFINITY < fmpq(1, 2) < INFINITY, infinity(-3) == -INFINITY
    (True, True)
    """

    sign: Literal[1, -1]

    def __neg__(self) -> "Infinity":
        return infinity(-self.sign)

    def __lt__(self, other: "int | Fraction | fmpq | Infinity") -> bool:
        return self.sign < 0 and self != other

    def as_sympy(self) -> SympyExpression:
        from sympy import oo

        return cast(SympyExpression, self.sign * oo)

    def __repr__(self) -> str:
        return "∞" if self.sign > 0 else "-∞"


INFINITY = Infinity(1)
_SPELLINGS = ("inf", "infinity", "infinite", "∞", "oo", ".inf")  # as people, Python, sympy and YAML write it


def infinity(sign: int) -> Infinity:
    """Return the infinity that has the sign of a number other than 0."""
    return Infinity(1 if sign > 0 else -1)


def read_infinity(text: str) -> Infinity | None:
    """Return the infinity that a text names, if any.

    >>> read_infinity("− Inf"), read_infinity("oo"), read_infinity("1")
    (-∞, ∞, None)
    """
    text = plain_signs(text).strip().lower()
    word = text[1:].strip() if text.startswith(("+", "-")) else text
    return infinity(-1 if text.startswith("-") else 1) if word in _SPELLINGS else None
