"""Models with observations: from a model file, from Python, and in Cassandra's format."""

from fractions import Fraction as F

import pytest

import exactmdp as em

LAMP = "discount: 0.5\ntransitions:\n  dark: {wait: dark, flip: lit}\n  lit: {wait: {to: lit, reward: 1}, flip: dark}\n"
SEEN = {"dark": {"dim": F(3, 4), "glow": F(1, 4)}, "lit": {"glow": 1}}
HEAD = "discount: 0.5\nvalues: reward\nstates: dark lit\nactions: wait flip\nobservations: dim glow\n"
MOVES = "T: wait identity\nT: flip\n0 1\n1 0\n"


@pytest.fixture
def lamp(file):
    return em.POMDP(em.load(file("lamp.yaml", LAMP)), SEEN)


@pytest.mark.parametrize(
    "text",
    [
        "{dark: {dim: 0.75, glow: 0.25}, lit: glow}",
        "{'*': {dark: {dim: 3/4, glow: 1/4}, '*': glow}}",
        "{dark: {wait: {dim: 75%, glow: 25%}, flip: {dim: 0.75, glow: 0.25}}, lit: glow}",
        "{'*': glow, wait: {dark: {dim: p, glow: 1 - p}}, flip: {Dark: {dim: p, glow: 1 - p}}}\nparameters: {p: 0.75}",
        "[['*', dark, dim, 0.75], ['*', dark, glow, 0.25], ['*', lit, glow, 1]]",
    ],
)
def test_each_form_of_a_model_file(file, lamp, text, tmp_path):
    model = em.load(file("m.yaml", f"{LAMP}observations: {text}"))
    assert model == lamp
    for name in "copy.yaml", "copy.json":
        em.save(model, tmp_path / name)
        assert em.load(tmp_path / name).as_written() == model.as_written()


@pytest.mark.parametrize(
    "text",
    [
        "O: *\n0.75 0.25\n0 1\nR: wait : lit : * : * 1",
        "O: * uniform\nO: * : dark\n0.75 0.25\nO:*:lit:dim 0 O:*:1:1 1\nR: wait : lit : lit\n7 1",
        "O: * identity\nO: * : dark : * 0.25\nO: * : dark : dim 0.75\nR: wait : lit\n5 5\n9 1",
        "O: *\n0.75 0.25\n0 1\nR: wait : lit : * : glow 1\nR: * : * : dark : dim 1\nR: * : * : dark : glow -3",
    ],
)
def test_each_form_of_cassandras(file, lamp, text):
    assert em.load(file("m.POMDP", HEAD + MOVES + text)) == lamp


def test_a_start_may_list_states_and_rounding_is_reported(file):
    model = em.load(file("m.pomdp", f"{HEAD}start: dark lit\n{MOVES}O: *\n0.333333 0.666666\n0 1"))
    assert (model.start, model.observed("wait", "dark")["dim"]) == ({"dark": 0.5, "lit": 0.5}, F(1, 3))
    assert "rescaled" in str(em.finite_horizon(model, 1))
    assert "rescaled" in em.as_data(em.finite_horizon(model, 1))["model"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.yaml", LAMP + "observations:\n  lit: glow\n  dark: {dim: 0.7, glow: 0.2}", "7: in the observations.*9/10"),
        ("m.yaml", LAMP + "observations:\n  lit: glow", "5: nothing says what is observed when 'wait' leads to 'dark'"),
        ("m.yaml", LAMP + "observations:\n  lit: glow\n  drak: dim", "7: there is no state 'drak'"),
        ("m.yaml", LAMP + "observations:\n  lit: glow\n  dark: Glow", "7: is 'Glow' the observation 'glow'"),
        ("m.yaml", LAMP + "observations: {'*': dim}\nparameters: {p: 1}", "6: the model has no symbol 'p'"),
        ("m.yaml", LAMP + "observations:\n", "5: .*observations"),
        (
            "m.yaml",
            LAMP.replace(", flip: dark", "") + "observations: {'*': dim}",
            "2: the state 'lit' lacks the action",
        ),
        ("m.pomdp", HEAD + MOVES + "O: wait uniform", " no observations are given for 'flip' in 'dark'"),
        ("m.pomdp", HEAD + MOVES + "O: *\n0.5 0.4\n0 1", "10: in the observations.*9/10"),
        ("m.pomdp", HEAD + MOVES + "O: *\n0.5 0.5\n0", "10: expected 4 numbers"),
        ("m.pomdp", HEAD + MOVES + "O: * : * : dark 1", "10: there is no observation 'dark'"),
    ],
)
def test_a_fault_is_named_with_its_line(file, name, text, cause):
    with pytest.raises(em.ExactMDPError, match=f"{name}:{cause}"):
        em.load(file(name, text))


def test_symbols_are_shared_by_the_mdp_and_the_observations():
    mdp = em.MDP([("s", "go", "s", 1, "r")], discount="1/2")
    model = em.POMDP(mdp, {"s": {"yes": "p", "no": "1 - p"}})
    for fixed in model.subs(p="r").subs(r="1/4"), model.subs(r="1/4").subs(p="r"), model.subs(r="p", p="1/4"):
        assert (fixed.symbols, fixed.observed("go", "s")["no"], em.solve(fixed).value()) == ((), F(3, 4), F(1, 2))
    with pytest.raises(em.ModelError, match="in the observations"):
        model.subs(p=2)


def test_a_table_cannot_hold_observations(lamp, tmp_path):
    with pytest.raises(em.FormatError, match="cannot hold the observations"):
        em.save(lamp, tmp_path / "m.csv")
