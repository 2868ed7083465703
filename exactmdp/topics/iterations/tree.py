"""The expectimax tree of a state, whose values are those of value iteration."""

from exactmdp.document.abridging import cut, first
from exactmdp.document.backups import Backups, outcome
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph
from exactmdp.document.maths import formula, subscript
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import applied, payoff
from exactmdp.errors import LimitError
from exactmdp.model.inputs import ValuesLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.value_steps import ValueIteration, value_iteration
from exactmdp.topics.core.options import INITIAL, Holds, Option
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.iterations.steps import backup_lines
from exactmdp.topics.iterations.sweeps import value_iteration_view
from exactmdp.topics.values.working import best_word

MAX_TREE_DEPTH = 10
_TREE_LINES = 250


def _run(mdp: MDP, depth: int = 2, initial: ValuesLike | None = None) -> ValueIteration:
    if whole_number(depth, "the depth", 1) > MAX_TREE_DEPTH:
        raise LimitError(
            f"a tree is drawn to depth {MAX_TREE_DEPTH} at most. Sweeps give the same values at any depth."
        )
    return value_iteration(mdp, depth, initial=initial)


def tree(run: ValueIteration, focus: Focus) -> Document:
    """Write the expectimax tree of a state, as deep as the run has sweeps. Its values are those of the sweeps."""
    mdp, sums = run.mdp, Backups(run.mdp)
    starts = [state for state, share in (mdp.exact_start or {}).items() if share and mdp.actions(state)]
    root = [*starts, *mdp.nonterminal][0] if focus.state is None else focus.state
    opened: set[tuple[Label, int]] = set()
    lines = 0

    def state_node(lead: Inline, state: Label, depth: int) -> "list[Inline | Items]":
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
        *actions, best = backup_lines(run.trace, run.steps[depth], state, named=False)
        if not actions:
            return [[lead, best], chance_node(state, mdp.actions(state)[0], depth)]
        pairs = zip(mdp.actions(state), actions, strict=True)
        return [[lead, best], Items([x for action, line in pairs for x in (line, chance_node(state, action, depth))])]

    def chance_node(state: Label, action: Label, depth: int) -> Items:
        branches: list[Inline | Items] = []
        for target, p, r in first(sums.rows(state, action), None, 24):
            lead: Inline = ["probability ", blackboard(p), f", {payoff(mdp)} ", blackboard(r), ": "]
            branches += state_node(lead, target, depth - 1)
        return Items(branches)

    words: Inline = [
        [formula("Vₖ"), " is a state's value with ", formula("k"), " decisions left. "],
        f"A state takes the {best_word(mdp)} of its actions' Q-values, and an action averages over its outcomes. ",
        "Work from the innermost lines outwards.",
    ]
    return [
        Heading(f"The expectimax tree of state {label_text(root)}, to depth {run.sweeps}", 2),
        Paragraph(words),
        Items(state_node("", root, run.sweeps)),
    ]


TOPIC = Topic(
    "tree",
    ValueIteration,
    _run,
    value_iteration_view,
    options=(Option("depth", Holds.COUNT, "the depth of the expectimax tree"), INITIAL),
    working=tree,
)
