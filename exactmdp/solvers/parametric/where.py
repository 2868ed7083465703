"""The reverse questions: for which values of a symbol is this optimal, and where does one policy beat another?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from exactmdp.arithmetic.algebraic.spans import Span, as_set, joined
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.scalars import field_element
from exactmdp.arithmetic.sympy_types import SympySet
from exactmdp.errors import SolverError
from exactmdp.model.inputs import BoundsLike, PolicyLike, SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.solvers.by_components import Optimum, evaluate_process
from exactmdp.solvers.operations.clock import is_average
from exactmdp.solvers.operations.gain_regions import compared_gains, gain_regions
from exactmdp.solvers.parametric.regions import is_optimal, regions
from exactmdp.solvers.parametric.walk import Setting, free_symbol, freed, valid_span, walk
from exactmdp.solvers.undiscounted.optimal_actions import compare_values
from exactmdp.solvers.undiscounted.unending import evaluate_for


def _spans(
    mdp: MDP,
    policies: Sequence[PolicyLike],
    parameter: SymbolLike | None,
    bounds: BoundsLike | None,
    holds: Callable[[MDP, Setting, list[Optimum]], bool],
) -> list[Span]:
    """Return the maximal spans on which something holds of the policies' values."""
    no_symbol = not check_model(mdp).symbols and parameter is None
    # If only a policy has a symbol, that is the one to vary, and γ keeps its value.
    if not (no_symbol and mdp.symbolic_probabilities(*(read_policy(mdp, policy) for policy in policies))):
        mdp = freed(mdp, parameter)
    mixtures = [read_policy(mdp, policy) for policy in policies]
    span = valid_span(mdp, free_symbol(mdp, parameter, mixtures), bounds, mixtures)
    tables = [mdp.table.under(policy) for policy in mixtures]

    formulas = cache(lambda k: evaluate_process(tables[k], GAMMA))

    def values(k: int, setting: Setting) -> Optimum:
        if tables[k].rational and setting.discount == GAMMA:  # then one closed form serves on every cell
            return replace(formulas(k), order=setting.order)
        return evaluate_for(mdp, setting.table(tables[k]), setting.discount, setting.order)

    def compute(setting: Setting) -> bool:
        return holds(mdp, setting, [values(k, setting) for k in range(len(tables))])

    return [cell for cell, verdict in joined(walk(span, field_element(mdp.exact_discount), compute)) if verdict]


def optimal_spans(
    mdp: MDP,
    policy: PolicyLike = None,
    *,
    state: Label = None,
    action: Label = None,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    criterion: str | None = None,
) -> list[Span]:
    """Do the work of `where_optimal`, and return the maximal spans."""
    if (policy is None) == (state is None) or (state is None) != (action is None):
        raise SolverError("ask about either a policy, or a state and an action.")
    if policy is None:
        position = check_model(mdp).index(state)
        wanted = mdp.action_index(position, action)
        cells = (gain_regions if is_average(criterion) else regions)(mdp, parameter, bounds).cells
        return [span for span, holds in joined((c.span, wanted in c.best[position]) for c in cells) if holds]
    if is_average(criterion):
        return compared_gains(check_model(mdp), policy, None, lambda signs: not any(signs), parameter, bounds)

    def is_best(model: MDP, setting: Setting, values: list[Optimum]) -> bool:
        return is_optimal(model, setting.table(model.table), values[0])

    return _spans(mdp, [policy], parameter, bounds, is_best)


def where_optimal(
    mdp: MDP,
    policy: PolicyLike = None,
    *,
    state: Label = None,
    action: Label = None,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    criterion: str | None = None,
) -> SympySet:
    """Return the sympy set of values of a symbol for which a policy, or an action in a state, is optimal.

    With ``criterion="average"``, a policy must have the best gain in every state, and an action must attain the
    optimality equations.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> where_optimal(loop, state="s", action="stay"), where_optimal(loop, {"s": "leave"})
    (Interval(3/5, 1), Interval(0, 3/5))
    """
    return as_set(
        optimal_spans(mdp, policy, state=state, action=action, parameter=parameter, bounds=bounds, criterion=criterion)
    )


def better_spans(
    mdp: MDP,
    policy: PolicyLike,
    other: PolicyLike,
    *,
    state: Label = None,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    criterion: str | None = None,
) -> list[Span]:
    """Do the work of `where_better`, and return the maximal spans."""
    check_model(mdp)
    states = range(len(mdp.nonterminal)) if state is None else [mdp.index(state)]
    if is_average(criterion):

        def gains_more(signs: list[int]) -> bool:
            return {signs[position] for position in states} - {0} == {1}

        return compared_gains(mdp, policy, policy if other is None else other, gains_more, parameter, bounds)

    def beats(_: MDP, __: Setting, values: list[Optimum]) -> bool:
        signs = {compare_values(values[0], values[1], position) for position in states}
        return 1 in signs and -1 not in signs

    return _spans(mdp, [policy, other], parameter, bounds, beats)


def where_better(
    mdp: MDP,
    policy: PolicyLike,
    other: PolicyLike,
    *,
    state: Label = None,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    criterion: str | None = None,
) -> SympySet:
    """Return the sympy set on which `policy` is strictly better than `other` in a state.

    With no state given, it must be better in some state and worse in none.
    """
    return as_set(
        better_spans(mdp, policy, other, state=state, parameter=parameter, bounds=bounds, criterion=criterion)
    )
