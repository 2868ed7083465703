"""No table or picture makes a number read as another: nothing covers it, cuts it off or runs into it."""

import re
import shutil
import subprocess
from itertools import combinations

import pytest

import exactmdp as em
from exactmdp.document.blocks import Cells, Equations, Table
from exactmdp.document.maths import formula
from exactmdp.document.numbers import value_math
from exactmdp.document.writers.breaking import pieces
from exactmdp.document.writing import write
from exactmdp.pictures.picture import styled

SUM = " + ".join(f"{7**k}γ^{k}" for k in range(2, 9))
LONG = [value_math(text) for text in (f"({SUM})/(1 - γ)", f"1/({SUM})", f"{3**140}/{2**200}", f"-{7**90}")]


def test_each_cell_lies_under_its_header():
    rows = [["s", value, "best"] for value in (*LONG, "1")]
    header, rule, *lines = write([Table(["state", "V", "action"], rows)]).splitlines()
    assert {line.index("best") for line in lines} == {header.index("action")} == {rule.rindex(" ") + 1}


def test_a_name_in_markdown_does_not_join_its_value():
    assert "| 1; 14 |" in write([Cells([[["1", "14"]]])], "markdown")


@pytest.mark.parametrize(
    ("source", "broken"),
    [
        (r"-\frac{1 + x}{2 x y z}", ["-(1 ", "{}+ x)", "/(2 x y z)"]),
        (r"\frac{1}{1 - x}y", ["(1", "/(1 ", "{}- x))y"]),
        (r"2\frac{12345}{7}", ["2(12345", "/7)"]),
        (r"x^{1 + k} = \left(1 + x\right)", ["x^{1 + k} ", r"{}= \left(1 + x\right)"]),
    ],
)
def test_a_broken_formula_keeps_its_meaning(source, broken):
    assert pieces(source, 4) == broken


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_nothing_leaves_its_column_or_page_in_latex(tmp_path):
    values = em.evaluate(em.load("recycling-robot"), "search").values
    document = [
        Table(["state", "V", "Q", "R"], [["W" * 70, value, value, value] for value in LONG]),
        Table(list(map(str, range(30))), [["123/457"] * 30] * 40),
        Equations([formula("V = ", value) for value in (*LONG, value_math(values.exact("low")))]),
    ]
    (tmp_path / "page.tex").write_text(write(document, "latex"), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "page.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=True).stdout
    assert not re.findall(r"Overfull \\hbox.*", log)


def drawn(picture):
    with styled():
        picture.figure.draw_without_rendering()
    return picture.figure.axes[0]


@pytest.mark.parametrize("width", [3, 12, 20])
def test_arrows_keep_off_the_figures_of_a_grid(width):
    rows = [" ".join("." * width)] * 2
    mdp = em.Grid("\n".join(rows), step="-1583/7", actions=["up", "down", "left", "right", "stay"]).to_mdp(discount=0.9)
    axes = drawn(em.plot(mdp, "grid"))
    shapes = [path for arrows in axes.collections[1:] for path in arrows.get_paths()]
    boxes = [path.get_extents(axes.transData) for path in shapes]
    assert len(boxes) == 5 * 2 * width
    assert not any(text.get_window_extent().count_overlaps(boxes) for text in axes.texts)


@pytest.mark.parametrize("name", ["student", "recycling-robot", "forest", "grid-2x2"])
def test_no_label_of_a_graph_covers_another(name):
    boxes = [text.get_window_extent() for text in drawn(em.plot(em.load(name), "graph")).texts if text.get_text()]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


@pytest.mark.parametrize("reward", ["100000 + r/1000", "10^9 * r", "r/10^9"])
def test_a_tick_is_the_number_that_it_shows(reward):
    mdp = em.MDP([("s", "go", "end", 1, reward)], ["end"], discount=1)
    axes = drawn(em.plot(mdp, "values", bounds=(0, 1)))
    shown = [float(label.get_text().replace("−", "-")) for label in axes.get_yticklabels()]
    assert shown == pytest.approx(list(axes.get_yticks()), rel=1e-11, abs=1e-20)


@pytest.mark.parametrize("topics", [("equations", "solution"), ("solution", "equations", "extraction")])
def test_an_explanation_says_nothing_twice(topics):
    text = str(em.explain(em.load("racing"), *topics))
    assert text.count("The Bellman equations\n") == text.count("Solving them") == 1
