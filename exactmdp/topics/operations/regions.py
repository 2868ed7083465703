"""The best gain and actions for every value of a symbol, and how each threshold arises."""

from collections.abc import Callable, Sequence

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import outcome
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import actions_text, applied, named, opening, payoff
from exactmdp.document.tables import Numbers, actions_column, marking, q_table, state_table
from exactmdp.english import counted
from exactmdp.model.labels import Label, States, label_text
from exactmdp.solvers.operations.gain_regions import GainPiece, GainRegions, gain_regions
from exactmdp.topics.core.data import Data, kept_states, labelled_data, q_data, values_data
from exactmdp.topics.core.drawing import curves
from exactmdp.topics.core.options import AVERAGE, BOUNDS, PARAMETER, implying_average
from exactmdp.topics.core.topic import Focus, Topic, only_a_part
from exactmdp.topics.long_run.sums_working import ONE, Moves, added
from exactmdp.topics.parametric.views import (
    breakpoint_line,
    breakpoint_list,
    changed_states,
    closing_overview,
    jumps_at,
    overview,
    thresholds_in,
)
from exactmdp.topics.values.working import policy_line


def _relative(piece: GainPiece, reference: Label) -> Callable[[Label], Exact]:
    """Return the bias by state, shifted so that it is 0 in the reference."""
    zero = piece.biases[piece.mdp.index(reference)]
    return lambda state: piece.exact(piece.biases[piece.mdp.index(state)] - zero)


def _piece_blocks(piece: GainPiece, q: bool, states: States, relative_to: Label = None) -> Document:
    mdp, best = piece.mdp, piece.optimal_actions
    columns = [Numbers("gain", piece.gain.exact), Numbers("bias", piece.bias.exact)]
    if relative_to is not None:
        columns[1] = Numbers("relative value", _relative(piece, relative_to))
    header = formula("r - g·τ + P h" if mdp.extras.times else "r - g + P h")
    return [
        state_table(mdp, *actions_column(mdp, "optimal actions", best), *columns, states=states),
        *([q_table(mdp, header, piece.q, marking("optimal", best.__getitem__), states)] if q else []),
    ]


def gain_piece_view(piece: GainPiece, q: bool = False, states: States = None) -> Document:
    title = f"optimal average {payoff(piece.mdp)}"
    return [*opening(piece.mdp, title, False), Heading(value_math(piece.span), 2), *_piece_blocks(piece, q, states)]


def _jumps(found: GainRegions) -> list[GainPiece]:
    """Return the points whose gains the formulas on one side do not give, as where a transition vanishes."""
    points = (k for k, cell in enumerate(found.cells) if cell.span.is_point)
    return [found.cells[k] for k in points if jumps_at(found.cells, k, lambda cell: cell.gain)]


def gain_regions_view(
    found: GainRegions, q: bool = False, states: States = None, relative_to: Label = None
) -> Document:
    """Show the breakpoints, the optimal actions everywhere, and then the gain and bias on each piece."""
    mdp, count = found.mdp, len(found.breakpoints)
    document = opening(mdp, f"optimal average {payoff(mdp)} for every {shown_name(found.parameter)}", False)
    document.append(Paragraph(["For ", value_math(found.span), f": {counted(count, 'breakpoint')}."]))
    document += [breakpoint_list(found.breakpoints)] if count else []
    document += overview(found, states)
    shown = {*first(found.pieces, "intervals' formulas", 12), *_jumps(found)}
    for cell in (cell for cell in found.cells if cell in shown):
        document += [Heading(value_math(cell.span), 2), *_piece_blocks(cell, q, states, relative_to)]
    ends = " An interval's gain holds at its ends too, unless the point is shown by itself." if found.points else ""
    return [*document, Paragraph(f"An action is optimal if it attains the optimality equations.{ends}")]


def gain_piece_data(piece: GainPiece, q: bool = False, states: States = None, relative_to: Label = None) -> Data:
    kept = kept_states(piece.bias, states)
    return {
        "range": exact_data(piece.span),
        "optimal_actions": values_data(piece.optimal_actions, states),
        "gain": values_data(piece.gain, states),
        "bias": values_data(piece.bias, states),
        **({} if relative_to is None else {"relative_values": labelled_data(kept, _relative(piece, relative_to))}),
        **q_data(piece.q if q else None, q, states),
    }


def gain_regions_data(found: GainRegions, q: bool = False, states: States = None, relative_to: Label = None) -> Data:
    return {
        "criterion": "average",
        "parameter": found.parameter,
        "range": exact_data(found.span),
        "breakpoints": [*map(exact_data, found.breakpoints)],
        "pieces": [gain_piece_data(piece, q, states, relative_to) for piece in found.pieces],
        "points": [gain_piece_data(point, q, states, relative_to) for point in found.points],
    }


def _gaps(piece: GainPiece, state: Label, action: Label) -> tuple[Scalar, Scalar]:
    """Return by how much an action's next gain differs from the gain, and its r - g + Ph from the bias."""
    chances = Moves(piece.mdp, {state: action}).leaving(state)
    gain = added([(-ONE, piece.gain.exact(state)), *((p, piece.gain.exact(t)) for t, p in chances.items())])
    return gain, added([(ONE, piece.q[state].exact(action)), (-ONE, piece.bias.exact(state))])


def _crossing(left: GainPiece, point: GainPiece, right: GainPiece, states: Sequence[Label]) -> Document:
    """Explain a breakpoint by an action that catches up with the policy on its left, if there is one."""
    where = point.span.low
    assert where is not None
    for state in states:
        for action in dict.fromkeys((*point.optimal_actions[state], *right.optimal_actions[state])):
            by_gain, by_bias = _gaps(left, state, action)
            if isinstance(gap := by_gain or by_bias, RationalFunction) and where.is_root_of(gap.dense()[0]):
                name, own = (applied("G", state, action), "g") if by_gain else (applied("Q", state, action), "h")
                value = added([(ONE, gap), (ONE, (left.gain if by_gain else left.bias).exact(state))])
                meaning = (
                    "the next gain G = Σ p·g"
                    if by_gain
                    else "Q = r - g + Σ p·h"
                    if not left.mdp.extras.times
                    else "Q = r - g·τ + Σ p·h"
                )
                best = actions_text(right.optimal_actions[state], " or ")
                return [
                    Paragraph(f"In {named([state])}, test {label_text(action)} by {meaning}:"),
                    Equations([formula(name, outcome(value)), formula(name, " - ", applied(own, state), outcome(gap))]),
                    Paragraph(
                        ["That is 0 where ", breakpoint_line(where), f". Just beyond, the best action there is {best}."]
                    ),
                ]
    words = ", the classes of the best policies change, so no two formulas need cross. Just beyond it we find"
    return [Paragraph(["Where ", breakpoint_line(where), words]), *_piece_blocks(right, False, None)]


def gain_piece_working(piece: GainPiece, focus: Focus) -> Document:
    policy = (
        [" an optimal policy is ", policy_line(piece.mdp, piece.policy), ". Its"]
        if piece.mdp.table.has_choice
        else " the"
    )
    words = ["For ", value_math(piece.span), policy, " equations ", formula("g + h = r + Ph"), " give"]
    return [Heading(value_math(piece.span), 3), Paragraph(words), *_piece_blocks(piece, False, None)]


def gain_thresholds(found: GainRegions, focus: Focus) -> Document:
    """Derive each breakpoint, or each at which the optimal actions of one state change."""
    cells, symbol = found.cells, symbol_math(found.parameter)
    method = ["The gain and bias of a fixed policy are formulas in ", symbol, ". An optimal policy stays so until "]
    document: Document = [
        Heading(f"How the best action depends on {shown_name(found.parameter)}, in the long run", 2),
        Paragraph([method, "the test of some other action catches up with its own."]),
    ]
    for left, point, right in first(thresholds_in(cells, focus.state), "thresholds", 10):
        changed = dict.fromkeys(changed_states(left, point) + changed_states(left, right))
        document += gain_piece_working(left, focus) + _crossing(
            left, point, right, sorted(changed, key=lambda s: s != focus.state)
        )
    document += gain_piece_working(cells[-1] if not found.pieces else found.pieces[-1], focus)
    return document + closing_overview(found, focus.states)


TOPIC = Topic(
    "gain-thresholds",
    GainRegions,
    implying_average(gain_regions),
    gain_regions_view,
    options=(PARAMETER, BOUNDS, AVERAGE),
    data=gain_regions_data,
    working=gain_thresholds,
    discounted=False,
    pictures={
        "values": lambda found, states: curves(found, "values", states, found.mdp),
        "q": lambda found, states: curves(found, "q", states, found.mdp),
    },
    parts=(
        Topic("gain-piece", GainPiece, only_a_part, gain_piece_view, data=gain_piece_data, working=gain_piece_working),
    ),
)
