"""Hidden states: the tiger, beside the time that it takes to import sympy."""

from measuring import command, measure, process, ratio

import exactmdp as em


def tiger(horizon):
    model = em.load("tiger")
    return (lambda: em.solve(model) if horizon is None else em.finite_horizon(model, horizon)), None


def rows():
    """Yield each question, its time in Python and as a whole command, and that over the time to import sympy."""
    sympy = process("import sympy")
    for name, horizon, words in (
        ("The tiger over 20 steps", 20, ("horizon", "tiger", "20")),
        ("The tiger's optimum", None, ("solve", "tiger")),
    ):
        whole = command(*words)
        yield name, measure(tiger, horizon), whole, sympy, ratio(whole, sympy)
