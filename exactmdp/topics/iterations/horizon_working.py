"""The worked solution of a finite horizon: backward induction, stage by stage."""

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.phrases import expected_at_start, start_line
from exactmdp.document.tables import Numbers, state_table
from exactmdp.english import counted
from exactmdp.solvers.horizon import FiniteHorizon
from exactmdp.solvers.results.mappings import rules_of
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.iterations.views import best_actions, sweep_blocks
from exactmdp.topics.iterations.working import backup_lines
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
