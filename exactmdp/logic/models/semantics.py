"""The exact value of a term on a concrete model."""

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from exactmdp.logic.checking.records import Fact, PlainModel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term

IntOrFraction = int | Fraction
Function = Callable[..., IntOrFraction]  # of one or more naturals
Bindings = Mapping[Symbol, IntOrFraction | Function]  # values of local variables
Stack = tuple[int, ...]  # values of bound variables, the innermost first
MAX_BITS = 1_000_000

OPERATIONS: dict[object, Callable[..., Any]] = {
    t.ADD: operator.add, t.SUB: operator.sub, t.NEG: operator.neg, t.ABS: abs, t.MONUS: lambda a, b: max(a - b, 0),
    t.EQ: operator.eq, t.NE: operator.ne, t.LE: operator.le, t.LT: operator.lt, t.GE: operator.ge, t.GT: operator.gt,
}  # fmt: skip


class NoValueError(Exception):
    """A term has no value on this model."""


class UntestableError(NoValueError):
    """A value depends on all the natural numbers, and only finitely many can be tried."""

    def __init__(self) -> None:
        super().__init__("it rests on something about every k ∈ ℕ, which no finite check can confirm")


class Truth(NamedTuple):
    """Whether a formula holds. It is not `certain` if it depends on a "for all k ∈ ℕ" that held as far as was tried."""

    holds: bool
    certain: bool = True


class ExhaustedError(Exception):
    """Evaluation has used up its `fuel`, the number of steps that it was allowed."""


class World:
    """A model, with `lookup` for the variables.

    A "for all k ∈ ℕ" is tried below `horizon` only, and `cut` records that `value` has given a truth value that is
    therefore uncertain. Numbers are always exact: one that would depend on an uncertain truth value is refused.
    """

    def __init__(self, structure: PlainModel, definitions: Iterable[Fact], horizon: int, fuel: int) -> None:
        self.structure, self.horizon, self.fuel, self.cut = structure, horizon, fuel, False
        self.definitions: dict[object, tuple[list[Symbol], Term]] = {}
        for definition in definitions:
            left, body = definition.formula.args
            self.definitions[definition.defines] = [name for arg in left.args for name in arg.variables], body
        self.memory: dict[object, Any] = {}

    def lookup(self, symbol: Symbol, args: Stack) -> IntOrFraction:
        """The value of a symbol that has no definition. The model gives those of S, A, γ, P and r."""
        model = self.structure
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

    def spend(self, work: int) -> None:
        self.fuel -= work
        if self.fuel < 0:
            raise ExhaustedError

    def value(self, term: Term, stack: Stack = (), frame: Bindings | None = None) -> Any:
        if term.sort != t.BOOL:
            return self._value(term, stack, frame or {})
        holds, certain = self.truth(term, stack, frame or {})
        self.cut |= not certain
        return holds

    def truth(self, formula: Term, stack: Stack, frame: Bindings) -> Truth:
        head, args = formula.head, formula.args
        if head in t.RELATIONS:
            return Truth(OPERATIONS[head](self._value(args[0], stack, frame), self._value(args[1], stack, frame)))
        if head is t.ALL:
            holds, certain = True, bound_of(formula) is not None
            for i in self.span(formula, stack, frame):
                case = self.truth(args[0].args[0], (i, *stack), frame)
                if case.certain and not case.holds:
                    return case
                holds, certain = holds and case.holds, certain and case.certain
            return Truth(holds, certain)
        if head not in t.CONNECTIVES:
            truth: Truth = self._value(formula, stack, frame)  # a defined property
            return truth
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

    def _value(self, term: Term, stack: Stack, frame: Bindings) -> Any:
        head, args, value = term.head, term.args, self._value
        if not isinstance(head, Symbol):
            if isinstance(head, int):
                return stack[head]
            if head is None:
                return self._function(term, stack, frame)
            return head.numerator if head.denominator == 1 else head
        if head in OPERATIONS:
            return OPERATIONS[head](*[value(arg, stack, frame) for arg in args])
        if head is t.MUL:
            return (first := value(args[0], stack, frame)) and first * value(args[1], stack, frame)
        if head in _SPECIAL:
            return self._special(term, stack, frame)
        given = tuple([value(arg, stack, frame) for arg in args])
        if head in frame:
            local = frame[head]
            return local(*given) if callable(local) else local
        if head not in self.definitions:
            return self.lookup(head, given)
        if (key := (head, given)) not in self.memory:
            parameters, body = self.definitions[head]
            evaluate = self.truth if head.result == t.BOOL else value
            self.memory[key] = evaluate(body, (), dict(zip(parameters, given, strict=True)))
        return self.memory[key]

    def _special(self, term: Term, stack: Stack, frame: Bindings) -> Any:
        head, args = term.head, term.args
        if head is t.IF:
            holds, certain = self.truth(args[0], stack, frame)
            if not certain:
                raise UntestableError
            return self._value(args[1 if holds else 2], stack, frame)
        first = self._value(args[0], stack, frame)
        if head in (t.SUM, t.MAX):
            if (key := (head, first, self._key(args[1], stack, frame))) not in self.memory:
                if head is t.MAX and not first:
                    raise NoValueError("a maximum is over nothing")
                self.spend(first)
                places = self._support(args[1], first, stack, frame) if head is t.SUM else range(first)
                each = [self._value(args[1].args[0], (i, *stack), frame) for i in places]
                self.memory[key] = sum(filter(None, each)) if head is t.SUM else max(each)
            return self.memory[key]
        second = self._value(args[1], stack, frame)
        if head is t.DIV:
            if not second:
                raise NoValueError("a denominator is 0")
            return Fraction(first) / second
        if second * (first.numerator.bit_length() + first.denominator.bit_length()) > MAX_BITS:
            raise ExhaustedError
        return first**second

    def _support(self, terms: Term, count: int, stack: Stack, frame: Bindings) -> Iterable[int]:
        """The indices at which a sum's terms may differ from 0. These are few, as most probabilities are 0."""
        if (found := _probability_in(terms)) is None:
            return range(count)
        position, others = found
        state, other = (self._value(arg, (0, *stack), frame) for arg in others)
        try:
            rows = self.structure.successors[state]
            places = rows[other] if position == 2 else [a for a in range(count) if other in rows[a]]
        except IndexError:
            raise NoValueError("there is no such state or action") from None
        return [place for place in places if place < count]

    def span(self, universal: Term, stack: Stack, frame: Bindings) -> range:
        """The values over which a "for all" is tried."""
        bound = bound_of(universal)
        size: int = self.horizon if bound is None else self._value(bound, (0, *stack), frame)
        self.spend(size)
        return range(size)

    def _key(self, term: Term, stack: Stack, frame: Bindings) -> object:
        """All that a term's value depends on, so that it is computed once."""
        return term, tuple([stack[i] for i in sorted(term.loose)]), *[i for i in frame.items() if i[0] in term.symbols]

    def _function(self, term: Term, stack: Stack, frame: Bindings) -> Function:
        if (key := self._key(term, stack, frame)) not in self.memory:
            body, known = term, dict[Stack, IntOrFraction]()
            while body.head is None:
                body = body.args[0]

            def function(*args: int) -> IntOrFraction:
                if args not in known:
                    known[args] = self._value(body, (*reversed(args), *stack), frame)
                return known[args]

            self.memory[key] = function
        found: Function = self.memory[key]
        return found


_SPECIAL = frozenset({t.IF, t.SUM, t.MAX, t.DIV, t.POWER})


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


def bound_of(universal: Term) -> Term | None:
    """The n of "for all i < n", as a term under that binder."""
    body = universal.args[0].args[0]
    if body.head is t.IMPLIES and body.args[0].head is t.LT:
        below, bound = body.args[0].args
        if type(below.head) is int and below.head == 0 and 0 not in bound.loose and bound.sort == t.NAT:
            return bound
    return None
