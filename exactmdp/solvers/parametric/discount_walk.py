"""All discounts at once, for a model whose only symbol is γ.

Values and advantages are polynomials over one positive denominator, so a step needs no gcd. The next breakpoint
is the first root of any advantage. Values are continuous below γ = 1, so the actions that are optimal at a
breakpoint are those whose advantage vanishes there, and only they can be optimal just beyond it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpz_poly

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.table import Policy, Table, Ties
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import closed_forms
from exactmdp.solvers.policy_iteration import Restricted, Round, improved, last_round
from exactmdp.solvers.undiscounted.unending import every_action

_X = fmpz_poly([0, 1])


class Stretch(NamedTuple):
    """An interval or a point below γ = 1, with its optimal actions and a policy whose closed forms hold there."""

    span: Span
    policy: Policy
    ties: Ties


class _ClosedForms(Restricted):
    """Judges policies by their values as polynomials in γ."""

    def evaluate(self, policy: Policy) -> Vector:
        return closed_forms(self.bellman.table, policy)


def _beside(table: Table, point: Algebraic, side: int, among: Ties | None) -> _ClosedForms:
    return _ClosedForms(Bellman(table, _X, Near(point, side)), {}, among or every_action(table))


def optimal_beside(
    table: Table, point: Algebraic, side: int, policy: Policy, among: Ties | None = None
) -> Round[Vector]:
    """Return the last round of policy iteration just to one side of a discount."""
    return last_round(_beside(table, point, side, among), policy)


def stretches(table: Table, low: Algebraic, high: Algebraic, start: Policy) -> Iterator[Stretch]:
    """Yield the open intervals and the breakpoints between two discounts, from left to right."""
    last, count = optimal_beside(table, low, 1, start), 0
    while True:
        numerators, denominator = last.values
        advantages = {}
        for state, choices in enumerate(table.choices):
            if len(last.ties[state]) < len(choices):
                current = numerators[state] * table.scales[state]
                others = [action for action in range(len(choices)) if action not in last.ties[state]]
                scores = lookahead([choices[action] for action in others], numerators, _X, denominator)
                advantages.update(
                    {(state, action): score - current for action, score in zip(others, scores, strict=True)}
                )
        found = first_root(advantages, DISCOUNT, low, high)
        yield Stretch(Span(DISCOUNT, low, found[0] if found else high), last.policy, last.ties)
        if not found:
            return
        low, vanishing = found
        ties = dict(last.ties)
        for state, action in vanishing:
            ties[state] = sorted([*ties[state], action])
        yield Stretch(Span.point(low), last.policy, ties)
        count += 1
        announce(f"breakpoint {count:,}, at γ = {low.decimal(4)}")
        beyond = _beside(table, low, 1, ties)
        last = last_round(beyond, improved(last.policy, beyond.greedy(last.policy, last.values)))
