"""The keys of a model file that describe a grid: read into a `Grid`, and written from one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import fields as dataclass_fields
from typing import Any

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.formats.files.text import Tree, placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.formats.models.nodes import labels_of, number_of, numbers_of, terminal_of
from exactmdp.model.grids.drawing import drawing_lines
from exactmdp.model.grids.options import Reward, Strengths
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.mdp import MDP, Grid
from exactmdp.model.nested import read_rows

GRID_KEYS = (
    *("step", "slip", "coordinates", "bump", "jumps", "actions"),
    *("walls", "wind", "gusts", "traps", "names", "symbols"),
)


def read_grid(fields: dict[str, Node], arguments: ModelOptions) -> MDP:
    """Build the model that is drawn under ``grid``. `arguments` are those of `MDP`."""
    terminal = terminal_of(fields, numbers_of)
    options: dict[str, Any] = {key: read(fields[key]) for key, read in _READERS.items() if key in fields}
    options["symbols"] = [*dict.fromkeys([*options.get("symbols", ()), *(arguments.get("parameters") or ())])]
    origin = None
    if "transitions" in fields:
        rows, origin = read_rows(fields["transitions"], terminal, chain=False, unpaid=None)
        options["transitions"] = tuple(rows)  # a list would be read again, and may have no None for a reward
    with placed("", origin and (lambda row: origin(row).place)):
        return Grid(_drawing(fields["grid"]), terminal=terminal, **options).to_mdp(**arguments)


def _drawing(drawn: Node) -> str | list[str | list[str]]:
    if not isinstance(drawn.value, str):
        rows = drawn.sequence("a drawing")
        return [[cell.text() for cell in row.sequence()] if isinstance(row.value, list) else row.text() for row in rows]
    if "\n" not in drawn.value.strip() and not re.search(r"""(?i)grid["']?\s*:\s*[|"']""", drawn.written()):
        raise drawn.error("write 'grid: |' above the drawing. Without the bar, YAML joins its lines and drops walls.")
    return drawn.value


def _leading_to(node: Node) -> dict[str, tuple[str, Scalar | int]]:
    ways = {mark: way.fields(("to", "reward"), ["to"], {"next": "to"}) for mark, way in node.mapping().items()}
    return {mark: (way["to"].text(), number_of(way["reward"]) if "reward" in way else 0) for mark, way in ways.items()}


def _walls(node: Node) -> list[list[str]]:
    wanted = "the two cells that a wall parts, as in [[A, B]] or [[[1, 1], [2, 1]]]"
    pairs = node.sequence(f"a list of {wanted}")
    for pair in (pair for pair in pairs if len(pair.sequence(wanted)) != 2):
        raise pair.error(f"expected {wanted}.")
    return [[cell.label() for cell in pair.sequence()] for pair in pairs]


_READERS: dict[str, Callable[[Node], object]] = {
    **dict.fromkeys(("paid", "coordinates"), Node.text),
    **dict.fromkeys(("step", "bump"), number_of),
    **dict.fromkeys(("actions", "names", "symbols"), labels_of),
    **dict.fromkeys(("jumps", "traps"), _leading_to),
    "slip": numbers_of,
    "rewards": lambda node: {mark: numbers_of(reward) for mark, reward in node.mapping().items()},
    "walls": _walls,
    "wind": lambda node: node.value,
    "gusts": lambda node: {cells: number_of(p) for cells, p in node.mapping().items()},
}


def grid_document(grid: Grid, number: Callable[[Scalar], str]) -> dict[str, Tree]:
    """Return the keys that make this grid again, but for its extra rows. Defaults are left out."""

    def numbers(given: Reward | Strengths | tuple[tuple[str, Reward | None], ...] | None) -> Tree:
        if isinstance(given, tuple):
            return {str(key): numbers(value) for key, value in given}
        return None if given is None else number(given)

    def leading_to(ways: Iterable[tuple[str, tuple[str, Scalar]]]) -> dict[str, Tree]:
        return {mark: {"to": target, "reward": number(reward)} for mark, (target, reward) in ways}

    def strengths(wind: Strengths) -> Tree:
        return str(wind[0][0]) if len(wind) == 1 else numbers(wind)

    written: dict[str, Tree] = {
        **{key: numbers(getattr(grid, key)) for key in ("step", "slip", "terminal", "rewards", "bump", "gusts")},
        **{key: leading_to(getattr(grid, key)) for key in ("jumps", "traps")},
        **{key: list(getattr(grid, key)) for key in ("actions", "names", "symbols")},
        "paid": grid.paid,
        "coordinates": grid.coordinates,
        "walls": list(map(list, grid.walls)),
        "wind": {way: list(map(strengths, by_line)) for way, by_line in grid.wind},
    }
    plain = Grid(".")
    order = [option.name for option in dataclass_fields(grid) if option.name in written]
    document = {key: written[key] for key in order if getattr(grid, key) != getattr(plain, key)}
    # A parameter is a symbol without being listed, and one that is not drawn says nothing of the grid.
    if document.pop("symbols", None) and (symbols := [mark for mark in grid.symbols if mark in grid.ends]):
        document["symbols"] = symbols
    return {"grid": "\n".join(drawing_lines(grid.drawing)) + "\n", **document}
