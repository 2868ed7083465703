"""Value iteration with the sweeps that a book would print. The algorithm is in value_iteration.py."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast, overload

from flint import fmpq

from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.vector import distance
from exactmdp.errors import SolverError
from exactmdp.model.arguments import flag
from exactmdp.model.inputs import PolicyLike, SymbolLike, ValuesLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.solvers.arguments import is_n, read_sequence, start_values, step_count, whole_number
from exactmdp.solvers.operations.clock import is_average, only_for_average
from exactmdp.solvers.operations.relative_sweeps import RelativeValueIteration, relative_value_iteration
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    RuleMap,
    Steps,
    ValueMap,
    actions_of,
    policy_of,
    rules_of,
)
from exactmdp.solvers.stopping import CAP, CONVERGENT_CAP, ExactTarget, Stop
from exactmdp.solvers.traces import History, Sweep, Trace
from exactmdp.solvers.value_iteration import error_bound


def _first_sweep(holds: Callable[[int], bool], limit: int) -> int | None:
    """Find the first sweep at which something holds that stays true, as a contraction's error stays within a bound."""
    failed, step = 0, 1
    while not (limit and holds(min(failed + step, limit))):
        if failed + step >= limit:
            return None
        failed += step
        step = 1 + failed // 6
    passed = min(failed + step, limit)
    while passed - failed > 1:
        # Going back costs sweeps, and going on from the last try does not; so try near the lower end.
        middle = failed + 1 + (passed - failed - 1) // 4
        failed, passed = (failed, middle) if holds(middle) else (middle, passed)
    return passed


def _sweep_until(
    run: History, target: ExactTarget, tolerance: fmpq | None, optimal: bool, limit: int
) -> tuple[int, Stop] | None:
    """Return the first sweep that meets a stopping rule, and which rule; or None if none up to the limit does."""
    if tolerance is not None and not optimal and target.discount < 1:
        first = _first_sweep(lambda k: error_bound(run[k - 1], run[k], target.discount) <= tolerance, limit)
        return None if first is None else (first, "tolerance")
    for k in range(1, limit + 1):
        old, new = run[k - 1], run[k]
        if tolerance is not None and (bound := target.error_bound(old, new)) is not None and bound <= tolerance:
            return k, "tolerance"
        if optimal and target.is_optimal(lambda state: run.greedy(k, state)[0]):  # noqa: B023
            return k, target.reached()
        if target.discount == 1 and not distance(old, new):
            return k, "stuck"
    return None


if TYPE_CHECKING:
    from exactmdp.solvers.in_n.formulas import ValuesInN


@dataclass(frozen=True, eq=False)
class ValueIteration(Result):
    """A run of value iteration. ``steps[k]`` is sweep k, from the start at 0; `values` is the last, not V*."""

    mdp: MDP = field(repr=False)
    sweeps: int
    stopped: Stop
    values: ValueMap
    steps: Sequence[Sweep] = field(repr=False)
    greedy_actions: ActionsMap = field(repr=False)  # against the last values
    policy: PolicyMap = field(repr=False)  # the first greedy action in each state
    order: tuple[Label, ...] | None = field(repr=False)  # of an in-place run
    fixed_policy: RuleMap | None = field(repr=False)
    trace: Trace = field(repr=False)
    target: ExactTarget = field(repr=False)

    @property
    def q(self) -> QTable | None:
        """The Q-values of the last sweep."""
        return self.steps[-1].q

    @cached_property
    def error_bound(self) -> Fraction | None:
        """A proved bound on the largest error, or None if there is none: with symbols, or with infinite values.

        Below γ = 1 it is γ/(1 - γ) times the last change. At γ = 1, and before any sweep, it is the error itself.
        """
        if self.trace.symbolic or not self.sweeps:
            return self.error()
        bound = self.target.error_bound(self.trace.run[self.sweeps - 1], self.trace.run[self.sweeps])
        return None if bound is None else to_fraction(bound)

    def error(self, sweep: int | None = None) -> Fraction | None:
        """Return the true largest error after a sweep, by default the last; None with symbols or infinite values."""
        number = self.sweeps if sweep is None else step_count(sweep, "the sweep")
        error = None if self.trace.symbolic else self.target.error(self.trace.run[number])
        return None if error is None else to_fraction(error)

    def __reduce__(self) -> tuple[object, ...]:
        return _result, (self.trace, ExactTarget(self.mdp, self.target.table), self.sweeps, self.stopped)


@overload
def value_iteration(
    mdp: MDP,
    sweeps: int | None = None,
    in_place: bool = False,
    policy: PolicyLike | None = None,
    *,
    order: Iterable[Label] | None = None,
    initial: ValuesLike | None = None,
    tolerance: NumberLike | None = None,
    until_optimal: bool | None = None,
    max_sweeps: int | None = None,
    criterion: Literal["discounted"] | None = None,
) -> ValueIteration: ...
@overload
def value_iteration(
    mdp: MDP,
    sweeps: int | None = None,
    *,
    policy: PolicyLike | None = None,
    initial: ValuesLike | None = None,
    tolerance: NumberLike | None = None,
    until_optimal: bool | None = None,
    max_sweeps: int | None = None,
    criterion: Literal["average"],
    relative_to: Label = None,
    time_step: NumberLike | None = None,
    relative_tolerance: NumberLike | None = None,
) -> RelativeValueIteration: ...
@overload
def value_iteration(
    mdp: MDP,
    sweeps: SymbolLike,
    in_place: bool = False,
    policy: PolicyLike | None = None,
    *,
    order: Iterable[Label] | None = None,
    initial: ValuesLike | None = None,
) -> "ValuesInN": ...
def value_iteration(
    mdp: MDP,
    sweeps: int | SymbolLike | None = None,
    in_place: bool = False,
    policy: PolicyLike | None = None,
    *,
    order: Iterable[Label] | None = None,
    initial: ValuesLike | None = None,
    tolerance: NumberLike | None = None,
    until_optimal: bool | None = None,
    max_sweeps: int | None = None,
    criterion: str | None = None,
    relative_to: Label = None,
    time_step: NumberLike | None = None,
    relative_tolerance: NumberLike | None = None,
) -> "ValueIteration | ValuesInN | RelativeValueIteration":
    """Apply the Bellman operator again and again: the optimal one, or that of a fixed `policy`.

    The run stops at the first of: `sweeps` sweeps; an error bound within `tolerance`; or, with `until_optimal`, a
    greedy policy that is proved optimal, which is the default. Without `sweeps` it also stops at `max_sweeps`, and
    `stopped` says so. An `order` of states implies `in_place`. `initial` gives the values of sweep 0.
    With ``"n"`` sweeps, the values are formulas in n.

    With ``criterion="average"`` this is relative value iteration: the values are 0 in `relative_to`, and each sweep
    bounds the gain. `tolerance` is then about the span of the bounds, and `relative_tolerance` about its ratio to the
    bound that is nearer to 0. A `time_step` below 1 makes a periodic model settle.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="9/10")
    >>> run = value_iteration(loop, sweeps=2)
    >>> run.values["s"], run.steps[1].values["s"], run.error_bound
    (Fraction(13, 2), Fraction(5, 1), Fraction(27, 2))
    """
    check_model(mdp)
    if is_average(criterion):
        if flag(in_place, "in_place") or order is not None:
            raise SolverError("sweeps in place give no bounds on the gain, so relative value iteration is synchronous.")
        return relative_value_iteration(
            mdp,
            cast("int | None", sweeps),
            policy,
            initial=initial,
            relative_to=relative_to,
            time_step=time_step,
            tolerance=tolerance,
            relative_tolerance=relative_tolerance,
            until_optimal=until_optimal,
            max_sweeps=CAP if max_sweeps is None else max_sweeps,
        )
    only_for_average(relative_to=relative_to, time_step=time_step, relative_tolerance=relative_tolerance)
    mixtures = None if policy is None else read_policy(mdp, policy)
    sequence = read_sequence(mdp, order) if flag(in_place, "in_place") or order is not None else None
    if is_n(sweeps):
        from exactmdp.solvers.in_n.formulas import values_in_n

        if tolerance is not None or until_optimal:
            raise SolverError("formulas in n hold for all sweeps, and so take no rule for stopping.")
        return values_in_n(mdp, start_values(mdp, initial), mixtures, sequence, sweeps)
    trace = Trace(mdp, start_values(mdp, initial), mixtures, sequence)
    target = ExactTarget(mdp, trace.run.bellman.table)
    by_default = until_optimal is None and sweeps is None and tolerance is None
    until_optimal = by_default or flag(until_optimal, "until_optimal")
    if until_optimal and mixtures is not None:
        raise SolverError("for a fixed policy, give a number of sweeps or a tolerance.")
    if sweeps is None and tolerance is None and not until_optimal:
        raise SolverError("give a number of sweeps, or a tolerance.")
    if max_sweeps is None:
        max_sweeps = CONVERGENT_CAP if tolerance is not None and mdp.exact_discount != 1 else CAP
    count = whole_number(max_sweeps, "max_sweeps") if sweeps is None else step_count(sweeps, "the number of sweeps")
    stopped: Stop = "cap" if sweeps is None else "count"
    if until_optimal or tolerance is not None:
        if trace.symbolic:
            raise SolverError("with free symbols, give a number of sweeps; any other stopping rule needs their values.")
        if early := _sweep_until(trace.run, target, target.read_tolerance(tolerance), until_optimal, count):
            count, stopped = early
    return _result(trace, target, count, stopped)


def _result(trace: Trace, target: ExactTarget, count: int, stopped: Stop) -> ValueIteration:
    mdp, mixtures, sequence = trace.mdp, trace.fixed, trace.sequence
    steps = Steps(count + 1, trace.sweep)
    trace.run_to(count)

    def greedy(state: int) -> Sequence[int]:
        return trace.greedy(count, state)

    return ValueIteration(
        mdp,
        count,
        stopped,
        steps[-1].values,
        steps,
        actions_of(mdp, greedy),
        policy_of(mdp, lambda state: greedy(state)[0]),
        None if sequence is None else tuple(mdp.states[state] for state in sequence),
        None if mixtures is None else rules_of(mdp, mixtures),
        trace,
        target,
    )
