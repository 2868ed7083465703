"""Quantifiers over reals and functions, recursion, and the axioms of the reals: each unsound use is refused."""

from fractions import Fraction

import pytest

import exactmdp as em
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import UndecidedError
from exactmdp.logic.kernel.terms import ONE, ZERO, KernelError, Style, Term
from exactmdp.logic.language.notation import formula_text

k, n = t.variable("k"), t.variable("n")
x, y = t.variable("x", t.REAL), t.variable("y", t.REAL)
f, g = t.variable("f", t.REAL, 1), t.variable("g", t.REAL, 1)


def test_the_name_of_a_bound_real_does_not_matter_and_its_place_does():
    assert t.for_every(x, t.LE(x(), ONE)) == t.for_every(y, t.LE(y(), ONE))
    assert t.for_every(x, t.for_every(y, t.LE(x(), y()))) != t.for_every(y, t.for_every(x, t.LE(x(), y())))


def test_a_bound_real_or_function_captures_nothing():
    differs = t.NOT(t.for_every(x, t.EQ(x(), y())))
    assert t.substitute(differs, {y: x()}) == t.NOT(t.for_every(y, t.EQ(y(), x())))
    assert t.instance(t.for_every(y, differs), x()) == t.substitute(differs, {y: x()})
    total = t.for_every(f, t.EQ(t.SUM(n(), t.as_term(f)), f(ZERO)))
    assert t.instance(total, t.abstract(t.ADD(k(), n()), k)).args[1] == t.ADD(ZERO, n())


def test_a_placeholder_cannot_leave_its_quantifier():
    universal = t.for_every(x, t.GE(x(), y()))
    inside = universal.args[0]
    loose_natural = t.IF(inside, ONE, ZERO)
    with_quantifier = t.abstract(t.IF(t.for_every(x, t.GE(x(), k())), ONE, ZERO), k)
    for attempt in (
        lambda: kernel.assume(inside),
        lambda: kernel.instantiate(kernel.assume(universal), {y: inside.args[0]}),
        lambda: kernel.specialise(t.for_every(y, universal), inside.args[0]),
        lambda: kernel.specialise(t.for_every(k, t.for_every(x, t.GE(x(), k()))), loose_natural),
        lambda: kernel.instantiate(kernel.assume(t.EQ(f(ZERO), ZERO)), {f: with_quantifier}),
        lambda: kernel.specialise(t.for_every(f, t.EQ(f(ZERO), ZERO)), with_quantifier),
        lambda: kernel.define("c", [y], inside, Style()),
        lambda: t.for_every(y, inside),
        lambda: t.for_every(t.Symbol("c", t.REAL), t.FALSE),
    ):
        with pytest.raises(KernelError):
            attempt()


def test_a_real_is_not_taken_for_a_natural():
    whole = t.for_every(x, t.NE(x(), t.number(Fraction(1, 2))))
    claim = t.for_every(x, t.GE(x(), ZERO))
    base, step = kernel.decide(t.GE(ZERO, ZERO)), kernel.assume(t.for_every(k, t.FALSE))
    for attempt in (
        lambda: kernel.hardest_case(whole, k),
        lambda: kernel.hardest_case(t.for_every(f, t.GE(f(ZERO), ZERO)), t.variable("h", t.NAT, 1)),
        lambda: kernel.specialise(t.for_every(k, t.GE(k(), ZERO)), x()),
        lambda: kernel.specialise(t.for_every(f, t.GE(f(ZERO), ZERO)), x()),
        lambda: kernel.induction(claim, base, step),
        lambda: kernel.decide(claim, [kernel.generalise(kernel.decide(t.GE(k(), ZERO)), k)]),
    ):
        with pytest.raises(KernelError):
            attempt()


@pytest.mark.parametrize(("name", "term"), [(x, x()), (f, f(ZERO))])
def test_a_real_or_a_function_must_be_arbitrary_and_a_witness_fresh(name, term):
    with pytest.raises(KernelError, match="not arbitrary"):
        kernel.generalise(kernel.assume(t.EQ(term, ZERO)), name)
    universal = t.for_every(name, t.EQ(term, ZERO))
    with pytest.raises(KernelError, match="not a fresh"):
        kernel.forget_witness(kernel.assume(kernel.hardest_case(universal, name)), universal, name)
    with pytest.raises(UndecidedError):
        kernel.decide(universal, [kernel.assume(t.EQ(term, ZERO))])


def test_a_recursion_gives_its_two_equations():
    symbol, (first, later) = kernel.define_by_recursion("c", [k, n], k, n(), f, t.ADD(f(t.ADD(n(), ONE)), k()), Style())
    assert first.conclusion == t.EQ(symbol(ZERO, n()), n())
    assert later.conclusion == t.EQ(symbol(t.ADD(k(), ONE), n()), t.ADD(symbol(k(), t.ADD(n(), ONE)), k()))


@pytest.mark.parametrize(
    ("parameters", "counter", "first", "previous", "later"),
    [
        ([k], k, k(), x, x()),  # the start depends on the counter
        ([k], k, x(), x, x()),  # or on the value before it
        ([k], k, ZERO, x, y()),
        ([k], n, ZERO, x, x()),
        ([y], y, ZERO, x, x()),
        ([k, k], k, ZERO, x, x()),
        ([k, x], k, ZERO, x, x()),
        ([k, n], k, ZERO, x, x()),
        ([k], k, ZERO, n, n()),
        ([k], k, Term(0), x, x()),
    ],
)
def test_a_recursion_that_could_be_contradictory_is_refused(parameters, counter, first, previous, later):
    with pytest.raises(KernelError):
        kernel.define_by_recursion("c", parameters, counter, first, previous, later, Style())


def test_the_axioms_of_the_reals_are_the_books():
    ((complete,), (archimedean,)) = kernel.AXIOMS["completeness"], kernel.AXIOMS["archimedean"]
    assert formula_text(complete.conclusion.args[0]) == (
        "for all ε > 0: for some n ∈ ℕ: for all k ∈ ℕ: if k ≥ n then |xₖ − xₙ| < ε"
    )
    assert formula_text(kernel.CONVERGENCE.conclusion.args[1]) == (
        "for all ε > 0: for some n ∈ ℕ: for all k ∈ ℕ: if k ≥ n then |xₖ − y| < ε"
    )
    assert formula_text(archimedean.conclusion) == "for some i ∈ ℕ: i > x"
    assert sum(map(len, kernel.AXIOMS.values())) == 8


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("show for some L ∈ ℝ: k → L as k → ∞ proof qed by completeness(x_k = k)", "does not follow"),
        ("show for some n ∈ ℕ: for all x ∈ ℝ: n > x proof qed by archimedean", "does not follow"),
        ("show for all ε > 0: ε ≥ 1 proof fix ε > 0 qed", "does not follow"),
        ("show for all ε ∈ ℝ: ε > 0 proof fix ε > 0 qed", "'fix' must match"),
        ("show for all x ∈ ℝ: x ≥ 0 proof fix x ∈ ℕ qed", "'fix' must match"),
        ("show for all x ∈ ℝ: x ≥ 0 proof induction on x base qed step qed", "induction needs"),
        ("show for all x ∈ ℝ: 0/x = 0 proof qed", "denominator may be 0"),
        ("show Σ_{k∈ℕ} 1 = Σ_{k∈ℕ} 1 proof qed", "may not exist"),
        ("show Σ_{k∈ℕ} γ^k ≥ 0 proof qed", "may not exist"),
        ("show lim_{k→∞} (−1)^k = lim_{k→∞} (−1)^k proof qed", "may not exist"),
        ("show V* = T V* proof qed by existence", "only under a condition"),
        ("given q : S × A → ℝ assume γ < 1 show V^q = V^q proof qed", "only under a condition"),
        ("given v, w : S → ℝ show ‖v‖_w = ‖v‖_w proof qed", "only under a condition"),
    ],
)
def test_refused(checked, text, reason):
    assert reason in checked(text).failure.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x_0 = 0 and x_{k+1} = x_{k+1} + 1 where k ∈ ℕ", "may use only those at k"),
        ("x_0 = x_0 + 1 and x_{k+1} = x_k where k ∈ ℕ", "a recursion looks like"),
        ("x_1 = 0 and x_{k+1} = x_k where k ∈ ℕ", "a recursion looks like"),
        ("x_0 = k and x_{k+1} = x_k where k ∈ ℕ", "a recursion looks like"),
        ("x_{k+1} = 0 where k ∈ ℕ", "a recursion looks like"),
        ("x_0 = 0 and x_{k+1} = 1/x_k where k ∈ ℕ", "denominator may be 0"),
        ("(G^0 v)(s) = 0 and (G^{k+1} v)(s) = (G^k (v + 1))(s) where k ∈ ℕ; v : S → ℝ; s ∈ S", "only those at k"),
        ("z = lim_{k→∞} k", "may not exist"),
    ],
)
def test_a_bad_definition_is_refused(checked, text, message):
    with pytest.raises(em.FormatError, match=message):
        checked(f'define [x] {text} theorem mine "" show 0 = 0 proof qed')


def test_a_recursion_is_evaluated_on_a_model(check):
    text = """define [x] x_0 = 1 and x_{k+1} = (k + 2) x_k where k ∈ ℕ
              theorem mine "" show x_2 = 6 proof qed by x"""
    assert check(text, on="racing").illustration.cases[0].numbers == (6, 6)


def test_generalising_captures_nothing_after_an_inner_quantifier_was_dropped():
    z = t.variable("z", t.REAL)
    ignored = f(t.IF(t.for_every(z, t.GE(z(), ZERO)), ONE, ZERO))
    differs = t.substitute(t.NOT(t.for_every(x, t.EQ(t.ADD(x(), ignored), y()))), {f: t.abstract(ZERO, k)})
    assert t.instance(t.for_every(y, differs), y()) == differs
