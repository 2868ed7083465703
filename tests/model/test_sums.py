"""Probabilities that miss 1: what is read, what is refused, and what is said."""

import math
import pickle
import random
import re
from fractions import Fraction

import numpy as np
import pytest

import exactmdp as em


def loops(*probabilities, **arguments):
    return em.MDP([("a", "x", "a", p, k) for k, p in enumerate(probabilities)], discount="1/2", **arguments)


def shares(mdp):
    return [row.probability for row in mdp.transitions]


def refusal(*probabilities):
    with pytest.raises(em.ModelError) as caught:
        loops(*probabilities)
    return str(caught.value)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["0.33333333333333337", "0.3333333333333333", "0.33333333333333337"], ["1/3"] * 3),
        (["0.142857142857143"] * 7, ["1/7"] * 7),  # as a spreadsheet writes them
        ([f"{x:.18e}" for x in (0.1, 0.2, 0.7)], ["0.1", "0.2", "0.7"]),  # as np.savetxt does
        ([Fraction(0.1), Fraction(0.2), Fraction(0.7)], ["0.1", "0.2", "0.7"]),
        ([0.9, 0.1, 1 - 0.9 - 0.1], ["0.9", "0.1", "0"]),
        (["1.0000000000000002"], ["1"]),
    ],
)
def test_doubles_are_read_as_the_fractions_that_they_stand_for(written, meant):
    mdp = loops(*written)
    assert shares(mdp) == [Fraction(p) for p in meant]
    assert mdp.adjustment.distributions == 1


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_any_distribution_of_floats_is_read_and_barely_changed(kind):
    rng = np.random.default_rng(1)
    for size in [2, 3, 10, 200] * 10:
        weights = rng.random(size).astype(kind)
        given = weights / weights.sum()
        read = shares(loops(*given))
        assert sum(read) == 1
        assert np.allclose(np.array(read, dtype=float), given, rtol=0, atol=8 * np.finfo(kind).eps)


def test_a_float_and_its_complement_are_read_everywhere():
    rng = random.Random(1)
    for p in [math.exp(-1), *(rng.random() for _ in range(50))]:
        split = {0: p, 1: 1 - p}
        chain = em.markov_chain({0: split, 1: {1: 1}}, start=split)
        assert sum(chain.start.values()) == 1 and float(chain.transitions[0].probability) == pytest.approx(p)
        swapped = em.from_functions([0, 1], ["x"], lambda s, a, p=p: [(p, 0), (1 - p, 1)])
        assert swapped.outcomes(0, "x") == tuple(row._replace(action="x") for row in chain.outcomes(0, "go"))
        choice = em.MDP({"s": {0: {"to": "end", "reward": 1}, 1: "end"}}, ["end"], discount=1)
        assert float(em.evaluate(choice, {"s": split}).values["s"]) == pytest.approx(p)
        assert sum(em.chain(chain).distribution(0, split).values()) == 1


def test_a_sum_of_exactly_one_keeps_its_meaning():
    mdp = loops("0.3333333333333333", "0.6666666666666667")
    assert shares(mdp)[0] == Fraction("0.3333333333333333") and mdp.adjustment is None
    assert "rescaled" not in em.as_text(mdp) and "rescaled" not in em.as_data(mdp)["model"]


def test_slips_may_miss_one_by_noise():
    mdp = em.Grid(". 1", slip={"left": math.exp(-1), "right": 1 - math.exp(-1)}).to_mdp()
    assert mdp.subs(gamma=1).adjustment == (1, Fraction(3, 10**17))


def test_a_tiny_probability_is_kept():
    assert shares(loops(1.0, 1e-20))[1] == Fraction(1, 10**20 + 1)


def test_rounding_allows_only_what_it_says():
    assert shares(loops(*["0.333333"] * 3, rounding="1e-6")) == [Fraction(1, 3)] * 3
    with pytest.raises(em.ModelError, match="sum to"):
        loops(*["0.33333"] * 3, rounding="1e-6")
    with pytest.raises(em.ModelError, match="rounding"):
        loops(1, rounding=-1)


def test_rescale_covers_the_start():
    mdp = em.markov_chain({0: 1, 1: 0}, start={0: 1, 1: 3}, rescale=True)
    assert mdp.start == {0: Fraction(1, 4), 1: Fraction(3, 4)}


def test_output_says_so_whatever_is_done_to_the_model():
    mdp = loops(*["0.3333333333333333"] * 3)
    changed = [mdp.subs(gamma=0.9), mdp.replace(name="n"), em.shift_rewards(mdp, 1), pickle.loads(pickle.dumps(mdp))]
    for model in [mdp, *changed]:
        assert "1 distribution missed 1 by up to 1e-16" in " ".join(em.as_text(em.solve(model)).split())
        assert em.as_data(em.solve(model))["model"]["rescaled"] == {
            "distributions": "1",
            "largest_miss": f"1/{10**16}",
        }


def test_output_says_so_for_a_policy_and_not_for_its_model():
    racing = em.load("racing")
    policy = {"cool": {"slow": math.exp(-1), "fast": 1 - math.exp(-1)}, "warm": "slow"}
    for result in em.evaluate(racing, policy), em.value_iteration(racing, 2, policy=policy), em.chain(racing, policy):
        assert em.as_data(result)["model"]["rescaled"]["distributions"] == "1"
    assert racing.adjustment is None


@pytest.mark.parametrize(
    ("written", "ending"),
    [
        (["0.333", "0.666"], "not 1. Did you mean 1/3 for 0.333, 2/3 for 0.666?"),
        (["0.5", "0.167", "0.167", "0.167"], "Did you mean 1/6 for 0.167?"),
        (["0.330"] * 3, "99/100, not 1."),
        (["0.3"] * 3, "9/10, not 1."),
        (["0.367879", "0.632120"], "divides them by their sum."),
        (["0.5", "0.49995"], "not 1."),
        (["0.9689123456789", "0.0310876543"], "sum to 2.11e-11 less than 1."),
        (["1/2", Fraction(1, 2) + Fraction(1, 10**40)], "divides them by their sum."),
        (["1/2", Fraction(1, 2) - Fraction(1, 3**200)], "sum to about 3.764862e-96 less than 1."),
    ],
)
def test_what_is_refused_and_what_is_advised(written, ending):
    assert refusal(*written).endswith(ending)


def test_no_hint_contradicts_a_digit():
    rng = random.Random(2)
    hints = []
    for _ in range(1500):
        places, top = rng.randint(2, 4), rng.randint(1, 6) / rng.choice([7, 9, 11, 13])
        texts = [f"{p + rng.uniform(-2, 2) / 10**places:.{places}f}" for p in (top, 1 - top)]
        if sum(map(Fraction, texts)) != 1:
            hints += [(*pair, places) for pair in re.findall(r"(\d+/\d+) for (0\.\d+)", refusal(*texts))]
    assert len(hints) > 20
    assert all(abs(Fraction(meant) - Fraction(typed)) < Fraction(1, 10**places) for meant, typed, places in hints)


def test_a_long_fraction_in_a_message_keeps_its_size():
    with pytest.raises(em.ModelError, match=r"discount is 1 \+ about 3.764862e-96;"):
        em.MDP([(0, 0, 0, 1, 0)], discount=1 + Fraction(1, 3**200))
    assert "about -0.666667, which" in refusal(Fraction(1, 3**200) - Fraction(2, 3), 1)
