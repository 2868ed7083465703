"""The reverse questions: where a policy or an action is optimal, and where one policy beats another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.document.blocks import Document, Heading, Paragraph, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import opening
from exactmdp.errors import SolverError
from exactmdp.model.inputs import BoundsLike, PolicyLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.parametric.regions import regions
from exactmdp.solvers.parametric.walk import freed
from exactmdp.solvers.parametric.where import better_spans, optimal_spans
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import evaluate
from exactmdp.topics.core.options import BOUNDS, PARAMETER, Holds, Option, policy_option
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.parametric.views import ends_list
from exactmdp.topics.parametric.working import thresholds
from exactmdp.topics.values.working import policy_line, system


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


def ranges(
    mdp: MDP,
    policy: PolicyLike = None,
    beats: PolicyLike = None,
    state: Label = None,
    action: Label = None,
    parameter: str | None = None,
    bounds: BoundsLike | None = None,
) -> Ranges:
    """Answer one of the questions. A `state` goes with an `action`, or is where two policies are compared."""
    if beats is not None and (policy is None or action is not None):
        raise SolverError("to compare two policies, give both, and no action.")
    if beats is not None:
        spans = better_spans(mdp, policy, beats, state=state, parameter=parameter, bounds=bounds)
    else:
        spans = optimal_spans(mdp, policy, state=state, action=action, parameter=parameter, bounds=bounds)
    if action is not None:
        action = mdp.actions(state)[mdp.action_index(mdp.index(state), action)]
    model = freed(mdp, spans[0].symbol if spans else parameter)
    return Ranges(model, spans, policy, beats, state, action, parameter, bounds)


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
    return [*opening(found.mdp, "ranges"), *_conclusion(found)]


def ranges_working(found: Ranges, focus: Focus) -> Document:
    """Find the values of the two policies; or else follow the optimal actions through the range."""
    mdp = found.mdp
    if found.beats is None:
        document = thresholds(regions(mdp, found.parameter, found.bounds), Focus(found.state))
    else:
        document = [Heading("Comparing two policies", 2)]
        for whose, policy in ("The policy", found.policy), ("The other policy", found.beats):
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
    ),
    data=lambda found: {"ranges": [*map(exact_data, found.spans)]},
    working=ranges_working,
)
