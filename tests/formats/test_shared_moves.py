"""Long rows of doubles are read once each, and give the very model that their entries would give one by one."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest

import exactmdp as em
from exactmdp.arithmetic.rational import from_float
from exactmdp.model.table import ScaledWeights

SIZE = 20


def arrays(seed):
    rng = np.random.default_rng(seed)
    moves = rng.random((30, SIZE)) ** 12
    moves[0] = 1
    moves /= moves.sum(axis=1, keepdims=True)
    P, R = moves[rng.integers(len(moves), size=(4, SIZE))], rng.random((SIZE, 4))
    P[3], R[:, 3] = P[0], R[:, 0]  # a tie
    P[2, 0] = np.eye(SIZE)[1]  # a short row beside long ones
    return P, R


@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_the_model_and_its_answers_are_those_of_plain_rows(seed, rescale):
    P, R = arrays(seed)
    shared = em.from_arrays(P, R, 0.9, rescale=rescale)
    rows = [(s, a, t, P[a, s, t], R[s, a]) for s in range(SIZE) for a in range(4) for t in range(SIZE) if P[a, s, t]]
    plain = em.MDP(rows, discount=0.9, rescale=rescale)
    assert any(isinstance(choice.weights, ScaledWeights) for choice in shared.table.choices[1])
    assert (shared.transitions, shared.adjustment) == (plain.transitions, plain.adjustment)
    assert em.value_iteration(shared, 2).values == em.value_iteration(plain, 2).values
    assert em.average_reward(shared).gain == em.average_reward(plain).gain
    best = em.solve(shared)
    for s in range(SIZE):
        q = [
            sum(x.probability * (x.reward + plain.discount * best.values[x.next]) for x in plain.outcomes(s, a))
            for a in range(4)
        ]
        assert best.values[s] == max(q)
        assert best.optimal_actions[s] == tuple(a for a in range(4) if q[a] == max(q))


def test_a_long_row_that_is_no_distribution_is_refused():
    P, R = arrays(0)
    P[1, 2] *= 0.99
    with pytest.raises(em.ModelError, match=r"'?1'? in '?2'? sum to"):
        em.from_arrays(P, R, 0.9)


def test_the_first_digits_never_rule_out_an_action_that_wins_in_the_last():
    tiny, long = Fraction(1, 10**3000), Fraction(1, 3**3000)
    rows = [("s", "a", "t", 1, 1), ("s", "b", "t", 1, 1 + tiny), ("s", "c", "t", 1, 1 + tiny), ("s", "d", "t", 1, 0)]
    rows += [("t", "go", "s", long, 1), ("t", "go", "t", 1 - long, 0)]
    assert em.solve(em.MDP(rows, discount="1/2")).optimal_actions["s"] == ("b", "c")


def test_a_double_is_a_simple_fraction_exactly_when_one_is_near():
    rng = random.Random(0)
    near = [rng.randint(1, q) / q + rng.randint(-9, 9) * 2.0**-53 for q in (rng.randint(2, 10**6) for _ in range(3000))]
    for number in near + [rng.random() ** 9 for _ in range(3000)]:
        simple = Fraction(number).limit_denominator(10**6)
        is_near = simple and abs(simple - Fraction(number)) <= max(1, Fraction(number)) / 2**51
        is_long = len(str(number).partition("e")[0].replace(".", "").strip("0")) > 12
        assert from_float(number) == (simple if is_near and is_long else Fraction(str(number)))


@pytest.mark.parametrize(("moves", "discount"), [(1, "9/10"), (7, "9/10"), (55, "1/3"), (7, 1)])
def test_states_that_share_their_probabilities_satisfy_their_equations(moves, discount):
    rng = random.Random(moves)
    weights = [[rng.randint(1, 9) for _ in range(71)] for _ in range(moves)]
    rewards = [Fraction(rng.randint(-9, 9), rng.randint(1, 5)) for _ in range(70)]
    shares = [[Fraction(weight, sum(row)) for weight in row] for row in weights]
    rows = [(s, "go", t, shares[s % moves][t], rewards[s]) for s in range(70) for t in range(71)]
    values = em.evaluate(em.MDP(rows, {70: "2/7"}, discount=discount)).values
    for s in range(70):
        assert values[s] == rewards[s] + Fraction(discount) * sum(shares[s % moves][t] * values[t] for t in range(71))


@pytest.mark.parametrize("options", [{"in_place": True}, {"policy": "uniform"}, {}])
@pytest.mark.parametrize("discount", ["9/10", 1, "gamma"])
def test_sweeps_that_sum_each_move_once_are_those_of_plain_rows(discount, options):
    shared = em.load("car-rental", constants={"cars": 2}).subs(gamma=discount)
    plain = shared.replace()
    assert [type(mdp.table.choices[0][0].weights) for mdp in (shared, plain)] == [ScaledWeights, tuple]
    ours, theirs = (em.value_iteration(mdp, 3, **options) for mdp in (shared, plain))
    for one, other in zip(ours.steps[1:], theirs.steps[1:], strict=True):
        for state in shared.states:
            assert one.values.exact(state) == other.values.exact(state)
            assert all(one.q[state].exact(a) == other.q[state].exact(a) for a in shared.actions(state))


def test_moves_with_many_targets_are_summed_by_flint_and_still_pickle():
    mdp = em.load("car-rental", constants={"cars": 10, "most_moved": 1})
    first, second = (step.values for step in em.value_iteration(mdp, 2).steps[1:])
    for state in "(0,0)", "(4,9)":
        rows = [mdp.outcomes(state, action) for action in mdp.actions(state)]
        assert second[state] == max(
            sum(x.probability * (x.reward + mdp.discount * first[x.next]) for x in r) for r in rows
        )
    assert em.value_iteration(pickle.loads(pickle.dumps(mdp)), 2).values == second
