"""The transition graph as a picture."""

import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactmdp.errors import LimitError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.pictures.dot import Chosen, Fork, Relabelling, edge_key, forks
from exactmdp.pictures.picture import (
    ACCENT,
    FAINT,
    INK,
    PHONE_INCHES,
    Picture,
    any_glyphs,
    canvas,
    distinct_lines,
    is_narrow,
    number_label,
    text_width,
    title_line,
    titled,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.text import Text

Coordinates: TypeAlias = NDArray[np.float64]  # of one point, or a row for each of several

MAX_NODES, MAX_EDGES = 120, 300
_INCHES = 1.15  # from a state to one of its actions
_BEND = 0.22
_ALONG = 0.45, 0.55, 0.35, 0.65, 0.25, 0.75, 0.15, 0.85  # where along its edge a label may stand, the best first
_GROWTH = 0.85, 1, 1.3, 1.7, 2.2, 3  # the sizes at which a crowded picture is tried
_MOST_INCHES = 48
_LINE, _LONGEST_NAME = 14, 36  # characters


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
    with any_glyphs():
        figure.draw_without_rendering()
        taken = [patch.get_window_extent() for node in nodes if (patch := node.get_bbox_patch())]
        if any(box.count_overlaps(taken) > 1 for box in taken):
            return False
        for label, spots in labels:
            for spot in spots:
                label.set_position((spot[0], spot[1]))
                box = label.get_window_extent().padded(3)
                if not box.count_overlaps(taken) and box.x0 >= 0 and box.x1 <= figure.bbox.x1:
                    taken.append(box)
                    break
            else:
                return False
    return True


def _names(labels: Iterable[Label]) -> dict[Label, str]:
    """Write each name in a few short lines, and so that no two look alike."""
    return {
        label: text if len(text) <= _LINE else "\n".join(textwrap.wrap(text, _LINE, drop_whitespace=False))
        for label, text in distinct_lines(labels, _LONGEST_NAME).items()
    }


def _sizes(places: Coordinates, margin: float) -> Iterator[Coordinates]:
    """Yield the places in inches, ever further apart. On a phone the long way runs down, and only that can grow."""
    if not is_narrow():
        places = places * min(1, 23 / max(1, np.ptp(places[:, 0])))
        yield from (places * growth for growth in _GROWTH if np.ptp(places) * growth <= _MOST_INCHES)
        return
    upright = places[:, ::-1] * (1, -1)
    across = (PHONE_INCHES - 0.1 - 2 * margin) / max(1, np.ptp(upright[:, 0]))
    yield from (upright * (min(across, 1.2 * growth), growth) for growth in _GROWTH)


def graph_fits(mdp: MDP) -> bool:
    """Tell whether a model is small enough to be drawn as a graph."""
    outcomes = [choice.targets for choices in mdp.table.choices for choice in choices]
    return len(mdp.states) + len(outcomes) <= MAX_NODES and sum(map(len, outcomes)) <= MAX_EDGES


def graph_picture(mdp: MDP, chosen: Chosen | None = None, key: str = "", words: Relabelling | None = None) -> Picture:
    """Draw states as round nodes and actions as boxes. The `chosen` actions are highlighted, as the `key` explains."""
    if not graph_fits(mdp):
        raise LimitError(
            f"a drawn graph has at most {MAX_NODES} states and actions together, and {MAX_EDGES} edges. "
            "Write it as .dot, and lay it out with Graphviz."
        )
    actions = forks(mdp, chosen, lambda value: number_label(value, 12), words)
    terminal, states, moves = mdp.exact_terminal, _names(mdp.states), _names(fork.action for fork in actions)
    texts = [states[s] + (f"\nV = {number_label(terminal[s], 12)}" if terminal.get(s) else "") for s in mdp.states]
    texts += [moves[fork.action] for fork in actions]
    margin = max(0.5, 0.15 + max(text_width(line) for text in texts for line in text.split("\n")) / 144)
    spread = _INCHES * max(1, (sum(len(fork.edges) for fork in actions) / max(1, len(actions))) ** 0.5)
    title = titled(mdp, words.subject if words else "Transitions")
    legend = [
        words.key if words else edge_key(mdp),
        "grey: terminal" if terminal else "",
        f"blue: {key}" if chosen else "",
    ]
    for places in _sizes(_layout(len(mdp.states), actions) * spread, margin):
        if figure := _drawn(mdp, actions, texts, places, margin, wrapped("; ".join(filter(None, legend))), title):
            return Picture(figure, title_line(figure.axes[0].get_title()))
    raise LimitError("the graph is so crowded that its labels would cover each other. Write it as .dot for Graphviz.")


def _drawn(
    mdp: MDP, actions: list[Fork], texts: list[str], places: Coordinates, margin: float, legend: str, title: str
) -> "Figure | None":
    """Draw the states and then the actions at their `places`, with their `texts`; None if labels cover each other."""
    from matplotlib.patches import FancyArrowPatch

    size = len(mdp.states)
    low, high = places.min(0) - (margin, 0.5), places.max(0) + np.array((margin, 0.5))
    figure, axes = canvas(PHONE_INCHES if is_narrow() else max(6, (high - low)[0] + 0.1), (high - low)[1] + 0.9)
    centred = partial(axes.text, ha="center", va="center", in_layout=False)
    terminal, nodes, labels = mdp.exact_terminal, [], []
    box: dict[str, str | float]
    for state, text, place in zip(mdp.states, texts, places, strict=False):
        fill = "#d9dee4" if state in terminal else "white"
        box = {"boxstyle": "round,pad=0.55,rounding_size=1", "ec": INK, "fc": fill}
        nodes.append(centred(place[0], place[1], text.center(3), bbox=box, zorder=5))
    for fork, action, place in zip(actions, texts[size:], places[size:], strict=True):
        colour, width = (ACCENT, 1.7) if fork.chosen else (FAINT, 1)
        box = {"boxstyle": "square,pad=0.25", "ec": colour, "fc": "#e1eefa" if fork.chosen else "white", "lw": width}
        nodes.append(centred(place[0], place[1], action, bbox=box, size=10, zorder=4))
        axes.plot(*zip(places[fork.state], place, strict=True), color=colour, linewidth=width)
        for target, text in fork.edges.items():
            bend, way = 2 * _BEND if target == fork.state else _BEND / 2, places[target] - place
            arrow = partial(FancyArrowPatch, arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}", mutation_scale=13)
            end = nodes[target].get_bbox_patch()
            axes.add_artist(arrow(place, places[target], patchB=end, color=colour, lw=width))
            box = {"boxstyle": "round,pad=0.12", "ec": "none", "fc": "white"}
            label = centred(place[0], place[1], text, bbox=box, size=9.5, zorder=3)
            labels.append((label, _spots(place, way, bend)))
    axes.set(aspect=1, xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(legend, color=FAINT, size=9.5)
    axes.set_title(title)
    return figure if _place_labels(figure, nodes, labels) else None
