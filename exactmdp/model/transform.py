"""Changes to a model's rewards, to see when the optimal policy survives them."""

from collections.abc import Callable

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import FieldElement, NumberLike, field_element, scalar
from exactmdp.errors import ModelError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.inputs import ByState
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.states import given_by_state


def _changed(
    mdp: MDP,
    change: str,
    reward: Callable[[Label, Label, FieldElement], FieldElement],
    end: Callable[[Label, FieldElement], FieldElement],
) -> MDP:
    """Apply a change to the model as it was written, so that its symbols can still be given other values."""
    written, _ = check_model(mdp).as_written()
    rows = [(s, a, t, p, reward(s, t, field_element(r))) for s, a, t, p, r in written.exact_transitions()]
    terminal = {state: end(state, field_element(value)) for state, value in written.exact_terminal.items()}
    changed = written.replace(
        transitions=rows, terminal=terminal, convention=mdp.written_as.followed_by(f"then {change}")
    )
    return changed.already_adjusted(written.adjustment).with_values_of(mdp)


def shift_rewards(mdp: MDP, amount: NumberLike) -> MDP:
    """Add a constant to every reward. Without terminals this adds amount/(1 - γ) to every value; with them it can
    change the optimal policy.

    >>> shift_rewards(MDP([("s", "go", "s", 1, 2)]), "c").transitions[0].reward
    c + 2
    """
    if check_model(mdp).extras.continuous:
        raise ModelError(
            "in continuous time, a shift could be per jump or per unit of time. Change the rewards instead."
        )
    shift = field_element(scalar(amount))
    change = f"{number_text(shift)} was added to every reward"
    written, _ = check_model(mdp).as_written()
    if any(written.structure.terminal):
        change = f"{number_text(shift)} was added to the reward of each step, and terminal values were left alone"
    return _changed(mdp, change, lambda s, t, r: r + shift, lambda s, v: v)


def scale_rewards(mdp: MDP, factor: NumberLike) -> MDP:
    """Multiply every reward and terminal value. A positive factor scales the values and keeps the optimal actions."""
    k = field_element(scalar(factor))
    return _changed(mdp, f"all rewards were multiplied by {number_text(k)}", lambda s, t, r: k * r, lambda s, v: k * v)


def shape_rewards(mdp: MDP, potential: ByState[NumberLike]) -> MDP:
    """Add γΦ(s′) - Φ(s) to every reward, for a potential Φ that is 0 where it is not given.

    Below γ = 1 this lowers every value by Φ and keeps the optimal actions, provided that Φ is 0 on the terminals.
    Their values are left as they are, so that you can see what happens otherwise.
    """
    gamma = field_element(check_model(mdp).as_written()[0].exact_discount)
    if (given := given_by_state(mdp, potential, mdp.states)) is None:
        raise ModelError(f"the potential must be a dict by state, or a function of the state, not {quoted(potential)}.")
    phi = {state: field_element(read_number(given.get(position, 0))) for position, state in enumerate(mdp.states)}
    change = "the rewards were shaped by a potential"
    if any(phi[state] for state in mdp.exact_terminal):
        change += ", and terminal values were left alone"
    return _changed(mdp, change, lambda s, t, r: r + gamma * phi[t] - phi[s], lambda s, v: v)
