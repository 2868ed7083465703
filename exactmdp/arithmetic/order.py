"""How two values are compared. One policy iteration serves every criterion, given the right order."""

from collections.abc import Sequence
from typing import Any

from exactmdp.arithmetic.algebraic.descartes import sign

_ONLY = (0,)


class Order:
    """The order of the rational numbers."""

    def sign(self, number: Any) -> int:
        return sign(number)

    def best(self, scores: Sequence[Any], likely: int = 0) -> Sequence[int]:
        """Return the positions of the greatest scores. `likely` is a guess at one of them, which may save work."""
        if len(scores) == 1:
            return _ONLY
        top = max(scores)
        return [position for position, score in enumerate(scores) if score == top]


RATIONAL = Order()
