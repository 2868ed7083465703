"""What a teacher would pass is accepted, and what is refused is explained."""

import pytest

from exactmdp.errors import FormatError
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.printing.views import verdict_data
from exactmdp.theorems.library import bundled


@pytest.mark.parametrize(
    "text",
    [
        "given u, v : S → ℝ assume u = v show ‖T u − u‖ = ‖v − T v‖ proof qed",
        "given v : S → ℝ; c ∈ ℝ show Σ_{s∈S} (c v(s) + 1) = c Σ_{s∈S} v(s) + |S| proof qed",
        "given u, v : S → ℝ show Σ_{s∈S} u(s) Σ_{t∈S} v(t) = Σ_{t∈S} Σ_{s∈S} v(t) u(s) proof qed",
        "given v : S → ℝ; s ∈ S; a ∈ A(s) show Σ_{t∈S} P(t | s, a) v(t) ≤ ‖v‖ proof qed",
        "given x ∈ ℝ assume x x < 0 or x > 1 show x > 0 proof suppose x ≤ 0 qed",
        "given x ∈ ℝ show |x| ≥ x proof case x ≥ 0 have |x| = x qed otherwise qed",
        "given x ∈ ℝ assume [h] x = 1 or x = 2 show x > 0 proof cases by h case x = 1 qed case x = 2 qed",
        "given x ∈ ℝ assume [h] for all ε > 0: x ≤ ε show x ≤ 0 proof suppose x > 0 qed by h(ε = x/2)",
        "given j, k ∈ ℕ show γ^(j + k) = γ^k γ^j proof qed",
        "assume γ < 1 show for some v : S → ℝ: v = T v proof qed by existence",
    ],
)
def test_accepted(check, text):
    proof = check(text)
    assert proof.proved
    assert "∎" in str(proof)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("given x ∈ ℝ show x > 1 proof suppose x < 0 and x > 0 qed", "'suppose' must match"),
        ("given x ∈ ℝ show x > 0 proof suppose not (x > 0) qed", "does not follow"),
        ("given x ∈ ℝ show x x > 0 proof case x > 0 qed case x < 0 qed", "does not follow"),
        ("given x ∈ ℝ show x > 0 proof case x > 0 qed otherwise qed", "does not follow"),
        ("given x ∈ ℝ show x = x proof case 1/x > 0 qed otherwise qed", "denominator may be 0"),
        ("given u, v : S → ℝ show Σ_{s∈S} u(s) v(s) = (Σ_{s∈S} u(s)) Σ_{s∈S} v(s) proof qed", "does not follow"),
        ("given n ∈ ℕ show Σ_{i<n} Σ_{j<i} j = Σ_{j<n} Σ_{i<j} j proof qed", "does not follow"),
        ("given n ∈ ℕ show Σ_{i<n} (1 if i = n else 0) = 1 proof qed", "does not follow"),
        ("given u, v : S → ℝ assume u(0) = v(0) show (T u)(0) = (T v)(0) proof qed", "does not follow"),
        ("show 0 < 0 proof have 0 < 0 qed", "does not follow"),
        ("show if 0 < 0 then 1 = 2 proof have 2 = 3 suppose 0 < 0 qed", "does not follow"),
    ],
)
def test_refused(checked, text, reason):
    proof = checked(text)
    assert proof.theorem is None
    assert reason in proof.failure.reason


def test_every_bad_step_is_told_its_reason_or_refuted(check):
    proof = check(
        """given u, v : S → ℝ assume [h] u ≤ v show T u ≤ T v
           proof have [a] ‖T u − T v‖ ≤ γ ‖u − v‖
                 have [b] γ < 1
           qed by monotonicity"""
    )
    told = [(failure.label, failure.mend, bool(failure.refutation)) for failure in proof.failures]
    assert told == [("a", ("contraction",), False), ("b", (), True), ("", ("h",), False)]
    assert "It follows if you also cite contraction." in str(proof)
    assert [each["mend"] for each in verdict_data(proof)["theorems"][0]["failures"]] == [["contraction"], [], ["h"]]


def test_the_solver_finds_a_model_that_the_random_ones_miss(check):
    refutation = check(
        """given π : policy; v : S → ℝ assume γ < 1 assume π is greedy for v
           show V^π ≥ V* − ‖T v − v‖/(1 − γ) proof qed"""
    ).failure.refutation
    left, right = refutation.case.numbers
    assert left < right
    assert all(sum(row.values()) == 1 for rows in refutation.model.successors for row in rows)


def test_a_reason_that_was_not_needed_is_named_and_not_printed_as_used(check):
    text = str(
        check("given u, v : S → ℝ show ‖T u − T v‖ ≤ γ ‖u − v‖ proof qed by contraction, geometric-sum, triangle")
    )
    assert "not needed: geometric-sum, triangle." in " ".join(text.split())
    assert "It rests on: contraction." in text


def test_a_file_that_proves_a_routine_lemma_afresh_does_not_get_it_unasked():
    claim = "given n ∈ ℕ show Σ_{i<n} 2 = 2 n proof qed"
    library = bundled("contraction")
    for name, barred, proved in ("other", [], True), ("constant-sum", [], False), ("other", ["constant-sum"], False):
        extended = library.extended(f'lemma {name} "" {claim}', "mine", barred=barred)
        proof = extended.proof(extended.latest[name].statement)
        assert proof.proved == proved
        assert proved or formula_text(proof.failure.formula).startswith("Σ")


def test_two_sizes_are_compared_and_neither_is_a_member(checked):
    claim = "|A(s)| < |S| or |S| ≤ |A(s)|"
    assert formula_text(checked(f"given s ∈ S show {claim} proof qed").statement.claim) == claim


def test_a_symbol_may_not_look_like_the_power_of_a_number(checked):
    text = "define [x] x^k = 0 where k ∈ ℕ define [y] y_k = x^k where k ∈ ℕ"
    with pytest.raises(FormatError, match="'x' is taken"):
        checked(f'{text} theorem mine "" given x ∈ ℝ show y_1 = 0 proof qed by x, y')


def test_the_condition_on_values_is_told_plainly(checked):
    assert formula_text(checked("show V* = V* proof qed").failure.formula) == "γ < 1"
