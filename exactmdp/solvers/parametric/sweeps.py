"""Sweeps in which the best action depends on one symbol.

Each value is a piecewise function of the symbol, and a backup is the maximum of its lookaheads. So a state is cut only
where its own formula changes.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

from flint import fmpq, fmpq_poly

from exactmdp.arithmetic.algebraic.piecewise import Piecewise, where_zero
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.table import Choice, CompiledTable, ScaledWeights


class PiecewiseBellman(Bellman):
    """The operator T on functions over a span. They are dense polynomials if every number that goes in is one."""

    _growth = None

    def __init__(
        self, table: CompiledTable, discount: FieldElement, sequence: Sequence[int] | None, span: Span, dense: bool
    ) -> None:
        super().__init__(table, discount, sequence=sequence)
        self._span, self._dense = span, dense
        self._function = cache(self._as_function)
        self._choices = [
            [self._in_functions(choice, scale) for choice in choices]
            for choices, scale in zip(table.choices, table.scales, strict=True)
        ]

    def _in_functions(self, choice: Choice, scale: int) -> Choice:
        reward, targets, weights = choice
        if isinstance(weights, ScaledWeights):  # a shared move stays one, so that its sum is found just once
            shares = ScaledWeights(weights.move, self._function(weights.factor, scale))
            return Choice(self._function(reward, scale), targets, shares)
        return Choice(self._function(reward, scale), targets, tuple(self._function(w, scale) for w in weights))

    def _as_function(self, number: int | FieldElement, scale: int) -> Any:
        part = number * fmpq(1, scale)
        if not self._dense:
            return Piecewise(self._span, [part])
        top, bottom = part.dense() if isinstance(part, RationalFunction) else ([part], [1])
        return Piecewise(self._span, [fmpq_poly(top) / bottom[0]])

    def vector(self, values: Sequence[FieldElement]) -> Vector:
        return Vector([self._function(value, 1) for value in values], 1)

    def lookahead(self, values: Vector, state: int, among: Sequence[int] | None = None) -> list[Any]:
        discount = self._function(self.discount, 1)
        return lookahead(self._choices[state], values.numerators, discount, 1, self._sums_of(values))

    def backup(self, values: Vector, state: int) -> Any:
        return reduce(Piecewise.maximum, self.lookahead(values, state))

    def end_sweep(self, new: Vector) -> Vector:
        new.numerators[len(self.table.choices) :] = self.vector(self.table.terminal).numerators
        return new

    def greedy_by_cell(self, values: Vector, state: int, best: Piecewise | None) -> list[tuple[Span, tuple[int, ...]]]:
        """Return the best actions on each interval and at each point. `best` is the backup, if that is known."""
        scores = self.lookahead(values, state)
        best = best or reduce(Piecewise.maximum, scores)
        return where_zero([best - score for score in scores])
