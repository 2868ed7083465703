"""Figures as books and courses print them."""

import pytest

import exactmdp as em

# Sutton and Barto's short corridor, whose middle state has its actions swapped.
CORRIDOR = em.MDP(
    [
        (s, a, t, 1, -1)
        for s, left, right in [(1, 1, 2), (2, 3, 1), (3, 2, "goal")]
        for a, t in [("left", left), ("right", right)]
    ],
    ["goal"],
    discount=1,
)
MIXED = {"mixed": {state: {"right": "p", "left": "1 - p"} for state in (1, 2, 3)}}
# Puterman's two-state problem.
TWO_STATES = em.MDP(
    [
        ("s1", "a11", "s1", "1/2", 5),
        ("s1", "a11", "s2", "1/2", 5),
        ("s1", "a12", "s2", 1, 10),
        ("s2", "a21", "s2", 1, -1),
    ],
    discount="0.95",
)


@pytest.mark.parametrize(
    ("mdp", "claims", "status"),
    [
        (
            "gridworld-4x4",
            "V_2^uniform:\n0.0 -1.7 -2.0 -2.0\n-1.7 -2.0 -2.0 -2.0\n-2.0 -2.0 -2.0 -1.7\n-2.0 -2.0 -1.7 0.0",
            "rounded",
        ),
        (
            "gridworld-4x4",
            "V^uniform:\n0.0 -14. -20. -22.\n-14. -18. -20. -20.\n-20. -20. -18. -14.\n-22. -20. -14. 0.0",
            "exact",
        ),
        ("gridworld-5x5", "V*(0,1) = 24.419\nV^uniform(0,1) = 8.8\nA*(1,0) = ↑→", "rounded"),
        ("gridworld-5x5", "V*(0,1) = 10/(1 - γ^5)", "exact"),
        ("gambler", "V* = {25: 6.25000000e-02, 50: 2.50000000e-01, 75: 4.37500000e-01} at p = 1/4", "exact"),
        ("student", "V^uniform = {FB: -2.3, C1: -1.3, C2: 2.7, C3: 7.4}", "rounded"),
        ("forest", "V* = [0., 1., 4.] for horizon 1\nV* = [2.6973, 5.9373, 9.9373] for horizon 3", "exact"),
        (TWO_STATES, "V* = [-8.57142857, -20.]\nV_162 = [-8.566505, -19.995077]\nbreakpoint = 10/11", "rounded"),
        (TWO_STATES, "pi_0 = s1=a12\nV^pi_0(s1) = -9.\npi_1(s1) = a11", "exact"),
    ],
)
def test_right_figures(mdp, claims, status):
    assert em.check(mdp, claims).status == status


def test_closed_forms_in_a_policys_probability():
    assert em.check(CORRIDOR, "V^mixed(1) = (2*p - 4)/(p*(1 - p))", policies=MIXED).status == "exact"
    assert (
        "At p = 1/2 it fails" in em.check(CORRIDOR, "V^mixed(1) = (p**2 - 2*p + 2)/(p*(1 - p))", policies=MIXED).reason
    )
    assert em.check(CORRIDOR, "V^mixed(1) = 2*(2 - p)/(p - p**2)", policies=MIXED).diagnosis.names == ("sign",)
