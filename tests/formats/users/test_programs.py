"""PRISM-language and JANI programs, which Storm builds."""

import sys
from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.formats.programs import storm

WALK = """dtmc
const int N;
const double p;
module walk
  x : [0..N] init 1;
  [] x>0 & x<N -> p:(x'=x+1) + 1-p:(x'=x-1);
endmodule
label "top" = x=N;
rewards "steps" x>0 & x<N : 1; endrewards
"""


@pytest.fixture
def samples():
    return Path(pytest.importorskip("stormpy").__file__).parent / "examples" / "files"


def from_start(mdp):
    return em.solve(mdp).values[next(iter(mdp.start))]


def test_without_storm_the_message_says_how_to_get_it(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "stormpy", None)
    with pytest.raises(em.FormatError, match=r"m\.pm: .*pip install 'exactmdp\[storm\]'"):
        em.load(file("m.pm", WALK))


def test_constants_and_the_names_of_states(samples, file, capfd):
    path, p = file("m.pm", WALK), sympy.Symbol("p")
    assert em.solve(em.load(path, constants={"N": 3, "p": F(1, 3)}, target="top")).values["x=2"] == F(3, 7)
    assert (from_start(em.load(path, constants={"N": 3}, target="x=N")) - p**2 / (1 - p + p**2)).cancel() == 0
    assert capfd.readouterr() == ("", "")
    assert main(["check", str(path), "V(x=2) = 4", "--set", "N=4", "--set", "p=0.5"]) == 0


@pytest.mark.parametrize(
    ("name", "constants", "query", "question"),
    [
        (
            "mdp/coin2.nm",
            {"K": 2},
            'Rmin=? [F "finished"]',
            {"target": "finished", "reward": "steps", "objective": "min"},
        ),
        ("mdp/two_dice.nm", {}, 'Pmax=? [F "seven"]', {"target": "seven"}),
        ("dtmc/die.jani", {}, "P=? [F s=7 & d=6]", {"target": "s=7 & d=6"}),
        ("dtmc/brp.jani", {"N": 2, "MAX": 1}, "P=? [F s=5]", {"target": "s=5"}),
    ],
)
def test_storms_own_values(name, constants, query, question, samples):
    import stormpy

    path = samples / name
    program = stormpy.parse_jani_model(path)[0] if name.endswith("jani") else stormpy.parse_prism_program(path)
    program = stormpy.instantiate_constants(program, constants)[0] if constants else program
    formula = stormpy.parse_property(query, program)
    model = stormpy.build_model[stormpy.Rational](program, formula)
    theirs = F(str(stormpy.model_checking(model, formula).get_value(model.initial_states[0])))
    assert from_start(em.load(path, constants=constants, **question)) == theirs


@pytest.mark.parametrize(
    ("old", "new", "constants", "cause"),
    [
        ("", "", {}, "no value: N. Use --set N="),
        ("", "", {"N": "1/2"}, "whole number"),
        ("int N", "int N = 3", {"N": 4}, "has a value in the file"),
        ("x-1)", "x-2)", {"N": 3, "p": 0.5}, "out-of-bounds"),
        ("1-p:", "1/(x-1):", {"N": 3, "p": 0.5}, "divides by zero"),
        ("endmodule", "end", {"N": 3}, r"m\.pm:7: .*Parsing error"),
        ("dtmc", "ctmc", {"N": 3}, "continuous-time"),
        ("", "", {"N": 500, "p": 0.5}, "more than 100 states"),
    ],
)
def test_faults(old, new, constants, cause, samples, file, monkeypatch):
    monkeypatch.setattr(storm, "MAX_STATES", 100)
    with pytest.raises(em.ExactMDPError, match=cause):
        em.load(file("m.pm", WALK.replace(old, new)), constants=constants)
