"""The models that are timed. Each is built from a fixed seed."""

import json
import math
import random
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path

import exactmdp as em

VERIFICATION = Path(__file__).resolve().parents[2] / "shared" / "cases" / "verification"


def grid(side, discount, seed=1):
    """A square with slip 0.8/0.1/0.1, a step reward of -1/25, 8% walls, and +1 and -1 in one corner."""
    rng = random.Random(seed)
    cells = [["#" if rng.random() < 0.08 else "." for _ in range(side)] for _ in range(side)]
    cells[0][-2:], cells[1][-1] = [".", "+1"], "-1"
    return em.Grid("\n".join(map(" ".join, cells)), step="-1/25", slip="1/5").to_mdp(discount=discount)


def _split(rng, total, parts):
    cuts = [0, *sorted(rng.sample(range(1, total), parts - 1)), total]
    return [Fraction(high - low, total) for low, high in pairwise(cuts)]


def garnet(size, discount, actions=4, successors=5, denominators=(100, 100)):
    """A random model, with rewards from 0 to 1,000."""
    rng, rows = random.Random(size), []
    for state in range(size):
        for action in range(actions):
            reward, shares = rng.randint(0, 1000), _split(rng, rng.randint(*denominators), successors)
            rows += [
                (state, action, t, p, reward) for t, p in zip(rng.sample(range(size), successors), shares, strict=True)
            ]
    return em.MDP(rows, discount=discount)


def queue(size, discount, seed=None):
    """A birth-death chain with three service rates, a cost for each and a holding cost. A seed draws these numbers."""
    arrival, services = Fraction(3, 10), [("2/10", 0), ("4/10", 3), ("6/10", 10)]
    if seed is not None:
        rng = random.Random(seed)
        arrival, rates = Fraction(rng.randint(2, 4), 10), sorted(rng.sample(range(1, 7), 3))
        services = list(zip([f"{rate}/10" for rate in rates], sorted(rng.sample(range(15), 3)), strict=True))
    rows = []
    for length in range(size):
        for rate, price in services:
            moves = [(min(length + 1, size - 1), arrival), (max(length - 1, 0), Fraction(rate))]
            moves.append((length, 1 - sum(p for _, p in moves)))
            rows += [(length, rate, target, p, -length - price) for target, p in moves]
    return em.MDP(rows, discount=discount)


def inventory(capacity):
    """Orders with a fixed cost, binomial demand of up to 10, and lost sales."""
    rows = []
    for stock in range(capacity + 1):
        for order in range(capacity + 1 - stock):
            for demand in range(11):
                sold, cost = min(demand, stock + order), (20 + 2 * order) * (order > 0) + Fraction(stock + order, 10)
                rows.append(
                    (stock, order, stock + order - sold, Fraction(math.comb(10, demand), 1024), 8 * sold - cost)
                )
    return em.MDP(rows, discount="19/20")


def car_rental(cars):
    """Jack's car rental (Sutton and Barto, example 4.2), with Poisson probabilities rounded to 4 decimals."""

    def poisson(mean, most):
        head = [
            Fraction(round(10**4 * math.exp(-mean) * mean**k / math.factorial(k)), 10**4) for k in range(min(most, 10))
        ]
        return [*head, 1 - sum(head)]

    def site(morning, requests, returns):
        evening, income = {}, 0
        for rented, p in enumerate(poisson(requests, morning)):
            income += 10 * rented * p
            for back, q in enumerate(poisson(returns, cars - morning + rented)):
                evening[morning - rented + back] = evening.get(morning - rented + back, 0) + p * q
        return evening, income

    first, second = ([site(n, *means) for n in range(cars + 1)] for means in [(3, 3), (4, 2)])

    def rows():
        for a in range(cars + 1):
            for b in range(cars + 1):
                for moved in range(-min(b, 5), min(a, 5) + 1):
                    (one, x), (two, y) = first[min(a - moved, cars)], second[min(b + moved, cars)]
                    reward = x + y - 2 * abs(moved)
                    yield from (((a, b), moved, (i, j), p * q, reward) for i, p in one.items() for j, q in two.items())

    return em.MDP(rows(), discount="9/10")


def gymnasium(name, discount, **options):
    import gymnasium

    (latest, *_) = sorted((key for key in gymnasium.registry if key.startswith(f"{name}-v")), reverse=True)
    return em.from_gymnasium(gymnasium.make(latest, **options), discount=discount)


def chain(size):
    """A long line without a discount: walk on, or gamble on a leap."""
    rows = [(s, "walk", s + 1, 1, 1) for s in range(size)]
    rows += [(s, "leap", min(s + step, size), "1/2", 1 + s % 3) for s in range(size) for step in (1, 3)]
    return em.MDP(rows, [size], "min", 1)


def walk(size):
    """A fair random walk that ends at either side, with a step that may be lazy."""
    rows = [(s, "step", s + d, "1/2", 1) for s in range(1, size) for d in (-1, 1)]
    rows += [(s, "lazy", s + d, "1/3", 1) for s in range(1, size) for d in (-1, 0, 1)]
    return em.MDP(rows, [0, size], "min", 1)


def torus(side):
    """A symmetric world in which most states have two or four optimal actions."""
    steps, rows = {"n": (0, 1), "e": (1, 0), "s": (0, -1), "w": (-1, 0)}, []
    for x in range(side):
        for y in range(side):
            for action, (dx, dy) in steps.items():
                paid = int(x == y == 0)
                rows += [
                    ((x, y), action, ((x + dx) % side, (y + dy) % side), "3/4", paid),
                    ((x, y), action, (x, y), "1/4", paid),
                ]
    return em.MDP(rows, discount="19/20")


def verification(path):
    return em.MDP(**json.loads(path.read_text(encoding="utf-8"))["model"], discount=1)


OPTIMAL = {
    "grid 33×33, γ = 9/10": partial(grid, 33, "9/10"),
    "grid 50×50, γ = 99/100": partial(grid, 50, "99/100"),
    "grid 99×99, γ = 99/100": partial(grid, 99, "99/100"),
    "garnet 100, γ = 9/10": partial(garnet, 100, "9/10"),
    "garnet 1,000, γ = 99/100": partial(garnet, 1000, "99/100"),
    "queue 1,200, γ = 9/10": partial(queue, 1200, "9/10"),
    "inventory 150": partial(inventory, 150),
    "Taxi, γ = 99/100": partial(gymnasium, "Taxi", "99/100"),
    "FrozenLake 8×8, γ = 99/100": partial(gymnasium, "FrozenLake", "99/100", map_name="8x8"),
    "car rental, 10 cars": partial(car_rental, 10),
    "car rental, 20 cars": partial(car_rental, 20),
    "chain 100,000, γ = 1": partial(chain, 100_000),
    "random walk 10,000, γ = 1": partial(walk, 10_000),
    "dense 80": partial(garnet, 80, "9/10", successors=80, denominators=(10_000, 10_000)),
    "300 actions, 50 states": partial(garnet, 50, "9/10", actions=300),
    "ties: torus 40×40": partial(torus, 40),
    "unrelated denominators 80": partial(garnet, 80, "9/10", denominators=(10**3, 10**6)),
    "garnet 100, γ = 999999/1000000": partial(garnet, 100, "999999/1000000"),
    "grid 20×20, γ = 999999/1000000": partial(grid, 20, "999999/1000000"),
}
CHECKERS = {
    path.stem.removeprefix("qvbs-"): partial(verification, path) for path in sorted(VERIFICATION.glob("*.json"))
}
