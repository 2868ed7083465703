"""What the views of results say, and their JSON."""

import json
from fractions import Fraction

import pytest
import sympy

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.json_values import exact_data
from exactmdp.topics.show import render

RACING = em.load("racing")
LOOP = em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])


def said(thing, **options):
    return " ".join(em.as_text(thing, **options).split())


def results():
    free = em.regions(LOOP)
    return [
        RACING,
        em.solve(RACING),
        em.solve(LOOP),
        em.evaluate(RACING, "uniform"),
        em.value_iteration(RACING, 2),
        em.value_iteration(LOOP, 2).steps[2],
        em.policy_iteration(RACING),
        em.policy_iteration(RACING).steps[0],
        em.modified_policy_iteration(RACING, 2),
        em.finite_horizon(LOOP, 2),
        free,
        free.pieces[0],
        em.optimality_conditions(em.load("recycling-robot"), "wait"),
        em.average_reward(RACING),
        em.blackwell(RACING),
        em.expansion(RACING),
        em.chain(RACING, "uniform"),
        em.plan(RACING, ["fast", "fast"]),
        em.linear_programs(RACING),
    ]


def leaves(data):
    if isinstance(data, dict | list):
        return [leaf for part in (data.values() if isinstance(data, dict) else data) for leaf in leaves(part)]
    return [data]


@pytest.mark.parametrize("result", results(), ids=lambda result: type(result).__name__)
def test_every_result_shows_in_every_format(result):
    assert "Convention: rewards R(s, a, s′) are paid on each transition" in " ".join(str(result).split())
    assert "<table" in result._repr_html_() and "http" not in result._repr_html_()
    assert render(result, "markdown").startswith("# ") and r"\end{document}" in render(result, "latex")
    assert {type(leaf) for leaf in leaves(json.loads(json.dumps(em.as_data(result))))} <= {str, bool, type(None)}


def test_a_fraction_stands_beside_its_decimal():
    text = said(em.solve(RACING))
    assert "cool 7/2 3.5 fast" in text and "Value of the start (cool): 7/2 = 3.5" in text


def test_a_grid_shows_all_tied_arrows():
    text = str(em.solve(em.load("gridworld-4x4")))
    assert text.count("←↑↓→") == 2 and "←↓" in text


def test_an_infinite_value_names_its_loop():
    assert (
        "infinite in s: the process can loop for ever, taking stay in s, at an average reward per step of 2."
        in said(em.solve(LOOP.subs(gamma=1)))
    )
    assert em.as_data(em.solve(LOOP.subs(gamma=1)))["loops"] == [{"loop": ["s"], "gain": "2", "infinite": ["s"]}]


def test_oscillation_and_conditions_are_stated():
    swing = em.MDP([("a", "go", "b", 1, 1), ("b", "go", "a", 1, -1)], discount=1)
    assert "From a, b the expected total reward oscillates" in said(em.solve(swing))
    coin = em.MDP([("s", "go", "s", "1 - p", 1), ("s", "go", "end", "p", 1)], ["end"], discount=1)
    assert "The formulas hold where p ≠ 0." in said(em.evaluate(coin))
    assert em.as_data(em.solve(coin))["nonzero"] == ["p"]


def test_value_iteration_claims_the_optimum_only_if_it_has_it():
    assert "V₁ approximates V*: the error in each state is at most 2." in said(em.value_iteration(RACING, 1))
    assert "V₂ equals V* exactly." in said(em.value_iteration(LOOP.subs(gamma="1/2"), 2))
    assert "is not V*, which is infinite" in said(em.value_iteration(LOOP.subs(gamma=1), 3))
    assert "at the cap" in said(em.value_iteration(RACING, tolerance="1e-9", max_sweeps=2))
    # Waiting postpones the loss past any horizon, so the sweeps settle on 1 although V*(s) is 0.
    rows = [("s", "wait", "s", 1, 0), ("s", "go", "t", 1, 1), ("t", "go", "end", 1, -2)]
    assert "is not V*: the largest error is 1." in said(em.value_iteration(em.MDP(rows, ["end"], discount=1), 9))


def test_regions_mark_blackwell_and_show_a_jump():
    text = said(em.regions(LOOP))
    assert "γ = 3/5 = 0.6" in text and "3/5 < γ < 1 (Blackwell optimal) stay" in text and "s stay 2/(1 - γ)" in text
    assert "Blackwell" not in said(em.regions(LOOP, bounds=(0, "0.9")))
    paid = em.MDP([("s", "stay", "s", 1, "r"), ("s", "leave", "end", 1, -1)], ["end"], discount=1)
    assert "r = 0 ═════ state optimal actions V*" in said(em.regions(paid))


def test_a_large_model_is_abridged_in_text_but_not_in_json():
    line = em.MDP([(k, "go", k + 1, 1, 1) for k in range(300)], [300], discount="99/100")
    solution = em.solve(line)
    assert "only the first 120 of 301 states are shown; long numbers are cut short" in said(solution)
    assert str(solution.values[0]) in em.as_text(solution, full=True)
    assert Fraction(em.as_data(solution)["values"]["0"]) == sum(Fraction(99, 100) ** k for k in range(300))


@pytest.mark.parametrize(
    "text", ["2/(1-g)", "-g^2/3", "-(1+g)/(2g)", "(g-1)^2*(p+2)/(g*p^3)", "1-g", "-1/(2-g)^2", "3g*p"]
)
def test_json_formulas_read_back(text):
    written = exact_data(scalar(text))
    assert scalar(written) == scalar(text) == scalar(sympy.sympify(written))
