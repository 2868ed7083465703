"""Choosing the form in which an author would write a number: ``2/(1 - γ)``, ``αr + 3(1 - α)``.

`factored` is a quotient of products of polynomials, which is what sympy and JSON get. `formula_of`, for people, also
collects the terms of each polynomial in several symbols, and sums a geometric run.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import prod

from flint import fmpz, fmpz_mpoly, fmpz_poly

from exactmdp.arithmetic.functions import RationalFunction, factors_of, symbol_names
from exactmdp.arithmetic.notation import TEXT, Base, Formula, Monomial, Power, Product, Quotient, Sum, Summand, negated
from exactmdp.arithmetic.symbols import DISCOUNT, Roles, shown_name

# Nobody reads a longer polynomial for its factors, and finding them would cost more than solving.
_FACTOR_TERMS = 24
_FACTOR_DEGREE = 120
_COLLECT_TERMS, _COLLECT_SYMBOLS = 60, 7  # past these, the terms are collected by reward only
_SHORTEST_RUN = 4  # terms of a geometric run that is summed

_ZERO = RationalFunction.from_terms([DISCOUNT], {})

_roles: ContextVar[Roles] = ContextVar("roles", default=())

Factors = list[tuple[fmpz_mpoly, int]]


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


def _plain(polynomial: fmpz_mpoly) -> Sum:
    return Sum(terms_of(polynomial))


def _with_binomials(factors: Factors) -> Factors:
    """Join the factors of x^k ± 1 again, since 1 - γ^5 says more than (1 - γ)(1 + γ + γ^2 + γ^3 + γ^4)."""
    for which in range(len(factors[0][0].degrees()) if len(factors) > 1 else 0):
        alone = (f for f, _ in factors if f.degrees()[which] == f.total_degree())
        ring = [f for f in alone if RationalFunction.polynomial(f).dense()[0].is_cyclotomic()]
        if len(ring) > 1 and len(whole := prod(ring[1:], start=ring[0])) == 2:
            times = min(power for f, power in factors if f in ring)
            left = [(f, power - times * (f in ring)) for f, power in factors]
            factors = [(f, power) for f, power in left if power] + [(whole, times)]
    return factors


def _factors(primitive: fmpz_mpoly) -> tuple[fmpz, Factors]:
    """Factor a polynomial whose terms have nothing in common. Of a long one, only the powers of 1 - γ are taken out."""
    if primitive.total_degree() <= 1 or len(primitive) == 2:
        return fmpz(1), [(primitive, 1)]
    names = symbol_names(primitive)
    is_short = len(primitive) <= _FACTOR_TERMS * len(names) and primitive.total_degree() <= _FACTOR_DEGREE
    if is_short:
        unit, factors = factors_of(primitive)
        joined = _with_binomials(factors)
        # A polynomial is not made longer for the sake of factors that nobody looks for.
        if sum(len(f) for f, _ in joined) <= len(primitive) + 2:
            return unit, joined
    times = 0
    while DISCOUNT in names and primitive.subs({DISCOUNT: 1}).is_zero():
        primitive, times = primitive / (gap := 1 - primitive.context().gen(names.index(DISCOUNT))), times + 1
    return fmpz(1), [(primitive, 1), *([(gap, times)] if times else [])]


def _product(polynomial: fmpz_mpoly, write: Callable[[fmpz_mpoly], Sum] = _plain) -> Product:
    """Factor a polynomial. Each factor starts with a positive term, and the shortest comes first."""
    if polynomial.is_zero():
        return Product(0)
    content, primitive = polynomial.primitive()
    monomial = primitive.term_content()
    unit, factors = _factors(primitive / monomial)
    constant, sums = int(content * unit), []
    for factor, exponent in factors:
        if min(factor.terms(), key=lambda term: sum(term[0]))[1] < 0:
            factor, constant = -factor, constant * (-1) ** exponent
        if len(factor) > 1:  # else it is 1
            sums.append((write(factor), exponent))
    if len({len(factor.terms) for factor, _ in sums}) < len(sums):  # only a tie is worth writing them out for
        sums.sort(key=lambda power: _size(power[0])[1:])
    if len(sums) > 1:
        sums.sort(key=lambda power: (not _is_discount_gap(power[0]), len(power[0].terms)))
    return Product(constant, (*terms_of(monomial)[0].factors, *sums))


def _is_discount_gap(factor: object) -> bool:
    return factor == Sum((Monomial(1, ()), Monomial(-1, ((DISCOUNT, 1),))))


def _size(formula: Formula) -> tuple[int, int, str]:
    """Rank the forms of one polynomial: by how often symbols are written, and then by length."""
    text = TEXT.write(formula)
    return len(re.findall(r"[A-Za-z]\w*|[^\W\d_]", text)), len(text), text


@contextmanager
def writing_for(roles: Roles) -> Iterator[None]:
    """Within this block, write formulas for a model whose symbols have these roles."""
    token = _roles.set(roles)
    try:
        yield
    finally:
        _roles.reset(token)


def _is_reward(name: str) -> bool:
    """Tell whether a symbol is a reward or a cost. Where no model says, Greek letters, p and q are probabilities."""
    if role := dict(_roles.get()).get(name):
        return role == "reward"
    return shown_name(name).isascii() and not re.fullmatch(r"[pq](_\w+|\d*)", name)


def _summands(polynomial: fmpz_mpoly, times: tuple[Power, ...] = ()) -> tuple[Summand, ...]:
    """Write a part of a sum, times more factors: as one product, or if there are none perhaps as several terms."""
    if polynomial.is_zero():
        return ()
    product = _product(polynomial, collected)
    if not times:
        if product.unbracketed() != product or len(polynomial) == 1:
            return collected(polynomial).terms
        whole = collected(polynomial)
        is_whole_shorter = abs(product.constant) == 1 and _size(whole) < _size(product)
        return whole.terms if is_whole_shorter or _size(whole)[0] < _size(product)[0] else (product,)
    factors = (*times, *product.factors)
    symbols = sorted((power for power in factors if isinstance(power[0], str)), key=lambda p: _is_reward(str(p[0])))
    return (Product(product.constant, (*symbols, *(power for power in factors if power not in symbols))),)


def _by_symbol(polynomial: fmpz_mpoly, which: int) -> Iterator[Sum]:
    """Yield a + bx, and unless x is a reward also ax + b(1 - x), for a symbol x of degree 1."""
    name = symbol_names(polynomial)[which]
    slope, at_zero = polynomial.derivative(which), polynomial.subs({which: 0})
    with_symbol, without = _summands(slope, ((name, 1),)), _summands(at_zero)
    yield Sum((*with_symbol, *without) if _is_reward(name) else (*without, *with_symbol))
    if not _is_reward(name):
        rest = Sum((Monomial(1, ()), Monomial(-1, ((name, 1),))))
        yield Sum((*_summands(slope + at_zero, ((name, 1),)), *_summands(at_zero, ((rest, 1),))))


@lru_cache(maxsize=4096)
def _collected(function: RationalFunction, roles: Roles) -> Sum:
    """The `roles` are in the key, because the form rests on them."""
    polynomial, count = function.top, len(function.symbols)
    names = symbol_names(polynomial)
    linear = [which for which, degree in enumerate(polynomial.degrees()) if degree == 1]
    if rewards := [which for which in linear if _is_reward(names[which])]:
        linear = rewards[:1]
    elif len(polynomial) > _COLLECT_TERMS or count > _COLLECT_SYMBOLS:
        linear = []
    forms = [form for which in linear[:3] for form in _by_symbol(polynomial, which)]
    best = forms[0] if rewards else min([_plain(polynomial), *forms], key=lambda form: _size(form)[:2])
    first = next((k for k, term in enumerate(best.terms) if not _is_negative(term)), 0)
    return Sum((best.terms[first], *best.terms[:first], *best.terms[first + 1 :]))


def _is_negative(term: Summand) -> bool:
    return (term.top if isinstance(term, Quotient) else term).constant < 0


def collected(polynomial: fmpz_mpoly) -> Sum:
    """Write a polynomial as a sum: collected by reward, and with α and 1 - α where that is shorter.

    >>> alpha, r, s = map(RationalFunction.symbol, ["alpha", "r", "s"])
    >>> TEXT.write(collected((alpha * r + s - alpha * s).top))
    'α·r + s(1 - α)'
    """
    function = RationalFunction.polynomial(polynomial)
    if len(polynomial) <= 2 or not 1 < len(function.symbols) <= 4 * _COLLECT_SYMBOLS or len(polynomial) > 400:
        return _plain(polynomial)
    return _collected(function, _roles.get())


def _value(polynomial: Base) -> RationalFunction:
    """Multiply out what `collected` wrote."""
    if isinstance(polynomial, str):
        return RationalFunction.symbol(polynomial)
    assert isinstance(polynomial, Sum)
    products = (term for term in polynomial.terms if not isinstance(term, Quotient))
    return sum((prod((_value(base) ** k for base, k in factors), start=_ZERO + c) for c, factors in products), _ZERO)


def positive_part(polynomial: fmpz_mpoly) -> RationalFunction:
    """Return the sum of the collected terms that have a plus sign, which is the greater side of an inequality."""
    return _value(Sum(tuple(term for term in collected(polynomial).terms if not _is_negative(term))))


@lru_cache(maxsize=16)
def _denominator(polynomial: RationalFunction, write: Callable[[fmpz_mpoly], Sum], *key: object) -> Product:
    """Factor a denominator, which many values share. The `key` is all else that its form rests on."""
    return _product(polynomial.top, write)


def factored(function: RationalFunction, write: Callable[[fmpz_mpoly], Sum] = _plain) -> Quotient:
    """Return the numerator over the denominator, each as a product of polynomials that `write` gives a form."""
    top = _product(function.top, write)
    bottom = _denominator(
        RationalFunction.polynomial(function.bottom), write, symbol_names(function.bottom), _roles.get()
    )
    if bottom.constant < 0:
        top, bottom = top._replace(constant=-top.constant), bottom._replace(constant=-bottom.constant)
    if top.constant < 0:
        # A leading minus goes into a short or collected factor: 2γ - 1, not -(1 - 2γ). But 1 - γ stays as it is.
        for place, (base, exponent) in enumerate(top.factors):
            if not isinstance(base, Sum) or exponent > 1 or _is_discount_gap(base):
                continue
            is_collected = any(isinstance(term, Product) for term in base.terms)
            if (len(base.terms) == 2 or is_collected) and any(map(_is_negative, base.terms)):
                turned = Sum(tuple(sorted(map(negated, base.terms), key=_is_negative)))
                factors = (*top.factors[:place], (turned, 1), *top.factors[place + 1 :])
                return Quotient(Product(-top.constant, factors), bottom)
    return Quotient(top, bottom)


def _longest_run(terms: list[RationalFunction]) -> tuple[int, int]:
    """Return the start and the length of the longest run of terms with one ratio."""
    ratios = [later / earlier for earlier, later in pairwise(terms)]
    best, start = (0, 0), 0
    for k, ratio in enumerate(ratios):
        start = start if ratio == ratios[start] else k
        if ratio.bottom.is_constant() and k - start + 2 > best[1]:
            best = start, k - start + 2
    return best


def _summed(number: RationalFunction) -> Formula | None:
    """Write a polynomial with its longest geometric run as a(1 - q^k)/(1 - q), if it has one."""
    ring = number.top.context()
    ordered = sorted(number.top.terms(), key=lambda term: sum(term[0]))
    terms = [RationalFunction(ring.from_dict({powers: c}), number.bottom) for powers, c in ordered]
    start, length = _longest_run(terms)
    if length < _SHORTEST_RUN or len(terms) - length > 3:
        return None
    ratio = terms[start + 1] / terms[start]
    step: Power = (Sum((formula_term(ratio),)), length)
    is_symbol = ratio.bottom.is_one() and ratio.top in ring.gens()
    last = Product(-1, ((ratio.symbols[0], length) if is_symbol else step,))
    first = factored(terms[start])
    above = Product(first.top.constant, (*first.top.factors, (Sum((Product(1), last)), 1)))
    run = Quotient(above, Product(first.bottom.constant, ((Sum((Product(1), negated(formula_term(ratio)))), 1),)))
    parts = [*map(formula_term, terms[:start]), run, *map(formula_term, terms[start + length :])]
    return run if len(parts) == 1 else Sum(tuple(parts))


def formula_term(number: Fraction | RationalFunction) -> Quotient:
    """Return a number as one quotient of products, which can be a term of a sum or take more factors."""
    if isinstance(number, Fraction):
        return Quotient(Product(number.numerator), Product(number.denominator))
    return factored(number, collected)


def formula_of(number: Fraction | RationalFunction) -> Formula:
    """Return the form in which a number is shown. A polynomial is factored only if that is clearly shorter.

    >>> g = RationalFunction.symbol("gamma")
    >>> TEXT.write(formula_of(2 * (1 + g + g**2 + g**3 + g**4)))
    '2(1 - γ^5)/(1 - γ)'
    """
    quotient = formula_term(number)
    if isinstance(number, Fraction) or not number.bottom.is_constant():
        return quotient
    usual: Formula = quotient
    if number.bottom.is_one():
        whole = collected(number.top)
        shows_gap = len(number.top) > 2 and any(_is_discount_gap(base) for base, _ in quotient.top.factors)
        is_short = len(TEXT.write(whole)) <= len(TEXT.write(quotient.top)) + 3
        has_fewer_symbols = len(number.symbols) > 1 and _size(quotient.top)[0] < _size(whole)[0]
        usual = whole if is_short and not (shows_gap or has_fewer_symbols) else quotient.top
    summed = _summed(number) if len(number.top) >= _SHORTEST_RUN else None
    return summed if summed and len(TEXT.write(summed)) < len(TEXT.write(usual)) else usual
