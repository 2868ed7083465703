"""V, Q, the advantage and the best actions, in any result that has them; and the backup that fixes a wrong one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.order import all_best
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.values import Exact, difference_sign, to_value
from exactmdp.document.backups import Backups
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import formula, separated
from exactmdp.document.numbers import brief
from exactmdp.document.sums import factor
from exactmdp.english import listing
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import QTable, rule_shares
from exactmdp.solvers.valuations import Solution, Valuation
from exactmdp.topics.core.quantities import AnyQuantity, Arguments, Entry, Quantity
from exactmdp.topics.core.runs import Run

_MOST_ACTIONS = 20  # of a mixture that are written out


def _is_discounted(mdp: MDP) -> bool:
    """Discounted values are continuous, and so is their limit at γ = 1 unless never ending has a set worth."""
    may_jump_at_one = mdp.unending and not isinstance(mdp.exact_discount, Fraction)
    return mdp.exact_discount != 1 and not may_jump_at_one


def _greedy_actions(result: Valuation, state: Label) -> tuple[Label, ...]:
    """Return the actions with the best Q-value."""
    row, actions, sense = result.q[state], result.mdp.actions(state), result.mdp.table.sense
    scores = [to_value(row.exact(action)) for action in actions]
    return tuple(actions[k] for k in all_best(scores, lambda a, b: sense * difference_sign(a, b)))


def _optimal_actions(solution: Solution, state: Label) -> tuple[Label, ...]:
    """At γ = 1 the best Q-value is not enough, so the solver is asked."""
    return solution.optimal_actions[state]


def without_policy(run: Run) -> Run:
    if policy := run.policy:
        raise ClaimError(f"{policy.name} is given, not computed. For its improvement, write greedy^{policy.name}(s).")
    return run


def with_reference(run: Run) -> Run:
    """Require the state to which values are relative."""
    if run.option("relative_to") is None:
        raise ClaimError(
            "a relative value needs the state in which it is 0. Put a line 'relative-to: STATE' before it."
        )
    return run


def on_average(quantity: AnyQuantity) -> AnyQuantity:
    """Return the quantity of the same name that the line ``criterion: average`` puts in its place."""
    return replace(quantity, criterion="average", is_continuous=None, ranked_by=None)


_Kind: Callable[..., AnyQuantity] = partial(Quantity, starred=True, is_continuous=_is_discounted)

V = _Kind("V", Arguments.STATE, lambda result, s: result.values.exact(s), spellings=("u", "j", "value", "utility"))
Q = _Kind("Q", Arguments.STATE_AND_ACTION, lambda result, s, a: result.q[s].exact(a))
ADVANTAGE = _Kind(
    "advantage",
    Arguments.STATE_AND_ACTION,
    lambda result, s, a: Q.read(result, s, a) - V.read(result, s),
    spellings=("a",),
    difference_of=("Q", "V"),
)
GREEDY: AnyQuantity = Quantity("greedy", Arguments.STATE, _greedy_actions, gives_actions=True, ranked_by="Q")
BEST_ACTIONS = replace(GREEDY, name="A", starred=True, is_set=True)
PI = replace(GREEDY, name="pi", spellings=("π", "mu", "μ", "µ", "policy"), starred=True, checked_run=without_policy)

SOLUTION_QUANTITIES = (
    V,
    Q,
    replace(PI, read=_optimal_actions),
    replace(BEST_ACTIONS, read=_optimal_actions),
    ADVANTAGE,
)
EVALUATION_QUANTITIES = (V, Q, PI, BEST_ACTIONS, ADVANTAGE, GREEDY)


def terminal_reason(mdp: MDP) -> str:
    return f"It is a terminal state: {mdp.grid.payment.words}." if mdp.grid else "It is a terminal state."


def backup_reason(
    mdp: MDP, entry: Entry, rule: Label | Mapping[Label, Scalar], q: QTable, next_value: Callable[[Label], Exact]
) -> Inline:
    """Write the backup of a Q-value, or that of a state's value under the `rule` that is followed there."""
    state, *given_action = entry.labels
    shares = rule_shares(rule)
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
