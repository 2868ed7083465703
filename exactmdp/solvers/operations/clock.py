"""Actions that take different mean times, translated to steps of one length.

Look at the process every η units of time. An action with the mean time τ then makes its move with probability η/τ, and
otherwise stays put; it earns η/τ of its reward. The relative values are the same as before, and the gain per step is η
times the gain per unit of time. So the solvers for steps serve as they are.

Reference: Schweitzer's data transformation; Tijms, A First Course in Stochastic Models, section 7.1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, field_element, scalar
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.extras import DISCOUNTED
from exactmdp.model.table import CompiledTable, Mixture, Rows, compile_table

_CRITERIA = {"average": True, "average reward": True, "average cost": True, "gain": True, "discounted": False}


def is_average(criterion: object) -> bool:
    """Read the argument `criterion`. None stands for the discounted one."""
    word = "discounted" if criterion is None else " ".join(str(criterion).lower().replace("-", " ").split())
    if word not in _CRITERIA:
        raise SolverError(f"the criterion is 'average' or 'discounted', not {quoted(criterion)}.")
    return _CRITERIA[word]


def only_for_average(**given: object) -> None:
    """Refuse arguments that have a meaning only under the average criterion."""
    for name, value in given.items():
        if value is not None:
            raise SolverError(f"{name} has a meaning only with criterion='average'.")


def mean_time(mdp: MDP, state: int, mixture: Mixture) -> FieldElement:
    """Return the mean time to the next decision."""
    if not (times := mdp.extras.times):
        return fmpq(1)
    return sum((field_element(share) * field_element(times[state][action]) for action, share in mixture), fmpq())


def action_times(mdp: MDP, state: int) -> list[FieldElement]:
    """Return the mean time of each of a state's actions."""
    times = mdp.extras.times
    return [*map(field_element, times[state])] if times else [fmpq(1)] * len(mdp.table.choices[state])


def need_long_run(
    mdp: MDP, cause: str = "the model is discounted. For the long run, leave out its discount rate."
) -> None:
    """Refuse a model that has its discounting in its rows, so that every long-run mean in it is 0."""
    if DISCOUNTED in mdp.exact_terminal:
        end = mdp.index(DISCOUNTED)
        if any(end in choice.targets for choices in mdp.table.choices for choice in choices):
            raise SolverError(cause)


class EvenSteps(NamedTuple):
    """A table in which every step takes the same time, its `length`."""

    table: CompiledTable
    length: FieldElement


def even_steps(mdp: MDP, policy: Sequence[Mixture] | None = None, length: FieldElement | None = None) -> EvenSteps:
    """Translate a model, or the process of a policy. By default a step is as long as the shortest mean time."""
    need_long_run(mdp)
    table = mdp.table if policy is None else mdp.table.under(policy)
    if not mdp.extras.times and length is None:
        return EvenSteps(table, fmpq(1))
    states = range(len(table.choices))
    times = [action_times(mdp, s) if policy is None else [mean_time(mdp, s, policy[s])] for s in states]
    if length is None:
        rates = dict.fromkeys(1 / time for of_state in times for time in of_state)
        numbers = [rate for rate in rates if isinstance(rate, fmpq)]
        # Which formula is the greatest is not known, but their sum is no less.
        length = 1 / sum((rate for rate in rates if not isinstance(rate, fmpq)), max(numbers, default=fmpq(1)))

    def slowed(state: int, action: int) -> Rows:
        share, rows = length / times[state][action], table.rows(state, action)
        reward = scalar(share * field_element(rows[0][2]))
        moves = [(target, scalar(share * field_element(p)), reward) for target, p, _ in rows]
        return [*moves, (state, scalar(1 - share), reward)]

    outcomes = [[slowed(s, a) for a in range(len(table.choices[s]))] for s in states]
    return EvenSteps(replace(compile_table(outcomes, [*map(scalar, table.terminal)], 1), sense=table.sense), length)


def excess(
    mdp: MDP, gain: int | FieldElement, values: Sequence[FieldElement] | Mapping[int, FieldElement], state: int
) -> list[FieldElement]:
    """Return r - gτ + Pv for each of a state's actions."""
    totals = Bellman(mdp.table, 1).q(Vector(values, 1), state)
    return [total - gain * time for total, time in zip(totals, action_times(mdp, state), strict=True)]
