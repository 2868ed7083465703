"""Functions of states and actions, the ranges of variables, and operations that go point by point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Style, Symbol, Term

Shape = tuple[str, ...]


@dataclass(frozen=True)
class Shaped:
    """A number, or a function with a place for a state ("S") or an action ("A") for each entry of `shape`."""

    term: Term
    shape: Shape = ()


@dataclass(frozen=True)
class Ranging:
    """A variable that runs over the naturals below `bound`, or over all of them."""

    name: Symbol
    bound: Term | None

    @property
    def guard(self) -> Term | None:
        return None if self.bound is None else t.LT(self.name(), self.bound)

    def every(self, body: Term, hint: str | None = None) -> Term:
        return t.ALL(t.abstract(body if self.guard is None else t.IMPLIES(self.guard, body), self.name, hint))

    def some(self, body: Term) -> Term:
        return t.NOT(self.every(t.NOT(body)))


def index(name: str, within: str) -> Symbol:
    return t.variable(name, style=Style(within=within))


def is_membership(formula: Term) -> bool:
    """Whether it is s ∈ S or a ∈ A(s), which are held as comparisons with the number of states or actions."""
    return formula.head is t.LT and formula.args[1].head in (t.STATES, t.ACTIONS) and formula.args[0].sort == t.NAT


def key_of(symbol: Symbol) -> str:
    """The symbol's entry in a scope. T and T_π are two symbols, and so are the norms of different shapes."""
    places = symbol.style.places
    if "subject" in places:
        return f"is {symbol.name}"
    if symbol.name == "‖":
        return "‖" + "".join(symbol.style.shapes[0])
    return f"{symbol.name}_" if places[:1] == ("below",) else symbol.name


def pointwise(operation: Callable[..., Term], values: Sequence[Shaped], shape: Shape) -> Shaped:
    """Apply an operation at each point of a shape; a number counts as a constant function."""
    points = [index("", place) for place in shape]
    term = operation(*(t.apply(value.term, *(x() for x in points[: len(value.shape)])) for value in values))
    for point in reversed(points):
        term = t.abstract(term, point)
    return Shaped(term, shape)


def comparison(relation: Symbol, left: Shaped, right: Shaped, shape: Shape) -> Term:
    """Say that the relation holds at each point of a shape."""
    ranges: list[Ranging] = []
    for place in shape:
        ranges.append(Ranging(index("", place), t.STATES() if place == "S" else t.ACTIONS(ranges[-1].name())))
    formula = t.apply(pointwise(relation, [left, right], shape).term, *(each.name() for each in ranges))
    for each in reversed(ranges):
        formula = each.every(formula)
    return formula
