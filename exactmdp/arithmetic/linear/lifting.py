"""Large dense integer systems, by p-adic lifting.

The inverse of the matrix modulo a prime p gives one digit of the solution in base p at each step. Digits are so short
that their sums of products are exact in floats, which processors multiply several times as fast as FLINT's own lifting
does its integers. Even so, an answer is returned only if it meets the equations in unbounded integers.

Reference: J. D. Dixon, "Exact solution of linear equations using p-adic expansions", 1982.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat

import numpy as np
from flint import fmpz, fmpz_mat, fmpz_poly, nmod_mat

from exactmdp.arithmetic.linear.float_matrix import Array, row_products
from exactmdp.arithmetic.linear.refinement import find_denominator
from exactmdp.arithmetic.vector import Vector
from exactmdp.progress import announce

_PROBES = 4  # random sums of the unknowns. One may lack a small factor of the common denominator, but hardly all do.
_CHUNK, _CONFIDENCE = 256, 64  # bits
_LONGEST = 4000  # bits in an entry. The products of its digits must add up within 64 bits.


def _in_base(numbers: Array, base: int) -> Array:
    """Return the digits of some integers, the lowest first. The last digit of a negative number is negative."""

    def digits(part: Array, count: int) -> list[Array]:
        if count == 1:
            return [part.astype(float)]
        unit = base ** (count // 2)
        return digits(part % unit, count // 2) + digits(part // unit, count - count // 2)

    return np.array(digits(numbers, 1 + max(map(int.bit_length, numbers.flat)) // (base.bit_length() - 1)))


def _solution_digits(matrix: Array, inverse: Array, right: Array, prime: int) -> Iterator[Array]:
    """Yield the digits of the unknowns without end. The matrix and the right side are in digits too."""
    residual = np.zeros((len(matrix) + 1, len(inverse)), np.int64)
    for brought_down in chain(right.astype(np.int64), repeat(0)):
        residual[0] += brought_down
        digits = row_products(inverse, (residual[0] % prime).astype(float)).astype(np.int64) % prime
        residual[:-1] -= row_products(matrix, digits.astype(float)).astype(np.int64)
        residual[1] += residual[0] // prime  # the division comes out even
        residual[:-1], residual[-1] = residual[1:], 0
        yield digits


def _denominator(residue: fmpz, modulus: fmpz) -> int | None:
    """Guess q, where residue = a/q modulo the modulus. Then residue/modulus is very near to a fraction over q."""

    def chunks(rest: fmpz) -> Iterator[tuple[int, int]]:
        for _ in range(modulus.bit_length() // _CHUNK):
            digits, rest = divmod(rest << _CHUNK, modulus)
            yield int(digits), _CHUNK

    return find_denominator(chunks(residue % modulus), 2, _CONFIDENCE)


def _as_fractions(digits: Array, prime: int) -> Vector | None:
    """Guess the fractions that begin with these digits, or return None if there are too few."""
    modulus, denominator = fmpz(prime) ** len(digits), 1
    for weights in np.random.default_rng(len(digits)).integers(1, 2**16, (_PROBES, digits.shape[1])):
        if not (factor := _denominator(fmpz_poly((digits @ weights).tolist())(prime) * denominator, modulus)):
            return None
        denominator *= factor
    # The denominator is known now, so that the numerators need fewer digits.
    count = len(digits) - max(0, denominator.bit_length() - _CONFIDENCE) // (2 * prime.bit_length()) * 2
    modulus, common = fmpz(prime) ** count, fmpz(denominator)
    pairs, half = digits[:count:2] + prime * digits[1:count:2], modulus // 2
    residues = (fmpz_poly(column.tolist())(prime**2) for column in pairs.T)
    return Vector([int((x * common + half) % modulus - half) for x in residues], denominator)


def lift(rows: Sequence[Sequence[int]], right: Sequence[int]) -> Vector | None:
    """Solve a system exactly. Return None if it is singular modulo the prime, or its entries are too long.

    >>> lift([[2, -1], [-1, 2]], [1, 0])
    Vector(numerators=[2, 1], denominator=3)
    """
    size, matrix = len(rows), fmpz_mat(rows)
    widths = [max(map(int.bit_length, row)) for row in rows]
    prime = next(n for n in range(2 ** ((53 - size.bit_length()) // 2), 1, -1) if fmpz(n).is_prime())
    if max(widths) > _LONGEST:
        return None
    try:
        inverse = np.array(list(map(int, nmod_mat(matrix, prime).inv().entries())), float).reshape(size, size)
    except ZeroDivisionError:
        return None
    planes, constants = (_in_base(np.array(numbers, object), prime) for numbers in (rows, right))
    steps, digits = _solution_digits(planes, inverse, constants, prime), list[Array]()
    # By Hadamard's bound, a numerator and the denominator together have fewer bits than this.
    enough = 2 * (sum(widths) + size * size.bit_length()) + max(map(int.bit_length, right)) + 4 * _CHUNK
    while len(digits) * (prime.bit_length() - 1) < 2 * enough:
        announce(f"solving {size:,} equations exactly: {len(digits) * prime.bit_length() * 3 // 10:,} digits")
        digits += islice(steps, 2 * (16 + len(digits) // 10))
        found = _as_fractions(np.array(digits), prime)
        if found and matrix * fmpz_mat(size, 1, found.numerators) == fmpz_mat(size, 1, right) * found.denominator:
            return found
    return None
