"""Policy iteration: evaluate a policy, make it greedy against its own values, and repeat until it stays the same.

This is the only such loop. A criterion says what "value" and "best" mean, so the loop serves discounted and average
reward, and formulas in a symbol. The public `policy_iteration`, which keeps every round, is in policy_steps.py.

Reference: Howard, Dynamic Programming and Markov Processes; Puterman, Markov Decision Processes, section 6.4.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.model.table import Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import Known, policy_values

V = TypeVar("V")  # what a criterion finds when it evaluates a policy
V_co = TypeVar("V_co", covariant=True)


def rounds(criterion: "Criterion[V]", policy: Policy) -> Iterator["Round[V]"]:
    """Yield each policy that is visited. Every change is a strict improvement, so the last policy is optimal."""
    while True:
        values = criterion.evaluate(policy)
        best = criterion.greedy(policy, values)
        yield Round(policy, values, best)
        better = improved(policy, best)
        if better == policy:
            better = criterion.break_tie(policy, values, best)  # changes nothing below γ = 1
        if better == policy:
            return
        policy = better


def improved(policy: Policy, best: Ties) -> Policy:
    """Keep each action that is among the best, and else take the first of them."""
    return {state: action if action in best[state] else best[state][0] for state, action in policy.items()}


class Criterion(Protocol[V]):
    """How policies are judged."""

    def evaluate(self, policy: Policy) -> V:
        """Return the values of a policy, by solving its Bellman system (evaluation.py)."""

    def greedy(self, policy: Policy, values: V) -> Ties:
        """Return the best actions of each of the policy's states, by a lookahead on its values (bellman.py)."""

    def break_tie(self, policy: Policy, values: V, best: Ties) -> Policy:
        """Return a better policy than one whose actions are all among the best, or the same one if there is none."""
        return policy


@dataclass
class Discounted(Criterion[Vector]):
    """Expected discounted reward, on a set of states that leads to the values `outside`."""

    bellman: Bellman
    outside: Known
    allowed: Ties = field(default_factory=dict)  # for the states in which only some actions compete

    def evaluate(self, policy: Policy) -> Vector:
        return policy_values(self.bellman, policy, self.outside)

    def greedy(self, policy: Policy, values: Vector) -> Ties:
        among = self.allowed or self.bellman.contenders(values, policy)
        return {s: self.bellman.greedy(values, s, action, among.get(s)) for s, action in policy.items()}


@dataclass(frozen=True)
class Round(Generic[V_co]):
    """A policy, its values, and the actions that are best against those values."""

    policy: Policy
    values: V_co
    ties: Ties


def last_round(criterion: Criterion[V], policy: Policy) -> Round[V]:
    """Run policy iteration to its end."""
    for current in rounds(criterion, policy):
        if switches := sum(action not in current.ties[state] for state, action in current.policy.items()):
            announce(f"improving the policy in {switches:,} states")
    return current
