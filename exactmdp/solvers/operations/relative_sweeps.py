"""Relative value iteration, and the bounds that each sweep puts on the gain.

The sweeps are those of value iteration with no discount. A constant that is taken from all values stays a constant
after a sweep, so it is taken off only when they are read. The least and the greatest change in a sweep enclose the best
gain of every state, and the gain of the policy that the sweep chose.

Reference: Odoni, "On finding the maximal gain for Markov decision processes", 1969; Puterman, section 8.5.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, cast

from flint import fmpq

from exactmdp.arithmetic.functions import known_rational
from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.scalars import NumberLike, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError
from exactmdp.model.arguments import flag
from exactmdp.model.graph import phases, reachable, recurrent_classes
from exactmdp.model.inputs import PolicyLike, ValuesLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.solvers.arguments import from_zero_up, start_values, step_count, whole_number
from exactmdp.solvers.by_components import Optimum, evaluate_process, optimise
from exactmdp.solvers.operations.clock import action_times, even_steps
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    RuleMap,
    Steps,
    ValueMap,
    actions_of,
    by_state,
    policy_of,
    rules_of,
)
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.stopping import CAP
from exactmdp.solvers.traces import History

RelativeStop = Literal["count", "tolerance", "optimal", "unsettled", "cap"]


class Unsettled(NamedTuple):
    """Why the bounds stay apart: the gain differs between two `states`, or the process cycles through some.

    They are proved to stay at least `gap` apart. If that is 0, a cycle is only the likely cause.
    """

    cause: Literal["gains", "period"]
    states: tuple[Label, ...]
    gap: Fraction
    period: int = 1


@dataclass(frozen=True, eq=False)
class RelativeSweep(Result):
    """The `totals` after some sweeps, and the `values`, which are those less the total of one state.

    `lower` and `upper` enclose the gain. Sweep 0 has none, and no Q-values or actions. `q` reads the earlier `values`.
    """

    mdp: MDP = field(repr=False)
    number: int
    values: ValueMap
    totals: ValueMap = field(repr=False)
    lower: Fraction | None = None
    upper: Fraction | None = None
    q: QTable | None = field(repr=False, default=None)
    optimal_actions: ActionsMap | None = field(repr=False, default=None)

    @property
    def span(self) -> Fraction | None:
        return None if self.lower is None or self.upper is None else self.upper - self.lower


@dataclass(frozen=True, eq=False)
class RelativeValueIteration(Result):
    """A run of relative value iteration. ``steps[k]`` is sweep k; the values and bounds are those of the last."""

    mdp: MDP = field(repr=False)
    sweeps: int
    stopped: RelativeStop
    values: ValueMap
    lower: Fraction | None
    upper: Fraction | None
    steps: Sequence[RelativeSweep] = field(repr=False)
    greedy_actions: ActionsMap = field(repr=False)  # against the last values
    policy: PolicyMap = field(repr=False)  # the first greedy action in each state
    unsettled: Unsettled | None = field(repr=False)
    relative_to: Label = field(repr=False)
    time_step: Fraction = field(repr=False)
    fixed_policy: RuleMap | None = field(repr=False)

    @property
    def span(self) -> Fraction | None:
        return self.steps[-1].span


class _Sweeps:
    """The sweeps of a run, and what is known of where they lead."""

    def __init__(self, mdp: MDP, history: History, length: fmpq, reference: int) -> None:
        self.mdp, self.history, self.length, self.reference = mdp, history, length, reference
        self.table = history.bellman.table
        self._verdicts: dict[tuple[int, ...], bool] = {}

    def bounds(self, number: int) -> tuple[Fraction, Fraction]:
        (old, p), (new, q) = self.history[number - 1], self.history[number]
        changes = [self.table.sense * (b * p - a * q) for a, b in zip(old, new, strict=True)]
        low, high = (to_fraction(fmpq(pick(changes)) / (self.length * p * q)) for pick in (min, max))
        return low, high

    def sweep(self, number: int) -> RelativeSweep:
        mdp, history, sense = self.mdp, self.history, self.table.sense
        totals = history[number]
        values = by_state(mdp, lambda state: signed(totals.at(state) - totals.at(self.reference), sense))
        plain = by_state(mdp, lambda state: signed(totals.at(state), sense))
        if not number:
            return RelativeSweep(mdp, 0, values, plain)
        offset = history.value(number - 1, self.reference)
        q = QTable(mdp, lambda state: [total - offset for total in history.q(number, state)])
        best = actions_of(mdp, lambda state: history.best(number, state))
        return RelativeSweep(mdp, number, values, plain, *self.bounds(number), q, best)

    @cached_property
    def _optimum(self) -> Optimum:
        return optimise(self.table, fmpq(1))

    def is_optimal(self, number: int) -> bool:
        """Tell whether the first greedy actions after a sweep have the best gain in every state."""
        policy = tuple(self.history.greedy(number, state)[0] for state in range(len(self.table.choices)))
        if policy not in self._verdicts:
            found = evaluate_process(self.table.following(policy), fmpq(1))
            self._verdicts[policy] = found.gains == self._optimum.gains
        return self._verdicts[policy]

    @cached_property
    def _cycles(self) -> list[tuple[int, dict[int, int]]]:
        """The period and the phases of each periodic class that the optimal actions keep to."""
        ties, choices = self._optimum.ties, self.table.choices
        successors = {s: {t for a in actions for t in choices[s][a].targets} for s, actions in ties.items()}
        return [cycle for members in recurrent_classes(successors) if (cycle := phases(members, successors))[0] > 1]

    def unsettled(self, number: int) -> Unsettled | None:
        """Find out whether the bounds can still meet, after a sweep."""
        labels = self.mdp.states
        gains = [fmpq(known_rational(self._optimum.gains.get(s, 0))) for s in range(self.table.size)]
        if gap := max(gains) - min(gains):
            ends = labels[gains.index(max(gains))], labels[gains.index(min(gains))]
            return Unsettled("gains", ends, to_fraction(gap / self.length))
        found = [
            Unsettled("period", tuple(labels[s] for s in sorted(phase)), self._swing(number, period, phase), period)
            for period, phase in self._cycles
        ]
        return max(found, key=lambda cause: cause.gap, default=None)

    def _swing(self, number: int, period: int, phase: dict[int, int]) -> Fraction:
        """Return how far apart a cycle is proved to keep the bounds.

        Call the values less the bias their errors. Apart from the gain, optimal actions only pass these round from
        phase to phase. So the least error of the highest phase never falls. The greatest of the lowest phase can rise
        only by another action, which loses something and at best reaches the greatest error of all.
        """
        choices, bias, totals = self.table.choices, Vector(self._optimum.values, 1), self.history[number]
        around = reachable(phase, lambda s: [t for c in choices[s] for t in c.targets] if s < len(choices) else ())
        errors = {state: cast(fmpq, totals.at(state) - bias.at(state)) for state in around}
        by_phase: list[list[fmpq]] = [[] for _ in range(period)]
        losses = []
        for state in phase:
            by_phase[phase[state]].append(errors[state])
            scores = cast("list[fmpq]", Bellman(self.table, 1).q(bias, state))
            losses += [max(scores) - score for score in scores if score != max(scores)]
        low = max([min(map(max, by_phase)), *([max(errors.values()) - min(losses)] if losses else [])])
        return to_fraction(max(max(map(min, by_phase)) - low, fmpq()) / (self.length * (period - 1)))


def _until_settled(
    run: _Sweeps, limit: int, tolerance: Fraction | None, share: Fraction | None, optimal: bool, gives_up: bool
) -> tuple[int, RelativeStop] | None:
    """Return the first sweep that meets a stopping rule, and which; or, if it `gives_up`, after which none can."""
    for k in range(1, limit + 1):
        low, high = run.bounds(k)
        wanted = [
            x for x in (tolerance, None if share is None else share * max(low, -high, Fraction())) if x is not None
        ]
        if wanted and high - low <= max(wanted):
            return k, "tolerance"
        if optimal and run.is_optimal(k):
            return k, "optimal"
        if gives_up and k >= 4 and not k & (k - 1) and (cause := run.unsettled(k)):  # now and then is enough
            widest = max(tolerance or 0, (share or 0) * max(-low, high))
            if cause.gap > widest and (not optimal or k >= 64):
                return k, "unsettled"
    return None


def relative_value_iteration(
    mdp: MDP,
    sweeps: int | None = None,
    policy: PolicyLike | None = None,
    *,
    initial: ValuesLike | None = None,
    relative_to: Label = None,
    time_step: NumberLike | None = None,
    tolerance: NumberLike | None = None,
    relative_tolerance: NumberLike | None = None,
    until_optimal: bool | None = None,
    max_sweeps: int = CAP,
) -> RelativeValueIteration:
    """Do the work of `value_iteration` under the average criterion."""
    mixtures = None if policy is None else read_policy(mdp, policy)
    start, states = start_values(check_model(mdp), initial), range(len(mdp.nonterminal))
    numbers = [*start, *(share for mixture in mixtures or () for _, share in mixture)]
    need_numbers("relative value iteration", sorted(mdp.structure.symbols.union(*map(symbols_of, numbers))))
    shortest = min((cast(fmpq, time) for state in states for time in action_times(mdp, state)), default=fmpq(1))
    length = shortest if (given := from_zero_up(time_step, "the time step")) is None else to_fmpq(given)
    if not 0 < length <= shortest:
        raise SolverError(f"the time step must be above 0, and at most the shortest time of an action, {shortest}.")
    whole, swept = (
        even_steps(mdp, rules, None if length == 1 and not mdp.extras.times else length) for rules in (None, mixtures)
    )
    reference = len(mdp.states) - 1 if relative_to is None else mdp.index(relative_to)
    run = _Sweeps(mdp, History(Bellman(swept.table, fmpq(1)), start, whole.table), length, reference)
    tolerances = from_zero_up(tolerance, "the tolerance"), from_zero_up(relative_tolerance, "the relative tolerance")
    has_rule = sweeps is not None or tolerances != (None, None)
    optimal = not has_rule if until_optimal is None else flag(until_optimal, "until_optimal")
    if (optimal and mixtures is not None) or not (has_rule or optimal):
        raise SolverError("give a number of sweeps, or a tolerance.")
    count = whole_number(max_sweeps, "max_sweeps") if sweeps is None else step_count(sweeps, "the number of sweeps")
    stopped: RelativeStop = "cap" if sweeps is None else "count"
    if optimal or tolerances != (None, None):
        count, stopped = _until_settled(run, count, *tolerances, optimal, sweeps is None) or (count, stopped)
    steps = Steps(count + 1, run.sweep)
    last = steps[-1]
    return RelativeValueIteration(
        mdp,
        count,
        stopped,
        last.values,
        last.lower,
        last.upper,
        steps,
        actions_of(mdp, lambda state: run.history.greedy(count, state)),
        policy_of(mdp, lambda state: run.history.greedy(count, state)[0]),
        run.unsettled(count) if last.span and stopped != "tolerance" else None,
        mdp.states[reference],
        to_fraction(length),
        None if mixtures is None else rules_of(mdp, mixtures),
    )
