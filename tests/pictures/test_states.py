"""Values and actions against the state, and names that must stay distinct."""

from fractions import Fraction
from itertools import combinations

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.pictures.picture import distinct_lines


def points(line):
    return [tuple(point) for point in line.get_xydata()]


def test_the_gambler_is_drawn_as_in_the_book():
    solution = em.solve(em.load("gambler"))
    values, actions = em.plot(solution).figure.axes
    heights = dict(points(values.lines[0]))
    assert list(heights) == list(range(1, 100))
    assert [heights[25], heights[50], heights[75]] == pytest.approx([0.16, 0.4, 0.64])  # p², p and p + (1 - p)p
    stakes = {(int(s), int(a)) for s in solution.mdp.nonterminal for a in solution.optimal_actions[s]}
    assert set(points(actions.lines[0])) == stakes >= {(50, 50), (51, 1), (51, 49)}


def test_numbered_states_keep_their_scale_in_any_order():
    mdp = em.MDP([(s, "go", "end", 1, s) for s in ("10", "-1/2", "2")], ["end"], discount=1)
    picture = em.plot(mdp, "states")
    assert points(picture.figure.axes[0].lines[0]) == [(-0.5, -0.5), (2, 2), (10, 10)]
    assert "Terminal states that are not numbers are left out." in picture.data("svg").decode()


def test_a_policy_a_sweep_and_infinite_values():
    racing = em.load("racing")
    assert [y for _, y in points(em.plot(racing, "states", sweeps=1).figure.axes[0].lines[0])] == [2, 1]
    assert [y for _, y in points(em.plot(racing, "states", policy="slow").figure.axes[0].lines[0])] == [2, 2]
    assert "+∞" in em.plot(racing.subs(gamma=1), "states").data("svg").decode()


@pytest.mark.parametrize("label", [lambda i, j: (i, j), "({}, {})".format, "{},{}".format])
def test_pairs_make_a_heat_map(label):
    pairs = [(i, j) for i in (10, 9, 2) for j in range(4)]
    rows = [(label(i, j), a, "end", 1, i * x) for i, j in pairs for a, x in (("keep", 1), ("sell", j))]
    picture = em.plot(em.MDP(rows, ["end"], discount=1), "states")
    values, actions = (axes.collections[-1] for axes in picture.figure.axes[:2])
    centres = [tuple(path.vertices[:4].mean(0)) for path in values.get_paths()]
    expected = {(j, [2, 9, 10].index(i)): i * max(1, j) for i, j in pairs}
    assert dict(zip(centres, values.get_array(), strict=True)) == expected
    colours = {}
    for path, colour in zip(actions.get_paths(), actions.get_facecolors(), strict=True):
        colours.setdefault(round(path.vertices[:4, 0].mean()), set()).add(tuple(colour))
    assert colours[0] != colours[2] == colours[3] and colours[1] == colours[0] | colours[2]  # they tie at j = 1


def test_the_command(tmp_path, capsys):
    assert main(["plot", "forest", "--kind", "states", "-o", str(tmp_path / "a.png")]) == 0
    assert "against the state" in capsys.readouterr().out
    assert main(["plot", "recycling-robot", "--kind", "states", "-o", str(tmp_path / "b.png")]) == 2
    assert "needs" in capsys.readouterr().err


@pytest.mark.parametrize("limit", [8, 14, 36])
def test_shortened_names_differ(limit):
    names = [f"{'a' * 40}{x}{'b' * 40}{y}" for x in "12" for y in "12"] + ["a" * limit, "a" * (limit - 1) + "…", "c"]
    lines = distinct_lines(names, limit)
    assert len(set(lines.values())) == len(names) and max(map(len, lines.values())) <= limit + 3


@pytest.mark.parametrize("kind", ["graph", "values", "q", "states"])
def test_long_names_stay_distinct(kind):
    states, actions = ([f"{word} with a very long name that goes on and on and on, {k}" for k in "AB"] for word in "sa")
    rows = [(s, a, states[k], 1, i + k) for i, s in enumerate(states) for k, a in enumerate(actions)]
    figure = em.plot(em.MDP(rows, discount=Fraction(1, 2)), kind).figure
    axes = figure.axes[-1]
    texts = {"graph": axes.texts[:2], "states": axes.get_xticklabels()}.get(kind) or figure.legends[0].texts
    assert all(a.get_text() != b.get_text() and "#" not in a.get_text() for a, b in combinations(texts, 2))
