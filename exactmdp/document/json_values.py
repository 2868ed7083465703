"""Exact values and labels as JSON data."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Cases, Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import Term, written_form
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.scalars import scalar
from exactmdp.model.labels import Label, label_text

_denominator_text = lru_cache(maxsize=256)(integer_text)  # the values of a model share a few long denominators


def exact_data(value: Any) -> Any:
    """Write a number or closed form as a string, and cases, spans and algebraic numbers as objects.

    >>> exact_data(Cases(((Span("p", None, Algebraic.of(Fraction(1), "p")), ("go",)),)))["cases"][0]["value"]
    ['go']
    """
    if isinstance(value, Fraction):
        above = integer_text(value.numerator)
        return above if value.denominator == 1 else f"{above}/{_denominator_text(value.denominator)}"
    if value is None:
        return None
    if isinstance(value, tuple):  # of actions
        return labels_data(value)
    if isinstance(value, Cases):
        return {"cases": [{"if": _condition(where), "value": exact_data(entry)} for where, entry in value.cases]}
    if isinstance(value, ValueAt):
        return {"formula": exact_data(value.function), "at": exact_data(value.point)}
    if isinstance(value, Span):
        ends = {"low": exact_data(value.low), "high": exact_data(value.high)}
        return {"text": str(value), **ends, "low_closed": value.low_closed, "high_closed": value.high_closed}
    if isinstance(value, Algebraic):
        form = value.closed_form
        return {
            "exact": form and re.sub(r"√(\d+)", r"sqrt(\1)", re.sub(r"(?<=\d)√", "*√", form)),
            "decimal": value.decimal(12),
            "minimal_polynomial": [integer_text(c) for c in reversed(value.polynomial.coeffs())],
            "between": [fraction_text(value.low), fraction_text(value.high)],
        }
    if getattr(value, "is_infinite", False):
        return "oo" if value > 0 else "-oo"
    number = scalar(value)
    return exact_data(number) if isinstance(number, Fraction) else _expression(number)


def _expression(function: RationalFunction) -> str:
    """Write a closed form in Python's syntax, which models and claims accept too.

    >>> _expression(scalar("2γ/(3 - 3γ^2)"))
    '2*gamma/(3*(1 - gamma**2))'
    """

    def product(constant: int, powers: Iterable[tuple[str, int]]) -> str:
        parts = [base if k == 1 else f"{base}**{k}" for base, k in powers]
        return "-" * (constant < 0) + "*".join(
            [integer_text(abs(constant))] * (abs(constant) != 1 or not parts) + parts
        )

    def factor(terms: Sequence[Term]) -> str:
        text = " + ".join(product(*term) for term in terms).replace("+ -", "- ")
        return f"({text})" if len(terms) > 1 else text

    top, bottom = written_form(function)
    above, below = (product(p.constant, [(factor(terms), k) for terms, k in p.factors]) for p in (top, bottom))
    if below == "1":
        return above[1:-1] if re.fullmatch(r"\([^()]*\)", above) else above
    return f"{above}/{below}" if re.fullmatch(r"(\w+|\([^()]*\))(\*\*\d+)?", below) else f"{above}/({below})"


def _condition(where: Any) -> Any:
    return exact_data(where) if isinstance(where, Span) else {"text": str(where)}


def labels_data(labels: Iterable[Label]) -> list[str]:
    return list(map(label_text, labels))
