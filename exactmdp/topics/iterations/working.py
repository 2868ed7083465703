"""Worked solutions for the iterations: sweeps, rounds of policy iteration, and the expectimax tree."""

from typing import Any

from exactmdp.document.abridging import cut, first
from exactmdp.document.backups import Backups, Namer, outcome
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import applied, payoff
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.value_iteration import ValueIteration
from exactmdp.topics.iterations.views import best_actions
from exactmdp.topics.values.working import best_word

_TREE_LINES = 250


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


def tree(run: ValueIteration, root: Label) -> Document:
    """Write the expectimax tree of a state, as deep as the run has sweeps. Its values are those of the sweeps."""
    mdp, sums = run.mdp, Backups(run.mdp)
    opened: set[tuple[Label, int]] = set()
    lines = 0

    def state_node(lead: Inline, state: Label, depth: int) -> list[Any]:
        nonlocal lines
        lines += 1
        value = run.steps[depth].values.exact(state)
        plain = formula(applied("V" + subscript(depth), state), outcome(value))
        if not depth or not mdp.actions(state):
            return [[lead, plain, "" if mdp.actions(state) else ", a terminal"]]
        if (state, depth) in opened:
            return [[lead, plain, ", as above"]]
        if lines > _TREE_LINES and cut("some branches of the tree are not opened"):
            return [[lead, plain]]
        opened.add((state, depth))
        *actions, own = backup_lines(run, depth, state, named=False)
        if not actions:
            return [[lead, own], chance_node(state, mdp.actions(state)[0], depth)]
        pairs = zip(mdp.actions(state), actions, strict=True)
        return [[lead, own], Items([x for action, line in pairs for x in (line, chance_node(state, action, depth))])]

    def chance_node(state: Label, action: Label, depth: int) -> Items:
        return Items(
            [
                item
                for target, p, r in first(sums.rows(state, action), None, 24)
                for item in state_node(
                    ["probability ", blackboard(p), f", {payoff(mdp)} ", blackboard(r), ": "], target, depth - 1
                )
            ]
        )

    return [
        Heading(f"The expectimax tree of state {label_text(root)}, to depth {run.sweeps}", 2),
        Paragraph(
            [
                formula("Vₖ"),
                " is a state's value with ",
                formula("k"),
                f" decisions left. A state takes the {best_word(mdp)} of its actions' Q-values, and an action averages "
                "over its outcomes. Work from the innermost lines outwards.",
            ]
        ),
        Items(state_node("", root, run.sweeps)),
    ]
