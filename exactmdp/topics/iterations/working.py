"""The backups of a sweep written out, for value iteration, a finite horizon, rounds and the expectimax tree."""

from collections.abc import Mapping, Sequence

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, Namer
from exactmdp.document.blocks import Document, Equations, Inline, Paragraph
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.phrases import applied
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import Rule
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.topics.iterations.views import best_actions
from exactmdp.topics.values.working import chosen, is_detailed, over_actions, the_policy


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
