"""Claims for every n, over several symbols, and with roots."""

import json
import random
import shutil
import subprocess
from fractions import Fraction

import pytest
import sympy

import exactmdp as em
from exactmdp.arithmetic.reading.radicals import read_radicals
from exactmdp.cli.main import main

TOYMAKER = em.MDP(
    {
        1: {"a": {1: (".5", 9), 2: (".5", 3)}, "b": {1: (".8", 4), 2: (".2", 4)}},
        2: {"a": {1: (".4", 3), 2: (".6", -7)}, "b": {1: (".7", 1), 2: (".3", -19)}},
    },
    discount=1,
)
WAITING = em.MDP([("s", "wait", "t", 1, 0), ("s", "cash", "u", 1, "γ^2/(1-γ)"), ("t", "go", "t", 1, 1)], ["u"])
LOOP = em.MDP([("s", "stay", "s", 1, "r"), ("s", "leave", "end", 1, 1)], ["end"])
DICE = em.MDP(
    [("s", "roll", "s", "1-p", 0), ("s", "roll", "end", "p", "r"), ("s", "quit", "end", 1, 0)], ["end"], discount=1
)
TWO = em.MDP([("s", "stay", "s", 1, "r"), ("s", "leave", "end", 1, "q")], ["end"])
DETOUR = em.MDP(
    [("s", "a", "t", 1, 0), ("t", "a", "e", 1, "r"), ("s", "b", "e", 1, "r"), ("u", "a", "u", 1, "q")], ["e"]
)
ROBOT = em.load("recycling-robot")


@pytest.mark.parametrize(
    ("mdp", "claim", "status", "words"),
    [
        (TOYMAKER, "V_n^a(1) = n + 50/9*(1 - 10^-n) for all n", "exact", ""),
        (TOYMAKER, "V^a_k(2) = k − 40/9·(1 − 10⁻ᵏ)", "exact", ""),
        (TOYMAKER, r"V_{n}^{a}(1) = n + \frac{50}{9}(1-10^{-n})", "exact", ""),
        (TOYMAKER, "V_n^a(1) = n + 5.56(1 - 0.1^n)", "wrong", "At n = 1 it fails"),
        (TOYMAKER, "V_n^a(1) = n + 50/9*(1 - 10^-n) + n(n-1)(n-2)(n-3)(n-4)(n-5)", "wrong", "At n = 6"),
        (TOYMAKER, "V_n(1) = 2n + 38/9 - (20/9)·(1/10)^n for all n", "wrong", "It holds for every n ≥ 1"),
        (TOYMAKER, "V_n(1) = 2n + 38/9 - (20/9)·(1/10)^n for all n ≥ 1", "exact", ""),
        (TOYMAKER, "V_{n+1}(1) - V_n(1) > 2 for all n", "exact", ""),
        (TOYMAKER, "V_n(1) < 1000", "wrong", "At n = 498"),
        (TOYMAKER, "V_n(1) < 1000 for n < 498", "exact", ""),
        (TOYMAKER, "distribution_n^a(1) = 4/9 + 5/9*0.1^n with start = 1", "exact", ""),
        (WAITING, "Q_{n+1}(s, wait) = γ(1 - γ^n)/(1 - γ) for all n", "exact", ""),
        (WAITING, "Q_n(s, wait) = γ(1 - γ^n)/(1 - γ) for all n", "wrong", "At n = 1"),
        (WAITING, "greedy_n(s) = wait iff n ≥ 22 at γ = 0.9", "exact", ""),
        (WAITING, "pi*_n(s) = wait iff n ≥ 22 at γ = 0.9", "wrong", "It holds for every n ≥ 23"),
        (WAITING, "greedy_n(s) = wait iff n ≥ 23 at γ = 0.9", "wrong", "At n = 22 it holds too"),
        (WAITING, "greedy_n(s) = cash for n > 10^9, γ = 0.9", "wrong", "it fails"),
        (LOOP, "stay is optimal at s iff r ≥ 1 - γ given γ < 1", "exact", ""),
        (LOOP, "stay is optimal at s iff r > 1 - γ given γ < 1", "wrong", "holds too"),
        (LOOP, "stay is optimal at s only if r ≥ 0", "exact", ""),
        (LOOP, "stay is optimal at s for 1/2 ≤ γ < 1 and r ≥ 1/2", "exact", ""),
        (LOOP, "stay is optimal at s for 1/2 ≤ γ < 1 and r ≥ 0.4999", "wrong", "leave is better"),
        (LOOP, "V*(s) = r/(1-γ) if r + γ ≥ 1", "exact", "γ = 1 is left out"),
        (LOOP, "V*(s) ≥ 1 for all γ, r", "exact", ""),
        (LOOP, "V*(s) = r/(1-γ)", "wrong", "it fails"),
        (DICE, "V^roll(s) ≥ r for 0 < p ≤ 1 and r > 0", "exact", ""),
        (DICE, "V^roll(s) ≥ r for 0 ≤ p ≤ 1 and r > 0", "wrong", "p = 0"),
        (DICE, "V*(s) = r for p > 0 and r > 0", "exact", ""),
        (DICE, "V*(s) = r for p ≥ 0 and r > 0", "wrong", "p = 0"),
        (TWO, "leave is optimal at s iff r ≤ q(1-γ)", "wrong", "At γ = 1 it fails"),
        (TWO, "leave is optimal at s iff r ≤ q(1-γ) given γ < 1", "exact", ""),
        (TWO, "V*(s)*(1-γ) > 0 for q > 0", "wrong", "At γ = 1 it fails"),
        (TWO, "V*(s) ≥ q for all γ, r, q", "exact", "where values are infinite"),
        (TWO, "stay is optimal at s for r > 0 and q < 0", "exact", "left out altogether"),
        (DETOUR, "a is not optimal at s for r > 0 and q > 0", "wrong", "At γ = 1 it fails"),
        (DETOUR, "V*(s) > Q*(s, a) for r > 0 and q = 1", "wrong", "At γ = 1 it fails"),  # though V*(u) is infinite
        (LOOP, "V^stay(s) < 10/(1-γ) + 1 for r < 1 and 2γ < 2", "exact", ""),
        ("racing", "V*(cool) + √2 > 4.9142", "exact", ""),
        ("racing", "V*(cool) + √2 > 4.9143", "wrong", ""),
        ("racing", "V*(cool)/sqrt(2) = 2.475", "rounded", ""),
        ("racing", "√8·V*(cool) = 2√2·V*(warm) + √8", "exact", ""),
        ("racing", "√2·√3·V*(cool) = V*(cool)·√6", "exact", ""),
        (LOOP, "V*(s) = 1 for γ ≥ 0 and r ≤ 0", "exact", ""),
        (LOOP, "leave is the only optimal action at s for γ > 0 and r ≤ 0", "exact", ""),
        (LOOP, "Q*(s, stay) < 1 for γ > 0 and r ≤ 0", "wrong", "At γ = 1 it fails"),
        ("forest", "wait is optimal at 1 iff 81γ^2 + 90γ ≥ 25", "exact", ""),
        ("forest", "wait is optimal at 1 iff 81γ^2 + 90γ > 25", "wrong", "holds too"),
        (ROBOT, "search is optimal at high if r_search > r_wait > 0", "exact", ""),
        (
            ROBOT,
            "V^{high=search, low=recharge}(low) ≥ Q^{high=search, low=recharge}(low, search) "
            "iff 3(1 − β)(1 + γ(1 − α)) ≥ β·r_search·(1 − αγ)",
            "exact",
            "",
        ),
        ("forest", "breakpoint = the root of 81γ^2 + 90γ - 25 near 0.230119", "exact", ""),
        ("forest", "breakpoint = sqrt(75 - 50*sqrt(2))/9", "exact", ""),
        ("forest", "breakpoint = sqrt(75 - 49*sqrt(2))/9", "wrong", ""),
    ],
)
def test_verdicts(mdp, claim, status, words):
    verdict = em.check(mdp, claim)
    assert verdict.status == status and words in verdict.reason


@pytest.mark.parametrize(
    ("mdp", "claim", "cause"),
    [
        (TOYMAKER, "V_n(1) = n^n", "not in both"),
        (TOYMAKER, "V_n(1) = 2^(n^2)", "an exponent is"),
        (TOYMAKER, "V_n(1) = 1/n", "divides by zero at n = 0"),
        (TOYMAKER, "V_n(1) = V_k(1)", "one letter"),
        (TOYMAKER, "V_n(1) = 0 for n < 0", "covers no n"),
        (WAITING, "V_n(t) > 0", "only an equation"),
        ("racing", "V_n(cool) = 3.5 - 3γ^n for n ≥ 1", "not as a formula in γ"),
        (WAITING, "V_n(t) = n for γ ≥ 1", "one rational value"),
        (WAITING, "V_n(t) = (1 - γ^n)/(1 - γ) for γ > 2", "on which the model is valid"),
        (DETOUR, "a is not optimal at s for r > 5 and q > 5", "Add 'γ < 1'"),
        ("racing", "V*(cool) + √2 > 3 for all γ", "other side"),
        ("racing", "√(V*(cool)) > 1", "not of a quantity"),
        (LOOP, "stay is optimal at s", "depends on γ and r"),
        (LOOP, "stay is optimal at s for γ > ~0.5 and r > 1", "exact and rational"),
        (LOOP, "stay is optimal at s for γ > 2 and r > 1", "covers no values"),
    ],
)
def test_refusals(mdp, claim, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.check(mdp, claim)


@pytest.mark.parametrize("discount", [1, "gamma"])
@pytest.mark.parametrize(
    "rows",
    [
        [(0, "x", 0, "1/2", 1), (0, "x", 1, "1/2", 1), (1, "x", 0, "1/2", 0), (1, "x", 2, "1/2", 0)],
        [(0, "x", 1, 1, 1), (1, "x", 3, 1, 0), (3, "x", 0, 1, 5)],
        [(0, "x", 0, "1/2", 0), (0, "x", 1, "1/2", 0), (1, "x", 1, "1/2", 1), (1, "x", 2, "1/2", 1)],
    ],
)
def test_a_printed_formula_reads_back(rows, discount):
    mdp = em.MDP(rows, [2], discount=discount)
    formula = em.finite_horizon(mdp, "n").values.formula(0)
    assert em.check(mdp, f"V_n(0) = {formula} for n ≥ {formula.valid_from}").status == "exact"
    assert em.check(mdp, f"V_n(0) = {formula} + 3^-n for n ≥ 9").status == "wrong"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(√2 + √3)^2 - 2√6", "5"),
        ("sqrt(3 + 2√2) - √2", "1"),
        ("∛(-8) + √8/√2", "0"),
        ("2^(1/3) * 2^(2/3)", "2"),
        ("1/(√2 + √3 + √5)", "1/(sqrt(2) + sqrt(3) + sqrt(5))"),
        ("4^-0.5", None),
        ("root(x^3 - 2, 1.26)", "2**(1/3)"),
        ("√(-1)", None),
        ("1/(√2·√3 - √6)", None),
        ("root(x^2 - 2, 7)", None),
        ("√γ", None),
    ],
)
def test_numbers_with_roots(text, expected):
    if expected is None:
        with pytest.raises(em.NumberError):
            read_radicals(text)
    else:
        assert abs(sympy.N(sympy.S(read_radicals(text)) - sympy.S(expected), 40)) < 1e-35


def test_arithmetic_with_breakpoints():
    choose = random.Random(0)
    numbers = [*map(read_radicals, ["√2", "1 - √2", "∛5", "-√3/7"]), Fraction(2, 3), -2]
    for _ in range(40):
        a, b = choose.choice(numbers[:4]), choose.choice(numbers)
        for operate in (lambda x, y: x + y), (lambda x, y: y - x), (lambda x, y: x * y), (lambda x, y: y / x**2):
            assert float(operate(a, b)) == pytest.approx(operate(float(a), float(b)), abs=1e-12)
    root = numbers[0]
    assert (root * root, round(root, 2), f"{root:.3f}") == (2, Fraction("1.41"), "1.414")
    assert root**0.5 == sympy.root(2, 4)
    assert em.gamma * root == root * em.gamma == em.gamma * sympy.sqrt(2)


def test_latex_subs_and_diff():
    found = em.evaluate(LOOP, "stay")
    assert em.as_latex(found.values["s"]) == r"\frac{{r}}{1 - \gamma }"
    assert em.as_latex(found.values).splitlines()[3] == r"s & \(\frac{{r}}{1 - \gamma }\) \\"
    assert r"\begin{tabular}" in em.as_latex(found, q=True) and r"\sqrt{2}" in em.as_latex(read_radicals("√2"))
    assert r"^{n}" in em.as_latex(em.finite_horizon(TOYMAKER, "n"))
    assert found.subs(gamma=0.5, r="1/3") == {"s": Fraction(2, 3), "end": 0}
    assert found.q.diff("r").subs(em.gamma, "1/2")["s", "leave"] == 0
    assert em.solve(em.load("racing")).values.diff(em.gamma)["cool"] == 0
    with pytest.raises(em.SolverError, match="no value there"):
        found.subs(gamma=1)
    (inequality,) = em.optimality_conditions(LOOP, "stay").inequalities
    assert sympy.solve(sympy.S(inequality).subs(em.gamma, 0)) == sympy.solve(sympy.Symbol("r") >= 1)
    assert inequality.subs({em.gamma: 0, "r": 2}) and sympy.And(inequality, True) == inequality.as_sympy()
    assert inequality.expression + 1 == em.gamma + sympy.Symbol("r")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pasted_latex_compiles(tmp_path):
    odd = em.MDP([("[a]_%", 'g&"o', "*b#", 1, "r_x"), ("*b#", "^", "é~α→", 1, "ε_1")], ["é~α→"])
    cubic = em.finite_horizon(
        em.MDP([(0, "x", 1, 1, 1), (1, "x", 2, 1, 0), (2, "x", 0, ".5", 5), (2, "x", 1, ".5", 0)]), "n"
    )
    conditions = em.optimality_conditions(ROBOT, {"high": "search", "low": "recharge"})
    forest = em.regions(em.load("forest"), "gamma")
    tables = [em.solve(odd), em.solve(odd).policy, cubic, cubic.q, conditions, forest]
    formulas = [cubic.values[0], conditions.inequalities, conditions.condition, forest.breakpoints, "0 ≤ r < γ"]
    body = "\n\n".join([*map(em.as_latex, tables), *(rf"\[{em.as_latex(each)}\]" for each in formulas)])
    page = rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(page, encoding="utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "paper"], cwd=tmp_path, capture_output=True, check=False
    )
    assert run.returncode == 0, run.stdout[-1000:]
    assert "PowerSum" not in body and "Glyph" not in em.as_latex({"дом": 1})


def test_homework_in_n(tmp_path, capsys):
    em.save(TOYMAKER, tmp_path / "toys.yaml")
    keys = {
        "V_n^a(1)": "n + (50/9)(1 - (1/10)^n)",
        "V_k(1) for k ≥ 1": "2k + 38/9 - (20/9)·(1/10)^k",
        "V_n^a(1) - V_n^a(2)": "10(1 - (1/10)^n)",
        "greedy_n(1) = b iff": "1 ≤ n",
        "V_n(1) < 100 iff": "0 ≤ n ≤ 47",
        "pi*_n(1) for n ≥ 2": "b",
    }

    def assign(*questions):
        exercise = {"exercise": "Toys", "model": "toys.yaml", "questions": [{"ask": each} for each in questions]}
        (tmp_path / "set.yaml").write_text(json.dumps(exercise))
        main(["assign", str(tmp_path / "set.yaml"), "--json", "-o", str(tmp_path / str(len(questions)))])
        return capsys.readouterr()

    assert json.loads(assign(*keys).out)["variants"][0]["answers"] == [*keys.values()]
    assert (tmp_path / "6" / "moodle.xml").read_text(encoding="utf-8").count("%0%") > 15  # wrong answers on offer
    assert "Add 'for n ≥ 1'" in "".join(assign("V_n(1)"))


@pytest.mark.parametrize(("p", "r", "s"), [("p", "r", "s"), ("slip", "q", "λ"), ("f", "c", "q")])
def test_the_model_says_which_symbols_are_rewards(p, r, s):
    rows = [("a", "x", "end", p, r), ("a", "x", "b", f"1 - {p}", s), ("b", "x", "end", 1, s)]
    shown = str(em.evaluate(em.MDP(rows, ["end"]), "x")).replace("·", "")
    assert f"{s}(1 + γ)(1 - {p})" in shown.replace(f"(1 - {p})(1 + γ)", f"(1 + γ)(1 - {p})")


def test_the_greater_side_comes_first():
    mdp = em.MDP([("s", "a", "end", 1, 0), ("s", "b", "end", 1, "x*y")], ["end"])
    (inequality,) = em.optimality_conditions(mdp, "a").inequalities
    greater, less = inequality.sides()
    assert greater - less == inequality.expression == -sympy.Symbol("x") * sympy.Symbol("y")


def test_formulas_in_n_are_graded(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("name,V_n^a(1),greedy_n(1) = b iff\nann,n + 50/9*(1 - 0.1^n),n >= 1\nbo,6n,n >= 2\n")
    assert "mean score of 1 of 2" in " ".join(str(em.grade(TOYMAKER, sheet)).split())
