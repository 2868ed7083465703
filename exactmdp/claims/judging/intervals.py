"""Where a statement holds, as one symbol runs through the range on which the model is valid.

The range is cut at every point where a formula changes, where the sides of a relation meet, or where a transition
becomes impossible. Between two such points nothing can change, so one point speaks for the whole interval.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, pairwise
from typing import NamedTuple

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic, algebraic_value
from exactmdp.arithmetic.algebraic.spans import Cases, Span, ends_of, joined
from exactmdp.arithmetic.functions import RationalFunction, polynomial_at
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.order import all_best
from exactmdp.arithmetic.relations import SIGNS, Relation
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Value, difference_sign, finite, to_value
from exactmdp.claims.judging.at_numbers import Pointwise, compared, judge_at, ranking, side_value, state_value
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.statements import (
    RELATIONS,
    ActionClaim,
    Comparison,
    Optimality,
    RelatedSides,
    Side,
    refuse_margin,
    runs,
)
from exactmdp.errors import ClaimError, LimitError
from exactmdp.model.labels import Label
from exactmdp.model.policy import read_policy
from exactmdp.solvers.operations.gain_regions import GainRegions, gain_regions
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.parametric.walk import valid_span
from exactmdp.solvers.parametric.where import optimal_spans
from exactmdp.topics.core.entries import entry_name, quantities_by_name
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, NamedPolicy, Run
from exactmdp.topics.values.quantities import V

MAX_DEGREE = 500  # of a polynomial whose roots are sought, unless the size of the model accounts for it


class Stretch(NamedTuple):
    """An open interval or a point, a number in it, and the statement's status there: None where it is undefined."""

    span: Span
    point: Algebraic
    status: str | None

    @property
    def holds(self) -> bool:
        return self.status != "wrong"


def true_spans(stretches: Iterable[Stretch]) -> list[Span]:
    """Return the maximal spans on which the statement is defined and holds."""
    marked = ((stretch.span, stretch.status in ("exact", "rounded")) for stretch in stretches)
    return [span for span, holds in joined(marked) if holds]


def _partition(span: Span, points: Iterable[Algebraic]) -> Iterator[tuple[Span, Algebraic]]:
    """Yield the open intervals and the points into which `points` cut a span, each with a number in it."""
    symbol = span.symbol
    if span.low is not None and span.is_point:
        yield span, span.low
        return
    inner = sorted(
        Algebraic(x.polynomial, x.low, x.high, symbol) for x in points if x in Span(symbol, span.low, span.high)
    )
    distinct = inner[:1] + [later for earlier, later in pairwise(inner) if earlier != later]
    for number, (low, high) in enumerate(pairwise([span.low, *distinct, span.high])):
        if low is not None and (number or span.low_closed):
            yield Span.point(low), low
        yield Span(symbol, low, high), Algebraic.of(Span(symbol, low, high).sample(), symbol)
    if span.high is not None and span.high_closed:
        yield Span.point(span.high), span.high


def _roots(function: Value | Scalar, span: Span) -> Iterator[Algebraic]:
    """Yield the zeros and poles of a function in a span."""
    for part in function.dense() if isinstance(function, RationalFunction) else ():
        if isinstance(part, fmpz_poly) and part.degree() > 0:
            yield from span.roots_of(part)


def _holds_at(where: Span | Relation, point: Algebraic) -> bool:
    if isinstance(where, Span):
        return point in where
    number, against = where.constraint
    return Near(point, 0).sign(to_value(number)) in SIGNS[against]


def _case_at(value: Value, point: Algebraic) -> Value:
    """Return the formula that a value has at a point."""
    for where, case in value.cases if isinstance(value, Cases) else ():
        assert isinstance(where, Span | Relation), "only one symbol is free"
        if _holds_at(where, point):
            return to_value(getattr(case, "function", case))
    return value


def _refuse_poles(point: Algebraic, *values: Value) -> None:
    if any(isinstance(value, RationalFunction) and point.is_root_of(value.dense()[1]) for value in values):
        raise UndefinedError("a formula has a pole here.")


def number_at(value: Value, point: Algebraic) -> Value:
    """Return the number that a formula, or a number, is at a point."""
    if not isinstance(value, RationalFunction):
        return value
    _refuse_poles(point, value)
    number = algebraic_value(value, point)
    return number if number.rational is None else to_value(number.rational)


def _gap(left: Value, right: Value) -> Value:
    """Return a function that has a zero or a pole wherever the order of two sides may change."""
    if isinstance(left, Infinity) or isinstance(right, Infinity):
        return right if isinstance(left, Infinity) else left
    if isinstance(right, Algebraic):  # where left is this number, it is a root of this number's polynomial
        return polynomial_at([*map(fmpq, right.polynomial.coeffs())], finite(left))
    return finite(left) - finite(right)


def _sign_at(point: Algebraic, left: Value, right: Value) -> int:
    """Return the sign of `left` - `right` at a point."""
    _refuse_poles(point, left, right)
    if isinstance(left, Infinity) or isinstance(right, Infinity):
        return difference_sign(left, right)
    return Near(point, 0).sign(to_value(finite(left) - finite(right)))


def _is_infinite(oracle: Oracle, entry: Entry) -> bool:
    try:
        return isinstance(oracle.value(entry), Infinity)
    except UndefinedError:
        return False


class SymbolLine:
    """An oracle in which one symbol is free. At the `named` points, as in ``at γ = √2/2``, a figure may be rounded."""

    def __init__(self, oracle: Oracle, symbol: str, about: Iterable[Run] = (), named: Sequence[Algebraic] = ()) -> None:
        self.oracle, self.symbol, self.named = oracle, symbol, named
        policies = tuple(dict.fromkeys(run.policy for run in about if run.policy))
        self.span, self._special = oracle.kept(("line", symbol, policies), lambda: self._extent(policies))

    def _extent(self, policies: Sequence[NamedPolicy]) -> tuple[Span, list[Algebraic]]:
        """Return the valid range, and the points at which a probability is 0 or the discount is 1."""
        mdp = self.oracle.mdp
        mixtures = [read_policy(mdp, self.oracle.rules(policy)) for policy in policies]
        span = valid_span(mdp, self.symbol, None, mixtures)
        shares = [*mdp.symbolic_probabilities(*mixtures), mdp.exact_discount, 1 - mdp.exact_discount]
        return span, [root for share in shares for root in _roots(share, span)]

    @property
    def regions(self) -> Regions:
        oracle = self.oracle
        return oracle.kept("regions", lambda: oracle.result(OPTIMUM).regions or regions(oracle.mdp, self.symbol))

    def regions_for(self, run: Run) -> Regions | GainRegions | None:
        """Return the regions in which the best actions of a run are found, if it is that of an optimum."""
        if run.topic == "average" and not run.policy:
            return self.oracle.kept("gain regions", lambda: gain_regions(self.oracle.mdp, self.symbol))
        return self.regions if run == OPTIMUM else None

    def at(self, point: Algebraic) -> Oracle | None:
        """Return the oracle of a point, if it is rational."""
        return None if point.rational is None else self.oracle.at(((self.symbol, point.rational),))

    def exceptions(self, entry: Entry) -> list[Algebraic]:
        """Return the points at which a transition becomes impossible, and an entry leaves its formula."""
        points = []
        for point in (x for span, x in _partition(self.span, self._special) if span.is_point):
            with suppress(UndefinedError):
                formula = number_at(self.side_at(Side.of(entry), point), point)
                if (oracle := self.at(point)) and difference_sign(oracle.value(entry), formula):
                    points.append(point)
        return points

    def side_at(self, side: Side, point: Algebraic) -> Value:
        return side_value(side, self.oracle, lambda entry: _case_at(self.oracle.value(entry), point))

    def _ranking(self, claim: ActionClaim) -> dict[Label, Entry]:
        if (scores := ranking(self.oracle, claim.entry)) is None:
            name = entry_name(claim.entry).text
            raise ClaimError(f"{name} can be claimed only at numbers. Give {shown_name(self.symbol)} a value.")
        return scores

    def _best(self, claim: ActionClaim, point: Algebraic) -> tuple[Label, ...]:
        """Return the actions of a claim's entry at a point."""
        mdp = self.oracle.mdp
        if found := self.regions_for(claim.entry.run):
            positions = found.at(point).best[mdp.index(claim.state)]
        else:
            scores = [_case_at(self.oracle.value(entry), point) for entry in self._ranking(claim).values()]
            positions = all_best(scores, lambda a, b: mdp.table.sense * _sign_at(point, a, b))
        return tuple(mdp.actions(claim.state)[position] for position in positions)

    def _optimal(self, statement: Optimality) -> list[Span]:
        mdp, rules = self.oracle.mdp, self.oracle.rules(statement.policy)
        parameter = self.symbol if self.symbol in mdp.symbols else None
        criterion = "average" if statement.on_average else None
        key = "spans", statement.policy, criterion
        return self.oracle.kept(key, lambda: optimal_spans(mdp, rules, parameter=parameter, criterion=criterion))

    def _critical(self, statement: Pointwise) -> list[Algebraic]:
        """Return the points at which a statement may turn from true to false, or back."""
        if isinstance(statement, Optimality):
            return ends_of(self._optimal(statement))
        if isinstance(statement, ActionClaim) and (found := self.regions_for(statement.entry.run)):
            return list(found.breakpoints)
        if isinstance(statement, Comparison):
            pairs = [(left, right) for left, _, right in statement.links]
        else:
            pairs = list(combinations(map(Side.of, self._ranking(statement).values()), 2))
        points: list[Algebraic] = []
        for entry in {entry for pair in pairs for side in pair for _, entry in side.entries}:
            for where, _ in getattr(self.oracle.value(entry), "cases", ()):
                points += (
                    _roots(to_value(where.constraint[0]), self.span)
                    if isinstance(where, Relation)
                    else ends_of([where])
                )
        limit = max(MAX_DEGREE, 2 * len(self.oracle.mdp.states))
        for span, point in list(_partition(self.span, points)):
            for pair in () if span.is_point else pairs:
                gap = _gap(*(self.side_at(side, point) for side in pair))
                if isinstance(gap, RationalFunction) and max(part.degree() for part in gap.dense()) > limit:
                    raise LimitError(
                        f"the two sides differ by a formula of degree above {limit:,}, which is the limit."
                    )
                points += _roots(gap, span)
        return points

    def _link_status(self, link: RelatedSides, point: Algebraic, standard: Standard) -> str:
        left, right = self.side_at(link.left, point), self.side_at(link.right, point)
        if point in self.named or isinstance(right, Algebraic):
            left, right = number_at(left, point), number_at(right, point)
        if not isinstance(left, RationalFunction) and not isinstance(right, RationalFunction):
            return compared(link, left, right, standard).status
        if not self.named:
            refuse_margin(link.right)
        return "exact" if _sign_at(point, left, right) in RELATIONS[link.relation] else "wrong"

    def _status(self, statement: Pointwise, span: Span, point: Algebraic, standard: Standard) -> str:
        # Formulas need not hold where a transition vanishes, so a rational point is solved by itself.
        if span.is_point and (oracle := self.at(point)):
            return judge_at(statement, oracle, standard).status
        if span.is_point and point in self._special and any(run.policy for run in runs(statement)):
            raise UndefinedError("a policy's formulas need not hold at this irrational point.")
        if isinstance(statement, Comparison):
            statuses = {self._link_status(link, point, standard) for link in statement.links}
            return next(status for status in ("wrong", "rounded", "exact") if status in statuses)
        if isinstance(statement, Optimality):
            holds = any(point in where for where in self._optimal(statement)) != statement.denied
        else:
            holds = statement.holds(self._best(statement, point))
        return "exact" if holds else "wrong"

    def stretches(self, statement: Pointwise, standard: Standard, ends: list[Algebraic]) -> list[Stretch]:
        """Return the statement's status throughout the valid range, which is also cut at `ends`."""
        stretches = []
        for span, point in _partition(self.span, [*self._critical(statement), *self._special, *ends]):
            try:
                stretches.append(Stretch(span, point, self._status(statement, span, point, standard)))
            except UndefinedError:
                if not span.is_point:
                    raise
                stretches.append(Stretch(span, point, None))
        # A decimal stands for a rounding only where the value is constant, not where a curve happens to pass near it.
        for k, stretch in enumerate(stretches):
            around = [other.status for other in stretches[max(k - 1, 0) : k + 2]]
            is_passing = stretch.span.is_point and stretch.point not in self.named
            if is_passing and stretch.status == "rounded" and around.count("rounded") == 1 < len(around):
                stretches[k] = stretch._replace(status="wrong")
        return stretches

    def hides_infinity(self, statement: Pointwise, stretch: Stretch) -> bool:
        """Tell whether a formula has no value at a point because the model gives an entry in it the value ±∞ there."""
        if stretch.status is not None or not self.oracle.mdp.unending or not isinstance(statement, Comparison):
            return False
        oracle = self.at(stretch.point)
        formulas = (side for left, _, right in statement.links for side in (left, right) if not side.sole)
        entries = (entry for side in formulas for _, entry in side.entries)
        return oracle is not None and any(_is_infinite(oracle, entry) for entry in entries)

    def is_unbounded(self, statement: Pointwise, stretch: Stretch) -> bool:
        """Tell whether a stretch is a point with γ = 1 at which values that the statement is about are infinite."""
        if self.oracle.mdp.unending:  # such a model says what holds at γ = 1, which need not be the limit
            return False
        oracle = self.at(stretch.point) if stretch.span.is_point else None
        if oracle is None or oracle.mdp.exact_discount != 1 or self.oracle.mdp.exact_discount == 1:
            return False
        return has_infinite_values(statement, oracle)


def values_in_question(statement: Pointwise, oracle: Oracle) -> list[Entry]:
    if isinstance(statement, Comparison):
        return list(statement.entries)
    if isinstance(statement, Optimality):
        return [state_value(OPTIMUM, state) for state in oracle.mdp.nonterminal]
    has_values = V.name in quantities_by_name(statement.entry.run.topic)
    return [state_value(statement.entry.run, statement.state)] if has_values else []


def has_infinite_values(statement: Pointwise, oracle: Oracle) -> bool:
    return any(_is_infinite(oracle, entry) for entry in values_in_question(statement, oracle))
