"""The views of value iteration, policy iteration and backward induction."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from exactmdp.arithmetic.algebraic.spans import Cases, joined
from exactmdp.document.abridging import ROWS, first
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, Table
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import actions_text, listed, opening, start_line, start_value
from exactmdp.document.tables import (
    Numbers,
    Words,
    actions_column,
    by_acting_state,
    grid,
    marking,
    policy_column,
    q_table,
    state_table,
    taken,
)
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.evaluation import evaluate
from exactmdp.solvers.horizon import FiniteHorizon
from exactmdp.solvers.optimal_values import solve
from exactmdp.solvers.policy_iteration import PolicyIteration, PolicyStep
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.solvers.value_iteration import ValueIteration
from exactmdp.topics.values.views import endless, infinite_ties, unending_aside

Best = Callable[[Label], Any]
"""Gives a state's best actions: a tuple, or `Cases` of tuples if they depend on a symbol."""

_SIDE_BY_SIDE = 4  # states whose sweeps fit in one table
_STOPS = {
    "count": "as asked",
    "tolerance": "with the error within the tolerance",
    "infinite": "because infinite values leave nothing to compare",
    "stuck": "because the values no longer change, though the goal was not met",
    "cap": "at the cap, before the goal was met",
}


def is_fixed(trace: Trace) -> bool:
    """Tell whether the sweeps follow a fixed policy."""
    return trace.run.sweeper.table is not trace.mdp.table


def best_actions(trace: Trace, number: int, greedy: bool = False) -> Best:
    """Return the actions that attained sweep `number`, or else those that are `greedy` against its values."""

    def best(state: Label) -> Any:
        position, actions = trace.mdp.index(state), trace.mdp.actions(state)

        def read(run: Any) -> Any:
            return (run.greedy if greedy else run.best)(number, position)

        if len(actions) == 1:
            return actions
        if not trace.by_cell:
            return tuple(actions[a] for a in read(trace.run))
        cases = [
            (span, tuple(actions[a] for a in found)) for span, found in joined(trace.actions_by_cell(number, read))
        ]
        return cases[0][1] if len(cases) == 1 else Cases(tuple(cases))

    return best


def _written(actions: Any) -> Any:
    if isinstance(actions, Cases):
        return Cases(tuple((span, actions_text(found)) for span, found in actions.cases))
    return actions_text(actions)


def sweep_blocks(sweep: Sweep, best: Best | None, header: str, q: bool = False, states: States = None) -> Document:
    """Show the values of one sweep, with a column of actions under `header`."""
    mdp, index = sweep.mdp, subscript(sweep.number)
    columns = by_acting_state(mdp, header, lambda state: _written(best(state))) if best else []
    drawn = states is None and not mdp.symbols and isinstance(sweep.values.exact(mdp.states[0]), Fraction)
    return [
        *(grid(mdp, sweep.values.exact, best) if drawn else []),
        state_table(mdp, Numbers(formula("V" + index), sweep.values.exact), *columns, states=states),
        *([q_table(mdp, formula("Q" + index), sweep.q, None, states)] if q and sweep.q else []),
    ]


def sweep_view(sweep: Sweep, q: bool = False, states: States = None) -> Document:
    """Show one sweep, with the actions whose Q was best in it."""

    def best(state: Label) -> Any:
        try:
            return sweep.optimal_actions[state] if sweep.optimal_actions else ()
        except SolverError:
            return ["(depends on a symbol)"]

    blocks = sweep_blocks(sweep, best if sweep.number else None, "best Q", q, states)
    return opening(sweep.mdp, f"sweep {sweep.number}") + blocks


def _some(steps: Sequence[Any], what: str, mdp: MDP, states: States) -> Sequence[Any]:
    """Return as many steps as can be read, at a table each."""
    return first(steps, what, min(25, max(2, 3 * ROWS // len(states or mdp.states))))


def value_iteration_view(run: ValueIteration, q: bool = False, states: States = None, steps: bool = False) -> Document:
    """Show the last sweep and how far it is from the answer. With `steps`, or few states, show the earlier ones too."""
    mdp, fixed = run.mdp, run.fixed_policy is not None
    document = opening(mdp, "sweeps of the policy" if fixed else "value iteration")
    manner = "synchronous" if run.order is None else f"in place, in the order {listed(run.order or mdp.states)}"
    reason = _STOPS.get(
        run.stopped, "because the first greedy action in each state makes a policy that is proved optimal"
    )
    document.append(Paragraph(f"Sweeps are {manner}. Stopped after {counted(run.sweeps, 'sweep')}, {reason}."))
    columns = states or mdp.nonterminal
    if steps:
        for number in _some(range(run.sweeps), "earlier sweeps", mdp, states):
            best = best_actions(run.trace, number) if number and not fixed else None
            document += [Heading(f"Sweep {number}", 2), *sweep_blocks(run.steps[number], best, "best Q", q, states)]
        document.append(Heading(f"Sweep {run.sweeps}", 2))
    elif len(columns) <= _SIDE_BY_SIDE and run.sweeps > 1 and not run.trace.symbolic:
        rows: list[list[Inline]] = [
            [str(number), *(with_decimal(run.steps[number].values.exact(state)) for state in columns)]
            for number in first(range(run.sweeps + 1), "sweeps", 21)
        ]
        document.append(Table(["sweep", *map(label_text, columns)], rows, "r"))
    greedy = None if fixed else best_actions(run.trace, run.sweeps, greedy=True)
    document += sweep_blocks(run.steps[-1], greedy, "greedy actions", q, states)
    document += start_line(mdp, start_value(mdp, run.values), "Last value")
    return [*document, sweep_error(run), *_sweep_notes(run)]


def _sweep_notes(run: ValueIteration | PolicyIteration) -> Document:
    """Say what sweeps cannot see at γ = 1."""
    mdp = run.mdp
    if run.stopped == "infinite":
        return [infinite_ties(mdp, solve(mdp).values)]
    if mdp.exact_discount == 1 and run.sweeps is not None:
        return unending_aside(mdp, "the sweeps themselves, only in the values that they are measured against")
    return []


def sweep_error(run: ValueIteration) -> Paragraph:
    """Say how far the last sweep can be from what it aims at."""
    last, goal = formula("V" + subscript(run.sweeps)), formula("V*" if run.fixed_policy is None else "V^π")
    if run.trace.symbolic:
        return Paragraph([last, " need not be ", goal, ". With free symbols there is no error bound."])
    return _error(last, goal, run.error_bound, run.mdp.exact_discount == 1 or not run.sweeps)


def _error(last: Math, goal: Math, bound: Fraction | None, attained: bool) -> Paragraph:
    if bound is None:
        how = "Solving the model" if goal.text == "V*" else "Evaluating the policy"
        return Paragraph([last, " is not ", goal, f", which is infinite in some states. {how} names the loop."])
    if not bound:
        return Paragraph([last, " equals ", goal, " exactly."])
    if attained:
        return Paragraph([last, " is not ", goal, ": the largest error is ", with_decimal(bound), "."])
    return Paragraph([last, " approximates ", goal, ": the error in each state is at most ", with_decimal(bound), "."])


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


TIE_BROKEN = Paragraph(
    "No action has a better Q, yet the policy is not optimal, which can happen only at γ = 1. "
    "The tie is broken in favour of an action that does better in the long run."
)


def policy_step_view(step: PolicyStep, q: bool = False, states: States = None) -> Document:
    return opening(step.mdp, "a round of policy iteration") + step_blocks(step, q, states)


def policy_iteration_view(run: PolicyIteration, q: bool = False, states: States = None) -> Document:
    """Show each round, and what is known of the last."""
    mdp = run.mdp
    document = opening(mdp, "policy iteration" if run.sweeps is None else "modified policy iteration")
    if run.sweeps is not None:
        document.append(Paragraph(f"Each round evaluates its policy by {counted(run.sweeps, 'sweep')}, not exactly."))
    for number in [*_some(range(len(run.steps) - 1), "earlier rounds", mdp, states), len(run.steps) - 1]:
        document += [Heading(f"Round {number + 1}", 2), *step_blocks(run.steps[number], q, states)]
    return document + rounds_ending(run)


def rounds_ending(run: PolicyIteration) -> Document:
    """Say why policy iteration stopped, and how its last values stand to V*."""
    mdp, reason = run.mdp, _STOPS.get(run.stopped, "because the policy is proved optimal")
    document: Document = [
        Paragraph(f"Stopped after {counted(len(run.steps), 'round')}, {reason}."),
        _error(formula("V"), formula("V*"), run.error_bound, mdp.exact_discount == 1),
        *start_line(mdp, start_value(mdp, run.values), "Value" if run.sweeps is None else "Last value"),
    ]
    if run.sweeps is None and mdp.exact_discount == 1:
        document += endless(evaluate(mdp, run.policy))
    return document + _sweep_notes(run)


def horizon_view(plan: FiniteHorizon, q: bool = False, states: States = None) -> Document:
    """Show each stage from the first decision on, with all its best actions."""
    mdp, fixed = plan.mdp, is_fixed(plan.trace)
    whose = " under the policy" * (fixed and mdp.table.has_choice)
    document = opening(mdp, f"a horizon of {counted(plan.horizon, 'decision')}{whose}")
    for stage in map(plan.stages.__getitem__, _some(range(plan.horizon), "stages", mdp, states)):
        best = None if fixed else best_actions(plan.trace, stage.number)
        document.append(Heading(f"{counted(stage.number, 'decision')} left", 2))
        document += sweep_blocks(stage, best, "optimal actions", q, states)
    if not plan.horizon or any(map(plan.final.exact, mdp.nonterminal)):
        document.append(Heading("When time is up", 2))
        document.append(state_table(mdp, Numbers(formula("V₀"), plan.final.exact), states=states))
    return document + start_line(mdp, start_value(mdp, plan.values)) + unending_aside(mdp, "a finite horizon")
