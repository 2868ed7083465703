from fractions import Fraction

import naive
import pytest
import sympy
from generated import RANDOMS, models, some_policy
from hypothesis import given, settings

import exactmdp as em

# Left pays 1 and then 0; right pays 0 and then 2.
LOOPS = em.MDP(
    [("s", "left", "L", 1, 1), ("s", "right", "R", 1, 0), ("L", "back", "s", 1, 0), ("R", "back", "s", 1, 2)]
)
# Now pays 1; later pays 10 after two steps, which is as good at γ = 1/√10.
WAIT = em.MDP(
    [("s", "now", "end", 1, 1), ("s", "later", "a", 1, 0), ("a", "go", "b", 1, 0), ("b", "go", "end", 1, 10)], ["end"]
)
RETRY = em.MDP([("s", "try", "end", "p", 1), ("s", "try", "s", "1-p", 0)], ["end"], discount=1)
GRID = em.load("russell-norvig")


@pytest.mark.parametrize(
    ("mdp", "claim", "status"),
    [
        (LOOPS, "right is optimal at s iff γ ≥ 1/2", "exact"),
        (LOOPS, "right is optimal at s iff γ > 1/2", "wrong"),
        (LOOPS, "right is optimal at s iff γ > 0.5", "wrong"),
        (LOOPS, "right is optimal at s for γ > 1/2", "exact"),
        (LOOPS, "right is optimal at s for γ > 1/3", "wrong"),
        (LOOPS, "right is optimal at s only if γ > 1/3", "exact"),
        (LOOPS, "right is optimal at s only if γ > 2/3", "wrong"),
        (LOOPS, "right is the only optimal action at s iff γ > 1/2", "exact"),
        (LOOPS, "right is the only optimal action at s iff 1/2 < γ ≤ 1", "wrong"),
        (LOOPS, "left is optimal at s if and only if γ in [0, 1/2]", "exact"),
        (LOOPS, "left is optimal at s iff γ ∈ [0, 1/2)", "wrong"),
        (LOOPS, "left is optimal at s iff γ ≤ 1/2 or γ = 1", "exact"),
        (LOOPS, "left is optimal iff γ <= 1/2", "exact"),
        (LOOPS, "A*(s) = {left, right} iff γ = 1/2", "exact"),
        (LOOPS, "pi*_2(s) = right iff γ >= 1/2", "exact"),
        (LOOPS, "V^right(s) > V^left(s) iff γ > 1/2", "exact"),
        (LOOPS, "V^right(s) ≥ V^left(s) iff γ > 1/2", "wrong"),
        (LOOPS, "V^left(s) = 1/((1-γ)(1+γ))", "exact"),
        (LOOPS, "V*(s) = 1/(1-γ^2)", "wrong"),
        (LOOPS, "V*(s) = 1/(1-γ^2) iff γ ≤ 1/2", "exact"),
        (LOOPS, "V*(s) = 2γ/(1-γ^2) for 1/2 ≤ γ ≤ 1", "exact"),
        (LOOPS, "V*(s) ≥ 1", "exact"),
        (LOOPS, "V*(s) > 1 for all γ", "wrong"),
        (LOOPS, "V*(s) < ∞ for all γ", "wrong"),
        (LOOPS, "V*(s) = -1", "wrong"),
        (LOOPS, "gain = 1", "exact"),
        (LOOPS, "breakpoints = {1/2}", "exact"),
        (LOOPS, "breakpoints = {}", "wrong"),
        (LOOPS, "breakpoints = {1/2, 0.5}", "wrong"),
        (LOOPS.subs(gamma="0.9"), "right is optimal at s iff γ ≥ 1/2", "exact"),
        (LOOPS.subs(gamma="0.9"), "V*(s) = 2γ/(1-γ^2)", "exact"),
        (LOOPS.subs(gamma="0.9"), "V*(s) = 1/(1-γ^2)", "wrong"),
        (LOOPS.subs(gamma="0.9"), "V*(s) = 2γ/(1-γ^2) for all γ", "wrong"),
        (WAIT, "later is optimal at s iff γ ≥ √10/10", "exact"),
        (WAIT, "later is optimal at s iff γ ≥ 0.1^(1/2)", "exact"),
        (WAIT, "later is optimal at s iff γ > 1/sqrt(10)", "wrong"),
        (WAIT, "later is optimal at s iff γ > 0.316", "rounded"),
        (WAIT, "later is optimal at s iff γ ≥ 0.317", "wrong"),
        (WAIT, "later is optimal at s for γ ≥ 0.316", "wrong"),
        (WAIT, "later is optimal at s for γ ≥ ~0.316", "rounded"),
        (WAIT, "later is optimal at s for γ ≥ 0.317", "exact"),
        (WAIT, "now is optimal at s iff γ ≤ 0.32", "rounded"),
        (WAIT, "V*(s) = 1 at γ = √10/10", "exact"),
        (WAIT, "Q*(s, now) = Q*(s, later) iff γ ≈ 0.316", "rounded"),
        (WAIT, "V_3(s) = 10γ² iff γ ≥ √10/10", "exact"),
        (WAIT, "threshold = 0.3162", "rounded"),
        (WAIT, "threshold = 1/3", "wrong"),
        (RETRY, "V(s) = 1 for p > 0", "exact"),
        (RETRY, "V(s) = 1 for all p", "wrong"),
        (RETRY, "V(s) = 0 iff p = 0", "exact"),
        (RETRY, "steps(s) = 1/p", "exact"),
        (GRID, "breakpoint(r) = -0.0850", "rounded"),
        (GRID, "breakpoint(r) = -0.4278", "wrong"),
        (GRID, "breakpoints = {-1.6497, -1.5643} for r < -1", "rounded"),
        (GRID, "breakpoints(r) = {-1.6497} for r < -1", "wrong"),
        (GRID, "down is optimal at (4,1) iff r > -0.0221 given r < 0", "rounded"),
    ],
)
def test_claims_over_a_range(mdp, claim, status):
    assert em.check(mdp, claim).status == status


@pytest.mark.parametrize(
    ("mdp", "claim", "cause"),
    [
        (LOOPS, "V*(s) = 3", "depends on γ"),
        (LOOPS, "pi*(s) = left", "holds for 0 ≤ γ ≤ 1/2"),
        (RETRY, "V(s) = 1", "depends on p"),
        (WAIT, "later is optimal at s iff √10/10 ≤ γ < 1", "also holds at γ = 1"),
        (WAIT, "now is optimal at s for γ > 2", "covers no γ"),
        (em.load("recycling-robot"), "V^wait(high) > 0", "depends on α"),
    ],
)
def test_refusals(mdp, claim, cause):
    with pytest.raises(em.ClaimError, match=cause):
        em.check(mdp, claim)


def test_a_wrong_range_gets_the_right_one_and_a_point():
    verdict = em.check(WAIT, "now is optimal at s iff γ ≤ 1/2")
    assert verdict.exact == sympy.Interval(0, sympy.sqrt(10) / 10)
    assert "At γ = 2/5 it fails. The action later is better by 0.6" in verdict.reason


def test_a_formula_is_not_sampled():
    # The extra term vanishes at every multiple of 1/20.
    extra = "*".join(f"(γ - {k}/20)" for k in range(21))
    verdict = em.check(LOOPS, f"V^left(s) = 1/(1-γ^2) + {extra}")
    assert not verdict
    point = Fraction(verdict.reason.split("At γ = ")[1].split()[0])
    assert (20 * point).denominator > 1


def test_identities_in_several_symbols():
    robot, policies = em.load("recycling-robot"), {"p": {"high": "search", "low": "recharge"}}
    assert em.check(robot, "V^p(high) = r_search/(1 - γα - γ^2(1-α))", policies=policies)
    assert "γ = " in em.check(robot, "V^p(high) = r_search/(1 - γα)", policies=policies).reason
    known = robot.subs(gamma="0.9", alpha="0.5", beta="0.1", r_search=2, r_wait=0)
    assert em.check(known, "V*(high) = r_search/(1 - γα - γ^2(1-α))")


def test_a_symbol_in_the_policy():
    policies = {"mix": {"s": {"now": "p", "later": "1 - p"}}}
    claims = ["V^mix(s) = 10 - 9p", "V^mix(s) = 5.5 at p = 1/2", "V^mix(s) > 5 iff p < 5/9", "mix is optimal iff p = 0"]
    assert em.check(WAIT.subs(gamma=1), claims, policies=policies).status == "exact"


@settings(max_examples=25)
@given(models(states=3), RANDOMS)
def test_ranges_agree_with_brute_force(mdp, rng):
    policy, state = some_policy(mdp, rng), rng.choice(mdp.nonterminal)
    claims = "p is optimal", f"{policy[state]} is optimal at {state}", f"V^p({state}) < 1/2", f"V*({state}) >= 1"
    sets = [em.check(mdp, f"{claim} for 0 ≤ γ ≤ 1", policies={"p": policy}) for claim in claims]
    for gamma in Fraction(0), Fraction(1, 3), Fraction(1, 2), Fraction(2, 3), Fraction(9, 10), Fraction(1):
        here = mdp.subs(gamma=gamma)
        (values, actions), own = naive.brute_force(here), naive.values(here, policy)
        truths = own == values, policy[state] in actions[state], own[state] < Fraction(1, 2), values[state] >= 1
        assert [any(gamma in span for span in verdict.truth) for verdict in sets] == list(map(bool, truths))
    assert all(bool(verdict) == (verdict.exact == sympy.Interval(0, 1)) for verdict in sets)
