"""A world of cells drawn in text, and the rows that it stands for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from math import prod

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.errors import ExactMDPError, LabelError, LimitError, ModelError, quoted, suggestion
from exactmdp.model.arguments import reading_field
from exactmdp.model.conventions import ROW_CONVENTION, Convention
from exactmdp.model.distributions import Adjustment, adjustment_of, by_outcome
from exactmdp.model.grids.drawing import OPEN, START, WALL, Drawing, DrawingLike, Place, ThinWall, read_drawing
from exactmdp.model.grids.moves import DIAGONAL, MOVES, SIDES, Board, Offset
from exactmdp.model.grids.options import (
    COORDINATES,
    OTHERWISE,
    PAID,
    READERS,
    ExtraRow,
    Reward,
    Slipping,
    Strengths,
    Wind,
    slips,
)
from exactmdp.model.inputs import ByLabel, TerminalLike, TransitionsLike
from exactmdp.model.labels import Label, Labels, match_action
from exactmdp.model.rows import check_size

EXIT, DONE = "exit", "done"

_NUMERIC = re.compile(r"[-+]|\.?\d|[½¼¾⅓⅔]")
_SYMBOL = re.compile(r"[k-npqruvx-zα-ω](_\w+|\d*)")  # other small letters are more often names, goals or walls
_NAME = re.compile(r"[A-Z]\d*|[sS]_?\d+")
_TELLING = frozenset("GHOPRTWX")  # as likely a goal, a hole, an obstacle, a pit, a reward, a terminal or a wall
_IDLE_BARS = "the bars are no walls, unless you draw a line of dashes above the grid"

_Row = tuple[str, str, str, Scalar, Scalar]
_Spread = list[tuple[Offset, Scalar]]  # steps with their probabilities


@dataclass(frozen=True, init=False)
class GridWorld:
    """The cells and rules of a `Grid`, which describes the arguments. Mappings are kept as tuples of pairs.

    >>> GridWorld(". . +1\\nS # -1", step=-0.04, slip=0.2).cells
    (('(1,2)', '(2,2)', '(3,2)'), ('(1,1)', None, '(3,1)'))
    """

    drawing: Drawing
    step: Scalar
    slip: Slipping
    paid: str
    coordinates: str
    terminal: tuple[tuple[str, Reward | None], ...]
    rewards: tuple[tuple[str, Reward], ...]
    bump: Scalar | None
    jumps: tuple[tuple[str, tuple[str, Scalar]], ...]
    actions: tuple[str, ...]
    walls: tuple[tuple[str, str], ...]
    wind: Wind
    gusts: Strengths
    traps: tuple[tuple[str, tuple[str, Scalar]], ...]
    names: tuple[str, ...]
    symbols: tuple[str, ...]
    transitions: tuple[ExtraRow, ...]
    thin_walls: frozenset[ThinWall] = field(init=False, repr=False)  # those that are drawn, and those that are listed

    def __init__(
        self,
        drawing: DrawingLike,
        step: NumberLike = 0,
        slip: NumberLike | Mapping[str, NumberLike] = 0,
        paid: str = "leaving",
        coordinates: str = "x,y from 1",
        terminal: TerminalLike | ByLabel[Mapping[str, NumberLike]] = (),
        rewards: ByLabel[object] | Sequence[tuple[Label, object]] = (),
        bump: NumberLike | None = None,
        jumps: ByLabel[Sequence[object]] | Sequence[tuple[Label, Sequence[object]]] = (),
        actions: Iterable[str] = ("up", "down", "left", "right"),
        walls: Iterable[Sequence[Label]] = (),
        wind: Iterable[object] | Mapping[str, object] = (),
        gusts: ByLabel[NumberLike] | Sequence[tuple[int, NumberLike]] = (),
        traps: ByLabel[Sequence[object]] | Sequence[tuple[Label, Sequence[object]]] = (),
        names: Iterable[str] = (),
        symbols: Iterable[str] = (),
        transitions: TransitionsLike = (),
    ) -> None:
        given = dict(locals())
        for option, read in READERS.items():
            with _reading(option, given[option]):
                vars(self)[option] = read(given[option])
        with _reading("drawing", drawing):
            marks = read_drawing(drawing, self._listed, self.coordinates == "names")
        if "_" not in self._listed and self.coordinates != "names":
            opened = ([OPEN if mark == "_" else mark for mark in row] for row in marks)
            marks = Drawing(opened, marks.walls, marks.has_idle_bars)
        vars(self)["drawing"] = marks
        self._check_marks()
        self._check_bars()
        self._check_wind()
        with _reading("walls", walls):
            vars(self)["thin_walls"] = marks.walls.union(map(self._wall_between, self.walls))

    # What the marks mean

    @cached_property
    def _uses(self) -> dict[str, list[str]]:
        """The marks that each option speaks of."""
        uses = {option: list(dict(getattr(self, option))) for option in ("terminal", "rewards", "jumps", "traps")}
        for option in "jumps", "traps":
            uses[option] += [target for _, (target, _) in getattr(self, option)]
        return uses | {"names": list(self.names)}

    @cached_property
    def _listed(self) -> set[str]:
        return {mark for marks in self._uses.values() for mark in marks}

    @cached_property
    def _drawn(self) -> Counter[str]:
        return Counter(mark for row in self.drawing for mark in row)

    @cached_property
    def ends(self) -> dict[str, Reward | None]:
        """The number of each terminal mark; None where it was given none."""
        ends: dict[str, Reward | None] = dict(self.terminal)
        for mark in self._drawn if self.coordinates != "names" else ():
            is_number = _NUMERIC.match(plain_signs(mark)) or _SYMBOL.fullmatch(mark) or mark in self.symbols
            if is_number and mark not in self._listed:
                with reading_field("drawing", "in the drawing"):
                    ends[mark] = scalar(mark)
        return ends

    def _check_marks(self) -> None:
        drawn, traps = self._drawn, dict(self.traps)
        added = {state for row in self.transitions for state in (row[0], row[2])}
        for option, marks in self._uses.items():
            for mark in marks:
                if mark == WALL or not (mark in drawn or (mark in added and option in ("terminal", "rewards"))):
                    raise ModelError(f"no cell is marked {quoted(mark)}.{suggestion(mark, drawn)}", field=option)
        for mark in [*dict(self.rewards), *dict(self.jumps), *traps]:
            if mark in self.ends:
                raise ModelError(f"{quoted(mark)} is terminal, so it has no other reward or jump.", field="terminal")
        targets = {target for _, (target, _) in (*self.jumps, *self.traps)}
        for mark in traps.keys() & {START, *targets, *dict(self.rewards), *dict(self.jumps)}:
            raise ModelError(f"nothing stays in the trap {quoted(mark)}, so it has no other use.", field="traps")
        for mark, reward in (*self.terminal, *self.rewards):
            if isinstance(reward, tuple) and self.paid != "entering":
                message = f"the reward of {quoted(mark)} depends on the side of entry. Add 'paid: entering'."
                raise ModelError(message, field="rewards" if mark in dict(self.rewards) else "terminal")
        if self.coordinates == "names":
            single = drawn.keys() - {WALL, *self.ends, *traps}
        else:
            single = {*targets, *self.names}
            known = {WALL, OPEN, START, *self.ends, *self._listed}
            is_alphabet = drawn.keys() >= set("ABCDEF")
            for mark in (mark for mark in drawn if mark not in known):
                is_telling = mark in _TELLING and not (is_alphabet and chr(ord(mark) - 1) in drawn)
                if is_telling or drawn[mark] > 1 or not _NAME.fullmatch(mark):
                    raise ModelError(
                        f"the mark {quoted(mark)} has no meaning. Draw . for an open cell, # for a wall, S for the "
                        "start and a number for a terminal, or list the mark under terminal, rewards, jumps or traps. "
                        "If it only names its cell, list it under names; if it is a terminal's worth, under symbols.",
                        field="drawing",
                    )
        for mark in drawn:
            if mark in single and drawn[mark] > 1:
                raise ModelError(f"{quoted(mark)} must name one cell, but is drawn twice.", field="drawing")

    def _check_bars(self) -> None:
        """Refuse bars that may be meant as walls. Only in a plain grid are they known to stand for spaces."""
        if not self.drawing.has_idle_bars:
            return
        unlisted = () if self.coordinates == "names" else self._drawn.keys() - {WALL, OPEN, START, *self._listed}
        has_letters = any(not _NUMERIC.match(plain_signs(mark)) for mark in unlisted)
        has_sides = any(map(self.rewards_by_side, self._drawn))
        has_moves = self.wind or self.traps or self.transitions or DIAGONAL.keys() & self.actions
        if has_letters or has_sides or has_moves or self.walls or self.names:
            mend = "If they are, draw a line of dashes above the grid. If not, put spaces in their place."
            raise ModelError(f"it is not clear whether the bars are walls. {mend}", field="drawing")

    # Cells and their names

    @cached_property
    def cells(self) -> tuple[tuple[str | None, ...], ...]:
        """The state of each cell, by rows from the top; None for a wall, and for a trap, in which nothing stays."""
        stateless = {WALL, *dict(self.traps)}
        return tuple(
            tuple(None if mark in stateless else self._label(row, column) for column, mark in enumerate(marks))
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

    def _open_cells(self) -> dict[Place, tuple[str, str]]:
        """Return the name and the mark of each cell that can be entered."""
        return {
            (row, column): (self.cells[row][column] or self._label(row, column), mark)
            for row, marks in enumerate(self.drawing)
            for column, mark in enumerate(marks)
            if mark != WALL
        }

    @cached_property
    def marked(self) -> dict[str, list[Label]]:
        """The states that bear each mark which can serve as a name, as ``A`` can and ``+1`` cannot."""
        marked: dict[str, list[Label]] = {}
        names = {mark for mark in self._drawn if mark[:1].isalpha()}
        for states, marks in zip(self.cells, self.drawing, strict=True):
            for state, mark in zip(states, marks, strict=True):
                if mark in names and state not in (None, mark):
                    marked.setdefault(mark, []).append(state)
        return marked

    @cached_property
    def _places(self) -> dict[str, Place]:
        return {state: place for place, (state, _) in self._open_cells().items()}

    @cached_property
    def _cell_names(self) -> tuple[list[str], Labels]:
        return list(self._places), Labels(self._places, "cell", self.marked)

    def _cell(self, written: str) -> str:
        """Return the cell that has this name or this mark."""
        names, labels = self._cell_names
        return names[labels.find(written)]

    def _wall_between(self, pair: tuple[str, str]) -> ThinWall:
        one, other = sorted(self._places[self._cell(name)] for name in pair)
        for name in pair:
            if self.coordinates == "names" and self._drawn[self._cell(name)] > 1:
                raise ModelError(f"{quoted(name)} is drawn twice. Draw the wall, with a bar or with dashes.")
        if abs(one[0] - other[0]) + abs(one[1] - other[1]) != 1:
            raise ModelError(f"{quoted(pair[0])} and {quoted(pair[1])} are not side by side.")
        return one, other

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
        convention = self.payment.followed_by(COORDINATES[self.coordinates])
        return convention.followed_by(_IDLE_BARS) if self.drawing.has_idle_bars else convention

    # Moves

    def _check_wind(self) -> None:
        for way, strengths in self.wind:
            count, line = (len(self.drawing[0]), "column") if MOVES[way][0] else (len(self.drawing), "row")
            if len(strengths) not in (1, count):
                message = f"a wind that blows {way} has a strength for each {line}: {count}, not {len(strengths)}."
                raise ModelError(message, field="wind")
        if self.gusts and not self.wind:
            raise ModelError("gusts change the strength of the wind, and there is none.", field="gusts")

    def wind_at(self, place: Place) -> dict[str, Strengths]:
        """Return the strengths of each wind that blows in a cell, gusts included."""
        winds = {}
        for way, by_line in self.wind:
            strengths = by_line[place[bool(MOVES[way][0])] if len(by_line) > 1 else 0]
            if any(cells for cells, _ in strengths):
                gusts = self.gusts or ((0, Fraction(1)),)
                check_size(len(strengths) * len(gusts))
                winds[way] = tuple(by_outcome((a + b, p * q) for a, p in strengths for b, q in gusts).items())
        return winds

    def _headings(self, action: str) -> _Spread:
        """Return the moves that an action may make, with their probabilities."""
        down, right = MOVES[action]
        if action == "stay":
            return [((0, 0), Fraction(1))]
        turned = {"left": (-right, down), "right": (right, -down), "back": (-down, -right), "stay": (0, 0)}
        ways = slips(self.slip)
        moves = [((down, right), scalar(1 - sum(ways.values()))), *((turned[way], p) for way, p in ways.items())]
        return [(move, p) for move, p in moves if p]

    def _spreads(self, place: Place) -> dict[str, _Spread]:
        """Return for each action the sums of its moves and of the winds in a cell."""
        winds = [
            [((cells * MOVES[way][0], cells * MOVES[way][1]), p) for cells, p in strengths]
            for way, strengths in self.wind_at(place).items()
        ]
        check_size(prod(map(len, winds)) * len(self.actions) * 10)
        spreads = {}
        for action in self.actions:
            spread = self._headings(action)
            for wind in winds:
                pairs = product(spread, wind)
                spread = list(by_outcome(((a[0] + b[0], a[1] + b[1]), p * q) for (a, p), (b, q) in pairs).items())
            spreads[action] = spread
        return spreads

    @cached_property
    def _amounts(self) -> dict[str, Reward]:
        return dict(self.rewards) | {mark: value for mark, value in self.ends.items() if value is not None}

    def rewards_by_side(self, mark: str) -> dict[str, Scalar]:
        """Return what entering a mark pays from each side, if that depends on the side."""
        amount = self._amounts.get(mark)
        return dict(amount) if isinstance(amount, tuple) else {}

    @cached_property
    def rerouted(self) -> dict[str, dict[str, list[str]]]:
        """For each state that has extra rows, where each of their actions may lead."""
        rerouted: dict[str, dict[str, list[str]]] = {}
        for state, action, target, _, _ in self.extra_rows:
            rerouted.setdefault(state, {}).setdefault(action, []).append(target)
        return rerouted

    def _reward(self, left: str, entered: str, last_step: Offset | None) -> Scalar:
        """Return what a move pays, from the marks of the cell that it leaves and of the one where it ends."""
        amount = self._amounts.get(entered if self.paid == "entering" else left, self.step)
        if not isinstance(amount, tuple):
            return amount
        by_side = dict(amount)
        return by_side.get(SIDES[last_step] if last_step else OTHERWISE, by_side.get(OTHERWISE, self.step))

    def _drawn_rows(self) -> Iterator[_Row]:
        """Yield the rows of the drawing, for the cells in reading order."""
        cells, jumps, traps, one = self._open_cells(), dict(self.jumps), dict(self.traps), Fraction(1)
        board, by_mark = Board(cells, self.thin_walls), {mark: state for state, mark in cells.values()}
        by_column, by_row = (any(MOVES[way][axis] for way, _ in self.wind) for axis in (0, 1))
        spreads, added = cache(self._spreads), cache(lambda p, q: scalar(p + q))
        exited = set()
        for place, (state, mark) in cells.items():
            if mark in self.ends and self.paid == EXIT and state not in exited:
                exited.add(state)
                yield state, EXIT, DONE, one, self._worth(mark)
            if mark in self.ends or mark in traps:
                continue
            for action, spread in spreads((place[0] * by_row, place[1] * by_column)).items():
                if mark in jumps:
                    target, reward = jumps[mark]
                    yield state, action, by_mark[target], one, reward
                    continue
                outcomes: dict[tuple[str, object], tuple[Scalar, Scalar]] = {}
                for move, p in spread:
                    end, last_step, bumped = (
                        board.drift(place, move, by_column) if self.wind else board.step(place, move)
                    )
                    target, entered = cells[end]
                    if entered in traps:
                        target, reward = by_mark[traps[entered][0]], traps[entered][1]
                    elif bumped and self.bump is not None and end == place:
                        reward = self.bump
                    else:
                        reward = self._reward(mark, entered, last_step)
                    earlier = outcomes.get(key := (target, id(reward)))  # hashing a fraction is slow
                    outcomes[key] = added(earlier[0], p) if earlier else p, reward
                for (target, _), (p, reward) in outcomes.items():
                    yield state, action, target, p, reward

    # The model

    @cached_property
    def extra_rows(self) -> list[_Row]:
        """The `transitions`, with cells and moves under their own names, and with all their rewards."""
        marks = dict(self._open_cells().values()) if self.transitions else {}
        targets = {row[2] for row in self.transitions}

        def named(written: str, row: int) -> str:
            try:
                state = self._cell(written)
            except LabelError as error:
                # A new state may have any name. But coordinates that nothing leads to are more likely mistyped.
                if written in self.marked or (re.fullmatch(r"\(?\d+, ?\d+\)?", written) and written not in targets):
                    raise ModelError(error.message, row=row, field="transitions") from None
                return written
            if marks[state] in dict(self.traps):
                raise ModelError(f"{quoted(written)} is a trap, and no state.", row=row, field="transitions")
            return state

        rows = []
        for row, (source, action, target, p, reward) in enumerate(self.transitions):
            source, target = named(source, row), named(target, row)
            with suppress(LabelError):
                action = (known := [*self.actions, EXIT])[match_action(known, action)]
            if reward is None:
                left, entered = marks.get(source, source), marks.get(target, target)
                if isinstance(self._amounts.get(entered), tuple):
                    message = f"give this row its reward: it enters {quoted(entered)} from no side."
                    raise ModelError(message, row=row, field="transitions")
                reward = self._reward(left, entered, None)
            rows.append((source, action, target, p, reward))
        return rows

    def rows(self) -> Iterator[_Row]:
        """Yield the rows of the drawing, with extra rows in place of the moves that they replace; then the others."""
        extra: dict[tuple[str, str], list[_Row]] = {}
        for row in self.extra_rows:
            extra.setdefault(row[:2], []).append(row)
        replaced = set(extra)
        for row in self._drawn_rows():
            yield from extra.pop(row[:2], ()) if replaced and row[:2] in replaced else (row,)
        for rows in extra.values():
            yield from rows

    def _worth(self, mark: str) -> Scalar:
        number = self.ends[mark]
        return Fraction(0) if number is None or isinstance(number, tuple) else number

    def terminal_values(self) -> dict[str, Scalar]:
        """Return the terminal states with their values."""
        cells = self._open_cells().values()
        ends = {state: self._worth(mark) for state, mark in cells if mark in self.ends}
        if self.paid == EXIT and ends:
            if DONE in (state for state, _ in cells):
                raise ModelError(f"the action exit leads to {DONE!r}, so no cell can have that name.", field="drawing")
            ends = {DONE: Fraction(0)}
        for name in (name for name in self.ends if name not in self._drawn):
            if name in self._places:
                raise ModelError(f"no cell is marked {quoted(name)}. Draw a mark in that cell.", field="terminal")
            ends[name] = self._worth(name)
        return dict.fromkeys(ends, Fraction(0)) if self.paid == "entering" else ends

    def start(self) -> dict[str, Fraction] | None:
        """Return the uniform distribution over the cells that are marked as the start, if there are any."""
        starts = dict.fromkeys(state for state, mark in self._open_cells().values() if mark == START)
        return {state: Fraction(1, len(starts)) for state in starts} or None

    def adjustment(self) -> Adjustment:
        """Return what it took to make the slips sum to 1."""
        return max(map(adjustment_of, [0, *slips(self.slip).values()]))


@contextmanager
def _reading(option: str, given: object) -> Iterator[None]:
    """Make whatever goes wrong an error about this option."""
    try:
        yield
    except LimitError:
        raise
    except ExactMDPError as error:
        raise ModelError(f"the grid's {option}: {error.message}", field=option) from error
    except (TypeError, ValueError):
        raise ModelError(f"the grid's {option} cannot be {quoted(given)}.", field=option) from None
