"""All discounts at once, for a model whose only symbol is γ.

Values and advantages are polynomials over one positive denominator, so a step needs no gcd. The next breakpoint
is the first root of any advantage. Values are continuous below γ = 1, so the actions that are optimal at a
breakpoint are those whose advantage vanishes there, and only they can be optimal just beyond it.
"""

from collections.abc import Iterator
from itertools import count

from flint import fmpz_poly

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.table import CompiledTable, Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import closed_forms
from exactmdp.solvers.policy_iteration import Discounted, Round, improved, last_round

_X = fmpz_poly([0, 1])


class _ClosedForms(Discounted):
    """Judges policies by their values as polynomials in γ."""

    def evaluate(self, policy: Policy) -> Vector:
        return closed_forms(self.bellman.table, policy)


def _beside(table: CompiledTable, point: Algebraic, side: int, among: Ties | None) -> _ClosedForms:
    return _ClosedForms(Bellman(table, _X, Near(point, side)), {}, among or {})


def optimal_beside(
    table: CompiledTable, point: Algebraic, side: int, policy: Policy, among: Ties | None = None
) -> Round[Vector]:
    """Return the last round of policy iteration just to one side of a discount."""
    return last_round(_beside(table, point, side, among), policy)


def _advantages(table: CompiledTable, last: Round[Vector]) -> dict[tuple[int, int], fmpz_poly]:
    """Return a positive multiple of Q - V for each state and action that is not among the best."""
    (numerators, denominator), advantages = last.values, {}
    for state, choices in enumerate(table.choices):
        if worse := [action for action in range(len(choices)) if action not in last.ties[state]]:
            value = numerators[state] * table.scales[state]
            scores = lookahead([choices[action] for action in worse], numerators, _X, denominator)
            advantages.update({(state, action): score - value for action, score in zip(worse, scores, strict=True)})
    return advantages


def walk_discounts(
    table: CompiledTable, low: Algebraic, high: Algebraic, start: Policy
) -> Iterator[tuple[Span, Policy, Ties]]:
    """Yield the open intervals and the breakpoints between two discounts, from left to right.

    Each comes with a policy whose closed forms hold there, and with its optimal actions.
    """
    last = optimal_beside(table, low, 1, start)
    for number in count(1):
        found = first_root(_advantages(table, last), DISCOUNT, low, high)
        yield Span(DISCOUNT, low, found[0] if found else high), last.policy, last.ties
        if not found:
            return
        low, vanishing = found
        ties = dict(last.ties)
        for state, action in vanishing:
            ties[state] = sorted([*ties[state], action])
        yield Span.point(low), last.policy, ties
        announce(f"breakpoint {number:,}, at γ = {low.decimal(4)}")
        beyond = _beside(table, low, 1, ties)
        last = last_round(beyond, improved(last.policy, beyond.greedy(last.policy, last.values)))
