"""A guess at the optimal policy, in floats. Exact policy iteration starts from it, and corrects it if need be."""

import struct
from collections.abc import Callable, Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np

from exactmdp.arithmetic.functions import RingElement, known_rational
from exactmdp.arithmetic.linear.float_matrix import Array, Sparse
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.model.table import CompiledTable, ScaledWeights
from exactmdp.solvers.evaluation import Known

_NEARLY_ONE = 1 - 1e-9
_TOLERANCE = 1e-14
_ROUNDS = 40
_LOOK_EVERY = 10  # sweeps between two looks at the best actions
_LOOKS = 6  # in a round; so many sweeps cost about as much as one factorisation


def exact_array(numbers: Sequence[RingElement | float]) -> Array:
    """Return machine integers if all the numbers are such, and else the numbers themselves. NumPy would round some."""
    try:
        return np.frombuffer(struct.Struct(f"{len(numbers)}q").pack(*numbers), np.int64)
    except struct.error:
        return np.fromiter(numbers, object, len(numbers))


def _floats(weights: Sequence[int], scale: int) -> list[float]:
    return weights.move.floats if isinstance(weights, ScaledWeights) else [weight / scale for weight in weights]


class FlatTable:
    """The choices of some states of a rational table, in arrays. A row is a choice, and an entry is an outcome.

    The probabilities are in `shares` as floats. They are also in `weights`, exactly, if the table `is_short`.
    """

    def __init__(self, table: CompiledTable, members: Sequence[int]) -> None:
        scales = exact_array(list(map(table.scales.__getitem__, members)))
        self.is_short = short = scales.dtype != object
        counts, rewards, lengths = [], [], []
        targets, weights = list[int](), list[float]()
        for state in members:  # one pass, since fetching the scattered tuples from memory is most of the cost
            choices = table.choices[state]
            counts.append(len(choices))
            for reward, successors, shares in choices:
                rewards.append(reward)
                lengths.append(len(successors))
                targets += successors
                weights += shares if short else _floats(shares, table.scales[state])
        self.table, self.members = table, members
        self.rewards, self.lengths, self.targets = map(exact_array, (rewards, lengths, targets))
        self.owners = np.repeat(np.arange(len(members)), exact_array(counts))  # the member of each row
        self.firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))  # the first row of each member
        self._later = np.flatnonzero(self.owners[1:] == self.owners[:-1]) + 1  # all the other rows
        self._owners_of_later = self.owners[self._later]
        self.starts = np.concatenate(([0], np.cumsum(self.lengths)), dtype=np.int32)  # the first entry of each row
        self.scales = scales[self.owners]
        self.weights = exact_array(weights if short else [])
        self.shares = np.asarray(self.weights / np.repeat(self.scales, self.lengths) if short else weights, float)

    def pairs(self, rows: Array) -> tuple[list[int], list[int]]:
        """Return the positions of the members that some rows belong to, and of the actions that they are."""
        owners = self.owners[rows]
        return owners.tolist(), (rows - self.firsts[owners]).tolist()

    def policy(self, chosen: Array) -> dict[int, int]:
        """Return the policy that takes these rows, one for each member."""
        return dict(zip(self.members, (chosen - self.firsts).tolist(), strict=True))

    def sums(self, entries: Array) -> Array:
        """Add up the entries of each row."""
        return np.add.reduceat(entries, self.starts[:-1])

    def maxima(self, rows: Array) -> Array:
        """Return the greatest among each member's rows."""
        greatest: Array = rows[self.firsts]
        np.maximum.at(greatest, self._owners_of_later, rows[self._later])
        return greatest


class Guess(NamedTuple):
    """A policy as a row for each member, its values, and the factorised system that gave them."""

    chosen: Array
    values: Array
    solve: Callable[[Array], Array]


class FloatModel:
    """Q = rewards - negated·V on the members of a flat table. At γ = 1 it discounts a little, so that V is finite."""

    def __init__(self, flat: FlatTable, discount: FieldElement, gains: Known, outside: Known) -> None:
        self.flat, self.factor = flat, min(_real(discount), _NEARLY_ONE)
        count = len(flat.members)
        position = np.empty(flat.table.size, np.int32)
        position[exact_array([*flat.members, *outside])] = np.arange(count + len(outside))
        columns = position[flat.targets]
        ends = [_real(value) + _real(gains.get(state, 0)) / (1 - self.factor) for state, value in outside.items()]
        leaving = flat.sums(flat.shares * np.concatenate((np.zeros(count), ends))[columns])
        self.rewards = np.asarray(flat.rewards / flat.scales, float) + _real(discount) * leaving
        inside = columns < count
        self.negated = Sparse(-self.factor * flat.shares * inside, columns * inside, flat.starts, count)

    def iterate(self) -> Guess:
        """Run policy iteration, with sweeps between the rounds, which cost far less."""
        flat, values, seen = self.flat, np.zeros(len(self.flat.members)), set()
        for _ in range(_ROUNDS + len(values) // 20):
            best = np.flatnonzero(self._best_after_sweeps(values))
            chosen = best[np.searchsorted(best, flat.firsts)]
            if (key := chosen.tobytes()) in seen:
                break
            seen.add(key)
            solve = self.negated.take(chosen).solver(diagonal=1)
            values = solve(self.rewards[chosen])
            guess, q = Guess(chosen, values, solve), self.rewards - self.negated @ values
            if (flat.maxima(q) - q[chosen] <= _TOLERANCE * abs(values)).all():
                break
        return guess

    def _best_after_sweeps(self, values: Array) -> Array:
        """Sweep for as long as that changes the best rows, up to a limit, and mark those rows."""
        best = np.empty(0, bool)
        for done in range(1 + _LOOK_EVERY * min(_LOOKS, 1 + isqrt(len(values)) // _LOOK_EVERY)):
            q = self.rewards - self.negated @ values
            values = self.flat.maxima(q)
            if done % _LOOK_EVERY == 0:
                earlier, best = best, ~(q < values[self.flat.owners])  # a row that overflowed counts as best
                if np.array_equal(best, earlier):
                    break
        return best


def _real(number: int | FieldElement) -> float:
    rational = known_rational(number)
    return int(rational.numerator) / int(rational.denominator)


def guess_policy(
    table: CompiledTable, members: Sequence[int], discount: FieldElement, gains: Known, outside: Known
) -> dict[int, int] | None:
    """Return a policy that is optimal or nearly so, or None if the numbers do not fit in floats."""
    flat = FlatTable(table, members)
    try:
        with np.errstate(all="ignore"):
            chosen = FloatModel(flat, discount, gains, outside).iterate().chosen
    except ArithmeticError:
        return None
    return flat.policy(chosen)
