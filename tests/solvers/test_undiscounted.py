"""γ = 1 and the long run, against brute force at a discount extremely near to 1."""

from fractions import Fraction

import naive
import pytest
import sympy
from generated import RANDOMS, large_model, models, small_model, some_policy
from hypothesis import given
from sympy import oo

import exactmdp as em
from exactmdp.solvers import by_components as optimum

UNDISCOUNTED = models(["1"])


def assert_matches_brute_force(mdp):
    values, actions = naive.brute_force(mdp)
    solution = em.solve(mdp)
    assert solution.values == values
    assert naive.values(mdp, solution.policy) == values
    assert {state: set(found) for state, found in solution.optimal_actions.items()} == actions
    return solution


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_values_policy_and_actions(first):
    for seed in range(first, first + 100):
        assert_matches_brute_force(small_model(seed, ["1"]))


@given(models(["1"], states=6, actions=2))
def test_with_more_states(mdp):
    assert_matches_brute_force(mdp)


@given(UNDISCOUNTED)
def test_the_answer_does_not_depend_on_the_guess_in_floats(mdp):
    plain = dict(em.solve(mdp).policy)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimum, "GUESS_FROM", 1)
        assert assert_matches_brute_force(mdp).policy == plain


@given(UNDISCOUNTED)
def test_q_is_the_limit_too(mdp):
    near, q = naive.near_one(mdp), em.solve(mdp).q
    for state in mdp.nonterminal:
        assert q[state] == {a: naive.limit(naive.q_value(mdp, near, state, a, 1 - naive.EPSILON)) for a in q[state]}


@given(UNDISCOUNTED, RANDOMS)
def test_evaluation(mdp, rng):
    policy = some_policy(mdp, rng, mixed=True)
    result, near = em.evaluate(mdp, policy), naive.discounted_values(mdp, policy, 1 - naive.EPSILON)
    assert result.values == naive.values(mdp, policy)
    for state in mdp.nonterminal:
        expected = {a: naive.limit(naive.q_value(mdp, near, state, a, 1 - naive.EPSILON)) for a in mdp.actions(state)}
        assert result.q[state] == expected


@given(UNDISCOUNTED, RANDOMS)
def test_policy_iteration_recovers_from_any_start(mdp, rng):
    optimal, actions = naive.brute_force(mdp)
    run = em.policy_iteration(mdp, some_policy(mdp, rng))
    assert run.values == naive.values(mdp, run.policy) == optimal
    assert {state: set(found) for state, found in run.optimal_actions.items()} == actions
    for step, following in zip(run.steps, run.steps[1:], strict=False):
        assert step.values == naive.values(mdp, step.policy) != optimal or not step.broke_tie
        book = {}
        for state, row in step.q.items():
            tied = [a for a in row if row[a] == naive.best(mdp)(row.values())]
            book[state] = step.policy[state] if step.policy[state] in tied else tied[0]
        assert book == (step.policy if step.broke_tie else following.policy)


@given(UNDISCOUNTED)
def test_an_infinite_value_names_its_loop(mdp):
    solution = em.solve(mdp)
    assert set(solution.loops) == {state for state, value in solution.values.items() if value in (oo, -oo)}
    near = naive.discounted_values(mdp, solution.policy, 1 - naive.EPSILON)
    for state, loop in solution.loops.items():
        assert loop.gain * oo == solution.values[state]
        for member in loop.states:
            assert naive.gain_and_bias(near[member])[0] == loop.gain
            assert {t.next for t in mdp.outcomes(member, loop.policy[member])} <= set(loop.states)


def test_infinities_cancel():
    rows = [
        ("s", "go", "up", "1/2", 3),
        ("s", "go", "down", "1/2", 3),
        ("up", "go", "up", 1, 1),
        ("down", "go", "down", 1, -1),
    ]
    solution = em.solve(em.MDP(rows, discount=1, start={"up": "1/2", "down": "1/2"}))
    assert solution.values == {"s": 3, "up": oo, "down": -oo}
    assert solution.start_value == 0


def test_a_total_that_only_oscillates_says_so():
    swing = [("a", "go", "b", 1, 1), ("b", "go", "a", 1, -1), ("near", "go", "a", 1, 0)]
    both = [("even", "go", "a", "1/2", 0), ("even", "go", "b", "1/2", 0)]
    # A loop of period 4 that swings against the loop of period 2.
    four = [(k, "go", (k + 1) % 4, 1, (-1) ** (k + 1)) for k in range(4)] + [
        ("mix", "go", t, "1/2", 0) for t in ("a", 0)
    ]
    result = em.evaluate(em.MDP(swing + both + four, discount=1))
    assert result.values["a"] == Fraction(1, 2)
    assert set(result.oscillating) == {"a", "b", "near", 0, 1, 2, 3}


@given(models(["1"], [1, -1, -1, 1, 0], [["1"], ["1"], ["1"], ["1"], ["1/2", "1/2"]], states=5, actions=1))
def test_oscillation_against_many_sweeps(mdp):
    result, run = em.evaluate(mdp), em.value_iteration(mdp, 700)
    for state in mdp.nonterminal:
        totals = [step.values[state] for step in run.steps[-12:]]
        swings = max(totals) - min(totals) > Fraction(1, 10**4) and state not in result.loops
        assert swings == (state in result.oscillating)


def test_value_iteration_does_not_pass_off_its_limit():
    # Taking the gift only at the last moment is worth 1 for every horizon, but no policy is worth that.
    rows = [("s", "wait", "s", 1, 0), ("s", "take", "owing", 1, 1), ("owing", "pay", "end", 1, -2)]
    run = em.value_iteration(em.MDP(rows, ["end"], discount=1), tolerance="1/100")
    assert (run.stopped, run.values["s"], run.error_bound) == ("stuck", 1, 1)


def test_value_iteration_never_runs_for_ever():
    swing = em.MDP([("a", "go", "b", 1, 1), ("b", "go", "a", 1, -1)], discount=1)
    assert em.value_iteration(swing, tolerance="1/100", max_sweeps=50).stopped == "cap"
    with pytest.raises(em.SolverError, match="infinite"):
        em.value_iteration(em.MDP([("s", "go", "s", 1, 1)], discount=1), tolerance=1)


@given(UNDISCOUNTED)
def test_iterations_call_a_policy_optimal_only_if_it_is(mdp):
    optimal, _ = naive.brute_force(mdp)
    for run in em.value_iteration(mdp, max_sweeps=20), em.modified_policy_iteration(mdp, 2, max_rounds=20):
        assert (run.stopped in ("optimal", "infinite")) == (naive.values(mdp, run.policy) == optimal)


def test_symbols_come_with_their_condition():
    # Sutton and Barto, example 13.1: the actions are swapped in the middle cell.
    moves = {1: (1, 2), 2: (3, 1), 3: (2, "goal")}
    rows = [(s, a, t, 1, -1) for s, targets in moves.items() for a, t in zip(("left", "right"), targets, strict=True)]
    result = em.evaluate(em.MDP(rows, ["goal"], discount=1), lambda _: {"right": "p", "left": "1-p"})
    p = sympy.Symbol("p")
    assert sympy.cancel(result.values[1] - (2 * p - 4) / (p * (1 - p))) == 0
    assert result.condition == sympy.Ne(p, 0) & sympy.Ne(1 - p, 0)


def test_a_symbolic_gain_gives_cases():
    value = em.evaluate(em.MDP([("s", "go", "t", 1, 5), ("t", "go", "t", 1, "r")], discount=1)).values["s"]
    assert [value.subs("r", r) for r in (-1, 0, 1)] == [-oo, 5, oo]


@given(models(["1"], [0, 0, 1, -1], [["1"], ["p", "1-p"], ["p/2", "1-p/2"]]), RANDOMS)
def test_formulas_hold_wherever_their_condition_does(mdp, rng):
    policy = some_policy(mdp, rng)
    result = em.evaluate(mdp, policy)
    for p in 0, Fraction(1, 3), 1:
        if result.condition.subs("p", p):
            expected = naive.values(mdp.subs(p=p) if mdp.symbols else mdp, policy)
            assert {state: sympy.S(value).subs("p", p) for state, value in result.values.items()} == expected
        else:
            assert p in (0, 1)


@given(UNDISCOUNTED, RANDOMS)
def test_gain_and_bias(mdp, rng):
    policy = some_policy(mdp, rng, mixed=True)
    near = naive.near_one(mdp)
    for chosen, values in (None, near), (policy, naive.discounted_values(mdp, policy, 1 - naive.EPSILON)):
        result = em.average_reward(mdp.subs(gamma="1/2"), chosen)
        assert {s: (result.gain[s], result.bias[s]) for s in mdp.states} == {
            s: naive.gain_and_bias(v) for s, v in values.items()
        }
        again = em.average_reward(mdp, result.policy)
        assert (again.gain, again.bias) == (result.gain, result.bias)


def test_relative_values_of_the_toymaker():
    # Howard, Dynamic Programming and Markov Processes, chapter 4: gain 2, relative values 10 and 0.
    rows = [(1, "rest", 1, 0.5, 9), (1, "rest", 2, 0.5, 3), (1, "advertise", 1, 0.8, 4), (1, "advertise", 2, 0.2, 4)]
    rows += [(2, "rest", 1, 0.4, 3), (2, "rest", 2, 0.6, -7), (2, "research", 1, 0.7, 1), (2, "research", 2, 0.3, -19)]
    result = em.average_reward(em.MDP(rows))
    assert (result.gain, result.relative_values(2)) == ({1: 2, 2: 2}, {1: 10, 2: 0})
    assert result.policy == {1: "advertise", 2: "research"}


@given(UNDISCOUNTED)
def test_blackwell_actions(mdp):
    _, actions = naive.brute_force(mdp.subs(gamma=1 - naive.EPSILON))
    assert {state: set(found) for state, found in em.blackwell(mdp).optimal_actions.items()} == actions


def test_blackwell_optimality_can_hang_on_a_late_term():
    # The second path pays (1 - γ)^6 more than the first.
    rows = [("s", "plain", "end", 1, 0), ("s", "subtle", 1, 1, 1)]
    rows += [(k, "go", k + 1 if k < 6 else "end", 1, (-1) ** k * sympy.binomial(6, k)) for k in range(1, 7)]
    assert em.blackwell(em.MDP(rows, ["end"])).optimal_actions["s"] == ("subtle",)


@given(UNDISCOUNTED, RANDOMS)
def test_the_expansion_is_right_to_its_order(mdp, rng):
    policy = some_policy(mdp, rng, mixed=True)
    terms, near = em.expansion(mdp, policy, 3).coefficients, naive.discounted_values(mdp, policy, 1 - naive.EPSILON)
    for state in mdp.states:
        total = sum(term[state] * naive.EPSILON**power for power, term in terms.items())
        assert abs(near[state] - total) < 10**30 * naive.EPSILON**4


@pytest.mark.parametrize("ends", [True, False])
def test_a_larger_model_against_a_discount_near_one(ends):
    mdp = large_model(3, 40, 1, denominator=2, reward=lambda rng: rng.randint(-3, 1), ends=ends)
    near, result = em.solve(mdp.subs(gamma=1 - naive.EPSILON)).values, em.average_reward(mdp)
    assert all((result.gain[state], result.bias[state]) == naive.gain_and_bias(near[state]) for state in mdp.states)


@given(models(["1", "1", "9/10"], states=5))
def test_components_solved_in_batches(mdp):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimum, "_BATCH", 3)
        assert_matches_brute_force(mdp)
