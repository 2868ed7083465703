"""The jobs of the section on maps in two symbols and formulas in n."""

import random
from fractions import Fraction

import sympy
from sympy.core.cache import clear_cache
from sympy.matrices.exceptions import MatrixError

import exactmdp as em

STATES = 12


def policy_map(symbols):
    """Every piece, with its condition."""
    step, slip, bounds = ("r", "0.2", (-2, 0)) if "r" in symbols else ("-0.04", "slip", (0, 1))
    mdp = em.Grid(". . . +1\n. # . -1\nS . . .", step=step, slip=slip, paid="leaving").to_mdp()
    return lambda: [piece.condition for piece in em.regions(mdp, symbols, ((0, 1), bounds)).pieces], None


def _moves(kind):
    """The roots of a ladder are rational, those of a ladder of pairs quadratic, and those of a random chain any."""
    choose = random.Random(1)
    for state in range(STATES):
        if kind == "ladder":
            stay = Fraction(state + 1, STATES + 2)
            yield {state: stay, state + 1: 1 - stay}
        elif kind == "ladder of pairs":
            stay = Fraction(state + 1, 2 * STATES + 2)
            yield {state: stay, state ^ 1: Fraction(1, 3), min(state + 2, STATES): Fraction(2, 3) - stay}
        else:
            yield dict(zip(choose.sample(range(STATES + 1), 3), (Fraction(k, 6) for k in (1, 2, 3)), strict=True))


def in_n(kind, discount):
    rows = [(state, "go", t, p, state % 3) for state, moves in enumerate(_moves(kind)) for t, p in moves.items()]
    mdp = em.MDP(rows, [STATES], discount=discount)

    def job():
        clear_cache()
        return dict(em.finite_horizon(mdp, "n").values)

    return job, None


def matrix_power(kind, discount):
    """The same values, as the last column of the n-th power of [[γP, r], [0, 1]]."""
    factor = em.gamma if discount == "gamma" else sympy.Rational(discount)
    rows = [[*(factor * moves.get(t, 0) for t in range(STATES)), s % 3] for s, moves in enumerate(_moves(kind))]
    matrix = sympy.Matrix([*rows, [*[0] * STATES, 1]])

    def job():
        clear_cache()
        try:
            return (matrix ** sympy.Symbol("n", integer=True, positive=True)).doit()[:, -1]
        except MatrixError:  # it gives up on roots that it cannot write
            return None

    return job, lambda column: "gives up" if column is None else None
