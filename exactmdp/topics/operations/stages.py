"""A finite horizon whose data or policy change by stage, worked back from the end."""

from dataclasses import dataclass
from typing import Any

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula
from exactmdp.document.phrases import actions_text, opening, rule_text, start_line
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.errors import ClaimError, SolverError
from exactmdp.model.brackets import split
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.extras import FORBIDDEN
from exactmdp.model.states import find_state
from exactmdp.solvers.operations.stage_plan import StagePlan, solve_stages, stages_of
from exactmdp.solvers.valuations import Solution
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.options import Holds, Option, policy_option, read_option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import discount, flipped_sign, max_for_min
from exactmdp.topics.core.topic import AnyTopic, Focus, Stepwise, Topic
from exactmdp.topics.long_run.chain import START_OPTION
from exactmdp.topics.operations.slips import stages_misread
from exactmdp.topics.values.quantities import value_reason
from exactmdp.topics.values.working import best_word, q_sums

_POLICY = policy_option("follow this policy in every stage")


def _stage_table(plan: StagePlan, stage: int) -> Table:
    values, actions, is_best = plan.values[stage], plan.actions.get(stage), isinstance(plan.valuation, Solution)

    def taken(state: Label) -> Inline:
        if actions is None or state not in actions:
            return "(terminal)"
        if not is_best:
            return rule_text(plan.valuation.policy[plan.pairs[stage][state]])
        return actions_text(actions[state]) or "(none avoids a forbidden end)"

    has_choice = actions is not None and plan.valuation.mdp.table.has_choice
    columns = [Words("optimal actions" if is_best else "policy", taken)] if has_choice else []
    return table(first([*values]), Words("state", label_text), Numbers(formula("V"), values.exact), *columns)


def _ending(plan: StagePlan) -> Document:
    barred = (FORBIDDEN,) in plan.valuation.mdp.structure.actions
    note = [Paragraph("A value is infinite where the process may end in a forbidden state.")] if barred else []
    return [*note, *start_line(plan.valuation.mdp, plan.exact_start_value)]


def view(plan: StagePlan) -> Document:
    document = opening(plan.mdp, f"{len(plan.actions):,} stages" if len(plan.actions) > 1 else "one stage")
    for stage in first([*plan.actions], "stages", 24):
        document += [Heading(f"Stage {stage}", 2), _stage_table(plan, stage)]
    return [*document, Heading("When time is up", 2), _stage_table(plan, max(plan.values)), *_ending(plan)]


def data(plan: StagePlan) -> Data:
    stages = [
        {
            "stage": str(k),
            "values": values_data(plan.values[k]),
            "actions": {label_text(s): labels_data(a) for s, a in actions.items()},
        }
        for k, actions in plan.actions.items()
    ]
    return {
        "stages": stages,
        "final": values_data(plan.values[max(plan.values)]),
        "start_value": exact_data(plan.exact_start_value),
    }


def working(plan: StagePlan, focus: Focus) -> Document:
    found, model = plan.valuation, plan.valuation.mdp
    choice = f", and take the {best_word(model)} Q" if isinstance(found, Solution) and model.table.has_choice else ""
    lead = [formula("V(k, s)"), " is what the state s is worth from stage k on. We work back from the end. "]
    document: Document = [
        Heading("Backward induction by stage", 2),
        Paragraph(
            [lead, f"In each stage, we look one step ahead with the values of the next{choice}. When time is up:"]
        ),
        _stage_table(plan, max(plan.values)),
    ]
    stages = [*plan.actions]
    if focus.step is not None and focus.step not in stages:
        raise SolverError(f"there is no stage {focus.step}: the first is {stages[0]}.")
    for stage in first(stages[::-1], "stages", 12) if focus.step is None else [focus.step]:
        pairs = [plan.pairs[stage][s] for s in plan.actions[stage] if focus.state in (None, s, plan.pairs[stage][s])]
        sums = (
            Equations(q_sums(model, pair, "", found.values, found.q, named=False))
            for pair in first(pairs, "states' sums", 12)
        )
        document += [Heading(f"Stage {stage}", 3), *sums, _stage_table(plan, stage)]
    return document + _ending(plan)


@dataclass(frozen=True, eq=False)
class _AtStage(StagePlan):
    """A plan, with the stage that a claim's subscript names."""

    stage: int | None = None

    def at(self, state: Label) -> Label:
        return self.pair(min(self.pairs) if self.stage is None else self.stage, state)


def _solve(
    mdp: MDP,
    policies: str | None = None,
    at_stage: int | None = None,
    backwards: bool = False,
    lenient: bool = False,
    **options: Any,
) -> _AtStage:
    """Solve. A slip may count the stages `backwards`, or be `lenient` and allow the forbidden states."""
    each = None if policies is None else [read_option(mdp, _POLICY, text) for text in split(r"\|", policies)]
    if lenient:
        rows = [(s, a, t, p, 0 if a == FORBIDDEN else r) for s, a, t, p, r in mdp.exact_transitions()]
        mdp, options = mdp.replace(transitions=rows), options | {"forbidden": ()}
    plan = solve_stages(mdp, policies=each, **options)
    stage = max(plan.pairs) - at_stage if backwards and at_stage is not None else at_stage
    return _AtStage(**vars(plan), stage=stage)


def _read_start(mdp: MDP, text: str) -> object:
    """In a model that has stages, a plain state stands for that of the first stage."""
    if find_state(mdp, text) is None and (pairs := stages_of(mdp)):
        text = pair if find_state(mdp, pair := f"({min(pairs)},{text})") is not None else text
    return read_option(mdp, START_OPTION, text, files=True)


def _actions(plan: _AtStage, state: Label) -> tuple[Label, ...]:
    found, pair = plan.valuation, plan.at(state)
    if not isinstance(found, Solution) or isinstance(found.values.exact(pair), Infinity):
        raise ClaimError("there is no best action: the policy is given, or a forbidden end cannot be avoided.")
    return found.optimal_actions[pair]


def _start_value(plan: StagePlan) -> Exact:
    if plan.exact_start_value is None:
        raise ClaimError("the model has no start. Put a line 'start: STATE' before the claim.")
    return plan.exact_start_value


def reason(plan: _AtStage, entry: Entry) -> Inline:
    starts = [plan.at(*entry.labels)] if entry.labels else [*(plan.valuation.mdp.exact_start or ())]
    if len(starts) != 1:
        return "It is the mean of the first stage's values over the start."
    if isinstance(plan.valuation.values.exact(starts[0]), Infinity):
        return "From there, the process may end in a forbidden state."
    return value_reason(plan.valuation, Entry("V", entry.run, tuple(starts)))


TOPIC: AnyTopic = Topic(
    "stages",
    StagePlan,
    _solve,
    view,
    options=(
        Option("decisions", Holds.COUNT, "the number of stages, for a model that has none of its own"),
        Option("final", Holds.VALUES, "what states are worth when time is up; 0 by default"),
        Option("forbidden", Holds.STATES, "the states in which the process must not end, such as 'warm, hot'"),
        _POLICY,
        Option("policies", Holds.TEXT, "a policy for each stage, with | between them, such as 'fast | fast | slow'"),
        START_OPTION._replace(reader=_read_start),
    ),
    data=data,
    working=working,
    steps=Stepwise("stage", lambda plan: max(plan.actions)),
    quantities=(
        Quantity("startvalue", Arguments.NONE, _start_value, needs_index=False),
        Quantity("stagevalue", Arguments.STATE, lambda plan, s: plan.valuation.values.exact(plan.at(s))),
        Quantity("stageaction", Arguments.STATE, _actions, gives_actions=True),
    ),
    index="at_stage",
    reason=reason,
    slips=(flipped_sign, stages_misread, discount, max_for_min),
)
