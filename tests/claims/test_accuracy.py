from fractions import Fraction
from math import inf, nan

import naive
import numpy as np
import pytest
import sympy
from generated import RANDOMS, models
from hypothesis import given

import exactmdp as em


@given(models(), RANDOMS)
def test_error_and_loss_agree_with_brute_force(mdp, rng):
    exact, _ = naive.brute_force(mdp)
    floats = {state: float(exact[state]) + rng.uniform(-2, 2) for state in mdp.nonterminal}
    known = {state: Fraction(value) for state, value in floats.items()} | dict(mdp.terminal)
    greedy = {
        state: naive.best(mdp)(mdp.actions(state), key=lambda a, s=state: naive.q_value(mdp, known, s, a, mdp.discount))
        for state in mdp.nonterminal
    }
    found = em.compare(mdp, floats)
    assert found.error == naive.distance(known, exact)
    assert found.policy == greedy
    assert found.loss == naive.distance(naive.values(mdp, greedy), exact)


def test_a_float_is_taken_at_its_binary_value():
    mdp = em.MDP([("s", "go", "end", 1, "0.1")], ["end"], discount=1)
    assert em.compare(mdp, [0.1]).error == Fraction(0.1) - Fraction(1, 10) > 0
    assert em.compare(mdp, np.array([0.1], dtype=np.float32)).error > 1e-9
    assert em.compare(mdp, [Fraction(1, 10)]).error == 0


def test_infinities_and_nan():
    endless = em.load("racing").subs(gamma=1)
    assert em.compare(endless, [inf, inf]).error == em.compare(endless, [inf, inf]).loss == 0
    assert em.compare(endless, [1e300, inf]).error == sympy.oo
    assert em.compare("racing", [nan, 2.5]).worst_state == "cool"
    with pytest.raises(AssertionError, match="nan"):
        em.assert_close("racing", [nan, 2.5], tolerance=1e9)


def test_shapes():
    grid = np.array([[0.812, 0.868, 0.918, 1], [0.762, nan, 0.660, -1], [0.705, 0.655, 0.611, 0.388]])
    for values in grid, grid.ravel(), grid.tolist():
        assert em.compare("russell-norvig", values).within("0.0005", loss=0)
    q = np.array([[2.75, 3.5], [2.5, -10], [0, 0]])
    by_pair = {("cool", "slow"): 2.75, ("cool", "fast"): 3.5, ("warm", "slow"): 2.5, ("warm", "fast"): -10}
    for table in q, q[:2], by_pair, {"cool": [2.75, 3.5], "warm": {"fast": -10, "slow": 2.5}}:
        assert em.compare("racing", q=table).error == 0
    assert em.compare("racing", q=q[:, ::-1], actions=["fast", "slow"]).error == 0
    assert em.compare("racing", [2.5, 3.5], states=["warm", "cool"]).error == 0
    assert em.compare("racing", np.array([[2], [2]]), policy="slow").error == 0
    assert em.compare("racing", (2.75, 1.75), sweeps=2).error == 0


def test_a_solver_on_exported_arrays():
    mdp = em.load("russell-norvig").subs(gamma="0.9")
    arrays = em.to_arrays(mdp)
    values = np.zeros(len(arrays.states))
    for _ in range(300):
        values = (arrays.R + 0.9 * (arrays.P @ values).T).max(axis=1)
    em.assert_close(mdp, values, states=arrays.states, tolerance=1e-12, loss=0)
    em.assert_close(mdp, values)


def test_the_order_of_numbered_states():
    mdp = em.MDP([(1, "go", 0, 1, 5), (2, "go", 1, 1, 1)], [0], discount=1)
    assert em.compare(mdp, [0, 5, 6]).error == em.compare(mdp, [5, 6, 0]).error == 0
    with pytest.raises(em.ClaimError, match="states="):
        em.compare(mdp, [0, 5, 0])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"cool": 3.5}, "missing"),
        ([1, 2, 3, 4], "4 entries"),
        ([[1, 2], [3, 4]], "q="),
        (["x", 1], "not a number"),
        (3, "dict"),
    ],
)
def test_refusals(values, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.compare("racing", values)


def test_an_accuracy_cannot_pass_an_assert_by_itself():
    with pytest.raises(TypeError, match="within"):
        assert em.compare("racing", [0, 0])


def test_the_assertion_names_the_worst_state_and_the_slip():
    with pytest.raises(AssertionError) as failure:
        em.assert_close("racing", {"cool": 3.125, "warm": 2.125})
    assert "The largest error is 0.375, in V*(cool)" in str(failure.value)
    assert "sweep 3 of value iteration" in str(failure.value)
    with pytest.raises(AssertionError, match="the loss is above 0"):
        em.assert_close("racing", [9, 0], tolerance=10, loss=0)


def test_actions_may_be_an_array():
    q = np.array([[3.5, 2.75], [-10, 2.5]])
    assert em.compare("racing", q=q, actions=np.array(["fast", "slow"])).error == 0
