"""Finding every policy that is optimal on an open part of a box, with a proof that none is missing.

Solve along one vertical line: it falls into cells, in each of which one policy is optimal. That order of cells can
change only at an x where a curve of a cell's policy meets the cell's floor or ceiling, turns back, or leaves for
infinity. Those x are roots of resultants and discriminants, and are found exactly. So the line stands for the whole
strip between the nearest two, and we go on until strips cover the box, but for finitely many vertical lines.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from typing import NamedTuple

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.descartes import sign
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.relations import SignConstraint
from exactmdp.errors import LimitError, SolverError
from exactmdp.progress import announce
from exactmdp.solvers.maps.plane import Curve, Plane, roots_inside, samples

MAX_POLICIES, MAX_STRIPS = 150, 20_000
_TRIES = 40  # points, to find one that lies on no curve
_SMALLER = "Narrow the ranges, or give a value to one symbol."


class Area:
    """Where some polynomials are all positive, and others not 0. `answer` is what holds there, or None if invalid."""

    def __init__(self, plane: Plane, answer: object, positive: Sequence[Curve], others: Sequence[Curve]) -> None:
        self.answer = answer
        self.positive = [curve for curve in positive if plane.sign_of(curve) <= 0]
        self.factors = plane.factors([*positive, *others])
        self.curves = [curve for curve in self.factors if not plane.sign_of(curve)]
        self.walls: set[Curve] = set()  # the curves that were found to bound it, besides those of the valid set


class Cell(NamedTuple):
    """An interval of a vertical line, with the curves at its ends; an end at infinity has none."""

    area: Area
    span: Span
    floor: Curve | None
    ceiling: Curve | None


class Strip(NamedTuple):
    """An open interval of x, over which the `cells` of the line at `x` keep their order."""

    span: Span
    x: fmpq
    cells: list[Cell]


Solver = Callable[[dict[str, Fraction]], tuple[object, Iterable[RationalFunction], Iterable[RationalFunction]]]
"""Given a point, returns an answer. It holds where the first polynomials are positive and the second are not 0."""


class _Line:
    """The curves on one vertical line."""

    def __init__(self, plane: Plane, x: fmpq) -> None:
        self.plane, self.x = plane, x
        self._polynomials: dict[Curve, fmpz_poly] = {}
        self._roots: dict[Curve, list[Algebraic]] = {}

    def polynomial(self, curve: Curve) -> fmpz_poly:
        if curve not in self._polynomials:
            self._polynomials[curve] = curve.on_line(self.x)
        return self._polynomials[curve]

    def sign(self, curve: Curve, y: fmpq) -> int:
        return sign(self.polynomial(curve)(y))

    def cell(self, area: Area, y: fmpq) -> Cell:
        """Return the interval round y in which no curve of an area has a root."""
        up = self.plane.up
        point, low, high = Algebraic.of(y, up.symbol), up.low, up.high
        floor, ceiling = self.plane.bottom, self.plane.top
        for curve in area.curves:
            if curve not in self._roots:
                self._roots[curve] = roots_inside(self.polynomial(curve), up)
            for root in self._roots[curve]:
                if root < point and (low is None or low < root):
                    low, floor = root, curve
                elif point < root and (high is None or root < high):
                    high, ceiling = root, curve
        return Cell(area, Span(up.symbol, low, high), floor, ceiling)


def _gaps(gap: Span, covered: Span) -> Iterator[Span]:
    """Yield what is left of an interval on either side of one that overlaps it."""
    if covered.high is not None and (gap.high is None or covered.high < gap.high):
        yield Span(gap.symbol, covered.high, gap.high)
    if covered.low is not None and (gap.low is None or gap.low < covered.low):
        yield Span(gap.symbol, gap.low, covered.low)


class StripSurvey:
    """Covers a box with `strips`. `valid` says where there is anything to solve."""

    def __init__(self, plane: Plane, valid: Iterable[SignConstraint], solver: Solver) -> None:
        self.plane, self._solver = plane, solver
        formulas = [(number, against) for number, against in valid if isinstance(number, RationalFunction)]
        self._borders = [plane.curve(number.top * number.bottom) for number, _ in formulas]
        self._valid = [curve for curve, (_, against) in zip(self._borders, formulas, strict=True) if against != "≠ 0"]
        self._invalid = Area(plane, None, [], self._borders)
        self.areas: list[Area] = []
        self._events: dict[tuple[Area, Curve | None, Curve | None], list[Algebraic]] = {}
        self.strips: list[Strip] = []
        gaps = [Span(plane.across.symbol, plane.across.low, plane.across.high)]
        while gaps:
            if len(self.strips) >= MAX_STRIPS:
                raise LimitError(f"the map needs more than {MAX_STRIPS:,} strips, which is the limit. {_SMALLER}")
            gap = gaps.pop()
            announce(f"strip {len(self.strips) + 1:,}, with {len(self.areas)} policies so far")
            strip = next(filter(None, map(self._strip, islice(samples(gap), _TRIES))), None)
            if strip is None:
                raise SolverError(f"no map could be proved where {gap}. {_SMALLER}")
            self.strips.append(strip)
            gaps += _gaps(gap, strip.span)
        self.strips.sort(key=lambda strip: strip.x)

    def _area_at(self, line: _Line, y: fmpq) -> Area | None:
        """Return the area that holds a point, or None if the point lies on one of its curves."""
        if not all(line.sign(curve, y) for curve in self._borders):
            return None
        if any(line.sign(curve, y) < 0 for curve in self._valid):
            return self._invalid
        for area in self.areas:
            if all(line.sign(curve, y) >= 0 for curve in area.positive):
                return area if all(line.sign(curve, y) for curve in area.curves) else None
        answer, *polynomials = self._solver(self.plane.values(line.x, y))
        positive, others = ([self.plane.curve(each.top) for each in some] for some in polynomials)
        area = Area(self.plane, answer, positive, [*others, *self._borders])
        if not (all(line.sign(curve, y) for curve in area.factors) and all(line.sign(c, y) > 0 for c in positive)):
            return None
        if len(self.areas) >= MAX_POLICIES:
            raise LimitError(f"the map has more than {MAX_POLICIES} policies, which is the limit. {_SMALLER}")
        self.areas.append(area)
        return area

    def cells(self, x: fmpq) -> list[Cell] | None:
        """Return the cells of a vertical line from the bottom up, or None if the line passes through a corner."""
        line, up, found = _Line(self.plane, x), self.plane.up, []
        gaps = [Span(up.symbol, up.low, up.high)]
        while gaps:
            gap = gaps.pop()
            tried = ((y, self._area_at(line, y)) for y in islice(samples(gap), _TRIES // 8))
            y, area = next(((y, area) for y, area in tried if area), (fmpq(), None))
            if area is None:
                return None
            found.append((y, line.cell(area, y)))
            gaps += _gaps(gap, found[-1][1].span)
        cells = [cell for _, cell in sorted(found, key=lambda pair: pair[0])]
        fit = all(
            below.ceiling is above.floor and below.span.high == above.span.low for below, above in pairwise(cells)
        )
        return cells if fit else None

    def _changes(self, cell: Cell) -> list[Algebraic]:
        """Return, in order, every x at which a cell may end, or be entered by another curve of its area."""
        key = cell.area, cell.floor, cell.ceiling
        if key not in self._events:
            walls = [wall for wall in (cell.floor, cell.ceiling) if wall]
            pairs = [(curve, other) for curve in (*cell.area.curves, *walls) for other in (curve, *walls)]
            self._events[key] = sorted(x for pair in dict.fromkeys(pairs) for x in self.plane.events(*pair))
        return self._events[key]

    def _strip(self, x: fmpq) -> Strip | None:
        if (cells := self.cells(x)) is None:
            return None
        across = self.plane.across
        point, low, high = Algebraic.of(x, across.symbol), across.low, across.high
        for cell in cells:
            changes = self._changes(cell)
            place = bisect_left(changes, point)
            if place < len(changes) and changes[place] == point:
                return None
            if place and (low is None or low < changes[place - 1]):
                low = changes[place - 1]
            if place < len(changes) and (high is None or changes[place] < high):
                high = changes[place]
        for cell in cells:
            cell.area.walls.update(
                wall for wall in (cell.floor, cell.ceiling) if wall and wall not in self._invalid.factors
            )
        return Strip(Span(across.symbol, low, high), x, cells)
