"""What happens at γ = 1 when a policy never ends: the loops behind infinite values, and totals that only oscillate."""

from collections.abc import Mapping
from dataclasses import dataclass

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.linear.routes import System, solve_system
from exactmdp.arithmetic.scalars import FieldElement, Number
from exactmdp.arithmetic.vector import quotient
from exactmdp.bellman import lookahead
from exactmdp.model.frozen import Frozen
from exactmdp.model.graph import components, phases, policy_successors, recurrent_classes
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable, Policy
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.long_run.visits import stationary
from exactmdp.solvers.results.mappings import Rule
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.undiscounted.laurent import class_gain


@dataclass(frozen=True)
class Loop:
    """States that the policy never leaves, what it does in them, and what it earns or pays there per step."""

    states: tuple[Label, ...]
    policy: Mapping[Label, Rule]
    gain: Number


def causing_loops(mdp: MDP, optimum: Optimum, policy: Policy, rules: Mapping[Label, Rule]) -> dict[Label, Loop]:
    """Map each state with an infinite value to a loop of the same sign that the policy can reach from it."""
    if not optimum.gains:
        return {}
    successors = policy_successors(optimum.table, policy)

    def is_positive(state: int) -> bool:
        # The sign of a gain with symbols is open, so any loop with a gain may be the cause.
        return isinstance(gain := optimum.gains[state], RationalFunction) or gain > 0

    reached: dict[int, dict[bool, Loop]] = {}
    for members in components(successors):
        beyond = {target for state in members for target in successors[state]}.difference(members)
        found = {key: loop for target in sorted(beyond) for key, loop in reached.get(target, {}).items()}
        if not beyond and members[0] in optimum.gains:
            labels = tuple(mdp.states[state] for state in sorted(members))
            per_step = optimum.gains[members[0]]
            if optimum.unending:  # then that is only a mark
                inside = {state: policy[state] for state in members}
                per_step = class_gain(optimum.table, inside, stationary(optimum.table, inside))
            gain = mdp.public(signed(per_step, optimum.table.sense))
            found[is_positive(members[0])] = Loop(labels, Frozen({label: rules[label] for label in labels}), gain)
        reached.update(dict.fromkeys(members, found))
    return {
        mdp.states[s]: reached[s].get(is_positive(s)) or reached[s][not is_positive(s)] for s in sorted(optimum.gains)
    }


def oscillating_states(optimum: Optimum, policy: Policy) -> list[int]:
    """Return the states with a finite value whose expected total over n steps has no limit.

    That total is bias - Pⁿ·bias. On a class of period d, Pⁿ·bias tends to a cycle of d means, one for each phase.
    A transient state inherits a mix of such cycles, which may cancel; so each is held as its generating function
    Σ uₖzᵏ/(1 - zᵈ), and the functions are added.
    """
    if optimum.unending:
        return []  # a finite value then belongs to a process that ends
    table = optimum.table
    successors = policy_successors(table, policy)
    classes = recurrent_classes(successors)
    cycles: dict[int, dict[int, list[FieldElement]]] = {}
    for members in classes:
        period, phase = phases(members, successors)
        if period > 1 and any(optimum.values[state] for state in members):
            means: list[FieldElement] = [fmpq()] * period
            for state, share in stationary(table, {state: policy[state] for state in members}).items():
                means[phase[state]] += period * share * optimum.values[state]
            if any(means):
                cycles.setdefault(period, {}).update({s: means[phase[s] :] + means[: phase[s]] for s in members})
    recurrent = {state for members in classes for state in members}
    transient = {state: action for state, action in policy.items() if state not in recurrent}
    z = RationalFunction.symbol("#z")
    totals: dict[int, int | FieldElement] = {}
    for period, known in cycles.items():
        totals.update(dict.fromkeys(known, 1))
        for state, cycle in _inherited(table, transient, known, period).items():
            if any(cycle):
                totals[state] = totals.get(state, 0) + sum(u * z**k for k, u in enumerate(cycle)) / (1 - z**period)
    return sorted(state for state, total in totals.items() if total and state not in optimum.gains)


def _inherited(
    table: CompiledTable, transient: Policy, known: Mapping[int, list[FieldElement]], period: int
) -> dict[int, list[FieldElement]]:
    """Solve uₖ₊₁ = P·uₖ, with k taken modulo the period, as one process on pairs of a state and a phase."""
    place = {state: position * period for position, state in enumerate(transient)}
    rows, right = [], []
    for state, action in transient.items():
        choice = table.choices[state][action]
        for k in range(period):
            earlier = (k - 1) % period
            rows.append(
                {place[t] + earlier: w for t, w in zip(choice.targets, choice.weights, strict=True) if t in place}
            )
            right += lookahead([choice], {t: known[t][earlier] if t in known else 0 for t in choice.targets}, 1, 0)
    scales = [table.scales[state] for state in transient for _ in range(period)]
    numerators, denominator = solve_system(System(rows, scales, right, 1))
    return {state: [quotient(n, denominator) for n in numerators[i : i + period]] for state, i in place.items()}
