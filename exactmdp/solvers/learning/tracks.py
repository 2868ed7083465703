"""Looking up the estimates after any update, and handing them out as tables."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.values import Exact, to_exact
from exactmdp.errors import LabelError, quoted
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.estimates import Slot, first_value, gradient
from exactmdp.solvers.learning.names import Key
from exactmdp.solvers.learning.ordering import OutcomeCells
from exactmdp.solvers.learning.plan import Plan
from exactmdp.solvers.learning.updates import Update
from exactmdp.solvers.results.mappings import Held, Lazy, QTable, ValueMap


class Track:
    """The updates of a run, from which the estimates at any time are looked up. Batch TD has only their `limit`."""

    def __init__(self, plan: Plan, updates: Sequence[Update], limit: Mapping[Slot, FieldElement] | None = None) -> None:
        self.plan, self.updates, self._limit = plan, updates, limit or {}

    @cached_property
    def _history(self) -> dict[Slot, tuple[list[int], list[FieldElement | None]]]:
        history: dict[Slot, tuple[list[int], list[FieldElement | None]]] = {}
        for number, update in enumerate(self.updates, 1):
            for change in update.changes:
                numbers, values = history.setdefault(change.slot, ([], []))
                numbers.append(number)
                values.append(change.value)
        return history

    def held(self, slot: Slot, after: int) -> FieldElement | None:
        """Return what a slot holds after some updates. A mean of no returns is None."""
        if slot in self._limit:
            return self._limit[slot]
        numbers, values = self._history.get(slot, ((), ()))
        if position := bisect_right(numbers, after):
            return values[position - 1]
        return None if self.plan.is_mean else first_value(self.plan, slot)

    def value(self, key: Key, after: int) -> FieldElement | None:
        if key[0] in self.plan.ends:
            return self.plan.ends[key[0]]
        if not self.plan.features:
            return self.held(key, after)
        return sum((x * (self.held(slot, after) or 0) for slot, x in gradient(self.plan, key)), fmpq())


def across_cases(cells: OutcomeCells[FieldElement | None]) -> Exact | None:
    """Join the values that something has on each stretch of a symbol's range."""
    found = [(span, to_exact(value)) for span, value in cells if value is not None]
    if len(found) < len(cells):
        return None
    if found[0][0] is None:
        return found[0][1]
    from exactmdp.solvers.parametric.walk import piecewise

    return piecewise([(span, value) for span, value in found if span is not None])


class _Finder:
    """Finds a label's position among those that have an estimate."""

    def __init__(self, every: Sequence[Label], find: Callable[[Label], int], kept: Sequence[Label]) -> None:
        self._every, self._find, self._positions = every, find, {label: k for k, label in enumerate(kept)}

    def __call__(self, written: Label) -> int:
        if (label := self._every[self._find(written)]) not in self._positions:
            raise LabelError(f"{quoted(label)} has no estimate: no step or return in the log gives it one.")
        return self._positions[label]


def some_of(
    mdp: MDP,
    every: Sequence[Label],
    find: Callable[[Label], int],
    read: Callable[[Label], object],
    has: Callable[[Label], bool],
) -> Lazy[Held]:
    """Map those of some labels that have an entry."""
    kept = [label for label in every if has(label)]
    return Lazy(kept, _Finder(every, find, kept), lambda position: read(kept[position]), mdp.own_symbols)


def q_table_of(mdp: MDP, read: Callable[[Label, Label], Exact | None]) -> QTable:
    """Make a table of the Q-values that are not None."""

    def row(state: Label) -> ValueMap:
        entries = {action: read(state, action) for action in mdp.actions(state)}
        find = partial(mdp.action_index, mdp.index(state))
        return some_of(mdp, [*entries], find, entries.__getitem__, lambda action: entries[action] is not None)

    rows = {state: row(state) for state in mdp.nonterminal}
    kept = [state for state in rows if rows[state]]
    return QTable.of_entries(kept, _Finder(mdp.states, mdp.index, kept), [*map(rows.get, kept)], mdp.own_symbols)
