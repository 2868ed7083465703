"""Mean passage times and return times, by the first step."""

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import applied, generic, named, opening
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.operations.passage import Passages, passages
from exactmdp.topics.core.data import Data, policy_data, values_data
from exactmdp.topics.core.options import CHAIN_POLICY, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import slip_ignored
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.long_run.sums_working import (
    ZERO,
    LinearSystem,
    Moves,
    first_step_system,
    worked_states,
    worked_sum,
)
from exactmdp.topics.operations.slips import passage_misread, times_ignored
from exactmdp.topics.values.working import the_policy

_SIDE_BY_SIDE = 6  # targets that fit in the columns of a table


def _what(found: Passages) -> str:
    return "time" if found.mdp.extras.times else "number of steps"


def view(found: Passages) -> Document:
    mdp, targets = found.mdp, first([*found.times], "targets", _SIDE_BY_SIDE)
    rows: list[list[Inline]] = [
        [label_text(state), *(with_decimal(found.times[target].exact(state)) for target in targets)]
        for state in first(mdp.states)
    ]
    words = f"The mean {_what(found)} until the next visit. From a state to itself, that is the time to return."
    return [
        *opening(mdp, "mean passage times", False),
        *the_policy(mdp, found.policy),
        Paragraph(words),
        Table(["from", *(f"to {label_text(target)}" for target in targets)], rows),
        *generic(mdp, found.policy),
    ]


def data(found: Passages) -> Data:
    return {
        "policy": policy_data(found.policy),
        "to": {label_text(t): values_data(found.times[t]) for t in found.times},
    }


def _system(found: Passages, target: Label) -> LinearSystem:
    time, moves = found.times[target].exact, Moves(found.mdp, found.policy)
    sure = [state for state in found.mdp.nonterminal if state != target and not isinstance(time(state), Infinity)]
    return first_step_system(moves, namer("m"), sure, lambda s: ZERO if s == target else time(s), moves.time)


def _first_step(found: Passages, state: Label, target: Label) -> Math:
    time, moves = found.times[target].exact, Moves(found.mdp, found.policy)
    products = [(p, time(other)) for other, p in moves.leaving(state).items() if other != target]
    return worked_sum(applied("m", state), products, time(state), moves.time(state))


def _to_one(found: Passages, target: Label, focus: Label) -> Document:
    mdp, time, system = found.mdp, found.times[target].exact, _system(found, target)
    words = f" be the mean {_what(found)} until the chain next enters {named([target])}."
    document: Document = [Heading(f"To {named([target])}", 3), Paragraph(["Let ", formula("m(s)"), words])]
    if endless := [state for state in mdp.states if isinstance(time(state), Infinity)]:
        document.append(Paragraph(f"It is infinite from {named(endless)}, where that may never happen."))
    if worked_states(system.states, focus):
        lead = Paragraph("Count the first step, and then those that follow unless it has arrived:")
        document += [lead, system.written(focus), *system.solved(focus)]
    if target not in endless and mdp.actions(target):
        document += [
            Paragraph("In the same way, the time to return is"),
            Equations([_first_step(found, target, target)]),
        ]
    return document


def working(found: Passages, focus: Focus) -> Document:
    document: Document = [Heading("Mean passage times", 2), *the_policy(found.mdp, found.policy)]
    for target in first([*found.times], "targets", _SIDE_BY_SIDE):
        document += _to_one(found, target, focus.state)
    return document + generic(found.mdp, found.policy)


def reason(found: Passages, entry: Entry) -> Inline:
    state, target = entry.labels[0], entry.labels[-1]
    if isinstance(found.times[target].exact(state), Infinity):
        return f"From there, the chain may never enter {named([target])}."
    if not found.mdp.actions(state):
        return "A terminal state is never left, so the next step returns to it."
    return ["Count the first step, and then those that follow: ", _first_step(found, state, target), "."]


def _passage(found: Passages, state: Label, target: Label) -> Exact:
    return found.times[target].exact(state)


TOPIC = Topic(
    "passage",
    Passages,
    passages,
    view,
    options=(
        CHAIN_POLICY,
        Option("to", Holds.STATE, "find the times only to this state", in_claims=False),
    ),
    data=data,
    working=working,
    explains_terminals=True,
    quantities=(
        Quantity("passage", Arguments.TWO_STATES, _passage, only_with_marks=True),
        Quantity("recurrence", Arguments.STATE, lambda found, state: _passage(found, state, state), ("returntime",)),
    ),
    discounted=False,
    reason=reason,
    slips=(passage_misread, times_ignored, slip_ignored),
)
