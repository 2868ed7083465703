"""The grammar of claims, apart from any model."""

import pytest

import exactmdp as em
from exactmdp.claims.reading.notation import Points, Prose, read_conditions, read_sentence, read_statement, scan_name


@pytest.mark.parametrize(
    ("text", "body", "kinds"),
    [
        ("V*(at home) = 3 at γ = 0.9, in place", "V*(at home) = 3", ["WHERE", "SWEEP"]),
        ("wait for bus is optimal at s iff γ > 0 given r = 1", "wait for bus is optimal at s", ["IFF", "WHERE"]),
        ("V*(s for γ > 0) = 1", "V*(s for γ > 0) = 1", []),
        ("V*(s) = 1 if and only if γ in [0, 1)", "V*(s) = 1", ["IFF"]),
    ],
)
def test_clauses(text, body, kinds):
    sentence = read_sentence(text)
    assert (sentence.body, [clause.kind for clause in sentence.clauses]) == (body, kinds)
    assert sentence.body + sentence.tail == text


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("the action up is the only best action in state (1,3)", Prose("up", False, "the only", "(1,3)")),
        ("cool=fast, *=slow is not optimal", Prose("cool=fast, *=slow", True, None, None)),
        ("threshold policy is optimal", Prose("threshold policy", False, None, None)),
        ("the breakpoints of r are {1/2}", Points(True, "r", "=", "{1/2}")),
        ("threshold(r) ≈ 0.3", Points(False, "r", "≈", "0.3")),
    ],
)
def test_statements(text, form):
    assert read_statement(text) == form


def test_a_chain_does_not_look_into_brackets():
    chain = read_statement("0 <= V^{a=b}(x>1) != 2")
    assert (chain.sides, chain.signs) == (("0", "V^{a=b}(x>1)", "2"), ("≤", "≠"))


def test_a_decimal_comma_joins_no_conditions():
    every, alternatives = read_conditions("all γ < 0,5 or 0.7 < γ, γ < ~0,9")
    assert every
    assert [[part.text for part in parts] for parts in alternatives] == [["γ < 0,5"], ["0.7 < γ", "γ < ~0,9"]]


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("Vstar[s]", (True, [], [], "s")),
        ("Q_2^{*=a}[s][a]", (False, ["2"], ["{*=a}"], "s, a")),
        ("V^(2)(s)", (False, ["2"], [], "s")),
        ("V * 2", (False, [], [], None)),
    ],
)
def test_names(text, marks):
    assert scan_name(text)[1:5] == marks


@pytest.mark.parametrize("text", ["V* ≠:\ncool 3.5", "V* = cool 9, warm:\n2.5"])
def test_no_part_of_a_heading_is_passed_over(text):
    with pytest.raises(em.ClaimError, match="cannot head a table"):
        em.check("racing", text)
