"""Questions that follow one symbol through its range: a model, the Python, and the command's words."""

from fractions import Fraction
from functools import partial

import exactmdp as em


def bernoulli_arm(pulls):
    """An arm with a Beta(a, b) belief that stops learning after some pulls. Retiring pays M, which gives its index."""
    rows = []
    for a in range(1, pulls + 2):
        for b in range(1, pulls + 3 - a):
            mean, learns = Fraction(a, a + b), a + b < pulls + 2
            rows += [
                ((a, b), "play", (a + learns, b), mean, 1),
                ((a, b), "play", (a, b + learns), 1 - mean, 0),
                ((a, b), "retire", "end", 1, "M"),
            ]
    return em.MDP(rows, terminal=["end"], discount="9/10")


def _stages(count):
    return (
        f"plan = em.finite_horizon(mdp.subs(gamma='gamma'), {count}); "
        "[(stage.values.exact(s), plan.actions_by_range(t, s)) for t, stage in enumerate(plan.stages) "
        "for s in mdp.nonterminal]"
    )


_ARM, _GAMBLER, _WORLD = partial(bernoulli_arm, 18), partial(em.load, "gambler"), partial(em.load, "russell-norvig")
TASKS = {
    "A Gittins index, by `where_optimal` on 191 states": (
        _ARM,
        "em.where_optimal(mdp, state=(1, 1), action='play')",
        "regions --state '(1, 1)' --action play",
    ),
    "The gambler's regions in p": (_GAMBLER, "em.regions(mdp, 'p')", "regions --parameter p"),
    "The 4×3 world, 10 stages in γ": (_WORLD, _stages(10), "horizon 10 --discount gamma"),
    "The gambler, 5 stages in γ": (_GAMBLER, _stages(5), "horizon 5 --discount gamma"),
}
