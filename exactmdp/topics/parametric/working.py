"""A worked solution of how each threshold arises: the Q-values of two actions meet."""

from collections.abc import Sequence

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, namer, outcome
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import polynomial_math, symbol_math, value_math
from exactmdp.document.phrases import actions_text, applied, named
from exactmdp.document.tables import Numbers, state_table
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.parametric.views import breakpoint_line, changed_states, closing_overview, thresholds_in
from exactmdp.topics.values.working import SMALL, chosen, policy_line, system


def _gap(piece: Piece, state: Label, other: Label) -> Scalar | None:
    """Return Q(state, other) less the Q of the action of the piece's policy, or None if one is infinite."""
    new, old = (piece.q[state].exact(action) for action in (other, piece.policy[state]))
    if not isinstance(new, Scalar) or not isinstance(old, Scalar):
        return None
    return scalar(field_element(new) - field_element(old))


def _comparison(piece: Piece, state: Label, others: Sequence[Label]) -> list[Math]:
    """Write the Q-value of the piece's own action, and of each of the `others` with its difference from that."""
    taken, sums = piece.policy[state], Backups(piece.mdp)
    lines = []
    if len(piece.mdp.nonterminal) > SMALL:
        reached = (target for a in (taken, *others) for target, _, _ in sums.rows(state, a) if target not in sums.ends)
        shown = first([*dict.fromkeys(reached)], None, 8)
        lines += [formula(applied("V", s), outcome(piece.values.exact(s))) for s in shown]
    for a in taken, *others:
        q = applied("Q", state, a)
        lines.append(sums.worked(q, state, a, namer("V"), piece.values, piece.q[state].exact(a), named=True))
        if a != taken and (gap := _gap(piece, state, a)) is not None:
            lines.append(formula(q, " - ", applied("Q", state, taken), outcome(gap)))
    return lines


def piece_policy(piece: Piece, first_time: bool) -> Document:
    """Name a piece's policy, and find its values."""
    mdp = piece.mdp
    policy = (
        [" an optimal policy is ", policy_line(mdp, piece.policy)] if mdp.table.has_choice else " there is one policy"
    )
    words: list[Inline] = ["For ", value_math(piece.span), policy, "."]
    if first_time or len(mdp.nonterminal) <= SMALL:
        return [Paragraph(words), *system(mdp, piece.policy, piece.values, None, brief=not first_time)]
    return [Paragraph([words, " Its values come from its own linear system, in the same way."])]


def _root(point: Algebraic) -> Inline:
    if point == 0:
        return breakpoint_line(point)
    polynomial = polynomial_math(point.polynomial, point.symbol)
    root = breakpoint_line(point) if point.closed_form else formula(symbol_math(point.symbol), " ≈ ", point.decimal())
    return [formula(polynomial, " = 0"), ", which here means ", root]


def _meeting(
    left: Piece, point: Piece, right: Piece, states: Sequence[Label]
) -> tuple[Label, Label, RationalFunction] | None:
    """Find a state, an action that catches up there with the left policy and becomes optimal, and their `_gap`."""
    assert point.low is not None
    for state in states:
        for action in (*point.optimal_actions[state], *right.optimal_actions[state]):
            gap = None if action in left.optimal_actions[state] else _gap(left, state, action)
            if isinstance(gap, RationalFunction) and point.low.is_root_of(gap.dense()[0]):
                return state, action, gap
    return None


def _crossing(left: Piece, point: Piece, right: Piece, state: Label | None) -> Document:
    """Explain one breakpoint by an action that catches up with the policy on its left.

    Below γ = 1 there always is one, though not always in the `state` that was asked about.
    """
    mdp, where = left.mdp, point.low
    assert where is not None
    changed = [*dict.fromkeys(changed_states(left, point) + changed_states(left, right))]
    met = _meeting(left, point, right, sorted(changed, key=lambda s: s != state))
    if met is None:
        what = f"the optimal actions in {named(changed)} change" if changed else "the formula for V* changes"
        why = "At γ = 1 that needs no crossing of two formulas: a loop may start to pay, or cease to end. "
        return [
            Paragraph(["Where ", breakpoint_line(where), f", {what}. {why}Solving there and beyond gives"]),
            _around(left, point, right, state),
        ]
    s, action, gap = met
    numerator = gap.dense()[0]
    touches = first_root({action: numerator}, where.symbol, left.low, where) is not None
    signs = ("negative", "never positive") if mdp.objective == "max" else ("positive", "never negative")
    tie = {action, left.policy[s]} <= set(point.optimal_actions[s])
    stays = right.optimal_actions[s] == left.optimal_actions[s]
    others = [other for other in changed if other != s]
    there = (
        "There the two actions tie."
        if tie
        else "At γ = 1 equal formulas need not make two actions optimal, since one may lead round a loop for ever: "
        f"at the point itself, the best action is {actions_text(point.optimal_actions[s], ' or ')}."
    )
    words: list[Inline] = [
        [f"The difference is {signs[touches]} for ", value_math(left.span), ", and its numerator vanishes where "],
        [_root(where), f". {there} Just beyond it, the best action in this state is "],
        f"{'still ' if stays else ''}{actions_text(right.optimal_actions[s], ' or ')}.",
        " Its value is then infinite, because of a loop." if isinstance(right.values.exact(s), Infinity) else "",
        f" The optimal actions in {named(others)} change at the same point." if others else "",
    ]
    return [
        Paragraph(f"In state {label_text(s)}, compare {label_text(action)} with the policy's action:"),
        Equations(_comparison(left, s, [action])),
        Paragraph(words),
    ]


def _around(left: Piece, point: Piece, right: Piece, state: Label | None) -> Table:
    """List V* before, at and beyond a breakpoint."""
    columns = (Numbers(["V* for ", value_math(cell.span)], cell.values.exact) for cell in (left, point, right))
    return state_table(left.mdp, *columns, states=left.mdp.nonterminal if state is None else [state])


def _no_threshold(regions: Regions, state: Label | None) -> Document:
    """Set each other action against the policy of the first interval."""
    mdp, piece = regions.mdp, regions.pieces[0]
    document = piece_policy(piece, True)
    rivals = {s: [a for a in mdp.actions(s) if a not in piece.optimal_actions[s]] for s in chosen(mdp, state)}
    contested = first([s for s in rivals if rivals[s]], "states' comparisons", 8)
    document += [Paragraph("Compare each other action with the policy's own:")] if contested else []
    document += [Equations(_comparison(piece, s, first(rivals[s], "actions", 8))) for s in contested]
    scope = "" if state is None else f" in state {label_text(state)}"
    beyond = " These formulas may change at the thresholds of other states, but the outcome does not."
    words = f"The optimal actions{scope} are the same everywhere inside the range, so there is no threshold."
    return [*document, Paragraph(words + beyond if regions.breakpoints else words)]


def thresholds(regions: Regions, focus: Focus) -> Document:
    """Derive each breakpoint, or each at which the optimal actions of one state change."""
    state = focus.state
    mdp, cells, symbol = regions.mdp, regions.cells, symbol_math(regions.parameter)
    document: Document = [
        Heading(f"How the best action depends on {shown_name(regions.parameter)}", 2),
        Paragraph(
            [
                "The values of a fixed policy are formulas in ",
                symbol,
                ". An optimal policy stays optimal until the Q-value of some other action catches up with its own",
                ", or, at γ = 1, a loop starts to pay or ceases to end. " if mdp.exact_discount == 1 else ". ",
                "We follow this from left to right through ",
                value_math(regions.span),
                ".",
            ]
        ),
    ]
    triples = thresholds_in(cells, state)
    for count, (left, point, right) in enumerate(first(triples, "thresholds", 10), 1):
        document.append(Heading(f"Threshold {count}" if len(triples) > 1 else "The threshold", 3))
        document += piece_policy(left, count == 1) + _crossing(left, point, right, state)
    document += [] if triples else _no_threshold(regions, state)
    return document + closing_overview(regions, focus.states)
