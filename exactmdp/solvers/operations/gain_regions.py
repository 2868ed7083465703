"""The best gain, and the actions that attain the optimality equations, for every value of one symbol at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span, joined
from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import SolverError
from exactmdp.model.inputs import BoundsLike, PolicyLike, SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.table import Policy
from exactmdp.solvers.by_components import Optimum, evaluate_process, optimise
from exactmdp.solvers.operations.clock import EvenSteps, even_steps, excess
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
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    PolicyMap,
    QTable,
    Result,
    ValueMap,
    actions_of,
    by_state,
    policy_of,
)
from exactmdp.solvers.results.unscaling import signed


@dataclass(frozen=True, eq=False, repr=False)
class GainPiece(PieceOfRange):
    """An open interval, or a single point, with the fields of `AverageReward` in closed form. `values` is the bias."""

    gains: Sequence[FieldElement]
    biases: Sequence[FieldElement]
    best: Sequence[Sequence[int]]

    def exact(self, number: FieldElement) -> Exact:
        """Return one of the solver's numbers as the model's."""
        return self.setting.result(signed(self.setting.number(number), self.mdp.table.sense))

    @cached_property
    def gain(self) -> ValueMap:
        return by_state(self.mdp, lambda state: self.exact(self.gains[state]))

    @cached_property
    def bias(self) -> ValueMap:
        return by_state(self.mdp, lambda state: self.exact(self.biases[state]))

    @property
    def values(self) -> ValueMap:
        return self.bias

    @cached_property
    def q(self) -> QTable:
        return QTable(self.mdp, lambda s: [*map(self.exact, excess(self.mdp, self.gains[s], self.biases, s))])

    @cached_property
    def policy(self) -> PolicyMap:
        """A policy with the best gain."""
        return policy_of(self.mdp, lambda state: self.best[state][0])

    @cached_property
    def optimal_actions(self) -> ActionsMap:
        return actions_of(self.mdp, self.best.__getitem__)

    def __repr__(self) -> str:
        return f"<GainPiece {self.span}>"


@dataclass(frozen=True, eq=False)
class GainRegions(Partition[GainPiece], Result):
    """A range cut at its breakpoints under the average criterion. `gain`, `bias` and `q` hold over all of it."""

    mdp: MDP = field(repr=False)
    parameter: str
    span: Span = field(repr=False)
    cells: tuple[GainPiece, ...]

    def _throughout(self, read: Callable[[GainPiece], Exact]) -> Exact:
        return piecewise([(cell.span, read(cell)) for cell in self.cells])

    @cached_property
    def gain(self) -> ValueMap:
        return by_state(self.mdp, lambda state: self._throughout(lambda cell: cell.exact(cell.gains[state])))

    @cached_property
    def bias(self) -> ValueMap:
        return by_state(self.mdp, lambda state: self._throughout(lambda cell: cell.exact(cell.biases[state])))

    @cached_property
    def q(self) -> QTable:
        def entry(state: Label, action: Label) -> Exact:
            return self._throughout(lambda cell: cell.q[state].exact(action))

        return QTable(self.mdp, lambda s: [entry(self.mdp.states[s], a) for a in self.mdp.structure.actions[s]])

    def relative_values(self, state: Label) -> ValueMap:
        """Return the bias shifted so that it is 0 in one state."""
        zero = self.mdp.index(state)
        return by_state(self.mdp, lambda s: self._throughout(lambda c: c.exact(c.biases[s] - c.biases[zero])))


def varying(mdp: MDP, parameter: SymbolLike | None, others: Iterable[str] = ()) -> MDP:
    """Return the model with the symbol free that is to vary. The discount plays no part, and is not that symbol."""
    if isinstance(parameter, tuple | list):
        raise SolverError("under the average criterion, one symbol varies. Give a value to the other.")
    if check_model(mdp).exact_discount == GAMMA and DISCOUNT not in mdp.structure.symbols:
        mdp = mdp.subs({DISCOUNT: 1})
    if parameter is None and not (mdp.symbols or others):
        if len(mdp.parameters) != 1:
            raise SolverError("under the average criterion γ plays no part. Name another symbol to vary.")
        (parameter,) = mdp.parameters
    if parameter is None:
        return mdp
    if canonical_name(parameter) == DISCOUNT:
        raise SolverError("under the average criterion γ plays no part. Name another symbol to vary.")
    return freed(mdp, parameter).naming(parameter)


def _solved(steps: EvenSteps, setting: Setting, start: Policy | None = None) -> tuple[Optimum, list[FieldElement]]:
    """Return the optimum in a setting, and its gains per unit of time."""
    table, length = setting.table(steps.table), setting.number(steps.length)
    optimum = confirmed(setting, partial(optimise, table, fmpq(1), setting.order), start)
    return optimum, [optimum.gains.get(state, 0) / length for state in range(table.size)]


def _piece(mdp: MDP, steps: EvenSteps, span: Span, setting: Setting, start: Policy | None = None) -> GainPiece:
    optimum, gains = _solved(steps, setting, start)
    best = [tuple(sorted(optimum.ties[state])) for state in range(len(mdp.nonterminal))]
    return GainPiece(mdp, span, setting, gains, [optimum.values[state] for state in range(len(gains))], best)


def _any_cells(mdp: MDP, steps: EvenSteps, span: Span) -> Iterator[GainPiece]:
    start: Policy | None = None

    def compute(setting: Setting) -> GainPiece:
        return _piece(mdp, steps, span, setting, start)

    for cell, piece in walk(span, fmpq(1), compute):
        start = {state: tied[0] for state, tied in enumerate(piece.best)}
        yield replace(piece, span=cell)


def _ending_cells(mdp: MDP, steps: EvenSteps, span: Span) -> Iterator[GainPiece]:
    """Where every policy surely ends, the gains are 0 and the bias is the total reward, which is quicker to follow."""
    table, states = steps.table, range(len(mdp.nonterminal))

    def solved_at(point: Algebraic) -> GainPiece:
        return _piece(mdp, steps, Span.point(point), setting_on(Span.point(point), fmpq(1)))

    def guess(ahead: Span) -> Policy:
        return {s: tied[0] for s, tied in enumerate(solved_at(Algebraic.of(ahead.sample(), span.symbol)).best)}

    if span.low is not None and span.low_closed:
        yield solved_at(span.low)
    for cell, policy, ties in walk_policies(table, fmpq(1), span, guess):
        setting = Setting(span.symbol, RATIONAL, fmpq(1), cell.low if cell.is_point else None)
        totals = evaluate_process(table.following([policy[state] for state in states]), fmpq(1)).values
        biases = [totals[state] for state in range(table.size)]
        yield GainPiece(mdp, cell, setting, [fmpq()] * table.size, biases, [tuple(ties[state]) for state in states])
    if span.high is not None and span.high_closed:
        yield solved_at(span.high)


def gain_regions(mdp: MDP, parameter: SymbolLike | None = None, bounds: BoundsLike | None = None) -> GainRegions:
    """Do the work of `regions` under the average criterion."""
    mdp = varying(mdp, parameter)
    span, steps = valid_span(mdp, free_symbol(mdp, parameter), bounds), even_steps(mdp)
    all_end = mdp.nonterminal and not span.is_point and is_continuous(steps.table, fmpq(1), span)
    cells: list[GainPiece] = []
    for cell in (_ending_cells if all_end else _any_cells)(mdp, steps, span):
        cells.append(cell)
        if len(cells) >= 3 and not cell.span.is_point and _is_seamless(*cells[-3:]):
            cells[-3:] = [replace(cells[-3], span=cells[-3].span.through(cell.span))]
    return GainRegions(mdp, span.symbol, span, tuple(cells))


def _is_seamless(left: GainPiece, point: GainPiece, right: GainPiece) -> bool:
    """Tell whether the optimal actions and the formulas run on unchanged through a point."""
    assert point.span.low is not None
    if not left.best == point.best == right.best:
        return False
    numbers = ([*map(cell.exact, (*cell.gains, *cell.biases))] for cell in (left, point, right))
    return all(a == b and agrees_at(a, at, point.span.low) for a, at, b in zip(*numbers, strict=True))


def compared_gains(
    mdp: MDP,
    policy: PolicyLike,
    other: PolicyLike,
    holds: Callable[[list[int]], bool],
    parameter: SymbolLike | None,
    bounds: BoundsLike | None,
) -> list[Span]:
    """Return the spans on which something holds of the signs, by state, of a policy's gain less that of another.

    With None for the `other`, that is the best gain.
    """
    policies = [policy] if other is None else [policy, other]
    shares = mdp.symbolic_probabilities(*(read_policy(mdp, each) for each in policies))
    mdp = varying(mdp, parameter, [*map(str, shares)])
    mixtures = [read_policy(mdp, each) for each in policies]
    span = valid_span(mdp, free_symbol(mdp, parameter, mixtures), bounds, mixtures)
    tables = even_steps(mdp, mixtures[0]), even_steps(mdp, None if other is None else mixtures[1])

    def compute(setting: Setting) -> bool:
        (_, first), (_, second) = (_solved(steps, setting) for steps in tables)
        return holds([setting.order.sign(a - b) for a, b in zip(first, second, strict=True)])

    return [cell for cell, verdict in joined(walk(span, fmpq(1), compute)) if verdict]
