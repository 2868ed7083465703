"""Vectors over one shared denominator, which spare a gcd at every step."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from math import gcd
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat, fmpz, fmpz_poly

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import PRINTABLE_BITS, coprime_fraction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.symbols import DISCOUNT

SHORT_BITS = 500  # up to here, a plain gcd for each entry is quickest
_BATCH = 24

Discount: TypeAlias = int | FieldElement | fmpz_poly
"""γ as solvers hold it. It is the polynomial x where values are dense polynomials in γ."""


class Vector(NamedTuple):
    """Entry i is ``numerators[i] / denominator``, and the denominator is positive.

    The parts are integers, or dense polynomials in γ; or the denominator is 1 and the numerators are anything.
    """

    numerators: Any
    denominator: Any

    def at(self, index: int) -> FieldElement:
        """Return an entry in lowest terms."""
        return quotient(self.numerators[index], self.denominator)

    def entries(self, indices: Iterable[int]) -> dict[int, FieldElement]:
        return {index: self.at(index) for index in indices}


def top_and_bottom(discount: Discount) -> tuple[int | RationalFunction | fmpz_poly, int]:
    """Return the numerator and denominator of a rational discount; a symbolic one is its own numerator."""
    if isinstance(discount, RationalFunction | fmpz_poly):
        return discount, 1
    return int(discount.numerator), int(discount.denominator)


def quotient(top: Any, bottom: Any) -> FieldElement:
    """Divide exactly, and reduce to lowest terms."""
    if type(top) is int and type(bottom) is int:
        return fmpq(top, bottom)
    if isinstance(top, fmpz_poly) or isinstance(bottom, fmpz_poly):
        return RationalFunction.univariate(DISCOUNT, fmpz_poly(top), fmpz_poly(bottom))
    exact: FieldElement = top / (fmpq(1) * bottom)
    return exact


def over_one_denominator(numbers: Sequence[int | fmpq]) -> Vector:
    """Write rationals as integers over their least common denominator."""
    if {*map(type, numbers)} <= {int}:
        return Vector(list(numbers), 1)
    numerators, common = fmpq_mat(1, len(numbers), list(numbers)).numer_denom()
    return Vector(list(map(int, numerators.entries())), int(common))


def over_one_polynomial(numbers: Iterable[int | FieldElement]) -> Vector:
    """Write rationals and functions of one symbol as dense polynomials over their least common denominator."""
    fractions = [
        x.dense() if isinstance(x, RationalFunction) else (fmpz_poly([x.numerator]), fmpz_poly([x.denominator]))
        for x in numbers
    ]
    common = fmpz_poly(1)
    for _, bottom in fractions:
        if bottom != common:
            common *= bottom / common.gcd(bottom)
    return Vector([top if bottom == common else top * (common / bottom) for top, bottom in fractions], common)


def distance(first: Vector, second: Vector) -> fmpq:
    """Return the largest difference between the entries of two rational vectors."""
    (one, p), (other, q) = first, second
    common = gcd(p, q) if type(p) is int and type(q) is int else 1
    left, right = (q, p) if common == 1 else (q // common, p // common)
    largest = max(abs(a * left - b * right) for a, b in zip(one, other, strict=True))
    return fmpq(largest) / fmpq(p * left)


def lowest_terms(numerators: Sequence[int], denominator: int) -> list[Fraction]:
    """Reduce many fractions with one denominator.

    A product modulo the denominator costs a fraction of a gcd with it. The gcd of a batch's product holds all
    that any member has in common with the denominator, and is usually short. On models of a few thousand
    states, that halves the time to read the values.

    >>> lowest_terms([2, 3, 0], 6)
    [Fraction(1, 3), Fraction(1, 2), Fraction(0, 1)]
    """
    distinct = list(dict.fromkeys(numerators))
    if len(distinct) < len(numerators):
        reduced = dict(zip(distinct, lowest_terms(distinct, denominator), strict=True))
        return [reduced[numerator] for numerator in numerators]
    if denominator.bit_length() <= SHORT_BITS and max(map(int.bit_length, numerators), default=0) <= PRINTABLE_BITS:
        return list(map(Fraction, numerators)) if denominator == 1 else [Fraction(n, denominator) for n in numerators]
    fractions, whole = [], fmpz(denominator)
    for start in range(0, len(numerators), _BATCH):
        batch, bottom = _without_shared_factor(list(map(fmpz, numerators[start : start + _BATCH])), whole)
        product = fmpz(1)
        for top in filter(None, batch):
            product = product * top % bottom
        suspects, plain_bottom = bottom.gcd(product), int(bottom)
        for top in batch:
            common = top.gcd(suspects) if top else bottom
            reduced_pair = (int(top), plain_bottom) if common == 1 else (int(top // common), int(bottom // common))
            fractions.append(coprime_fraction(*reduced_pair))
    return fractions


def _without_shared_factor(tops: list[fmpz], bottom: fmpz) -> tuple[list[fmpz], fmpz]:
    """Cancel the greatest common divisor of all. That of three of them is usually it already."""
    shared = bottom.gcd(tops[0]).gcd(tops[-1])
    while shared != 1:
        quotients, remainders = zip(*(divmod(top, shared) for top in tops), strict=True)
        if not any(remainders):
            return list(quotients), bottom // shared
        shared = reduce(fmpz.gcd, remainders, shared)
    return tops, bottom
