"""Rational numbers of any length: between FLINT and `Fraction`, to text, and from binary floats."""

import numbers
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import isfinite, prod
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from exactmdp.errors import NumberError

PRINTABLE_BITS = 14_000  # Python refuses to print integers of more than 4,300 digits
_SHORT_PLACES = 6  # a longer decimal is not read more easily than its fraction
_HIGHEST_PLAIN = 15  # the power of ten from which a decimal is written as 1e15
_SHORT_UNIT: int = 10**_SHORT_PLACES
_FIRST_NOT_PLAIN: int = 10**_HIGHEST_PLAIN


@dataclass(slots=True)
class _Coprime:
    """A pair in lowest terms. `Fraction` copies any `Rational` without running its quadratic gcd."""

    numerator: int
    denominator: int


numbers.Rational.register(_Coprime)


class _LongFraction(Fraction):
    """A `Fraction` that prints although it is past Python's limit on digits."""

    __slots__ = ()

    def __str__(self) -> str:
        return fraction_text(self)

    def __repr__(self) -> str:
        return f"Fraction({integer_text(self.numerator)}, {integer_text(self.denominator)})"


def coprime_fraction(numerator: int, denominator: int) -> Fraction:
    """Make a `Fraction` of a pair that is in lowest terms already, with a positive denominator."""
    if denominator.bit_length() < 200 and numerator.bit_length() < 200:
        return Fraction(numerator, denominator)  # a short gcd costs less than avoiding it
    pair: Any = _Coprime(numerator, denominator)
    is_long = max(numerator.bit_length(), denominator.bit_length()) > PRINTABLE_BITS
    return _LongFraction(pair) if is_long else Fraction(pair)


def to_fraction(number: int | fmpz | fmpq | Fraction) -> Fraction:
    """Convert any of the rational types to a `Fraction`."""
    return coprime_fraction(int(number.numerator), int(number.denominator))


def to_fmpq(number: int | fmpz | fmpq | Fraction) -> fmpq:
    """Convert to FLINT's rational type, which silently compares unequal to every `Fraction`."""
    return fmpq(number.numerator, number.denominator)


def split_square(number: int | fmpz) -> tuple[int, int]:
    """Return the positive a, and the d with no square factor, for which the number is a²·d.

    >>> split_square(-12)
    (2, -3)
    """
    outer = prod(int(prime) ** (power // 2) for prime, power in fmpz(number).factor())
    return outer, int(number) // outer**2


def integer_text(number: int | fmpz) -> str:
    """Write an integer of any length."""
    return str(number if number.bit_length() < 1000 else fmpz(number))


def fraction_text(number: int | fmpz | fmpq | Fraction) -> str:
    """Write a rational of any length, as ``-7/2`` or ``3``."""
    numerator = integer_text(number.numerator)
    return numerator if number.denominator == 1 else f"{numerator}/{integer_text(number.denominator)}"


def _shifted(top: int | fmpz, bottom: int | fmpz, zeros: int) -> int | fmpz:
    """Return the whole part of |top|·10^zeros/bottom. Python's integers are quicker if short, and FLINT's if long."""
    if top.bit_length() + bottom.bit_length() + zeros < 1000:
        power: int = 10**zeros
        return abs(int(top)) * power // int(bottom)
    return abs(fmpz(top)) * fmpz(10) ** zeros // bottom


def decimal_text(number: int | fmpq | Fraction, places: int = 4) -> str:
    """Round to `places` decimal places, halves away from zero.

    >>> decimal_text(Fraction(-7, 4), 1), decimal_text(Fraction(2, 3))
    ('-1.8', '0.6667')
    """
    top, bottom = number.numerator, number.denominator
    digits = integer_text((_shifted(top, bottom, places + 1) + 5) // 10).rjust(places + 1, "0")
    sign = "-" if top < 0 else ""
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def magnitude(number: int | fmpq | Fraction) -> int:
    """Return the exponent e with 10^e ≤ |number| < 10^(e+1), for a number that is not 0."""
    top, bottom = number.numerator, number.denominator
    # With enough zeros added, the whole part has a first digit, whose place tells.
    zeros = max(0, int(bottom.bit_length() - top.bit_length()) // 3 + 1)
    return len(integer_text(_shifted(top, bottom, zeros))) - 1 - zeros


class Rounding(NamedTuple):
    """A decimal, `digits` times 10 to the `exponent`, and whether it is the very number that was rounded."""

    digits: str
    exponent: int
    is_exact: bool

    def __str__(self) -> str:
        return f"{self.digits}e{self.exponent}" if self.exponent else self.digits


def rounded(number: int | Fraction, places: int = 4) -> Rounding:
    """Round to `places`, after taking out a power of ten if the number is very large or very small."""
    exponent = magnitude(number) if number else 0
    if -max(3, places - 1) <= exponent < _HIGHEST_PLAIN:
        exponent = 0
    else:
        number = to_fraction(to_fmpq(number) / fmpq(10) ** exponent)
    digits, is_exact = decimal_text(number, places), 10**places % number.denominator == 0
    return Rounding(digits.rstrip("0").rstrip(".") if places and is_exact else digits, exponent, is_exact)


def approximate_text(number: int | Fraction, places: int = 4) -> str:
    """Write a number to some places. Only an exact decimal drops its last zeros.

    >>> [approximate_text(x) for x in (Fraction(7, 2), Fraction(1, 3), Fraction(1, 3_000_000), 10**20)]
    ['3.5', '0.3333', '3.3333e-7', '1e20']
    """
    return str(rounded(number, places))


def has_few_places(number: Fraction) -> bool:
    """Tell whether a number's decimal ends after so few places that they are never rounded."""
    return _SHORT_UNIT % number.denominator == 0


def is_short_decimal(number: Fraction) -> bool:
    """Tell whether a number is a decimal that is short enough never to be rounded."""
    return has_few_places(number) and abs(number.numerator) < _FIRST_NOT_PLAIN * number.denominator


def shown_decimal(number: Fraction, places: int = 4) -> Rounding:
    """Return the decimal that is shown for a fraction: all of it if that is short, and else rounded to `places`.

    >>> print(shown_decimal(Fraction(1, 32)), shown_decimal(Fraction(1, 128)))
    0.03125 0.0078
    """
    if is_short_decimal(number):
        return Rounding(decimal_text(number, _SHORT_PLACES).rstrip("0").rstrip("."), 0, True)
    return rounded(number, places)


def _is_far_from_simple(number: float) -> bool:
    """Tell quickly, of most doubles below 1, that no fraction with a denominator up to a million is within 2⁻⁵¹.

    Such a fraction is a convergent of the continued fraction, and the next convergent has a vast denominator.
    """
    top, bottom = abs(number).as_integer_ratio()
    if top >= bottom:
        return False
    earlier, denominator = 0, 1
    while top and denominator <= 10**6:
        whole, rest = divmod(bottom, top)
        earlier, denominator, bottom, top = denominator, whole * denominator + earlier, top, rest
    # A convergent is further off than 1/(2·q·q′), for its own denominator q and the next one's. 0 is never taken.
    return denominator > 10**6 and (2 * earlier * denominator < 2**51 or abs(number) < 1e-7)


def from_float(number: Any, precision: int = 53) -> Fraction:
    """Return the rational that a binary float with `precision` bits stands for.

    That is the decimal that it prints as, if short; else a nearby simple fraction; else the long decimal.

    >>> from_float(0.1), from_float(1 - 0.95), from_float(0.33333333333333337)
    (Fraction(1, 10), Fraction(1, 20), Fraction(1, 3))
    """
    if not isfinite(number):
        raise NumberError(f"{number} is not a finite number.")
    text = str(number)
    printed = coprime_fraction(*Decimal(text).as_integer_ratio())
    digits = text.partition("e")[0].replace(".", "").strip("-0")
    if len(digits) <= 12 * precision // 53 or (precision == 53 and _is_far_from_simple(float(number))):
        return printed
    exact = Fraction(*number.as_integer_ratio())
    simple = exact.limit_denominator(10 ** round(6 * precision / 53))
    if simple and abs(simple - exact) <= max(Fraction(1), abs(exact)) / 2 ** (precision - 2):
        return simple
    return printed
