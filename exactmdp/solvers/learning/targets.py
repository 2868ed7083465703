"""What each method moves an estimate towards: a return, perhaps cut short and completed by an estimate."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.order import Order
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.errors import SolverError, quoted
from exactmdp.model.labels import Label
from exactmdp.model.states import OTHERS
from exactmdp.solvers.learning.estimates import Budget, Estimates
from exactmdp.solvers.learning.log import EpisodeStep
from exactmdp.solvers.learning.plan import MONTE_CARLO, Plan, written_row


class Ahead(NamedTuple):
    """The estimate of what follows a state. For Q it is made from `row`, which has some actions' Q-values."""

    value: FieldElement
    row: tuple[tuple[Label, FieldElement], ...] = ()


class Target(NamedTuple):
    """The target for the step at `time`: the rewards of the steps before `until`, and then what is `ahead`."""

    time: int
    until: int
    ahead: Ahead
    value: FieldElement
    ratio: FieldElement | None = None  # of importance sampling
    later: FieldElement | None = None  # the λ-return from the next step


def terminal_value(plan: Plan, state: Label) -> FieldElement:
    """Return what a terminal state is worth. One that is only a guess must not make a difference."""
    if plan.slip == "terminal-row":
        row = written_row(plan, state)
        return row[Order().best(row)[0]] if all(isinstance(x, fmpq) for x in row) else row[0]
    if state in plan.log.guessed and plan.discount and plan.method not in MONTE_CARLO:
        if any(any(row) for key, row in plan.features.items() if key[0] in (state, OTHERS)):
            raise unclear_terminal(state, "it is worth 0 and not what its features give")
        if any(written_row(plan, state)):
            raise unclear_terminal(state, "it is worth 0 and not its initial value")
    return plan.ends[state]


def unclear_terminal(state: Label, effect: str) -> SolverError:
    return SolverError(
        f"is {quoted(state)} terminal? Nothing leaves it, and if it is, {effect}. "
        f"Name the terminal states, as with --terminal or terminal=[…]; or give 'none' or [] if there are none."
    )


def look_ahead(plan: Plan, estimates: Estimates, order: Order, episode: Sequence[EpisodeStep], until: int) -> Ahead:
    """Estimate what follows the first `until` steps of an episode."""
    last = episode[until - 1]
    state, method = last.next, plan.method
    if state in plan.ends:
        return Ahead(terminal_value(plan, state))
    if not plan.of_q:
        return Ahead(estimates.value((state,)))
    taken = episode[until].action if until < len(episode) else last.next_action
    actions = (taken,) if method == "sarsa" and taken is not None else plan.names.actions[state]
    values = [estimates.value((state, action)) for action in actions]
    row = tuple(zip(actions, values, strict=True))
    if method == "sarsa":
        if any(value != values[0] for value in values[1:]):
            raise SolverError(
                f"an episode stops in {quoted(state)}, and Sarsa needs the action that came next. "
                "Write it after that state, or declare the state terminal."
            )
        return Ahead(values[0], row)
    if method == "expected-sarsa" and plan.epsilon is None:
        rule = plan.rule("policy", state)
        return Ahead(sum((rule.get(action, fmpq()) * value for action, value in row), start=values[0] * 0), row)
    best = values[order.best(values if plan.sense > 0 else [-value for value in values])[0]]
    if method == "q-learning":
        return Ahead(best, row)
    assert plan.epsilon is not None
    return Ahead((1 - plan.epsilon) * best + plan.epsilon * sum(values[1:], values[0]) / len(values), row)


def n_step_targets(plan: Plan, estimates: Estimates, order: Order, episode: Sequence[EpisodeStep]) -> Iterator[Target]:
    """Yield r + γ·V(s′), or the n-step return, for each step. Each reads the estimates as they stand by then."""
    times = range(len(episode))
    for time in reversed(times) if plan.slip == "backwards" else times:
        until = min(time + plan.n, len(episode))
        ahead = look_ahead(plan, estimates, order, episode, until)
        value = ahead.value
        for step in reversed(episode[time:until]):
            value = plan.reward(step) + plan.discount * value
        ratio = prod(map(plan.ratio, episode[time:until]), start=fmpq(1)) if plan.has("behaviour") else None
        yield Target(time, until, ahead, value, ratio)


def lambda_returns(plan: Plan, estimates: Estimates, order: Order, episode: Sequence[EpisodeStep]) -> list[Target]:
    """Return Gₜ = r + γ·((1 - λ)·V(s′) + λ·Gₜ₊₁) for each step, from the estimates at the start of the episode."""
    assert plan.lam is not None
    targets: list[Target] = []
    budget = Budget()
    for time in reversed(range(len(episode))):
        ahead = look_ahead(plan, estimates, order, episode, time + 1)
        later = (1 - plan.lam) * ahead.value + plan.lam * targets[-1].value if targets else ahead.value
        value = plan.reward(episode[time]) + plan.discount * later
        targets.append(Target(time, time + 1, ahead, value, later=targets[-1].value if targets else None))
        budget.spend(later, time + 1)
    return targets if plan.slip == "backwards" else targets[::-1]


def whole_returns(plan: Plan, episode: Sequence[EpisodeStep]) -> list[Target]:
    """Return the whole return from each visit that counts. An unfinished episode has none."""
    if episode[-1].next not in plan.ends:
        return []
    ahead = Ahead(terminal_value(plan, episode[-1].next))
    first = {plan.key(episode[time]): time for time in reversed(range(len(episode)))}
    value, is_off_policy, budget = ahead.value, plan.has("behaviour"), Budget()
    ratio: FieldElement = fmpq(1)
    targets = []
    for time in reversed(range(len(episode))):
        step, later = episode[time], ratio
        value = plan.reward(step) + plan.discount * value
        budget.spend(value, time + 1)
        if is_off_policy:
            ratio = later * plan.ratio(step)
        if plan.method == "every-visit" or first[plan.key(step)] == time:
            # For Q the first action is given, so its probability plays no part.
            weight = (later if plan.of_q else ratio) if is_off_policy else None
            targets.append(Target(time, len(episode), ahead, value, weight))
    return targets if plan.slip == "backwards" else targets[::-1]
