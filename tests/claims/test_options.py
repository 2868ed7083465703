"""Options of topics in claims. In racing, fast in cool pays 2 and warms up half the time; γ is 1/2."""

import pytest

import exactmdp as em

RACING = em.load("racing")


def checked(tmp_path, text):
    (path := tmp_path / "claims.txt").write_text(text, encoding="utf-8")
    return em.check(RACING, path)


@pytest.mark.parametrize(
    "text",
    [
        "start: cool\nplan: fast, slow\nreturn = 5/2",
        "Start = cool\nPlan:\nfast\nslow\nreturn = 5/2",
        "V*:\ncool 7/2\nplan: [fast, slow]\nstart: cool\ndistribution(warm) = 1/4",
        "return = 5/2 with plan = fast, slow, start = cool",
        "return = 2.9 with start = cool and plan = fast, slow, γ = 0.9",
        "plan: slow\nreturn = 2 with plan = fast with start = cool=1, warm=0",
        "lpvalue = 17/2 with weights = cool=1, warm=2",
        "weights: cool=1, warm=2\nlpvalue = 17/2\nweights: none\nlpvalue = 3",
        "V_1(cool) = 9/4 with order = warm, cool",
        "V_1(cool) = 3 with initial = {cool: 4}",
    ],
)
def test_lines_and_clauses_set_options(tmp_path, text):
    verdicts = checked(tmp_path, text)
    assert (verdicts.status, verdicts.notes) == ("exact", ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("V*(cool) = 3.5 with start = cool", "does not depend on 'start'"),
        ("return = 1 with plan = slow, start = cool, plan = fast", "two values"),
        ("Start: coool\nreturn = 1 with plan = slow with start = cool", "there is no state 'coool'"),
        ("discount: 1/2\nstart: coool\nreturn = 1 with plan = slow", "cool"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        checked(tmp_path, text)


@pytest.mark.parametrize("rest", ["V*(cool) = 3.5", "weights: cool=1, warm=1\nlpvalue = 6"])
def test_an_unused_line_is_named(tmp_path, rest):
    verdicts = checked(tmp_path, f"weights: cool=1, warm=2\n{rest}")
    assert verdicts
    assert "claims.txt:1: no claim after 'weights: cool=1, warm=2' uses it." in str(verdicts.notes)


def test_a_symbol_comes_before_an_option():
    mdp = em.MDP([("s", "go", "end", 1, "start")], ["end"], discount=1)
    assert em.check(mdp, "V*(s) = 2 with start = 2").status == "exact"


@pytest.mark.parametrize("plan", ["plan: fast, slow", '"plan: fast, slow"', "Plan,fast,slow"])
def test_a_sheet_sets_options(tmp_path, plan):
    (path := tmp_path / "answers.csv").write_text(f"start: cool\n{plan}\nname,return = ?\nann,2.5\nbob,9\n")
    assert [student.marks[0].status for student in em.grade(RACING, path).students] == ["exact", "wrong"]
    path.write_text(f"{plan}\nname,V*(cool)\nann,3.5\n")
    with pytest.raises(em.ClaimError, match="no question depends on"):
        em.grade(RACING, path)


def test_an_ordinary_word_heads_no_question(tmp_path):
    (path := tmp_path / "answers.csv").write_text("name,Period (optional),Return,lpvalue,V*(cool)\nann,2,no,3,3.5\n")
    assert em.grade(RACING, path).questions == ("lpvalue", "V*(cool)")
