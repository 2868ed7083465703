"""What the report says at a position of the parameter's slider."""

from collections.abc import Sequence

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.document.blocks import Inline, between
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import actions_text, named
from exactmdp.english import plural
from exactmdp.model.labels import Label
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.topics.parametric.views import breakpoint_line, changed_states

_NAMED_STATES, _NAMED_ACTIONS = 3, 3
_LONGEST_POINT = 160  # characters


def parameter_note(found: Regions, point: Algebraic) -> Inline:
    """Say what changes at a breakpoint, or how far the actions at another point stay optimal."""
    place, cell = next((k, cell) for k, cell in enumerate(found.cells) if point in cell.span)
    if not cell.span.is_point:
        return _interval_note(cell)
    is_short = len(value_math(point).text) <= _LONGEST_POINT
    where = breakpoint_line(point) if is_short else formula(symbol_math(point.symbol), " ≈ ", point.decimal(6))
    if point not in found.breakpoints:
        return ["An end of the range: ", where, "."]
    return [_changes(*found.cells[place - 1 : place + 2]), " At this breakpoint ", where, "."]


def _interval_note(piece: Piece) -> Inline:
    span, ends = piece.span, [end for end in (piece.span.low, piece.span.high) if end is not None]
    words: list[Inline] = ["The same actions are optimal for ", value_math(span)]
    # An end that has no short formula is written as a decimal already.
    if any(end.short_formula() and not _is_whole(end) for end in ends):
        decimals = [formula(str(end.rational) if _is_whole(end) else end.significant_decimal()) for end in ends]
        lead = ", that is, from about " if span.low is not None else ", that is, up to about "
        words += [lead, between(" to ", decimals), " upwards" if span.high is None else ""]
    return [words, "."]


def _is_whole(end: Algebraic) -> bool:
    return end.rational is not None and end.rational.denominator == 1


def _tied(actions: Sequence[Label]) -> str:
    return actions_text(actions, " or ") if len(actions) <= _NAMED_ACTIONS else f"any of {len(actions)} actions"


def _changes(before: Piece, at: Piece, after: Piece) -> str:
    """Name the states whose optimal actions differ on the two sides of a breakpoint, or else at the point alone."""
    if states := changed_states(before, after):
        said = [
            f"In {named([s])}, the best action changes from {_tied(before.optimal_actions[s])} "
            f"to {_tied(after.optimal_actions[s])}."
            for s in states[:_NAMED_STATES]
        ]
    elif states := changed_states(before, at):
        said = [f"In {named([s])}, {_tied(at.optimal_actions[s])} is best just here." for s in states[:_NAMED_STATES]]
    else:
        return "The best actions stay the same, but the formula for V* changes."
    more = len(states) - len(said)
    return " ".join(said) + (f" The best actions change in {more:,} more {plural(more, 'state')}." if more else "")
