"""The transition graph: a node for each state and each action, and an edge for each outcome. Also as DOT."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.document.maths import name
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import payoff
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.pictures.picture import ACCENT, label_line

Chosen = Callable[[Label], Iterable[Label]]
"""Gives the actions of a state that are to be highlighted."""


class Fork(NamedTuple):
    """An action of a state, whether it is highlighted, and the text on its edge to each next state."""

    state: int
    action: Label
    chosen: bool
    edges: dict[int, str]


class Relabelling(NamedTuple):
    """Other words for a graph that is no model's own: its subject, what its edges show, and their texts by action."""

    subject: str
    key: str
    edges: Sequence[dict[int, str]]


def forks(
    mdp: MDP, chosen: Chosen | None, write: Callable[[Scalar], str], words: Relabelling | None = None
) -> list[Fork]:
    """List the actions. An outcome reads ``probability | reward``, and an edge has a line for each."""
    found = []
    for state, (actions, outcomes) in enumerate(zip(mdp.structure.actions, mdp.structure.rows, strict=True)):
        marked = set(chosen(mdp.states[state])) if chosen else set()
        for action, rows in zip(actions, outcomes, strict=True):
            lines: dict[int, list[str]] = {}
            for target, probability, reward in rows:
                if probability:
                    lines.setdefault(target, []).append(f"{write(probability)} | {write(reward)}")
            found.append(Fork(state, action, action in marked, {t: "\n".join(texts) for t, texts in lines.items()}))
    return [fork._replace(edges=edges) for fork, edges in zip(found, words.edges, strict=True)] if words else found


def edge_key(mdp: MDP) -> str:
    return f"edges: probability | {payoff(mdp)}"


def _string(text: str) -> str:
    # Graphviz gives a meaning to backslashes and to HTML entities, even in plain strings.
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
    return f'"{text}"'


def to_dot(mdp: MDP, chosen: Chosen | None = None, words: Relabelling | None = None) -> str:
    """Write the transition graph for Graphviz. `chosen` gives the actions of a state that are to be highlighted."""
    title = (f"{label_line(mdp.name, 200)}\n" if mdp.name else "") + (words.key if words else edge_key(mdp))
    lines = [f"graph [rankdir=LR, label={_string(title)}]"]
    terminal = mdp.exact_terminal
    for position, state in enumerate(mdp.states):
        text = name(state).text + (f"\nV = {value_math(terminal[state]).text}" if terminal.get(state) else "")
        ring = ", peripheries=2" if state in terminal else ""
        lines.append(f"s{position} [label={_string(text)}{ring}]")
    for number, fork in enumerate(forks(mdp, chosen, lambda value: value_math(value).text, words)):
        colour = f', color="{ACCENT}", penwidth=2' if fork.chosen else ""
        lines.append(f"a{number} [label={_string(name(fork.action).text)}, shape=box, height=0.25{colour}]")
        lines.append(f"s{fork.state} -> a{number} [arrowhead=none{colour}]")
        lines += [f"a{number} -> s{target} [label={_string(text)}{colour}]" for target, text in fork.edges.items()]
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
