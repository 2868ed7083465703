"""A theorem whose hypotheses cannot hold is refused. One whose hypotheses can is accepted, without a warning."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "assume γ > 1 show 1 = 0 proof qed",
        "assume γ > 1 show 1 = 1 proof qed",
        "given x ∈ ℝ assume [a] x > 1 assume [b] x < 0 show x = x proof qed",
        "given v : S → ℝ show if γ > 1 then ‖v‖ < 0 proof qed",
        "given v : S → ℝ show if γ > 1 then ‖v‖ < 0 proof suppose [h] γ > 1 qed by h",
        "given x ∈ ℝ assume x > 0 show if x < 1 then if x > 2 then x = 7 proof qed",
        "show (if γ > 1 then 1 = 0) and (if γ < 0 then 1 = 0) proof qed",
        "show for all s ∈ S: if γ < 0 then r(s, 0) = 5 proof qed",
        "show for all i < 0: i = 7 proof qed",
        "given n ∈ ℕ assume n = 0 show for all i < n: i = 7 proof fix i < n qed",
        "given n ∈ ℕ assume 2 n = 1 show n = 7 proof qed",
        "given v : S → ℝ assume ‖v‖ < 0 show ‖v‖ < 1 proof qed",
        "given v : S → ℝ show for all s ∈ S: if |v(s)| > ‖v‖ then v(s) = 7 proof qed by norm-bound",
        "given s ∈ S; a ∈ A(s) assume P(s | s, a) < 0 show 1 = 1 proof qed",
        "given u, v : S → ℝ assume [h] ‖T u − T v‖ > ‖u − v‖ show u = v proof qed by h, contraction, norm-attained",
        """given u, v : S → ℝ assume [h] ‖T u − T v‖ > γ ‖u − v‖ show u = v
           proof have u = v proof fix s ∈ S qed by h, contraction qed""",
        "assume for all k ∈ ℕ: γ^k ≥ 1/2 assume γ = 9/10 show 1 = 1 proof qed",
        "assume [h] for all k ∈ ℕ: k < 500 show 1 = 1 proof qed",
        "given x ∈ ℝ assume [h] for all k ∈ ℕ: k ≤ 20 · 30 show x = 7 proof qed by h(k = 601)",
        """given x : ℕ → ℝ assume [h] for all k ∈ ℕ: x_k = 50 + 50 − k and x_k ≥ 0 show x_0 = 7
           proof have [p] x_101 ≥ 0 by h have [q] x_101 < 0 by h qed by p, q""",
        'define [odd] x is odd iff x < x where x ∈ ℝ theorem mine "" given x ∈ ℝ assume x is odd show 1 = 1 proof qed',
        'define [ok] x is ok iff if γ > 1 then x = 0 where x ∈ ℝ theorem mine "" show 1 is ok proof qed by ok',
    ],
)
def test_contradictory_hypotheses_are_refused(check, text):
    proof = check(text)
    assert not proof.proved
    assert "cannot all hold" in proof.failure.reason
    assert "Theorem." not in str(proof)


@pytest.mark.parametrize(
    "hypotheses",
    [
        "x = x or x < 0 assume x > 5",
        "1000 < x < 1001 assume y = 3 x + 1/7",
        "x x = 2",
        "γ = 3/4",
        "99/100 < γ < 1",
        "n > 17",
        "|S| ≥ 100",
        "|S| = 5 assume ‖v‖ = 12",
        "for all s ∈ S: |A(s)| ≥ 3",
        "r ≥ 10",
        "v ≥ 100 assume v = T v assume γ < 1",
        "‖v − T v‖ > 50",
        "P(0 | 0, 0) = 1/3",
        "γ^n < 1/100 assume γ > 1/3",
        "for all k ∈ ℕ: w_k > 5",
        "for all k ∈ ℕ: w_{k+1} > w_k + 3",
        "for some k ∈ ℕ: k > 10",
        "for all k ∈ ℕ: x > 5 + 1/(k + 1)",
    ],
)
def test_hypotheses_that_can_hold_get_no_warning(check, hypotheses):
    proof = check(f"given x, y ∈ ℝ; n ∈ ℕ; v : S → ℝ; w : ℕ → ℝ assume {hypotheses} show x = x proof qed")
    assert proof.proved
    assert not proof.doubtful


@pytest.mark.parametrize(
    "text",
    [
        "show not (γ > 1) proof have if γ > 1 then 0 = 1 proof suppose γ > 1 qed qed",
        """given x : ℕ → ℝ assume [h] for all k ∈ ℕ: x_k > 0 show x_0 ≠ 0
           proof have if x_0 = 0 then 0 = 1 proof suppose x_0 = 0 qed by h(k = 0) qed""",
        """given x : ℕ → ℝ assume [h] for all k ∈ ℕ: x_k > 0 show for all k ∈ ℕ: if k ≥ 1 then x_k > 0
           proof induction on k base suppose 0 ≥ 1 qed step qed by h""",
    ],
)
def test_a_step_may_suppose_something_false(check, text):
    proof = check(text)
    assert proof.proved
    assert not proof.doubtful


@pytest.mark.parametrize(
    "text",
    [
        "given v : S → ℝ assume γ < 1 assume r = 1 assume v = T v assume v ≤ 0 show 1 = 1 proof qed",
        "show γ ≤ 1 and (if γ > 1 then 1 = 0) proof qed",
    ],
)
def test_what_may_be_empty_is_never_passed_in_silence(check, text):
    proof = check(text)
    assert not proof.proved or "No small model" in str(proof)
