"""`paying` is a quick way to what `replace` gives."""

from fractions import Fraction

import pytest

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar

ROWS = [
    ("a", "go", "b", "1/3", 2),
    ("a", "go", "end", "2/3", "1/2"),
    ("a", "stay", "a", 1, 1),
    ("b", "go", "a", 1, "r"),
]
SYMBOLIC = em.MDP(ROWS, terminal={"end": 5}, start="a")
MODELS = [SYMBOLIC, SYMBOLIC.subs(r=3), SYMBOLIC.subs(r=3, gamma="9/10"), em.load("russell-norvig").subs(gamma="1/2")]
REWARDS = [None, lambda s, t, r: scalar(r / 7), lambda s, t, r: scalar("c") if s == t else r]


@pytest.mark.parametrize("mdp", MODELS)
@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("changes", [{}, {"objective": "min"}, {"discount": Fraction(1)}])
def test_it_equals_the_model_that_is_built_anew(mdp, reward, changes):
    ends = dict.fromkeys(mdp.exact_terminal, Fraction(-1, 4))
    rows = [(s, a, t, p, reward(s, t, r) if reward else r) for s, a, t, p, r in mdp.exact_transitions()]
    quick, built = mdp.paying(reward, ends, **changes), mdp.replace(transitions=rows, terminal=ends, **changes)
    assert quick == built
    assert (quick.table, quick.given, quick.symbols, quick.grid) == (
        built.table,
        built.given,
        built.symbols,
        built.grid,
    )
    assert quick.subs(gamma="1/5") == built.subs(gamma="1/5")


def test_a_discount_is_still_checked():
    with pytest.raises(em.ModelError, match="discount"):
        MODELS[2].paying(discount=Fraction(2))
