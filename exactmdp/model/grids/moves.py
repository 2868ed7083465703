"""Where a move on a grid ends, given the walls and the wind."""

from collections.abc import Container
from typing import NamedTuple, TypeAlias

from exactmdp.model.grids.drawing import Place, ThinWall

Offset: TypeAlias = tuple[int, int]
"""A number of cells down, and a number to the right."""

STRAIGHT = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
DIAGONAL = {"up-left": (-1, -1), "up-right": (-1, 1), "down-left": (1, -1), "down-right": (1, 1)}
MOVES = STRAIGHT | DIAGONAL | {"stay": (0, 0)}

SIDES = {
    (-down, -right): "from " + move.replace("up", "above").replace("down", "below")
    for move, (down, right) in (STRAIGHT | DIAGONAL).items()
}
"""The side from which each step enters a cell."""


class Landing(NamedTuple):
    """Where a move ends, the step that led there if it left its cell, and whether a wall or the edge was in the way."""

    place: Place
    last_step: Offset | None
    bumped: bool


class Board(NamedTuple):
    """The cells that are no walls, and the thin walls between them."""

    cells: Container[Place]
    walls: Container[ThinWall]

    def step(self, place: Place, step: Offset) -> Landing:
        """Go to a neighbour, or else stay put. Thin walls stop a diagonal step if they bar both ways round."""
        target = place[0] + step[0], place[1] + step[1]
        if target == place:
            return Landing(place, None, False)
        if target not in self.cells or (self.walls and self._barred(place, target)):
            return Landing(place, None, True)
        return Landing(target, step, False)

    def _barred(self, one: Place, other: Place) -> bool:
        if one[0] == other[0] or one[1] == other[1]:
            return (min(one, other), max(one, other)) in self.walls
        corners = (one[0], other[1]), (other[0], one[1])
        return all(self._barred(one, corner) or self._barred(corner, other) for corner in corners)

    def drift(self, place: Place, total: Offset, sideways_first: bool) -> Landing:
        """Make the sum of a move and the wind, along one axis and then the other, each as far as it is free.

        >>> board = Board({(row, column) for row in range(3) for column in range(3)}, ())
        >>> board.drift((1, 0), (-2, 1), sideways_first=True)
        Landing(place=(0, 1), last_step=(-1, 0), bumped=True)
        """
        down, right = total
        legs = [((0, 1 if right > 0 else -1), abs(right)), ((1 if down > 0 else -1, 0), abs(down))]
        last_step, bumped = None, False
        for step, count in legs if sideways_first else legs[::-1]:
            for _ in range(count):
                place, made, blocked = self.step(place, step)
                if blocked:
                    bumped = True
                    break
                last_step = made
        return Landing(place, last_step, bumped)
