"""The Bellman operator: lookahead, backup and greedy. Every solver is spelled in these.

They need only + and ×, so they serve every kind of number. To spare divisions, values are numerators over one
denominator, and a lookahead is Q(s, a) times a positive factor that is the same for all the actions of s.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import gcd, lcm
from operator import mul
from typing import Any, TypeAlias

from flint import fmpq, fmpz_mat, fmpz_poly

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Discount, Vector, over_one_denominator, quotient, top_and_bottom
from exactmdp.model.table import Choice, CompiledTable, ScaledWeights, SharedMove, Ties

Numerator: TypeAlias = int | FieldElement | fmpz_poly
"""A value or a Q-value without its denominator. It is a dense polynomial where γ is the only symbol."""

_SCREENING_BITS, _LONG_BITS = 90, 4000  # that are kept of a denominator, where it has so many more
_MANY_TARGETS = 100  # of a move, past which FLINT sums whole values about four times as fast as Python
_MOST_GROWTH = 4096  # bits that an in-place sweep may add to a shared denominator


class MoveSums(dict[SharedMove, Numerator]):
    """Σ weight·values[next] for each shared move. It is found just once, so the values must not change meanwhile."""

    def __init__(self, values: Sequence[Numerator] | Mapping[int, Numerator]) -> None:
        self.summed = values

    def __missing__(self, move: SharedMove) -> Numerator:
        values, count = self.summed, len(move.targets)
        if count > _MANY_TARGETS and 4 * count > len(values) and self._column is not None:
            return self.setdefault(move, int((move.row(len(values)) * self._column)[0, 0]))
        return self.setdefault(move, sum(map(mul, move.weights, map(values.__getitem__, move.targets))))

    @cached_property
    def _column(self) -> fmpz_mat | None:
        """The values for FLINT, if there is a whole number for every state from 0 up."""
        values = self.summed
        if type(values) not in (list, dict) or (isinstance(values, dict) and max(values) >= len(values)):
            return None
        whole = [value for value in map(values.__getitem__, range(len(values))) if type(value) is int]
        return fmpz_mat(len(whole), 1, whole) if len(whole) == len(values) else None


def lookahead(
    choices: Sequence[Choice],
    values: Sequence[Numerator] | Mapping[int, Numerator],
    discount: Discount = 1,
    unit: Numerator = 1,
    sums: MoveSums | None = None,
) -> list[Any]:
    """Return reward·unit + discount·Σ weight·values[next] for each of some choices.

    With V = values/D, γ = discount/b and unit = b·D, that is Q(s, a) times scale·unit. Calls that have the same values
    may pass the same `sums` of them.

    >>> lookahead([Choice(reward=1, targets=(0, 1), weights=(1, 1))], [10, 20], discount=2)
    [61]
    """
    scores = []
    for reward, targets, weights in choices:
        if type(weights) is ScaledWeights:
            expected: Any = weights.factor * (MoveSums(values) if sums is None else sums)[weights.move]
        else:
            expected = 0
            for k, target in enumerate(targets):
                expected += weights[k] * values[target]
        scores.append(reward * unit + discount * expected)
    return scores


class Bellman:
    """The operator T of a table, (TV)(s) = maxₐ Q(s, a). A policy's operator is that of the table it leaves.

    Its sweeps are synchronous, or in place in the given `sequence` of states.
    """

    def __init__(
        self, table: CompiledTable, discount: Discount, order: Order = RATIONAL, sequence: Sequence[int] | None = None
    ) -> None:
        self.table, self.discount, self.order = table, discount, order
        self.in_place, self.sequence = sequence is not None, sequence or range(len(table.choices))
        self._top, self._bottom = top_and_bottom(discount)
        self._sums = MoveSums([])

    def _sums_of(self, values: Vector) -> MoveSums | None:
        """Keep the sums of the last values from one state to the next, unless a sweep in place is changing them."""
        if (sums := self._sums).summed is not values.numerators:  # read once, as another thread may replace it
            sums = self._sums = MoveSums(values.numerators)
        return None if self.in_place else sums

    def lookahead(self, values: Vector, state: int, among: Sequence[int] | None = None) -> list[Numerator]:
        """Return r + γPV for each action of a state, or for those `among`, times their shared factor."""
        choices = self.table.choices[state] if among is None else [self.table.choices[state][a] for a in among]
        return lookahead(
            choices, values.numerators, self._top, self._bottom * values.denominator, self._sums_of(values)
        )

    def backup(self, values: Vector, state: int) -> int | FieldElement:
        """Return maxₐ (r + γPV) in a state, as a numerator of the vector that `begin_sweep` makes."""
        unit = self._bottom * values.denominator
        scores = lookahead(self.table.choices[state], values.numerators, self._top, unit, self._sums_of(values))
        best = max(scores) if self.order is RATIONAL else scores[self.order.best(scores)[0]]
        if not self._growth or type(values.denominator) is not int:
            return quotient(best, self._bottom * self.table.scales[state])
        numerator: int = best
        if self.in_place:  # the values have the new denominator already, so the division comes out even
            return numerator // (self._bottom * self.table.scales[state])
        return numerator * self._multipliers[state]

    def greedy(self, values: Vector, state: int, likely: int = 0, among: Sequence[int] | None = None) -> Sequence[int]:
        """Return all the actions with the best lookahead: of the state's, or of those `among`.

        `likely` is a guess at one of them, which may save work.
        """
        if len(among or self.table.choices[state]) == 1:
            return among or (0,)
        scores = self.lookahead(values, state, among)
        if among is None:
            return self.order.best(scores, likely)
        return [among[k] for k in self.order.best(scores, among.index(likely) if likely in among else 0)]

    def contenders(self, values: Vector, states: Iterable[int]) -> Ties:
        """Rule out the actions that the first digits of long values show not to be best. Few are then left to compare.

        There is no entry for a state where that would save nothing.
        """
        spare = values.denominator.bit_length() - _SCREENING_BITS if type(values.denominator) is int else 0
        if spare < _LONG_BITS or not self.table.rational or type(self._top) is not int or self.order is not RATIONAL:
            return {}
        short = {state: numerator >> spare for state, numerator in values.numerators.items()}
        unit, sums, found = self._bottom * (values.denominator >> spare), MoveSums(short), Ties()
        for state in states:
            if len(choices := self.table.choices[state]) > 1:
                # Cutting a number short changes it by less than 1, and so a score by less than this.
                error = self._bottom * max([abs(c.reward) for c in choices]) + self._top * self.table.scales[state]
                scores = lookahead(choices, short, self._top, unit, sums)
                least = max(scores) - 2 * error
                found[state] = [action for action, each in enumerate(scores) if each >= least]
        return found

    def q(self, values: Vector, state: int) -> list[FieldElement]:
        """Return the Q-values of a state: its lookaheads without their factor, in lowest terms."""
        factor = self._bottom * values.denominator * self.table.scales[state]
        return [quotient(score, factor) for score in self.lookahead(values, state)]

    def vector(self, values: Sequence[FieldElement]) -> Vector:
        """Return a value for each state in the form that a sweep takes."""
        rationals = [value for value in values if not isinstance(value, RationalFunction)]
        if self._growth and len(rationals) == len(values):
            numerators, denominator = over_one_denominator([*rationals, *self.table.terminal])
            return Vector(numerators[: len(values)], denominator)
        return Vector(list(values), fmpq(1))

    def begin_sweep(self, old: Vector) -> Vector:
        """Return the vector that a sweep writes to, over a denominator that keeps every backup whole if it can.

        In place it holds the old values. Otherwise nothing reads its entries before they are replaced.
        """
        growth = self._growth if self._growth and type(old.denominator) is int else 1
        numerators = [n * growth for n in old.numerators] if self.in_place and growth > 1 else list(old.numerators)
        return Vector(numerators, old.denominator * growth)

    def end_sweep(self, new: Vector) -> Vector:
        """Give the terminals their values, and cancel any part of the growth that was not needed."""
        numerators, denominator = new
        if not self._growth or type(denominator) is not int:
            numerators[len(self.table.choices) :] = self.table.terminal
            return new
        numerators[len(self.table.choices) :] = [int(v.p) * denominator // int(v.q) for v in self.table.terminal]
        spare = gcd(self._growth, *numerators)
        return Vector([n // spare for n in numerators], denominator // spare) if spare > 1 else new

    @cached_property
    def _growth(self) -> int | None:
        """What a sweep multiplies the denominator by. Sweeps in integers are about six times quicker than in fractions.

        It is None, for a sweep in fractions, if there are symbols or if one shared denominator would grow too fast.
        """
        if not self.table.rational or isinstance(self.discount, RationalFunction):
            return None
        scales = set(self.table.scales)
        common = lcm(*scales)
        if common.bit_length() > 256 + 32 * max(scales, default=1).bit_length():
            return None
        step, depth = self._bottom * common, self._depth()
        return step**depth if depth == 1 or depth * step.bit_length() <= _MOST_GROWTH else None

    @cached_property
    def _multipliers(self) -> list[int]:
        """What brings each state's lookahead to the new denominator of a synchronous sweep."""
        return [(self._growth or 0) // (self._bottom * scale) for scale in self.table.scales]

    def _depth(self) -> int:
        """Return the most backups in one sweep that can each read the one before."""
        depths: dict[int, int] = {}
        for state in self.sequence if self.in_place else ():
            depths[state] = 1 + max(depths.get(t, 0) for choice in self.table.choices[state] for t in choice.targets)
        return max(depths.values(), default=1)


class RoundedBellman(Bellman):
    """The operator with every backup rounded down to a whole number over a denominator that stays as it is."""

    _growth = 1

    def backup(self, values: Vector, state: int) -> int:
        unit = self._bottom * values.denominator
        best: int = max(lookahead(self.table.choices[state], values.numerators, self._top, unit, self._sums_of(values)))
        return best // (self._bottom * self.table.scales[state])
