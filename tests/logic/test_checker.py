"""A teacher's proof file: what is accepted, and what is said of what is not."""

from dataclasses import replace

import pytest

import exactmdp as em
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.language.notation import formula_text


@pytest.mark.parametrize(
    "text",
    [
        "given x ∈ ℝ assume x > 0 show x/x = 1 proof qed",
        "given k, j, i, n, m, k′, j′ ∈ ℕ; π : ℕ → policy show 0 = 0 proof qed",
        """define [g] g(s, x, a) = r(s, a) where s ∈ S; x ∈ ℝ; a ∈ A(s)
           theorem mine "" given s ∈ S; a ∈ A(s) show g(s, 1/2, a) = r(s, a) proof qed by g""",
        """define [g] g_s = 1/(|S| − s) where s ∈ S
           theorem mine "" given s ∈ S show g_s > 0 proof qed by g""",
        "given x ∈ ℝ show if x ≠ 0 then x/x = 1 proof qed",
        "given k ∈ ℕ show k + 1 > 0 proof qed",
        "given v : S → ℝ show v(0) = v(0) proof qed",
        "assume γ < 1 show 1/(1 − γ) ≥ 1 proof let d = 1 − γ have 1/d ≥ 1 by algebra qed",
        "given v : S → ℝ show 1 = 1 proof have ‖v‖ ≥ 0 by norm-attained have 1/(1 + ‖v‖) > 0 by algebra qed",
        "given M, C ∈ ℝ; E : ℕ → ℝ assume M ≤ C show M + E_0 ≤ C + E_0 proof qed",
        "given v : S → ℝ assume [fixed] v = T v show T(T v) = v proof qed by fixed, substitution",
        "show for all s ∈ S: 1/|A(s)| > 0 proof qed",
        "given v : S → ℝ show ‖v‖ ≥ 0 proof qed by norm-attained",
        "given s ∈ S; a ∈ A(s); v : S → ℝ show Q_v(s, a) ≤ (T v)(s) proof qed by T, max-bound",
        "given x, y : ℕ → ℝ; n ∈ ℕ show Σ_{i<n} (x_i − y_i)/2 = (Σ_{i<n} x_i − Σ_{i<n} y_i)/2 proof qed by linearity",
        "given n ∈ ℕ show 2 Σ_{i<n} i = n (n − 1) proof induction on n base qed by sum step qed by sum, induction",
        "given x ∈ ℝ show x < x + 2 proof have x < x + 1 by algebra ≤ x + 2 by algebra qed",
        "given x ∈ ℝ show if x > 1 then x > 0 proof have if x > 1 then x > 1 by algebra ≥ 0 by algebra qed",
        """define [D] (D v)(s) = v(s) − (T v)(s) where v : S → ℝ; s ∈ S
           define [small] v is small iff ‖v‖ ≤ 1 where v : S → ℝ
           define [half] h(x) = x/2 where x ∈ ℝ
           theorem mine "Mine" given v : S → ℝ assume [fixed] v = T v assume [small] v is small
           show D v = 0 and h(2) = 1 proof qed by D, fixed, half""",
    ],
)
def test_accepted(check, text):
    proof = check(text)
    assert proof.proved
    assert not proof.doubtful
    assert "∎" in str(proof)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("given x ∈ ℝ show 0/x = 0 proof qed", "denominator may be 0"),
        ("given x ∈ ℝ assume 1/x = 1/x show x = x proof qed", "denominator may be 0"),
        ("given x ∈ ℝ show x = x proof let y = 1/x qed", "denominator may be 0"),
        ("given v : S → ℝ show ‖1/v‖ = ‖1/v‖ proof qed", "denominator may be 0"),
        ("given n ∈ ℕ show Σ_{i<n} 1/i = Σ_{i<n} 1/i proof qed", "denominator may be 0"),
        ("given n ∈ ℕ show max_{i<n} i = max_{i<n} i proof qed", "maximum may be over nothing"),
        ("given k ∈ ℕ show γ^{k−1} = γ^{k−1} proof qed", "index may be negative"),
        ("show 0 − 1 = 0 proof qed", "does not follow"),
        ("given n ∈ ℕ show for some i < n: i = i proof qed", "does not follow"),
        ("given n ∈ ℕ show n > 0 proof choose i < n with i = i by algebra qed", "does not follow"),
        ("given v : S → ℝ; k ∈ ℕ assume [h] v = 0 show v(k) = 0 proof qed by h", "may not be a state"),
        ("given v : S → ℝ; s ∈ S show v(s + 1) = v(s + 1) proof qed", "may not be a state"),
        ("given k ∈ ℕ show |A(k)| ≥ 0 proof qed", "may not be a state"),
        ("given s, t ∈ S; a ∈ A(s) show r(t, a) = r(t, a) proof qed", "may not be one of that state's"),
        ("given f : S → ℕ show for all s ∈ S: r(s, f(s)) = r(s, f(s)) proof qed", "may not be one of that state's"),
        ("given v : S → ℝ; s ∈ S assume [h] v(s) = 0 show v = 0 proof qed by h", "does not follow"),
        ("given u, v : S → ℝ assume [h] u ≤ v show u ≤ 0 proof qed by h(v = 0)", "does not follow"),
        ("given u, v : S → ℝ assume [h] u ≤ v show T u ≤ T v proof qed by monotonicity", "does not follow"),
        ("show for all k ∈ ℕ: k = 0 proof fix k < 1 qed", "'fix' must match"),
        ("given x ∈ ℝ show x = 0 proof suppose x = 0 qed", "'suppose' must match"),
        ("given n ∈ ℕ assume n ≤ 0 show n = 0 proof induction on n base qed step qed", "something is assumed of n"),
        ("show for all k ∈ ℕ: k ≥ 1 proof induction on k base qed step qed by induction", "does not follow"),
        ("show 1 = 1 proof induction on k base qed step qed", "induction needs a goal"),
    ],
)
def test_refused(checked, text, reason):
    proof = checked(text)
    assert not proof.proved
    assert reason in proof.failure.reason
    assert "Theorem." not in str(proof)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("show 1 = 0 proof qed by mine", "no earlier step, definition or theorem is called 'mine'"),
        ("show 1 = 0 proof have [a] 1 = 0 by a qed", "is called 'a'"),
        ("show 1 = 1 proof qed by contractoin", "Did you mean 'contraction'"),
        ("show 1 = 0 proof qed by smaller-factor", "is called 'smaller-factor'"),
        ("show 1 = 0 proof have if 1 = 0 then 1 = 0 proof suppose [h] 1 = 0 qed by h qed by h", "is called 'h'"),
        ("show 1 = 1 proof have 1 ≤ 2 by algebra ≥ 1 by algebra qed", "point the same way"),
        ("given γ ∈ ℝ show γ = γ proof qed", "'γ' is taken"),
        ("given x ∈ ℝ show x = 0 proof let x = 0 qed", "'x' is taken"),
        ("given v : S → ℝ show v = v proof qed by monotonicity(u = r)", "a function of states is needed"),
        ('setting [free] "" 1 = 0', "the setting is fixed"),
        ('lemma one "" show 1 = 1 proof qed  lemma one "" show 2 = 2 proof qed', "label 'one' is taken"),
        ('theorem contraction "" show 1 = 1 proof qed', "no theorem called 'mine'"),
        ("given M ∈ ℝ show H r = H r + 0 M proof qed", "'M' would mean two things"),
        ('define [loop] "" f(x) = f(x) + 1 where x ∈ ℝ', "'f' is not known"),
        ('define [loose] "" c = x where x ∈ ℝ', "must stand once on the left"),
        ('define [risky] "" f(x) = 1/x where x ∈ ℝ', "needs x ≠ 0"),
        ("show 1 = 1 proof have 1 = 1 by qed", "ends too soon"),
        ("assume 1 = 1 " * 3000 + "show 1 = 1 proof qed", "too deeply nested"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_input_has_a_place(check, text, message):
    with pytest.raises(em.ExactMDPError, match=message) as caught:
        check(text)
    assert "mine.proof" in caught.value.place


@pytest.mark.parametrize(
    ("definition", "claim", "reason"),
    [
        ("g_s = 1/(|S| − s) where s ∈ S", "0 g_{|S|} = 0", "a state"),
        ("g_s = max_{i < |S| − s} 1 where s ∈ S", "g_{|S|} = g_{|S|}", "a state"),
        ("D s = 1/(|S| − s) where s ∈ S", "0 D(|S|) = 0", "a state"),
        ("s is far iff 1/(|S| − s) > 0 where s ∈ S", "|S| is far or 1 = 1", "a state"),
        ("g_{s,a} = r(s, a) where s ∈ S; a ∈ A(s)", "g_{0,1} = g_{0,1}", "that state's"),
        ("g_a(s) = r(s, a) where s ∈ S; a ∈ A(s)", "g_1 = g_1", "that state's"),
        ("g_t(s, a) = r(t, a) where s, t ∈ S; a ∈ A(t)", "for all t ∈ S: g_t = g_t", "that state's"),
        ("g(s, a) = r(0, a) where s ∈ S; a ∈ A(0)", "g = g", "that state's"),
        ("g(s, x, a) = r(s, a) where s ∈ S; x ∈ ℝ; a ∈ A(s)", "g(0, 0, 1) = g(0, 0, 1)", "that state's"),
        ("g_{k,a} = a where k ∈ ℕ; a ∈ A(k)", "g_{|S|,0} = g_{|S|,0}", "a state"),
    ],
)
def test_a_defined_symbol_keeps_the_ranges_of_its_parameters(check, definition, claim, reason):
    failure = check(f'define [g] {definition}\ntheorem mine "" show {claim} proof qed').failure
    assert reason in failure.reason
    assert failure.place.endswith(":2")


@pytest.mark.parametrize(
    "body",
    [
        "assume z > 0 claim 1/z = 1/2",
        "claim 0 (1/(z − 2)) = 1",
        "claim Σ_{s∈S} 1/z = 1/2",
        "claim ‖1/(z + T 0)‖ = 1/2",
        "claim (1/z if 0 is small else 1/2) = 1/2",
        "assume 0 is small claim 1 = 2",
        "claim not (0 is small)",
        "claim (0 is small) iff 1 = 2",
    ],
)
def test_what_holds_only_for_the_first_naturals_refutes_nothing(check, body):
    example = check(
        f"""define [small] x is small iff for all k ∈ ℕ: k + x < 10 where x ∈ ℝ
            define [z] z = (1 if 0 is small else 2)
            counterexample mine "" against contraction {body} discount 1/2 row x, stay, x, 1, 0"""
    )
    assert not example.confirmed
    assert "no finite check" in example.failure.reason


@pytest.mark.parametrize(
    "text",
    [
        "show (1 if for all k ∈ ℕ: k < 10 else 2) ≤ 2 proof qed",
        "assume for some k ∈ ℕ: k > 10 show 1 = 1 proof qed",
    ],
)
def test_a_model_shows_no_number_or_verdict_that_only_the_first_naturals_give(check, text):
    with pytest.raises(em.SolverError, match="no finite check"):
        check(text, on="racing")


def test_a_model_says_how_far_a_hypothesis_was_tried():
    assert "was tried below 4" in " ".join(str(em.prove("error-bound", on="racing")).split())
    assert "was tried" not in str(em.prove("contraction", on="racing"))


def test_a_bad_step_is_named_and_refuted(check):
    failure = check(
        """given v : S → ℝ assume [fixed] v = T v assume γ < 1
           show v ≥ 0
           proof fix s ∈ S
             have [first] v(s) = (T v)(s) by fixed
             have [second] (T v)(s) ≥ 0 by T
           qed by first"""
    ).failure
    assert (failure.place[-2:], failure.label, formula_text(failure.formula)) == (":5", "second", "(T v)(s) ≥ 0")
    model, (values,) = failure.refutation.model, failure.refutation.values
    assert (
        values.entries[("x",)] == failure.refutation.case.numbers[0] == model.rewards[0][0] / (1 - model.discount) < 0
    )


@pytest.mark.parametrize(
    "text",
    [
        "given u, v : S → ℝ show ‖T u − T v‖ ≤ γ ‖u − v‖ proof qed by algebra",
        "show for some k ∈ ℕ: k > 10 proof qed",
        "given x : ℕ → ℝ assume [h] for all k ∈ ℕ: x_k ≥ 0 show x_9 ≥ 0 proof qed",
        "given x : ℕ → ℝ show if (for all k ∈ ℕ: x_{k+1} ≤ x_k) then x_90 ≤ x_0 proof qed",
    ],
)
def test_a_true_step_without_its_reason_gets_no_counterexample(check, text):
    proof = check(text)
    assert proof.failure.refutation is None
    assert ("also cite" if proof.failure.mend else "may only lack a reason") in " ".join(str(proof).split())


def test_a_refutation_that_tried_only_part_of_the_naturals_is_not_called_certain(check):
    true = "given c ∈ ℝ assume [h] for all k ∈ ℕ: c ≤ γ^k show c ≤ γ^20 example c = γ^5 proof qed"
    false = "given x : ℕ → ℝ assume for all k ∈ ℕ: x_k ≥ 0 show x_0 ≥ 1 proof qed"
    assert "It seems to fail" in str(check(false))
    assert check(true).failure.mend == ("h",)


def test_a_refutation_names_states_and_actions(check):
    text = " ".join(str(check("given s, t ∈ S; a ∈ A(s) show a ∈ A(t) proof qed")).split())
    assert "s = x, t = y and a = right." in text
    assert text.endswith("but it is false.")


def test_a_theorem_is_never_shown_false_on_a_model(check):
    racing = em.load("racing")
    assert "FALSE" not in str(check("show for some k ∈ ℕ: k > 10 proof have 11 > 10 by algebra qed", on=racing))
    text = "given c ∈ ℝ assume [h] for all k ∈ ℕ: c ≤ γ^k show c ≤ γ^20 example c = γ^5 proof qed by h(k = 20)"
    with pytest.raises(em.SolverError, match="but not for all"):
        check(text, on=racing)


def test_the_verdicts_on_a_file_come_with_what_was_checked(check):
    text = """define [own] H v = 0 where v : S → ℝ
              theorem grand "Every policy is optimal" given k ∈ ℕ show H k ≤ k proof qed by own"""
    printed = " ".join(str(check(text, None)).split())
    assert "Notation. H v = 0 Proved (grand). Let k ∈ ℕ. Then H k ≤ k." in printed


def test_what_rests_on_a_failed_lemma_fails(check):
    survey = check('lemma bad "" show 1 = 0 proof qed  theorem worse "" show 2 = 0 proof qed by bad', None)
    assert not survey
    assert "rests on 'bad'" in survey.theorems[1].failure.reason


def test_a_bundled_theorem_can_be_proved_afresh_but_not_by_citing_itself(check):
    claim = 'theorem contraction "" given u, v : S → ℝ show ‖T u − T v‖ ≤ γ ‖u − v‖ proof qed by '
    assert not check(claim + "algebra", "contraction")
    with pytest.raises(em.FormatError, match="is called 'contraction'"):
        check(claim + "contraction", "contraction")
    assert em.prove("contraction")


def test_a_file_does_not_get_credit_for_a_bundled_theorem(check):
    with pytest.raises(em.LabelError):
        check('lemma other "" show 1 = 1 proof qed', "contraction")


def test_a_proof_counts_only_with_the_kernels_theorem_for_its_statement():
    proof, other = em.prove("contraction"), em.prove("monotonicity")
    assert not replace(proof, theorem=other.theorem).proved
    assert not replace(proof, theorem=kernel.assume(proof.statement.formula)).proved
    assert "Not accepted" in str(replace(proof, theorem=None))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("claim r ≤ 0 discount 1/2 row x, go, x, 1, 1", None),
        ("claim for all k ∈ ℕ: 1/(k + 1) ≥ γ discount 1/2 row x, go, x, 1, 1", None),
        ("claim r ≤ 1 discount 1/2 row x, go, x, 1, 1", "the claim holds"),
        ("claim r ≤ 0 discount 1/2 row x, go, x, 1/2, 1", "not an MDP"),
        ("claim r ≤ 0 discount 2 row x, go, x, 1, 1", "not an MDP"),
        ("assume γ = 1 claim r ≤ 0 discount 1/2 row x, go, x, 1, 1", "a hypothesis fails"),
        ("assume for all k ∈ ℕ: k < 99 claim r ≤ 0 discount 1/2 row x, go, x, 1, 1", "no finite check"),
        ("claim r ≤ 1/0 discount 1/2 row x, go, x, 1, 1", "a denominator may be 0"),
        ("given c ∈ ℝ claim c (1/c) = 1 discount 1/2 row x, go, x, 1, 1 example c = 0", "a denominator may be 0"),
        ("given k ∈ ℕ claim γ γ^{k−1} = γ^k discount 1/2 row x, go, x, 1, 1 example k = 0", "may be negative"),
        ("claim P(1 | 0, 0) = 1 discount 1/2 row x, go, x, 1, 1", "may not be a state"),
        ("claim for some k ∈ ℕ: k > 99 discount 1/2 row x, go, x, 1, 1", "no finite check"),
    ],
)
def test_a_counterexample_is_evaluated(check, body, reason):
    example = check(f'counterexample mine "Mine" against contraction {body}')
    assert example.confirmed == (reason is None)
    assert reason is None or reason in example.failure.reason
