"""The linear programs of the average criterion.

For rewards, the primal minimises g subject to gτ + v ≥ r + Pv for every action. The dual maximises the mean reward over
long-run frequencies. Both come to the best gain; where that differs between states, to the best of any state.

Reference: Puterman, Markov Decision Processes, section 8.8.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, cast

from exactmdp.arithmetic.linear.optimal_face import OptimalFace
from exactmdp.arithmetic.linear.simplex import Vertex
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.model.frozen import Frozen
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.rows import unused_label
from exactmdp.solvers.long_run.average import average_reward
from exactmdp.solvers.long_run.programs import Constraint, LinearProgram
from exactmdp.solvers.operations.frequencies import Flows
from exactmdp.solvers.results.mappings import Result


@dataclass(frozen=True, eq=False)
class GainPrograms(Result):
    """The primal's variables are the states and the gain, called `gain_name`. The dual's are the frequencies.

    The value of `relative_to` is 0. `policy` has the best gain; it is None if that differs between states, since the
    frequencies then speak only of the best class of states.
    """

    mdp: MDP = field(repr=False)
    primal: LinearProgram
    dual: LinearProgram
    policy: Mapping[Label, Label] | None
    relative_to: Label = field(repr=False)
    gain_name: str = field(repr=False)
    flows: Flows = field(repr=False)
    face: OptimalFace = field(repr=False)


def gain_programs(mdp: MDP, relative_to: Label = None) -> GainPrograms:
    """Do the work of `linear_programs` under the average criterion."""
    need_numbers("solving a linear program", sorted(check_model(mdp).structure.symbols))
    flows, states, sense = Flows(mdp, None), mdp.states, mdp.table.sense
    reference = len(states) - 1 if relative_to is None else mdp.index(relative_to)
    objective, rows = flows.program(None, reference)
    vertex = flows.solve(objective, rows)
    assert isinstance(vertex, Vertex), "every policy has frequencies, and they are bounded"
    pairs, gain = [*map(flows.labels, range(len(objective)))], unused_label("gain", states)
    solution = dict(zip([*states, gain], (to_fraction(sense * price) for price in vertex.prices), strict=True))
    best, policy = average_reward(mdp), None
    if all(best.gain[state] == solution[gain] for state in states):
        # The program leaves v open where there is no flow. The relative values are the solution that books give.
        solution |= cast("Mapping[Label, Fraction]", best.relative_values(states[reference]).copy())
        taken = (pair for pair, x in zip(pairs, vertex.solution, strict=True) if x and mdp.actions(pair[0]))
        policy = Frozen({**best.policy.copy(), **dict(taken)})  # type: ignore[attr-defined]
    rewards = Frozen[Label, Fraction](zip(pairs, (to_fraction(sense * reward) for reward in objective), strict=True))
    relation: Literal["≥", "≤"] = "≥" if sense > 0 else "≤"
    bounds = tuple(
        Constraint(
            pair,
            Frozen({gain: to_fraction(time), **{states[s]: to_fraction(entry) for s, entry in column.items()}}),
            relation,
            rewards[pair],
        )
        for pair, column, time in zip(pairs, flows.columns, flows.times, strict=True)
    )
    balances = tuple(
        Constraint(name, Frozen({pairs[j]: to_fraction(c) for j, c in row.items()}), "=", Fraction(name is gain))
        for name, row in zip([*states, gain], [*flows.balance(), rows[-1].coefficients], strict=True)
    )
    value, frequencies = (
        solution[gain],
        Frozen[Label, Fraction](zip(pairs, map(to_fraction, vertex.solution), strict=True)),
    )
    primal = LinearProgram(
        "min" if sense > 0 else "max", Frozen({gain: Fraction(1)}), bounds, False, Frozen(solution), value
    )
    dual = LinearProgram(mdp.objective, rewards, balances, True, frequencies, value)
    return GainPrograms(mdp, primal, dual, policy, states[reference], gain, flows, OptimalFace(objective, rows, vertex))
