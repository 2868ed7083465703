"""Exercises on episodes, hidden states and the long run."""

from fractions import Fraction
from pathlib import Path

import pytest

import exactmdp as em

TD = """\
episodes: (A, go, B, R), (B, go, A, 1), (A, go, B, 0)
fields: s, a, s', r
terminal: none
method: td
step-size: α
initial: {A: 0, B: c}
discount: 0.9
vary: {R: [2, 4], α: [0.1], c: [1, 3]}
questions: [V_1(A), target_2, error_2, V(B), V(A)]
"""


def by_hand(reward, start, first=None):
    """The answers to TD, perhaps going on from another V_1(A)."""
    a = first or (reward + Fraction(9, 10) * start) / 10
    target = 1 + Fraction(9, 10) * a
    b = start + (target - start) / 10
    return [a, target, target - start, b, a + (Fraction(9, 10) * b - a) / 10]


def test_episodes_are_set_and_marked(sheet):
    Path("td.yaml").write_text(TD, encoding="utf-8")
    assignment = em.assign("td.yaml", 2)
    files, rows = assignment.save("out", "markdown"), []
    for variant in assignment.variants:
        reward, start = variant.parameters["R"], variant.parameters["c"]
        assert variant.answers == tuple(map(str, by_hand(reward, start)))
        paper = Path("out/papers", f"{variant.id}.md").read_text(encoding="utf-8")
        assert f"| 1 | A | go | B | {reward} |" in paper and f"B: ${start}$" in paper and "TD(0)" in paper
        rows += [[variant.id, *variant.answers], [variant.id, *map(str, by_hand(reward, start, Fraction(7)))]]
        rows += [[variant.id, "7", "8", "9", "10", "11"]]
    assert "practice.html" in files
    grading = em.grade("td.yaml", sheet(["variant", "Q1", "Q2", "Q3", "Q4", "Q5"], *rows))
    expected = [["exact"] * 5, ["wrong", *["review"] * 4], ["wrong"] * 5] * 2
    assert [[mark.status for mark in student.marks] for student in grading.students] == expected


def test_episodes_in_a_file_of_their_own(folder):
    (folder / "week").mkdir()
    Path("week/trips.txt").write_text("Episode 1\nA, 2, B, 1, A, 2, B, 3\nEpisode 2\nB, 5\n")
    Path("week/ex.yaml").write_text("episodes: trips.txt\nmethod: first-visit\ndiscount: 1\nquestions: [V]\n")
    assignment = em.assign("week/ex.yaml")
    assert assignment.variants[0].answers == ("{A: 8, B: 11/2}",)
    assert str(folder / "week/trips.txt") in assignment.exercise.inputs


@pytest.mark.parametrize(
    ("model", "more", "answers"),
    [
        ("tiger", "", {"b(left | listen left, listen left)": "289/298", "pi*_2(0.5, 0.5)": "listen"}),
        (
            "maintenance",
            "settings: ['criterion: average', 'constraint: x(*, mend) + x(*, repair) <= 0.08']",
            {"gain": "95/219", "constrained": "387/875", "price(1)": "44/35", "pi*(3)": "run"},
        ),
        (
            "{objective: min, transitions: {good: {run: {good: 3/4, worn: 1/4}},"
            " worn: {run: {to: worn, reward: 2}, renew: {to: good, reward: 3}}}}",
            "settings: ['criterion: average', 'passive: run']",
            {"index(worn)": "7", "indexable": "yes"},
        ),
    ],
)
def test_published_figures(exercise, sheet, model, more, answers):
    path = exercise(*answers, model=model, vary="", more=more)
    assignment = em.assign(path)
    assert assignment.variants[0].answers == tuple(answers.values())
    assignment.save("out", "html")
    marked = em.grade(path, sheet([f"Q{k + 1}" for k in range(len(answers))], answers.values()))
    assert marked.students[0].score == len(answers)
