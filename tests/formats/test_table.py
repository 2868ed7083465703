import datetime
import re
from fractions import Fraction as F

import openpyxl
import pytest

import exactmdp as em
from exactmdp.formats.files.sheet_files import parse_sheet, read_sheet

MODEL = em.MDP([("s", "a", "s", "1/4", -2), ("s", "a", "(1,3)", "3/4", 1.5)], ["(1,3)"])
HEADER = "state,action,next,probability,reward\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + 's,a,s,0.25,-2\ns,a,"(1,3)",0.75,1.5\n"(1,3)",terminal',
        HEADER + "s, a, s, 25%, −2\n\n,,,,\ns, a, (1,3), 3/4, 1½\n(1,3),Terminal,,,0\n",
        "A model, by me\nMonday, week 2\n\nS;A;S';P;R\ns;a;s;0,25;-2\ns;a;(1,3);0,75;1,500\n(1,3);terminal;;;",
        "sep=;\nterminal: (1,3)\nReward;Next State;From;Action;P(s'|s,a)\n-2;s;s;a;¼\n1,5;(1,3);s;a;75 %",
        "idstatefrom\tidaction\tidstateto\tprobability\treward\tdone\ns\ta\ts\t.25\t-2\tFALSE\ns\ta\t(1,3)\t.75\t1.5\tTRUE",
        "s,a,Remarks,s',p,r\ns,a,unlikely,s,.25,-2\ns,a,,(1,3),.75,1.5\n(1,3),terminal",
        "," + HEADER + '0,s,a,s,"0,25",-2\n1,s,a,(1,3),"0,75","1,5"\n2,(1,3),terminal,,,',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ordinary_variation(file, text, encoding):
    assert em.load(file("m.csv", text.replace("\n", "\r\n"), encoding)) == MODEL


def test_settings_and_chains(file):
    mdp = em.load(file("m.txt", "discount = 0,9\nfrom;to;p;cost\na;b;1;c\nb;terminal;;7\na;start\nc;parameter;;2"))
    assert mdp == em.markov_chain([("a", "b", 1, 2)], terminal={"b": 7}, objective="min", discount=0.9, start="a")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        *((f"s,a,s,{date},0", f"2: '{date}' is a date") for date in ("2-Jan", "Feb-01", "01.02.2027", "2027-01-02")),
        ("s,a,s,1/2/2027,0", "2: '1/2/2027' is a date"),
        ('s,a,s,1,"1,000"', "2: '1,000' could be a decimal or a whole number"),
        ("s,a,s,1,0,5", "2: '5' is in no column that is read"),
        ("s,a,s,1,0\nS,b,s,1,9", "3: nothing leads to the state 'S'. Did you mean 's'?"),
        ("s,a,s,1,(2)", "2: '(2)' is how accounts write"),
        ("s,a,s,1,N/A", "2: 'N/A' marks a missing value"),
        ("s,a,s,1,", "2: the reward column is empty"),
        ("s,a,s,1,0\n,b,s,1,0", "3: the state column is empty"),
        ("s,a,t,1,0\nt,termnal", "3: the next column is empty. Did you mean 'terminal'?"),
        ("s,a,s,1,0\n\ns,b,end,1,0", "4: the state 'end' has no actions and is not terminal. If the process ends"),
        ('s,"a,s,1,0\ns,b,s,1,0\n', "2: a quotation mark opens here"),
    ],
)
def test_faults_in_rows(file, rows, message):
    with pytest.raises(em.ExactMDPError, match=re.escape(f"m.csv:{message}")):
        em.load(file("m.csv", HEADER + rows))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("state,action,next,probability,rewrd\n", "Did you mean 'reward'"),
        ("state,action,next,p,prob\n", "both head the probability"),
        ("state,action,next,reward\n", "no column 'probability'"),
        ("x,y,z,1,0\n", "no header"),
        ("terminal,t,5\n" + HEADER + "s,a,t,1,0", "no row leads to the terminal state '5'"),
        ("s,s',p,r,notes\ns,s,1,0,5", "in no column"),
        ("discont,0.9\n" + HEADER, "Did you mean 'discount'"),
        ("s;a;s';p;r\ns;a;s;1;1.000", "could be a decimal"),
    ],
)
def test_faults_in_headers(file, text, cause):
    with pytest.raises(em.FormatError, match=cause):
        em.load(file("m.csv", text))


@pytest.mark.parametrize(
    ("cell", "other", "text"),
    [
        ("1,250", "0,5", "1.250"),
        ("1,250", "0.5", "1250"),
        ("1.250", "0.5", "1.250"),
        ("1.234,5", "1", "1234.5"),
        ("1,234.5", "1", "1234.5"),
        ("1.000.000", "1", "1000000"),
        ("1 234,5", "1", "1234.5"),
        ("1-0,5γ", "1", "1-0.5γ"),
        ("0,810", "0.5", "0.810"),
    ],
)
def test_decimal_marks(cell, other, text):
    assert parse_sheet(f"name;value\na;{cell}\nb;{other}", "f").number(1, 1) == text


def workbook(path, rows, formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, number_format in formats:
        book.active[cell].number_format = number_format
    book.create_sheet("Empty")
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    rows = [["Title"], [], HEADER.split(","), [1, "a", 1.0, 1 / 3, 1.125], [1, "a", 1, 2 / 3, "0,5"]]
    mdp = em.load(workbook(tmp_path / "m.xlsx", rows, [("D4", "0.00")]))
    assert mdp.transitions == (("1", "a", "1", F(1, 3), F(9, 8)), ("1", "a", "1", F(2, 3), F(1, 2)))
    rows[3][3] = datetime.datetime(2027, 1, 3)
    with pytest.raises(em.FormatError, match=r"m\.xlsx:4: '2027-01-03' is a date"):
        em.load(workbook(tmp_path / "m.xlsx", rows))


def test_a_number_format_adds_zeros_but_takes_no_digit_away(tmp_path):
    formats = [("A1", "0.000"), ("B1", "0.0"), ("C1", "0.0%"), ("D1", "0.00"), ("E1", "0%")]
    sheet = read_sheet(workbook(tmp_path / "a.xlsx", [[0.81, 0.8125, 0.25, 3, 1 / 3]], formats))
    assert sheet.rows == [["0.810", "0.8125", "25.0%", "3.00", "1/3"]]


def test_a_state_without_rows_gets_the_mend_for_a_table(file):
    with pytest.raises(em.ModelError, match=r"m\.csv:3: the state 'goal' has no actions.*add a row for it"):
        em.load(file("m.csv", "state,action,next,p,r\na,wait,a,1,0\na,go,goal,1,1"))


@pytest.mark.parametrize("fence", ["", "```"])
def test_a_table_in_markdown(fence, file):
    table = "| state | action | next | p | reward |\n| :-- | --- | --- | --: | --: |\n| a | x | a | 1 | 3 |"
    assert em.load(file("m.md", f"{fence}\n{table}\n{fence}\n")) == em.MDP([("a", "x", "a", 1, 3)])


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("x", ""), ("1.0", "0.0"), ("on", "off")])
def test_the_terminal_column_takes_every_spelling_of_yes_and_no(tmp_path, yes, no):
    path = tmp_path / "model.csv"
    path.write_text(f"state,action,next,probability,reward,terminal\na,go,a,1/2,1,{no}\na,go,end,1/2,1,{yes}\n")
    assert [*em.load(path).terminal] == ["end"]
