"""The estimates that updates move: a table, or the weights of linear features."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.solvers.learning.names import Key, entry_at
from exactmdp.solvers.learning.plan import Plan, written_value

MAX_MEGABYTES = 200  # of all the numbers that a run keeps
MAX_TERMS = 5_000  # of one formula

Slot: TypeAlias = Hashable
"""Where a number is kept: under its `Key` in a table, or as the weight at a position."""


def gradient(plan: Plan, key: Key) -> Iterable[tuple[Slot, FieldElement]]:
    """Return the slots that a key's estimate is the sum of, each with its factor. A table is the case of one slot."""
    if not plan.features:
        return ((key, fmpq(1)),)
    if (row := entry_at(plan.features, key)) is None:
        raise SolverError(f"no features are given for {quoted(key if key[1:] else key[0])}.")
    return [(position, x) for position, x in enumerate(row) if x]


def first_value(plan: Plan, slot: Slot) -> FieldElement:
    """Return what a slot holds before any update."""
    if isinstance(slot, int):
        return plan.weights[slot]
    assert isinstance(slot, tuple)
    return written_value(plan, slot)


class Estimates:
    """The estimates as they stand. Until `refresh` is called, `frozen` ones read what they held at the last call."""

    def __init__(self, plan: Plan, frozen: bool = False) -> None:
        self._plan, self._is_linear = plan, bool(plan.features)
        self.slots: dict[Slot, FieldElement] = {}
        self._read = {} if frozen else self.slots
        self.visits: Counter[Slot] = Counter()

    def refresh(self) -> None:
        if self._read is not self.slots:
            self._read = dict(self.slots)

    def _held(self, slots: Mapping[Slot, FieldElement], slot: Slot) -> FieldElement:
        value = slots.get(slot)
        return first_value(self._plan, slot) if value is None else value

    def held(self, slot: Slot) -> FieldElement:
        """Return what a slot holds now, frozen or not."""
        return self._held(self.slots, slot)

    def value(self, key: Key, now: bool = False) -> FieldElement:
        slots = self.slots if now else self._read
        if not self._is_linear:
            return self._held(slots, key)
        total: FieldElement = fmpq()
        for slot, x in gradient(self._plan, key):
            total += x * self._held(slots, slot)
        return total


class Budget:
    """Counts the room that a run's numbers take, since each update makes them longer."""

    def __init__(self) -> None:
        self.bits = MAX_MEGABYTES * 8 * 10**6  # that are left

    def spend(self, number: FieldElement, update: int) -> None:
        if isinstance(number, RationalFunction):
            if (terms := len(number.top) + len(number.bottom)) > MAX_TERMS:
                raise LimitError(
                    f"at update {update:,} a formula has over {MAX_TERMS:,} terms, which is the limit. "
                    "Give the symbols values, or stop sooner with --updates."
                )
            self.bits -= 40 * terms * (64 + int(number.top.total_degree()))  # they are far slower than rationals
        else:
            self.bits -= 2 * int(number.height_bits())
        if self.bits < 0:
            raise LimitError(
                f"at update {update:,} the exact numbers are past the limit of size, since each update makes them "
                "longer. Stop sooner with --updates or --episode."
            )
