"""One writer serves every place where a number is shown."""

import pickle
from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpz_poly

import exactmdp as em
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots
from exactmdp.arithmetic.infinity import INFINITY
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import public, scalar
from exactmdp.document.backups import Backups
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import blackboard, brief, decimal_math, described, value_math, with_decimal
from exactmdp.document.sums import factor, times


def test_a_short_decimal_is_the_same_everywhere():
    number = Fraction(1, 32)
    both = with_decimal(number).text, described(fmpq(1, 32)).text, str(Algebraic.of(number, "gamma"))
    assert set(both) == {"1/32 = 0.03125"}
    assert {write(number).text for write in (decimal_math, blackboard, brief)} == {"0.03125"}


@pytest.mark.parametrize("text", ["-7/2", "12", "-12", "0", f"{10**29}/7"])
def test_the_quick_way_to_write_a_fraction_agrees_with_the_general_one(text):
    assert value_math(Fraction(text)) == value_math(text)


def test_a_coefficient_before_e_is_not_read_as_a_power_of_ten():
    value = scalar("1/2*e - 3")
    assert blackboard(value).text == "-3 + 0.5·e"
    assert scalar(blackboard(value).text) == value


def test_each_of_two_adjacent_greek_symbols_is_set_in_maths():
    assert value_math("α*β1").source.replace(" ", "") == r"\alpha\beta_{{1}}"


def test_radicals_in_three_notations():
    root = real_roots(fmpz_poly([-11, 4, 4]), "x")[1]
    assert root.closed_form == "(2√3 - 1)/2"
    assert value_math(root).source.startswith(r"\frac{2\sqrt{3} - 1}{2}")
    assert exact_data(root)["exact"] == "(2*sqrt(3) - 1)/2"


@pytest.mark.parametrize("finite", [10**400, Fraction(-(10**400), 3), fmpq(10**400, 3), 0])
def test_infinity_lies_beyond_every_rational(finite):
    assert -INFINITY < finite < INFINITY and INFINITY >= finite >= -INFINITY
    assert finite != INFINITY and max(finite, INFINITY) == INFINITY


def test_infinity_is_written_and_handed_out():
    assert INFINITY <= INFINITY and not INFINITY < INFINITY and pickle.loads(pickle.dumps(-INFINITY)) == -INFINITY
    assert [number_text(x) for x in (INFINITY, -INFINITY, sympy.oo, -sympy.oo)] == ["∞", "-∞", "∞", "-∞"]
    assert (exact_data(-INFINITY), public(-INFINITY)) == ("-oo", -sympy.oo)
    with pytest.raises(em.NumberError, match="not a finite number"):
        scalar(INFINITY)


def test_a_backup_for_a_sentence_adds_up_to_the_value():
    mdp = em.load("racing")
    values = em.solve(mdp).values
    text = Backups(mdp).in_numbers("cool", "fast", values.exact).text
    assert scalar(text.replace("[", "(").replace("]", ")")) == values["cool"] == Fraction(7, 2)
    assert Backups(mdp).in_numbers("cool", "fast", lambda state: INFINITY) is None


def test_a_long_backup_is_given_by_its_expectations():
    mdp = em.MDP([("s", "go", k, "1/8", k) for k in range(8)], terminal=range(8), discount="1/2")
    sums = Backups(mdp)
    assert (
        sums.in_numbers("s", "go", lambda k: Fraction(-k)).text == "3.5 + 0.5·(-3.5) (expected reward and next value)"
    )
    assert sums.in_numbers("s", "go", Fraction, discounted=False).text.startswith("3.5 + 3.5 ")


@pytest.mark.parametrize(
    ("number", "product"),
    [
        ("2p", "2p·x"),
        ("-2p", "-2p·x"),
        ("p(1 - p)^3", "p(1 - p)^3·x"),
        ("p - 1", "(-1 + p)·x"),
        ("-1/3", "-(1/3)·x"),
        ("-1/(1 + p)", "-(1/(1 + p))·x"),
        (f"-{10**80}/3", f"-({10**80}/3)·x"),
    ],
)
def test_a_coefficient_is_bracketed_only_where_it_must_be(number, product):
    assert times(scalar(number), formula("x")).text == product


def test_a_formula_of_unknown_shape_is_bracketed():
    assert factor(formula("a+b")).text == "(a+b)"
