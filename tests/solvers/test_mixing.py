"""A policy's chain, mixed in whole numbers, against sums of fractions."""

from collections import Counter
from fractions import Fraction

import pytest

import exactmdp as em
from exactmdp.model.policy import read_policy


@pytest.mark.parametrize("name", ["racing", "taxicab", "grid-4x3", "maintenance", "gambler"])
def test_the_chain_has_the_mean_of_the_actions_rows(name):
    mdp = em.load(name)
    mixtures = read_policy(mdp, "uniform")
    chain = mdp.table.under(mixtures)
    for state, mixture in enumerate(mixtures):
        chances, reward = Counter(), Fraction()
        for action, share in mixture:
            for target, p, r in mdp.structure.rows[state][action]:
                chances[target] += share * p
                reward += share * p * r * mdp.table.sense
        assert {t: (p, r) for t, p, r in chain.rows(state, 0)} == {t: (p, reward) for t, p in chances.items() if p}
