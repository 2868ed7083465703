import random
from contextlib import suppress
from fractions import Fraction as F

import pytest

from exactmdp import ExactMDPError, LimitError, NumberError
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.reading.bounded import bounded_subs
from exactmdp.arithmetic.scalars import scalar

POINT = {"gamma": F(1, 2), "alpha": F(1, 5), "x": F(3), "E": F(7), "lambda": F(11)}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - α", F(4, 5)),
        ("2γ/(1-γ^2)", F(4, 3)),
        ("80%", F(4, 5)),
        ("25 %", F(1, 4)),
        ("−2", -2),
        ("½", F(1, 2)),
        ("-1½", F(-3, 2)),
        ("10²", 100),
        ("γ⁻¹", 2),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", F(1, 2)),
        ("8/4/2", 1),
        ("1-2-3", -4),
        ("2x^2", 18),
        ("αγ", F(1, 10)),
        (r"3 × \gamma", F(3, 2)),
        ("[1+x]{1-x}", -8),
        ("E*lambda", 77),
        ("6.25e-02", F(1, 16)),
    ],
)
def test_values(text, value):
    assert bounded_subs(scalar(text), POINT) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/2γ", "where the divisor ends"),
        ("1/0", "divides by zero"),
        ("1/(x-x)", "divides by zero"),
        ("0^-1", "divides by zero"),
        ("0,5", "decimal point"),
        ("sqrt(2)", "not functions or roots"),
        ("2^0.5", "whole number"),
        ("2^x", "whole number"),
        ("1 3/2", "two numbers"),
        ("(1", "ends too early"),
        ("", "empty"),
        ("inf", "not a finite number"),
        ("0x10", "decimal digits"),
        ("no idea", "words"),
        ("__import__('os')", "no meaning"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(NumberError, match=cause):
        scalar(text)


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "1e999999999",
        "1e-999999999",
        "(1+γ)^1000000",
        "(1+a+b+c+d)^200",
        "(x^999-1)(y^999-1)(z^999-1)/((x-1)(y-1)(z-1))",
        "+".join(f"1/(1+x{n})" for n in range(40)),
        "*".join(["9^99999"] * 100),
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 50_000 + "1",
        "1" * 1_000_001,
    ],
    ids=lambda text: text[:20],
)
def test_limits(text):
    with pytest.raises(LimitError):
        scalar(text)


def test_a_long_sum_needs_no_recursion():
    assert scalar("+".join(["1"] * 5000)) == 5000


def test_random_expressions_agree_with_fractions():
    rng = random.Random(2)

    def expression(depth):
        if not depth:
            name = rng.choice([*POINT, "2", "0.5", "7"])
            return name, POINT.get(name) or F(name)
        (a, x), (b, y) = expression(depth - 1), expression(rng.randrange(depth))
        forms = [(f"({a})+{b}", x + y), (f"{a}-({b})", x - y), (f"({a})({b})", x * y), (f"({a})^2", x * x)]
        return rng.choice(forms + ([(f"({a})/({b})", x / y)] if y else []))

    for _ in range(150):
        text, value = expression(3)
        assert bounded_subs(scalar(text), POINT) == value, text


def test_random_text_is_refused_or_reads_back():
    rng = random.Random(3)
    pieces = [*"0129.+-*/^()[]{}%eEx γα½²⁻−,_\\₁٣\0\ud800", "**", "1e9", "99999", "gamma", "inf"]
    read = 0
    for _ in range(4000):
        text, value = "".join(rng.choices(pieces, k=rng.randint(1, 6))), None
        with suppress(ExactMDPError):
            value = scalar(text)
        if value is not None:
            read += 1
            assert scalar(number_text(value)) == value, text
    assert read > 200
