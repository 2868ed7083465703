"""One-step updates of a table, made in whole numbers.

Nearly all the time of exact updates goes into reducing fractions. Here an estimate is N/(unit·baseᵉ) for whole N and e,
where `base` clears the denominators of α, αγ and any probabilities, and `unit` those of the rewards and initial values.
An update is then a few products of a long number and a short one, and an estimate is reduced only when it is read.
When an update is read, its target comes from targets.py, as every method's does, and must give the same estimate.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, islice
from math import lcm
from typing import TypeAlias

from flint import fmpq, fmpz

from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.errors import ExactMDPError
from exactmdp.model.labels import Label
from exactmdp.solvers.learning.estimates import Budget, Estimates, Slot
from exactmdp.solvers.learning.names import Q_METHODS, Key
from exactmdp.solvers.learning.plan import Plan, written_value
from exactmdp.solvers.learning.targets import n_step_targets, terminal_value
from exactmdp.solvers.learning.tracks import Track
from exactmdp.solvers.learning.updates import MAX_UPDATES, Change, Update, moved
from exactmdp.solvers.results.mappings import Steps

_PLAIN = {"method", "step_size", "initial", "policy", "epsilon", "q", "episode", "updates"}

_History: TypeAlias = dict[Slot, list[tuple[int, fmpz, int]]]
"""For each key, the number of every update that changed it, with the new N and e. The start is update 0."""


class _EstimatesAfter(Estimates):
    """The estimates as they stood after some updates of a track."""

    def __init__(self, track: Track, number: int) -> None:
        super().__init__(track.plan)
        self._track, self._number = track, number

    def value(self, key: Key, now: bool = False) -> FieldElement:
        value = self._track.held(key, self._number)
        assert value is not None
        return value


class _WholeTrack(Track):
    """A track whose fractions and updates are made only when they are read."""

    def __init__(self, plan: Plan, count: int, history: _History, denominator: Callable[[int], fmpz]) -> None:
        super().__init__(plan, Steps(count, self._update))
        self._wholes, self._starts = history, [0, *accumulate(map(len, plan.episodes))]
        self._reduced = cache(lambda top, depth: fmpq(top, denominator(depth)))

    def held(self, slot: Slot, after: int) -> FieldElement:
        changes = self._wholes[slot]
        _, top, depth = changes[bisect_right(changes, after, key=lambda change: change[0]) - 1]
        return self._reduced(top, depth)

    def _update(self, before: int) -> Update:
        plan, episode = self.plan, bisect_right(self._starts, before) - 1
        time = before - self._starts[episode]
        steps = plan.episodes[episode][time : time + 2]  # Sarsa looks at the second
        target = next(n_step_targets(plan, _EstimatesAfter(self, before), RATIONAL, steps))
        key, size = plan.key(steps[0]), plan.step_size_at(1)
        old, new = self.held(key, before), self.held(key, before + 1)
        assert new == moved(old, target.value, size)
        return Update(episode, key, target._replace(time=time, until=time + 1), old, size, [Change(key, new)])


def whole_track(plan: Plan) -> Track | None:
    """Make the updates of a plan; or return None if it needs the general loop, which also reports any fault."""
    steps = sum(map(len, plan.episodes))
    count = steps if plan.updates is None else plan.updates
    is_plain = plan.log.settings.keys() <= _PLAIN and not (plan.slip or plan.believed)
    is_rational = isinstance(plan.step_size, fmpq) and not plan.free.every
    if not (plan.method in ("td", *Q_METHODS) and is_plain and is_rational and 0 < count <= min(steps, MAX_UPDATES)):
        return None
    try:
        return _run_in_whole_numbers(plan, count)
    except ExactMDPError:
        return None


def _shares(plan: Plan, state: Label) -> tuple[FieldElement, Sequence[FieldElement]]:
    """Return what the best Q-value counts for in the estimate of a next state, and what each action's does."""
    actions = plan.names.actions[state]
    if plan.method != "expected-sarsa":
        return fmpq(1), ()
    if plan.epsilon is None:
        return fmpq(), [plan.rule("policy", state).get(action, fmpq()) for action in actions]
    return 1 - plan.epsilon, [plan.epsilon / len(actions)] * len(actions)


def _denominator(numbers: Sequence[FieldElement]) -> int:
    return lcm(*(int(number.denominator) for number in numbers if isinstance(number, fmpq)))


def _whole(number: FieldElement) -> fmpz:
    assert isinstance(number, fmpq)
    return number.numerator


def _run_in_whole_numbers(plan: Plan, count: int) -> Track | None:
    is_sarsa, sense, tally = plan.method == "sarsa", plan.sense, plan.log.tally
    if is_sarsa and any(
        last.next not in plan.ends and last.next_action is None for last in (episode[-1] for episode in plan.episodes)
    ):
        return None
    keys = plan.every_key()
    ends = {state: terminal_value(plan, state) for state in tally.entered if state in plan.ends}
    first = [*(written_value(plan, key) for key in keys), *ends.values()]
    shares = {state: _shares(plan, state) for state in tally.entered if state not in ends}
    size = plan.step_size_at(1)
    reach = size * plan.discount
    base = _denominator([size, reach, *(reach * share for best, each in shares.values() for share in (best, *each))])
    rewards = plan.rewards
    unit = _denominator([*first, *rewards.values()])
    kept = _whole((1 - size) * base)
    paid = {identity: _whole(size * base * reward * unit) for identity, reward in rewards.items()}
    tops, depths, powers = [_whole(value * unit) for value in first], [0] * len(first), [fmpz(1)]

    # For each next state: the factor of its best slot, the slots among which that is, and the factors of all its slots.
    slots: dict[Label, dict[Label, int]] = {}
    for slot, key in enumerate(keys):
        slots.setdefault(key[0], {}).update(dict.fromkeys(key[1:] or tally.taken.get(key[0]) or [None], slot))
    ahead: dict[Label, tuple[fmpz, int, Sequence[int], Sequence[tuple[fmpz, int]]]]
    ahead = {state: (_whole(reach * base), len(keys) + k, (), ()) for k, state in enumerate(ends)}
    for state, (best, each) in shares.items():
        row = list(dict.fromkeys(slots[state].values()))
        parts = [(_whole(reach * base * share), slot) for share, slot in zip(each, row, strict=False) if share]
        ahead[state] = _whole(reach * base * best), row[0], () if is_sarsa or not best else row[1:], parts

    history = [[(0, top, 0)] for top in tops]
    deepest = Budget().bits // (count * base.bit_length())  # past it, the general loop's limit decides
    number = 0
    for episode in plan.episodes:
        later = [*(step[1] for step in episode[1:]), episode[-1].next_action]
        for (state, action, following, reward, _), next_action in zip(
            islice(episode, count - number), later, strict=False
        ):
            slot = slots[state][action]
            factor, chosen, rivals, means = ahead[following]
            if is_sarsa and following not in ends:
                chosen = slots[following][next_action]
            for rival in rivals:
                gap = depths[rival] - depths[chosen]
                new, old = (
                    (tops[rival], tops[chosen] * powers[gap]) if gap > 0 else (tops[rival] * powers[-gap], tops[chosen])
                )
                if new > old if sense > 0 else new < old:
                    chosen = rival
            own, other = depths[slot], depths[chosen]
            depth = own if own > other else other
            for _, each_slot in means:
                depth = max(depth, depths[each_slot])
            top = kept * powers[depth - own] * tops[slot] + factor * powers[depth - other] * tops[chosen]
            for share, each_slot in means:
                top += share * powers[depth - depths[each_slot]] * tops[each_slot]
            tops[slot], depths[slot] = top + paid[id(reward)] * powers[depth], depth + 1
            number += 1
            history[slot].append((number, tops[slot], depth + 1))
            if depth + 1 == len(powers):
                if depth > deepest:
                    return None
                powers.append(powers[-1] * base)
    return _WholeTrack(plan, count, dict(zip(keys, history, strict=False)), lambda depth: unit * powers[depth])
