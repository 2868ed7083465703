"""Optimal policies with their conditions: the pieces of a map in two symbols, or the list that `solve` gives."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import opening, symbol_equations
from exactmdp.document.tables import Numbers, Words, actions_column, grid, marking, q_table, state_table
from exactmdp.english import counted
from exactmdp.model.labels import Label, States
from exactmdp.solvers.maps.policy_map import RegionMap
from exactmdp.solvers.maps.territory import Territory
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.topic import Focus, Topic, only_a_part
from exactmdp.topics.values.working import system

if TYPE_CHECKING:
    from exactmdp.pictures.picture import Picture

_WITH_FORMULAS = 4  # states, up to which the values are shown unasked


def _where(piece: Territory) -> Document:
    lines: list[Inline] = [value_math(each.relation) for each in first(piece.inequalities, "conditions")]
    point = between(", ", symbol_equations(piece.sample.items(), value_math))
    provisos = between(" and ", [formula(value_math(factor), " ≠ 0") for factor in piece.nonzero])
    lead = ["Provided that ", provisos, ", it is"] if provisos else "It is"
    if not lines:
        return [Paragraph([lead, " optimal throughout."])]
    which = "this holds" if len(lines) == 1 else "all of these hold"
    return [
        Paragraph([lead, f" optimal exactly where {which}", [", as at ", point] if point else "", ":"]),
        Equations(lines),
    ]


def _blocks(piece: Territory, q: bool, states: States, values: bool = False) -> Document:
    mdp, best = piece.mdp, piece.optimal_actions
    with_values = values or states is not None or len(mdp.nonterminal) <= _WITH_FORMULAS
    columns: list[Numbers | Words] = [
        *actions_column(mdp, "optimal actions", best),
        *[Numbers(formula("V*"), piece.values.exact)] * with_values,
    ]
    drawing = grid(mdp, None, best.__getitem__) if states is None else []
    return [
        *drawing,
        *([state_table(mdp, *columns, states=states)] if with_values or not drawing else []),
        *([q_table(mdp, formula("Q*"), piece.q, marking("optimal", best.__getitem__), states)] if q else []),
        *_where(piece),
    ]


def _chained(domain: Sequence[Relation]) -> list[Inline]:
    """Write a lower and an upper bound on one symbol as 0 ≤ α ≤ 1."""
    lower = {each.left: each for each in domain if each.sign in ">≥" and isinstance(each.right, Fraction)}
    upper = {each.left: each for each in domain if each.sign in "<≤" and isinstance(each.right, Fraction)}
    written: list[Inline] = []
    for each in domain:
        if each is lower.get(each.left) and each.left in upper:
            sign = " < " if each.sign == ">" else " ≤ "
            written.append(formula(value_math(each.right), sign, value_math(upper[each.left])))
        elif not (each is upper.get(each.left) and each.left in lower):
            written.append(value_math(each))
    return written


def _count(pieces: Sequence[Territory]) -> Paragraph:
    domain = between(", ", _chained(pieces[0].domain))
    lead = ["For ", domain] if domain else "For all values of the symbols"
    count = "there is one policy" if len(pieces) == 1 else f"there are {len(pieces)} policies"
    return Paragraph([lead, f", {count}. It is proved that none is missing."])


def policies_view(
    pieces: Sequence[Territory], q: bool = False, states: States = None, values: bool = False
) -> Document:
    """List the policies, each with its conditions."""
    document: Document = [_count(pieces)]
    for number, piece in enumerate(first(pieces, "policies"), 1):
        document += [Heading(f"Policy {number}", 2), *_blocks(piece, q, states, values)]
    return document


def map_view(found: RegionMap, q: bool = False, states: States = None) -> Document:
    names = " and ".join(map(shown_name, found.parameters))
    document = [*opening(found.mdp, f"the optimal policy for every {names}"), *policies_view(found.pieces, q, states)]
    if states is None and len(found.mdp.nonterminal) > _WITH_FORMULAS:
        document.append(Paragraph("Name a state, with --state, to see its value under each policy."))
    return document


def territory_data(piece: Territory, q: bool = False, states: States = None) -> Data:
    return {
        "policy": policy_data(piece.policy, states),
        "optimal_actions": values_data(piece.optimal_actions, states),
        "conditions": [{"text": str(each), "nonnegative": exact_data(each.exact)} for each in piece.inequalities],
        "nonzero": [*map(exact_data, piece.nonzero)],
        "sample": {name: exact_data(value) for name, value in piece.sample.items()},
        "values": values_data(piece.values, states),
        **q_data(piece.q, q, states),
    }


def policies_data(pieces: Sequence[Territory], q: bool = False, states: States = None) -> Data:
    return {"domain": [*map(str, pieces[0].domain)], "pieces": [territory_data(piece, q, states) for piece in pieces]}


def map_data(found: RegionMap, q: bool = False, states: States = None) -> Data:
    ranges = {"parameters": [*found.parameters], "ranges": [*map(exact_data, found.spans)]}
    return ranges | policies_data(found.pieces, q, states)


def _worked(piece: Territory, focus: Focus) -> Document:
    return [*system(piece.mdp, piece.policy, piece.values, focus.state), *_blocks(piece, True, focus.states)]


def policies_working(pieces: Sequence[Territory], focus: Focus) -> Document:
    """Evaluate each policy, and set the other actions against it."""
    document: Document = [
        Heading("Each policy, and where it is optimal", 2),
        Paragraph(
            "Solve at one point, and evaluate that policy with the symbols left free. It is optimal wherever no action "
            "has a better Q than its own. Then go on from a point where that fails, until there is none."
        ),
        _count(pieces),
    ]
    for number, piece in enumerate(first(pieces, "policies", 4), 1):
        document += [Heading(f"Policy {number}", 3), *_worked(piece, focus)]
    return document


def map_working(found: RegionMap, focus: Focus) -> Document:
    across, up = (symbol_math(span.symbol) for span in (found.survey.plane.across, found.survey.plane.up))
    proof = [
        ["As ", up, " rises, the policies come in some order. That order can change only at a value of ", across],
        " where a border meets another or turns back, and so at a root of a resultant or a discriminant. Those roots ",
        f"cut the range into {counted(len(found.survey.strips), 'strip')}, and one line in each was solved exactly.",
    ]
    return [*policies_working(found.pieces, focus), Heading("Why none is missing", 2), Paragraph(proof)]


def _diagram(found: RegionMap, states: Sequence[Label]) -> "Picture":
    from exactmdp.pictures.phases import phase_picture

    return phase_picture(found)


MAP = Topic("map", RegionMap, only_a_part, map_view, data=map_data, working=map_working, pictures={"map": _diagram})
TERRITORY = Topic(
    "territory",
    Territory,
    only_a_part,
    lambda piece, q=False, states=None: [*opening(piece.mdp, "one optimal policy"), *_blocks(piece, q, states, True)],
    data=territory_data,
    working=lambda piece, focus: [Heading("Where the policy is optimal", 2), *_worked(piece, focus)],
)
