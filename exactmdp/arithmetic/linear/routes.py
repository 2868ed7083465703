"""Exact solution of Bellman systems, by the route that suits their size and their numbers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from math import gcd, prod
from operator import mul
from typing import Any, NamedTuple

from flint import fmpq, fmpz_mat, fmpz_poly

from exactmdp.arithmetic.functions import FieldElement, RationalFunction, known_rational
from exactmdp.arithmetic.linear.birth_death import solve_birth_death
from exactmdp.arithmetic.linear.elimination import eliminate
from exactmdp.arithmetic.linear.interpolation import solve_in_one_symbol, solve_matrices
from exactmdp.arithmetic.linear.length import check_closed_forms
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.vector import Discount, Vector, over_one_denominator, quotient, top_and_bottom

# sympy's dense `DomainMatrix` solves up to this many equations, which is where the sparse route draws level on grids.
# Milliseconds for the dense solve against the sparse one, on slippery grids: 0.8 to 1.3 with 28 states, 2.2 to 2.1
# with 55, and 6.3 to 3.5 with 90. On random models: 0.8 to 1.7 with 25, 7.7 to 7.7 with 64, and 17 to 10 with 100.
_DENSE = 50
_DENSE_SYMBOLIC = 10
# Past this many dense equations, lifting.py beats FLINT. Seconds for each, with entries of 80 bits: 0.04 to 0.03
# with 100 equations, 0.10 to 0.11 with 150, 0.4 to 0.9 with 283, and 0.8 to 2.3 with 441.
_LIFTED = 200


class System(NamedTuple):
    """The equations scale·x = right + discount·rows·x. I - discount·rows/scale is a nonsingular M-matrix."""

    rows: Sequence[Mapping[int, Any]]
    scales: Sequence[int]
    right: Sequence[Any]
    discount: Discount

    def left(self) -> tuple[list[dict[int, Any]], int]:
        """Return the matrix with all unknowns on the left, and what it was multiplied by to clear the discount."""
        top, bottom = top_and_bottom(self.discount)
        return [left_side(row, i, bottom * self.scales[i], top) for i, row in enumerate(self.rows)], bottom


def left_side(row: Mapping[int, Any], diagonal: int, scale: int, discount: Any) -> dict[int, Any]:
    """Return one row of scale·I - discount·P, given that row of P and the column of its diagonal entry."""
    entries = {column: -discount * weight for column, weight in row.items()}
    entries[diagonal] = entries.get(diagonal, 0) + scale
    return entries


def solve_system(system: System) -> Vector:
    """Return the exact solution.

    >>> from flint import fmpq
    >>> solve_system(System([{1: 1}, {0: 1}], [1, 1], [1, 0], fmpq(1, 2)))
    Vector(numerators=[4, 2], denominator=3)
    """
    size = len(system.rows)
    if not any(system.right):
        return Vector([0] * size, 1)
    if isinstance(system.discount, RationalFunction):
        check_closed_forms(system.scales)
    if size > _DENSE and _is_crowded(system.rows) and (solution := _solve_by_distinct_rows(system)):
        return solution
    matrix, factor = system.left()
    right = [factor * c for c in system.right] if factor != 1 else system.right
    if size == 1:
        return Vector([quotient(right[0], matrix[0][0])], 1)
    entries = {type(entry) for row in matrix for entry in row.values()}
    if entries == {int} and RationalFunction not in map(type, right):
        whole, unit = over_one_denominator(right)
        numerators, denominator = _solve_whole(matrix, whole)
        return Vector(numerators, denominator * unit)
    if entries == {int} and size <= _DENSE:
        from exactmdp.arithmetic.linear.domain_matrix import solve_dense_formulas

        return Vector(solve_dense_formulas(matrix, right), 1)
    if RationalFunction in entries and (size <= _DENSE_SYMBOLIC or _is_crowded(matrix)):
        if symbol := _symbol_to_interpolate(matrix, right):
            return Vector(solve_in_one_symbol(matrix, right, symbol)[0], 1)
        from exactmdp.arithmetic.linear.resolvent import resolvent

        assert not isinstance(system.discount, fmpz_poly)
        return Vector(resolvent(system.rows, system.scales, system.right, system.discount), 1)
    return Vector(eliminate(matrix, right)[0], 1)


def symbolic_determinant(matrix: Sequence[Mapping[int, int | FieldElement]]) -> int | FieldElement:
    """Return the determinant of a nonsingular M-matrix with symbols."""
    zeros = [0] * len(matrix)
    if symbol := _symbol_to_interpolate(matrix, zeros):
        return solve_in_one_symbol(matrix, zeros, symbol)[1]
    return prod(eliminate(matrix, zeros)[1])


def _symbol_to_interpolate(
    matrix: Sequence[Mapping[int, int | FieldElement]], right: Sequence[int | FieldElement]
) -> str | None:
    """Return the symbol of a system that is large and dense, and has just one."""
    if len(matrix) <= _DENSE_SYMBOLIC or not _is_crowded(matrix):
        return None
    symbols = {name for row in (right, *(row.values() for row in matrix)) for x in row for name in symbols_of(x)}
    return symbols.pop() if len(symbols) == 1 else None


def _solve_by_distinct_rows(system: System) -> Vector | None:
    """Solve a rational system in which many states have the same probabilities, or else return None.

    With c = right/scale, x = c + γ·y, where y = Px is one unknown for all such states, and y = Pc + γ·Py.
    """
    rows, scales, right, discount = system
    weights_are_whole = {type(weight) for row in rows for weight in row.values()} == {int}
    if not weights_are_whole or not {*map(type, right), type(discount)} <= {int, fmpq}:
        return None
    distinct: dict[tuple[int, tuple[int, ...], tuple[int, ...]], int] = {}
    groups = []
    for row, scale in zip(rows, scales, strict=True):
        common = gcd(scale, *row.values())
        key = scale // common, tuple(row), tuple(weight // common for weight in row.values())
        groups.append(distinct.setdefault(key, len(distinct)))
    if 10 * len(distinct) > 9 * len(rows):
        return None
    constants, unit = over_one_denominator([fmpq(1) * c / scale for c, scale in zip(right, scales, strict=True)])
    merged = [defaultdict[int, int](int) for _ in distinct]
    for line, (_, columns, weights) in zip(merged, distinct, strict=True):
        for column, weight in zip(columns, weights, strict=True):
            line[groups[column]] += weight
    expected = [sum(map(mul, weights, map(constants.__getitem__, columns))) for _, columns, weights in distinct]
    y, denominator = solve_system(System(merged, [scale for scale, _, _ in distinct], expected, discount))
    if type(y[0]) is not int:
        y, denominator = over_one_denominator(y)
    top, bottom = top_and_bottom(discount)
    numerators = [c * bottom * denominator + top * y[group] for c, group in zip(constants, groups, strict=True)]
    return Vector(numerators, unit * bottom * denominator)


def solve_square(matrix: Sequence[Mapping[int, int]], right: Sequence[int]) -> Vector:
    """Solve any nonsingular integer system, such as the basis of a linear program; or raise `ZeroDivisionError`.

    >>> solve_square([{1: 2}, {0: -3, 1: 2}], [1, 0])
    Vector(numerators=[2, 3], denominator=6)
    """
    size = len(matrix)
    if not any(right):
        return Vector([0] * size, 1)
    if size > _DENSE and not _is_crowded(matrix):
        from exactmdp.arithmetic.linear.refinement import refine

        if refined := refine(matrix, right, m_matrix=False):
            return refined
    return _solve_crowded(matrix, right)


def _solve_crowded(matrix: Sequence[Mapping[int, int]], right: Sequence[int]) -> Vector:
    size = len(matrix)
    dense = [[0] * size for _ in matrix]
    for line, row in zip(dense, matrix, strict=True):
        for column, entry in row.items():
            line[column] = entry
    if size > _LIFTED:
        from exactmdp.arithmetic.linear.lifting import lift

        if lifted := lift(dense, right):
            return lifted
    numerators, denominator = solve_matrices(fmpz_mat(dense), fmpz_mat(size, 1, right)).numer_denom()
    return Vector(list(map(int, numerators.entries())), int(denominator))


def _is_crowded(matrix: Sequence[Sized]) -> bool:
    return 6 * sum(map(len, matrix)) > len(matrix) ** 2


def _solve_whole(matrix: list[dict[int, int]], right: list[int]) -> Vector:
    if len(matrix) > _DENSE:
        if along_a_line := solve_birth_death(matrix, right):
            return along_a_line
        # Entries that do not fit machine integers slow the refinement, so common factors are taken out.
        long = max(row[i] for i, row in enumerate(matrix)).bit_length() > 56
        if long:
            for i, row in enumerate(matrix):
                common = gcd(right[i], *row.values())
                matrix[i], right[i] = {j: entry // common for j, entry in row.items()}, right[i] // common
        if not (long and _is_crowded(matrix)):
            from exactmdp.arithmetic.linear.refinement import refine

            if refined := refine(matrix, right):
                return refined
            # Sparse elimination is likely to beat the dense solve on chains and on very large systems.
            if sum(map(len, matrix)) <= 3 * len(matrix) or len(matrix) > 2000:
                return over_one_denominator(list(map(known_rational, eliminate(matrix, right)[0])))
        return _solve_crowded(matrix, right)
    from exactmdp.arithmetic.linear.domain_matrix import solve_dense

    return solve_dense(matrix, right)
