"""A table by state means the same through every door: a claim, an option of a command, and the Python functions."""

import json
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.formats.by_state.sources import load_values

RACING, GRID = em.load("racing"), em.load("grid-2x2")
OPTIMAL = {"racing": {"cool": "fast", "warm": "slow"}, "grid-2x2": {"(0,0)": "right", "(1,0)": "up"}}
VALUES = {"cool": F(7, 2), "warm": F(5, 2)}

RACING_POLICIES = [
    "cool=fast, warm=slow",
    "{Cool: FAST; warm: slow}",
    '{"cool": "fast", "warm": "slow"}',
    "cool -> fast, warm → slow",
    "cool=fast, *=slow",
    "cool: fast / warm: slow",
    "[fast, slow]",
    "['fast' 'slow']",
    "[fast, slow, -]",
    "cool fast; warm slow",
]
GRID_POLICIES = [
    "(0,0)=→, (1,0)=↑",
    "(0, 0): east; (1, 0): N",
    "(0,0)=➡️, *=^",
    "→ . / ↑ .",
    ">./^.",
    "R G; U X",
    "[[right, -], [up, -]]",
]
RACING_VALUES = [
    "cool=3.5, warm=2.5",
    "cool=3,5; warm=2,5",
    "cool=3,5, warm=2,5",
    "cool=7/2, *=2.5",
    "cool -> 3.5, warm -> 2.5",
    '{"warm": "5/2", "cool": 3.5}',
    "[3.5, 2.5]",
    "[3.5 2.5 0.]",
    "3,5 2,5",
    "cool 3.5; warm 2.5",
]


def holds(mdp, claim):
    found = em.check(mdp, claim)
    return {verdict.status for verdict in getattr(found, "verdicts", [found])} <= {"exact", "rounded"}


def printed(capsys, *words):
    assert not main([*words, "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "text"), [("racing", text) for text in RACING_POLICIES] + [("grid-2x2", text) for text in GRID_POLICIES]
)
def test_a_policy_through_every_door(capsys, file, name, text):
    mdp = em.load(name)
    assert em.load_policy(mdp, text) == em.load_policy(mdp, file("p.txt", text)) == OPTIMAL[name]
    assert printed(capsys, "evaluate", name, "--policy", text)["policy"] == OPTIMAL[name]
    assert em.compare(mdp, em.solve(mdp).values, policy=text).error == 0
    assert holds(mdp, f"pi* = {text}")
    assert holds(mdp, f"pi*_9 = {text}")


@pytest.mark.parametrize("text", RACING_VALUES)
def test_values_through_every_door(capsys, file, text):
    assert {state: value for state, value in load_values(RACING, text).items() if value} == VALUES
    assert load_values(RACING, file("v.txt", text)) == load_values(RACING, text)
    sweeps = ("iterate", "racing", "--sweeps", "1", "--initial")
    assert printed(capsys, *sweeps, text) == printed(capsys, *sweeps, "cool=7/2, warm=5/2")
    assert em.compare(RACING, text).error == 0
    assert holds(RACING, f"V* = {text}")
    assert not holds(RACING, f"V_1 = {text}")


def test_a_star_alone_covers_the_states_that_are_not_terminal():
    assert load_values(RACING, "*=2.5") == {"cool": F(5, 2), "warm": F(5, 2)}
    assert em.compare(RACING, "*=2.5").error == em.compare(RACING, {"*": 2.5}).error == 1
    assert [verdict.status for verdict in em.check(RACING, "V* = *=2.5").verdicts] == ["wrong", "exact"]
    assert em.evaluate(RACING, {"cool": "fast", "*": "slow"}).values["cool"] == F(7, 2)


@pytest.mark.parametrize(
    "policy",
    [
        {"warm": "slow", "Cool": "FAST"},
        ["fast", "slow"],
        np.array(["fast", "slow"]),
        lambda state: "fast" if state == "cool" else "slow",
        pd.Series({"overheated": None, "warm": "slow", "cool": "fast"}),
        pd.DataFrame({"action": {"warm": "slow", "cool": "fast"}}),
    ],
)
def test_load_policy_takes_python_objects(policy):
    assert em.load_policy(RACING, policy) == OPTIMAL["racing"]


def test_probabilities_in_python_objects():
    table = pd.DataFrame({"slow": {"warm": 1, "cool": 0.25}, "fast": {"cool": 0.75}})
    assert em.load_policy(RACING, table) == {"cool": {"slow": F(1, 4), "fast": F(3, 4)}, "warm": {"slow": 1}}


def test_rows_of_the_grid_in_python():
    assert em.load_policy(GRID, [["→", None], ["↑", None]]) == OPTIMAL["grid-2x2"]


def test_q_values_as_text():
    assert em.compare(RACING, q="cool: {slow: 2,75; fast: 3,5}; warm: {slow: 2.5, fast: -10}").error == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [("p.csv", "→,\n↑,"), ("p.csv", "My policy\nright;G\nup;X"), ("p.json", '[["R", null], ["U", 0]]')],
)
def test_the_grid_in_a_file(file, name, text):
    assert em.load_policy(GRID, file(name, text)) == OPTIMAL["grid-2x2"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("v.csv", "3.5\n2.5"), ("v.csv", "Value\n3.5\n2.5"), ("v.csv", "3,5;2,5"), ("v.json", "[3.5, 2.5]")],
)
def test_a_list_in_a_file(file, name, text):
    assert load_values(RACING, file(name, text)) == VALUES


def test_labels_that_hold_signs():
    mdp = em.MDP({state: {"x": "end", "y:z": "end"} for state in ("a", "a:b", "c, d")}, ["end"])
    assert em.load_policy(mdp, 'a:b=x, a=y:z, "c, d" -> x') == {"a": "y:z", "a:b": "x", "c, d": "x"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,5", "one number or two"),
        ("[1. -2.]", "one sum or a list"),
        ("cool=1,250", "thousands"),
        ("col 3.5", "'col' is no state or symbol"),
        ("*=1, *=2", "given twice"),
        ("cool=1, Cool=1", "given twice"),
        ("[1, 2, 3, 4]", "4 entries for 3 states"),
    ],
)
def test_unclear_values_are_refused(text, message):
    with pytest.raises(em.ExactMDPError, match=message):
        load_values(RACING, text)
