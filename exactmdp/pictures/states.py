"""Values and actions against the state, as books draw the gambler; and heat maps, for states that are pairs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import ceil, nan
from typing import TYPE_CHECKING, NamedTuple

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.frozen import Foreign
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.pictures.curves import as_float, write_ticks_in_full
from exactmdp.pictures.dot import Chosen
from exactmdp.pictures.picture import (
    ACCENT,
    INK,
    Picture,
    distinct_lines,
    figure_width,
    label_line,
    legend_columns,
    text_width,
    title_line,
    titled,
    uniform_writer,
    wrapped,
)
from exactmdp.solvers.results.mappings import ValueMap

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.collections import Collection
    from matplotlib.figure import Figure

_NUMBER = re.compile(r"[-+]?[0-9]{1,12}(\.[0-9]{1,12}|/[1-9][0-9]{0,11})?")
_PAIR = re.compile(r"[(\[]? *([^,()\[\]]+?) *, *([^,()\[\]]+?) *[)\]]?")
_NAMED_TICKS = 16  # along an axis; of more names, only some are written
_NAMED_ACTIONS = 20  # that colours in a legend can tell apart
_RULED_UP_TO = 30  # cells along a side of a map that has lines between them
_MOST_CELLS = 250_000
_INFINITE = {1: ("+∞", "^", "#b4500f"), -1: ("−∞", "v", "#8a8f98")}  # by sign: the name, marker and colour
_SMALL = 9.5  # points

DrawnValues = Mapping[Label, Fraction | Infinity]
Taken = Mapping[Label, Sequence[Label]]


class _Scale(NamedTuple):
    """Where labels lie along an axis: at their values if they are all numbers, and else side by side in order."""

    places: dict[Label, float]
    numeric: bool


def _scale(labels: Iterable[Label]) -> _Scale:
    texts = {label: label_text(label) for label in labels}
    if all(map(_NUMBER.fullmatch, texts.values())):
        numbers = {label: float(Fraction(text)) for label, text in texts.items()}
        if len(set(numbers.values())) == len(numbers):
            return _Scale(dict(sorted(numbers.items(), key=lambda item: item[1])), True)
    return _side_by_side(texts)


def _side_by_side(labels: Iterable[Label]) -> _Scale:
    return _Scale({label: place for place, label in enumerate(labels)}, False)


def _write_ticks(axis: "Axis", scale: _Scale, room: float | None = None) -> None:
    """Label an axis. Names are turned upright if they would not fit side by side in `room` points."""
    from matplotlib.ticker import MaxNLocator

    if scale.numeric and len(scale.places) > 6:
        whole = all(place.is_integer() for place in scale.places.values())
        axis.set_major_locator(MaxNLocator("auto", integer=whole, steps=[1, 2, 2.5, 5, 10]))
        return
    lines = distinct_lines(scale.places, 14)
    named = list(scale.places)[:: ceil(len(scale.places) / _NAMED_TICKS)]
    texts = [lines[label].replace("-", "−") if scale.numeric else lines[label] for label in named]
    crowded = room is not None and len(texts) * (4 + max(text_width(text, _SMALL) for text in texts)) > room
    axis.set_ticks([scale.places[label] for label in named], texts)
    axis.set_tick_params(labelsize=_SMALL, labelrotation=90 if crowded else 0)


def _pair(state: Label) -> tuple[str, str] | None:
    """Return the two parts of a state such as ``(3, 4)``, whether it is a tuple or was read from a file as text."""
    if isinstance(state, tuple):
        return (label_text(state[0]), label_text(state[1])) if len(state) == 2 else None
    match = _PAIR.fullmatch(label_text(state))
    return (match[1], match[2]) if match else None


def states_picture(mdp: MDP, subject: str, values: ValueMap, actions: Chosen) -> Picture:
    """Draw the value of each state and, below that, all of its `actions`."""
    from matplotlib.figure import Figure

    need_numbers("this picture", mdp.symbols)
    numbers = {s: x for s in mdp.states if isinstance(x := values.exact(s), Fraction | Infinity)}
    if len(numbers) < len(mdp.states):
        raise SolverError("this picture needs numbers, and the values depend on a symbol.")
    taken = {s: chosen for s in mdp.nonterminal if (chosen := list(actions(s)))} if mdp.table.has_choice else {}
    pairs = {state: pair for state in mdp.states if (pair := _pair(state))}
    as_map = bool(pairs) and pairs.keys() >= set(mdp.nonterminal) and len(set(pairs.values())) == len(pairs)
    figure = Figure(layout="constrained")
    if as_map:
        keys, notes = _heat_maps(figure, pairs, numbers, taken)
    else:
        keys, notes = _plots(figure, mdp, numbers, taken)
    if keys or notes:
        columns = legend_columns([*keys.values()])
        remarks = wrapped(" ".join(notes))
        figure.set_figheight(figure.get_figheight() + 0.22 * (ceil(len(keys) / columns) + len(remarks.splitlines())))
        legend = partial(figure.legend, loc="outside lower center", columnspacing=1.2, title_fontsize=_SMALL)
        legend([*keys], [*keys.values()], ncols=columns, title=remarks or None)
    figure.suptitle(title := titled(mdp, subject), size=11.5)
    return Picture(figure, title_line(title) + (", as a heat map" if as_map else ", against the state"))


def _left_out(count: int, kind: str) -> list[str]:
    return [f"Terminal states that are not {kind} are left out."] if count else []


def _plots(figure: "Figure", mdp: MDP, numbers: DrawnValues, taken: Taken) -> tuple[dict["Artist", str], list[str]]:
    """Draw the values, and a dot for each action. Return the keys and the notes for the legend."""
    # Numbered states keep their scale, although the process may end in a state that has a name.
    numbered = [s for s in mdp.states if mdp.actions(s) or _NUMBER.fullmatch(label_text(s))]
    states = _scale(numbered or mdp.states)
    states = states if states.numeric else _side_by_side(mdp.states)
    used = {action for chosen in taken.values() for action in chosen}
    moves = _scale(action for state in taken for action in mdp.actions(state))
    if not moves.numeric and len(moves.places) > _NAMED_TICKS:
        moves = _side_by_side(action for action in moves.places if action in used)
    heights = [2.3] + ([min(2.8 if not moves.numeric else 2, 0.7 + 0.2 * len(moves.places))] if taken else [])
    figure.set_size_inches(figure_width(), sum(heights) + (1 if states.numeric else 1.5))
    panels: list[Axes] = [*figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]]
    axes, dot, keys = panels[0], max(1.5, min(6, 250 / len(states.places))), dict["Artist", str]()

    def spots(chosen: Sequence[Label]) -> tuple[list[float], list[float]]:
        ys = [as_float(x) if isinstance(x := numbers[state], Fraction) else nan for state in chosen]
        return [states.places[state] for state in chosen], ys

    acting = [state for state in states.places if mdp.actions(state)]
    axes.plot(*spots(acting), "o-" if states.numeric else "o", color=ACCENT, markersize=dot, linewidth=1.2)
    if ends := [state for state in states.places if not mdp.actions(state)]:
        keys[axes.plot(*spots(ends), "s", color=INK, markerfacecolor="none", markersize=5)[0]] = "terminal"
    axes.set_ylabel("value")
    axes.set_ymargin(0.1)
    write_ticks_in_full(axes)
    _mark_infinite(axes, {at: x for state, at in states.places.items() if isinstance(x := numbers[state], Infinity)})
    notes = _left_out(len(mdp.states) - len(states.places), "numbers")
    if taken:
        dots = [(states.places[state], moves.places[action]) for state, chosen in taken.items() for action in chosen]
        panels[1].plot(*zip(*dots, strict=True), "o", color=ACCENT, markersize=dot)
        panels[1].set_ylabel("action")
        panels[1].set_ymargin(0.15 if len(moves.places) < 8 else 0.06)
        panels[1].update_datalim([(dots[0][0], place) for place in moves.places.values()])
        _write_ticks(panels[1].yaxis, moves)
    _write_ticks(panels[-1].xaxis, states, 72 * (figure_width() - 1.4))
    panels[-1].set_xlabel("state")
    for panel in panels:
        panel.grid(color="#e4e7eb")
    if any(not scale.numeric and len(scale.places) > _NAMED_TICKS for scale in (states, moves)):
        notes.append("Only some names are written; the rest lie between them, in the model's order.")
    return keys, notes


def _mark_infinite(axes: "Axes", values: Mapping[float, Infinity]) -> None:
    """Draw infinite values beyond the scale, at ticks of their own."""
    if not values:
        return
    low, high = axes.get_ylim()
    ticks = {y: f"{y:.12g}".replace("-", "−") for y in axes.get_yticks() if low <= y <= high}
    for sign, (word, marker, colour) in _INFINITE.items():
        if places := [place for place, value in values.items() if value.sign == sign]:
            height = (high if sign > 0 else low) + sign * (high - low) / 6
            axes.plot(places, [height] * len(places), marker, color=colour)
            ticks[height] = word
    axes.set_yticks([*ticks], [*ticks.values()])


def _heat_maps(
    figure: "Figure", pairs: Mapping[Label, tuple[str, str]], numbers: DrawnValues, taken: Taken
) -> tuple[dict["Artist", str], list[str]]:
    """Draw a map of the values and one of the actions. Return the keys and the notes for the legend."""
    rows, columns = (_side_by_side(_scale(pair[part] for pair in pairs.values()).places) for part in (0, 1))
    if len(rows.places) * len(columns.places) > _MOST_CELLS:
        raise LimitError(f"a heat map has at most {_MOST_CELLS:,} cells.")
    cells = {state: (columns.places[second], rows.places[first]) for state, (first, second) in pairs.items()}
    height = max(1.8, min(3.4, 0.9 + 0.35 * len(rows.places)))
    figure.set_size_inches(figure_width(), 0.5 + height * (2 if taken else 1))
    panels: list[Axes] = [*figure.subplots(2 if taken else 1, squeeze=False)[:, 0]]
    across = 72 * (figure_width() - 1.9)
    for axes in panels:
        axes.set(xlim=(-0.5, len(columns.places) - 0.5), ylim=(-0.5, len(rows.places) - 0.5))
        axes.set(xlabel="second part of the state", ylabel="first part")
        _write_ticks(axes.xaxis, columns, across)
        _write_ticks(axes.yaxis, rows)
        if max(len(rows.places), len(columns.places)) <= _RULED_UP_TO:
            axes.vlines([x + 0.5 for x in columns.places.values()], *axes.get_ylim(), color="white", linewidth=1)
            axes.hlines([y + 0.5 for y in rows.places.values()], *axes.get_xlim(), color="white", linewidth=1)
    room = across / len(columns.places) - 2 if len(rows.places) <= 12 else 0
    keys, notes = _value_map(figure, panels[0], cells, numbers, room)
    if taken:
        action_keys, action_notes = _action_map(figure, panels[1], cells, taken, room)
        keys, notes = keys | action_keys, notes + action_notes
    return keys, notes + _left_out(len(numbers) - len(pairs), "pairs")


def _boxes(axes: "Axes", boxes: Sequence[tuple[float, float, float]], **style: Foreign) -> "Collection":
    """Fill boxes one unit high, each given by its left edge, its width and the height of its middle."""
    from matplotlib.collections import PolyCollection

    corners = [[(x, y - 0.5), (x + w, y - 0.5), (x + w, y + 0.5), (x, y + 0.5)] for x, w, y in boxes]
    filled = PolyCollection(corners, linewidths=0, antialiased=False, rasterized=len(boxes) > 1000, **style)
    return axes.add_collection(filled, autolim=False)


def _write_in_cells(axes: "Axes", texts: Mapping[tuple[float, float], str], room: float) -> bool:
    """Write a text in each cell if all of them fit in `room` points, and tell whether they did."""
    if room <= 0 or any(text_width(text, _SMALL) > room for text in set(texts.values())):
        return False
    box = {"boxstyle": "square,pad=0.05", "fc": "white", "ec": "none", "alpha": 0.75}
    for (x, y), text in texts.items():
        axes.text(x, y, text, ha="center", va="center", size=_SMALL, bbox=box, in_layout=False)
    return True


def _value_map(
    figure: "Figure", axes: "Axes", cells: Mapping[Label, tuple[float, float]], numbers: DrawnValues, room: float
) -> tuple[dict["Artist", str], list[str]]:
    from matplotlib.patches import Patch

    keys: dict[Artist, str] = {}
    if finite := {cell: as_float(x) for state, cell in cells.items() if isinstance(x := numbers[state], Fraction)}:
        filled = _boxes(axes, [(x - 0.5, 1, y) for x, y in finite], array=[*finite.values()], cmap="viridis")
        write_ticks_in_full(figure.colorbar(filled, ax=axes, label="value").ax)
    for sign, (word, _, colour) in _INFINITE.items():
        spots = [cell for state, cell in cells.items() if isinstance(x := numbers[state], Infinity) and x.sign == sign]
        if spots:
            _boxes(axes, [(x - 0.5, 1, y) for x, y in spots], facecolors=colour)
            keys[Patch(color=colour)] = f"value {word}"
    write, rounded = uniform_writer([numbers[state] for state in cells], 2)
    written = _write_in_cells(axes, {cell: write(numbers[state]) for state, cell in cells.items()}, room)
    return keys, ["Values are rounded."] if written and rounded else []


def _action_map(
    figure: "Figure", axes: "Axes", cells: Mapping[Label, tuple[float, float]], taken: Taken, room: float
) -> tuple[dict["Artist", str], list[str]]:
    """Colour each cell by its action. Tied actions share the cell, in stripes."""
    from matplotlib import colormaps
    from matplotlib.patches import Patch

    moves = _scale(action for chosen in taken.values() for action in chosen)
    stripes: list[tuple[float, float, float]] = []
    actions: list[Label] = []
    for state, chosen in taken.items():
        (x, y), width = cells[state], 1 / len(chosen)
        stripes += [(x - 0.5 + k * width, width, y) for k in range(len(chosen))]
        actions += chosen
    notes = ["Tied actions share a cell."] if len(actions) > len(taken) else []
    _write_in_cells(axes, {cells[s]: ", ".join(map(label_line, chosen)) for s, chosen in taken.items()}, room)
    count = len(moves.places)
    if count > _NAMED_ACTIONS:
        filled = _boxes(axes, stripes, array=[moves.places[action] for action in actions], cmap="turbo")
        _write_ticks(figure.colorbar(filled, ax=axes, label="action").ax.yaxis, moves)
        return {}, notes
    # Amounts run from one colour to another; names get colours that are far apart.
    palette = colormaps["Spectral_r"].resampled(max(2, count)) if moves.numeric and count > 3 else None
    palette = palette or colormaps["tab10" if count <= 10 else "tab20"]
    colours = {action: palette(k) for k, action in enumerate(moves.places)}
    _boxes(axes, stripes, facecolors=[colours[action] for action in actions])
    axes.set_title("action", size=10.5)
    word = "action " if moves.numeric else ""  # a bare number might be taken for a value
    return {Patch(color=colours[action]): word + line for action, line in distinct_lines(colours, 30).items()}, notes
