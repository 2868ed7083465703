"""Matrices, rows without a header, and rewards in a second file or sheet."""

from fractions import Fraction as F

import openpyxl
import pytest

import exactmdp as em
from exactmdp.cli.main import main

WEATHER = em.markov_chain({"dry": {"dry": 0.9, "wet": 0.1}, "wet": {"dry": 0.5, "wet": 0.5}})
NUMBERED = em.markov_chain({"0": {"0": 0.9, "1": 0.1}, "1": {"0": 0.5, "1": 0.5}})
SLOW = ",cool,warm,overheated\ncool,1,0,0\nwarm,0.5,0.5,0\noverheated,0,0,1\n"
FAST = ",warm,cool,overheated\nwarm,,,1\ncool,0.5,0.5,\noverheated,0,0,1\n"
PAID = "state,slow,fast\ncool,1,2\nwarm,1,-10\n"


def racing_values(source, **options):
    values = em.solve(em.load(source, discount="1/2", **options)).values
    return values["cool"], values["warm"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in ["", *text.splitlines()]:
            sheet.append([None, *(float(x) if x[-1:].isdigit() and ":" not in x else x for x in line.split(","))])
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        ",dry,wet\ndry,0.9,0.1\nwet,0.5,0.5",  # pandas
        '"","dry","wet"\n"dry",0.9,0.1\n"wet",0.5,0.5',  # R's write.csv
        '"";"dry";"wet"\n"dry";0,9;0,1\n"wet";0,5;0,5',  # write.csv2
        '"dry" "wet"\n"dry" 0.9 0.1\n"wet" 0.5 0.5',  # write.table
        "dry,wet\n0.9,0.1\n0.5,0.5",
        "Weather\n\nfrom \\ to\twet\tdry\tsum\ndry\t10%\t90%\t1\nwet\t1/2\t½\t1",
        "state,Dry,Wet\ndry,0.9,0.1\nwet,0.5,0.5\nTotal,1.4,0.6",
        "to\\from,dry,wet\ndry,0.9,0.5\nwet,0.1,0.5",
        "wet,,dry\n0.1,dry,0.9\n0.5,wet,0.5",
        ",,To\n,,dry,wet\nFrom,dry,0.9,0.1\n,wet,0.5,0.5",
    ],
)
def test_a_chain_by_its_labels(text, file):
    mdp = em.load(file("m.csv", text))
    assert em.chain(mdp).stationary() == {"dry": F(5, 6), "wet": F(1, 6)}
    assert {(row.state, row.next): row.probability for row in mdp.transitions} == {
        (row.state, row.next): row.probability for row in WEATHER.transitions
    }


@pytest.mark.parametrize(
    "text", [",0,1\n0,0.9,0.1\n1,0.5,0.5", "0,1\n0.9,0.1\n0.5,0.5", "0.9,0.1\n0.5,0.5", "9.0e-01 1.0e-01\n5e-01 5e-01"]
)
def test_numbered_states(text, file):
    assert em.load(file("m.csv", text)) == NUMBERED


def test_rs_own_names_and_states_that_look_like_headings(file):
    assert em.load(file("m.csv", '"","V1","V2"\n"1",0,1\n"2",1,0')).outcomes("1", "go")[0].next == "2"
    assert em.load(file("m.csv", ",A,B,C\nA,0,1,0\nB,0,0,1\nC,1,0,0")).states == ("A", "B", "C")
    assert em.load(file("m.csv", ",start,end\nstart,1\nend,0,1")).states == ("start", "end")
    assert em.load(file("m.csv", "0,1,0\n0,0,1\n1,0,0")).outcomes("0", "go")[0].next == "1"


def test_a_matrix_for_each_action(file, tmp_path):
    stacked = f"slow\n{SLOW}\nAction: fast\n{FAST}"
    long = "action,state,cool,warm,overheated\nslow,cool,1,0,0\n,warm,.5,.5,0\n,overheated,0,0,1\n"
    long += "fast,cool,.5,.5,0\nfast,warm,0,0,1"
    (tmp_path / "folder").mkdir()
    for name, text in ("P_slow", SLOW), ("P_fast", FAST), ("rewards", PAID):
        file(f"folder/{name}.csv", text)
    sources = [
        (file("a.csv", f"{stacked}\nRewards\n{PAID}"), None),
        (file("b.csv", stacked), file("paid.csv", PAID)),
        (file("c.csv", f"slow{SLOW}fast{FAST}"), file("turned.csv", ",cool,warm\nslow,1,1\nfast,2,-10")),
        (file("d.csv", long), file("list.csv", "cool,slow,1\ncool,fast,2\nwarm,slow,1\nwarm,fast,-10")),
        (workbook(tmp_path / "e.xlsx", slow=SLOW, fast=FAST, Rewards=PAID, notes="year,2024\nterm,2"), None),
        (tmp_path / "folder", None),
    ]
    for source, rewards in sources:
        assert racing_values(source, reward=rewards) == (F(7, 2), F(5, 2)), source


def test_a_matrix_of_rewards_for_each_action(tmp_path):
    by_step = {
        "rewards slow": ",cool,warm,overheated\ncool,1\nwarm,1,1\noverheated,0",
        "R_fast": ",cool,warm,overheated\ncool,2,2\nwarm,,,-10\noverheated,0",
    }
    assert racing_values(workbook(tmp_path / "m.xlsx", slow=SLOW, fast=FAST, **by_step)) == (F(7, 2), F(5, 2))


@pytest.mark.parametrize(
    "rewards",
    ["state,reward\nwet,0\ndry,1", ",0\ndry,1\nwet,0", '"","x"\n"dry",1', "dry,1", "1\n0", "1,0", "wet,dry\n0,1"],
)
def test_rewards_by_state(rewards, file):
    mdp = em.load(file("m.csv", "discount: 0.5\n,dry,wet\ndry,0.9,0.1\nwet,0.5,0.5"), reward=file("r.csv", rewards))
    assert em.solve(mdp).values["dry"] == F(15, 8)


def test_rewards_beside_the_matrix_and_costs(file):
    mdp = em.load(file("m.csv", "terminal: end\n,a,end,cost\na,0.5,0.5,1\nend,,,4"), discount=1)
    assert (mdp.objective, em.solve(mdp).values) == ("min", {"a": 6, "end": 4})


def test_rows_without_a_header_find_their_rewards(file, capsys):
    path, rewards = file("transitions.csv", "(0 0),R,(0 1),1\n(0 1),R,(0 1),1"), file("rewards.csv", "(0 0),0\n(0 1),1")
    mdp = em.load(path, discount="1/2")
    assert em.solve(mdp).values == {"(0 0)": 1, "(0 1)": 2}
    assert "rewards.csv" in mdp.convention
    assert main(["convert", str(path), str(rewards)]) == 2
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["a,x,a,0.5,3\na,x,b,0.5,3\nb,x,b,1,0", "a,a,x,3,0.5\na,b,x,3,0.5\nb,b,x,0,1"])
def test_the_order_of_columns_without_a_header(text, file):
    assert em.solve(em.load(file("m.csv", text), discount="1/2")).values["a"] == 4


def test_r_beside_l_is_a_move(tmp_path):
    assert em.load(workbook(tmp_path / "m.xlsx", L=SLOW, R=FAST)).actions("cool") == ("L", "R")


def test_a_loop_of_probability_zero_ends_and_a_state_may_be_called_start(file):
    mdp = em.load(file("m.csv", "start,R,b,1\nb,EXIT,b,0"), reward=file("r.csv", "start,-1\nB,5"), discount=1)
    assert em.solve(mdp).values == {"start": 4, "b": 5}


def test_a_model_without_rewards_says_so(file):
    solution = em.solve(em.load(file("m.csv", SLOW), discount=0.5))
    assert "no rewards" in str(solution) and em.as_data(solution)["model"]["no_rewards"]
    assert "no rewards" not in str(em.solve(em.load("racing")))


@pytest.mark.parametrize(
    ("text", "rewards", "cause"),
    [
        (",a,b\na,0.9,0.5\nb,0.1,0.5", None, "columns of this matrix sum to 1"),
        (",a,b\na,0.9,0.2\nb,0.5,0.5", None, r"m\.csv:2: .*sum to 11/10"),
        (",dry,wet\ndry,0.9,0.1\nwte,0.5,0.5", None, "'wet' has no row"),
        (",a,a\na,0.9,0.1\na,0.5,0.5", None, "two columns"),
        (",a,b\na,0,9,0,1\nb,0,5,0,5", None, "decimal commas"),
        (",a,b\na,1,NA\nb,0,1", None, "missing value"),
        (f"{SLOW}{FAST}", None, "name of this matrix's action"),
        (f"slow\n{SLOW}slow\n{FAST}", None, "has a matrix already"),
        (f"slow\n{SLOW}fast\n,cool,warm\ncool,0,1\nwarm,0,1", None, "some of the matrices only"),
        ("a,x,a,0.25,0.5\na,x,a,0.75,0.5", None, "no header, and the columns may be"),
        (SLOW, "state,reward\ncol,1", r"r\.csv:2: .*Did you mean 'cool'"),
        (SLOW, "cool,1\ncool,2", "given twice"),
        (SLOW, "col,1\nwarm,2", "Did you mean 'cool'"),
        (f"slow\n{SLOW}fast\n{FAST}", PAID.replace("-10", ""), r"r\.csv:3: a reward is empty"),
        (f"slow\n{SLOW}R\n{FAST}", None, "R may be the rewards, or an action"),
        ("a,x,a,1\na,y,a,one\na,z,a,1", None, ":2: there is no header, and 'one' is not a number"),
        (",a,end\na,.5,.5\nend,0,0", None, "nothing but zeros. If the process ends there"),
        ("a,x,a,0.5\na,y,a,1", None, "no column has probabilities"),
        ("0.9,0.1\n0.5,0.5", "0,5\n1,3", "these may be"),
        ("state,next,probability,reward\na,a,1,0", "a,1", "rewards of its own"),
    ],
)
def test_faults(text, rewards, cause, file):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.load(file("m.csv", text), reward=rewards and file("r.csv", rewards))


def test_a_sheet_of_numbers_is_not_passed_over(tmp_path):
    with pytest.raises(em.FormatError, match=r"\[Sheet3\]:2: this is no square matrix"):
        em.load(workbook(tmp_path / "m.xlsx", slow=SLOW, fast=FAST, Sheet3="cool,3\nwarm,4"))


def test_an_empty_column_before_the_rewards(file):
    mdp = em.load(file("m.csv", ",a,b,,reward\na,0,1,,3\nb,1,0,,0"), discount=0.5)
    assert em.solve(mdp).values == {"a": 4, "b": 2}


def test_labels_in_the_last_column_of_a_worksheet(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in ["wet", "dry"], [0.1, 0.9, "dry"], [0.5, 0.5, "wet"]:
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    assert em.chain(em.load(tmp_path / "m.xlsx")).stationary() == {"dry": F(5, 6), "wet": F(1, 6)}
