"""Everything that the value of a state can be."""

from fractions import Fraction
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.rational import to_fmpq, to_fraction

_NotRational: TypeAlias = RationalFunction | Infinity | Algebraic | ValueAt | Cases

Exact: TypeAlias = Fraction | _NotRational
"""An exact value, as results hold it: a `Scalar`, ±∞, an algebraic number, a formula at such a number, or cases."""

Value: TypeAlias = fmpq | _NotRational
"""An `Exact` to compute with: a rational is FLINT's. Never compare the two, since no `fmpq` equals a `Fraction`."""


def to_value(number: Exact | fmpq | int) -> Value:
    """Return an exact value in the form that is computed with.

    >>> to_value(Fraction(1, 2)) == fmpq(1, 2), to_exact(fmpq(1, 2))
    (True, Fraction(1, 2))
    """
    if isinstance(number, RationalFunction):
        number = number.simplest()
    return to_fmpq(number) if isinstance(number, Fraction | int) else number


def to_exact(number: Exact | fmpq | int) -> Exact:
    """Return an exact value in the form that results hold."""
    if isinstance(number, RationalFunction):
        return number.simplest()
    return to_fraction(number) if isinstance(number, fmpq | int) else number


def difference_sign(left: Value, right: Value) -> int:
    """Return the sign of `left` - `right`, which are rational, algebraic or infinite. Equal infinities are equal."""
    if isinstance(left, fmpq) and isinstance(right, fmpq):
        return int(left > right) - int(left < right)
    if isinstance(left, Infinity) or isinstance(right, Infinity):
        first, second = (x.sign if isinstance(x, Infinity) else 0 for x in (left, right))
        return int(first > second) - int(first < second)
    if isinstance(left, Algebraic) and isinstance(right, Algebraic | fmpq):
        return left.compare(right if isinstance(right, Algebraic) else Algebraic.of(right, left.symbol))
    if isinstance(left, fmpq) and isinstance(right, Algebraic):
        return -difference_sign(right, left)
    raise TypeError(f"only numbers are ordered, not {left!r} and {right!r}")


def finite(value: Value) -> fmpq | RationalFunction:
    """Return a value that is known to be a rational or a formula, and so has arithmetic."""
    if not isinstance(value, fmpq | RationalFunction):
        raise TypeError(f"there is no arithmetic with {value!r}")
    return value
