"""The linear systems of a policy on a set of states: forwards for values, backwards for visits."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.routes import System, solve_system
from exactmdp.arithmetic.vector import Vector, over_one_denominator, quotient
from exactmdp.model.graph import components
from exactmdp.model.table import Table

Policy = Mapping[int, int]
"""The position of the chosen action, for each state of the set at hand."""


def value_system(
    table: Table, policy: Policy, discount: Any, outside: Mapping[int, Any], rewards: Sequence[Any] | None = None
) -> System:
    """Return V = r + γPV on the policy's states, given the values `outside`. `rewards` are scaled like the table's."""
    place = {state: position for position, state in enumerate(policy)}
    rows, right = [], []
    for position, (state, action) in enumerate(policy.items()):
        reward, targets, weights = table.choices[state][action]
        if rewards is not None:
            reward = rewards[position]
        row = {}
        for target, weight in zip(targets, weights, strict=True):
            if target in place:
                row[place[target]] = weight
            elif value := outside[target]:
                reward = reward + discount * weight * value
        rows.append(row)
        right.append(reward)
    return System(rows, [table.scales[state] for state in policy], right, discount)


def policy_values(
    table: Table, policy: Policy, discount: Any, outside: Mapping[int, Any], rewards: Sequence[Any] | None = None
) -> Vector:
    """Solve the value system. The result maps the states `outside` too, so that it is ready for lookaheads."""
    return _with_outside(solve_system(value_system(table, policy, discount, outside, rewards)), policy, outside)


def closed_forms(table: Table, policy: Policy) -> Vector:
    """Return a whole policy's values as polynomials in γ over one denominator, for a model without other symbols."""
    from exactmdp.arithmetic.linear.resolvent import discounted_series

    # A terminal is a state that pays its value and leads nowhere.
    ends = table.terminal_values()
    chosen = [table.choices[state][policy[state]] for state in range(len(table.choices))]
    rows = [{t: w for t, w in zip(c.targets, c.weights, strict=True) if ends.get(t, 1)} for c in chosen]
    rows += [{} for _ in ends]
    scales = [*table.scales, *[1] * len(ends)]
    right = [choice.reward for choice in chosen] + list(ends.values())
    numerators, denominator = discounted_series(rows, scales, right, components(dict(enumerate(rows))))
    return Vector(dict(enumerate(numerators)), denominator)


def _with_outside(solution: Vector, states: Iterable[int], outside: Mapping[int, Any]) -> Vector:
    """Join the two, over a denominator that makes every rational entry whole if it can."""
    inside, denominator = solution
    beyond = [value * denominator for value in outside.values()]
    if type(next(iter(inside), 0)) is int and RationalFunction not in map(type, beyond):
        beyond, extra = over_one_denominator(beyond)
        if extra > 1:
            inside, denominator = [numerator * extra for numerator in inside], denominator * extra
    return Vector(dict(zip(chain(states, outside), chain(inside, beyond), strict=True)), denominator)


def entries(vector: Vector, states: Iterable[int]) -> dict[int, Any]:
    """Return some entries of a vector, each in lowest terms."""
    return {state: quotient(vector.numerators[state], vector.denominator) for state in states}


def visits(table: Table, policy: Policy, discount: Any, start: Mapping[int, Any]) -> dict[int, Any]:
    """Return the expected discounted number of visits to each of the policy's states, until they are left."""
    place = {state: position for position, state in enumerate(policy)}
    # The unknowns are visits/scale, which keeps the matrix whole.
    rows: list[dict[int, Any]] = [{} for _ in policy]
    for state, action in policy.items():
        _, targets, weights = table.choices[state][action]
        for target, weight in zip(targets, weights, strict=True):
            if target in place:
                rows[place[target]][place[state]] = weight
    scales = [table.scales[state] for state in policy]
    numerators, denominator = solve_system(System(rows, scales, [start.get(state, 0) for state in policy], discount))
    return {s: quotient(n * scale, denominator) for s, n, scale in zip(policy, numerators, scales, strict=True)}


def stationary(table: Table, policy: Policy) -> dict[int, Any]:
    """Return the stationary distribution of a recurrent class: the shares of the visits between two to one state."""
    (first, action), *others = policy.items()
    _, targets, weights = table.choices[first][action]
    leaving = {t: w * fmpq(1, table.scales[first]) for t, w in zip(targets, weights, strict=True)}
    counts = {first: fmpq(1)} | visits(table, dict(others), 1, leaving)
    total = sum(counts.values())
    return {state: count / total for state, count in counts.items()}
