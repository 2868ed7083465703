"""The solution of a model with several free symbols, if one policy is optimal for all their values.

A candidate policy is evaluated with the symbols. If some action can beat it, the model is solved at values for which
it does, and only the actions that are optimal there remain candidates. So each round strikes out an action.
"""

from fractions import Fraction

from exactmdp.arithmetic.scalars import field_element
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP
from exactmdp.model.table import Ties
from exactmdp.solvers.by_components import Optimum, evaluate_process, optimise
from exactmdp.solvers.parametric.conditions import may_loop
from exactmdp.solvers.parametric.feasible import SignConstraint, Undecided, example, validity
from exactmdp.solvers.parametric.walk import too_many_symbols
from exactmdp.solvers.results.unscaling import advantages
from exactmdp.solvers.undiscounted.unending import every_action

MAX_STATES = 30


def dominant(mdp: MDP) -> tuple[Optimum, Ties]:
    """Return the values of a policy that is optimal throughout, and the actions that are."""
    table, discount = mdp.table, field_element(mdp.exact_discount)
    # Where a policy can loop for ever at γ = 1, it is not enough that no single action does better.
    if len(table.choices) > MAX_STATES or (discount == 1 and may_loop(table)):
        raise too_many_symbols(mdp.symbols)
    valid: list[SignConstraint] = validity(mdp) + ([] if discount == 1 else [(1 - discount, "> 0")])
    candidates = every_action(table)
    try:
        if (point := example(valid)) is None:
            raise SolverError("the probabilities and the discount are not all valid for any values of the symbols.")
        while point is not None:
            rational = {symbol: value for symbol, value in point.items() if value is not None}
            if len(rational) < len(point):
                raise too_many_symbols(mdp.symbols)
            at_point = mdp.subs({symbol: rational.get(symbol, Fraction(0)) for symbol in mdp.symbols})
            best = optimise(at_point.table, field_element(at_point.exact_discount)).ties
            candidates = {s: [a for a in actions if a in best[s]] for s, actions in candidates.items()}
            if not all(candidates.values()):
                raise too_many_symbols(mdp.symbols, "depends")
            evaluated = evaluate_process(table.following([actions[0] for actions in candidates.values()]), discount)
            gaps = {(state, action): gap for state, action, gap in advantages(table, evaluated) if gap}
            points = (example([*valid, (gap, "> 0")]) for gap in gaps.values())
            point = next((found for found in points if found is not None), None)
    except Undecided:
        raise too_many_symbols(mdp.symbols) from None
    return evaluated, {s: [a for a in actions if (s, a) not in gaps] for s, actions in candidates.items()}
