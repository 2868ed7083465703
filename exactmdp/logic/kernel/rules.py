"""The kernel: the only code that can make a `Theorem`.

A theorem says that its conclusion holds wherever its hypotheses do, for every value of its free variables and of
the constants that have no definition. The axioms are the recursive definitions of Σ, max and powers, and the two that
make the numbers the reals: Cauchy sequences converge, and every number lies below some natural.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn, final
from weakref import ref

from exactmdp.logic.kernel import smt
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import ALL, BOOL, IMPLIES, KernelError, Style, Symbol, Term


class UndecidedError(KernelError):
    """The solver did not show that a formula follows; `answer` is its "sat" or "unknown"."""

    def __init__(self, answer: str) -> None:
        super().__init__(f"the solver answered {answer}")
        self.answer = answer


@final
class Theorem:
    """A handle on something proved. The kernel keeps the content, so a handle made elsewhere has none."""

    __slots__ = ("__weakref__",)

    def __new__(cls) -> "Theorem":
        raise KernelError("only a rule of the kernel can make a theorem")

    def __init_subclass__(cls) -> NoReturn:
        raise KernelError("only a rule of the kernel can make a theorem")

    @property
    def hypotheses(self) -> frozenset[Term]:
        return _content(self)[0]

    @property
    def conclusion(self) -> Term:
        return _content(self)[1]


# Not a WeakKeyDictionary: that cleans up in Python code, where a Ctrl-C would be lost.
_proved: dict[ref[Theorem], tuple[frozenset[Term], Term]] = {}


def _content(theorem: Theorem) -> tuple[frozenset[Term], Term]:
    if type(theorem) is not Theorem or ref(theorem) not in _proved:
        raise KernelError("this is not a theorem that the kernel made")
    return _proved[ref(theorem)]


def _formula(term: Term) -> Term:
    if type(term) is not Term or term.sort != BOOL or term.loose:
        raise KernelError("this is not a closed formula")
    return term


def _theorem(hypotheses: Iterable[Term], conclusion: Term) -> Theorem:
    theorem = object.__new__(Theorem)
    _proved[ref(theorem, _proved.pop)] = frozenset(hypotheses), _formula(conclusion)
    return theorem


def _body(universal: Term) -> Term:
    if _formula(universal).head is not ALL:
        raise KernelError('this rule needs a formula that begins with "for all"')
    return universal.args[0]


def assume(formula: Term) -> Theorem:
    """φ ⊢ φ."""
    return _theorem([_formula(formula)], formula)


def discharge(theorem: Theorem, formula: Term) -> Theorem:
    """From Γ, φ ⊢ ψ infer Γ ⊢ φ → ψ."""
    hypotheses, conclusion = _content(theorem)
    return _theorem(hypotheses - {formula}, IMPLIES(formula, conclusion))


def decide(goal: Term, premises: Sequence[Theorem] = ()) -> Theorem:
    """Infer the goal if the solver finds that it follows from the premises. "Unknown" is a failure."""
    contents = [_content(premise) for premise in premises]
    answer = smt.answer(smt.obligation([conclusion for _, conclusion in contents], _formula(goal)))
    if answer != "unsat":
        raise UndecidedError(answer)
    return _theorem((formula for hypotheses, _ in contents for formula in hypotheses), goal)


def instantiate(theorem: Theorem, values: Mapping[Symbol, Term]) -> Theorem:
    """Replace free variables by terms, in the hypotheses and the conclusion alike."""
    hypotheses, conclusion = _content(theorem)
    values = dict(values)
    return _theorem((t.substitute(formula, values) for formula in hypotheses), t.substitute(conclusion, values))


def specialise(universal: Term, value: Term) -> Theorem:
    """⊢ (for all x: φ(x)) → φ(value)."""
    return _theorem((), IMPLIES(universal, t.instance(_formula(universal), value)))


def generalise(theorem: Theorem, name: Symbol) -> Theorem:
    """From Γ ⊢ φ(x) infer Γ ⊢ for all x: φ(x), if Γ does not mention x."""
    hypotheses, conclusion = _content(theorem)
    if any(name in formula.symbols for formula in hypotheses):
        raise KernelError(f"{name.name} is not arbitrary: a hypothesis mentions it")
    return _theorem(hypotheses, t.for_every(name, conclusion))


def hardest_case(universal: Term, name: Symbol) -> Term:
    """The formula φ(w) → for all x: φ(x). Some w satisfies it: a counterexample if there is one, else any."""
    if name.sort != t.variable_for(_formula(universal), "").sort:  # the counterexample may be no natural
        raise KernelError(f"{name.name} is not of the kind that this runs over")
    return IMPLIES(t.instance(universal, t.as_term(name)), universal)


def forget_witness(theorem: Theorem, universal: Term, name: Symbol) -> Theorem:
    """Drop the hypothesis `hardest_case(universal, name)`, if nothing else mentions that variable."""
    hypotheses, conclusion = _content(theorem)
    rest = hypotheses - {hardest_case(universal, name)}
    if not name.variable or any(name in formula.symbols for formula in (*rest, conclusion, universal)):
        raise KernelError(f"{name.name} is not a fresh variable")
    return _theorem(rest, conclusion)


def induction(universal: Term, base: Theorem, step: Theorem) -> Theorem:
    """From φ(0) and for all k: φ(k) → φ(k + 1), infer for all k: φ(k)."""
    claim, k = _body(universal), t.variable("k")
    wanted = ALL(t.abstract(IMPLIES(t.apply(claim, k()), t.apply(claim, t.ADD(k(), t.ONE))), k))
    if _content(base)[1] != t.apply(claim, t.ZERO) or _content(step)[1] != wanted:
        raise KernelError("these are not the base and the step of this induction")
    return _theorem(_content(base)[0] | _content(step)[0], universal)


def define(name: str, parameters: Sequence[Symbol], body: Term, style: Style) -> tuple[Symbol, Theorem]:
    """Make a new constant that abbreviates `body`, and the theorem that says so. It cannot occur in its own body."""
    parameters = tuple(parameters)
    _require_parameters(name, parameters, body)
    symbol = Symbol(name, body.sort, tuple(parameter.sort for parameter in parameters), style=style)
    same = t.IFF if body.sort == BOOL else t.EQ
    return symbol, _theorem((), same(symbol(*map(t.as_term, parameters)), body))


def define_by_recursion(
    name: str, parameters: Sequence[Symbol], counter: Symbol, first: Term, previous: Symbol, later: Term, style: Style
) -> tuple[Symbol, tuple[Theorem, Theorem]]:
    """Make a new constant that is `first` where the parameter `counter` is 0, and `later` where it is one more.

    In `later`, the variable `previous` stands for the constant at `counter`, as a function of its other naturals.
    """
    parameters = tuple(parameters)
    points = [each for each in parameters if each.sort == t.NAT and each is not counter]
    _require_parameters(name, [each for each in parameters if each is not counter], first)
    _require_parameters(name, [*parameters, previous], later)
    if counter not in parameters or counter.sort != t.NAT or previous.sort != t.Sort("real", len(points)):
        raise KernelError(f"{name} must count with one of its natural parameters")
    symbol = Symbol(name, t.REAL, tuple(parameter.sort for parameter in parameters), style=style)

    def at(count: Term) -> Term:
        return symbol(*(count if each is counter else t.as_term(each) for each in parameters))

    earlier = at(counter())
    for point in reversed(points):
        earlier = t.abstract(earlier, point)
    # The other parameters are variables of the theorem, and `earlier` keeps them as they are.
    step = t.EQ(at(t.ADD(counter(), t.ONE)), t.substitute(later, {previous: earlier}))
    return symbol, (_theorem((), t.EQ(at(t.ZERO), first)), _theorem((), step))


def _require_parameters(name: str, parameters: Sequence[Symbol], body: Term) -> None:
    if len(set(parameters)) < len(parameters) or not all(parameter.variable for parameter in parameters):
        raise KernelError(f"the parameters of {name} must be distinct variables")
    if not body.variables <= set(parameters):
        raise KernelError(f"the definition of {name} mentions a variable that is not a parameter")


def _settles(sequence: Symbol, near: Term | None) -> Term:
    """For all ε > 0, for some n, for all k ≥ n, the k-th member is within ε of `near`, or else of the n-th."""
    epsilon, n, k = t.variable("ε", t.REAL), t.variable("n"), t.variable("k")
    close = t.LT(t.ABS(t.SUB(sequence(k()), near or sequence(n()))), epsilon())
    eventually = t.NOT(t.for_every(n, t.NOT(t.for_every(k, IMPLIES(t.GE(k(), n()), close)))))
    return t.for_every(epsilon, IMPLIES(t.GT(epsilon(), t.ZERO), eventually))


_x, _y = t.variable("x", t.REAL, 1), t.variable("y", t.REAL)
TENDS, CONVERGENCE = define("→", (_x, _y), _settles(_x, _y()), Style(("below", "R"), (("N",), ()), parameters=(_x, _y)))


def _axioms() -> dict[str, tuple[Theorem, ...]]:
    f, x, n, i = t.variable("f", t.REAL, 1), t.variable("x", t.REAL)(), t.variable("n")(), t.variable("i")
    terms, after = t.abstract(f(i()), i), t.ADD(n, t.ONE)
    larger = t.IF(t.GE(t.MAX(n, terms), f(n)), t.MAX(n, terms), f(n))
    equations = {
        "sum": (t.EQ(t.SUM(t.ZERO, terms), t.ZERO), t.EQ(t.SUM(after, terms), t.ADD(t.SUM(n, terms), f(n)))),
        # Nothing is known of a maximum over no terms.
        "max": (t.EQ(t.MAX(t.ONE, terms), f(t.ZERO)), IMPLIES(t.GE(n, t.ONE), t.EQ(t.MAX(after, terms), larger))),
        "power": (t.EQ(t.POWER(x, t.ZERO), t.ONE), t.EQ(t.POWER(x, after), t.MUL(x, t.POWER(x, n)))),
        "completeness": (IMPLIES(_settles(_x, None), TENDS(t.as_term(_x), t.LIMIT(t.as_term(_x)))),),
        "archimedean": (t.NOT(t.for_every(i, t.NOT(t.GT(i(), x)))),),
    }
    return {name: tuple(_theorem((), formula) for formula in formulas) for name, formulas in equations.items()}


AXIOMS = _axioms()
