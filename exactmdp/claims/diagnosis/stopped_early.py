"""Finding the sweep of value iteration at which someone stopped too early.

Exact iterates grow long, so these are held as integers over a power of two. The backup is non-expansive, so each
rounding adds at most one unit to the error, which stays far below the last digit of any figure.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.values import to_value
from exactmdp.bellman import lookahead
from exactmdp.claims.diagnosis.work_estimate import size_of
from exactmdp.claims.reading.scope import MAX_SWEEPS
from exactmdp.claims.statements import Quantity, Source
from exactmdp.model.policy import read_policy
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.slips import sweep_orders

_BITS = 128
_SLACK = 2**40  # units of error: more than all the roundings of a run
_SETTLED = 2**72  # a change below this, 2⁻⁵⁶, is past the precision of the floats that people iterate in
_WORK = 400_000  # transitions with short numbers that one run may visit
_PLAIN_SHARE = 5  # the plain run, which is the likeliest, may visit so many times more


class Window(NamedTuple):
    """The values of a quantity that would reproduce its figure."""

    quantity: Quantity
    low: fmpq
    high: fmpq


class Iterates:
    """The sweeps of one way to run value iteration, until they settle. `capped` says that they had not."""

    def __init__(self, oracle: Oracle, source: Source, order: Sequence[int] | None, ends_at_zero: bool) -> None:
        mdp = oracle.mdp
        self._all = mdp.table
        table = mdp.table.under(read_policy(mdp, oracle.rules(source.policy))) if source.policy else mdp.table
        discount = to_value(mdp.exact_discount)
        self._above, self._below = int(discount.numerator), int(discount.denominator)
        ends = [int((value * 2**_BITS).floor()) for value in table.terminal]
        transitions, step_bits, reward_bits = size_of(oracle, source)
        cost = (transitions + 2 * len(mdp.states)) * (1 + (step_bits + reward_bits) // 500) * (1 + step_bits // 100)
        most = min(MAX_SWEEPS, _WORK * (1 if order or ends_at_zero else _PLAIN_SHARE) // cost)
        self.sweeps = [[0] * len(table.choices) + ([0] * len(ends) if ends_at_zero else ends)]
        self.capped = True
        while self.capped and len(self.sweeps) <= most:
            old, new = self.sweeps[-1], list(self.sweeps[-1])
            for state in order or range(len(table.choices)):
                best = max(lookahead(table.choices[state], new if order else old, self._above, self._below << _BITS))
                new[state] = best // (self._below * table.scales[state])
            new[len(table.choices) :] = ends
            self.sweeps.append(new)
            self.capped = any(abs(a - b) > _SETTLED for a, b in zip(old, new, strict=True))
        self._sorted: dict[Quantity, tuple[list[int], list[int]]] = {}

    def _value(self, quantity: Quantity, number: int) -> int:
        table, state = self._all, quantity.state or 0
        if quantity.action is None:
            return table.sense * self.sweeps[number][state]
        choices = [table.choices[state][quantity.action]]
        (q,) = lookahead(choices, self.sweeps[number - 1], self._above, self._below << _BITS)
        return table.sense * int(q) // (self._below * table.scales[state])

    def matching(self, bounds: Sequence[tuple[Quantity, int, int]]) -> list[int]:
        """Return the sweeps in which every quantity is within its bounds."""
        found: set[int] | None = None
        for quantity, low, high in bounds:
            if quantity not in self._sorted:
                pairs = sorted((self._value(quantity, number), number) for number in range(1, len(self.sweeps)))
                self._sorted[quantity] = [value for value, _ in pairs], [number for _, number in pairs]
            values, numbers = self._sorted[quantity]
            here = numbers[bisect_left(values, low) : bisect_right(values, high)]
            if not (found := set(here) if found is None else found.intersection(here)):
                return []
        return sorted(found or ())


def _runs(oracle: Oracle, source: Source) -> Iterator[tuple[str, Iterates]]:
    """Yield the usual ways to run value iteration, the plainest first."""
    mdp = oracle.mdp
    orders = oracle.kept("orders", lambda: sweep_orders(mdp))
    ways = [(None, "")] + [(order, f" in place{phrase}") for order, phrase in orders.items()]
    for at_zero in (False, True)[: 1 + any(mdp.table.terminal)]:
        for number, (order, phrase) in enumerate(ways):
            key = "iterates", source, number, at_zero
            run = oracle.kept(key, lambda: Iterates(oracle, source, order and [*map(mdp.index, order)], at_zero))  # noqa: B023
            yield phrase + ", with the terminal states started at 0" * at_zero, run


def stopped_early(oracle: Oracle, source: Source, windows: Sequence[Window], plain: bool) -> tuple[str, str]:
    """Say which iterate lies in all the windows; if none does, say where the search was cut short, if it was.

    With `plain`, only synchronous sweeps from the usual start are tried.
    """
    scale, caps = 2**_BITS, list[int]()
    if any(0 < max(abs(low), abs(high)) * scale < _SETTLED for _, low, high in windows):
        return "", "The figures are too small to be sought among the iterates."
    bounds = [(q, int((low * scale).floor()) - _SLACK, int((high * scale).ceil()) + _SLACK) for q, low, high in windows]
    for phrase, run in islice(_runs(oracle, source), 1 if plain else None):
        if numbers := run.matching(bounds):
            first, last = numbers[0], numbers[-1]
            which = f"sweep {first}"
            if len(numbers) > 1:
                which = (
                    f"any of sweeps {first} to {last}" if last - first < len(numbers) else f"{which} (and later ones)"
                )
            method = "policy evaluation" if source.policy else "value iteration"
            return f"the iteration had not converged, and this is {which} of {method}{phrase}", ""
        caps += [len(run.sweeps) - 1] * run.capped
    if not caps:
        return "", ""
    if not max(caps):
        return "", "Iterates were not tried, since a sweep takes too long."
    sooner = ", and sooner for the less usual kinds" * (min(caps) < max(caps))
    return "", f"The search among iterates was cut short at sweep {max(caps):,}{sooner}."
