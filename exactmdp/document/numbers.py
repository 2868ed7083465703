"""Every exact value as a formula: fractions, closed forms, infinities, algebraic numbers, ranges and cases."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Cases, Span
from exactmdp.arithmetic.formulas import expanded, terms_of
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import Formula, Monomial, Notation, Product, Quotient, Sum
from exactmdp.arithmetic.printing import beside_decimal, extended_scalar, written
from exactmdp.arithmetic.rational import (
    Rounding,
    coprime_fraction,
    fraction_text,
    integer_text,
    is_short_decimal,
    magnitude,
    rounded,
    shown_decimal,
)
from exactmdp.arithmetic.relations import AllOf, Relation
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Exact, Value, to_exact
from exactmdp.document.abridging import cut
from exactmdp.document.maths import SIGNS, Math, formula, name
from exactmdp.english import shortened

_MOST_TERMS, _HIGHEST_DEGREE = 40, 16  # past these, even the ends of a formula tell nothing
_LONGEST_BASE = 24  # characters in brackets that grow, which cannot be broken over lines
_LONGEST_BUILT_UP = 70  # characters above or below a fraction bar, which cannot be broken over lines
_LONG_INTEGER = 10**30  # from which an abridged document gives only the first digits
_LONG_SUM = 130  # characters, from which it gives only the first and last terms
_SHORT_FRACTION = 24  # characters of a fraction that people would rather read than its decimal

Writable: TypeAlias = NumberLike | Exact | Span | Relation | AllOf


def _is_cut(integer: int) -> bool:
    return abs(integer) >= _LONG_INTEGER and cut("long numbers are cut short")


class _Typeset(Notation[Math]):
    """Writes text and LaTeX at once. Inside `abridged`, it cuts long integers and sums short."""

    def joined(self, *parts: str | Math) -> Math:
        return formula(*parts)

    def words(self, text: str) -> Math:
        return name(text)

    def integer(self, size: int) -> Math:
        digits = integer_text(size)
        if _is_cut(size):
            return formula(digits[:8], "…", name(f"[{len(digits)} digits]"))
        return Math(digits, digits)

    def rational(self, top: int, bottom: int) -> Math:
        """Write the commonest entry of a table; if it is short, several times faster than by way of a `Quotient`."""
        if max(abs(top), bottom) >= _LONG_INTEGER:
            return super().rational(top, bottom)
        if bottom == 1:
            return Math(str(top), str(top), "product")
        return Math(f"{top}/{bottom}", f"{'-' if top < 0 else ''}\\frac{{{abs(top)}}}{{{bottom}}}", "fraction")

    def decimal(self, rounding: Rounding) -> Math:
        power = _power_of_ten(rounding.exponent).source if rounding.exponent else ""
        return Math(str(rounding), rounding.digits + power, "product")

    def symbol(self, name: str) -> Math:
        return symbol_math(name)

    def square_root(self, radicand: int) -> Math:
        return Math(super().square_root(radicand).text, f"\\sqrt{{{radicand}}}")

    def raised_to(self, base: Math, exponent: str) -> Math:
        source = base.source
        if source.startswith(r"\Bigl(") and len(base.text) <= _LONGEST_BASE:
            # Brackets that grow lift the exponent above the fraction bar, where it cannot be read as a factor.
            source = r"\left" + source.removeprefix(r"\Bigl").removesuffix(r"\Bigr)") + r"\right)"
        return Math(super().raised_to(base, exponent).text, f"{source}^{{{exponent}}}")

    def over_roots(self, variable: Math, polynomial: Math, term: Math) -> Math:
        source = f"\\sum_{{{polynomial.source} = 0}} {self.bracketed(term).source}"
        return Math(super().over_roots(variable, polynomial, term).text, source)

    def bracketed(self, inner: Math) -> Math:
        plain = super().bracketed(inner)
        return Math(plain.text, f"\\Bigl({inner.source}\\Bigr)") if "\\frac" in inner.source else plain

    def multiplied(self, product: Monomial | Product, parts: list[str | Math]) -> Math:
        whole = formula(*parts)
        return whole if _is_cut(product.constant) else Math(whole.text, whole.source, "product")

    def added(self, terms: list[Math]) -> Math:
        whole = formula(*terms) if len(terms) > 1 else terms[0]
        if len(terms) > 5 and len(whole.text) >= _LONG_SUM and cut("long formulas are cut short"):
            return formula(*terms[:2], " + …", name(f"[{len(terms) - 3} terms]"), terms[-1])
        return whole

    def divided(self, quotient: Quotient, top: Math, bottom: Math) -> Math:
        slashed = formula(top, "/", bottom)
        # A cut integer ends in words, which need brackets round them. A denominator with factors has its own.
        is_cut = _is_cut(quotient.top.constant) or (not quotient.bottom.factors and _is_cut(quotient.bottom.constant))
        if max(len(top.text), len(bottom.text)) > _LONGEST_BUILT_UP:
            return slashed if is_cut else slashed._replace(shape="quotient")
        sign = "-" if quotient.top.constant < 0 else ""
        above = self.write(quotient.top._replace(constant=abs(quotient.top.constant)).unbracketed())
        below = self.write(quotient.bottom.unbracketed())
        source = f"{sign}\\frac{{{above.source}}}{{{below.source}}}"
        return Math(slashed.text, source, "other" if is_cut else "fraction")


class _InDecimals(_Typeset):
    """Writes a polynomial with each of its coefficients divided by `denominator`."""

    def __init__(self, denominator: int) -> None:
        self.denominator = self.omitted_coefficient = denominator

    def integer(self, size: int) -> Math:
        return blackboard(Fraction(size, self.denominator))


_TYPESET = _Typeset()


def _power_of_ten(exponent: int) -> Math:
    return Math(f"e{exponent}", f"\\times 10^{{{exponent}}}") if exponent else Math("", "")


@lru_cache(maxsize=256)
def symbol_math(symbol: str) -> Math:
    """Write a symbol. The end of a name such as ``r_wait`` or ``α1`` becomes a subscript."""

    def latex(word: str) -> str:
        if word in SIGNS:
            return SIGNS[word] + " "
        return f"{{{word}}}" if re.fullmatch("[A-Za-z]|[0-9]+", word) else name(word).source

    text = shown_name(symbol)
    indexed = re.fullmatch(r"([^\W_]+?)(?:_(\w+)|(\d+))", text)
    return Math(text, f"{latex(indexed[1])}_{{{latex(indexed[2] or indexed[3])}}}" if indexed else latex(text))


def formula_math(form: Formula) -> Math:
    """Write a formula whose form is chosen already."""
    return _TYPESET.write(form)


def polynomial_math(polynomial: fmpz_poly, symbol: str) -> Math:
    """Write a polynomial multiplied out, highest power first."""
    return _TYPESET.write(expanded(polynomial, symbol))


def value_math(value: Writable) -> Math:
    """Write a rational, a closed form, ±∞, an algebraic number, a span or cases, exactly.

    >>> value_math("2/(1-γ)").text, value_math(Fraction(-1, 2)).source
    ('2/(1 - γ)', '-\\\\frac{1}{2}')
    """
    if type(value) is Fraction:
        return _TYPESET.rational(*value.as_integer_ratio())
    if isinstance(value, Algebraic):
        if (degree := value.polynomial.degree()) > _HIGHEST_DEGREE and cut("long formulas are cut short"):
            return formula(name(f"a root of a polynomial of degree {degree} near "), value.significant_decimal())
        return value.written(_TYPESET)
    if isinstance(value, Span | Relation | AllOf):
        return value.written(_TYPESET)
    if isinstance(value, ValueAt):
        return formula(value_math(value.function), name(" at "), value_math(Span.point(value.point)))
    if isinstance(value, Cases):
        cases = [(value_math(x), value_math(where)) for where, x in value.cases]
        rows = r" \\ ".join(f"{x.source} & {name('if ').source} {where.source}" for x, where in cases)
        text = "; ".join(f"{x.text} if {where.text}" for x, where in cases)
        return Math(text, rf"\begin{{cases}} {rows} \end{{cases}}")
    if isinstance(value, RationalFunction):
        terms, degree = len(value.top) + len(value.bottom), max(value.top.total_degree(), value.bottom.total_degree())
        if terms > _MOST_TERMS and degree > _HIGHEST_DEGREE and cut("long formulas are cut short"):
            return name(f"[a closed form of degree {degree}, with {terms:,} terms]")
    number = extended_scalar(value)
    math = written(number, _TYPESET)
    return math._replace(shape="product") if isinstance(number, Infinity) else math


def decimal_of(value: Writable | None, places: int = 4) -> Rounding | None:
    """Return the decimal of a rational, or of a formula at an irrational point; None for anything else."""
    if isinstance(value, ValueAt):
        return value.rounded(places)
    return shown_decimal(value, places) if isinstance(value, Fraction) else None


def decimal_math(value: Writable | None, places: int = 4, marked: bool = False) -> Math | None:
    """Write what `decimal_of` returns; if it is to be `marked`, with ≈ before it unless it is exact."""
    if type(value) is Fraction:
        return _ratio_as_decimal(*value.as_integer_ratio(), places, marked)
    decimal = decimal_of(value, places)
    return None if decimal is None else _rounding_math(decimal, marked)


@lru_cache(maxsize=1024)  # a value is written in many sums. Its two integers are hashed far quicker than the fraction.
def _ratio_as_decimal(numerator: int, denominator: int, places: int = 4, marked: bool = False) -> Math:
    return _rounding_math(shown_decimal(coprime_fraction(numerator, denominator), places), marked)


def _rounding_math(decimal: Rounding, marked: bool) -> Math:
    math = _TYPESET.decimal(decimal)
    return formula("≈ ", math) if marked and not decimal.is_exact else math


def with_decimal(value: Writable, places: int = 4) -> Math:
    """Write a value, and after it its decimal unless that adds nothing.

    >>> with_decimal(Fraction(7, 2)).text, with_decimal(Fraction(1, 3)).text, with_decimal(Fraction(3)).text
    ('7/2 = 3.5', '1/3 ≈ 0.3333', '3')
    """
    if isinstance(value, Fraction):
        return beside_decimal(value, _TYPESET, places)
    decimal = decimal_math(value, places)
    return formula(value_math(value), " ≈ ", decimal) if decimal else value_math(value)


def blackboard(value: Writable) -> Math:
    """Write an exact value as on a blackboard: with decimals where they are short and exact.

    >>> [blackboard(x).text for x in (Fraction(4, 5), Fraction(1, 3), 1 - RationalFunction.symbol("gamma") / 10)]
    ['0.8', '1/3', '1 - 0.1γ']
    """
    if isinstance(value, Fraction) and is_short_decimal(value):
        return _ratio_as_decimal(*value.as_integer_ratio())
    if isinstance(value, RationalFunction) and value.bottom.is_constant() and len(value.top) <= 4:
        denominator = int(value.bottom.leading_coefficient())
        if denominator > 1 and is_short_decimal(Fraction(1, denominator)) and value:
            return _InDecimals(denominator).write(Sum(terms_of(value.top)))
    return value_math(value)


def _clipped(math: Math, limit: int) -> Math:
    if len(math.text) <= limit:
        return math
    return name(shortened(math.text, limit))._replace(shape="product" if math.shape == "product" else "other")


def brief(value: Exact | Value) -> Math:
    """Write a value for a sum in a sentence: as on a blackboard if that is short, or else to six places.

    >>> brief(fmpq(1, 32)).text, brief(fmpq(1, 3)).text, brief(fmpq(10**7, 3)).text
    ('0.03125', '1/3', '3333333.333333…')
    """
    number = to_exact(value)
    if not isinstance(number, Fraction):
        return _clipped(value_math(number), 60)
    if is_short_decimal(number) or max(abs(number.numerator), number.denominator).bit_length() < 20:
        return blackboard(number)
    decimal = rounded(number, 6)
    math = formula(decimal.digits, "" if decimal.is_exact else "…", _power_of_ten(decimal.exponent))
    return math._replace(shape="product")


def described(value: Exact | Value, unit: fmpq | None = None) -> Math:
    """Write a value for a sentence, after "is": exactly if that is short, and with more digits than `unit` has.

    >>> described(fmpq(7, 2)).text, described(fmpq(1, 3), fmpq(1, 1000)).text, described(fmpq(3, 7) ** 20).text
    ('7/2 = 3.5', '1/3 ≈ 0.33333', 'about 4.3698e-8')
    """
    number = to_exact(value)
    places = 4 if unit is None else max(4, min(2 - magnitude(unit), 40))
    if isinstance(number, Algebraic):
        if number.short_formula() is None:
            return formula(name("about "), number.decimal(places + 2))
        return _clipped(number.written(_TYPESET, places), 120)
    if not isinstance(number, Fraction):
        return _clipped(value_math(number), 240)
    if unit is not None and (exponent := shown_decimal(number, places).exponent):
        places = min(40, max(4, places + exponent))  # they are now those of the digits before the power of ten
    is_huge = max(abs(number.numerator), number.denominator).bit_length() > 4 * _SHORT_FRACTION
    if not is_huge and len(fraction_text(number)) <= _SHORT_FRACTION:
        return value_math(number) if number.denominator == 1 else with_decimal(number, places)
    decimal = shown_decimal(number, places)
    return formula("" if decimal.is_exact else name("about "), _TYPESET.decimal(decimal))
