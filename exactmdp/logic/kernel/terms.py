"""Terms: the one tree that the solver checks, the printer shows and a model gives a value.

A bound variable is a natural number, held as its distance from its binder. So terms that differ only in the names
of bound variables are equal, and substitution cannot capture. Symbols are equal only to themselves, whatever their
names. A term that is not well sorted cannot be built.

A "for all" over the reals, or over functions, binds a placeholder instead: the first one for that kind of variable
that no quantifier inside binds. Outside its quantifier a placeholder is loose, like a bound variable.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import NamedTuple

from exactmdp.errors import ExactMDPError


class KernelError(ExactMDPError):
    """A term is not well formed, or a rule of inference does not apply."""


class Sort(NamedTuple):
    """A truth value, real or natural number; or, with an `arity`, a function from so many naturals to one."""

    result: str
    arity: int = 0

    def admits(self, other: "Sort") -> bool:
        """Whether a term of the other sort can stand where this one is wanted: every natural is a real."""
        return self.arity == other.arity and (
            self.result == other.result or (self.result, other.result) == ("real", "natural")
        )


BOOL, REAL, NAT = Sort("truth value"), Sort("real"), Sort("natural")


@dataclass(frozen=True)
class Style:
    """How a symbol is written. It plays no part in inference.

    `places` has an entry for each argument: "S" or "A" for a state or action in brackets, "N" for an index below,
    "power" for one above, "R" for a number in brackets, and "below", "above", "operand", "subject" or "object" for a
    function, whose own places stand in `shapes`.
    `conditional` writes the last argument first, as in P(s′ | s, a). `within` is the range of a
    variable that stands for a state or an action. A defined symbol has a meaning only where its `parameters` lie in
    their `ranges`, such as s ∈ S, and what is `provided` holds.
    """

    places: tuple[str, ...] = ()
    shapes: tuple[tuple[str, ...], ...] = ()
    conditional: bool = False
    within: str = "N"
    article: str = ""
    parameters: tuple["Symbol", ...] = ()
    ranges: tuple["Term", ...] = ()
    provided: tuple["Term", ...] = ()


@dataclass(frozen=True, eq=False)
class Symbol:
    """A variable, which rules may replace or generalise over, or a constant, which they may not."""

    name: str
    result: Sort
    parameters: tuple[Sort, ...] = ()
    variable: bool = False
    style: Style = field(default=Style(), repr=False)
    placeholder: bool = False
    binds: "Symbol | None" = None  # the placeholder of a quantifier

    def __post_init__(self) -> None:
        if self.result not in (BOOL, REAL, NAT) or (self.variable and any(p != NAT for p in self.parameters)):
            raise KernelError(f"{self.name} must have a plain value and, if it is a variable, natural arguments")
        if self.placeholder and (self.variable or any(p != NAT for p in self.parameters)):
            raise KernelError("a placeholder is no variable, and has natural arguments")
        if self.binds and (
            self.variable or not self.binds.placeholder or (self.result, *self.parameters) != (BOOL, BOOL)
        ):
            raise KernelError("a quantifier binds a placeholder in a formula")

    @property
    def sort(self) -> Sort:
        return Sort(self.result.result, len(self.parameters))

    def __call__(self, *args: "Term") -> "Term":
        return Term(self, args)


_NO_VARIABLES, _NO_SYMBOLS = frozenset[int](), frozenset[Symbol]()
# Most terms are asked for many times, and are built once. A term keeps its arguments alive, so their ids stay theirs.
_built: dict[object, "Term"] = {}
_MAX_BUILT = 10_000


class Term:
    """A symbol applied to all its arguments, a number, a bound variable, or a function of one natural.

    `head` is the symbol, the `Fraction`, the distance to the binder, or None for a function, whose body is the only
    argument. `hint` is the name to print for a function's variable; it is empty where the variable is left unwritten.
    """

    __slots__ = ("_hash", "args", "depth", "head", "hint", "loose", "sort", "symbols")
    head: Symbol | Fraction | int | None
    args: tuple["Term", ...]
    hint: str
    sort: Sort
    loose: frozenset[int]  # the bound variables whose binders lie outside this term; a placeholder is −id
    symbols: frozenset[Symbol]
    depth: int
    _hash: int

    def __new__(cls, head: Symbol | Fraction | int | None, args: tuple["Term", ...] = (), hint: str = "") -> "Term":
        if type(args) is not tuple:
            raise KernelError("the arguments of a term must be terms")
        key = (type(head), head, hint, *map(id, args))
        if (known := _built.get(key)) is not None:
            return known
        loose, symbols, depth = _NO_VARIABLES, _NO_SYMBOLS, 0
        for arg in args:
            if type(arg) is not Term:
                raise KernelError("the arguments of a term must be terms")
            if arg.loose:
                loose = loose | arg.loose if loose else arg.loose
            symbols = symbols | arg.symbols if symbols else arg.symbols
            if arg.depth > depth:
                depth = arg.depth
        if type(head) is Symbol:
            sort, symbols = _sort_of_application(head, args), symbols if head in symbols else symbols | {head}
            if head.placeholder:
                loose |= {-id(head)}
            elif head.binds:
                loose -= {-id(head.binds)}
        elif head is None and len(args) == 1:
            sort = Sort(args[0].sort.result, args[0].sort.arity + 1)
            loose = frozenset(i - 1 if i > 0 else i for i in loose if i)
        elif type(head) is Fraction and not args:
            sort = NAT if head.denominator == 1 and head >= 0 else REAL
        elif type(head) is int and head >= 0 and not args:
            sort, loose = NAT, frozenset({head})
        else:
            raise KernelError("this is not a term")
        self, put = object.__new__(cls), object.__setattr__
        put(self, "head", head)
        put(self, "args", args)
        put(self, "hint", hint)
        put(self, "sort", sort)
        put(self, "loose", loose)
        put(self, "symbols", symbols)
        put(self, "depth", 1 + depth)
        put(self, "_hash", hash((type(head), head, args)))
        if len(_built) >= _MAX_BUILT:
            _built.clear()
        _built[key] = self
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("terms are immutable")

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is Term
            and self._hash == other._hash
            and type(self.head) is type(other.head)  # the number 0 is not the bound variable 0
            and self.head == other.head
            and self.args == other.args
        )

    def __repr__(self) -> str:
        if type(self.head) is int:
            return f"#{self.head}"
        name = self.head.name if isinstance(self.head, Symbol) else "λ" if self.head is None else str(self.head)
        return f"{name}({', '.join(map(repr, self.args))})" if self.args else name

    @property
    def variables(self) -> frozenset[Symbol]:
        """The free variables."""
        return frozenset(symbol for symbol in self.symbols if symbol.variable)

    def subterms(self) -> Iterator["Term"]:
        """This term and every term inside it, outermost first."""
        yield self
        for arg in self.args:
            yield from arg.subterms()


def _sort_of_application(head: Symbol, args: tuple[Term, ...]) -> Sort:
    if len(args) != len(head.parameters):
        raise KernelError(f"{head.name} cannot take these arguments")
    for wanted, arg in zip(head.parameters, args, strict=True):
        if wanted is not arg.sort and not wanted.admits(arg.sort):
            raise KernelError(f"{head.name} cannot take these arguments")
    if (head is ADD or head is MUL or head is IF) and args[-2].sort == args[-1].sort == NAT:
        return NAT
    return head.result


ADD, SUB, MUL, DIV = (Symbol(name, REAL, (REAL, REAL)) for name in "+−·/")
NEG, ABS = Symbol("negative", REAL, (REAL,)), Symbol("abs", REAL, (REAL,))
MONUS = Symbol("∸", NAT, (NAT, NAT))  # subtraction of indices, which stops at 0
POWER = Symbol("power", REAL, (REAL, NAT))
IF = Symbol("if", REAL, (BOOL, REAL, REAL))
EQ, NE, LE, LT, GE, GT = (Symbol(name, BOOL, (REAL, REAL)) for name in "=≠≤<≥>")
NOT = Symbol("not", BOOL, (BOOL,))
AND, OR, IMPLIES, IFF = (Symbol(name, BOOL, (BOOL, BOOL)) for name in ("and", "or", "implies", "iff"))
SUM, MAX = (Symbol(name, REAL, (NAT, Sort("real", 1))) for name in ("Σ", "max"))  # over the naturals below a bound
LIMIT = Symbol("lim", REAL, (Sort("real", 1),))  # nothing is known of it unless the sequence converges
ALL = Symbol("∀", BOOL, (Sort("truth value", 1),))

ARITHMETIC = frozenset({ADD, SUB, MUL, DIV, NEG, ABS, MONUS, IF})
RELATIONS = frozenset({EQ, NE, LE, LT, GE, GT})
CONNECTIVES = frozenset({NOT, AND, OR, IMPLIES, IFF})

# States are the naturals below STATES, and the actions of s are those below ACTIONS(s). Nothing is assumed of either.
STATES = Symbol("S", NAT)
ACTIONS = Symbol("A", NAT, (NAT,))


def number(value: int | Fraction) -> Term:
    return Term(Fraction(value))


ZERO, ONE = number(0), number(1)
FALSE = LT(ZERO, ZERO)


def variable(name: str, result: Sort = NAT, arity: int = 0, style: Style | None = None) -> Symbol:
    """Make a variable that differs from every other."""
    return Symbol(name, result, (NAT,) * arity, True, style or Style(("N",) * arity))


def conjunction(formulas: list[Term]) -> Term:
    return reduce(AND, formulas)


def conjuncts(formula: Term) -> list[Term]:
    return [part for arg in formula.args for part in conjuncts(arg)] if formula.head is AND else [formula]


def shifted(term: Term, by: int, start: int = 0) -> Term:
    """Move a term under `by` more binders."""
    if not by or not term.loose or max(term.loose) < start:
        return term
    if type(term.head) is int:
        return Term(term.head + by)
    return Term(term.head, tuple([shifted(arg, by, start + (term.head is None)) for arg in term.args]), term.hint)


def apply(function: Term, *args: Term) -> Term:
    """Put arguments for a function's variables."""
    for arg in args:
        if function.head is not None or arg.sort != NAT:
            raise KernelError("only a function can be applied, and only to a natural number")
        function = _put(function.args[0], arg, 0)
    return function


def _put(term: Term, value: Term, depth: int) -> Term:
    """Put a value for the variable whose binder, `depth` binders out, is being taken away."""
    if not term.loose or max(term.loose) < depth:
        return term
    if type(head := term.head) is int:
        return shifted(value, depth) if head == depth else Term(head - 1)
    return Term(head, tuple([_put(arg, value, depth + (head is None)) for arg in term.args]), term.hint)


def abstract(body: Term, name: Symbol) -> Term:
    """Make the function that takes the variable `name` to `body`."""
    if not name.variable or name.sort != NAT:
        raise KernelError(f"{name.name} is not a variable for a natural number")
    return Term(None, (_bind(shifted(body, 1), name, 0),), name.name)


def _bind(term: Term, name: Symbol, depth: int) -> Term:
    if name not in term.symbols:
        return term
    if (head := term.head) is name:
        return Term(depth)
    return Term(head, tuple([_bind(arg, name, depth + (head is None)) for arg in term.args]), term.hint)


def as_term(name: Symbol) -> Term:
    """A variable as a term: itself, or the function that it stands for."""
    term = name(*(Term(i) for i in reversed(range(len(name.parameters)))))
    for _ in name.parameters:
        term = Term(None, (term,))
    return term


def substitute(term: Term, values: Mapping[Symbol, Term]) -> Term:
    """Replace variables, all at once, by closed terms of their sorts."""
    for name, value in values.items():
        # A quantifier inside a function could capture a placeholder in the function's argument.
        quantified = any(symbol.binds for symbol in value.symbols)
        if not name.variable or value.loose or quantified or not name.sort.admits(value.sort):
            raise KernelError(f"{name.name} cannot be replaced by this term")
    return _replace(term, values)


def _replace(term: Term, values: Mapping[Symbol, Term]) -> Term:
    """Put terms for variables, or for a placeholder where no quantifier binds it."""
    head = term.head
    if term.symbols.isdisjoint(values) or (type(head) is Symbol and head.binds in values):
        return term
    args = tuple([_replace(arg, values) for arg in term.args])
    return apply(values[head], *args) if type(head) is Symbol and head in values else Term(head, args, term.hint)


_quantifiers: dict[object, Symbol] = {}


def for_every(name: Symbol, body: Term) -> Term:
    """Make the formula that says that `body` holds for every value of the variable `name`."""
    if name.sort == NAT:
        return ALL(abstract(body, name))
    if not name.variable or name.result == BOOL or body.loose:
        raise KernelError(f"{name.name} is not a variable for a number or a function in a closed formula")
    taken = {symbol.binds for symbol in body.symbols}  # an inner quantifier would capture its own placeholder
    quantifier = next(each for serial in count() if (each := _quantifier(name, serial)).binds not in taken)

    def bind(part: Term) -> Term:
        if name not in part.symbols:
            return part
        return Term(quantifier.binds if part.head is name else part.head, tuple(map(bind, part.args)), part.hint)

    return Term(quantifier, (bind(body),), name.name)


def _quantifier(name: Symbol, serial: int) -> Symbol:
    """One of the quantifiers for variables of this kind. It is the same symbol every time."""
    bound = Symbol("bound", name.result, name.parameters, style=name.style, placeholder=True)
    return _quantifiers.setdefault((name.sort, name.style, serial), Symbol("∀", BOOL, (BOOL,), binds=bound))


def placeholder_of(formula: Term) -> Symbol | None:
    """What a formula binds, if it begins with a "for all" over the reals or over functions."""
    return formula.head.binds if isinstance(formula.head, Symbol) else None


def is_universal(formula: Term) -> bool:
    return formula.head is ALL or placeholder_of(formula) is not None


def variable_for(universal: Term, name: str) -> Symbol:
    """Make a variable of the kind that a "for all" runs over."""
    bound = placeholder_of(universal)
    return variable(name, bound.result, len(bound.parameters), bound.style) if bound else variable(name)


def instance(universal: Term, value: Term) -> Term:
    """What a "for all" says of one closed value."""
    if not is_universal(universal):
        raise KernelError('this needs a formula that begins with "for all"')
    bound = placeholder_of(universal)
    if value.loose or (bound and any(symbol.binds for symbol in value.symbols)):
        raise KernelError("this cannot be the value of a variable")
    if bound is None:
        return apply(universal.args[0], value)
    if not bound.sort.admits(value.sort):
        raise KernelError("this value is not of the variable's kind")
    return _replace(universal.args[0], {bound: value})
