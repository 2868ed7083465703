from fractions import Fraction

import naive
import pytest
import sympy
from generated import RANDOMS, models, some_policy
from hypothesis import given, settings

import exactmdp as em

RACING = em.load("racing")
LAZY = {"lazy": {"cool": "slow", "warm": "slow"}}
# Each state may pass to the other for nothing, or leave for 1.
PASSING = em.MDP(
    [(s, "pass", t, 1, 0) for s, t in ("ab", "ba")] + [(s, "leave", "end", 1, 1) for s in "ab"], ["end"], discount=1
)


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "claim",
    lines(r"""
    V*(cool) = 3.5
    v_*(cool) = 7/2
    U(cool) == 3.5
    J^*[COOL] is 3.5.
    3.5 = V⋆( cool )
    $V^{*}(\text{cool}) = \frac{7}{2}$
    V*(overheated) = 0
    q*(cool, slow) = 11/4
    Q[cool][slow] = 2.75
    A*(cool, slow) = -3/4
    V_0(cool) = 0
    V₂(cool) = 2.75
    V^(2)(cool) = 2.75
    Q_2(warm, slow) = 1.75
    V_1(warm) = 1.5 in place
    V*(cool) = 2.75 for horizon 2
    V*(cool) = 5 with 3 steps left at γ = 1
    V^slow(cool) = 2
    V^slow_2(cool) = 1.5
    V_2^slow(cool) = 1.5
    V^{cool=fast, warm=slow}(cool) = 3.5
    V^uniform(warm) = -30/7 + V^uniform(warm) + 30/7
    V^slow(cool) = 1/(1-γ)
    V*(cool) = (4 - gamma)/(2(1 - gamma))
    Q*(cool, slow) = 1 + γ·3.5 at γ = 1/2
    V*(cool) = 2 + γ(V*(cool) + V*(warm))/2
    V*(cool) = ∞ at γ = 1
    V^slow(cool) = 1/(1-γ) at γ = 1
    V*(cool) > 1e100 at discount = 1
    V*(cool) = V*(warm) at γ = 1
    3 < V*(cool) <= 3.5
    Q*(cool, fast) > Q*(cool, slow)
    π*(cool) = fast
    pi*(cool) ≠ slow
    A*(cool) = {fast}
    pi*_1(warm) = slow
    greedy^slow(cool) = fast
    greedy_0(warm) = slow
    fast is the only optimal action in cool
    fast is not optimal at warm
    pi* = {cool: fast, warm: slow}
    {cool: fast, warm: slow} is optimal
    slow is not optimal
    gain = 3/2
    gain^slow(warm) = 1
    bias(cool) = 1/2
    h(cool) - h(warm) = 1
    stationary^slow(cool) = 1
    steps^fast(cool) = 3
    occupancy^slow(cool) = 2
    """),
)
def test_true_claims(claim):
    verdict = em.check(RACING, claim)
    assert verdict
    assert verdict.status == "exact"


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("V*(cool) = 3.4", "is 7/2 = 3.5. The backup by fast is 0.5·[2 + 0.5·3.5] + 0.5·[2 + 0.5·2.5]."),
        ("V_1(warm) = 1 in place", "0.5·[1 + 0.5·2] + 0.5·[1 + 0.5·0]"),
        ("Q*(warm, fast) = 10", "The backup is -10 + 0.5·0."),
        ("V*(overheated) = -10", "terminal"),
        ("pi*(cool) = slow", "fast is better by 0.75"),
        ("pi*(cool) = slow or fast", "fast is better by 0.75"),
        ("pi* = slow", "In cool its value is 2, and V* is 7/2"),
        ("fast is not optimal at cool", "No action is better than fast"),
        ("V*(cool) = 1000 at γ = 1", "the loop through cool and warm adds 1.5 a step"),
        ("V*(cool) = -∞ at γ = 1", "is ∞"),
        ("V*(cool) > V*(warm) at γ = 1", "V*(warm) is ∞"),
        ("V^slow(cool) = 2/(1-γ)", "At γ = 1/2 it fails"),
        ("gain = 1", "gain is 3/2"),
        ("3 < V*(cool) < 3.5", "7/2"),
    ],
)
def test_wrong_claims(claim, reason):
    verdict = em.check(RACING, claim)
    assert not verdict
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("V*(col) = 1", "Did you mean 'cool'"),
        ("Q*(cool, fats) = 1", "Did you mean 'fast'"),
        ("V^lasy(cool) = 1", "Did you mean 'lazy'"),
        ("V(cool) = 3.5", "may be the optimal one or a policy's"),
        ("pi_1(cool) = fast", "no earlier policy"),
        ("V_1(cool) = 2 for horizon 3", "steps taken or steps left"),
        ("V^lazy(cool) = 4γ", "not as a formula"),
        ("V*(cool) = x", "no symbol 'x'"),
        ("V*(cool) = 3.5 at r = 1", "no symbol 'r'"),
        ("V*(cool) = 3.5 at γ = 2", "from 0 to 1"),
        ("V*(cool) - V*(warm) = 1 at γ = 1", "infinite"),
        ("V*(cool) ≈ V*(warm)", "≈ needs a number"),
        ("slow or fast is optimal at cool", "'or' may mean"),
        ("pi*(overheated) = slow", "terminal"),
        ("pi = {cool: fast, warm: slow}", "to define one"),
        ("V* = [1, 2, 3, 4]", "4 entries for 3 states"),
        ("V_99999999(cool) = 1", "limit"),
        ("V*(cool) = 3.5, V*(warm) = 2.5", "one claim a line"),
        ("- V*(cool) = -3.5", "a minus or a bullet"),
        ("1 + 1 = 2", "no quantity"),
        ("V*(cool)", "nothing is claimed"),
        ("", "no claim"),
        ([], "no claim"),
        (3.5, "a claim is text"),
    ],
)
def test_refusals(claim, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.check(RACING, claim, policies=LAZY)


def test_several_claims_are_true_only_if_all_are():
    verdicts = em.check(RACING, ["V*(cool) = 3.5", "V*(warm) ≈ 3", "V^lazy(cool) = 3"], policies=LAZY)
    assert not verdicts
    assert [verdict.status for verdict in verdicts] == ["exact", "rounded", "wrong"]
    assert verdicts.wrong[0].exact == Fraction(2)
    assert type(verdicts[0].exact) is Fraction
    assert em.check(RACING, {"V*(cool)": 3.5, "V*(warm)": Fraction(5, 2), "pi*(cool)": "fast"})
    assert not em.check(RACING, "V* = {cool: 3.5, warm: 2.4}")
    assert em.check(RACING, "V*(cool) = 1 at γ = 1").exact == sympy.oo


def test_costs_are_minimised():
    costs = RACING.replace(objective="min")
    assert em.check(costs, ["J*(warm) = -10", "mu*(warm) = fast", "J*(cool) = -2/3", "pi*_1(cool) = slow"])
    assert "fast is better" in em.check(costs, "pi*(warm) = slow").reason


def test_any_tied_action_is_right_but_a_set_must_have_them_all():
    tied = em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], ["end"], discount="3/5")
    assert em.check(tied, ["pi*(s) = stay", "pi*(s) = leave", "pi*(s) = {leave, stay}", "pi* = uniform"])
    assert "tie with leave" in em.check(tied, "A*(s) = {stay}").reason


def test_at_one_a_whole_policy_is_judged_by_its_value():
    assert em.check(PASSING, ["pass is optimal at a", "pass is optimal at b", "pi* = {a: pass, b: leave}"])
    assert "together" in em.check(PASSING, "pi* = {a: pass, b: pass}").reason
    separately = em.check(PASSING, ["pi*(a) = pass", "pi*(b) = pass"])
    assert [verdict.status for verdict in separately] == ["exact", "exact", "wrong"]


def test_at_one_a_tie_in_q_is_not_enough():
    idle = em.MDP([("s", "wait", "s", 1, 0), ("s", "leave", "end", 1, 1)], ["end"], discount=1)
    assert em.check(idle, "Q*(s, wait) = V*(s)")
    assert "ties" in em.check(idle, "pi*(s) = wait").reason


def test_steps_of_policy_iteration_follow_the_ties_that_were_claimed():
    corridor, start = em.load("corridor"), "pi_0 = *=left\n"
    assert em.check(corridor, start + "pi_1 = [left, left, right]\npi_2(2) = right\nV^pi_1(2) = 0\nV^π₂(2) = 0.9")
    assert em.check(corridor, start + "pi_1 = [right, right, right]\nV^pi_1(1) = 0.81")
    assert not em.check(corridor, start + "pi_1(3) = left")
    assert "on a tie" in em.check(corridor, start + "V^pi_1(1) = 0.81").reason


def test_symbols_and_labels_that_look_like_notation():
    rows = [("in", "stay", "in", "2/3", 4), ("in", "stay", "end", "1/3", 4), ("in", "quit", "end", 1, "q")]
    dice = em.MDP(rows, ["end"], discount=1)
    assert em.check(dice, ["q*(in, quit) = q", "V^quit(in) = q*(2 - 1)", "quit is optimal in in iff q ≥ 12"])


def test_a_list_whose_order_is_unclear_is_refused():
    mdp = em.MDP([(1, "go", 0, 1, 5), (2, "go", 1, 1, 1)], [0], discount=1)
    assert em.check(mdp, "V* = [5, 6]")
    with pytest.raises(em.ClaimError, match="Name the states"):
        em.check(mdp, "V* = [0, 5, 6]")


def test_a_raised_number_may_be_an_action():
    mdp = em.MDP([("s", 1, "s", 1, 1), ("s", 2, "s", 1, 2)], discount="1/2")
    assert em.check(mdp, ["V_1(s) = 2", "V^(2)(s) = 3", "V^{*=1}(s) = 2", "pi*(s) = 2.0", "V*(s) is about 4"])
    with pytest.raises(em.ClaimError, match="a sweep or an action"):
        em.check(mdp, "V^1(s) = 2")


def test_a_gain_that_differs_needs_a_state():
    with pytest.raises(em.ClaimError, match="differs"):
        em.check(em.MDP([("a", "go", "a", 1, 1), ("b", "go", "b", 1, 2)]), "gain = 1")


@settings(max_examples=30)
@given(models(discounts=["0", "1/2", "9/10", "1", "1"], states=3), RANDOMS)
def test_verdicts_agree_with_brute_force(mdp, rng):
    values, actions = naive.brute_force(mdp)
    policy = some_policy(mdp, rng)
    own = naive.values(mdp, policy)
    assert bool(em.check(mdp, "p is optimal", policies={"p": policy})) == (own == values)
    for state in mdp.nonterminal:
        assert em.check(mdp, f"V*({state}) = {values[state]}").status == "exact"
        assert bool(em.check(mdp, f"V*({state}) = {own[state]}", diagnose=False)) == (own[state] == values[state])
        assert bool(em.check(mdp, f"V^p({state}) = {values[state]}", policies={"p": policy}, diagnose=False)) == (
            own[state] == values[state]
        )
        assert bool(em.check(mdp, f"pi*({state}) = {policy[state]}")) == (policy[state] in actions[state])
