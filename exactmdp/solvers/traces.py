"""Keeping the sweeps of a run for users to read, piecewise if the best actions depend on a symbol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from exactmdp.arithmetic.algebraic.spans import Span, joined
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.values import Exact
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError, quoted
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable, Mixture
from exactmdp.progress import announce
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_SWEPT, Growth, check_listing
from exactmdp.solvers.leaping import Leap
from exactmdp.solvers.parametric.feasible import Throughout, validity
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    ValueMap,
    actions_of,
    best_throughout,
    by_state,
    policy_of,
)
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.value_iteration import iterates

if TYPE_CHECKING:
    from exactmdp.solvers.parametric.sweeps import PiecewiseBellman

_ALL_KEPT = 128  # later sweeps are kept only now and then, and are run again if they are read
_SHORTEST_LEAP = 4  # sweeps


class History:
    """``history[k]`` is the vector after k sweeps. The iteration is resumed from the nearest sweep that is kept.

    Q-values and best actions are about all the actions of `table`, even if the operator is that of a fixed policy.
    """

    def __init__(self, bellman: Bellman, start: Sequence[FieldElement], table: CompiledTable) -> None:
        self.bellman = bellman
        self._all_actions = Bellman(table, bellman.discount, bellman.order)
        self._kept = {0: bellman.vector(start)}
        self._recent: dict[int, Vector] = {}
        self._growth = Growth("sweeps", MAX_DIGITS_SWEPT, MAX_DIGITS_IN_SWEEP)
        self._leap = Leap(bellman)

    def __getitem__(self, number: int) -> Vector:
        known = number
        while known not in self._kept and known not in self._recent:
            known -= 1
        values = self._kept.get(known) or self._recent[known]
        if known == number:
            return values
        if number - known > _SHORTEST_LEAP and (far := self._leap.to(number)):
            self._recent = {number: far}
            return far
        sweeps = islice(pairwise(iterates(self.bellman, values)), number - known)
        for k, (previous, values) in enumerate(sweeps, known + 1):
            announce(f"sweep {k:,}")
            self._growth.check(k, number, values.numerators)
            self._recent = {k - 1: previous, k: values}
            spacing = max(_ALL_KEPT, 2 ** k.bit_length() // 16)  # at most eight are kept each time that k doubles
            if k < _ALL_KEPT or k % spacing == 0:
                self._kept[k] = values
                if k > _ALL_KEPT and self._leap.begins_at(k, values):
                    return self[number]
        return values

    def value(self, number: int, state: int) -> Scalar:
        return signed(self[number].at(state), self.bellman.table.sense)

    def seen(self, number: int, state: int) -> Vector:
        """Return the values that a state's backup read during a sweep."""
        if not self.bellman.in_place:
            return self[number - 1]
        return Vector(_Partway(self[number - 1], self[number], self._turns, self._turns[state]), 1)

    @cached_property
    def _turns(self) -> dict[int, int]:
        return {state: turn for turn, state in enumerate(self.bellman.sequence)}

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


@dataclass(frozen=True, eq=False)
class Sweep(Result):
    """The values after `number` sweeps, and the Q-values and best actions that they came from, which sweep 0 lacks."""

    mdp: MDP = field(repr=False)
    number: int
    values: ValueMap
    q: QTable | None = field(repr=False)
    optimal_actions: ActionsMap | None = field(repr=False)
    policy: PolicyMap | None = field(repr=False)
    read_by: Callable[[Label], ValueMap] | None = field(repr=False)  # the values that a state's backup used


class Trace:
    """A run. If a maximum may depend on one symbol, its values are piecewise functions of that symbol."""

    def __init__(
        self,
        mdp: MDP,
        start: Sequence[FieldElement],
        policy: Sequence[Mixture] | None,
        sequence: Sequence[int] | None,
    ) -> None:
        self.mdp, self._start, self.fixed, self.sequence = mdp.noting(policy, start), start, policy, sequence
        self._table = mdp.table if policy is None else mdp.table.under(policy)
        self._discount = field_element(mdp.exact_discount)
        self.symbolic = not self._table.rational or any(
            isinstance(x, RationalFunction) for x in (self._discount, *start)
        )
        shares = [share for mixture in policy or () for _, share in mixture]
        self._free = sorted(set(mdp.symbols).union(*map(symbols_of, [*start, *shares])))
        # One symbol is followed piece by piece. With several, an action must be best for all their values.
        self.by_cell = self.symbolic and len(self._free) <= 1
        self._piecewise = self.by_cell and self._table.has_choice
        order = Throughout(validity(mdp, policy or ()), self._free) if len(self._free) > 1 else RATIONAL
        self.run = History(Bellman(self._table, self._discount, order, sequence), start, mdp.table)

    @cached_property
    def _pieces(self) -> "tuple[History, PiecewiseBellman]":
        """The run in piecewise functions, and the operator that has all the model's actions."""
        from exactmdp.solvers.parametric.sweeps import PiecewiseBellman
        from exactmdp.solvers.parametric.walk import free_symbol, valid_span

        mdp, policies, start = self.mdp, [self.fixed or []], list(map(scalar, self._start))
        span = valid_span(mdp, free_symbol(mdp, None, policies, start), None, policies, start)
        choices = [choice for table in (self._table, mdp.table) for offered in table.choices for choice in offered]
        numbers = [self._discount, *start, *mdp.table.terminal, *(x for c in choices for x in (c.reward, *c.weights))]
        dense = all(x.bottom.is_constant() for x in numbers if isinstance(x, RationalFunction))
        swept = PiecewiseBellman(self._table, self._discount, self.sequence, span, dense)
        whole = swept if self.fixed is None else PiecewiseBellman(mdp.table, self._discount, None, span, dense)
        return History(swept, self._start, mdp.table), whole

    @property
    def _history(self) -> History:
        return self._pieces[0] if self._piecewise else self.run

    def _exact(self, number: Any) -> Exact:
        """Turn one of the run's numbers into the model's."""
        sense = self.mdp.table.sense
        exact: Exact = (number * sense).exact() if self._piecewise else signed(number, sense)
        return exact

    def _q(self, number: int, state: int) -> Sequence[Exact]:
        if not self._piecewise:
            return self.run.q(number, state)
        run, whole = self._pieces
        return list(map(self._exact, whole.lookahead(run.seen(number, state), state)))

    def run_to(self, number: int) -> Vector:
        """Run the sweeps up to `number`, and return the last."""
        return self._history[number]

    def check_listing(self, number: int) -> None:
        """Refuse if the sweeps up to `number` are too long to be written out together."""
        check_listing(number, self.run_to(number).numerators)

    def actions_by_cell(self, number: int, state: int, greedy: bool = False) -> list[tuple[Span, tuple[int, ...]]]:
        """Return, for each part of the range, the best actions in a sweep, or those `greedy` against its values."""
        if not self.symbolic:
            raise SolverError("the model has no free symbol, and so no range. See optimal_actions.")
        run, whole = self._pieces
        if greedy:
            return joined(whole.greedy_by_cell(run[number], state, None))
        backup = run[number].numerators[state] if self.fixed is None else None
        return joined(whole.greedy_by_cell(run.seen(number, state), state, backup))

    def actions(self, number: int, state: int, greedy: bool = False) -> Sequence[int]:
        """Return those of the same actions that are best for every value of the symbols."""
        if len(self.mdp.structure.actions[state]) == 1:
            return (0,)
        if not self.by_cell:
            return (self.run.greedy if greedy else self.run.best)(number, state)
        cells = self.actions_by_cell(number, state, greedy)
        if not (throughout := best_throughout([actions for _, actions in cells])):
            raise SolverError(f"the best action in {quoted(self.mdp.states[state])} depends on {cells[0][0].symbol}.")
        return throughout

    def greedy(self, number: int, state: int) -> Sequence[int]:
        return self.actions(number, state, greedy=True)

    def sweep(self, number: int) -> Sweep:
        mdp = self.mdp
        values = by_state(mdp, lambda state: self._exact(self._history[number].at(state)))
        if not number:
            return Sweep(mdp, 0, values, None, None, None, None)
        best, q = partial(self.actions, number), QTable(mdp, partial(self._q, number))
        policy = policy_of(mdp, lambda state: best(state)[0])
        return Sweep(mdp, number, values, q, actions_of(mdp, best), policy, partial(self._read_by, number))

    def _read_by(self, number: int, reader: Label) -> ValueMap:
        position = self.mdp.index(reader)
        return by_state(self.mdp, lambda state: self._exact(self._history.seen(number, position).at(state)))

    def __reduce__(self) -> tuple[object, ...]:
        return Trace, (self.mdp, self._start, self.fixed, self.sequence)
