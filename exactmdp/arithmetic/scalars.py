"""The boundary between the numbers that users give and get, and those that we compute with."""

import numbers
import operator
import sys
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeAlias, cast

from flint import fmpq, fmpz

from exactmdp.arithmetic import sympy_internals
from exactmdp.arithmetic.formulas import factored
from exactmdp.arithmetic.functions import FieldElement as FieldElement
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import Monomial, Power, Sum
from exactmdp.arithmetic.rational import from_float, to_fmpq, to_fraction
from exactmdp.arithmetic.reading.bounded import Bounded, count_text
from exactmdp.arithmetic.reading.literals import plain_signs, read_numeral
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols, canonical_name, distinct_symbols, sympy_symbol
from exactmdp.arithmetic.sympy_types import SympyExpression
from exactmdp.errors import NumberError, quoted

if TYPE_CHECKING:
    from sympy import Expr

Scalar: TypeAlias = Fraction | RationalFunction
"""An exact number. A constant is always a `Fraction`."""

NumberLike: TypeAlias = str | SupportsFloat | fmpq | RationalFunction
"""What a user may give: text, an `int`, `float`, `Fraction` or `Decimal`, a NumPy number, or a sympy expression."""

Number: TypeAlias = Fraction | SympyExpression
"""What a user gets: a `Fraction`, or a sympy expression for a closed form or ±∞."""


def scalar(number: NumberLike | Infinity) -> Scalar:
    """Read any number that a user may give.

    >>> scalar("0.1"), scalar(0.1), scalar("3/4"), scalar("−½")
    (Fraction(1, 10), Fraction(1, 10), Fraction(3, 4), Fraction(-1, 2))
    """
    if isinstance(number, Fraction):
        return number
    if isinstance(number, str | Decimal):
        return _from_text(plain_signs(str(number)))
    if isinstance(number, RationalFunction):
        return number.simplest()
    if isinstance(number, int | fmpq | fmpz):
        return to_fraction(number)
    if isinstance(number, Infinity):
        raise NumberError(f"{number} is not a finite number.")
    if isinstance(number, float):
        return from_float(float(number))
    return _from_another_library(number)


def _from_another_library(number: Any) -> Scalar:
    if _is_from("sympy", "Basic", number):
        return with_own(scalar(_from_sympy(number)), distinct_symbols(number.free_symbols))
    if (_is_from("numpy", "generic", number) or _is_from("numpy", "ndarray", number)) and not number.ndim:
        from numpy import finfo

        if number.dtype.kind == "f" and number.dtype.itemsize < 8:
            return from_float(number[()], finfo(number.dtype).nmant + 1)
        return scalar(float(number) if number.dtype.kind == "f" else number.item())
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if hasattr(type(number), "rational"):  # a breakpoint
        if number.rational is None:
            raise NumberError(f"{quoted(number)} is irrational. regions(...).at() has the solution at such a point.")
        return scalar(number.rational)
    raise NumberError(f"{quoted(number)} is not a number.")


def _is_from(library: str, kind: str, number: object) -> bool:
    """Test for a library's class without importing it. Another thread may be halfway through doing so."""
    return isinstance(number, getattr(sys.modules.get(library), kind, ()))


def _from_text(text: str) -> Scalar:
    # Numerals and their quotients are nearly all that files hold, and need no parser to be loaded.
    above, slash, below = text.partition("/")
    top, bottom = read_numeral(above), read_numeral(below if slash else "1")
    if top and bottom and bottom.value:
        count_text(quotient := top.value / bottom.value)
        return to_fraction(quotient)
    from exactmdp.arithmetic.reading.expressions import read_expression

    return read_expression(text)


def _from_sympy(expression: "Expr") -> FieldElement:
    if expression.is_Rational:
        return fmpq(int(expression.p), int(expression.q))
    if expression.is_Float:
        is_double = sympy_internals.precision_bits(expression) <= 53
        return field_element(scalar(float(expression) if is_double else str(expression)))
    if expression.is_Symbol and expression.is_commutative:
        return RationalFunction.symbol(canonical_name(expression.name))
    if expression.is_Add or expression.is_Mul:
        parts = (_from_sympy(part) for part in expression.args)
        return reduce(operator.add if expression.is_Add else operator.mul, parts)
    if expression.is_Pow and expression.exp.is_Integer:
        base, exponent = _from_sympy(expression.base), int(expression.exp)
        if base or exponent > 0:
            return base**exponent if exponent == -1 else Bounded().power(base, fmpq(exponent))
    raise NumberError(f"{quoted(expression)} is not a rational number, nor a quotient of polynomials.")


def field_element(number: Scalar | fmpq | fmpz | int) -> FieldElement:
    """Return the form that solvers compute with: FLINT's rational, or the function itself."""
    return number if isinstance(number, RationalFunction) else to_fmpq(number)


def public(number: Scalar | fmpq | fmpz | int | Infinity, own: OwnSymbols = NO_SYMBOLS) -> Number:
    """Return a result as users get it: a `Fraction`, or sympy in lowest terms and in their `own` symbols."""
    if isinstance(number, Infinity):
        return number.as_sympy()
    if isinstance(number, RationalFunction):
        number = number.simplest()
    if isinstance(number, RationalFunction):
        return cast(SympyExpression, to_sympy(number, own))
    return to_fraction(number) if isinstance(number, int | fmpq | fmpz) else number


def to_sympy(number: Scalar | fmpq | fmpz | int, own: OwnSymbols = NO_SYMBOLS) -> "Expr":
    """Convert a rational or a rational function to a sympy expression over the user's `own` symbols, or plain ones."""
    from sympy import Mul, Rational

    if not isinstance(number, RationalFunction):
        return Rational.from_coprime_ints(int(number.numerator), int(number.denominator))
    top, bottom = factored(number)
    own |= number.own
    powers = [*top.factors, *((base, -exponent) for base, exponent in bottom.factors)]
    return Mul(Rational(top.constant, bottom.constant), *(_sympy_power(power, own) for power in powers))


def _sympy_power(power: Power, own: OwnSymbols) -> "Expr":
    base, exponent = power
    return (_sympy_sum(base, own) if isinstance(base, Sum) else sympy_symbol(str(base), own)) ** exponent


@lru_cache(maxsize=16)  # a denominator is shared by many values
def _sympy_sum(polynomial: Sum, own: OwnSymbols) -> "Expr":
    from sympy import Integer

    products = []
    # In order of their coefficients the products are all but sorted, which spares most of sympy's slow comparisons.
    for coefficient, powers in sorted(cast("tuple[Monomial, ...]", polynomial.terms)):
        number = () if coefficient == 1 else (Integer(coefficient),)
        products.append(sympy_internals.ordered_product(number + (_sympy_factors(powers, own) if powers else ())))
    return sympy_internals.sum_of_unlike(products)


@lru_cache(maxsize=4096)
def _sympy_factors(powers: tuple[Power, ...], own: OwnSymbols) -> tuple["Expr", ...]:
    """Return powers of symbols in the order in which sympy keeps them."""
    from sympy import Mul

    return tuple(Mul.make_args(Mul(*(_sympy_power(power, own) for power in powers))))


def own_symbols_of(number: object) -> OwnSymbols:
    """Return the user's sympy symbols that went into a scalar."""
    return number.own if isinstance(number, RationalFunction) else NO_SYMBOLS


def with_own(number: Scalar, own: OwnSymbols) -> Scalar:
    """Return the same scalar, which `public` will write in these symbols."""
    return number.with_own(own) if isinstance(number, RationalFunction) else number


def symbols_of(number: object) -> tuple[str, ...]:
    """Return the names of the symbols in a scalar."""
    return number.symbols if isinstance(number, RationalFunction) else ()
