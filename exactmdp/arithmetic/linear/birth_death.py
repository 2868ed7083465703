"""The system of a chain that moves only to its neighbours, such as a queue, by two recurrences in integers.

Each step multiplies a long number by short ones. With 1,200 states that takes a sixth of the time of refinement.
"""

from collections.abc import Mapping, Sequence
from math import gcd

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
    # Each equation now gives the next unknown. Over the determinant, the divisions come out even, by Cramer's rule
    # again. But if the first unknown has a far shorter denominator, the others are likely to share it.
    common = gcd(first, determinant)
    for divisor in (common, 1) if 4 * common.bit_length() > determinant.bit_length() else (1,):
        numerators, denominator = [0, first // divisor], determinant // divisor
        for i in range(size - 1):
            known = right[i] * denominator - down[i] * numerators[-2] - stay[i] * numerators[-1]
            following, rest = divmod(known, up[i])
            if rest:
                break
            numerators.append(following)
        else:
            return Vector(numerators[1:], denominator)
    return None
