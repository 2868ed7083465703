"""The views of results that run over a range of a symbol: regions, sets of values, and conditions."""

from collections.abc import Sequence
from fractions import Fraction

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.document.abridging import ROWS, cut, first
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph, Table, between
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import actions_text, named, opening, start_line, start_value
from exactmdp.document.tables import Numbers, actions_column, grid, marking, policy_column, q_table, state_table
from exactmdp.english import counted
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.optimal_values import solve
from exactmdp.solvers.parametric.conditions import Conditions
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.solvers.parametric.walk import agrees_at
from exactmdp.topics.values.views import endless

_SIDE_BY_SIDE = 5  # states whose actions fit in one table


def is_blackwell(piece: Piece) -> bool:
    """Tell whether a piece holds every discount close enough to 1."""
    is_discount = piece.span.symbol == DISCOUNT and piece.mdp.exact_discount == GAMMA
    return is_discount and not piece.span.is_point and piece.high == 1


def _title(piece: Piece) -> Inline:
    return [value_math(piece.span), " (Blackwell optimal)" * is_blackwell(piece)]


def _piece_blocks(piece: Piece, q: bool, states: States) -> Document:
    mdp, best = piece.mdp, piece.optimal_actions
    values = Numbers(formula("V*"), piece.values.exact)
    document: Document = [
        *(grid(mdp, None, best.__getitem__) if states is None else []),
        state_table(mdp, *actions_column(mdp, "optimal actions", best), values, states=states),
        *([q_table(mdp, formula("Q*"), piece.q, marking("optimal", best.__getitem__), states)] if q else []),
        *(start_line(mdp, start_value(mdp, piece.values)) if len(mdp.exact_start or ()) > 1 else []),
    ]
    point = piece.low.rational if piece.low and piece.span.is_point else None
    if piece.setting.discount == 1 and (point is not None or not piece.span.is_point):
        sample = piece.span.sample() if point is None else point
        if notes := endless(solve(mdp.subs({piece.span.symbol: sample}))):
            where = formula(symbol_math(piece.span.symbol), " = ", value_math(sample))
            document += [Paragraph(["For example, at ", where, ":"])] * (point is None) + notes
    return document


def piece_view(piece: Piece, q: bool = False, states: States = None) -> Document:
    """Show the optimal actions and closed forms on one interval, or at one point."""
    return [
        *opening(piece.mdp, "optimal values"),
        Heading(_title(piece), 2),
        *_piece_blocks(piece, q, states),
        *_ends([piece.span]),
    ]


def changed_states(before: Piece, after: Piece) -> list[Label]:
    """Return the states whose optimal actions differ between two cells."""
    return [s for s, old, new in zip(before.mdp.states, before.best, after.best, strict=False) if [*old] != [*new]]


def overview(regions: Regions, states: States) -> Document:
    """List each interval and point with its optimal actions, if there is a choice; for many states, what changes."""
    mdp, cells = regions.mdp, regions.cells
    deciding = [state for state in states or mdp.nonterminal if len(mdp.actions(state)) > 1]
    if not deciding:
        return []
    shown = first(cells, "intervals and points")
    if len(deciding) <= _SIDE_BY_SIDE:
        rows = [[_title(cell), *(actions_text(cell.optimal_actions[s]) for s in deciding)] for cell in shown]
        return [Table(["range", *(named([state]) for state in deciding)], rows)]
    rows, before, wanted = [], regions.pieces[0], set(deciding)
    for cell in shown:
        changed = [state for state in changed_states(before, cell) if state in wanted]
        entries = [f"{label_text(s)}: {actions_text(cell.optimal_actions[s])}" for s in first(changed, None, 3)]
        entries += [f"{len(changed) - len(entries):,} more"] * (len(entries) < len(changed))
        rows.append(
            [_title(cell), "(the first interval)" if cell is regions.pieces[0] else "; ".join(entries) or "(no change)"]
        )
        before = before if cell.span.is_point else cell
    return [Table(["range", "optimal actions, where they change"], rows)]


def _stands_apart(regions: Regions, place: int) -> bool:
    """Tell whether a point has values that the formulas on one side of it do not give, or that only oscillate."""
    point, states = regions.cells[place], regions.mdp.nonterminal
    assert point.low is not None
    if point.setting.discount != 1:  # values are continuous below γ = 1
        return False
    if (rational := point.low.rational) is not None and solve(
        regions.mdp.subs({regions.parameter: rational})
    ).oscillating:
        return True
    return not all(
        all(agrees_at(side.values.exact(state), point.values.exact(state), point.low) for state in states)
        for side in regions.cells[max(place - 1, 0) : place] + regions.cells[place + 1 : place + 2]
    )


def breakpoint_line(point: Algebraic) -> Inline:
    symbol, value = symbol_math(point.symbol), value_math(point)
    return formula(symbol, " = ", value) if point.closed_form else [symbol, " is ", value]


def breakpoint_list(points: Sequence[Algebraic]) -> Items:
    return Items([*map(breakpoint_line, first(points, "breakpoints"))])


def regions_view(regions: Regions, q: bool = False, states: States = None) -> Document:
    """Show the breakpoints, the optimal actions everywhere, and then V* on each piece."""
    mdp, count = regions.mdp, len(regions.breakpoints)
    document = opening(mdp, f"optimal values for every {shown_name(regions.parameter)}")
    found = f": {counted(count, 'breakpoint')}." if count else ": no breakpoint."
    document.append(
        Paragraph(
            [
                "Range " if (regions.span.low, regions.span.high) != (None, None) else "Over ",
                value_math(regions.span),
                found,
            ]
        )
    )
    document += [breakpoint_list(regions.breakpoints)] * bool(count) + overview(regions, states)
    pieces, limit = regions.pieces, max(2, 2 * ROWS // len(states or mdp.states))
    if len(pieces) > limit and cut(f"formulas are shown for only {limit} of {len(pieces):,} intervals"):
        pieces = pieces[: limit - 1] + pieces[-1:]
    for place, cell in enumerate(regions.cells):
        if cell in pieces or (cell.span.is_point and _stands_apart(regions, place)):
            document += [Heading(_title(cell), 2), *_piece_blocks(cell, q, states)]
    ends = Paragraph("An interval's formulas hold at its ends too, unless the point is shown by itself.")
    return document + [ends] * bool(regions.points)


def spans_view(mdp: MDP, subject: Inline, spans: Sequence[Span]) -> Document:
    """Say for which values of a symbol something holds."""
    if not spans:
        return [*opening(mdp, "ranges"), Paragraph([subject, " nowhere in the range."])]
    answer = Paragraph([subject, " exactly for ", between(" or ", [*map(value_math, spans)]), "."])
    return [*opening(mdp, "ranges"), answer, *_ends(spans)]


def _ends(spans: Sequence[Span]) -> Document:
    """List the ends that are not whole numbers, exactly and with their decimals."""
    ends = dict.fromkeys(end for span in spans for end in (span.low, span.high) if end is not None)
    exact = [end for end in ends if end.rational is None or end.rational.denominator > 1]
    return [Paragraph("The ends:"), breakpoint_list(exact)] if exact else []


def conditions_view(conditions: Conditions) -> Document:
    """Show the inequalities under which a policy is optimal, and what each rules out."""
    mdp = conditions.mdp
    document = opening(mdp, "when the policy is optimal")
    document.append(state_table(mdp, *policy_column(mdp, conditions.policy), states=mdp.nonterminal))
    provided = f"Provided that {' and '.join(conditions.assumptions)}, the policy is "
    if not conditions.inequalities:
        return [*document, Paragraph(provided + "always optimal.")]
    never = any(isinstance(inequality.expression, Fraction) for inequality in conditions.inequalities)
    rows: list[list[Inline]] = [
        [
            "; ".join(f"{label_text(action)} in {label_text(state)}" for state, action in first(each.against, None, 3)),
            formula(value_math(each.sides()[0]), " ≥ ", value_math(each.sides()[1])),
        ]
        for each in first(conditions.inequalities, "conditions")
    ]
    verdict = "never optimal: one of these cannot hold." if never else "optimal exactly when all of these hold."
    return [*document, Paragraph(provided + verdict), Table(["no worse than", "condition"], rows)]
