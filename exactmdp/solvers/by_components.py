"""Optimal values, one strongly connected component at a time, from the terminals backwards.

A state that cannot return to itself needs one backup. Any other component is solved by policy iteration. The
values of a policy are the optimum of the table in which it is the only choice.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.vector import SHORT_BITS, Vector, lowest_terms, quotient
from exactmdp.bellman import greedy, lookahead
from exactmdp.memory import collector_paused
from exactmdp.model.graph import Successors, all_successors, components, policy_successors
from exactmdp.model.table import Table
from exactmdp.progress import report
from exactmdp.solvers.improvement import Criterion, Round, discounted, iterate, undiscounted
from exactmdp.solvers.systems import Policy, closed_forms, entries
from exactmdp.solvers.undiscounted.laurent import GAIN

_GUESS_FROM = 32  # states in a component; below this, exact rounds cost less than setting up the floats
_BATCH = 400
_ZERO = fmpq()
_WHOLE_UP_TO = 400  # states for which closed forms are found in one piece


class Values(dict[int, Any]):
    """Values by state. Those of a component share a denominator, and are reduced only when they are read."""

    def __init__(self, known: Mapping[int, Any]) -> None:
        super().__init__(known)
        self.shared: dict[int, tuple[Vector, Collection[int]]] = {}
        self._fractions: dict[int, Fraction] = {}

    def add(self, vector: Vector, states: Collection[int]) -> None:
        self.shared.update(dict.fromkeys(states, (vector, states)))

    def __missing__(self, state: int) -> Any:
        (numerators, denominator), _ = self.shared[state]
        value = self[state] = quotient(numerators[state], denominator)
        return value

    def for_reading(self, state: int, sense: int) -> Any:
        """Return the model's value, `sense` times the solver's, in the way that is quickest when all will be read."""
        if state in self._fractions:
            return self._fractions[state]
        if state not in self:
            (numerators, denominator), states = self.shared[state]
            if type(numerators[state]) is int and type(denominator) is int:
                tops = [numerators[member] if sense > 0 else -numerators[member] for member in states]
                if set(map(type, tops)) == {int}:
                    self._fractions.update(zip(states, lowest_terms(tops, denominator), strict=True))
                    return self._fractions[state]
        value = self[state] if sense > 0 else -self[state]
        return to_fraction(value) if type(value) is fmpq else scalar(value)

    def around(self, state: int) -> Vector:
        """Return a vector that covers the successors of a state, in numbers that mix with any discount."""
        if state in self.shared and not isinstance(self.shared[state][0].denominator, fmpz_poly):
            return self.shared[state][0]
        return Vector(self, 1)


@dataclass
class Optimum:
    """What the solver found. At γ = 1, `values` are biases, and `gains` holds the gains that are not 0."""

    table: Table
    discount: Any
    order: Order
    values: Values
    gains: dict[int, Any] = field(default_factory=dict)
    ties: dict[int, Sequence[int]] = field(default_factory=dict)
    rounds: dict[int, Round] = field(default_factory=dict)  # the last round of each state's component, if it had any
    unending: int = 0  # if not 0, `gains` only marks the infinite values, with this sign; see unending.py

    def action(self, state: int) -> int:
        """Return the action of a policy that attains the values."""
        return self.rounds[state].policy[state] if state in self.rounds else self.ties[state][0]

    def policy(self) -> dict[int, int]:
        return {state: self.action(state) for state in range(len(self.table.choices))}

    def criterion(self, members: Collection[int], table: Table | None = None) -> Criterion:
        """Return how policies are judged on a component, in this table or a changed one."""
        table = table or self.table
        outside = self.outside(members)
        if self.discount == 1:
            return undiscounted(table, self.gains, outside, self.order)
        return discounted(table, self.discount, outside, self.order)

    def outside(self, members: Collection[int]) -> dict[int, Any]:
        """Return the values of the states that a component leads to."""
        targets = set[int]().union(*[choice.targets for state in members for choice in self.table.choices[state]])
        return {state: self.values[state] for state in targets.difference(members)}

    def keep(self, last: Round) -> None:
        members: Collection[int] = last.policy.keys()
        if type(last.values.denominator) is int and last.values.denominator.bit_length() > SHORT_BITS:
            # States that the policy connects have nearly the same denominator, and are best reduced side by side.
            members = list(chain.from_iterable(components(policy_successors(self.table, last.policy))))
        self.values.add(last.values, members)
        self.ties.update(last.ties)
        self.rounds.update(dict.fromkeys(members, last))
        if last.series and not last.series.gainless:
            self.gains.update((s, gain) for s, gain in entries(last.series.term(GAIN), members).items() if gain)

    def gain_lookahead(self, state: int, table: Table | None = None) -> list[Any]:
        """Return the expected gain after each action of a state, in this table or the one that it was cut from."""
        table = table or self.table
        choices = table.choices[state]
        gains = {target: self.gains.get(target, 0) for choice in choices for target in choice.targets}
        return [quotient(total, table.scales[state]) for total in lookahead(choices, gains, 1, 0)]


def optimise(table: Table, discount: Any, order: Order = RATIONAL, start: Policy | None = None) -> Optimum:
    """Solve a table, from the policy `start` if there is one. `discount` is FLINT's rational or a function."""
    optimum = Optimum(table, discount, order, Values(table.terminal_values()))
    values, ties, choices, scales = optimum.values, optimum.ties, table.choices, table.scales
    if discount == GAMMA and table.rational and len(choices) <= _WHOLE_UP_TO and not table.has_choice:
        only = dict.fromkeys(range(len(choices)), 0)
        values.add(closed_forms(table, only), only)
        ties.update(dict.fromkeys(only, (0,)))
        return optimum
    factor, successors = fmpq(1) * discount, all_successors(table)
    # Many small components cost less as one system, whose policy floats can guess.
    least = _BATCH if len(choices) >= _BATCH and table.rational and isinstance(factor, fmpq) else 1
    batch: list[int] = []

    def solve_batch() -> None:
        report(f"solving: {len(ties):,} of {len(choices):,} states done")
        optimum.keep(iterate(optimum.criterion(batch), _first_policy(optimum, sorted(batch), start)))
        batch.clear()

    with collector_paused():
        for members in components(successors):
            state = members[0]
            if not batch and not optimum.gains and len(members) == 1 and state not in successors[state]:
                best, ties[state] = greedy(choices[state], values, factor, 1, order, start[state] if start else 0)
                values[state] = best if scales[state] == 1 else best / scales[state]
            elif _is_idle(optimum, members, successors):
                values.update(dict.fromkeys(members, _ZERO))
                ties.update((member, range(len(choices[member]))) for member in members)
            else:
                batch += members
                if len(batch) >= least:
                    solve_batch()
        if batch:
            solve_batch()
    return optimum


def _is_idle(optimum: Optimum, members: Sequence[int], successors: Successors) -> bool:
    """Tell whether nothing can be earned or lost from a component, so that it is worth 0 and all actions tie."""
    choices, values = optimum.table.choices, optimum.values
    if any(choice.reward for state in members for choice in choices[state]):
        return False
    beyond = set[int]().union(*map(successors.__getitem__, members)).difference(members)
    return all(state in values and not values[state] and state not in optimum.gains for state in beyond)


def _first_policy(optimum: Optimum, members: Sequence[int], start: Policy | None) -> Policy:
    if start:
        return {state: start[state] for state in members}
    table = optimum.table
    if len(members) >= _GUESS_FROM and optimum.order is RATIONAL and any(len(table.choices[s]) > 1 for s in members):
        from exactmdp.solvers.guess import guess_policy

        if guessed := guess_policy(table, members, optimum.discount, optimum.gains, optimum.outside(members)):
            return guessed
    return dict.fromkeys(members, 0)
