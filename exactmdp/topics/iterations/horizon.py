"""A finite horizon, which is solved by backward induction, stage by stage."""

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.phrases import expected_at_start, opening, start_line
from exactmdp.document.tables import Numbers, state_table
from exactmdp.english import counted
from exactmdp.model.labels import States
from exactmdp.solvers.horizon import FiniteHorizon, finite_horizon
from exactmdp.solvers.results.mappings import rules_of
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.iterations.quantities import HORIZON_QUANTITIES, horizon_reason
from exactmdp.topics.iterations.slips import SWEEP_SLIPS
from exactmdp.topics.iterations.views import best_actions, best_data, is_fixed, listed_sweeps, sweep_blocks
from exactmdp.topics.iterations.working import backup_lines
from exactmdp.topics.values.views import unending_aside
from exactmdp.topics.values.working import chosen, is_detailed, over_actions, policy_line

_SUMS = 60  # values that are shown over all stages, if that allows three stages


def horizon_working(plan: FiniteHorizon, focus: Focus) -> Document:
    """Work back from the end. A stage is numbered by the decisions that are left."""
    mdp, trace = plan.mdp, plan.trace
    policy = None if trace.fixed is None else rules_of(mdp, trace.fixed)
    choosing = policy is None and mdp.table.has_choice
    document: Document = [Heading("Backward induction", 2)]
    if policy is not None and mdp.table.has_choice:
        document.append(Paragraph(["The policy is ", policy_line(mdp, policy), "."]))
    lead = [formula("Vₖ"), " is a state's value with ", formula("k"), " decisions left. We work back from the end"]
    if mdp.table.has_choice:
        combined = formula(over_actions(mdp), " ") if choosing else formula(Math("Σₐ", r"\sum_{a}"), " π(a|s)·")
        rule = [formula("Qₖ(s, a) = ", Backups(mdp).general("Vₖ₋₁")), formula("Vₖ(s) = ", combined, "Qₖ(s, a)")]
        document += [Paragraph([lead, ":"]), Equations(rule)]
    else:
        document.append(Paragraph([lead, "."]))

    states, earlier = chosen(mdp, focus.state), (focus.step or 1) - 1
    document += [
        Paragraph(f"With {counted(earlier, 'decision')} left the values are" if earlier else "When time is up:"),
        state_table(mdp, Numbers(formula("V" + subscript(earlier)), trace.sweep(earlier).values.exact)),
    ]
    most = max(3, _SUMS // max(len(mdp.nonterminal), 3))
    numbers = first(range(1, plan.horizon + 1), "stages", most) if focus.step is None else [focus.step]
    for left in numbers:
        stage = plan.stages[plan.horizon - left]
        backups = [backup_lines(trace, stage, state, is_detailed(mdp, focus.state), policy) for state in states]
        document.append(Heading(f"{counted(left, 'decision')} left", 3))
        document += map(Equations, backups) if choosing else [Equations([lines[0] for lines in backups])]
        only = [focus.state] if focus.state is not None and left == numbers[-1] else None
        document += sweep_blocks(stage, best_actions(trace, left) if choosing else None, "optimal actions", states=only)
    if focus.step is not None:
        return document
    if plan.horizon and plan.horizon not in numbers:
        best = best_actions(trace, plan.horizon) if choosing else None
        document.append(Heading(f"Going on in this way, with {counted(plan.horizon, 'decision')} left", 3))
        document += sweep_blocks(
            plan.stages[0], best, "optimal actions", states=None if focus.state is None else states
        )
    return document + start_line(mdp, expected_at_start(mdp, plan.values))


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
