"""The formats of pomdp-solve, Storm and PRISM."""

import re
from fractions import Fraction as F

import pytest

import exactmdp as em
from exactmdp.formats.models.drn import drn_text

CASSANDRA = """# a machine
discount: 0.9
values: cost
states: new T broken
actions: 2
start include: new 1
T: * identity
T: 0
0.5 0.5 0
0   0.5 0.5
0   0   1
T: 0 : T : T 0.25   # replaces the matrix's entry
T: 0 : T : 2 0.75
T: 1 : T reset
T: 1 : broken uniform
R: * : * : * 1
R: 1 : broken
4 5 6
R: 1 : * : new : * -7
"""
DRN = """// a comment
@type: MDP
@parameters
p
@placeholders
$0 : (-1)*p+1
@reward_models
time fuel
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0] init "a start"
//[x=0]
\taction try [2, 5]
\t\t1 : p
\t\t2 : $0
\taction try [0, 1]
\t\t1 : 0.33333333333333331
\t\t2 : 0.66666666666666663
state 1 [0, 0] goal end
\taction __NOLABEL__ [0, 0]
\t\t1 : 1
state 2 [0, 0] end
\taction __NOLABEL__ [0, 0]
\t\t2 : 1
"""
PRISM = {
    "tra": "# Transitions (MDP)\n3 4 5\n0 0 1 0.25 toss\n0 0 0 0.75 toss\n0 1 2 1 leave\n1 0 1 1\n2 0 2 1\n",
    "lab": '# Labels\n0="init" 1="deadlock" 2="won"\n0: 0\n1: 2\n',
    "srew": '# Reward structure "r"\n# State rewards\n3 1\n0 2\n',
    "trew": '# Reward structure "r"\n# Transition rewards\n3 4 1\n0 0 1 8\n',
}


def test_cassandra(file):
    rows = [("new", "0", "new", "1/2", 1), ("new", "0", "T", "1/2", 1), ("new", "1", "new", 1, -7)]
    rows += [("T", "0", "T", "1/4", 1), ("T", "0", "broken", "3/4", 1)]
    rows += [("T", "1", "new", "1/2", -7), ("T", "1", "T", "1/2", 1), ("broken", "0", "broken", 1, 1)]
    rows += [("broken", "1", t, "1/3", r) for t, r in (("new", -7), ("T", 5), ("broken", 6))]
    assert em.load(file("m.mdp", CASSANDRA)) == em.MDP(rows, None, "min", 0.9, start={"new": 0.5, "T": 0.5})


def test_drn(file):
    path = file("m.drn", DRN)
    mdp = em.load(path, reward="time", target="end").subs(p=0.5)
    assert mdp.transitions[1:3] == (("0", "try#0", "2", F(1, 2), 3), ("0", "try#1", "1", F(1, 3), 1))
    assert (mdp.discount, mdp.start, mdp.terminal) == (1, {"0": 1}, {"1": 0, "2": 0})
    assert em.solve(em.load(path, target="goal", objective="min").subs(p=0.5)).values["0"] == F(1, 3)
    with pytest.raises(em.FormatError, match="several reward structures: 'time', 'fuel'"):
        em.load(path)


def test_prism_in_each_form(file):
    rows = [("0", "toss", "1", 0.25, 10), ("0", "toss", "0", 0.75, 2), ("0", "leave", "2", 1, 2)]
    expected = em.MDP([*rows, ("1", "0", "1", 1, 0), ("2", "0", "2", 1, 0)], discount=1, start="0")
    path, *_ = [file(f"m.{suffix}", text) for suffix, text in PRISM.items()]
    assert em.load(path) == em.load(file("all.pexp", "\n".join(PRISM.values()))) == expected
    assert em.load(file("m.tra", "3 4 5\n0 0.25:1 0.75:0 toss\n0 1:2 leave\n1 1:1\n2 1:2")) == expected
    assert em.solve(em.load(path, target="won")).values == {"0": 1, "1": 1, "2": 0}


def test_storms_explicit_chain(file):
    file("m.lab", "#DECLARATION\ninit six\n#END\n0 init\n1 six\n")
    file("m.state.rew", "0 1\n")
    mdp = em.load(file("m.tra", "dtmc\n0 0 0.8333333333333334\n0 1 0.16666666666666666\n1 1 1\n"))
    assert em.solve(mdp).values["0"] == 6


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.pomdp", "states: 2\nactions: 1\nO: 0 uniform\n", "3: 'observations:' must come before"),
        ("m.mdp", CASSANDRA.replace("values", "valeus"), "3: 'valeus' is not a keyword. Did you mean 'values'?"),
        ("m.mdp", CASSANDRA.replace("broken uni", "brokn uni"), "15: there is no state 'brokn'. Did you mean"),
        ("m.mdp", CASSANDRA.replace("4 5 6", "4 5"), "17: expected 3 numbers, but found 2"),
        ("m.mdp", CASSANDRA.replace("0.75", "0.7"), "13: the probabilities of '0' in 'T' sum to 19/20"),
        ("m.mdp", CASSANDRA + "discount: 1", "20: 'discount:' is given twice"),
        ("m.drn", DRN.replace("MDP", "POMDP"), "2: this is a POMDP"),
        ("m.drn", DRN.replace("MDP", "CTMC"), "2: this is a continuous-time Markov chain"),
        ("m.drn", DRN.replace("1 : p", "1 : [0.1, 0.2]"), "17: this is an interval model"),
        ("m.drn", DRN.replace("1 : p", "1 : gamma"), "17: the parameter gamma"),
        ("m.drn", DRN.partition("state 2")[0], "25: the file ends before"),
        ("m.tra", "2 2 2 1\n- - 0 - 0\n", "1: this is a POMDP"),
        ("m.tra", "# Transitions (CTMC)\n1 1\n0 0 1\n", "2: this is a continuous-time"),
        ("m.tra", "2 2\n0 1 3\n1 0 2\n", "2: the probabilities of '0' in '0' sum to 3, not 1. If these are rates"),
        ("m.tra", PRISM["tra"].removesuffix("2 0 2 1\n"), "6: there are 4 transitions"),
    ],
)
def test_refusals(file, name, text, message):
    with pytest.raises(em.ExactMDPError, match=re.escape(f"{name}:{message}")):
        em.load(file(name, text))


def test_a_drn_file_of_the_first_release_reads_as_its_original(file):
    text = """//exactmdp {"discount": "0.5", "terminal": {"t": "4"}, "transitions": [["s", "a", "t", "1", "1"]]}
@type: MDP\n@parameters\n\n@reward_models\nreward\n@nr_states\n3\n@nr_choices\n3\n@model
state 0 [0] init\naction a [1]\n1 : 1/2\n2 : 1/2
state 1 [0] terminal\naction end [4]\n2 : 1
state 2 [0] done\naction stay [0]\n2 : 1
"""
    assert em.load(file("m.drn", text)) == em.MDP([("s", "a", "t", 1, 1)], {"t": 4}, discount=0.5)


def test_an_edited_drn_file_is_read_as_storm_would_read_it(file):
    mdp = em.load(file("m.drn", drn_text(em.load("racing")).replace("action fast [2]", "action fast [8]")))
    assert em.solve(mdp).values["0"] == F(25, 2)


@pytest.mark.parametrize(
    ("name", "objective", "discount", "shift"),
    [
        ("racing", "max", "1/2", 0),
        ("racing", "min", "0", 0),
        ("russell-norvig", "max", "9/10", 0),
        ("russell-norvig", "min", "9/10", 2),
        ("gambler", "max", "1", 0),
    ],
)
def test_storm_gets_the_same_exact_values(file, name, objective, discount, shift):
    stormpy = pytest.importorskip("stormpy")
    mdp = em.load(name, objective=objective, discount=discount)
    model = stormpy.build_model_from_drn[stormpy.Rational](file("m.drn", drn_text(mdp, shift=shift)))
    result = stormpy.model_checking(model, stormpy.parse_properties(f'R{objective}=? [F "done"]')[0])
    added = shift and shift / (1 - F(discount))
    found = {state: F(str(result[n]).split()[0]) - added for n, state in enumerate(mdp.states)}
    assert found == em.solve(mdp).values


def test_storm_reads_symbols_and_we_read_what_it_writes(file):
    stormpy = pytest.importorskip("stormpy")
    robot = em.load("recycling-robot").subs(gamma=0.9)
    path = file("m.drn", drn_text(robot))
    stormpy.io.export_to_drn(stormpy.build_model_from_drn[stormpy.RationalFunction](path), path)
    point = {"alpha": "1/3", "beta": "1/7", "r_search": 2, "r_wait": "1/2"}
    assert em.solve(em.load(path).subs(point)).values["0"] == em.solve(robot.subs(point)).values["high"]
