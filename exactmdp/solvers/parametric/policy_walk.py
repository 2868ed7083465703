"""Following the optimal policy along one symbol, where every policy's values are continuous.

An advantage, Q - V, is held as a polynomial with the same sign, so comparing actions needs no gcd. The next breakpoint
is the first root of any advantage. The actions that are optimal there are those whose advantage vanishes, and only
they can be optimal just beyond it. A switch changes only the values of the states that can reach it, so all other
advantages are kept, with what is known of their roots.
"""

from collections.abc import Callable, Iterator
from itertools import count

from flint import fmpz_poly

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.model.graph import all_successors, reachable, staying_actions
from exactmdp.model.table import CompiledTable, Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.parametric.advantages import Advantages, DiscountAdvantages, SymbolAdvantages
from exactmdp.solvers.policy_iteration import Criterion, Round, improved, last_round
from exactmdp.solvers.undiscounted.unending import every_action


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
        suspects |= {(s, a): each for s in renewed for a, each in enumerate(last.values[s]) if each.degree() > 0}
        found = first_root(suspects, symbol, low, span.high, discard=suspects.pop)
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
        self._table = table
        only_discount = table.rational and discount == GAMMA
        self._source = DiscountAdvantages(table) if only_discount else SymbolAdvantages(table, discount, order)
        self._predecessors: dict[int, list[int]] = {state: [] for state in range(table.size)}
        for state, targets in all_successors(table).items():
            for target in targets:
                self._predecessors[target].append(state)
        self._policy: Policy = {}
        self._advantages: Advantages = {}
        self._renewed: set[int] = set()

    def evaluate(self, policy: Policy) -> Advantages:
        def leading_to(target: int) -> list[int]:
            return [s for s in self._predecessors[target] if target in self._table.choices[s][policy[s]].targets]

        switched = [state for state, _ in policy.items() - self._policy.items()]
        if not switched:
            return self._advantages
        changed = set(reachable(switched, leading_to))
        affected = changed.union(*map(self._predecessors.__getitem__, changed))
        self._policy = policy
        self._advantages = self._advantages | self._source.advantages(policy, changed, affected, self.order)
        self._renewed |= affected
        return self._advantages

    def greedy(self, policy: Policy, values: Advantages) -> Ties:
        """Only the signs of the advantages are to be trusted. That is enough: any positive one improves the policy."""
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
