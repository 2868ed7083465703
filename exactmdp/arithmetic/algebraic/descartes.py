"""Descartes' rule of signs on an interval."""

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

_SHIFT = fmpz_poly([1, 1])


def sign(number: fmpq | fmpz) -> int:
    return int(number > 0) - int(number < 0)


def root_count_bound(polynomial: fmpz_poly, low: fmpq, high: fmpq, closed: bool = False) -> int:
    """Bound the number of roots between two rationals, counting `high` if `closed`. A bound of 0 or 1 is exact.

    >>> root_count_bound(fmpz_poly([-2, 0, 1]), fmpq(0), fmpq(2))
    1
    """
    if low != 0 or high != 1:  # first move the interval to (0, 1)
        polynomial = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    on_half_line = fmpz_poly(polynomial.coeffs()[::-1])(_SHIFT).coeffs()
    return sign_changes(on_half_line) + (closed and bool(on_half_line) and not on_half_line[0])


def sign_changes(coefficients: list[fmpz]) -> int:
    """Bound the number of positive roots."""
    if not coefficients or (min(coefficients) >= 0 if coefficients[-1] > 0 else max(coefficients) <= 0):
        return 0
    signs = [c > 0 for c in coefficients if c]
    return sum(map(bool.__xor__, signs, signs[1:]))


def sign_beside(polynomial: fmpz_poly, point: fmpq, side: int) -> int:
    """Return the sign at a rational (`side` 0), just right of it (1) or just left (-1).

    The first term of the Taylor series that is not 0 decides.
    """
    if side and point.denominator == 1 and not polynomial(point.numerator):
        # A root at a whole number often has a high order, and there the whole series costs little.
        series = polynomial(fmpz_poly([point.numerator, side])) if point or side < 0 else polynomial
        return next((sign(series[k]) for k in range(len(series)) if series[k]), 0)
    flips = 1
    while not (value := polynomial(point)) and side and polynomial:
        polynomial, flips = polynomial.derivative(), flips * side
    return flips * sign(value.numerator)


def root_radius(polynomial: fmpz_poly) -> fmpq:
    """Return a power of two that exceeds the size of every root."""
    return fmpq(2) ** (int(polynomial.height_bits()) - int(polynomial.leading_coefficient().bit_length()) + 2)
