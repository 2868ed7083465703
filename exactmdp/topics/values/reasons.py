"""Why a value is what it is, in a sentence that can be checked by hand: the backup that fixes it."""

from collections.abc import Callable, Mapping

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.values import Exact, to_value
from exactmdp.document.backups import Backups
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import formula, separated
from exactmdp.document.numbers import brief
from exactmdp.document.sums import factor
from exactmdp.english import listing
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import QTable
from exactmdp.solvers.valuations import Valuation
from exactmdp.topics.core.quantities import Entry

_MOST_ACTIONS = 20  # of a mixture that are written out


def terminal_reason(mdp: MDP) -> str:
    return f"It is a terminal state: {mdp.grid.payment.words}." if mdp.grid else "It is a terminal state."


def backup_reason(
    mdp: MDP, entry: Entry, rule: Label | Mapping[Label, Scalar], q: QTable, next_value: Callable[[Label], Exact]
) -> Inline:
    """Write the backup of a Q-value, or that of a state's value under the `rule` that is followed there."""
    state, *given_action = entry.labels
    shares = rule if isinstance(rule, Mapping) else {rule: 1}
    if not given_action and len(shares) > 1:
        return _mean_reason([(share, q[state].exact(action)) for action, share in shares.items()])
    (action,) = given_action or shares
    if (written := Backups(mdp).in_numbers(state, action, next_value)) is None:
        return ""
    return ["The backup is " if given_action else f"The backup by {label_text(action)} is ", written, "."]


def _mean_reason(mixture: list[tuple[Scalar | int, Exact]]) -> Inline:
    if any(isinstance(value, Infinity) for _, value in mixture):
        return ""
    terms = [formula(brief(to_value(share)), "·", factor(brief(value))) for share, value in mixture[:_MOST_ACTIONS]]
    if len(mixture) > _MOST_ACTIONS:
        terms.append(formula("…"))
    return ["The policy's mean of the Q-values is ", separated(" + ", terms), "."]


def _endless_reason(result: Valuation, entry: Entry, value: Infinity) -> Inline:
    state, *action = entry.labels
    if result.mdp.unending:
        return ["The process may never end from there, which this model counts as ", brief(value), "."]
    if action or (loop := result.loops.get(state)) is None:
        return "At γ = 1 it leads to a loop that never ends."
    states = listing([*map(label_text, loop.states)], 4)
    return [f"At γ = 1 the loop through {states} adds ", brief(scalar(loop.gain)), " a step for ever."]


def value_reason(result: Valuation, entry: Entry) -> Inline:
    """Derive V or Q from the values of the next states."""
    mdp, (state, *action) = result.mdp, entry.labels
    if not mdp.actions(state):
        return terminal_reason(mdp)
    value = result.q[state].exact(*action) if action else result.values.exact(state)
    if isinstance(value, Infinity):
        return _endless_reason(result, entry, value)
    return backup_reason(mdp, entry, result.policy[state], result.q, result.values.exact)
