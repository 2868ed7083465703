"""Real algebraic numbers, against sympy's root isolation."""

import random
from copy import copy
from fractions import Fraction
from math import prod

import pytest
import sympy
from flint import fmpq, fmpz_poly
from hypothesis import given
from hypothesis import strategies as st

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.numbers import ValueAt, real_roots, value_at
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import rounded

X = sympy.Symbol("x")
FACTORS = st.lists(st.integers(-4, 4), min_size=2, max_size=4).map(fmpz_poly).filter(lambda p: p.degree() > 0)
POLYNOMIALS = st.builds(lambda a, b, power: a * b**power, FACTORS, FACTORS, st.integers(0, 2))


def in_sympy(polynomial):
    return sympy.Poly([int(c) for c in reversed(polynomial.coeffs())], X)


@given(POLYNOMIALS)
def test_roots(polynomial):
    expected = list(dict.fromkeys(in_sympy(polynomial).real_roots()))
    roots = real_roots(polynomial, "x")
    assert list(map(float, roots)) == pytest.approx(list(map(float, expected)), abs=1e-12)
    assert [float(sympy.S(root)) for root in roots] == pytest.approx(list(map(float, expected)), abs=1e-12)
    assert roots == real_roots(polynomial * polynomial, "x") and len(set(roots)) == len(roots)


@given(st.lists(POLYNOMIALS, min_size=1, max_size=4))
def test_walking_from_root_to_root_meets_them_all(polynomials):
    keyed, point, walked = dict(enumerate(polynomials)), None, []
    while found := first_root(keyed, "x", point, None):
        point = found[0]
        walked.append(point)
        assert found[1] == [key for key, polynomial in keyed.items() if point in real_roots(polynomial, "x")]
    assert walked == sorted({root for polynomial in polynomials for root in real_roots(polynomial, "x")})


@given(POLYNOMIALS, POLYNOMIALS)
def test_signs_beside_a_root(first, second):
    for root in real_roots(first, "x"):
        for side in -1, 1:
            nearby = sympy.Rational(root.decimal(30)) + sympy.Rational(side, 10**20)
            for polynomial in second, first * second:
                assert root.sign_of(polynomial, side) == sympy.sign(in_sympy(polynomial).eval(nearby))


@pytest.mark.parametrize(
    ("coefficients", "text"),
    [
        ([-10, 11], "10/11 ≈ 0.909091"),
        ([-1, 2], "1/2 = 0.5"),
        ([-1, 1, 1], "(√5 - 1)/2 ≈ 0.618034"),
        ([2, -4, 1], "2 + √2 ≈ 3.414214"),
        ([-1, 0, 0, 2], "the root of 2x^3 - 1 near 0.793701"),
    ],
)
def test_descriptions(coefficients, text):
    assert str(real_roots(fmpz_poly(coefficients), "x")[-1]) == text


def test_comparison_with_other_numbers():
    root = real_roots(fmpz_poly([-2, 0, 1]), "x")[1]
    digits = Fraction(sympy.integer_nthroot(2 * 10**400, 2)[0], 10**200)
    assert digits < root < digits + Fraction(1, 10**200) < sympy.oo
    assert root == sympy.sqrt(2) and root != -sympy.sqrt(2) and root < sympy.sqrt(3) and root > 1.41 and root != "text"


@given(POLYNOMIALS, POLYNOMIALS)
def test_a_value_at_a_root_is_rounded_correctly(first, second):
    function = RationalFunction.univariate("x", second, fmpz_poly([3, 1, 7]))
    for root in real_roots(first, "x"):
        if isinstance(value := value_at(function, root), ValueAt):
            found = value.rounded(8)
            assert found[:2] == rounded(function.subs({"x": Fraction(root.decimal(60))}), 8)[:2]


def test_rounding_many_values_leaves_the_point_short():
    (root,) = real_roots(fmpz_poly([-1, 0, 2]), "x", fmpq(0), fmpq(1))
    for shift in range(50):
        value_at(RationalFunction.symbol("x") + shift, root).rounded(4)
    assert root.low.denominator.bit_length() < 100


def test_first_root_between_two_points():
    """The factors come from a small stock, so that roots are shared, repeated, and fall on the ends."""
    rng = random.Random(0)
    stock = [
        [0, 1],
        [-1, 1],
        [-1, 2],
        [-1, 3],
        [-3, 4],
        [-2, 1],
        [1, 1],
        [-1, 0, 2],
        [1, -5, 5],
        [1, -3, 0, 1],
        [1, 0, 1],
    ]
    roots = sorted(root for factor in stock for root in real_roots(fmpz_poly(factor), "x"))
    for _ in range(300):
        keyed = {k: prod(map(fmpz_poly, rng.choices(stock, k=rng.randint(1, 4)))) for k in range(rng.randint(1, 4))}
        low, high = sorted(rng.sample(range(len(roots) + 2), 2))
        after, before = (copy([None, *roots, None][k]) for k in (low, high))
        inside = ((x, [k for k, p in keyed.items() if x.is_root_of(p)]) for x in roots[low : high - 1])
        assert first_root(keyed, "x", after, before) == next((found for found in inside if found[1]), None)
