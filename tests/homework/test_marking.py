"""Marking an exercise from the sheets that teachers get. With R = 4 and p = 1/4, V*(full) is 1600/49 ≈ 32.65."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest

import exactmdp as em
from exactmdp.cli.main import main

A, B = "RKR1", "BPW5"  # R = 4, p = 1/4; and R = 6, p = 1/2, where V*(full) is 1200/29 ≈ 41.38
MOODLE = ["Surname", "First name", "Email address", "State", "Started on", "Completed", "Time taken", "Grade/3.00"]
CANVAS = ["name", "id", "sis_id", "section", "section_id", "section_sis_id", "submitted", "attempt"]
CANVAS_END = ["n correct", "n incorrect", "score"]


def scores(grading):
    return {student.person.label: student.score for student in grading.students}


def statuses(grading):
    return [[mark.status for mark in student.marks] for student in grading.students]


def rows_of(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines(keepends=True)))


def moodle_row(name, completed, *cells, state="Finished"):
    return [name, "X", f"{name}@x.org", state, "1 March 2027  9:00 AM", completed, "5 mins", "0.00", *cells]


@pytest.mark.parametrize("model", ["ex.yaml", "drone.yaml"])
def test_students_with_their_own_numbers(sheet, model):
    path = sheet(
        ["name", "R", "p", "V*(full)", "pi*(low)"],
        ["Ada", "4", "0.25", "32.65", "recharge"],
        ["Bo", "6", "1/2", "1200/29", "recharge"],
        ["Cy", "6", "1/2", "32.65", "recharge"],
        ["Di", "6", "", "41.4", "recharge"],
        ["Ed", "6", "3", "41.4", "recharge"],
    )
    right, unknown = [["rounded", "exact"], ["exact", "exact"]], [["review", "review"]] * 2
    assert statuses(em.grade(model, path)) == [*right, ["wrong", "exact"], *unknown]


def test_a_variant_is_never_guessed(sheet):
    answers = "32.65", "recharge"
    path = sheet(
        ["Week 3"],
        ["name", "Variant", "R", "Q2", "Q1"],
        *([name, code, reward, *answers[::-1]] for name, code, reward in [
            ("Ada", A.lower(), "4"), ("Bo", B, ""), ("Cy", "RKR2", ""), ("Di", "", ""), ("Ed", A, "6"), ("Flo", "1", "")
        ]),
    )  # fmt: skip
    grading = em.grade("ex.yaml", path)
    assert [student.score for student in grading.students] == [3, 1, 0, 0, 0, 0]
    assert [bool(student.unmarked) for student in grading.students] == [False, False, True, True, True, True]
    with pytest.raises(em.ExactMDPError, match="nothing tells each student's variant"):
        em.grade("ex.yaml", sheet(["name", "Q1", "Q2"], ["Ada", *answers]))


def test_moodle_with_a_roster_and_several_attempts(sheet):
    people = [["X Ada", "ADA@x.org", A], ["X Bo", "Bo@x.org", B], ["Zed", "z@x.org", A]]
    roster = sheet(["name", "email", "variant"], *people, name="r.csv")
    path = sheet(
        [*MOODLE, "Response 1", "Response 2"],
        moodle_row("Ada", "2 March 2027  1:00 PM", "<p>about 32.7&nbsp;</p>", "<p>recharge<br></p>"),
        moodle_row("Ada", "2 March 2027  9:30 AM", "30", "deliver"),
        moodle_row("Ada", "-", "-", "-", state="In progress"),
        moodle_row("Bo", "2 March 2027  9:30 AM", "V = 41.4", "<b>deliver</b> &lt;img src=x&gt;"),
        moodle_row("New", "2 March 2027  9:30 AM", "41.4", "recharge"),
        ["Overall average", "", "", "", "", "", "", "0.00", "", ""],
    )
    grading = em.grade("ex.yaml", path, roster=roster)
    assert scores(grading) == {"X Ada": 3, "X Bo": 2, "X New": 0}
    assert [other.line for other in grading.students[0].other_attempts] == [3, 4]
    assert "Zed" in grading.notes[-1] and grading.skipped[0].label == "Overall average"
    assert scores(em.grade("ex.yaml", path, roster=roster, attempt="first"))["X Ada"] == 0
    assert len(em.grade("ex.yaml", path, roster=roster, attempt="all").students) == 5
    grading.save_gradebook("up.csv")
    rows = rows_of("up.csv")
    assert [(row[1], row[4]) for row in rows[1:]] == [("Ada@x.org", "3"), ("Bo@x.org", "2"), ("New@x.org", "")]
    assert "&lt;img" in rows[2][5] and "<img" not in rows[2][5]
    grading.save("marks.csv")
    assert "line 3 scored 0 (30 | deliver)" in rows_of("marks.csv")[1][-1]


def test_moodles_export_of_our_bank(sheet):
    path = sheet(
        [*MOODLE, "Question 1", "Response 1", "Right answer 1"],
        moodle_row("Ada", "2 March 2027", f"VARIANT {A}. Your numbers: R = 4 …", "part 1: 32.7; part 2: recharge", "x"),
        moodle_row("Bo", "2 March 2027", f"Variant {B}. Your numbers: R = 6 …", "part 1: ; part 2: recharge", "x"),
    )
    assert statuses(em.grade("ex.yaml", path)) == [["rounded", "exact"], ["blank", "exact"]]


def test_canvas_with_prose_headings(sheet, capsys):
    questions = [
        "83: Which variant?",
        "0.0",
        "29: What is pi*(low)?",
        "1.0",
        "51: What is a full battery worth?",
        "2.0",
    ]
    path = sheet(
        [*CANVAS, *questions, *CANVAS_END],
        [
            "Ada L",
            "17",
            "s1",
            "A",
            "5",
            "",
            "2027-03-02 10:00:00 UTC",
            "2",
            A,
            "0",
            "recharge",
            "0",
            "32.65",
            "0",
            0,
            3,
            0,
        ],
        ["Ada L", "17", "s1", "A", "5", "", "2027-03-01 10:00:00 UTC", "1", A, "0", "deliver", "0", "1", "0", 0, 3, 0],
        [
            "Ada L",
            "18",
            "s2",
            "A",
            "5",
            "",
            "2027-03-01 10:00:00 UTC",
            "1",
            B,
            "0",
            "deliver",
            "0",
            "41.4",
            "0",
            0,
            3,
            0,
        ],
    )
    assert main(["grade", "ex.yaml", path, "--json", "--gradebook", "up.csv", "--feedback", "letters"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert [(match["heading"][:2], match["holds"]) for match in data["columns"]] == [
        *(("83", "the variant"), ("29", "2. pi*(low)"), ("51", "1. V*(full)"))
    ]
    assert rows_of("up.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "The delivery drone"],
        ["Points Possible", "", "", "", "", "3"],
        ["Ada L", "17", "s1", "", "A", "3"],
        ["Ada L", "18", "s2", "", "A", "2"],
    ]
    assert "Score: 2 of 3" in Path("letters/Ada-L-2.txt").read_text()


def test_canvas_with_a_plain_model(sheet):
    row = ["Ada", "17", "", "A", "5", "", "2027-03-02 10:00:00 UTC"]
    path = sheet(
        [*CANVAS, "29684859: What is V*(cool)?", "2.0", *CANVAS_END],
        [*row, "2", "<p>3.5</p>", "0", 0, 1, 0],
        [*row, "1", "3", "0", 0, 1, 0],
    )
    assert scores(em.grade("racing", path)) == {"Ada": 2}


def test_canvass_export_of_our_bank(sheet):
    row = ["", "A", "5", "", "2027-03-02 10:00:00 UTC", "1"]
    path = sheet(
        [
            *CANVAS,
            f"7: Variant {A}. Your numbers: R = 4",
            "3",
            f"8: Variant {B}. Your numbers: R = 6",
            "3",
            *CANVAS_END,
        ],
        ["Ada", "1", *row, "32.7,recharge", "3", "", "", 1, 0, 3],
        ["Bo", "2", *row, "", "", "32.7,recharge", "1.5", 0, 1, 1.5],
        ["Cy", "3", *row, "", "", "recharge", "1.5", 0, 1, 1.5],
    )
    assert statuses(em.grade("ex.yaml", path)) == [["rounded", "exact"], ["wrong", "exact"], ["review", "review"]]


def test_gradescope(sheet):
    parts = [f"Question {n} {word}" for n in ("1", "2.1", "2.2") for word in ("Score", "Weight", "Graded?", "Response")]
    path = sheet(
        ["First Name", "Last Name", "Student ID", "Email", "Status", "Submission ID", "Total Score", *parts],
        [
            "Ada",
            "L",
            "1",
            "a@x.org",
            "Graded",
            "9",
            "0",
            0,
            0,
            "true",
            A,
            0,
            2,
            "",
            '{"0"=>"64/5"}',
            0,
            1,
            "",
            "recharge",
        ],
        [
            "Bo",
            "M",
            "2",
            "b@x.org",
            "Graded",
            "8",
            "0",
            0,
            0,
            "true",
            B,
            0,
            2,
            "",
            '{"0"=>"41.38"}',
            0,
            1,
            "",
            "recharge",
        ],
        ["Cy", "N", "3", "c@x.org", "Missing"],
    )
    assert statuses(em.grade("ex.yaml", path)) == [["wrong", "exact"], ["rounded", "exact"], ["blank", "blank"]]


def test_google_forms_and_dates_that_read_two_ways(sheet):
    def graded(first, second):
        asks = [
            "1. What is a full battery worth?",
            "1. What is a full battery worth? [Score]",
            "2. And when it is low?",
        ]
        rows = [[first, "a@x.org", A, "32.65", "0 / 2", "recharge"], [second, "A@x.org", A, "3", "0 / 2", "recharge"]]
        return em.grade("ex.yaml", sheet(["Timestamp", "Username", "Your variant", *asks], *rows))

    assert scores(graded("2027/03/10 9:15:02 AM GMT+1", "2027/03/09 11:15:02 PM GMT+1")) == {"a@x.org": 3}
    assert scores(graded("28/02/2027 10:00:00", "01/03/2027 09:00:00")) == {"A@x.org": 1}
    with pytest.raises(em.ExactMDPError, match="the day or the month"):
        graded("03/04/2027 10:00:00", "04/03/2027 10:00:00")


@pytest.mark.parametrize(
    "headings",
    [
        ["Q1", "Q2", "Q3"],
        ["Q1", "Q1"],
        ["Q1"],
        ["The value", "The action"],
        ["Q1: V*(low)", "Q2"],
        ["Q1: pi*(low)", "Q2"],
        ["What is V*(full) at γ = 0.5?", "pi*(low)"],
        ["With R = 2, find V*(full).", "pi*(low)"],
        ["What is half of V*(full)?", "pi*(low)"],
        ["V*(full)", "v(full)", "pi*(low)"],
        ["Q. 1 /2.00", "Q. 2 /1.00"],
    ],
)
def test_a_match_is_never_guessed(sheet, headings):
    path = sheet(["name", "variant", *headings], ["Ada", A, *["32.65"] * len(headings)])
    with pytest.raises(em.ExactMDPError, match=r"answers.csv:1: .*--column"):
        em.grade("ex.yaml", path)


def test_columns_can_be_chosen(sheet, capsys):
    path = sheet(["name", "paper", "The value", "The action"], ["Ada", A, "32.65", "recharge"])
    assert scores(em.grade("ex.yaml", path, columns={1: "the value", 2: "4"})) == {"Ada": 3}
    assert main(["grade", "ex.yaml", path, "--column", "1=The v", "--column", "2=none"]) == 0
    assert "mean score of 2 of 2" in capsys.readouterr().out


def test_no_input_is_overwritten(sheet):
    roster = sheet(["name", "variant"], ["Ada", A], name="r.csv")
    path = sheet(["name", "Q1", "Q2"], ["Ada", "32.65", "=HYPERLINK(1)"])
    for option, name in ("-o", roster), ("-o", path), ("--gradebook", roster), ("--feedback", "."):
        assert main(["grade", "ex.yaml", path, "--roster", roster, option, name]) == 2
    assert rows_of(roster)[1] == ["Ada", A] and rows_of(path)[1][0] == "Ada"


# In the racing car, V* = (3.5, 2.5) and V_1 = (2, 1). Each second answer was worked by hand from the first.
@pytest.mark.parametrize(
    ("asks", "answers"),
    [
        (("V*(cool)", "Q*(cool, slow)"), ("5", "3.5")),  # 1 + 5/2
        (("V*(cool)", "V*(warm)"), ("5", "3.0")),  # v = 1 + (5 + v)/4
        (("V*(cool)", "V*(warm)"), ("5", "2.875")),  # 1 + (5 + 2.5)/4
        (("Q*(cool, slow)", "pi*(cool)"), ("4", "slow")),
        (("Q*(cool, slow)", "V*(cool)"), ("4.5", "4.5")),
        (("pi*(cool)", "V*(cool)"), ("slow", "2")),
        (("pi*", "V*"), ("cool=slow, warm=slow", "cool=2, warm=2")),
        (("V_1(cool)", "V_2(warm)"), ("4", "2.25")),  # 1 + (4 + 1)/4
        (("V_1", "V_3(cool)"), ("cool=4, warm=0", "3.25")),  # V_2 = (3, 2)
        (("V*(cool)", "V*(cool) - V*(warm)"), ("5", "2.5")),
        (("V^slow(cool) for all γ", "V^slow(cool) at γ = 0.9"), ("2/(1-g)", "20")),
        (("pi_1(warm)", "V^pi_1(warm)"), ("fast", "-10")),
        (("V*(cool)", "Q*(cool, slow)"), ("5.3", "3.667")),  # from 16/3, of which they typed two digits
    ],
)
def test_follow_through(exercise, sheet, asks, answers):
    policy = "policies: {pi_0: slow}\n" if "pi_1" in asks[0] else ""
    other = "fast" if answers[1] == "slow" else "cool=9, warm=9" if "=" in answers[1] else "77"
    path = sheet(["name", "Q1", "Q2"], ["Ada", *answers], ["Bo", answers[0], other], ["Cy", "", answers[1]])
    by_default = statuses(em.grade(exercise(*asks, model="racing", vary="", more=policy), path))
    assert by_default == [["wrong", "review"], ["wrong", "exact" if other == "fast" else "wrong"], ["blank", "wrong"]]
    awarded = em.grade(exercise(*asks, model="racing", vary="", more=policy + "follow_through: 1/2"), path).students[0]
    assert (awarded.score, awarded.marks[1].status, awarded.undecided) == (Fraction(1, 2), "follow-through", 0)


def test_nothing_follows_from_a_later_answer(exercise, sheet):
    path = sheet(["name", "Q1", "Q2"], ["Ada", "3.5", "5"])
    assert statuses(em.grade(exercise("Q*(cool, slow)", "V*(cool)", model="racing", vary=""), path)) == [["wrong"] * 2]


def test_each_question_has_its_own_precision(exercise, sheet):
    path = exercise("{ask: V*(full), places: 2}", "{ask: V*(low), tolerance: 5%}", "V_1(full)")
    answers = sheet(
        ["name", "variant", "Q1", "Q2", "Q3"], ["Ada", A, "32.7", "29", "4"], ["Bo", A, "32.65", "27", "4.0"]
    )
    assert statuses(em.grade(path, answers)) == [["wrong", "rounded", "exact"], ["rounded", "wrong", "exact"]]


def test_a_name_alone_joins_no_rows_and_a_total_is_no_student(sheet):
    rows = [[f"3/1/2027 1{k}:00:00", "Al", A, "32.65", "recharge"] for k in range(2)]
    grading = em.grade("ex.yaml", sheet(["Timestamp", "Name", "variant", "Q1", "Q2"], *rows, ["", "Total"]))
    assert len(grading.students) == 2 and grading.notes[0].endswith(": Al.") and grading.skipped[0].label == "Total"


@pytest.mark.parametrize("address", ["assistant@example.org", "unknown"])
def test_two_students_with_one_address_are_both_marked(sheet, address):
    rows = [["1/1/2027 9:00", address, "Ada Chen", "3.5"], ["1/1/2027 9:05", address, "Bo Chen", "9.5"]]
    grading = em.grade("racing", sheet(["Timestamp", "Email", "Name", "V*(cool)"], *rows))
    assert scores(grading) == {"Ada Chen": 1, "Bo Chen": 0}


@pytest.mark.parametrize("other", ["Submission ID", "Grade /10"])
def test_one_heading_does_not_make_a_sheet_an_export(sheet, other):
    rows = [["Ada", "1", "7", "3.5", "2.5"], ["Ada", "1", "8", "9.5", "2.5"]]
    grading = em.grade("racing", sheet(["name", "id", other, "V*(cool) (2 pts)", "V*(warm)"], *rows))
    assert [student.score for student in grading.students] == [3, 1] and other in grading.details


def test_a_column_that_is_only_named_like_a_symbol_makes_no_right_answer_wrong(sheet):
    rows = [["Ada", "10%", "3.5"], ["Bo", "0.9", "15.5"], ["Cy", "0.9", "9.5"]]
    grading = em.grade("racing", sheet(["name", "discount", "V*(cool)"], *rows))
    assert [student.marks[0].status for student in grading.students] == ["review", "exact", "wrong"]


def test_a_quiz_from_google_forms_with_a_total_below(sheet):
    asked = [text + end for text in ("Variant", "Q1", "Q2") for end in ("", " [Score]", " [Feedback]")]
    rows = [
        [f"2027/03/02 {time} GMT+8", "ada@example.org", "0.00 / 3", *(x for a in given for x in (a, "-- / 0", ""))]
        for time, given in [("1:49:31 PM", (A, "32.65", "recharge")), ("11:49:31 AM", (A, "1.5", "deliver"))]
    ]
    total = ["Total", "", "", "", "", "", "34.15"]
    assert scores(em.grade("ex.yaml", sheet(["Timestamp", "Username", "Total score", *asked], *rows, total))) == {
        "ada@example.org": 3
    }
    rows = [["2027/03/02 13:00", "a@example.org", "3.5"], ["2027/03/02 9:00", "a@example.org", "9.5"]]
    grading = em.grade("racing", sheet(["Timestamp", "Email", "V*(cool)"], *rows, ["by hand", "b@example.org", "3.5"]))
    assert scores(grading) == {"a@example.org": 1, "b@example.org": 1}
