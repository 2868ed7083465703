"""Claims that are easy to judge wrongly. In racing, V* is 3.5 and 2.5; at γ = 0.9 it is 15.5 and 14.5."""

import pytest
import sympy

import exactmdp as em
from exactmdp.cli.main import main

RACING = em.load("racing")
# The reward w comes sooner or later, unless p is 0.
RETRY = em.MDP([("s", "go", "end", "p", "w"), ("s", "go", "s", "1-p", 0)], ["end"], discount=1)


def checked(tmp_path, text):
    (path := tmp_path / "claims.txt").write_text(text, encoding="utf-8")
    return em.check(RACING, path)


@pytest.mark.parametrize(
    "line",
    [
        "Discount factor: 0.9",
        "discount_factor = 0.9",
        "Discount factor (γ): 9/10",
        "Discount factor γ = 0.9",
        "Discount factor\t0.9",
        "assume: γ = 0.9",
    ],
)
def test_a_stated_discount_counts(tmp_path, line):
    assert [v.status for v in checked(tmp_path, f"{line}\nV*(cool) = 3.5\nV*(warm) = 14.5")] == ["wrong", "exact"]


@pytest.mark.parametrize(
    "line",
    [
        "Discount 0.9",
        "Discount rate: 10%",
        "gamma 0.9",
        "Exercise 3, with a discount of 0.9",
        "Racing (undiscounted)",
        "Racing at .9",
        "Living reward: -1",
        "Prize 2000",
        "Discount of one",
        "Values after 2 sweeps",
        "Values after two sweeps",
        "Finite horizon",
        "Horizon 3",
        "With a horizon of three",
        "Discount 90",
        "discount - 0.9",
        "Under the uniform random policy",
        "Always slow",
        "cool slow",
        "Model forest",
    ],
)
def test_what_may_be_a_setting_is_no_title(tmp_path, line):
    with pytest.raises(em.ClaimError, match=r"claims\.txt:1"):
        checked(tmp_path, f"{line}\nV*(cool) = 3.5")
    assert checked(tmp_path, f"title: {line}\nV*(cool) = 3.5").title == line


@pytest.mark.parametrize(
    "line",
    [
        "Racing car",
        "CS188 Homework 3, 2024-03-01",
        "Figure 17.3",
        "Discounted values",
        "The 4x3 world",
        "Discount 0.5",
        "Expected return",
        "Objective",
        "Return: the racing car",
        "Probability (part two)",
        "Period: spring term",
        "Swept in place",
    ],
)
def test_titles(tmp_path, line):
    assert checked(tmp_path, f"{line}\nV*(cool) = 3.5").title == line


def test_a_title_is_refused_only_above_claims_that_it_bears_on(tmp_path):
    with pytest.raises(em.ClaimError, match=r"claims\.txt:1"):
        checked(tmp_path, "Swept in place\nV_1(warm) = 1")
    assert checked(tmp_path, "Swept in place\nV_1(warm) = 1.5 in place")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("V*(cool) = 3.5\ndiscount: 0.9", "no claim follows"),
        (["V*(cool) = 3.5", "γ = 0.9"], "no claim follows"),
        ("assume: γ > 0.9\nV*(cool) = 3.5", "outside the range"),
        ("state | V* | notes\ncool | 3.5 | γ = 0.9", "may be a setting"),
        ("V*:\nstate | discount 0.9\ncool | 3.5", "may hold a setting"),
        ("V*(cool) = 2 for horizon 2, for horizon 1", "two values"),
        ("1.2 V*(cool) = 3.5", "question's number"),
        ("V*(cool) (2) = 7", "factor or points"),
        ("V*(cool) = 1.75 (2)", "factor or a remark"),
        ("V*(cool) = 7(1/2)", "product or a mixed number"),
        ("V*(cool) = 2 3/2", "two numbers"),
        ("V*(cool) = 7/1 2/2", "out of place"),
        ("V*(cool) = 3.", "full stop"),
        ("V*(cool) is 4.", "full stop"),
        ("V*(cool) = 7/2 = 4.", "full stop"),
        ("V*(cool) = √2 γ", "beside a symbol"),
        ("V^slow(cool) = 1/(1-g) for all γ", "gamma or gain"),
    ],
)
def test_refusals(claim, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.check(RACING, claim)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("V_1(cool) = 2.", "exact"),
        ("V*(cool) = 5.", "wrong"),
        ("V*(cool) ≈ 4.", "rounded"),
        ("V* = [4. 2.]", "rounded"),
        ("state V*\ncool 4.", "rounded"),
        ("V*(cool) = 7/2.", "exact"),
        (r"V*(cool) = \frac{7}{1 + \frac{2}{2}}", "exact"),
        (r"V*(cool) = 0.5\frac{14}{2}", "exact"),
        ("V* = [3 1/2, 2 1/2]", "exact"),
        ("assume: γ < 0.9\nV*(cool) = 3.5", "exact"),
    ],
)
def test_readings(claim, status):
    assert em.check(RACING, claim).status == status


@pytest.mark.parametrize("half", [r"\frac{1}{2}", r" \frac12", r"\,\tfrac{1}{2}", " 1/2", "½", " ½", "¹⁄₂"])
def test_mixed_numbers(half):
    assert em.check(RACING, f"V*(cool) = 3{half}").status == "exact"
    assert em.check(RACING, f"-V*(cool) = -3{half}").status == "exact"
    assert em.check(RACING, f"V*(cool) = 7{half}").status == "wrong"


@pytest.mark.parametrize(
    "clause",
    ["for γ > ~0", "iff γ > ~0", "for γ in (~0, 1)", "iff γ > 0...", "iff γ > 0 ± 1", "iff γ > ~1/3", "at γ ≈ 0"],
)
def test_a_vague_bound_is_not_moved_to_the_threshold(clause):
    with pytest.raises(em.ClaimError, match="too vague"):  # the threshold is 0.2301
        em.check("forest", f"wait is optimal at 1 {clause}")


def test_bounds_that_say_enough():
    assert em.check("forest", "wait is optimal at 1 for γ > ~0.23").status == "rounded"
    assert em.check("forest", "wait is optimal at 1 for γ > ~1/2").status == "exact"
    with pytest.raises(em.ClaimError, match="too vague"):
        em.check("forest", "breakpoint ≈ 0")


@pytest.mark.parametrize("point", ["√2/2", "sqrt(2)/2", r"\frac{\sqrt{2}}{2}", "1/√2", "0.5^0.5"])
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("3.41", "rounded"),
        ("3.4 ± 0.1", "rounded"),
        ("3.42", "wrong"),
        ("2 + √2", "exact"),
        (r"2 + \sqrt{2}", "exact"),
        ("1/(1 - sqrt(2)/2)", "exact"),
        ("1/(1 - γ)", "exact"),
        ("2 - √2", "wrong"),
    ],
)
def test_an_irrational_discount(point, answer, status):
    verdict = em.check(RACING, f"V^slow(cool) = {answer} at γ = {point}")
    assert (verdict.status, verdict.exact) == (status, 2 + sympy.sqrt(2))


def test_roots_in_other_claims():
    assert em.check(RACING, "V^slow(cool) > 2 + √2 iff γ > √2/2").status == "exact"
    assert em.check(RACING, "V^slow(cool) = 3.41 iff γ = √2/2").status == "wrong"
    assert em.check(RACING, "V^slow(cool) = 4.85 at γ = 0.5^(1/3)").status == "rounded"  # 1/(1 - 0.793700…)
    assert em.check(RACING, {"V*(cool)": 2 + sympy.sqrt(2)}).status == "wrong"


def test_a_plus_sign_is_no_part_of_a_numbers_name():
    mdp = em.MDP([("s", "-1", "end", 1, 0), ("s", "+1", "end", 1, 1)], ["end"], discount=1)
    assert em.check(mdp, "pi*(s) = 1")
    assert not em.check(mdp, "pi*(s) = -1")
    with pytest.raises(em.ExactMDPError, match="There are '-1', '\\+1'"):
        em.check(mdp, "pi*(s) = 11")
    with pytest.raises(em.ClaimError, match="a sweep or an action"):
        em.check(mdp, "V^1(s) = 1")


def test_a_reason_does_not_state_the_formula_where_it_fails():
    mdp = RETRY.subs(w=1)
    assert em.check(mdp, "V*(s) = 1 for all p").reason.startswith("It holds for 0 < p ≤ 1. At p = 0 it fails.")
    assert em.check(mdp, "V*(s) = 2 for all p").reason.startswith("Except at p = 0, V*(s) is 1.")


def test_an_identity_in_several_symbols_is_tested_where_a_transition_vanishes():
    assert em.check(RETRY, "V*(s) = w for all p, w").status == "wrong"
    assert "At p = 0 it fails" in em.check(RETRY, "V*(s) = w").reason
    once = em.MDP([("s", "go", "won", "p", "w"), ("s", "go", "lost", "1-p", 0)], ["won", "lost"], discount=1)
    assert em.check(once, "V*(s) = p*w for all p, w").status == "exact"


def test_whole_numbers_that_were_asked_for_are_roundings():
    mdp = em.MDP([(0, 0, 0, 1, 1000)], discount=0.7)
    assert em.check(mdp, "V*(0) = 3333", places=0).status == "rounded"
    assert em.check(mdp, "V*(0) = 3333.", places=0).status == "rounded"
    assert em.check(mdp, "V*(0) = 3334", places=0).status == "wrong"
    with pytest.raises(em.ClaimError, match="too vague"):
        em.check("forest", "wait is optimal at 1 iff γ > 0", places=0)


def test_the_exact_value_is_in_the_users_symbols():
    w = sympy.Symbol("w", positive=True)
    mdp = em.MDP([("s", "go", "end", 1, 2 * w)], ["end"], discount=1)
    assert em.check(mdp, "V*(s) = w").exact == 2 * w


def test_pandas_is_read_by_its_labels():
    pd = pytest.importorskip("pandas")
    values = pd.Series({"warm": 2.5, "cool": 3.5})
    assert em.check(RACING, {"V*": values}).counts["exact"] == 2
    assert em.check(RACING, values.to_frame("V*")).counts["exact"] == 2
    with pytest.raises(em.ClaimError, match="own labels"):
        em.compare(RACING, values, states=["cool", "warm"])
    with pytest.raises(em.ClaimError, match="twice"):
        em.compare(RACING, pd.Series([9, 3.5, 2.5], index=["cool", "cool", "warm"]))


def test_options_reach_the_model_that_a_file_names(tmp_path, capsys):
    rows = "[[s, a, won, 0.3678794411714423, 1], [s, a, lost, 0.6321205588285578, 1], [s, b, won, 1, 2]]"
    (tmp_path / "model.yaml").write_text(f"discount: 1\nterminal: [won, lost]\ntransitions: {rows}", encoding="utf-8")
    (path := tmp_path / "claims.txt").write_text("model: model.yaml\nV*(s) = 1", encoding="utf-8")
    assert main(["check", str(path), "--objective", "min"]) == 0
    assert "rescaled" in capsys.readouterr().out
    assert main(["check", str(path), "--json"]) == 1
    assert "rescaled" in capsys.readouterr().out


@pytest.mark.parametrize(("reward", "claim"), [(0, "V*(s) = 0 for all γ"), ("w", "V*(s) = w for all γ, w")])
def test_all_discounts_include_one_where_never_ending_has_a_worth(reward, claim):
    rows = [("s", "go", "trap", 1, reward), ("trap", "stay", "trap", 1, 0)]
    assert em.check(em.MDP(rows), claim).status == "exact"
    assert em.check(em.MDP(rows, unending="inf"), claim).status == "wrong"


def test_a_rounding_at_a_point_inside_a_region_is_not_called_exact():
    assert em.check(RACING, "V^slow(cool) = 3.3 at γ = 7/10, given 2γ^2 < 1").status == "rounded"
