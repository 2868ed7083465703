"""Policy evaluation: the values of a policy are the one solution of V = r + γPV, that is, of (I - γP)V = r.

The system is solved exactly, by sympy unless it is large (arithmetic/linear/routes.py). by_components.py cuts a model
into the smallest such systems, and the public `evaluate` is in valuations.py.

Reference: Puterman, Markov Decision Processes, section 6.1.
"""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TypeAlias

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.routes import System, left_side, solve_system
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Discount, Vector, over_one_denominator, quotient, top_and_bottom
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.graph import components
from exactmdp.model.table import Choice, CompiledTable, Policy

Known: TypeAlias = Mapping[int, int | FieldElement]
"""Values by state that are settled already, such as those of the terminals."""


def policy_values(bellman: Bellman, policy: Policy, outside: Known) -> Vector:
    """Return the values of a policy on its states, together with those `outside`, to which it can lead."""
    chosen = {state: bellman.table.choices[state][action] for state, action in policy.items()}
    return process_values(bellman.table, chosen, bellman.discount, outside)


def process_values(table: CompiledTable, chosen: Mapping[int, Choice], discount: Discount, outside: Known) -> Vector:
    """Solve V = r + γPV, where each state's reward and probabilities are those of its choice."""
    solution = solve_system(bellman_system(table, chosen, discount, outside))
    return _with_outside(solution, chosen, outside)


def bellman_system(table: CompiledTable, chosen: Mapping[int, Choice], discount: Discount, outside: Known) -> System:
    """Return V = r + γPV, with one unknown for each state that has a choice."""
    column = {state: position for position, state in enumerate(chosen)}
    transitions = [
        {column[target]: weight for target, weight in zip(targets, weights, strict=True) if target in column}
        for _, targets, weights in chosen.values()
    ]
    # What does not depend on the unknowns is the backup of the known values, with 0 for the others.
    rewards = lookahead(list(chosen.values()), {**outside, **dict.fromkeys(chosen, 0)}, discount)
    return System(transitions, [table.scales[state] for state in chosen], rewards, discount)


def equation(
    table: CompiledTable, state: int, action: int, discount: FieldElement
) -> tuple[dict[int, FieldElement], FieldElement]:
    """Return an action's row of (I - γP)V = r as a book writes it: coefficients by state, and the right side.

    The values of terminals are on the right. The state's own coefficient comes first, and is there even if it is 0.
    """
    choice, scale, count = table.choices[state][action], table.scales[state], len(table.choices)
    transitions, reward = {}, choice.reward
    for target, weight in zip(choice.targets, choice.weights, strict=True):
        if target < count:
            transitions[target] = weight
        else:
            reward += discount * weight * table.terminal[target - count]
    top, bottom = top_and_bottom(discount)
    row = left_side(transitions, state, bottom * scale, top)
    coefficients = {t: quotient(row[t], bottom * scale) for t in (state, *row) if row[t] or t == state}
    return coefficients, quotient(reward, scale)


def closed_forms(table: CompiledTable, policy: Policy) -> Vector:
    """Return a whole policy's values as polynomials in γ over one denominator, for a model without other symbols."""
    from exactmdp.arithmetic.linear.resolvent import in_discount

    states, series, common = policy_series(table, policy)
    numerators, denominator = in_discount(series, common)
    return Vector(dict(zip(states, numerators, strict=True)), denominator)


def policy_series(table: CompiledTable, policy: Policy, shift: int = 0) -> tuple[list[int], Vector, int]:
    """Solve x = r + cz(P - shift·I)x in polynomials of z. Return the states in their order, x, and the number c.

    The policy may leave out states that it cannot lead to.
    """
    from exactmdp.arithmetic.linear.resolvent import power_series

    # A terminal is a state that pays its value and leads nowhere.
    ends = table.terminal_values()
    column = {state: position for position, state in enumerate(chain(policy, ends))}
    chosen = [table.choices[state][action] for state, action in policy.items()]
    rows = [{column[t]: w for t, w in zip(c.targets, c.weights, strict=True) if ends.get(t, 1)} for c in chosen]
    rows += [{} for _ in ends]
    scales = [table.scales[state] for state in policy] + [1] * len(ends)
    right = [choice.reward for choice in chosen] + list(ends.values())
    for position, row in enumerate(rows) if shift else ():
        row[position] = row.get(position, 0) - shift * scales[position]
    return list(column), *power_series(rows, scales, right, components(dict(enumerate(rows))))


def _with_outside(solution: Vector, states: Iterable[int], outside: Known) -> Vector:
    """Join the two, over a denominator that makes every rational entry whole if it can."""
    inside, denominator = solution
    beyond = [value * denominator for value in outside.values()]
    if type(next(iter(inside), 0)) is int and RationalFunction not in map(type, beyond):
        beyond, extra = over_one_denominator(beyond)
        if extra > 1:
            inside, denominator = [numerator * extra for numerator in inside], denominator * extra
    return Vector(dict(zip(chain(states, outside), chain(inside, beyond), strict=True)), denominator)
