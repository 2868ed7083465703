"""The primal and dual linear programs of a discounted model, with their exact solutions.

For rewards, the primal minimises Σ α(s)·v(s) subject to v ≥ r + γPv for every action, and its solution is V*. The
dual maximises Σ r(s, a)·x(s, a) over flows x ≥ 0, and its solution is an optimal policy's discounted occupancy.
For costs, the directions are reversed.

Reference: Puterman, Markov Decision Processes, section 6.9.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, cast, overload

from flint import fmpq

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import SolverError
from exactmdp.model.arguments import read_number
from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import ValuesLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.states import given_by_state
from exactmdp.solvers.evaluation import equation
from exactmdp.solvers.long_run.programs import Constraint, LinearProgram
from exactmdp.solvers.long_run.visits import visits
from exactmdp.solvers.operations.clock import is_average, only_for_average
from exactmdp.solvers.operations.gain_programs import GainPrograms, gain_programs
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import solve


@dataclass(frozen=True, eq=False)
class LinearPrograms(Result):
    mdp: MDP = field(repr=False)
    primal: LinearProgram
    dual: LinearProgram


@overload
def linear_programs(
    mdp: MDP, weights: ValuesLike | None = None, *, criterion: Literal["discounted"] | None = None
) -> LinearPrograms: ...
@overload
def linear_programs(mdp: MDP, *, criterion: Literal["average"], relative_to: Label = None) -> GainPrograms: ...
def linear_programs(
    mdp: MDP, weights: ValuesLike | None = None, *, criterion: str | None = None, relative_to: Label = None
) -> LinearPrograms | GainPrograms:
    """Write out and solve both programs. `weights` α is one positive number, or one by state; by default 1/n.

    Terminal values are constants, and are part of the rewards. With ``criterion="average"``, the dual's solution is
    the long-run frequencies, and the primal's is the gain and values that are 0 in `relative_to`.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="9/10")
    >>> linear_programs(loop).dual.solution
    {('s', 'stay'): Fraction(10, 1), ('s', 'leave'): Fraction(0, 1)}
    """
    if is_average(criterion):
        if weights is not None:
            raise SolverError("the programs of the average criterion have no weights.")
        return gain_programs(mdp, relative_to)
    only_for_average(relative_to=relative_to)
    need_numbers("solving a linear program", check_model(mdp).symbols)
    discount, states, table = mdp.exact_discount, mdp.nonterminal, mdp.table
    if not isinstance(discount, Fraction) or discount == 1:
        raise SolverError("these linear programs need a discount below 1, or the criterion 'average'.")
    alpha = _read_weights(mdp, weights)
    solution, factor = solve(mdp), to_fmpq(discount)
    relation: Literal["≥", "≤"] = "≥" if table.sense > 0 else "≤"
    constraints, columns = [], {state: dict[Label, Fraction]() for state in states}
    for s, state in enumerate(states):
        for a, action in enumerate(mdp.structure.actions[s]):
            row, bound = equation(table, s, a, factor)
            coefficients = Frozen({states[target]: _number(c) for target, c in row.items()})
            constraints.append(Constraint((state, action), coefficients, relation, _number(table.sense * bound)))
            for name, coefficient in coefficients.items():
                columns[name][state, action] = coefficient
    chosen = {s: mdp.action_index(s, solution.policy[state]) for s, state in enumerate(states)}
    counts = visits(table, chosen, factor, dict(enumerate(map(to_fmpq, alpha.values()))))
    flows = {constraint.name: Fraction(0) for constraint in constraints}
    flows.update({(state, solution.policy[state]): _number(counts[s]) for s, state in enumerate(states)})
    rewards = Frozen({constraint.name: constraint.bound for constraint in constraints})
    values = Frozen({state: cast("Fraction", solution.values[state]) for state in states})
    balances = tuple(Constraint(state, Frozen(columns[state]), "=", alpha[state]) for state in states)
    primal = LinearProgram(
        "min" if table.sense > 0 else "max", alpha, tuple(constraints), False, values, _dot(alpha, values)
    )
    return LinearPrograms(
        mdp, primal, LinearProgram(mdp.objective, rewards, balances, True, Frozen(flows), _dot(rewards, flows))
    )


def _number(entry: FieldElement) -> Fraction:
    assert isinstance(entry, fmpq), "the model has no symbols"
    return to_fraction(entry)


def _dot(first: Mapping[Label, Fraction], second: Mapping[Label, Fraction]) -> Fraction:
    return to_fraction(sum((to_fmpq(first[key]) * to_fmpq(x) for key, x in second.items() if x), fmpq()))


def _read_weights(mdp: MDP, weights: ValuesLike | None) -> dict[Label, Fraction]:
    states = mdp.nonterminal
    if (given := given_by_state(mdp, weights, states)) is None:
        given = dict.fromkeys(range(len(states)), Fraction(1, len(states) or 1) if weights is None else weights)
    numbers = {state: read_number(given.get(position, 0)) for position, state in enumerate(states)}
    alpha = {state: weight for state, weight in numbers.items() if isinstance(weight, Fraction) and weight > 0}
    if len(alpha) < len(states):
        raise SolverError("every state that has actions needs a positive weight.")
    return Frozen(alpha)
