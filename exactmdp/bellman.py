"""The Bellman operator: lookahead, greedy, backup and sweep. Every solver is spelled in these.

They need only + and ×, so they serve every kind of number. To spare divisions, values are numerators over one
denominator, and a lookahead is Q(s, a) times a positive factor that is the same for all the actions of s.
"""

from collections.abc import Sequence
from functools import cached_property
from math import gcd, lcm
from typing import Any

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Discount, Vector, over_one_denominator, quotient, top_and_bottom
from exactmdp.model.table import Choice, Table

_MOST_GROWTH = 4096  # bits that an in-place sweep may add to a shared denominator


def lookahead(choices: Sequence[Choice], values: Any, discount: Any = 1, unit: Any = 1) -> list[Any]:
    """Return reward·unit + discount·Σ weight·values[next] for each of some choices.

    With V = values/D, γ = discount/b and unit = b·D, that is Q(s, a) times scale·unit.

    >>> lookahead([Choice(reward=1, targets=(0, 1), weights=(1, 1))], [10, 20], discount=2)
    [61]
    """
    scores = []
    for reward, targets, weights in choices:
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
        self, table: Table, discount: Discount, order: Order = RATIONAL, sequence: Sequence[int] | None = None
    ) -> None:
        self.table, self.discount, self.order, self.sequence = table, discount, order, sequence
        self._top, self._bottom = top_and_bottom(discount)

    def lookahead(self, values: Vector, state: int, among: Sequence[int] | None = None) -> list[Any]:
        """Return r + γPV for each action of a state, or for those `among`, times their shared factor."""
        choices = self.table.choices[state] if among is None else [self.table.choices[state][a] for a in among]
        return lookahead(choices, values.numerators, self._top, self._bottom * values.denominator)

    def backup(self, values: Vector, state: int) -> Any:
        """Return the best lookahead of a state."""
        scores = self.lookahead(values, state)
        return max(scores) if self.order is RATIONAL else scores[self.order.best(scores)[0]]

    def greedy(self, values: Vector, state: int, likely: int = 0, among: Sequence[int] | None = None) -> Sequence[int]:
        """Return all the actions with the best lookahead: of the state's, or of those `among`.

        `likely` is a guess at one of them, which may save work.
        """
        if len(among or self.table.choices[state]) == 1:
            return among or (0,)
        scores = self.lookahead(values, state, among)
        if among is None:
            return self.order.best(scores, likely)
        return [among[k] for k in self.order.best(scores, among.index(likely))]

    def sweep(self, values: Vector) -> Vector:
        """Back up every state once."""
        if self._common_scale and type(values.denominator) is int:
            return self._whole_sweep(values, self._common_scale)
        old = values.numerators if values.denominator == 1 else map(values.at, range(self.table.size))
        new = list(old)
        seen = Vector(new.copy() if self.sequence is None else new, fmpq(1))
        for state in self.sequence or range(len(self.table.choices)):
            new[state] = quotient(self.backup(seen, state), self._bottom * self.table.scales[state])
        return Vector(new[: len(self.table.choices)] + list(self.table.terminal), fmpq(1))

    def q(self, values: Vector, state: int) -> list[FieldElement]:
        """Return the Q-values of a state: its lookaheads without their factor, in lowest terms."""
        factor = self._bottom * values.denominator * self.table.scales[state]
        return [quotient(score, factor) for score in self.lookahead(values, state)]

    def vector(self, values: Sequence[FieldElement]) -> Vector:
        """Return a value for each state in the form that `sweep` takes."""
        rationals = [value for value in values if not isinstance(value, RationalFunction)]
        if self._common_scale and len(rationals) == len(values):
            numerators, denominator = over_one_denominator([*rationals, *self.table.terminal])
            return Vector(numerators[: len(values)], denominator)
        return Vector(list(values), fmpq(1))

    def _whole_sweep(self, values: Vector, common_scale: int) -> Vector:
        """Sweep in integers over one denominator, which is about six times quicker than in fractions."""
        table, growth = self.table, (self._bottom * common_scale) ** self._depth
        denominator = values.denominator * growth
        if self.sequence is None:
            new = [self.backup(values, state) * (common_scale // scale) for state, scale in enumerate(table.scales)]
        else:
            # With the final denominator from the start, every division comes out even.
            new = [numerator * growth for numerator in values.numerators]
            seen = Vector(new, denominator)
            for state in self.sequence:
                new[state] = self.backup(seen, state) // (self._bottom * table.scales[state])
        new[len(table.choices) :] = [int(v.numerator) * (denominator // int(v.denominator)) for v in table.terminal]
        spare = gcd(growth, *new)
        return Vector([n // spare for n in new] if spare > 1 else new, denominator // spare)

    @cached_property
    def _common_scale(self) -> int | None:
        """The least multiple of all scales; or None if there are symbols, or a shared denominator grows too fast."""
        if not self.table.rational or isinstance(self.discount, RationalFunction):
            return None
        scales = set(self.table.scales)
        common = lcm(*scales)
        if common.bit_length() > 256 + 32 * max(scales, default=1).bit_length():
            return None
        growth = (self._bottom * common).bit_length()
        return common if self._depth == 1 or self._depth * growth <= _MOST_GROWTH else None

    @cached_property
    def _depth(self) -> int:
        """The most backups in one sweep that can each read the one before."""
        depths: dict[int, int] = {}
        for state in self.sequence or ():
            depths[state] = 1 + max(depths.get(t, 0) for choice in self.table.choices[state] for t in choice.targets)
        return max(depths.values(), default=1)
