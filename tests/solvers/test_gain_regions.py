"""Where every policy ends, the quick walk under the average criterion agrees with the general one."""

import random

import pytest

import exactmdp as em
from exactmdp.solvers.operations import gain_regions as module


def ending_model(seed):
    rng, rows = random.Random(seed), []
    share, rewards = rng.choice([("p", [0, 0, 1, -1]), ("1/3", [0, 1, "p", "-p", "p^2"])])
    for state in range(3):
        for action in "xyz":
            onward, anywhere = rng.randint(state + 1, 4), rng.randint(0, 4)
            rows.append((state, action, onward, share, rng.choice(rewards)))
            rows.append((state, action, anywhere, f"1 - {share}", "p" if state == 0 else rng.choice(rewards)))
    return em.MDP(rows, {3: 0, 4: 1}, discount=1)


def described(found):
    states = found.mdp.states
    return [(c.span, [*c.best], [(c.gain.exact(s), str(c.bias[s])) for s in states]) for c in found.cells]


@pytest.mark.parametrize("seed", range(25))
def test_both_walks_give_the_same_pieces(seed, monkeypatch):
    mdp, general = ending_model(seed), module._any_cells
    monkeypatch.setattr(module, "_any_cells", None)
    quick = module.gain_regions(mdp)
    monkeypatch.setattr(module, "_ending_cells", general)
    assert described(quick) == described(module.gain_regions(mdp))
