"""Exact values and labels as JSON data."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import ByCase, Span
from exactmdp.arithmetic.formulas import factored
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import PYTHON
from exactmdp.arithmetic.printing import extended_scalar
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.relations import AllOf, Relation
from exactmdp.document.numbers import Writable
from exactmdp.document.phrases import BestActions
from exactmdp.model.labels import Label, label_text

_denominator_text = lru_cache(maxsize=256)(integer_text)  # the values of a model share a few long denominators


def exact_data(value: Writable | BestActions | None) -> str | list[str] | dict[str, object] | None:
    """Write a number or closed form as a string in Python's syntax, and cases, spans and algebraic numbers as objects.

    >>> exact_data("2γ/(3 - 3γ^2)")
    '2*gamma/(3*(1 - gamma**2))'
    """
    if isinstance(value, Fraction):
        above = integer_text(value.numerator)
        return above if value.denominator == 1 else f"{above}/{_denominator_text(value.denominator)}"
    if value is None:
        return None
    if isinstance(value, tuple) and not isinstance(value, Relation):  # of actions
        return labels_data(value)
    if isinstance(value, ByCase):
        return {"cases": [{"if": exact_data(where), "value": exact_data(entry)} for where, entry in value.cases]}
    if isinstance(value, ValueAt):
        return {"formula": exact_data(value.function), "at": exact_data(value.point)}
    if isinstance(value, Relation | AllOf):
        return {"text": str(value)}
    if isinstance(value, Span):
        ends = {"low": exact_data(value.low), "high": exact_data(value.high)}
        return {"text": str(value), **ends, "low_closed": value.low_closed, "high_closed": value.high_closed}
    if isinstance(value, Algebraic):
        form = value.short_formula()
        return {
            "exact": PYTHON.write(form) if form else None,
            "decimal": value.decimal(12),
            "minimal_polynomial": [integer_text(c) for c in reversed(value.polynomial.coeffs())],
            "between": [fraction_text(value.low), fraction_text(value.high)],
        }
    number = extended_scalar(value)
    if isinstance(number, Infinity):
        return "oo" if number.sign > 0 else "-oo"
    return exact_data(number) if isinstance(number, Fraction) else PYTHON.write(factored(number))


def labels_data(labels: Iterable[Label]) -> list[str]:
    return list(map(label_text, labels))
