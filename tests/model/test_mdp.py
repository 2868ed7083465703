import copy
import pickle
from fractions import Fraction as F

import pytest
import sympy

import exactmdp as em
from exactmdp.model.labels import Labels

ROWS = [("a", "go", "a", "p", "r"), ("a", "go", "end", "1-p", 0), ("a", "quit", "end", 1, 2)]


def game(**arguments):
    return em.MDP(ROWS, ["end"], **arguments)


def test_states_and_actions_are_in_order_of_first_appearance_with_terminals_last():
    mdp = em.MDP([("b", "y", "t", 1, 0), ("a", "x", "b", 1, 0), ("b", "x", "a", 1, 0)], {"t": 3})
    assert (mdp.states, mdp.actions("b"), mdp.actions("t"), mdp.terminal) == (("b", "a", "t"), ("y", "x"), (), {"t": 3})
    assert mdp.discount == em.gamma


def test_nested_dicts_and_split_rows_are_the_same_model():
    nested = {"a": {"go": {"a": ("p", "r"), "end": "1-p"}, "quit": [("end", 0.5, 2), ("end", 0.5, 2)]}}
    assert em.MDP(nested, "end") == game() != game(objective="min")
    assert len({em.MDP(nested, "end"), game()}) == 1


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        ([("s", "a", "s", "0.33", 0)] * 3, {}, r"'a' in 's' sum to 99/100, not 1\. Did you mean 1/3 for 0.33\?"),
        ([("s", "a", "s", 2, 0), ("s", "a", "s", -1, 0)], {}, "negative"),
        ([("s", "a", "s", -1, 0)], {"rescale": True}, "negative"),
        ([("s", "a", "s", "p", 0)], {}, "sum to p"),
        ([("s", "a", "s", 0, 0)], {}, "sum to 0"),
        ([("s", "a", "s", 100, 0)], {}, "% sign"),
        ([("cool", "a", "col", 1, 0)], {}, "Did you mean 'cool'"),
        ([("s", "a", "s", 1, 1)], {"terminal": ["s"]}, "is terminal, yet"),
        ([("s", "a", "s")], {}, "is not a row"),
        ([("s", "a", [], 1, 0)], {}, "hashable"),
        ([("s", "a", "s", [1], 0)], {}, "not a number"),
        ([], {}, "no transitions"),
        ([("s", "a", "s", 1, 0)], {"discount": 1.1}, "from 0 to 1"),
        ([("s", "a", "s", 1, 0)], {"start": {"s": 0.5}}, "start sum to 1/2"),
        ([("s", "a", "s", 1, 0)], {"discount": 0.5, "parameters": {"γ": 0.9}}, "given twice"),
    ],
)
def test_what_is_no_mdp(rows, arguments, cause):
    with pytest.raises(em.ModelError, match=cause):
        em.MDP(rows, **arguments)


def test_rescaling_happens_on_request():
    mdp = em.MDP([("s", "a", "s", "0.33", r) for r in range(3)], rescale=True)
    assert [row.probability for row in mdp.transitions] == [F(1, 3)] * 3


def test_subs_makes_a_new_model_and_checks_it():
    mdp = game(discount=0.5)
    fixed = mdp.subs({sympy.Symbol("p"): "1/4"}, r=-1, gamma=0.9)
    assert fixed.transitions[0][3:] == (F(1, 4), -1)
    assert (fixed.discount, fixed.symbols, mdp.discount, mdp.symbols) == (F(9, 10), (), F(1, 2), ("p", "r"))
    assert fixed.subs(p="p", r="r", gamma=0.5) == mdp
    with pytest.raises(em.ModelError, match="negative"):
        mdp.subs(p=2)
    with pytest.raises(em.LabelError, match="no symbol 'rr'"):
        mdp.subs(rr=1)
    with pytest.raises(em.ModelError, match="divides by zero at x = 1"):
        mdp.subs(r="1/(1-x)").subs(x=1)


def test_a_parameter_follows_those_that_it_mentions():
    mdp = game(discount=0.5, parameters={"p": "1-q", "q": "1/4", "r": "gamma"})
    assert (mdp.transitions[0][3:], mdp.symbols) == ((F(3, 4), F(1, 2)), ())
    assert mdp.subs(q="1/3", gamma=1).transitions[0][3:] == (F(2, 3), 1)
    assert mdp.subs(q="q").symbols == ("q",)


def test_substitutions_compose():
    assert game().subs(r="2r").subs(r=5).transitions[0].reward == 10
    assert game().subs(p="r", r="p").subs(p=7, r="1/2").transitions[0][3:] == (F(1, 2), 7)


@pytest.mark.parametrize("name", ["recycling-robot", "russell-norvig", "gridworld-5x5"])
def test_models_survive_pickling(name):
    mdp = em.load(name)
    assert mdp.transitions and mdp.terminal is not None  # cached views must not get in the way
    for other in pickle.loads(pickle.dumps(mdp)), copy.deepcopy(mdp):
        assert (other, other.grid, other.parameters) == (mdp, mdp.grid, mdp.parameters)
        assert other.subs(gamma=0.25) == mdp.subs(gamma=0.25)


def test_models_are_immutable():
    with pytest.raises(AttributeError, match="immutable"):
        game().objective = "min"
    with pytest.raises(TypeError):
        game().terminal["end"] = 1
    assert game().replace(terminal={"end": 1}).terminal == {"end": 1}


def test_labels_are_found_loosely_but_never_guessed():
    labels = Labels([(1, 3), "Cool", "a", "A", 7], "state")
    assert [labels.find(x) for x in ("(1,3)", "1, 3", " cool", "A", "7")] == [0, 0, 1, 3, 4]
    with pytest.raises(em.LabelError, match="could be"):
        labels.find(" a")


@pytest.mark.parametrize(
    "rows",
    [
        [(n, "a", n, 1, "1e199999") for n in range(5000)],
        [("s", "a", "s", "1/40", f"1/(1+x{n})") for n in range(40)],
        [("s", "a", "s", "(1+a+b+c)^30", "(1+d+e+f)^30")],
        [("s", "a", "s", F(1, 10**9 + n), 0) for n in range(30_000)],
    ],
    ids=["long numbers", "denominators with symbols", "products", "denominators"],
)
def test_short_rows_cannot_stand_for_a_huge_model(rows):
    with pytest.raises(em.ModelError, match="limit"):
        em.MDP(rows)


def test_subs_cannot_make_a_huge_number():
    with pytest.raises(em.ModelError, match="limit"):
        em.MDP([("s", "a", "s", 1, "x^9999")]).subs(x="9^99999")
