"""Keeping the sweeps of an iteration, so that any of them can be read afterwards."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import TypeAlias

from exactmdp.arithmetic.scalars import FieldElement, Scalar
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.model.table import Table
from exactmdp.progress import announce
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_SWEPT, Growth
from exactmdp.solvers.results.unscaling import signed

Iteration: TypeAlias = Callable[[Bellman, Vector], Iterator[Vector]]
"""Yields the values that it is given, and then those after each further sweep, as `value_iteration.iterates` does."""

_ALL_KEPT = 128  # later sweeps are kept only now and then, and are run again if they are read


class History:
    """``history[k]`` is the vector after k sweeps. The iteration is resumed from the nearest sweep that is kept.

    Q-values and best actions are about all the actions of `table`, even if the operator is that of a fixed policy.
    """

    def __init__(self, iteration: Iteration, bellman: Bellman, start: Sequence[FieldElement], table: Table) -> None:
        self._iteration, self.bellman = iteration, bellman
        self._all_actions = Bellman(table, bellman.discount, bellman.order)
        self._kept = {0: bellman.vector(start)}
        self._recent: dict[int, Vector] = {}
        self._growth = Growth("sweeps", MAX_DIGITS_SWEPT, MAX_DIGITS_IN_SWEEP)

    def __getitem__(self, number: int) -> Vector:
        known = number
        while known not in self._kept and known not in self._recent:
            known -= 1
        values = self._kept.get(known) or self._recent[known]
        if known == number:
            return values
        sweeps = islice(pairwise(self._iteration(self.bellman, values)), number - known)
        for k, (previous, values) in enumerate(sweeps, known + 1):
            announce(f"sweep {k:,}")
            self._growth.check(k, number, values.numerators)
            self._recent = {k - 1: previous, k: values}
            spacing = max(_ALL_KEPT, 2 ** k.bit_length() // 16)  # at most eight are kept each time that k doubles
            if k < _ALL_KEPT or k % spacing == 0:
                self._kept[k] = values
        return values

    def value(self, number: int, state: int) -> Scalar:
        return signed(self[number].at(state), self.bellman.table.sense)

    def seen(self, number: int, state: int) -> Vector:
        """Return the values that a state's backup read during a sweep."""
        if self.bellman.sequence is None:
            return self[number - 1]
        return Vector(_Partway(self[number - 1], self[number], self._turns, self._turns[state]), 1)

    @cached_property
    def _turns(self) -> dict[int, int]:
        return {state: turn for turn, state in enumerate(self.bellman.sequence or ())}

    def q(self, number: int, state: int) -> list[Scalar]:
        """Return the Q-values that a sweep chose from."""
        return [signed(q, self.bellman.table.sense) for q in self._all_actions.q(self.seen(number, state), state)]

    def best(self, number: int, state: int) -> Sequence[int]:
        """Return the actions with the best Q in a sweep."""
        return self._all_actions.greedy(self.seen(number, state), state)

    def greedy(self, number: int, state: int) -> Sequence[int]:
        """Return the best actions against the values after a sweep."""
        return self._all_actions.greedy(self[number], state)


class _Partway:
    """The values during an in-place sweep: new for the states whose turn came before `turn`, and else old."""

    def __init__(self, old: Vector, new: Vector, turns: dict[int, int], turn: int) -> None:
        self._old, self._new, self._turns, self._turn = old, new, turns, turn

    def __getitem__(self, state: int) -> FieldElement:
        return (self._new if self._turns.get(state, self._turn) < self._turn else self._old).at(state)
