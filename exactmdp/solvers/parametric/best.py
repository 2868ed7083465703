"""The best value of a symbol in a policy, such as the probability of going right."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cmp_to_key
from typing import Literal, NamedTuple

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt, algebraic_value
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity, infinity
from exactmdp.arithmetic.scalars import Number, field_element, public, symbols_of
from exactmdp.arithmetic.symbols import canonical_name, need_numbers
from exactmdp.arithmetic.values import Exact, difference_sign, to_value
from exactmdp.errors import SolverError
from exactmdp.model.inputs import BoundsLike, PolicyLike, SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.solvers.parametric.walk import Setting, free_symbol, freed, piecewise, valid_span, walk
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import Result, RuleMap, rules_of
from exactmdp.solvers.undiscounted.unending import evaluate_for

Real = Fraction | Algebraic | Infinity
PlaceKind = Literal["inside", "end", "interval", "limit"]


class Candidate(NamedTuple):
    """A place where the value may be best: a point, an interval on which it is constant, or a point that is approached.

    For a limit, `where` is the interval from which its end `point` is approached.
    """

    value: Real
    where: Span
    point: Real
    attained: bool = True


def _real(point: Algebraic | None, side: int = 0) -> Real:
    return infinity(side) if point is None else point.simplest()


def _number(value: Exact) -> Real:
    if isinstance(value, ValueAt):
        return _real(algebraic_value(value.function, value.point))
    assert isinstance(value, Fraction | Algebraic | Infinity)
    return value


def _limit(formula: RationalFunction, end: Algebraic | None, side: int) -> Real:
    """Return the limit at the low end (`side` -1) or the high end (1) of an interval."""
    if end is None:
        (symbol,) = formula.symbols
        turned = formula.subs({symbol: 1 / RationalFunction.symbol(symbol)})
        assert isinstance(turned, RationalFunction)
        formula, end, side = turned, Algebraic.of(Fraction(), symbol), -side
    if end.is_root_of(formula.dense()[1]):
        return infinity(Near(end, -side).sign(formula))
    return _real(algebraic_value(formula, end))


def _candidates(span: Span, value: Exact) -> Iterator[Candidate]:
    if span.is_point:
        yield Candidate(_number(value), span, _real(span.low))
    elif not isinstance(value, RationalFunction):
        yield Candidate(_number(value), span, span.sample())
    else:
        for root in span.roots_of(value.dense_slope()):
            yield Candidate(_real(algebraic_value(value, root)), Span.point(root), _real(root))
        for end, side in (span.low, -1), (span.high, 1):
            yield Candidate(_limit(value, end, side), span, _real(end, side), attained=False)


def _shown(number: Real) -> Number | Algebraic:
    return public(number) if isinstance(number, Infinity) else number


@dataclass(frozen=True, eq=False)
class BestParameter(Result):
    """The best `value` of a state, or of the start, over the `span` of a `parameter`; and `at` which value that is.

    `kind` is ``"inside"`` the range, at its ``"end"``, on a whole ``"interval"``, or a ``"limit"`` that is approached
    but not `attained`. If several places tie, `at` is the first, and `places` has them all.
    """

    mdp: MDP = field(repr=False)
    policy: RuleMap = field(repr=False)
    parameter: str
    state: Label
    span: Span = field(repr=False)
    formula: Exact = field(repr=False)
    candidates: tuple[Candidate, ...] = field(repr=False)
    best: tuple[Candidate, ...] = field(repr=False)

    @property
    def at(self) -> Number | Algebraic:
        return _shown(self.best[0].point)

    @property
    def value(self) -> Number | Algebraic:
        return _shown(self.best[0].value)

    @property
    def attained(self) -> bool:
        return self.best[0].attained

    @property
    def places(self) -> list[Span]:
        """The points and intervals at which the best value is attained."""
        spans: list[Span] = []
        for span in (each.where for each in self.best if each.attained):
            if spans and spans[-1].high == span.low and (spans[-1].high_closed or span.low_closed):
                span = spans.pop().through(span)
            spans.append(span)
        return spans

    @property
    def kind(self) -> PlaceKind:
        if not self.attained:
            return "limit"
        if not (first := self.places[0]).is_point:
            return "interval"
        return "end" if first.low in (self.span.low, self.span.high) else "inside"

    def __repr__(self) -> str:
        return f"<BestParameter: {self.best[0].value} at {self.parameter} = {self.best[0].point} ({self.kind})>"


def best_parameter(
    mdp: MDP,
    policy: PolicyLike = None,
    parameter: SymbolLike | None = None,
    *,
    state: Label = None,
    bounds: BoundsLike | None = None,
) -> BestParameter:
    """Return the value of a symbol at which a policy is worth most in a `state`, or from the start; or costs least.

    The symbol may stand in the policy or in the model. It runs between two `bounds`, or over all its valid values.

    >>> walk = MDP([("a", "x", "b", 1, 0), ("a", "y", "end", 1, 0), ("b", "x", "end", 1, 0), ("b", "y", "end", 1, 1)],
    ...            terminal=["end"], discount=1)
    >>> best_parameter(walk, {state: {"x": "p", "y": "1 - p"} for state in "ab"}, "p", state="a")
    <BestParameter: 1/4 at p = 1/2 (inside)>
    """
    check_model(mdp)
    if parameter is not None and canonical_name(parameter) in mdp.given:
        mdp = freed(mdp, parameter)
    mixtures = read_policy(mdp, policy)
    mdp = mdp.noting(mixtures)
    if not (mdp.symbols or mdp.symbolic_probabilities(mixtures)):
        raise SolverError("there is no symbol to choose. Put one in the policy, as in {'right': 'p', 'left': '1 - p'}.")
    if state is None and mdp.exact_start is None:
        raise SolverError("say whose value is to be best: give a state, or give the model a start.")
    position = None if state is None else mdp.index(state)
    shares = [*(mdp.exact_start or {}).values()] if state is None else []
    free = {*mdp.symbols}.union(*map(symbols_of, [*mdp.symbolic_probabilities(mixtures), *shares]))
    if len(free) > 1:
        need_numbers(
            "the best parameter", sorted(free - {canonical_name(parameter or max(free - {*mdp.symbols} or free))})
        )
    symbol = free_symbol(mdp, parameter, [mixtures], shares)
    span, table = valid_span(mdp, symbol, bounds, [mixtures]), mdp.table.under(mixtures)

    def value(setting: Setting) -> Exact:
        found = evaluate_for(mdp, setting.table(table), setting.discount, setting.order)
        if position is not None:
            return setting.result(unscaling.value(found, position))
        return setting.result(unscaling.limit(found, *map(setting.number, unscaling.start_terms(mdp, found))))

    cells = list(walk(span, field_element(mdp.exact_discount), value))
    candidates = [each for cell in cells for each in _candidates(*cell)]

    def compare(first: Candidate, second: Candidate) -> int:
        return mdp.table.sense * difference_sign(to_value(first.value), to_value(second.value))

    top = max(candidates, key=cmp_to_key(compare))
    tied = [each for each in candidates if not compare(each, top)]
    best = [each for each in tied if each.attained] or tied
    label = None if position is None else mdp.states[position]
    return BestParameter(
        mdp, rules_of(mdp, mixtures), symbol, label, span, piecewise(cells), tuple(candidates), tuple(best)
    )
