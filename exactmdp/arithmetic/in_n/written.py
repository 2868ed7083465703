"""The parts of which a formula in n is written."""

from fractions import Fraction

from exactmdp.arithmetic.formulas import formula_term
from exactmdp.arithmetic.functions import FieldElement
from exactmdp.arithmetic.in_n.polynomials import Polynomial
from exactmdp.arithmetic.notation import Power, Product, Quotient, SquareRoot, Sum, Summand
from exactmdp.arithmetic.scalars import scalar

STEPS = "n"


def written_term(coefficient: FieldElement, *factors: Power) -> Summand:
    """Write a product. A fraction stands in front, as in (50/9)(1 - γ^n); a formula's denominator goes below."""
    top, bottom = formula_term(number := scalar(coefficient))
    if isinstance(number, Fraction) and number.denominator > 1 and factors:
        size = Sum((Quotient(Product(abs(top.constant)), bottom),))
        return Product(1 if number > 0 else -1, ((size, 1), *factors))
    return Quotient(Product(top.constant, (*top.factors, *factors)), bottom)


def power_of_n(power: int) -> tuple[Power, ...]:
    return ((STEPS, power),) if power else ()


def with_root(rational: FieldElement, multiple: FieldElement, radicand: int) -> Sum:
    """Write rational + multiple·√radicand."""
    roots = [(SquareRoot(d), 1) for d in (abs(radicand), -1 if radicand < 0 else 1) if d != 1]
    top, bottom = formula_term(scalar(multiple))
    surd = [Quotient(Product(top.constant, (*top.factors, *roots)), bottom)] if multiple else []
    return Sum((*([formula_term(scalar(rational))] if rational else []), *surd))


def in_variable(coefficients: Polynomial, variable: str) -> Sum:
    terms = [written_term(c, *([(variable, k)] if k else [])) for k, c in enumerate(coefficients) if c]
    return Sum(tuple(terms[::-1]))
