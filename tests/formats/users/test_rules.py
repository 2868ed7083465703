"""Models that are given by rules."""

import os
import pickle
import subprocess
import sys
from fractions import Fraction as F
from itertools import product
from math import exp, factorial

import pytest

import exactmdp as em
from exactmdp.cli.main import main

STOCK = """discount: 0.5
rules:
  state: {stock: 0..3}
  action: {order: 0..3 - stock}
  draw: {demand: {0: 1/4, 1: 1/2, 2: 1/4}}
  let:
    sold: min(stock + order, demand)
  next: {stock: stock + order - sold}
  reward: 8 * sold - (4 + 2 * order if order > 0 else 0) - (stock + order)
"""


def test_the_gambler_is_the_books():
    def stakes(s):
        return range(1, min(s, 9 - s) + 1)

    rows = [
        (s, a, t, p, int(t == 9)) for s in range(1, 9) for a in stakes(s) for t, p in ((s + a, "p"), (s - a, "1-p"))
    ]
    listed = em.MDP([(*map(str, row[:3]), *row[3:]) for row in rows], ["0", "9"], discount=1, parameters={"p": 0.25})
    assert em.load("gambler", constants={"goal": 9, "p": "1/4"}) == listed
    assert len(em.example_text("gambler").splitlines()) < 20


def test_the_car_rental_against_a_plain_sum_in_floats():
    def poisson(mean):
        return [(k, exp(-mean) * mean**k / factorial(k)) for k in range(25)]

    def site(ready, asked, returned):
        shares = [0.0] * 4
        for (a, p), (r, q) in product(poisson(asked), poisson(returned)):
            shares[min(max(ready - a, 0) + r, 3)] += p * q
        return shares, sum(min(ready, a) * p for a, p in poisson(asked))

    mdp = em.load("car-rental", constants={"cars": 3, "most_moved": 2})
    assert mdp.actions("(3,1)") == ("-1", "0", "1", "2")
    (first, rented), (second, more) = site(1, 3, 3), site(3, 4, 2)
    rows = sorted(mdp.outcomes("(3,1)", "2"))
    assert [float(row.probability) for row in rows] == pytest.approx([p * q for p in first for q in second], abs=1e-5)
    assert float(rows[0].reward) == pytest.approx(10 * (rented + more) - 4, abs=1e-4)
    assert "Poisson probabilities are rounded" in mdp.convention


def test_putermans_inventory(file):
    mdp = em.load(file("m.yaml", STOCK), discount=1)
    assert list(em.finite_horizon(mdp, 3).values.values()) == [F(67, 16), F(129, 16), F(194, 16), F(227, 16)]
    # The reward goes with the demand, unless its mean is asked for.
    assert {(row.next, row.reward) for row in mdp.outcomes("1", "0")} == {("1", -1), ("0", 7)}
    mean = em.load(file("m.yaml", STOCK.replace("8 * sold", "8 * mean(sold)")))
    assert {row.reward for row in mean.outcomes("1", "0")} == {5}


def test_words_conditions_and_draws_that_depend_on_others(file):
    text = """terminal: {"(0,off)": 5}
rules:
  state: {n: 0..2, lamp: [off, lit]}
  action: {do: [wait, switch]}
  allowed: do = wait or n > 0
  draw:
    tries: [1, 2, 2]
    hits: binomial(min(tries, n), q)
  next:
    n: n - hits
    lamp: lit if do = switch else lamp
  reward: n - n'
"""
    mdp = em.load(file("m.yaml", text)).subs(q="1/2")
    assert (mdp.terminal, mdp.actions("(0,lit)")) == ({"(0,off)": 5}, ("wait",))
    expected = {("(2,lit)", F(1, 3), 0), ("(1,lit)", F(1, 2), 1), ("(0,lit)", F(1, 6), 2)}
    assert {row[2:] for row in mdp.outcomes("(2,off)", "switch")} == expected


def test_constants_on_the_command_line(file, capsys):
    claims = file("claims.txt", "model: gambler\nV*(2) = 1/4")
    assert main(["check", "gambler", "V*(2) = 1/4", "--set", "goal=4", "--set", "p=1/4"]) == 0
    assert main(["check", str(claims), "--set", "goal=4", "--set", "p=1/4"]) == 0
    assert main(["solve", "gambler", "--set", "gaol=4"]) == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("stock + order - sold}", "stock + order + sold}", ":8: in the state 0, the next state may be 4"),
        ("order, demand", "order, demnd", ":7: 'demnd' is not defined. Did you mean 'demand'"),
        ("0..3}", "0..N}", ":3: 'N' is not defined"),
        ("0..3}", "0..10^12}", "limit"),
        ("2: 1/4", "2: 1/2", ":5: .*sum to 5/4"),
        ("min(stock + order, demand)", "sold + 1", "in terms of itself"),
        ("8 * sold", "8 / sold", ":9: .*divides by zero"),
        ("8 * sold", "8 sold", "Write \\* for each product"),
        ("8 * sold", "9^9^9^9", "limit"),
        ("8 * sold", "open(sold)", "no meaning in a formula"),
        ("8 * sold", "sold.real", "no meaning in a formula"),
        ("8 * sold", "-" * 500 + "1", "nests deeper"),
        ("0..3 - stock", "1..3 - stock", "in the state 3, there is no action"),
        ("0..3 - stock", "0..demand", "not known yet"),
        ("next: {stock", "next: {stok", "not part of the state"),
    ],
)
def test_faults(old, new, cause, file):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.load(file("m.yaml", STOCK.replace(old, new)))


@pytest.mark.parametrize("objective", ["max", "min"])
def test_actions_that_share_a_move_give_the_model_of_their_rows(objective, file):
    text = """
rules:
  state: {x: 0..2, y: 0..2}
  until: x = 0 and y = 0
  action: {a: 0..x}
  draw: {d: {0: 1/3, 1: 2/3}, e: "binomial(y, 1/4)"}
  next: {y: "min(y - e + a, 2)", x: "min(x - a + d, 2)"}
  reward: r if a = 2 else mean(e) - a/7
"""
    rows = [
        (f"({x},{y})", str(a), f"({min(x - a + d, 2)},{min(y - e + a, 2)})", p * q, "r" if a == 2 else paid)
        for x in range(3)
        for y in range(3)
        for a in range(x + 1 if x or y else 0)
        for paid in [F(y, 4) - F(a, 7)]
        for d, p in enumerate([F(1, 3), F(2, 3)])
        for e, q in enumerate([[1], [F(3, 4), F(1, 4)], [F(9, 16), F(6, 16), F(1, 16)]][y])
    ]
    ruled = pickle.loads(pickle.dumps(em.load(file("m.yaml", text), discount=0.9, objective=objective)))
    listed = em.MDP(rows, ["(0,0)"], objective, 0.9)
    assert ruled == listed
    assert em.solve(ruled.subs(r=1)).q == em.solve(listed.subs(r=1)).q
    plain = em.load(file("n.yaml", text.replace("r if", "1 if")), discount=0.9, objective=objective)
    assert plain.table == plain.replace(transitions=list(plain.exact_transitions())).table
    assert em.solve(plain).q == em.solve(listed.subs(r=1)).q


def test_the_rows_come_in_the_same_order_in_every_run():
    code = "import exactmdp; print(exactmdp.load('car-rental', constants={'cars': 3}).transitions)"
    environments = ({**os.environ, "PYTHONHASHSEED": str(seed)} for seed in range(1, 5))
    assert len({subprocess.check_output([sys.executable, "-c", code], env=each) for each in environments}) == 1
