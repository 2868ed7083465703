"""Tables that flag the transitions that end an episode, as Gymnasium's do."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Unpack

from exactmdp.arithmetic.scalars import NumberLike, scalar
from exactmdp.errors import ModelError
from exactmdp.model.builders import Row
from exactmdp.model.frozen import by_label
from exactmdp.model.graph import reachable
from exactmdp.model.grid import DONE
from exactmdp.model.inputs import ByLabel, Item, ModelOptions
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import given_terminals, unused_label

_CHANGING_WRAPPERS = {"RewardWrapper", "NormalizeReward", "ActionWrapper"}


def end_at_flags(
    rows: Sequence[Row], flags: Sequence[bool], starts: Iterable[Label], declared: Mapping[Label, NumberLike]
) -> tuple[dict[int, Row], dict[Label, NumberLike]]:
    """Return the rows that count, by position, and terminal states such that nothing follows a flagged row.

    The state that a flagged row names becomes terminal if it is `declared` so, is reached only by ending, or has
    nothing but unpaid loops. Any other may also be reached in mid-episode, so it keeps its actions, and the row goes
    to an added terminal.
    """
    named = dict.fromkeys(row[2] for row, flag in zip(rows, flags, strict=True) if flag)
    ends = _reached_only_by_ending(rows, flags, starts) | (named.keys() & declared.keys())
    kept = {n: row for n, row in enumerate(rows) if row[0] not in ends}  # nobody ever makes the moves of the others
    named = dict.fromkeys(row[2] for n, row in kept.items() if flags[n])
    active = {s for s, _, target, _, reward in kept.values() if s in named and (target != s or scalar(reward))}
    idle = (s for s in chain((row[0] for row in kept.values()), named) if s in named and s not in active)
    terminal: dict[Label, NumberLike] = dict.fromkeys(chain((row[0] for row in rows if row[0] in ends), idle), 0)
    if active:
        done = unused_label(DONE, {*declared, *(row[0] for row in rows), *(row[2] for row in rows)})
        kept = {n: (s, a, done if flags[n] and t in active else t, p, r) for n, (s, a, t, p, r) in kept.items()}
        terminal[done] = 0
    return kept, {**terminal, **declared}


def _reached_only_by_ending(rows: Sequence[Row], flags: Sequence[bool], starts: Iterable[Label]) -> set[Label]:
    """Return the states in which an episode from one of the `starts` can end, but can never act."""
    going_on: dict[Label, list[Label]] = {row[0]: [] for row in rows}
    for (state, _, target, _, _), flag in zip(rows, flags, strict=True):
        going_on[state] += [] if flag else [target]
    written = set(map(label_text, starts))
    acting = set(reachable([s for s in going_on if label_text(s) in written], lambda s: going_on.get(s, ())))
    return {row[2] for row, flag in zip(rows, flags, strict=True) if flag and row[0] in acting} - acting


def _starts(start: object) -> list[Label]:
    """Return the states that a start, which is a state or a distribution, may give."""
    if isinstance(start, Mapping):
        return [state for state, share in start.items() if share != 0]
    return [] if start is None else [start]


def _check_wrappers(env: object) -> None:
    """Refuse a wrapper that changes rewards or actions, since the table P knows nothing of it."""
    while hasattr(env, "env"):
        if {kind.__name__ for kind in type(env).__mro__} & _CHANGING_WRAPPERS:
            raise ModelError(
                f"the table P leaves out what the wrapper {type(env).__name__} does. "
                "To read the environment without it, pass env.unwrapped."
            )
        env = env.env


def _entries(table: ByLabel[Item] | Iterable[Item]) -> Iterable[tuple[Label, Item]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _plain(label: Label) -> Label:
    """Return a NumPy integer as an int."""
    return label.item() if hasattr(label, "item") else label


def from_gymnasium(env: object, **arguments: Unpack[ModelOptions]) -> MDP:
    """Read an environment with a table ``P[s][a] = [(probability, next, reward, terminated), ...]``, or the table.

    States and actions keep their numbers. A state that is reached from the start only by ending is terminal. Time
    limits play no part. `arguments` are those of `MDP`; a `terminal` among them adds to the table's own.

    >>> from_gymnasium({0: {0: [(0.5, 0, 0, False), (0.5, 1, 1, True)]}, 1: {0: [(1.0, 1, 0, True)]}}).terminal
    {1: Fraction(0, 1)}
    """
    inner = getattr(env, "unwrapped", env)
    table = inner if isinstance(inner, Mapping | list | tuple) else getattr(inner, "P", None)
    if table is None:
        raise ModelError("the environment has no table P of transitions, as FrozenLake, CliffWalking and Taxi have.")
    if getattr(inner, "fickle_passenger", False):
        raise ModelError("the table P of this environment leaves out what a fickle passenger does.")
    _check_wrappers(env)
    shares = getattr(inner, "initial_state_distrib", getattr(inner, "isd", None))  # the second is Gym's name
    start = None if shares is None else {state: share for state, share in _entries(shares) if share}
    declared = {s: 0 if value is None else value for s, value in given_terminals(arguments.get("terminal")).items()}
    rows: list[Row] = []
    flags = []
    try:
        for state, actions in _entries(table):
            for action, outcomes in _entries(actions):
                for probability, target, reward, terminated in outcomes:
                    if probability != 0:
                        rows.append((_plain(state), _plain(action), _plain(target), probability, reward))
                        flags.append(bool(terminated))
        starts = [*_starts(start), *_starts(by_label(arguments.get("start")))]
        kept, terminal = end_at_flags(rows, flags, starts, declared)
    except (TypeError, ValueError):
        raise ModelError("P[s][a] must be a list of (probability, next, reward, terminated).") from None
    defaults: ModelOptions = {"start": start, "name": getattr(getattr(inner, "spec", None), "id", None)}
    return MDP(list(kept.values()), **(defaults | arguments | {"terminal": terminal}))
