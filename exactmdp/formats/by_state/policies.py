"""Policies, from text, files and Python objects."""

import os
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.errors import LabelError, PolicyError, quoted
from exactmdp.formats.by_state.cells import ARROWS, TableError, read_actions
from exactmdp.formats.by_state.pairs import action_pairs, is_by_action
from exactmdp.formats.by_state.sources import Given, GivenByState, each_once, from_file, from_text, is_file
from exactmdp.formats.files.sheets import with_decimal_point
from exactmdp.formats.files.text import FilePath, placed
from exactmdp.model.frozen import by_label
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import given_rules, is_action, is_uniform, read_policy, read_rule
from exactmdp.model.states import choosing_states, find_state

LoadedPolicy: TypeAlias = dict[Label, Label | dict[Label, Scalar]]
"""The model's own states, each with an action or with ``{action: probability}``."""


def load_policy(mdp: MDP, source: FilePath | PolicyLike) -> LoadedPolicy:
    """Read and check a policy: a YAML, JSON, CSV, xlsx or text file, text itself, or a dict, list or pandas object.

    >>> from exactmdp import load
    >>> load_policy(load("racing"), {"Cool": "fast", "*": "slow"})
    {'cool': 'fast', 'warm': 'slow'}
    """
    check_model(mdp)
    if not isinstance(source, str | os.PathLike):
        return _policy(mdp, [(state, Given(by_label(rule))) for state, rule in given_rules(mdp, source).items()])
    name = os.fspath(source)
    if not is_file(mdp, source):
        return parse_policy(mdp, name)
    with placed(lambda: name):
        return _policy(mdp, from_file(mdp, name, "policy", _from_text))


def parse_policy(mdp: MDP, text: str) -> LoadedPolicy:
    """Read a policy from text: a table of rules, or one rule for every state.

    >>> from exactmdp import load
    >>> parse_policy(load("grid-2x2"), "> . / ^ .")
    {'(0,0)': 'right', '(1,0)': 'up'}
    """
    return _policy(mdp, _from_text(mdp, text))


def _is_one_rule(mdp: MDP, text: str) -> bool:
    if is_action(mdp, text) or re.fullmatch(rf".?|[^\s,;/|:={ARROWS}]+", text):
        return True
    try:
        keys = [key for key, _ in action_pairs(mdp, text)] if is_by_action(text) else []
    except TableError:
        return False
    return bool(keys) and all(is_action(mdp, key) and find_state(mdp, key) is None for key in keys)


def _from_text(mdp: MDP, text: str) -> GivenByState:
    if _is_one_rule(mdp, text := text.strip()):
        return [(state, Given(text)) for state in choosing_states(mdp)]
    choosing = set(choosing_states(mdp))
    # A drawing has some mark in every cell, whether there is a choice or not.
    entries = [(s, given) for s, given in from_text(mdp, text, "policy") if s in choosing or not given.is_drawn]
    starts = [state for state, given in entries if given.is_drawn and given.written == "S"]
    if starts and re.search(f"[{ARROWS}]", text):
        raise PolicyError(f"S in {quoted(mdp.states[starts[0]])} could be the start or south. Draw an arrow there.")
    return entries


@one_input()
def _policy(mdp: MDP, entries: GivenByState) -> LoadedPolicy:
    policy: LoadedPolicy = {}
    for state, given in each_once(mdp, entries).items():
        if state < len(mdp.nonterminal):  # tables often list terminals too, with a dash or any action
            with placed(given.place):
                policy[mdp.states[state]] = _rule(mdp, state, given.written)
    read_policy(mdp, policy)  # no state that has a choice may be missing
    return policy


def _rule(mdp: MDP, state: int, written: Any) -> Label | dict[Label, Scalar]:
    """Return one state's rule, with the model's own labels."""
    actions = mdp.structure.actions[state]
    rule = _rule_in_text(mdp, state, written) if isinstance(written, str) else written
    mixture = read_rule(mdp, state, rule)
    if not isinstance(rule, Mapping) and len(mixture) == 1:
        return actions[mixture[0][0]]
    shares = dict(mixture)
    # A symbol stays as it was written, so that the policy fits the model under other values too.
    if isinstance(rule, Mapping) and any(isinstance(p, str) or symbols_of(scalar(p)) for p in rule.values()):
        shares = {mdp.action_index(state, action): scalar(p) for action, p in rule.items()}
    return {actions[action]: share for action, share in shares.items()}


def _rule_in_text(mdp: MDP, state: int, text: str) -> Label | Mapping[Any, str | Fraction]:
    """Read an action, ``uniform``, ``{action: probability}``, or several actions, which share the state evenly."""
    if is_uniform(text):
        return text
    try:
        positions, _ = read_actions(mdp, state, text)
    except LabelError:
        if not is_by_action(text):
            raise
        pairs = action_pairs(mdp, text)
        if len(dict(pairs)) < len(pairs):
            raise PolicyError(f"an action is given twice in {quoted(text)}.") from None
        return {action: with_decimal_point(share) for action, share in pairs}
    actions = [mdp.structure.actions[state][position] for position in positions]
    return actions[0] if len(actions) == 1 else dict.fromkeys(actions, Fraction(1, len(actions)))
