"""What the pictures hold, read back from their figures and files."""

import shutil
import subprocess
from fractions import Fraction
from math import log10
from xml.etree import ElementTree

import pytest

import exactmdp as em
from exactmdp.cli.main import main

LOOP = em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], ["end"])
ODD = ["$\\frac{$", '<b>&amp;"\\N', "_a\x01\nb"]


def texts(svg):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def arrows(picture):
    """Read each arrow's cell and direction from its outline, whose first corner is the tip."""
    found = {}
    for path in picture.figure.axes[0].collections[1].get_paths():
        x, y = path.vertices[0]
        way = round(2.1 * (x - round(x))), round(2.1 * (y - round(y)))
        names = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right"}
        found.setdefault(f"({round(y)},{round(x)})", set()).add(names[way])
    return found


def test_the_grid_has_the_published_values():
    shown = texts(em.plot(em.load("russell-norvig")).data("svg"))
    assert {"0.812", "0.868", "0.918", "0.762", "0.660", "0.705", "0.655", "0.611", "0.388", "−1"} <= set(shown)
    assert "Values are rounded to 3 places." in shown


def test_the_grid_has_every_tied_arrow():
    solution = em.solve(em.load("gridworld-5x5"))
    assert arrows(em.plot(solution)) == {state: set(best) for state, best in solution.optimal_actions.items()}


def test_a_policy_and_a_sweep_on_the_grid():
    mdp = em.load("gridworld-4x4")
    assert {"−14", "−18", "−20", "−22"} <= set(texts(em.plot(mdp, policy="uniform").data("svg")))
    assert {"−1.75", "−2"} <= set(texts(em.plot(mdp, policy="uniform", sweeps=2).data("svg")))
    assert "−∞" in texts(em.plot(mdp, policy="up").data("svg"))


def test_a_large_grid_says_what_it_leaves_out():
    mdp = em.Grid([["."] * 24 + ["+1"]] * 2).to_mdp(discount="1/2")
    assert "The cells are too many for figures." in texts(em.plot(mdp).data("svg"))


def test_curves_follow_the_closed_forms():
    for kind, formulas in (
        ("values", [lambda leave, stay, _: max(leave, stay)]),
        ("q", [lambda _, stay, x: 2 + x * max(5, stay), lambda *_: 5]),
    ):
        picture = em.plot(LOOP, kind)
        assert "3/5" in texts(picture.data("svg"))
        for line, formula in zip(picture.figure.axes[0].lines, formulas, strict=False):
            points = [(x, y) for x, y in line.get_xydata() if y == y and x < 0.999]
            assert len(points) > 200
            assert all(y == pytest.approx(formula(5, 2 / (1 - x), x)) for x, y in points)


def test_breakpoints_in_another_parameter():
    shown = texts(em.plot(em.load("russell-norvig"), parameter="r").data("svg"))
    marked = [float(Fraction(text.replace("−", "-"))) for text in shown if "/" in text]
    assert marked == pytest.approx([-1.6497, -1.5643, -0.7311, -0.4526, -0.085, -0.0448, -0.0274, -0.0221], abs=1e-4)
    assert "+∞" in shown


def test_a_jump_gets_a_dot():
    mdp = em.MDP([("s", "go", "s", "1 - p", 0), ("s", "go", "end", "p", 1)], ["end"], discount=1)
    assert [line.get_xydata().tolist() for line in em.plot(mdp).figure.axes[0].lines[1:]] == [[[0, 0]]]


def test_the_error_and_its_bound():
    bound, error = em.plot(LOOP.subs(gamma="9/10"), "error", sweeps=5).figure.axes[0].lines
    assert list(bound.get_ydata()) == pytest.approx([log10(20 * 0.9**k) for k in range(6)])
    assert list(error.get_ydata()) == pytest.approx([log10(20), *(log10(15 * 0.9**k) for k in range(5))])
    assert "exact from sweep 1" in texts(em.plot(LOOP.subs(gamma=0), "error").data("svg"))


def odd_model():
    rows = [(s, a, t, 1, k) for s, t in zip(ODD, ODD[1:] + ODD[:1], strict=True) for k, a in enumerate(ODD)]
    return em.MDP(rows, name=ODD[0], discount="1/2")


@pytest.mark.parametrize("kind", ["graph", "values", "q"])
def test_labels_stay_text(kind):
    picture = em.plot(odd_model(), kind)
    shown = "\n".join(texts(picture.data("svg")))
    assert all(label in shown for label in (*ODD[:2], "_a\\x01\\nb"))
    assert picture.data("png").startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_shows_labels_as_they_are():
    svg = subprocess.run(["dot", "-Tsvg"], input=em.dot(odd_model()).encode(), capture_output=True, check=True).stdout
    assert {*ODD[:2], "_a\\x01\\nb", "1 | 2"} <= set(texts(svg))


def test_dot_highlights_the_optimal_actions():
    lines = em.dot(LOOP.subs(gamma="1/2")).splitlines()
    assert '  a0 -> s0 [label="1 | 2"]' in lines
    assert '  a1 -> s1 [label="1 | 5", color="#0b62b0", penwidth=2]' in lines


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"di")]
)
def test_the_command_writes_the_same_file_each_time(tmp_path, name, start):
    written = set()
    for _ in range(2):
        assert main(["plot", "racing", "-o", str(tmp_path / name)]) == 0
        written.add((tmp_path / name).read_bytes())
    assert len(written) == 1 and written.pop().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("racing -o a.gif", "ends in .svg"),
        ("racing -o a.svg --kind grid", "not a grid"),
        ("racing -o a.dot --kind q", "only the graph"),
        ("racing -o a.svg --kind q --sweeps 3", "takes no 'sweeps'"),
        ("racing -o a.svg --kind q --state overheated", "is terminal"),
        ("racing -o a.svg --kind error --discount 1", "infinite"),
        ("corridor -o a.svg --kind grid --discount gamma", "needs a number for γ"),
        ("gambler -o a.svg --kind graph", "Write it as .dot"),
    ],
)
def test_bad_requests(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["plot", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_scale_takes_in_the_models_own_values_unless_they_flatten_the_rest():
    rows = [("good", "run", "good", "0.7", 10), ("good", "run", "worn", "0.3", 10), ("worn", "run", "worn", 1, 4)]
    machine = em.MDP([*rows, ("worn", "repair", "good", 1, -5)])

    def top(discount, kind):
        return em.plot(machine.subs(gamma=discount), kind).figure.axes[0].get_ylim()[1]

    assert top("0.9", "values") > 8650 / 127 and top("0.9", "q") > 7150 / 127
    assert top("0.999", "values") == top("0.5", "values") < 8650 / 127
