"""Linear features in a model, policies that explore, and drawing episodes."""

from fractions import Fraction as F
from itertools import product
from random import Random

import numpy as np
import pytest
import sympy
from flint import fmpq

import exactmdp as em
from exactmdp.solvers.learning.stability import is_stable

RACING = em.load("racing")


def test_tsitsiklis_and_van_roy():
    mdp, features = em.load("tsitsiklis-van-roy"), {"first": 1, "second": 2}
    gamma, epsilon = sympy.symbols("gamma epsilon")
    assert sympy.expand(em.approximate(mdp, features).sweep[0][0] - gamma * (6 - 4 * epsilon) / 5) == 0
    found = [em.approximate(mdp.subs(gamma=g, epsilon="1/4"), features) for g in ("99/100", 1)]
    assert [each.sweeps_converge for each in found] == [True, True]  # at γ = 1 the factor is just 1
    steep = mdp.subs(gamma="99/100", epsilon="1/100")
    assert not em.approximate(steep, features).sweeps_converge
    assert [em.approximate(steep, features, weighting=w).converges for w in ("uniform", "on-policy")] == [False, True]


def test_baird_diverges_off_policy_and_not_on_policy():
    mdp = em.load("baird")
    features = {f"s{k + 1}": [2 * (j == k) for j in range(7)] + [1] for k in range(6)} | {"s7": [0] * 6 + [1, 2]}
    behaviour = {"*": {"dashed": "6/7", "solid": "1/7"}}
    found = em.approximate(
        mdp, features, "solid", behaviour=behaviour, weights=[1] * 6 + [10, 1], step_size=0.01, updates=1
    )
    assert found.converges is False
    assert found.weights[0] == 1 + F(1, 700) * (F(99, 100) * 12 - 3) * 2
    assert em.approximate(mdp, features, behaviour, weighting="on-policy").converges is True


def test_the_fit_and_the_fixed_point_by_their_definitions():
    found = em.approximate(RACING, {"cool": 2, "warm": 1}, "uniform", weighting={"cool": 3, "warm": 1})
    v = em.evaluate(RACING, "uniform").values
    assert found.fit == ((6 * v["cool"] + v["warm"]) / 13,)
    (w,), x, weight = found.fixed_point, {"cool": 2, "warm": 1, "overheated": 0}, {"cool": 3, "warm": 1}
    assert sum(weight[s] * p * x[s] * (r + x[t] * w / 2 - x[s] * w) for s, _, t, p, r in RACING.transitions) == 0
    tabular = em.approximate(RACING, [[1, 0], [0, 1]], "uniform", weighting="on-policy")
    assert tabular.fit == tabular.fixed_point == (v["cool"], v["warm"])


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_stability_agrees_with_the_eigenvalues(size):
    random, seen = Random(size), set()
    for _ in range(60):
        matrix = [[random.randint(-3, 3) + 4 * (i == j) - (size == 1) * 3 for j in range(size)] for i in range(size)]
        roots, exact = np.linalg.eigvals(np.array(matrix)), [[fmpq(x) for x in row] for row in matrix]
        for step_size, margin in (None, roots.real.min()), (fmpq(1, 4), 1 - abs(1 - roots / 4).max()):
            if abs(margin) > 1e-4:
                seen.add(is_stable(exact, step_size))
                assert is_stable(exact, step_size) == (margin > 0)
    assert seen == {True, False}
    assert is_stable([[fmpq(0), fmpq(1)], [fmpq(0), fmpq(0)]]) is False


def test_epsilon_greedy_is_taken_wherever_a_policy_is():
    spelled = {"cool": {"slow": F(1, 20), "fast": F(19, 20)}, "warm": {"slow": F(19, 20), "fast": F(1, 20)}}
    assert em.epsilon_greedy(RACING, {"cool": "fast", "warm": "slow"}, 0.1) == spelled
    for text in (
        "0.1-greedy(cool=fast, warm=slow)",
        "1/10-greedy: cool=fast, *=slow",
        "cool=0.1-greedy(fast), warm=0.1-greedy(slow)",
    ):
        assert em.load_policy(RACING, text) == spelled
    assert em.evaluate(RACING, "1-greedy(fast)").values == em.evaluate(RACING, "uniform").values
    assert em.check(RACING, "policy p: ε-greedy(cool=fast, warm=slow)\nV^p(cool) = 7/2 at ε = 0")
    with pytest.raises(em.PolicyError, match="from 0 to 1"):
        em.evaluate(RACING, "2-greedy(fast)")


def test_the_greedy_policy_of_a_table_shares_ties():
    found = em.greedy_policy({"s": {"a": 1, "b": 1, "c": 0}, "t": {"a": -1}}, "3/10")
    assert found.greedy_actions == {"s": ("a", "b"), "t": ("a",)}
    assert found.policy == {"s": {"a": F(9, 20), "b": F(9, 20), "c": F(1, 10)}, "t": {"a": 1}}


@pytest.mark.parametrize("name", ["racing", "student", "grid-2x2"])
@pytest.mark.parametrize("epsilon", [0, F(1, 5), F(4, 5), 1])
def test_the_best_soft_policy_is_the_best_of_all_epsilon_greedy_ones(name, epsilon):
    mdp = em.load(name).subs(gamma="9/10")
    choices = list(product(*map(mdp.actions, mdp.nonterminal)))
    policies = (dict(zip(mdp.nonterminal, choice, strict=True)) for choice in choices)
    every = [em.evaluate(mdp, em.epsilon_greedy(mdp, policy, epsilon)).values for policy in policies]
    found = em.best_soft_policy(mdp, epsilon)
    assert found.values == {s: max(values[s] for values in every) for s in mdp.states}
    assert em.evaluate(mdp, found.policy).values == found.values


def test_a_symbolic_epsilon_lies_between_0_and_1():
    value = em.best_soft_policy(RACING, "epsilon").values["warm"]
    assert value.subs("epsilon", F(4, 5)) == em.best_soft_policy(RACING, "4/5").values["warm"]
    assert value.subs("epsilon", F(3, 2)) is sympy.nan


def test_a_seed_gives_the_same_episodes_in_every_release():
    log = em.sample(RACING, "uniform", 3, seed=7)
    assert ["".join(step.action[0] + step.next[0] for step in episode) for episode in log] == [
        "scscscscscfwfo",
        "scfwfo",
        "fcfwscfcscscfwfo",
    ]


def test_draws_have_the_models_frequencies():
    log = em.sample(RACING, "0.5-greedy(slow)", 1500, seed=1, length=5)
    first = [episode[0] for episode in log]
    assert abs(sum(step.action == "fast" for step in first) - 375) < 60
    assert abs(em.estimate(log).outcomes("cool", "fast")[0].probability - F(1, 2)) < F(1, 20)


def test_the_on_policy_weighting_of_a_long_corridor():
    corridor = em.MDP([(s, "on", s + 1, 1, 1) for s in range(400)], [400], discount=1, start=100)
    found = em.approximate(corridor, lambda s: 1, weighting="on-policy")
    assert found.fit == (F(301, 2),)  # the mean of the values 300, 299, …, 1
