"""The numbers behind the doubles that Storm and PRISM print: 0.3333333333 is what they write for 1/3."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import isqrt

from exactmdp.arithmetic.rational import from_float, magnitude

FEWEST_DIGITS = 10  # Storm prints 10 significant digits, and PRISM 12 or more. Both drop zeros at the end.
FULL_DIGITS = 15  # a numeral this long is a double, whatever wrote it
MOST_DIGITS = 17  # a longer numeral is not a double


def _rounding_error(printed: Fraction, fewest: int) -> Fraction:
    """Return half a unit of the last digit that was printed, or 0 if this cannot be a rounded double."""
    if printed.denominator > 1 and abs(exponent := magnitude(printed)) < 300:
        for digits in range(fewest, MOST_DIGITS + 1):
            unit = Fraction(10) ** (exponent + 1 - digits)
            if printed % unit == 0:
                return unit / 2
    return Fraction(0)


@lru_cache(maxsize=4096)
def unrounded(printed: Fraction, fewest: int = FEWEST_DIGITS) -> Fraction:
    """Return the simple fraction that prints as this decimal, if there is one, and else the decimal.

    At least `fewest` significant digits were printed, counting zeros at the end that were dropped.

    >>> [str(unrounded(Fraction(text))) for text in ("0.3333333333", "0.380952381", "0.333333", "0.3678794412")]
    ['1/3', '8/21', '333333/1000000', '919698603/2500000000']
    """
    error = _rounding_error(printed, fewest)
    if not error:
        return printed
    # Fractions with denominators up to q lie about 1/q² apart. With this q, an arbitrary decimal has
    # less than one chance in a thousand of being so near one of them.
    simple = printed.limit_denominator(max(1, isqrt(int(1 / (2000 * error)))))
    if simple and abs(simple - printed) <= error:
        return simple
    return from_float(float(printed))  # the last digits of a double in full are noise


@lru_cache(maxsize=4096)
def unrounded_distribution(printed: tuple[Fraction, ...], fewest: int = FEWEST_DIGITS) -> Sequence[Fraction]:
    """Return the probabilities that print as these, and that sum to 1 if any reading of the digits does.

    >>> [str(p) for p in unrounded_distribution((Fraction("1.525878906e-05"), Fraction("0.9999847412")))]
    ['1/65536', '65535/65536']
    """
    shares = [unrounded(p, fewest) for p in printed]
    missing = 1 - sum(shares, Fraction(0))
    if not missing:
        return shares
    # If just one probability has no short form, it may be 1 minus the others.
    long = [k for k, p in enumerate(printed) if shares[k] == p and p.denominator > 10**6]
    if len(long) == 1 and abs(missing) <= _rounding_error(shares[long[0]], fewest):
        shares[long[0]] += missing
        return shares
    return printed if sum(printed) == 1 else shares
