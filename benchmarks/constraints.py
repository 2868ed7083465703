"""Constrained problems with 1,000 states, solved exactly and by HiGHS in floats."""

import random
from fractions import Fraction
from functools import partial

import families
import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

import exactmdp as em

SIZE = 1000


def scattered(criterion):
    """Three actions lead to three random states each. Two of them are rationed."""
    rng, rows = random.Random(1), []
    for state in range(SIZE):
        for action in range(3):
            low, high = sorted(rng.sample(range(1, 100), 2))
            targets, reward = [(state + 1) % SIZE, *rng.sample(range(SIZE), 2)], rng.randint(0, 99)
            shares = (Fraction(share, 100) for share in (low, high - low, 100 - high))
            rows += [(state, action, target, share, reward) for target, share in zip(targets, shares, strict=True)]
    mdp, visits = em.MDP(rows, discount="19/20", start=0), 1 if criterion == "average" else 20
    return mdp, [({(s, action): 1 for s in range(SIZE)}, "<=", Fraction(visits, 5 + action)) for action in (0, 1)]


def stock(criterion):
    """A store of up to 999 items orders 0, 20 or 40, meets a demand of up to 24, and may run short only rarely."""
    rows = [
        (s, order, max(min(s + order, SIZE - 1) - demand, 0), Fraction(1, 5), (50 if order else 0) + Fraction(s, 10))
        for s in range(SIZE)
        for order in (0, 20, 40)
        for demand in (0, 5, 11, 18, 24)
    ]
    mdp, visits = em.MDP(rows, objective="min", discount="19/20", start=500), 1 if criterion == "average" else 20
    return mdp, [({(s, order): 1 for s in range(20) for order in (0, 20, 40)}, "<=", Fraction(visits, 200))]


def queue(criterion):
    """The fastest of three service rates may be used only now and then. Long queues are too rare for floats to see."""
    mdp = families.queue(SIZE, "19/20").replace(start=0)
    return mdp, [({(s, "6/10"): 1 for s in range(SIZE)}, "<=", Fraction(1, 10))]


PROBLEMS = {
    f"{build.__name__}, {criterion}": (build, criterion)
    for build in (scattered, stock, queue)
    for criterion in ("discounted", "average")
}


def exact(build, criterion):
    return partial(em.constrained, *build(criterion), criterion), lambda found: f"{float(found.value):.4g}"


def highs(build, criterion):
    """Time only the solve, with HiGHS's own choice of method. The matrices are made beforehand."""
    mdp, constraints = build(criterion)
    pairs = {pair: j for j, pair in enumerate((s, a) for s in mdp.states for a in mdp.actions(s))}
    discount = 1 if criterion == "average" else float(mdp.discount)
    balance, rewards, right = np.zeros((SIZE + 1, len(pairs))), np.zeros(len(pairs)), np.zeros(SIZE + 1)
    for state, action, target, probability, reward in mdp.transitions:
        j = pairs[state, action]
        balance[state, j] += float(probability)
        balance[target, j] -= discount * float(probability)
        rewards[j] += float(probability * reward)
    if criterion == "average":
        balance[SIZE], right[SIZE] = 1, 1
    else:
        right[next(iter(mdp.start))] = 1
    costs = csr_array([[float(cost.get(pair, 0)) for pair in pairs] for cost, _, _ in constraints])
    sense, bounds = mdp.table.sense, [float(bound) for _, _, bound in constraints]
    job = partial(linprog, -sense * rewards, costs, bounds, csr_array(balance), right)
    return job, lambda found: f"{-sense * found.fun:.4g}"
