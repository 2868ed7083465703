"""Functions of states and actions, the ranges of variables, and operations that go point by point."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from itertools import zip_longest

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
    """A variable that runs over the naturals below `bound`, or over all values of its kind that meet `condition`."""

    name: Symbol
    bound: Term | None
    condition: Term | None = None  # such as ε > 0, or "π is a policy"

    @property
    def guard(self) -> Term | None:
        return self.condition if self.bound is None else t.LT(self.name(), self.bound)

    def every(self, body: Term) -> Term:
        return t.for_every(self.name, body if self.guard is None else t.IMPLIES(self.guard, body))

    def some(self, body: Term) -> Term:
        if self.condition and self.name.sort == t.NAT:
            return Ranging(self.name, None).some(t.AND(self.condition, body))
        return t.NOT(self.every(t.NOT(body)))


def counts(name: str) -> bool:
    """Whether "for all x > 0", with this name for x, is about the naturals. Otherwise it is about the reals."""
    return name.rstrip("′") in tuple("ijklmntKMN")


def certain_choice(actions: Term) -> Term:
    """The policy that takes, in each state, the action that a function gives."""
    s, a = index("", "S"), index("", "A")
    return function_of([s, a], t.IF(t.EQ(a(), t.apply(actions, s())), t.ONE, t.ZERO))


def chooser_of(policy: Term) -> Term | None:
    """The function S → A of which a policy is the `certain_choice`, if there is one."""
    if policy.sort.arity != 2 or policy.loose:
        return None
    s = index("", "S")
    weight = t.apply(policy, s(), t.ZERO)
    if weight.head is not t.IF or weight.args[0].head is not t.EQ or not is_action_term(weight.args[0].args[1]):
        return None
    actions = t.abstract(weight.args[0].args[1], s)
    return actions if certain_choice(actions) == policy else None


def is_action_term(term: Term) -> bool:
    """Whether it is a deterministic policy, or its action at some state."""
    while term.head is None:
        term = term.args[0]
    return isinstance(term.head, Symbol) and term.head.style.within == "A" and bool(term.args)


def partial_sums(terms: Term) -> Term:
    """The sequence whose limit is an infinite sum."""
    n = index("n", "N")
    return t.abstract(t.SUM(n(), terms), n)


def series_terms(sequence: Term) -> Term | None:
    """The terms of which a sequence is the `partial_sums`, if it is."""
    body = sequence.args[0]
    if body.head is t.SUM and body.args[0] == Term(0) and 0 not in body.args[1].loose:
        return t.shifted(body.args[1], -1)
    return None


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


def arguments_of(term: Term) -> dict[Symbol, Term]:
    """What the application of a defined symbol puts for each parameter of the definition."""
    assert isinstance(term.head, Symbol)
    return dict(zip(term.head.style.parameters, term.args, strict=True))


def hint_of(universal: Term) -> str:
    """The name that was written for the variable of a "for all"."""
    return (universal.args[0] if universal.head is t.ALL else universal).hint


def bound_of(universal: Term) -> Term | None:
    """The n of "for all i < n", as a term under that binder."""
    body = universal.args[0].args[0]
    if universal.head is t.ALL and body.head is t.IMPLIES and body.args[0].head is t.LT:
        below, bound = body.args[0].args
        if type(below.head) is int and below.head == 0 and 0 not in bound.loose and bound.sort == t.NAT:
            return bound
    return None


def split_range(universal: Term, name: Symbol) -> tuple[Ranging, Term]:
    """Open a "for all" with a new variable, and take its range from the condition that follows."""
    body = t.instance(universal, t.as_term(name))
    if name.sort != t.NAT and body.head is t.IMPLIES and _restricts(body.args[0], name):
        return Ranging(name, None, body.args[0]), body.args[1]
    if bound_of(universal) is None:
        return Ranging(name, None), body
    guard, body = body.args
    return Ranging(name, guard.args[1]), body


def _restricts(condition: Term, name: Symbol) -> bool:
    """Whether it is ε > 0 or "π is a policy", which can be written as the variable's range."""
    if not isinstance(condition.head, Symbol) or condition.args[:1] != (t.as_term(name),):
        return False
    if name.parameters:
        return key_of(condition.head) == "is policy" and name.style.conditional
    return condition.head in (t.GT, t.GE) and name not in condition.args[1].symbols and not counts(name.name)


def unused_name(function: Term, bound: Term | None, taken: Container[str]) -> str:
    """A name to show for a function's variable, which runs below `bound`."""
    name = function.hint or ("a" if bound is not None and bound.head is t.ACTIONS else "s")
    while name in taken:
        name += "′"
    return name


def is_membership(formula: Term) -> bool:
    """Whether it is s ∈ S or a ∈ A(s), which are held as comparisons with the number of states or actions."""
    if formula.head is not t.LT or formula.args[0].sort != t.NAT:
        return False
    is_size_too, is_size = (side.head in (t.STATES, t.ACTIONS) for side in formula.args)
    return is_size and not is_size_too  # |A(s)| < |S| compares two sizes


def key_of(symbol: Symbol) -> str:
    """The symbol's entry in a scope. T and T_π are two symbols, and so are the norms of different shapes."""
    places = symbol.style.places
    if "subject" in places:
        return f"is {symbol.name}"
    if symbol.name == "‖":
        return "‖" + "".join(symbol.style.shapes[0]) + "_" * ("below" in places)
    return symbol.name + "_" * (places[:1] == ("below",)) + "^" * ("above" in places or "power" in places)


def pointwise(operation: Callable[..., Term], values: Sequence[Shaped], shape: Shape) -> Shaped:
    """Apply an operation at each point of a shape; a number counts as a constant function."""
    points = [index("", place) for place in shape]
    term = operation(*(t.apply(value.term, *(x() for x in points[: len(value.shape)])) for value in values))
    return Shaped(function_of(points, term), shape)


def comparison(relation: Symbol, left: Shaped, right: Shaped, shape: Shape, names: Sequence[str] = ()) -> Term:
    """Say that the relation holds at each point of a shape. Without `names`, the points are left unwritten."""
    points = [index(name, place) for name, place in zip_longest(names, shape, fillvalue="")]
    formula = t.apply(pointwise(relation, [left, right], shape).term, *(point() for point in points))
    return for_all(ranges_over(shape, points), formula)
