"""What the views and workings over the range of a symbol share: titles, breakpoints and the overview."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span, ends_of
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Items, Listed, Paragraph, Table
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import actions_text, named
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.states import with_a_choice
from exactmdp.solvers.operations.gain_regions import GainPiece, GainRegions
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.solvers.parametric.walk import agrees_at
from exactmdp.solvers.results.mappings import ValueMap

_Cell = TypeVar("_Cell", Piece, GainPiece)
_SIDE_BY_SIDE = 5  # states whose actions fit in one table


def is_blackwell(piece: Piece | GainPiece) -> bool:
    """Tell whether a piece holds every discount close enough to 1."""
    is_discount = piece.span.symbol == DISCOUNT and piece.mdp.exact_discount == GAMMA
    return is_discount and not piece.span.is_point and piece.high == 1


def piece_title(piece: Piece | GainPiece) -> Inline:
    return [value_math(piece.span), " (Blackwell optimal)" if is_blackwell(piece) else ""]


def changed_states(before: Piece | GainPiece, after: Piece | GainPiece) -> list[Label]:
    """Return the states whose optimal actions differ between two cells."""
    return [s for s, old, new in zip(before.mdp.states, before.best, after.best, strict=False) if [*old] != [*new]]


def thresholds_in(cells: Sequence[_Cell], state: Label) -> list[Sequence[_Cell]]:
    """Return each breakpoint between its two pieces; with a `state`, only those where its optimal actions change."""
    triples = [cells[k - 1 : k + 2] for k in range(1, len(cells) - 1) if cells[k].span.is_point]
    return [each for each in triples if state is None or len({cell.optimal_actions[state] for cell in each}) > 1]


def jumps_at(cells: Sequence[_Cell], place: int, read: Callable[[_Cell], ValueMap]) -> bool:
    """Tell whether a point has figures that the formulas on one side of it do not give."""
    at, point = read(cells[place]), cells[place].span.low
    assert point is not None
    sides = [read(cells[k]) for k in (place - 1, place + 1) if 0 <= k < len(cells)]
    return not all(agrees_at(side.exact(state), at.exact(state), point) for side in sides for state in at)


def closing_overview(regions: Regions | GainRegions, states: States) -> Document:
    summary = overview(regions, states)
    return [Heading("The optimal actions", 2), *summary] if summary else []


def overview(regions: Regions | GainRegions, states: States) -> Document:
    """List each interval and point with its optimal actions, if there is a choice; for many states, what changes."""
    mdp = regions.mdp
    cells: Sequence[Piece | GainPiece] = regions.cells
    deciding = with_a_choice(mdp, states or mdp.nonterminal)
    if not deciding:
        return []
    shown = first(cells, "intervals and points")
    if len(deciding) <= _SIDE_BY_SIDE:
        rows = [[piece_title(cell), *(actions_text(cell.optimal_actions[s]) for s in deciding)] for cell in shown]
        return [Table(["range", *(named([state]) for state in deciding)], rows)]
    rows, before, wanted = [], regions.pieces[0], set(deciding)
    for cell in shown:
        changed = [state for state in changed_states(before, cell) if state in wanted]
        entries = [f"{label_text(s)}: {actions_text(cell.optimal_actions[s])}" for s in first(changed, None, 3)]
        if len(entries) < len(changed):
            entries.append(f"{len(changed) - len(entries):,} more")
        changes = "(the first interval)" if cell is regions.pieces[0] else Listed.of(entries, "; ") or "(no change)"
        rows.append([piece_title(cell), changes])
        before = before if cell.span.is_point else cell
    return [Table(["range", "optimal actions, where they change"], rows)]


def breakpoint_line(point: Algebraic) -> Inline:
    symbol, value = symbol_math(point.symbol), value_math(point)
    return formula(symbol, " = ", value) if point.closed_form else [symbol, " is ", value]


def breakpoint_list(points: Sequence[Algebraic]) -> Items:
    return Items([*map(breakpoint_line, first(points, "breakpoints"))])


def ends_list(spans: Sequence[Span]) -> Document:
    """List the ends that are not whole numbers, exactly and with their decimals."""
    ends = dict.fromkeys(ends_of(spans))
    exact = [end for end in ends if end.rational is None or end.rational.denominator > 1]
    return [Paragraph("The ends:"), breakpoint_list(exact)] if exact else []
