"""Polynomials on a box in the plane: their signs, their roots on a vertical line, and their projections.

Over an interval of x in which none of a curve's projections vanishes, the curve is a fixed number of graphs
y = f(x) that do not meet; and if two curves' resultant does not vanish, they do not meet each other.

Reference: Basu, Pollack and Roy, Algorithms in Real Algebraic Geometry, section 5.1.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import count

from flint import fmpq, fmpq_poly, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import root_count_bound, sign
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import RationalFunction, factors_of
from exactmdp.arithmetic.rational import to_fraction

_RING = fmpz_mpoly_ctx.get(("x", "y"), "lex")
_HALVINGS = 4  # of the box, to show that a polynomial keeps its sign

Ends = tuple[fmpq | None, fmpq | None]


def samples(span: Span) -> Iterator[fmpq]:
    """Yield ever new short decimals inside an interval."""
    for turn in count():
        point = Algebraic.of(span.sample(), span.symbol)
        yield point.low
        span = Span(span.symbol, point, span.high) if turn % 2 else Span(span.symbol, span.low, point)


def _ends(span: Span) -> Ends:
    return span.low.low if span.low else None, span.high.high if span.high else None


def roots_inside(polynomial: fmpz_poly, span: Span) -> list[Algebraic]:
    """Return the roots in an open interval with rational ends."""
    low, high = _ends(span)
    if polynomial.degree() < 1 or (
        low is not None and high is not None and not root_count_bound(polynomial, low, high)
    ):
        return []
    return [root for root in real_roots(polynomial, span.symbol, low, high) if root.high != high or root.low != high]


def _on_half_line(coefficients: list[fmpq], ends: Ends) -> list[fmpq] | None:
    """Map an interval to the positive numbers. A polynomial whose new coefficients share a sign has it throughout."""
    (low, high), degree = ends, len(coefficients) - 1
    if low is None and high is None:
        return None if degree else coefficients
    start, slope = (high or fmpq(), -1) if low is None else (low, 1 if high is None else high - low)
    moved = fmpq_poly(coefficients)(fmpq_poly([start, slope]))
    if low is not None and high is not None:
        moved = fmpq_poly([moved[degree - k] for k in range(degree + 1)])(fmpq_poly([1, 1]))
    return [moved[k] for k in range(degree + 1)]


class Curve:
    """A polynomial in x and y."""

    def __init__(self, polynomial: fmpz_mpoly) -> None:
        self.polynomial = polynomial
        width, height = (max(int(degree), 0) + 1 for degree in polynomial.degrees())
        self._rows = [[fmpq(polynomial[i, j]) for i in range(width)] for j in range(height)]  # by the power of y

    @cached_property
    def by_y(self) -> list[fmpz_poly]:
        return [fmpq_poly(row).numer() for row in self._rows]

    def on_line(self, x: fmpq) -> fmpz_poly:
        """Return a positive multiple of the polynomial in y that this is on a vertical line."""
        return fmpq_poly([coefficient(x) for coefficient in self.by_y]).numer()

    def sign_on(self, across: Ends, up: Ends, halvings: int = _HALVINGS) -> int:
        """Return 1 if it is proved to be nowhere negative on a box, -1 if nowhere positive, and else 0."""
        rows = [_on_half_line(row, across) for row in self._rows]
        columns = [_on_half_line(list(c), up) for c in zip(*filter(None, rows), strict=True)]
        if None in rows or None in columns:
            return 0
        signs = {sign(c) for column in filter(None, columns) for c in column} - {0}
        low, high = across if halvings % 2 else up
        if len(signs) == 1 or not halvings:
            return signs.pop() if len(signs) == 1 else 0
        if low is None or high is None:
            return self.sign_on(across, up, halvings - 1)
        halves = (low, (low + high) / 2), ((low + high) / 2, high)
        found = (self.sign_on(h if halvings % 2 else across, up if halvings % 2 else h, halvings - 1) for h in halves)
        return first if (first := next(found)) and first == next(found) else 0


class Plane:
    """A box, whose first span runs along x and whose second along y. Its ends are rational or infinite."""

    def __init__(self, across: Span, up: Span) -> None:
        self.across, self.up = across, up
        self._curves: dict[str, Curve] = {}
        self._signs: dict[Curve, int] = {}
        self._events: dict[frozenset[Curve], list[Algebraic]] = {}
        y = RationalFunction.symbol(up.symbol)
        self.bottom, self.top = (None if end is None else self.curve((y - end).top) for end in _ends(up))

    def _kept(self, polynomial: fmpz_mpoly) -> Curve:
        if (key := str(polynomial)) not in self._curves:
            self._curves[key] = Curve(polynomial)
        return self._curves[key]

    def curve(self, polynomial: fmpz_mpoly) -> Curve:
        """Return a polynomial in the two symbols as one in x and y. Equal ones are the same object."""
        terms = ((dict(powers), constant) for constant, powers in terms_of(polynomial))
        return self._kept(
            _RING.from_dict({(p.get(self.across.symbol, 0), p.get(self.up.symbol, 0)): c for p, c in terms})
        )

    def factors(self, curves: Iterable[Curve]) -> list[Curve]:
        """Return the distinct irreducible factors of some polynomials."""
        return [*dict.fromkeys(self._kept(f) for curve in curves for f, _ in factors_of(curve.polynomial)[1])]

    def sign_of(self, curve: Curve) -> int:
        """Return the sign that a polynomial is proved to keep on the box, where it is not 0; or else 0."""
        if curve not in self._signs:
            self._signs[curve] = curve.sign_on(_ends(self.across), _ends(self.up))
        return self._signs[curve]

    def events(self, first: Curve, second: Curve) -> list[Algebraic]:
        """Return every x at which two irreducible curves may meet; for one curve, at which it may turn or leave."""
        key = frozenset((first, second))
        if key not in self._events:
            projections = [first.by_y[-1]] if first is second else []
            if first is second and len(first.by_y) > 2:
                projections += Curve(first.polynomial.discriminant("y")).by_y
            if first is not second and min(len(first.by_y), len(second.by_y)) > 1:
                projections += Curve(first.polynomial.resultant(second.polynomial, "y")).by_y
            self._events[key] = [root for each in projections for root in roots_inside(each, self.across)]
        return self._events[key]

    def values(self, x: fmpq, y: fmpq) -> dict[str, Fraction]:
        return {self.across.symbol: to_fraction(x), self.up.symbol: to_fraction(y)}
