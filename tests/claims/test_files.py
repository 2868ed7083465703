import pytest

import exactmdp as em

BOOK = """\
The 4×3 world
model: russell-norvig
set r = -1/25  # the living reward

# Russell and Norvig's utilities
V*:
  0.812  0.868  0.918  +1
  0.762  #      0.660  -1
  0.705  0.655  0.611  0.388
π* =
  → → → .
  ↑ # ↑ .
  ↑ ← ← ←
policy north: *=up
1. V^north(1,1) < 0
discount: 0.9
state  V_1    pi*
(3,3)  0.68   right
(2,1)  -      right
Q*:
  state  up    right
  (3,3)  0.68  0.81
"""


def checked(tmp_path, text, name="claims.txt", mdp=None, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return em.check_file(tmp_path / name, mdp)


def statuses(verdicts):
    return "".join(verdict.status[0] for verdict in verdicts)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (str, "utf-8"),
        (lambda text: text.replace("\n", "\r\n"), "utf-16"),
        (lambda text: text.replace("\n", "  \n\n "), "utf-8-sig"),
        (lambda text: text.replace("0.", "0,").replace("-", "−").replace("russell−", "russell-"), "utf-8"),
        (lambda text: text.replace("\n  ", "\n").replace("model", "Model"), "utf-8"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, change, encoding):
    verdicts = checked(tmp_path, change(BOOK), encoding=encoding)
    assert statuses(verdicts) == "rrrerrerrrreeeeerw"
    assert verdicts.title == "The 4×3 world"


def test_each_verdict_has_its_line(tmp_path):
    lines = [int(verdict.place.rpartition(":")[2]) for verdict in checked(tmp_path, BOOK)]
    assert lines == [7] * 4 + [8] * 3 + [9] * 4 + [10, 15, 18, 18, 19, 22, 22]


@pytest.mark.parametrize(
    "table",
    [
        "V* = [3.5, 2.4]",
        "V* = [3.5, 2.4, -]",
        "V* = [1 + 5/2, 2.4]",
        "V* = {cool: 3.5,\n warm: 2.4}",
        "V*: cool=3.5; warm=2.4",
        "V*\ncool 3.5\nwarm 2.4",
        "V*:\nstate value\ncool, 7/2\nwarm, 2.4",
        "V*:\n  cool: 3,5  # a decimal comma\n  warm: 2,4",
        "| state | V* |\n|---|---|\n| cool | 3.5 |\n| warm | 2.4 |",
        "Q* = {cool: {slow: 2.75, fast: 3}}",
        "Q*:\ncool slow 2.75\ncool fast 3",
        "claims:\n  - V*(cool) = 3.5\n  - V*(warm) = 2.4",
    ],
)
def test_tables(table):
    assert statuses(em.check("racing", table)) == "ew"


@pytest.mark.parametrize(
    "text",
    [
        "state,V*,pi*\ncool,3.5,\nwarm,2.4,slow\n",
        "My table;;\n\nState;V*;PI*\ncool;3,5;\nwarm;2,4;slow\n",
        "V*,,state,pi*,Remarks\n3.5,,cool,,fine\n2.4,,warm,slow,\n",
        "claim,value\nQ*(cool, slow),2.75\nV*(warm),2.4\npi*(warm),slow\n",
        'Q*(cool, slow) = 2.75\nV*(warm) = 2,4\n"pi*(warm) = slow"\n',
    ],
)
def test_claims_in_a_spreadsheet(tmp_path, text):
    assert statuses(checked(tmp_path, text, "claims.csv", "racing")) == "ewe"


@pytest.mark.parametrize(
    "table",
    [
        "V* = [[0.812, 0.868, 0.918, 1], [0.762, 0, 0.660, -1], [0.705, 0.655, 0.611, 0.388]]",
        "V* = [[0.812 0.868 0.918 1.]\n [0.762 nan 0.660 -1.]\n [0.705 0.655 0.611 0.388]]",
        "V* = 0.812 0.868 0.918 1; 0.762 # 0.660 -1; 0.705 0.655 0.611 0.388",
        "V*:\n0.812 & 0.868 & 0.918 & 1 \\\\\n0.762 & & 0.660 & -1 \\\\\n0.705 & 0.655 & 0.611 & 0.388",
    ],
)
def test_grids(table):
    assert em.check("russell-norvig", table).counts == {"exact": 2, "rounded": 9, "wrong": 0}


def test_a_wall_may_start_a_row():
    mdp = em.Grid("# . 1\n. . .").to_mdp(discount="1/2")
    assert statuses(em.check(mdp, "V*:\n# 0.5 1\n# a comment\n0.125 0.25 0.5")) == "eeeee"


def test_a_terminal_cell_may_repeat_the_reward_for_entering_it():
    assert statuses(em.check("grid-4x3", "V* = - - - +1; - # - -1; - - - 9")) == "w"
    assert statuses(em.check("grid-4x3", "V* = - - - 0; - # - 1; - - - -")) == "ew"


def test_settings_hold_from_their_line_on():
    text = """
        V_1(warm) = 1
        sweeps: in place
        V_1(warm) = 1.5
        order: warm, cool
        V_1(cool) = 2.25
        sweeps: synchronous
        initial: cool=4, *=0
        V_1(warm) = 2
        horizon: 1
        final: 2
        V*(cool) = 3
        horizon: none
        γ = γ
        assume: 0 < γ < 1
        V^slow(cool) > 1
    """
    assert statuses(em.check("racing", text)) == "eeeeee"


def test_files_beside_the_claims(tmp_path):
    (tmp_path / "car.yaml").write_text(em.example_text("racing"), encoding="utf-8")
    (tmp_path / "lazy.csv").write_text("state,action\ncool,slow\nwarm,slow\n")
    assert checked(tmp_path, "model: car.yaml\npolicy lazy: lazy.csv\nv_π(cool) = 2")
    assert em.check(em.load("racing").subs(gamma=0), tmp_path / "claims.txt").wrong[0].exact == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("discont: 0.9\nV*(1,1) = 1", ":1: 'discont' is not a key. Did you mean 'discount'"),
        ("V*(1,1) = 1\nup is optmal at (1,1)", ":2: cannot read"),
        ("up is optmal at (1,1)\nV*(1,1) = 1", ":1: cannot read"),
        ("V*(1,1) 0.705\nV*(1,1) = 1", ":1: "),
        ("set x = 1", ":1: the model has no symbol 'x'"),
        ("model: racing\nV*(1,1) = 1", ":1: these claims are about 'racing'"),
        ("policy p: up\npolicy p: down", ":2: the policy 'p' is defined twice"),
        ("V*:\n1 2 3\n1 2 3\n1 2 3\n1 2 3", "transposed"),
        ("V*:\n1 2 3 4\n1 2 3 4\n1 2 3 4", "wall"),
        ("V*:\n1 2 3 4\n1 # 3\n1 2 3 4", "3 rows of 4 cells"),
        ("V*:\nV*(1,1) = 1", ":1: "),
        ("state V* V_1\n(1,1) 0.7", ":2: this row must have 3 cells"),
        ("state\tV*\tV_1\n(1,1)\t#DIV/0!\t0", ":2: cannot read"),
        ("state | V* | vlaue\n(1,1) | 0.7 | 1", ":1: the heading 'vlaue'"),
        ("state V*\n(1,1) 0.7\n(9,9) 0.7", ":3: there is no state"),
        ("# only a comment", "no claim"),
    ],
)
def test_faults_are_refused_with_their_place(tmp_path, text, message):
    with pytest.raises(em.ExactMDPError, match=message):
        checked(tmp_path, text, mdp="russell-norvig")
