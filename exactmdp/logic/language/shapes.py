"""Functions of states and actions, the ranges of variables, and operations that go point by point."""

from collections.abc import Callable, Container, Sequence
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

    def every(self, body: Term) -> Term:
        return t.ALL(t.abstract(body if self.guard is None else t.IMPLIES(self.guard, body), self.name))

    def some(self, body: Term) -> Term:
        return t.NOT(self.every(t.NOT(body)))


def index(name: str, within: str) -> Symbol:
    return t.variable(name, style=Style(within=within))


def for_all(ranges: Sequence[Ranging], formula: Term) -> Term:
    for each in reversed(ranges):
        formula = each.every(formula)
    return formula


def function_of(points: Sequence[Symbol], term: Term) -> Term:
    for point in reversed(points):
        term = t.abstract(term, point)
    return term


def ranges_over(shape: Shape, points: Sequence[Symbol]) -> list[Ranging]:
    """Let each point run over the states, or over the actions of the point before it."""
    return [Ranging(points[i], t.STATES() if at == "S" else t.ACTIONS(points[i - 1]())) for i, at in enumerate(shape)]


def bound_of(universal: Term) -> Term | None:
    """The n of "for all i < n", as a term under that binder."""
    body = universal.args[0].args[0]
    if body.head is t.IMPLIES and body.args[0].head is t.LT:
        below, bound = body.args[0].args
        if type(below.head) is int and below.head == 0 and 0 not in bound.loose and bound.sort == t.NAT:
            return bound
    return None


def split_range(universal: Term, name: Symbol) -> tuple[Ranging, Term]:
    """Open a "for all" with a new variable, and take its range from the condition that follows."""
    body = t.apply(universal.args[0], name())
    if bound_of(universal) is None:
        return Ranging(name, None), body
    guard, body = body.args
    return Ranging(name, guard.args[1]), body


def unused_name(function: Term, bound: Term | None, taken: Container[str]) -> str:
    """A name to show for a function's variable, which runs below `bound`."""
    name = function.hint or ("a" if bound is not None and bound.head is t.ACTIONS else "s")
    while name in taken:
        name += "′"
    return name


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
    return Shaped(function_of(points, term), shape)


def comparison(relation: Symbol, left: Shaped, right: Shaped, shape: Shape) -> Term:
    """Say that the relation holds at each point of a shape."""
    points = [index("", place) for place in shape]
    formula = t.apply(pointwise(relation, [left, right], shape).term, *(point() for point in points))
    return for_all(ranges_over(shape, points), formula)
