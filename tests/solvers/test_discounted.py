"""The theory of discounted models, as properties of the solvers."""

from fractions import Fraction

import naive
import pytest
import sympy
from generated import RANDOMS, large_model, models, small_model, some_policy, some_values
from hypothesis import assume, given

import exactmdp as em
from exactmdp.solvers.valuations import solve_near


def backup(mdp, values, policy=None, in_place=False):
    return em.value_iteration(mdp, 1, in_place, policy, initial=values).values


@given(models(), RANDOMS)
def test_operators_contract(mdp, rng):
    u, v = some_values(mdp, rng), some_values(mdp, rng)
    for policy in None, some_policy(mdp, rng, mixed=True):
        for in_place in False, True:
            after = naive.distance(backup(mdp, u, policy, in_place), backup(mdp, v, policy, in_place))
            assert after <= mdp.discount * naive.distance(u, v)


@given(models(), RANDOMS)
def test_operators_are_monotone(mdp, rng):
    u = some_values(mdp, rng)
    v = u | {state: u[state] + rng.randint(0, 3) for state in mdp.nonterminal}
    for policy in None, some_policy(mdp, rng, mixed=True):
        low, high = backup(mdp, u, policy), backup(mdp, v, policy)
        assert all(low[state] <= high[state] for state in mdp.states)


@given(models(["0", "1/2", "2/3", "9/10"]))
def test_value_and_policy_iteration_give_the_same_policy(mdp):
    exact = em.policy_iteration(mdp)
    gaps = [abs(q - exact.values[s]) for s in mdp.nonterminal for q in exact.q[s].values() if q != exact.values[s]]
    assume(gaps)
    run = em.value_iteration(mdp, tolerance=min(gaps) / 3)
    assert run.stopped == "tolerance"
    assert naive.distance(run.values, exact.values) == run.error() <= run.error_bound < min(gaps) / 2
    for state in mdp.nonterminal:
        assert set(run.greedy_actions[state]) <= set(exact.optimal_actions[state])
        if len(exact.optimal_actions[state]) == 1:
            assert run.policy[state] == exact.policy[state]


@given(models(), RANDOMS)
def test_every_solver_agrees_with_brute_force(mdp, rng):
    values, actions = naive.brute_force(mdp)
    solution, iterated = em.solve(mdp), em.policy_iteration(mdp, some_policy(mdp, rng, mixed=True))
    for result in solution, iterated:
        assert result.values == values
        assert all(type(value) is Fraction for value in result.values.values())
        assert {state: set(found) for state, found in result.optimal_actions.items()} == actions
        for state in mdp.nonterminal:
            assert result.q[state] == {
                a: naive.q_value(mdp, values, state, a, mdp.discount) for a in mdp.actions(state)
            }
    for result in solution, iterated, em.value_iteration(mdp), em.modified_policy_iteration(mdp, 3):
        assert naive.values(mdp, result.policy) == values


@given(models(), RANDOMS)
def test_evaluation_solves_the_bellman_system(mdp, rng):
    policy = some_policy(mdp, rng, mixed=True)
    result, values = em.evaluate(mdp, policy), naive.values(mdp, policy)
    assert result.values == values
    for state in mdp.nonterminal:
        assert result.q[state] == {a: naive.q_value(mdp, values, state, a, mdp.discount) for a in mdp.actions(state)}


@given(models(), RANDOMS)
def test_a_closed_form_at_a_rational_discount_is_the_numeric_value(mdp, rng):
    policy = some_policy(mdp, rng, mixed=True)
    symbolic, numeric = em.evaluate(mdp.subs(gamma="gamma"), policy), em.evaluate(mdp, policy)
    for state in mdp.states:
        assert sympy.S(symbolic.values[state]).subs(em.gamma, mdp.discount) == numeric.values[state]
    for state in mdp.nonterminal:
        assert {a: sympy.S(q).subs(em.gamma, mdp.discount) for a, q in symbolic.q[state].items()} == numeric.q[state]


@given(
    models(["gamma", "1/2", "beta"], ["r", 1, 0, "r*s - 1", "1/(1+r)"], [["p", "1-p"], ["1"], ["p/2", "1-p/2"]]),
    RANDOMS,
)
def test_several_symbols_at_once(mdp, rng):
    policy = {s: {a[0]: "x", a[1]: "1-x"} if len(a := mdp.actions(s)) > 1 else a[0] for s in mdp.nonterminal}
    point = {name: Fraction(rng.randint(1, 9), 10) for name in ["gamma", "beta", "r", "s", "p", "x"]}
    numeric = {
        s: dict(zip(rule, [point["x"], 1 - point["x"]], strict=True)) if isinstance(rule, dict) else rule
        for s, rule in policy.items()
    }
    expected = naive.values(mdp.subs({name: point[name] for name in mdp.symbols}), numeric)
    at = {sympy.Symbol(name): value for name, value in point.items()}
    assert {s: sympy.S(value).subs(at) for s, value in em.evaluate(mdp, policy).values.items()} == expected


def assert_optimal(mdp, solution):
    """Below γ = 1 the Bellman equation has one solution, so satisfying it is proof."""
    for state in mdp.nonterminal:
        q = {a: naive.q_value(mdp, solution.values, state, a, mdp.discount) for a in mdp.actions(state)}
        assert solution.values[state] == max(q.values())
        assert solution.optimal_actions[state] == tuple(a for a in q if q[a] == solution.values[state])


HARD = {
    "plain": {"discount": "9/10"},
    "discount near 1": {"discount": 1 - Fraction(1, 10**30), "ends": False},
    "discount fairly near 1": {"discount": 1 - Fraction(1, 10**9), "ends": False},
    "tiny gaps": {"discount": "9/10", "ends": False, "reward": lambda r: 1 + Fraction(r.randint(0, 2), 10**40)},
    "long probabilities": {"discount": "9/10", "denominator": 10**30},
    "very long probabilities": {"discount": "1/2", "denominator": 10**320},
    "huge rewards": {"discount": "99/100", "reward": lambda r: r.randint(-9, 9) * 10**400},
    "tiny rewards": {"discount": "9/10", "reward": lambda r: Fraction(r.randint(-9, 9), 10**400)},
    "all ties": {"discount": "9/10", "ends": False, "reward": lambda r: 1},
}


@pytest.mark.parametrize("kind", HARD)
def test_fast_routes_are_right_where_floats_mislead(kind):
    mdp = large_model(1, 36, **HARD[kind])
    assert_optimal(mdp, em.solve(mdp))


def test_the_sparse_route():
    mdp = large_model(2, 260, "19/20")
    assert_optimal(mdp, em.solve(mdp))


@pytest.mark.parametrize("size", [30, 450])
def test_closed_forms_of_larger_models(size):
    rows = [(i, "go", t, "1/2", i % 3) for i in range(size) for t in (i // 5 * 5 + (i + 1) % 5, i // 10 - 1)]
    mdp = em.MDP(rows, {-1: 4})
    symbolic, numeric = em.evaluate(mdp).values, em.evaluate(mdp.subs(gamma="3/4")).values
    assert all(symbolic[state].subs(em.gamma, Fraction(3, 4)) == numeric[state] for state in (0, 17, size - 1))


def test_a_long_chain_meets_no_recursion_limit():
    mdp = em.MDP([(i, "go", i + 1, 1, 1) for i in range(20_000)], [20_000], discount=1)
    assert em.solve(mdp).values[0] == 20_000


def test_published_closed_forms():
    # Puterman, Markov Decision Processes, example 6.2.1.
    rows = [(1, "a", 1, "1/2", 5), (1, "a", 2, "1/2", 5), (1, "b", 2, 1, 10), (2, "c", 2, 1, -1)]
    g, values = em.gamma, em.evaluate(em.MDP(rows), {1: "a"}).values
    assert sympy.cancel(values[1] - (5 - 11 * g / 2) / ((1 - g / 2) * (1 - g))) == 0
    assert str(values[2]) == "-1/(1 - gamma)"


def test_discounted_return():
    # Sutton and Barto, exercises 3.8 and 3.9.
    assert em.discounted_return([-1, 2, 6, 3, 2], 0.5) == 2
    assert em.discounted_return([2], 0.9, forever=[7]) == 65
    assert em.discounted_return([], forever=[0, 2]) == 2 * em.gamma / (1 - em.gamma**2)
    assert em.discounted_return([]) == 0
    assert em.discounted_return([5], 1, forever=[-1]) == -sympy.oo


def test_results_are_read_only_and_forgiving_about_spelling():
    mdp = em.MDP([((0, 1), "go", (0, 1), 1, 1), ((0, 1), "stop", "end", 1, 0)], ["end"], discount="1/2", start=(0, 1))
    result = em.solve(mdp)
    assert result.values["(0, 1)"] == result.q[(0, 1), "go"] == result.q[0, 1]["go"] == result.start_value == 2
    assert "end" not in result.policy
    with pytest.raises(em.LabelError, match="Did you mean 'end'"):
        result.values["ends"]
    with pytest.raises(TypeError):
        result.values["end"] = 1
    with pytest.raises(AttributeError):
        result.values = {}


@pytest.mark.parametrize("discount", ["9/10", "1"])
def test_starting_from_another_models_policy_changes_no_answer(discount):
    for seed in range(80):
        mdp = small_model(seed, [discount])
        opposite = em.solve(mdp.paying(lambda s, t, r: -r, discount=Fraction(1, 2)))  # whose policy is a bad guess
        near, anew = solve_near(mdp, opposite), em.solve(mdp)
        assert (near.values, near.q, near.optimal_actions) == (anew.values, anew.q, anew.optimal_actions)
