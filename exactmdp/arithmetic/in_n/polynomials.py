"""Polynomials in a root λ whose coefficients may have symbols. FLINT has none over rational functions."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias, cast

from flint import fmpq, fmpq_poly

from exactmdp.arithmetic.functions import FieldElement, RationalFunction, polynomial_at
from exactmdp.arithmetic.values import finite, to_value

Polynomial: TypeAlias = tuple[FieldElement, ...]
"""The coefficients from λ⁰ up. The last is not 0."""

ONE: Polynomial = (fmpq(1),)
ROOT: Polynomial = (fmpq(), fmpq(1))


def polynomial(coefficients: Sequence[FieldElement]) -> Polynomial:
    length = max((k + 1 for k, c in enumerate(coefficients) if c), default=0)
    return tuple(c if type(c) is fmpq else finite(to_value(c)) for c in coefficients[:length])


def has_symbols(*polynomials: Sequence[FieldElement]) -> bool:
    return any(RationalFunction in map(type, coefficients) for coefficients in polynomials)


def rational(coefficients: Sequence[FieldElement]) -> fmpq_poly:
    """Convert a polynomial that is known to have no symbols."""
    return fmpq_poly(cast("list[fmpq]", list(coefficients)))


def plus(left: Polynomial, right: Polynomial, times: FieldElement | int = 1) -> Polynomial:
    """Return left + times·right."""
    return polynomial([a + times * b for a, b in zip_longest(left, right, fillvalue=fmpq())])


def values_at(coefficients: Polynomial, points: Sequence[FieldElement]) -> list[FieldElement]:
    if has_symbols(coefficients, points):
        return [polynomial_at(coefficients, point) for point in points]
    return list(map(rational(coefficients), cast("Sequence[fmpq]", points)))


def polynomial_product(left: Sequence[FieldElement], right: Sequence[FieldElement]) -> Polynomial:
    if not has_symbols(left, right):
        return tuple((rational(left) * rational(right)).coeffs())
    result: list[FieldElement] = [fmpq()] * (len(left) + len(right))
    for i, a in enumerate(left):
        for j, b in enumerate(right if a else ()):
            result[i + j] += a * b
    return polynomial(result)


def divided(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Return the quotient and the remainder."""
    rest, quotient = list(top), []
    while len(rest) >= len(bottom):
        quotient.append(share := rest.pop() / bottom[-1])
        for k, c in enumerate(bottom[:-1], len(rest) - len(bottom) + 1):
            rest[k] -= share * c
    return polynomial(quotient[::-1]), polynomial(rest)


class Roots:
    """Arithmetic with any root λ of a monic irreducible polynomial. A number is a polynomial in λ of lower degree."""

    def __init__(self, modulus: Polynomial) -> None:
        self.modulus = modulus

    def reduced(self, number: Polynomial) -> Polynomial:
        return number if len(number) < len(self.modulus) else divided(number, self.modulus)[1]

    def times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if len(left) == len(right) == 1:
            return polynomial([left[0] * right[0]])
        return self.reduced(polynomial_product(left, right))

    def inverse(self, number: Polynomial) -> Polynomial:
        """Invert a number other than 0, by Euclid's algorithm."""
        if not has_symbols(number, self.modulus):
            return tuple(rational(number).xgcd(rational(self.modulus))[1].coeffs())
        earlier, later = self.modulus, number
        before: Polynomial = ()
        after = ONE
        while len(later) > 1:
            quotient, rest = divided(earlier, later)
            earlier, later, before, after = later, rest, after, plus(before, polynomial_product(quotient, after), -1)
        return plus((), after, 1 / later[0])

    def power(self, exponent: int) -> Polynomial:
        """Return λ to a whole power."""
        result, square = ONE, self.reduced(ROOT) if exponent >= 0 else self.inverse(self.reduced(ROOT))
        for bit in f"{abs(exponent):b}":
            result = self.times(result, result)
            result = self.times(result, square) if bit == "1" else result
        return result

    def total(self, number: Polynomial) -> FieldElement:
        """Add up a number over all the roots. Newton's identities give the sums of their powers.

        >>> Roots((fmpq(-1), fmpq(-1), fmpq(1))).total((fmpq(0), fmpq(1)))  # the roots of λ² - λ - 1
        1
        """
        degree, from_top = len(self.modulus) - 1, self.modulus[::-1]
        sums: list[FieldElement] = [fmpq(degree)]
        for k in range(1, len(number)):
            sums.append(-sum((from_top[i] * sums[k - i] for i in range(1, k)), k * from_top[k]))
        return sum((c * power_sum for c, power_sum in zip(number, sums, strict=False)), fmpq())
