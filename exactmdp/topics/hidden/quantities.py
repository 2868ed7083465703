"""Claims about the value of a belief and its best actions, with the line that fixes a wrong one, and the slips."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import cast

from flint import fmpq

from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, scalar
from exactmdp.arithmetic.values import Value
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import formula
from exactmdp.errors import ClaimError, SolverError, quoted
from exactmdp.model.brackets import split_labels
from exactmdp.model.hidden.beliefs import read_belief
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.hidden.backups import outcomes_at, reward_plan
from exactmdp.solvers.hidden.beliefs import Belief, predict, weigh
from exactmdp.solvers.hidden.horizon import HorizonVectors
from exactmdp.solvers.hidden.improvement import ControllerSolution
from exactmdp.solvers.hidden.vectors import ValueVectors
from exactmdp.solvers.horizon import finite_horizon
from exactmdp.solvers.traces import Sweep
from exactmdp.solvers.valuations import Solution, solve
from exactmdp.topics.core.quantities import AnyQuantity, Arguments, Entry, Quantity
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, Read, miscounted, misreading, solving_again
from exactmdp.topics.core.slips import flipped_sign
from exactmdp.topics.hidden.belief import NOT_NORMALISED, OBSERVED_FIRST
from exactmdp.topics.hidden.brackets import ClaimedBelief, belief_and_action, claimed_belief, undefined_if_impossible
from exactmdp.topics.hidden.subject import equals_tuple, pomdp_of, sum_of_products
from exactmdp.topics.values.quantities import BEST_ACTIONS, PI, Q, V

_STATE_SEEN = "state-seen", "the states were taken to be seen, and their values averaged"


def shares_of(pomdp: POMDP, label: Label) -> dict[Label, Scalar]:
    """Return the belief that a claim names. In a table by state, that is a sure one."""
    shares: Iterable[Scalar | FieldElement] | None
    if not isinstance(label, ClaimedBelief):
        shares = read_belief(pomdp, {label: 1})
    elif (shares := label.shares) is None:
        with undefined_if_impossible():
            shares = Belief(pomdp, [*map(field_element, read_belief(pomdp, None))], label.steps).weights
    return dict(zip(pomdp.states, map(scalar, shares), strict=True))


def _proved(result: ValueVectors) -> ValueVectors:
    if isinstance(result, ControllerSolution) and result.gap:
        raise ClaimError(
            "the optimum of this model was not reached, so nothing can be claimed of it. "
            f"'exactmdp solve' gives a controller within {approximate_text(result.gap, 3)} of it."
        )
    return result


def _seen_q(result: ValueVectors, belief: dict[Label, Scalar], action: Label) -> Scalar:
    """Return the average of the values, or with an action of the Q-values, of the underlying MDP."""
    mdp = result.pomdp.mdp
    found: Solution | Sweep
    if isinstance(result, HorizonVectors) and result.horizon:
        found = finite_horizon(mdp, result.horizon, dict(result.left(0).vectors[0].items())).stages[0]
    else:
        found = solve(mdp)
    assert found.q is not None, "a decision is left"
    seen = {s: found.q[s][action] if action is not None and mdp.actions(s) else found.values[s] for s in belief}
    return scalar(sum(p * scalar(seen[s]) for s, p in belief.items()))


def _slipped_q(result: ValueVectors, belief: dict[Label, Scalar], action: int, slip: str) -> fmpq:
    """Look one step ahead at the right values, with a wrong update."""
    pomdp, point, future = result.pomdp, result.point(belief), fmpq()
    if result.following is None:
        raise SolverError("no decision is left.")
    dynamics = pomdp.dynamics[action]
    for seen, weights in enumerate(outcomes_at(pomdp, point, action)):
        after = [w * sum(weights) for w in weights]
        if slip == OBSERVED_FIRST[0]:
            after = [w for w in predict(dynamics, weigh(dynamics, point, seen)) if isinstance(w, fmpq)]  # as all are
        future += max(plan.at(after) for plan in result.following)
    return cast(fmpq, reward_plan(pomdp, action).at(point) + field_element(pomdp.exact_discount) * future)


def _value(result: ValueVectors, label: Label, action: Label = None) -> Scalar:
    pomdp, belief, slip = result.pomdp, shares_of(result.pomdp, label), getattr(label, "slip", None)
    if slip is None:
        return _proved(result).value(belief) if action is None else _proved(result).q(belief)[action]
    if slip == _STATE_SEEN[0]:
        return _seen_q(result, belief, action)
    actions = range(len(pomdp.actions)) if action is None else [pomdp.action_index(action)]
    return scalar(pomdp.mdp.table.sense * max(_slipped_q(result, belief, a, slip) for a in actions))


def _best(result: ValueVectors, label: Label) -> tuple[Label, ...]:
    return _proved(result).best(shares_of(result.pomdp, label))


def _switch_labels(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read a state, and perhaps the two actions between which the best one changes."""
    pomdp, (state, *actions) = pomdp_of(mdp), split_labels(text) or [""]
    if len(actions) not in (0, 2):
        raise ClaimError("switch takes a state, or a state and two actions.")
    return mdp.states[mdp.index(state)], *(pomdp.actions[pomdp.action_index(action)] for action in actions)


def _switch(result: ValueVectors, state: Label, *actions: Label) -> Fraction:
    """Return the probability of one of two states at which the best action changes."""
    ranges = _proved(result).ranges
    found = [
        after.low
        for before, after in pairwise(ranges)
        if not actions or any(a in before.actions and b in after.actions for a, b in (actions, actions[::-1]))
    ]
    if (position := result.pomdp.mdp.index(state)) > 1:
        raise ClaimError(f"{quoted(state)} is terminal.")
    if len(found) != 1:
        mend = f" Name the two actions too, as in switch({state}, a, b)." if found and not actions else ""
        raise ClaimError(f"the best action changes {'so ' * bool(actions)}at {len(found)} beliefs.{mend}")
    return found[0] if position else 1 - found[0]


VECTOR_QUANTITIES: tuple[AnyQuantity, ...] = (
    replace(V, read=_value, read_labels=claimed_belief, is_continuous=None),
    replace(Q, read=_value, read_labels=belief_and_action, is_continuous=None),
    replace(PI, read=_best, read_labels=claimed_belief),
    replace(BEST_ACTIONS, read=_best, read_labels=claimed_belief),
    Quantity("switch", Arguments.STATE, _switch, starred=True, read_labels=_switch_labels, only_before_brackets=True),
)


def vector_reason(result: ValueVectors, entry: Entry) -> Inline:
    pomdp, sense = result.pomdp, result.pomdp.mdp.table.sense
    if entry.quantity == "switch":
        return "That is where the lines of the two best vectors cross."
    point = result.point(shares_of(pomdp, entry.labels[0]))
    if entry.quantity == Q.name and result.following:
        action, discount = pomdp.action_index(entry.labels[1]), pomdp.exact_discount
        terms: list[list[Scalar | FieldElement]] = [[sense * reward_plan(pomdp, action).at(point)]]
        for weights in outcomes_at(pomdp, point, action):
            if chance := sum(weights, fmpq()):
                terms.append([discount, chance, sense * max(plan.at(weights) for plan in result.following) / chance])
        return ["Over the observations, ", formula("r + γ·Σ P(o)·V(b′)", sum_of_products(terms)), "."]
    plan = result.best_plan(point)
    values = [sense * value for value in plan.values]
    whose = "" if plan.action is None else f", which starts with {label_text(pomdp.actions[plan.action])},"
    product = formula("α·b", sum_of_products(term for term in zip(point, values, strict=True) if term[0]))
    return [f"The best vector there{whose} is ", formula("α", equals_tuple(values)), ", and ", product, "."]


@misreading
def wrong_lookahead(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(slip: str, entry: Entry, read: Read) -> list[Value]:
        label, *rest = entry.labels
        return (
            [read(entry._replace(labels=(replace(label, slip=slip), *rest)))]
            if isinstance(label, ClaimedBelief)
            else []
        )

    for slip, text in NOT_NORMALISED, OBSERVED_FIRST, _STATE_SEEN:
        yield Attempt(slip, text, partial(figures, slip))


@solving_again
def discount_dropped(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if mdp.exact_discount != 1:
        yield Attempt("discount-dropped", "γ was dropped", model=mdp.subs(gamma=1))


@misreading
def horizon_off_by_one(mdp: MDP, run: Run) -> Iterator[Attempt]:
    yield Attempt("decision-too-few", "one decision too few was counted", miscounted("horizon", -1))
    yield Attempt("decision-too-many", "one decision too many was counted", miscounted("horizon", 1))


VECTOR_SLIPS = (flipped_sign, wrong_lookahead, discount_dropped)
