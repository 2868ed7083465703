"""The values of a policy."""

from exactmdp.document.blocks import Document, Heading
from exactmdp.document.maths import formula
from exactmdp.document.phrases import opening
from exactmdp.document.tables import Numbers, grid, marking, policy_column, q_table, state_table, taken
from exactmdp.model.labels import States
from exactmdp.solvers.valuations import Evaluation, evaluate
from exactmdp.solvers.value_steps import value_iteration
from exactmdp.topics.core.drawing import SWEEPS, Drawn, error_curve, value_pictures
from exactmdp.topics.core.options import CHAIN_POLICY, SHOW_Q, SHOW_STATES
from exactmdp.topics.core.topic import Certifiable, Focus, Topic
from exactmdp.topics.values.quantities import EVALUATION_QUANTITIES, value_reason
from exactmdp.topics.values.slips import VALUE_SLIPS
from exactmdp.topics.values.views import closing_remarks, loops_of, valuation_data
from exactmdp.topics.values.working import system, the_policy


def evaluation_view(evaluation: Evaluation, q: bool = False, states: States = None) -> Document:
    """Show a policy with its values, and Q if asked."""
    mdp, values, policy = evaluation.mdp, evaluation.values, evaluation.policy
    return [
        *opening(mdp, "values of the policy" if mdp.table.has_choice else "values"),
        *(grid(mdp, None if mdp.symbols else values.exact, taken(policy)) if states is None else []),
        state_table(mdp, Numbers(formula("V"), values.exact), *policy_column(mdp, policy), states=states),
        *([q_table(mdp, formula("Q"), evaluation.q, marking("policy", taken(policy)), states)] if q else []),
        *closing_remarks(evaluation),
    ]


def evaluation_working(result: Evaluation, focus: Focus) -> Document:
    """Work out the values of a policy."""
    mdp = result.mdp
    return [
        Heading("Evaluating the policy" if mdp.table.has_choice else "Solving for the values", 2),
        *the_policy(mdp, result.policy),
        *system(mdp, result.policy, result.values, focus.state),
        *closing_remarks(result),
    ]


def _drawn(result: Evaluation) -> Drawn:
    return Drawn(result.mdp, "A policy and its values", result.values, taken(result.policy))


TOPIC = Topic(
    "evaluation",
    Evaluation,
    evaluate,
    evaluation_view,
    options=(CHAIN_POLICY,),
    view_options=(SHOW_Q, SHOW_STATES),
    data=valuation_data,
    working=evaluation_working,
    quantities=EVALUATION_QUANTITIES,
    reason=value_reason,
    slips=VALUE_SLIPS,
    pictures={
        **value_pictures(_drawn),
        "error": lambda result, _: error_curve(value_iteration(result.mdp, SWEEPS, policy=result.policy)),
    },
    marked=lambda result: (taken(result.policy), "the policy"),
    answer=lambda r: Certifiable(r.mdp, r.values, r.policy, r.optimum, loops=[loop for loop, _ in loops_of(r)]),
)
