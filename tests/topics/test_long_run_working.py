"""The worked solutions of the horizon and the long run. Each printed line is recomputed from its text."""

import random
import re
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise

import naive
import pytest
from generated import large_model, small_model, some_policy

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.blocks import Equations
from exactmdp.document.writers.terminal import plain
from exactmdp.document.writing import write

RACING = em.load("racing")
FORK = em.MDP(
    [
        ("s", "left", "a", "1/2", 0),
        ("s", "left", "s", "1/4", 0),
        ("s", "left", "c", "1/4", 0),
        ("s", "right", "c", 1, 9),
        ("a", "go", "b", 1, 3),
        ("b", "go", "a", 1, 1),
        ("c", "go", "c", 1, 1),
    ],
    discount="1/2",
    start="s",
)
UNKNOWN = re.compile(r"([a-zA-Zμ][₀-₉₋]*)\(([^()]+)\)")


def amount(side, known):
    """Evaluate one side of a line; None if it names something that is not `known`."""
    names = [(match[1], match[2]) for match in UNKNOWN.finditer(side)]
    if any(name not in known for name, _ in names) or re.search("[Σ…]|^[a-zA-Z][a-z₀-₉]*$", side):
        return None
    side = UNKNOWN.sub(lambda match: f"({known[match[1]][match[2]]})", side)
    if side[:3] in ("max", "min"):
        return {"max": max, "min": min}[side[:3]](map(scalar, side[4:-1].split(", ")))
    return scalar(side.replace("[", "(").replace("]", ")"))


def check_lines(explanation, **known):
    """Confirm each relation between two amounts, and return how many there were."""
    count = 0
    for block in explanation.document:
        for line in map(plain, block.lines) if isinstance(block, Equations) else ():
            if "Σ" in line or "(s, a)" in line or line.startswith("V = "):
                continue
            sides = re.split(" [=≈≤≥] ", re.sub(", by .*", "", line))
            for x, y in pairwise(x for side in sides if (x := amount(side, known)) is not None):
                if "≈" in line:
                    assert abs(x - y) < Fraction(1, 500), line
                else:
                    assert x >= y if "≥" in line else x <= y if "≤" in line else x == y, line
                count += 1
    return count


def series(mdp, policy):
    """Read the first terms of the series off the value at a discount very near 1."""
    rest = naive.discounted_values(mdp, policy, 1 - naive.EPSILON)
    rest, terms = {state: value * naive.EPSILON for state, value in rest.items()}, []
    for _ in range(4):
        terms.append({state: Fraction(value).limit_denominator(10**15) for state, value in rest.items()})
        rest = {state: (rest[state] - terms[-1][state]) / naive.EPSILON for state in rest}
    return dict(zip(["c₋₁", "c₀", "c₁", "c₂"], terms, strict=True)) | {"g": terms[0], "h": terms[1]}


def forward(mdp, policy, shares):
    following = {state: Fraction(shares[state] if state in mdp.terminal else 0) for state in mdp.states}
    for state in mdp.nonterminal:
        for action, share in naive.shares(policy[state]).items():
            for outcome in mdp.outcomes(state, action):
                following[outcome.next] += shares[state] * share * outcome.probability
    return following


@pytest.mark.parametrize("seed", range(40))
def test_every_printed_step_is_true(seed):
    mdp = small_model(seed)
    policy = some_policy(mdp, random.Random(seed), mixed=True)
    assert check_lines(em.explain(mdp, "average", policy=policy), **series(mdp, policy))
    assert check_lines(em.explain(mdp, "average"), **series(mdp, em.average_reward(mdp).policy))
    assert check_lines(em.explain(em.expansion(mdp, policy, 2)), **series(mdp, policy))
    check_lines(em.explain(mdp, "blackwell"))

    sweeps = [naive.zeros(mdp)]
    shares = [{state: int(state == "s0") for state in mdp.states}]
    for _ in range(2):
        sweeps.append(naive.sweep(mdp, sweeps[-1]))
        shares.append(forward(mdp, policy, shares[-1]))
    assert check_lines(em.explain(em.finite_horizon(mdp, 2)), **dict(zip(["V₀", "V₁", "V₂"], sweeps, strict=True)))
    followed = em.chain(mdp, policy, "s0")
    assert check_lines(em.explain(followed.after(2)), **dict(zip(["P₀", "P₁", "P₂"], shares, strict=True)))

    in_class = {
        state: shares[state] for shares in followed.stationary_distributions for state in shares if shares[state]
    }
    assert check_lines(em.explain(followed), μ=in_class, T=followed.expected_steps, x=followed.occupancy())
    flows = {", ".join(pair): x for pair, x in em.linear_programs(mdp).dual.solution.items()}
    assert check_lines(em.explain(mdp, "lp"), v=naive.brute_force(mdp)[0], x=flows)


def test_the_check_catches_a_wrong_figure():
    with pytest.raises(AssertionError):
        check_lines(em.explain(FORK, "average"), h=dict.fromkeys(FORK.states, 1))


def test_several_classes_are_compared_by_gain_first():
    text = str(em.explain(FORK, "average"))
    assert "g(s) = 1.25 + 0.25·g(s)" in text and "G(s, right) = 1" in text
    assert "Q(s, left)" in text and "Q(s, right)" not in text


def test_a_chain_is_worked_class_by_class():
    text = " ".join(str(em.explain(FORK, "chain", policy={"s": "left"})).split())
    assert "return to a after 2 steps, and only after multiples of 2, so the period is 2" in text
    assert "f(s) = 0.5 + 0.25·f(s)" in text and "f(s) = 2/3" in text
    assert "It is infinite from s, a, b" in text


def test_a_tie_in_gain_and_bias_is_broken_by_the_next_term():
    hurry = em.MDP([("s", "later", "t", 1, 0), ("s", "now", "end", 1, 1), ("t", "go", "end", 1, 1)], ["end"])
    text = str(em.explain(hurry, "blackwell"))
    assert text.count("Still tied: later, now.") == 2 and "So now is best." in text
    assert re.search(r"Q₁\(s, later\) = .* = -1\n", text)


def test_symbols_stay_in_the_working():
    mdp = em.MDP([("a", "go", "b", "p", "r"), ("a", "go", "a", "1 - p", 0), ("b", "go", "a", 1, 0)], start="a")
    known = {"μ": {"a": "1/(1 + p)", "b": "p/(1 + p)"}, "h": {"a": "p^2*r/(1 + p)^2", "b": "-p*r/(1 + p)^2"}}
    assert check_lines(em.explain(mdp, "average"), **known) > 8
    assert "P₂(b)" in str(em.explain(em.chain(mdp).after(2)))


REQUESTS = [
    ("horizon", {"horizon": 40}),
    ("average", {}),
    ("blackwell", {}),
    ("expansion", {}),
    ("chain", {"policy": "uniform", "start": 0}),
    ("course", {"steps": 30, "policy": "uniform", "start": 0}),
    ("lp", {}),
]


@pytest.mark.parametrize(("topic", "options"), REQUESTS)
def test_a_large_model_is_abridged_or_kept_to_one_state(topic, options):
    mdp = large_model(1, 40, "1/2", denominator=4, ends=topic == "chain")
    whole, one = (str(em.explain(mdp, topic, state=state, **options)) for state in (None, 33))
    assert "Abridged" in whole
    assert re.search(r"\(33[,)]", one) and len(one) < len(whole)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    results = [em.finite_horizon(RACING, 2), em.average_reward(FORK), em.blackwell(FORK), em.expansion(FORK)]
    results += [em.chain(FORK, "uniform"), em.plan(RACING, ["fast", "slow"], "cool"), em.linear_programs(FORK)]
    document = [block for result in results for block in em.explain(result).document]
    (tmp_path / "a.tex").write_text(write(document, "latex"), encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-1500:]
