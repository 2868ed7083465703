"""Worked solutions for the iterations: sweeps, rounds of policy iteration, and the expectimax tree."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactmdp.document.abridging import cut, first
from exactmdp.document.backups import Backups, Namer, number, outcome, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Items, Paragraph, Table, between
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.phrases import actions_text, applied, listed, payoff, rule_text
from exactmdp.document.tables import Numbers, marking, q_table, state_table
from exactmdp.english import counted
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.policy_iteration import PolicyIteration, PolicyStep
from exactmdp.solvers.value_iteration import ValueIteration
from exactmdp.topics.iterations.views import TIE_BROKEN, best_actions, rounds_ending, sweep_blocks, sweep_error
from exactmdp.topics.values.working import best_word, chosen, is_detailed, over_actions, policy_line, q_sums, system

_ACTIONS_ACROSS = 6
_TREE_LINES = 250


def _names(run: ValueIteration, number: int, state: Label) -> Namer:
    """Name the values that a state's backup reads: in place, those before it in the order are new already."""
    order = run.order or ()
    updated = set(order[: order.index(state)]) if order else ()
    return lambda target: applied("V" + subscript(number - (target not in updated)), target)


def _backup(run: ValueIteration, number: int, state: Label, named: bool) -> list[Math]:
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


def sweeps(run: ValueIteration, state: Label | None, only: int | None) -> Document:
    """Write each backup of each sweep, or of `only` one, as a sum."""
    mdp, sums = run.mdp, Backups(run.mdp)
    choosing = run.fixed_policy is None and mdp.table.has_choice
    document: Document = [Heading("Value iteration" if choosing else "Iterative evaluation", 2)]
    if run.fixed_policy is not None and mdp.table.has_choice:
        document.append(Paragraph(["The policy is ", policy_line(mdp, run.fixed_policy), "."]))
    if run.order is None:
        manner = "Each sweep computes all its values from those of the sweep before"
    else:
        manner = f"Sweeps go in place, in the order {listed(run.order)}, so a new value is used as soon as it is known"
    last = formula(over_actions(mdp), " ") if choosing else formula(Math("Σₐ", r"\sum_{a}"), " π(a|s)·")
    rule = [
        formula("Qₖ(s, a) = ", sums.general("Vₖ₋₁" if run.order is None else "V")),
        formula("Vₖ(s) = ", last, "Qₖ(s, a)"),
    ]
    document += [Paragraph(manner + ":"), Equations(rule)] if mdp.table.has_choice else [Paragraph(manner + ".")]
    work = len(chosen(mdp, state))
    numbers = first(range(1, run.sweeps + 1), "sweeps", max(3, 60 // max(work, 3))) if only is None else [only]
    before = run.steps[numbers[0] - 1 if numbers else 0]
    if before.number or any(map(before.values.exact, mdp.nonterminal)):
        document.append(
            Paragraph(f"After {counted(before.number, 'sweep')} the values are" if before.number else "We start from")
        )
        document.append(state_table(mdp, Numbers(formula("V" + subscript(before.number)), before.values.exact)))
    else:
        ends = "; a terminal has its own value from the start" * bool(sums.ends)
        document.append(Paragraph(["We start from ", formula("V₀ = 0"), f"{ends}."]))
    for k in numbers:
        document.append(Heading(f"Sweep {k}", 3))
        states = first(run.order, "states' sums", work) if run.order and state is None else chosen(mdp, state)
        backups = [_backup(run, k, s, is_detailed(mdp, state)) for s in states]
        document += map(Equations, backups) if choosing else [Equations([lines[0] for lines in backups])]
        document += sweep_blocks(
            run.steps[k], None, "", states=[state] if state is not None and k == numbers[-1] else None
        )
    return document + [sweep_error(run)] * (run.sweeps in numbers)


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


def rounds(run: PolicyIteration, state: Label | None, only: int | None) -> Document:
    """Write each round, or `only` one: the evaluation, the Q table and the improvement."""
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
        *actions, own = _backup(run, depth, state, named=False)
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
                    ["probability ", number(p), f", {payoff(mdp)} ", number(r), ": "], target, depth - 1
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
