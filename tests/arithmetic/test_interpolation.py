"""Dense systems in one symbol, against elimination over rational functions."""

import random
from math import prod

import pytest
from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.elimination import eliminate
from exactmdp.arithmetic.linear.interpolation import solve_in_one_symbol
from exactmdp.arithmetic.linear.routes import System, solve_system, symbolic_determinant

X = RationalFunction.symbol("x")
WEIGHTS = [1, 2, fmpq(1, 3), X, 1 - X, X**2 / 2, 1 / (2 + X), X - X]
REWARDS = [0, 1, fmpq(-2, 7), X, X**5, 1 / (1 - X)]


@pytest.mark.parametrize("seed", range(30))
def test_it_agrees_with_elimination(seed):
    rng = random.Random(seed)
    size = rng.choice([1, 2, 3, 5, 11])
    weights, rewards = rng.sample(WEIGHTS, 3), rng.sample(REWARDS, 2)
    rows = [{j: rng.choice(weights) for j in range(size) if rng.random() < 0.6} for _ in range(size)]
    system = System(rows, [3 * size] * size, [rng.choice(rewards) for _ in rows], rng.choice([fmpq(1), X]))
    matrix = system.left()[0]
    solution, pivots = eliminate(matrix, system.right)
    assert solve_in_one_symbol(matrix, system.right, "x") == (solution, prod(pivots))
    assert symbolic_determinant(matrix) == prod(pivots)
    found = solve_system(system)
    assert [found.at(i) for i in range(size)] == solution


def test_points_at_which_the_system_is_singular_are_passed_over():
    rows = [{0: X**2 - 1, 1: 1}, {1: X**2 - 4}]
    assert solve_in_one_symbol(rows, [0, 1], "x")[0] == [-1 / (X**2 - 1) / (X**2 - 4), 1 / (X**2 - 4)]
