"""The quick ways along one symbol agree with the general walk, and with plain loops at single points."""

import random
from fractions import Fraction

import naive
import pytest
import sympy
from generated import large_model, small_model, some_policy

import exactmdp as em
from exactmdp.arithmetic.algebraic.spans import Cases, value_text
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.solvers.parametric import regions as walking

PLAIN = [["1"], ["1/2", "1/2"], ["1/3", "2/3"]]
KINDS = {
    "discount": {"discounts": ["gamma"]},
    "reward": {"rewards": [0, 1, -1, 2, "x", "x", "1 - x", "2*x"]},
    "curved reward": {"rewards": [0, 1, 2, "x", "x^2", "(x - 1)^2", "2/(1 + x^2)"]},
    "probability": {"splits": [*PLAIN, ["x", "1 - x"], ["x", "1 - x"], ["x^2", "1 - x^2"]]},
    "odds": {"splits": [*PLAIN, ["x/(1 + x)", "1/(1 + x)"], ["x", "1 - x"]]},
    "everywhere": {"discounts": ["x", "x/2"], "rewards": [0, 1, 2, "x"], "splits": [*PLAIN, ["x", "1 - x"]]},
}


def models(kind, count):
    found = (small_model(seed, **KINDS[kind], states=5) for seed in range(count))
    return [mdp for mdp in found if mdp.symbols]


def ending(seed):
    """An undiscounted model in which every step may end, while 0 < x < 1."""
    rng, rows = random.Random(seed), []
    for state in range(4):
        for action in "abc":
            share, reward = rng.choice(["x", "1 - x", "1/2", "x^2"]), rng.choice([0, 0, 1, -1])
            rows += [(state, action, "end", share, reward), (state, action, rng.randrange(4), f"1 - ({share})", 0)]
    return em.MDP(rows, ["end"], discount=1, unending=rng.choice([None, "-inf"]))


def described(found):
    def exact(value):
        return value.rounded(30) if hasattr(value, "point") else value_text(value)

    states = found.mdp.nonterminal
    return [
        (
            cell.span,
            dict(cell.policy),
            dict(cell.optimal_actions),
            [exact(cell.values.exact(s)) for s in states],
            [exact(cell.q[s].exact(a)) for s in states for a in found.mdp.actions(s)],
        )
        for cell in found.cells
    ]


def assert_as_the_general_walk(mdps, monkeypatch, bounds=None):
    walk, calls, rng = walking.walk_policies, [], random.Random(0)

    def misled(table, discount, span, _):
        calls.append(span)
        return walk(table, discount, span, lambda _: {s: rng.randrange(len(c)) for s, c in enumerate(table.choices)})

    quick = [described(em.regions(mdp, None, bounds)) for mdp in mdps]
    monkeypatch.setattr(walking, "walk_policies", misled)
    assert [described(em.regions(mdp, None, bounds)) for mdp in mdps] == quick
    assert len(calls) == len(mdps)
    monkeypatch.setattr(walking, "is_continuous", lambda *_: False)
    assert [described(em.regions(mdp, None, bounds)) for mdp in mdps] == quick
    assert max(map(len, quick)) > 3


@pytest.mark.parametrize("kind", KINDS)
def test_following_the_policy(kind, monkeypatch):
    assert_as_the_general_walk(models(kind, 30), monkeypatch, (0, 1) if kind == "everywhere" else None)


def test_following_the_policy_without_a_discount(monkeypatch):
    assert_as_the_general_walk([ending(seed) for seed in range(12)], monkeypatch)


def test_following_the_policy_in_one_large_component(monkeypatch):
    mdp = large_model(1, 12, "9/10", 4, lambda rng: rng.choice([0, 1, 2, "x"]))
    assert_as_the_general_walk([mdp], monkeypatch)


def test_a_probability_that_touches_zero_inside_the_range():
    rows = [("s", "try", "end", "(2*x - 1)^2", 1), ("s", "try", "s", "1 - (2*x - 1)^2", 0)]
    found = em.regions(em.MDP([*rows, ("s", "stop", "end", 1, "1/2")], ["end"], discount=1))
    assert [found.at(x).policy["s"] for x in ("1/4", "1/2", "3/4")] == ["try", "stop", "try"]


def test_regions_keep_the_users_symbol():
    x = sympy.Symbol("x", real=True)
    mdp = em.MDP([("s", "stay", "s", 1, x), ("s", "leave", "end", 1, 5)], ["end"], discount="1/2")
    assert [piece.values["s"] for piece in em.regions(mdp).pieces] == [5, 2 * x]
    assert em.finite_horizon(mdp, 2).values["s"].free_symbols == {x}


def at(exact, symbol, point):
    if isinstance(exact, Cases):
        (exact,) = (value for span, value in exact.cases if point in span)
    return exact.subs({symbol: point}) if isinstance(exact, RationalFunction) else exact


@pytest.mark.parametrize("kind", KINDS)
def test_piecewise_sweeps(kind):
    rng, cuts = random.Random(0), 0
    for mdp in models(kind, 25):
        (symbol,), in_place = mdp.symbols, rng.random() < 0.3
        policy = some_policy(mdp, rng, mixed=True) if rng.random() < 0.2 else None
        run = em.value_iteration(mdp, 3, in_place, policy=policy)
        cells = {s: run.trace.actions_by_cell(3, mdp.index(s), greedy=True) for s in mdp.nonterminal}
        ends = {end.rational for found in cells.values() for span, _ in found for end in (span.low, span.high) if end}
        cuts += len(ends - {0, 1})
        for point in (ends | {Fraction(k, 6) for k in range(7)}) - {None}:
            fixed = mdp.subs({symbol: point}) if any(point in span for span, _ in cells["s0"]) else None
            if fixed is None:
                continue
            values = naive.zeros(fixed)
            for _ in range(3):
                values = naive.sweep(fixed, values, policy, fixed.nonterminal if in_place else None)
            assert {s: at(run.values.exact(s), symbol, point) for s in mdp.states} == values
            for state, found in cells.items():
                q = [naive.q_value(fixed, values, state, a, fixed.discount) for a in mdp.actions(state)]
                (best,) = (actions for span, actions in found if point in span)
                assert best == tuple(a for a, score in enumerate(q) if score == naive.best(mdp)(q))
    assert cuts
