"""How long closed forms will be, known before they are found."""

from collections.abc import Sequence
from math import log10

from exactmdp.arithmetic.symbols import DISCOUNT, give_numbers
from exactmdp.errors import LimitError

MAX_FORMULA_DIGITS = 1_000_000_000


def check_closed_forms(scales: Sequence[int]) -> None:
    """Refuse closed forms in γ that would be too long, for states that all reach each other and have these scales.

    Each of n states has up to n coefficients, and each of those is about as long as the product of the scales.
    """
    if (needed := len(scales) ** 2 * int(sum(map(log10, scales)))) > MAX_FORMULA_DIGITS:
        raise LimitError(
            f"the closed forms of {len(scales):,} states that all reach each other would take about {needed:,} "
            f"digits, and the limit is {MAX_FORMULA_DIGITS:,}. {give_numbers([DISCOUNT])}"
        )
