"""Setting proofs as homework, and marking them."""

import csv
import json
from functools import cache

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.theorems.homework import marking
from exactmdp.theorems.homework.sheet import ProofSheet

CONTRACTS = """
theorem contracts "T is a contraction"   # secret remark
  given u, v : S -> R
  show ||T u - T v|| <= gamma ||u - v||
"""
ITS_PROOF = """  idea "secret idea"
proof
  let d = ||u - v||
  have [near] u <= v + d and v <= u + d   by norm-bound
  have [up] T u <= T(v + d) by near, monotonicity = T v + gamma d by constant-shift
  have [down] T v <= T(u + d) by near, monotonicity = T u + gamma d by constant-shift
  have for all s in S: |(T u)(s) - (T v)(s)| <= gamma d   by up, down
qed by norm-attained
"""
DEFINITION = "define [W] (W v)(s) = (T(T v))(s) where v : S -> R; s in S\n"
TWICE = """theorem twice "Two sweeps"
  given u, v : S -> R
  show ||W u - W v|| <= gamma^2 ||u - v||
"""
TWICE_PROOF = """proof
  have ||W u - W v|| = ||T(T u) - T(T v)||   by W, equal-norms
     <= gamma ||T u - T v|| by contracts <= gamma^2 ||u - v|| by contracts
qed
"""
FIRST, SECOND = CONTRACTS + ITS_PROOF, DEFINITION + TWICE + TWICE_PROOF
SHEET = f"{FIRST}points 2.5\n{SECOND}"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.proof").write_text(SHEET)
    return tmp_path


@cache
def checked_sheet(text):
    """A sheet is checked once, as it is for a whole class."""
    return ProofSheet("sheet.proof")


@pytest.fixture
def marks(folder, monkeypatch):
    def marks(answer, sheet=SHEET):
        monkeypatch.setattr(marking, "ProofSheet", lambda path: checked_sheet(sheet))
        (folder / "sheet.proof").write_text(sheet, encoding="utf-8")
        (folder / "answer.proof").write_text(answer, encoding="utf-8")
        return em.mark_proofs("sheet.proof", "answer.proof").students[0].marks

    return marks


def statuses(marks):
    return [mark.status for mark in marks]


def test_the_handout_gives_nothing_away_and_earns_nothing(marks):
    handout = checked_sheet(SHEET).handout()
    assert not any(word in handout for word in ("secret", "have", "near", "let d"))
    assert all(words in handout for words in (DEFINITION, TWICE, "2.5 points", "monotonicity"))
    assert statuses(marks(handout)) == ["blank", "blank"]
    assert statuses(marks(handout.replace(TWICE + "proof\n\nqed", TWICE + TWICE_PROOF))) == ["blank", "exact"]


@pytest.mark.parametrize(
    "answer",
    [
        SHEET,
        SECOND + FIRST,
        FIRST + TWICE + TWICE_PROOF,
        SHEET.replace("<=", "≤").replace("->", "→").replace("gamma", "γ").replace("\n", "\r\n"),
        SHEET.replace("theorem twice", "lemma my-answer"),
        FIRST.replace("theorem contracts", "lemma mine") + CONTRACTS + "proof qed by mine\n" + SECOND,
        " ".join((FIRST + TWICE + TWICE_PROOF).replace("# secret remark", "").split()),
    ],
)
def test_right_answers_pass_however_they_are_laid_out(marks, answer):
    assert statuses(marks(answer)) == ["exact", "exact"]


OWN_COPY = CONTRACTS.replace("theorem contracts", "lemma monotonicity") + "proof qed by contraction\n"


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        (CONTRACTS + "proof qed by contraction\n", "does not allow"),
        (OWN_COPY + CONTRACTS + "proof qed by monotonicity\n", "does not allow"),
        (CONTRACTS.replace("contracts", "other") + "proof qed by contracts\n", "the result to be proved"),
        (CONTRACTS.replace("show", "assume u = v show") + ITS_PROOF, "not the sheet's"),
        (CONTRACTS.replace("<= gamma", "<= 2") + ITS_PROOF, "not the sheet's"),
        (CONTRACTS.replace("T u - T v", "T u - T u") + "proof qed by norm-attained\n", "not the sheet's"),
    ],
)
def test_a_part_cannot_be_cheated(marks, first, reason):
    cheated, second = marks(first + SECOND)
    assert (cheated.status, second.status) == ("wrong", "exact")
    assert reason in cheated.reason


@pytest.mark.parametrize("label", ["W", "mine"])
def test_a_definition_cannot_be_changed(marks, label):
    changed = f"define [{label}] (W v)(s) = 0 where v : S -> R; s in S\n"
    mark = marks(f"{FIRST}{changed}{TWICE}proof qed by {label}, norm-attained")[1]
    assert (mark.status, mark.answer) == ("wrong", "a changed statement")


def test_a_bundled_definition_cannot_be_changed(marks):
    stated = 'theorem q "" given p, q : S x A -> R show ||H p - H q|| <= gamma ||p - q||\n'
    changed = "define [q-norm] ||q|| = 0 where q : S x A -> R\n"
    (mark,) = marks(f"{changed}{stated}proof qed by q-norm", stated + "proof qed by q-contraction")
    assert mark.status in ("wrong", "unreadable")


def test_the_result_may_not_be_cited_even_if_a_later_part_cites_it(marks):
    sheet = FIRST + SECOND.replace("by contracts", "by contraction")
    cheated, second = marks(
        CONTRACTS + "proof qed by contraction\n" + SECOND.replace("by contracts", "by contraction"), sheet
    )
    assert (cheated.reason, second.status) == ("That is the result to be proved.", "exact")
    assert "contraction" not in checked_sheet(sheet).handout().partition("theorem contracts")[0]


def test_a_routine_lemma_may_not_be_cited_to_prove_itself(marks):
    stated = 'theorem t "" given x, y, z : S -> R show ||x - y|| + ||y - z|| >= ||x - z||\n'
    sheet = stated + "proof choose s in S with ||x - z|| = |x(s) - z(s)| by norm-attained\n"
    sheet += "have |x(s) - y(s)| + |y(s) - z(s)| <= ||x - y|| + ||y - z|| by norm-bound qed"
    assert marks(stated + "proof qed by triangle", sheet)[0].reason == "That is the result to be proved."


def test_a_routine_lemma_that_is_set_does_not_come_unasked(marks):
    stated = 'lemma t "" given x : N -> R; n in N show |sum_{i<n} x_i| <= sum_{i<n} |x_i|\n'
    sheet = stated + "proof induction on n base qed by sum step qed by sum, induction"
    assert statuses(marks(stated + "proof qed by algebra", sheet)) == ["review"]


def test_the_sheet_can_allow_and_forbid(marks):
    short = CONTRACTS + "proof qed by contraction\n"
    assert statuses(marks(short + SECOND, "allow contraction\n" + SHEET)) == ["exact", "exact"]
    assert statuses(marks(SHEET, f"{FIRST}forbid contracts\n{SECOND}")) == ["exact", "wrong"]
    with pytest.raises(em.FormatError, match=r"sheet.proof:1.*Did you mean 'contraction'"):
        marks(SHEET, "allow contration\n" + SHEET)
    with pytest.raises(em.FormatError, match="no part follows"):
        marks(SHEET, SHEET + "points 3")


def test_a_mistake_in_one_part_costs_no_other(marks):
    broken, second = marks(FIRST.replace("let d =", "let d = = ") + SECOND)
    assert (broken.status, second.status) == ("unreadable", "exact")
    assert broken.reason.startswith("answer.proof:7:")
    false = marks(FIRST.replace("= T v + gamma d", "= T v") + SECOND)
    assert statuses(false) == ["wrong", "exact"]
    assert statuses(marks(SHEET + FIRST)) == ["review", "exact"]


def test_a_counterexample_is_a_part_too(marks):
    claim = 'counterexample rises "No" against contraction\n  given v : S -> R\n  claim v <= T v\n'
    sheet = claim + "  discount 0\n  row s, a, s, 1, 0\n  example v = 1\n"
    assert statuses(marks(sheet, sheet)) == ["exact"]
    assert statuses(marks(sheet.replace("v = 1", "v = 0"), sheet)) == ["wrong"]
    assert statuses(marks(em.proof_handout("sheet.proof"), sheet)) == ["blank"]
    assert "v = 1" not in em.proof_handout("sheet.proof")


def test_a_sheet_must_be_proved_itself(marks):
    with pytest.raises(em.FormatError, match="the sheet's own 'contracts' is not accepted"):
        marks(SHEET, CONTRACTS + "proof qed")


def test_a_folder_is_marked_into_a_sheet_and_no_file_is_lost(folder, capsys):
    for name, content in {"a/work.proof": SHEET, "=b.txt": SECOND, "c.pdf": "%PDF\0\0\0\x01", ".hidden": ""}.items():
        (folder / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "class" / name).write_text(content)
    assert main(["prove", "class", "--sheet", "sheet.proof", "-o", "marks.csv"]) == 1
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["file"], row["score"], row["contracts"], row["twice"]) for row in csv.DictReader(file)]
    assert rows == [
        ("'=b.txt", "2.5", "blank", "exact"),
        ("a/work.proof", "3.5", "exact", "exact"),
        ("c.pdf", "0", "unreadable", "unreadable"),
    ]
    capsys.readouterr()
    assert main(["prove", "class/a/work.proof", "--sheet", "sheet.proof", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["students"][0]["score"] == "3.5"


def test_the_handout_overwrites_nothing(folder):
    (folder / "sheet.proof").write_text(TRIANGLE + AT_A_STATE)
    assert main(["prove", "sheet.proof", "--handout", "-o", "sheet.proof"]) == 2
    assert (folder / "sheet.proof").read_text() == TRIANGLE + AT_A_STATE


TRIANGLE = 'theorem t "" given u, v : S -> R show ||u + v|| <= ||u|| + ||v||\n'
AT_A_STATE = """proof choose [top] s in S with ||u + v|| = |u(s) + v(s)|
  have ||u + v|| <= |u(s)| + |v(s)| by top <= ||u|| + ||v|| qed
"""
ORDER = 'theorem t "" given u, v : S -> R assume [h] u <= v show T u <= T v\n'
BY_ACTIONS = "proof have for all s in S, a in A(s): Q_u(s, a) <= Q_v(s, a) by Q, h qed by T\n"


@pytest.mark.parametrize(
    ("sheet", "answer", "status"),
    [
        (TRIANGLE + AT_A_STATE, TRIANGLE + "proof qed by algebra", "review"),
        (TRIANGLE + AT_A_STATE, TRIANGLE + "proof have 0 < 1 have 2 ||u + v|| <= 2 ||u|| + 2 ||v|| qed", "review"),
        (TRIANGLE + AT_A_STATE, f"{TRIANGLE.replace('m t', 'm x')}proof qed\n{TRIANGLE}proof qed by x", "review"),
        (TRIANGLE + AT_A_STATE, TRIANGLE + "proof have for all s in S: |u(s) + v(s)| <= ||u|| + ||v|| qed", "exact"),
        (ORDER + BY_ACTIONS, ORDER + "proof qed by T, Q, h", "review"),
        (ORDER + BY_ACTIONS, ORDER + BY_ACTIONS, "exact"),
    ],
    ids=["algebra", "padded", "in a lemma", "another way", "definitions", "small steps"],
)
def test_a_part_that_is_routine_needs_its_steps(marks, sheet, answer, status):
    (mark,) = marks(answer, sheet)
    assert (mark.status, "leaves the work" in mark.reason) == (status, status == "review")


def test_a_sheet_shows_the_way_in_a_part_that_is_routine(marks):
    with pytest.raises(em.FormatError, match=r"sheet.proof:2.*can prove 't' unasked"):
        marks("", TRIANGLE + "proof qed by algebra")


def test_writing_a_limit_does_not_prove_that_it_exists(marks):
    stated = 'theorem t "" assume gamma < 1 show for some L in R: sum_{k<n} gamma^k -> L as n -> inf\n'
    sheet = stated + "proof have for all n in N: |sum_{k<n} gamma^k - 1/(1 - gamma)| <= (1/(1 - gamma)) gamma^n"
    sheet += " by geometric-sum have sum_{k<n} gamma^k -> 1/(1 - gamma) as n -> inf by squeeze qed"
    sly = "proof have sum_{k in N} gamma^k < 1 + sum_{k in N} gamma^k"
    sly += " and (for some L in R: sum_{k<n} gamma^k -> L as n -> inf) qed"
    (mark,) = marks(stated + sly, sheet)
    assert (mark.status, "for granted" in mark.reason) == ("review", True)
