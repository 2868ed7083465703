"""Policy iteration and modified policy iteration, round by round."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.phrases import actions_text, expected_at_start, opening, rule_text, start_line
from exactmdp.document.tables import (
    Numbers,
    Words,
    actions_column,
    grid,
    marking,
    policy_column,
    q_table,
    state_table,
    taken,
)
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.inputs import PolicyLike, ValuesLike
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.modified_policy_iteration import modified_policy_iteration
from exactmdp.solvers.policy_steps import PolicyIteration, PolicyStep, policy_iteration
from exactmdp.solvers.results.mappings import Rule
from exactmdp.solvers.stopping import CAP
from exactmdp.solvers.valuations import evaluate
from exactmdp.solvers.value_steps import value_iteration
from exactmdp.topics.core.data import Data, fields_data, values_data
from exactmdp.topics.core.drawing import Drawn, value_pictures
from exactmdp.topics.core.options import (
    CRITERION,
    INITIAL,
    RELATIVE_TO,
    SHOW_Q,
    SHOW_STATES,
    TEST,
    Holds,
    Option,
    policy_option,
)
from exactmdp.topics.core.topic import Focus, Stepwise, Topic, only_a_part
from exactmdp.topics.iterations.steps import STOPS, error_line, readable_steps, sweep_equations, sweep_notes
from exactmdp.topics.iterations.sweeps import CAP_OPTION, TOLERANCE
from exactmdp.topics.values.views import endless, values_table
from exactmdp.topics.values.working import best_word, chosen, is_detailed, policy_line, q_sums, system

_ACTIONS_ACROSS = 6


TIE_BROKEN = Paragraph(
    "No action has a better Q, yet the policy is not optimal, which can happen only at γ = 1. "
    "The tie is broken in favour of an action that does better in the long run."
)


def step_blocks(step: PolicyStep, q: bool = False, states: States = None) -> Document:
    """Show a round's policy, the values found for it, and the actions that are greedy against them."""
    mdp = step.mdp
    columns: list[Numbers | Words] = [*policy_column(mdp, step.policy), Numbers(formula("V"), step.values.exact)]
    marks = marking("best", step.greedy_actions.__getitem__)
    return [
        *(grid(mdp, step.values.exact, taken(step.policy)) if states is None else []),
        state_table(mdp, *columns, *actions_column(mdp, "greedy actions", step.greedy_actions), states=states),
        *([q_table(mdp, formula("Q"), step.q, marks, states)] if q else []),
        *([TIE_BROKEN] if step.broke_tie else []),
    ]


def policy_step_view(step: PolicyStep, q: bool = False, states: States = None) -> Document:
    return opening(step.mdp, "a round of policy iteration") + step_blocks(step, q, states)


def policy_iteration_view(run: PolicyIteration, q: bool = False, states: States = None) -> Document:
    """Show each round, and what is known of the last."""
    mdp = run.mdp
    document = opening(mdp, "policy iteration" if run.sweeps is None else "modified policy iteration")
    if run.sweeps is not None:
        document.append(Paragraph(f"Each round evaluates its policy by {counted(run.sweeps, 'sweep')}, not exactly."))
    for number in [*readable_steps(range(len(run.steps) - 1), "earlier rounds", mdp, states), len(run.steps) - 1]:
        document += [Heading(f"Round {number + 1}", 2), *step_blocks(run.steps[number], q, states)]
    return document + rounds_ending(run)


def rounds_ending(run: PolicyIteration) -> Document:
    """Say why policy iteration stopped, and how its last values stand to V*."""
    mdp, reason = run.mdp, STOPS.get(run.stopped, "because the policy is proved optimal")
    document: Document = [
        Paragraph(f"Stopped after {counted(len(run.steps), 'round')}, {reason}."),
        error_line(formula("V"), formula("V*"), run.error_bound, mdp.exact_discount == 1),
        *start_line(mdp, expected_at_start(mdp, run.values), "Value" if run.sweeps is None else "Last value"),
    ]
    if run.sweeps is None and mdp.exact_discount == 1:
        document += endless(evaluate(mdp, run.policy))
    return document + sweep_notes(run)


def policy_iteration_data(run: PolicyIteration, q: bool = False, states: States = None) -> Data:
    steps = [fields_data(step, q, states) for step in run.steps]
    return {
        "rounds": str(len(steps)),
        "stopped": run.stopped,
        "error_bound": exact_data(run.error_bound),
        "policy": steps[-1]["policy"],
        "values": steps[-1]["values"],
        "optimal_actions": values_data(run.optimal_actions, states),
        "steps": steps,
    }


def _q_matrix(step: PolicyStep, states: Sequence[Label]) -> Table:
    """List a round's Q-values with a column for each action, unless there are too many."""
    mdp = step.mdp
    actions = [*dict.fromkeys(action for state in states for action in mdp.actions(state))]
    if len(actions) > _ACTIONS_ACROSS:
        return q_table(mdp, formula("Q"), step.q, marking("best", step.greedy_actions.__getitem__), states)

    def entry(state: Label, action: Label) -> Inline:
        if action not in mdp.actions(state):
            return ""
        sign, (written,) = together([step.q[state].exact(action)])
        return formula("≈ " if "≈" in sign else "", written)

    def row(s: Label) -> list[Inline]:
        current, best = rule_text(step.policy[s]), actions_text(step.greedy_actions[s])
        return [label_text(s), *(entry(s, a) for a in actions), current, best]

    return Table(["state", *map(label_text, actions), "current", "best"], [*map(row, states)], "l" + "r" * len(actions))


def improvement(mdp: MDP, old: Mapping[Label, Rule], new: Mapping[Label, Rule]) -> Paragraph:
    changed = [state for state in mdp.nonterminal if old[state] != new[state]]
    if not changed:
        return Paragraph("No action changes.")
    shown = first(changed, None, 12)
    changes: list[Inline] = [
        [f"in state {label_text(s)} from ", rule_text(old[s]), " to ", rule_text(new[s])] for s in shown
    ]
    more = f"; and in {len(changed) - len(shown):,} more states" if len(shown) < len(changed) else ""
    return Paragraph(["The policy changes ", between("; ", changes), more, "."])


def _lookahead(step: PolicyStep, state: Label) -> Document:
    """Write the Q-values against a round's values."""
    mdp, states = step.mdp, chosen(step.mdp, state)
    document: Document = [Paragraph("Looking one step ahead gives these Q-values:")]
    if is_detailed(mdp, state):
        document += [Equations(q_sums(mdp, s, "", step.values, step.q, named=False)) for s in states]
    return [*document, _q_matrix(step, states), *([TIE_BROKEN] if step.broke_tie else [])]


def _policy_paragraph(step: PolicyStep) -> Paragraph:
    return Paragraph(["The policy is ", policy_line(step.mdp, step.policy) or "fixed", "."])


def _sweeps_of_round(run: PolicyIteration, number: int, state: Label) -> Document:
    """Write the sweeps by which a round of modified policy iteration evaluates its policy."""
    mdp, step = run.mdp, run.steps[number - 1]
    before = run.steps[number - 2].values if number > 1 else run.start_values
    assert before is not None
    swept = value_iteration(mdp, run.sweeps, policy=step.policy, initial=dict(before))
    document: Document = [Paragraph("Sweep it, starting from"), values_table(mdp, "V₀", before)]
    for k in first(range(1, swept.sweeps + 1), "sweeps of each round", 5):
        document += sweep_equations(swept.trace, swept.steps[k], state, swept.fixed_policy)
    return [*document, Paragraph("The round ends with the values"), values_table(mdp, "V", step.values)]


def rounds_working(run: PolicyIteration, focus: Focus) -> Document:
    """Write each round, or only one: the evaluation, the Q table and the improvement."""
    mdp, state = run.mdp, focus.state
    title, evaluation = "Policy iteration", "finds the values of the current policy exactly"
    if run.sweeps is not None:
        title = "Modified policy iteration"
        evaluation = f"makes {counted(run.sweeps, 'sweep')} of the current policy to estimate its values"
    method = (
        f"Each round {evaluation}, and then looks one step ahead with them. Each state takes an action with the "
        f"{best_word(mdp)} Q: its current one if that is among them, and otherwise the first."
    )
    if any(isinstance(rule, Mapping) for rule in run.steps[0].policy.values()):
        method += " A state that mixes actions takes the first best one."
    document: Document = [
        Heading(title, 2),
        Paragraph(method),
        Equations([formula("Q(s, a) = ", Backups(mdp).general("V"))]),
    ]
    numbers = focus.steps(len(run.steps), "rounds", 12)
    for k in numbers:
        step = run.steps[k - 1]
        document += [Heading(f"Round {k}", 3), _policy_paragraph(step)]
        if run.sweeps is None:
            document += system(mdp, step.policy, step.values, state, brief=k != numbers[0])
        else:
            document += _sweeps_of_round(run, k, state)
        document += _lookahead(step, state)
        if k < len(run.steps):
            document.append(improvement(mdp, step.policy, run.steps[k].policy))
        else:
            document += [Paragraph("No action changes.")] if run.sweeps is None else []
            document += rounds_ending(run)
    return document


def step_working(step: PolicyStep, focus: Focus) -> Document:
    """Write the lookahead of a round that stands alone. Its values may be exact, or come from sweeps."""
    return [
        Heading("A round of policy iteration", 2),
        _policy_paragraph(step),
        Paragraph("The values found for it are"),
        values_table(step.mdp, "V", step.values),
        *_lookahead(step, focus.state),
    ]


def _swept_rounds(
    mdp: MDP,
    sweeps: int | None = None,
    policy: PolicyLike = None,
    initial: ValuesLike | None = None,
    rounds: int | None = None,
    tolerance: NumberLike | None = None,
    max_rounds: int = CAP,
) -> PolicyIteration:
    if sweeps is None:
        raise SolverError("say how many sweeps make a round, as in --sweeps 3.")
    return modified_policy_iteration(
        mdp, sweeps, policy, values=initial, rounds=rounds, tolerance=tolerance, max_rounds=max_rounds
    )


def _drawn(result: PolicyIteration | PolicyStep) -> Drawn:
    return Drawn(result.mdp, "A policy and the values found for it", result.values, taken(result.policy))


_PICTURES = value_pictures(_drawn)

TOPIC = Topic(
    "rounds",
    PolicyIteration,
    lambda mdp, policy=None, **options: policy_iteration(mdp, policy, **options),
    policy_iteration_view,
    options=(policy_option("start from this policy"), CRITERION, RELATIVE_TO, TEST),
    view_options=(SHOW_Q, SHOW_STATES),
    data=policy_iteration_data,
    working=rounds_working,
    steps=Stepwise("round", lambda run: len(run.steps)),
    pictures=_PICTURES,
    parts=(Topic("round", PolicyStep, only_a_part, policy_step_view, working=step_working, pictures=_PICTURES),),
)
MODIFIED = replace(
    TOPIC,
    name="modified",
    run=_swept_rounds,
    options=(
        TOPIC.options[0],
        Option("sweeps", Holds.COUNT, "N sweeps make a round"),
        INITIAL,
        Option("rounds", Holds.COUNT, "stop after N rounds of modified policy iteration"),
        TOLERANCE,
        CAP_OPTION._replace(name="max_rounds"),
    ),
)
