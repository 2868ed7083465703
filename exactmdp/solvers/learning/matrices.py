"""Small dense matrices of rationals or formulas, as linear features need them."""

from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement

DenseRow: TypeAlias = Sequence[FieldElement]
DenseMatrix: TypeAlias = Sequence[DenseRow]


def inner_product(left: DenseRow, right: DenseRow) -> FieldElement:
    total: FieldElement = fmpq()
    for x, y in zip(left, right, strict=True):
        if x and y:
            total += x * y
    return total


def transposed(matrix: DenseMatrix) -> DenseMatrix:
    return list(zip(*matrix, strict=True))


def applied_to(matrix: DenseMatrix, vector: DenseRow) -> list[FieldElement]:
    return [inner_product(row, vector) for row in matrix]


def matrix_product(left: DenseMatrix, right: DenseMatrix) -> DenseMatrix:
    columns = transposed(right)
    return [applied_to(columns, row) for row in left]


def reduced(matrix: DenseMatrix) -> tuple[list[list[FieldElement]], list[int]]:
    """Return the rows of the reduced echelon form that are not 0, and the column of each one's leading 1."""
    rows, pivots = [list(row) for row in matrix], list[int]()
    for column in range(len(rows[0]) if rows else 0):
        done = len(pivots)
        if (found := next((k for k in range(done, len(rows)) if rows[k][column]), None)) is None:
            continue
        rows[done], rows[found] = rows[found], rows[done]
        lead = rows[done] = [x / rows[done][column] for x in rows[done]]
        for k, row in enumerate(rows):
            if k != done and row[column]:
                rows[k] = [x - row[column] * y if y else x for x, y in zip(row, lead, strict=True)]
        pivots.append(column)
    return rows[: len(pivots)], pivots


def solution(matrix: DenseMatrix, right: DenseRow) -> list[FieldElement] | None:
    """Return a solution of matrix·x = right, or None if there is none.

    >>> solution([[fmpq(1), fmpq(1)], [fmpq(2), fmpq(2)]], [fmpq(3), fmpq(6)])
    [3, 0]
    """
    size = len(matrix[0])
    rows, pivots = reduced([[*row, entry] for row, entry in zip(matrix, right, strict=True)])
    if size in pivots:
        return None
    found = {column: row[-1] for row, column in zip(rows, pivots, strict=True)}
    return [found.get(column, fmpq()) for column in range(size)]


def resting_point(matrix: DenseMatrix, right: DenseRow, start: DenseRow) -> list[FieldElement] | None:
    """Return the solution of A·w = b that the steps w ← w + α·(b - A·w) can reach from `start`; None if there is none.

    If A·w = b can be solved, every step lies in the range of A. So we look for w = start + A·y.
    """
    gap = [b - x for b, x in zip(right, applied_to(matrix, start), strict=True)]
    if (way := solution(matrix_product(matrix, matrix), gap)) is None:
        return None
    return [w + move for w, move in zip(start, applied_to(matrix, way), strict=True)]
