"""Every value of one symbol at once, against the numeric solver."""

import pickle
from fractions import Fraction
from itertools import pairwise

import naive
import pytest
import sympy
from generated import RANDOMS, models, some_policy
from hypothesis import assume, given
from sympy import FiniteSet, Interval, Rational, oo

import exactmdp as em

REWARDS = [0, 1, 2, 3, 5, -1, -3, 4]
IN_DISCOUNT = models(["gamma"], REWARDS)
IN_REWARD = models(["1", "1", "1/2"], [0, 1, -1, 2, "r", "r", "r^2 - 2", "-r"], states=3)
IN_PROBABILITY = models(
    ["1", "1", "9/10"], [0, 0, 1, -1, 3], [["1"], ["p", "1-p"], ["1-p^2", "p^2"], ["(2p-1)^2", "4p(1-p)"]], states=3
)
ANY = IN_DISCOUNT | IN_REWARD | IN_PROBABILITY


def rational_points(span):
    """Return a point itself; or a point inside an interval, and one very close to each end."""
    if span.is_point:
        return [span.low.rational] if span.low.rational is not None else []
    points = [span.sample()]
    for end, side in (span.low, 1), (span.high, -1):
        points.append(Fraction(-side * 10**9) if end is None else Fraction(end.decimal(40)) + Fraction(side, 10**30))
    assert all(point in span for point in points)
    return points


def at(value, symbol, point):
    return sympy.S(value).subs(symbol, point)


def assert_regions_hold(mdp, found):
    for cell in found.cells:
        for point in rational_points(cell.span):
            model = mdp.subs({found.parameter: point})
            numeric = em.solve(model)
            assert cell.optimal_actions == numeric.optimal_actions
            assert {s: at(v, found.parameter, point) for s, v in cell.values.items()} == numeric.values
            assert em.evaluate(model, cell.policy).values == numeric.values
            for state in mdp.nonterminal:
                assert {a: at(q, found.parameter, point) for a, q in cell.q[state].items()} == numeric.q[state]


@given(ANY)
def test_each_piece_agrees_with_the_numeric_solve(mdp):
    assume(mdp.symbols)
    found = em.regions(mdp)
    assert_regions_hold(mdp, found)
    for left, point, right in zip(found.cells, found.cells[1:], found.cells[2:], strict=False):
        if point.span.is_point and point.low.rational is not None:
            same = (
                left.optimal_actions == point.optimal_actions == right.optimal_actions and left.values == right.values
            )
            assert not (
                same
                and all(at(v, found.parameter, point.low.rational) == point.values[s] for s, v in left.values.items())
            )


@given(IN_DISCOUNT)
def test_values_are_continuous_across_breakpoints(mdp):
    for left, right in pairwise(em.regions(mdp).pieces):
        for state in mdp.states:
            jump = sympy.numer(sympy.cancel(sympy.S(left.values[state]) - right.values[state]))
            assert sympy.rem(jump, left.high.minimal_polynomial.as_expr(), em.gamma) == 0


@given(IN_DISCOUNT)
def test_the_route_for_discounts_agrees_with_the_general_one(mdp):
    quick, general = em.regions(mdp), em.regions(mdp.subs(gamma="beta"))
    assert quick.breakpoints == general.breakpoints
    assert [cell.optimal_actions for cell in quick.cells] == [cell.optimal_actions for cell in general.cells]
    assert quick.pieces[-1].optimal_actions == em.blackwell(mdp).optimal_actions


def paths(*polynomials):
    """A choice among paths, each worth a given polynomial in γ."""
    rows = []
    for name, polynomial in enumerate(polynomials):
        rewards = sympy.Poly(polynomial, em.gamma).all_coeffs()[::-1]
        states = ["s", *((name, k) for k in range(1, len(rewards))), "end"]
        rows += [(s, name, t, 1, r) for (s, t), r in zip(pairwise(states), rewards, strict=True)]
    return em.MDP(rows, ["end"])


def story(mdp):
    return [cell.optimal_actions["s"] for cell in em.regions(mdp).cells[1:-1]]


def test_a_tie_that_touches_without_crossing():
    mdp = paths(0, -((2 * em.gamma**2 - 1) ** 2))
    assert story(mdp) == [(0,), (0, 1), (0,)]
    assert em.where_optimal(mdp, state="s", action=1) == FiniteSet(sympy.sqrt(2) / 2)


def test_coinciding_roots():
    cubic = 3 * em.gamma**3 - 1
    assert story(paths(0, cubic, cubic * (1 + em.gamma), 3 * cubic)) == [(0,), (0, 1, 2, 3), (3,)]


def test_a_policy_that_is_optimal_on_two_intervals():
    mdp = paths(0, (4 * em.gamma - 1) * (4 * em.gamma - 3))
    quarter = Rational(1, 4)
    assert em.where_optimal(mdp, {"s": 1}) == Interval(0, quarter) | Interval(3 * quarter, 1)
    assert em.where_better(mdp, {"s": 0}, {"s": 1}) == Interval.open(quarter, 3 * quarter)


def test_a_tie_for_every_discount():
    assert story(paths(em.gamma, em.gamma, em.gamma - 1)) == [(0, 1)]


def test_breakpoints_that_are_very_close():
    cubic = 2 * em.gamma**3 - 1
    mdp = paths(0, -cubic * (cubic - Rational(1, 10**100)))
    first, second = em.regions(mdp).breakpoints
    assert story(mdp) == [(0,), (0, 1), (1,), (0, 1), (0,)]
    assert first < second and float(first) == float(second) == pytest.approx(0.5 ** (1 / 3))
    inside = em.regions(mdp).pieces[1].span.sample()
    assert em.solve(mdp.subs(gamma=inside)).policy["s"] == 1
    assert em.where_optimal(mdp, state="s", action=1).args[:2] == (sympy.S(first), sympy.S(second))
    assert em.solve(mdp).values["s"].subs(em.gamma, Rational(9, 10)) == 0


def test_the_step_reward_of_the_4x3_world_has_eight_thresholds():
    found = em.regions(em.load("russell-norvig"), "r", (-3, 0))
    expected = ["-1.6497", "-1.5643", "-0.7311", "-0.4526", "-0.0850", "-0.0448", "-0.0274", "-0.0221"]
    assert [point.decimal(4) for point in found.breakpoints] == expected
    assert found.breakpoints[0] == Fraction(-40888, 24785)
    assert em.regions(em.load("russell-norvig"), "r").pieces[-1].values["(1,1)"] == oo


def test_the_spider_and_the_fly():
    # Bertsekas, Dynamic Programming and Optimal Control: the range is the one on which 1 - 2p is a probability.
    rows = [(1, "move", 0, "1-2p", 1), (1, "move", 1, "2p", 1), (1, "wait", 0, "p", 1), (1, "wait", 1, "1-2p", 1)]
    rows += [(1, "wait", 2, "p", 1), (2, "move", 2, "p", 1), (2, "move", 1, "1-2p", 1), (2, "move", 0, "p", 1)]
    found = em.regions(em.MDP(rows, [0], "min", 1))
    assert (str(found.span), found.breakpoints) == ("0 ≤ p ≤ 1/2", (Fraction(1, 3),))
    assert found.at("1/3").optimal_actions[1] == ("move", "wait")
    assert pickle.loads(pickle.dumps(found)).breakpoints == found.breakpoints


def test_a_value_can_jump_at_an_irrational_point():
    rows = [("s", "stay", "s", 1, "-(r^2 - 2)^2"), ("s", "leave", "end", 1, "r - 5")]
    found = em.regions(em.MDP(rows, ["end"], discount=1), "r", (0, 3))
    assert found.breakpoints == (sympy.sqrt(2),)
    assert [cell.values["s"] for cell in found.cells[1:-1]] == [sympy.Symbol("r") - 5, 0, sympy.Symbol("r") - 5]


def test_a_probability_can_vanish_at_an_irrational_point():
    rows = [
        ("s", "try", "end", "(2p^2 - 1)^2", 1),
        ("s", "try", "s", "1 - (2p^2 - 1)^2", 0),
        ("s", "quit", "end", 1, "p"),
    ]
    point = em.regions(em.MDP(rows, ["end"], discount=1), "p", (0, 1)).points[1]
    assert (point.optimal_actions["s"], point.values["s"]) == (("quit",), sympy.sqrt(2) / 2)


@given(ANY, RANDOMS)
def test_piecewise_results(mdp, rng):
    assume(mdp.symbols and any(len(mdp.actions(state)) > 1 for state in mdp.states))
    (symbol,) = mdp.symbols
    results = (
        em.solve(mdp),
        em.value_iteration(mdp, 3),
        em.value_iteration(mdp, 2, in_place=True),
        em.finite_horizon(mdp, 2, 1),
    )
    for point in 0, Fraction(rng.randint(1, 11), 12), 1:
        model = mdp.subs({symbol: point})
        numeric = (
            em.solve(model),
            em.value_iteration(model, 3),
            em.value_iteration(model, 2, True),
            em.finite_horizon(model, 2, 1),
        )
        for result, expected in zip(results, numeric, strict=True):
            assert {state: at(value, symbol, point) for state, value in result.values.items()} == expected.values


@given(ANY, RANDOMS)
def test_reverse_questions(mdp, rng):
    assume(mdp.symbols)
    (symbol,), state = mdp.symbols, mdp.states[0]
    policy, other = some_policy(mdp, rng), some_policy(mdp, rng, mixed=True)
    sets = (
        em.where_optimal(mdp, policy),
        em.where_optimal(mdp, state=state, action="a"),
        em.where_better(mdp, policy, other, state=state),
    )
    for point in 0, Fraction(1, 2), Fraction(rng.randint(1, 11), 12), 1:
        model = mdp.subs({symbol: point})
        (optimal, actions), own, rival = (
            naive.brute_force(model),
            naive.values(model, policy),
            naive.values(model, other),
        )
        better = own[state] != rival[state] and naive.best(mdp)(own[state], rival[state]) == own[state]
        assert [bool(found.contains(sympy.S(point))) for found in sets] == [
            own == optimal,
            "a" in actions[state],
            better,
        ]


@given(
    models(
        ["gamma", "1/2", "1"], [0, 1, "r", "s", "r*s"], [["1"], ["p", "1-p"], ["q", "1-q"], ["1/2", "1/2"]], states=3
    ),
    RANDOMS,
)
def test_conditions_on_several_symbols(mdp, rng):
    if mdp.discount == 1:
        rows = [(s, a, t, p / 2, r) for s, a, t, p, r in mdp.transitions] + [
            (s, a, "out", p / 2, 0) for s, a, _, p, _ in mdp.transitions
        ]
        mdp = em.MDP(rows, {**mdp.terminal, "out": 0}, mdp.objective, 1)
    policy = some_policy(mdp, rng)
    condition = em.optimality_conditions(mdp, policy).condition
    for _ in range(4):
        point = {
            name: Fraction(rng.randint(0, 3), 3 + (name == "gamma")) - (name in "rs") * rng.randint(-1, 1)
            for name in mdp.symbols
        }
        model = mdp.subs(point)
        assert bool(condition.subs(point)) == (naive.values(model, policy) == em.solve(model).values)


def test_bad_questions_are_refused_with_the_cause():
    robot = em.load("recycling-robot")
    with pytest.raises(em.SolverError, match=r"all but one.*optimality_conditions"):
        em.regions(robot)
    with pytest.raises(em.SolverError, match="valid for 0 ≤ γ ≤ 1"):
        em.regions(em.load("racing"), "gamma", (0, 2))
    with pytest.raises(em.SolverError, match="no symbol 'x'"):
        em.regions(em.load("racing"), "x")
    with pytest.raises(em.SolverError, match="must be below"):
        em.regions(em.load("racing"), "gamma", (1, 0))
    with pytest.raises(em.SolverError, match="r < 0 or r > 0"):
        em.regions(em.MDP([("s", "go", "s", 1, "1/r")], discount="1/2"))


def test_a_breakpoint_is_followed_by_its_conjugate():
    found = em.regions(em.MDP([("s", "stay", "s", 1, "r^2 - 2"), ("s", "leave", "end", 1, 0)], ["end"], discount="1/2"))
    assert found.breakpoints == (-sympy.sqrt(2), sympy.sqrt(2))
    assert em.regions(paths(0, 5 * em.gamma**2 - 5 * em.gamma + 1)).breakpoints[1] == (5 + sympy.sqrt(5)) / 10
