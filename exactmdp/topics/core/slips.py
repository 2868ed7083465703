"""The usual slips. Each is a small rule that says what a quantity would have come to, had the slip been made."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.statements import Quantity, Source
from exactmdp.claims.verdicts import Slip
from exactmdp.errors import ClaimError
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import find_state
from exactmdp.topics.core.oracle import Oracle

_Row = tuple[Any, Any, Any, Any, Any]
_REFERENCES = 30  # states that are tried as the zero of relative values


class Reading(NamedTuple):
    """A slip, and the values that it may give a quantity. With `moves`, it only puts right values in wrong places."""

    slip: Slip
    values: Callable[[Quantity], list[Value]]
    moves: bool = False


Rule = Callable[[Oracle, Source], Iterator[Reading]]
RULES: list[Rule] = []
"""The slips that only misread the right solution."""
SOLVING_RULES: list[Rule] = []
"""The slips under which the model is solved again."""


def rule(function: Rule) -> Rule:
    RULES.append(function)
    return function


def solving_rule(function: Rule) -> Rule:
    SOLVING_RULES.append(function)
    return function


def _in_model(name: str, text: str, oracle: Oracle, **changes: Any) -> Reading:
    """Solve a changed model."""
    other = oracle.variant(oracle.mdp.replace(**changes))
    return Reading(Slip(name, text), lambda quantity: [other.value(quantity)])


def _in_run(name: str, text: str, oracle: Oracle, change: Callable[[Source], Source]) -> Reading:
    """Run the solver in another way."""
    return Reading(Slip(name, text), lambda q: [oracle.value(q._replace(source=change(q.source)))])


def _plain(oracle: Oracle, quantity: Quantity) -> Value:
    """Return a value that can be computed with."""
    if isinstance(value := oracle.value(quantity), Cases):
        raise ClaimError("the value is given case by case.")
    return value


def _rewards(mdp: MDP, reward: Callable[[Any, Any, Any], Any]) -> list[_Row]:
    return [(s, a, t, p, scalar(reward(s, t, r))) for s, a, t, p, r in mdp.exact_transitions()]


def _reward_by(mdp: MDP, column: int) -> dict[Any, Any] | None:
    """Return the reward by the state in one column of the rows, if it depends on nothing else."""
    rewards: dict[Any, Any] = {}
    rows = mdp.exact_transitions()
    return rewards if all(rewards.setdefault(row[column], row[4]) == row[4] for row in rows) else None


def sweep_orders(mdp: MDP) -> dict[tuple[Any, ...], str]:
    """Return the orders in which people sweep in place, with a phrase for each."""
    states = mdp.nonterminal
    orders = {states: "", states[::-1]: " in reverse order"}
    numbers = {state: [*map(int, re.findall(r"[0-9]{1,9}", label_text(state)))] for state in states}
    if all(numbers.values()):
        orders.setdefault(tuple(sorted(states, key=numbers.__getitem__)), " in order of the coordinates")
        orders.setdefault(tuple(sorted(states, key=lambda s: numbers[s][::-1])), " in order of the last coordinate")
    return orders


@solving_rule
def in_place(oracle: Oracle, source: Source) -> Iterator[Reading]:
    if source.in_place:
        text = "the sweeps were synchronous, not in place"
        yield _in_run("synchronous", text, oracle, lambda s: s._replace(in_place=False, order=None))
    for order, phrase in sweep_orders(oracle.mdp).items() if source.family == "sweep" else ():
        text = f"the sweeps were made in place{phrase or ' in the order of the states' * source.in_place}"
        yield _in_run("in-place", text, oracle, partial(Source._replace, in_place=True, order=order))


@solving_rule
def off_by_one(oracle: Oracle, source: Source) -> Iterator[Reading]:
    if source.family == "sweep":
        more, fewer = (f"the sweep number is off by one, and one {word} was made" for word in ("more", "fewer"))
        yield _in_run("off-by-one", more, oracle, lambda s: s._replace(step=s.step + 1))
        earlier = _in_run("off-by-one", fewer, oracle, lambda s: s._replace(step=max(s.step - 1, 0)))
        yield earlier._replace(values=lambda q: earlier.values(q) if q.letter == "V" or q.source.step > 1 else [])


@solving_rule
def discount(oracle: Oracle, source: Source) -> Iterator[Reading]:
    mdp = oracle.mdp
    if source.family != "average" and mdp.exact_discount != 1:
        yield _in_model("discount-dropped", "γ was dropped", oracle, discount=1)
        rows = _rewards(mdp, lambda s, t, r: mdp.exact_discount * r)
        yield _in_model("first-reward-discounted", "γ was applied to the first reward too", oracle, transitions=rows)


@solving_rule
def reward_timing(oracle: Oracle, source: Source) -> Iterator[Reading]:
    mdp, ends = oracle.mdp, oracle.mdp.exact_terminal
    if (leaving := _reward_by(mdp, 0)) is not None:
        rows = _rewards(mdp, lambda s, t, r: ends[t] if t in ends else leaving[t])
        text = "rewards were paid on entering a state, not on leaving it"
        yield _in_model("reward-on-entering", text, oracle, transitions=rows, terminal=list(ends))
    if (entering := _reward_by(mdp, 2)) is not None:
        rows = _rewards(mdp, lambda s, t, r: entering.get(s, 0))
        terminal = {state: scalar(value + entering.get(state, 0)) for state, value in ends.items()}
        text = "rewards were paid on leaving a state, not on entering it"
        yield _in_model("reward-on-leaving", text, oracle, transitions=rows, terminal=terminal)


@solving_rule
def terminals_at_zero(oracle: Oracle, source: Source) -> Iterator[Reading]:
    ends = oracle.mdp.exact_terminal
    if any(ends.values()):
        yield _in_model("terminals-at-zero", "the terminal states were left at 0", oracle, terminal=list(ends))
    if any(ends.values()) and source.family == "sweep":
        zeros = tuple((state, Fraction()) for state in ends)
        text = "the terminal states started at 0, not at their values"
        yield _in_run("terminals-at-zero", text, oracle, lambda s: s._replace(initial=s.initial + zeros))


@solving_rule
def terminals_twice(oracle: Oracle, source: Source) -> Iterator[Reading]:
    mdp, ends = oracle.mdp, oracle.mdp.exact_terminal
    text = "a terminal reward was counted twice, on entering and as the state's value"
    if any(ends.values()):
        yield _in_model("terminal-twice", text, oracle, transitions=_rewards(mdp, lambda s, t, r: r + ends.get(t, 0)))
        instead = _rewards(mdp, lambda s, t, r: ends.get(t) or r)
        yield _in_model("terminal-twice", text, oracle, transitions=instead)
    elif paid := {t: r for _, _, t, _, r in mdp.exact_transitions() if t in ends and r}:
        yield _in_model("terminal-twice", text, oracle, terminal=ends | paid)


@solving_rule
def slip_ignored(oracle: Oracle, source: Source) -> Iterator[Reading]:
    mdp, text = oracle.mdp, "the slip was ignored, and each action went where it most likely goes"
    if mdp.grid and mdp.grid.slip:
        sure = replace(mdp.grid, slip=0).to_mdp(discount=mdp.exact_discount, objective=mdp.objective)
        other = oracle.variant(sure.subs({name: mdp.given[name] for name in sure.symbols if name in mdp.given}))
        if (sure.states, sure.structure.actions) == (mdp.states, mdp.structure.actions):
            yield Reading(Slip("slip-ignored", text), lambda quantity: [other.value(quantity)])
        return
    outcomes: dict[Any, list[_Row]] = {}
    for row in mdp.exact_transitions():
        outcomes.setdefault(row[:2], []).append(row)
    if all(isinstance(row[3], Fraction) for rows in outcomes.values() for row in rows):
        likeliest = [max(rows, key=lambda row: row[3]) for rows in outcomes.values()]
        if all(2 * row[3] > 1 for row in likeliest) and any(row[3] < 1 for row in likeliest):
            yield _in_model("slip-ignored", text, oracle, transitions=[(s, a, t, 1, r) for s, a, t, _, r in likeliest])


@solving_rule
def max_for_min(oracle: Oracle, source: Source) -> Iterator[Reading]:
    if source.policy is None:
        objective = oracle.mdp.objective
        other = "min" if objective == "max" else "max"
        yield _in_model("max-for-min", f"{other} was taken in place of {objective}", oracle, objective=other)


@rule
def flipped_sign(oracle: Oracle, source: Source) -> Iterator[Reading]:
    yield Reading(Slip("sign", "the sign is flipped"), lambda quantity: [-_plain(oracle, quantity)])


@rule
def q_for_v(oracle: Oracle, source: Source) -> Iterator[Reading]:
    def q_values(q: Quantity) -> list[Value]:
        state = q.state or 0
        has_row = q.letter == "V" and (q.source.step or q.source.family == "limit")
        return oracle.q_row(q.source, state) if has_row and state < len(oracle.mdp.nonterminal) else [oracle.value(q)]

    if source.family != "average":
        yield Reading(Slip("q-for-v", "the Q-value of an action was given for V"), q_values)
        text = "the state's value V was given for Q"
        yield Reading(Slip("v-for-q", text), lambda q: [oracle.value(q._replace(letter="V", action=None))])


@rule
def reward_left_out(oracle: Oracle, source: Source) -> Iterator[Reading]:
    def values(q: Quantity) -> list[Value]:
        actions, value = oracle.mdp.structure.rows[q.state or 0 :][:1], _plain(oracle, q)
        if not actions or (q.action is None and len(actions[0]) > 1) or isinstance(value, float):
            return [value]
        return [to_value(value - sum(to_value(p) * to_value(r) for _, p, r in actions[0][q.action or 0]))]

    if source.family != "average":
        yield Reading(Slip("reward-left-out", "the reward of the first step was left out"), values)


@solving_rule
def optimum_for_policy(oracle: Oracle, source: Source) -> Iterator[Reading]:
    if source.policy and not oracle.mdp.symbols:
        text = "the best action was taken in place of the policy's"
        yield _in_run("optimum-for-policy", text, oracle, lambda s: s._replace(policy=None))


@rule
def relative_values(oracle: Oracle, source: Source) -> Iterator[Reading]:
    def shifted(reference: int, quantity: Quantity) -> list[Value]:
        shift = oracle.value(Quantity("bias", source, reference)) if quantity.letter == "bias" else 0
        return [to_value(oracle.value(quantity) - shift)]

    states = list(enumerate(oracle.mdp.nonterminal)) if source.family == "average" else []
    for position, state in dict(states[:_REFERENCES] + states[-1:]).items():
        text = f"these are relative values, with 0 in {label_text(state)} instead of a long-run mean of 0"
        yield Reading(Slip("relative-values", text), partial(shifted, position))


def _moved(name: str, text: str, oracle: Oracle, other: dict[Any, Any]) -> Reading:
    """Give each state the value of another."""
    mdp = oracle.mdp

    def values(quantity: Quantity) -> list[Value]:
        label = other.get(mdp.states[quantity.state or 0])
        state = None if label is None else find_state(mdp, label)
        if state is None or quantity.action is None:
            return [] if state is None else [oracle.value(quantity._replace(state=state))]
        action = mdp.action_index(state, mdp.structure.actions[quantity.state or 0][quantity.action])
        return [oracle.value(quantity._replace(state=state, action=action))]

    return Reading(Slip(name, text), values, moves=True)


@rule
def grid_turned(oracle: Oracle, source: Source) -> Iterator[Reading]:
    mdp = oracle.mdp
    pairs = {state: re.fullmatch(r"\((-?\d{1,9}), ?(-?\d{1,9})\)", label_text(state)) for state in mdp.states}
    places = {state: (int(pair[1]), int(pair[2])) for state, pair in pairs.items() if pair}
    if not places and not mdp.grid:
        return
    cells = mdp.grid.cells if mdp.grid else ()

    def drawn(rows: Any) -> dict[Any, Any]:
        return {
            cell: other
            for row, others in zip(cells, rows, strict=False)
            for cell, other in zip(row, others, strict=False)
        }

    swapped = {state: f"({y},{x})" for state, (x, y) in places.items()}
    yield _moved("transposed", "the grid was read transposed", oracle, drawn(zip(*cells, strict=True)))
    yield _moved("transposed", "the grid was read transposed, with the two coordinates swapped", oracle, swapped)
    yield _moved("upside-down", "the grid was read upside down", oracle, drawn(cells[::-1]))
    yield _moved("mirrored", "the grid was read from right to left", oracle, drawn(row[::-1] for row in cells))
    first = min((min(place) for place in places.values()), default=None)
    if first in (0, 1):
        step = 2 * first - 1
        shifted = {state: f"({x + step},{y + step})" for state, (x, y) in places.items()}
        yield _moved(
            "coordinates-shifted", f"the cells were counted from {1 - first}, not from {first}", oracle, shifted
        )
