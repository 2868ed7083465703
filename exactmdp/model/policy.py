"""Reading a policy against its model."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeGuard

from exactmdp.arithmetic.scalars import Number, NumberLike, Scalar, scalar
from exactmdp.errors import ExactMDPError, PolicyError, quoted
from exactmdp.model.brackets import unwrapped
from exactmdp.model.frozen import Foreign, by_label, is_pandas
from exactmdp.model.labels import Label, loose_spelling
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.rows import read_shares, short
from exactmdp.model.states import choosing_states, given_by_state
from exactmdp.model.table import Mixture

UNIFORM = "uniform"
_ONE = Fraction(1)


def read_policy(mdp: MDP, policy: object) -> list[Mixture]:
    """Return what a policy does in each state that has actions.

    A policy maps states to a rule: an action, ``{action: probability}`` or ``"uniform"``. It may also be a
    function from states to rules, a list of rules, or one action or ``"uniform"`` for everywhere. A state with
    only one action needs no rule, so the policy of a Markov chain is None.
    """
    check_model(mdp)
    try:
        rules = given_rules(mdp, policy)
        return [read_rule(mdp, state, rules.get(state)) for state in range(len(mdp.nonterminal))]
    except ExactMDPError as error:
        raise PolicyError(f"the policy does not fit: {error.message}") from error


def given_rules(mdp: MDP, policy: object) -> dict[int, object]:
    """Return the rules of a policy as they were given, by the position of their state."""
    if is_pandas(policy, 2):
        policy = _rules_in_frame(mdp, policy)
    elif is_pandas(policy, 1):
        policy = policy.dropna()  # a state with no choice needs no entry
    choosing = choosing_states(mdp)
    is_one_action = isinstance(policy, tuple) and is_action(mdp, policy)
    rules = None if is_one_action else given_by_state(mdp, policy, mdp.nonterminal, choosing)
    return dict.fromkeys(choosing, policy) if rules is None else rules


def is_action(mdp: MDP, written: Label) -> bool:
    """Tell whether any state has an action of this name."""
    names = {loose_spelling(action) for actions in set(mdp.structure.actions) for action in actions}
    return loose_spelling(written) in names


def is_uniform(rule: object) -> TypeGuard[str]:
    """Tell whether a rule is a word for taking every action equally often."""
    return isinstance(rule, str) and rule.lower() in (UNIFORM, "random")


def _rules_in_frame(mdp: MDP, table: Foreign) -> object:
    """Read a DataFrame of probabilities, which has the states along one side and the actions along the other."""
    states = set(map(loose_spelling, mdp.states))
    choosing = {loose_spelling(mdp.states[state]) for state in choosing_states(mdp)}
    fitting = [
        side
        for side in (table, table.T)
        if choosing <= set(map(loose_spelling, side.index)) <= states
        and all(is_action(mdp, column) for column in side.columns)
    ]
    if not fitting and table.shape[1] == 1:  # a column of actions
        return table.iloc[:, 0].dropna()
    if not fitting:
        raise PolicyError("a DataFrame needs the states along one side, and the actions along the other.")
    if len(fitting) == 2 and not table.equals(table.T):
        raise PolicyError("either side of the DataFrame could be the states. If the rows are, pass .to_dict('index').")
    # Every row has a cell for every action, so 0 also stands for an action that the state lacks.
    return {state: {a: p for a, p in rule.items() if p != 0} or None for state, rule in by_label(fitting[0]).items()}


def read_rule(mdp: MDP, state: int, rule: object) -> Mixture:
    """Return what one rule does in the state at position `state`."""
    actions, rule = mdp.structure.actions[state], by_label(rule)
    where = quoted(mdp.states[state]) if rule is None or isinstance(rule, Mapping) else ""
    if rule is None and None not in actions:
        if len(actions) > 1:
            raise PolicyError(f"it gives no action for {where}, which has {', '.join(map(quoted, actions[:8]))}.")
        return ((0, _ONE),)
    if is_uniform(rule) and rule.lower() not in map(loose_spelling, actions):
        return tuple((action, Fraction(1, len(actions))) for action in range(len(actions)))
    if (parts := epsilon_greedy_parts(rule)) and loose_spelling(rule) not in map(loose_spelling, actions):
        plain = UNIFORM if is_uniform(parts[1]) else actions[mdp.action_index(state, parts[1])]
        rule = exploring(mdp, state, read_rule(mdp, state, plain), parts[0])
    if not isinstance(rule, Mapping):
        return ((mdp.action_index(state, rule), _ONE),)
    given = {mdp.action_index(state, action): share for action, share in rule.items()}
    if len(given) < len(rule):
        raise PolicyError(f"it gives an action twice in {where}.")
    shares, fault = read_shares(given, mdp.given)
    if fault:
        raise PolicyError(f"its probabilities in {where} {fault}")
    return tuple((action, share) for action, share in shares.items() if share)


def epsilon_greedy_parts(rule: object) -> tuple[str, str] | None:
    """Return the ε and the policy in text such as ``0.1-greedy(fast)`` or ``ε-greedy: cool=fast, warm=slow``."""
    if not isinstance(rule, str) or "greedy" not in rule.lower():
        return None
    if not (
        parts := re.fullmatch(r"\s*([^\s=:;{]+?)[- ]greedy\s*(?::(.*)|(\(.*\)))\s*", rule, re.IGNORECASE | re.DOTALL)
    ):
        return None
    return parts[1], (parts[2] or unwrapped(parts[3] or "")).strip()


def read_epsilon(epsilon: NumberLike) -> Scalar:
    if isinstance(chance := scalar(epsilon), Fraction) and not 0 <= chance <= 1:
        raise PolicyError(f"ε is {short(chance)}; it must be from 0 to 1.")
    return chance


def exploring(mdp: MDP, state: int, mixture: Mixture, epsilon: NumberLike) -> dict[Label, Scalar]:
    """Return one state's rule, once it is replaced by a uniform choice with probability ε."""
    chance, actions, shares = read_epsilon(epsilon), mdp.structure.actions[state], dict(mixture)
    each = chance * Fraction(1, len(actions))
    return {action: scalar(each + (1 - chance) * shares.get(k, 0)) for k, action in enumerate(actions)}


def epsilon_greedy(mdp: MDP, policy: object, epsilon: NumberLike) -> dict[Label, dict[Label, Scalar]]:
    """Return the policy that follows another with probability 1 - ε, and else takes any action, each as likely.

    >>> epsilon_greedy(MDP([("s", "stay", "s", 1, 0), ("s", "go", "s", 1, 1)]), "go", "1/10")
    {'s': {'stay': Fraction(1, 20), 'go': Fraction(19, 20)}}
    """
    mixtures = enumerate(read_policy(mdp, policy))
    return {mdp.states[state]: exploring(mdp, state, mixture, epsilon) for state, mixture in mixtures}


def read_deterministic(mdp: MDP, policy: object) -> list[int]:
    """Return the position of the one action that a policy takes in each state."""
    mixtures = read_policy(mdp, policy)
    for state, mixture in zip(mdp.states, mixtures, strict=False):
        if len(mixture) > 1:
            raise PolicyError(f"the policy mixes actions in {quoted(state)}; here it must take one.")
    return [mixture[0][0] for mixture in mixtures]


def labelled_policy(mdp: MDP, mixtures: Sequence[Mixture]) -> dict[Label, Label | dict[Label, Number]]:
    """Return ``{state: action}``, with ``{action: probability}`` where the policy mixes."""
    return {
        state: actions[mixture[0][0]] if len(mixture) == 1 else {actions[a]: mdp.public(share) for a, share in mixture}
        for state, actions, mixture in zip(mdp.states, mdp.structure.actions, mixtures, strict=False)
    }
