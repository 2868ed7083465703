"""The first root, to the right of a point, of any of many polynomials."""

from collections.abc import Mapping
from typing import TypeVar

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import root_count_bound, root_radius
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots

Key = TypeVar("Key")
_BISECTIONS = 10  # after this many, the suspects that are left probably share a root, and factoring tells


def first_root(
    polynomials: Mapping[Key, fmpz_poly], symbol: str, after: Algebraic | None, before: Algebraic | None
) -> tuple[Algebraic, list[Key]] | None:
    """Return the least root strictly between two points, and the keys of all polynomials that vanish there.

    An end that is None is infinite. Constants, zero included, are ignored. Descartes' rule discards most
    polynomials on a short window, and only those that are left are factored.

    >>> first_root({"a": fmpz_poly([-1, 2]), "b": fmpz_poly([1, -4, 4]), "c": fmpz_poly([-1, 1])}, "x", None, None)
    (<1/2 = 0.5>, ['a', 'b'])
    """
    if before is not None and before.rational is not None:
        # A root at the far end, as at γ = 1, would keep a polynomial suspect in every window.
        polynomials = {key: _without(polynomial, before) for key, polynomial in polynomials.items()}
    polynomials = {key: polynomial for key, polynomial in polynomials.items() if polynomial.degree() > 0}
    if not polynomials:
        return None
    radius = max(map(root_radius, polynomials.values())) if after is None or before is None else fmpq()
    high = radius if before is None else before.high
    if after is not None and after >= high:
        return None
    while after is not None and (after.high - after.low) * 256 > high - after.high:
        after.narrow(4)
    low = -radius if after is None else after.low
    if low >= high:
        return None
    # Ends with few bits keep the transformed coefficients short.
    span = high - low
    grain = fmpq(2) ** (int(span.numerator.bit_length()) - int(span.denominator.bit_length()) - 7)
    low = (low / grain).floor() * grain
    found = _search(polynomials, symbol, after, low, (high / grain).ceil() * grain, 0)
    return found if found and (before is None or found[0] < before) else None


def _without(polynomial: fmpz_poly, root: Algebraic) -> fmpz_poly:
    while polynomial.degree() > 0 and root.is_root_of(polynomial):
        polynomial //= root.polynomial
    return polynomial


def _search(
    polynomials: Mapping[Key, fmpz_poly], symbol: str, after: Algebraic | None, low: fmpq, high: fmpq, depth: int
) -> tuple[Algebraic, list[Key]] | None:
    """Find the least root with low < root ≤ high that lies beyond `after`."""
    if after is not None and high <= after.low:
        return None
    # The root at `after` would keep its polynomials suspect, so the first window divides it out. That would also
    # remove the other roots of its minimal polynomial, and is done only if none of them lies in the window.
    passed = after if depth == 0 else None
    if passed and passed.high < high and root_count_bound(passed.polynomial, passed.high, high):
        passed = None
    suspects, total = {}, 0
    for key, polynomial in polynomials.items():
        count = root_count_bound(polynomial, low, high, closed=True)
        if count and passed and passed.is_root_of(polynomial):
            polynomial = _without(polynomial, passed)
            count = root_count_bound(polynomial, low, high, closed=True)
        if count:
            suspects[key], total = polynomial, total + count
    if total > 1 and depth < _BISECTIONS:
        middle = (low + high) / 2
        in_left_half = _search(suspects, symbol, after, low, middle, depth + 1)
        return in_left_half or _search(suspects, symbol, after, middle, high, depth + 1)
    least: Algebraic | None = None
    for polynomial in suspects.values():
        if least and least.is_root_of(polynomial) and root_count_bound(polynomial, low, high, closed=True) == 1:
            continue  # its only root in the window is the one that is known
        for root in real_roots(polynomial, symbol, low, high):
            if (after is None or root > after) and (least is None or root < least):
                least = root
    if least is None:
        return None
    return least, [key for key, polynomial in suspects.items() if least.is_root_of(polynomial)]
