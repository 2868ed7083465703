"""Sparse Gaussian elimination over any field, for large systems that floats cannot guide."""

from collections.abc import Mapping, Sequence
from heapq import heapify, heappop, heappush

from flint import fmpq

from exactmdp.arithmetic.functions import FieldElement, RingElement
from exactmdp.progress import announce


def eliminate(
    rows: Sequence[Mapping[int, RingElement]], right: Sequence[RingElement]
) -> tuple[list[FieldElement], list[FieldElement]]:
    """Return the solution of a nonsingular M-matrix system, and the pivots, whose product is its determinant.

    Every diagonal entry of such a matrix stays a valid pivot, so the next unknown is simply the one that
    causes the least fill.

    >>> eliminate([{0: 2, 1: -1}, {0: -1, 1: 2}], [1, 0])
    ([2/3, 1/3], [2, 3/2])
    """
    work, totals = [dict(row) for row in rows], [fmpq(1) * c for c in right]
    users: list[set[int]] = [set() for _ in rows]
    for i, row in enumerate(work):
        for j in row.keys() - {i}:
            users[j].add(i)

    def fill(i: int) -> int:
        return (len(work[i]) - 1) * len(users[i])

    queue = [(fill(i), i) for i in range(len(work))]
    heapify(queue)
    pivots: dict[int, FieldElement] = {}
    while queue:
        cost, i = heappop(queue)
        if i in pivots or cost != fill(i):
            continue
        announce(f"eliminating unknown {len(pivots) + 1:,} of {len(work):,}")
        pivots[i] = pivot = work[i].pop(i) * fmpq(1)
        row = work[i] = {j: entry / pivot for j, entry in work[i].items()}
        totals[i] /= pivot
        for j in row:
            users[j].discard(i)
        for k in users[i]:
            other = work[k]
            factor = other.pop(i)
            totals[k] -= factor * totals[i]
            for j, entry in row.items():
                other[j] = other.get(j, 0) - factor * entry
                if j != k:
                    users[j].add(k)
        for k in users[i].union(row):
            heappush(queue, (fill(k), k))
    for i in reversed(pivots):
        totals[i] -= sum(entry * totals[j] for j, entry in work[i].items())
    return totals, list(pivots.values())
