"""The slips that any topic may list: those that change the model, and those that misread a figure of any kind."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.values import Value
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, Read, changing_the_model, misreading, solving_again

_COORDINATES = re.compile(r"\((-?\d{1,9}), ?(-?\d{1,9})\)")
_ZERO, _ONE = Fraction(0), Fraction(1)


def _reward_by(mdp: MDP, of_next_state: bool) -> dict[Label, Scalar] | None:
    """Return the reward by the state that is left, or by the next one, if it depends on nothing else."""
    rewards: dict[Label, Scalar] = {}
    paid = ((t if of_next_state else s, r) for s, _, t, _, r in mdp.exact_transitions())
    return rewards if all(rewards.setdefault(state, r) == r for state, r in paid) else None


@changing_the_model
def discount(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if mdp.exact_discount != 1:
        yield Attempt("discount-dropped", "γ was dropped", model=mdp.paying(discount=_ONE))
        model = mdp.paying(lambda s, t, r: scalar(mdp.exact_discount * r))
        yield Attempt("first-reward-discounted", "γ was applied to the first reward too", model=model)


@changing_the_model
def reward_timing(mdp: MDP, run: Run) -> Iterator[Attempt]:
    ends = mdp.exact_terminal
    if (leaving := _reward_by(mdp, of_next_state=False)) is not None:
        model = mdp.paying(lambda s, t, r: ends[t] if t in ends else leaving[t], dict.fromkeys(ends, _ZERO))
        text = "rewards were paid on entering a state, not on leaving it"
        yield Attempt("reward-on-entering", text, model=model)
    if (entering := _reward_by(mdp, of_next_state=True)) is not None:
        terminal = {state: scalar(value + entering.get(state, 0)) for state, value in ends.items()}
        text = "rewards were paid on leaving a state, not on entering it"
        yield Attempt("reward-on-leaving", text, model=mdp.paying(lambda s, t, r: entering.get(s, _ZERO), terminal))


@changing_the_model
def terminals_at_zero(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if any(mdp.exact_terminal.values()):
        model = mdp.paying(terminal=dict.fromkeys(mdp.exact_terminal, _ZERO))
        yield Attempt("terminals-at-zero", "the terminal states were left at 0", model=model)


@changing_the_model
def terminals_twice(mdp: MDP, run: Run) -> Iterator[Attempt]:
    ends = mdp.exact_terminal
    text = "a terminal reward was counted twice, on entering and as the state's value"
    if any(ends.values()):
        added = mdp.paying(lambda s, t, r: scalar(r + ends[t]) if t in ends else r)
        instead = mdp.paying(lambda s, t, r: ends.get(t) or r)
        for model in added, instead:
            yield Attempt("terminal-twice", text, model=model)
    elif paid := {t: r for _, _, t, _, r in mdp.exact_transitions() if t in ends and r}:
        yield Attempt("terminal-twice", text, model=mdp.paying(terminal=paid))


@changing_the_model
def slip_ignored(mdp: MDP, run: Run) -> Iterator[Attempt]:
    text = "the slip was ignored, and each action went where it most likely goes"
    if mdp.grid and mdp.grid.slip:
        sure = replace(mdp.grid, slip=Fraction()).to_mdp(discount=mdp.exact_discount, objective=mdp.objective)
        sure = sure.subs({name: mdp.given[name] for name in sure.symbols if name in mdp.given})
        if (sure.states, sure.structure.actions) == (mdp.states, mdp.structure.actions):
            yield Attempt("slip-ignored", text, model=sure)
        return
    rows = [(s, a, t, p, r) for s, a, t, p, r in mdp.exact_transitions() if isinstance(p, Fraction)]
    likeliest = [(s, a, t, _ONE, r) for s, a, t, p, r in rows if 2 * p.numerator > p.denominator]
    is_sure = all(p in (0, 1) for _, _, _, p, _ in rows)
    if not mdp.symbolic_probabilities() and not is_sure and len(likeliest) == sum(map(len, mdp.structure.actions)):
        yield Attempt("slip-ignored", text, model=mdp.replace(transitions=likeliest))


@solving_again
def max_for_min(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if run.policy is None:
        other: Literal["max", "min"] = "min" if mdp.objective == "max" else "max"
        text = f"{other} was taken in place of {mdp.objective}"
        yield Attempt("max-for-min", text, model=mdp.paying(objective=other))


@misreading
def flipped_sign(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(entry: Entry, read: Read) -> list[Value]:
        return [] if isinstance(value := read(entry), Cases) else [-value]

    yield Attempt("sign", "the sign is flipped", figures)


def _moved(name: str, text: str, mdp: MDP, source: Mapping[Label, Label], detail: str = "") -> Attempt:
    """Give each state the figure of its `source`."""

    def figures(entry: Entry, read: Read) -> list[Value]:
        if not entry.labels or (other := source.get(entry.labels[0])) is None:
            return []
        return [read(entry._replace(labels=(mdp.states[mdp.index(other)], *entry.labels[1:])))]

    return Attempt(name, text, figures, detail=detail, moves=True)


@misreading
def grid_turned(mdp: MDP, run: Run) -> Iterator[Attempt]:
    pairs = {state: _COORDINATES.fullmatch(label_text(state)) for state in mdp.states}
    places = {state: (int(pair[1]), int(pair[2])) for state, pair in pairs.items() if pair}
    if not places and not mdp.grid:
        return
    cells = mdp.grid.cells if mdp.grid else ()

    def drawn(rows: Iterable[Sequence[Label]]) -> dict[Label, Label]:
        """Pair each cell of the grid with the one that stands in its place in other rows."""
        return {
            cell: other
            for row, others in zip(cells, rows, strict=False)
            for cell, other in zip(row, others, strict=False)
        }

    swapped = {state: f"({y},{x})" for state, (x, y) in places.items()}
    yield _moved("transposed", "the grid was read transposed", mdp, drawn(zip(*cells, strict=True)))
    yield _moved("transposed", "the grid was read transposed", mdp, swapped, ", with the two coordinates swapped")
    yield _moved("upside-down", "the grid was read upside down", mdp, drawn(cells[::-1]))
    yield _moved("mirrored", "the grid was read from right to left", mdp, drawn(row[::-1] for row in cells))
    first = min((min(place) for place in places.values()), default=None)
    if first in (0, 1):
        step = 2 * first - 1
        shifted = {state: f"({x + step},{y + step})" for state, (x, y) in places.items()}
        yield _moved("coordinates-shifted", f"the cells were counted from {1 - first}, not from {first}", mdp, shifted)


MISREADINGS = (flipped_sign, grid_turned)
UNDISCOUNTED_SLIPS = (reward_timing, terminals_at_zero, terminals_twice, slip_ignored, max_for_min)
MODEL_SLIPS = (discount, *UNDISCOUNTED_SLIPS)
