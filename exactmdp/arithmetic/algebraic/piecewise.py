"""Continuous functions of one symbol that have one formula after another, as a maximum of formulas does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import add, mul, sub
from typing import Any, TypeAlias

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import root_count_bound
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots, value_at
from exactmdp.arithmetic.algebraic.spans import Cases, Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import FieldElement, Scalar, scalar
from exactmdp.arithmetic.values import Exact

PieceFormula: TypeAlias = fmpq_poly | FieldElement
"""The formula of one piece. Dense polynomials are much the quickest, but do not mix with the other kinds."""


class Piecewise:
    """Part k holds between cuts k - 1 and k. The cuts are inside the span, in which no part has a pole.

    >>> line = Span("x", None, None)
    >>> x = Piecewise(line, [fmpq_poly([0, 1])])
    >>> print((x * x).maximum(x).exact())
    x^2 if x ≤ 0; x if 0 < x ≤ 1; x^2 if x > 1
    """

    def __init__(self, span: Span, parts: Sequence[PieceFormula], cuts: Sequence[Algebraic] = ()) -> None:
        self.span, self.parts, self.cuts = span, parts, cuts

    def _beside(self, other: "Piecewise") -> Iterator[tuple[Algebraic | None, Any, Any]]:
        """Cut the span wherever either is cut. Yield where each piece ends, with the part of each function."""
        i = j = 0
        while i < len(self.cuts) or j < len(other.cuts):
            side = 1 if i == len(self.cuts) else -1 if j == len(other.cuts) else self.cuts[i].compare(other.cuts[j])
            yield self.cuts[i] if side <= 0 else other.cuts[j], self.parts[i], other.parts[j]
            i, j = i + (side <= 0), j + (side >= 0)
        yield self.span.high, self.parts[i], other.parts[j]

    def _joined(self, pieces: Iterable[tuple[Algebraic | None, PieceFormula]]) -> "Piecewise":
        """Make a function from the end and the part of each piece, without the cuts at which nothing changes."""
        parts: list[PieceFormula] = []
        ends: list[Algebraic | None] = []
        for end, part in pieces:
            if parts and parts[-1] == part:
                ends[-1] = end
            else:
                parts.append(part)
                ends.append(end)
        return Piecewise(self.span, parts, [end for end in ends[:-1] if end is not None])

    def _combined(self, other: "Piecewise | int", operation: Callable[[Any, Any], PieceFormula]) -> "Piecewise":
        if isinstance(other, int):
            return Piecewise(self.span, [operation(part, other) for part in self.parts], self.cuts)
        return self._joined((end, operation(one, two)) for end, one, two in self._beside(other))

    def __add__(self, other: "Piecewise | int") -> "Piecewise":
        return self._combined(other, add)

    def __sub__(self, other: "Piecewise | int") -> "Piecewise":
        return self._combined(other, sub)

    def __mul__(self, other: "Piecewise | int") -> "Piecewise":
        return self._combined(other, mul)

    def __truediv__(self, divisor: fmpq) -> "Piecewise":
        return Piecewise(self.span, [part / divisor for part in self.parts], self.cuts)

    __radd__, __rmul__ = __add__, __mul__

    def maximum(self, other: "Piecewise") -> "Piecewise":
        """Return the greater of two functions everywhere. The lead can change only at a root of their difference."""
        pieces, low, side = [], self.span.low, 0 if self.span.is_point else 1
        for high, one, two in self._beside(other):
            difference = one - two
            for end in *self._roots(difference, low, high), high:
                pieces.append((end, one if Near(low, side).sign(difference) >= 0 else two))
                low = end
        return self._joined(pieces)

    def zeros(self) -> Iterator[tuple[Algebraic | None, Algebraic | None]]:
        """Yield the ends of each interval or single point on which the function is 0, the span's own ends included."""
        for part, (low, high) in zip(self.parts, pairwise([self.span.low, *self.cuts, self.span.high]), strict=True):
            if not part:
                yield low, high
                continue
            ends = [end for end in (low, high) if end is not None and end.is_root_of(_numerator(part))]
            yield from ((root, root) for root in (*ends, *self._roots(part, low, high)))

    def _roots(self, part: PieceFormula, low: Algebraic | None, high: Algebraic | None) -> list[Algebraic]:
        """Return the roots that are strictly between two points."""
        top = _numerator(part)
        if top.degree() < 1 or (low and high and not root_count_bound(top, low.low, high.high)):
            return []
        roots = _all_roots(tuple((top / top.content()).coeffs()), self.span.symbol)
        return [root for root in roots if (low is None or low < root) and (high is None or root < high)]

    def _formula(self, part: PieceFormula) -> Scalar:
        if isinstance(part, fmpq_poly):
            part = RationalFunction.univariate(self.span.symbol, part.numer(), fmpz_poly([part.denom()]))
        return scalar(part)

    def exact(self) -> Exact:
        """Return the one formula, or the cases. A cut belongs to the case before it."""
        whole, formulas = self.span, list(map(self._formula, self.parts))
        if not self.cuts:
            return value_at(formulas[0], whole.low) if whole.low and whole.is_point else formulas[0]
        spans = [
            Span(
                whole.symbol,
                low,
                high,
                low is whole.low and whole.low_closed,
                high is not whole.high or whole.high_closed,
            )
            for low, high in pairwise([whole.low, *self.cuts, whole.high])
        ]
        return Cases(tuple(zip(spans, formulas, strict=True)))


def _numerator(part: PieceFormula) -> fmpz_poly:
    return part.dense()[0] if isinstance(part, RationalFunction) else fmpq_poly(part).numer()


@lru_cache(maxsize=4096)
def _all_roots(coefficients: tuple[fmpz, ...], symbol: str) -> list[Algebraic]:
    """The same differences come up in many states and sweeps."""
    return real_roots(fmpz_poly(list(coefficients)), symbol)


def where_zero(functions: Sequence[Piecewise]) -> list[tuple[Span, tuple[int, ...]]]:
    """Cut the span into open intervals and points, each with the positions of the functions that are 0 all over it."""
    whole, zeros = functions[0].span, [list(function.zeros()) for function in functions]
    inner = {end for found in zeros for ends in found for end in ends if end is not None} - {whole.low, whole.high}
    points = [whole.low, *sorted(inner), whole.high]
    # Cell 2k is point k, and cell 2k + 1 is the interval after it.
    place = {point: 2 * k for k, point in enumerate(points)}
    vanishing: list[dict[int, None]] = [{} for _ in range(2 * len(points) - 1)]
    for position, found in enumerate(zeros):
        for low, high in found:
            for cell in vanishing[place[low] if low else 0 : place[high] + 1 if high else None]:
                cell[position] = None
    cells = [
        (Span(whole.symbol, points[k // 2], points[(k + 1) // 2], k % 2 == 0, k % 2 == 0), tuple(positions))
        for k, positions in enumerate(vanishing)
    ]
    return cells[-1:] if whole.is_point else cells[0 if whole.low_closed else 1 : None if whole.high_closed else -1]
