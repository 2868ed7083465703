"""Answers that hold for several symbols at once, infinite totals, and runs that outgrow their limits."""

import random
from fractions import Fraction
from itertools import product

import naive
import pytest
import sympy
from generated import small_model, some_policy

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.errors import LimitError, SolverError

p, r, w = sympy.symbols("p r w")
PLAY = [("s", "play", "end", "p", "w"), ("s", "play", "end", "1-p", -1)]
POINTS = [{"p": x, "r": Fraction(y)} for x, y in product([Fraction(0), Fraction(1, 3), Fraction(1)], range(-2, 3))]


def two_symbols(seed, discount):
    return small_model(seed, [discount], [0, 0, 1, -1, "r"], [["1"], ["1"], ["p", "1-p"]], states=3)


def at(mdp, point):
    return mdp.subs({name: value for name, value in point.items() if name in mdp.symbols})


def test_waiting_for_free_is_a_rival():
    found = em.optimality_conditions(em.MDP([*PLAY, ("s", "wait", "s", 1, 0)], ["end"], discount=1), "play")
    assert found.assumptions == ("the probabilities are valid",)
    assert [sympy.expand(i.as_sympy().lhs - i.as_sympy().rhs) for i in found.inequalities] == [p * w + p - 1]


def test_a_proviso_that_cannot_hold_is_refused():
    rows = [("s", "go", "s", "1-p", "r"), ("s", "go", "end", "p", 0), ("t", "go", "s", "1+p", 0)]
    mdp = em.MDP([*rows, ("t", "go", "end", "-p", 0)], ["end"], discount=1)
    with pytest.raises(SolverError, match="rule out"):
        em.optimality_conditions(mdp, "go")
    for solver in em.solve, em.evaluate, em.chain, em.average_reward, em.expansion:
        with pytest.raises(SolverError, match="above 0"):
            solver(mdp)


@pytest.mark.parametrize("seed", range(150))
def test_conditions_without_a_discount_agree_with_brute_force(seed):
    mdp = two_symbols(seed, "1").replace(unending=[None, None, None, "inf", "-inf"][seed % 5])
    policies = (some_policy(mdp, random.Random(k)) for k in range(10))
    policy = next((x for x in policies if not naive.may_never_end(at(mdp, POINTS[6]), x)), None)
    if policy is None:
        return
    found, tested = em.optimality_conditions(mdp, policy), 0
    provisos = [sympy.S(em.discounted_return([text.removesuffix(" ≠ 0")])) for text in found.assumptions[1:]]
    for point in POINTS:
        if all(proviso.subs(point) for proviso in provisos):
            there, tested = at(mdp, point), tested + 1
            optimal = naive.values(there, policy) == naive.brute_force(there)[0] and not naive.has_no_best(there)
            assert bool(found.condition.subs(point)) == optimal
    assert tested


def test_an_action_that_is_always_better_needs_no_values():
    mdp = em.MDP([(0, "a", 0, 1, "r+1"), (0, "b", 0, 1, "r")])
    solution = em.solve(mdp)
    assert sympy.simplify(solution.values[0] - (r + 1) / (1 - em.gamma)) == 0
    assert solution.optimal_actions[0] == ("a",) and "0 ≤ γ < 1" in str(solution)
    plan = em.finite_horizon(mdp, 2)
    assert sympy.expand(plan.values[0] - (r + 1) * (1 + em.gamma)) == 0 and "V₂" in str(plan)
    pieces = em.solve(em.MDP([(0, "a", 0, 1, "2*r"), (0, "b", 0, 1, "r")])).pieces
    assert {piece.policy[0]: str(piece.cut) for piece in pieces} == {"a": "r ≥ 0", "b": "0 ≥ r"}


@pytest.mark.parametrize("seed", range(40))
def test_a_solution_in_several_symbols_holds_at_every_point(seed):
    mdp = two_symbols(seed, "1/2")
    if len(mdp.symbols) < 2:
        return
    solution = em.solve(mdp)
    if solution.pieces:
        wide = [
            {"p": Fraction(x, 10), "r": Fraction(y, 2)} for x in (0, 1, 5, 9, 10) for y in (-999, *range(-6, 7), 999)
        ]
        actions = [em.solve(at(mdp, point)).optimal_actions for point in wide]
        assert not all(set.intersection(*(set(best[s]) for best in actions)) for s in mdp.nonterminal)
    for point in POINTS:
        values, actions = naive.brute_force(at(mdp, point))
        assert {state: sympy.S(value).subs(point) for state, value in solution.values.items()} == values
        for piece in [piece for piece in solution.pieces if piece.condition.subs(point)] or [solution]:
            assert all(set(piece.optimal_actions[state]) <= actions[state] for state in mdp.nonterminal)


@pytest.mark.parametrize(
    "method", [em.policy_iteration, em.value_iteration, lambda mdp: em.modified_policy_iteration(mdp, 2)]
)
def test_infinite_totals_prove_no_policy_optimal(method):
    run = method(em.MDP([(0, "slow", 0, 1, 1), (0, "fast", 0, 1, 2)], discount=1))
    text = " ".join(str(run).split())
    assert run.stopped == "infinite" and "proved optimal" not in text
    assert "All values are infinite" in text and "average reward" in text


@pytest.mark.parametrize(
    "run",
    [
        lambda mdp: em.chain(mdp, "fast").after(100_000, "cool"),
        lambda mdp: em.chain(mdp.subs(gamma="gamma"), "slow").after(100_000, "warm"),
        lambda mdp: em.plan(mdp, ["slow"] * 100_000, "warm"),
        lambda mdp: em.value_iteration(mdp, 1_000_000, in_place=True),
        lambda mdp: em.finite_horizon(mdp.subs(gamma="0.999999999999"), 1_000_000),
        lambda mdp: em.modified_policy_iteration(mdp, 1_000_000, rounds=2),
        lambda mdp: em.modified_policy_iteration(mdp, 2, rounds=100_000),
    ],
)
def test_a_run_that_would_outgrow_the_limits_is_refused(run):
    with pytest.raises(LimitError, match="digits"):
        run(em.load("racing"))


def test_a_long_run_whose_numbers_stay_short_is_answered():
    swing = em.MDP([("a", "go", "b", 1, 1), ("b", "go", "a", 1, 0)], discount=1)
    assert em.chain(swing).after(200_001, "a").expected_return == 100_001


def test_a_horizon_too_long_to_list_is_refused(capsys):
    assert main(["horizon", "racing", "30000", "--json"]) == 2
    assert "listing all 30,000 steps" in capsys.readouterr().err
