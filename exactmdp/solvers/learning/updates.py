"""The one loop of updates: estimate ← estimate + α·(target - estimate), in the order of the log."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.order import Order
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.errors import LimitError, SolverError
from exactmdp.memory import collector_paused
from exactmdp.solvers.learning.estimates import Budget, Estimates, Slot, gradient
from exactmdp.solvers.learning.log import Episodes, EpisodeStep
from exactmdp.solvers.learning.names import Key
from exactmdp.solvers.learning.plan import MONTE_CARLO, Plan
from exactmdp.solvers.learning.targets import Target, lambda_returns, n_step_targets, unclear_terminal, whole_returns

MAX_UPDATES = 1_000_000


class Change(NamedTuple):
    """A slot's new number. With features or traces, it moved by the `factor` times α times the error."""

    slot: Slot
    value: FieldElement | None  # None for a weighted mean whose weights are all 0
    factor: FieldElement = fmpq(1)


class Update(NamedTuple):
    """One update. In a mean there is no `step_size`, and `old` is None before the first return."""

    episode: int  # counted from 0
    key: Key
    target: Target
    old: FieldElement | None
    step_size: FieldElement | None
    changes: Sequence[Change]


def aim(plan: Plan, target: Target) -> FieldElement:
    """Return what an estimate moves towards. Ordinary importance sampling scales the return by its ratio."""
    is_scaled = plan.method in MONTE_CARLO and not plan.weighted
    return target.ratio * target.value if is_scaled and target.ratio is not None else target.value


def moved(old: FieldElement, target: FieldElement, share: FieldElement) -> FieldElement:
    """Return old + share·(target - old). In this form two long fractions are added only once."""
    return (1 - share) * old + share * target


def _means(plan: Plan) -> Iterator[Update]:
    """Keep the mean of the returns of each key, or their mean weighted by the importance ratios."""
    sums: dict[Key, tuple[FieldElement, FieldElement, FieldElement | None]] = {}
    for number, episode in enumerate(plan.episodes):
        for target in whole_returns(plan, episode):
            key = plan.key(episode[target.time])
            total, count, old = sums.get(key) or (fmpq(), fmpq(), None)
            total += target.value if target.ratio is None else target.ratio * target.value
            count += target.ratio if plan.weighted and target.ratio is not None else 1
            mean = total if plan.slip == "not-divided" else total / count if count else None
            sums[key] = total, count, mean
            yield Update(number, key, target, old, None, (Change(key, mean),))


def _targets(plan: Plan, estimates: Estimates, order: Order, episode: Sequence[EpisodeStep]) -> Iterable[Target]:
    if plan.method in MONTE_CARLO:
        return whole_returns(plan, episode)
    return (lambda_returns if plan.method == "lambda-return" else n_step_targets)(plan, estimates, order, episode)


def _with_visit(plan: Plan, traces: dict[Slot, FieldElement], key: Key) -> dict[Slot, FieldElement]:
    """Return the traces after one more step: all fade by γλ, and those of the visited key rise."""
    fading = plan.discount * plan.lam if plan.lam and plan.has_traces else 0
    traces = {slot: fading * trace for slot, trace in traces.items()} if fading else {}
    for slot, x in gradient(plan, key):
        traces[slot] = x if plan.traces == "replacing" else traces.get(slot, 0) + x
    return traces


def _stepped(plan: Plan, order: Order) -> Iterator[Update]:
    """Move the estimates by a step size. Without λ, the traces are just the gradient of the visited key's estimate."""
    estimates = Estimates(plan, frozen=plan.offline or plan.slip in ("stale", "never-refreshed"))
    is_plain = not (plan.features or plan.offline or plan.has_traces)
    is_corrected = plan.method not in MONTE_CARLO
    beliefs = (plan.believed.get(update) for update in range(1, MAX_UPDATES + 2))
    for number, episode in enumerate(plan.episodes):
        traces: dict[Slot, FieldElement] = {}
        for target in _targets(plan, estimates, order, episode):
            key = plan.key(episode[target.time])
            estimates.visits[key] += 1
            old, step_size = estimates.value(key, now=not plan.offline), plan.step_size_at(estimates.visits[key])
            ratio = target.ratio if is_corrected and target.ratio is not None else 1
            if believed := next(beliefs):
                value = old + believed["error"] if "error" in believed else believed.get("target", target.value)
                target = target._replace(value=value)
            if is_plain:
                changes = [Change(key, moved(old, aim(plan, target), step_size * ratio))]
            else:
                error, traces, changes = ratio * (aim(plan, target) - old), _with_visit(plan, traces, key), []
                for slot, trace in traces.items():
                    size = step_size if plan.features else plan.step_size_at(estimates.visits[slot])
                    changes.append(Change(slot, estimates.held(slot) + size * trace * error, trace))
            if believed:
                changes += [Change(slot, x) for slot, x in believed.items() if not isinstance(slot, str)]
            for slot, new, _ in changes:
                assert new is not None
                estimates.slots[slot] = new
            yield Update(number, key, target, old, step_size, changes)
        if plan.slip != "never-refreshed":
            estimates.refresh()


def ask_where_episodes_end(log: Episodes) -> None:
    """Refuse to go on, if the log leaves that open."""
    if log.unclear_end:
        raise SolverError(
            "does an episode end before this step? The answer depends on it. Put a line such as 'Episode 2' before "
            "each episode, number them in a column 'episode', or give a list for each.",
            log.unclear_end,
        )


def check_ends(plan: Plan) -> None:
    """Ask where episodes end and which are finished, if the log leaves that open and the method depends on it."""
    log = plan.log
    if plan.method in MONTE_CARLO or plan.n > 1 or plan.lam or plan.offline or plan.has("episode"):
        ask_where_episodes_end(log)
    last_steps = [episode[-1] for episode in plan.episodes if episode[-1].next in plan.ends]
    ends = {step.next for step in last_steps}
    # One state in which all the finished episodes end is terminal, unless an action is chosen there.
    if plan.method in MONTE_CARLO and (len(ends) > 1 or any(step.next_action is not None for step in last_steps)):
        for state in (state for state in log.terminal if state in ends & log.guessed):
            raise unclear_terminal(state, "the episodes that end there give returns")


@collector_paused()
def run_updates(plan: Plan, order: Order) -> list[Update]:
    """Make all the updates of a plan."""
    updates: list[Update] = []
    budget = Budget()
    for update in islice(_means(plan) if plan.is_mean else _stepped(plan, order), plan.updates):
        updates.append(update)
        if len(updates) > MAX_UPDATES:
            raise LimitError(f"there are over {MAX_UPDATES:,} updates, which is the limit. Stop sooner with --updates.")
        for change in update.changes:
            if change.value is not None:
                budget.spend(change.value, len(updates))
    if plan.updates is not None and len(updates) < plan.updates:
        raise SolverError(f"there is no update {plan.updates}: the last is {len(updates)}.")
    return updates
