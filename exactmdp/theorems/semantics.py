"""The exact value of a term on a concrete model.

A term is compiled once, to a function of a world and of the values of the term's variables. So a sum over thousands of
actions, or a search of hundreds of models, does not look at the same tree again and again.
"""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import NamedTuple, NoReturn, TypeVar

from flint import fmpq

from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.logic.checking.records import Fact, PlainModel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import bound_of

ModelNumber = int | fmpq  # a natural number is always an `int`
Function = Callable[..., ModelNumber]  # of numbers
Bindings = Mapping[Symbol, ModelNumber | Function]  # values of local variables
Stack = tuple[int, ...]  # values of bound variables, the innermost first
MAX_BITS = 1_000_000
_FEW = 3  # so many terms of a sum are added again sooner than it is looked up

_Result = TypeVar("_Result")
_Locals = tuple[Symbol, ...]
# Compiled code takes the world; the bound variables, followed by the local numbers; and the local functions.
_Numbers = tuple[ModelNumber, ...]
_Functions = tuple[Function, ...]
_Code = Callable[["World", _Numbers, _Functions], _Result]

COMPARISONS: dict[object, Callable[[ModelNumber, ModelNumber], bool]] = {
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


_TRUE, _FALSE = Truth(True), Truth(False)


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
        self.sums: dict[object, ModelNumber] = {}
        self.functions: dict[object, Function] = {}
        self.meaning, self.predicate = cache(self._meaning), cache(self._predicate)

    def lookup(self, symbol: Symbol, args: Stack) -> ModelNumber:
        """The value of a symbol that has no definition. The model gives those of S, A, γ, P and r."""
        model = self.model
        try:
            if symbol is t.STATES:
                return len(model.states)
            if symbol is t.ACTIONS:
                return len(model.actions[args[0]])
            if symbol.name == "P":
                return to_fmpq(model.successors[args[0]][args[1]].get(args[2], 0))
            return to_fmpq(model.discount if symbol.name == "γ" else model.rewards[args[0]][args[1]])
        except IndexError:
            raise NoValueError("there is no such state or action") from None

    def limit(self, definition: Fact, functions: Sequence[Function], *numbers: ModelNumber) -> ModelNumber:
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
        return self._run(_truth(formula, tuple(frame)), stack, frame)

    def number(self, term: Term, stack: Stack, frame: Bindings) -> ModelNumber:
        return self._run(_number(term, tuple(frame)), stack, frame)

    def function(self, term: Term, stack: Stack, frame: Bindings) -> Function:
        return self._run(_function(term, tuple(frame)), stack, frame)

    def span(self, bound: Term | None, stack: Stack, frame: Bindings) -> range:
        """The naturals below a bound, or without one those below the horizon."""
        size = self.horizon if bound is None else int(self.number(bound, stack, frame))
        self.spend(size)
        return range(size)

    def label(self, bound: Term | None, value: int, stack: Stack, frame: Bindings) -> str:
        """The name of a state or an action, if the bound shows that the value is one."""
        if bound is not None and bound.head is t.STATES:
            return self.model.states[value]
        if bound is not None and bound.head is t.ACTIONS:
            return self.model.actions[int(self.number(bound.args[0], stack, frame))][value]
        return str(value)

    def _run(self, code: _Code[_Result], stack: Stack, frame: Bindings) -> _Result:
        numbers: _Numbers = stack
        functions: _Functions = ()
        for value in frame.values():
            if callable(value):
                functions += (value,)
            else:
                numbers += (value,)
        return code(self, numbers, functions)

    def _meaning(self, symbol: Symbol, *functions: Function) -> Function:
        """What a symbol stands for, given those of its arguments that are functions: T and v give s ↦ (T v)(s)."""
        if (definition := self.definitions.get(symbol)) is None:
            return cache(lambda *args: self.lookup(symbol, args))
        if t.LIMIT in definition.theorems[0].conclusion.symbols:
            return cache(partial(self.limit, definition, functions))
        parameters = symbol.style.parameters
        first, *later = (_number(each.conclusion.args[1], parameters) for each in definition.theorems)
        if (counter := definition.counter) is None:
            return cache(lambda *args: first(self, args, functions))
        place = _place(counter, parameters)

        def recurring(*args: ModelNumber) -> ModelNumber:
            if not args[place]:
                return first(self, args, functions)
            self.spend(1)
            earlier = list(args)
            earlier[place] -= 1
            return later[0](self, tuple(earlier), functions)

        return cache(recurring)

    def _predicate(self, symbol: Symbol, *functions: Function) -> Callable[..., Truth]:
        body = _truth(self.definitions[symbol].formula.args[1], symbol.style.parameters)
        return cache(lambda *args: body(self, args, functions))


@lru_cache(maxsize=8192)
def _truth(formula: Term, names: _Locals) -> _Code[Truth]:
    head, args = formula.head, formula.args
    assert isinstance(head, Symbol)
    if head in COMPARISONS:
        compare, left, right = COMPARISONS[head], _number(args[0], names), _number(args[1], names)
        return lambda w, xs, fs: _TRUE if compare(left(w, xs, fs), right(w, xs, fs)) else _FALSE
    if head is t.ALL:
        return _for_all(formula, names)
    if head.binds:
        return _beyond_reach
    if head not in t.CONNECTIVES:
        numbers, functions = _arguments(args, names)
        return lambda w, xs, fs: w.predicate(head, *functions(w, xs, fs))(*numbers(w, xs, fs))
    if head is t.IMPLIES:
        return _truth(t.OR(t.NOT(args[0]), args[1]), names)
    p, q = _truth(args[0], names), _truth(args[-1], names)
    decisive = head is t.OR  # one true side settles an "or", and one false side an "and"

    def negation(w: World, xs: _Numbers, fs: _Functions) -> Truth:
        holds, certain = p(w, xs, fs)
        return (_FALSE if holds else _TRUE) if certain else Truth(not holds, False)

    def equivalence(w: World, xs: _Numbers, fs: _Functions) -> Truth:
        first, second = p(w, xs, fs), q(w, xs, fs)
        return Truth(first.holds == second.holds, first.certain and second.certain)

    def junction(w: World, xs: _Numbers, fs: _Functions) -> Truth:
        if (first := p(w, xs, fs)).holds == decisive:
            return first
        second = q(w, xs, fs)
        return second if first.certain or second.holds == decisive else first

    return negation if head is t.NOT else equivalence if head is t.IFF else junction


def _for_all(formula: Term, names: _Locals) -> _Code[Truth]:
    bound, body = bound_of(formula), formula.args[0].args[0]
    size = _number(t.shifted(bound, -1), names) if bound else None
    each = _truth(body.args[1] if bound else body, names)

    def for_all(w: World, xs: _Numbers, fs: _Functions) -> Truth:
        w.spend(count := int(size(w, xs, fs)) if size else w.horizon)
        holds, certain = True, size is not None
        for i in range(count):
            if (case := each(w, (i, *xs), fs)) == _FALSE:
                return case
            holds, certain = holds and case.holds, certain and case.certain
        return Truth(holds, certain)

    return for_all


@lru_cache(maxsize=8192)
def _number(term: Term, names: _Locals) -> _Code[ModelNumber]:
    head, args = term.head, term.args
    if isinstance(head, Fraction):
        constant = head.numerator if head.denominator == 1 else to_fmpq(head)
        return lambda w, xs, fs: constant
    if (variable := _number_place(term, names)) is not None:
        return lambda w, xs, fs: xs[variable]
    assert isinstance(head, Symbol)  # a function is not a number
    if head is t.LIMIT:
        return _beyond_reach
    if head is t.SUM or head is t.MAX:
        return _sum_or_maximum(term, names)
    if head in t.ARITHMETIC or head is t.POWER:
        return _arithmetic(term, names)
    numbers, functions = _arguments(args, names)
    if head in names:
        place = _place(head, names)
        return lambda w, xs, fs: fs[place](*numbers(w, xs, fs))
    if any(arg.head is None for arg in args):
        return lambda w, xs, fs: w.meaning(head, *functions(w, xs, fs))(*numbers(w, xs, fs))
    return lambda w, xs, fs: w.meaning(head)(*numbers(w, xs, fs))


def _arithmetic(term: Term, names: _Locals) -> _Code[ModelNumber]:
    head, y = term.head, _number(term.args[-1], names)
    if head is t.NEG:
        return lambda w, xs, fs: -y(w, xs, fs)
    if head is t.ABS:
        return lambda w, xs, fs: unsigned(y(w, xs, fs))
    x = _number(term.args[-2], names)
    if head is t.MUL:  # 0 times anything is 0, even if that has no value
        return lambda w, xs, fs: (first := x(w, xs, fs)) and first * y(w, xs, fs)
    if head is not t.IF:
        operation = _OPERATIONS[head]
        return lambda w, xs, fs: operation(x(w, xs, fs), y(w, xs, fs))
    condition = _truth(term.args[0], names)

    def choice(w: World, xs: _Numbers, fs: _Functions) -> ModelNumber:
        holds, certain = condition(w, xs, fs)
        if not certain:
            raise UntestableError
        return x(w, xs, fs) if holds else y(w, xs, fs)

    return choice


def _sum_or_maximum(term: Term, names: _Locals) -> _Code[ModelNumber]:
    size, each = _number(term.args[0], names), _number(term.args[1].args[0], names)
    is_sum, dependence = term.head is t.SUM, _dependence(term, names)
    support = _support(term.args[1], names) if is_sum else None

    def over_range(w: World, xs: _Numbers, fs: _Functions) -> ModelNumber:
        count = int(size(w, xs, fs))
        if not is_sum and not count:
            raise NoValueError("a maximum is over nothing")
        places = support(w, xs, fs) if support and count else range(count)
        if support and len(places) <= _FEW:
            w.spend(len(places))
            return sum([each(w, (i, *xs), fs) for i in places if i < count])
        if (value := w.sums.get(key := dependence(xs, fs))) is None:
            w.spend(count)
            terms = [each(w, (i, *xs), fs) for i in places if i < count]
            value = w.sums[key] = sum(filter(None, terms)) if is_sum else max(terms)
        return value

    return over_range


def _support(terms: Term, names: _Locals) -> _Code[Collection[int]] | None:
    """If a sum over a or s′ has a factor P(s′ | s, a): the indices at which that is not 0. These are few."""
    factors = [terms.args[0]]
    for factor in factors:
        if factor.head is t.MUL:
            factors += factor.args
        elif isinstance(factor.head, Symbol) and factor.head.name == "P" and not factor.head.variable:
            for position in (1, 2) if len(factor.args) == 3 and factor.head.style.places[0] == "S" else ():
                others = [arg for i, arg in enumerate(factor.args) if i != position]
                if factor.args[position] == Term(0) and not any(0 in arg.loose for arg in others):
                    state, other = (_number(t.shifted(arg, -1), names) for arg in others)
                    return partial(_possible, position, state, other)
    return None


def _possible(
    position: int, state: _Code[ModelNumber], other: _Code[ModelNumber], w: World, xs: _Numbers, fs: _Functions
) -> Collection[int]:
    s, known = int(state(w, xs, fs)), int(other(w, xs, fs))
    try:
        return w.model.successors[s][known] if position == 2 else w.model.actions_towards[s].get(known, ())
    except IndexError:
        raise NoValueError("there is no such state or action") from None


@lru_cache(maxsize=8192)
def _function(term: Term, names: _Locals) -> _Code[Function]:
    """Equal terms give the same function wherever their variables have the same values, and it remembers its values."""
    body = term
    while body.head is None:
        body = body.args[0]
    head = body.head
    if isinstance(head, Symbol) and head.variable and term == t.as_term(head):
        place = _place(head, names) if head in names else None
        return lambda w, xs, fs: w.meaning(head) if place is None else fs[place]
    value, dependence = _number(body, names), _dependence(term, names)

    def function(w: World, xs: _Numbers, fs: _Functions) -> Function:
        if (known := w.functions.get(key := dependence(xs, fs))) is None:
            known = w.functions[key] = cache(lambda *args: value(w, args[::-1] + xs, fs))
        return known

    return function


def _arguments(args: Sequence[Term], names: _Locals) -> tuple[_Code[Sequence[ModelNumber]], _Code[Sequence[Function]]]:
    """The arguments that are numbers, and those that are functions."""
    plain = [arg for arg in args if arg.head is not None]
    functions = _all_of([_function(arg, names) for arg in args if arg.head is None])
    places = [place for arg in plain if (place := _number_place(arg, names)) is not None]
    if len(places) < len(plain):
        return _all_of([_number(arg, names) for arg in plain]), functions
    picked = _picker(places)  # as for P(s′ | s, a), which is the usual case
    return (lambda w, xs, fs: picked(xs)), functions


def _all_of(codes: Sequence[_Code[_Result]]) -> _Code[Sequence[_Result]]:
    return lambda w, xs, fs: [code(w, xs, fs) for code in codes]


def _number_place(term: Term, names: _Locals) -> int | None:
    """Where a term's value is among the numbers, if it is just a variable."""
    if isinstance(term.head, Symbol) and term.head in names and not term.args:
        return _place(term.head, names)
    return term.head if isinstance(term.head, int) else None


def _place(name: Symbol, names: _Locals) -> int:
    """Where a local's value is among the numbers or the functions. It counts from the end, which stays put."""
    alike = [each for each in names if bool(each.parameters) == bool(name.parameters)]
    return alike.index(name) - len(alike)


def _picker(places: list[int]) -> Callable[[tuple[_Result, ...]], tuple[_Result, ...]]:
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))


def _dependence(term: Term, names: _Locals) -> Callable[[_Numbers, _Functions], object]:
    """All that a term's value depends on."""
    used = tuple(sorted(term.symbols.intersection(names), key=id))
    numbers = _picker([*sorted(term.loose), *(_place(name, names) for name in used if not name.parameters)])
    functions = _picker([_place(name, names) for name in used if name.parameters])
    return lambda xs, fs: (term, used, numbers(xs), functions(fs))


def _beyond_reach(*_: object) -> NoReturn:
    raise BeyondReachError


def unsigned(number: ModelNumber) -> ModelNumber:
    return -number if number < 0 else number


def _quotient(top: ModelNumber, bottom: ModelNumber) -> fmpq:
    if not bottom:
        raise NoValueError("a denominator is 0")
    return fmpq(top) / bottom


def _power(base: ModelNumber, exponent: ModelNumber) -> fmpq:
    if exponent * (base.numerator.bit_length() + base.denominator.bit_length()) > MAX_BITS:
        raise ExhaustedError
    return fmpq(base) ** int(exponent)


_OPERATIONS: dict[object, Callable[[ModelNumber, ModelNumber], ModelNumber]] = {
    t.ADD: operator.add, t.SUB: operator.sub, t.MONUS: lambda a, b: max(a - b, 0), t.DIV: _quotient, t.POWER: _power,
}  # fmt: skip
