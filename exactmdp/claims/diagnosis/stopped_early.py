"""Finding the sweep of value iteration at which someone stopped too early.

Exact iterates grow long, so these are held as integers over a power of two. The backup is non-expansive, so each
rounding adds at most one unit to the error, which stays far below the last digit of any figure.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.values import to_value
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import RoundedBellman, lookahead
from exactmdp.claims.diagnosis.work_estimate import run_size
from exactmdp.claims.reading.scope import MAX_SWEEPS
from exactmdp.model.policy import read_policy
from exactmdp.solvers.value_iteration import iterates
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run
from exactmdp.topics.iterations.slips import sweep_orders

_BITS = 128
_SLACK = 2**40  # units of error: more than all the roundings of a run
_SETTLED = 2**72  # a change below this, 2⁻⁵⁶, is past the precision of the floats that people iterate in
_WORK = 400_000  # transitions with short numbers that one run may visit
_PLAIN_SHARE = 5  # the plain run, which is the likeliest, may visit so many times more

_Window: TypeAlias = tuple[Entry, fmpq, fmpq]  # an entry, and the least and greatest value that would give its figure


class _Iterates:
    """The sweeps of one way to run value iteration, until they settle. `capped` says that they had not."""

    def __init__(self, oracle: Oracle, run: Run, order: Sequence[int] | None, ends_at_zero: bool) -> None:
        mdp = self._mdp = oracle.mdp
        table = mdp.table.under(read_policy(mdp, oracle.rules(run.policy))) if run.policy else mdp.table
        discount = to_value(mdp.exact_discount)
        assert isinstance(discount, fmpq)
        self._numerator, self._denominator = int(discount.numerator), int(discount.denominator)
        ends = [int((value * 2**_BITS).floor()) for value in table.terminal]
        transitions, step_bits, reward_bits = run_size(oracle, run)
        cost = (transitions + 2 * len(mdp.states)) * (1 + (step_bits + reward_bits) // 500) * (1 + step_bits // 100)
        most = min(MAX_SWEEPS, _WORK * (1 if order or ends_at_zero else _PLAIN_SHARE) // cost)
        self.sweeps = [[0] * len(table.choices) + ([0] * len(ends) if ends_at_zero else ends)]
        self.capped = True
        vectors = iterates(RoundedBellman(table, discount, sequence=order), Vector(self.sweeps[0], 2**_BITS))
        for (old, _), (new, _) in islice(pairwise(vectors), most):
            self.sweeps.append(list(new))
            self.capped = any(abs(a - b) > _SETTLED for a, b in zip(old, new, strict=True))
            if not self.capped:
                break
        self._sorted: dict[Entry, tuple[list[int], list[int]]] = {}

    def _value(self, entry: Entry, number: int) -> int:
        table, state, actions = self._mdp.table, self._mdp.index(entry.labels[0]), entry.labels[1:]
        if not actions:
            return table.sense * self.sweeps[number][state]
        choices = [table.choices[state][self._mdp.action_index(state, *actions)]]
        (q,) = lookahead(choices, self.sweeps[number - 1], self._numerator, self._denominator << _BITS)
        return table.sense * int(q) // (self._denominator * table.scales[state])

    def matching(self, bounds: Sequence[tuple[Entry, int, int]]) -> list[int]:
        """Return the sweeps in which every entry is within its bounds."""
        found: set[int] | None = None
        for entry, low, high in bounds:
            if entry not in self._sorted:
                pairs = sorted((self._value(entry, number), number) for number in range(1, len(self.sweeps)))
                self._sorted[entry] = [value for value, _ in pairs], [number for _, number in pairs]
            values, numbers = self._sorted[entry]
            inside = numbers[bisect_left(values, low) : bisect_right(values, high)]
            if not (found := set(inside) if found is None else found.intersection(inside)):
                return []
        return sorted(found or ())


def _runs(oracle: Oracle, run: Run) -> Iterator[tuple[str, _Iterates]]:
    """Yield the usual ways to run value iteration, the plainest first."""
    mdp = oracle.mdp
    orders = oracle.kept("orders", lambda: sweep_orders(mdp))
    ways = [(None, "")] + [(order, f" in place{phrase}") for order, phrase in orders.items()]
    for at_zero in (False, True) if any(mdp.table.terminal) else (False,):
        for number, (order, phrase) in enumerate(ways):
            key = "iterates", run, number, at_zero
            positions = [*map(mdp.index, order)] if order else None
            tried = oracle.kept(key, partial(_Iterates, oracle, run, positions, at_zero))
            yield f"{phrase}, with the terminal states started at 0" if at_zero else phrase, tried


def stopped_early(oracle: Oracle, run: Run, windows: Sequence[_Window], plain: bool) -> tuple[str, str]:
    """Return a clause that says which iterate lies in all the windows; or else a note on where the search ended.

    With `plain`, only synchronous sweeps from the usual start are tried.
    """
    scale, caps = 2**_BITS, list[int]()
    if any(0 < max(abs(low), abs(high)) * scale < _SETTLED for _, low, high in windows):
        return "", "The figures are too small to be sought among the iterates."
    bounds = [(q, int((low * scale).floor()) - _SLACK, int((high * scale).ceil()) + _SLACK) for q, low, high in windows]
    for phrase, tried in islice(_runs(oracle, run), 1 if plain else None):
        if numbers := tried.matching(bounds):
            first, last = numbers[0], numbers[-1]
            if first == last:
                which = f"sweep {first}"
            else:
                has_gaps = last - first >= len(numbers)
                which = f"sweep {first} (and later ones)" if has_gaps else f"any of sweeps {first} to {last}"
            method = "policy evaluation" if run.policy else "value iteration"
            return f", and this is {which} of {method}{phrase}", ""
        if tried.capped:
            caps.append(len(tried.sweeps) - 1)
    if not caps:
        return "", ""
    if not max(caps):
        return "", "Iterates were not tried, since a sweep takes too long."
    sooner = ", and sooner for the less usual kinds" if min(caps) < max(caps) else ""
    return "", f"The search among iterates was cut short at sweep {max(caps):,}{sooner}."
