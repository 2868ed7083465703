"""Each route to the solution of a linear system, against plain Gaussian elimination."""

import random
from fractions import Fraction
from itertools import pairwise

import naive
import pytest
from flint import fmpz_mat
from generated import RANDOMS
from hypothesis import given

from exactmdp.arithmetic.linear import lifting, refinement
from exactmdp.arithmetic.linear.birth_death import solve_birth_death
from exactmdp.arithmetic.linear.domain_matrix import solve_dense
from exactmdp.arithmetic.linear.elimination import eliminate
from exactmdp.arithmetic.linear.refinement import find_denominator
from exactmdp.arithmetic.linear.routes import System, solve_square, solve_system
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.vector import lowest_terms


def m_matrix(rng, size, bits, leak):
    rows = [{rng.randrange(size): -rng.getrandbits(bits) for _ in range(3)} for _ in range(size)]
    for i, row in enumerate(rows):
        row[i] = 0
        row[i] = -sum(row.values()) + 1 + (rng.getrandbits(bits) >> leak)
    return rows


def dense(rows):
    return [[row.get(j, 0) for j in range(len(rows))] for row in rows]


def fractions(vector):
    return [Fraction(numerator, vector.denominator) for numerator in vector.numerators]


@given(RANDOMS)
def test_all_routes_agree(rng):
    rows = m_matrix(rng, rng.randint(1, 12), rng.choice([3, 20, 54, 60, 100]), rng.choice([0, 3, 20]))
    right = [rng.randint(-9, 9) * rng.getrandbits(rng.choice([1, 39, 40, 41, 500])) for _ in rows]
    expected = naive.gauss(dense(rows), right)
    assert fractions(solve_dense(rows, right)) == expected
    assert list(map(to_fraction, eliminate(rows, right)[0])) == expected
    assert fractions(refinement.refine(rows, right)) == expected


@given(RANDOMS)
def test_a_birth_death_chain(rng):
    size, moves = rng.randint(1, 12), rng.choice([(-1, 1), (-1, 1), (1,), (-1,), (-1, 1, 2)])
    rows = [{i + d: -rng.randint(d > 0, 9) for d in moves if 0 <= i + d < size} for i in range(size)]
    for i, row in enumerate(rows):
        row[i] = rng.randint(1, 3) - sum(row.values())
    right = [rng.randint(-9, 9) * rng.getrandbits(rng.choice([1, 200])) for _ in rows]
    solution = solve_birth_death(rows, right)
    assert solution or moves in [(-1,), (-1, 1, 2)]
    assert not solution or fractions(solution) == naive.gauss(dense(rows), right)


@pytest.mark.parametrize("right", [[2, 0, 2], [0, 1, -2]])
def test_a_birth_death_chain_whose_first_unknown_is_whole(right):
    rows = [{0: 4, 1: -2}, {0: -2, 1: 4, 2: -2}, {1: -2, 2: 4}]
    expected = naive.gauss(dense(rows), right)
    assert expected[0].denominator == 1 and fractions(solve_birth_death(rows, right)) == expected


@pytest.mark.parametrize("neighbours", [(-1, 1), (-1, 1, 5)])
def test_a_system_that_is_singular_in_floats(neighbours):
    size, discount = 30, 1 - Fraction(1, 10**30)
    rows = [{(i + d) % size: 1 for d in neighbours} for i in range(size)]
    system = System(rows, [len(neighbours)] * size, list(range(size)), discount)
    matrix, factor = system.left()
    assert refinement.refine(matrix, system.right) is None
    assert fractions(solve_system(system)) == naive.gauss(dense(matrix), [factor * c for c in system.right])


def test_a_wrong_guess_at_the_denominator_is_never_returned(monkeypatch):
    monkeypatch.setattr(refinement, "find_denominator", lambda *_: 7)
    assert refinement.refine(m_matrix(random.Random(1), 8, 20, 0), [1] * 8) is None


@given(RANDOMS)
def test_a_denominator_is_found_from_digits(rng):
    size = 10 ** rng.choice([1, 30, 900])
    number = Fraction(rng.randint(-9 * size, 9 * size), rng.randint(1, size))
    digits = [0] + [int(number * 2**bits) + rng.randint(-50, 50) for bits in range(200, 8000, 200)]
    chunks = [(later - (earlier << 200), 200) for earlier, later in pairwise(digits)]
    assert find_denominator(chunks, 64, 40) == number.denominator


@given(RANDOMS)
def test_lowest_terms(rng):
    factors = [rng.getrandbits(rng.choice([2, 5, 200])) + 1 for _ in range(8)]
    denominator, numerators = 1, [rng.randint(-3, 3) * rng.choice([1, rng.getrandbits(900)]) for _ in range(60)]
    for factor in factors:
        denominator *= factor
        numerators = [n * factor ** rng.choice([0, 0, 0, 1, 2]) for n in numerators]
    assert [x.as_integer_ratio() for x in lowest_terms(numerators, denominator)] == [
        Fraction(n, denominator).as_integer_ratio() for n in numerators
    ]


@pytest.mark.parametrize(
    ("size", "bits", "right_bits"), [(1, 90, 3), (7, 3, 3), (12, 90, 90), (9, 30, 3000), (5, 700, 1)]
)
@pytest.mark.parametrize("seed", range(5))
def test_lifting_agrees_with_flint(size, bits, right_bits, seed):
    rng = random.Random(seed)
    rows = [[rng.randint(-(2**bits), 2**bits) * rng.choice([1, 10**6]) for _ in range(size)] for _ in range(size)]
    right = [rng.randint(-(2**right_bits), 2**right_bits) for _ in rows]
    numerators, denominator = fmpz_mat(rows).solve(fmpz_mat(size, 1, right)).numer_denom()
    assert lifting.lift(rows, right) == (numerators.entries(), denominator)


def test_lifting_gives_up_and_returns_no_wrong_answer(monkeypatch):
    assert lifting.lift([[1, 2], [2, 4]], [1, 1]) is None
    monkeypatch.setattr(lifting, "_denominator", lambda *_: 7)
    assert lifting.lift([[2, -1], [-1, 2]], [1, 0]) is None


def test_a_large_dense_system_is_solved_also_where_lifting_gives_up(monkeypatch):
    rng, size = random.Random(0), 201
    rows = [{j: rng.randint(-9, 9) for j in range(size)} for _ in range(size)]
    lifted = numerators, denominator = solve_square(rows, [1] * size)
    assert {sum(entry * numerators[j] for j, entry in row.items()) for row in rows} == {denominator}
    monkeypatch.setattr(lifting, "lift", lambda *_: None)
    assert solve_square(rows, [1] * size) == lifted
