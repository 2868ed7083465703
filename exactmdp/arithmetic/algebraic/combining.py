"""A polynomial that has the sum or the product of two algebraic numbers among its roots.

A number is an eigenvalue of the companion matrix of its polynomial. If A and B are two such matrices, the eigenvalues
of A ⊗ B are the products of theirs, and those of A ⊗ I + I ⊗ B the sums.
"""

from flint import fmpq, fmpq_mat, fmpz_poly

from exactmdp.errors import LimitError

MAX_DEGREE = 256


def _companion(polynomial: fmpz_poly) -> list[list[fmpq]]:
    degree = polynomial.degree()
    shifts = [[fmpq(int(column == row + 1)) for column in range(degree)] for row in range(degree - 1)]
    return [*shifts, [fmpq(-polynomial[k], polynomial[degree]) for k in range(degree)]]


def combined(first: fmpz_poly, second: fmpz_poly, multiply: bool) -> fmpz_poly:
    """Return the polynomial whose roots are all sums, or all products, of a root of each.

    >>> combined(fmpz_poly([-2, 0, 1]), fmpz_poly([-3, 0, 1]), False)
    x^4 + (-10)*x^2 + 1
    """
    if first.degree() * second.degree() > MAX_DEGREE:
        raise LimitError(f"the result could be a root of degree above {MAX_DEGREE}, which is the limit.")
    a, b = _companion(first), _companion(second)
    pairs = [(i, k) for i in range(len(a)) for k in range(len(b))]
    rows = [
        [a[i][j] * b[k][m] if multiply else a[i][j] * int(k == m) + b[k][m] * int(i == j) for j, m in pairs]
        for i, k in pairs
    ]
    return fmpq_mat(rows).charpoly().numer()
