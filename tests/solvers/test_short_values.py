"""The stage that guesses all the values of a large model at γ = 1, against the solver that it stands before."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from generated import small_model, some_policy

import exactmdp as em
from exactmdp.arithmetic.vector import Vector
from exactmdp.solvers.guess import FlatTable
from exactmdp.solvers.undiscounted import short_values, unending
from exactmdp.solvers.undiscounted.short_values import GroupedValues, confirmed_ties


def everything(mdp, policy):
    best, followed = em.solve(mdp), em.evaluate(mdp, policy)
    one_by_one = [best.values[state] for state in mdp.states]
    tables = best.values, best.q, best.policy, best.optimal_actions, followed.values, followed.q
    return one_by_one, [table.copy() for table in tables], best.oscillating, dict(best.loops)


def was_guessed(result):
    return isinstance(result.optimum.values, GroupedValues)


def agrees_with_the_solver(mdp, monkeypatch):
    """Compare the two routes, and tell whether the guess was accepted."""
    policy = some_policy(mdp, random.Random(0), mixed=True)
    monkeypatch.setattr(unending, "_LARGE", 10**9)
    expected = everything(mdp, policy)
    monkeypatch.setattr(unending, "_LARGE", 1)
    assert everything(mdp, policy) == expected
    return was_guessed(em.solve(mdp))


def copies(mdp, count, seed):
    """Give each state several copies, and send each outcome to any copy of its target."""
    rng = random.Random(seed)
    rows = [
        ((s, k), a, t if t in mdp.terminal else (t, rng.randrange(count)), p, r)
        for k in range(count)
        for s, a, t, p, r in mdp.transitions
    ]
    return em.MDP(rows, mdp.terminal, mdp.objective, 1)


def test_small_models_rich_in_ties_and_loops(monkeypatch):
    assert sum(agrees_with_the_solver(small_model(seed, ["1"], states=6), monkeypatch) for seed in range(300)) > 60


def test_long_values_that_many_states_share(monkeypatch):
    splits = [
        ["1"],
        ["1/2", "1/2"],
        ["1234577/9999991", "8765414/9999991"],
        [Fraction(1, 3**22), 1 - Fraction(1, 3**22)],
    ]
    monkeypatch.setattr(short_values, "_by_rounding", lambda floats: ())
    models = (copies(small_model(seed, ["1"], splits=splits), 3, seed) for seed in range(150))
    assert sum(agrees_with_the_solver(mdp, monkeypatch) for mdp in models) > 30


def test_only_the_optimum_is_confirmed():
    """Every policy is offered with every vector of small values, so each kind of bad guess is among them."""
    accepted = 0
    for seed in range(150):
        mdp = small_model(seed, ["1"], rewards=[0, 0, 0, 1, -1], splits=[["1"], ["1"], ["1/2", "1/2"]], states=2)
        table, truth = mdp.table, list(em.solve(mdp).values.values())
        flat, ends = FlatTable(table, range(len(table.choices))), [int(value) for value in table.terminal]
        for actions in product(*(range(len(choices)) for choices in table.choices)):
            for guess in product(range(-2, 3), repeat=len(actions)):
                values = GroupedValues(np.arange(table.size), Vector([*guess, *ends], 1))
                if confirmed_ties(flat, flat.firsts + actions, values) is not None:
                    policy = {s: mdp.actions(s)[a] for s, a in zip(mdp.nonterminal, actions, strict=True)}
                    assert values.all_for_reading(table.sense) == truth
                    assert list(em.evaluate(mdp, policy).values.values()) == truth
                    accepted += 1
    assert accepted > 50


@pytest.mark.parametrize("tiny", [Fraction(1, 10**30), Fraction(1, 10**400)])
@pytest.mark.parametrize("where", ["terminal", "reward", "better action"])
def test_a_difference_that_floats_cannot_see(where, tiny):
    rows = [(s, "on", "end", 1, 1 + tiny * (where == "reward" and s == 7)) for s in range(1200)]
    rows += [(7, "other", "end", 1, 1 + tiny * (where == "better action"))]
    values = em.solve(em.MDP(rows, {"end": 1 + tiny * (where == "terminal")}, discount=1)).values
    assert (values[7], values[8]) == (2 + tiny, 2 + tiny * (where == "terminal"))


@pytest.mark.parametrize("reward", [2**40, 2**62, -(2**63), 2**64, 10**400])
def test_numbers_past_machine_integers(reward):
    rows = [(s, a, t, "1/2", reward) for s in range(1200) for a in "ab" for t in (s, "end")]
    assert set(em.solve(em.MDP(rows, ["end"], discount=1)).values.values()) == {0, 2 * reward}


def test_a_long_random_walk_is_guessed():
    size = 3000
    rows = [(s, "step", s + d, "1/2", 1) for s in range(1, size) for d in (-1, 1)]
    rows += [(s, "lazy", s + d, "1/3", 1) for s in range(1, size) for d in (-1, 0, 1)]
    best = em.solve(em.MDP(rows, [0, size], "min", 1))
    assert was_guessed(best)
    assert best.values == {s: s * (size - s) for s in range(size + 1)}
    assert set(best.optimal_actions.values()) == {("step",)}


def test_an_error_that_machine_integers_would_wrap_to_zero():
    table = em.MDP([("s", "go", "a", "1/4", 0), ("s", "go", "b", "3/4", 0)], ["a", "b"], discount=1).table
    flat = FlatTable(table, [0])
    assert confirmed_ties(flat, flat.firsts, GroupedValues(np.arange(3), Vector([2**62, 0, 0], 1))) is None
