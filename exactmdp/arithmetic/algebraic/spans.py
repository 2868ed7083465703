"""Intervals of a symbol with algebraic ends, and values that are given case by case."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, TypeVar, cast

from flint import fmpq, fmpz, fmpz_poly

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt, real_roots
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import TEXT, Notation, Written
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.relations import AllOf, Relation
from exactmdp.arithmetic.scalars import Number, NumberLike, Scalar, public, to_sympy
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols, canonical_name, sympy_symbol
from exactmdp.arithmetic.sympy_internals import disjoint_union, ordered_interval
from exactmdp.arithmetic.sympy_types import SympyCondition, SympyExpression, SympySet

_Item = TypeVar("_Item")
_Entry = TypeVar("_Entry", covariant=True)


@dataclass(frozen=True)
class Span:
    """An interval, or a single point. An end that is None is infinite.

    >>> print(Span("gamma", Algebraic.of(Fraction(1, 2), "gamma"), Algebraic.of(1, "gamma"), False, True))
    1/2 < γ ≤ 1
    """

    symbol: str
    low: Algebraic | None
    high: Algebraic | None
    low_closed: bool = False
    high_closed: bool = False

    @classmethod
    def point(cls, at: Algebraic) -> "Span":
        return cls(at.symbol, at, at, True, True)

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    def __contains__(self, number: NumberLike) -> bool:
        above = self.low is None or (self.low <= number if self.low_closed else self.low < number)
        return above and (self.high is None or (self.high >= number if self.high_closed else self.high > number))

    def roots_of(self, polynomial: fmpz_poly) -> list[Algebraic]:
        low, high = self.low.low if self.low else None, self.high.high if self.high else None  # rationals around it
        return [root for root in real_roots(polynomial, self.symbol, low, high) if root in self]

    def through(self, later: "Span") -> "Span":
        """Return the span from the start of this one to the end of a later one."""
        return Span(self.symbol, self.low, later.high, self.low_closed, later.high_closed)

    def sample(self) -> Fraction:
        """Return a short decimal strictly inside an interval."""
        low, high = self.low, self.high
        if low is None or high is None:
            return to_fraction(low.high.floor() + 1 if low else high.low.ceil() - 1 if high else 0)
        if self.is_point:
            raise ValueError("a point has no inside")
        while 4 * (high.low - low.high) < 3 * (high.high - low.low):
            low.narrow()
            high.narrow()
        grain = fmpq(1)
        while not low.high < (guess := ((low.high + high.low + grain) / 2 / grain).floor() * grain) < high.low:
            grain /= 10
        return to_fraction(guess)

    def as_set(self) -> SympySet:
        """Return a sympy `Interval`, or a `FiniteSet` of one point."""
        import sympy

        if self.low is not None and self.is_point:
            return cast(SympySet, sympy.FiniteSet(self.low.as_sympy()))
        low, high = (self.low.as_sympy() if self.low else -sympy.oo), (self.high.as_sympy() if self.high else sympy.oo)
        return cast(SympySet, ordered_interval(low, high, self.low_closed, self.high_closed))

    def as_condition(self, own: OwnSymbols = NO_SYMBOLS) -> SympyCondition:
        """Return the sympy condition that the symbol lies in the span."""
        import sympy

        x = sympy_symbol(self.symbol, own)
        if self.low is not None and self.is_point:
            return cast(SympyCondition, sympy.Eq(x, self.low.as_sympy(), evaluate=False))
        above, below = (sympy.Ge if self.low_closed else sympy.Gt), (sympy.Le if self.high_closed else sympy.Lt)
        ends = (above, self.low), (below, self.high)
        bounds = [relation(x, end.as_sympy(), evaluate=False) for relation, end in ends if end]
        return cast(SympyCondition, sympy.And(*bounds))

    def written(self, notation: Notation[Written]) -> Written:
        """Write the span as inequalities. An end that has no short form gets enough places to differ from the other."""
        low, high, symbol, places = self.low, self.high, notation.symbol(self.symbol), 6
        while low and high and not self.is_point and low.decimal(places) == high.decimal(places):
            places *= 2

        def end(point: Algebraic) -> Written:
            formula = point.short_formula()
            return notation.write(formula) if formula else notation.joined(point.decimal(places), "…")

        if high is None:
            if low is None:
                return notation.joined(notation.words("every "), symbol)
            return notation.joined(symbol, " ≥ " if self.low_closed else " > ", end(low))
        if self.is_point:
            return notation.joined(symbol, " = ", end(high))
        upper = notation.joined(symbol, " ≤ " if self.high_closed else " < ", end(high))
        return notation.joined(end(low), " ≤ " if self.low_closed else " < ", upper) if low else upper

    def __str__(self) -> str:
        return self.written(TEXT)


def joined(cells: Iterable[tuple[Span, _Item]]) -> list[tuple[Span, _Item]]:
    """Merge each run of adjacent spans that carry equal things."""
    runs: list[tuple[Span, _Item]] = []
    for span, item in cells:
        if runs and runs[-1][1] == item:
            runs[-1] = runs[-1][0].through(span), item
        else:
            runs.append((span, item))
    return runs


def as_set(spans: Iterable[Span]) -> SympySet:
    """Return the sympy set of spans that do not touch."""
    import sympy

    sets = [span.as_set() for span in spans]
    if all(end is None or end.closed_form for span in spans for end in (span.low, span.high)):
        return cast(SympySet, sympy.Union(*sets))
    return cast(SympySet, disjoint_union(sets))


def ends_of(spans: Iterable[Span]) -> list[Algebraic]:
    """Return the finite ends of some spans, in order. A point gives two."""
    return [end for span in spans for end in (span.low, span.high) if end is not None]


@dataclass(frozen=True)
class ByCase(Generic[_Entry]):
    """Something that depends on a symbol, such as the best actions, with the condition for each case."""

    cases: tuple[tuple[Span | Relation | AllOf, _Entry], ...]


class Cases(ByCase["Scalar | Infinity | Algebraic | ValueAt | Cases"]):
    """A value that is given case by case. Users get it as a sympy `Piecewise`."""

    def as_sympy(self, own: OwnSymbols = NO_SYMBOLS) -> SympyExpression:
        import sympy

        pieces = [(shown(value, own), where.as_condition(own)) for where, value in self.cases]
        pieces = [(to_sympy(x) if isinstance(x, Fraction) else x, condition) for x, condition in pieces]
        return cast(SympyExpression, sympy.Piecewise(*pieces, evaluate=False))

    def __str__(self) -> str:
        return "; ".join(f"{value_text(value)} if {where}" for where, value in self.cases)


def shown(exact: Scalar | fmpq | int | Infinity | Algebraic | ValueAt | Cases, own: OwnSymbols = NO_SYMBOLS) -> Number:
    """Return an exact value as users get it: a `Fraction`, or sympy in their `own` symbols."""
    if isinstance(exact, Cases):
        return exact.as_sympy(own)
    if isinstance(exact, Fraction | RationalFunction | fmpq | fmpz | int | Infinity):
        return public(exact, own)
    value = exact.as_sympy()  # an irrational point, the value there, or a formula in n
    if not own:
        return value
    return value.xreplace({symbol: sympy_symbol(canonical_name(symbol), own) for symbol in value.free_symbols})


def value_text(value: NumberLike | Infinity | ValueAt | Cases) -> str:
    """Write anything that a result's `exact` can return: a number, a closed form, ±∞, or cases."""
    return str(value) if isinstance(value, Algebraic | ValueAt | Cases) else number_text(value)
