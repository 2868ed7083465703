"""A backup of value iteration written out, for sweeps, rounds and the expectimax tree."""

from collections.abc import Mapping, Sequence

from exactmdp.document.backups import Backups, Namer
from exactmdp.document.maths import Math, subscript
from exactmdp.document.phrases import applied
from exactmdp.model.labels import Label
from exactmdp.solvers.results.mappings import Rule
from exactmdp.solvers.traces import Sweep, Trace
from exactmdp.topics.iterations.views import best_actions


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
