"""Dense systems in one symbol, solved at whole numbers and interpolated.

By Cramer's rule each unknown of Ax = b is a polynomial over det A. The degrees of the rows bound the degrees of those
polynomials, and a polynomial of degree d is fixed by its values at d + 1 points.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from itertools import count
from math import prod

from flint import fmpq_mat, fmpz, fmpz_mat, fmpz_poly

from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.vector import over_one_polynomial
from exactmdp.progress import announce


def solve_matrices(left: fmpz_mat, right: fmpz_mat) -> fmpq_mat:
    """Solve by FLINT, whose stubs do not say that the solution is rational."""
    solution = left.solve(right)
    assert isinstance(solution, fmpq_mat)
    return solution


def solve_in_one_symbol(
    rows: Sequence[Mapping[int, int | FieldElement]], right: Sequence[int | FieldElement], symbol: str
) -> tuple[list[RationalFunction], RationalFunction]:
    """Return the solution and the determinant of a nonsingular system of rationals and functions of one symbol.

    >>> x = RationalFunction.symbol("x")
    >>> solve_in_one_symbol([{0: 1, 1: -x}, {0: -x, 1: 1}], [1 - x**2, 0], "x") == ([1, x], 1 - x**2)
    True
    """
    size = len(rows)
    cleared = [over_one_polynomial(row.values()) for row in rows]
    matrix = [dict(zip(row, tops, strict=True)) for row, (tops, _) in zip(rows, cleared, strict=True)]
    tops, unit = over_one_polynomial(right)
    constants = [top * factor for top, (_, factor) in zip(tops, cleared, strict=True)]
    degrees = [max(entry.degree() for entry in row.values()) for row in matrix]
    degree = sum(degrees) + max(0, *(c.degree() - d for c, d in zip(constants, degrees, strict=True)))

    by_power = [fmpz_mat(size, size) for _ in range(max(degrees) + 1)]
    for i, row in enumerate(matrix):
        for j, entry in row.items():
            for power, coefficient in enumerate(entry.coeffs()):
                by_power[power][i, j] = coefficient

    samples: dict[int, list[fmpz]] = {}  # at each point, the determinant and then the numerators
    points = (sign * distance for distance in count(1) for sign in (1, -1))
    while len(samples) <= degree:
        announce(f"finding closed forms: {len(samples):,} of {degree + 1:,} points done")
        point = next(points)
        at_point = reduce(lambda total, term: total * point + term, reversed(by_power))
        if determinant := at_point.det():
            column = fmpz_mat(size, 1, [c(point) for c in constants])
            solution = fmpq_mat(column) if column.is_zero() else solve_matrices(at_point, column)
            samples[point] = [determinant, *(x.p * (determinant // x.q) for x in solution.entries())]
    bottom, *numerators = _interpolated(samples)
    unknowns = [RationalFunction.univariate(symbol, top, bottom * unit) for top in numerators]
    return unknowns, RationalFunction.univariate(
        symbol, bottom, prod((factor for _, factor in cleared), start=fmpz_poly(1))
    )


@lru_cache(maxsize=1)  # a system's determinant is often asked for next, at the same points
def _inverse_of_powers(points: tuple[int, ...]) -> tuple[fmpz_mat, fmpz]:
    """Invert Vandermonde's matrix, over one denominator. Its numbers are short, however long the samples are."""
    return fmpq_mat([[point**power for power in range(len(points))] for point in points]).inv().numer_denom()


def _interpolated(samples: Mapping[int, list[fmpz]]) -> list[fmpz_poly]:
    """Return the integer polynomials of least degree that take these values, one for each column."""
    whole, denominator = _inverse_of_powers(tuple(samples))
    return [fmpz_poly(column) // denominator for column in (whole * fmpz_mat([*samples.values()])).transpose().tolist()]
