"""The first root, to the right of a point, of any of many polynomials."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import NamedTuple, TypeVar

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import root_count_bound, root_radius, sign_beside
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots

Key = TypeVar("Key")
_BISECTIONS = 10  # after this many, the suspects that are left probably have a repeated root, and factoring tells


def first_root(
    polynomials: Mapping[Key, fmpz_poly],
    symbol: str,
    after: Algebraic | None,
    before: Algebraic | None,
    discard: Callable[[Key], object] = lambda key: None,
) -> tuple[Algebraic, list[Key]] | None:
    """Return the least root strictly between two points, and the keys of all polynomials that vanish there.

    An end that is None is infinite. Constants, zero included, are ignored. Descartes' rule discards most
    polynomials on a short window, and only those that are left are factored. `discard` is told of some that have no
    root at all between the points, so that the next search can leave them out.

    >>> first_root({"a": fmpz_poly([-1, 2]), "b": fmpz_poly([1, -4, 4]), "c": fmpz_poly([-1, 1])}, "x", None, None)
    (<1/2 = 0.5>, ['a', 'b'])
    """
    # The root of a line is rational, and needs no search.
    lines = {key: fmpq(-line[0], line[1]) for key, line in polynomials.items() if line.degree() == 1}
    ahead = (Algebraic.of(root, symbol) for root in sorted(lines.values()) if after is None or root > after.low)
    least = next((root for root in ahead if after is None or root > after), None)
    found = [(least, [key for key, root in lines.items() if root == least.low])] if least else []
    if curves := {key: polynomial for key, polynomial in polynomials.items() if polynomial.degree() > 1}:
        low, high = _window(curves.values(), after, before)
        suspects = {key: _Suspect.on(polynomial, low, high) for key, polynomial in curves.items() if low < high}
        suspects = {key: suspect.without(after, low, high) for key, suspect in suspects.items() if suspect.roots}
        for key in curves:
            if key not in suspects or not suspects[key].roots:
                discard(key)
        found += filter(None, [_search(suspects, symbol, after, low, high, 0)])
    least = min((root for root, _ in found), default=None)
    if least is None or (before is not None and least >= before):
        return None
    vanishing = {key for root, keys in found if root.compare(least) == 0 for key in keys}
    return least, [key for key in polynomials if key in vanishing]


def _window(polynomials: Iterable[fmpz_poly], after: Algebraic | None, before: Algebraic | None) -> tuple[fmpq, fmpq]:
    """Return two short rationals that have between them every root between the two points."""
    radius = max(map(root_radius, polynomials)) if after is None or before is None else fmpq()
    high = radius if before is None else before.high
    if after is not None and after >= high:
        return high, high
    while after is not None and (after.high - after.low) * 256 > high - after.high:
        after.narrow(4)
    low = -radius if after is None else after.low
    if low >= high:
        return low, low
    # Ends with few bits keep the transformed coefficients short.
    span = high - low
    grain = fmpq(2) ** (int(span.numerator.bit_length()) - int(span.denominator.bit_length()) - 5)
    return (low / grain).floor() * grain, (high / grain).ceil() * grain


class _Suspect(NamedTuple):
    """A polynomial, and a bound on the number of its roots strictly inside a window. A bound of 0 or 1 is exact."""

    polynomial: fmpz_poly
    roots: int

    @classmethod
    def on(cls, polynomial: fmpz_poly, low: fmpq, high: fmpq) -> "_Suspect":
        """A window with whole ends costs a fraction of any other, and usually leaves at most one root."""
        whole = fmpq(low.floor()), fmpq(high.ceil())
        suspect = cls(polynomial, root_count_bound(polynomial, *whole))
        return suspect if whole == (low, high) else suspect.within(low, high)

    def within(self, low: fmpq, high: fmpq) -> "_Suspect":
        """Go to a part of the window. A single root is in that part if the sign changes across it."""
        polynomial, count = self
        if count == 1:
            count = int(sign_beside(polynomial, low, 1) != sign_beside(polynomial, high, -1))
        elif count:
            count = root_count_bound(polynomial, low, high)
        return _Suspect(polynomial, count)

    def without(self, passed: Algebraic | None, low: fmpq, high: fmpq) -> "_Suspect":
        """Divide out the root that was last passed, which would keep the polynomial suspect in every first window.

        That also removes the other roots of its minimal polynomial, and is done only if none of them lies ahead.
        """
        polynomial = self.polynomial
        if (
            passed is None
            or not passed.is_root_of(polynomial)
            or root_count_bound(passed.polynomial, passed.high, high)
        ):
            return self
        while passed.is_root_of(polynomial):
            polynomial //= passed.polynomial
        return _Suspect(polynomial, self.roots).within(low, high)


def _search(
    suspects: Mapping[Key, _Suspect], symbol: str, after: Algebraic | None, low: fmpq, high: fmpq, depth: int
) -> tuple[Algebraic, list[Key]] | None:
    """Find the least root with low < root < high that lies beyond `after`."""
    suspects = {key: suspect for key, suspect in suspects.items() if suspect.roots}
    if not suspects or (after is not None and high <= after.low):
        return None
    if all(suspect.roots == 1 for suspect in suspects.values()):
        # Each has just one root here. It is the same for all if their common factor has it.
        common = _Suspect(reduce(fmpz_poly.gcd, (suspect.polynomial for suspect in suspects.values())), 1)
        if common.within(low, high).roots:
            (root,) = (root for root in real_roots(common.polynomial, symbol, low, high) if root < high)
            return (root, list(suspects)) if after is None or root > after else None
    if depth < _BISECTIONS:
        middle = (low + high) / 2

        def in_part(start: fmpq, end: fmpq) -> tuple[Algebraic, list[Key]] | None:
            inside = {key: suspect.within(start, end) for key, suspect in suspects.items()}
            return _search(inside, symbol, after, start, end, depth + 1)

        def at_middle() -> tuple[Algebraic, list[Key]] | None:
            keys = [key for key, suspect in suspects.items() if not suspect.polynomial(middle)]
            return (Algebraic.of(middle, symbol), keys) if keys and (after is None or after < middle) else None

        return in_part(low, middle) or at_middle() or in_part(middle, high)
    least: Algebraic | None = None
    for polynomial, count in suspects.values():
        if least and count == 1 and least.is_root_of(polynomial):
            continue  # its only root in the window is the one that is known
        for root in real_roots(polynomial, symbol, low, high):
            if root < (least or high) and (after is None or root > after):
                least = root
    if least is None:
        return None
    return (least, [key for key, suspect in suspects.items() if least.is_root_of(suspect.polynomial)])
