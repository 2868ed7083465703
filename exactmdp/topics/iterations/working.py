"""A backup of value iteration written out, for sweeps, rounds and the expectimax tree."""

from exactmdp.document.backups import Backups, Namer
from exactmdp.document.maths import Math, subscript
from exactmdp.document.phrases import applied
from exactmdp.model.labels import Label
from exactmdp.solvers.value_iteration import ValueIteration
from exactmdp.topics.iterations.views import best_actions


def _names(run: ValueIteration, number: int, state: Label) -> Namer:
    """Name the values that a state's backup reads: in place, those before it in the order are new already."""
    order = run.order or ()
    updated = set(order[: order.index(state)]) if order else ()
    return lambda target: applied("V" + subscript(number - (target not in updated)), target)


def backup_lines(run: ValueIteration, number: int, state: Label, named: bool) -> list[Math]:
    """Write a state's backup in one sweep: a sum for each action, and last the state's new value."""
    sweep, sums, index = run.steps[number], Backups(run.mdp), subscript(number)
    assert sweep.q is not None and sweep.read_by is not None
    q, read, names = sweep.q[state], sweep.read_by(state), _names(run, number, state)
    left, value = applied("V" + index, state), sweep.values.exact(state)
    if run.fixed_policy is not None or len(q) == 1:
        rule = next(iter(q)) if run.fixed_policy is None else run.fixed_policy[state]
        return [sums.worked(left, state, rule, names, read, value, named)]
    lines = [sums.worked(applied("Q" + index, state, a), state, a, names, read, q.exact(a), named) for a in q]
    return [*lines, sums.choice(left, q, value, best_actions(run.trace, number)(state))]
