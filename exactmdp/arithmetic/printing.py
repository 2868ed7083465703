"""Writing a rational, a closed form or ±∞ in any notation: in full, or beside its decimal."""

from fractions import Fraction

from exactmdp.arithmetic.formulas import formula_of
from exactmdp.arithmetic.infinity import Infinity, infinity
from exactmdp.arithmetic.notation import TEXT, Notation, Written
from exactmdp.arithmetic.rational import fraction_text, shown_decimal
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar


def extended_scalar(number: NumberLike | Infinity) -> Scalar | Infinity:
    """Read a number that may be ±∞, ours or sympy's."""
    if isinstance(number, Infinity):
        return number
    if getattr(number, "is_infinite", False) is True:
        return infinity(1 if getattr(number, "is_extended_positive", False) else -1)
    return scalar(number)


def written(number: Scalar | Infinity, notation: Notation[Written]) -> Written:
    """Write a number in full."""
    return notation.joined(str(number)) if isinstance(number, Infinity) else notation.write(formula_of(number))


def number_text(number: NumberLike | Infinity) -> str:
    """Write a rational, a closed form or ±∞ in full. Anything finite reads back as the same number.

    >>> number_text(scalar("-2/(γ - 1)")), number_text(scalar("0.25"))
    ('2/(1 - γ)', '1/4')
    """
    value = extended_scalar(number)
    return fraction_text(value) if isinstance(value, Fraction) else written(value, TEXT)


def beside_decimal(number: Fraction, notation: Notation[Written], places: int = 4) -> Written:
    """Write a rational, and after it its decimal unless that adds nothing.

    >>> [beside_decimal(Fraction(1, n), TEXT) for n in (1, 3, 32)]
    ['1', '1/3 ≈ 0.3333', '1/32 = 0.03125']
    """
    exact, decimal = notation.rational(number.numerator, number.denominator), shown_decimal(number, places)
    if number.denominator == 1 and not decimal.exponent:
        return exact
    return notation.joined(exact, " = " if decimal.is_exact else " ≈ ", notation.decimal(decimal))
