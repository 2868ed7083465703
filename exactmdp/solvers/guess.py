"""A guess at the optimal policy, in floats. Exact policy iteration starts from it, and corrects it if need be."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from exactmdp.arithmetic.linear.float_matrix import Array, Sparse
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.model.table import CompiledTable
from exactmdp.solvers.evaluation import Known

_NEARLY_ONE = 1 - 1e-9
_TOLERANCE = 1e-14
_ROUNDS = 40


def _real(number: Any) -> float:
    return int(number.numerator) / int(number.denominator)


def _ratios(tops: Sequence[int], bottoms: Array) -> Array:
    """Divide integers, which may be too long for floats although their quotients are not."""
    return np.asarray(np.array(tops, bottoms.dtype) / bottoms, float)


def guess_policy(
    table: CompiledTable, members: Sequence[int], discount: FieldElement, gains: Known, outside: Known
) -> dict[int, int] | None:
    """Return a policy that is optimal or nearly so, or None if the numbers do not fit in floats."""
    factor = min(_real(discount), _NEARLY_ONE)
    counts = [len(table.choices[state]) for state in members]
    choices = list(chain.from_iterable(map(table.choices.__getitem__, members)))
    targets = list(map(itemgetter(1), choices))
    lengths = np.fromiter(map(len, targets), np.int32, len(choices))
    starts = np.concatenate(([0], np.cumsum(lengths)), dtype=np.int32)
    labels = np.array([*members, *outside])
    ranks = np.argsort(labels)
    columns = ranks[np.searchsorted(labels[ranks], np.fromiter(chain.from_iterable(targets), np.int64, starts[-1]))]
    scales = [table.scales[state] for state in members]
    divisors = np.repeat(np.array(scales, float if max(scales) < 2**900 else object), counts)
    try:
        with np.errstate(all="ignore"):
            weights = list(chain.from_iterable(map(itemgetter(2), choices)))
            entries = factor * _ratios(weights, np.repeat(divisors, lengths))
            ends = [_real(value) + _real(gains.get(state, 0)) / (1 - factor) for state, value in outside.items()]
            leaving = np.add.reduceat(entries * np.array([0] * len(members) + ends)[columns], starts[:-1])
            rewards = _ratios(list(map(itemgetter(0), choices)), divisors) + leaving
            inside = columns < len(members)
            matrix = Sparse(-entries * inside, (columns * inside).astype(np.int32), starts, len(members))
            actions = _iterate(matrix, rewards, np.array(counts))
    except ArithmeticError:
        return None
    return dict(zip(members, actions.tolist(), strict=True))


def _iterate(negated: Sparse, rewards: Array, counts: Array) -> Array:
    """Run policy iteration on Q = rewards - negated·V, with sweeps between the rounds, which cost far less."""
    firsts = np.cumsum(counts) - counts
    rows = np.arange(len(rewards))
    sweeps = min(60, 4 + int(len(counts) ** 0.5))
    values = np.zeros(len(counts))
    seen = set()
    for _ in range(_ROUNDS + len(counts) // 20):
        for _ in range(sweeps):
            q = rewards - negated @ values
            values = np.maximum.reduceat(q, firsts)
        chosen = np.minimum.reduceat(np.where(q < np.repeat(values, counts), len(rows), rows), firsts)
        if (key := chosen.tobytes()) in seen:
            break
        seen.add(key)
        values = negated.take(chosen).solver(diagonal=1)(rewards[chosen])
        q = rewards - negated @ values
        if (np.maximum.reduceat(q, firsts) - q[chosen] <= _TOLERANCE * abs(values)).all():
            break
    return chosen - firsts  # type: ignore[no-any-return]
