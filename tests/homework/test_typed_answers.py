"""Answers as students type them, in the racing car."""

import pytest

import exactmdp as em

TYPED = {
    "V*(cool)": {
        "exact": [
            *("V = 3.5", "about 3.5", "7/2 (3.5)", "3.5 (7/2)", "3.5 or 7/2", "7/2, i.e. 3.5", "<p>3.5</p>", "3,5"),
            *("The answer is 3.5.", "V*(cool) is approx. 3.5", "3.50 (2 d.p.)", "3.5 points", "$3.50", r"\(\frac72\)"),
            *("I got 3.5", "the value is 3.5", "7/2 (= 3.5)", "V = about 3.5", "exactly 7/2", "Answer: V = 3.5"),
        ],
        "wrong": ["about 3.4", "V = 4.5", "9/2 (4.5)", "<p>-3.5</p>", "<p>3<sup>5</sup></p>", "3.6 (1 dp)"],
        "review": ["3.5 or 4.5", "7/2 (4.5)", "7 (1/2)", "about 4", "3.5 (2)", "(3.5)", "3.5; 2.5", "1/2γ"],
        "unreadable": ["not 3.5", "Q = 3.5", "V*(warm) = 3.5", "<s>3.5</s>", "<img src='a.png'>", "at least 3.5"],
    },
    "V^slow(cool) for all γ": {
        "exact": ["1/(1-g)", "V = 1/(1 - Gamma)", "(1-g)^-1", "<p>(1+&gamma;)/(1-g<sup>2</sup>)</p>", "(1+g)/(1-g²)"],
        "wrong": ["2/(1-g)", "g/(1-g)", "2/1-g"],
        "review": ["1/1-g"],
    },
    "fast is optimal at cool iff": {
        "exact": ["[0,1)", "always", "Always.", "for all γ", "any g", "0 <= g < 1", "γ∈[0,1)", "<p>0<=g<1</p>"],
        "wrong": ["never", "[1/2, 1)", "> 1/2", "when g is at least 0.5", "[0, 1/4) U (1/2, 1)"],
        "review": ["(0,1)", "1/2", "between 0 and 1"],
    },
    "pi*(cool)": {
        "exact": ["Fast", "go fast", "a = fast", "The best action is fast.", "always fast", "action: fast"],
        "wrong": ["choose slow", "fast or slow"],
        "unreadable": ["not fast", "never fast", "do not go fast"],
    },
}


@pytest.mark.parametrize("heading", TYPED)
def test_typed_answers(sheet, heading):
    expected = {answer: status for status, answers in TYPED[heading].items() for answer in answers}
    grading = em.grade("racing", sheet(["id", heading], *enumerate(expected)))
    assert dict(zip(expected, (student.marks[0].status for student in grading.students), strict=True)) == expected


def test_a_symbol_or_an_action_keeps_its_own_name(sheet):
    rows = [("s", "go", "end", 1, "g"), ("s", "go left", "end", 1, 0), ("s", "left", "end", 1, 1)]
    path = sheet(["id", "V^go(s)", "pi*(s) at g = 0"], [1, "g", "go left"], [2, "γ", "left"])
    marks = [[mark.status for mark in student.marks] for student in em.grade(em.MDP(rows, ["end"]), path).students]
    assert marks[0] == ["exact", "wrong"] and marks[1][0] != "exact" == marks[1][1]
