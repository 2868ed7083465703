"""A grid world with its values, and an arrow for every best action."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.document.tables import routes, wind_text
from exactmdp.errors import SolverError
from exactmdp.model.grids.drawing import OPEN, WALL
from exactmdp.model.grids.moves import MOVES, SIDES
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, Grid
from exactmdp.model.rows import short
from exactmdp.pictures.picture import (
    ACCENT,
    FAINT,
    INK,
    Picture,
    canvas,
    fitted,
    label_line,
    shades,
    titled,
    uniform_writer,
)
from exactmdp.solvers.results.mappings import ValueMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WRITTEN_UP_TO, _ARROWS_UP_TO = 20, 80  # cells along the longer side
_EXTRA_LINES = 3  # about extra rows, below the grid
_COLOURS = ["#f4a97f", "#ffffff", "#8fc1ea"]
_WALL, _TRAP = "#52606d", "#cbd2d9"


def grid_picture(mdp: MDP, subject: str, values: ValueMap, actions: Callable[[Label], Iterable[Label]]) -> Picture:
    """Draw the values of a grid's cells, and the `actions` of each."""
    from matplotlib.colors import LinearSegmentedColormap, to_rgba

    assert mdp.grid is not None
    need_numbers("this picture", mdp.symbols)
    rows, columns = len(mdp.grid.cells), len(mdp.grid.cells[0])
    cells = {(x, y): s for y, row in enumerate(mdp.grid.cells) for x, s in enumerate(row) if s is not None}
    numbers = [value for value in map(values.exact, cells.values()) if isinstance(value, Fraction | Infinity)]
    if len(numbers) < len(cells):
        raise SolverError("this picture needs numbers, and the values depend on a symbol.")
    side = max(rows, columns)
    inches = min(1.15, (13 if side <= _WRITTEN_UP_TO else 9) / side)
    figure, axes = canvas(max(5, columns * inches + 0.2), rows * inches + 0.95)
    colour = LinearSegmentedColormap.from_list("values", _COLOURS, 255)
    image = [[to_rgba(_WALL if mark == WALL else _TRAP) for mark in marks] for marks in mdp.grid.drawing]
    for (x, y), shade in zip(cells, shades(numbers, mdp.table.sense), strict=True):
        image[y][x] = colour((shade + 1) / 2)
    write, rounded = uniform_writer(numbers)
    if side <= _WRITTEN_UP_TO:
        corners = [k - 0.5 for k in range(columns + 1)], [k - 0.5 for k in range(rows + 1)]
        axes.pcolormesh(*corners, image, edgecolors=FAINT, linewidth=0.6, clip_on=False)
        _write_cells(axes, mdp, cells, list(map(write, numbers)), inches)
        note = "Values are rounded to 3 places." if rounded else "Values are exact."
    else:
        axes.imshow(image, interpolation="nearest")
        note = f"Values run from {write(min(numbers))} to {write(max(numbers))}; blue is better."
        note += "\nThe cells are too many for " + ("figures." if side <= _ARROWS_UP_TO else "figures and arrows.")
    if side <= _ARROWS_UP_TO:
        acting = set(mdp.nonterminal)
        moves = [(x, y, str(a)) for (x, y), s in cells.items() if s in acting for a in actions(s) if a in MOVES]
        _draw_arrows(axes, moves, written=side <= _WRITTEN_UP_TO)
    _draw_walls(axes, mdp.grid, min(4, 12 * inches))
    if mdp.grid.wind:
        note += "\nA cell's wind is at its lower left." if side <= _WRITTEN_UP_TO else "\nThe wind is not drawn."
    if any(map(mdp.grid.rewards_by_side, dict((*mdp.grid.terminal, *mdp.grid.rewards)))) and side <= _WRITTEN_UP_TO:
        note += "\nA number at an edge is paid for entering there."
    drawn = set(cells.values())
    for state in list(mdp.grid.rerouted)[:_EXTRA_LINES]:
        worth = "" if state in drawn else f" (not drawn, worth {short(values[state])})"
        note += "\n" + label_line(f"From {state}{worth}: {'; '.join(routes(mdp.grid, state))}.", 80)
    if len(mdp.grid.rerouted) > _EXTRA_LINES:
        note += "\nMore states have extra rows."
    figure.set_figheight(figure.get_figheight() + 0.16 * note.count("\n") * (side <= _WRITTEN_UP_TO))
    axes.set(aspect=1, xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
    axes.set_title(title := titled(mdp, subject))
    axes.set_xlabel(note, color=FAINT, size=9)
    return Picture(figure, title.replace("\n", ": ") + ", on the grid")


def _write_cells(axes: "Axes", mdp: MDP, cells: dict[tuple[int, int], str], texts: list[str], inches: float) -> None:
    """Write each cell's value, name and mark, small enough to keep clear of the arrows at its edges."""
    from matplotlib.patches import Rectangle

    assert mdp.grid is not None
    write = partial(axes.text, in_layout=False)
    size, points = 11 * inches**0.7, 72 * inches
    for ((x, y), state), text in zip(cells.items(), texts, strict=True):
        mark = mdp.grid.drawing[y][x]
        large = fitted(text, size, 0.58 * points)
        write(x, y, text, ha="center", va="center_baseline", size=large)
        text = label_line(state, 8)
        write(x - 0.44, y - 0.43, text, color=_WALL, size=fitted(text, 0.65 * size, 0.32 * points), va="top")
        if mark not in (OPEN, state):
            text = label_line(mark, 6)
            small = fitted(text, 0.65 * size, 0.31 * points, "bold")
            write(x + 0.43, y - 0.43, text, ha="right", weight="bold", size=small, va="top")
        if text := wind_text(mdp.grid, (y, x)):
            small = fitted(text, 0.65 * size, 0.3 * points)
            write(x - 0.44, y + 0.46, text, va="bottom", color=_WALL, size=small)
        by_side = mdp.grid.rewards_by_side(mark)
        for (down, right), side in SIDES.items():
            if side in by_side:
                small = fitted(text := label_line(number_text(by_side[side]), 6), 0.65 * size, 0.2 * points)
                reach = 0.25 if down and right else 0.34 if mark in mdp.grid.ends else 0.28  # clear of names and arrows
                place = x - reach * right, y - reach * down
                write(*place, text, ha="center", va="center", color=ACCENT, size=small)
        if mark in mdp.grid.ends:
            axes.add_patch(Rectangle((x - 0.465, y - 0.465), 0.93, 0.93, fill=False, color=INK, linewidth=0.9))
    for y, marks in enumerate(mdp.grid.drawing):
        for x, mark in enumerate(marks):
            if mark != WALL and (x, y) not in cells:  # a trap
                large = fitted(text := label_line(mark, 8), size, 0.8 * points, "bold")
                write(x, y, text, ha="center", va="center_baseline", weight="bold", size=large)


def _draw_walls(axes: "Axes", grid: Grid, width: float) -> None:
    """Draw a thick line along the edge that each thin wall stands on."""
    from matplotlib.collections import LineCollection

    # The wall is the top edge or the left edge of its second cell.
    edges = [[(x - 0.5, y - 0.5), (x - 0.5 + y - r, y - 0.5 + x - c)] for (r, c), (y, x) in sorted(grid.thin_walls)]
    if edges:
        axes.add_collection(LineCollection(edges, color=INK, linewidth=width, capstyle="projecting"))


def _draw_arrows(axes: "Axes", moves: list[tuple[int, int, str]], written: bool) -> None:
    """Draw a head at the edge of the cell for each move, or a ring for staying."""
    from matplotlib.collections import PatchCollection, PolyCollection
    from matplotlib.patches import Circle

    base, tip, half = (0.37, 0.48, 0.08) if written else (0.05, 0.45, 0.2)
    below, radius = (0.24, 0.06) if written else (0, 0.32)  # a ring is under the numbers, if there are any
    outline = (tip, 0), (base, half), (base, -half)
    heads, rings = [], []
    for x, y, action in moves:
        down, right = MOVES[action]
        if action == "stay":
            rings.append(Circle((x, y + below), radius))
        else:
            # A diagonal head is narrower, and stands further in than the texts in the corners.
            reach, breadth = (0.66, 0.55) if down and right else (1, 1)
            points = [(reach * out, breadth * side) for out, side in outline]
            heads.append([(x + out * right - side * down, y + out * down + side * right) for out, side in points])
    axes.add_collection(PolyCollection(heads, color=ACCENT, linewidth=0))
    axes.add_collection(PatchCollection(rings, facecolor="none", edgecolor=ACCENT))
