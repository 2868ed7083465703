"""Policy iteration on a set of states, for any order on values and any discount up to 1.

At γ = 1, actions are compared as they would be for all γ just below 1: by gain, then by bias, then by later terms
of the series. Each switch is a strict improvement there, so no policy is met twice.

References: Howard, Dynamic Programming and Markov Processes; Miller and Veinott, "Discrete dynamic programming
with a small interest rate", 1969.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from exactmdp.arithmetic.linear.routes import split
from exactmdp.arithmetic.order import Order
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import greedy, lookahead
from exactmdp.model.graph import trapped
from exactmdp.model.table import Table
from exactmdp.progress import report
from exactmdp.solvers.systems import Policy, policy_values
from exactmdp.solvers.undiscounted.laurent import BIAS, GAIN, Series

Ties = dict[int, Sequence[int]]


class Round(NamedTuple):
    """A policy, its values, and the actions that are best against those values."""

    policy: Policy
    values: Vector  # the bias at γ = 1
    ties: Ties  # best by gain and bias at γ = 1
    preferred: Ties  # the actions that the next policy chooses from
    series: Series | None = None


Criterion = Callable[[Policy], Round]


def improved(policy: Policy, preferred: Mapping[int, Sequence[int]]) -> dict[int, int]:
    """Keep each action that is among the preferred, and else take the first of them."""
    return {state: action if action in preferred[state] else preferred[state][0] for state, action in policy.items()}


def iterate(criterion: Criterion, policy: Policy) -> Round:
    """Improve a policy until nothing is better."""
    while True:
        current = criterion(policy)
        if (successor := improved(policy, current.preferred)) == policy:
            return current
        report(f"improving the policy in {sum(policy[s] != successor[s] for s in policy):,} states")
        policy = successor


def against(
    table: Table, policy: Policy, values: Vector, discount: tuple[Any, Any], order: Order, among: Ties | None = None
) -> Round:
    """Find the best actions against a policy's values: of all, or of those `among`.

    The discount is given as a numerator and a denominator.
    """
    (numerators, denominator), (above, below) = values, discount
    unit = below * denominator
    ties: Ties = {}
    for state, action in policy.items():
        choices = table.choices[state]
        if len(choices if among is None else among[state]) == 1:
            ties[state] = (action,)
        elif among is None:
            ties[state] = greedy(choices, numerators, above, unit, order, action)[1]
        else:
            actions = among[state]
            _, best = greedy([choices[a] for a in actions], numerators, above, unit, order, actions.index(action))
            ties[state] = [actions[k] for k in best]
    return Round(policy, values, ties, ties)


def discounted(table: Table, discount: Any, outside: Mapping[int, Any], order: Order) -> Criterion:
    """The criterion for γ < 1."""
    return lambda policy: against(
        table, policy, policy_values(table, policy, discount, outside), split(discount), order
    )


def undiscounted(table: Table, gains: Mapping[int, Any], biases: Mapping[int, Any], order: Order) -> Criterion:
    """The criterion for γ = 1: the best gain, and with that the best bias."""

    def judge(policy: Policy) -> Round:
        series = Series(table, policy, gains, biases)
        values = series.term(BIAS)
        if series.gainless:
            ties = against(table, policy, values, (1, 1), order).ties
        else:
            ties = {state: range(len(table.choices[state])) for state in policy}
            for level in GAIN, BIAS:
                ties = narrowed(table, policy, series, level, ties, order)
        preferred = ties
        if _has_ties(ties) and all(action in ties[state] for state, action in policy.items()):
            # Tied actions can still raise the bias, by staying for ever where it is negative.
            negative = any(order.sign(values.numerators[state]) < 0 for state in policy)
            if negative and (staying := staying_ties(table, ties)):
                options: Ties = {state: sorted({policy[state], *actions}) for state, actions in staying.items()}
                preferred = ties | narrowed(table, policy, series, BIAS + 1, options, order)
        return Round(policy, values, ties, preferred, series)

    return judge


def _has_ties(ties: Ties) -> bool:
    return any(len(actions) > 1 for actions in ties.values())


def staying_ties(table: Table, ties: Ties) -> Ties:
    """Return the tied actions with which the process can stay among these states for ever."""
    if not _has_ties(ties):
        return {}
    owners = [state for state, actions in ties.items() for _ in actions]
    actions = list(chain.from_iterable(ties.values()))
    staying: dict[int, list[int]] = {}
    for k in trapped(owners, [table.choices[s][a].targets for s, a in zip(owners, actions, strict=True)]):
        staying.setdefault(owners[k], []).append(actions[k])
    return dict(staying)


def narrowed(table: Table, policy: Policy, series: Series, level: int, ties: Ties, order: Order) -> Ties:
    """Keep the actions whose Q has the greatest term at `level`, which is [n = 0]·r + P·cₙ - P·cₙ₋₁."""
    result = dict(ties)
    for state, actions in ties.items():
        if len(actions) == 1:
            continue
        choices = [table.choices[state][action] for action in actions]
        numerators, denominator = series.term(level)
        scores = lookahead(choices, numerators, 1, denominator if level == BIAS else 0)
        if level > BIAS:  # at BIAS, P·c₋₁ is tied already
            earlier = series.term(level - 1)
            previous = lookahead(choices, earlier.numerators, denominator, 0)
            scores = [score * earlier.denominator - term for score, term in zip(scores, previous, strict=True)]
        likely = actions.index(policy[state]) if policy[state] in actions else 0
        result[state] = [actions[k] for k in order.best(scores, likely)]
    return result
