"""What stands in the brackets of a claim about a POMDP: a belief, or a state or observation given a history."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.brackets import outside, split, unwrapped
from exactmdp.model.hidden.beliefs import HistoryStep, read_belief, read_history
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, finds, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import find_state
from exactmdp.solvers.hidden.beliefs import ImpossibleObservationError
from exactmdp.topics.core.oracle import UndefinedError
from exactmdp.topics.hidden.subject import pomdp_of


@dataclass(frozen=True)
class Event:
    """A state or an observation, by its position, after some steps. A `slip` names a wrong way to compute it."""

    position: int
    is_observation: bool = False
    steps: tuple[HistoryStep, ...] = ()
    slip: str | None = None
    text: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ClaimedBelief:
    """A belief by its `shares`, or else the one that some steps lead to from the start."""

    shares: tuple[Scalar, ...] | None = None
    steps: tuple[HistoryStep, ...] = ()
    slip: str | None = None
    text: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.text


@contextmanager
def undefined_if_impossible() -> Iterator[None]:
    """A claim over a range leaves out the points at which an observation cannot be made."""
    try:
        yield
    except ImpossibleObservationError as error:
        raise UndefinedError(error.message) from None


def history_text(pomdp: POMDP, steps: Sequence[HistoryStep]) -> str:
    def words(action: int, seen: int | None) -> str:
        return " ".join(map(label_text, [pomdp.actions[action], *([] if seen is None else [pomdp.observations[seen]])]))

    return ", ".join(words(*step) for step in steps)


def _conditional(pomdp: POMDP, text: str) -> tuple[str, tuple[HistoryStep, ...], str]:
    """Return what stands before the bar, the history after it, and all of it as we write it."""
    what, *given = split(r"\|", text)
    if len(given) > 1:
        raise ClaimError(f"{quoted(text)} has more than one bar.")
    steps = tuple(read_history(pomdp, given[0])) if given else ()
    return what, steps, f"{what} | {history_text(pomdp, steps)}" if steps else what


def state_event(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read ``left`` or ``left | listen left, listen right``."""
    what, steps, written = _conditional(pomdp_of(mdp), text)
    return (Event(mdp.index(what), False, steps, text=written) if steps else mdp.states[mdp.index(what)],)


def observation_event(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read ``left | listen``: an observation, and a history that ends in the action before it."""
    pomdp = pomdp_of(mdp)
    what, steps, written = _conditional(pomdp, text)
    position = pomdp.observation_index(what)
    if not steps or steps[-1][1] is not None:
        if len(pomdp.actions) > 1:
            raise ClaimError(f"end with the action after which it is observed, as in ({what} | {pomdp.actions[0]}).")
        steps = (*steps, (0, None))
    return (Event(position, True, steps, text=written),)


def any_event(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read the brackets of P, which may be about a state or about an observation."""
    pomdp = pomdp_of(mdp)
    what, steps, _ = _conditional(pomdp, text)
    if not finds(pomdp.observation_index, what):
        return state_event(mdp, text)
    if find_state(mdp, what) is None:
        return observation_event(mdp, text)
    if len(pomdp.actions) == 1 or (steps and steps[-1][1] is None):
        raise ClaimError(f"{quoted(what)} is a state and an observation. Write b({text}) or obs({text}).")
    return state_event(mdp, text)


def claimed_belief(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read ``0.3, 0.7``, ``left=0.3``, ``start`` or ``after listen left``."""
    pomdp, text = pomdp_of(mdp), text.strip()
    if find_state(mdp, text) is None:
        if text.lower() in ("b", "b'", "b′"):
            raise ClaimError("say which belief, as in V*(0.3, 0.7), V*(start) or V*(after ACTION OBSERVATION).")
        if text.lower() in ("start", "b0", "b_0", "b₀"):
            return (ClaimedBelief(text=text),)
        if after := re.match(r"after\b", text, re.IGNORECASE):
            return (ClaimedBelief(steps=tuple(read_history(pomdp, text[after.end() :])), text=text),)
    shares = read_belief(pomdp.as_written()[0], text)
    if not all(isinstance(share, Fraction) for share in shares):
        raise ClaimError("in brackets, a belief is made of numbers. Give one with symbols on a line 'start: …'.")
    is_list = len(split("[,;]", unwrapped(text))) > 1
    return (ClaimedBelief(tuple(shares), text=f"({unwrapped(text)})" if is_list else text),)


def belief_and_action(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read a belief, a comma and an action."""
    if not (commas := list(outside("[,;]", text))):
        raise ClaimError(f"a belief and an action are needed, as in Q*((0.3, 0.7), a), not {quoted(text)}.")
    pomdp, last = pomdp_of(mdp), commas[-1]
    return *claimed_belief(mdp, text[: last.start()]), pomdp.actions[pomdp.action_index(text[last.end() :].strip())]
