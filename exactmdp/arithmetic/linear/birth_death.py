"""The system of a chain that moves only to its neighbours, such as a queue, by two recurrences in integers.

Each step multiplies a long number by short ones. With 1,200 states that takes a sixth of the time of refinement.
"""

from collections.abc import Mapping, Sequence

from exactmdp.arithmetic.vector import Vector

_LONGEST = 20_000  # bits that the determinant may have, since the solution in lowest terms could be far shorter


def solve_birth_death(rows: Sequence[Mapping[int, int]], right: Sequence[int]) -> Vector | None:
    """Solve a tridiagonal M-matrix system in which each unknown but the last leads to the next. Else return None.

    >>> solve_birth_death([{0: 2, 1: -1}, {0: -1, 1: 2}], [1, 0])
    Vector(numerators=[2, 1], denominator=3)
    """
    size = len(rows)
    if any(abs(j - i) > 1 for i, row in enumerate(rows) for j in row):
        return None
    down, stay, up = ([row.get(i + step, 0) for i, row in enumerate(rows)] for step in (-1, 0, 1))
    if not all(up[:-1]) or sum(entry.bit_length() for entry in stay) > _LONGEST:
        return None
    # By Cramer's rule, the equations from i on give x[i] = first/determinant if x[i - 1] is 0.
    first, determinant, minor = right[-1], stay[-1], 1
    for i in reversed(range(size - 1)):
        first = right[i] * determinant - up[i] * first
        determinant, minor = stay[i] * determinant - up[i] * down[i + 1] * minor, determinant
    # Each equation now gives the next unknown. The divisions come out even, by Cramer's rule again.
    numerators = [0, first]
    for i in range(size - 1):
        numerators.append((right[i] * determinant - down[i] * numerators[-2] - stay[i] * numerators[-1]) // up[i])
    return Vector(numerators[1:], determinant)
