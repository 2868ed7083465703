"""A first basis for the simplex method, from SciPy's HiGHS. It is only a guess, but it is never singular."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np
from flint import nmod_mat
from scipy.optimize import linprog
from scipy.sparse import csr_array, diags_array, eye_array, hstack

from exactmdp.arithmetic.linear.float_matrix import Array

_PRIME = 2**31 - 1
_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}

FloatRow = tuple[Mapping[int, SupportsFloat], str, SupportsFloat]


class FloatVertex(NamedTuple):
    """The size of each variable and slack, and of its reduced cost; and the price of each row.

    If the program is not `feasible`, they are those of the point that is nearest to it.
    """

    sizes: list[float]
    losses: list[float]
    prices: list[float]
    feasible: bool


def guess_basis(
    objective: Sequence[SupportsFloat],
    rows: Sequence[FloatRow],
    free: Collection[int],
    whole: Sequence[Mapping[int, int]],
) -> set[int]:
    """Return one variable for each row; row i's slack has the number ``len(objective) + i``.

    `whole` is the same matrix scaled to integers, in which it is decided which columns are independent.
    """
    width = len(objective)
    found = float_vertex(objective, rows, free)
    if found is None:
        return set(range(width, width + len(rows)))
    # The basis holds what is not 0, and is filled up with what costs nothing to bring in. Slacks can always fill it.
    values, losses = found.sizes, found.losses
    fixed = [False] * width + [relation == "=" for _, relation, _ in rows]
    likely = [j for j in range(len(values)) if values[j] or losses[j] < 1e-11 or j >= width]
    likely.sort(key=lambda j: (not values[j], losses[j] >= 1e-11, fixed[j], losses[j], -values[j]))
    return _independent(likely, whole, width)


def float_vertex(
    objective: Sequence[SupportsFloat], rows: Sequence[FloatRow], free: Collection[int] = ()
) -> FloatVertex | None:
    """Return what HiGHS finds, or None if it finds nothing."""
    try:
        with np.errstate(all="ignore"):
            return _by_highs(objective, rows, free)
    except (OverflowError, ValueError):  # a number is too large for a float
        return None


def _by_highs(
    objective: Sequence[SupportsFloat], rows: Sequence[FloatRow], free: Collection[int]
) -> FloatVertex | None:
    entries = [float(entry) for row, _, _ in rows for entry in row.values()]
    starts = np.cumsum([0, *(len(row) for row, _, _ in rows)])
    signs = np.array([-1.0 if relation == "≥" else 1.0 for _, relation, _ in rows])
    matrix = csr_array((entries, [j for row, _, _ in rows for j in row], starts), shape=(len(rows), len(objective)))
    matrix, right = (diags_array(signs) @ matrix).tocsr(), signs * [float(bound) for _, _, bound in rows]
    equal = np.array([relation == "=" for _, relation, _ in rows])
    costs = -np.array([float(cost) for cost in objective])
    bounds = [(None if j in free else 0, None) for j in range(len(objective))]

    def solved(costs: Array, matrix: csr_array) -> tuple[Array, Array, Array, Array] | None:
        limits = bounds + [(0, None)] * (len(costs) - len(bounds))
        parts = matrix[~equal], right[~equal], matrix[equal], right[equal]
        for method, options in (("highs-ds", _TOLERANCES), ("highs-ipm", {})):
            result = linprog(costs / (abs(costs).max() or 1), *parts, limits, method=method, options=options)
            if result.status == 0:
                slacks, prices = np.zeros(len(rows)), np.zeros(len(rows))
                slacks[~equal], prices[~equal] = result.slack, result.ineqlin.marginals
                prices[equal] = result.eqlin.marginals
                slacks[prices != 0] = 0
                return result.x, slacks, result.lower.marginals, prices
            if result.status in (2, 3):  # infeasible or unbounded
                break
        return None

    if answer := solved(costs, matrix):
        x, slacks, losses, prices = answer
        signed = -signs * prices * (abs(costs).max() or 1)
        return FloatVertex(_sizes(x, slacks), _sizes(losses, prices), signed.tolist(), True)
    # Let each row be missed, either way, and miss them by as little as possible.
    width, identity = len(objective), eye_array(len(rows))
    penalties = np.where(equal, 1e4, 1.0)
    answer = solved(
        np.concatenate([np.zeros(width), penalties, penalties]), hstack([matrix, identity, -identity], "csr")
    )
    if answer is None:
        return None
    x, slacks, losses, prices = answer
    missed = x[width:].reshape(2, -1).sum(axis=0)
    sizes = _sizes(x[:width], slacks + missed), _sizes(losses[:width], prices * (missed == 0))
    return FloatVertex(*sizes, (-signs * prices).tolist(), False)


def _sizes(*parts: Array) -> list[float]:
    return [*map(float, abs(np.concatenate(parts)))]


def _independent(variables: list[int], rows: Sequence[Mapping[int, int]], width: int) -> set[int]:
    """Take each variable whose column does not depend on those before it, until there is one for each row.

    Columns that are independent modulo a prime are independent. The first few are tried alone, as they mostly suffice.
    """
    for count in (len(rows), len(variables)):
        place = {j: k for k, j in enumerate(variables[:count])}
        matrix = nmod_mat(len(rows), count, _PRIME)
        for i, row in enumerate(rows):
            for j, entry in (*row.items(), (width + i, 1)):
                if j in place:
                    matrix[i, place[j]] = entry % _PRIME
        if count == len(rows) and matrix.rank() == count:
            return set(place)
    echelon, _ = matrix.rref()
    basis: set[int] = set()
    for k, j in enumerate(variables):
        if len(basis) < len(rows) and int(echelon[len(basis), k]):
            basis.add(j)
    return basis
