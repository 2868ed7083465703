"""Where a model says what never ending is worth, values may jump at γ = 1, and "for all γ" must not hide that."""

import pytest

import exactmdp as em

IDLE = em.MDP([("s", "stay", "s", 1, 0)], discount="1/2", unending="inf")
PAID = em.MDP([("s", "stay", "s", 1, "r")], discount="1/2", unending="inf")
RISKY = em.MDP(
    [("s", "stay", "s", 1, 0), ("t", "go", "s", "p", 1), ("t", "go", "end", "1-p", 1)],
    ["end"],
    discount="gamma",
    unending="inf",
)


@pytest.mark.parametrize(
    ("mdp", "claim"),
    [
        (IDLE, "V*(s) = 0 for all γ"),
        (IDLE, "V*(s) < 1 for 0 ≤ γ ≤ 1"),
        (PAID, "V*(s) = r/(1-γ) for all γ at r = -1"),
        (RISKY, "V*(t) = 1 for all γ, p"),
    ],
)
def test_a_jump_makes_a_claim_wrong(mdp, claim):
    verdict = em.check(mdp, claim)
    assert not verdict
    assert "γ = 1 it fails" in verdict.reason


@pytest.mark.parametrize(
    ("mdp", "claim"),
    [
        (IDLE, "V*(s) + 1 = 1 for all γ"),
        (IDLE, "A*(s, stay) = 0 for all γ"),
        (IDLE, "2*V*(s) = 0 iff γ ≥ 0"),
        (PAID, "V*(s) = r/(1-γ) for all γ, r"),
        (RISKY, "V*(t) + p = 1 + p for all γ, p"),
    ],
)
def test_a_claim_that_has_no_value_at_the_jump_is_refused(mdp, claim):
    with pytest.raises(em.ClaimError, match="γ = 1"):
        em.check(mdp, claim)


def test_below_one_such_claims_are_right():
    assert em.check(IDLE, ["V*(s) + 1 = 1 for γ < 1", "V*(s) = 0 iff γ < 1"])
    assert em.check(PAID, "assume γ < 1\nV*(s) = r/(1-γ) for all γ, r")
