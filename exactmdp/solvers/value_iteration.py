"""Value iteration: Vₖ = TVₖ₋₁, where T backs up every state, (TV)(s) = maxₐ [r(s, a) + γ Σ P(s′ | s, a) V(s′)].

This is the only such loop. With one action in each state it is iterative policy evaluation, and run k times it is
backward induction over k decisions. The public `value_iteration`, which keeps every sweep, is in value_steps.py.

Reference: Sutton and Barto, Reinforcement Learning, section 4.4; Puterman, Markov Decision Processes, section 6.3.
"""

from collections.abc import Iterator

from flint import fmpq

from exactmdp.arithmetic.vector import Vector, distance
from exactmdp.bellman import Bellman


def iterates(bellman: Bellman, values: Vector) -> Iterator[Vector]:
    """Yield V₀, V₁, V₂, … without end."""
    while True:
        yield values
        values = sweep(bellman, values)


def sweep(bellman: Bellman, old: Vector) -> Vector:
    """Back up every state once. In place, a backup reads the new values of the states before it."""
    new = bellman.begin_sweep(old)
    seen = new if bellman.in_place else old
    for state in bellman.sequence:
        new.numerators[state] = bellman.backup(seen, state)
    return bellman.end_sweep(new)


def error_bound(old: Vector, new: Vector, discount: fmpq) -> fmpq:
    """Bound the distance from new = T·old to V*. Below γ = 1, T is a contraction with the factor γ."""
    return discount / (1 - discount) * distance(old, new)
