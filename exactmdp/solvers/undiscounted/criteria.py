"""The criteria of policy iteration at γ = 1, where actions are compared as they would be for all γ just below 1.

That is by gain, then by bias, then by later terms of the series. Each switch is a strict improvement there, so no
policy is met twice.

Reference: Miller and Veinott, "Discrete dynamic programming with a small interest rate", 1969.
"""

from dataclasses import dataclass
from functools import cache

from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.bellman import Bellman, MoveSums, lookahead
from exactmdp.model.graph import staying_actions
from exactmdp.model.table import CompiledTable, Policy, Ties
from exactmdp.solvers.evaluation import Known
from exactmdp.solvers.policy_iteration import Criterion, improved
from exactmdp.solvers.undiscounted.laurent import BIAS, GAIN, Series


@dataclass
class GainAndBias(Criterion[Series]):
    """The best gain, and with that the best bias, on a set of states that leads to the given `gains` and `biases`."""

    table: CompiledTable
    gains: Known
    biases: Known
    order: Order = RATIONAL

    def evaluate(self, policy: Policy) -> Series:
        return Series(self.table, policy, self.gains, self.biases)

    def greedy(self, policy: Policy, values: Series) -> Ties:
        if values.gainless:
            bellman, bias = Bellman(self.table, 1, self.order), values.term(BIAS)
            return {state: bellman.greedy(bias, state, action) for state, action in policy.items()}
        ties: Ties = {state: range(len(self.table.choices[state])) for state in policy}
        for level in GAIN, BIAS:
            ties = _narrowed(self.table, policy, values, level, ties, self.order)
        return ties

    def break_tie(self, policy: Policy, values: Series, best: Ties) -> Policy:
        """Tied actions can still raise the bias, by staying for ever where it is negative. The next term tells."""
        bias = values.term(BIAS).numerators
        if not _has_ties(best) or not any(self.order.sign(bias[state]) < 0 for state in policy):
            return policy
        staying = staying_ties(self.table, best)
        options: Ties = {state: sorted({policy[state], *actions}) for state, actions in staying.items()}
        return improved(policy, best | _narrowed(self.table, policy, values, BIAS + 1, options, self.order))


@dataclass
class LaterTerms(Criterion[Series]):
    """The best terms after the bias, up to the `last`, among `allowed` actions that tie in gain and bias."""

    table: CompiledTable
    allowed: Ties
    last: int

    def evaluate(self, policy: Policy) -> Series:
        return Series(self.table, policy, {}, self.table.terminal_values())

    def greedy(self, policy: Policy, values: Series) -> Ties:
        ties = self.allowed
        for level in range(BIAS + 1, self.last + 1):
            if undecided(self.table, ties) and all(policy[state] in actions for state, actions in ties.items()):
                ties = _narrowed(self.table, policy, values, level, ties, RATIONAL)
        return ties


def undecided(table: CompiledTable, ties: Ties) -> bool:
    """Tell whether some tied actions are more than copies of each other."""

    def effect(state: int, action: int) -> object:
        reward, targets, weights = table.choices[state][action]
        return reward, frozenset(zip(targets, weights, strict=True))

    return any(len({effect(state, a) for a in tied}) > 1 for state, tied in ties.items() if len(tied) > 1)


def _has_ties(ties: Ties) -> bool:
    return any(len(actions) > 1 for actions in ties.values())


def staying_ties(table: CompiledTable, ties: Ties) -> Ties:
    """Return the tied actions with which the process can stay among these states for ever; none if nothing ties."""
    return staying_actions(table, ties) if _has_ties(ties) else {}


def _narrowed(table: CompiledTable, policy: Policy, series: Series, level: int, ties: Ties, order: Order) -> Ties:
    """Keep the actions whose Q has the greatest term at `level`, which is [n = 0]·r + P·cₙ - P·cₙ₋₁."""
    result, sums = dict(ties), cache(lambda term: MoveSums(series.term(term).numerators))
    for state, actions in ties.items():
        if len(actions) == 1:
            continue
        choices = [table.choices[state][action] for action in actions]
        numerators, denominator = series.term(level)
        scores = lookahead(choices, numerators, 1, denominator if level == BIAS else 0, sums(level))
        if level > BIAS:  # at BIAS, P·c₋₁ is tied already
            earlier = series.term(level - 1)
            previous = lookahead(choices, earlier.numerators, denominator, 0, sums(level - 1))
            scores = [score * earlier.denominator - term for score, term in zip(scores, previous, strict=True)]
        likely = actions.index(policy[state]) if policy[state] in actions else 0
        result[state] = [actions[k] for k in order.best(scores, likely)]
    return result
