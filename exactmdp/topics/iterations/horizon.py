"""A finite horizon, which is solved by backward induction, stage by stage."""

from exactmdp.document.blocks import Document, Heading, Paragraph
from exactmdp.document.maths import formula, subscript
from exactmdp.document.phrases import expected_at_start, opening, start_line
from exactmdp.english import counted
from exactmdp.model.labels import States
from exactmdp.solvers.horizon import FiniteHorizon, finite_horizon
from exactmdp.solvers.results.mappings import rules_of
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.iterations.in_n import VALUES_IN_N
from exactmdp.topics.iterations.quantities import HORIZON_QUANTITIES, horizon_reason
from exactmdp.topics.iterations.slips import SWEEP_SLIPS
from exactmdp.topics.iterations.steps import (
    best_actions,
    best_data,
    listed_sweeps,
    sweep_blocks,
    sweep_equations,
    sweep_rule,
    sweeps_worked,
)
from exactmdp.topics.values.views import unending_aside, values_table


def horizon_working(plan: FiniteHorizon, focus: Focus) -> Document:
    """Work back from the end. A stage is numbered by the decisions that are left."""
    mdp, trace = plan.mdp, plan.trace
    policy = None if trace.fixed is None else rules_of(mdp, trace.fixed)
    choosing = policy is None and mdp.table.has_choice
    lead = [formula("Vₖ"), " is a state's value with ", formula("k"), " decisions left. We work back from the end"]
    earlier = (focus.step or 1) - 1
    document: Document = [
        Heading("Backward induction", 2),
        *sweep_rule(mdp, policy, lead, "Vₖ₋₁"),
        Paragraph(f"With {counted(earlier, 'decision')} left the values are" if earlier else "When time is up:"),
        values_table(mdp, "V" + subscript(earlier), trace.sweep(earlier).values),
    ]

    def outcome_of(left: int, states: States) -> Document:
        best = best_actions(trace, left) if choosing else None
        return sweep_blocks(plan.stages[plan.horizon - left], best, "optimal actions", states=states)

    most = sweeps_worked(len(mdp.nonterminal))
    numbers = focus.steps(plan.horizon, "stages", most)
    for left in numbers:
        document.append(Heading(f"{counted(left, 'decision')} left", 3))
        document += sweep_equations(trace, plan.stages[plan.horizon - left], focus.state, policy)
        document += outcome_of(left, focus.states if left == numbers[-1] else None)
    if focus.step is not None:
        return document
    if plan.horizon and plan.horizon not in numbers:
        document.append(Heading(f"Going on in this way, with {counted(plan.horizon, 'decision')} left", 3))
        document += outcome_of(plan.horizon, focus.states)
    return document + start_line(mdp, expected_at_start(mdp, plan.values))


def horizon_view(plan: FiniteHorizon, q: bool = False, states: States = None) -> Document:
    """Show each stage from the first decision on, with all its best actions."""
    mdp, fixed = plan.mdp, plan.trace.fixed is not None
    whose = " under the policy" if fixed and mdp.table.has_choice else ""
    document = opening(mdp, f"a horizon of {counted(plan.horizon, 'decision')}{whose}")
    for stage in map(plan.stages.__getitem__, listed_sweeps(plan.trace, plan.horizon, "stages", states)):
        best = None if fixed else best_actions(plan.trace, stage.number)
        document.append(Heading(f"{counted(stage.number, 'decision')} left", 2))
        document += sweep_blocks(stage, best, "optimal actions", q, states)
    if not plan.horizon or any(map(plan.final.exact, mdp.nonterminal)):
        document.append(Heading("When time is up", 2))
        document.append(values_table(mdp, "V₀", plan.final, states))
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
        Option(
            "horizon",
            Holds.COUNT,
            "the number of decisions, or n for formulas",
            required=True,
            positional=True,
            takes_n=True,
        ),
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
    parts=(VALUES_IN_N,),
)
