"""The figures of a sweep, or of the first decision of a finite horizon, and the backup that fixes each."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.document.blocks import Inline
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.solvers.horizon import FiniteHorizon
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.solvers.value_steps import ValueIteration
from exactmdp.topics.core.quantities import AnyQuantity, Entry, Quantity, R, always
from exactmdp.topics.core.runs import Run
from exactmdp.topics.values.quantities import ADVANTAGE, BEST_ACTIONS, GREEDY, PI, Q, V, backup_reason, terminal_reason

_NO_Q = "sweep 0 holds only the first values; Q-values and actions begin with sweep 1."
_NO_DECISION = "with a horizon of 0 there is no decision, so there are no Q-values or actions."


def last_sweep(result: ValueIteration) -> Sweep:
    if not result.sweeps:
        raise ClaimError(_NO_Q)
    return result.steps[-1]


def first_stage(plan: FiniteHorizon) -> Sweep:
    if not plan.horizon:
        raise ClaimError(_NO_DECISION)
    return plan.stages[0]


def _manner(run: Run) -> Run:
    """An order of the states means sweeps in place, unless they are said to be synchronous."""
    if run.option("in_place") is False:
        return run.with_options(in_place=None, order=None)
    return run.with_options(in_place=True) if run.option("order") else run


def _after_a_sweep(run: Run) -> Run:
    if not run.option("sweeps"):
        raise ClaimError(_NO_Q)
    return _manner(run)


def _with_a_decision(run: Run) -> Run:
    if not run.option("horizon"):
        raise ClaimError(_NO_DECISION)
    return run


def _next_sweep(run: Run) -> Run:
    """The actions that are greedy for V_k are the best ones of sweep k + 1."""
    run, sweeps = _manner(run), run.option("sweeps")
    if run.option("in_place") or not isinstance(sweeps, int):
        raise ClaimError("greedy needs a policy or a synchronous sweep, as in greedy^lazy(s) or greedy_2(s).")
    return run.with_options(sweeps=sweeps + 1)


def _of_sweep(quantity: AnyQuantity, sweep: Callable[[R], Sweep], check: Callable[[Run], Run]) -> Quantity[R]:
    """Return a quantity that is read from one sweep of a result. After finitely many steps it cannot jump."""
    first_check = quantity.checked_run
    return replace(
        quantity,
        read=lambda result, *labels: quantity.read(sweep(result), *labels),
        checked_run=lambda run: check(first_check(run) if first_check else run),
        is_continuous=always,
    )


_FROM_Q = (Q, PI, BEST_ACTIONS, ADVANTAGE)

SWEEP_QUANTITIES = (
    replace(V, checked_run=_manner, is_continuous=always),
    *(_of_sweep(quantity, last_sweep, _after_a_sweep) for quantity in _FROM_Q),
    _of_sweep(GREEDY, last_sweep, _next_sweep),
)
HORIZON_QUANTITIES = (
    replace(V, is_continuous=always),
    *(_of_sweep(quantity, first_stage, _with_a_decision) for quantity in _FROM_Q),
)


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
