"""Every outcome of a linear program is checked by the numbers that come with it."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from exactmdp.arithmetic.linear import basis_guess
from exactmdp.arithmetic.linear.simplex import Infeasible, Polyhedron, Restriction, Unbounded, Vertex, maximise
from exactmdp.arithmetic.rational import to_fraction


def holds(left, relation, right):
    return {"≤": left <= right, "≥": left >= right, "=": left == right}[relation]


def confirm(objective, rows, free=(), **options):
    outcome = maximise(objective, rows, free, **options)

    def dot(coefficients, x):
        return sum(c * to_fraction(x[j]) for j, c in coefficients.items())

    def feasible(x, share):
        assert all(holds(dot(row.coefficients, x), row.relation, share * row.bound) for row in rows)
        assert all(value >= 0 or j in free for j, value in enumerate(x))

    def dual_value(y, costs):
        y, totals = list(map(to_fraction, y)), Counter()
        for price, row in zip(y, rows, strict=True):
            assert row.relation == "=" or holds(0, row.relation, price)
            totals.update({j: price * c for j, c in row.coefficients.items()})
        assert all(holds(totals[j], "=" if j in free else "≥", cost) for j, cost in enumerate(costs))
        return sum(price * row.bound for price, row in zip(y, rows, strict=True))

    if isinstance(outcome, Vertex):
        feasible(outcome.solution, 1)
        value = to_fraction(outcome.value)
        assert dot(dict(enumerate(objective)), outcome.solution) == value == dual_value(outcome.prices, objective)
    elif isinstance(outcome, Infeasible):
        assert dual_value(outcome.multipliers, [0] * len(objective)) < 0
    else:
        feasible(outcome.point, 1)
        feasible(outcome.direction, 0)
        assert dot(dict(enumerate(objective)), outcome.direction) > 0
    return outcome


def random_program(rng):
    def number():
        return Fraction(rng.choice([-2, -1, 0, 0, 1, 1, 2, 3]), rng.choice([1, 1, 2, 3]))

    width = rng.randint(1, 5)
    rows = [
        Restriction({j: number() for j in range(width)}, rng.choice("≤≤≤≥="), number())
        for _ in range(rng.randint(0, 6))
    ]
    return [number() for _ in range(width)], rows + rows[:1], [j for j in range(width) if rng.random() < 0.2]


@pytest.mark.parametrize(("guess", "count"), [(False, 1500), (True, 120)])
def test_small_degenerate_programs(guess, count):
    rng = random.Random(1)
    kinds = Counter(type(confirm(*random_program(rng), guess=guess)) for _ in range(count))
    assert min(kinds[kind] for kind in (Vertex, Infeasible, Unbounded)) > count // 10


def test_beales_program_does_not_cycle():
    rows = [
        Restriction({0: Fraction(1, 4), 1: -60, 2: Fraction(-1, 25), 3: 9}, "≤", 0),
        Restriction({0: Fraction(1, 2), 1: -90, 2: Fraction(-1, 50), 3: 3}, "≤", 0),
        Restriction({2: 1}, "≤", 1),
    ]
    assert to_fraction(confirm([Fraction(3, 4), -150, Fraction(1, 50), -6], rows).value) == Fraction(1, 20)


@pytest.mark.parametrize("tiny", [Fraction(1, 10**30), Fraction(1, 10**400)])
def test_what_floats_cannot_see(tiny):
    share = Restriction({0: 1, 1: 1}, "≤", 1)
    assert confirm([1, 1 + tiny], [share], guess=True).solution == [0, 1]
    assert confirm([1 + tiny, 1], [share], guess=True).solution == [1, 0]
    assert isinstance(confirm([1, 1], [share, Restriction({0: 1, 1: 1}, "≥", 1 + tiny)], guess=True), Infeasible)
    assert isinstance(confirm([1 / tiny], [Restriction({0: tiny}, "≤", 1)], guess=True), Vertex)


def test_a_guess_that_is_nonsense_is_put_right(monkeypatch):
    rng = random.Random(2)

    def nonsense(objective, rows, free):
        sizes, losses = ([rng.choice([0, 1]) for _ in range(len(objective) + len(rows))] for _ in range(2))
        return basis_guess.FloatVertex(sizes, losses, [], True)

    monkeypatch.setattr(basis_guess, "float_vertex", nonsense)
    for _ in range(300):
        confirm(*random_program(rng), guess=True)


def test_any_first_basis_will_do_even_a_singular_one():
    rng = random.Random(4)
    for _ in range(600):
        objective, rows, free = random_program(rng)
        confirm(objective, rows, free, basis=rng.sample(range(len(objective) + len(rows)), len(rows)))


@pytest.mark.parametrize(("least", "kind"), [(1, Vertex), (10**6, Infeasible)])
def test_a_large_sparse_program(least, kind):
    rng, size = random.Random(3), 250
    rows = [
        Restriction(
            {j: Fraction(rng.randint(1, 9), 7) for j in (i, *rng.sample(range(size), 3))}, "≤", rng.randint(5, 9)
        )
        for i in range(size)
    ]
    rows.append(Restriction(dict.fromkeys(range(size), 1), "≥", least))
    assert isinstance(confirm([rng.randint(1, 9) for _ in range(size)], rows), kind)


@pytest.mark.parametrize("seed", range(30))
def test_a_polyhedron_that_grows_agrees_with_a_fresh_start(seed):
    draw = random.Random(seed)

    def number():
        return Fraction(draw.randint(-4, 6), draw.randint(1, 3))

    rows = [Restriction({0: 1, 1: 1, 2: 1}, "≤", Fraction(9, 2))]
    region = Polyhedron(3, rows, free=[2])
    for _ in range(6):
        rows.append(Restriction({j: number() for j in range(3)}, draw.choice("≤≤≤≥="), number()))
        region.add(rows[-1])
        for objective in [[number() for _ in range(3)] for _ in range(2)]:
            found, fresh = region.maximise(objective), maximise(objective, rows, free=[2])
            assert type(found) is type(fresh)
            assert getattr(found, "value", None) == getattr(fresh, "value", None)
