"""A world of cells drawn in text, and the rows that it stands for."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.errors import ExactMDPError, LimitError, ModelError, quoted, suggestion
from exactmdp.model.arguments import reading_field
from exactmdp.model.conventions import ROW_CONVENTION, Convention
from exactmdp.model.distributions import Adjustment, adjustment_of, as_distribution
from exactmdp.model.inputs import ByLabel, TerminalLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.rows import distribution_fault, short

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1), "stay": (0, 0)}
EXIT, DONE = "exit", "done"
WALL, OPEN, START = "#", ".", "S"
MAX_GRID_CELLS = 400_000

PAID = {  # how rewards are paid, and what then becomes of a terminal cell
    "leaving": ("rewards R(s) are paid on leaving a cell", "a terminal cell is worth its number"),
    "entering": ("rewards R(s′) are paid on entering a cell", "a terminal cell is then worth 0"),
    "exit": ("rewards R(s) are paid on leaving a cell", "a terminal cell pays its number for the action exit"),
}
COORDINATES = {
    "x,y from 1": "cells are (x,y) from (1,1) at the bottom left",
    "x,y from 0": "cells are (x,y) from (0,0) at the bottom left",
    "row,column from 1": "cells are (row,column) from (1,1) at the top left",
    "row,column from 0": "cells are (row,column) from (0,0) at the top left",
    "index from 1": "cells are numbered by rows from 1 at the top left",
    "index from 0": "cells are numbered by rows from 0 at the top left",
    "names": "cells are named as drawn",
}
_SLIPS = ("left", "right", "back", "stay")
_NUMERIC = re.compile(r"[-+]|\.?\d|[½¼¾⅓⅔]")

DrawingLike = str | Iterable[Iterable[Label]]
_Slip = Scalar | tuple[tuple[str, Scalar], ...]


@dataclass(frozen=True, init=False)
class GridWorld:
    """The cells and rules of a `Grid`, which describes the arguments. Mappings are kept as tuples of pairs.

    >>> GridWorld(". . +1\\nS # -1", step=-0.04, slip=0.2).cells
    (('(1,2)', '(2,2)', '(3,2)'), ('(1,1)', None, '(3,1)'))
    """

    drawing: tuple[tuple[str, ...], ...]
    step: Scalar
    slip: _Slip
    paid: str
    coordinates: str
    terminal: tuple[tuple[str, Scalar | None], ...]
    rewards: tuple[tuple[str, Scalar], ...]
    bump: Scalar | None
    jumps: tuple[tuple[str, tuple[str, Scalar]], ...]
    actions: tuple[str, ...]

    def __init__(
        self,
        drawing: DrawingLike,
        step: NumberLike = 0,
        slip: NumberLike | Mapping[str, NumberLike] = 0,
        paid: str = "leaving",
        coordinates: str = "x,y from 1",
        terminal: TerminalLike = (),
        rewards: ByLabel[NumberLike] | Sequence[tuple[Label, NumberLike]] = (),
        bump: NumberLike | None = None,
        jumps: ByLabel[Sequence[object]] | Sequence[tuple[Label, Sequence[object]]] = (),
        actions: Iterable[str] = ("up", "down", "left", "right"),
    ) -> None:
        given = dict(locals())
        for field, read in _READERS.items():
            try:
                object.__setattr__(self, field, read(given[field]))
            except LimitError:
                raise
            except ExactMDPError as error:
                raise ModelError(f"the grid's {field}: {error.message}", field=field) from error
            except (TypeError, ValueError):
                raise ModelError(f"the grid's {field} cannot be {quoted(given[field])}.", field=field) from None
        self._check_marks()

    def _check_marks(self) -> None:
        marks = [mark for row in self.drawing for mark in row]
        drawn = dict.fromkeys(marks)
        jumps = dict(self.jumps)
        targets = [target for target, _ in jumps.values()]
        uses: dict[str, Iterable[str]] = {
            "terminal": dict(self.terminal),
            "rewards": dict(self.rewards),
            "jumps": [*jumps, *targets],
        }
        for field, used in uses.items():
            for mark in used:
                if mark not in drawn or mark == WALL:
                    raise ModelError(f"no cell is marked {quoted(mark)}.{suggestion(mark, drawn)}", field=field)
        for mark in dict(self.rewards).keys() | jumps.keys():
            if mark in self.ends:
                raise ModelError(f"{quoted(mark)} is terminal, so it has no other reward or jump.", field="terminal")
        if self.coordinates == "names":
            single = [mark for mark in marks if mark != WALL and mark not in self.ends]
        else:
            known = {WALL, OPEN, START, *self.ends}.union(*uses.values())
            for mark in (mark for mark in drawn if mark not in known):
                raise ModelError(
                    f"the mark {quoted(mark)} has no meaning. Draw . for an open cell, # for a wall, S for the start "
                    "and a number for a terminal, or list the mark under terminal, rewards or jumps.",
                    field="drawing",
                )
            unique = set(targets)
            single = [mark for mark in marks if mark in unique]
        for mark, count in Counter(single).items():
            if count > 1:
                raise ModelError(f"{quoted(mark)} must name one cell, but is drawn twice.", field="drawing")

    @cached_property
    def ends(self) -> dict[str, Scalar | None]:
        """The number of each terminal mark; None where it was given none."""
        ends: dict[str, Scalar | None] = dict(self.terminal)
        if self.coordinates != "names":
            meant = {*ends, *dict(self.rewards), *dict(self.jumps), *(target for _, (target, _) in self.jumps)}
            for mark in dict.fromkeys(mark for row in self.drawing for mark in row):
                if mark not in meant and _NUMERIC.match(plain_signs(mark)):
                    with reading_field("drawing", "in the drawing"):
                        ends[mark] = scalar(mark)
        return ends

    @cached_property
    def cells(self) -> tuple[tuple[str | None, ...], ...]:
        """The state of each cell, by rows from the top; None for a wall."""
        return tuple(
            tuple(None if mark == WALL else self._label(row, column) for column, mark in enumerate(marks))
            for row, marks in enumerate(self.drawing)
        )

    def _label(self, row: int, column: int) -> str:
        if self.coordinates == "names":
            return str(self.drawing[row][column])
        first = int(self.coordinates[-1])
        if self.coordinates.startswith("x"):
            return f"({column + first},{len(self.drawing) - 1 - row + first})"
        if self.coordinates.startswith("row"):
            return f"({row + first},{column + first})"
        return str(row * len(self.drawing[0]) + column + first)

    @property
    def payment(self) -> Convention:
        """How rewards are paid."""
        if not (self.step or self.rewards or self.ends):
            return ROW_CONVENTION
        rewards, ending = PAID[self.paid]
        return Convention(f"{rewards}, and {ending}" if self.ends else rewards, self.paid == "entering")

    @property
    def convention(self) -> Convention:
        """How rewards are paid and cells are named."""
        return self.payment.followed_by(COORDINATES[self.coordinates])

    def _open_cells(self) -> dict[tuple[int, int], tuple[str, str]]:
        return {
            (row, column): (state, self.drawing[row][column])
            for row, states in enumerate(self.cells)
            for column, state in enumerate(states)
            if state is not None
        }

    def _headings(self, action: str) -> list[tuple[tuple[int, int], Scalar]]:
        """Return the moves that an action may make, with their probabilities."""
        down, right = MOVES[action]
        if action == "stay":
            return [((0, 0), Fraction(1))]
        turned = {"left": (-right, down), "right": (right, -down), "back": (-down, -right), "stay": (0, 0)}
        slips = _slips(self.slip)
        moves = [((down, right), scalar(1 - sum(slips.values()))), *((turned[way], p) for way, p in slips.items())]
        return [(move, p) for move, p in moves if p]

    def transitions(self) -> Iterator[tuple[str, str, str, Scalar, Scalar]]:
        """Yield the rows, for the cells in reading order."""
        cells, jumps, one = self._open_cells(), dict(self.jumps), Fraction(1)
        by_mark = {mark: state for state, mark in cells.values()}
        rewards = dict(self.rewards) | {mark: value for mark, value in self.ends.items() if value is not None}
        headings = {action: self._headings(action) for action in self.actions}
        exited = set()
        added = cache(lambda p, q: scalar(p + q))
        for (row, column), (state, mark) in cells.items():
            if mark in self.ends:
                if self.paid == EXIT and state not in exited:
                    exited.add(state)
                    yield state, EXIT, DONE, one, rewards.get(mark, Fraction())
                continue
            for action, moves in headings.items():
                if mark in jumps:
                    target, reward = jumps[mark]
                    yield state, action, by_mark[target], one, reward
                    continue
                outcomes: dict[tuple[str, bool], tuple[Scalar, Scalar]] = {}
                for (down, right), p in moves:
                    reached = cells.get((row + down, column + right))
                    target, entered = reached or (state, mark)
                    reward, bumped = rewards.get(entered if self.paid == "entering" else mark, self.step), False
                    if reached is None and self.bump is not None:
                        reward, bumped = self.bump, True
                    earlier = outcomes.get((target, bumped))
                    outcomes[target, bumped] = added(earlier[0], p) if earlier else p, reward
                for (target, _), (p, reward) in outcomes.items():
                    yield state, action, target, p, reward

    def terminal_values(self) -> dict[str, Scalar]:
        """Return the terminal states with their values."""
        cells = self._open_cells().values()
        ends = {state: self.ends[mark] or Fraction(0) for state, mark in cells if mark in self.ends}
        if self.paid == EXIT and ends:
            if DONE in (state for state, _ in cells):
                raise ModelError(f"the action exit leads to {DONE!r}, so no cell can have that name.", field="drawing")
            return {DONE: Fraction(0)}
        return ends if self.paid == "leaving" else dict.fromkeys(ends, Fraction(0))

    def start(self) -> dict[str, Fraction] | None:
        """Return the uniform distribution over the cells that are marked as the start, if there are any."""
        starts = dict.fromkeys(state for state, mark in self._open_cells().values() if mark == START)
        return {state: Fraction(1, len(starts)) for state in starts} or None

    def adjustment(self) -> Adjustment:
        """Return what it took to make the slips sum to 1."""
        return max(map(adjustment_of, [0, *_slips(self.slip).values()]))


def _drawing(drawing: DrawingLike) -> tuple[tuple[str, ...], ...]:
    """Split a drawing into marks: at spaces or bars, or into characters if it has none and no signed number."""
    lines = [line for line in drawing.splitlines() if line.strip()] if isinstance(drawing, str) else list(drawing)
    rows = [line.replace("|", " ").split() if isinstance(line, str) else [*map(label_text, line)] for line in lines]
    words = [row[0] for line, row in zip(lines, rows, strict=True) if isinstance(line, str) and len(row) == 1]
    if len(words) == len(rows) and len(set(map(len, words))) == 1 and not re.search("[-+−]", "".join(words)):
        rows = [list(word[: MAX_GRID_CELLS + 1]) for word in words[: MAX_GRID_CELLS + 1]]
    if sum(map(len, rows)) > MAX_GRID_CELLS:
        raise LimitError(f"the grid has more than {MAX_GRID_CELLS:,} cells, which is the limit.")
    if not any(mark != WALL for row in rows for mark in row):
        raise ModelError("it has no cells.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ModelError(
                f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}. Put spaces between cells."
            )
    return tuple(map(tuple, rows))


def _one_of(word: object, known: Iterable[str]) -> str:
    spellings = {re.sub(r"\W|umn", "", option): option for option in known}
    try:
        return spellings[re.sub(r"^on |\W|umn", "", str(word).lower())]
    except KeyError:
        raise ModelError(f"{quoted(word)} is not one of {', '.join(map(quoted, known))}.") from None


def _slips(slip: _Slip) -> dict[str, Scalar]:
    return dict(slip) if isinstance(slip, tuple) else dict.fromkeys(("left", "right"), scalar(slip / 2))


def _slip(given: Any) -> _Slip:
    slip: _Slip
    if isinstance(given, Mapping | tuple):
        slip = tuple((_one_of(way, _SLIPS), scalar(p)) for way, p in dict(given).items())
        # Slips that leave nothing for the intended move may sum to 1 only up to the noise of floats.
        exact = as_distribution({k: p for k, (_, p) in enumerate(slip)})
        slip = tuple((way, exact[k]) for k, (way, _) in enumerate(slip))
    else:
        slip = scalar(given)
    shares = list(_slips(slip).values())
    if distribution_fault([scalar(1 - sum(shares)), *shares]):
        raise ModelError(f"its probabilities, {' + '.join(map(short, shares))}, must be from 0 to 1 in all.")
    return slip


def _terminal(terminal: Any) -> tuple[tuple[str, Scalar | None], ...]:
    entries = (
        terminal.items() if isinstance(terminal, Mapping) else [terminal] if isinstance(terminal, str) else terminal
    )
    pairs = (entry if isinstance(entry, tuple) else (entry, None) for entry in entries)
    return tuple((label_text(mark), None if value is None else scalar(value)) for mark, value in pairs)


def _actions(actions: Iterable[str]) -> tuple[str, ...]:
    names = tuple(_one_of(action, MOVES) for action in actions)
    if not names or len(set(names)) < len(names):
        raise ModelError("list at least one, and each only once.")
    return names


_READERS: dict[str, Callable[[Any], object]] = {
    "drawing": _drawing,
    "step": scalar,
    "slip": _slip,
    "paid": lambda word: _one_of(word, PAID),
    "coordinates": lambda word: _one_of(word, COORDINATES),
    "terminal": _terminal,
    "rewards": lambda rewards: tuple((label_text(mark), scalar(r)) for mark, r in dict(rewards).items()),
    "bump": lambda bump: None if bump is None else scalar(bump),
    "jumps": lambda jumps: tuple((label_text(m), (label_text(t), scalar(r))) for m, (t, r) in dict(jumps).items()),
    "actions": _actions,
}
