"""Closed forms print as people write them, and read back as themselves."""

import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import public, scalar

SYMBOLS = sympy.symbols("gamma alpha p e r_1")
POLYNOMIALS = st.recursive(
    st.sampled_from([*SYMBOLS, *map(sympy.Integer, [-3, -1, 1, 2, 10**25])]),
    lambda parts: st.builds(sympy.Add, parts, parts) | st.builds(sympy.Mul, parts, parts),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("given_text", "written"),
    [
        ("-2/(γ-1)", "2/(1 - γ)"),
        ("-2γ/((γ-1)(γ+1))", "2γ/(1 - γ^2)"),
        ("(γ-4)/(2γ-2)", "(4 - γ)/(2(1 - γ))"),
        ("1/(γ^3 - 3γ^2 + 3γ - 1)", "-1/(1 - γ)^3"),
        ("10/((1-γ)(1+γ+γ^2+γ^3+γ^4))", "10/(1 - γ^5)"),
        ("(1 - 3γ)/(2γ - 2)", "(3γ - 1)/(2(1 - γ))"),
        ("2αβγ", "2αβγ"),
        ("81γ/(10 - γ - 9γ^2)", "81γ/((1 - γ)(10 + 9γ))"),
        ("1/((1-γ)^2(1+γ))", "1/((1 - γ)(1 - γ^2))"),
        ("1 + γ + γ^2 + γ^3 + γ^4 + γ^5", "(1 - γ^6)/(1 - γ)"),
        ("5 + γ + γ^2 + γ^3 + γ^4 + γ^5 + γ^6", "5 + γ(1 - γ^6)/(1 - γ)"),
        ("α*r - 3 + 3α", "α·r - 3(1 - α)"),
        ("(r + γ*r + γ*c - γ^2*c)/(1 - γ^3)", "(γ·c·(1 - γ) + r(1 + γ))/(1 - γ^3)"),
    ],
)
def test_written_forms(given_text, written):
    assert number_text(scalar(given_text)) == written


@given(POLYNOMIALS, POLYNOMIALS.filter(lambda p: sympy.expand(p) != 0))
def test_functions_agree_with_sympy_and_read_back(top, bottom):
    value = scalar(top / bottom)
    expression = sympy.S(public(value))
    assert sympy.expand(sympy.numer(sympy.together(expression - top / bottom))) == 0
    assert scalar(number_text(value)) == value == pickle.loads(pickle.dumps(value))
    for part in expression.atoms(sympy.Add):
        assert part == sympy.Add(*(sympy.Mul(*sympy.Mul.make_args(term)) for term in part.args))


def test_substitution_is_simultaneous():
    x, y = map(RationalFunction.symbol, "xy")
    assert (x / (1 - y)).subs({"x": y, "y": x}) == y / (1 - x)
    assert (x / (1 - y)).subs({"x": 1, "y": Fraction(1, 2)}) == 2
    with pytest.raises(ZeroDivisionError):
        (x / (1 - y)).subs({"y": 1})
