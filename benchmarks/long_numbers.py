"""Requests whose exact answers are very long: a dense model of doubles, and sweeps to a tolerance near γ = 1."""

import numpy as np
from measuring import command, measure
from scipy.stats import poisson

import exactmdp as em

CARS = 20


def _site(requests, returns):
    """Return the chances of each evening's cars by the morning's, and the expected income."""
    chances, income = np.zeros((CARS + 1, CARS + 1)), np.zeros(CARS + 1)
    for cars in range(CARS + 1):
        for rented in range(cars + 1):
            p = poisson.pmf(rented, requests) if rented < cars else poisson.sf(cars - 1, requests)
            room = CARS - (cars - rented)
            chances[cars, cars - rented :] += p * np.append(
                poisson.pmf(range(room), returns), poisson.sf(room - 1, returns)
            )
            income[cars] += 10 * rented * p
    return chances, income


def car_rental():
    """Jack's car rental (Sutton and Barto, example 4.2) as dense arrays of doubles, to be read and solved."""
    (first, x), (second, y), size = _site(3, 3), _site(4, 2), (CARS + 1) ** 2
    P, R = np.zeros((11, size, size)), np.full((size, 11), -np.inf)
    for state, (a, b) in enumerate(np.ndindex(CARS + 1, CARS + 1)):
        for moved in range(-min(b, 5), min(a, 5) + 1):
            i, j = min(a - moved, CARS), min(b + moved, CARS)
            P[moved + 5, state] = np.outer(first[i], second[j]).ravel()
            R[state, moved + 5] = x[i] + y[j] - 2 * abs(moved)
    return lambda: em.solve(em.from_arrays(P, R, 0.9, rescale=True)).values.values(), None


def to_a_tolerance():
    mdp = em.load("gridworld-5x5").subs(gamma="0.999")
    em.solve(mdp)
    return lambda: em.value_iteration(mdp, tolerance="1e-6").values.values(), None


def rows():
    """Yield each task, with its time and peak in Python, and its time as a whole command."""
    timing = measure(car_rental)
    yield "Car rental from NumPy doubles, read and solved", timing, f"{timing.megabytes:,.0f} MB", ""
    timing, whole = (
        measure(to_a_tolerance),
        command("iterate", "gridworld-5x5", "--discount", "0.999", "--tolerance", "1e-6"),
    )
    yield "The 5×5 gridworld at γ = 0.999, swept to 10⁻⁶", timing, f"{timing.megabytes:,.0f} MB", whole
