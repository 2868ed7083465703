"""Where a statement holds, as one symbol runs through the range on which the model is valid.

The range is cut at every point where a formula changes, where the sides of a relation meet, or where a transition
becomes impossible. Between two such points nothing can change, so one point speaks for the whole interval.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic, algebraic_value, real_roots
from exactmdp.arithmetic.algebraic.spans import Cases, Sign, Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.judging.at_numbers import compared, judge_at
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.figures import sign
from exactmdp.claims.statements import RELATIONS, Choice, Comparison, Link, Optimality, Quantity, Side, Source, sources
from exactmdp.errors import ClaimError, LimitError
from exactmdp.model.policy import read_policy
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.parametric.walk import valid_span
from exactmdp.solvers.parametric.where import optimal_spans
from exactmdp.topics.core.oracle import Oracle, UndefinedError, greatest

MAX_DEGREE = 500  # of a polynomial whose roots are sought, unless the size of the model accounts for it


class Cell(NamedTuple):
    """An open interval or a point, a number in it, and the statement's status there: None where it is undefined."""

    span: Span
    point: Algebraic
    status: str | None

    @property
    def holds(self) -> bool:
        return self.status != "wrong"


def cut(span: Span, points: Iterable[Algebraic]) -> Iterator[tuple[Span, Algebraic]]:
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


def _roots(function: Value, span: Span) -> Iterator[Algebraic]:
    """Yield the zeros and poles of a function in a span."""
    low, high = span.low.low if span.low else None, span.high.high if span.high else None
    for part in function.dense() if isinstance(function, RationalFunction) else ():
        if isinstance(part, fmpz_poly) and part.degree() > 0:
            yield from (root for root in real_roots(part, span.symbol, low, high) if root in span)


def _ends(spans: Iterable[Span]) -> Iterator[Algebraic]:
    return (end for span in spans for end in (span.low, span.high) if end is not None)


def _case_at(value: Value, point: Algebraic) -> Value:
    """Return the formula that a value has at a point."""
    for where, case in value.cases if isinstance(value, Cases) else ():
        if Near(point, 0).sign(to_value(where.expression)) == where.sign if isinstance(where, Sign) else point in where:
            return to_value(getattr(case, "function", case))
    return value


def number_at(value: Value, point: Algebraic) -> Value:
    """Return the number that a formula, or a number, is at a point."""
    if not isinstance(value, RationalFunction):
        return value
    if point.is_root_of(value.dense()[1]):
        raise UndefinedError("a formula has a pole here.")
    number = algebraic_value(value, point)
    return number if number.rational is None else to_value(number.rational)


def _gap(left: Value, right: Value) -> Value:
    """Return a function that has a zero or a pole wherever the order of two sides may change."""
    if isinstance(left, float) or isinstance(right, float):
        return right if isinstance(left, float) else left
    if isinstance(right, Algebraic):  # where left is this number, it is a root of this number's polynomial
        return sum(fmpq(factor) * left**power for power, factor in enumerate(right.polynomial.coeffs()))
    return left - right


def _sign_at(point: Algebraic) -> Callable[[Value, Value], int]:
    def compare(left: Value, right: Value) -> int:
        if any(isinstance(x, RationalFunction) and point.is_root_of(x.dense()[1]) for x in (left, right)):
            raise UndefinedError("a formula has a pole here.")
        if isinstance(left, float) or isinstance(right, float):
            return sign(left, right)
        return Near(point, 0).sign(to_value(left - right))

    return compare


class Line:
    """An oracle in which one symbol is free. At the `named` points, as in ``at γ = √2/2``, a figure may be rounded."""

    def __init__(
        self, oracle: Oracle, symbol: str, runs: Iterable[Source] = (), named: Sequence[Algebraic] = ()
    ) -> None:
        self.oracle, self.symbol, self.named = oracle, symbol, named
        policies = tuple(dict.fromkeys(source.policy for source in runs if source.policy))
        self.span, self._special = oracle.kept(("line", symbol, policies), lambda: self._extent(policies))

    def _extent(self, policies: Any) -> tuple[Span, list[Algebraic]]:
        """Return the valid range, and the points at which a probability is 0 or the discount is 1."""
        mdp = self.oracle.mdp
        mixtures = [read_policy(mdp, self.oracle.rules(policy)) for policy in policies]
        span = valid_span(mdp, self.symbol, None, mixtures)
        shares = {p for state in mdp.structure.rows for rows in state for _, p, _ in rows}
        shares |= {share for policy in mixtures for mixture in policy for _, share in mixture}
        shares |= {mdp.exact_discount, 1 - mdp.exact_discount}
        return span, [root for share in shares for root in _roots(share, span)]

    @property
    def regions(self) -> Regions:
        oracle = self.oracle
        return oracle.kept("regions", lambda: oracle.result(Source()).regions or regions(oracle.mdp, self.symbol))

    def at(self, point: Algebraic) -> Oracle | None:
        """Return the oracle of a point, if it is rational."""
        value: Fraction | None = point.rational
        return None if value is None else self.oracle.at(((self.symbol, value),))

    def exceptions(self, quantity: Quantity) -> list[Algebraic]:
        """Return the points at which a transition becomes impossible, and a quantity leaves its formula."""
        points = []
        for point in (x for span, x in cut(self.span, self._special) if span.is_point):
            with suppress(UndefinedError):
                formula = number_at(self.side_at(Side.of(quantity), point), point)
                if (here := self.at(point)) and sign(here.value(quantity), formula):
                    points.append(point)
        return points

    def side_at(self, side: Side, point: Algebraic) -> Value:
        return self.oracle.side(side, lambda quantity: _case_at(self.oracle.value(quantity), point))

    def _pairs(self, statement: Comparison | Choice) -> list[tuple[Side, Side]]:
        if isinstance(statement, Comparison):
            return [(left, right) for left, _, right in statement.links]
        actions = range(len(self.oracle.mdp.structure.actions[statement.state]))
        return list(combinations((Side.of(Quantity("Q", statement.source, statement.state, a)) for a in actions), 2))

    def _optimal(self, statement: Optimality) -> list[Span]:
        mdp, rules = self.oracle.mdp, self.oracle.rules(statement.policy)
        parameter = self.symbol if self.symbol in mdp.symbols else None
        return self.oracle.kept(("spans", statement.policy), lambda: optimal_spans(mdp, rules, parameter=parameter))

    def _critical(self, statement: Comparison | Choice | Optimality) -> list[Algebraic]:
        if isinstance(statement, Optimality):
            return list(_ends(self._optimal(statement)))
        if isinstance(statement, Choice) and statement.source.is_optimum:
            return list(self.regions.breakpoints)
        pairs, points = self._pairs(statement), list[Algebraic]()
        for quantity in {quantity for pair in pairs for side in pair for _, quantity in side.quantities}:
            for where, _ in getattr(self.oracle.value(quantity), "cases", ()):
                points += _roots(where.expression, self.span) if isinstance(where, Sign) else _ends([where])
        limit = max(MAX_DEGREE, 2 * len(self.oracle.mdp.states))
        for span, point in list(cut(self.span, points)):
            for pair in () if span.is_point else pairs:
                gap = _gap(*(self.side_at(side, point) for side in pair))
                if isinstance(gap, RationalFunction) and max(part.degree() for part in gap.dense()) > limit:
                    raise LimitError(
                        f"the two sides differ by a formula of degree above {limit:,}, which is the limit."
                    )
                points += _roots(gap, span)
        return points

    def _link_status(self, link: Link, point: Algebraic, standard: Standard) -> str:
        left, right = self.side_at(link.left, point), self.side_at(link.right, point)
        if point in self.named or isinstance(right, Algebraic):
            left, right = number_at(left, point), number_at(right, point)
        if not isinstance(left, RationalFunction) and not isinstance(right, RationalFunction):
            return compared(link, left, right, standard).status
        if link.right.figure.margin is not None and not self.named:
            raise ClaimError("± cannot be claimed of a value that varies. Write two inequalities.")
        return "exact" if _sign_at(point)(left, right) in RELATIONS[link.relation] else "wrong"

    def _status(
        self, statement: Comparison | Choice | Optimality, span: Span, point: Algebraic, standard: Standard
    ) -> str:
        # Formulas need not hold where a transition vanishes, so a rational point is solved by itself.
        if span.is_point and (here := self.at(point)):
            return judge_at(statement, here, standard).status
        if span.is_point and point in self._special and any(source.policy for source in sources(statement)):
            raise UndefinedError("a policy's formulas need not hold at this irrational point.")
        if isinstance(statement, Comparison):
            statuses = {self._link_status(link, point, standard) for link in statement.links}
            return next(status for status in ("wrong", "rounded", "exact") if status in statuses)
        if isinstance(statement, Optimality):
            holds = any(point in where for where in self._optimal(statement)) != statement.denied
        elif statement.source.is_optimum:
            holds = statement.holds(tuple(self.regions.at(point).best[statement.state]))
        else:
            row = [_case_at(q, point) for q in self.oracle.q_row(statement.source, statement.state)]
            compare, sense = _sign_at(point), self.oracle.mdp.table.sense
            holds = statement.holds(greatest(row, lambda a, b: sense * compare(a, b)))
        return "exact" if holds else "wrong"

    def cells(
        self, statement: Comparison | Choice | Optimality, standard: Standard, ends: list[Algebraic]
    ) -> list[Cell]:
        """Return the statement's status throughout the valid range, which is also cut at `ends`."""
        cells = []
        for span, point in cut(self.span, [*self._critical(statement), *self._special, *ends]):
            try:
                cells.append(Cell(span, point, self._status(statement, span, point, standard)))
            except UndefinedError:
                if not span.is_point:
                    raise
                cells.append(Cell(span, point, None))
        # A decimal stands for a rounding only where the value is constant, not where a curve happens to pass near it.
        for k, cell in enumerate(cells):
            around = [other.status for other in cells[max(k - 1, 0) : k + 2]]
            is_passing = cell.span.is_point and cell.point not in self.named
            if is_passing and cell.status == "rounded" and around.count("rounded") == 1 < len(around):
                cells[k] = cell._replace(status="wrong")
        return cells

    def is_unbounded(self, statement: Comparison | Choice | Optimality, cell: Cell) -> bool:
        """Tell whether a cell is a point with γ = 1 at which values that the statement is about are infinite."""
        if self.oracle.mdp.unending:  # such a model says what holds at γ = 1, which need not be the limit
            return False
        here = self.at(cell.point) if cell.span.is_point else None
        if here is None or here.mdp.exact_discount != 1 or self.oracle.mdp.exact_discount == 1:
            return False
        if isinstance(statement, Comparison):
            quantities = list(statement.quantities)
        else:
            states = [statement.state] if isinstance(statement, Choice) else range(len(here.mdp.nonterminal))
            quantities = [Quantity("V", sources(statement)[0], state) for state in states]
        return any(isinstance(here.value(quantity), float) for quantity in quantities)


def as_point(value: fmpq | Algebraic, symbol: str) -> Algebraic:
    return value if isinstance(value, Algebraic) else Algebraic.of(value, symbol)
