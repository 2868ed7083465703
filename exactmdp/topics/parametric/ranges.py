"""The reverse questions: where a policy or an action is optimal, as ranges or inequalities, or one beats another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import opening
from exactmdp.document.tables import policy_column, state_table
from exactmdp.errors import SolverError
from exactmdp.model.inputs import BoundsLike, PolicyLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import with_a_choice
from exactmdp.solvers.operations.clock import is_average
from exactmdp.solvers.operations.gain_regions import gain_regions, varying
from exactmdp.solvers.operations.gain_rounds import gain_round
from exactmdp.solvers.parametric.conditions import Conditions, optimality_conditions
from exactmdp.solvers.parametric.regions import regions
from exactmdp.solvers.parametric.walk import freed
from exactmdp.solvers.parametric.where import better_spans, optimal_spans
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import evaluate
from exactmdp.topics.core.data import Data, policy_data
from exactmdp.topics.core.options import BOUNDS, CRITERION, PARAMETER, Holds, Option, policy_option
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.operations.regions import gain_thresholds
from exactmdp.topics.operations.rounds import determination
from exactmdp.topics.parametric.views import ends_list
from exactmdp.topics.parametric.working import thresholds
from exactmdp.topics.values.evaluation import evaluation_working
from exactmdp.topics.values.working import chosen, policy_line, q_sums, system


@dataclass(frozen=True, eq=False)
class Ranges(Result):
    """The `spans` of a symbol on which a `policy` is optimal or `beats` another, or an `action` is optimal."""

    mdp: MDP = field(repr=False)
    spans: Sequence[Span]
    policy: PolicyLike
    beats: PolicyLike
    state: Label
    action: Label
    parameter: str | None
    bounds: BoundsLike | None
    on_average: bool = False


def ranges(
    mdp: MDP,
    policy: PolicyLike = None,
    beats: PolicyLike = None,
    state: Label = None,
    action: Label = None,
    parameter: str | None = None,
    bounds: BoundsLike | None = None,
    criterion: str | None = None,
) -> Ranges:
    """Answer one of the questions. A `state` goes with an `action`, or is where two policies are compared."""
    if beats is not None and (policy is None or action is not None):
        raise SolverError("to compare two policies, give both, and no action.")
    if beats is not None:
        spans = better_spans(mdp, policy, beats, state=state, parameter=parameter, bounds=bounds, criterion=criterion)
    else:
        spans = optimal_spans(
            mdp, policy, state=state, action=action, parameter=parameter, bounds=bounds, criterion=criterion
        )
    if action is not None:
        action = mdp.actions(state)[mdp.action_index(mdp.index(state), action)]
    model = (varying if is_average(criterion) else freed)(mdp, spans[0].symbol if spans else parameter)
    return Ranges(model, spans, policy, beats, state, action, parameter, bounds, is_average(criterion))


def _conclusion(found: Ranges) -> Document:
    if found.action is not None:
        subject = f"In state {label_text(found.state)}, {label_text(found.action)} is optimal"
    elif found.beats is None:
        subject = "The policy is optimal"
    elif found.state is None:
        subject = "The policy is better than the other (in some state, and worse in none)"
    else:
        subject = f"The policy is better than the other in state {label_text(found.state)}"
    if not found.spans:
        return [Paragraph([subject, " nowhere in the range."])]
    where = between(" or ", [*map(value_math, found.spans)])
    return [Paragraph([subject, " exactly for ", where, "."]), *ends_list(found.spans)]


def ranges_view(found: Ranges) -> Document:
    return [
        *opening(found.mdp, "ranges" + " under the average criterion" * found.on_average, not found.on_average),
        *_conclusion(found),
    ]


def ranges_working(found: Ranges, focus: Focus) -> Document:
    """Find the values of the two policies; or else follow the optimal actions through the range."""
    mdp = found.mdp
    if found.beats is None and found.on_average:
        document = gain_thresholds(gain_regions(mdp, found.parameter, found.bounds), Focus(found.state))
    elif found.beats is None:
        document = thresholds(regions(mdp, found.parameter, found.bounds), Focus(found.state))
    else:
        document = [Heading("Comparing two policies", 2)]
        for whose, policy in ("The policy", found.policy), ("The other policy", found.beats):
            if found.on_average:
                step = gain_round(mdp, policy)
                document.append(Paragraph([f"{whose} is ", policy_line(mdp, step.policy) or "fixed", "."]))
                document += determination(step, found.state)
                continue
            evaluation = evaluate(mdp, policy)
            document.append(Paragraph([f"{whose} is ", policy_line(mdp, evaluation.policy) or "fixed", "."]))
            document += system(mdp, evaluation.policy, evaluation.values, found.state)
    return [*document, Heading("The answer", 2), *_conclusion(found)]


TOPIC = Topic(
    "ranges",
    Ranges,
    ranges,
    ranges_view,
    options=(
        policy_option("ask where this policy is optimal"),
        Option("beats", Holds.POLICY, "ask where --policy is better than this one"),
        Option("state", Holds.STATE, "the state to ask about"),
        Option("action", Holds.ACTION, "ask where this action is optimal in the --state"),
        PARAMETER,
        BOUNDS,
        CRITERION,
    ),
    data=lambda found: {"ranges": [*map(exact_data, found.spans)]},
    working=ranges_working,
)


def conditions_view(conditions: Conditions) -> Document:
    """Show the inequalities under which a policy is optimal, and what each rules out."""
    mdp = conditions.mdp
    policy = state_table(mdp, *policy_column(mdp, conditions.policy), states=mdp.nonterminal)
    return [*opening(mdp, "when the policy is optimal"), policy, *_inequalities(conditions)]


def _inequalities(conditions: Conditions) -> Document:
    provided = f"Provided that {' and '.join(conditions.assumptions)}, the policy is "
    if not conditions.inequalities:
        return [Paragraph(provided + "always optimal.")]
    never = any(isinstance(inequality.exact, Fraction) for inequality in conditions.inequalities)
    rows: list[list[Inline]] = [
        [
            "; ".join(f"{label_text(action)} in {label_text(state)}" for state, action in first(each.against, None, 3)),
            value_math(each.relation),
        ]
        for each in first(conditions.inequalities, "conditions")
    ]
    verdict = "never optimal: one of these cannot hold." if never else "optimal exactly when all of these hold."
    return [Paragraph(provided + verdict), Table(["no worse than", "condition"], rows)]


def conditions_data(conditions: Conditions) -> Data:
    inequalities = [
        {"text": str(each), "nonnegative": exact_data(each.exact), "against": [*map(labels_data, each.against)]}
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
    deciding = with_a_choice(mdp, chosen(mdp, focus.state))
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


def _conditions(mdp: MDP, policy: PolicyLike = None, parameter: str | None = None) -> Conditions:
    return optimality_conditions(freed(mdp, parameter), policy)


CONDITIONS = Topic(
    "conditions",
    Conditions,
    _conditions,
    conditions_view,
    options=(policy_option("ask where this policy is optimal", required=True), PARAMETER),
    data=conditions_data,
    working=conditions_working,
)
