"""Closed forms as a person would write them: ``2/(1 - γ)``, factored where that is shorter."""

from fractions import Fraction
from functools import cmp_to_key, lru_cache
from typing import Any, NamedTuple

from flint import fmpq, fmpz, fmpz_mpoly, fmpz_poly

from exactmdp.arithmetic.functions import RationalFunction, factors_of, symbol_names
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols, shown_name, sympy_symbol

# Nobody reads a longer polynomial for its factors, and finding them would cost more than solving.
_FACTOR_TERMS = 24
_FACTOR_DEGREE = 120

Term = tuple[int, tuple[tuple[str, int], ...]]
"""A coefficient, and each symbol with its exponent."""

Factor = tuple[tuple[Term, ...], int]
"""A sum of terms, lowest degree first and starting with a positive one, and its exponent."""


class Product(NamedTuple):
    """An integer times powers of polynomials."""

    constant: int
    factors: tuple[Factor, ...]


def terms_of(polynomial: fmpz_mpoly) -> tuple[Term, ...]:
    """Return the terms of a polynomial, lowest degree first."""
    names = symbol_names(polynomial)
    ordered = sorted(polynomial.terms(), key=lambda term: sum(term[0]))
    return tuple((int(c), tuple((n, int(k)) for n, k in zip(names, ks, strict=True) if k)) for ks, c in ordered)


def _product(constant: fmpz, factors: list[tuple[fmpz_mpoly, int]]) -> Product:
    written = []
    for polynomial, exponent in factors:
        terms = terms_of(polynomial)
        if terms[0][0] < 0:
            terms, constant = tuple((-c, powers) for c, powers in terms), constant * (-1) ** exponent
        if terms != ((1, ()),):
            written.append((terms, int(exponent)))
    if len({len(terms) for terms, _ in written}) < len(written):
        written.sort(key=lambda factor: _sum_text(factor[0]))
    return Product(int(constant), tuple(sorted(written, key=lambda factor: len(factor[0]))))


def _shortest(polynomial: fmpz_mpoly) -> Product:
    if polynomial.is_zero():
        return Product(0, ())
    content, primitive = polynomial.primitive()
    monomial = primitive.term_content()
    rest = primitive / monomial
    forms = [_product(content, [(monomial, 1), (rest, 1)])]
    if len(rest) <= _FACTOR_TERMS and 1 < rest.total_degree() <= _FACTOR_DEGREE:
        unit, factors = factors_of(rest)
        forms.append(_product(content * unit, [(monomial, 1), *factors]))
    return min(reversed(forms), key=lambda form: len(_product_text(form))) if len(forms) > 1 else forms[0]


def written_form(function: RationalFunction) -> tuple[Product, Product]:
    """Return the numerator and the denominator, which has a positive constant, each in its shortest form."""
    top, bottom = _shortest(function.top), _shortest(function.bottom)
    if bottom.constant < 0:
        top, bottom = top._replace(constant=-top.constant), bottom._replace(constant=-bottom.constant)
    if top.constant < 0:
        # A leading minus goes into a two-term factor where it can: 2γ - 1, not -(1 - 2γ).
        for place, (terms, exponent) in enumerate(top.factors):
            if exponent == 1 and len(terms) == 2 and terms[1][0] < 0:
                turned = tuple((-c, powers) for c, powers in reversed(terms))
                return Product(-top.constant, (*top.factors[:place], (turned, 1), *top.factors[place + 1 :])), bottom
    return top, bottom


def _join(parts: list[str]) -> str:
    """Multiply by juxtaposition where that reads back as meant, and with a dot elsewhere."""
    text = ""
    for part in parts:
        after_number = text.isdigit() and part[0] not in "eE"
        bracket = part[0] == "(" and (text[-1:] == ")" or len(text.lstrip("0123456789")) == 1)
        greek = text[-1:].isalpha() and not text[-1].isascii() and not part[0].isascii()
        text += part if not text or after_number or bracket or greek else "·" + part
    return text


def _sum_text(terms: tuple[Term, ...]) -> str:
    pieces = []
    for coefficient, powers in terms:
        parts = [shown_name(name) + (f"^{k}" if k > 1 else "") for name, k in powers]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, integer_text(abs(coefficient)))
        pieces.append(("- " if coefficient < 0 else "+ ") + _join(parts))
    text = " ".join(pieces)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def _product_text(product: Product) -> str:
    parts = [
        (f"({_sum_text(terms)})" if len(terms) > 1 else _sum_text(terms)) + (f"^{k}" if k > 1 else "")
        for terms, k in product.factors
    ]
    if abs(product.constant) != 1 or not parts:
        parts.insert(0, integer_text(abs(product.constant)))
    return "-" * (product.constant < 0) + _join(parts)


def _function_text(function: RationalFunction) -> str:
    top, bottom = written_form(function)
    above, below = _product_text(top), _product_text(bottom)
    if below == "1":
        return min(_sum_text(terms_of(function.top)), above, key=lambda text: len(text) + 3 * (text is above))
    parts = (bottom.constant != 1) + sum(len(t[0][1]) if len(t) == 1 else 1 for t, _ in bottom.factors)
    return f"{above}/({below})" if parts > 1 else f"{above}/{below}"


def polynomial_text(polynomial: fmpz_poly, name: str) -> str:
    """Write a polynomial multiplied out, highest power first.

    >>> polynomial_text(fmpz_poly([-1, 0, 10]), "gamma")
    '10γ^2 - 1'
    """
    terms = [(int(c), ((name, k),) if k else ()) for k, c in enumerate(polynomial.coeffs()) if c]
    return _sum_text(tuple(reversed(terms)))


def number_text(number: Any) -> str:
    """Write a rational, a closed form or ±∞ in full. Anything finite reads back as the same number.

    >>> number_text(scalar("-2/(γ - 1)")), number_text(scalar("0.25"))
    ('2/(1 - γ)', '1/4')
    """
    if getattr(number, "is_infinite", False):
        return "∞" if number > 0 else "-∞"
    value = scalar(number)
    return fraction_text(value) if isinstance(value, Fraction) else _function_text(value)


def to_sympy(number: Any, own: OwnSymbols = NO_SYMBOLS) -> Any:
    """Convert a rational or a rational function to a sympy expression over the user's `own` symbols, or plain ones."""
    import sympy

    if isinstance(number, int | fmpz | fmpq | Fraction):
        return sympy.Rational.from_coprime_ints(int(number.numerator), int(number.denominator))

    top, bottom = written_form(number)
    own = own | number.own
    return sympy.Mul(
        sympy.Rational(top.constant, bottom.constant),
        *(_sympy_sum(terms, own) ** k for terms, k in top.factors),
        *(_sympy_sum(terms, own) ** -k for terms, k in bottom.factors),
    )


@lru_cache(maxsize=16)  # a denominator is shared by many values
def _sympy_sum(terms: tuple[Term, ...], own: OwnSymbols) -> Any:
    """Build a polynomial in sympy's canonical form directly. Its constructors would take ten times as long."""
    from sympy import Add, Basic, Integer, Mul

    # In order of their coefficients the products are all but sorted, which spares most of sympy's slow comparisons.
    products = [
        Mul._from_args((Integer(c),) * (c != 1) + _sympy_powers(ks, own), True) for c, ks in sorted(terms) if ks
    ]
    constant = [Integer(c) for c, powers in terms if not powers]
    return Add._from_args((*constant, *sorted(products, key=cmp_to_key(Basic.compare))), True)


@lru_cache(maxsize=4096)
def _sympy_powers(powers: tuple[tuple[str, int], ...], own: OwnSymbols) -> Any:
    from sympy import Mul

    return Mul.make_args(Mul(*(sympy_symbol(name, own) ** k for name, k in powers)))
