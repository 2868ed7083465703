"""Choosing the form in which a person would write a number: ``2/(1 - γ)``, factored where that is shorter."""

from fractions import Fraction

from flint import fmpz, fmpz_mpoly, fmpz_poly

from exactmdp.arithmetic.functions import RationalFunction, factors_of, symbol_names
from exactmdp.arithmetic.notation import TEXT, Formula, Monomial, Power, Product, Quotient, Sum

# Nobody reads a longer polynomial for its factors, and finding them would cost more than solving.
_FACTOR_TERMS = 24
_FACTOR_DEGREE = 120


def terms_of(polynomial: fmpz_mpoly) -> tuple[Monomial, ...]:
    """Return the terms of a polynomial, lowest degree first."""
    names = symbol_names(polynomial)
    ordered = sorted(polynomial.terms(), key=lambda term: sum(term[0]))
    return tuple(Monomial(int(c), tuple((n, int(k)) for n, k in zip(names, ks, strict=True) if k)) for ks, c in ordered)


def expanded(polynomial: fmpz_poly, name: str, highest_first: bool = True) -> Sum:
    """Return a polynomial in one symbol, other than 0, multiplied out.

    >>> TEXT.write(expanded(fmpz_poly([-1, 0, 10]), "gamma"))
    '10γ^2 - 1'
    """
    terms = tuple(Monomial(int(c), ((name, k),) if k else ()) for k, c in enumerate(polynomial.coeffs()) if c)
    return Sum(terms[::-1] if highest_first else terms)


def _negated(terms: tuple[Monomial | Product, ...]) -> Sum:
    return Sum(tuple(term._replace(constant=-term.constant) for term in terms))


def _product(constant: fmpz, symbols: tuple[Power, ...], factors: list[tuple[fmpz_mpoly, int]]) -> Product:
    """Write each factor so that it starts with a positive term, and put the shortest first."""
    sums = []
    for polynomial, exponent in factors:
        factor = Sum(terms_of(polynomial))
        if factor.terms[0].constant < 0:
            factor, constant = _negated(factor.terms), constant * (-1) ** exponent
        if len(factor.terms) > 1:  # else it is 1
            sums.append((factor, exponent))
    if len(sums) > 1:
        sums.sort(key=lambda power: (len(power[0].terms), TEXT.write(power[0])))
    return Product(int(constant), (*symbols, *sums))


def _shortest(polynomial: fmpz_mpoly) -> Product:
    """Take out the common factor of the terms, and factor the rest too unless that is longer to write."""
    if polynomial.is_zero():
        return Product(0)
    content, primitive = polynomial.primitive()
    monomial = primitive.term_content()
    symbols, rest = terms_of(monomial)[0].factors, primitive / monomial
    whole = _product(content, symbols, [(rest, 1)])
    if len(rest) > _FACTOR_TERMS or not 1 < rest.total_degree() <= _FACTOR_DEGREE:
        return whole
    unit, factors = factors_of(rest)
    if sum(exponent for _, exponent in factors) == 1:  # it is irreducible
        return whole
    return min(_product(content * unit, symbols, factors), whole, key=lambda form: len(TEXT.write(form)))


def factored(function: RationalFunction) -> Quotient:
    """Return the numerator over the denominator, each as its shortest product."""
    top, bottom = _shortest(function.top), _shortest(function.bottom)
    if bottom.constant < 0:
        top, bottom = top._replace(constant=-top.constant), bottom._replace(constant=-bottom.constant)
    if top.constant < 0:
        # A leading minus goes into a two-term factor where it can: 2γ - 1, not -(1 - 2γ).
        for place, (base, exponent) in enumerate(top.factors):
            if isinstance(base, Sum) and exponent == 1 and len(base.terms) == 2 and base.terms[1].constant < 0:
                factors = (*top.factors[:place], (_negated(base.terms[::-1]), 1), *top.factors[place + 1 :])
                return Quotient(Product(-top.constant, factors), bottom)
    return Quotient(top, bottom)


def formula_of(number: Fraction | RationalFunction) -> Formula:
    """Return the form in which a number is shown. A polynomial is factored only if that is clearly shorter."""
    if isinstance(number, Fraction):
        return Quotient(Product(number.numerator), Product(number.denominator))
    quotient = factored(number)
    if not number.bottom.is_one():
        return quotient
    plain = Sum(terms_of(number.top))
    return plain if len(TEXT.write(plain)) <= len(TEXT.write(quotient.top)) + 3 else quotient.top
