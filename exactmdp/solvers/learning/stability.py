"""Whether repeated linear steps converge, decided exactly from a characteristic polynomial."""

from flint import fmpq, fmpq_mat, fmpq_poly

from exactmdp.arithmetic.scalars import field_element, scalar
from exactmdp.solvers.learning.matrices import DenseMatrix


def _rational(matrix: DenseMatrix) -> fmpq_mat | None:
    rows = [[field_element(scalar(x)) for x in row] for row in matrix]
    numbers = [[x for x in row if isinstance(x, fmpq)] for row in rows]
    return fmpq_mat(numbers) if all(len(row) == len(rows) for row in numbers) else None


def _moving_part(matrix: fmpq_mat) -> fmpq_poly | None:
    """Return the polynomial of the eigenvalues other than 0; None if the steps drift along a chain of those at 0."""
    coefficients = matrix.minpoly().coeffs()
    zeros = next(k for k, coefficient in enumerate(coefficients) if coefficient)
    return fmpq_poly(coefficients[zeros:]) if zeros <= 1 else None


def _all_roots_left(polynomial: fmpq_poly) -> bool:
    """Tell by Routh's test whether every root has a negative real part."""
    falling = [c / polynomial.coeffs()[-1] for c in reversed(polynomial.coeffs())]
    upper, lower = falling[0::2], falling[1::2]
    for _ in range(polynomial.degree()):
        if not lower or lower[0] <= 0:
            return False
        padded = [*lower[1:], fmpq()]
        upper, lower = lower, [x - upper[0] / lower[0] * y for x, y in zip(upper[1:], padded, strict=False)]
    return True


def is_stable(matrix: DenseMatrix, step_size: fmpq | None = None) -> bool | None:
    """Tell whether w ← w - α·A·w converges from every w: at this step size, or else at all small ones.

    Every eigenvalue z ≠ 0 of A must have |1 - αz| < 1, which for small α says that its real part is positive.
    The answer is None if the matrix has symbols.

    >>> [is_stable([[fmpq(4)]], size) for size in (None, fmpq(1, 4), fmpq(1, 2))]
    [True, True, False]
    """
    if (rational := _rational(matrix)) is None:
        return None
    if (moving := _moving_part(rational)) is None:
        return False
    if step_size is None:
        return _all_roots_left(moving(fmpq_poly([0, -1])))
    # With z = 2s/(α(s - 1)), the disc |1 - αz| < 1 is the half plane where s has a negative real part.
    top, bottom, degree = fmpq_poly([0, 2]), fmpq_poly([-step_size, step_size]), moving.degree()
    mapped = sum((c * top**k * bottom ** (degree - k) for k, c in enumerate(moving.coeffs())), fmpq_poly())
    return mapped.degree() == degree and _all_roots_left(mapped)
