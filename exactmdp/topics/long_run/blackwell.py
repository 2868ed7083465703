"""The topic of Blackwell optimality: the actions that are best for every γ close enough to 1."""

from exactmdp.document.blocks import Document, Paragraph
from exactmdp.document.phrases import (
    opening,
)
from exactmdp.document.tables import actions_column, grid, state_table
from exactmdp.model.labels import States
from exactmdp.solvers.long_run.average import Blackwell, blackwell
from exactmdp.topics.core.data import Data, policy_data, values_data
from exactmdp.topics.core.options import SHOW_STATES
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.long_run.expansion_working import blackwell_reason, blackwell_working
from exactmdp.topics.values.views import unending_aside


def blackwell_view(result: Blackwell, states: States = None) -> Document:
    mdp, best = result.mdp, result.optimal_actions
    return [
        *opening(mdp, "Blackwell-optimal actions", discounted=False),
        Paragraph("These actions are optimal for every γ close enough to 1."),
        *(grid(mdp, None, best.__getitem__) if states is None else []),
        state_table(mdp, *actions_column(mdp, "actions", best), states=states),
        *unending_aside(mdp, "values below γ = 1"),
    ]


def blackwell_data(result: Blackwell, states: States = None) -> Data:
    return {
        "policy": policy_data(result.policy, states),
        "optimal_actions": values_data(result.optimal_actions, states),
    }


TOPIC = Topic(
    "blackwell",
    Blackwell,
    blackwell,
    blackwell_view,
    view_options=(SHOW_STATES,),
    data=blackwell_data,
    working=blackwell_working,
    quantities=(
        Quantity("blackwell", Arguments.STATE, lambda result, state: result.optimal_actions[state], gives_actions=True),
    ),
    discounted=False,
    reason=blackwell_reason,
)
