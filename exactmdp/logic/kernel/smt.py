"""Ask a solver whether a formula follows from others, by arithmetic and propositional logic alone.

The question has no quantifiers. A sum, a maximum, a "for all" or a defined operator is, to the solver, an unknown
function of the closed parts inside it. That forgets what these terms mean, so what the solver proves holds whatever
they mean.
"""

import threading
from collections.abc import Iterable
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from exactmdp import interrupts
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import BOOL, NAT, REAL, Sort, Term

if TYPE_CHECKING:
    import z3

# The solver counts its own work, so a verdict does not depend on the machine. The clock is only a last resort.
WORK_LIMIT = 150_000
TIME_LIMIT_MS = 10_000
_LINEAR_SHARE = 10  # the linear solver gets this part of the work, so a new solver would settle whatever it settles
_NEVER = 2**32 - 1  # the largest value of a setting
_of_thread = threading.local()  # a solver must not be shared between threads

_SORTS = {BOOL: "Bool", REAL: "Real", NAT: "Int"}
_LOGIC = {t.NOT: "not", t.AND: "and", t.OR: "or", t.IMPLIES: "=>", t.IFF: "="}
_ORDER = {t.EQ: "=", t.NE: "distinct", t.LE: "<=", t.LT: "<", t.GE: ">=", t.GT: ">"}
_RING = {t.ADD: "+", t.SUB: "-", t.MUL: "*", t.NEG: "-"}


class Encoder:
    """Writes SMT-LIB. Every name in it is made up here, so none comes from a proof file."""

    def __init__(self, naming: bool) -> None:
        self.naming = naming
        self.lines: list[str] = []
        self.functions: dict[object, str] = {}
        self.known: dict[Term, str] = {}

    def write(self, term: Term, sort: Sort) -> str:
        if type(term.head) is Fraction:
            top, bottom = term.head.as_integer_ratio()
            text = f"(/ {abs(top)}.0 {bottom}.0)" if bottom > 1 else f"{abs(top)}{'.0' if sort == REAL else ''}"
            return f"(- {text})" if top < 0 else text
        if (written := self.known.get(term)) is None:
            text = self._compound(term)
            written = self.known[term] = self._named(text, term.sort) if self.naming else text
        return written if term.sort == sort else f"(to_real {written})"

    def _compound(self, term: Term) -> str:
        head, args = term.head, term.args
        assert isinstance(head, t.Symbol)  # the kernel passes closed formulas only

        def each(sort: Sort, parts: Iterable[Term] = args) -> str:
            return " ".join([self.write(part, sort) for part in parts])

        if head in _LOGIC:
            return f"({_LOGIC[head]} {each(BOOL)})"
        if head in _ORDER:
            return f"({_ORDER[head]} {each(NAT if args[0].sort == args[1].sort == NAT else REAL)})"
        if head in _RING:
            return f"({_RING[head]} {each(term.sort)})"
        if head is t.IF:
            return f"(ite {self.write(args[0], BOOL)} {each(term.sort, args[1:])})"
        if head is t.MONUS:
            return self._named(f"(ite (>= {each(NAT)}) (- {each(NAT)}) 0)", NAT)
        if head is t.ABS:
            return self._named(f"(ite (>= {each(REAL)} 0.0) {each(REAL)} (- {each(REAL)}))", REAL)
        if head is t.DIV:
            # Nothing is known of the inverse of 0.
            divisor = self.write(args[1], REAL)
            inverse = self._unknown(t.DIV, [(divisor, REAL)], REAL)
            self.lines.append(f"(assert (or (= {divisor} 0.0) (= (* {divisor} {inverse}) 1.0)))")
            return f"(* {self.write(args[0], REAL)} {inverse})"
        if not head.binds and all(parameter.arity == 0 for parameter in head.parameters):
            written = [(self.write(arg, sort), sort) for arg, sort in zip(args, head.parameters, strict=True)]
            text = self._unknown(head, written, term.sort)
            exponent = args[1].head if head is t.POWER and t.POWER not in args[0].symbols else None
            if isinstance(exponent, Fraction) and exponent <= 8:  # a small power is also a product
                self.lines.append(f"(assert (= {text} (* 1.0 1.0 {each(REAL, [args[0]] * int(exponent))})))")
            return text
        outline, parts = _opaque(term)
        return self._unknown(outline, [(self.write(part, sort), sort) for part, sort in parts], term.sort)

    def _named(self, text: str, sort: Sort) -> str:
        """Name a term that repeats its parts, so that nesting does not multiply the text."""
        name = f"d{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {_SORTS[sort]} {text})")
        return name

    def _unknown(self, key: object, args: list[tuple[str, Sort]], result: Sort) -> str:
        if key not in self.functions:
            self.functions[key] = f"f{len(self.functions)}"
            sorts = " ".join(_SORTS[sort] for _, sort in args)
            self.lines.append(f"(declare-fun {self.functions[key]} ({sorts}) {_SORTS[result]})")
        text = f"({self.functions[key]} {' '.join([arg for arg, _ in args])})" if args else self.functions[key]
        if result == NAT:
            self.lines.append(f"(assert (>= {text} 0))")
        return text


@lru_cache(maxsize=4096)
def _opaque(term: Term) -> tuple[object, list[tuple[Term, Sort]]]:
    """The unknown function that stands for a term with a binder in it, and its arguments with their sorts."""
    assert isinstance(term.head, t.Symbol)
    pairs, parts = list(zip(term.args, term.head.parameters, strict=True)), list[Term]()
    outline = (term.head, *[_outline(arg, parts) for arg, sort in pairs if sort != REAL])
    reals = [(arg, sort) for arg, sort in pairs if sort == REAL]  # even if it is 0
    return outline, [(part, part.sort) for part in parts] + reals


def _outline(term: Term, parts: list[Term]) -> object:
    """Describe a term with a hole for each largest closed part that has a plain value, and list those parts."""
    if not term.loose and term.sort.arity == 0:
        parts.append(term)
        return term.sort
    return (term.head, *[_outline(arg, parts) for arg in term.args])


def obligation(premises: Iterable[Term], goal: Term, naming: bool = False) -> str:
    """Write the SMT-LIB assertions that have no solution if the goal follows from the premises.

    With `naming`, each subterm is written once and given a name, which keeps the text short where many repeat.
    """
    encoder = Encoder(naming)
    assertions = [f"(assert {encoder.write(formula, BOOL)})" for formula in (*premises, t.NOT(goal))]
    return "\n".join([*encoder.lines, *assertions])


@lru_cache(maxsize=1024)  # a search often comes back to the very same question
def answer(question: str) -> str:
    """Return z3's "unsat", "sat" or "unknown".

    Making a solver costs ten times as much as the usual question, so one is kept for those that linear arithmetic
    settles. The others each get a new one: with products, what a solver was asked before can sway what it finds.
    """
    with interrupts.postponed():
        verdict = _ask_linear(question)
        return _ask_new(question) if verdict == "unknown" else verdict


def _ask_linear(question: str) -> str:
    # The solver is taken out while it works, so one that an error has left with a question in it is never used again.
    solver = vars(_of_thread).pop("solver", None)
    if solver is None:
        # Only the simplex method and branching. Their steps are short, so no clock is set, which would cost as much.
        solver = new_solver(WORK_LIMIT // _LINEAR_SHARE, _NEVER)
        solver.set("arith.solver", 2, "arith.nl", False, "arith.branch_cut_ratio", _NEVER)
        solver.from_string("(push)")
    solver.push()
    solver.from_string(f"(pop) (push) {question}")  # the parser keeps declarations, in scopes of its own
    verdict = str(solver.check())
    solver.pop()
    _of_thread.solver = solver
    return verdict


def _ask_new(question: str) -> str:
    solver = new_solver(WORK_LIMIT, TIME_LIMIT_MS)
    solver.from_string(question)
    return str(solver.check())


@cache
def _keep_memory() -> None:
    """Free one large block, after which the C library keeps freed memory of that size for reuse.

    Otherwise it may hand each context's 17 MB back to the system, and fetching them again takes longer than the proofs.
    """
    bytes(30_000_000)


def new_solver(work: int, milliseconds: int) -> "z3.Solver":
    """A solver that shares nothing with any other. Make it, use it and drop it while interrupts are postponed."""
    import z3

    _keep_memory()
    solver = z3.SimpleSolver(ctx=z3.Context())
    # Left to itself, z3 would catch Ctrl-C and answer "unknown".
    solver.set(rlimit=work, timeout=milliseconds, ctrl_c=False)
    return solver
