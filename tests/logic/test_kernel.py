"""Each rule works where it should, and each misuse is refused."""

import copy
import pickle
import random
from fractions import Fraction

import pytest
import z3
from flint import fmpq

from exactmdp.arithmetic.rational import to_fraction
from exactmdp.logic.checking.records import PlainModel
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import smt
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import ONE, ZERO, KernelError, Style, Term
from exactmdp.theorems.semantics import NoValueError, World

i, j, n = t.variable("i"), t.variable("j"), t.variable("n")
x, y = t.variable("x", t.REAL), t.variable("y", t.REAL)
f, g = t.variable("f", t.REAL, 1), t.variable("g", t.REAL, 1)
FALSE = t.LT(ZERO, ZERO)


def every(name, body):
    return t.ALL(t.abstract(body, name))


def total(bound, name, body):
    return t.SUM(bound, t.abstract(body, name))


def follows(goal, *premises):
    try:
        kernel.decide(goal, [p if isinstance(p, Theorem) else kernel.assume(p) for p in premises])
    except UndecidedError:
        return False
    return True


class Impostor:
    hypotheses, conclusion = frozenset(), FALSE


def test_a_theorem_cannot_be_constructed_subclassed_copied_or_changed():
    real = kernel.decide(t.LE(ZERO, ONE))
    for attempt in Theorem, lambda: type("Mine", (Theorem,), {}), lambda: copy.copy(real):
        with pytest.raises(KernelError):
            attempt()
    with pytest.raises(KernelError):
        pickle.loads(pickle.dumps(real))
    with pytest.raises(AttributeError):
        real.conclusion = FALSE
    with pytest.raises(AttributeError):
        real.conclusion.args = (ONE, ZERO)


@pytest.mark.parametrize("forged", [object.__new__(Theorem), Impostor(), FALSE])
def test_no_rule_takes_a_forged_theorem(forged):
    universal = every(i, FALSE)
    for rule in (
        lambda: kernel.decide(FALSE, [forged]),
        lambda: kernel.discharge(forged, FALSE),
        lambda: kernel.instantiate(forged, {}),
        lambda: kernel.generalise(forged, i),
        lambda: kernel.forget_witness(forged, universal, j),
        lambda: kernel.induction(universal, forged, forged),
    ):
        with pytest.raises(KernelError, match="not a theorem"):
            rule()


@pytest.mark.parametrize(
    "build",
    [
        lambda: t.ADD(ONE),
        lambda: t.ADD(FALSE, ONE),
        lambda: f(x()),
        lambda: f(t.SUB(i(), ONE)),
        lambda: f(t.number(-1)),
        lambda: t.POWER(x(), y()),
        lambda: t.SUM(n(), x()),
        lambda: t.ALL(t.abstract(f(i()), i)),
        lambda: t.abstract(FALSE, x),
        lambda: t.abstract(FALSE, t.STATES),
        lambda: Term(0.5),
        lambda: Term(True),
        lambda: Term(-1),
        lambda: Term(t.NOT, [FALSE]),
        lambda: t.Symbol("h", t.REAL, (t.REAL,), variable=True),
        lambda: kernel.assume(x()),
        lambda: kernel.assume(t.LE(Term(0), ONE)),
        lambda: kernel.specialise(every(i, t.GE(i(), ZERO)), t.number(-1)),
        lambda: kernel.specialise(every(i, t.GE(i(), ZERO)), Term(0)),
        lambda: kernel.specialise(t.NOT(FALSE), ONE),
    ],
)
def test_what_is_not_well_formed_is_refused(build):
    with pytest.raises(KernelError):
        build()


def test_hypotheses_travel_with_a_theorem():
    small = t.LE(x(), ZERO)
    theorem = kernel.decide(t.LE(x(), ONE), [kernel.assume(small)])
    assert theorem.hypotheses == {small}
    assert kernel.discharge(theorem, FALSE).hypotheses == {small}
    assert kernel.discharge(theorem, small).hypotheses == set()
    assert kernel.instantiate(theorem, {x: t.number(5)}).hypotheses == {t.LE(t.number(5), ZERO)}


def test_no_generalising_over_a_hypothesis():
    theorem = kernel.assume(t.EQ(i(), ZERO))
    with pytest.raises(KernelError, match="not arbitrary"):
        kernel.generalise(theorem, i)
    assert kernel.generalise(theorem, j).conclusion == every(j, t.EQ(i(), ZERO))


def test_constants_cannot_be_replaced_nor_naturals_by_reals():
    theorem = kernel.decide(t.GE(t.ADD(t.STATES(), i()), ZERO))
    for values in {t.STATES: ONE}, {i: x()}, {i: t.number(Fraction(1, 2))}, {i: Term(0)}, {f: ONE}:
        with pytest.raises(KernelError):
            kernel.instantiate(theorem, values)


def test_substitution_does_not_capture():
    differs = t.NOT(every(i, t.EQ(i(), j())))  # some i differs from j
    result = kernel.instantiate(kernel.assume(differs), {j: i()}).conclusion
    assert result != t.NOT(every(i, t.EQ(i(), i())))
    assert result == t.NOT(every(n, t.EQ(n(), i())))
    nested = every(j, differs)
    assert kernel.specialise(nested, i()).conclusion.args[1] == result


def test_a_function_is_substituted_without_capture():
    formula = t.EQ(total(n(), i, total(n(), j, f(i()))), ZERO)
    result = t.substitute(formula, {f: t.abstract(total(i(), j, t.MUL(i(), j())), i)})
    k = t.variable("k")
    assert result == t.EQ(total(n(), i, total(n(), j, total(i(), k, t.MUL(i(), k())))), ZERO)


def test_substitution_is_simultaneous():
    assert t.substitute(t.LT(x(), y()), {x: y(), y: x()}) == t.LT(y(), x())


def test_names_do_not_identify_symbols():
    assert not follows(t.EQ(x(), t.variable("x", t.REAL)()))
    assert not follows(t.Symbol("≤", t.BOOL, (t.REAL, t.REAL))(ZERO, ONE))
    assert not follows(t.EQ(t.variable("0) (assert false", t.REAL)(), ZERO))


def test_a_bound_variable_is_not_the_number_with_its_index():
    assert total(n(), i, i()) != total(n(), i, ZERO)
    assert not follows(t.EQ(total(n(), i, i()), total(n(), i, ZERO)))
    assert not follows(t.EQ(total(n(), i, total(n(), j, f(i()))), total(n(), i, total(n(), j, f(j())))))


def test_equals_replace_equals_inside_a_sum():
    assert follows(t.EQ(total(n(), i, t.MUL(x(), f(i()))), total(n(), j, t.MUL(y(), f(j())))), t.EQ(x(), y()))
    assert not follows(t.EQ(total(n(), i, f(i())), total(n(), i, g(i()))), t.EQ(f(i()), g(i())))


def test_a_witness_must_be_fresh():
    universal = every(i, t.EQ(f(i()), ZERO))
    case = kernel.assume(kernel.hardest_case(universal, j))
    with pytest.raises(KernelError, match="not a fresh"):
        kernel.forget_witness(case, universal, j)
    leaning = kernel.decide(universal, [case, kernel.assume(t.EQ(f(j()), ZERO))])
    with pytest.raises(KernelError, match="not a fresh"):
        kernel.forget_witness(leaning, universal, j)
    own = every(i, t.EQ(i(), j()))  # its hardest case at j says that everything equals j
    absurd = kernel.decide(
        FALSE, [kernel.assume(kernel.hardest_case(own, j)), *(kernel.specialise(own, k) for k in (ZERO, ONE))]
    )
    with pytest.raises(KernelError, match="not a fresh"):
        kernel.forget_witness(absurd, own, j)
    constant = kernel.decide(t.NOT(FALSE), [kernel.assume(kernel.hardest_case(universal, t.STATES))])
    with pytest.raises(KernelError, match="not a fresh"):
        kernel.forget_witness(constant, universal, t.STATES)


def test_induction_needs_its_own_base_and_step():
    def parts(claim):
        step = t.IMPLIES(claim(i()), claim(t.ADD(i(), ONE)))
        return every(i, claim(i())), kernel.assume(claim(ZERO)), kernel.assume(every(i, step))

    universal, base, step = parts(lambda k: t.GE(k, ONE))
    assert kernel.induction(universal, base, step).hypotheses == {base.conclusion, step.conclusion}
    _, other_base, other_step = parts(lambda k: t.GE(k, ZERO))
    one_case = kernel.assume(t.apply(step.conclusion.args[0], i()))
    for pair in (other_base, step), (base, other_step), (base, one_case), (kernel.decide(t.GE(ONE, ONE)), step):
        with pytest.raises(KernelError, match="base and the step"):
            kernel.induction(universal, *pair)


def test_definitions_add_nothing():
    for parameters, body in ([x], y()), ([x, x], x()), ([t.STATES], ONE), ([], Term(0)), ([f], t.as_term(f)):
        with pytest.raises(KernelError):
            kernel.define("c", parameters, body, Style())
    (_, zero), (_, one) = (kernel.define("c", [], value, Style()) for value in (ZERO, ONE))
    assert not follows(FALSE, zero, one)


def test_nothing_is_known_of_division_by_zero():
    assert not follows(t.EQ(t.DIV(x(), x()), ONE))
    assert not follows(t.EQ(t.DIV(ONE, ZERO), ZERO))
    assert not follows(FALSE, t.EQ(t.DIV(ONE, ZERO), t.number(7)))
    assert follows(t.EQ(t.DIV(x(), x()), ONE), t.NE(x(), ZERO))
    assert follows(t.EQ(t.ADD(t.DIV(ONE, t.number(2)), t.DIV(ONE, t.number(2))), ONE))


def test_nothing_is_known_of_an_empty_maximum():
    axioms = [
        kernel.instantiate(a, {v: t.as_term(f) if v.name == "f" else ZERO for v in a.conclusion.variables})
        for a in kernel.AXIOMS["max"]
    ]
    empty = t.MAX(ZERO, t.as_term(f))
    assert not follows(t.LE(empty, f(ZERO)), *axioms)
    assert follows(t.EQ(t.MAX(ONE, t.as_term(f)), f(ZERO)), *axioms)


def test_unknown_is_a_failure(monkeypatch):
    monkeypatch.setattr(smt, "WORK_LIMIT", 5000)
    a, b, c = (t.POWER(t.ADD(k(), ONE), t.number(3)) for k in (i, j, n))
    with pytest.raises(UndecidedError, match="unknown"):
        kernel.decide(t.NE(t.ADD(a, b), c))  # true, by Euler


def test_no_question_leaves_anything_behind_for_the_next():
    for _ in range(2):
        smt.answer.cache_clear()
        assert smt.answer("(declare-const f0 Real) (assert (< f0 f0))") == "unsat"
        assert smt.answer("(declare-const f0 Bool) (assert f0)") == "sat"
        assert smt.answer("(declare-const f0 Bool) (assert (not f0))") == "sat"
        assert smt.answer("(declare-const f0 Real) (assert (< (* f0 f0) 0))") == "unsat"
        assert smt.answer("") == "sat"
        with pytest.raises(z3.Z3Exception):
            smt.answer("(assert false) (assert f0)")
        assert smt.answer("(assert true)") == "sat"


def test_a_term_that_is_built_again_keeps_its_own_names_and_kind(monkeypatch):
    first, second = (t.SUM(ONE, t.abstract(f(k()), k)) for k in (i, j))
    assert first == second
    assert (first.args[1].hint, second.args[1].hint) == (i.name, j.name)
    assert t.Term(1) != t.Term(Fraction(1))
    with pytest.raises(KernelError):
        t.Term(True)
    monkeypatch.setattr(t, "_MAX_BUILT", 1)  # so that nothing is remembered, and ids are used again
    for count in range(200):
        assert t.ADD(t.number(count), t.NEG(t.number(count + 1))).args[1].args[0].head == count + 1


def test_an_instance_leaves_alone_an_inner_quantifier_with_the_same_placeholder():
    inner = t.for_every(y, t.LE(y(), y()))
    outer = inner.head(t.AND(t.LT(inner.head.binds(), ONE), inner))
    assert t.instance(outer, ZERO) == t.AND(t.LT(ZERO, ONE), inner)


def empty_world():
    return World(PlainModel((), (), (), (), Fraction(0)), (), 0, 10**6)


def test_the_axioms_are_true_of_real_sums_maxima_and_powers():
    rng = random.Random(1)
    for axiom in (theorem for name in ("sum", "max", "power") for theorem in kernel.AXIOMS[name]):
        assert not axiom.hypotheses
        for size in range(5):
            table = [fmpq(rng.randint(-9, 9), 4) for _ in range(6)]
            choices = {"n": size, "x": table[5], "f": table.__getitem__}
            assert empty_world().holds(axiom.conclusion, (), {v: choices[v.name] for v in axiom.conclusion.variables})


def random_number(rng, depth, naturals, whole=False):
    if depth == 0:
        return rng.choice([ZERO, ONE, t.number(2), *(k() for k in naturals), *([] if whole else [x(), y()])])

    def part(whole=whole):
        return random_number(rng, rng.randrange(depth), naturals, whole)

    if whole:
        return rng.choice([t.ADD, t.MUL, t.MONUS])(part(), part())
    kind, k = rng.randrange(7), t.variable("k")
    if kind == 0:
        return rng.choice([t.SUM, t.MAX])(part(True), t.abstract(random_number(rng, depth - 1, [*naturals, k]), k))
    if kind == 1:
        return rng.choice([f(part(True)), t.POWER(part(), part(True)), t.ABS(part()), t.NEG(part())])
    if kind == 2:
        return t.IF(t.LE(part(), part()), part(), part())
    return rng.choice([t.ADD, t.SUB, t.MUL, t.DIV])(part(), part())


def test_the_solver_never_refutes_what_is_true_by_direct_evaluation():
    """Pin the variables, and tell the solver the true value of every closed subterm: it must find no conflict."""
    rng, tried = random.Random(7), 0
    for _ in range(250):
        frame = {n: rng.randrange(3), x: fmpq(rng.randint(-3, 3), 2), y: rng.randint(-1, 1), f: lambda k: k * k - 2}
        parts = {p for _ in range(3) for p in random_number(rng, 3, [n]).subterms() if not p.loose and not p.sort.arity}
        try:
            facts = [
                t.EQ(p, t.number(to_fraction(empty_world().number(p, (), frame))))
                for p in sorted(parts, key=repr)
                if p.sort != t.BOOL
            ]
        except NoValueError:
            continue
        tried += 1
        assert not follows(FALSE, *facts), facts
    assert tried > 100
