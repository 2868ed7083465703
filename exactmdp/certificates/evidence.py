"""The evidence that a solution of the equations at γ = 1 is the true one.

Tied actions that stay in a loop for ever are worth the bias less its mean on the loop. So that mean must be at
least 0 on every loop of tied actions, and at most 0 on the policy's own. Ranks show which actions cannot be part of
a loop. For the others a potential w bounds the mean: Pw - w - bias ≤ 0 from above, and ≥ 0 from below.
"""

from collections.abc import Mapping
from typing import NamedTuple

from exactmdp.arithmetic.functions import known_rational
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.model.graph import entering_actions
from exactmdp.model.table import CompiledTable, Policy, Ties
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.policy_iteration import last_round
from exactmdp.solvers.undiscounted.criteria import LaterTerms
from exactmdp.solvers.undiscounted.laurent import BIAS, Series
from exactmdp.solvers.undiscounted.unending import WORST, doomed, every_action


class Progress(NamedTuple):
    """A rank for each state that has actions, and the potential where it is needed."""

    ranks: Mapping[int, int]
    potential: Mapping[int, FieldElement]


def progress(optimum: Optimum, policy: Policy) -> tuple[Progress, Progress]:
    """Return the evidence from above, for all tied actions, and from below, for a policy that attains the optimum."""
    table, found = optimum.table, []
    sides: dict[int, Ties] = {1: {s: optimum.ties[s] for s in policy}, -1: {s: [a] for s, a in policy.items()}}
    for side, allowed in sides.items():
        ranks, staying = _ranks(table, allowed)
        potential = {}
        if any(side * known_rational(optimum.values[state]) < 0 for state in staying):  # else w = 0 will do
            after = _unbeaten(table, policy, staying).term(BIAS + 1).entries(staying)
            potential = {state: after[state] - optimum.values[state] for state in staying}
        found.append(Progress(ranks, potential))
    return found[0], found[1]


def ending_ranks(optimum: Optimum, policy: Policy) -> dict[int, int]:
    """Return the ranks that show, for a model with `unending`, from where the process ends and from where it may not.

    Each is shown for all actions where it is the worse outcome, and for the policy where it is the better one.
    """
    table, worst = optimum.table, optimum.unending == WORST
    followed = table.following([policy[state] for state in range(len(table.choices))])
    ends, _ = _ranks(followed, every_action(followed)) if worst else _ranks(table, every_action(table))
    return {state: ends[state] for state in policy} | doomed(table if worst else followed)


def _ranks(table: CompiledTable, allowed: Ties) -> tuple[dict[int, int], Ties]:
    """Rank each state above some successor of each of its actions, from the terminals up.

    The states that are left can stay among themselves. They share the top rank, and are returned with the actions
    that stay.
    """
    staying = {state: set(actions) for state, actions in allowed.items()}
    users = entering_actions(table, allowed)
    ranks = dict.fromkeys(table.terminal_values(), 0)
    for target in (pending := list(ranks)):
        for state, action in users.get(target, ()):
            staying[state].discard(action)
            if not staying[state] and state not in ranks:
                ranks[state] = ranks[target] + 1
                pending.append(state)
    top = max(ranks.values(), default=0) + 1
    return dict.fromkeys(allowed, top) | ranks, {s: sorted(actions) for s, actions in staying.items() if actions}


def _unbeaten(table: CompiledTable, policy: Policy, staying: Ties) -> Series:
    """Improve the term after the bias until no staying action has a greater one. Gain and bias are best already."""
    options: Ties = {state: sorted({action, *staying.get(state, ())}) for state, action in policy.items()}
    return last_round(LaterTerms(table, options, BIAS + 1), policy).values
