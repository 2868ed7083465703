"""Probabilities that do not sum to 1: when that is only rounding, and what they then stand for."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeVar

from exactmdp.arithmetic.rational import magnitude
from exactmdp.arithmetic.scalars import Scalar, scalar

DOUBLE_NOISE = Fraction(1, 2**50)
"""How far a probability may be off after a few steps with doubles, or when written with 15 digits."""

SINGLE_NOISE = Fraction(1, 2**22)
"""The same for NumPy's float32."""

SIMPLE = 10**6  # the largest denominator that we recognise in a double

_Outcome = TypeVar("_Outcome")

Padded = Mapping[Scalar, Fraction]
"""For each number that was typed with zeros at the end, the place value of its last digit: 1/1000 for 0.330."""


class Adjustment(NamedTuple):
    """How many distributions were made to sum to 1, and the most by which one of them was off."""

    distributions: int = 0
    largest_miss: Fraction = Fraction(0)

    def joined(self, other: "Adjustment") -> "Adjustment":
        return Adjustment(self.distributions + other.distributions, max(self.largest_miss, other.largest_miss))


class _Marked(Fraction):
    """A probability that remembers how its distribution was adjusted, so that a result can report it."""

    adjustment = Adjustment()

    def __repr__(self) -> str:
        return repr(Fraction(self))


_NO_ADJUSTMENT = Adjustment()


def adjustment_of(number: object) -> Adjustment:
    """Return the record that `as_distribution` left on one of the shares that it changed."""
    return number.adjustment if type(number) is _Marked else _NO_ADJUSTMENT


def by_outcome(shares: Iterable[tuple[_Outcome, Scalar]]) -> dict[_Outcome, Scalar]:
    """Add up the probabilities of equal outcomes, and leave out those that cannot happen."""
    totals: dict[_Outcome, Scalar] = {}
    for outcome, p in shares:
        totals[outcome] = scalar(totals.get(outcome, 0) + p)
    return {outcome: p for outcome, p in totals.items() if p}


def noise_of(*numbers: object) -> Fraction:
    """Return how far a probability may be off, for the types in which the numbers were given."""
    single = any(getattr(number, "dtype", None) == "float32" for number in numbers)
    return SINGLE_NOISE if single else DOUBLE_NOISE


def last_digit(number: Fraction) -> Fraction | None:
    """Return the place value of the last digit of a decimal, or None if the number needs more than 400 places.

    >>> last_digit(Fraction("0.125")), last_digit(Fraction(1, 3))
    (Fraction(1, 1000), None)
    """
    return _last_place(number.denominator)


@lru_cache(maxsize=4096)
def _last_place(denominator: int) -> Fraction | None:
    if 10**400 % denominator:
        return None
    return next(Fraction(1, 10**places) for places in range(401) if 10**places % denominator == 0)


def _may_be_double(number: Fraction) -> bool:
    """Tell whether a number could be a double that was printed as a decimal. If not, its error is no noise."""
    if number.denominator <= SIMPLE or (10**17 % number.denominator == 0 and abs(number) < 1):
        return True
    unit = last_digit(number)
    if unit is None:
        return False
    return unit >= Fraction(10) ** (magnitude(number) - 16) or abs(number - Fraction(float(number))) <= unit / 2


def adjusted(
    probabilities: Sequence[Scalar], rounding: Fraction = Fraction(0), noise: Fraction = DOUBLE_NOISE
) -> tuple[list[Fraction], Adjustment] | None:
    """Return the distribution that probabilities stand for, if they miss being one only by `noise` or `rounding`.

    That is the simple fractions within the noise, if those sum to 1; else each probability divided by the sum.
    There is no result for probabilities that are a distribution as they stand, or that are too far from one.

    >>> adjusted([Fraction("0.1666666666666667"), Fraction("0.8333333333333334")])[0]
    [Fraction(1, 6), Fraction(5, 6)]
    >>> adjusted([Fraction("0.333"), Fraction("0.666")]) is None
    True
    """
    numbers = [p for p in probabilities if isinstance(p, Fraction) and -noise <= p <= 2]
    if len(numbers) < len(probabilities):
        return None
    shares = [max(p, Fraction(0)) for p in numbers]  # 1 - 0.9 - 0.1 is negative in doubles
    total = sum(shares, Fraction(0))
    miss = max(abs(total - 1), -min(numbers, default=total))
    allowed = rounding + (noise * sum(map(bool, numbers)) if all(map(_may_be_double, numbers)) else 0)
    if not 0 < miss <= allowed or not total:
        return None
    simple = []
    for p in shares:
        q = p.limit_denominator(SIMPLE if noise == DOUBLE_NOISE else 1000)
        # A tiny probability is never read as 0, which would change what can be reached.
        if abs(p - q) > noise or (p and not q):
            break
        simple.append(q)
    if len(simple) == len(shares) and sum(simple) == 1:
        return simple, Adjustment(1, miss)
    return [p / total for p in shares], Adjustment(1, miss)


def as_distribution(shares: Mapping[int, Scalar], noise: Fraction = DOUBLE_NOISE) -> dict[int, Scalar]:
    """Return the shares of a policy or start, adjusted if they miss 1 only by noise. They still need checking."""
    if not (found := adjusted(list(shares.values()), noise=noise)):
        return dict(shares)
    exact = dict(zip(shares, found[0], strict=True))
    largest = max(exact, key=exact.__getitem__)
    marked = _Marked(exact[largest])
    marked.adjustment = found[1]
    return {**exact, largest: marked}


def _leeway(probabilities: Sequence[Fraction], padded: Padded) -> dict[Fraction, Fraction]:
    """Return how far each probability may be from the number that was rounded or cut short to give it.

    Zeros at the end of a decimal are often left out. So 0.5 beside 0.333 is taken for 0.500, and only a
    decimal as long as the longest, in places or in significant digits, may be off by a unit of its last digit.
    """
    units = {p: padded.get(p, unit) for p in probabilities if p and (unit := last_digit(p))}
    digits = {p: magnitude(p / unit) + 1 for p, unit in units.items()}
    finest, most = min([*units.values(), Fraction(1, 100)]), max(digits.values(), default=0)
    return {p: unit if most > 1 and digits[p] == most else finest for p, unit in units.items()}


def simple_fractions(probabilities: Sequence[Fraction], padded: Padded) -> dict[Fraction, Fraction]:
    """Guess the fractions that were written as these decimals and that sum to 1. Each agrees with all the digits.

    >>> simple_fractions([Fraction("0.33"), Fraction("0.66")], {})
    {Fraction(33, 100): Fraction(1, 3), Fraction(33, 50): Fraction(2, 3)}
    >>> simple_fractions([Fraction("0.3679"), Fraction("0.632")], {})
    {}
    """
    leeway = _leeway(probabilities, padded)
    for denominator in (3, 7, 12, 30):
        guesses = {p: p.limit_denominator(denominator) for p in leeway}
        # A decimal is rounded to the nearest, or cut short. With few digits, some large denominator always fits.
        near = {
            p: q
            for p, q in guesses.items()
            if p != q and -leeway[p] / 2 <= q - p < leeway[p] and q.denominator**2 * leeway[p] < 1
        }
        if near and sum(near.get(p, p) for p in probabilities) == 1:
            return near
    return {}


def may_be_rounded(probabilities: Sequence[Fraction], padded: Padded) -> bool:
    """Tell whether dividing by the sum would change no probability by more than its digits allow."""
    leeway, total = _leeway(probabilities, padded), sum(probabilities)
    return bool(total) and all(abs(p / total - p) <= leeway.get(p, 0) for p in probabilities)
