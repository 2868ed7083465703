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
    if not on_half_line or (min(on_half_line) > 0 if on_half_line[0] > 0 else max(on_half_line) < 0):
        return 0
    signs = [c > 0 for c in on_half_line if c]
    return sum(map(bool.__xor__, signs, signs[1:])) + (closed and not on_half_line[0])


def sign_beside(polynomial: fmpz_poly, point: fmpq, side: int) -> int:
    """Return the sign at a rational (`side` 0), just right of it (1) or just left (-1).

    The first term of the Taylor series that is not 0 decides.
    """
    if side and not point:
        return next((sign(c) * side**k for k, c in enumerate(polynomial.coeffs()) if c), 0)
    flips = 1
    while not (value := polynomial(point)) and side and polynomial:
        polynomial, flips = polynomial.derivative(), flips * side
    return flips * sign(value.numerator)


def root_radius(polynomial: fmpz_poly) -> fmpq:
    """Return a power of two that exceeds the size of every root."""
    return fmpq(2) ** (int(polynomial.height_bits()) - int(polynomial.leading_coefficient().bit_length()) + 2)
