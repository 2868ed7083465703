"""Leaping over the late sweeps of value iteration, to the very values that they would give.

Write Vₖ = V* + γᵐ·e, for m sweeps after some sweep j. Once the span of Vⱼ - V* is below the least loss of an action
that is not optimal, no such action is ever best again, and a sweep only replaces e by max P·e over the optimal ones.
There is neither a reward nor γ in that. So e may come round in a cycle; or, where the optimal actions all agree on it,
it is Pᵐ·e, which takes few products of matrices.

Reference for leaving out actions: Puterman, Markov Decision Processes, section 6.7.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import lcm
from typing import cast

from flint import fmpq, fmpz, fmpz_mat

from exactmdp.arithmetic.vector import Vector, over_one_denominator
from exactmdp.bellman import Bellman
from exactmdp.model.table import CompiledTable
from exactmdp.solvers.by_components import Optimum, optimise
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_KEPT
from exactmdp.solvers.value_iteration import iterates

_MOST_STATES = 100  # beyond which a product of matrices costs more than the sweeps that it saves


class _Powers:
    """Pᵐ·e for the first action of each state, from the squares P, P², P⁴ and so on."""

    def __init__(self, table: CompiledTable, start: Vector) -> None:
        self._start, self._scale = start, lcm(*table.scales)
        matrix = fmpz_mat(table.size, table.size)
        for state, (choice, *_) in enumerate(table.choices):
            for target, weight in zip(choice.targets, choice.weights, strict=True):
                matrix[state, target] = weight * (self._scale // table.scales[state])
        self._squares = [matrix]

    def __call__(self, count: int) -> Vector | None:
        size = len(self._start.numerators)
        if size**2 * count * self._scale.bit_length() > 3 * MAX_DIGITS_KEPT:
            return None
        # The last few squares would cost more than using the one before them several times.
        while 2 ** len(self._squares) * size <= 2 * count:
            self._squares.append(self._squares[-1] ** 2)
        column, left = fmpz_mat(size, 1, self._start.numerators), count
        for power, square in reversed(list(enumerate(self._squares))):
            times, left = divmod(left, 2**power)
            for _ in range(times):
                column = square * column
        return Vector(column.entries(), self._start.denominator * fmpz(self._scale) ** count)


class Leap:
    """The later sweeps of an operator, once `begins_at` has been given a sweep from which they can be foreseen."""

    def __init__(self, bellman: Bellman) -> None:
        self._bellman, self._table, self._discount = bellman, bellman.table, cast(fmpq, bellman.discount)
        self._start = self._next_try = 0
        self._errors: Callable[[int], Vector | None] | None = None

    def _is_possible(self) -> bool:
        table, discount = self._table, self._bellman.discount
        is_discounted = isinstance(discount, fmpq) and 0 < discount < 1
        return is_discounted and table.rational and table.size <= _MOST_STATES and not self._bellman.in_place

    @cached_property
    def _optimum(self) -> Optimum:
        return optimise(self._table, self._discount)

    @cached_property
    def _best(self) -> Vector:
        return over_one_denominator(self._optimum.values.rational(self._table.size))

    @cached_property
    def _least_loss(self) -> fmpq | None:
        rows = (self._bellman.q(self._best, state) for state in range(len(self._table.choices)))
        losses = (cast(fmpq, self._best.at(state) - q) for state, row in enumerate(rows) for q in row)
        return min(filter(None, losses), default=None)

    def begins_at(self, number: int, values: Vector) -> bool:
        """Tell whether this is the first sweep after which the others are found to be foreseeable."""
        if self._errors or number < self._next_try or type(values.denominator) is not int or not self._is_possible():
            return False
        errors = [cast(fmpq, values.at(state) - self._best.at(state)) for state in range(self._table.size)]
        if self._least_loss is None or max(errors) - min(errors) <= self._least_loss:
            self._start, self._next_try, self._errors = number, 2 * number, self._foreseen(errors)
        return self._errors is not None

    def _foreseen(self, errors: list[fmpq]) -> Callable[[int], Vector | None] | None:
        """Return e as a function of m, if it comes round or is linear."""
        table, size = self._table, self._table.size
        optimal = [
            tuple(choices[action]._replace(reward=0) for action in self._optimum.ties[state])
            for state, choices in enumerate(table.choices)
        ]
        bellman = Bellman(replace(table, choices=optimal, terminal=[fmpq()] * len(table.terminal)), fmpq(1))
        seen = list(islice(iterates(bellman, over_one_denominator(errors)), 2 * size + 1))
        if (first := seen.index(seen[-1])) < len(seen) - 1:
            period = len(seen) - 1 - first
            return lambda count: seen[count if count < first else first + (count - first) % period]
        # The difference between two actions follows a linear recurrence. If it is 0 so often, it is 0 for ever.
        if all(len(bellman.greedy(e, s)) == len(optimal[s]) for e in seen[:size] for s in range(len(optimal))):
            return _Powers(bellman.table, seen[0])
        return None

    def to(self, number: int) -> Vector | None:
        """Return the values after so many sweeps; or None if they cannot be foreseen, or are too long."""
        if self._errors is None or (count := number - self._start) < 0:
            return None
        top, bottom = self._discount.p, self._discount.q
        is_too_long = count * bottom.bit_length() * self._table.size > 3 * MAX_DIGITS_IN_SWEEP
        if is_too_long or (errors := self._errors(count)) is None:
            return None
        best, below = self._best, bottom**count * errors.denominator
        above = top**count * best.denominator
        numerators = [int(v * below + above * e) for v, e in zip(best.numerators, errors.numerators, strict=True)]
        return Vector(numerators, int(below * best.denominator))
