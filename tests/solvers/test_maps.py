"""Maps in two symbols, lists of policies, assumptions and the best parameter, against solving at single points."""

import pickle
import random
from fractions import Fraction

import pytest
import sympy

import exactmdp as em
from exactmdp.arithmetic.relations import Relation
from exactmdp.cli.main import main

CORRIDOR = em.MDP(
    [
        (s, a, t, 1, -1)
        for s, a, t in [(1, "l", 1), (1, "r", 2), (2, "l", 3), (2, "r", 1), (3, "l", 2), (3, "r", "goal")]
    ],
    ["goal"],
    discount=1,
)


def holding(pieces, point):
    def holds(relation):
        number, against = relation.constraint
        value = number if isinstance(number, Fraction) else number.subs(point)
        return Relation(value, against[0], Fraction()).truth

    return [piece for piece in pieces if all(map(holds, (*piece.cut.relations, *piece.domain)))]


def assert_right_at(mdp, pieces, point):
    """A piece's condition holds just where its policy is optimal, and some piece's does."""
    best = em.solve(mdp.subs(point)).optimal_actions
    optimal = [piece for piece in pieces if all(piece.policy[s] in best[s] for s in mdp.nonterminal)]
    assert holding(pieces, point) == optimal != []


@pytest.fixture(scope="module")
def world():
    return em.regions(em.load("russell-norvig"), ("gamma", "r"), ((0, 1), (-2, 0)))


def test_russell_and_norvigs_world(world):
    assert len(world.pieces) == 13
    choose = random.Random(1)
    points = [(Fraction(choose.randrange(100), 100), Fraction(-choose.randrange(201), 100)) for _ in range(10)]
    points += [(piece.sample["gamma"], piece.sample["r"]) for piece in world.pieces] + [(0, -1), (0, 0)]
    for discount in Fraction(1, 2), Fraction(199, 200):  # the borders, on two lines
        line = em.regions(world.mdp.subs(gamma=discount), "r", (-2, 0))
        points += [(discount, point.rational) for point in line.breakpoints]
    for discount, reward in points:
        assert_right_at(world.mdp, world.pieces, {"gamma": Fraction(discount), "r": Fraction(reward)})
    for piece in world.pieces:
        assert world.at(*piece.sample.values()).optimal_actions == piece.optimal_actions


def test_the_phase_diagram_labels_each_region(world):
    figure = em.plot(world).figure
    assert [text.get_text() for text in figure.axes[0].texts] == [str(k) for k in range(1, 14)]
    assert "→" in [text.get_text() for text in figure.axes[1].texts]


def small(seed):
    choose = random.Random(seed)
    shares = [[1], ["1/2", "1/2"]] + [["p", "1-p"]] * 2 * (seed % 3 > 0)
    rewards = [-1, 0, 1, 2] + ["r", "-r"] * (seed % 3 < 2)
    rows = [
        (s, a, choose.randint(0, 3), p, choose.choice(rewards))
        for s in range(3)
        for a in "ab"
        for p in choose.choice(shares)
    ]
    return em.MDP(rows, [3], choose.choice(["max", "min"]), "3/4" if seed % 3 == 1 else "gamma")


@pytest.mark.parametrize("mdp", [mdp for mdp in map(small, range(18)) if len(mdp.symbols) == 2])
def test_a_map_on_a_lattice_of_points(mdp):
    found = em.regions(mdp, mdp.symbols)
    values = {"gamma": ["0", "1/3", "1/2", "9/10"], "p": ["0", "1/4", "1/2", "1"], "r": [-50, -1, 0, "1/2", 1, 2, 50]}
    first, second = mdp.symbols
    for x in map(Fraction, values[first]):
        for y in map(Fraction, values[second]):
            assert_right_at(mdp, found.pieces, {first: x, second: y})


def choice(**rewards):
    return em.MDP([("s", action, "end", 1, reward) for action, reward in rewards.items()], ["end"], discount="1/2")


def test_a_tiny_island_and_a_crossing():
    island = "1/10^12 - (x - 1/3)^2 - (y - 7/11)^2"
    found = em.regions(choice(sea=0, same=0, island=island), ("x", "y"))
    assert sorted(piece.optimal_actions["s"] for piece in found.pieces) == [("island",), ("sea", "same")]
    found = em.regions(choice(a="x", b="y", c=0, thin="(x + y)/2"), ("x", "y"), ((-1, 1), (-1, 1)))
    assert sorted(piece.policy["s"] for piece in found.pieces) == ["a", "b", "c"]
    assert found.at(0, 0).optimal_actions["s"] == ("a", "b", "c", "thin")
    assert found.at(sympy.sqrt(2) / 2, "0.7").optimal_actions["s"] == ("a",)
    assert all(piece.condition.subs({"x": 0, "y": 0}) for piece in pickle.loads(pickle.dumps(found)).pieces)
    assert "3 policies" in str(found) and "strip" in str(em.explain(found)) and len(em.as_data(found)["pieces"]) == 3


def test_a_map_without_a_discount_and_on_a_triangle():
    rows = [(0, "go", 0, "p", -1), (0, "go", 1, "q", 2), (0, "go", 2, "1-p-q", 0), (0, "quit", 2, 1, "1/2")]
    mdp = em.MDP(rows, [1, 2], discount=1)
    found = em.regions(mdp, ("p", "q"), ((0, "0.9"), (0, 1)))
    for p, q in ("1/2", "9/20"), ("1/2", "3/8"), ("1/10", "1/10"), ("1/100", "9/10"):
        assert_right_at(mdp, found.pieces, {"p": Fraction(p), "q": Fraction(q)})
    with pytest.raises(em.SolverError, match="not valid"):
        found.at("0.8", "0.8")


@pytest.mark.parametrize(
    ("parameters", "bounds", "cause"),
    [
        (("gamma", "gamma"), None, "two different"),
        (("gamma", "x"), None, "no symbol 'x'"),
        (("gamma", "r"), (0, 1), "two ranges"),
        (("gamma", "r"), ((0, 2), (0, 1)), "goes beyond"),
        (("gamma", "r"), ((0, 1), (1, 0)), "must be below"),
    ],
)
def test_bad_maps_are_refused(parameters, bounds, cause):
    with pytest.raises(em.SolverError, match=cause):
        em.regions(em.load("russell-norvig"), parameters, bounds)


def test_the_recycling_robot():
    robot = em.load("recycling-robot")
    solution, choose = em.solve(robot), random.Random(2)
    assert len(solution.pieces) == 5
    for _ in range(30):
        point = {name: Fraction(choose.randint(0, 4), 4) for name in ("alpha", "beta")}
        point |= {"gamma": Fraction(choose.randint(0, 9), 10)}
        point |= {name: Fraction(choose.randint(-3, 9)) for name in ("r_search", "r_wait")}
        assert_right_at(robot, solution.pieces, point)
    assert solution.values.subs(point) == em.solve(robot.subs(point)).values
    conditions = em.optimality_conditions(robot, {"high": "search", "low": "recharge"})
    assert "3(1 - β)(1 + γ(1 - α)) ≥ β·r_search·(1 - αγ)" in map(str, conditions.inequalities)


def test_assumptions(tmp_path):
    mdp = choice(a="x", b="y").assuming("x > y ≥ 0")
    assert em.solve(mdp).policy["s"] == "a" and not em.optimality_conditions(mdp, "a").inequalities
    assert str(em.regions(mdp.subs(y=2)).span) == "x > 2"
    with pytest.raises(em.ModelError, match="assumes x > y"):
        mdp.subs(x=1, y=1)
    em.save(mdp, tmp_path / "m.yaml")
    assert em.load(tmp_path / "m.yaml") == mdp != choice(a="x", b="y")
    assert em.scale_rewards(mdp, 2).assumptions == mdp.assumptions
    with pytest.raises(em.FormatError, match="assumptions"):
        em.save(mdp, tmp_path / "m.csv")
    for text, cause in (
        ("x > z", "no symbol 'z'"),
        ("x = y", "equation"),
        ("x", "cannot read"),
        ("x>0 or y>0", "all hold"),
    ):
        with pytest.raises(em.ExactMDPError, match=cause):
            mdp.assuming(text)
    forest = em.load("forest", discount="gamma", assume="γ > 1/2")
    assert [str(cell.span) for cell in em.regions(forest).cells] == ["1/2 < γ < 1", "γ = 1"]


def test_the_short_corridor(tmp_path, capsys):
    best = em.best_parameter(CORRIDOR, {s: {"r": "p", "l": "1-p"} for s in (1, 2, 3)}, "p", state=1)
    root = sympy.sqrt(2)
    assert (best.at, best.value, best.kind) == (2 - root, -6 - 4 * root, "inside")
    assert sympy.simplify(sympy.S(best.value) + 6 + 4 * root) == 0 == sympy.expand(best.at * root - 2 * root + 2)
    em.save(CORRIDOR, path := str(tmp_path / "corridor.yaml"))
    assert main(["explain", path, "best", "--policy", "*={r: p, l: 1-p}", "--state", "1"]) == 0
    assert "p^2 - 4p + 2 = 0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ([(0, "a", 1, 1, 1), (0, "b", 1, 1, 0)], {}, (1, 1, "end")),
        ([(0, "a", 1, 1, 1), (0, "b", 1, 1, 0)], {"objective": "min"}, (0, 0, "end")),
        ([(0, "a", 1, 1, 1), (0, "b", 1, 1, 1)], {}, (0, 1, "interval")),
        # Waiting is free, and leaving pays more the later it comes; but never leaving pays nothing.
        ([(0, "a", 0, 1, 0), (0, "b", 1, 1, "1 + p")], {}, (1, 2, "limit")),
        ([(0, "a", 0, 1, 1), (0, "b", 1, 1, 0)], {}, (1, sympy.oo, "end")),
    ],
)
def test_ends_and_limits_are_named(rows, options, expected):
    best = em.best_parameter(em.MDP(rows, [1], discount=1, start=0, **options), {0: {"a": "p", "b": "1-p"}})
    assert (best.at, best.value, best.kind) == expected
    assert ("not attained" in str(best)) == (best.kind == "limit") == (not em.as_data(best)["attained"])


def test_a_supremum_at_infinity():
    best = em.best_parameter(choice(a="x^2/(1 + x^2)"), state="s")
    assert (best.at, best.value, best.kind) == (-sympy.oo, 1, "limit")
