"""One sweep or stage, as value iteration, policy iteration and backward induction all show it and work it out."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from exactmdp.arithmetic.algebraic.spans import ByCase
from exactmdp.document.abridging import ROWS, first
from exactmdp.document.backups import Backups, Namer
from exactmdp.document.blocks import Document, Equations, Inline, Paragraph
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import BestActions, actions_text, applied
from exactmdp.document.tables import Numbers, by_acting_state, grid, q_table, state_table
from exactmdp.model.labels import Label, States
from exactmdp.model.mdp import MDP
from exactmdp.solvers.policy_steps import PolicyIteration
from exactmdp.solvers.results.mappings import Rule
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.solvers.valuations import solve
from exactmdp.solvers.value_steps import ValueIteration
from exactmdp.topics.core.data import Data, labelled_data
from exactmdp.topics.values.views import infinite_ties, unending_aside
from exactmdp.topics.values.working import chosen, is_detailed, over_actions, the_policy

Best = Callable[[Label], BestActions]

_MOST_STEPS = 25  # in an abridged view
STOPS = {
    "count": "as asked",
    "tolerance": "with the error within the tolerance",
    "infinite": "because infinite values leave nothing to compare",
    "stuck": "because the values no longer change, though the goal was not met",
    "cap": "at the cap, before the goal was met",
}


def best_actions(trace: Trace, number: int, greedy: bool = False) -> Best:
    """Return the actions that attained sweep `number`, or else those that are `greedy` against its values."""

    def best(state: Label) -> BestActions:
        position, actions = trace.mdp.index(state), trace.mdp.actions(state)
        if len(actions) == 1 or not trace.by_cell:
            return tuple(actions[a] for a in trace.actions(number, position, greedy))
        cells = trace.actions_by_cell(number, position, greedy)
        cases = [(span, tuple(actions[a] for a in found)) for span, found in cells]
        return cases[0][1] if len(cases) == 1 else ByCase(tuple(cases))

    return best


def _written(actions: BestActions) -> str | ByCase[str]:
    if isinstance(actions, ByCase):
        return ByCase(tuple((span, actions_text(found)) for span, found in actions.cases))
    return actions_text(actions)


def sweep_blocks(sweep: Sweep, best: Best | None, header: str, q: bool = False, states: States = None) -> Document:
    """Show the values of one sweep, with a column of actions under `header`."""
    mdp, index = sweep.mdp, subscript(sweep.number)
    columns = by_acting_state(mdp, header, lambda state: _written(best(state))) if best else []
    drawn = states is None and not mdp.symbols and isinstance(sweep.values.exact(mdp.states[0]), Fraction)

    def arrows(state: Label) -> tuple[Label, ...]:
        actions = best(state) if best else ()
        return () if isinstance(actions, ByCase) else actions

    return [
        *(grid(mdp, sweep.values.exact, arrows if best else None) if drawn else []),
        state_table(mdp, Numbers(formula("V" + index), sweep.values.exact), *columns, states=states),
        *([q_table(mdp, formula("Q" + index), sweep.q, None, states)] if q and sweep.q else []),
    ]


def listed_sweeps(trace: Trace, count: int, what: str, states: States) -> Sequence[int]:
    """Return the numbers below `count` that are to be shown. Refuse a listing that is too long to write."""
    numbers = readable_steps(range(count), what, trace.mdp, states)
    if len(numbers) > _MOST_STEPS:
        trace.check_listing(count)
    return numbers


def readable_steps(steps: Sequence[int], what: str, mdp: MDP, states: States) -> Sequence[int]:
    """Return as many steps as can be read, at a table each."""
    return first(steps, what, min(_MOST_STEPS, max(2, 3 * ROWS // len(states or mdp.states))))


def sweep_notes(run: ValueIteration | PolicyIteration) -> Document:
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
    return error_line(last, goal, run.error_bound, run.mdp.exact_discount == 1 or not run.sweeps)


def error_line(last: Math, goal: Math, bound: Fraction | None, attained: bool) -> Paragraph:
    if bound is None:
        how = "Solving the model" if goal.text == "V*" else "Evaluating the policy"
        return Paragraph([last, " is not ", goal, f", which is infinite in some states. {how} names the loop."])
    if not bound:
        return Paragraph([last, " equals ", goal, " exactly."])
    if attained:
        return Paragraph([last, " is not ", goal, ": the largest error is ", with_decimal(bound), "."])
    return Paragraph([last, " approximates ", goal, ": the error in each state is at most ", with_decimal(bound), "."])


def best_data(key: str, trace: Trace, number: int, states: States, greedy: bool = False) -> Data:
    if trace.fixed is not None or not (number or greedy):
        return {}
    acting = [state for state in states or trace.mdp.nonterminal if trace.mdp.actions(state)]
    return {key: labelled_data(acting, best_actions(trace, number, greedy))}


def _names(number: int, state: Label, order: Sequence[Label] | None) -> Namer:
    """Name the values that a state's backup reads: in place, those before it in the order are new already."""
    updated = set(order[: order.index(state)]) if order else ()
    return lambda target: applied("V" + subscript(number - (target not in updated)), target)


def backup_lines(
    trace: Trace,
    sweep: Sweep,
    state: Label,
    named: bool,
    policy: Mapping[Label, Rule] | None = None,
    order: Sequence[Label] | None = None,
) -> list[Math]:
    """Write a state's backup in one sweep or stage: a sum for each action, and last the state's new value."""
    sums, index = Backups(sweep.mdp), subscript(sweep.number)
    assert sweep.q is not None and sweep.read_by is not None
    q, read, names = sweep.q[state], sweep.read_by(state), _names(sweep.number, state, order)
    left, value = applied("V" + index, state), sweep.values.exact(state)
    if policy is not None or len(q) == 1:
        rule = next(iter(q)) if policy is None else policy[state]
        return [sums.worked(left, state, rule, names, read, value, named)]
    lines = [sums.worked(applied("Q" + index, state, a), state, a, names, read, q.exact(a), named) for a in q]
    return [*lines, sums.choice(left, q, value, best_actions(trace, sweep.number)(state))]


def sweep_equations(
    trace: Trace, sweep: Sweep, state: Label, policy: Mapping[Label, Rule] | None, order: Sequence[Label] | None = None
) -> Document:
    """Write the backups of a sweep, or of one `state` in it. If actions compete, each state has a block of its own."""
    mdp, states = sweep.mdp, chosen(sweep.mdp, state)
    if order and state is None:
        states = first(order, "states' sums", len(states))
    backups = [backup_lines(trace, sweep, s, is_detailed(mdp, state), policy, order) for s in states]
    if policy is None and mdp.table.has_choice:
        return [*map(Equations, backups)]
    return [Equations([line for (line,) in backups])]


def sweep_rule(mdp: MDP, policy: Mapping[Label, Rule] | None, lead: Inline, reads: str) -> Document:
    """State the backup in general, after the words of `lead`. It `reads` the values of that name."""
    if not mdp.table.has_choice:
        return [Paragraph([lead, "."])]
    over = formula(over_actions(mdp), " ") if policy is None else formula(Math("Σₐ", r"\sum_{a}"), " π(a|s)·")
    return [
        *([] if policy is None else the_policy(mdp, policy)),
        Paragraph([lead, ":"]),
        Equations([formula("Qₖ(s, a) = ", Backups(mdp).general(reads)), formula("Vₖ(s) = ", over, "Qₖ(s, a)")]),
    ]


def sweeps_worked(states: int) -> int:
    """Return how many sweeps to write out: enough for about 60 values, but from 3 to 20."""
    return max(3, 60 // max(states, 3))
