"""Prose and placeholders where a number belongs are refused with their place; formulas and symbols are not."""

import pytest

import exactmdp as em
from exactmdp.formats.by_state.sources import load_values

PROSE = [
    *("about -1.5", "About −1.5", "about-1.5", "approx (2)", "penalty -1", "win +10", "2 points", "10pts", "5 kg"),
    *("10 (goal)", "10(goal)", "80% sure", "-1 to -2", "1 or -1"),
    *("TBD", "tbd", "-TBD", "(todo)", "unknown", "XXX", "same", "one", "one-half", "NA", "n/a"),
]
FORMULAS = [
    *("r", "1 - p", "r_wait", "cost - 1", "stake", "stake - 1", "stake-1", "2stake", "2*stake", "2 r", "2 r_wait"),
    *("0.9 gamma", "alpha -1", "2(1 - p)", "2 pq", "2pt", "ca - 1", "points"),
]
HEADER = "state,action,next,probability,reward\n"
MODELS = {  # each has the cell in its line 3
    "m.csv": "terminal: goal\n" + HEADER + "a,x,goal,1,{}",
    "terminal.csv": HEADER + "a,x,goal,1,1\ngoal,terminal,,,{}",
    "matrix.csv": ",a,b,reward\na,0,1,2\nb,1,0,{}",
}
STORED = {
    "rows.yaml": "terminal: [goal]\ntransitions:\n  - [a, x, goal, 1, '{}']",
    "m.json": '{{"terminal": ["goal"], "transitions": [["a", "x", "goal", 1, "{}"]]}}',
}


@pytest.mark.parametrize("name", MODELS)
def test_prose_in_a_model_is_refused_with_its_line(name, file):
    for cell in PROSE:
        with pytest.raises(em.ExactMDPError, match=rf"{name}:3: .*(remark|word where a number|missing value)"):
            em.load(file(name, MODELS[name].format(cell)))


@pytest.mark.parametrize("cell", [*FORMULAS, "2 cost", "cost -1"])
def test_a_formula_in_a_model_is_read_as_in_python(cell, file):
    read = em.load(file("m.csv", MODELS["m.csv"].format(cell)))
    assert read.transitions == em.MDP([("a", "x", "goal", 1, cell)], ["goal"]).transitions


@pytest.mark.parametrize("name", STORED)
@pytest.mark.parametrize("cell", ["unknown", "half", "2 stake", "stake -1"])
def test_a_model_file_of_format_1_may_name_its_symbols_by_any_word(name, cell, file):
    read = em.load(file(name, STORED[name].format(cell)))
    assert read.transitions == em.MDP([("a", "x", "goal", 1, cell)], ["goal"]).transitions


@pytest.mark.parametrize(
    ("name", "text", "symbol"),
    [
        ("m.csv", HEADER + "a,x,a,1,2 points\na,y,a,1,points", "points"),
        ("m.csv", HEADER + "a,x,a,empty,0\na,x,b,1 - empty,0\nb,x,b,1,1", "empty"),
        ("m.csv", HEADER + "a,x,a,1,TBD\nTBD,parameter,,,3", "TBD"),
    ],
)
def test_a_word_that_the_file_declares_or_uses_plainly_is_a_symbol(name, text, symbol, file):
    assert symbol in em.load(file(name, text)).as_written()[0].symbols


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("m.csv", "discount: TBD\n" + HEADER + "a,x,a,1,1", 1),
        ("m.txt", "numStates 1\nnumActions 1\nend -1\ntransition 0 0 0 1 1\ndiscount TBD", 5),
        ("m.test", 'grid: """\nS 1\n"""\nlivingReward: "TBD"', 4),
    ],
)
def test_a_placeholder_in_a_setting(name, text, line, file):
    with pytest.raises(em.ExactMDPError, match=f"{name}:{line}: 'TBD' is a word where a number belongs"):
        em.load(file(name, text))


def test_prose_among_rewards_or_values_in_a_file_of_their_own(file):
    amounts = file("r.csv", "state,reward\ncool,1\nwarm,about -1.5")
    with pytest.raises(em.ExactMDPError, match=r"r\.csv:3: 'about -1\.5' may be a number with a remark"):
        em.load(file("m.csv", ",cool,warm\ncool,0,1\nwarm,1,0"), reward=amounts)
    with pytest.raises(em.ExactMDPError, match=r"v\.csv:3: 'TBD' is a word"):
        load_values(em.load("racing"), file("v.csv", "state,value\ncool,1\nwarm,TBD"))


def test_rewards_in_episodes(file):
    log = "state,action,reward,next\nA,x,1,B\nB,x,{},end"
    for cell in PROSE:
        with pytest.raises(em.ExactMDPError, match=r"e\.csv:3: .*(remark|word where a number|missing value)"):
            em.episodes(file("e.csv", log.format(cell)))
    for cell in FORMULAS:
        ((_, last),) = em.episodes(file("e.csv", log.format(cell))).episodes
        assert last.reward == next(iter(em.MDP([("a", "x", "a", 1, cell)]).exact_transitions()))[4]


@pytest.mark.parametrize(
    "setting", ["discount: TBD", "alpha: TBD", "initial: TBD", "initial: A = TBD", "weights: 1, TBD"]
)
def test_a_placeholder_in_a_setting_of_episodes(setting):
    with pytest.raises(em.ExactMDPError, match="line 1: 'TBD' is a word"):
        em.episodes(f"{setting}\nA, 0, B, 1")


def test_a_placeholder_in_a_table_beside_episodes(file):
    file("v.yaml", "values:\n  A: 1\n  B: TBD")
    with pytest.raises(em.ExactMDPError, match=r"v\.yaml:3: 'TBD' is a word"):
        em.episodes(file("e.txt", "initial: v.yaml\nA, 0, B, 1"))
