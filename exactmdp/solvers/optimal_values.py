"""The optimal values and actions."""

import copyreg
from functools import partial

from exactmdp.arithmetic.scalars import field_element
from exactmdp.model.mdp import MDP, check_model
from exactmdp.solvers.parametric.feasible import need_positive
from exactmdp.solvers.results import unscaling as reading
from exactmdp.solvers.results.mappings import QTable, actions_of, by_state, policy_of
from exactmdp.solvers.results.valuations import Solution
from exactmdp.solvers.undiscounted.optimal_actions import Choices
from exactmdp.solvers.undiscounted.unending import optimise_for


def solve(mdp: MDP) -> Solution:
    """Return V*, Q*, an optimal policy and all optimal actions, each confirmed in exact arithmetic.

    With one free symbol, the values are piecewise over the range on which the model is valid. With several, one
    policy must be optimal for all their values.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> solve(loop.subs(gamma="3/5"))
    Solution(values={'s': Fraction(5, 1), 'end': Fraction(0, 1)}, optimal_actions={'s': ('stay', 'leave')})
    """
    if len(check_model(mdp).symbols) > 1 and mdp.table.has_choice:
        return _dominant_solution(mdp)
    if mdp.symbols and mdp.table.has_choice:
        from exactmdp.solvers.parametric.piecewise import piecewise_solution

        return piecewise_solution(mdp)
    if mdp.exact_discount == 1:
        need_positive(mdp)
    optimum = optimise_for(mdp, mdp.table, field_element(mdp.exact_discount))
    choices = Choices(optimum)
    return Solution(
        mdp,
        by_state(mdp, partial(reading.value, optimum)),
        QTable(mdp, partial(reading.q_row, optimum)),
        policy_of(mdp, choices.chosen),
        optimum,
        actions_of(mdp, choices.optimal),
        choices.chosen,
    )


# A result holds functions, which cannot be pickled, so it is stored as the call that makes it.
copyreg.pickle(Solution, lambda result: (solve, (result.mdp,)))


def _dominant_solution(mdp: MDP) -> Solution:
    from exactmdp.solvers.parametric.dominance import dominant

    found, best = dominant(mdp)
    return Solution(
        mdp,
        by_state(mdp, partial(reading.value, found)),
        QTable(mdp, lambda state: reading.q_row(found, state, mdp.table)),
        policy_of(mdp, lambda state: best[state][0]),
        found,
        actions_of(mdp, best.__getitem__),
        found.action,
    )
