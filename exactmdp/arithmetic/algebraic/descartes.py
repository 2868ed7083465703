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
    on_unit_interval = fmpq_poly(polynomial)(fmpq_poly([low, high - low])).numer()
    on_half_line = fmpz_poly(on_unit_interval.coeffs()[::-1])(_SHIFT).coeffs()
    if not on_half_line or (min(on_half_line) > 0 if on_half_line[0] > 0 else max(on_half_line) < 0):
        return 0
    signs = [c > 0 for c in on_half_line if c]
    return sum(map(bool.__xor__, signs, signs[1:])) + (closed and not on_half_line[0])


def root_radius(polynomial: fmpz_poly) -> fmpq:
    """Return a power of two that exceeds the size of every root."""
    return fmpq(2) ** (int(polynomial.height_bits()) - int(polynomial.leading_coefficient().bit_length()) + 2)
