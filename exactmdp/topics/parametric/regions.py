"""The optimal policy for every value of a symbol, piece by piece. The thresholds are worked out in `working`."""

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.abridging import ROWS, cut
from exactmdp.document.blocks import Document, Heading, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import expected_at_start, opening, start_line
from exactmdp.document.tables import Numbers, actions_column, grid, marking, q_table, state_table
from exactmdp.english import counted
from exactmdp.model.labels import States
from exactmdp.solvers.parametric.regions import Piece, Regions, regions
from exactmdp.solvers.valuations import solve
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.drawing import curves
from exactmdp.topics.core.options import BOUNDS, CRITERION, PARAMETER, SHOW_Q, SHOW_STATES
from exactmdp.topics.core.topic import Focus, Topic, only_a_part
from exactmdp.topics.parametric.maps import MAP, TERRITORY
from exactmdp.topics.parametric.views import breakpoint_list, ends_list, is_blackwell, jumps_at, overview, piece_title
from exactmdp.topics.parametric.working import piece_policy, thresholds
from exactmdp.topics.values.views import endless


def _piece_blocks(piece: Piece, q: bool, states: States) -> Document:
    mdp, best = piece.mdp, piece.optimal_actions
    values = Numbers(formula("V*"), piece.values.exact)
    document: Document = [
        *(grid(mdp, None, best.__getitem__) if states is None else []),
        state_table(mdp, *actions_column(mdp, "optimal actions", best), values, states=states),
        *([q_table(mdp, formula("Q*"), piece.q, marking("optimal", best.__getitem__), states)] if q else []),
        *(start_line(mdp, expected_at_start(mdp, piece.values)) if len(mdp.exact_start or ()) > 1 else []),
    ]
    point = piece.low.rational if piece.low and piece.span.is_point else None
    if piece.setting.discount == 1 and (point is not None or not piece.span.is_point):
        sample = piece.span.sample() if point is None else point
        if notes := endless(solve(mdp.subs({piece.span.symbol: sample}))):
            where = formula(symbol_math(piece.span.symbol), " = ", value_math(sample))
            document += [Paragraph(["For example, at ", where, ":"]), *notes] if point is None else notes
    return document


def piece_view(piece: Piece, q: bool = False, states: States = None) -> Document:
    """Show the optimal actions and closed forms on one interval, or at one point."""
    return [
        *opening(piece.mdp, "optimal values"),
        Heading(piece_title(piece), 2),
        *_piece_blocks(piece, q, states),
        *ends_list([piece.span]),
    ]


def _stands_apart(regions: Regions, place: int) -> bool:
    """Tell whether a point has values that the formulas on one side of it do not give, or that only oscillate."""
    point = regions.cells[place]
    assert point.low is not None
    if point.setting.discount != 1:  # values are continuous below γ = 1
        return False
    rational = point.low.rational
    if rational is not None and solve(regions.mdp.subs({regions.parameter: rational})).oscillating:
        return True
    return jumps_at(regions.cells, place, lambda cell: cell.values)


def regions_view(regions: Regions, q: bool = False, states: States = None) -> Document:
    """Show the breakpoints, the optimal actions everywhere, and then V* on each piece."""
    mdp, count = regions.mdp, len(regions.breakpoints)
    document = opening(mdp, f"optimal values for every {shown_name(regions.parameter)}")
    found = f": {counted(count, 'breakpoint')}." if count else ": no breakpoint."
    lead = "Over " if (regions.span.low, regions.span.high) == (None, None) else "Range "
    document.append(Paragraph([lead, value_math(regions.span), found]))
    document += [breakpoint_list(regions.breakpoints)] if count else []
    document += overview(regions, states)
    pieces, limit = regions.pieces, max(2, 2 * ROWS // len(states or mdp.states))
    if len(pieces) > limit and cut(f"formulas are shown for only {limit} of {len(pieces):,} intervals"):
        pieces = pieces[: limit - 1] + pieces[-1:]
    for place, cell in enumerate(regions.cells):
        if cell in pieces or (cell.span.is_point and _stands_apart(regions, place)):
            document += [Heading(piece_title(cell), 2), *_piece_blocks(cell, q, states)]
    ends = Paragraph("An interval's formulas hold at its ends too, unless the point is shown by itself.")
    return [*document, ends] if regions.points else document


def piece_data(piece: Piece, q: bool = False, states: States = None) -> Data:
    return {
        "range": exact_data(piece.span),
        "blackwell": is_blackwell(piece),
        "optimal_actions": values_data(piece.optimal_actions, states),
        "values": values_data(piece.values, states),
        **q_data(piece.q if q else None, q, states),
    }


def regions_data(regions: Regions, q: bool = False, states: States = None) -> Data:
    cells = {cell: piece_data(cell, q, states) for cell in regions.cells}
    return {
        "parameter": regions.parameter,
        "range": exact_data(regions.span),
        "breakpoints": [*map(exact_data, regions.breakpoints)],
        "pieces": [cells[piece] for piece in regions.pieces],
        "points": [cells[point] for point in regions.points],
    }


def piece_working(piece: Piece, focus: Focus) -> Document:
    """Find the values of an interval's policy; or, for a single point, compare the Q-values there."""
    if piece.span.is_point:
        return [Heading(["At ", piece_title(piece)], 2), *_piece_blocks(piece, True, focus.states)]
    return [Heading("The values on one interval", 2), *piece_policy(piece, first_time=True)]


TOPIC = Topic(
    "thresholds",
    Regions,
    regions,
    regions_view,
    options=(PARAMETER, BOUNDS, CRITERION),
    view_options=(SHOW_Q, SHOW_STATES),
    data=regions_data,
    working=thresholds,
    pictures={
        "values": lambda found, states: curves(found, "values", states, found.mdp),
        "q": lambda found, states: curves(found, "q", states, found.mdp),
    },
    parts=(Topic("piece", Piece, only_a_part, piece_view, data=piece_data, working=piece_working), MAP, TERRITORY),
)
