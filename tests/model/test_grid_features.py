"""Thin walls, wind, diagonal moves, traps, rewards by side, marks and extra rows."""

import pickle
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import pytest
import sympy

import exactmdp as em

WINDY = em.load("windy-gridworld").grid
THIRDS = {-1: "1/3", 0: "1/3", 1: "1/3"}
EVERYTHING = """
grid: |
  A | .   _   r
  --      --
  S   C | B   G
terminal: {G: {from left: 10, from above: 2}, out: 3}
traps: {C: {to: S, reward: -7}}
walls: [[[2, 2], [3, 2]]]
paid: entering
step: -1
slip: {left: 0.1}
actions: king
wind: {up: [0, 0, 1, {0: 1/2, 1: 1/2}]}
gusts: {-1: 1/3, 0: 1/3, 1: 1/3}
discount: 0.9
parameters: {r: 4}
transitions:
  B: {south: cellar}
  cellar: {climb: {out: 1/2, A: 1/2}}
"""


def outcomes(grid, state, action):
    return {(row.next, row.probability, row.reward) for row in grid.to_mdp().outcomes(state, action)}


def value(grid, state, discount=1):
    return em.solve(grid.to_mdp(discount=discount)).values[state]


def written(tmp_path, text, name="m.yaml"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return em.load(tmp_path / name)


@pytest.mark.parametrize(("actions", "steps"), [("straight", 15), ("king", 7), ("king, stay", 7)])
def test_the_best_paths_through_the_wind(actions, steps):
    assert value(replace(WINDY, actions=actions), "S") == -steps


def test_wind_is_the_sum_of_move_and_gust_cut_off_at_the_edges():
    mdp = replace(WINDY, actions=["king", "stay"], gusts=THIRDS).to_mdp()
    names = {(-1, 0): "up", (1, 1): "down-right", (1, 0): "down", (-1, -1): "up-left", (0, 0): "stay", (0, 1): "right"}
    for row, (column, wind), (down, right) in product(range(7), enumerate([0, 0, 0, 1, 1, 1, 2, 2, 1, 0]), names):
        expected = {}
        for strength in (wind - 1, wind, wind + 1) if wind else (0, 0, 0):
            cell = f"({min(max(row + down - strength, 0), 6)},{min(max(column + right, 0), 9)})"
            expected[cell] = expected.get(cell, 0) + F(1, 3)
        if (row, column) != (3, 7):
            assert {x.next: x.probability for x in mdp.outcomes((row, column), names[down, right])} == expected


def test_wind_stops_at_walls_and_may_blow_sideways():
    assert outcomes(em.Grid(". .\n  -\n. .\n. .", wind=[0, 2]), "(2,1)", "right") == {("(2,2)", 1, 0)}
    sideways = em.Grid(". . .\n. . .", wind={"west": [{0: "1-p", 1: "p"}, 0]})
    p = sympy.Symbol("p")
    assert outcomes(sideways, "(3,2)", "down") == {("(3,1)", 1 - p, 0), ("(2,1)", p, 0)}


def test_the_cliff_and_the_lake():
    cliff = em.load("cliff-walking")
    assert em.solve(cliff).values["S"] == -13
    assert [row[2:] for row in cliff.outcomes("S", "right")] == [("(3,0)", 1, -100)]
    assert len(cliff.states) == 38
    assert em.solve(em.load("frozen-lake")).values["S"] == F(14, 17)


def test_the_lake_is_gymnasiums():
    theirs = em.from_gymnasium(pytest.importorskip("gymnasium").make("FrozenLake-v1"), discount=0.9)
    ours = em.solve(em.load("frozen-lake", discount=0.9)).values
    assert all(ours[str(state)] == x for state, x in em.solve(theirs).values.items())


@pytest.mark.parametrize(
    "drawing",
    [
        "S | 1 .\n    -\n.   . .",
        "+---+---+---+\n| S | 1   . |\n+   +---+   +\n| .   .   . |\n+---+---+---+",
        "S │ 1\t_\n    ─\n_   _\t_",
    ],
)
def test_thin_walls_however_they_are_drawn(drawing):
    listed = em.Grid("S 1 .\n. . .", step=-1, walls=[("S", (2, 2)), ("(2,1)", "2, 2")])
    assert em.Grid(drawing, step=-1).to_mdp() == listed.to_mdp()
    assert value(listed, "S") == 1 - 5


@pytest.mark.parametrize("table", ["S | 1\n. | .", "| S | 1 |\n|---|---|\n| . | . |", "|S|1|\n+-+-+\n|.|.|"])
def test_bars_beside_every_cell_only_frame_a_table(table):
    assert em.Grid(table) == em.Grid("S 1\n. .")


def test_bars_are_walls_only_beside_a_line_of_dashes(tmp_path):
    parted, walled = em.Grid("S | 1 .\n.   . .", step=-1), em.Grid("-------\nS | 1 .\n.   . .", step=-1)
    assert (value(parted, "S"), value(walled, "S")) == (0, -2)
    assert "bars are no walls" in parted.to_mdp().convention and "bars" not in walled.to_mdp().convention
    for grid in parted, walled:
        em.save(grid.to_mdp(), tmp_path / "m.yaml")
        assert em.load(tmp_path / "m.yaml").grid == grid


@pytest.mark.parametrize(("drawing", "options"), [("A | B 1", {}), ("S | . x", {}), ("S | . 1", {"wind": [0, 1, 0]})])
def test_bars_that_may_be_walls_are_refused(drawing, options):
    with pytest.raises(em.ModelError, match="whether the bars are walls"):
        em.Grid(drawing, **options)


def test_signs_may_be_the_names_of_cells():
    assert em.Grid("A B\n+ -", coordinates="names").cells == (("A", "B"), ("+", "-"))
    assert em.Grid("A\n-", coordinates="names").cells == (("A",), ("-",))
    assert em.Grid("S.\n::", rewards={":": -1}).drawing == (("S", "."), (":", ":"))


def test_a_dash_that_is_listed_is_a_mark():
    assert em.Grid(". .\n- -", terminal={"-": -1}).to_mdp().terminal == {"(1,1)": -1, "(2,1)": -1}


def test_a_diagonal_move_needs_one_way_round():
    def target(drawing):
        return em.Grid(drawing, actions="diagonal").to_mdp().outcomes("(1,1)", "↗")[0].next

    assert [target(x) for x in ("# .\n. #", "--\n.   .\n. | .", ".   .\n-\n. | .", ".   .\n-----\n.   .")] == [
        *("(2,2)", "(2,2)", "(1,1)", "(1,1)")
    ]


def test_rewards_by_the_side_of_entry():
    grid = em.Grid(". . .\n. G .\n. . .", -1, paid="entering", terminal={"G": {"from left": 10, "from the top": 2}})
    entries = [("(1,2)", "right"), ("(2,3)", "down"), ("(3,2)", "left"), ("(2,1)", "up")]
    assert [outcomes(grid, *entry) for entry in entries] == [{("(2,2)", 1, r)} for r in (10, 2, -1, -1)]
    mud = em.Grid(". M", paid="entering", rewards={"M": {"from west": -5, "otherwise": -2}})
    assert outcomes(mud, "(1,1)", "right") | outcomes(mud, "M", "up") == {("(2,1)", 1, -5), ("(2,1)", 1, -2)}


def test_symbols_and_names_in_cells(tmp_path):
    assert value(em.Grid("A _ x", step=-1, actions=["right"]), "A") == sympy.Symbol("x") - 2
    assert em.solve(written(tmp_path, "grid: |\n  A . R\nparameters: {R: 8}\ndiscount: 0.5")).values["A"] == 2
    assert value(em.Grid("10 b G", names=["b", "G"]), "G", "1/2") == F(5, 2)
    assert em.Grid("A B C\nD E F\nG H 1").to_mdp().index("H") == 7
    jumping = em.load("gridworld-5x5")
    assert [jumping.states[jumping.index(mark)] for mark in "Aa"] == ["(0,1)", "(4,1)"]
    assert all(em.check(jumping, ["V*(A) = 24.4", "V*(b) = 16.0"]))
    with pytest.raises(em.LabelError, match="4 cells are marked 'H'"):
        em.load("frozen-lake").index("H")


def test_a_state_below_the_small_gridworld(tmp_path):
    """Sutton and Barto's exercise 4.2: the value is -20, whether or not 13 leads down to the new state."""
    text = em.example_text("gridworld-4x4") + "transitions:\n  15: {left: 12, up: 13, right: 14, down: 15}\n"
    for more in "", "  13: {down: 15}\n":
        mdp = written(tmp_path, text + more)
        values = em.evaluate(mdp, "uniform").values
        assert (values["15"], values["13"]) == (-20, -20)
    assert [row.next for row in mdp.outcomes("13", "down")] == ["15"]


def test_an_extra_row_with_a_reward_pays_only_that():
    grid = em.Grid(
        "A . 5", step=-1, transitions=[("A", "east", (3, 1), 1, 0), ("A", "quit", "out", 1, 2)], terminal="out"
    )
    assert outcomes(grid, "A", "right") == {("(3,1)", 1, 0)}
    assert grid.to_mdp().actions("A") == ("up", "down", "left", "right", "quit")


@pytest.mark.parametrize("suffix", ["yaml", "json", "drn"])
def test_a_saved_grid_keeps_its_drawing(suffix, tmp_path):
    for mdp in written(tmp_path, EVERYTHING), *map(em.load, ("gridworld-4x4", "russell-norvig", "frozen-lake")):
        em.save(mdp, path := tmp_path / f"saved.{suffix}")
        copy = em.load(path)
        assert (copy, copy.grid.drawing, copy.grid.thin_walls) == (mdp, mdp.grid.drawing, mdp.grid.thin_walls)
        assert pickle.loads(pickle.dumps(mdp)).grid == mdp.grid


def test_a_grid_whose_rewards_were_changed_is_saved_as_it_is(tmp_path):
    em.save(shifted := em.shift_rewards(em.load("grid-2x2"), 1), tmp_path / "m.yaml")
    assert em.load(tmp_path / "m.yaml") == shifted


def test_every_picture_has_the_walls_the_wind_and_the_marks(tmp_path):
    from exactmdp.topics.show import render

    solution = em.solve(written(tmp_path, EVERYTHING))
    for format, wall in ("terminal", "█"), ("html", "border-right:4px"), ("markdown", "wall below"), ("latex", "vrule"):
        text = render(solution, format)
        assert wall in text and "B wind" in text and "10 from left" in text and "down to cellar" in text
    axes = em.plot(solution, "grid").figure.axes[0]
    assert {"A", "B", "C", "↑0…2", "10"} <= {text.get_text() for text in axes.texts}
    assert "From cellar (not drawn" in axes.get_xlabel()
    assert any(len(lines.get_paths()) == 5 and lines.get_linewidth()[0] > 2 for lines in axes.collections)


@pytest.mark.parametrize(
    ("drawing", "options", "cause"),
    [
        (". . .\n -\n. . .", {}, "not clear which cells"),
        (". .", {"wind": [1, 1, 1]}, "each column: 2, not 3"),
        (". .", {"wind": [0.5, 1]}, "whole number"),
        (". .", {"wind": 1}, "which way"),
        (". .", {"gusts": {1: 1}}, "there is none"),
        (". .", {"wind": [1, 1], "gusts": {1: 0.5}}, "sum to 1/2"),
        ("A . B", {"walls": [("A", "B")]}, "not side by side"),
        (". G", {"terminal": {"G": {"left": 1}}, "paid": "entering"}, "from where"),
        (". G", {"terminal": {"G": {"from left": 1}}}, "paid: entering"),
        ("A A", {}, "no meaning"),
        ("a 1", {}, "no meaning"),
        (". X", {}, "no meaning"),
        ("S C", {"traps": {"C": ("C", 0)}}, "nothing stays"),
        (". 1", {"transitions": [("(9,9)", "up", "(1,1)", 1)]}, "no cell"),
        ("A 1", {"transitions": [("A", "up", "nowhere", 1)]}, "not terminal"),
    ],
)
def test_faults(drawing, options, cause):
    with pytest.raises(em.ModelError, match=cause):
        em.Grid(drawing, **options).to_mdp()


def test_a_fault_in_an_extra_row_has_its_line(tmp_path):
    with pytest.raises(em.ModelError, match=r"m\.yaml:5: .*sum to 1/2"):
        written(tmp_path, "grid: |\n  A B 1\ntransitions:\n  B: {up: A}\n  A: {up: {B: 0.5}}")
