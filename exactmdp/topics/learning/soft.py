"""The topic of the best ε-soft policy."""

from dataclasses import replace

from exactmdp.arithmetic.scalars import scalar, symbols_of
from exactmdp.document.blocks import Document, Heading, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import opening
from exactmdp.document.tables import Numbers, actions_column, grid, policy_column, q_table, state_table
from exactmdp.errors import ClaimError, SolverError
from exactmdp.model.labels import States
from exactmdp.solvers.learning.soft import SoftSolution, best_soft_policy
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, Holds, Option
from exactmdp.topics.core.quantities import AnyQuantity
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.table import topic_of
from exactmdp.topics.values.quantities import BEST_ACTIONS, PI, Q, V, value_reason


def _least(found: SoftSolution) -> Paragraph:
    written = blackboard(found.exact_epsilon)
    epsilon = written if written.text == "ε" else formula("ε = ", written)
    return Paragraph(
        ["With ", epsilon, ", every action has at least the probability ε/|A|, and the greedy one has the rest."]
    )


def _is_in_cases(found: SoftSolution) -> bool:
    """Tell whether the greedy actions may depend on symbols."""
    return bool(found.blurred.regions or found.blurred.pieces)


def _refuse_q(found: SoftSolution, q: bool) -> None:
    if q and _is_in_cases(found):
        raise SolverError("the Q-values of the best ε-soft policy need a value for every symbol.")


def soft_view(found: SoftSolution, q: bool = False, states: States = None) -> Document:
    _refuse_q(found, q)
    mdp = found.mdp
    head = [*opening(mdp, "the best ε-soft policy"), _least(found)]
    if _is_in_cases(found):
        return [*head, *topic_of(found.blurred).view(found.blurred, states=states)[2:]]
    columns = [*actions_column(mdp, "greedy", found.optimal_actions), *policy_column(mdp, found.policy)]
    return [
        *head,
        *(grid(mdp, found.values.exact, found.optimal_actions.__getitem__) if states is None else []),
        state_table(mdp, Numbers("V", found.values.exact), *columns, states=states),
        *([q_table(mdp, "Q", found.q, states=states)] if q else []),
    ]


def soft_data(found: SoftSolution, q: bool = False, states: States = None) -> Data:
    _refuse_q(found, q)
    data: Data = {"epsilon": exact_data(found.exact_epsilon), "values": values_data(found.values, states)}
    if _is_in_cases(found):
        return topic_of(found.blurred).data(found.blurred, states=states) | data
    data |= {"optimal_actions": values_data(found.optimal_actions, states), "policy": policy_data(found.policy, states)}
    return data | q_data(found.q, q, states)


def soft_working(found: SoftSolution, focus: Focus) -> Document:
    idea = (
        "To follow an ε-soft policy is to choose freely, and then with probability ε to have the choice replaced by a "
        "uniform one. So we solve the model in which that replacement is a part of every action."
    )
    working = topic_of(found.blurred).working
    inner = working(found.blurred, focus) if working else []
    result = [Heading("The best ε-soft policy", 2), *soft_view(found, states=focus.states)[2:]]
    return [Heading("Building exploration into the model", 2), Paragraph(idea), *inner, *result]


def _at_a_number(run: Run) -> Run:
    if symbols_of(scalar(str(run.option("epsilon")))):
        raise ClaimError("in a claim, ε is a number, as in 'soft: 0.1'.")
    return run


def _soft(quantity: AnyQuantity) -> AnyQuantity:
    return replace(quantity, checked_run=_at_a_number, ranked_by=None)


TOPIC = Topic(
    "soft",
    SoftSolution,
    best_soft_policy,
    soft_view,
    options=(Option("epsilon", Holds.NUMBER, "ε, from 0 to 1", required=True, spelling="soft", positional=True),),
    view_options=(SHOW_Q, SHOW_STATES),
    data=soft_data,
    working=soft_working,
    quantities=(
        _soft(V),
        _soft(Q),
        *(replace(_soft(each), read=lambda found, state: found.optimal_actions[state]) for each in (PI, BEST_ACTIONS)),
    ),
    reason=lambda found, entry: value_reason(found.evaluation, entry) if entry.quantity in "VQ" else "",
)
