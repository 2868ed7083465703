"""Every exact value as a formula: fractions, closed forms, infinities, algebraic numbers, ranges and cases."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Cases, Sign, Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import number_text, polynomial_text
from exactmdp.arithmetic.rational import approximate_text, to_fraction
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.abridging import cut
from exactmdp.document.maths import SIGNS, Math, formula, name

_LONG_INTEGER = re.compile(r"(?<![\d.])\d{31,}")
_LONG_SUM = re.compile(r"[^()/]{130,}")
# A number is tried only from its first digit; from every digit, a long one would take quadratic time.
_PIECE = re.compile(r"(?<!\d)\d++(?:…\[\d+ digits\]|(?:\.\d++)?e-?\d+)|\[\d+ terms\]|[\^√]\d+|[^\W\d]\w*|[^\x00-\x7f]")
_MOST_TERMS, _HIGHEST_DEGREE = 40, 16  # past these, even the ends of a formula tell nothing
_LONGEST_BUILT_UP = 70  # characters above or below a fraction bar, which cannot be broken over lines


def value_math(value: Any) -> Math:
    """Write a rational, a closed form, ±∞, an algebraic number, a span or cases, exactly.

    >>> value_math(scalar("2/(1-γ)")).text, value_math(Fraction(-1, 2)).latex()
    ('2/(1 - γ)', '-\\\\frac{1}{2}')
    """
    if isinstance(value, Algebraic):
        return _algebraic(value)
    if isinstance(value, ValueAt):
        return formula(value_math(value.function), name(" at "), value_math(Span.point(value.point)))
    if isinstance(value, Span):
        return _span(value)
    if isinstance(value, Sign):
        return formula(value_math(value.expression), f" {'=><'[value.sign]} 0")
    if isinstance(value, Cases):
        cases = [(value_math(x), value_math(where)) for where, x in value.cases]
        rows = r" \\ ".join(f"{x.source} & {name('if ').source} {where.source}" for x, where in cases)
        text = "; ".join(f"{x.text} if {where.text}" for x, where in cases)
        return Math(text, rf"\begin{{cases}} {rows} \end{{cases}}")
    if isinstance(value, RationalFunction):
        terms, degree = len(value.top) + len(value.bottom), max(value.top.total_degree(), value.bottom.total_degree())
        if terms > _MOST_TERMS and degree > _HIGHEST_DEGREE and cut("long formulas are cut short"):
            return name(f"[a closed form of degree {degree}, with {terms:,} terms]")
    return typeset(number_text(value))


def decimal_math(value: Any, places: int = 4) -> Math | None:
    """Return the decimal of a rational, or of a formula at an irrational point; None for anything else."""
    if isinstance(value, ValueAt):
        return typeset(_decimal_at(value, places))
    return typeset(approximate_text(value, places)) if isinstance(value, Fraction) else None


def with_decimal(value: Any, places: int = 4) -> Math:
    """Write a value, and after it its decimal unless that adds nothing.

    >>> with_decimal(Fraction(7, 2)).text, with_decimal(Fraction(1, 3)).text, with_decimal(Fraction(3)).text
    ('7/2 = 3.5', '1/3 ≈ 0.3333', '3')
    """
    exact, decimal = value_math(value), decimal_math(value, places)
    if decimal is None or decimal == exact:
        return exact
    return formula(exact, " = " if is_decimal(value, places) else " ≈ ", decimal)


def is_decimal(value: Any, places: int = 4) -> bool:
    """Tell whether the decimal that stands beside a value is the value itself."""
    return isinstance(value, Fraction) and (
        abs(value.numerator.bit_length() - value.denominator.bit_length()) < 10_000
        and scalar(approximate_text(value, places)) == value
    )


def symbol_math(symbol: str) -> Math:
    return typeset(shown_name(symbol))


def _decimal_at(value: ValueAt, places: int) -> str:
    """Round f(x) at an irrational x: narrow x's interval until f is monotone on it and rounds alike at both ends."""
    point, (top, bottom) = value.point, value.function.dense()
    for polynomial in bottom, top.derivative() * bottom - top * bottom.derivative():
        point.sign_of(polynomial)
    while True:  # the value is irrational, so it is on no boundary between roundings
        point.narrow(64)
        low, high = (approximate_text(to_fraction(top(x) / bottom(x)), places) for x in (point.low, point.high))
        if low == high:
            return low


def _algebraic(number: Algebraic) -> Math:
    text = number.describe()
    if number.polynomial.degree() > _HIGHEST_DEGREE and cut("long formulas are cut short"):
        return formula(
            name(f"a root of a polynomial of degree {number.polynomial.degree()} near "), text.rpartition(" ")[2]
        )
    if number.closed_form is None:
        polynomial = typeset(polynomial_text(number.polynomial, number.symbol))
        return formula(name("the root of "), polynomial, name(" near "), text.rpartition(" ")[2])
    return _relations(text)


def _span(span: Span) -> Math:
    if span.low is None and span.high is None:
        return formula(name("every "), symbol_math(span.symbol))
    return _relations(str(span))


def _relations(text: str) -> Math:
    parts = re.split(r"( [<>≤≥=≈] )", text)
    return formula(*(part if place % 2 else typeset(part) for place, part in enumerate(parts)))


def typeset(text: str) -> Math:
    """Typeset an expression as `arithmetic.printing` writes it, in which a slash is the outermost operation."""
    if len(text) > 30:
        text = _LONG_SUM.sub(_short_sum, _LONG_INTEGER.sub(_short_integer, text))
    return _typeset(text) if len(text) > 200 else _remembered(text)


def _short_integer(match: re.Match[str]) -> str:
    return f"{match[0][:8]}…[{len(match[0])} digits]" if cut("long numbers are cut short") else match[0]


def _short_sum(match: re.Match[str]) -> str:
    terms = re.split(r" (?=[-+] )", match[0])
    if len(terms) < 6 or not cut("long formulas are cut short"):
        return match[0]
    return f"{terms[0]} {terms[1]} + …[{len(terms) - 3} terms] {terms[-1]}"


def _typeset(text: str) -> Math:
    above, slash, below = text.partition("/")
    if not slash or max(len(above), len(below)) > _LONGEST_BUILT_UP:
        return Math(text, _PIECE.sub(_piece, text))
    sign = "-" * above.startswith("-")
    above, below = re.sub(r"^\(([^()]*)\)$", r"\1", above[len(sign) :]), re.sub(r"^\((.*)\)$", r"\1", below)
    top, bottom = _PIECE.sub(_piece, above), _PIECE.sub(_piece, below)
    return Math(text, f"{sign}\\frac{{{top}}}{{{bottom}}}")


_remembered = lru_cache(maxsize=4096)(_typeset)


def _piece(match: re.Match[str]) -> str:
    piece = match[0]
    if piece[-1] == "]":
        head, _, note = piece.rpartition("…")
        return head + "\\ldots " * bool(head) + name(note).source
    if piece[0] in "^√":
        return f"^{{{piece[1:]}}}" if piece[0] == "^" else f"\\sqrt{{{piece[1:]}}}"
    if piece[0].isdigit():
        digits, _, exponent = piece.partition("e")
        return f"{digits}\\times 10^{{{exponent}}}"
    if all(sign in SIGNS for sign in piece):
        return "".join(SIGNS[sign] + " " for sign in piece)
    indexed = re.fullmatch(r"([^\W_]+?)(?:_(\w+)|(\d+))", piece)
    return f"{_word(indexed[1])}_{{{_word(indexed[2] or indexed[3])}}}" if indexed else _word(piece)


def _word(word: str) -> str:
    if word in SIGNS:
        return SIGNS[word] + " "
    return f"{{{word}}}" if re.fullmatch("[A-Za-z]|[0-9]+", word) else name(word).source
