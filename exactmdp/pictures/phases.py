"""A phase diagram: the regions of a map in two symbols, and a key with each region's policy."""

from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.tables import arrows
from exactmdp.pictures.curves import as_float, window
from exactmdp.pictures.picture import FAINT, INK, Picture, figure_width, fitted, label_line, titled
from exactmdp.solvers.maps.policy_map import RegionMap
from exactmdp.solvers.maps.strips import Area, Cell
from exactmdp.solvers.maps.territory import Territory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = 160  # vertical lines across the picture, besides those near each corner
_KEY_LINES = 6
_ROOM = 0.028  # of the picture's side, which a label needs round it


class _Band(NamedTuple):
    """A part of one region, as the ends of its cell on some vertical lines."""

    area: Area
    xs: list[float]
    lows: list[float]
    highs: list[float]


def _windows(found: RegionMap) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the ranges to draw, along and across the lines. An open end lies a little beyond the last corner."""
    survey = found.survey
    runs = [[*run] for _, run in groupby(survey.strips, key=lambda strip: [cell.area for cell in strip.cells])]
    corners = [end for run in runs[:-1] if (end := run[-1].span.high)]
    across = window(survey.plane.across, corners)
    middles = (run[len(run) // 2] for run in runs)
    ends = sorted(end for strip in middles for cell in strip.cells[:-1] if (end := cell.span.high))
    return across, window(survey.plane.up, ends)


def _bands(found: RegionMap, across: tuple[float, float], up: tuple[float, float]) -> list[_Band]:
    """Trace each region through the strips in which the order of the regions stays the same."""

    def heights(span: Span) -> list[float]:
        ends = up[0] if span.low is None else as_float(span.low), up[1] if span.high is None else as_float(span.high)
        return [min(max(end, up[0]), up[1]) for end in ends]

    bands = []
    for areas, group in groupby(found.survey.strips, key=lambda strip: [cell.area for cell in strip.cells]):
        run = list(group)
        low, high = run[0].span.low, run[-1].span.high
        left, right = as_float(low) if low else across[0], as_float(high) if high else across[1]
        count = 1 + ceil(_COLUMNS * (right - left) / (across[1] - across[0]))
        places = [left + (right - left) * min(max(k / count, 1e-3 / count), 1 - 1e-3 / count) for k in range(count + 1)]
        lines: dict[float, list[Cell]] = {}
        for x in places:
            cells = found.survey.cells(fmpq(*x.as_integer_ratio())) if left < x < right else None
            if cells and [cell.area for cell in cells] == areas:
                lines[x] = cells
        lines = lines or {as_float(run[0].x): run[0].cells}  # the strips may be narrower than floats can tell
        xs = sorted(lines)
        for k, area in enumerate(areas):
            ends = [heights(lines[x][k].span) for x in xs]
            bands.append(_Band(area, xs, [end[0] for end in ends], [end[1] for end in ends]))
    return bands


def _middle(bands: list[_Band], across: tuple[float, float], up: tuple[float, float]) -> tuple[float, float, float]:
    """Return the roomiest place in a region, as shares of the two sides, and how much room it has."""
    width, height = across[1] - across[0], up[1] - up[0]
    columns = [(x, low, high) for band in bands for x, low, high in zip(band.xs, band.lows, band.highs, strict=True)]
    left, right = min(columns)[0], max(columns)[0]

    def room(column: tuple[float, float, float]) -> float:
        x, low, high = column
        y = (low + high) / 2
        walls = (max(abs(other - x) / width, min(y - a, b - y) / height) for other, a, b in columns)
        return min((x - left) / width, (right - x) / width, *walls)

    x, low, high = best = max(columns, key=room)
    return (x - across[0]) / width, ((low + high) / 2 - up[0]) / height, room(best)


def _label(axes: "Axes", places: list[tuple[float, float, float]]) -> None:
    """Write each region's number in it or, if it is too small, nearby with a line to it."""
    taken = [(x, y) for x, y, room in places if room >= _ROOM / 2]
    for number, (x, y, room) in enumerate(places, 1):
        spot, line = (x, y), None
        if room < _ROOM / 2:
            around = ((x + i * 2 * _ROOM, y + j * 2 * _ROOM) for i in range(-6, 7) for j in range(-6, 7) if i or j)
            inside = (each for each in around if all(_ROOM < share < 1 - _ROOM for share in each))
            free = [a for a in inside if all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 1.9 * _ROOM for b in taken)]
            spot = min(free, key=lambda each: (each[0] - x) ** 2 + (each[1] - y) ** 2, default=spot)
            line = {"arrowstyle": "-", "color": INK, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
            taken.append(spot)
        box = {"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.85} if line else None
        where = {"xycoords": "axes fraction", "ha": "center", "va": "center", "size": 9 if line else 11}
        axes.annotate(str(number), (x, y), spot, arrowprops=line, bbox=box, **where)  # type: ignore[arg-type]


def _key(axes: "Axes", piece: Territory, first: Territory, states: list[object], points: float) -> None:
    """Show a region's actions: as arrows on a grid, with those that differ from the first region's in bold."""
    mdp, best = piece.mdp, piece.optimal_actions
    if mdp.grid is None:
        lines = [label_line(f"{label_line(s, 12)}: {', '.join(label_line(a, 12) for a in best[s])}") for s in states]
        lines = [*lines[: _KEY_LINES - 1], "…"] if len(lines) > _KEY_LINES else lines
        size = min((fitted(line, 9, 0.85 * points) for line in lines), default=9)
        axes.text(0.05, 0.5, "\n".join(lines), va="center", size=size, transform=axes.transAxes, in_layout=False)
        return
    rows, columns = len(mdp.grid.cells), len(mdp.grid.cells[0])
    for y, row in enumerate(mdp.grid.cells):
        for x, state in enumerate(row):
            if state is None:
                axes.fill_between([x - 0.5, x + 0.5], y - 0.5, y + 0.5, color=FAINT, linewidth=0)
                continue
            text = label_line(arrows(best[state]) if mdp.actions(state) else mdp.grid.drawing[y][x], 6)
            weight = "bold" if mdp.actions(state) and best[state] != first.optimal_actions[state] else "normal"
            size = fitted(text, 0.6 * points / max(rows, columns), 0.75 * points / max(rows, columns), weight)
            axes.text(x, y, text, ha="center", va="center_baseline", size=size, weight=weight, in_layout=False)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect=1)


def phase_picture(found: RegionMap) -> Picture:
    """Draw the map, with the first symbol along the bottom."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    across, up = _windows(found)
    bands, is_turned = _bands(found, across, up), found.survey.plane.across.symbol != found.parameters[0]
    width = figure_width()
    per_row = int(width / 1.25)
    rows = ceil(len(found.pieces) / per_row)
    figure = Figure((width, 0.85 * width + 1.15 * rows), layout="constrained")
    parts = figure.add_gridspec(2, 1, height_ratios=[0.85 * width, 1.15 * rows])
    upper, lower = figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])
    axes, panels = upper.add_subplot(), lower.subplots(rows, per_row, squeeze=False).flatten()
    palette = [*colormaps["Set3"].colors, *colormaps["Pastel1"].colors]  # type: ignore[attr-defined]
    fill, places = axes.fill_betweenx if is_turned else axes.fill_between, []
    mdp, first = found.mdp, found.pieces[0]
    states = [s for s in mdp.nonterminal if len({piece.optimal_actions[s] for piece in found.pieces}) > 1]
    for number, (area, piece) in enumerate(zip(found.areas, found.pieces, strict=True)):
        colour, own = palette[number % len(palette)], [band for band in bands if band.area is area]
        for _, xs, lows, highs in own:
            fill(xs, lows, highs, color=colour, linewidth=0.4)
            for ends in lows, highs:
                axes.plot(*((ends, xs) if is_turned else (xs, ends)), color=INK, linewidth=0.5)
        x, y, room = _middle(own, across, up)
        places.append((y, x, room) if is_turned else (x, y, room))
        panels[number].set(facecolor=colour, xticks=[], yticks=[])
        panels[number].spines[:].set_visible(False)
        panels[number].set_title(str(number + 1), size=10, pad=2)
        _key(panels[number], piece, first, states or [*mdp.nonterminal], 72 * width / per_row)
    for panel in panels[len(found.pieces) :]:
        panel.set_visible(False)
    names = [label_line(shown_name(name)) for name in found.parameters]
    axes.set(xlim=up if is_turned else across, ylim=across if is_turned else up, xlabel=names[0], ylabel=names[1])
    _label(axes, places)
    axes.set_title(title := titled(mdp, f"The optimal policy over {names[0]} and {names[1]}"))
    return Picture(figure, title.replace("\n", ": "))
