"""Sweeps of Bellman backups, and their traces.

A sweep of a rational model keeps all values as integers over one denominator, so it needs no gcd.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd, lcm
from numbers import Integral
from typing import Any, NamedTuple

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.routes import split
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.vector import Vector, over_one_denominator, quotient
from exactmdp.bellman import greedy, lookahead
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.arguments import listed
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import substituted
from exactmdp.model.states import given_by_state
from exactmdp.model.table import Table
from exactmdp.progress import report
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_SWEPT, Growth
from exactmdp.solvers.results.unscaling import q_numbers, signed

MAX_STEPS = 1_000_000
_MOST_GROWTH = 4096  # bits that an in-place sweep may add to a shared denominator
_ALL_KEPT = 128  # later sweeps are kept only now and then, and are run again if they are read


class _Partway(NamedTuple):
    """The values that an in-place sweep sees when it comes to a state."""

    old: Vector
    new: Vector
    turns: Mapping[int, int]
    turn: int

    def __getitem__(self, state: Any) -> Any:
        numerators, denominator = self.new if self.turns.get(state, self.turn) < self.turn else self.old
        return quotient(numerators[state], denominator)


@dataclass(frozen=True)
class Sweeper:
    """The Bellman operator of a table: synchronous, or in place in the given `sequence` of states."""

    table: Table
    discount: Any
    order: Order = RATIONAL
    sequence: Sequence[int] | None = None

    @cached_property
    def _common(self) -> int | None:
        """The multiple of all scales, if it is worth sharing; with unrelated denominators it grows too fast."""
        if not self.table.rational or isinstance(self.discount, RationalFunction):
            return None
        scales = set(self.table.scales)
        common = lcm(*scales)
        if common.bit_length() > 256 + 32 * max(scales, default=1).bit_length():
            return None
        growth = (split(self.discount)[1] * common).bit_length()
        return common if self._depth == 1 or self._depth * growth <= _MOST_GROWTH else None

    @cached_property
    def _depth(self) -> int:
        """The most backups in one sweep that can each read the one before."""
        depths: dict[int, int] = {}
        for state in self.sequence or ():
            depths[state] = 1 + max(depths.get(t, 0) for choice in self.table.choices[state] for t in choice.targets)
        return max(depths.values(), default=1)

    def start(self, values: Sequence[Any]) -> Vector:
        """Return the vector of these values, in a form that `sweep` takes."""
        if self._common and not any(isinstance(value, RationalFunction) for value in values):
            numerators, denominator = over_one_denominator([*values, *self.table.terminal])
            return Vector(numerators[: len(values)], denominator)
        return Vector(list(values), fmpq(1))

    def sweep(self, values: Vector) -> Vector:
        """Back up every state once."""
        table, (old, denominator) = self.table, values
        if self._common and type(denominator) is int:
            return self._whole_sweep(values, self._common)
        old = old if denominator == 1 else [quotient(n, denominator) for n in old]
        new = list(old)
        for state in range(len(table.choices)) if self.sequence is None else self.sequence:
            best, _ = greedy(table.choices[state], old if self.sequence is None else new, self.discount, 1, self.order)
            new[state] = quotient(best, table.scales[state])
        return Vector(new[: len(table.choices)] + list(table.terminal), fmpq(1))

    def _whole_sweep(self, values: Vector, common: int) -> Vector:
        table, (old, denominator), (above, below) = self.table, values, split(self.discount)
        factor = (below * common) ** self._depth
        if self.sequence is None:
            unit = below * denominator
            new = [
                max(lookahead(choices, old, above, unit)) * (common // scale)
                for choices, scale in zip(table.choices, table.scales, strict=True)
            ]
        else:
            # With the final denominator from the start, every division comes out even.
            new, unit = [numerator * factor for numerator in old], below * denominator * factor
            for state in self.sequence:
                new[state] = max(lookahead(table.choices[state], new, above, unit)) // (below * table.scales[state])
        denominator *= factor
        new[len(table.choices) :] = [int(v.numerator) * (denominator // int(v.denominator)) for v in table.terminal]
        spare = gcd(factor, *new)
        return Vector([n // spare for n in new] if spare > 1 else new, denominator // spare)

    def seen(self, before: Vector, after: Vector, state: int) -> Vector:
        """Return the values that a state's backup read, in the sweep from `before` to `after`."""
        if self.sequence is None:
            return before
        return Vector(_Partway(before, after, self._turns, self._turns[state]), fmpq(1))

    @cached_property
    def _turns(self) -> dict[int, int]:
        return {state: turn for turn, state in enumerate(self.sequence or ())}

    def best(self, values: Vector, state: int, table: Table | None = None) -> Sequence[int]:
        """Return the greedy actions against some values."""
        above, below = split(self.discount)
        choices = (table or self.table).choices[state]
        return greedy(choices, values.numerators, above, below * values.denominator, self.order)[1]


def distance(first: Vector, second: Vector) -> fmpq:
    """Return the largest difference between two rational vectors."""
    (one, p), (other, q) = first, second
    common = gcd(p, q) if type(p) is int and type(q) is int else 1
    left, right = (q, p) if common == 1 else (q // common, p // common)
    return fmpq(quotient(max(abs(a * left - b * right) for a, b in zip(one, other, strict=True)), p * left))


class Run:
    """The sweeps from a start. Sweep k is computed when it is first needed."""

    def __init__(self, sweeper: Sweeper, start: Sequence[Any], actions: Table | None = None) -> None:
        self.sweeper = sweeper
        self._actions = actions or sweeper.table  # for a fixed policy, Q is still about all the model's actions
        self._kept = {0: sweeper.start(start)}
        self._recent: dict[int, Vector] = {}
        self._growth = Growth("sweeps", MAX_DIGITS_SWEPT, MAX_DIGITS_IN_SWEEP)

    def __getitem__(self, number: int) -> Vector:
        known = number
        while known not in self._kept and known not in self._recent:
            known -= 1
        values = self._kept.get(known) or self._recent[known]
        for k in range(known + 1, number + 1):
            report(f"sweep {k:,}")
            self._recent = {k - 1: values, k: (values := self.sweeper.sweep(values))}
            self._growth.check(k, number, values.numerators)
            if k < _ALL_KEPT or k % max(_ALL_KEPT, 1 << k.bit_length() - 4) == 0:
                self._kept[k] = values
        return values

    def value(self, number: int, state: int) -> Scalar:
        numerators, denominator = self[number]
        return signed(quotient(numerators[state], denominator), self._actions.sense)  # type: ignore[no-any-return]

    def seen(self, number: int, state: int) -> Vector:
        return self.sweeper.seen(self[number - 1], self[number], state)

    def q(self, number: int, state: int) -> list[Scalar]:
        row = q_numbers(self._actions, state, self.seen(number, state), self.sweeper.discount)
        return [signed(q, self._actions.sense) for q in row]

    def best(self, number: int, state: int) -> Sequence[int]:
        """Return the actions with the best Q in a sweep."""
        return self.sweeper.best(self.seen(number, state), state, self._actions)

    def greedy(self, number: int, state: int) -> Sequence[int]:
        """Return the best actions against the values after a sweep."""
        return self.sweeper.best(self[number], state, self._actions)


def start_values(mdp: MDP, initial: Any) -> list[Any]:
    """Read the values of sweep 0: one number for all states that have actions, or some of them by state."""
    values: list[Any] = [fmpq()] * len(mdp.nonterminal) + list(mdp.table.terminal)
    if (given := given_by_state(mdp, initial, mdp.nonterminal)) is None:
        given = dict.fromkeys(range(len(mdp.nonterminal)), 0 if initial is None else initial)
    for state, value in given.items():
        values[state] = mdp.table.sense * field_element(substituted(scalar(value), mdp.given))
    return values


def read_sequence(mdp: MDP, order: Any) -> list[int]:
    """Read the order of an in-place sweep, which must name each state that has actions once."""
    if order is None:
        return list(range(len(mdp.nonterminal)))
    sequence = [position for position in map(mdp.index, listed(order, "the order")) if position < len(mdp.nonterminal)]
    if len(set(sequence)) < len(sequence):
        twice = Counter(sequence).most_common(1)[0][0]
        raise SolverError(f"the order names {quoted(mdp.states[twice])} twice.")
    if missing := set(range(len(mdp.nonterminal))).difference(sequence):
        raise SolverError(f"the order leaves out {quoted(mdp.states[min(missing)])}.")
    return sequence


def whole_number(number: Any, name: str, least: int = 0) -> int:
    """Check a count that a user gave."""
    if not isinstance(number, Integral) or isinstance(number, bool) or int(number) < least:
        raise SolverError(f"{name} must be a whole number from {least} up, not {quoted(number)}.")
    return int(number)


def step_count(number: Any, name: str, least: int = 0, most: int = MAX_STEPS) -> int:
    """Check a number of steps that will all be taken."""
    if (count := whole_number(number, name, least)) > most:
        raise LimitError(f"{name} is past the limit of {most:,}.")
    return count
