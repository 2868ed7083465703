"""Values, one strongly connected component at a time, from the terminals backwards.

A state that cannot return to itself needs one backup. Any other component needs a linear system if the policy is
given, and policy iteration if it is not.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.functions import GAMMA, known_rational
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.scalars import FieldElement, Scalar, scalar
from exactmdp.arithmetic.vector import SHORT_BITS, Vector, lowest_terms, quotient
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.graph import Successors, all_successors, components, policy_successors
from exactmdp.model.table import CompiledTable, Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import Known, closed_forms, policy_values
from exactmdp.solvers.policy_iteration import Criterion, Discounted, Round, last_round
from exactmdp.solvers.undiscounted.criteria import GainAndBias
from exactmdp.solvers.undiscounted.laurent import BIAS, GAIN, Series

GUESS_FROM = 32  # states in a component; below this, exact rounds cost less than setting up the floats
_BATCH = 400  # states; in a larger model, small components are solved together until there are so many
_WHOLE_UP_TO = 400  # states for which closed forms are found in one piece


class Values(dict[int, FieldElement]):
    """Values by state. Those of a component share a denominator, and are reduced only when they are read."""

    def __init__(self, known: Mapping[int, FieldElement]) -> None:
        super().__init__(known)
        self.shared: dict[int, tuple[Vector, Collection[int]]] = {}
        self._fractions: dict[int, Fraction] = {}

    def add(self, vector: Vector, states: Collection[int]) -> None:
        """Record that the values of these states are in a vector."""
        self.shared.update(dict.fromkeys(states, (vector, states)))

    def __missing__(self, state: int) -> FieldElement:
        vector, _ = self.shared[state]
        value = self[state] = vector.at(state)
        return value

    def for_reading(self, state: int, sense: int) -> Scalar:
        """Return the model's value, `sense` times the solver's, in the way that is quickest when all will be read."""
        if state in self._fractions:
            return self._fractions[state]
        if state in self.shared and state not in self:
            (numerators, denominator), states = self.shared[state]
            if type(numerators[state]) is int and type(denominator) is int:
                tops = [numerators[member] if sense > 0 else -numerators[member] for member in states]
                if set(map(type, tops)) == {int}:
                    self._fractions.update(zip(states, lowest_terms(tops, denominator), strict=True))
                    return self._fractions[state]
        value = self[state] if sense > 0 else -self[state]
        return to_fraction(value) if type(value) is fmpq else scalar(value)

    def all_for_reading(self, sense: int) -> Sequence[Scalar] | None:
        """Return what `for_reading` would for every state, if there is a quicker way than to ask for each."""
        return None

    def rational(self, size: int) -> list[int | fmpq]:
        """Return the values of all the states, in a model without symbols."""
        return [known_rational(self[state]) for state in range(size)]

    def around(self, state: int) -> Vector:
        """Return a vector that covers the successors of a state, in numbers that mix with any discount."""
        if state in self.shared and not isinstance(self.shared[state][0].denominator, fmpz_poly):
            return self.shared[state][0]
        return Vector(self, 1)


@dataclass
class Optimum:
    """What the solver found. At γ = 1, `values` are biases, and `gains` holds the gains that are not 0."""

    table: CompiledTable
    discount: FieldElement
    order: Order
    values: Values
    gains: dict[int, FieldElement] = field(default_factory=dict)
    ties: Ties = field(default_factory=dict)
    rounds: dict[int, Round[Vector | Series]] = field(default_factory=dict)  # the last of its component
    unending: int = 0  # if not 0, `gains` only marks the infinite values, with this sign; see unending.py

    def action(self, state: int) -> int:
        """Return the action of a policy that attains the values."""
        return self.rounds[state].policy[state] if state in self.rounds else self.ties[state][0]

    def policy(self) -> dict[int, int]:
        return {state: self.action(state) for state in range(len(self.table.choices))}

    def criterion(self, members: Collection[int], table: CompiledTable | None = None) -> Criterion[Any]:
        """Return how policies are judged on a component, in this table or a changed one."""
        table = table or self.table
        outside = self.outside(members)
        if self.discount == 1:
            return GainAndBias(table, self.gains, outside, self.order)
        return Discounted(Bellman(table, self.discount, self.order), outside)

    def outside(self, members: Collection[int]) -> Known:
        """Return the values of the states that a component leads to."""
        targets = set[int]().union(*[choice.targets for state in members for choice in self.table.choices[state]])
        return {state: self.values[state] for state in targets.difference(members)}

    def keep(self, last: Round[Vector | Series]) -> None:
        """Record the solution of a component."""
        members: Collection[int] = last.policy.keys()
        values = last.values.term(BIAS) if isinstance(last.values, Series) else last.values
        if type(values.denominator) is int and values.denominator.bit_length() > SHORT_BITS:
            # States that the policy connects have nearly the same denominator, and are best reduced side by side.
            members = list(chain.from_iterable(components(policy_successors(self.table, last.policy))))
        self.values.add(values, members)
        self.ties.update(last.ties)
        self.rounds.update(dict.fromkeys(members, last))
        if isinstance(last.values, Series) and not last.values.gainless:
            self.gains.update((s, gain) for s, gain in last.values.term(GAIN).entries(members).items() if gain)

    def gain_lookahead(self, state: int, table: CompiledTable | None = None) -> list[FieldElement]:
        """Return the expected gain after each action of a state, in this table or the one that it was cut from."""
        table = table or self.table
        choices = table.choices[state]
        gains = {target: self.gains.get(target, 0) for choice in choices for target in choice.targets}
        first, *others = gains.values()
        if all(gain == first for gain in others):  # as where all states reach each other
            return [quotient(first, 1)] * len(choices)
        return [quotient(total, table.scales[state]) for total in lookahead(choices, gains, 1, 0)]


def evaluate_process(process: CompiledTable, discount: FieldElement, order: Order = RATIONAL) -> Optimum:
    """Return the values of a table with one choice in each state, such as a policy leaves."""
    found = Optimum(process, discount, order, Values(process.terminal_values()))

    def evaluate_component(members: Sequence[int]) -> None:
        policy, outside = dict.fromkeys(members, 0), found.outside(members)
        ties: Ties = dict.fromkeys(members, (0,))
        if discount == 1:
            found.keep(Round(policy, Series(process, policy, found.gains, outside), ties))
        else:
            found.keep(Round(policy, policy_values(Bellman(process, discount), policy, outside), ties))

    if discount == GAMMA and process.rational and len(process.choices) <= _WHOLE_UP_TO:
        only = dict.fromkeys(range(len(process.choices)), 0)
        found.values.add(closed_forms(process, only), only)
        found.ties.update(dict.fromkeys(only, (0,)))
    else:
        _work_backwards(found, evaluate_component)
    return found


def optimise(
    table: CompiledTable, discount: FieldElement, order: Order = RATIONAL, start: Policy | None = None
) -> Optimum:
    """Return the optimal values of a table. Policy iteration begins at the policy `start` if there is one."""
    if not table.has_choice:
        return evaluate_process(table, discount, order)
    optimum = Optimum(table, discount, order, Values(table.terminal_values()))

    def optimise_component(members: Sequence[int]) -> None:
        optimum.keep(last_round(optimum.criterion(members), _first_policy(optimum, members, start)))

    _work_backwards(optimum, optimise_component, start)
    return optimum


def _work_backwards(optimum: Optimum, solve: Callable[[Sequence[int]], None], start: Policy | None = None) -> None:
    """Fill in every state's value, calling `solve` on each set of states whose values depend on each other."""
    table, values, ties = optimum.table, optimum.values, optimum.ties
    discount, successors = fmpq(1) * optimum.discount, all_successors(table)
    # Many small components cost less as one system, whose policy floats can guess.
    least = _BATCH if len(table.choices) >= _BATCH and table.rational and isinstance(discount, fmpq) else 1
    batch: list[int] = []

    def solve_batch() -> None:
        announce(f"solving: {len(ties):,} of {len(table.choices):,} states done")
        solve(sorted(batch))
        batch.clear()

    for members in components(successors):
        state = members[0]
        if not batch and not optimum.gains and len(members) == 1 and state not in successors[state]:
            scores, scale = lookahead(table.choices[state], values, discount), table.scales[state]
            ties[state] = best = optimum.order.best(scores, start[state] if start else 0)
            values[state] = scores[best[0]] if scale == 1 else scores[best[0]] / scale
        elif _is_idle(optimum, members, successors):
            values.update(dict.fromkeys(members, fmpq()))
            ties.update((member, range(len(table.choices[member]))) for member in members)
        else:
            batch += members
            if len(batch) >= least:
                solve_batch()
    if batch:
        solve_batch()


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
    if len(members) >= GUESS_FROM and optimum.order is RATIONAL and any(len(table.choices[s]) > 1 for s in members):
        from exactmdp.solvers.guess import guess_policy

        if guessed := guess_policy(table, members, optimum.discount, optimum.gains, optimum.outside(members)):
            return guessed
    return dict.fromkeys(members, 0)
