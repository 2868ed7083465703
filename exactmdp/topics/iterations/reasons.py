"""Why a figure of a sweep is what it is: its backup from the values of the sweep before."""

from collections.abc import Mapping

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.document.blocks import Inline
from exactmdp.model.labels import Label
from exactmdp.solvers.horizon import FiniteHorizon
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.solvers.value_steps import ValueIteration
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.values.reasons import backup_reason, terminal_reason


def _reason(sweep: Sweep, trace: Trace, entry: Entry) -> Inline:
    mdp, state = sweep.mdp, entry.labels[0]
    if not mdp.actions(state):
        return terminal_reason(mdp)
    if sweep.q is None or sweep.policy is None or sweep.read_by is None:
        return "That is where the sweeps start."
    rule: Label | Mapping[Label, Scalar]
    if trace.fixed is None:
        rule = sweep.policy[state]
    else:
        rule = {mdp.actions(state)[action]: share for action, share in trace.fixed[mdp.index(state)]}
    return backup_reason(mdp, entry, rule, sweep.q, sweep.read_by(state).exact)


def sweep_reason(result: ValueIteration, entry: Entry) -> Inline:
    return _reason(result.steps[-1], result.trace, entry)


def horizon_reason(plan: FiniteHorizon, entry: Entry) -> Inline:
    return _reason(plan.stages[0] if plan.horizon else plan.trace.sweep(0), plan.trace, entry)
