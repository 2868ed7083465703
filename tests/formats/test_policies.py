from fractions import Fraction as F

import pytest

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar
from exactmdp.formats.by_state.sources import load_values

RACING, GRID = em.load("racing"), em.load("grid-2x2")
MIXED = {"cool": {"fast": F(1, 4), "slow": F(3, 4)}, "warm": "slow"}


@pytest.mark.parametrize(
    "text", ["cool=fast, warm=slow", "*=slow; Cool: FAST", "cool -> fast\nwarm → slow", '{"cool": "fast", *: slow}']
)
def test_text(text):
    assert em.load_policy(RACING, text) == {"cool": "fast", "warm": "slow"}


def test_one_rule_for_all_states():
    assert em.load_policy(RACING, "fast") == {"cool": "fast", "warm": "fast"}
    assert em.load_policy(RACING, "uniform") == em.load_policy(RACING, "{slow: 1/2, fast: 50%}")
    assert em.load_policy(RACING, "*={slow: p, fast: 1-p}")["warm"] == {"slow": scalar("p"), "fast": scalar("1-p")}


@pytest.mark.parametrize(
    "text", ["> . / ^ .", "→ G\n↑ X", ">./^.", "R . / U .", "right x / up x", "(0,0)=right,(1, 0)=up"]
)
def test_arrows(text):
    assert em.load_policy(GRID, text) == {"(0,0)": "right", "(1,0)": "up"}


def test_several_arrows_share_a_cell():
    assert em.load_policy(GRID, "↓→ . / ↑ .")["(0,0)"] == {"down": F(1, 2), "right": F(1, 2)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.yaml", "cool: {fast: 25%, slow: 3/4}\nwarm: slow\noverheated:"),
        ("p.json", '{"values": {}, "policy": {"cool": {"fast": 0.25, "slow": 0.75}, "warm": "slow"}}'),
        ("p.csv", "Mine\n\nState;Action;Probability\ncool;fast;0,25\ncool;slow;0,75\nwarm;slow"),
        ("p.txt", "cool = {fast: 1/4, slow: 3/4}\nwarm = slow\n"),
    ],
)
def test_files(file, name, text):
    assert em.load_policy(RACING, file(name, text, "utf-16")) == MIXED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.yaml", "cool: fast\nwram: slow", "p.yaml:2: there is no state 'wram'. Did you mean 'warm'"),
        ("p.csv", "cool,fast\nwarm,slwo", "p.csv:2: in 'warm', there is no action 'slwo'"),
        ("p.csv", "col,fast\nwarm,slow", "p.csv:1: there is no state 'col'"),
        ("p.csv", "state,action\ncool,fast\ncool,slow", "p.csv:3: the state 'cool' is given twice"),
        ("p.txt", "cool=fast", "p.txt: the policy does not fit: it gives no action for 'warm'"),
        ("p.txt", "*={fast: 0,5, slow: 0,4}", "sum to 9/10"),
    ],
)
def test_faults(file, name, text, message):
    with pytest.raises(em.ExactMDPError, match=message):
        em.load_policy(RACING, file(name, text))


def test_a_drawing_of_the_wrong_size():
    with pytest.raises(em.PolicyError, match="2 rows of 2 cells"):
        em.load_policy(GRID, "> > >")


def test_s_among_arrows_is_not_taken_for_south():
    assert em.load_policy(GRID, "S . / E .") == {"(0,0)": "down", "(1,0)": "right"}
    with pytest.raises(em.PolicyError, match="start or south"):
        em.load_policy(GRID, "> . / S .")


def test_s_among_arrows_is_refused_in_a_claim_and_in_a_file_too(file):
    with pytest.raises(em.ClaimError, match="start or south"):
        em.check(GRID, "pi*: > . / S .")
    for name, text in ("p.csv", ">,.\nS,."), ("p.json", '[[">", "."], ["S", "."]]'):
        with pytest.raises(em.PolicyError, match="start or south"):
            em.load_policy(GRID, file(name, text))


def test_values(file):
    expected = {"cool": F(3, 2), "warm": -2}
    assert load_values(RACING, "cool=3γ, *=−2") == expected
    assert load_values(RACING, file("v.csv", "cool;1,5\nwarm;-2")) == expected
    assert load_values(RACING, file("v.json", '{"values": {"cool": "3/2", "warm": -2}}')) == expected
    assert load_values(RACING, "7") == {"cool": 7, "warm": 7}


def test_a_policy_in_another_kind_of_spreadsheet_is_refused_by_name(file):
    with pytest.raises(em.ExactMDPError, match=r"p\.ods: .* Save it as \.xlsx or \.csv"):
        em.load_policy(em.load("racing"), file("p.ods", b"PK\0"))
