"""The topic of a finite horizon, which is solved by backward induction."""

from exactmdp.document.blocks import Document, Heading
from exactmdp.document.maths import formula
from exactmdp.document.phrases import expected_at_start, opening, start_line
from exactmdp.document.tables import Numbers, state_table
from exactmdp.english import counted
from exactmdp.model.labels import States
from exactmdp.solvers.horizon import FiniteHorizon, finite_horizon
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.core.topic import Stepwise, Topic
from exactmdp.topics.iterations.horizon_working import horizon_working
from exactmdp.topics.iterations.quantities import HORIZON_QUANTITIES
from exactmdp.topics.iterations.reasons import horizon_reason
from exactmdp.topics.iterations.slips import SWEEP_SLIPS
from exactmdp.topics.iterations.views import best_actions, best_data, is_fixed, listed_sweeps, sweep_blocks
from exactmdp.topics.values.views import unending_aside


def horizon_view(plan: FiniteHorizon, q: bool = False, states: States = None) -> Document:
    """Show each stage from the first decision on, with all its best actions."""
    mdp, fixed = plan.mdp, is_fixed(plan.trace)
    whose = " under the policy" if fixed and mdp.table.has_choice else ""
    document = opening(mdp, f"a horizon of {counted(plan.horizon, 'decision')}{whose}")
    for stage in map(plan.stages.__getitem__, listed_sweeps(plan.trace, plan.horizon, "stages", states)):
        best = None if fixed else best_actions(plan.trace, stage.number)
        document.append(Heading(f"{counted(stage.number, 'decision')} left", 2))
        document += sweep_blocks(stage, best, "optimal actions", q, states)
    if not plan.horizon or any(map(plan.final.exact, mdp.nonterminal)):
        document.append(Heading("When time is up", 2))
        document.append(state_table(mdp, Numbers(formula("V₀"), plan.final.exact), states=states))
    return document + start_line(mdp, expected_at_start(mdp, plan.values)) + unending_aside(mdp, "a finite horizon")


def horizon_data(plan: FiniteHorizon, q: bool = False, states: States = None) -> Data:
    plan.trace.check_listing(plan.horizon)
    stages = [
        {"left": str(stage.number), "values": values_data(stage.values, states)}
        | best_data("optimal_actions", plan.trace, stage.number, states)
        | q_data(stage.q, q, states)
        for stage in plan.stages
    ]
    ends = {"values": values_data(plan.values, states), "final": values_data(plan.final, states)}
    return {"horizon": str(plan.horizon), **ends, "stages": stages}


TOPIC = Topic(
    "horizon",
    FiniteHorizon,
    finite_horizon,
    horizon_view,
    options=(
        Option("horizon", Holds.COUNT, "the number of decisions", required=True, positional=True),
        Option("final", Holds.VALUES, "what states are worth when time is up; 0 by default"),
        policy_option("follow this policy, instead of the best actions"),
    ),
    view_options=(SHOW_Q, SHOW_STATES),
    data=horizon_data,
    working=horizon_working,
    steps=Stepwise("stage", lambda plan: plan.horizon),
    quantities=HORIZON_QUANTITIES,
    index="horizon",
    reason=horizon_reason,
    slips=SWEEP_SLIPS,
)
