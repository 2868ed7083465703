import csv

import openpyxl
import pytest

import exactmdp as em
from exactmdp.topics.core.oracle import Oracle

SHEET = """\
name,V*(cool),V_2(cool),V_2(warm),"Q*(cool, slow)",pi*(cool)
Ada,3.5,2.75,1.75,11/4,fast
Bo,4,3.5,2.5,2.8,slow
Cy,,2.7,1.7,2-Jan,Fast
"""
MARKS = [
    ["exact", "exact", "exact", "exact", "exact"],
    ["review", "wrong", "wrong", "rounded", "wrong"],
    ["blank", "rounded", "rounded", "unreadable", "exact"],
]


def graded(tmp_path, text, mdp="racing", **options):
    (tmp_path / "answers.csv").write_text(text, encoding="utf-8")
    return em.grade(mdp, tmp_path / "answers.csv", **options)


def statuses(grading):
    return [[mark.status for mark in student.marks] for student in grading.students]


def column(tmp_path, heading, *answers, **options):
    rows = "".join(f'x\t"{answer}"\n' for answer in answers)
    return [row[0] for row in statuses(graded(tmp_path, f"name\t{heading}\n{rows}", **options))]


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: "Homework 2\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace('"', ""),
        lambda text: text.replace(",", ";").replace(".", ",").replace("cool; slow", "cool, slow"),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: text.upper(),
        lambda text: text.replace("V*(cool)", "Q1: V*(cool) = ?"),
    ],
)
def test_marks(tmp_path, change):
    grading = graded(tmp_path, change(SHEET))
    assert statuses(grading) == MARKS
    assert [student.score for student in grading.students] == [5, 1, 3]
    assert [(mistake.name, mistake.students) for mistake in grading.mistakes] == [("discount-dropped", 1)]


@pytest.mark.parametrize(
    ("heading", "answers", "expected"),
    [
        ("V*(cool)", ["V*(cool) = 7/2 = 3.5", "≈ 4", "3.5.", "=7/2"], "exact review exact exact"),
        ("V*(cool)", ["V*(cool)", "> 0", "2 at γ = 0", "Q*(cool, fast)", "9^9^9^9"], "unreadable " * 5),
        ("V*(cool)", ["3.51 - 0.011 = 3.5", "3.5 = 3.6", "5", "7γ"], "review wrong wrong review"),
        ("V^slow(cool) for all γ", ["1/(1-γ)", "2", "4γ"], "exact wrong wrong"),
        ("pi*(cool)", ["fast", "fast or slow", "quick"], "exact wrong unreadable"),
        ("pi*", ["cool=fast, warm=slow", "slow", "cool=fast"], "exact wrong unreadable"),
        ("V*", ["cool=3.5, warm=2.5", "[3.5, 2.4]", "cool=3.5"], "exact wrong unreadable"),
        ("V*(cool) > 3", ["TRUE", "no", "maybe"], "exact wrong unreadable"),
        ("V^slow(cool) > 4 iff", ["γ > 3/4", "γ ≥ 3/4", "γ > 0 given γ > 0.9"], "exact wrong unreadable"),
    ],
)
def test_kinds_of_question(tmp_path, heading, answers, expected):
    assert column(tmp_path, heading, *answers) == expected.split()


def test_zeros_that_a_spreadsheet_may_have_dropped(tmp_path):
    mdp = em.MDP([("s", "go", "end", 1, "2.0004")], ["end"], discount=1)
    assert column(tmp_path, "V(s)", "2", "2.0", "2.000", "3", mdp=mdp, places=3) == [
        "review",
        "review",
        "rounded",
        "wrong",
    ]
    assert column(tmp_path, "V(s)", "2", "2.0", mdp=mdp, places=4) == ["wrong", "wrong"]


def test_a_comma_that_may_be_a_decimal_mark(tmp_path):
    assert column(tmp_path, "V*(cool)", "3.5", "3,500") == ["exact", "review"]


def test_a_shifted_row_is_kept_and_not_marked(tmp_path):
    grading = graded(tmp_path, SHEET + "Di,3,5,2.75,1.75,2.75,fast\nEd,3,5,2.75,1.75,2.75,\nFay\n")
    assert statuses(grading) == [*MARKS, ["review"] * 5, ["review"] * 5, ["blank"] * 5]


def test_points(tmp_path):
    grading = graded(tmp_path, "id,V*(cool) (2.5 points),V*(warm) [1 pt]\n007,3.5,0\n")
    assert (grading.students[0].score, sum(grading.points), grading.students[0].details) == (2.5, 3.5, ("007",))


def test_actions_that_do_not_combine_need_review(tmp_path):
    rows = [(s, "pass", t, 1, 0) for s, t in ("ab", "ba")] + [(s, "leave", "end", 1, 1) for s in "ab"]
    grading = graded(tmp_path, "pi*(a),pi*(b)\npass,leave\npass,pass\n", em.MDP(rows, ["end"], discount=1))
    assert statuses(grading) == [["exact", "exact"], ["review", "review"]]


def test_one_students_tie_does_not_reach_another(tmp_path):
    text = "pi_1(2),V^pi_1(2)\nright,0.9\nleft,0\nleft,0.9\n"
    grading = graded(tmp_path, text, "corridor", policies={"pi_0": "left"})
    assert statuses(grading) == [["exact", "review"], ["exact", "exact"], ["exact", "wrong"]]


@pytest.mark.parametrize("heading", ["V*(col)", "W*(cool)", "value(hot)", "V^lazy(cool)", "pi*(overheated)", "W(cool)"])
def test_a_faulty_heading_stops_the_run(tmp_path, heading):
    with pytest.raises(em.ExactMDPError, match=r"answers.csv:1: the heading"):
        graded(tmp_path, f"name,V*(warm),{heading}\nAda,2.5,1\n")


def test_the_model_is_solved_once(tmp_path, monkeypatch):
    calls, solve = [], Oracle._solve
    monkeypatch.setattr(Oracle, "_solve", lambda oracle, run: calls.append(run) or solve(oracle, run))
    rows = "".join(f"{n},3.{n},2.{n},slow\n" for n in range(200))
    assert len(graded(tmp_path, "id,V*(cool),V*(warm),pi*(cool)\n" + rows, diagnose=False).students) == 200
    assert len(calls) == 1


def test_text_stays_text(tmp_path):
    grading = graded(tmp_path, SHEET.replace("Ada", "=1+1").replace("Bo", "@x\x07").replace("Cy", "007"))
    grading.save(tmp_path / "marks.csv")
    grading.save(tmp_path / "marks.xlsx")
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["score"]) for row in rows] == [("'=1+1", "5"), ("'@x\x07", "1"), ("007", "3")]
    assert "γ was dropped" in rows[1]["feedback"]
    book = openpyxl.load_workbook(tmp_path / "marks.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["Marks"]["A"][1::2]] == [("=1+1", "s"), ("007", "s")]
    assert [cell.value for cell in book["Summary"][book["Summary"].max_row]][:2] == ["γ was dropped", 1]


def test_the_input_is_never_overwritten(tmp_path):
    grading = graded(tmp_path, SHEET)
    (tmp_path / "link.csv").symlink_to(tmp_path / "answers.csv")
    with pytest.raises(em.FormatError, match="is an input"):
        grading.save(tmp_path / "link.csv")
    assert (tmp_path / "answers.csv").read_text(encoding="utf-8") == SHEET


def test_a_workbook_keeps_the_digits_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    for row in ["name", "V*(1,3)"], ["Ada", 0.81], ["Bo", 0.81], ["Cy", 1], ["Di", 0.812, "late"]:
        book.active.append(row)
    book.active["B3"].number_format = "0.000"
    book.save(tmp_path / "answers.xlsx")
    grading = em.grade("russell-norvig", tmp_path / "answers.xlsx")
    # The value is 0.81156. Bo's cell shows 0.810, but he may have typed 0.81.
    assert statuses(grading) == [["rounded"], ["review"], ["review"], ["rounded"]]
    assert statuses(em.grade("russell-norvig", tmp_path / "answers.xlsx", digits=3))[1] == ["wrong"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("0 ± 100", "review"),
        ("2.8 ± 0.1", "rounded"),
        ("9 ± 1", "wrong"),
        ("2.7500000000000004", "review"),
        ("2.7500001", "wrong"),
    ],
)
def test_margins_and_float_noise(tmp_path, answer, status):
    assert statuses(graded(tmp_path, f'name,"Q*(cool, slow)"\nAda,{answer}\n')) == [[status]]


def test_repeated_students_and_questions_are_kept_and_named(tmp_path):
    grading = graded(tmp_path, "name,V*(cool),V*(cool)\nAda,3.5,3.5\nBo,3.5,9\nAda,9,9\n")
    assert [student.score for student in grading.students] == [2, 1, 0]
    assert "Marked more than once: Ada and V*(cool)." in " ".join(str(grading).split())


@pytest.mark.parametrize(
    ("heading", "points"),
    [
        *((f"V*(cool){end}", 2) for end in (" (2)", "(2)", " [2]", " /2", " (/2)", " 2 points", " - 2 pts", " (2p)")),
        *((f"V*(cool){end}", 2) for end in (", 2 marks", " out of 2", " (max 2)", " (points: 2)", " = ? (2 Punkte)")),
        *((f"{start}V*(cool)", 1) for start in ("Q1 ", "1a ", "1(a) ", "#3 ", "Q2 - ", "ii. ", "(iv) ", "1.2: ", "2)")),
        *((f"{start}V*(cool)", 1) for start in ("1.2.3 ", "Task 4: ", "(2) ", "[2] ", "Question 1.2 ", "b. ")),
        ("(2 points) V*(cool)", 2),
        ("3. [1.5 pts] V*(cool)", 1.5),
        ("V*(cool) at γ = 0.5 (2)", 2),
        ("(V*(cool)/2 + 7/4)", 1),
        ("1 + V*(warm)", 1),
        ("V*(cool) + V*(overheated)", 1),
    ],
)
def test_numbers_and_points_in_a_heading_are_no_arithmetic(tmp_path, heading, points):
    grading = graded(tmp_path, f"name\t{heading}\nAda\t3.5\n")
    assert (statuses(grading), grading.students[0].score) == ([["exact"]], points)


@pytest.mark.parametrize(
    "heading",
    [
        *(f"{start}V*(cool)" for start in ("1.2 ", "2 ", "2", "1 - ", "1-2 ", "1.", "3/ ", "2 x ", "- ", "1 γ ")),
        *(f"V*(cool){end}" for end in ("/2", " / 2", " 2", " - 2", " +2", " *2", " (1+1)", " (10%)", " %", " (γ)")),
        *(f"V*(cool){end}" for end in (" ($)", " [euros]", " (2 d.p.)", " (2) (3)", " at γ = 0.9 /2", " at γ = 0.9/2")),
        *("1.2 (V*(cool))", "V*(cool) γ=0.9", "V*(cool) = (2)", "V*(cool) at γ = 1/2/2"),
        *("1.2 V*(cool) > 3", "V*(cool) > 3 /2", "1.2 gain", "2 pi*", "1.2 V_2 (cool)", "V*(cool) > 3 - 2"),
    ],
)
def test_a_heading_that_may_be_arithmetic_is_refused(tmp_path, heading):
    with pytest.raises(em.ExactMDPError, match=r"answers.csv:1: the heading"):
        graded(tmp_path, f"name\tV*(warm)\t{heading}\nAda\t2.5\t3.5\n")


def test_a_numbered_state_or_action_is_not_taken_for_points(tmp_path):
    mdp = em.MDP([(2, 1, 2, 1, 3), (2, 0, 2, 1, 0)], discount="1/2")
    text = "V* (2)\tV*(2) (3)\tQ*[2][1]\tQ1 (2, 1)\t1 is optimal at 2\n6\t6\t6\t3\tyes\n"
    grading = graded(tmp_path, text, mdp)
    assert (statuses(grading), grading.points) == ([["exact"] * 5], (1, 3, 1, 1, 1))


# At γ = 0.9, V(cool) = 2 + 0.9·(V(cool) - 1/2), which gives 15.5.
ANSWERS = "name,V*(cool)\nAda,15.5\nBo,3.5\n"


@pytest.mark.parametrize(
    "text",
    [
        *(f"{row}\n{ANSWERS}" for row in ("discount: 0.9", "Discount factor,0.9", "γ = 9/10", "gamma:,90%,,")),
        *(f"{row}\n{ANSWERS}" for row in ("# discount 0.9", "Homework 2\nset γ = 0.9", "discount: 0,9", "Quiz,γ=.9")),
        ANSWERS.replace("(cool)", "(cool),discount: 0.9"),
        ANSWERS.replace("(cool)", "(cool),,gamma,0.9"),
        "Discount;0,9\nname;V*(cool)\nAda;15,5\nBo;3,5\n",
    ],
)
def test_a_stated_discount_is_used_and_named(tmp_path, text):
    grading = graded(tmp_path, text)
    assert statuses(grading) == [["exact"], ["wrong"]]
    assert "Marked at γ = 0.9." in " ".join(str(grading).split())


@pytest.mark.parametrize(
    "text",
    [
        *(f"{row}\n{ANSWERS}" for row in ("Homework 2 (γ = 0.9)", "discont: 0.9", "Use a discount of 0.9", "r = 1")),
        *(f"{row}\n{ANSWERS}" for row in ("Round to 2 decimal places", "tolerance: 1%", "γ = 0.9\nγ = 0.8")),
        *(f"{row}\n{ANSWERS}" for row in ("model: forest", "Undiscounted", "discount: high", "2 points each")),
        *(f"{ANSWERS}{row}\n" for row in ("discount: 0.9", "discount,0.9", "All at γ = 0.9", "Cy,1,,γ = 0.9")),
        ",,γ = 0.9\nname,V*(warm),V*(cool)\nAda,2.5,15.5\n",
        "name,V*(cool)\n,2\nAda,3.5\n",
        "name,V*(cool)\nmax,2.5\nAda,3.5\n",
        "name,V*(cool),horizon\nAda,2,1\n",
        "name,V*(cool),discount used\nAda,15.5,0.9\n",
        "name,V*(cool),notes\nAda,15.5,discount: 0.9\n",
        "name,V*(cool)\nunit,%\nAda,350\n",
        "name,V*(cool) (3)\npoints,2\nAda,3.5\n",
        f"{ANSWERS}name,V*(warm)\nAda,2.5\n",
    ],
)
def test_what_may_be_a_setting_is_never_dropped(tmp_path, text):
    with pytest.raises(em.ExactMDPError, match=r"answers.csv:\d"):
        graded(tmp_path, text)


@pytest.mark.parametrize(
    "title", ["Homework 2: discounted MDPs", "Date: 2024-03-01", "Quiz 3 (γ = 1/2)", "CS 188,Fall", "On V* and pi*,,"]
)
def test_a_title_changes_nothing(tmp_path, title):
    assert statuses(graded(tmp_path, f"{title}\n{ANSWERS}")) == [["wrong"], ["exact"]]


def test_a_sheet_defines_policies_and_sweeps(tmp_path):
    text = "policy lazy: cool=slow, warm=slow\nsweeps: in place\nname,V^lazy(cool),V_1(warm)\nAda,2,1.5\n"
    assert statuses(graded(tmp_path, text)) == [["exact", "exact"]]


@pytest.mark.parametrize(
    "label", ["Average", "TOTAL:", "Class mean", "Std. dev.", "Sum", "Median (n=2)", "Answer key", "% correct"]
)
def test_a_summary_row_is_named_and_is_no_student(tmp_path, label):
    grading = graded(tmp_path, f"name,V*(cool)\nMax,3.5\nGamma,3.5\n{label},7\nMin,3.5\n")
    assert [student.details for student in grading.students] == [("Max",), ("Gamma",)]
    assert f"not students: {label} (line 4), Min (line 5)." in " ".join(str(grading).split())


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("{header}Points possible,2,3\n{rows}", 5),
        ("points,2,3\n{header}{rows}", 5),
        ("{header},(2 pts),/3\n{rows}", 5),
        ("{header}units,dollars,dollars\n{rows}", 2),
        ("{header},($),($)\n{rows}", 2),
        ("{header}{rows},7,5\n", 2),
        ("{header}{rows}{header}Generated on 1 March\n```\n", 2),
    ],
)
def test_rows_of_points_and_units(tmp_path, text, score):
    grading = graded(tmp_path, text.format(header="name,V*(cool),V*(warm)\n", rows="Ada,3.5,2.5\nBo,3.5,2.5\n"))
    assert [student.score for student in grading.students] == [score, score]


def test_a_vague_answer_goes_to_review(tmp_path):
    answers = "0...", "1.", "≈ 1", "0.7", "~2/3", "0.71", "0.70...", "0.705 ≈ 0.7", "0.8"  # for 0.7053
    marks = column(tmp_path, "V*(1,1)", *answers, mdp="russell-norvig")
    assert marks == ["review"] * 5 + ["rounded"] * 3 + ["wrong"]
    for standard in {"digits": 1}, {"places": 1}:
        assert column(tmp_path, "V*(1,1)", "0.7", mdp="russell-norvig", **standard) == ["rounded"]
    # 1/(1 - γ) > 7 from γ = 6/7 = 0.857 on.
    assert column(tmp_path, "V^slow(cool) > 7 iff", "γ > ~0.9", "γ > ~0.86") == ["review", "rounded"]


@pytest.mark.parametrize(
    ("heading", "right", "unreadable"),
    [
        ("pi*(cool)", ["π*(cool) = fast", "pi(cool): fast", "fast is optimal at cool"], ["pi*(warm) = fast"]),
        ("V*(cool)", ["V(cool) = 3.5", "V* = 3.5", "$v_*(cool) = 3.5$", "3.5 = U(cool)"], ["V_2(cool) = 3.5"]),
        ("V_2(cool)", ["V₂(cool) is 2.75", "V = 11/4"], ["V*(cool) = 2.75", "Q = 2.75", "V_2(warm) = 2.75"]),
        ("Q*(cool, slow)", ["q(cool,slow) = 2.75"], ["Q*(cool, fast) = 2.75"]),
        ("V^slow(cool) for all γ", ["V = 1/(1-γ)", "V^{slow}(cool) = 1/(1-γ) for all γ"], ["V^fast(cool) = 1/(1-γ)"]),
        ("V^slow(cool) > 4 iff", ["iff γ > 3/4", "V^slow(cool) > 4 iff γ > 3/4"], []),
        ("pi*", ["π* = {cool: fast, warm: slow}"], []),
    ],
)
def test_an_answer_may_repeat_its_own_question_in_any_spelling(tmp_path, heading, right, unreadable):
    assert column(tmp_path, heading, *right, *unreadable) == ["exact"] * len(right) + ["unreadable"] * len(unreadable)


@pytest.mark.parametrize(
    ("figure", "standard", "status"),
    [
        (3333, {"places": 0}, "rounded"),
        (3333, {"digits": 2}, "rounded"),
        (3300, {"digits": 2}, "rounded"),
        (3334, {"places": 0}, "wrong"),
        (3310, {"digits": 2}, "wrong"),
        (3000, {"digits": 2}, "wrong"),
        (3300, {"places": 0}, "wrong"),
        (3333, {"places": 1}, "wrong"),
        (0, {"digits": 1}, "wrong"),
        (3333, {}, "wrong"),
    ],
)
def test_an_integer_is_a_rounding_where_no_decimals_are_asked_for(figure, standard, status):
    mdp = em.MDP([(0, 0, 0, 1, 1000)], discount="0.7")  # the value is 3333.3…
    assert em.check(mdp, f"V*(0) = {figure}", **standard).status == status
