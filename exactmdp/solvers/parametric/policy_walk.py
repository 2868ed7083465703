"""Following the optimal policy along one symbol, where every policy's values are continuous.

An advantage, Q - V, is held as a polynomial with the same sign, so comparing actions needs no gcd. The next breakpoint
is the first root of any advantage. The actions that are optimal there are those whose advantage vanishes, and only
they can be optimal just beyond it. A switch changes only the values of the states that can reach it, so all other
advantages are kept, with what is known of their roots.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count, islice

from flint import fmpz_poly

from exactmdp.arithmetic.algebraic.first_root import first_root, may_vanish
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman, lookahead
from exactmdp.model.graph import all_successors, components, reachable, staying_actions
from exactmdp.model.table import Choice, CompiledTable, Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import closed_forms, policy_values
from exactmdp.solvers.policy_iteration import Criterion, Round, improved, last_round
from exactmdp.solvers.undiscounted.unending import every_action

Advantages = dict[int, list[fmpz_poly]]
"""For each state, a positive multiple of each action's Q - V."""


def is_continuous(table: CompiledTable, discount: FieldElement, span: Span) -> bool:
    """Tell whether, all through the inside of a span, the discount is below 1 or else every policy surely ends."""
    if discount != 1:
        positive = {1 - discount}
    elif staying_actions(table, every_action(table)):
        return False
    else:
        positive = {weight for choices in table.choices for choice in choices for weight in choice.weights}
    tops = {x: x.dense()[0] for x in positive if isinstance(x, RationalFunction)}
    return first_root(tops, span.symbol, span.low, span.high) is None


def walk_policies(
    table: CompiledTable, discount: FieldElement, span: Span, guess: Callable[[Span], Policy]
) -> Iterator[tuple[Span, Policy, Ties]]:
    """Yield the open intervals and the breakpoints inside a span, from left to right.

    Each comes with a policy whose closed forms hold there, and with its optimal actions. `guess` gives a policy
    that is likely to be optimal at the start of a span.
    """
    low, symbol = span.low, span.symbol
    criterion = _ByAdvantage(table, discount, Near(low, 1), every_action(table))
    last = last_round(criterion, guess(span))
    suspects: dict[tuple[int, int], fmpz_poly] = {}  # the advantages that may have a root ahead
    for number in count(1):
        renewed = criterion.take_renewed()
        suspects = {pair: advantage for pair, advantage in suspects.items() if pair[0] not in renewed}
        advantages = {(s, a): advantage for s in renewed for a, advantage in enumerate(last.values[s])}
        suspects |= may_vanish(advantages, low, span.high)
        found = first_root(suspects, symbol, low, span.high)
        yield Span(symbol, low, found[0] if found else span.high), last.policy, last.ties
        if not found:
            return
        low, vanishing = found
        ties = dict(last.ties)
        for state, action in vanishing:
            ties[state] = sorted([*ties[state], action])
        yield Span.point(low), last.policy, ties
        announce(f"breakpoint {number:,}, at {shown_name(symbol)} = {low.decimal(4)}")
        criterion.order, criterion.allowed = Near(low, 1), ties
        # Where nearly everything ties, the old policy says little about the new one.
        start = improved(guess(Span(symbol, low, span.high)), ties) if len(vanishing) > len(ties) else last.policy
        last = last_round(criterion, start)


def optimal_beside(table: CompiledTable, point: Algebraic, side: int, policy: Policy, among: Ties) -> Round[Advantages]:
    """Return the last round of policy iteration just to one side of a discount, with only some actions."""
    return last_round(_ByAdvantage(table, GAMMA, Near(point, side), among), policy)


class _ByAdvantage(Criterion[Advantages]):
    """Judges the `allowed` actions by their advantages. It recomputes only what differs from the policy before."""

    def __init__(self, table: CompiledTable, discount: FieldElement, order: Near, allowed: Ties) -> None:
        self.order, self.allowed = order, allowed
        self._table, self._discount = table, discount
        self._choices = table.choices if table.rational else list(map(self._cleared, table.choices))
        self._successors = all_successors(table)
        self._sources: dict[int, list[int]] = {state: [] for state in range(table.size)}
        for state, targets in self._successors.items():
            for target in targets:
                self._sources[target].append(state)
        self._policy: Policy = {}
        self._values = table.terminal_values()
        self._advantages: Advantages = {}
        self._renewed: set[int] = set()

    def evaluate(self, policy: Policy) -> Advantages:
        def leading_to(target: int) -> list[int]:
            return [s for s in self._sources[target] if target in self._table.choices[s][policy[s]].targets]

        switched = [state for state, _ in policy.items() - self._policy.items()]
        if not switched:
            return self._advantages
        changed = set(reachable(switched, leading_to))
        affected = changed.union(*map(self._sources.__getitem__, changed))
        read = set[int]().union(*map(self._successors.__getitem__, affected))
        numerators, denominator = self._values_of(read, policy, changed)
        (top,), bottom = self._over_one_denominator([self._discount])
        self._policy, self._advantages, unit = policy, dict(self._advantages), bottom * denominator
        for state in affected:
            scores = lookahead(self._choices[state], numerators, top, unit)
            self._advantages[state] = [score - scores[policy[state]] for score in scores]
        self._renewed |= affected
        return self._advantages

    def greedy(self, policy: Policy, values: Advantages) -> Ties:
        ties = dict(self.allowed)
        for state, actions in self.allowed.items():
            if len(actions) > 1:
                best = self.order.best([values[state][a] for a in actions], actions.index(policy[state]))
                ties[state] = [actions[k] for k in best]
        return ties

    def take_renewed(self) -> set[int]:
        """Return the states whose advantages have been computed since the last call."""
        renewed, self._renewed = self._renewed, set()
        return renewed

    def _values_of(self, states: Collection[int], policy: Policy, changed: Collection[int]) -> Vector:
        """Return the values of some states, as polynomials over one denominator."""
        table = self._table

        def successors(state: int) -> Sequence[int]:
            return table.choices[state][policy[state]].targets if state in policy else ()

        if table.rational and self._discount == GAMMA:  # with no gcds, it is quicker to start afresh
            return closed_forms(table, {s: policy[s] for s in reachable(states, successors) if s in policy})
        bellman = Bellman(table, self._discount)
        for members in components({state: successors(state) for state in changed}):
            outside = {t: self._values[t] for state in members for t in successors(state) if t not in members}
            self._values |= policy_values(bellman, {s: policy[s] for s in members}, outside).entries(members)
        numerators, denominator = self._over_one_denominator([self._values[state] for state in states])
        return Vector(dict(zip(states, numerators, strict=True)), denominator)

    def _cleared(self, choices: Sequence[Choice]) -> tuple[Choice, ...]:
        """Multiply a state's rewards and probabilities by a positive factor that makes them all polynomials."""
        numbers = iter(self._over_one_denominator([x for c in choices for x in (c.reward, *c.weights)]).numerators)
        return tuple(Choice(next(numbers), c.targets, tuple(islice(numbers, len(c.targets)))) for c in choices)

    def _over_one_denominator(self, numbers: Sequence[int | FieldElement]) -> Vector:
        """Return polynomials over their least denominator. It has no root in the span, and so keeps its sign."""
        fractions, common = list(map(_dense, numbers)), fmpz_poly(1)
        for _, bottom in fractions:
            if bottom != common:
                common *= bottom / common.gcd(bottom)
        common *= self.order.sign(common)
        return Vector([top if bottom == common else top * (common / bottom) for top, bottom in fractions], common)


def _dense(number: int | FieldElement) -> tuple[fmpz_poly, fmpz_poly]:
    if isinstance(number, RationalFunction):
        return number.dense()
    return fmpz_poly([number.numerator]), fmpz_poly([number.denominator])
