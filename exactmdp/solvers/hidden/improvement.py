"""The infinite horizon with hidden states: improve a controller until a backup changes nothing.

Backups alone approach the optimum and never reach it. So each round also closes the new plans into a controller of
their own and evaluates it, as policy iteration does. Every vector is the exact value of a node, so their envelope V is
at most V*. If a backup raises V by at most ε, the optimum is within γε / (1 - γ) of the backup.

Reference: Hansen, Solving POMDPs by searching in policy space (1998).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Literal, cast

from flint import fmpq

from exactmdp.arithmetic.rational import approximate_text, magnitude, to_fmpq, to_fraction
from exactmdp.arithmetic.scalars import field_element
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.english import counted
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.hidden.controllers import Controller
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label
from exactmdp.progress import announce
from exactmdp.solvers.arguments import step_count
from exactmdp.solvers.hidden.backups import backup_vectors, outcomes_at, summed
from exactmdp.solvers.hidden.controllers import controller_value
from exactmdp.solvers.hidden.pruning import (
    MAX_WORK,
    ConditionalPlan,
    TooMuchWorkError,
    Work,
    largest_rise,
    prune,
    strongest,
)
from exactmdp.solvers.hidden.vectors import ValueVectors, followers, reached
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.undiscounted.unending import optimise_for

ROUNDS = 50
_WORK = MAX_WORK // 4  # unless a number of rounds is asked for


@dataclass(frozen=True, eq=False)
class ControllerSolution(ValueVectors):
    """The best controller that was found. At no belief is its value further than `gap` from the optimum."""

    gap: Fraction
    rounds: int
    stopped: Literal["optimal", "rounds", "work"]
    asked: int | None = field(repr=False)  # the number of rounds

    @property
    def is_optimal(self) -> bool:
        """Whether a backup has proved it optimal."""
        return not self.gap

    @cached_property
    def nodes(self) -> list[ConditionalPlan]:
        """The plans of the vectors, and then any others that they lead to."""
        return reached(self.pomdp, self.plans)

    @property
    def controller(self) -> dict[Label, tuple[Label, dict[Label, Label]]]:
        """The controller as `evaluate` takes it. Node k has vector k, counted from 1. The start's node is first."""
        pomdp, numbers = self.pomdp, {plan: number for number, plan in enumerate(self.nodes, 1)}
        first = [] if self.start_plan is None else [self.start_plan]
        return {
            numbers[plan]: (pomdp.actions[plan.action or 0], {o: numbers[p] for o, p in followers(pomdp, plan).items()})
            for plan in (*first, *self.nodes)
        }

    @cached_property
    def start_plan(self) -> ConditionalPlan | None:
        """The plan that is best at the start, unless that has symbols."""
        is_numeric = all(isinstance(share, Fraction) for share in self.pomdp.exact_start.values())
        return self.best_plan(self.point(None)) if is_numeric else None

    def __reduce__(self) -> tuple[object, ...]:
        return best_controller, (self.pomdp, self.asked)


def _evaluated(pomdp: POMDP, actions: Sequence[int], successors: Sequence[tuple[int, ...]]) -> list[ConditionalPlan]:
    """Return the nodes of a controller, as plans with their values."""
    found = controller_value(pomdp, Controller(tuple(range(len(actions))), tuple(actions), tuple(successors)))
    sense, plans = pomdp.mdp.table.sense, []
    for node, action in enumerate(actions):
        values = (found.exact(node, state) for state in range(len(pomdp.states)))
        plans.append(
            ConditionalPlan(tuple(sense * to_fmpq(value) for value in values if isinstance(value, Fraction)), action)
        )
    for plan, after in zip(plans, successors, strict=True):
        plan.successors = tuple(plans[node] for node in after)
    return plans


def _closed(pomdp: POMDP, plans: Sequence[ConditionalPlan], work: Work) -> list[ConditionalPlan]:
    """Make a controller of some plans: after each observation, go to the plan that is best at the next belief."""
    size, actions, successors = len(pomdp.states), [plan.action or 0 for plan in plans], []
    work.spend(3 * size * len(pomdp.observations) * len(plans) ** 2 + (size * len(plans)) ** 3 // 20, plans[0])
    for action, belief in zip(actions, strongest(plans, work), strict=True):
        # A trace of every state settles what follows an observation that cannot be made at the belief itself.
        outcomes = outcomes_at(pomdp, [share + fmpq(1, 10**12) for share in belief], action)
        successors.append(tuple(max(range(len(plans)), key=lambda k: plans[k].at(after)) for after in outcomes))
    return _evaluated(pomdp, actions, successors)


def _self_contained(plans: Sequence[ConditionalPlan]) -> list[ConditionalPlan]:
    """Make a backup that changed nothing lead to its own plans, in place of the earlier ones with the same values."""
    copies = {plan.values: ConditionalPlan(plan.values, plan.action) for plan in plans}
    for plan in plans:
        copies[plan.values].successors = tuple(copies[after.values] for after in plan.successors)
    return list(copies.values())


def _with_state_seen(pomdp: POMDP) -> list[ConditionalPlan]:
    """Return the Q-values of the underlying MDP as vectors. Seeing the state cannot hurt, so V* is at most these."""
    mdp = pomdp.mdp
    values = unscaling.value_map(mdp, optimise_for(mdp, mdp.table, field_element(mdp.exact_discount)))
    best = ConditionalPlan(tuple(mdp.table.sense * to_fmpq(cast(Fraction, values[state])) for state in mdp.states))
    return [summed(pomdp, action, [best] * len(pomdp.observations)) for action in range(len(pomdp.actions))]


def _rounded_up(gap: fmpq) -> Fraction:
    """Keep three digits of a bound, which is then still one."""
    unit = Fraction(10) ** (magnitude(gap) - 2)
    return ceil(to_fraction(gap) / unit) * unit


def best_controller(pomdp: POMDP, rounds: int | None = None) -> ControllerSolution:
    """Improve a controller until it is proved optimal, or until the `rounds` or the limit of work are used up.

    >>> from exactmdp import load
    >>> found = best_controller(load("tiger", discount="3/4"))
    >>> found.value(), len(found.vectors), found.gap
    (Fraction(1220, 631), 9, Fraction(0, 1))
    """
    need_numbers("improving a controller", pomdp.symbols)
    if not isinstance(pomdp.exact_discount, Fraction) or pomdp.exact_discount == 1:
        raise SolverError("with hidden states, the infinite horizon needs a discount below 1. Give one, or a horizon.")
    most = ROUNDS if rounds is None else step_count(rounds, "the number of rounds", 1)
    discount, work = to_fmpq(pomdp.exact_discount), Work(_WORK if rounds is None else MAX_WORK)
    blind = range(len(pomdp.actions))  # each takes one action for ever
    done, gap = 0, Fraction(0)
    try:
        plans = prune(_evaluated(pomdp, blind, [(action,) * len(pomdp.observations) for action in blind]), work)
        while done < most:
            so_far = f", gap {approximate_text(gap, 3)}" if done else ""
            announce(f"round {done + 1}, from {counted(len(plans), 'vector')}{so_far}")
            improved = backup_vectors(pomdp, plans, work)
            if not (rise := largest_rise(plans, improved, work)):
                plans = _self_contained(improved)
                return ControllerSolution(pomdp, plans, plans, Fraction(0), done + 1, "optimal", rounds)
            if discount:  # else the next round proves it
                bound = _rounded_up(discount * rise / (1 - discount))
                done, gap = done + 1, min(gap, bound) if done else bound
            plans = improved  # which stands, if the work runs out in the next line
            plans = prune([*_closed(pomdp, improved, work), *improved], work)
    except TooMuchWorkError as error:
        if not done:
            raise LimitError(
                f"in the first backup, {error.message} This model is too large to solve exactly."
            ) from None
    if seen := largest_rise(plans, _with_state_seen(pomdp), Work(MAX_WORK**2)):
        gap = min(gap, _rounded_up(seen))
    return ControllerSolution(pomdp, plans, None, gap, done, "work" if done < most else "rounds", rounds)
