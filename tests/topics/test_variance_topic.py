"""The variance as a command, a claim, a worked solution and a question to grade."""

import json

import pytest

import exactmdp as em
from exactmdp.cli.main import main

# By hand, under fast at γ = 1/2: V(cool) = -2/3, the first step causes (7/3)², and Var = (49/9)/(1 - 1/8) = 56/9.
RACING = em.load("racing")


def test_the_command(capsys):
    assert main(["variance", "racing", "--policy", "fast", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["variances"] == {"cool": "56/9", "warm": "0", "overheated": "0"}
    assert main(["variance", "racing", "--policy", "slow", "--discount", "1"]) == 0
    assert "The return from cool, warm has no variance." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Var^slow(cool) = 0", "exact"),
        ("Var^slow(cool) = 0 for all γ", "exact"),  # γ = 1, where there is none, is left out
        ("variance^fast(cool) = 6.22", "rounded"),
        ("Var^fast(cool) = 2 at γ = 1", "wrong"),
        ("Var^fast(cool) = 8 at γ = 1", "exact"),  # 2 for each of a geometric number of steps, whose variance is 2
        ("Var^fast(cool) > 0 iff γ > 0", "exact"),
        ("Var^fast(cool) > 0 for all γ", "wrong"),
        ("Var^fast(overheated) = 1", "wrong"),
    ],
)
def test_claims(claim, status):
    assert em.check(RACING, claim).status == status


def test_a_claim_about_a_variance_that_does_not_exist_is_refused():
    with pytest.raises(em.ClaimError, match="has no variance"):
        em.check(RACING, "Var^slow(cool) = 0 at γ = 1")


@pytest.mark.parametrize(
    ("figure", "slip"),
    [
        ("20/3", "second-moment"),  # 56/9 + 4/9
        ("196/27", "discount-not-squared"),  # (49/9)/(1 - 1/4)
        ("24", "discount-not-squared"),  # M = 4 + 2(-16/3) + (M + 100)/4, less 4/9
    ],
)
def test_slips(figure, slip):
    assert em.check(RACING, f"Var^fast(cool) = {figure}").diagnosis.names == (slip,)


def test_the_slip_of_mean_rewards():
    rows = [("s", "bet", "win", "1/2", 1), ("s", "bet", "lose", "1/2", 3)]
    mdp = em.MDP(rows, {"win": 10, "lose": 0}, discount=1)
    assert em.check(mdp, "Var(s) = 16")
    assert "rewards-averaged" in em.check(mdp, "Var(s) = 25").diagnosis.names


def test_the_working():
    text = " ".join(str(em.explain(RACING, "variance", policy="fast")).split())
    assert "d(cool) = 0.5·[2 + 0.5·(-2/3) - (-2/3)]² + 0.5·[2 + 0.5·(-10) - (-2/3)]² = 49/9" in text
    assert "Var(cool) = d(cool) + 0.125·Var(cool) + 0.125·Var(warm)" in text
    assert "Var(cool) = 56/9" in text


@pytest.mark.parametrize("discount", ["0", "1", "gamma"])
@pytest.mark.parametrize("policy", ["slow", "uniform"])
def test_the_working_covers_each_state_that_has_a_variance(discount, policy):
    result = em.variance(RACING.subs(gamma=discount), policy)
    assert ("d(warm) =" in str(em.explain(result))) == ("warm" not in result.undefined)


def test_grading(tmp_path):
    (tmp_path / "answers.csv").write_text("name,Var^fast(cool)\nAda,56/9\nBo,6.66667\n")
    grading = em.grade(RACING, tmp_path / "answers.csv")
    assert [student.score for student in grading.students] == [1, 0]
    assert [mistake.name for mistake in grading.mistakes] == ["second-moment"]
