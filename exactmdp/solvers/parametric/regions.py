"""The optimal policy and V* for every value of one symbol at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal, overload

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.arithmetic.scalars import field_element, symbols_of
from exactmdp.arithmetic.values import Exact
from exactmdp.model.inputs import BoundsLike, SymbolLike
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.table import CompiledTable, Policy
from exactmdp.solvers.by_components import Optimum, Values, evaluate_process
from exactmdp.solvers.evaluation import closed_forms
from exactmdp.solvers.operations.clock import is_average
from exactmdp.solvers.operations.gain_regions import GainRegions, gain_regions
from exactmdp.solvers.parametric.partition import Partition, PieceOfRange
from exactmdp.solvers.parametric.policy_walk import is_continuous, walk_policies
from exactmdp.solvers.parametric.walk import (
    Setting,
    agrees_at,
    confirmed,
    free_symbol,
    freed,
    piecewise,
    setting_on,
    valid_span,
    walk,
)
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    Steps,
    ValueMap,
    actions_of,
    by_state,
    policy_of,
)
from exactmdp.solvers.undiscounted.optimal_actions import OptimalActions, direction, same_values
from exactmdp.solvers.undiscounted.unending import evaluate_for, optimise_for

if TYPE_CHECKING:
    from exactmdp.solvers.maps.policy_map import RegionMap


@dataclass(frozen=True, eq=False, repr=False)
class Piece(PieceOfRange):
    """An open interval, or a single point, with its optimal actions, and V* and Q* in closed form."""

    optimum: Callable[[], Optimum]  # a function, as a large model's closed forms are too big to keep for every piece
    chosen: Sequence[int]
    best: Sequence[Sequence[int]]
    parts: "tuple[Piece, ...]" = ()  # if it was merged from several; at γ = 1, Q can turn infinite inside a piece

    def exact(self, read: Callable[[Optimum], Exact]) -> Exact:
        if self.parts:
            return piecewise([(part.span, part.exact(read)) for part in self.parts])
        return self.setting.result(read(self.optimum()))

    @cached_property
    def values(self) -> ValueMap:
        return by_state(self.mdp, lambda state: self.exact(partial(unscaling.value, state=state)))

    @cached_property
    def q(self) -> QTable:
        if self.parts:
            return QTable(self.mdp, partial(piecewise_q, self.mdp, self.parts))
        return QTable(
            self.mdp, lambda s: list(map(self.setting.result, unscaling.q_row(self.optimum(), s, self.optimum().table)))
        )

    @cached_property
    def policy(self) -> PolicyMap:
        return policy_of(self.mdp, self.chosen.__getitem__)

    @cached_property
    def optimal_actions(self) -> ActionsMap:
        return actions_of(self.mdp, self.best.__getitem__)

    def __repr__(self) -> str:
        return f"<Piece {self.span}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _piece_on, (self.mdp, self.span)


def _parts(cells: Sequence[Piece]) -> tuple[Piece, ...]:
    return tuple(part for cell in cells for part in cell.parts or [cell])


def piecewise_q(mdp: MDP, cells: Sequence[Piece], state: int) -> list[Exact]:
    rows = [(part.span, part.q[mdp.states[state]]) for part in _parts(cells)]
    return [piecewise([(span, row.exact(action)) for span, row in rows]) for action in mdp.structure.actions[state]]


@dataclass(frozen=True, eq=False)
class Regions(Partition[Piece], Result):
    """A range cut at its breakpoints. `cells` holds, in order, the open pieces and the points that bound them."""

    mdp: MDP = field(repr=False)
    parameter: str
    span: Span = field(repr=False)
    cells: tuple[Piece, ...]

    @cached_property
    def exact_start_value(self) -> Exact:
        """The expected value of the model's start, over the whole range."""

        def value(optimum: Optimum, setting: Setting) -> Exact:
            gain, bias = map(setting.number, unscaling.start_terms(self.mdp, optimum))
            # The start may have symbols of its own. They leave the sign of the gain open.
            order = setting.order if set(symbols_of(gain)) <= {self.parameter} else RATIONAL
            return setting.result(unscaling.limit(replace(optimum, order=order), gain, bias))

        # A mix of gains can change its sign inside a cell, so each cell is walked by itself.
        discount = field_element(self.mdp.exact_discount)
        walks = (walk(cell.span, discount, partial(value, cell.optimum())) for cell in _parts(self.cells))
        return piecewise([found for cells in walks for found in cells])

    def __reduce__(self) -> tuple[object, ...]:
        return _regions_on, (self.mdp, self.span)


@overload
def regions(
    mdp: MDP,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    *,
    criterion: Literal["discounted"] | None = None,
) -> Regions: ...
@overload
def regions(
    mdp: MDP, parameter: SymbolLike | None = None, bounds: BoundsLike | None = None, *, criterion: Literal["average"]
) -> GainRegions: ...
@overload
def regions(
    mdp: MDP, parameter: tuple[SymbolLike, SymbolLike], bounds: Sequence[BoundsLike | None] | None = None
) -> "RegionMap": ...
def regions(
    mdp: MDP, parameter: Any = None, bounds: Any = None, *, criterion: str | None = None
) -> "Regions | GainRegions | RegionMap":
    """Solve for every value of one symbol between two `bounds`, of which None or an infinity is open.

    The default symbol is the model's free one, or else γ; a symbol that has a value is set free. The default
    range is the one on which the model is valid. With ``criterion="average"``, the pieces have a `gain`.
    A pair of symbols, with a pair of ranges, gives a map.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> found = regions(loop, "gamma", (0, 1))
    >>> found.breakpoints, [(piece.policy["s"], piece.values["s"]) for piece in found.pieces]
    ((<3/5 = 0.6>,), [('leave', Fraction(5, 1)), ('stay', 2/(1 - gamma))])
    """
    if is_average(criterion):
        return gain_regions(mdp, parameter, bounds)
    if isinstance(parameter, tuple | list):
        from exactmdp.solvers.maps.policy_map import policy_map

        return policy_map(check_model(mdp), parameter, bounds, _piece_on)
    mdp = freed(check_model(mdp), parameter).naming(parameter)
    return _regions_on(mdp, valid_span(mdp, free_symbol(mdp, parameter), bounds))


def _regions_on(mdp: MDP, span: Span) -> Regions:
    if mdp.nonterminal and not span.is_point and is_continuous(mdp.table, field_element(mdp.exact_discount), span):
        cells: Iterable[Piece] = _continuous_cells(mdp, span)
    else:
        cells = _merged(_any_cells(mdp, span))
    return Regions(mdp, span.symbol, span, tuple(cells))


def _piece_on(mdp: MDP, span: Span) -> Piece:
    found = _regions_on(mdp, span)
    return (found.pieces or found.points)[0]


def _solved(mdp: MDP, span: Span, setting: Setting, start: Policy | None) -> Piece:
    table, order = setting.table(mdp.table), setting.order
    optimum = confirmed(setting, partial(optimise_for, mdp, table, setting.discount, order), start)
    choices, states = OptimalActions(optimum), range(len(table.choices))
    for state in optimum.gains:  # the piece must also end where a value or a Q-value turns infinite
        direction(optimum, state)
        for gain in optimum.gain_lookahead(state):
            order.sign(gain)
    # On an interval, the comparisons that settle the optimal actions must be watched now; at a point they can wait.
    best = Steps(len(states), choices.optimal) if setting.point else [*map(choices.optimal, states)]
    return Piece(mdp, span, setting, lambda: optimum, [*map(choices.chosen, states)], best)


def _any_cells(mdp: MDP, span: Span) -> Iterator[Piece]:
    start: Policy | None = None

    def compute(setting: Setting) -> Piece:
        return _solved(mdp, span, setting, start)

    for cell, piece in walk(span, field_element(mdp.exact_discount), compute):
        start = dict(enumerate(piece.chosen))
        yield replace(piece, span=cell)


def _merged(cells: Iterator[Piece]) -> list[Piece]:
    """Drop the points at which a comparison changed, but neither the optimal actions nor the formulas did."""
    kept: list[Piece] = []
    for cell in cells:
        kept.append(cell)
        if len(kept) >= 3 and not cell.span.is_point and _is_seamless(*kept[-3:]):
            parts, span = _parts(kept[-3:]), kept[-3].span.through(cell.span)
            policies = dict.fromkeys(tuple(part.chosen) for part in parts)
            # At γ = 1 the same optimal actions need not combine in the same way.
            if chosen := next((p for p in policies if len(policies) == 1 or attains(cell.mdp, span, p)), None):
                kept[-3:] = [replace(parts[0], span=span, chosen=chosen, parts=parts)]
    return kept


def is_optimal(mdp: MDP, table: CompiledTable, evaluated: Optimum) -> bool:
    """Tell whether the values of a policy are the optimal ones."""
    if evaluated.discount == 1:
        return same_values(evaluated, optimise_for(mdp, table, evaluated.discount, evaluated.order))
    return not any(evaluated.order.sign(advantage) > 0 for _, _, advantage in unscaling.advantages(table, evaluated))


def attains(mdp: MDP, span: Span, policy: Sequence[int]) -> bool:
    """Tell whether a policy is optimal throughout a span."""

    def compute(setting: Setting) -> bool:
        table = setting.table(mdp.table)
        return is_optimal(mdp, table, evaluate_for(mdp, table.following(policy), setting.discount, setting.order))

    return all(holds for _, holds in walk(span, field_element(mdp.exact_discount), compute))


def _is_seamless(left: Piece, point: Piece, right: Piece) -> bool:
    """Tell whether the optimal actions and the formulas for V* run on unchanged through a point."""
    assert point.low is not None
    if not left.best == list(point.best) == right.best:
        return False
    values = [(left.values.exact(s), point.values.exact(s), right.values.exact(s)) for s in left.mdp.nonterminal]
    return all(before == after and agrees_at(before, at, point.low) for before, at, after in values)


def _continuous_cells(mdp: MDP, span: Span) -> Iterator[Piece]:
    """Follow the optimal policy through the inside of a span. Its ends may be unlike it, and are solved apart."""
    table, states, discount = mdp.table, range(len(mdp.nonterminal)), field_element(mdp.exact_discount)

    @lru_cache(maxsize=max(2, 40_000_000 // len(states) ** 3))
    def formulas(policy: tuple[int, ...]) -> Optimum:
        if table.rational and discount == GAMMA:
            values = Values(table.terminal_values())
            values.add(closed_forms(table, dict(enumerate(policy))), states)
        else:
            values = evaluate_process(table.following(policy), discount).values
        return Optimum(table, discount, RATIONAL, values)

    def solved_at(point: Algebraic) -> Piece:
        return _solved(mdp, Span.point(point), setting_on(Span.point(point), discount), None)

    def guess(ahead: Span) -> Policy:
        inside = to_fmpq(ahead.sample())
        nearby = inside if ahead.low is None else (inside + 63 * ahead.low.high) / 64
        return solved_at(Algebraic.of(nearby, span.symbol)).optimum().policy()

    if span.low is not None and span.low_closed:
        yield solved_at(span.low)
    for cell, policy, ties in walk_policies(table, discount, span, guess):
        setting = Setting(span.symbol, RATIONAL, discount, cell.low if cell.is_point else None)
        best = [tuple(ties[state]) for state in states]
        optimum = partial(formulas, tuple(map(policy.__getitem__, states)))
        yield Piece(mdp, cell, setting, optimum, [actions[0] for actions in best], best)
    if span.high is not None and span.high_closed:
        yield solved_at(span.high)
