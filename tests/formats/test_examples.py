from fractions import Fraction as F

import pytest

import exactmdp as em
from exactmdp.cli.main import main


@pytest.mark.parametrize(
    ("name", "state", "value", "error"),
    [
        ("grid-2x2", "(1,0)", 8, 0),
        ("grid-4x3", "(0,2)", F(79377218, 130028155), 0),
        ("corridor", "1", F(81, 100), 0),
        ("russell-norvig", "(1,1)", F("0.705"), F("0.0005")),
        ("racing", "cool", F(7, 2), 0),
        ("gridworld-5x5", "(0,1)", 10 / (1 - F(9, 10) ** 5), 0),
        ("gridworld-4x4", "3", -3, 0),
        ("gambler", "25", F(4, 25), 0),
        ("student", "C1", 6, 0),
        ("forest", "0", F("26.244"), 0),
    ],
)
def test_known_values(name, state, value, error):
    assert abs(em.solve(em.load(name)).values[state] - value) <= error


def test_the_robot_has_its_symbols():
    robot = em.load("recycling-robot")
    assert robot.symbols == ("alpha", "beta", "gamma", "r_search", "r_wait")
    # Searching when high and recharging when low: V = 2 + (V/2 + V/4)/2.
    fixed = robot.subs(alpha=0.5, beta=0, gamma=0.5, r_search=2, r_wait=0)
    assert em.solve(fixed).values == {"high": F(16, 5), "low": F(8, 5)}


@pytest.mark.parametrize(("name", "description"), em.list_examples().items())
def test_a_printed_example_is_a_model_file(name, description, file, capsys):
    assert main(["examples", name]) == 0
    small = {"cars": 2} if name == "car-rental" else {}
    copy = em.load(file("copy.yaml", capsys.readouterr().out), constants=small)
    assert (copy, copy.description) == (em.load(name, constants=small), description)


def test_listing_and_misspelling(capsys):
    assert main(["examples"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == len(em.list_examples())
    assert main(["examples", "racin"]) == 2
    assert "Did you mean 'racing'?" in capsys.readouterr().err
