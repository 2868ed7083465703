"""Exact solution of Bellman systems, by the route that suits their size and their numbers."""

from collections.abc import Mapping, Sequence
from math import gcd
from typing import Any, NamedTuple

from flint import fmpz_mat

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.elimination import eliminate
from exactmdp.arithmetic.vector import Discount, Vector, over_one_denominator, quotient, top_and_bottom

# sympy's dense `DomainMatrix` solves up to this many equations, which is where the sparse route draws level on grids.
# Milliseconds for the dense solve against the sparse one, on slippery grids: 0.8 to 1.3 with 28 states, 2.2 to 2.1
# with 55, and 6.3 to 3.5 with 90. On random models: 0.8 to 1.7 with 25, 7.7 to 7.7 with 64, and 17 to 10 with 100.
_DENSE = 50
_DENSE_SYMBOLIC = 10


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
        from exactmdp.arithmetic.linear.resolvent import resolvent

        return Vector(resolvent(*system), 1)
    return Vector(eliminate(matrix, right)[0], 1)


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
    dense = fmpz_mat(size, size)
    for i, row in enumerate(matrix):
        for j, entry in row.items():
            dense[i, j] = entry
    solution: Any = dense.solve(fmpz_mat(size, 1, right))
    numerators, denominator = solution.numer_denom()
    return Vector(list(map(int, numerators.entries())), int(denominator))


def _is_crowded(matrix: Sequence[Mapping[int, Any]]) -> bool:
    return 6 * sum(map(len, matrix)) > len(matrix) ** 2


def _solve_whole(matrix: list[dict[int, int]], right: list[int]) -> Vector:
    if len(matrix) > _DENSE:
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
                return over_one_denominator(eliminate(matrix, right)[0])
    from exactmdp.arithmetic.linear.domain_matrix import solve_dense

    return solve_dense(matrix, right)
