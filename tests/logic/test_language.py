"""Formulas mean what they say, and print as they mean."""

import random

import pytest

from exactmdp.errors import ExactMDPError, FormatError, LimitError
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.language.syntax import parse
from exactmdp.theorems.library import bundled

GIVEN = "given u, v, v* : S → ℝ; q : S × A → ℝ; w : ℕ × S → ℝ; π : policy; x, y ∈ ℝ; k, n ∈ ℕ; s ∈ S; a ∈ A(s)"


@pytest.fixture(scope="module")
def read():
    theory = bundled().extended(f'lemma scope "" {GIVEN} show x = x proof qed', "test")
    scope = theory.entries["scope"].situation.scope
    return lambda text: scope.formula(parse(text, "test", "formula"))


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("||T u - T v|| <= gamma * ||u - v||", "‖T u − T v‖ ≤ γ ‖u − v‖"),
        ("sum_{t in S} P(t|s,a) |v(t)| >= 0", "Σ_{t∈S} P(t | s, a) |v(t)| ≥ 0"),
        ("T_pi v(s) != v*(s)", "(T_π v)(s) ≠ v*(s)"),
        ("w_{k+1} = T w_k", "wₖ₊₁ = T wₖ"),
        ("gamma^{k+1} = gamma*x", "γᵏ⁺¹ = γ x"),
        ("x (y + 1) = 0.25", "x (y + 1) = 1/4"),
        ("x - (y - 1) = -x^2", "x − (y − 1) = −x²"),
        ("(-x)^2 = (x^2)^3", "(−x)² = (x²)³"),
        ("2 * 3 = x / (y * 2)", "2 · 3 = x/(y · 2)"),
        ("u * (v + 1) <= v", "u · (v + 1) ≤ v"),
        ("(sum_{i<n} x) y = sum_{i<n} (x + y)", "(Σ_{i<n} x) y = Σ_{i<n} (x + y)"),
        ("|x - |y|| = 0", "|x − |y|| = 0"),
        ("0 <= x <= 1 or x = 2 and y = 3", "0 ≤ x ≤ 1 or (x = 2 and y = 3)"),
        ("not (for every t in S: v(t) = 0)", "not (for all t ∈ S: v(t) = 0)"),
        ("for some t in S: v(t) > 0", "for some t ∈ S: v(t) > 0"),
        ("(if x = 0 then y = 0) and y = 1", "(if x = 0 then y = 0) and y = 1"),
        ("x * T u * v = T u / 2", "x (T u) v = (T u)/2"),
        ("x != y and y != 1", "x ≠ y and y ≠ 1"),
        ("x < y > 1", "x < y and y > 1"),
        ("pi is greedy for T v", "π is greedy for T v"),
        ("V^pi <= V*", "V^π ≤ V*"),
        ("Q^pi(s, a) = Q*(s, a) + A^{pi}(s, a)", "Q^π(s, a) = Q*(s, a) + A^π(s, a)"),
        ("T^k u = T_pi^{n+1} (T^2 v)", "Tᵏ u = T_πⁿ⁺¹(T² v)"),
        ("V^pi(s)^2 = 0", "V^π(s)² = 0"),
        ("x min_{t in S} v(t) = max(x, y)", "x min_{t∈S} v(t) = (x if x ≥ y else y)"),
        (
            "for all epsilon > 0: for some m in N: for all j >= m: x < epsilon",
            "for all ε > 0: for some m ∈ ℕ: for all j ∈ ℕ: if j ≥ m then x < ε",
        ),
        ("for all j in R: if j > 0 then j > x", "for all j ∈ ℝ: if j > 0 then j > x"),
        ("for some z : S -> R: z = T z", "for some z : S → ℝ: z = T z"),
        ("for some f : S -> A: for all mu : policy: V^mu <= V^f", "for some f : S → A: for all μ : policy: V^μ ≤ V^f"),
        ("sum_{j in N} gamma^j = lim_{j -> inf} w_j(s)", "Σ_{j∈ℕ} γʲ = lim_{j→∞} wⱼ(s)"),
        ("||w_j - v|| -> 0 as j -> infinity", "‖wⱼ − v‖ → 0 as j → ∞"),
        ("||u||_v = Vhat^pi(s)", "‖u‖_v = V̂^π(s)"),
    ],
)
def test_ascii_is_read_and_printed_as_mathematics(read, typed, printed):
    assert formula_text(read(typed)) == printed
    assert read(printed) == read(typed)


def test_functions_are_compared_at_every_point(read):
    assert read("u + x ≤ T v") == read("for all t ∈ S: u(t) + x ≤ (T v)(t)")
    assert read("q = r") == read("for all t ∈ S, b ∈ A(t): q(t, b) = r(t, b)")
    assert read("P(s | s, a) = 0") == read("P(s, a, s) = 0")


def test_a_difference_is_real_except_in_an_index(read):
    assert t.SUB in read("k − 1 < 0").symbols
    assert t.MONUS in read("w_{k−1} = u").symbols


def test_a_bound_name_is_changed_where_it_would_capture():
    i, other = t.variable("i"), t.variable("i")
    assert formula_text(t.ALL(t.abstract(t.EQ(i(), other()), i))) == "for all i′ ∈ ℕ: i′ = i"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Tv = v", "Did you mean 'T v'"),
        ("z = 0", "'z' is not known"),
        ("v(a) = 0", "a state is needed"),
        ("v(x) = 0", "a state is needed"),
        ("r(s) = 0", "expected 2 arguments"),
        ("u = q", "is needed here, but this is"),
        ("u < v", "whole functions"),
        ("u ≠ v", "whole functions"),
        ("x / 2 y = 0", "two ways"),
        ("‖x‖ = 0", "For a number"),
        ("w = u", "needs 1 subscript"),
        ("x 2 = 0", "operator is missing"),
        ("x + 1", "a statement is needed"),
        ("x = (y = 1)", "a number or a function is needed"),
        ("for all x ∈ ℕ: x = 0", "is taken"),
        ("for all z ∈ Z: z = 0", "runs over"),
        ("max_{i∈ℕ} x = 0", "finite range"),
        ("x^y = 0", "a natural number is needed"),
        ("E_u v^2 = 0", "unclear how far E reaches"),
        ("E_u (v − 1)^2 = 0", "unclear how far E reaches"),
        ("E_u u v = 0", "unclear how far E reaches"),
        ("T γ v = v", "unclear how far T reaches"),
        ("x(s) = 0", "a number, not a function"),
        ("T^π v = v", "Write T_π"),
        ("max(x, y, 1) = 0", "expected 2 arguments"),
        ("Σ_{i=0}^n x = 0", "from 0 to n − 1"),
        ("V = u", "write V\\^π or V"),
        ("Σ_t v(t) = 0", "needs its range"),
        ("‖v‖_∞ = 0", "takes no subscript"),
        (r"x \le y", "not LaTeX"),
        ("x = 0 => y = 0", "if … then"),
        ("π is greedy", "needs 'for"),
        ("⌊x⌋ = 0", "cannot read '⌊'"),
        ("x = (y", "ends too soon"),
        ("__import__('os') = 0", "did not expect"),
    ],
)
def test_a_slip_is_named(read, typed, message):
    with pytest.raises(FormatError, match=message):
        read(typed)


@pytest.mark.parametrize(
    "typed",
    ["(" * 3000 + "x" + ")" * 3000, "+".join("x" * 3000), "x " * 3000, "T " * 3000 + "v(s)", " ≤ ".join("x" * 3000)],
)
def test_deep_nesting_is_refused(read, typed):
    with pytest.raises(ExactMDPError):
        read(typed + " = 0")


def test_a_huge_file_is_refused():
    with pytest.raises(LimitError):
        parse("#" * 300_000, "test")


def random_text(rng, kind, depth):
    forms = {
        "F": ["(F) and (F)", "(F) or (F)", "not (F)", "if (F) then (F)", "(F) iff (F)", "N ≤ N", "N = N < N", "V ≥ V"],
        "N": ["(N)+(N)", "(N)-(N)", "(N)*(N)", "(N)/(N)", "(-(N))", "(N)^k", "|(N)| ", "‖(V)+u‖",
              "((V)+v)(s)", "(N if F else N)", "(Σ_{I<n} (N))", "(max_{I<n} (N))", "(E_{V}(V))"],
        "V": ["(V)+(V)", "(V)-(N)", "(V)*(V)", "(N)*(V)", "(V)/(N)", "T(V)", "T_π(V)", "|(V)|", "(V)^2"],
    }  # fmt: skip
    if depth == 0:
        return rng.choice(
            {"F": ["x = y", "π is a policy"], "N": ["x", "2", "k", "r(s,a)"], "V": ["u", "v*", "w_k"]}[kind]
        )
    parts = {"I": "ijlmo"[depth]}
    return "".join(
        random_text(rng, c, rng.randrange(depth)) if c in forms else parts.get(c, c) for c in rng.choice(forms[kind])
    )


def test_what_is_printed_reads_back_as_the_same_term(read):
    rng = random.Random(3)
    for _ in range(600):
        formula = read(random_text(rng, "F", 4))
        assert read(formula_text(formula)) == formula, formula_text(formula)
