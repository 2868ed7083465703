"""The optimal policy for every pair of values of two symbols."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Protocol, cast

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.scalars import NumberLike, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name, shown_name, symbols_text
from exactmdp.english import listing
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.inputs import BoundsLike, SymbolLike
from exactmdp.model.mdp import MDP
from exactmdp.solvers.maps.plane import Plane
from exactmdp.solvers.maps.strips import Area, StripSurvey
from exactmdp.solvers.maps.territory import Territory, territory_at, without_discount_one, without_implied
from exactmdp.solvers.parametric.conditions import Inequality
from exactmdp.solvers.parametric.feasible import valid_relations, validity
from exactmdp.solvers.parametric.walk import asked_span, freed, read_point, spans_where
from exactmdp.solvers.results.mappings import ActionsMap, PolicyMap, QTable, Result, ValueMap

# The most states, by how many of the two symbols stand in the discount or in a probability.
MAX_STATES = (100, 25, 12)


class SolvedPoint(Protocol):
    """The solution at one point, which is a `Piece` of `regions`. That module imports this one."""

    @property
    def optimal_actions(self) -> ActionsMap: ...
    @property
    def policy(self) -> PolicyMap: ...
    @property
    def values(self) -> ValueMap: ...
    @property
    def q(self) -> QTable: ...


PointSolver = Callable[[MDP, Span], SolvedPoint]


@dataclass(frozen=True, eq=False)
class RegionMap(Result):
    """The `pieces` of a box: one for each policy that is optimal on an open part of it. None is missing."""

    mdp: MDP = field(repr=False)
    parameters: tuple[str, str]
    spans: tuple[Span, Span] = field(repr=False)
    pieces: tuple[Territory, ...]
    survey: StripSurvey = field(repr=False)
    areas: tuple[Area, ...] = field(repr=False)  # of the pieces
    solve_at: PointSolver = field(repr=False)

    def at(self, first: NumberLike, second: NumberLike) -> SolvedPoint:
        """Solve at a point, which may be on a border."""
        points = []
        for given, span in zip((first, second), self.spans, strict=True):
            if (point := read_point(given, span.symbol)) is None or point not in span:
                raise SolverError(f"{quoted(given)} is outside the range {span}.")
            points.append(point)
        fixed, other = sorted(points, key=lambda point: point.rational is None)
        if fixed.rational is None:
            raise SolverError("one of the two values must be rational. Each piece's condition takes any values.")
        there = self.mdp.subs({fixed.symbol: fixed.rational})
        if not any(other in span for span in spans_where(validity(there), other.symbol)):
            raise SolverError(f"the model is not valid where {Span.point(fixed)} and {Span.point(other)}.")
        return self.solve_at(there, Span.point(other))

    def __reduce__(self) -> tuple[object, ...]:
        return _map_on, (self.mdp, self.spans, self.solve_at)


def _box_relations(span: Span) -> list[Relation]:
    symbol = RationalFunction.symbol(span.symbol)
    ends = (span.low, "≥" if span.low_closed else ">"), (span.high, "≤" if span.high_closed else "<")
    return [Relation(symbol, sign, end.rational) for end, sign in ends if end is not None and end.rational is not None]


def valid_box_side(mdp: MDP, symbol: str, bounds: BoundsLike | None = None) -> Span:
    """Return the range that was asked for, or one that holds all values which the symbol can have by itself."""
    spans = spans_where([each.constraint for each in valid_relations(mdp) if each.symbols == {symbol}], symbol)
    if bounds is not None or not spans:
        span = asked_span(spans, symbol, bounds)
        if any(end is not None and end.rational is None for end in (span.low, span.high)):
            raise SolverError(f"the ends of a map must be rational, unlike those of {span}.")
        return span
    whole = spans[0].through(spans[-1])
    low, high = (end if end is not None and end.rational is not None else None for end in (whole.low, whole.high))
    return Span(symbol, low, high, whole.low_closed and low is not None, whole.high_closed and high is not None)


def policy_map(mdp: MDP, parameters: Sequence[SymbolLike], bounds: object, solve_at: PointSolver) -> RegionMap:
    """Do the work of `regions` for two symbols."""
    names = [*map(canonical_name, parameters)]
    if len(names) != 2 or names[0] == names[1]:
        raise SolverError(f"a map is in two different symbols, such as ('gamma', 'r'), not {quoted(parameters)}.")
    for parameter in parameters:
        mdp = freed(mdp, parameter).naming(parameter)
    for name in set(names).difference(mdp.symbols):
        raise SolverError(f"the model has no symbol {quoted(name)}. It has {symbols_text(mdp.symbols)}.")
    if others := [shown_name(name) for name in mdp.symbols if name not in names]:
        raise SolverError(f"a map is in two symbols. Give a value to {listing(others, None)}, with --set or subs().")
    try:
        first, second = (None, None) if bounds is None else bounds if isinstance(bounds, Iterable) else []
        if any(isinstance(each, str) or not (each is None or len(each) == 2) for each in (first, second)):
            raise TypeError
    except (TypeError, ValueError):
        raise SolverError(f"two symbols take two ranges, such as ((0, 1), (-2, 0)), not {quoted(bounds)}.") from None
    return _map_on(mdp, (valid_box_side(mdp, names[0], first), valid_box_side(mdp, names[1], second)), solve_at)


def _map_on(mdp: MDP, spans: tuple[Span, Span], solve_at: PointSolver) -> RegionMap:
    return RegionMap(mdp, (spans[0].symbol, spans[1].symbol), spans, *surveyed(mdp, spans), solve_at)


def _rank(plane: Plane, area: Area, inequality: Inequality) -> int:
    assert isinstance(inequality.exact, RationalFunction)
    curve = plane.curve(inequality.exact.top)
    return 0 if plane.sign_of(curve) > 0 else 1 if area.walls.isdisjoint(plane.factors([curve])) else 2


def surveyed(mdp: MDP, spans: tuple[Span, Span]) -> tuple[tuple[Territory, ...], StripSurvey, tuple[Area, ...]]:
    """Find the pieces of a box, or of the part of it on which the model is valid."""
    shaping = {name for x in (*mdp.symbolic_probabilities(), mdp.exact_discount) for name in symbols_of(x)}
    if len(mdp.nonterminal) > (most := MAX_STATES[len(shaping)]):
        raise LimitError(
            f"a map in these symbols is found for up to {most} states, and the model has {len(mdp.nonterminal):,}. "
            "Give a value to one symbol, and ask for the regions of the other."
        )
    if any(span.is_point for span in spans):
        raise SolverError(
            f"the model is valid only for {next(span for span in spans if span.is_point)}, so there is no map."
        )
    # Lines run along the symbol in which the polynomials have the lower degree.
    across, up = sorted(spans, key=lambda span: (span.symbol not in shaping, span.symbol != DISCOUNT))
    plane, valid = Plane(across, up), valid_relations(mdp)
    box = [relation for span in spans for relation in _box_relations(span)]
    domain = without_implied([*box, *without_discount_one(mdp, valid)])

    def solver(point: Mapping[str, Fraction]) -> tuple[Territory, list[RationalFunction], list[RationalFunction]]:
        found = territory_at(mdp, {span.symbol: point[span.symbol] for span in spans}, domain)
        zero = 0 * RationalFunction.symbol(up.symbol)
        positive = [zero + each.exact for each in found.every_inequality]
        return found, positive, [zero + factor for factor in found.nonzero]

    survey = StripSurvey(plane, [each.constraint for each in valid], solver)
    areas = [*dict.fromkeys(cell.area for strip in survey.strips for cell in strip.cells if cell.area.answer)]
    if not areas:
        raise SolverError("the model is valid on no open part of these ranges.")
    pieces = [replace(cast(Territory, area.answer), rank=partial(_rank, plane, area)) for area in areas]
    return tuple(pieces), survey, tuple(areas)
