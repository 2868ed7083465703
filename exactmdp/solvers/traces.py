"""Keeping the sweeps of a run for users to read, piecewise if the best actions depend on a symbol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import islice, pairwise
from typing import Any

from exactmdp.arithmetic.algebraic.spans import Span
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
    by_state,
    policy_of,
)
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.value_iteration import iterates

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
    """One run; or, if a maximum depends on a symbol, one run for each cell of the symbol's range."""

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
        # One symbol is followed cell by cell. With several, an action must be best for all their values.
        self.by_cell = self.symbolic and len(self._free) <= 1
        self._piecewise = self.by_cell and self._table.has_choice
        order = Throughout(validity(mdp, policy or ()), self._free) if len(self._free) > 1 else RATIONAL
        self.run = History(Bellman(self._table, self._discount, order, sequence), start, mdp.table)
        self._cells = cache(self._walk)

    def _walk(self, number: int, actions: bool) -> list[tuple[Span, tuple[Any, History]]]:
        """Run some sweeps on each cell. With `actions`, cells also end where the best actions change."""
        from exactmdp.solvers.parametric.walk import Setting, free_symbol, valid_span, walk

        policies = [self.fixed or []]
        start = list(map(scalar, self._start))
        span = valid_span(self.mdp, free_symbol(self.mdp, None, policies, start), None, policies, start)

        def compute(setting: Setting) -> tuple[Setting, History]:
            bellman = Bellman(setting.table(self._table), setting.discount, setting.order, self.sequence)
            run = History(bellman, list(map(setting.number, self._start)), setting.table(self.mdp.table))
            run[number]
            for state in range(len(self.mdp.nonterminal)) if actions else ():
                run.greedy(number, state)
                if number:
                    run.best(number, state)
            return setting, run

        return list(walk(span, self._discount, compute))

    def numbers(self, number: int, read: Callable[[History], Sequence[Scalar]]) -> Sequence[Exact]:
        """Return some numbers that depend on the sweeps up to `number`."""
        if not self._piecewise:
            return read(self.run)
        from exactmdp.solvers.parametric.walk import piecewise

        rows = [(span, list(map(setting.result, read(run)))) for span, (setting, run) in self._cells(number, False)]
        return [piecewise([(span, row[k]) for span, row in rows]) for k in range(len(rows[0][1]))]

    def run_to(self, number: int) -> list[Vector]:
        """Run the sweeps up to `number`, and return the last: one vector, or one for each cell."""
        if self._piecewise:
            return [run[number] for _, (_, run) in self._cells(number, False)]
        return [self.run[number]]

    def check_listing(self, number: int) -> None:
        """Refuse if the sweeps up to `number` are too long to be written out together."""
        check_listing(number, (x for values in self.run_to(number) for x in values.numerators))

    def actions_by_cell(
        self, number: int, read: Callable[[History], Sequence[int]]
    ) -> list[tuple[Span, Sequence[int]]]:
        """Return the actions that `read` finds on each cell, where cells end wherever those can change."""
        if not self.symbolic:
            raise SolverError("the model has no free symbol, and so no range. See optimal_actions.")
        return [(span, tuple(read(run))) for span, (_, run) in self._cells(number, True)]

    def _actions(self, number: int, state: int, read: Callable[[History], Sequence[int]]) -> Sequence[int]:
        """Return the actions that `read` finds for every value of the symbol."""
        if len(self.mdp.structure.actions[state]) == 1:
            return (0,)
        if not self.by_cell:
            return read(self.run)
        cells = self.actions_by_cell(number, read)
        if not (throughout := [a for a in cells[0][1] if all(a in actions for _, actions in cells)]):
            raise SolverError(f"the best action in {quoted(self.mdp.states[state])} depends on {cells[0][0].symbol}.")
        return throughout

    def greedy(self, number: int, state: int) -> Sequence[int]:
        return self._actions(number, state, lambda run: run.greedy(number, state))

    def sweep(self, number: int) -> Sweep:
        mdp = self.mdp
        values = by_state(mdp, lambda state: self.numbers(number, lambda run: [run.value(number, state)])[0])
        if not number:
            return Sweep(mdp, 0, values, None, None, None, None)

        def best(state: int) -> Sequence[int]:
            return self._actions(number, state, lambda run: run.best(number, state))

        q = QTable(mdp, lambda state: self.numbers(number, lambda run: run.q(number, state)))
        policy = policy_of(mdp, lambda state: best(state)[0])
        return Sweep(mdp, number, values, q, actions_of(mdp, best), policy, partial(self._read_by, number))

    def _read_by(self, number: int, reader: Label) -> ValueMap:
        def seen(state: int, run: History) -> list[Scalar]:
            return [signed(run.seen(number, self.mdp.index(reader)).at(state), self.mdp.table.sense)]

        return by_state(self.mdp, lambda state: self.numbers(number, partial(seen, state))[0])

    def __reduce__(self) -> tuple[object, ...]:
        return Trace, (self.mdp, self._start, self.fixed, self.sequence)
