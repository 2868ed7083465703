"""A policy's value around γ = 1: V = gain/(1 - γ) + bias + c₁(1 - γ) + c₂(1 - γ)² + …

Putting this into V = r + γPV gives (I - P)cₙ = [n = 0]·r - P·cₙ₋₁, where c₋₁ is the gain and c₀ the bias. On a
recurrent class that fixes cₙ up to a constant, and the next equation makes its stationary mean 0.

Reference: Puterman, Markov Decision Processes, sections 8.2 and 10.1.
"""

from collections.abc import Iterable
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Vector, quotient
from exactmdp.bellman import lookahead
from exactmdp.model.graph import policy_successors, recurrent_classes
from exactmdp.model.table import Choice, CompiledTable, Policy
from exactmdp.solvers.evaluation import Known, process_values
from exactmdp.solvers.long_run.visits import stationary

GAIN, BIAS = -1, 0


def class_gain(table: CompiledTable, policy: Policy, shares: Known) -> FieldElement:
    """Return the mean reward under the stationary distribution of a class."""
    rewards = {s: quotient(table.choices[s][policy[s]].reward, table.scales[s]) for s in shares}
    return sum((share * rewards[s] for s, share in shares.items()), fmpq())


class Series:
    """The terms for a policy on a set of states, each computed when it is first asked for.

    Outside the set, states have the given `gains` and `biases`, and their further terms count as 0.
    """

    def __init__(self, table: CompiledTable, policy: Policy, gains: Known, biases: Known) -> None:
        self._table, self._policy = table, policy
        self._outside = {GAIN: {state: gains.get(state, 0) for state in biases}, BIAS: biases}
        self._terms: dict[int, Vector] = {}
        self.classes = recurrent_classes(policy_successors(table, policy))
        # A class without rewards is worth 0 in every term, whatever its probabilities are.
        self.paying = [c for c in self.classes if any(table.choices[s][policy[s]].reward for s in c)]
        self.gainless = not self.paying and not any(self._outside[GAIN].values())

    @cached_property
    def distributions(self) -> list[dict[int, FieldElement]]:
        """The stationary distribution of each class that pays."""
        return [stationary(self._table, {s: self._policy[s] for s in members}) for members in self.paying]

    def term(self, level: int) -> Vector:
        """Return the coefficient of (1 - γ)^level."""
        if level not in self._terms:
            known = dict(self._outside.get(level) or dict.fromkeys(self._outside[BIAS], 0))
            known.update((state, 0) for members in self.classes for state in members)
            for shares in self.distributions:
                known.update(self._on_class(shares, level))
            transient = [state for state in self._policy if state not in known]
            self._terms[level] = self._solve(transient, known, level)
        return self._terms[level]

    def _solve(self, states: Iterable[int], known: Known, level: int) -> Vector:
        """Solve a term's equation on some states: it is a Bellman system, with [n = 0]·r - P·cₙ₋₁ as its rewards."""
        chosen = {state: self._table.choices[state][self._policy[state]] for state in states}
        if level == GAIN:
            chosen = {state: Choice(0, targets, weights) for state, (_, targets, weights) in chosen.items()}
        elif level > BIAS or not self.gainless:
            numerators, denominator = self.term(level - 1)
            totals = lookahead(list(chosen.values()), numerators, -1, denominator if level == BIAS else 0)
            chosen = {
                state: Choice(quotient(total, denominator), targets, weights)
                for (state, (_, targets, weights)), total in zip(chosen.items(), totals, strict=True)
            }
        return process_values(self._table, chosen, 1, known)

    def _on_class(self, shares: Known, level: int) -> dict[int, FieldElement]:
        """Return a term on a recurrent class: solve with one state at 0, then make the stationary mean 0."""
        if level == GAIN:
            return dict.fromkeys(shares, class_gain(self._table, self._policy, shares))
        first, *others = shares
        relative = self._solve(others, {first: 0}, level).entries(shares)
        mean = sum(shares[state] * relative[state] for state in shares)
        return {state: value - mean for state, value in relative.items()}
