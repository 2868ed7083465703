"""The exact value of a term on a concrete model."""

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar

from exactmdp.logic.checking.records import Fact, PlainModel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import bound_of

IntOrFraction = int | Fraction
Function = Callable[..., IntOrFraction]  # of one or more naturals
Bindings = Mapping[Symbol, IntOrFraction | Function]  # values of local variables
Stack = tuple[int, ...]  # values of bound variables, the innermost first
MAX_BITS = 1_000_000

_Result = TypeVar("_Result")

_ARITHMETIC: dict[object, Callable[..., IntOrFraction]] = {
    t.ADD: operator.add, t.SUB: operator.sub, t.NEG: operator.neg, t.ABS: abs, t.MONUS: lambda a, b: max(a - b, 0),
}  # fmt: skip
COMPARISONS: dict[object, Callable[..., bool]] = {
    t.EQ: operator.eq, t.NE: operator.ne, t.LE: operator.le, t.LT: operator.lt, t.GE: operator.ge, t.GT: operator.gt,
}  # fmt: skip


class NoValueError(Exception):
    """A term has no value on this model."""


class UntestableError(NoValueError):
    """A value depends on all the natural numbers, and only finitely many can be tried."""

    def __init__(self, about: str = "every k ∈ ℕ") -> None:
        super().__init__(f"it rests on something about {about}, which no finite check can confirm")


class BeyondReachError(UntestableError):
    """A value depends on a limit, or on all the reals or all functions. These are not even tried."""

    def __init__(self) -> None:
        super().__init__("a limit, or every real number or function")


class Truth(NamedTuple):
    """Whether a formula holds. It is not `certain` if it depends on a "for all k ∈ ℕ" that held as far as was tried."""

    holds: bool
    certain: bool = True


class ExhaustedError(Exception):
    """Evaluation has used up its `fuel`, the number of steps that it was allowed."""


class World:
    """A model, with `lookup` for the variables.

    A "for all k ∈ ℕ" is tried below `horizon` only, and `cut` records that `holds` has given a truth value that is
    therefore uncertain. Numbers are always exact: one that would depend on an uncertain truth value is refused.
    """

    def __init__(self, model: PlainModel, definitions: Iterable[Fact], horizon: int, fuel: int) -> None:
        self.model, self.horizon, self.fuel, self.cut = model, horizon, fuel, False
        self.definitions: dict[object, Fact] = {fact.defines: fact for fact in definitions}
        # What has been computed, so that it is computed once.
        self.numbers: dict[object, IntOrFraction] = {}
        self.truths: dict[object, Truth] = {}
        self.functions: dict[object, Function] = {}

    def lookup(self, symbol: Symbol, args: Stack) -> IntOrFraction:
        """The value of a symbol that has no definition. The model gives those of S, A, γ, P and r."""
        model = self.model
        try:
            if symbol is t.STATES:
                return len(model.states)
            if symbol is t.ACTIONS:
                return len(model.actions[args[0]])
            if symbol.name == "P":
                return model.successors[args[0]][args[1]].get(args[2], 0)
            return model.discount if symbol.name == "γ" else model.rewards[args[0]][args[1]]
        except IndexError:
            raise NoValueError("there is no such state or action") from None

    def limit(self, definition: Fact, args: tuple[IntOrFraction | Function, ...]) -> IntOrFraction:
        """The value of a symbol that is defined as a limit."""
        raise BeyondReachError

    def spend(self, work: int) -> None:
        self.fuel -= work
        if self.fuel < 0:
            raise ExhaustedError

    def holds(self, formula: Term, stack: Stack, frame: Bindings) -> bool:
        holds, certain = self.truth(formula, stack, frame)
        self.cut |= not certain
        return holds

    def truth(self, formula: Term, stack: Stack, frame: Bindings) -> Truth:
        head, args = formula.head, formula.args
        if head in COMPARISONS:
            return Truth(COMPARISONS[head](self.number(args[0], stack, frame), self.number(args[1], stack, frame)))
        if head is t.ALL:
            bound = bound_of(formula)
            holds, certain = True, bound is not None
            for i in self.span(bound, (0, *stack), frame):
                case = self.truth(args[0].args[0], (i, *stack), frame)
                if case.certain and not case.holds:
                    return case
                holds, certain = holds and case.holds, certain and case.certain
            return Truth(holds, certain)
        if t.placeholder_of(formula):
            raise BeyondReachError
        if head in self.definitions:
            return self._defined(formula, stack, frame, self.truth, self.truths)
        first = self.truth(args[0], stack, frame)
        if head in (t.NOT, t.IMPLIES):  # "if p then q" is "not p, or q"
            first = Truth(not first.holds, first.certain)
        if head is t.NOT:
            return first
        if head is t.IFF:
            second = self.truth(args[1], stack, frame)
            return Truth(first.holds == second.holds, first.certain and second.certain)
        decisive = head is not t.AND  # one true side settles an "or", and one false side an "and"
        if first.holds == decisive:
            return first
        second = self.truth(args[1], stack, frame)
        return second if second.holds == decisive else Truth(second.holds, first.certain and second.certain)

    def number(self, term: Term, stack: Stack, frame: Bindings) -> IntOrFraction:
        head, args, number = term.head, term.args, self.number
        if not isinstance(head, Symbol):
            assert head is not None  # a function is not a number
            return stack[head] if isinstance(head, int) else head.numerator if head.denominator == 1 else head
        if head in _ARITHMETIC:
            return _ARITHMETIC[head](*[number(arg, stack, frame) for arg in args])
        if head is t.MUL:  # 0 times anything is 0, even if that has no value
            return (first := number(args[0], stack, frame)) and first * number(args[1], stack, frame)
        if head in self.definitions:
            if t.LIMIT in self.definitions[head].theorems[0].conclusion.symbols:
                return self.limit(self.definitions[head], tuple([self.value(arg, stack, frame) for arg in args]))
            return self._defined(term, stack, frame, number, self.numbers)
        if head is t.LIMIT:
            raise BeyondReachError
        if head is t.SUM or head is t.MAX:
            return self._sum_or_maximum(term, stack, frame)
        if head is t.IF:
            holds, certain = self.truth(args[0], stack, frame)
            if not certain:
                raise UntestableError
            return number(args[1 if holds else 2], stack, frame)
        if head is t.DIV or head is t.POWER:
            return (_quotient if head is t.DIV else _power)(*[number(arg, stack, frame) for arg in args])
        indices = tuple([int(number(arg, stack, frame)) for arg in args])
        if head in frame:
            local = frame[head]
            return local(*indices) if callable(local) else local
        return self.lookup(head, indices)

    def natural(self, term: Term, stack: Stack, frame: Bindings) -> int:
        return int(self.number(term, stack, frame))

    def function(self, term: Term, stack: Stack, frame: Bindings) -> Function:
        if (key := _dependence(term, stack, frame)) not in self.functions:
            body = term
            while body.head is None:
                body = body.args[0]
            self.functions[key] = cache(lambda *args: self.number(body, (*reversed(args), *stack), frame))
        return self.functions[key]

    def value(self, term: Term, stack: Stack, frame: Bindings) -> IntOrFraction | Function:
        return self.function(term, stack, frame) if term.head is None else self.number(term, stack, frame)

    def span(self, bound: Term | None, stack: Stack, frame: Bindings) -> range:
        """The naturals below a bound, or without one those below the horizon."""
        size = self.horizon if bound is None else self.natural(bound, stack, frame)
        self.spend(size)
        return range(size)

    def label(self, bound: Term | None, value: int, stack: Stack, frame: Bindings) -> str:
        """The name of a state or an action, if the bound shows that the value is one."""
        if bound is not None and bound.head is t.STATES:
            return self.model.states[value]
        if bound is not None and bound.head is t.ACTIONS:
            return self.model.actions[self.natural(bound.args[0], stack, frame)][value]
        return str(value)

    def _defined(
        self, term: Term, stack: Stack, frame: Bindings, evaluate: Callable[..., _Result], known: dict[object, _Result]
    ) -> _Result:
        """Evaluate the body of a defined symbol at the term's arguments."""
        head, given = term.head, tuple([self.value(arg, stack, frame) for arg in term.args])
        if (key := (head, given)) not in known:
            assert isinstance(head, Symbol)
            definition, values = self.definitions[head], dict(zip(head.style.parameters, given, strict=True))
            equation = definition.theorems[0]
            if (counter := definition.counter) and not callable(count := values[counter]) and count:
                self.spend(1)
                equation, values[counter] = definition.theorems[1], count - 1
            known[key] = evaluate(equation.conclusion.args[1], (), values)
        return known[key]

    def _sum_or_maximum(self, term: Term, stack: Stack, frame: Bindings) -> IntOrFraction:
        head, count, terms = term.head, self.natural(term.args[0], stack, frame), term.args[1]
        if (key := (head, count, _dependence(terms, stack, frame))) not in self.numbers:
            if head is t.MAX and not count:
                raise NoValueError("a maximum is over nothing")
            self.spend(count)
            places = self._support(terms, count, stack, frame) if head is t.SUM else range(count)
            each = [self.number(terms.args[0], (i, *stack), frame) for i in places]
            self.numbers[key] = sum(filter(None, each)) if head is t.SUM else max(each)
        return self.numbers[key]

    def _support(self, terms: Term, count: int, stack: Stack, frame: Bindings) -> Iterable[int]:
        """The indices at which a sum's terms may differ from 0. These are few, as most probabilities are 0."""
        if (found := _probability_in(terms)) is None:
            return range(count)
        position, others = found
        state, other = (self.natural(arg, (0, *stack), frame) for arg in others)
        try:
            rows = self.model.successors[state]
            places = rows[other] if position == 2 else [a for a in range(count) if other in rows[a]]
        except IndexError:
            raise NoValueError("there is no such state or action") from None
        return [place for place in places if place < count]


def _dependence(term: Term, stack: Stack, frame: Bindings) -> object:
    """All that a term's value depends on."""
    return term, tuple([stack[i] for i in sorted(term.loose)]), *[i for i in frame.items() if i[0] in term.symbols]


def _quotient(top: IntOrFraction, bottom: IntOrFraction) -> Fraction:
    if not bottom:
        raise NoValueError("a denominator is 0")
    return Fraction(top) / bottom


def _power(base: IntOrFraction, exponent: IntOrFraction) -> IntOrFraction:
    if exponent * (base.numerator.bit_length() + base.denominator.bit_length()) > MAX_BITS:
        raise ExhaustedError
    return Fraction(base) ** int(exponent)


@lru_cache(maxsize=1024)
def _probability_in(terms: Term) -> tuple[int, list[Term]] | None:
    """If a sum's terms have a factor P(s′ | s, a), and it runs over a or s′: which, and the other two arguments."""
    factors = [terms.args[0]]
    for factor in factors:
        if factor.head is t.MUL:
            factors += factor.args
        elif isinstance(factor.head, Symbol) and factor.head.name == "P" and not factor.head.variable:
            for position in (1, 2) if len(factor.args) == 3 and factor.head.style.places[0] == "S" else ():
                others = [arg for i, arg in enumerate(factor.args) if i != position]
                if factor.args[position] == Term(0) and not any(0 in arg.loose for arg in others):
                    return position, others
    return None
