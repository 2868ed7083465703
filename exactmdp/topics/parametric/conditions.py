"""The inequalities under which a policy is optimal."""

from fractions import Fraction

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import opening
from exactmdp.document.tables import policy_column, state_table
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.parametric.conditions import Conditions, optimality_conditions
from exactmdp.solvers.parametric.walk import freed
from exactmdp.solvers.valuations import evaluate
from exactmdp.topics.core.data import Data, policy_data
from exactmdp.topics.core.options import PARAMETER, policy_option
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.values.evaluation import evaluation_working
from exactmdp.topics.values.working import chosen, q_sums


def conditions_view(conditions: Conditions) -> Document:
    """Show the inequalities under which a policy is optimal, and what each rules out."""
    mdp = conditions.mdp
    policy = state_table(mdp, *policy_column(mdp, conditions.policy), states=mdp.nonterminal)
    return [*opening(mdp, "when the policy is optimal"), policy, *_inequalities(conditions)]


def _inequalities(conditions: Conditions) -> Document:
    provided = f"Provided that {' and '.join(conditions.assumptions)}, the policy is "
    if not conditions.inequalities:
        return [Paragraph(provided + "always optimal.")]
    never = any(isinstance(inequality.expression, Fraction) for inequality in conditions.inequalities)
    rows: list[list[Inline]] = [
        [
            "; ".join(f"{label_text(action)} in {label_text(state)}" for state, action in first(each.against, None, 3)),
            formula(value_math(each.sides()[0]), " ≥ ", value_math(each.sides()[1])),
        ]
        for each in first(conditions.inequalities, "conditions")
    ]
    verdict = "never optimal: one of these cannot hold." if never else "optimal exactly when all of these hold."
    return [Paragraph(provided + verdict), Table(["no worse than", "condition"], rows)]


def conditions_data(conditions: Conditions) -> Data:
    inequalities = [
        {"text": str(each), "nonnegative": exact_data(each.expression), "against": [*map(labels_data, each.against)]}
        for each in conditions.inequalities
    ]
    return {
        "policy": policy_data(conditions.policy),
        "conditions": inequalities,
        "assumptions": [*conditions.assumptions],
    }


def conditions_working(conditions: Conditions, focus: Focus) -> Document:
    """Evaluate the policy, and set each other action against it."""
    mdp = conditions.mdp
    found = evaluate(mdp, conditions.policy)
    deciding = [state for state in chosen(mdp, focus.state) if len(mdp.actions(state)) > 1]
    loops = " At γ = 1, no loop of other actions may do better either." if mdp.exact_discount == 1 else ""
    return [
        *evaluation_working(found, focus),
        Heading("When no action does better", 2),
        Paragraph("Look one step ahead with these values."),
        *(Equations(q_sums(mdp, state, "", found.values, found.q, named=True)) for state in deciding),
        Paragraph(
            f"No action may have a better Q than the policy's value in its state.{loops} "
            "Each such inequality is simplified by dropping the factors that are always positive."
        ),
        *_inequalities(conditions),
    ]


def _run(mdp: MDP, policy: PolicyLike = None, parameter: str | None = None) -> Conditions:
    return optimality_conditions(freed(mdp, parameter), policy)


TOPIC = Topic(
    "conditions",
    Conditions,
    _run,
    conditions_view,
    options=(policy_option("ask where this policy is optimal", required=True), PARAMETER),
    data=conditions_data,
    working=conditions_working,
)
