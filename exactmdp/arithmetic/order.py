"""How two values are compared. One policy iteration serves every criterion, given the right order."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from exactmdp.arithmetic.algebraic.descartes import sign

Score = TypeVar("Score")


def all_best(scores: Sequence[Score], compare: Callable[[Score, Score], int], likely: int = 0) -> list[int]:
    """Return the positions of the greatest scores, where `compare(a, b)` is the sign of a - b.

    `likely` is a guess at one of the positions. If it is right, each other score is compared only once.

    >>> all_best(["a", "bb", "cc"], lambda a, b: sign(len(a) - len(b)))
    [1, 2]
    """
    while True:
        signs = [0 if k == likely else compare(score, scores[likely]) for k, score in enumerate(scores)]
        if 1 not in signs:
            return [position for position, difference in enumerate(signs) if not difference]
        for position, difference in enumerate(signs):
            if difference > 0 and compare(scores[position], scores[likely]) > 0:
                likely = position


class Order:
    """The order of the rational numbers. A subclass orders formulas, and so has its own `sign` and `best`."""

    def sign(self, number: Any) -> int:
        return sign(number)

    def best(self, scores: Sequence[Any], likely: int = 0) -> Sequence[int]:
        """Do what `all_best` does, more quickly, for scores that Python can compare by itself."""
        if len(scores) == 1:
            return (0,)
        top = max(scores)
        return [position for position, score in enumerate(scores) if score == top]


RATIONAL = Order()
