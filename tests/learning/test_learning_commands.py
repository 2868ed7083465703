"""Exercises from courses, answered, checked and explained from the command line."""

import json
import shlex

import pytest

import exactmdp as em
from exactmdp.cli.main import main

TWICE = "(B, east, C, -1), (C, east, D, -1), (D, exit, x, 10)\n" * 2
BERKELEY = TWICE + "(E, north, C, -1), (C, east, D, -1), (D, exit, x, 10)\n"
BERKELEY += "(E, north, C, -1), (C, east, A, -1), (A, exit, x, -10)"
LOOP = "'" + "s, 1, " * 9 + "s, 1' --discount 1"
PREDICTOR = "'A, 0, B, 0; " + "B, 1; " * 6 + "B, 0' --discount 1"
CMU = "'(H, up, L, 25)' --method q-learning --step-size 0.1 --discount 0.9 --terminal L"
CMU += " --initial 'Q(H,up)=0.8, Q(L,up)=0.8'"
QUIZ = "'A, 0, B' --method td --step-size 0.1 --discount 0.9 --initial 'A=0.4, B=0.6' --terminal none"
WALK = "'C, B, A, end' --method td --step-size 1/10 --discount 1 --initial 1/2 --states A,B,C,D,E"
PATH = "'A, up, 3, B, down, 5, A, up, 7, B, up, 11, x' --terminal x --discount 0.9 --step-size 0.3"
TABLE = "--initial 'A: {up: 1, down: 2}, B: {up: 13, down: 4}'"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.txt").write_text(BERKELEY)

    def run(line, status=0):
        found = main(shlex.split(line))
        output, errors = capsys.readouterr()
        assert found == status, output + errors
        return json.loads(output) if "--json" in line else " ".join((output + errors).split())

    return run


@pytest.mark.parametrize(
    ("subject", "values", "line"),
    [
        (
            "log.txt --method first-visit --discount 1",
            {"A": "-10", "B": "8", "C": "4", "D": "10", "E": "-2"},
            "V(C) = (9 + 9 + 9 - 11)/4 = 4",
        ),
        ("log.txt --method counted --discount 1", {"B": "3", "E": "3"}, "T(C, east, D) = 3/4"),
        (f"{LOOP} --method first-visit", {"s": "10"}, "V(s) = (10)/1 = 10"),
        (f"{LOOP} --method every-visit", {"s": "11/2"}, "2 + 1)/10 = 5.5"),
        (WALK, {"A": "9/20", "B": "1/2", "E": "1/2"}, "V(A) = 0.5 + 0.1·(-0.5) = 0.45"),
        (f"{PREDICTOR} --method first-visit", {"A": "0", "B": "3/4"}, "/8 = 0.75"),
        (f"{PREDICTOR} --method batch-td", {"A": "3/4", "B": "3/4"}, "T(A, B) = 1/1"),
        (CMU, {"H": "161/50"}, "Q(H, up) = 0.8 + 0.1·24.2 = 3.22"),
        (QUIZ, {"A": "207/500"}, "0 + 0.9·0.6 = 0.54 δ = 0.54 - 0.4 = 0.14"),
    ],
)
def test_exercises(command, subject, values, line):
    assert command(f"learn {subject} --json")["values"].items() >= values.items()
    command(f"check {subject} " + " ".join(f"'V({state}) = {value}'" for state, value in values.items()))
    command(f"check {subject} 'V({next(iter(values))}) = 77'", 1)
    assert line in command(f"explain {subject}")


def test_the_counted_model(command):
    assert "C east D 3 3/4" in command("estimate log.txt")
    command("check log.txt --method counted 'T(C, east, D) = 3/4' 'R(D, exit, x) = 10' 'T(B, east, A) = 0'")
    command("estimate log.txt --discount 1 -o model.yaml")
    assert command("solve model.yaml --json")["values"]["E"] == "3"


def test_the_least_squares_sweep(command):
    subject = "tsitsiklis-van-roy --features tsitsiklis-van-roy"
    assert command(f"approximate {subject} --discount 1 --set ε=0 --json")["sweep"] == [["6/5"]]
    command(f"check {subject} 'multiplier = γ(6 - 4ε)/5' 'wtd(1) = 0 at γ = 1/2, ε = 1/2'")
    command(f"check {subject} 'multiplier = γ(6 - 2ε)/5'", 1)
    assert "X'DX = 2.5" in command(f"explain {subject}")
    command("check baird --features baird 'converges^solid = 0'")


@pytest.mark.parametrize(
    ("subject", "claim", "slip"),
    [
        (f"{LOOP} --method every-visit", "V(s) = 55", "not divided"),
        (f"{LOOP} --method every-visit", "V(s) = 10", "first-visit Monte Carlo was used"),
        (CMU, "Q(H, up) = 3.292", "terminal state's entry"),
        (QUIZ, "V(A) = 0.526", "were swapped"),
        (QUIZ, "V(A) = 0.42", "γ was dropped"),
        (f"{PATH} {TABLE} --method q-learning", "Q_1(A, up) = 2.68", "Sarsa was used in place of Q-learning"),
        (f"{PATH} --method td", "V(A) = 2.73", "old estimates"),
        ("'A, 0, B, 7, x' --method td --step-size 0.3 --discount 0.9", "V(A) = 0.567", "backwards"),
    ],
)
def test_slips_are_named(command, subject, claim, slip):
    assert slip in command(f"check {subject} '{claim}'", 1)


def test_claims_after_any_update_or_episode(command):
    subject = "log.txt --method q-learning --step-size 1/2 --discount 1"
    right = [
        "Q_3(D, exit) = 5",
        "Q(C, east) = 7/4 after episode 2",
        "Q(C, east) = -1/2 after 2 updates",
        "target_5 = 4",
    ]
    right += [
        "δ_5 = 4.5",
        "pi(D) = exit",
        "A(B) = {exit, north} after episode 1",
        "pi(D, exit) = 0.8 with epsilon = 0.3",
    ]
    command(f"check {subject} " + " ".join(map(shlex.quote, right)))
    for claim in (
        "V*(B) = 0",
        "V_13(B) = 0",
        "gain = 1",
        "east is optimal",
        "breakpoints = {}",
        "V_1(B) = 0 after update 2",
    ):
        command(f"check {subject} '{claim}'", 2)


def test_a_bare_list_is_read_only_where_its_order_is_clear(command):
    assert "Name the states" in command("check log.txt --method first-visit --discount 1 'V = [-10, 8, 4, 10, -2]'", 2)
    command(f"check {PREDICTOR} --method first-visit 'V = [0, 3/4]'")


def test_claims_with_symbols(command):
    subject = "'A, 0, B, 1, x; A, 0, B, 1, x' --method td --step-size α"
    command(f"check {subject} 'V(A) = γα^2' 'V(B) ≥ 3/4 iff α ≥ 1/2 at γ = 1' 'V(A) = 1/8 at α = 1/2, γ = 1/2'")
    command(f"check {subject} 'V(A) = γα'", 1)
    command(f"check {subject} --set α=1/2 'V(B) = 3/4'")
    assert "no symbol 'beta'" in command(f"learn {subject} --set beta=1", 2)


def test_a_file_with_its_settings_is_checked_and_graded(command, tmp_path):
    (tmp_path / "quiz.yaml").write_text("method: td\nalpha: 0.1\ngamma: 0.9\nterminal: []\nepisodes:\n- A, 0, B")
    (tmp_path / "claims.txt").write_text("model: quiz.yaml\ninitial: A=0.4, B=0.6, C=7\nV = {A: 0.414, C: 7}")
    command("check claims.txt")
    (tmp_path / "class.csv").write_text("name,V_1(A),error_1\nAda,0.414,0.14\nBo,0.526,0.14")
    assert "swapped" in command("grade quiz.yaml class.csv --initial 'A=0.4, B=0.6'")
    (tmp_path / "start.csv").write_text("A,0.4\nB,0.6")
    assert "would be overwritten" in command("grade quiz.yaml class.csv --initial start.csv -o start.csv", 2)
    run = em.learn(em.episodes("quiz.yaml"), initial={"A": 0.4, "B": 0.6})
    assert em.check(run, "V(A) = 0.414")
    assert "0.414" in str(em.explain(run, update=1))
    assert "0.414" in str(em.explain(em.episodes("quiz.yaml"), initial="A=0.4, B=0.6"))


def test_greedy_and_soft(command):
    table = "'Q(A, l) = 1, Q(A, r) = 2' --epsilon 0.1"
    assert command(f"greedy {table} --json")["policy"] == {"A": {"l": "1/20", "r": "19/20"}}
    command(f"check {table} --method greedy 'greedy(A) = r' 'pi(A, r) = 0.95'")
    assert "0.05 + 0.9 = 0.95" in command(f"explain {table} greedy")
    best = command("soft racing 0.1 --json")["values"]
    assert best == command("evaluate racing --policy '0.1-greedy(optimal)' --json")["values"]
    command(f"check racing 'soft: 0.1' 'V*(cool) = {best['cool']}' 'pi*(warm) = slow'")
    assert "Building exploration" in command("explain racing soft --soft 0.1")


def test_a_new_exercise_is_drawn_and_plotted_against_the_true_values(command, tmp_path):
    command("sample racing --policy uniform --episodes 6 --seed 4 -o drawn.yaml")
    command("plot drawn.yaml --model racing --policy uniform --method td --step-size 0.1 -o td.svg")
    assert "Dashed: the true values" in (tmp_path / "td.svg").read_text()
    assert "would be overwritten" in command("estimate drawn.yaml -o drawn.yaml", 2)
