"""With hidden states: the vectors of two states with their envelope, and the policy graph of a controller."""

from collections.abc import Sequence
from fractions import Fraction

from exactmdp.document.phrases import actions_text
from exactmdp.errors import SolverError
from exactmdp.model.graph import reachable
from exactmdp.model.hidden.controllers import STOP, Controller
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.pictures.curves import as_float
from exactmdp.pictures.dot import Chosen, Relabelling, to_dot
from exactmdp.pictures.graph import graph_picture
from exactmdp.pictures.picture import FAINT, Picture, canvas, figure_width, label_line, number_label, title_line, titled
from exactmdp.solvers.hidden.vectors import ValueVectors

_NAMED_THRESHOLDS = 6


def envelope_picture(result: ValueVectors, subject: str, states: Sequence[Label] = ()) -> Picture:
    """Draw each vector as a line against the probability of one state, and in bold where it is best."""
    pomdp = result.pomdp
    if not result.has_two_states or len(states) > 1:
        raise SolverError("vectors are drawn for a model with two states, against the probability of one of them.")
    if (axis := pomdp.mdp.index(states[0]) if states else 1) > 1:
        raise SolverError("vectors are drawn against the probability of a state that is not terminal.")
    figure, axes = canvas(figure_width(), 4.6)
    heights, named = [], set()

    def place(share: float) -> float:
        return share if axis else 1 - share

    for vector, interval in zip(result.vectors, result.intervals, strict=True):
        first, second = (as_float(vector.exact(state)) for state in pomdp.states[:2])  # type: ignore[arg-type]
        colour = "C0" if vector.action is None else f"C{pomdp.actions.index(vector.action) % 10}"
        shares = [*map(as_float, interval)]
        best = [first + (second - first) * share for share in shares]
        axes.plot([place(0), place(1)], [first, second], color=colour, linewidth=0.7, alpha=0.45)
        (line,) = axes.plot([*map(place, shares)], best, color=colour, linewidth=3, solid_capstyle="butt", zorder=3)
        if vector.action is not None and vector.action not in named:
            named.add(vector.action)
            line.set_label(" " + label_line(vector.action, 24))  # a label that starts with _ would be left out
        heights += best
    for number, threshold in enumerate(result.thresholds if named else ()):
        axes.axvline(place(as_float(threshold)), color=FAINT, linewidth=0.8, linestyle=":")
        if len(result.thresholds) <= _NAMED_THRESHOLDS:
            text = f" {number_label(threshold if axis else 1 - threshold, 11)} "
            side = "right" if place(as_float(threshold)) > 0.7 else "left"
            axes.text(
                place(as_float(threshold)),
                0.02 + 0.05 * (number % 2),
                text,
                transform=axes.get_xaxis_transform(),
                size=9,
                ha=side,
            )
    spread = max(heights) - min(heights) or 1
    below, above = (0.6, 0.1) if pomdp.mdp.objective == "max" else (0.2, 0.6)
    axes.set(xlim=(0, 1), ylim=(min(heights) - below * spread, max(heights) + above * spread), ylabel="value")
    axes.set_xlabel(f"probability of {label_line(pomdp.states[axis])}")
    if named:
        figure.legend(loc="outside lower center", ncols=min(len(named), 4))
    axes.set_title(title := titled(pomdp.mdp, f"Vectors of {subject}"))
    return Picture(figure, title_line(title))


def _as_chain(pomdp: POMDP, controller: Controller, subject: str) -> tuple[MDP, Chosen, Relabelling]:
    """Return a chain with the shape of the policy graph, the actions that the first node leads to, and the words."""
    names, rows, edges = controller.names, [], []
    for node, (action, targets) in controller.by_label(pomdp).items():
        seen: dict[Label, list[Label]] = {}
        for observation, target in targets.items():
            seen.setdefault(target, []).append(observation)
        rows += [(node, action, target, Fraction(1, len(seen) or 1), 0) for target in seen or [STOP]]
        texts = {t: "any" if len(seen) == 1 else label_line(actions_text(each), 24) for t, each in seen.items()}
        edges.append({names.index(t) if t in names else len(names): text for t, text in texts.items()})
    ends = {target for _, _, target, _, _ in rows}.difference(names)
    chain = MDP(rows, ends, discount=pomdp.exact_discount, name=pomdp.name)
    used = set(reachable(names[:1], lambda node: (target for source, _, target, _, _ in rows if source == node)))
    words = Relabelling(f"Policy graph of {subject}", "edges: observations", edges)
    return chain, lambda node: chain.actions(node) if node in used else (), words


def controller_picture(pomdp: POMDP, controller: Controller, subject: str, states: Sequence[Label] = ()) -> Picture:
    """Draw each node with its action, and an edge for the observations that lead to each next node."""
    if states:
        raise SolverError("a policy graph has no state to choose.")
    chain, chosen, words = _as_chain(pomdp, controller, subject)
    return graph_picture(chain, chosen, f"reached from node {label_line(controller.names[0], 16)}", words)


def controller_dot(pomdp: POMDP, controller: Controller) -> str:
    """Write the policy graph for Graphviz."""
    return to_dot(*_as_chain(pomdp, controller, "a controller"))
