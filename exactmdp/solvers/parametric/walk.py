"""Following a computation while one symbol runs through a range.

The computation is done with formulas in the symbol, which are compared by their signs just to the right of a point.
Its outcome holds up to the first root of any polynomial whose sign it needed.
That root is solved by itself, and the walk goes on from there.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from exactmdp.arithmetic.algebraic.first_root import first_root
from exactmdp.arithmetic.algebraic.near import Near, Watching
from exactmdp.arithmetic.algebraic.numbers import Algebraic, from_sympy, infinite_sign, value_at
from exactmdp.arithmetic.algebraic.spans import Cases, Span, joined
from exactmdp.arithmetic.functions import RationalFunction, coefficients_in
from exactmdp.arithmetic.infinity import read_infinity
from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.relations import SIGNS, SignConstraint
from exactmdp.arithmetic.scalars import FieldElement, NumberLike, Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name, shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.arithmetic.vector import over_one_denominator
from exactmdp.english import listing
from exactmdp.errors import NumberError, SolverError, quoted
from exactmdp.model.inputs import BoundsLike, SymbolLike
from exactmdp.model.mdp import MDP
from exactmdp.model.table import Choice, CompiledTable, Mixture, Policy
from exactmdp.progress import announce
from exactmdp.solvers.by_components import Optimum

Outcome = TypeVar("Outcome")
Constant = TypeVar("Constant")  # any number without the symbol, which a setting leaves as it is


class Setting(NamedTuple):
    """How to compute on one interval, or at one point."""

    symbol: str
    order: Order
    discount: FieldElement
    point: Algebraic | None  # None on an interval

    def number(self, number: Constant) -> Constant | FieldElement:
        """At a rational point, put that value in for the symbol. Anywhere else the number stays a formula."""
        if isinstance(number, RationalFunction) and self.point and self.point.rational is not None:
            return field_element(number.subs({self.symbol: self.point.rational}))
        return number

    def table(self, table: CompiledTable) -> CompiledTable:
        """Do the same to a table, and drop the transitions whose probability is 0 in this setting."""
        if table.rational:
            return table
        if self.order is RATIONAL:
            return self._at_point(table)
        return replace(table, choices=[tuple(map(self._possible, choices)) for choices in table.choices])

    def _at_point(self, table: CompiledTable) -> CompiledTable:
        at: Callable[[FieldElement], Any] = cache(self.number)  # a table holds the same few formulas thousands of times
        states, scales = [], []
        for choices, scale in zip(table.choices, table.scales, strict=True):
            given = (x for choice in choices for x in (choice.reward, *choice.weights))
            whole, unit = over_one_denominator([at(x) if isinstance(x, RationalFunction) else x for x in given])
            states.append(tuple(c if all(c.weights) else self._possible(c) for c in with_numbers(choices, whole)))
            scales.append(scale * unit)
        return CompiledTable(states, scales, list(map(at, table.terminal)), table.sense, rational=True)

    def _possible(self, choice: Choice) -> Choice:
        kept = [(t, w) for t, w in zip(choice.targets, choice.weights, strict=True) if self.order.sign(w)]
        return Choice(choice.reward, tuple(t for t, _ in kept), tuple(w for _, w in kept))

    def result(self, exact: Exact) -> Exact:
        """At an irrational point, turn a formula into its value there."""
        return value_at(exact, self.point) if self.point and isinstance(exact, RationalFunction) else exact


def with_numbers(choices: Sequence[Choice], numbers: Iterable[object]) -> list[Choice]:
    """Return the choices with other numbers, which are given in order: each one's reward, and then its weights."""
    rest = iter(numbers)
    return [Choice(next(rest), choice.targets, tuple(islice(rest, len(choice.targets)))) for choice in choices]


def setting_on(span: Span, discount: FieldElement) -> Setting:
    """Return the setting at a point, or just inside the left end of an interval."""
    point = span.low if span.is_point else None
    if point is not None and point.rational is not None:
        setting = Setting(span.symbol, RATIONAL, discount, point)
        return setting._replace(discount=setting.number(discount))
    order = Watching(span.low, 0 if point else 1)
    return Setting(span.symbol, order, discount if order.sign(1 - discount) else fmpq(1), point)


def walk(span: Span, discount: FieldElement, compute: Callable[[Setting], Outcome]) -> Iterator[tuple[Span, Outcome]]:
    """Yield the outcome on each open interval and at each point of a span, from left to right."""
    low = span.low
    if low is not None and span.low_closed:
        yield Span.point(low), compute(setting_on(Span.point(low), discount))
    while not span.is_point:
        announce(f"{shown_name(span.symbol)} = {low.decimal() if low else '-∞'}")
        setting = setting_on(Span(span.symbol, low, None), discount)
        outcome = compute(setting)
        assert isinstance(setting.order, Watching)
        found = first_root(setting.order.watched, span.symbol, low, span.high)
        high = found[0] if found else span.high
        yield Span(span.symbol, low, high), outcome
        if high is not None and (found or span.high_closed):
            yield Span.point(high), compute(setting_on(Span.point(high), discount))
        if not found:
            return
        low = high


def confirmed(setting: Setting, solve: Callable[[Policy | None], Optimum], start: Policy | None) -> Optimum:
    """Solve from a `start`, so that only the comparisons which confirm the optimal policy can end the piece."""
    if isinstance(order := setting.order, Watching) and not setting.point:
        needed = dict(order.watched)
        start = solve(start).policy()
        order.watched = needed  # forget the signs that the search for the policy needed
    return solve(start)


def piecewise(cells: Sequence[tuple[Span, Exact]]) -> Exact:
    """Join the exact values on consecutive cells into `Cases`, or into one value if one formula serves throughout."""
    values = [value for _, value in cells]
    for k, (span, value) in enumerate(cells):
        if span.is_point and span.low is not None:
            neighbours = values[max(k - 1, 0) : k] + values[k + 1 : k + 2]
            values[k] = next((other for other in neighbours if agrees_at(other, value, span.low)), value)
    runs = joined((span, value) for (span, _), value in zip(cells, values, strict=True))
    return runs[0][1] if len(runs) == 1 else Cases(tuple(runs))


def agrees_at(formula: Exact, value: Exact, point: Algebraic) -> bool:
    """Tell whether an interval's exact result extends to the result at its end."""
    value = getattr(value, "function", value)
    if not (isinstance(formula, Scalar) and isinstance(value, Scalar)):
        return type(formula) is type(value) and bool(formula == value)
    difference = field_element(formula) - field_element(value)
    if not isinstance(difference, RationalFunction):
        return not difference
    return all(map(point.is_root_of, coefficients_in(difference.top, point.symbol)))


def free_symbol(
    mdp: MDP,
    parameter: SymbolLike | None = None,
    policies: Iterable[Sequence[Mixture]] = (),
    extra: Iterable[Scalar] = (),
) -> str:
    """Return the one symbol that has no value, or say which ones need one."""
    numbers = chain((share for policy in policies for mixture in policy for _, share in mixture), extra)
    free = sorted(set(mdp.symbols).union(*map(symbols_of, numbers)))
    name = canonical_name(parameter) if parameter is not None else free[0] if len(free) == 1 else None
    if name is not None and name not in free:
        raise SolverError(f"the model has no symbol {quoted(name)}." + (f" It has {_listed(free)}." if free else ""))
    if name is None or len(free) > 1:
        raise too_many_symbols(free, varied=name)
    return name


def too_many_symbols(free: Sequence[str], verb: str = "may depend", varied: str | None = None) -> SolverError:
    others = [symbol for symbol in free if symbol != varied]
    which = f"Give a value to {_listed(others)}" if varied else "Give a value to all but one"
    which += ", with --set or subs()"
    if len(free) == 2:
        which += f"; or ask for their map, with --parameter {','.join(free)} or regions(mdp, {tuple(free)})"
    return SolverError(
        f"the best action {verb} on {_listed(free)}. {which}; or ask under which "
        "conditions a policy is optimal, with 'exactmdp regions --policy' or optimality_conditions()."
    )


def _listed(names: Sequence[str]) -> str:
    return listing([shown_name(name) for name in names], None)


def freed(mdp: MDP, parameter: SymbolLike | None) -> MDP:
    """Return the model with this symbol free, even if it had a value. With no symbol to vary, that is γ."""
    if parameter is None and mdp.symbols:
        return mdp
    if isinstance(parameter, tuple | list):
        raise SolverError("this question is about one symbol. Two give a map, with no policy or action.")
    name = DISCOUNT if parameter is None else canonical_name(parameter)
    return mdp.subs({name: RationalFunction.symbol(name)}) if name in mdp.given or name == DISCOUNT else mdp


def read_point(number: NumberLike | None, symbol: str) -> Algebraic | None:
    """Read a value of a symbol, which may be irrational. An infinite one is None."""
    if isinstance(number, Algebraic):
        return Algebraic(number.polynomial, number.low, number.high, symbol)
    if number is None or _infinite(number):
        return None
    if (exact := from_sympy(number, symbol)) is not None:
        return exact
    if not isinstance(value := scalar(number), Fraction):
        raise NumberError(f"a value of {shown_name(symbol)} must be a number, not {quoted(number)}.")
    return Algebraic.of(value, symbol)


def _infinite(number: NumberLike | None) -> int:
    return infinite_sign(read_infinity(number) if isinstance(number, str) else number)


def valid_span(
    mdp: MDP,
    symbol: str,
    bounds: BoundsLike | None = None,
    policies: Iterable[Sequence[Mixture]] = (),
    extra: Iterable[Scalar] = (),
) -> Span:
    """Return the range that was asked for, or else the one on which the probabilities and the discount are valid.

    No reward, and none of the `extra` numbers, has a pole in it.
    """
    shares: list[Scalar] = [*mdp.symbolic_probabilities(*policies), mdp.exact_discount, 1 - mdp.exact_discount]
    shares += [p for p in (mdp.exact_start or {}).values() if symbols_of(p) == (symbol,)]
    others = chain(mdp.symbolic_rewards(), extra)
    constraints: list[SignConstraint] = [(x, "≥ 0") for x in shares]
    constraints += [(RationalFunction.polynomial(x.bottom), "≠ 0") for x in others if isinstance(x, RationalFunction)]
    constraints += [relation.constraint for relation in mdp.assumptions if relation.symbols == {symbol}]
    return asked_span(spans_where(constraints, symbol), symbol, bounds)


def spans_where(constraints: Iterable[SignConstraint], symbol: str) -> list[Span]:
    """Return the maximal spans on which some constraints on one symbol are defined, and hold."""
    formulas = {(x, against) for x, against in constraints if isinstance(x, RationalFunction)}

    def holds(setting: Setting) -> bool:
        order = Near(setting.point, 0) if setting.point else setting.order
        # Lists, not generators: the walk must see every sign, even after one has failed.
        defined = [order.sign(x.dense()[1]) for x, _ in formulas]
        return all(defined) and all([order.sign(x) in SIGNS[against] for x, against in formulas])  # noqa: C419

    return [span for span, found in joined(walk(Span(symbol, None, None), fmpq(), holds)) if found]


def asked_span(valid: Sequence[Span], symbol: str, bounds: BoundsLike | None) -> Span:
    """Return the span between `bounds`, which must lie in a valid one; without bounds, the only valid one."""
    where = " or ".join(map(str, valid)) or f"no {shown_name(symbol)}"
    if bounds is None:
        if len(valid) != 1:
            raise SolverError(f"the model is valid for {where}." + (" Give a range." if valid else ""))
        return valid[0]
    try:
        low, high = () if isinstance(bounds, str | bytes | Mapping | Set) else bounds
    except (TypeError, ValueError):
        raise SolverError(f"a range is a pair (low, high), not {quoted(bounds)}.") from None
    asked = Span(symbol, read_point(low, symbol), read_point(high, symbol))
    if _infinite(low) > 0 or _infinite(high) < 0 or (asked.low and asked.high and asked.low >= asked.high):
        raise SolverError("the low end of the range must be below its high end.")
    for span in valid:
        starts_inside = span.low is None or (asked.low is not None and span.low <= asked.low)
        if starts_inside and (span.high is None or (asked.high is not None and asked.high <= span.high)):
            closed = (end is not None and end in span for end in (asked.low, asked.high))
            return Span(symbol, asked.low, asked.high, *closed)
    raise SolverError(f"the model is valid for {where}, and the range {asked} goes beyond that.")
