"""Proof files, read in order. Each statement can use only what comes before it, so no proof is circular."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

from lark import Token

from exactmdp.errors import ExactMDPError, quoted
from exactmdp.logic.checking.records import Fact, Proof, Proposition, Step
from exactmdp.logic.checking.routine import ROUTINE
from exactmdp.logic.checking.steps import DEFINITION, WORDS, Checker, Citable, RefusedError, Situation
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem
from exactmdp.logic.kernel.terms import KernelError, Symbol, Term
from exactmdp.logic.language.clauses import RANK, declare, read_definition
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.language.shapes import Shaped, comparison, key_of
from exactmdp.logic.language.syntax import Children, SyntaxNode, parse, prose
from exactmdp.memory import collector_paused
from exactmdp.progress import announce

_AXIOM_TITLES = {
    "sum": "the definition of a sum",
    "max": "the definition of a maximum",
    "power": "the laws of powers",
    "completeness": "the completeness of the reals",
    "archimedean": "the Archimedean property",
}
_LIMIT = Fact("limit", "the definition of a limit", (kernel.CONVERGENCE,), kernel.TENDS, bundled=True)


@dataclass(frozen=True)
class Unchecked:
    """A statement, what is in force at it, and its proof or the rows of its counterexample, still unchecked."""

    statement: Proposition
    situation: Situation
    body: SyntaxNode
    against: str = ""


class Theory:
    """Definitions and statements. A proof is checked when it is first asked for, with those that it cites."""

    def __init__(self) -> None:
        self.entries: dict[str, Unchecked] = {}
        self.latest: dict[str, Unchecked] = {}  # the entries of the last file that was read
        self._every_entry: dict[Proposition, Unchecked] = {}  # even those whose name a later file reused
        self._declared: set[str] = set()  # the labels of the last file
        self._fixed: frozenset[Symbol] = frozenset()  # the foundation's symbols, whose names no later file may take
        self._scope = Vocabulary({}, "")
        self._labels: dict[str, Citable] = {
            name: Fact(name, title, kernel.AXIOMS[name]) for name, title in _AXIOM_TITLES.items()
        }
        self._labels |= {**WORDS, "definition": DEFINITION, "limit": _LIMIT}
        self._barred: frozenset[str] = frozenset()
        self._routine: dict[str, Fact | Proposition] = {}
        self._extensions: tuple[tuple[Proposition, Proposition], ...] = ()
        self._setting: tuple[Fact, ...] = ()
        self._definitions: tuple[Fact, ...] = (_LIMIT,)
        self._constants: tuple[Symbol, ...] = ()
        self._foundation = self._bundled = self._vetted = False
        self._proofs: dict[Proposition, Proof] = {}
        self._checkers: dict[Proposition, Checker] = {}

    @collector_paused()
    def extended(
        self,
        text: str,
        source: str,
        *,
        foundation: bool = False,
        bundled: bool = False,
        vetted: bool = False,
        barred: Collection[str] = (),
    ) -> "Theory":
        """Return this theory with one more file. Only a `foundation` may add to what is assumed of every model.

        A file may reuse the labels and symbols of earlier files, but for a foundation's symbols. So a file that
        works today still works when more theorems are bundled.

        Only a `bundled` file has lemmas that need no citation; this file does not get the `barred` ones unasked. If
        it is `vetted`, the tests have found that its statements print faithfully and that its definitions have a
        meaning, so that is not done again.
        """
        new = copy(self)  # the two share their checked proofs
        new.entries, new._every_entry, new._labels = {}, dict(self._every_entry), dict(self._labels)
        spare = frozenset(self._scope.symbols.values()) - self._fixed
        new._scope = Vocabulary(self._scope.symbols, source, spare)
        new._foundation, new._bundled, new._vetted, new._declared = foundation, bundled, vetted, set()
        new._barred = frozenset(barred)
        new._routine = dict(self._routine)
        for node in parse(text, source).children:
            try:
                getattr(new, f"_read_{node.data}")(node)
            except KernelError as error:
                raise new._scope.error(node, f"this {node.data} cannot be read: {error}.") from None
        new.latest, new.entries = new.entries, self.entries | new.entries
        if foundation:
            new._fixed = frozenset(new._scope.symbols.values())
        return new

    @property
    def definitions(self) -> tuple[Fact, ...]:
        return self._definitions

    def entry(self, statement: Proposition) -> Unchecked:
        return self._every_entry[statement]

    def proof(self, statement: Proposition) -> Proof:
        if statement not in self._proofs:
            announce(f"checking {statement.name}")
            entry = self._every_entry[statement]
            # Check the cited lemmas first, in the file's order, or a long line of them would overflow the stack.
            for earlier in self._unchecked_before(entry):
                self.proof(earlier)
            checker = Checker(self.proof, prune=not statement.bundled)
            with collector_paused():
                proof = checker.check(statement, entry.body, entry.situation)
            if not statement.bundled:
                self._checkers[statement] = checker
            self._proofs[statement] = proof
        return self._proofs[statement]

    def checker(self, statement: Proposition) -> Checker:
        """What checked a proof of the user's. It has each inference that the proof made."""
        self.proof(statement)
        return self._checkers[statement]

    def _unchecked_before(self, entry: Unchecked) -> list[Proposition]:
        needed, waiting = set[Proposition](), [entry]
        for each in waiting:
            for node in each.body.find_data("reason"):
                cited = each.situation.labels.get(node.children[0])
                if isinstance(cited, Proposition) and cited not in needed and cited not in self._proofs:
                    needed.add(cited)
                    waiting.append(self._every_entry[cited])
        return [statement for statement in self._every_entry if statement in needed]

    def _situation(self, scope: Vocabulary) -> Situation:
        quiet = tuple(theorem for fact in self._setting if not fact.title for theorem in fact.theorems)
        routine = {label: source for label, source in self._routine.items() if label not in self._barred}
        definitions: dict[object, Fact] = {fact.defines: fact for fact in self._definitions}
        return Situation(scope, dict(self._labels), quiet, (), (), routine, definitions, self._extensions)

    def _label(self, label: str, source: Fact | Proposition) -> None:
        self._labels[label] = source
        if self._bundled and label in ROUTINE:
            self._routine[label] = source

    def _faithful(self, formula: Term, scope: Vocabulary, node: SyntaxNode) -> Term:
        return formula if self._vetted else _faithful(formula, scope, node)

    def _name(self, label: Token) -> str:
        """Reserve a label. If an earlier file used it, that statement can no longer be cited, even here."""
        if label in self._declared or label in ("algebra", "induction"):
            raise self._scope.error(label, f"the label {quoted(str(label))} is taken. Choose another.")
        self._declared.add(label)
        self._labels.pop(label, None)
        self._routine.pop(label, None)
        return str(label)

    def _read_marking(self, node: SyntaxNode) -> None:
        """Such a line matters only where the file is set as homework."""

    def _read_constant(self, node: SyntaxNode) -> None:
        symbols, implied, self._scope = declare(node.children, self._scope, variable=False)
        self._constants += () if self._foundation else tuple(symbols)
        if implied:
            raise self._scope.error(node, "nothing can be assumed of a constant. Declare a policy after 'given'.")

    def _read_setting(self, node: SyntaxNode) -> None:
        label, title, body = node.children
        if not self._foundation:
            raise self._scope.error(node, "the setting is fixed. Put this under 'assume' in each theorem.")
        formula = self._faithful(self._scope.formula(body), self._scope, node)
        fact = Fact(self._name(label), prose(title), (kernel.assume(formula),))
        self._label(fact.label, fact)
        self._setting += (fact,)

    def _read_definition(self, node: SyntaxNode) -> None:
        label, title, head, body, *recursion, parameters, provisos = node.children
        symbol, theorems, inner = read_definition(
            head, body, next(iter(recursion), None), parameters.children, provisos.children, self._scope
        )
        if not self._vetted:
            self._require_meaning(symbol, theorems, inner, node)
        self._scope = self._scope.including(symbol, node)
        for formula in (*(theorem.conclusion for theorem in theorems), *symbol.style.provided):
            self._faithful(formula, inner.including(symbol, node), node)
        fact = Fact(self._name(label), prose(title), theorems, symbol, inner.source, self._bundled)
        self._label(fact.label, fact)
        self._definitions += (fact,)

    def _require_meaning(
        self, symbol: Symbol, theorems: Sequence[Theorem], scope: Vocabulary, node: SyntaxNode
    ) -> None:
        at, checker = self._situation(scope), Checker(self.proof)
        at = replace(at, background=(*at.background, *map(kernel.assume, symbol.style.ranges)))
        try:
            for formula in symbol.style.provided:
                checker.require_meaning(formula, at, "")
                at = replace(at, background=(*at.background, kernel.assume(formula)))
            for theorem in theorems:
                checker.require_meaning(theorem.conclusion.args[1], at, "")
        except RefusedError as refusal:
            failure = refusal.failure
            needed = formula_text(failure.formula) if failure.formula else ""
            reason = f"{failure.reason.split('.')[0]}: this definition needs {needed}. Add that after 'provided'."
            raise scope.error(node, reason) from None

    def _read_theorem(self, node: SyntaxNode) -> None:
        kind, label, title, cited_as, extends, *clauses, block = node.children
        statement, scope = self._statement(kind, label, title, clauses)
        statement = replace(statement, cited_as=prose(cited_as), extends=str(extends or ""), bundled=self._bundled)
        self.entries[statement.name] = self._every_entry[statement] = Unchecked(
            statement, self._situation(scope), block
        )
        self._label(statement.name, statement)
        if extends:
            if not self._bundled or not isinstance(extended := self._labels.get(extends), Proposition):
                raise scope.error(extends, "only a bundled lemma can extend a theorem.")
            self._extensions += ((extended, statement),)

    def _read_counterexample(self, node: SyntaxNode) -> None:
        label, title, against, *clauses, rows, examples = node.children
        if not isinstance(self._labels.get(against), Proposition):
            raise self._scope.error(against, f"no earlier theorem is called {quoted(str(against))}.")
        statement, scope = self._statement("counterexample", label, title, [*clauses, examples])
        self.entries[statement.name] = Unchecked(statement, self._situation(scope), rows, str(against))

    def _statement(self, kind: str, label: Token, title: Token, clauses: Children) -> tuple[Proposition, Vocabulary]:
        givens, assumptions, claim, idea, examples = clauses
        given, implied, scope = declare(givens.children, self._scope)
        place = scope.place(label)
        hypotheses = [Step("assume", place, self._faithful(formula, scope, givens)) for formula in implied]
        for node in assumptions.children:
            formula = self._faithful(scope.formula(node.children[1]), scope, node)
            hypotheses.append(Step("assume", scope.place(node), formula, str(node.children[0] or "")))
        statement = Proposition(
            kind=str(kind),
            name=self._name(label),
            title=prose(title),
            place=place,
            setting=self._setting,
            definitions=self._definitions,
            given=tuple(given),
            hypotheses=tuple(hypotheses),
            claim=self._faithful(scope.formula(claim), scope, claim),
            idea=prose(idea),
            examples=tuple(_examples(examples.children, scope)),
        )
        formulas = [statement.formula, *(fact.formula for fact in statement.definitions_in(statement.formula))]
        shown = {
            *statement.given,
            *(name for formula in formulas for name in formula.symbols if not name.variable and not name.placeholder),
        }
        keys = [key_of(name) for name in shown]
        if twice := next((name for name in shown if keys.count(key_of(name)) > 1 and name in scope.spare), None):
            taken = quoted(twice.name)
            raise scope.error(label, f"{taken} would mean two things here: a definition in use has one too.")
        constants = tuple(name for name in self._constants if any(name in formula.symbols for formula in formulas))
        return replace(statement, constants=constants), scope


def _faithful(formula: Term, scope: Vocabulary, node: SyntaxNode) -> Term:
    """Return the formula if its printed form reads back as the very same term."""
    text = formula_text(formula)
    with suppress(ExactMDPError):
        if scope.formula(parse(text, scope.source, "formula")) == formula:
            return formula
    raise scope.error(node, f"this would print as {quoted(text, 200)}, which reads differently. Say it another way.")


def _examples(nodes: Sequence[SyntaxNode], scope: Vocabulary) -> list[Term]:
    scope = Vocabulary({RANK.name: RANK, **scope.symbols}, scope.source)
    formulas = []
    for node in nodes:
        if node.data != "table":
            formulas.append(scope.formula(node))
            continue
        left, relation, *entries = node.children
        if relation.children != ["="] or len(entries) > 20:
            raise scope.error(node, "a table is written v = [1, 0], with at most 20 states.")
        s, (*values, term) = t.variable("s"), map(scope.number, entries)
        for position, value in reversed(list(enumerate(values))):
            term = t.IF(t.EQ(s(), t.number(position)), value, term)
        name = Shaped(scope.shaped(scope.value(left), ("S",), left), ("S",))
        formulas.append(comparison(t.EQ, name, Shaped(t.abstract(term, s), ("S",)), ("S",)))
    return formulas
