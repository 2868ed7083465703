"""Claims files that were written for the first release, with the verdicts that it gave."""

from pathlib import Path

import pytest

import exactmdp as em
from exactmdp.topics.table import SPELLINGS

FOLDER = Path(__file__).parent / "released"
VERDICTS = {
    "ends-in-setting.txt": ["exact", "exact"],
    "numbered-title.txt": ["exact", "wrong"],
    "title-describes-model.txt": ["rounded", "exact"],
    "title-numbers-problem.txt": ["exact", "wrong"],
    "title-repeats-settings.txt": ["exact"],
    "title-with-colon.txt": ["exact", "wrong"],
    "title-with-size.txt": ["exact"],
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_a_released_file_opens_whole(path):
    assert [verdict.status for verdict in em.check_file(path)] == VERDICTS[path.name]


def test_settings_at_the_end_are_named():
    notes = " ".join(em.check_file(FOLDER / "ends-in-setting.txt").notes)
    assert "txt:6: no claim after 'discount: 0.99'" in notes
    assert "txt:7: no claim after 'horizon: 3'" in notes


def checked(folder, text, mdp="racing"):
    (path := folder / "claims.txt").write_text(text, encoding="utf-8")
    return em.check_file(path, mdp, diagnose=False)


@pytest.mark.parametrize(
    "title",
    [
        "Advantage2",
        "Advantage (draft)",
        "Belief (draft",
        "Variance (cool)",
        "Return_3",
        "Return: yes",
        "Homework on slack_1",
        "State belief",
        "Soft: the racing car",
        "Soft: answers",
        "Time step: slow",
        "Start: the racing car",
        "Discount factor: see the book",
        "Horizon",
        "Horizon 2020",
        "Team Gamma 2",
        "Gamma 2",
    ],
)
def test_a_title_that_resembles_a_claim_or_a_setting_is_kept_and_named(tmp_path, title):
    verdicts = checked(tmp_path, f"{title}\nBy Ada\nV*(cool) = 3.5\nV*(warm) = 2.4\n")
    assert [verdict.status for verdict in verdicts] == ["exact", "wrong"]
    assert verdicts.title == f"{title} By Ada"
    assert f"txt:1: '{title}' was taken as a title" in " ".join(str(verdicts).split())


# The first release refused these as titles.
FIRST_NAMES = "v u j value utility pi π mu μ µ policy q a g h greedy gain bias stationary occupancy steps"


@pytest.mark.parametrize("word", sorted({*" ".join(SPELLINGS.values()).split()} - {*FIRST_NAMES.split()}))
def test_no_new_quantity_takes_a_title_or_a_symbol_away(tmp_path, word):
    for title in f"{word}2", f"{word} (draft)", f"Notes on {word}_1", f"State {word}":
        assert checked(tmp_path, f"{title}\nV_2(cool) = 2.75\n").title == title
    mdp = em.MDP([("x", "go", "y", 1, f"{word}_1"), ("y", "go", "y", 1, word)], discount="1/2")
    text = f"V:\n{word}_1+{word} 2*{word}\nV(y) = {word}(1 + 1)\n"
    assert checked(tmp_path, text, mdp).counts["exact"] == 3


@pytest.mark.parametrize(
    "top",
    [
        "V_2",
        "V_2[col] 3.5",
        "Q1 (cool)",
        "variance^slow[cool] 3",
        "Variance^slow\ncool 0x\nwrm 0",
        "Threshold 0.9",
        "start: coool",
        "criterion: avrage",
        "policy lazy: slw",
        "gamma: nine tenths",
        "Discount factor: 0.9.",
        "horizon: three",
        "left are optimal",
    ],
)
def test_a_mistyped_claim_or_setting_is_refused(tmp_path, top):
    with pytest.raises(em.ExactMDPError, match=r"txt:[12]"):
        checked(tmp_path, f"{top}\nV*(cool) = 3.5\n")


def test_a_last_point_that_decides_the_verdict_is_refused_in_a_file_too(tmp_path):
    with pytest.raises(em.ClaimError, match="full stop"):
        checked(tmp_path, "V*(4,1) = 0.\n", "russell-norvig")


def test_an_assumed_range_does_not_bind_a_claim_at_the_numbers_of_the_model(tmp_path):
    (verdict,) = checked(tmp_path, "assume: γ > 0.8\nV*(cool) = 3.5\n")
    assert verdict.status == "exact"
    assert "at γ = 1/2, as the model has it, outside the assumed range" in verdict.reason


def test_an_option_at_the_top_is_a_title_unless_a_claim_uses_it(tmp_path):
    assert checked(tmp_path, "Plan: compare them\nV*(cool) = 3.5\n").title == "Plan: compare them"
    verdicts = checked(tmp_path, "Racing\nPlan: slow\nStart: cool\nreturn = 1\n")
    assert (verdicts.title, verdicts.status, verdicts.notes) == ("Racing", "exact", ())
