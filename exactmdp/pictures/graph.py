"""The transition graph as a picture."""

import warnings
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactmdp.errors import LimitError
from exactmdp.model.mdp import MDP
from exactmdp.pictures.dot import Chosen, Fork, edge_key, forks
from exactmdp.pictures.picture import ACCENT, FAINT, INK, Picture, canvas, label_line, number_label, titled

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.text import Text

Coordinates: TypeAlias = NDArray[np.float64]  # of one point, or a row for each of several

MAX_NODES, MAX_EDGES = 120, 300
_INCHES = 1.15  # from a state to one of its actions
_BEND = 0.22
_ALONG = 0.45, 0.55, 0.35, 0.65, 0.25, 0.75, 0.15, 0.85  # where along its edge a label may stand, the best first
_GROWTH = 1, 1.3, 1.7, 2.2, 3  # the sizes at which a crowded picture is tried
_MOST_INCHES = 48


def _layout(states: int, actions: list[Fork]) -> Coordinates:
    """Place the nodes so that their distances are close to those in the graph, by stress majorisation."""
    size = states + len(actions)
    apart = np.where(np.eye(size), 0.0, np.inf)
    for node, fork in enumerate(actions, states):
        for target, length in [*((target, 1.3) for target in fork.edges), (fork.state, 1.0)]:
            apart[node, target] = apart[target, node] = length
    for via in range(size):  # shortest paths, by Floyd and Warshall
        apart = np.minimum(apart, apart[:, [via]] + apart[[via], :])
    apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() + 1.5
    weights = np.where(np.eye(size), 0.0, 1 / np.maximum(apart, 1) ** 2)
    inverse = np.linalg.pinv(np.diag(weights.sum(1)) - weights)

    def settle(seed: int) -> tuple[float, Coordinates]:
        places = np.random.default_rng(seed).normal(size=(size, 2))
        for _ in range(150):
            lengths = np.linalg.norm(places[:, None] - places, axis=2)
            pulls = weights * apart / np.maximum(lengths, 1e-9)
            places = inverse @ (np.diag(pulls.sum(1)) - pulls) @ places
        return float((weights * (lengths - apart) ** 2).sum()), places

    places = min(map(settle, range(6)), key=lambda attempt: attempt[0])[1]
    places = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]  # the long way lies across the page
    return np.asarray(places * np.where(places[0] > 0, -1, 1))


def _spots(start: Coordinates, way: Coordinates, bend: float) -> list[Coordinates]:
    """Return the points of a bent edge at which its label may stand."""
    return [start + t * way + 2 * t * (1 - t) * bend * np.array((way[1], -way[0])) for t in _ALONG]


def _place_labels(figure: "Figure", nodes: list["Text"], labels: list[tuple["Text", list[Coordinates]]]) -> bool:
    """Move each label to the first of its spots that is off the nodes and earlier labels. Tell whether all have one."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.draw_without_rendering()
        taken = [patch.get_window_extent() for node in nodes if (patch := node.get_bbox_patch())]
        if any(box.count_overlaps(taken) > 1 for box in taken):
            return False
        for label, spots in labels:
            for spot in spots:
                label.set_position((spot[0], spot[1]))
                box = label.get_window_extent().padded(3)
                if not box.count_overlaps(taken):
                    taken.append(box)
                    break
            else:
                return False
    return True


def graph_picture(mdp: MDP, chosen: Chosen | None = None, key: str = "") -> Picture:
    """Draw states as round nodes and actions as boxes. The `chosen` actions are highlighted, as the `key` explains."""
    from matplotlib.patches import FancyArrowPatch

    size = len(mdp.states)
    outcomes = [choice.targets for choices in mdp.table.choices for choice in choices]
    if size + len(outcomes) > MAX_NODES or sum(map(len, outcomes)) > MAX_EDGES:
        raise LimitError(
            f"a drawn graph has at most {MAX_NODES} states and actions together, and {MAX_EDGES} edges. "
            "Write it as .dot, and lay it out with Graphviz."
        )
    actions = forks(mdp, chosen, lambda value: number_label(value, 12))
    places = _layout(size, actions) * _INCHES * max(1, (sum(map(len, outcomes)) / max(1, len(outcomes))) ** 0.5)
    low, high = places.min(0) - (0.7, 0.45), places.max(0) + np.array((0.7, 0.45))
    shrink = min(1, 24 / max(high - low))
    figure, axes = canvas(max(5, shrink * (high - low)[0]), shrink * (high - low)[1] + 0.9)
    centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
    terminal, nodes, labels = mdp.exact_terminal, [], []
    box: dict[str, Any]
    style: dict[str, Any]
    for state, place in zip(mdp.states, places, strict=False):
        text = label_line(state, 16) + (f"\nV = {number_label(terminal[state], 12)}" if terminal.get(state) else "")
        fill = "#d9dee4" if state in terminal else "white"
        box = {"boxstyle": "round,pad=0.55,rounding_size=1", "ec": INK, "fc": fill}
        nodes.append(axes.text(place[0], place[1], text.center(3), bbox=box, zorder=5, **centred))
    for fork, place in zip(actions, places[size:], strict=True):
        colour, width = (ACCENT, 1.7) if fork.chosen else (FAINT, 1)
        box = {"boxstyle": "square,pad=0.25", "ec": colour, "fc": "#e1eefa" if fork.chosen else "white", "lw": width}
        nodes.append(axes.text(place[0], place[1], label_line(fork.action, 16), bbox=box, size=10, zorder=4, **centred))
        axes.plot(*zip(places[fork.state], place, strict=True), color=colour, linewidth=width)
        for target, text in fork.edges.items():
            bend, way = 2 * _BEND if target == fork.state else _BEND / 2, places[target] - place
            style = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "mutation_scale": 13}
            end = nodes[target].get_bbox_patch()
            axes.add_artist(FancyArrowPatch(place, places[target], patchB=end, color=colour, lw=width, **style))
            box = {"boxstyle": "round,pad=0.12", "ec": "none", "fc": "white"}
            label = axes.text(place[0], place[1], text, bbox=box, size=9, zorder=3, **centred)
            labels.append((label, _spots(place, way, bend)))
    axes.set(aspect=1, xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], frame_on=False)
    legend = [edge_key(mdp), "grey: terminal" if terminal else "", f"blue: {key}" if chosen else ""]
    axes.set_xlabel("; ".join(filter(None, legend)))
    axes.xaxis.label.set(color=FAINT, size=9)
    axes.set_title(title := titled(mdp, "Transitions"))
    inches = figure.get_size_inches()
    for growth in _GROWTH:
        figure.set_size_inches(inches * growth)
        if max(inches) * growth <= _MOST_INCHES and _place_labels(figure, nodes, labels):
            return Picture(figure, title.replace("\n", ": "))
    raise LimitError("the graph is so crowded that its labels would cover each other. Write it as .dot for Graphviz.")
