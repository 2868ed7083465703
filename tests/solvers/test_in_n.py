"""Formulas in n, against the sweeps and steps themselves."""

import pickle
import random
from fractions import Fraction

import pytest
import sympy
from flint import fmpq

import exactmdp as em
from exactmdp.arithmetic.in_n.signs import signs_of
from exactmdp.arithmetic.scalars import scalar

n = sympy.Symbol("n")
TOYMAKER = em.MDP(
    {
        1: {"a": {1: (".5", 9), 2: (".5", 3)}, "b": {1: (".8", 4), 2: (".2", 4)}},
        2: {"a": {1: (".4", 3), 2: (".6", -7)}, "b": {1: (".7", 1), 2: (".3", -19)}},
    },
    discount=1,
)
WAITING = em.MDP(
    [(0, "wait", 1, 1, 0), (0, "cash", 2, 1, "γ^2/(1-γ)"), (1, "go", 1, 1, 1), (2, "go", 2, 1, 0)], discount="9/10"
)


def model(seed, actions=1, discount=None):
    """Few distinct probabilities make repeated roots, cycles make complex ones, and chains the root 0."""
    choose = random.Random(seed)
    size = choose.randint(1, 5)
    rows = []
    for state in range(size):
        for action in range(actions):
            shares = choose.choice([[1], ["1/2", "1/2"], ["1/3", "2/3"]])
            rows += [(state, action, choose.randint(0, size), p, choose.randint(-3, 3)) for p in shares]
    discount = discount or choose.choice(["1", "1/2", "9/10", "0"])
    return em.MDP(rows, {size: choose.randint(-2, 2)}, choose.choice(["max", "min"]), discount)


def assert_exact(formulas, truth, last=16):
    """The formulas hold from `valid_from` on, and not just before."""
    for k in range(max(formulas.valid_from - 1, 0), formulas.valid_from + last):
        found = {state: scalar(formulas.formula(state).at(k)) for state in formulas}
        assert (found == {state: truth(k).exact(state) for state in formulas}) == (k >= formulas.valid_from)


def rebuilt(expression):
    return expression.func(*map(rebuilt, expression.args)) if expression.args else expression


@pytest.mark.parametrize("assumptions", [{}, {"integer": True, "positive": True}, {"even": True}])
def test_a_formula_is_the_expression_that_sympy_would_build(assumptions):
    steps = sympy.Symbol("n", **assumptions)
    found = [value for seed in range(25) for value in em.finite_horizon(model(seed), steps).values.values()]
    rational = [value for value in found if all(power.base.is_Rational for power in value.atoms(sympy.Pow))]
    assert len(rational) > 40 and rational == list(map(rebuilt, rational))


def test_howards_toymaker():
    found = em.finite_horizon(TOYMAKER, "n", policy="a")
    assert sympy.simplify(found.values[1] - (n + sympy.Rational(50, 9) * (1 - 10**-n))) == 0
    assert "Vₙ(2) = n - (40/9)(1 - (1/10)^n)" in str(found) and found.valid_from == 0
    assert pickle.loads(pickle.dumps(found)).values == found.values
    assert em.as_data(found)["values"]["1"] == "n + (50/9)*(1 - (1/10)**n)"
    assert "1/10" in str(em.explain(found))


def test_the_sweep_from_which_an_action_is_greedy():
    found = em.value_iteration(WAITING, "n")
    assert (found.greedy_from(0, "wait"), found.greedy_from(0, "cash"), found.optimal_from) == (22, None, 23)
    lookahead = em.value_iteration(WAITING.subs(gamma="gamma"), "n", policy={0: "wait"}).q[0, "wait"].subs(n, n + 1)
    assert sympy.simplify(lookahead - em.gamma * (1 - em.gamma**n) / (1 - em.gamma)) == 0


@pytest.mark.parametrize("seed", range(60))
def test_a_policys_values(seed):
    mdp = model(seed, discount="gamma" if seed % 3 == 0 else None)
    options = {"in_place": seed % 4 == 0, "initial": seed % 5}
    found = em.value_iteration(mdp, "n", **options)
    steps = em.value_iteration(mdp, found.valid_from + 16, **options).steps
    assert_exact(found.values, lambda k: steps[k].values)


@pytest.mark.parametrize("seed", range(60))
def test_the_optimum(seed):
    mdp, in_place = model(seed, 2), seed % 4 == 0
    try:
        found = em.value_iteration(mdp, "n", in_place)
    except em.SolverError as error:
        assert "could not be proved" in str(error)
        late = em.value_iteration(mdp, 260, in_place).steps[200:]
        assert not all(set.intersection(*({*step.optimal_actions[s]} for step in late)) for s in mdp.nonterminal)
        return
    steps = em.value_iteration(mdp, found.optimal_from + 60, in_place).steps
    assert_exact(found.values, lambda k: steps[k].values, 50)
    for k in range(max(found.optimal_from - 1, 1), len(steps)):
        is_best = all(found.policy[s] in steps[k].optimal_actions[s] for s in mdp.nonterminal)
        assert is_best == (k >= found.optimal_from)


@pytest.mark.parametrize("seed", range(11))
def test_the_optimum_with_a_free_discount(seed):
    mdp = model(seed, 2, "gamma")
    try:
        found = em.finite_horizon(mdp, "n")
    except em.SolverError as error:
        assert "could not be proved" in str(error)
        return
    for discount in "1/7", "97/100":
        k = found.valid_from + 9
        assert found.values.subs(n=k, gamma=discount) == em.finite_horizon(mdp.subs(gamma=discount), k).values


@pytest.mark.parametrize("seed", range(25))
def test_distributions_and_what_sympy_gets(seed):
    chain = em.chain(model(seed))
    found = chain.distribution("n", 0)
    assert_exact(found, lambda k: chain.distribution(k, 0), 8)
    k = found.valid_from + 3
    assert {s: sympy.expand(x.subs(n, k)) for s, x in found.items()} == chain.distribution(k, 0)


def test_roots_of_a_cubic_and_symbolic_probabilities():
    mdp = em.MDP(
        [(0, "x", 1, 1, 1), (1, "x", 2, 1, 0), (2, "x", 0, "1/2", 0), (2, "x", 1, "1/4", 0), (2, "x", 3, "1/4", 0)], [3]
    )
    found = em.finite_horizon(mdp, "n")
    assert "Σ[" in str(found) and found.values[0].has(sympy.RootSum)
    assert scalar(found.values[0].subs(n, 11)) == em.finite_horizon(mdp, 11).values.exact(0)
    robot = em.load("recycling-robot")
    steps = em.value_iteration(robot, 5, policy="search").steps
    assert_exact(em.finite_horizon(robot, "n", policy="search").values, lambda k: steps[k].values, 5)


@pytest.mark.parametrize(
    "term",
    [
        lambda k: fmpq(99, 100) ** k - fmpq(1, 1000),
        lambda k: (k - 300) * fmpq(1, 2) ** k + fmpq(1, 3) ** k,
        lambda k: fmpq(-1) ** k + 30 * fmpq(9, 10) ** k,
        lambda k: fmpq([1, 0, -1][k % 3]) * 2**k + 5,
        lambda k: k**2 * fmpq(49, 50) ** k - 50 * fmpq(99, 100) ** k,
    ],
)
def test_every_sign_of_a_sequence(term):
    signs = signs_of(term, 5)
    assert [signs.at(k) for k in range(1500)] == [(term(k) > 0) - (term(k) < 0) for k in range(1500)]


def test_what_cannot_be_answered_is_refused():
    with pytest.raises(em.SolverError, match="could not be proved"):
        em.finite_horizon(WAITING.subs(gamma="gamma"), "n")
    with pytest.raises(em.SolverError, match="n counts the steps"):
        em.finite_horizon(em.MDP([(0, "x", 0, 1, "n")]), "n")
    with pytest.raises(em.LimitError, match="up to 60 states"):
        em.finite_horizon(em.load("gambler"), "n")
    with pytest.raises(em.SolverError, match="from 1 on"):
        em.finite_horizon(TOYMAKER, "n").values.subs(n=Fraction(0))
