"""The files of CS747 and CS188."""

from fractions import Fraction as F

import pytest

import exactmdp as em

PLANNER = """numStates 3
numActions 2
start 1
end 0
transition 2 1 0 4 1.0
transition 1 0 1 -1 0.25
transition 1 0 2 2e0 0.75
transition 1 1 0 1 1
mdptype episodic
discount  0.5
"""
BOOK = '''class: "ValueIterationTest"

# is a wall
grid: """
    _    _    _    1
    _    #    _   -1
    S    _    _    _
"""
discount: "0.9"
valueIterations: "100"
'''


@pytest.mark.parametrize("text", [PLANNER, PLANNER.replace("mdptype ", "").upper(), f"My answer\n\n{PLANNER}"])
def test_the_reward_stands_before_the_probability(text, file):
    mdp = em.load(file("m.txt", text))
    # V(1) = (-1 + V(1)/2)/4 + 3(2 + 4/2)/4
    assert em.solve(mdp).values == {"1": F(22, 7), "2": 4, "0": 0}
    assert (mdp.start, mdp.actions("2")) == ({"1": 1}, ("1",))


def test_a_continuing_task_with_the_noise_of_floats(file):
    steps = "".join(f"transition 0 0 0 3 {p}\n" for p in (0.33333333333333337, 0.3333333333333333, 0.33333333333333337))
    mdp = em.load(file("m.txt", f"numStates 1\nnumActions 1\nend -1\n{steps}mdptype continuing\ndiscount 0.5"))
    assert em.solve(mdp).values["0"] == 6


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 1 0 4", "3 1 0 4", ":5: there is no state 3"),
        ("2 1 0 4", "2 2 0 4", ":5: there is no action 2"),
        ("4 1.0", "1.0", ":5: expected 'transition"),
        ("4 1.0", "four 1.0", ":5: expected two numbers"),
        ("0.75", "0.5", ":6: .*sum to 3/4"),
        ("numStates 3", "numStates 30000000000", "state 3 has no transition"),
        ("discount ", "discont", "Did you mean 'discount'"),
        (" 0.5\n", " 5\n", ":10: the discount is 5"),
        ("numActions 2\n", "", "numActions is missing"),
    ],
)
def test_faults_in_cs747(old, new, cause, file):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.load(file("m.txt", PLANNER.replace(old, new)))


def test_the_book_grid_has_the_values_of_the_lectures(file):
    values = em.solve(em.load(file("m.test", BOOK))).values
    assert [round(float(values[cell]), 2) for cell in ("S", "(0,2)", "(2,1)", "(3,0)")] == [0.49, 0.64, 0.57, 0.28]


def test_what_the_student_chooses_is_a_symbol(file):
    question = BOOK.replace('discount: "0.9"', 'parameterFn: "question3a"')
    assert em.load(file("m.test", question)).symbols == ("gamma", "livingReward", "noise")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("-1", "pit", ":4: a cell is"),
        ('"0.9"', "0.9", ":9: expected key"),
        ("valueIterations", "noise", ":10: .*slip"),
        ("valueIterations", "nois", "Did you mean 'noise'"),
        ("grid:", "layout:", "has no grid"),
    ],
)
def test_faults_in_cs188(old, new, cause, file):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.load(file("m.test", BOOK.replace(old, new)))
