"""Policy iteration, round by round."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.phrases import actions_text, opening, rule_text, start_line, start_value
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
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.policy_steps import PolicyIteration, PolicyStep, policy_iteration
from exactmdp.solvers.policy_values import evaluate
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, policy_option
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.iterations.views import STOPS, error_line, readable_steps, sweep_notes
from exactmdp.topics.values.views import endless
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
        *start_line(mdp, start_value(mdp, run.values), "Value" if run.sweeps is None else "Last value"),
    ]
    if run.sweeps is None and mdp.exact_discount == 1:
        document += endless(evaluate(mdp, run.policy))
    return document + sweep_notes(run)


def policy_step_data(step: PolicyStep, q: bool = False, states: States = None) -> Data:
    return {
        "policy": policy_data(step.policy, states),
        "values": values_data(step.values, states),
        "greedy_actions": values_data(step.greedy_actions, states),
        "broke_tie": step.broke_tie,
        **q_data(step.q, q, states),
    }


def policy_iteration_data(run: PolicyIteration, q: bool = False, states: States = None) -> Data:
    steps = [policy_step_data(step, q, states) for step in run.steps]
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
    mdp = step.mdp
    actions = [*dict.fromkeys(action for state in states for action in mdp.actions(state))]
    if len(actions) > _ACTIONS_ACROSS:
        return q_table(mdp, formula("Q"), step.q, marking("best", step.greedy_actions.__getitem__), states)

    def entry(state: Label, action: Label) -> Inline:
        if action not in mdp.actions(state):
            return ""
        sign, (written,) = together([step.q[state].exact(action)])
        return formula("≈ " * ("≈" in sign), written)

    rows: list[list[Inline]] = [
        [
            label_text(s),
            *(entry(s, a) for a in actions),
            rule_text(step.policy[s]),
            actions_text(step.greedy_actions[s]),
        ]
        for s in states
    ]
    return Table(["state", *map(label_text, actions), "current", "best"], rows, "l" + "r" * len(actions))


def _improvement(mdp: MDP, old: Mapping[Label, Any], new: Mapping[Label, Any]) -> Paragraph:
    changed = [state for state in mdp.nonterminal if old[state] != new[state]]
    shown = first(changed, None, 12)
    changes: list[Inline] = [
        [f"in state {label_text(s)} from ", rule_text(old[s]), " to ", rule_text(new[s])] for s in shown
    ]
    more = f"; and in {len(changed) - len(shown):,} more states" * (len(shown) < len(changed))
    return Paragraph(["The policy changes ", between("; ", changes), more, "."])


def rounds_working(run: PolicyIteration, focus: Focus) -> Document:
    """Write each round, or `only` one: the evaluation, the Q table and the improvement."""
    state, only = focus
    mdp = run.mdp
    document: Document = [
        Heading("Policy iteration", 2),
        Paragraph(
            "Each round finds the values of the current policy exactly, and then looks one step ahead with them. "
            f"Each state takes an action with the {best_word(mdp)} Q: its current one if that is among them, "
            "and otherwise the first."
            + " A state that mixes actions takes the first best one."
            * any(isinstance(rule, Mapping) for rule in run.steps[0].policy.values())
        ),
        Equations([formula("Q(s, a) = ", Backups(mdp).general("V"))]),
    ]
    numbers = first(range(1, len(run.steps) + 1), "rounds", 12) if only is None else [only]
    for k in numbers:
        step, states = run.steps[k - 1], chosen(mdp, state)
        document += [
            Heading(f"Round {k}", 3),
            Paragraph(["The policy is ", policy_line(mdp, step.policy) or "fixed", "."]),
        ]
        document += system(mdp, step.policy, step.values, state, brief=k != numbers[0])
        document.append(Paragraph("Looking one step ahead gives these Q-values:"))
        if is_detailed(mdp, state):
            document += [Equations(q_sums(mdp, s, "", step.values, step.q, named=False)) for s in states]
        document += [_q_matrix(step, states), *[TIE_BROKEN] * step.broke_tie]
        if k < len(run.steps):
            document.append(_improvement(mdp, step.policy, run.steps[k].policy))
        else:
            document += [Paragraph("No action changes."), *rounds_ending(run)]
    return document


def _run(mdp: MDP, policy: object = None) -> PolicyIteration:
    return policy_iteration(mdp, policy)


TOPIC = Topic(
    "rounds",
    PolicyIteration,
    _run,
    policy_iteration_view,
    options=(policy_option("start from this policy"),),
    view_options=(SHOW_Q, SHOW_STATES),
    data=policy_iteration_data,
    working=rounds_working,
    steps=Stepwise("round", lambda run: len(run.steps)),
)
