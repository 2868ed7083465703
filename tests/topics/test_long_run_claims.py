"""Claims and marks for the figures of the horizon and the long run. The right values were worked out by hand."""

import csv
import random
from fractions import Fraction

import naive
import pytest
from generated import small_model, some_policy

import exactmdp as em

# From s, left reaches the loop a, b (gain 2) with probability 2/3, and else the loop c (gain 1).
FORK = em.MDP(
    [
        ("s", "left", "a", "1/2", 0),
        ("s", "left", "s", "1/4", 0),
        ("s", "left", "c", "1/4", 0),
        ("s", "right", "c", 1, 9),
        ("a", "go", "b", 1, 3),
        ("b", "go", "a", 1, 1),
        ("c", "go", "c", 1, 1),
    ],
    discount="1/2",
    start="s",
)
RACING = em.load("racing")
HURRY = em.MDP([("s", "later", "t", 1, 0), ("s", "now", "end", 1, 1), ("t", "go", "end", 1, 1)], ["end"], "max", 1)
LEFT = "^{s=left}"

# A model, a question, its answer, a wrong answer, and a part of the reason for that.
FIGURES = [
    (RACING, "V*(cool) for horizon 2", "11/4", "3", "backup"),
    (RACING, "Q*(warm, slow) for horizon 2", "7/4", "3", "backup"),
    (FORK, "gain(s)", "5/3", "2", "reward + next bias - bias"),
    (FORK, "bias(s)", "-17/9", "1", "reward + next bias - gain"),
    (FORK, "relative(a, b)", "1", "2", "h(a) - h(b) = 0.5 - (-0.5)"),
    (FORK, "Qbias(s, right)", "22/3", "9", "9 - (5/3) + 0"),
    (FORK, "avgaction(s)", "left", "right", "G(s, right) = 1"),
    (HURRY, "blackwell(s)", "now", "later", "Q₁(s, later) = 0 - 1 = -1"),
    (FORK, "coefficient_1(a)", "1/4", "1", "c₁(a) = (-0.25) - (-0.5)"),
    (HURRY, "coefficient_1^{s=later}(s)", "-1", "0", "c₁(s) = 0 - 1"),
    (FORK, f"stationary{LEFT}(a)", "1/3", "1/2", "(2/3)·0.5"),
    (FORK, f"stationary{LEFT}(a) with start = b", "1/2", "1/3", "its class"),
    (FORK, f"occupancy{LEFT}(s)", "8/7", "4/3", "x(s) = 1 + 0.125·(8/7)"),
    (RACING, "steps^fast(cool)", "3", "2", "T(cool) = 1 + 0.5·3 + 0.5·1"),
    (FORK, f"absorption{LEFT}(s, b)", "2/3", "1/2", "f(s) = 0.5 + 0.25·(2/3)"),
    (FORK, f"absorbed{LEFT}(c)", "1/3", "1/4", "f(s) = 0.25 + 0.25·(1/3)"),
    (FORK, f"period{LEFT}(b)", "2", "1", "multiples of 2"),
    (FORK, f"distribution_2{LEFT}(a)", "1/8", "1/2", "P₂(a) = 0.5·0.25"),
    (FORK, f"return_2{LEFT}", "7/8", "7/4", "0 + 0.5·1.75"),
    (RACING, "prob(cool) with plan = fast, slow", "3/4", "1/2", "P₂(cool) = 0.5 + 0.5·0.5"),
    (RACING, "prob_1(cool) with plan = fast, slow", "1/2", "3/4", "P₁(cool)"),
    (RACING, "return with plan = fast, slow", "5/2", "3", "2 + 0.5·1"),
    (FORK, "lpvalue", "5", "20", "0.25·10"),
    (FORK, "primal(s)", "10", "9", "right is tight: v(s) = 9 + 0.5·2"),
    (FORK, "dual(c, go)", "3/4", "1/2", "x(c, go) = 0.25 + 0.5·0.25 + 0.5·0.75"),
    (FORK, "dual(s, left)", "0", "1/4", "the slack 22/3"),
    (FORK, "slack(s, left)", "22/3", "0", "0.875·v(s)"),
]


def claim(question, answer):
    for word in " with ", " for ":
        name, found, clause = question.partition(word)
        if found:
            return f"{name} = {answer}{word}{clause}"
    return f"{question} = {answer}"


def verdict(mdp, text):
    return em.check(mdp, text.split("\n"))[-1]


@pytest.mark.parametrize(("mdp", "question", "right", "wrong", "reason"), FIGURES, ids=[row[1] for row in FIGURES])
def test_each_figure_is_checked_and_graded(tmp_path, mdp, question, right, wrong, reason):
    assert verdict(mdp, claim(question, right)).status == "exact"
    refuted = verdict(mdp, claim(question, wrong))
    assert refuted.status == "wrong" and reason in refuted.reason
    heading = f"{question} = ?" if question.isalpha() else question  # a bare word may head any column
    with open(tmp_path / "answers.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["name", heading], ["Ada", right], ["Bo", wrong]])
    first, second = (student.marks[0].status for student in em.grade(mdp, tmp_path / "answers.csv").students)
    assert first == "exact" and second in ("wrong", "review")


def test_the_plan_of_russell_and_norvig():
    text = "plan: up, up, right, right, right\nprobability(4,3) = 0.32776"
    assert verdict(em.load("russell-norvig"), text).status == "exact"


@pytest.mark.parametrize("seed", range(15))
def test_random_models_against_a_discount_near_one(seed):
    mdp = small_model(seed)
    optimum, discount = naive.near_one(mdp), 1 - naive.EPSILON
    for state in mdp.nonterminal:
        for action in mdp.actions(state):
            is_best = naive.q_value(mdp, optimum, state, action, discount) == optimum[state]
            assert verdict(mdp, f"blackwell({state}) = {action}").status == ("exact" if is_best else "wrong")
    policy = some_policy(mdp, random.Random(seed))
    marks = "^{" + ", ".join(f"{state}={action}" for state, action in policy.items()) + "}"
    for state, value in naive.discounted_values(mdp, policy, discount).items():
        gain, bias = naive.gain_and_bias(value)
        term = Fraction((value - gain / naive.EPSILON - bias) / naive.EPSILON).limit_denominator(10**15)
        assert verdict(mdp, f"coefficient_1{marks}({state}) = {term}").status == "exact"


@pytest.mark.parametrize("seed", range(25))
def test_every_wrong_figure_has_a_reason(seed):
    mdp = small_model(seed, ["1/2", "1"])
    names = ["gain(S)", "bias(S)", "relative(S, s0)", "coefficient_0(S)", "coefficient_2(S)", "return_2^uniform"]
    names += [f"{name}^uniform(S)" for name in ("stationary", "occupancy", "steps", "distribution_2")]
    claims = [f"{name.replace('S', state)} = 12345" for name in names for state in mdp.states]
    for found in em.check(mdp, ["start: s0", *claims]):
        assert found.status == "wrong" and found.reason.count(".") >= 2, found


def test_formulas_in_a_symbol():
    ruin = em.MDP(
        [(k, "bet", k + step, p, 1) for k in (1, 2) for step, p in ((1, "p"), (-1, "1 - p"))], [0, 3], "max", 1
    )
    assert verdict(ruin, "absorption(1, 3) = p^2/(1 - p + p^2)").status == "exact"
    assert verdict(ruin, "absorption(1, 3) = p^2").status == "wrong"
    assert verdict(ruin, "start: 1\nprob_2(3) = p^2").status == "exact"
    assert verdict(RACING, "return_2^slow = 1 + γ for all γ").status == "exact"


@pytest.mark.parametrize(
    ("mdp", "text", "slip"),
    [
        (FORK, "bias(a) = 1\nbias(b) = 0", "relative-values"),
        (FORK, "coefficient_0(a) = 1/2\ncoefficient_1(a) = -1/4", "opposite-powers"),
        (em.load("forest"), "stationary^wait = [1/3, 1/3, 1/3]", "balance-transposed"),
        (RACING, "steps^fast(cool) = 4\nsteps^fast(warm) = 2", "off-by-one"),
        (RACING, "occupancy^fast(cool) = 2/3\noccupancy^fast(warm) = 1/6", "visits-normalised"),
        (RACING, "prob_2^fast(cool) = 1/8\nprob_2^fast(overheated) = 3/4", "off-by-one"),
        (RACING, "return = 3 with plan = fast, slow", "discount-dropped"),
        (FORK, "lpvalue = 20\ndual(c, go) = 3", "weights-of-one"),
        (FORK, "dual(s, right) = 1/8\ndual(c, go) = 3/8", "visits-normalised"),
    ],
)
def test_usual_slips(mdp, text, slip):
    assert slip in verdict(mdp, text).diagnosis.names


@pytest.mark.parametrize(
    ("mdp", "text", "message"),
    [
        (FORK, f"period{LEFT}(s) = 1", "transient"),
        (FORK, "coefficient(a) = 1", "needs an index"),
        (FORK, f"avgaction{LEFT}(s) = left", "best policy"),
        (RACING, "primal(overheated) = 0", "terminal"),
        (RACING, "return^slow = 1", "a plan, or a number of steps"),
        (RACING, "prob_3(cool) = 1 with plan = fast, slow", "only 2"),
        (em.MDP([("s", "a", "s", 1, 1), ("s", "b", "s", 1, 1)], discount="1/2"), "dual(s, b) = 2", "actions tie"),
    ],
)
def test_a_figure_that_does_not_exist_gets_no_verdict(mdp, text, message):
    with pytest.raises(em.ExactMDPError, match=message):
        em.check(mdp, text)


@pytest.mark.parametrize("word", ["lpvalue", "period", "prob", "slack"])
def test_a_symbol_of_the_model_keeps_its_meaning(word):
    mdp = em.MDP([("s", "go", "s", 1, word)], discount="1/2").subs({word: 3})
    assert verdict(mdp, f"V*(s) = 2*{word}").status == "exact"
    assert verdict(mdp, f"V*(s) = {word}(1 + 1)").status == "exact"
