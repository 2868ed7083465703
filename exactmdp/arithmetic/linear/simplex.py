"""Exact linear programming, by the revised simplex method in whole numbers.

A small program starts with every variable at 0. For a large one, floats guess the basis to start from (basis_guess.py).
If the guess is right, the first step confirms it; if not, the method simply carries on from there. Each outcome comes
with the numbers that prove it.

Reference: Chvátal, Linear Programming, chapters 7 and 8.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import lcm
from typing import Literal, NamedTuple, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.linear.routes import solve_square
from exactmdp.arithmetic.vector import Vector
from exactmdp.progress import announce

RationalEntry: TypeAlias = int | Fraction | fmpq
RowRelation: TypeAlias = Literal["≤", "≥", "="]

GUESS_FROM = 40  # a program with this many rows, and as many variables, repays the time to load SciPy


class Restriction(NamedTuple):
    """Σ coefficients[j]·x[j] (relation) bound. Variables that are left out have the coefficient 0."""

    coefficients: Mapping[int, RationalEntry]
    relation: RowRelation
    bound: RationalEntry


class Vertex(NamedTuple):
    """An optimum. `prices` solves the dual: for each row, what a unit more of its bound adds to the value."""

    value: fmpq
    solution: list[fmpq]
    prices: list[fmpq]


class Infeasible(NamedTuple):
    """The rows, times these multipliers, add up to something ≤ a negative number that cannot be negative (Farkas)."""

    multipliers: list[fmpq]


class Unbounded(NamedTuple):
    """The objective grows without end from the feasible `point`, along the `direction`."""

    point: list[fmpq]
    direction: list[fmpq]


def maximise(
    objective: Sequence[RationalEntry],
    rows: Sequence[Restriction],
    free: Collection[int] = (),
    guess: bool | None = None,
    basis: Collection[int] | None = None,
) -> Vertex | Infeasible | Unbounded:
    """Maximise Σ objective[j]·x[j] subject to the rows, with every variable ≥ 0 except those that are `free`.

    `guess` says whether floats propose the first basis; by default they do for a large program. A caller that knows
    better may propose the `basis`: one variable for each row, where row i's slack is number ``len(objective) + i``.

    >>> plants = [Restriction({0: 1}, "≤", 4), Restriction({1: 2}, "≤", 12), Restriction({0: 3, 1: 2}, "≤", 18)]
    >>> maximise([3, 5], plants)
    Vertex(value=36, solution=[2, 6], prices=[0, 3/2, 1])
    >>> maximise([1], [Restriction({0: 1}, "≤", 1), Restriction({0: 1}, "≥", 2)])
    Infeasible(multipliers=[1, -1])
    """
    if guess is None:
        guess = min(len(rows), len(objective)) >= GUESS_FROM
    simplex = _Simplex(objective, rows, free, _column_scales(len(objective), rows) if guess else [1] * len(objective))
    if basis is not None:
        with suppress(ZeroDivisionError):  # the basis was singular
            simplex.start_from(basis)
            return simplex.run()
        simplex.start_from(range(len(objective), len(objective) + len(rows)))
    if guess and rows and objective:
        from exactmdp.arithmetic.linear.basis_guess import guess_basis

        floats = [(row.coefficients, row.relation, row.bound) for row in rows]
        simplex.start_from(guess_basis(objective, floats, free, simplex.rows))
    return simplex.run()


class Polyhedron:
    """Rows over which many objectives are maximised. Each search starts at the vertex where the last one ended.

    >>> region = Polyhedron(2, [Restriction({0: 1, 1: 1}, "≤", 4)])
    >>> region.maximise([1, 2]).value
    8
    >>> region.add(Restriction({1: 1}, "≤", 1))
    >>> region.maximise([1, 2]).value
    5
    """

    def __init__(self, width: int, rows: Sequence[Restriction], free: Collection[int] = ()) -> None:
        self._simplex = _Simplex([0] * width, rows, free, [1] * width)

    def add(self, row: Restriction) -> None:
        self._simplex.add(row)

    def maximise(self, objective: Sequence[RationalEntry]) -> Vertex | Infeasible | Unbounded:
        simplex = self._simplex
        simplex.costs, simplex.cost_factor = _whole(enumerate(objective), simplex.scales, 1)
        return simplex.run()

    @property
    def steps(self) -> int:
        """How many bases have been solved, in all searches together."""
        return self._simplex.steps


def _column_scales(width: int, rows: Sequence[Restriction]) -> list[int]:
    """Return what clears each column's denominators, unless clearing the rows' gives shorter numbers."""
    scales, by_rows = [1] * width, 0
    for row in rows:
        denominators = {j: int(entry.denominator) for j, entry in row.coefficients.items()}
        by_rows += lcm(*denominators.values()).bit_length() * len(denominators)
        for j, denominator in denominators.items():
            scales[j] = lcm(scales[j], denominator)
    by_columns = sum(scales[j].bit_length() for row in rows for j in row.coefficients)
    return scales if by_columns < by_rows else [1] * width


def _whole(
    entries: Iterable[tuple[int, RationalEntry]], scales: Sequence[int], sign: int
) -> tuple[dict[int, int], int]:
    """Multiply each entry by its scale, and all by one factor that makes them whole; return them and the factor."""
    scaled = {j: entry * scales[j] if scales[j] != 1 else entry for j, entry in entries if entry}
    factor = sign * lcm(*[int(entry.denominator) for entry in scaled.values()])
    return {j: int(entry.numerator) * (factor // int(entry.denominator)) for j, entry in scaled.items()}, factor


class _Simplex:
    """Row i reads Σ a·x + slack = bound, and its slack is variable number `width + i`. An equation's slack must be 0.

    The basis is the variables in `basic`, and the slacks of the rows that are not `tight`. Only the square of the
    tight rows and those variables has to be solved, which is small if either the rows or the variables are few.
    """

    def __init__(
        self, objective: Sequence[RationalEntry], rows: Sequence[Restriction], free: Collection[int], scales: list[int]
    ) -> None:
        self.width, self.free, self.scales = len(objective), frozenset(free), scales
        self.costs, self.cost_factor = _whole(enumerate(objective), scales, 1)
        scaled = [_whole(row.coefficients.items(), scales, -1 if row.relation == "≥" else 1) for row in rows]
        self.rows, self.factors = [row for row, _ in scaled], [factor for _, factor in scaled]
        bounds = [(i, row.bound * self.factors[i]) for i, row in enumerate(rows)]
        self.bounds, self.bound_factor = _whole(bounds, [1] * len(rows), 1)
        self.fixed = {self.width + i for i, row in enumerate(rows) if row.relation == "="}
        self.basic: list[int] = []
        self.tight: list[int] = []
        self.steps = 0

    def add(self, row: Restriction) -> None:
        """Add a row. Its slack joins the basis, even if that is out of bounds."""
        i = len(self.rows)
        entries, factor = _whole(row.coefficients.items(), self.scales, -1 if row.relation == "≥" else 1)
        bound = row.bound * factor * self.bound_factor
        more = int(bound.denominator)
        self.rows.append({j: entry * more for j, entry in entries.items()})
        self.factors.append(factor * more)
        self.bounds[i] = int(bound.numerator)
        if row.relation == "=":
            self.fixed.add(self.width + i)

    def start_from(self, basis: Collection[int]) -> None:
        """Take another basis."""
        self.basic = sorted(j for j in basis if j < self.width)
        self.tight = [i for i in range(len(self.rows)) if self.width + i not in basis]

    def run(self) -> Vertex | Infeasible | Unbounded:
        """Pivot until nothing improves. While some variables are out of bounds, the objective is to bring them in."""
        stalled, pivots = False, 0
        while True:
            self.steps += 1
            square = self._square()
            values = self._solve(square, self.bounds)
            strays = {j: -1 if x > 0 else 1 for j, x in values.numerators.items() if self._is_stray(j, x)}
            prices, gains = self._price(square, strays or self.costs)
            candidates = [j for j, gain in gains.items() if j not in self.fixed and (gain > 0 or j in self.free)]
            if not candidates:
                return Infeasible(self._by_row(prices, 1)) if strays else self._vertex(values, prices)
            # After a step of length 0, the lowest number enters and leaves. That is Bland's rule, which cannot cycle.
            entering = min(candidates) if stalled else max(candidates, key=lambda j: abs(gains[j]))
            sign = 1 if gains[entering] > 0 else -1
            moves = self._solve(square, {i: -sign * entry for i, entry in self._column(entering).items()})
            leaving = self._first_to_stop(values.numerators, moves.numerators, strays)
            if leaving is None:
                moves.numerators[entering] = sign * moves.denominator
                return Unbounded(self._by_variable(values), self._by_variable(moves))
            stalled, pivots = not values.numerators[leaving], pivots + 1
            self._exchange(entering, leaving)
            if len(square) >= GUESS_FROM:
                announce(f"pivot {pivots:,} of the simplex method")

    def _is_stray(self, variable: int, value: int) -> bool:
        return variable not in self.free if value < 0 else value > 0 and variable in self.fixed

    def _square(self) -> list[dict[int, int]]:
        place = {j: k for k, j in enumerate(self.basic)}
        return [{place[j]: entry for j, entry in self.rows[i].items() if j in place} for i in self.tight]

    def _column(self, variable: int) -> dict[int, int]:
        if variable >= self.width:
            return {variable - self.width: 1}
        return {i: row[variable] for i, row in enumerate(self.rows) if variable in row}

    def _solve(self, square: list[dict[int, int]], right: Mapping[int, int]) -> Vector:
        """Return the values of the basis, by variable, with which the rows add up to `right`."""
        numerators, denominator = solve_square(square, [right.get(i, 0) for i in self.tight])
        values, tight = dict(zip(self.basic, numerators, strict=True)), set(self.tight)
        for i, row in enumerate(self.rows):
            if i not in tight:
                used = sum([entry * values[j] for j, entry in row.items() if j in values])
                values[self.width + i] = right.get(i, 0) * denominator - used
        return Vector(values, denominator)

    def _price(self, square: list[dict[int, int]], costs: Mapping[int, int]) -> tuple[Vector, dict[int, int]]:
        """Return the prices of the rows at which the basis breaks even, and every other variable's gain, unless 0."""
        loose = {j - self.width: cost for j, cost in costs.items() if j >= self.width}
        net = self._less_prices({j: cost for j, cost in costs.items() if j < self.width}, loose)
        transposed: list[dict[int, int]] = [{} for _ in square]
        for k, row in enumerate(square):
            for place, entry in row.items():
                transposed[place][k] = entry
        numerators, denominator = solve_square(transposed, [net.get(j, 0) for j in self.basic])
        prices = dict(zip(self.tight, numerators, strict=True))
        gains = self._less_prices({j: cost * denominator for j, cost in net.items()}, prices)
        gains.update({self.width + i: -price for i, price in prices.items()})
        prices.update({i: price * denominator for i, price in loose.items()})
        return Vector(prices, denominator), {j: gain for j, gain in gains.items() if gain}

    def _less_prices(self, costs: dict[int, int], prices: Mapping[int, int]) -> dict[int, int]:
        for i, price in prices.items():
            for j, entry in self.rows[i].items() if price else ():
                costs[j] = costs.get(j, 0) - price * entry
        return costs

    def _first_to_stop(
        self, values: Mapping[int, int], moves: Mapping[int, int], strays: Collection[int]
    ) -> int | None:
        """Return the variable that ends the step: the first to leave its bounds, or the last stray to return."""
        stops, returns = list[int](), list[int]()
        for j, move in moves.items():
            if not move or j in self.free:
                continue
            if j not in strays:
                if move < 0 or j in self.fixed:
                    stops.append(j)
            elif (move > 0) != (values[j] > 0):
                (stops if j in self.fixed else returns).append(j)

        def distance(j: int) -> tuple[fmpq, int]:
            return fmpq(-values[j], moves[j]) if values[j] else fmpq(), j

        if returns:
            stops.append(max(returns, key=distance))
        return min([j for j in stops if not values[j]] or stops, key=distance, default=None)

    def _exchange(self, entering: int, leaving: int) -> None:
        if entering < self.width:
            self.basic.append(entering)
        else:
            self.tight.remove(entering - self.width)
        if leaving < self.width:
            self.basic.remove(leaving)
        else:
            self.tight.append(leaving - self.width)

    def _by_variable(self, values: Vector) -> list[fmpq]:
        denominator = values.denominator * self.bound_factor
        return [fmpq(values.numerators.get(j, 0) * scale, denominator) for j, scale in enumerate(self.scales)]

    def _by_row(self, prices: Vector, cost_factor: int) -> list[fmpq]:
        denominator = prices.denominator * cost_factor
        return [fmpq(prices.numerators.get(i, 0) * factor, denominator) for i, factor in enumerate(self.factors)]

    def _vertex(self, values: Vector, prices: Vector) -> Vertex:
        total = sum([self.costs.get(j, 0) * values.numerators[j] for j in self.basic])
        value = fmpq(total, values.denominator * self.bound_factor * self.cost_factor)
        return Vertex(value, self._by_variable(values), self._by_row(prices, self.cost_factor))
