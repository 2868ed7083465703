"""The variance of the return, against the enumeration of paths."""

import pickle
import random
from collections import Counter
from fractions import Fraction

import pytest
import sympy
from generated import small_model, some_policy

import exactmdp as em


def paths(mdp, policy, start, length):
    """Return the probability of each (last state, return so far) after all paths of at most `length` steps."""
    ends = Counter({(start, Fraction(0)): Fraction(1)})
    for step in range(length):
        before, ends = ends, Counter()
        for (state, earned), chance in before.items():
            if state in mdp.terminal:
                ends[state, earned] += chance
                continue
            rule = policy[state]
            for action, share in (rule if isinstance(rule, dict) else {rule: 1}).items():
                for row in mdp.outcomes(state, action):
                    paid = row.reward + mdp.discount * mdp.terminal.get(row.next, 0)
                    ends[row.next, earned + mdp.discount**step * paid] += chance * share * row.probability
    return ends


def enumerated(mdp, policy, start, length):
    ends = paths(mdp, policy, start, length)
    mean = sum(chance * earned for (_, earned), chance in ends.items())
    return sum(chance * (earned - mean) ** 2 for (_, earned), chance in ends.items())


def acyclic(rng, discount):
    """Each state leads only to later ones, often by several rows that differ just in their rewards."""
    rows = [
        (state, action, rng.randint(state + 1, 5), share, rng.randint(-3, 3))
        for state in range(4)
        for action in "ab"
        for share in ("1/2", "1/3", "1/6")
    ]
    return em.MDP(rows, {4: rng.randint(-3, 3), 5: 7}, rng.choice(["max", "min"]), discount)


@pytest.mark.parametrize("discount", ["0", "2/3", "1"])
def test_against_all_paths(discount):
    for rng in map(random.Random, range(25)):
        mdp = acyclic(rng, discount)
        policy = some_policy(mdp, rng, mixed=True)
        expected = {state: enumerated(mdp, policy, state, 4) for state in mdp.nonterminal}
        assert em.variance(mdp, policy).variances == expected | {4: 0, 5: 0}


def test_loops_against_long_paths():
    # After 5 steps at γ = 1/50, at most 3/50⁵ of the return is missing.
    for seed in range(25):
        mdp = small_model(seed, discounts=["1/50"])
        policy = some_policy(mdp, random.Random(seed), mixed=True)
        found = em.variance(mdp, policy).variances
        assert all(abs(found[s] - enumerated(mdp, policy, s, 5)) < Fraction(1, 10**7) for s in mdp.nonterminal)


def test_no_discount_is_the_limit_wherever_there_is_a_variance():
    compared = refused = 0
    for seed in range(150):
        mdp = small_model(seed, discounts=["1"])
        policy = some_policy(mdp, random.Random(seed), mixed=True)
        result, near = em.variance(mdp, policy), em.variance(mdp.subs(gamma=1 - Fraction(1, 10**30)), policy)
        refused += len(result.undefined)
        for state in set(mdp.nonterminal) - set(result.undefined):
            assert abs(result.variances[state] - near.variances[state]) < Fraction(1, 10**20)
            compared += 1
    assert min(compared, refused) > 50


def test_symbols_in_the_discount_rewards_terminals_probabilities_and_policy():
    rows = [("s", "a", "s", "p", "r"), ("s", "a", "t", "1-p", "gamma"), ("s", "b", "end", 1, 2), ("t", "a", "s", 1, 0)]
    mdp, values = em.MDP(rows, {"end": "w"}), {"gamma": "2/3", "p": "1/5", "r": -3, "w": 4}
    formula = em.variance(mdp, {"s": {"a": "q", "b": "1-q"}}).variances["s"]
    number = em.variance(mdp.subs(values), {"s": {"a": "1/4", "b": "3/4"}}).variances["s"]
    point = values | {"q": "1/4"}
    assert formula.subs({x: sympy.Rational(point[x.name]) for x in formula.free_symbols}) == number > 0


def test_closed_forms():
    coin = em.MDP([("s", "toss", "s", "1/2", 1), ("s", "toss", "s", "1/2", -1)])
    assert sympy.cancel(em.variance(coin).variances["s"] - 1 / (1 - em.gamma**2)) == 0
    p = sympy.Symbol("p")
    geometric = em.MDP([("s", "try", "end", p, 1), ("s", "try", "s", 1 - p, 1)], ["end"], discount=1)
    assert sympy.cancel(em.variance(geometric).variances["s"] - (1 - p) / p**2) == 0


@pytest.mark.parametrize(
    ("loop", "unending"),
    [
        ([("x", "x", 1, 1)], None),
        ([("x", "x", 1, "r")], None),
        ([("x", "x", "1/2", 1), ("x", "x", "1/2", -1)], None),  # the mean is 0 at every step
        ([("x", "y", 1, 1), ("y", "x", 1, -1)], None),  # the sum swings
        ([("x", "x", 1, 0)], "inf"),
    ],
)
def test_a_return_that_is_no_finite_number_has_no_variance(loop, unending):
    rows = [("s", "x", "1/2", 0), ("s", "t", "1/2", 0), ("t", "end", "1/2", 0), ("t", "end", "1/2", 2), *loop]
    result = em.variance(em.markov_chain(rows, terminal=["end"], discount=1, unending=unending))
    result = pickle.loads(pickle.dumps(result))
    assert result.variances["t"] == 1
    assert result.undefined[0] == "s"
    with pytest.raises(em.SolverError, match="'s' has no variance"):
        result.variances["s"]


def test_a_loop_that_pays_nothing_is_an_end():
    rows = [("s", "x", "1/2", 4), ("s", "x", "1/2", 0), ("x", "x", 1, 0), ("x", "s", 0, 9)]
    assert em.variance(em.markov_chain(rows, discount=1)).variances == {"s": 4, "x": 0}


@pytest.mark.parametrize("suffix", ["yaml", "json", "csv", "drn"])
def test_saving_keeps_the_rewards_of_a_step_apart(tmp_path, suffix):
    mdp = em.MDP([("s", "bet", "end", "1/4", 8), ("s", "bet", "end", "3/4", 4)], ["end"], discount="1/2")
    em.save(mdp, tmp_path / f"bet.{suffix}")
    assert em.variance(em.load(tmp_path / f"bet.{suffix}")).variances["s"] == 3


def test_a_prism_chain_keeps_the_rewards_of_a_step_apart(tmp_path):
    (tmp_path / "m.tra").write_text("2 3\n0 1 0.25 bus\n0 1 0.75 tram\n1 1 1\n")
    (tmp_path / "m.trew").write_text("2 2\n0 1 4 tram\n0 1 8 bus\n")
    assert em.variance(em.load(tmp_path / "m.tra")).variances["0"] == 3
