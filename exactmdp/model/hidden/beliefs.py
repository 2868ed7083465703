"""Reading a belief, and a history of actions and observations, from Python's data or from text."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.errors import SolverError, quoted
from exactmdp.model.arguments import listed
from exactmdp.model.brackets import split, unquoted, unwrapped
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import ByState
from exactmdp.model.labels import Label, finds
from exactmdp.model.rows import read_shares
from exactmdp.model.states import find_state, given_by_state

BeliefLike: TypeAlias = ByState[NumberLike] | Label
"""A mapping from states, a list in their order, one certain state, or such a thing as text. None is the start."""

HistoryLike: TypeAlias = Iterable[object] | str
"""Pairs of an action and an observation, or text such as ``"listen left, listen right"``."""

HistoryStep: TypeAlias = tuple[int, int | None]
"""The positions of an action and of the observation that followed it, or None if nothing is known of that."""


def _parsed_belief(pomdp: POMDP, text: str) -> object:
    """Read ``0.85, 0.15``, ``left = 0.85``, ``uniform`` or ``start``. One state may be left out, and has the rest."""
    mdp, text = pomdp.mdp, text.strip()
    if text.lower() in ("start", "b0", "b_0", "b₀"):
        return None
    if text.lower() == "uniform":
        return dict.fromkeys(mdp.nonterminal, f"1/{len(mdp.nonterminal)}")
    text = unwrapped(re.sub(r"^b ?= ?(?=[([{<⟨])", "", text))
    text = text[1:-1] if text[:1] + text[-1:] in ("<>", "⟨⟩") else text
    parts = split(";" if ";" in text else ",", text)
    if re.fullmatch(r"[0-9./%]+( +[0-9./%]+)+", text):
        parts = text.split()
    pairs = [split("[=:]", part) for part in parts]
    if all(len(pair) == 1 for pair in pairs):
        if len(parts) > 1:
            return parts
        if re.fullmatch(r"[0-9]*[./]?[0-9]+%?", text):
            example = f"{mdp.states[0]}={text}"
            raise SolverError(f"say which state has the probability {text}, as in {quoted(example)}.")
        mdp.index(text)  # raises, with a suggestion
        return {text: 1}
    if any(len(pair) != 2 for pair in pairs):
        raise SolverError(f"cannot read {quoted(text)} as a belief. Write 'state=0.3, other=0.7', or '0.3, 0.7'.")
    shares: dict[Label, Scalar] = {}
    for name, share in pairs:
        state = mdp.states[mdp.index(unquoted(re.sub(r"^(?:b|P|Pr|p) ?\((.*)\)$", r"\1", name)))]
        if state in shares:
            raise SolverError(f"the state {quoted(state)} is given twice.")
        shares[state] = scalar(share)
    if len(rest := [state for state in mdp.nonterminal if state not in shares]) == 1:
        shares[rest[0]] = scalar(1 - sum(shares.values()))
    return shares


def read_belief(pomdp: POMDP, belief: BeliefLike) -> list[Scalar]:
    """Return the probability of each state.

    >>> from exactmdp import load
    >>> [str(p) for p in read_belief(load("tiger"), "right = 0.2")]
    ['4/5', '1/5']
    """
    mdp = pomdp.mdp
    given: object = belief
    if isinstance(given, str) and find_state(mdp, given) is None:
        given = _parsed_belief(pomdp, given)
    elif isinstance(given, tuple) and all(isinstance(part, str | int) for part in given) and given in mdp.states:
        given = {given: 1}
    given = pomdp.exact_start if given is None else given
    if (entries := given_by_state(mdp, given, mdp.nonterminal)) is None:
        entries = {mdp.index(given): 1}
    shares, fault = read_shares(entries, pomdp.given)
    if fault:
        raise SolverError(f"the probabilities of the belief {fault}")
    return [shares.get(state, scalar(0)) for state in range(len(mdp.states))]


def _words(pomdp: POMDP, text: str) -> list[str]:
    """Return the actions and observations in a text, which may have any of the usual signs between them."""
    words: list[str] = []
    for part in split(r"[,;:/→]|->|\bthen\b", text):
        if finds(pomdp.action_index, part) or finds(pomdp.observation_index, part):
            words.append(part)
        elif unwrapped(part) != part:
            words += _words(pomdp, unwrapped(part))
        else:
            words += map(unquoted, filter(None, split(r"\s+", part)))
    return words


def _parsed_history(pomdp: POMDP, text: str) -> Sequence[object]:
    """Read actions and observations in turn."""
    text = unwrapped(text.strip(), "[")
    groups = [_words(pomdp, part) for part in split(";" if ";" in text else r",|\bthen\b", text)]
    words = [word for group in groups for word in group]
    has_one_action = len(pomdp.actions) == 1 and not finds(pomdp.observation_index, pomdp.actions[0])
    if has_one_action and all(finds(pomdp.observation_index, word) for word in words):
        return words
    # An action and an observation may have one name. In "0, 1 2" the grouping tells that 1 is an action.
    is_grouped = any(len(group) > 1 for group in groups)
    steps: list[tuple[str, str | None]] = []
    for group in groups:
        for position, word in enumerate(group):
            may_be_seen = finds(pomdp.observation_index, word) and (position or not is_grouped)
            if steps and steps[-1][1] is None and (may_be_seen or not finds(pomdp.action_index, word)):
                steps[-1] = steps[-1][0], word
            else:
                steps.append((word, None))
    return steps


def read_history(pomdp: POMDP, history: HistoryLike) -> list[HistoryStep]:
    """Return the steps of a history. Where the model has only one action, the observations are enough.

    >>> from exactmdp import load
    >>> read_history(load("tiger"), "listen left, listen right, open-left")
    [(0, 0), (0, 1), (1, None)]
    """
    steps: Sequence[object]
    if not isinstance(history, str):
        steps = listed(history, "the history")
    elif len(history) > 100_000 or history.count("(") > 200 + history.count(")") or "(" * 20 in history:
        raise SolverError("the history is too long, or too deeply bracketed, to be read as text.")
    else:
        steps = _parsed_history(pomdp, history)
    found: list[HistoryStep] = []
    for step in steps:
        if len(pomdp.actions) == 1 and not isinstance(step, tuple | list):
            step = pomdp.actions[0], step
        if not isinstance(step, tuple | list) or len(step) != 2:
            raise SolverError(f"a step of a history is a pair (action, observation), not {quoted(step)}.")
        action, observation = step
        found.append(
            (pomdp.action_index(action), None if observation is None else pomdp.observation_index(observation))
        )
    return found
