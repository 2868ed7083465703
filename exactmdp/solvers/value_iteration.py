"""Value iteration in exact fractions: Vₖ = TVₖ₋₁, where T backs up every state (bellman.py)."""

from collections.abc import Iterator

from flint import fmpq

from exactmdp.arithmetic.vector import Vector, distance
from exactmdp.bellman import Bellman


def iterates(bellman: Bellman, values: Vector) -> Iterator[Vector]:
    """Yield V₀, V₁, V₂, … A sweep sets V(s) to its backup, maxₐ (r + γPV), in every state. A `History` keeps them."""
    while True:
        yield values
        values = bellman.sweep(values)


def error_bound(old: Vector, new: Vector, discount: fmpq) -> fmpq:
    """Bound the distance from new = T·old to V*. Below γ = 1, T is a contraction with the factor γ."""
    return discount / (1 - discount) * distance(old, new)
