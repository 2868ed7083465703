"""Text that could be read as another claim than the one that was meant. In racing, V* is 3.5 and 2.5."""

import numpy as np
import pytest

import exactmdp as em

RACING = em.load("racing")


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("V*(cool) = 3.4 +- 0.2", "rounded"),
        ("V*(cool) = 3.6 +- 0.05", "wrong"),
        ("V*(cool) = 3.6 + -0.1", "exact"),
        ("V*(cool) = 3 +- 0.5*2", "wrong"),
        ("Q*:\n| state | slow | fast |\n| - | - | - |\n| cool | 2.75 | 3.5 |", "exact"),
        ("V*(cool) = 3...", "rounded"),
        ("V*(cool) = 1.4*V*(warm) = 3.5", "exact"),
        ("V*(cool) = 1.4 V*(warm)", "exact"),
        ("V* at γ = 0.9 ≈\ncool 16\nwarm 15", "rounded"),
        ("V*:\n-\n2.5\n0", "exact"),
        ("V*:\ncool 4.5 - 1", "exact"),
        ("V*(cool) > 2 iff γ > 0.", "exact"),
        ({"V*": {"cool": 3.5, "warm": 2.4}}, "wrong"),
        ({"V*": np.array([3.5, 2.5]), "pi*": {"cool": "fast", "warm": "slow"}}, "exact"),
        ({"Q*(cool, slow)": np.float32(2.8)}, "rounded"),
    ],
)
def test_readings(claim, status):
    assert em.check(RACING, claim).status == status


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("V*(cool) = 3.6+-0.1", "may be a margin"),
        ("V*(cool) > 3.4 ± 0.2", "takes no ±"),
        ("3.4 ± 0.2 ≠ V*(cool)", "takes no ±"),
        ("V*(cool) = 3.5 V*(warm) = 2.5", "join two claims"),
        ("V*:\ncool 4.5 -1\nwarm 2.5", "more than one figure"),
        ("Q*:\ncool | slow | 3.75 | -1", "more than one figure"),
        ("V*(cool) > 3 iff γ > 0.", "too vague"),  # it holds from γ = 2/5, which rounds to 0
        ({"V*(cool)": True}, "not a number"),
    ],
)
def test_refusals(claim, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.check(RACING, claim)


@pytest.mark.parametrize("line", ["cool 9", "gain 9", "Value of cool: 9", "The value of warm equals -2.5.", "cool 9 9"])
def test_a_claim_at_the_top_of_a_file_is_not_taken_for_a_title(tmp_path, line):
    (path := tmp_path / "claims.txt").write_text(f"{line}\nV*(cool) = 3.5\n", encoding="utf-8")
    with pytest.raises(em.ClaimError, match=r"claims\.txt:1"):
        em.check(RACING, path)
    path.write_text("Exercise 3.14\nV*(cool) = 3.5\n", encoding="utf-8")
    assert em.check(RACING, path).title == "Exercise 3.14"


def test_a_margin_does_not_hide_the_digits():
    assert em.check("russell-norvig", "V*(3,3) = 0.918 ± 0.001", digits=3).status == "rounded"
    assert em.check("russell-norvig", "V*(3,3) = 0.92 ± 0.01", digits=3).status == "wrong"


@pytest.mark.parametrize("action", ["-", ".", "?", "_"])
@pytest.mark.parametrize("table", ["pi* = {{s: go, z: {}}}", "pi* = [go, {}]", "pi*:\ngo\n{}", "state pi*\ns go\nz {}"])
def test_an_action_that_looks_like_a_blank_is_judged(action, table):
    rows = [("s", "go", "z", 1, 3), ("s", action, "z", 1, 0), ("z", "go", "end", 1, 5), ("z", action, "end", 1, 1)]
    assert not em.check(em.MDP(rows, ["end"], discount="1/2"), table.format(action))


@pytest.mark.parametrize("table", ["V*:\n#1 9 # a note\nz 5", "V*:\nz: 5\n#1: 9", "state V*\nz 5\n#1 9"])
def test_a_state_that_looks_like_a_comment_is_judged(table):
    mdp = em.MDP([("#1", "go", "z", 1, 3), ("z", "go", "end", 1, 5)], ["end"], discount="1/2")
    assert em.check(mdp, table).counts == {"exact": 1, "rounded": 0, "wrong": 1}


def test_at_one_each_tied_action_of_a_whole_policy_must_be_optimal():
    mdp = em.MDP([("s", "stay", "s", 1, 0), ("s", "go", "end", 1, 1)], ["end"], discount=1)
    assert not em.check(mdp, "pi* = {s: stay or go}")
    assert em.check(mdp, "pi* = {s: {stay: 1/2, go: 1/2}}")
