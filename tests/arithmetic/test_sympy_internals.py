"""Each private call of sympy gives what its public counterpart does. A new sympy must pass these first."""

import re
from pathlib import Path

import pytest
import sympy

import exactmdp
from exactmdp.arithmetic import sympy_internals as internals

x, y = sympy.symbols("x y")


def test_a_product():
    built = internals.ordered_product([sympy.Integer(3), *sympy.Mul.make_args(x**2 * y)])
    assert built == 3 * y * x**2 and built.is_commutative
    assert internals.ordered_product([x]) == x


@pytest.mark.parametrize("constant", [[], [sympy.Rational(-4, 3)]])
def test_a_sum(constant):
    terms = [3 * y, x**2, *constant, -x * y, x]
    assert internals.sum_of_unlike(terms) == sympy.Add(*terms)


@pytest.mark.parametrize("index", range(3))
def test_a_root(index):
    polynomial = sympy.Poly(x**3 - 3 * x + 1)
    root, expected = internals.root_of_irreducible(polynomial, index), sympy.CRootOf(polynomial, index)
    assert root == expected and root.evalf(30) == expected.evalf(30)


@pytest.mark.parametrize("low_closed", [False, True])
@pytest.mark.parametrize("high_closed", [False, True])
def test_an_interval(low_closed, high_closed):
    ends = sympy.S.One, sympy.sqrt(2)
    expected = sympy.Interval(*ends, not low_closed, not high_closed)
    assert internals.ordered_interval(*ends, low_closed, high_closed) == expected


def test_a_union():
    sets = [sympy.Interval(0, 1), sympy.Interval(2, 3)]
    assert internals.disjoint_union(sets) == sympy.Union(*sets)
    assert internals.disjoint_union(sets[:1]) == sets[0]


def test_the_precision_of_a_float():
    assert internals.precision_bits(sympy.Float(0.1)) == 53
    assert internals.precision_bits(sympy.Float("0.1", precision=200)) == 200


def test_no_other_file_makes_these_calls():
    private = re.compile(r"\._from_args\b|RootOf\._new\b|\._prec\b|Basic\.__new__")
    files = Path(exactmdp.__file__).parent.rglob("*.py")
    assert [path.name for path in files if private.search(path.read_text(encoding="utf-8"))] == ["sympy_internals.py"]
