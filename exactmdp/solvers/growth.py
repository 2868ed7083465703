"""Exact numbers grow with every step. A run that would outgrow the limits is refused early, from how it starts."""

from collections.abc import Iterable
from typing import Any

from flint import fmpq, fmpq_poly

from exactmdp.arithmetic.algebraic.piecewise import Piecewise
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.errors import LimitError

MAX_DIGITS_KEPT = 500_000_000  # of all steps together, where each is kept
MAX_DIGITS_SWEPT = 50_000_000_000  # of all sweeps together, of which only a few are kept
MAX_DIGITS_IN_SWEEP = 30_000_000
_OVERHEAD = 50  # digits that take as much room as the object that holds a number
RECORD = 10_000  # likewise for the record of a step, with its tables
# Growth says little in the first steps, where the process may be about to end, and while the numbers are short.
_FIRST_STEPS, _FIRST_DIGITS = 64, 2_000_000


def digits(numbers: Iterable[Any]) -> int:
    """Return roughly how many digits it takes to hold these numbers."""
    total = 0
    for number in numbers:
        if isinstance(number, Piecewise):
            total += digits(number.parts)
        elif isinstance(number, fmpq_poly):
            total += digits([*number.numer().coeffs(), number.denom()])
        elif isinstance(number, RationalFunction):
            total += digits([*number.top.coeffs(), *number.bottom.coeffs()])
        elif isinstance(number, fmpq):
            total += _OVERHEAD + (number.p.bit_length() + number.q.bit_length()) * 3 // 10
        else:
            total += _OVERHEAD + number.bit_length() * 3 // 10
    return total


def check_listing(count: int, last: Iterable[Any]) -> None:
    """Refuse to write out every sweep of a run that is too long for it, judging by the numerators of the last."""
    # On average a sweep is half as long as the last, but each value has a denominator too.
    if (needed := count * (digits(last) + RECORD)) > MAX_DIGITS_KEPT:
        raise LimitError(
            f"listing all {count:,} steps would take about {needed:,} digits, and the limit is {MAX_DIGITS_KEPT:,}. "
            "Ask for fewer, or leave out --json and --full."
        )


class Growth:
    """Watches the size of each step of a run, at steps 32, 64, 128 and so on."""

    def __init__(self, what: str, most: int = MAX_DIGITS_KEPT, most_in_one: int = MAX_DIGITS_KEPT) -> None:
        self._what, self._most, self._most_in_one = what, most, most_in_one
        self._sizes: dict[int, int] = {}

    def check(self, step: int, last: int, numbers: Iterable[Any], extra: int = 0) -> None:
        """Refuse if the run, growing on as it has done lately, would pass a limit by its `last` step.

        `extra` is the room that a step takes besides its numbers.
        """
        if 2 * step < _FIRST_STEPS or step.bit_count() > 1:
            return
        size = self._sizes[step] = digits(numbers) + extra
        if step // 2 not in self._sizes or size * step < _FIRST_DIGITS:
            return
        final = size + max(0, size - self._sizes[step // 2]) * (last - step) // (step // 2)
        total = size * step // 2 + (size + final) * (last - step) // 2
        for needed, limit, where in (total, self._most, "in all"), (final, self._most_in_one, "at once"):
            if needed > limit:
                raise LimitError(
                    f"{last:,} {self._what} would take about {needed:,} digits {where}, since exact numbers grow at "
                    f"every step. The limit is {limit:,}. Ask for fewer, or for the long run."
                )
