import pickle
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from exactmdp import LimitError, NumberError
from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.arithmetic.scalars import public, scalar
from exactmdp.arithmetic.symbols import canonical_name, shown_name


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (0.1, F(1, 10)),
        (0.33, F(33, 100)),
        (0.333333333333, F(333333333333, 10**12)),
        (0.33333333333333337, F(1, 3)),
        (1 - 0.95, F(1, 20)),
        (0.1 + 0.2, F(3, 10)),
        (-1 / 7, F(-1, 7)),
        (1000 / 3, F(1000, 3)),
        (1 / 999_983, F(1, 999_983)),
        (3.141592653589793, F("3.141592653589793")),
        (1.2345678901234567e-20, F("1.2345678901234567e-20")),
        (1e-300, F(1, 10**300)),
        (1e22, F(10**22)),
        (-0.0, F(0)),
        (np.float64(1 / 3), F(1, 3)),
        (np.float32(0.1), F(1, 10)),
        (np.float32(1 / 3), F(1, 3)),
        (np.float32(1) - np.float32(0.95), F(1, 20)),
        (np.array(0.25), F(1, 4)),
        (np.int8(-3), F(-3)),
        (Decimal("0.810"), F(81, 100)),
        (sympy.Rational(2, 6), F(1, 3)),
        (sympy.Float(0.1), F(1, 10)),
        ("0.33333333333333337", F(33333333333333337, 10**17)),
    ],
)
def test_what_a_number_means(number, meant):
    assert scalar(number) == meant
    assert type(scalar(number)) is F


def test_every_simple_fraction_survives_being_a_float():
    assert all(scalar(a / b) == F(a, b) for b in range(1, 60) for a in range(-b, 2 * b))


@pytest.mark.parametrize(
    "number", [float("nan"), float("inf"), np.float32("inf"), Decimal("NaN"), sympy.oo, sympy.sqrt(2), None, [1], 1j]
)
def test_what_is_no_number(number):
    with pytest.raises(NumberError):
        scalar(number)


def test_sympy_goes_in_and_comes_out_in_lowest_terms_over_the_same_symbols():
    g = sympy.Symbol("γ", positive=True)
    assert public(scalar((1 - g**2) / (1 - g))) == 1 + g
    assert scalar((g**2 - 1) / (g - 1) - g) == 1


def test_a_huge_sympy_power_is_refused():
    with pytest.raises(LimitError):
        scalar((1 + sympy.Symbol("x")) ** 1_000_000)


def test_a_number_of_100000_digits_goes_in_and_out():
    text = f"{'7' * 100_000}/1{'0' * 100_000}"
    number = scalar(text)
    assert number == F(7, 9) * (1 - F(1, 10**100_000))
    assert str(number) == text
    assert pickle.loads(pickle.dumps(number)) == number


def test_a_numeral_keeps_the_worth_of_its_last_digit():
    units = {text: str(read_numeral(text).unit) for text in ("0.810", "14.", "6.25e-02", "14")}
    assert units == {"0.810": "1/1000", "14.": "1", "6.25e-02": "1/10000", "14": "None"}


@pytest.mark.parametrize("name", ["gamma", "alpha_1", "beta2", "r_search", "lambda", "E"])
def test_a_shown_name_reads_back(name):
    assert canonical_name(shown_name(name)) == name
    assert scalar(shown_name(name)).symbols == (name,)
