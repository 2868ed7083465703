"""A title that states a setting is noticed alike in each kind of file."""

import pytest

import exactmdp as em

STATED = [
    "discount - 0.9",
    "Racing, discount factor (γ) 0,9",
    "gamma0.9",
    "Discount_rate [90%]",
    "Racing (discount of .9)",
]
TABLE = "state,action,next,probability,reward\ns,a,s,1,1\n"


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("title", [*STATED, "Racing without discounting", "Non-discounted racing"])
def test_claims_and_answers_are_not_judged_at_another_discount(tmp_path, title):
    with pytest.raises(em.ClaimError, match="may be a title"):
        em.check_file(written(tmp_path, "claims.txt", f"{title}\nmodel: racing\nV_2(cool) = 2.75\n"))
    with pytest.raises(em.FormatError, match="may be a setting"):
        em.grade("racing", written(tmp_path, "answers.csv", f'"{title}"\nname,V_2(cool)\nAda,2.75\n'))


@pytest.mark.parametrize("title", STATED)
def test_a_table_of_transitions_does_not_lose_its_discount(tmp_path, title):
    with pytest.raises(em.FormatError, match="setting"):
        em.load(written(tmp_path, "model.csv", f'"{title}"\n{TABLE}'))


@pytest.mark.parametrize("title", ["Discounted 1x1 world", "Discounted one-armed bandit", "Discounted; 12 states"])
def test_a_size_is_no_discount(tmp_path, title):
    assert list(em.load(written(tmp_path, "model.csv", f"{title}\n{TABLE}")).states) == ["s"]


@pytest.mark.parametrize("claim", ["Value2\ncool 9", "Prob1(cool) = 9 with plan = slow, start = cool"])
def test_a_numbered_name_that_claims_something_is_no_title(tmp_path, claim):
    assert not em.check_file(written(tmp_path, "claims.txt", claim), "racing")
