"""Worked solutions: every line of arithmetic in them is recomputed here from its printed text."""

import random
import re
from fractions import Fraction
from pathlib import Path

import pytest

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.blocks import Equations, Items
from exactmdp.document.writers.terminal import plain
from exactmdp.topics.table import topics

RACING = em.load("racing")


def random_model(seed):
    rng = random.Random(seed)
    states = [f"s{k}" for k in range(rng.randint(1, 5))]
    shared, rows = rng.random() < 0.5, []
    for state in states:
        for action in "abc"[: rng.randint(1, 3)]:
            reward = rng.randint(-3, 3)
            for share in rng.choice([["1"], ["1/3", "2/3"], ["0.8", "0.1", "0.1"]]):
                paid = reward if shared else Fraction(rng.randint(-6, 6), 2)
                rows.append((state, action, rng.choice([*states, "end"]), share, paid))
    extra = {"convention": "rewards R(s, a) are paid on taking an action"} if shared else {}
    objective, discount = rng.choice(["max", "min"]), rng.choice(["0.9", "2/3", "0"])
    return em.MDP(rows, {"end": rng.randint(-2, 2)}, objective, discount, **extra)


def lines_of(explanation):
    for block in explanation.document:
        if isinstance(block, Equations):
            yield from map(plain, block.lines)
        elif isinstance(block, Items):
            yield from (plain(item).rpartition(": ")[2] for _, item in block.flat())


def amount(side, values):
    """Evaluate one side of an equation; None if it names something unknown."""
    side = re.sub(r"V\*?\((\w+)\)", lambda match: f"({values[match[1]]})" if values else "V", side)
    if re.search(r"[VQΣ]|^[A-Z]", side):
        return None
    if side[:3] in ("max", "min"):
        return {"max": max, "min": min}[side[:3]](map(scalar, side[4:-1].split(", ")))
    return scalar(side.replace("[", "(").replace("]", ")"))


def check_arithmetic(explanation, values=None):
    """Confirm each = and ≈ between numbers, and return how many there were."""
    count = 0
    for line in lines_of(explanation):
        if "(s, a)" in line or line.endswith("."):  # a general formula, or prose
            continue
        line = re.sub(r", (by .*|as above|a terminal)$", "", line)
        amounts = [x for side in re.split(" [=≈] ", line) if (x := amount(side, values)) is not None]
        for x in amounts[1:]:
            assert abs(x - amounts[0]) < Fraction(3, 10_000) if "≈" in line else x == amounts[0], line
            count += 1
    return count


@pytest.mark.parametrize("seed", range(25))
def test_every_printed_step_is_true(seed):
    mdp = random_model(seed)
    assert check_arithmetic(em.explain(mdp), em.solve(mdp).values)
    assert check_arithmetic(em.explain(mdp, policy="uniform"), em.evaluate(mdp, "uniform").values)
    for number, step in enumerate(em.policy_iteration(mdp).steps, 1):
        assert check_arithmetic(em.explain(mdp, round=number), step.values)
    backwards = mdp.nonterminal[::-1]
    for options in {"sweeps": 3}, {"order": backwards, "initial": 1}, {"policy": "uniform", "sweep": 2}, {"depth": 3}:
        assert check_arithmetic(em.explain(mdp, **options))


def test_the_arithmetic_check_catches_a_wrong_value():
    with pytest.raises(AssertionError):
        check_arithmetic(em.explain(RACING), {"cool": 3, "warm": 2, "overheated": 0})


def test_in_place_backups_name_the_values_they_read():
    lines = list(lines_of(em.explain(RACING, order=["warm", "cool"], sweep=1, state="cool")))
    assert (
        "Q₁(cool, fast) = 0.5·[2 + 0.5·V₀(cool)] + 0.5·[2 + 0.5·V₁(warm)] = 0.5·[2 + 0.5·0] + 0.5·[2 + 0.5·1] = 2.25"
        in lines
    )
    assert not any(line.startswith(("Q₁(warm", "Q₂")) for line in lines)


def said(*arguments, **options):
    return " ".join(str(em.explain(*arguments, **options)).split())


def test_a_threshold_is_derived():
    text = said(em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], ["end"]))
    assert "Q(s, stay) - Q(s, leave) = -3 + 5γ" in text and "5γ - 3 = 0, which here means γ = 3/5 = 0.6" in text
    assert "there is no threshold" in said(RACING, "thresholds")
    paid = em.MDP([("s", "stay", "s", 1, "r"), ("s", "leave", "end", 1, -1)], ["end"], discount=1)
    assert "r = 0" in said(paid)


def test_optimality_is_argued_only_where_the_argument_holds():
    assert "because some policy ends" in said(em.load("russell-norvig"))
    idle = em.MDP([("s", "wait", "s", 1, 0), ("s", "go", "end", 1, 1)], ["end"], discount=1)
    assert "Yet wait is not optimal in state s" in said(idle) and "only one solution" not in said(idle)
    assert "the policy never ends" in said(idle, policy="wait")


def test_a_result_is_explained_from_its_trace(tmp_path):
    explanation = em.explain(em.value_iteration(RACING, 3), sweep=2)
    assert "V₂(cool) = max{2, 2.75} = 2.75, by fast" in str(explanation) and "<math" in explanation._repr_html_()
    explanation.save(tmp_path / "a.md")
    assert (tmp_path / "a.md").read_text(encoding="utf-8") == explanation.markdown()


@pytest.mark.parametrize(
    ("topics", "options", "message"),
    [
        (["swep"], {}, "Did you mean 'sweeps'"),
        (["tree"], {"sweep": 2}, "belongs to sweeps"),
        ([], {"round": 9}, "the last is 2"),
        ([], {"sweeps": 2, "sweep": 3}, "the last is 2"),
        ([], {"depth": 99}, "depth 10 at most"),
        ([], {"state": "overheated"}, "is terminal"),
        ([], {"colour": 1}, "'colour' has no meaning"),
    ],
)
def test_bad_requests(topics, options, message):
    with pytest.raises(em.ExactMDPError, match=message):
        em.explain(RACING, *topics, **options)


def test_each_topic_is_worked_once():
    free = em.load("forest").subs(gamma="gamma")
    assert said(free, "solution", "thresholds") == said(free, "thresholds")
    assert said(RACING, "tree", "tree") == said(RACING, "tree")
    assert "In this section γ is left free." in said(RACING, "solution", "thresholds")
    assert said(RACING, "thresholds").count("Q(cool, fast) = 0.5") == 1


def test_a_chain_has_no_policy_to_name():
    text = said(em.markov_chain({"s": {"s": 1}}, {"s": 1}), "thresholds")
    assert "there is one policy." in text and "The optimal actions ═" not in text


def test_thresholds_without_a_discount():
    rows = [("s", "stay", "s", 1, "r"), ("s", "quit", "end", 1, 2)]
    text = said(em.MDP(rows, ["end"], discount=1))
    assert "Q(s, stay) - Q(s, quit) = r" in text and "the two actions tie" not in text
    assert "at the point itself, the best action is quit. Just beyond it, the best action in this state is stay" in text
    assert "Its value is then infinite" in text
    text = said(em.MDP([("s", "stay", "s", 1, "r")], discount=1), "thresholds")
    assert "the formula for V* changes" in text and text.endswith("s -∞ 0 ∞")
    # The loop ties at r = 0 without becoming optimal, and pays beyond r = 1.
    touching = em.MDP([("s", "stay", "s", 1, "r^2*(r - 1)"), rows[1]], ["end"], discount=1)
    assert "The difference is never positive for r < 1" in said(touching)


def test_a_threshold_may_come_from_another_state():
    rows = [("s", "a", "t", 1, 0), ("s", "b", "end", 1, 1), ("t", "a", "end", 1, 2), ("t", "b", "end", 1, "r")]
    text = said(em.MDP(rows, ["end"], discount="1/2"), state="s")
    assert "In state t, compare b" in text and "The optimal actions in s change at the same point" in text


@pytest.mark.parametrize("seed", range(30))
def test_what_is_said_of_a_threshold_agrees_with_numeric_solves(seed):
    rng = random.Random(seed)
    rows = [
        (state, action, rng.choice(["s", "t", "end"]), 1, rng.choice(["r", "2*r", "1 - r", 0, 1, -1]))
        for state in "st"
        for action in "ab"
    ]
    mdp = em.MDP([*rows, ("u", "a", "s", 1, "r")], ["end"], rng.choice(["max", "min"]), rng.choice([1, 1, "1/2"]))
    points = [point.rational for point in em.regions(mdp, "r").breakpoints]
    parts = re.split(r"Threshold \d+ -+|The threshold -+", said(mdp))[1:]
    for point, part in zip(points, parts, strict=True):
        if not (compared := re.search(r"In state (\w), compare (\w)", part)):
            assert mdp.discount == 1
            continue
        state, action = compared.groups()
        before, at, after = (em.solve(mdp.subs(r=point + Fraction(k, 1000))) for k in (-1, 0, 1))
        gap = before.q[state][action] - before.values[state]
        assert gap < 0 if "difference is negative" in part else gap > 0
        own = re.search(rf"π\({state}\) = (\w)", part)[1]
        assert ("the two actions tie" in part) == ({own, action} <= set(at.optimal_actions[state]))
        assert re.search(f"in this state is (still )?{' or '.join(after.optimal_actions[state])}\\.", part)


def test_a_sum_of_both_infinities_is_explained():
    rows = [("m", "go", "u", "1/2", 0), ("m", "go", "d", "1/2", 0), ("u", "go", "u", 1, 1), ("d", "go", "d", 1, -1)]
    assert "Where a sum holds both ∞ and -∞" in said(em.MDP(rows, discount=1), "rounds")
    assert "Where a sum holds" not in said(RACING.subs(gamma=1))


def test_a_return_is_explained_from_python():
    # 1 + 2/2 + 3·(1/4 + 1/8 + …) = 7/2
    for rewards, forever in ([1, 2], [3]), ("1, 2", "3"), (iter([1.0, "2"]), (3,)):
        assert "= 7/2" in str(em.explain(rewards, "return", forever=forever, discount=0.5))
    assert "G = 1 + γ·2" in str(em.explain([1, 2], "return"))
    with pytest.raises(em.ExactMDPError, match="must be a list"):
        em.explain({1, 2}, "return")
    with pytest.raises(em.ExactMDPError, match="not about a model"):
        em.explain(em.load("racing"), "return")
    with pytest.raises(em.ExactMDPError, match="takes a model or a result"):
        em.explain([1, 2], "solution")


def test_the_manual_lists_every_topic_that_has_a_working():
    page = (Path(__file__).parents[2] / "docs" / "explain.md").read_text(encoding="utf-8")
    assert [topic.name for topic in topics() if topic.working and f"\n| `{topic.name}` |" not in page] == []
