"""A large model at γ = 1 whose values are short, or few: guess them all, and confirm them exactly, in arrays.

Solving by components spends a few microseconds of Python on each state, which is most of the time when the numbers
are short. Here floats propose a policy and its values, and `confirmed_ties` decides.

Reference: Puterman, Markov Decision Processes, sections 7.2 and 7.3, on positive and negative models.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from exactmdp.arithmetic.linear.float_matrix import Array, Sparse
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Vector, lowest_terms, over_one_denominator
from exactmdp.model.graph import trapped
from exactmdp.model.table import Choice, CompiledTable, Ties
from exactmdp.solvers.by_components import Optimum, Values, evaluate_process, optimise
from exactmdp.solvers.guess import FlatTable, FloatModel, Guess, exact_array
from exactmdp.solvers.policy_iteration import Round
from exactmdp.solvers.undiscounted.laurent import Series

_CORRECTIONS = 12
_NOISE = 1e-12  # floats that differ by a smaller part of themselves are taken to be equal
_ROUNDED_UP_TO = 2**34  # beyond this, noise makes too many floats look whole
_MOST_MISSING = 1000  # the largest factor that one value may add to the denominator
_LONGEST = 2000  # bits in the denominator; each outcome is multiplied by a number of this length


class GroupedValues(Values):
    """Values that whole groups of states share. State s has entry ``groups[s]`` of a vector of integers."""

    def __init__(self, groups: Array, vector: Vector) -> None:
        super().__init__({})
        self.groups, self.vector = groups, vector

    @cached_property
    def signs(self) -> Array:
        """The sign of each state's value."""
        return np.sign(exact_array(self.vector.numerators)).astype(int)[self.groups]

    def __missing__(self, state: int) -> FieldElement:
        value = self[state] = self.vector.at(self.groups[state])
        return value

    def all_for_reading(self, sense: int) -> list[Fraction]:
        numerators, denominator = self.vector
        fractions = lowest_terms([sense * numerator for numerator in numerators], denominator)
        by_state: list[Fraction] = np.fromiter(fractions, object)[self.groups].tolist()
        return by_state


def optimise_large(table: CompiledTable) -> Optimum:
    """Return the optimum of a rational table at γ = 1. If the guess is refused, solving begins at its policy."""
    flat, chosen = FlatTable(table, range(len(table.choices))), None
    if not flat.is_short:
        return optimise(table, fmpq(1))
    with suppress(ArithmeticError), np.errstate(all="ignore"):
        guess = FloatModel(flat, fmpq(1), {}, table.terminal_values()).iterate()
        chosen, floats = guess.chosen, _undiscounted(flat, guess)
        for values in chain(_by_rounding(floats), _by_groups(table, flat, chosen, floats)):
            if (tied := confirmed_ties(flat, chosen, values)) is not None:
                return _Confirmed(flat, chosen, values, tied)
    return optimise(table, fmpq(1), start=None if chosen is None else flat.policy(chosen))


def _undiscounted(flat: FlatTable, guess: Guess) -> Array:
    """Correct a guess's values for the little discount that it was made with, and append those of the terminals."""
    table, count = flat.table, len(guess.values)
    process = Sparse(flat.shares, flat.targets, flat.starts, table.size).take(guess.chosen)
    rewards = np.asarray(flat.rewards[guess.chosen] / flat.scales[guess.chosen], float)
    sources = np.repeat(np.arange(count), np.diff(process.starts))
    values = np.concatenate((guess.values, [float(value) for value in table.terminal]))
    for _ in range(_CORRECTIONS):
        # This is r + PV - V. Subtracting first keeps the digits that large values would lose.
        changes = process.entries * (values[process.columns] - values[sources])
        correction = guess.solve(rewards + np.bincount(sources, changes))
        values[:count] += correction
        if np.isfinite(values).all() and (abs(correction) <= _NOISE * abs(values[:count])).all():
            return values
    raise ArithmeticError("the values do not settle, and may be infinite")


def _by_rounding(floats: Array) -> Iterator[GroupedValues]:
    """Read the floats as fractions with one small denominator, if they look so."""
    denominator = 1
    while denominator * max(1, abs(floats).max()) < _ROUNDED_UP_TO:
        scaled = floats * denominator
        whole = np.rint(scaled)
        off = abs(scaled - whole) > _NOISE * abs(scaled)
        if not off.any():
            numerators, groups = np.unique(whole.astype(np.int64), return_inverse=True)
            yield GroupedValues(groups, Vector(numerators.tolist(), denominator))
            return
        missing = Fraction(scaled[off.argmax()]).limit_denominator(_MOST_MISSING).denominator
        if missing == 1:
            return
        denominator *= missing


def _by_groups(table: CompiledTable, flat: FlatTable, chosen: Array, floats: Array) -> Iterator[GroupedValues]:
    """Group the states by value, and evaluate the policy exactly on one state of each group, if the groups are few."""
    floats = floats[: len(table.choices)]  # each terminal is a group of its own
    order = np.argsort(floats)
    ascending = floats[order]
    ranks = np.concatenate(([0], np.cumsum(np.diff(ascending) > _NOISE * abs(ascending[1:]))))
    count = int(ranks[-1]) + 1
    if count > len(floats) // 2:
        return
    groups = np.concatenate((ranks, count + np.arange(len(table.terminal))))
    groups[order] = ranks
    # A state that stays within its group says nothing about the group's value.
    leaves = flat.sums(groups[flat.targets] != np.repeat(groups[flat.owners], flat.lengths))[chosen] > 0
    speakers = np.empty(count, np.intp)
    speakers[ranks] = order
    speakers[groups[: len(floats)][leaves]] = np.flatnonzero(leaves)
    group_of, choices, scales = groups.tolist(), [], []
    for state, action in zip(*flat.pairs(chosen[speakers]), strict=True):
        reward, targets, weights = table.choices[state][action]
        merged: dict[int, int] = {}
        for target, weight in zip(targets, weights, strict=True):
            merged[group_of[target]] = merged.get(group_of[target], 0) + weight
        # Staying in the group only delays leaving it. Without that outcome, most groups need just one backup.
        scales.append(table.scales[state] - (merged.pop(group_of[state], 0) if len(merged) > 1 else 0))
        choices.append((Choice(reward, tuple(merged), tuple(merged.values())),))
    small = CompiledTable(choices, scales, table.terminal, table.sense, rational=True)
    vector = over_one_denominator(evaluate_process(small, fmpq(1)).values.rational(small.size))
    if vector.denominator.bit_length() <= _LONGEST:
        yield GroupedValues(groups, vector)


def confirmed_ties(flat: FlatTable, chosen: Array, values: GroupedValues) -> Array | None:
    """Mark the best rows if the values are exactly the optimal ones and the policy attains them. Else return None.

    The values must solve V = maxₐ (r + PV), with the policy among the best. At γ = 1 that equation has other
    solutions too, because a loop that pays nothing repeats any value, although staying in it is worth 0. So the policy
    must not stay for ever where V > 0, and no policy may be able to do so for nothing where V < 0. A loop that pays
    something is among the best only if its rewards cancel, so with rewards of both signs no loop at all may be.
    """
    groups, (numerators, denominator) = values.groups, values.vector
    if any(values[state] != value for state, value in flat.table.terminal_values().items()):
        return None
    largest = max(denominator, max(numerators), -min(numerators))
    reach = max(int(flat.rewards.max()), -int(flat.rewards.min())) + 2 * int(flat.scales.max())
    value = np.array(numerators, np.int64 if largest * reach < 2**63 else object)[groups]
    q = flat.sums(_times(value[flat.targets], flat.weights))
    paying = np.flatnonzero(flat.rewards)
    q[paying] += flat.rewards[paying].astype(value.dtype) * denominator
    v = _times(value[flat.owners], flat.scales)
    tied: Array = q == v
    if (q[~tied] > v[~tied]).any() or not tied[chosen].all():
        return None
    if flat.rewards.min() < 0 < flat.rewards.max():
        return None if _can_stay(flat, tied) else tied
    signs = values.signs[flat.owners]
    doubtful = signs < 0
    doubtful[chosen] = signs[chosen] != 0
    return None if _can_stay(flat, doubtful & tied & (flat.rewards == 0)) else tied


def _times(numbers: Array, factors: Array) -> Array:
    """Multiply in place. Most factors are 1, and each product of long numbers is made by Python."""
    return np.multiply(numbers, factors, out=numbers, where=factors != 1 if numbers.dtype == object else True)


def _can_stay(flat: FlatTable, rows: Array) -> bool:
    """Tell whether the process can go on for ever by the marked rows alone."""
    if not rows.any():
        return False
    sources, used = np.repeat(flat.owners, flat.lengths), np.repeat(rows, flat.lengths)
    graph = csr_array(
        (np.ones(used.sum()), (sources[used], flat.targets[used])), shape=(flat.table.size, flat.table.size)
    )
    _, component = connected_components(graph, connection="strong")
    # In the end it would have to stay within one component, which leaves few rows for the search in Python.
    inner = np.flatnonzero(rows & (flat.sums(component[sources] != component[flat.targets]) == 0))
    owners, actions = flat.pairs(inner)
    return bool(trapped(owners, [flat.table.choices[s][a].targets for s, a in zip(owners, actions, strict=True)]))


class _Confirmed(Optimum):
    """An optimum of which only the values are ready. The best actions are worked out when they are first asked for."""

    def __init__(self, flat: FlatTable, chosen: Array, values: GroupedValues, tied: Array) -> None:
        self.table, self.discount, self.order, self.values, self.gains = flat.table, fmpq(1), RATIONAL, values, {}
        self._flat, self._chosen, self._tied, self._signs = flat, chosen, tied, values.signs

    @cached_property
    def _solved(self) -> Optimum:
        # A loop of best actions leaves the solver's rounds to tell which are optimal, and which to take. One that is
        # worth 0 is harmless, unless there are losses, which the solver would put off.
        signs = self._signs[self._flat.owners]
        if _can_stay(self._flat, self._tied if signs.min() < 0 else self._tied & (signs > 0)):
            return optimise(self.table, self.discount, start=self._flat.policy(self._chosen))
        ties: Ties = dict.fromkeys(self._flat.members, ())
        for state, action in zip(*self._flat.pairs(np.flatnonzero(self._tied)), strict=True):
            ties[state] = (*ties[state], action)
        return Optimum(self.table, self.discount, self.order, self.values, ties=ties)

    @property
    def ties(self) -> Ties:  # type: ignore[override]
        return self._solved.ties

    @property
    def rounds(self) -> dict[int, Round[Vector | Series]]:  # type: ignore[override]
        return self._solved.rounds
