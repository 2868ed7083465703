"""Late sweeps that are leapt to are those of the plain loop."""

import random
from fractions import Fraction

import pytest

import exactmdp as em
from exactmdp.solvers.leaping import Leap


def plain_sweeps(mdp):
    values, best = dict.fromkeys(mdp.states, Fraction()) | dict(mdp.terminal), max if mdp.objective == "max" else min
    rows = {s: [list(mdp.outcomes(s, a)) for a in mdp.actions(s)] for s in mdp.nonterminal}
    while True:
        yield values
        values = values | {
            s: best(sum(x.probability * (x.reward + mdp.discount * values[x.next]) for x in row) for row in rows[s])
            for s in rows
        }


def small_model(seed):
    rng = random.Random(seed)
    size, shares = rng.randint(2, 4), rng.choice([[1], ["1/2", "1/2"], ["1/3", "2/3"]])
    ends = {size: rng.randint(-2, 2)} if rng.random() < 0.3 else {}
    rows = [
        (s, a, rng.randrange(size + len(ends)), p, reward)
        for s in range(size)
        for a in "xy"
        for reward in [rng.choice([0, 1, 1, 1 + Fraction(1, 10**6)])]
        for p in shares
    ]
    return em.MDP(rows, ends, rng.choice(["max", "min"]), "31/32")


def test_leaps_agree_with_the_plain_loop(monkeypatch):
    kinds, foreseen = set(), Leap._foreseen
    monkeypatch.setattr(Leap, "_foreseen", lambda *given: kinds.add(type(found := foreseen(*given)).__name__) or found)
    for seed in range(40):
        mdp = small_model(seed)
        plain = [values for values, _ in zip(plain_sweeps(mdp), range(421), strict=False)]
        run = em.value_iteration(mdp, 420)
        for k in 420, 300, 301, 257, 419:
            assert dict(run.steps[k].values) == plain[k], seed
        for tolerance in Fraction(1, 10), Fraction(1, 10**4):
            bounds = (31 * max(abs(plain[k][s] - plain[k - 1][s]) for s in mdp.states) for k in range(1, 421))
            first = next((k for k, bound in enumerate(bounds, 1) if bound <= tolerance), None)
            stopped = em.value_iteration(mdp, tolerance=tolerance, max_sweeps=420)
            assert (stopped.sweeps, stopped.stopped) == ((first, "tolerance") if first else (420, "cap")), seed
    assert {"function", "_Powers"} <= kinds


@pytest.mark.parametrize("name", ["gridworld-5x5", "forest"])
def test_a_tolerance_is_met_near_a_discount_of_one(name):
    mdp, tolerance = em.load(name).subs(gamma="0.999"), Fraction(1, 10**6)
    run = em.value_iteration(mdp, tolerance=tolerance)
    assert run.stopped == "tolerance"
    assert run.error() <= run.error_bound <= tolerance < em.value_iteration(mdp, run.sweeps - 1).error_bound
