"""Writing values and lists for the sentences of a verdict."""

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import value_text
from exactmdp.arithmetic.rational import approximate_text, decimal_text, fraction_text, magnitude, to_fraction
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.english import shortened

_SHORT = 24  # characters of a fraction that people would rather read than its decimal


def exact_text(value: Value) -> str:
    """Write a value in full."""
    if isinstance(value, float):
        return "∞" if value > 0 else "-∞"
    return fraction_text(value) if isinstance(value, fmpq) else value_text(value)


def shown(value: Value, unit: fmpq | None = None) -> str:
    """Write a value for a sentence, after "is": exactly if that is short, and with more digits than `unit` has.

    >>> shown(fmpq(7, 2)), shown(fmpq(1, 3), fmpq(1, 1000)), shown(fmpq(3, 7) ** 20)
    ('7/2 = 3.5', '1/3 ≈ 0.33333', 'about 4.3698e-8')
    """
    places = 4 if unit is None else max(4, min(2 - magnitude(to_fraction(unit)), 40))
    if isinstance(value, Algebraic):
        return shortened(value.describe(places), 120) if value.closed_form else f"about {value.decimal(places + 2)}"
    if not isinstance(value, fmpq):
        return shortened(exact_text(value), 240)
    number = to_fraction(value)
    decimal = approximate_text(number, places)
    if "e" in decimal and unit is not None:
        decimal = approximate_text(number, min(40, max(4, places + magnitude(number))))
    if value.height_bits() > 4 * _SHORT or len(fraction := fraction_text(value)) > _SHORT:
        return decimal if _is_value(decimal, value) else f"about {decimal}"
    return fraction if value.denominator == 1 else f"{fraction} {'=' if _is_value(decimal, value) else '≈'} {decimal}"


def _is_value(decimal: str, value: fmpq) -> bool:
    return value.height_bits() < 10_000 and to_value(scalar(decimal)) == value


def brief(value: Value) -> str:
    """Write a value for a sum: as a short decimal or fraction, or else to six places with an ellipsis."""
    if not isinstance(value, fmpq):
        return shortened(exact_text(value))
    if value.height_bits() < 60 and 10_000 % value.denominator == 0:
        return decimal_text(to_fraction(value), 4).rstrip("0").rstrip(".")
    if value.height_bits() < 20:
        return fraction_text(value)
    digits, e, exponent = approximate_text(to_fraction(value), 6).partition("e")
    return f"{digits}…{e}{exponent}"
