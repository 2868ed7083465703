"""Models and results among Python's own data: dicts, sympy symbols, NumPy and pandas."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
import yaml

import exactmdp as em

p, g, x = sympy.Symbol("p", positive=True), sympy.Symbol("γ"), sympy.Dummy("x")
ROWS = [("s", "stay", "s", "1/2", 4), ("s", "stay", "end", "1/2", 4), ("s", "quit", "end", 1, 5)]
RACING = em.load("racing")


@pytest.mark.parametrize(
    "transitions",
    [
        {"a": {"x": {"to": "a", "reward": 3}}},
        {"a": {"x": "end", "y": {"Next": {"a": 0.5, "end": 0.5}, "Reward": 2}}, "end": None},
        {"a": {"x": {"a": "80%", "end": 0.2, "reward": 1}}},
        {"a": {"x": {"a": {"p": 0.5, "r": 2}, "end": [0.5, 1]}}},
        {"a": {"x": [{"to": "a", "probability": 0.5}, ["end", 0.5, 7]]}},
        {"to": {"x": {"to": 0.5, "reward": 0.5}}, "reward": {"x": "end"}},
        [{"state": "a", "action": "x", "next": "end", "probability": 1, "reward": 2}, ["a", "y", "a", 1, 0]],
        [["a", "x", "end", 1]],
    ],
)
def test_python_gives_the_model_that_the_same_yaml_does(transitions, tmp_path):
    (tmp_path / "m.yaml").write_text(yaml.dump({"terminal": ["end"], "transitions": transitions}, sort_keys=False))
    assert em.MDP(transitions, ["end"]) == em.load(tmp_path / "m.yaml")


def test_labels_in_nested_dicts_may_be_tuples_and_zero():
    mdp = em.MDP({(1, 0): {"x": {"to": 0, "reward": 2}, "y": (1, 0), "z": {0: (1, 0)}}, 0: {"x": 0}})
    assert [row[2:] for row in mdp.transitions] == [(0, 1, 2), ((1, 0), 1, 0), (0, 1, 0), (0, 1, 0)]


def test_a_slip_in_nested_dicts_has_its_place():
    with pytest.raises(em.ModelError, match=r"\['a'\]\['x'\]\['rewrd'\].*Did you mean 'reward'"):
        em.MDP({"a": {"x": {"to": "a", "rewrd": 3}}})


@pytest.mark.parametrize(
    ("given", "read"), [(float("inf"), "inf"), (-sympy.oo, "-inf"), ("∞", "inf"), ("−∞", "-inf"), (None, None)]
)
def test_unending_is_read_and_kept(given, read):
    mdp = em.MDP(ROWS, ["end"], unending=given)
    changed = [mdp.subs(gamma=1), mdp.replace(name="n"), em.shift_rewards(mdp, 1), pickle.loads(pickle.dumps(mdp))]
    built = [em.markov_chain({0: 0}, {0: 1}, unending=given), em.Grid(". 1").to_mdp(unending=given)]
    assert {model.unending for model in [mdp, *changed, *built]} == {read}
    assert (mdp == em.MDP(ROWS, ["end"])) == (read is None)
    with pytest.raises(em.ModelError, match="unending"):
        mdp.replace(unending=5)


def test_a_shift_says_that_terminal_values_stay():
    shifted = em.shift_rewards(em.MDP(ROWS, {"end": 7}), 2)
    assert shifted.terminal == {"end": 7} and shifted.convention.endswith("terminal values were left alone")
    assert em.shift_rewards(RACING, 2).convention.endswith("2 was added to every reward")


def test_every_result_is_in_the_symbols_of_the_model():
    mdp = em.MDP({"s": {"stay": {"s": (p, 4), "end": ("1 - p", 4)}, "quit": {"end": (1, 5)}}}, ["end"], "max", g)
    mdp = mdp.replace(start="s")
    own, chain = em.evaluate(mdp, "stay"), em.chain(mdp, "stay")
    assert own.values["s"] == own.q["s", "stay"] == own.start_value == 4 / (1 - g * p)
    assert pickle.loads(pickle.dumps(own.values))["s"] == pickle.loads(pickle.dumps(own)).values["s"] == own.start_value
    both = [
        em.value_iteration(mdp, 2, policy="stay").values["s"],
        em.finite_horizon(mdp, 2, policy="stay").stages[0].q["s"]["stay"],
        em.optimality_conditions(mdp, "stay").condition,
        em.plan(mdp, ["stay"] * 2).expected_return,
        chain.occupancy()["s"],
        em.discounted_return([1, p], g),
    ]
    assert [each.free_symbols for each in both] == [{p, g}] * len(both)
    one = mdp.subs(gamma=1)
    only_p = [
        em.solve(one).values["s"],
        em.solve(one).start_value,
        em.regions(one).pieces[-1].values["s"],
        em.regions(one).breakpoints[0].minimal_polynomial,
        em.evaluate(one, "stay").condition,
        em.average_reward(one, "stay").bias["s"],
        em.expansion(one, "stay").coefficients[0]["s"],
        chain.expected_steps["s"],
        mdp.transitions[1].probability,
        em.to_arrays(one, exact=True)[0][0][0][1],
    ]
    assert [each.free_symbols for each in only_p] == [{p}] * len(only_p)


def test_symbols_come_in_by_every_way():
    mdp = em.MDP(ROWS, ["end"], discount="1/2")
    mixed, start = {"s": {"stay": x, "quit": 1 - x}}, {"s": x, "end": 1 - x}
    results = [
        em.evaluate(mdp, mixed).values["s"],
        em.evaluate(mdp, mixed).policy["s"]["stay"],
        em.average_reward(mdp, mixed).bias["s"],
        em.chain(mdp, mixed).expected_steps["s"],
        em.chain(mdp, "stay").occupancy(start)["s"],
        em.value_iteration(mdp, 1, initial=x).values["s"],
        em.finite_horizon(mdp, 1, {"s": x}).values["s"],
        em.solve(em.shift_rewards(mdp, x)).values["s"],
        em.solve(mdp.subs(gamma=x)).values["s"],
        em.evaluate(mdp.replace(start=start), "stay").start_value,
        em.solve(em.markov_chain({0: 0}, {0: x}, discount=0.5)).values[0],
        em.solve(em.markov_chain({0: 0}, {0: "r"}, discount=0.5, parameters={"r": 2 * x})).values[0],
        em.evaluate(em.Grid(". 1", slip=x).to_mdp(discount=0.5), "right").values["(1,1)"],
    ]
    assert [each.free_symbols for each in results] == [{x}] * len(results)
    assert em.regions(mdp, g).pieces[-1].values["s"].free_symbols == {g}
    assert em.evaluate(mdp.subs(gamma="gamma"), "stay").values["s"].free_symbols == {em.gamma}


@pytest.mark.parametrize(
    "mix",
    [
        lambda q: em.MDP([(0, 0, 0, 1, p - q)]),
        lambda q: em.MDP([(0, 0, 0, 1, p), (0, 1, 0, 1, q)]),
        lambda q: em.markov_chain({0: 1, 1: 0}, {0: p, 1: q}),
        lambda q: em.MDP([(0, 0, 0, 1, p + sympy.Symbol("r"))]).subs(r=q),
        lambda q: em.shift_rewards(em.MDP([(0, 0, 0, 1, p)]), q),
        lambda q: em.evaluate(em.MDP(ROWS, {"end": p}), {"s": {"stay": q, "quit": 1 - q}}),
        lambda q: em.MDP([(0, 0, 0, 1, g)], discount=em.gamma),
    ],
)
def test_two_symbols_of_one_name_are_refused(mix):
    with pytest.raises(em.ExactMDPError, match="different symbols of one name"):
        mix(sympy.Symbol("p"))


def test_numpy_and_pandas_get_the_values():
    solution = em.solve(RACING)
    values = {"cool": 3.5, "warm": 2.5, "overheated": 0}
    q = {"cool": {"slow": 2.75, "fast": 3.5}, "warm": {"slow": 2.5, "fast": -10}}
    assert np.array(solution.values, dtype=float).tolist() == [3.5, 2.5, 0]
    assert np.array([solution.values] * 2, dtype=float).shape == (2, 3)
    assert np.array(solution.q, dtype=float).tolist() == [[2.75, 3.5], [2.5, -10]]
    assert np.array(solution.policy).tolist() == ["fast", "slow"]
    assert np.array(solution.optimal_actions).tolist() == [("fast",), ("slow",)]
    assert np.array(em.linear_programs(RACING).primal.solution, dtype=float).tolist() == [3.5, 2.5]
    assert np.array(em.MDP(ROWS, {"end": 7}).terminal, dtype=float).tolist() == [7]
    assert pd.Series(solution.values).to_dict() == values
    assert pd.DataFrame(solution.q).to_dict() == q
    assert pd.DataFrame.from_dict(solution.q, orient="index").to_dict("index") == q
    assert pd.DataFrame([solution.values]).to_dict("records") == [values]
    assert pd.DataFrame({"v": solution.values}).to_dict() == {"v": values}


def test_an_array_is_indexed_by_numbered_states_and_actions():
    mdp = em.MDP([(2, 1, 0, 1, 7), (2, 0, 0, 1, 3), (1, 1, 0, 1, 5)], [0], discount=1)
    assert np.array(em.solve(mdp).values, dtype=float).tolist() == [0, 5, 7]
    np.testing.assert_equal(np.array(em.solve(mdp).q, dtype=float), [[np.nan, 5], [3, 7]])


def test_a_result_acts_as_a_dict_in_every_way():
    policy, plain = em.solve(RACING).policy, {"cool": "fast", "warm": "slow"}
    assert policy == plain == policy == em.solve(RACING).policy and (policy != plain) is False
    assert dict(policy) == {**policy} == policy | {} == {} | policy == json.loads(json.dumps(policy)) == plain
    assert (policy.get("COOL"), policy.get("overheated"), [*reversed(policy.values())]) == (
        "fast",
        None,
        ["slow", "fast"],
    )
    with pytest.raises(TypeError, match="immutable"):
        policy["cool"] = "slow"


def test_pandas_data_is_read_by_its_labels():
    assert em.value_iteration(RACING, 0, initial=pd.Series({"warm": 1, "cool": 2})).values["cool"] == 2
    series = pd.Series({"overheated": None, "warm": "slow", "cool": "fast"})
    assert (
        em.evaluate(RACING, series).values == em.evaluate(RACING, series.to_frame()).values == em.solve(RACING).values
    )
    table = pd.DataFrame({"warm": {"slow": 1}, "cool": {"fast": 0.25, "slow": 0.75}})
    expected = {"cool": {"slow": Fraction(3, 4), "fast": Fraction(1, 4)}, "warm": "slow"}
    assert em.evaluate(RACING, table).policy == em.evaluate(RACING, table.T).policy == expected
    rows = pd.DataFrame(ROWS, columns=["state", "action", "next", "p", "reward"]).iloc[:, ::-1]
    mdp = em.MDP(rows, pd.Series({"end": 7}), start=pd.Series({"end": 0.25, "s": 0.75}))
    assert mdp == em.MDP(ROWS, {"end": 7}, start={"s": 0.75, "end": 0.25})
    matrix = pd.DataFrame([[0.1, 0.9], [0.5, 0.5]], index=["sun", "rain"], columns=["rain", "sun"])
    weather = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}
    assert em.markov_chain(matrix, pd.Series({"rain": 0, "sun": 1})) == em.markov_chain(weather, {"sun": 1})


def test_pandas_data_that_could_mean_two_things_is_refused():
    numbered = em.MDP([(s, a, s, 1, a) for s in (0, 1) for a in (0, 1)])
    with pytest.raises(em.PolicyError, match="either side"):
        em.evaluate(numbered, pd.DataFrame([[1, 0], [1, 0]]))
    with pytest.raises(em.ModelError, match="could list the terminal states"):
        em.MDP([(0, 0, 1, 1, 0)], pd.Series([1]))
    with pytest.raises(em.ExactMDPError, match="nan is not a finite number"):
        em.value_iteration(numbered, 1, initial=pd.Series([1, np.nan]))
    with pytest.raises(em.PolicyError, match="twice"):
        em.evaluate(numbered, pd.Series([0, 1, 1], index=[0, 1, 1]))
