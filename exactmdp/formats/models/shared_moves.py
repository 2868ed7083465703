"""Long rows of doubles that several actions share. Each is turned into exact numbers just once."""

from collections.abc import Sequence
from functools import cache
from math import gcd, lcm

import numpy as np

from exactmdp.arithmetic.rational import from_float
from exactmdp.formats.models.labelled_array import Line
from exactmdp.model.distributions import Adjustment, adjusted
from exactmdp.model.labels import Label
from exactmdp.model.table import SharedMove

_SHORTEST = 16  # entries of a row that is worth sharing


class SharedMoves:
    """Reads rows as a model would: each double by `from_float`, then divided by the sum if that is called for."""

    def __init__(self, states: Sequence[Label], rescale: bool) -> None:
        self._states, self._rescale, self._exact = states, rescale, cache(from_float)
        self._moves: dict[tuple[tuple[int, ...], bytes], SharedMove | None] = {}

    def of(self, line: Line) -> SharedMove | None:
        """Return the move of a row of P; or None if it is short, or if the model must judge its entries one by one."""
        if len(line.places) < _SHORTEST or line.values.dtype != np.float64:
            return None
        if (key := (tuple(line.places), line.values.tobytes())) not in self._moves:
            doubles = line.values.astype(float)
            self._moves[key] = self._move(line) if ((doubles > 0) & (doubles <= 1)).all() else None
        return self._moves[key]

    def _move(self, line: Line) -> SharedMove | None:
        shares, adjustment = list(map(self._exact, line.values.tolist())), Adjustment()
        if not self._rescale and sum(shares) != 1:
            if (found := adjusted(shares)) is None:
                return None
            shares, adjustment = found
        whole = lcm(*{share.denominator for share in shares})
        weights = [share.numerator * (whole // share.denominator) for share in shares]
        common = gcd(*weights)
        targets = tuple(map(self._states.__getitem__, line.places))
        return SharedMove(targets, tuple(weight // common for weight in weights), adjustment)
