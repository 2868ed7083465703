"""The belief after a history: its view, the working of each update, claims, and the usual slips."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from exactmdp.arithmetic.scalars import FieldElement, Scalar, scalar, symbols_of
from exactmdp.arithmetic.values import Value
from exactmdp.document.abridging import first
from exactmdp.document.backups import outcome
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import Math, formula, name, subscript
from exactmdp.document.numbers import brief, with_decimal
from exactmdp.document.phrases import applied
from exactmdp.document.sums import factor
from exactmdp.document.tables import Numbers, Words, state_table, table
from exactmdp.english import counted
from exactmdp.errors import ClaimError, SolverError
from exactmdp.model.hidden.beliefs import BeliefLike, HistoryLike, read_history
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.hidden.beliefs import Belief, BeliefStep, BeliefWeights, added_up, belief, predict, update, weigh
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, Read, misreading
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.hidden.brackets import (
    Event,
    any_event,
    history_text,
    observation_event,
    state_event,
    undefined_if_impossible,
)
from exactmdp.topics.hidden.subject import (
    HIDDEN,
    START,
    by_state_data,
    equals_tuple,
    hidden_conventions,
    hidden_data,
    hidden_opening,
    sum_of_products,
    update_rule,
)

_MOST_COLUMNS = 6  # of states or of observations, side by side


def _run(pomdp: POMDP, history: HistoryLike = (), start: BeliefLike = None, first_steps: int | None = None) -> Belief:
    """Return the belief after a history, or after its first steps, which is what ``b_2`` asks for."""
    with undefined_if_impossible():
        found = belief(pomdp, history if first_steps is None else (), start)
        if first_steps is None:
            return found
        if first_steps > len(steps := read_history(pomdp, history)):
            raise ClaimError(f"the history has {counted(len(steps), 'step')}. Give it on a line 'history: …'.")
        return Belief(pomdp, found.start, steps[:first_steps])


def _provisos(found: Belief) -> Document:
    if any(symbols_of(scalar(step.probability)) for step in found.updates):
        return [Paragraph("The formulas hold where the probability of each observation is above 0.")]
    return []


def belief_view(found: Belief) -> Document:
    pomdp, steps = found.pomdp, found.updates
    document = hidden_opening(pomdp, f"the belief after {counted(len(steps), 'step')}", discounted=False)

    def share(state: int, k: int) -> Scalar:
        return scalar(steps[k].after[state])

    def seen(k: int) -> str:
        return "(not known)" if (o := steps[k].observation) is None else label_text(pomdp.observations[o])

    if steps:
        shown = pomdp.states if len(pomdp.states) <= _MOST_COLUMNS // 2 else ()
        columns = [Numbers(applied("b", state), partial(share, s)) for s, state in enumerate(shown)]
        document += [
            Paragraph(["The start is ", formula("b₀", equals_tuple(found.start)), "."] if shown else "Step by step:"),
            table(
                first(range(len(steps)), "steps"),
                Words("step", lambda k: str(k + 1)),
                Words("action", lambda k: label_text(pomdp.actions[steps[k].action])),
                Words("observation", seen),
                Numbers("its probability", lambda k: scalar(steps[k].probability)),
                *columns[: len(columns) - 1],
            ),
        ]
    document.append(state_table(pomdp.mdp, Numbers("belief", found.exact)))
    if len(steps) > 1:
        together = with_decimal(scalar(found.exact_probability))
        document.append(
            Paragraph(["Given the actions, the observations together have the probability ", together, "."])
        )
    chances = [found.chances(found.weights, a) for a in range(len(pomdp.actions))]
    pairs = [(a, o) for a, row in enumerate(chances) for o, chance in enumerate(row) if chance]
    coming = table(
        first(pairs, "next observations", 40),
        Words("next action", lambda pair: label_text(pomdp.actions[pair[0]])),
        Words("observation", lambda pair: label_text(pomdp.observations[pair[1]])),
        Numbers("probability", lambda pair: scalar(chances[pair[0]][pair[1]])),
    )
    return [*document, coming, *_provisos(found)]


def belief_data(found: Belief) -> Data:
    pomdp = found.pomdp

    def chances(before: BeliefWeights, action: int) -> Data:
        pairs = zip(pomdp.observations, found.chances(before, action), strict=True)
        return {label_text(seen): exact_data(scalar(chance)) for seen, chance in pairs}

    steps = [
        {
            "action": label_text(pomdp.actions[step.action]),
            "observation": None if step.observation is None else label_text(pomdp.observations[step.observation]),
            "probability": exact_data(scalar(step.probability)),
            "observations": chances(step.before, step.action),
            "belief": by_state_data(pomdp, step.after),
        }
        for step in found.updates
    ]
    return hidden_data(pomdp) | {
        "start": by_state_data(pomdp, found.start),
        "steps": steps,
        "belief": by_state_data(pomdp, found.weights),
        "probability": exact_data(scalar(found.exact_probability)),
        "next": {label_text(action): chances(found.weights, a) for a, action in enumerate(pomdp.actions)},
    }


def _quotient(above: FieldElement, below: FieldElement) -> Math:
    top, bottom = brief(scalar(above)), brief(scalar(below))
    return formula(factor(top), " / ", factor(bottom))


def _update_working(pomdp: POMDP, step: BeliefStep, number: int, only: Label) -> Document:
    dynamics, states = pomdp.dynamics[step.action], first([*enumerate(pomdp.states)])
    moved = []
    for t, state in states:
        sources = zip(step.before, dynamics.moves, strict=True)
        terms = [(p, share) for share, moves in sources for target, p in moves if target == t and share]
        moved.append(
            formula(applied("m", state), sum_of_products(terms), outcome(scalar(step.predicted[t])) if terms else "")
        )
    document: Document = [
        Heading(f"Step {number}: {history_text(pomdp, [(step.action, step.observation)])}", 3),
        Paragraph(["Move first: ", formula("m(s′) = Σₛ P(s′ | s, a)·b(s)"), "."]),
        Equations(moved),
    ]
    after = "b" + subscript(number)
    if step.observation is None:
        return [*document, Paragraph(["No observation is known, so ", formula(after, equals_tuple(step.after)), "."])]
    likelihoods, seen = dynamics.likelihoods[step.observation], name(pomdp.observations[step.observation])
    weighed = [
        formula(
            applied("w", state),
            sum_of_products([(likelihoods[t], step.predicted[t])]),
            outcome(scalar(step.weighed[t])),
        )
        for t, state in states
    ]
    chance = formula("P(", seen, " | b, ", name(pomdp.actions[step.action]), ")")
    added = formula(chance, sum_of_products([w] for w in step.weighed if w), outcome(scalar(step.probability)))
    divided = [
        formula(applied(after, state), " = ", applied("w", state), " / ", chance, outcome(scalar(step.after[t])))
        for t, state in states
        if only in (None, state)
    ]
    return [
        *document,
        Paragraph(
            ["Then weigh each state by its chance of showing ", seen, ": ", formula("w(s′) = O(o | a, s′)·m(s′)"), "."]
        ),
        Equations(weighed),
        Paragraph("The sum is the probability of the observation. Divide by it, so that the belief sums to 1."),
        Equations([added, *divided]),
    ]


def belief_working(found: Belief, focus: Focus) -> Document:
    pomdp = found.pomdp
    document = [*hidden_conventions(pomdp), Heading("Updating the belief", 2), Equations([update_rule()])]
    if not found.updates:
        return [
            *document,
            Paragraph(["Each step of a history applies this, from ", formula("b₀", equals_tuple(found.start)), "."]),
        ]
    numbers = focus.steps(len(found.updates), "steps", 12)
    before = formula("b" + subscript(numbers[0] - 1), equals_tuple(found.updates[numbers[0] - 1].before))
    document.append(Paragraph(["We start from ", before, "."]))
    for number in numbers:
        document += _update_working(pomdp, found.updates[number - 1], number, focus.state)
    if focus.step is None:
        document.append(Paragraph(["So the belief is ", formula("b", equals_tuple(found.weights)), "."]))
    return document + _provisos(found)


# Each wrong update returns the next belief, and the probability that it gives the observation.
_Rule = Callable[[POMDP, BeliefWeights, int, int], tuple[BeliefWeights, FieldElement]]


def _normalised(weights: BeliefWeights) -> tuple[BeliefWeights, FieldElement]:
    if not (whole := added_up(weights)):
        raise SolverError("the slip leaves no belief.")
    return [weight / whole for weight in weights], whole


def _not_normalised(pomdp: POMDP, before: BeliefWeights, action: int, seen: int) -> tuple[BeliefWeights, FieldElement]:
    step = update(pomdp, before, action, seen)
    return step.weighed, step.probability


def _observed_first(pomdp: POMDP, before: BeliefWeights, action: int, seen: int) -> tuple[BeliefWeights, FieldElement]:
    weighed, chance = _normalised(weigh(pomdp.dynamics[action], before, seen))
    return predict(pomdp.dynamics[action], weighed), chance


def _not_moved(pomdp: POMDP, before: BeliefWeights, action: int, seen: int) -> tuple[BeliefWeights, FieldElement]:
    return _normalised(weigh(pomdp.dynamics[action], before, seen))


def _not_observed(pomdp: POMDP, before: BeliefWeights, action: int, seen: int) -> tuple[BeliefWeights, FieldElement]:
    step = update(pomdp, before, action, seen)
    return step.predicted, step.probability


def _prior_forgotten(pomdp: POMDP, before: BeliefWeights, action: int, seen: int) -> tuple[BeliefWeights, FieldElement]:
    return _normalised(pomdp.dynamics[action].likelihoods[seen])[0], update(pomdp, before, action, seen).probability


NOT_NORMALISED = "not-normalised", "the belief was not normalised"
OBSERVED_FIRST = "observed-before-move", "the observation was applied before the move"
_SLIPS: dict[tuple[str, str], _Rule] = {
    NOT_NORMALISED: _not_normalised,
    OBSERVED_FIRST: _observed_first,
    ("move-left-out", "the move was left out"): _not_moved,
    ("observation-left-out", "the observation was left out"): _not_observed,
    ("prior-left-out", "only the last observation was used, without the belief before it"): _prior_forgotten,
}
_LAST_ONLY = " in the last step"


def _event(mdp: MDP, label: Label) -> Event:
    return label if isinstance(label, Event) else Event(mdp.index(label))


def _whole_history(found: Belief, event: Event) -> Belief:
    """Return the belief after the steps of the run or of the brackets, up to any observation that is claimed."""
    added = event.steps[:-1] if event.is_observation else event.steps
    if found.steps and added:
        raise ClaimError("there is a history both in the brackets and before the claim. Write 'history: none' first.")
    steps = [*found.steps, *added]
    with undefined_if_impossible():
        return Belief(found.pomdp, found.start, steps)


def _with_slip(found: Belief, event: Event, slip: str) -> FieldElement:
    pomdp, shares, steps = found.pomdp, found.start, [*found.steps, *event.steps]
    rule = next(rule for (key, _), rule in _SLIPS.items() if key == slip.removesuffix(_LAST_ONLY))
    if event.is_observation:
        steps[-1] = steps[-1][0], event.position
    chance = added_up(shares)
    for number, (action, seen) in enumerate(steps, 1):
        if seen is None or (slip.endswith(_LAST_ONLY) and number < len(steps)):
            shares = update(pomdp, shares, action, seen).after
        else:
            shares, chance = rule(pomdp, shares, action, seen)
    return chance if event.is_observation else shares[event.position]


def _probability(found: Belief, label: Label) -> Scalar:
    event = _event(found.pomdp.mdp, label)
    if event.slip:
        return scalar(_with_slip(found, event, event.slip))
    after = _whole_history(found, event)
    shares = after.chances(after.weights, event.steps[-1][0]) if event.is_observation else after.weights
    return scalar(shares[event.position])


def belief_reason(found: Belief, entry: Entry) -> Inline:
    pomdp, event = found.pomdp, _event(found.pomdp.mdp, entry.labels[0])
    after = _whole_history(found, event)
    if event.is_observation:
        dynamics = pomdp.dynamics[event.steps[-1][0]]
        terms = zip(dynamics.likelihoods[event.position], predict(dynamics, after.weights), strict=True)
        return ["After the move, ", formula("Σ O(o | a, s′)·m(s′)", sum_of_products(t for t in terms if t[1])), "."]
    if not after.updates:
        return "It is the start, since no history is given."
    last = after.updates[-1]
    moved: list[Inline] = ["The last move gives ", formula("m", equals_tuple(last.predicted))]
    if last.observation is None:
        return [*moved, "."]
    weighed = formula("w", equals_tuple(last.weighed))
    return [
        *moved,
        ", the observation ",
        weighed,
        ", and normalising ",
        _quotient(last.weighed[event.position], last.probability),
        ".",
    ]


@misreading
def wrong_updates(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(slip: str, entry: Entry, read: Read) -> list[Value]:
        return [read(entry._replace(labels=(replace(_event(mdp, entry.labels[0]), slip=slip),)))]

    for slip, text in _SLIPS:
        yield Attempt(slip, text, partial(figures, slip))
        yield Attempt(slip, text, partial(figures, slip + _LAST_ONLY), detail=_LAST_ONLY)


_Probability = partial(Quantity[Belief], arguments=Arguments.STATE, read=_probability, needs_index=False)

TOPIC = Topic(
    "belief",
    Belief,
    _run,
    belief_view,
    options=(
        Option("history", Holds.TEXT, "actions and observations in turn: 'listen left, listen right'", positional=True),
        START,
    ),
    data=belief_data,
    working=belief_working,
    steps=Stepwise("update", lambda found: len(found.updates)),
    explains_terminals=True,
    subject=HIDDEN,
    quantities=(
        _Probability("belief", read_labels=state_event),
        _Probability("b", read_labels=state_event, only_before_brackets=True),
        _Probability("P", read_labels=any_event, spellings=("pr", "prob", "probability"), only_before_brackets=True),
        _Probability("obs", read_labels=observation_event, only_before_brackets=True),
    ),
    index="first_steps",
    discounted=False,
    reason=belief_reason,
    slips=(wrong_updates,),
)
