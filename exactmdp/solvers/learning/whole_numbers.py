"""The last estimates of a one-step method, found in whole numbers.

Nearly all the time of exact updates goes into reducing fractions. Here an estimate is N/(unit·baseᵉ) for whole N and e,
where `base` clears the denominators of α, αγ and any probabilities, and `unit` those of the rewards and initial values.
An update is then a few products of a long number and a short one, and each estimate is reduced once, at the end.
The loop in updates.py gives the same numbers. It is run only if someone asks about the updates themselves.
"""

from collections.abc import Sequence
from math import lcm

from flint import fmpq, fmpz

from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.errors import ExactMDPError
from exactmdp.model.labels import Label
from exactmdp.solvers.learning.estimates import Slot
from exactmdp.solvers.learning.names import Q_METHODS, Key
from exactmdp.solvers.learning.plan import Plan, written_value
from exactmdp.solvers.learning.targets import terminal_value
from exactmdp.solvers.learning.updates import MAX_UPDATES

_LONGEST = 100_000  # bits of a denominator; from there on, the other loop's limit on size decides


def _suits(plan: Plan) -> bool:
    is_one_step = plan.method in ("td", *Q_METHODS) and plan.n == 1 and plan.lam is None
    is_plain = not (plan.features or plan.offline or plan.slip or plan.has("behaviour") or plan.has("episode"))
    is_rational = isinstance(plan.step_size, fmpq) and not plan.free.every
    return (
        is_one_step
        and is_plain
        and is_rational
        and plan.updates is None
        and sum(map(len, plan.episodes)) <= MAX_UPDATES
    )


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


def last_estimates(plan: Plan) -> dict[Slot, FieldElement] | None:
    """Return the table after all the updates; or None, if the plan needs the other loop or has a fault."""
    try:
        return _last_estimates(plan) if _suits(plan) else None
    except ExactMDPError:  # the other loop reports it, if an update really meets it
        return None


def _last_estimates(plan: Plan) -> dict[Slot, FieldElement] | None:
    is_sarsa, of_q, sense, tally = plan.method == "sarsa", plan.of_q, plan.sense, plan.log.tally
    if is_sarsa and any(
        last.next not in plan.ends and last.next_action is None for last in (episode[-1] for episode in plan.episodes)
    ):
        return None
    keys: list[Key] = [(s, *a) for s, actions in plan.names.actions.items() for a in (zip(actions) if of_q else [()])]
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

    deepest = _LONGEST // base.bit_length()
    for episode in plan.episodes:
        later = [*(step[1] for step in episode[1:]), episode[-1].next_action]
        for (state, action, following, reward, _), next_action in zip(episode, later, strict=True):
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
            if depth + 1 == len(powers):
                if depth > deepest:
                    return None
                powers.append(powers[-1] * base)
    return {key: fmpq(top, unit * powers[depth]) for key, top, depth in zip(keys, tops, depths, strict=False)}
