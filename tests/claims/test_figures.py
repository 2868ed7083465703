from decimal import ROUND_DOWN, ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmdp as em


def judged(exact, written, **options):
    return em.check(em.MDP([("s", "go", "end", 1, exact)], ["end"], discount=1), f"V*(s) {written}", **options)


def decimal(number, places, rounding):
    with localcontext(prec=200):
        quotient = Decimal(number.numerator) / number.denominator
        return quotient.quantize(Decimal(10) ** -places, rounding)


def spelt(number):
    return "~" * (number.as_tuple().exponent == 0) + f"{number:f}"


HALVES = st.builds(lambda n, k: Fraction(2 * n + 1, 2 * 10**k), st.integers(-9999, 9999), st.integers(0, 8))
NUMBERS = st.one_of(st.fractions(-(10**6), 10**6, max_denominator=10**9), HALVES)


@given(NUMBERS, st.integers(0, 30), st.sampled_from([ROUND_HALF_UP, ROUND_HALF_DOWN]), st.booleans())
def test_a_correctly_rounded_decimal_is_always_accepted(exact, places, rounding, scientific):
    figure = decimal(exact, places, rounding)
    verdict = judged(exact, f"= {figure:e}" if scientific else f"= {spelt(figure)}", diagnose=False)
    assert verdict.status == ("exact" if Fraction(figure) == exact else "rounded")


@given(NUMBERS, st.integers(0, 12), st.integers(-3, 3))
def test_a_decimal_is_accepted_only_within_half_a_unit(exact, places, offset):
    figure = decimal(exact, places, ROUND_DOWN) + offset * Decimal(10) ** -places
    is_close = abs(Fraction(figure) - exact) <= Fraction(1, 2 * 10**places)
    assert bool(judged(exact, f"= {spelt(figure)}")) == is_close


@pytest.mark.parametrize(
    ("exact", "written", "status"),
    [
        ("0.8116", "= 0.81", "rounded"),
        ("0.8116", "= 0.810", "wrong"),
        ("-7/4", "= -1.7", "rounded"),
        ("-7/4", "= −1.8", "rounded"),
        ("-14.3", "= -14. at γ = 1", "rounded"),
        ("-14.3", "= -14", "wrong"),
        ("-14.3", "≈ -14", "rounded"),
        ("-14.3", "= ~-14", "rounded"),
        ("-14.6", "~ -14", "wrong"),
        ("0.06254", "= 6.25e-02", "rounded"),
        ("0.06256", "= 6.25e-02", "wrong"),
        ("0.06254", "= 6.25 × 10^-2", "rounded"),
        ("0.06254", "= 6.25·10⁻²", "rounded"),
        ("1/3", "= (0.333)", "rounded"),
        ("1/3", "= 0,333", "rounded"),
        ("1/3", "= 33.3%", "rounded"),
        ("1/3", "= 0.33.", "rounded"),
        ("2/3", "= 0.666…", "rounded"),
        ("2/3", "= 0.665...", "wrong"),
        ("0.34", "= 1/3", "wrong"),
        ("0.34", "≈ 1/3", "rounded"),
        ("0.34", "≈ 100/300", "wrong"),
        ("97/8", "= 194/16", "exact"),
        ("5/2", "= 2½", "exact"),
        ("35/9", "= 35/9 ≈ 3.89", "rounded"),
        ("35/9", "= 35/9 ≈ 3.88", "wrong"),
        ("35/9", "= 34/9 ≈ 3.9", "wrong"),
        ("1/3", "= 0.3 ± 0.05", "rounded"),
        ("1/3", "= 0.3 ± 0.03", "wrong"),
        ("0.001", "= -0.00", "rounded"),
        ("12345", "= 0e9", "wrong"),
        ("12345", "= ∞", "wrong"),
        ("0.8116", "<= 0.81", "wrong"),
        ("0.8116", "> 0.81", "exact"),
        ("0.8116", "≥ 0.8116", "exact"),
        ("0.8116", "< 0.8116", "wrong"),
        ("0.8116", "≠ 0.81", "exact"),
        ("0.8116", "< ∞", "exact"),
    ],
)
def test_figures(exact, written, status):
    assert judged(exact, written).status == status


@pytest.mark.parametrize("written", ["= 1,250", "= 0.(3)", "= 0.3(3)", "= 2(1/2)", "≈ 2*3", "= nan", "= 1e999999999"])
def test_what_is_unclear_is_refused(written):
    with pytest.raises(em.ExactMDPError):
        judged("1/3", written)


def test_truncation_is_named():
    for exact, written in ("2/3", "0.66"), ("-2/3", "-0.666"), ("-0.08", "-0.0"):
        verdict = judged(exact, f"= {written}")
        assert not verdict
        assert "truncated" in verdict.reason
        assert "truncated" in verdict.diagnosis.names
    assert "truncated" not in judged("2/3", "= 0.68").reason


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        ({"digits": 3}, ["0.0667", "0.06667", "1/15"], ["0.067", "0.1", "0.0", "~0"]),
        ({"places": 3}, ["0.067", "6.7e-2"], ["0.07", "0.07 ± 0.1"]),
        ({"tolerance": "0.001"}, ["0.0657", "0.0676"], ["0.07", "0.0656"]),
        ({"tolerance": "10%"}, ["0.06", "0.0733", "11/150"], ["0.0599", "0.0734", "-0.06"]),
    ],
)
def test_a_graders_standard(options, right, wrong):
    assert [text for text in right + wrong if judged("1/15", f"= {text}", **options)] == right


def test_an_exact_decimal_needs_no_more_digits():
    assert judged("7/2", "= 3.5", digits=4).status == "exact"


def test_numbers_of_any_length():
    digits = "7" * 30_000
    assert judged(f"{digits}/10^30000", f"= 0.{digits}").status == "exact"
    assert judged("7/9", f"= 0.{digits}8").status == "rounded"
    verdict = judged(f"1/{digits}", f"= 0.{digits}")
    assert not verdict
    assert len(str(verdict)) < 1000
    assert verdict.as_json()["exact"] == f"1/{digits}"
