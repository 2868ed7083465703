"""Check the steps of a proof, and put them together with the kernel's rules."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from lark import Token

from exactmdp.errors import quoted, suggestion
from exactmdp.logic.checking.records import Fact, Failure, Justified, Proof, Proposition, Step
from exactmdp.logic.checking.tactics import Reasons, derive, link_up, side_conditions
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import KernelError, Style, Term
from exactmdp.logic.language.clauses import chain_links, hinted
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.notation import formula_text, split_range
from exactmdp.logic.language.shapes import Ranging, Shaped, comparison, index
from exactmdp.logic.language.syntax import SyntaxNode, line_of, name_of, prose

Citable = Fact | Proposition | Step
Closing = Callable[[Theorem], Theorem]  # at the end of a block, generalises its variable or discharges its supposition
ALGEBRA = Fact("algebra", "algebra", ())
LINEARITY = "linearity"  # the lemma that a step cites in order to take sums apart
_WHY = {
    "sat": "this does not follow from the reasons given.",
    "unknown": "the solver could not decide this. Split it into smaller steps.",
}


class RefusedError(Exception):
    """A step is not accepted."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(frozen=True)
class Situation:
    """What is in force at a point of a proof."""

    scope: Vocabulary
    labels: Mapping[str, Citable]
    background: tuple[Theorem, ...]
    context: tuple[Step, ...] = ()
    results: tuple[Theorem, ...] = ()  # what is known besides the background, and has to be cited

    def place(self, node: SyntaxNode | Token) -> str:
        return f"{self.scope.source}:{line_of(node)}"

    def refusal(self, node: SyntaxNode, reason: str, formula: Term | None = None, label: str = "") -> RefusedError:
        return RefusedError(Failure(self.place(node), reason, formula, label, self.context))

    def derive(self, goal: Term, reasons: Reasons) -> Theorem:
        return derive(goal, replace(reasons, background=list(self.background)), self.scope.symbols)

    def require_meaning(self, formula: Term, node: SyntaxNode, place: str | None = None) -> None:
        """Refuse a formula that may divide by zero, take an empty maximum, or leave a function's domain."""
        known = frozenset(fact.conclusion for fact in (*self.background, *self.results))
        for condition, slip in dict(side_conditions(formula, known)).items():
            if not self._evident(condition):
                reason = f"{slip}. Assume or show this first."
                raise RefusedError(Failure(place or self.place(node), reason, condition, "", self.context))

    def _evident(self, condition: Term) -> bool:
        """Whether it follows from what is known. Few facts are tried first: needless ones can stall the solver."""
        related = [fact for fact in self.results if not condition.variables.isdisjoint(fact.conclusion.variables)]
        for facts in dict.fromkeys([(), *((fact,) for fact in reversed(related)), tuple(related), self.results]):
            with suppress(UndecidedError):
                self.derive(condition, Reasons(list(facts)))
                return True
        return False


@dataclass(frozen=True)
class Inference:
    """A formula that was derived at some point of a proof, and what it was derived from."""

    at: Situation
    goal: Term
    reasons: Reasons


class Checker:
    """Checks one proof. `proof_of` gives the proof of an earlier theorem."""

    def __init__(self, proof_of: Callable[[Proposition], Proof]) -> None:
        self.proof_of = proof_of
        self.place = ""  # of the step that is being checked
        self.known: dict[Citable, Theorem] = {}
        self.inferences: list[Inference] = []

    def check(self, statement: Proposition, block: SyntaxNode, at: Situation) -> Proof:
        try:
            for step, formula in zip(statement.hypotheses, statement.assumed, strict=True):
                at.require_meaning(formula, block, step.place)
                at = self._learn(step, kernel.assume(formula), at, quietly=not step.label)
            at.require_meaning(statement.claim, block, statement.place)
            steps, theorem = self.block(block, statement.claim, at)
            for formula in reversed(statement.assumed):
                theorem = kernel.discharge(theorem, formula)
            if len(statement.hypotheses) > 1:
                theorem = kernel.decide(statement.formula, [theorem])
        except RefusedError as refusal:
            return Proof(statement, failure=refusal.failure)
        except KernelError as error:
            why = _WHY["unknown"] if isinstance(error, UndecidedError) else f"{error}. Say it another way."
            return Proof(statement, failure=Failure(self.place or statement.place, why))
        return Proof(statement, steps, theorem)

    def _learn(self, step: Step, theorem: Theorem, at: Situation, quietly: bool) -> Situation:
        """Make a step citable; if `quietly`, later steps may use it without citing it."""
        self.known[step] = theorem
        return replace(
            at,
            labels={**at.labels, step.label: step} if step.label else at.labels,
            background=(*at.background, theorem) if quietly else at.background,
            results=at.results if quietly else (*at.results, theorem),
        )

    def block(self, node: SyntaxNode, goal: Term, at: Situation) -> tuple[tuple[Step, ...], Theorem]:
        """Check steps that end in the goal. A step that brings in a variable adds a `Closing` for it."""
        steps: list[Step] = []
        closings: list[Closing] = []
        last: Step | None = None  # the latest result
        for child in node.children[:-1]:
            self.place = at.place(child)
            carried = last if last and not last.label else None
            if child.data == "remark":
                steps.append(Step("note", at.place(child), text=prose(child.children[0])))
                continue
            if child.data in ("have", "claim"):
                last, theorem = self._have(child, at, carried) if child.data == "have" else self._claim(child, at)
                steps.append(last)
                at = self._learn(last, theorem, at, quietly=False)
                continue
            if child.data == "fix":
                step, at, goal = self._fix(child, at, goal, closings)
            elif child.data == "suppose":
                step, at, goal = self._suppose(child, at, goal, closings)
            elif child.data == "let":
                step, at = self._let(child, at, closings)
            else:
                (step, at), last = self._choose(child, at, carried, closings), None
            steps.append(step)
            at = replace(at, context=(*at.context, step))
        ending = node.children[-1]
        self.place = at.place(ending)
        if ending.data == "induction":
            step, theorem = self._induction(ending, goal, at)
            steps.append(step)
        elif last and last.formula == goal and steps[-1] is last:
            theorem = self.known[last]
        else:
            link, theorem = self._justify(goal, ending.children[0], ending, at, last, "")
            steps.append(Step("qed", at.place(ending), goal, links=(link,), context=at.context, follows=bool(last)))
        for closing in reversed(closings):
            theorem = closing(theorem)
        return tuple(steps), theorem

    def _fix(
        self, node: SyntaxNode, at: Situation, goal: Term, closings: list[Closing]
    ) -> tuple[Step, Situation, Term]:
        ranges, scope = at.scope.ranges(node.children)
        for each in ranges:
            wanted, body = split_range(goal, each.name) if goal.head is t.ALL else (None, goal)
            if wanted != each:
                raise at.refusal(
                    node, f"'fix' must match a leading 'for all' of the goal, which is: {formula_text(goal)}"
                )
            goal = body
            closings.append(partial(kernel.generalise, name=each.name))
            if each.guard:
                closings.append(partial(kernel.discharge, formula=each.guard))
                at = replace(at, background=(*at.background, kernel.assume(each.guard)))
        return Step("fix", at.place(node), ranges=tuple(ranges)), replace(at, scope=scope), goal

    def _suppose(
        self, node: SyntaxNode, at: Situation, goal: Term, closings: list[Closing]
    ) -> tuple[Step, Situation, Term]:
        label, formula = node.children[0] or "", at.scope.formula(node.children[1])
        if goal.head is not t.IMPLIES or goal.args[0] != formula:
            raise at.refusal(node, f"'suppose' must match a leading 'if' of the goal, which is: {formula_text(goal)}")
        closings.append(partial(kernel.discharge, formula=formula))
        step = Step("suppose", at.place(node), formula, label)
        return step, self._learn(step, kernel.assume(formula), at, quietly=not label), goal.args[1]

    def _let(self, node: SyntaxNode, at: Situation, closings: list[Closing]) -> tuple[Step, Situation]:
        label, name, body = node.children
        value = at.scope.value(body)
        symbol = t.variable(name_of(name), t.Sort(value.term.sort.result), len(value.shape), Style(value.shape))
        formula = comparison(t.EQ, Shaped(t.as_term(symbol), value.shape), value, value.shape)
        at.require_meaning(formula, node)

        def closing(theorem: Theorem) -> Theorem:
            theorem = kernel.instantiate(kernel.discharge(theorem, formula), {symbol: value.term})
            trivial, goal = theorem.conclusion.args
            return kernel.decide(goal, [theorem, derive(trivial, Reasons(), {})])

        closings.append(closing)
        step = Step("let", at.place(node), formula, label or "", context=at.context, defines=symbol, value=value.term)
        at = replace(at, scope=at.scope.including(symbol, name))
        return step, self._learn(step, kernel.assume(formula), at, quietly=False)

    def _choose(
        self, node: SyntaxNode, at: Situation, carried: Step | None, closings: list[Closing]
    ) -> tuple[Step, Situation]:
        label, over, body, reasons = node.children
        each, scope = at.scope.range(over)
        formula = scope.formula(body)
        exists = each.some(formula)
        link, theorem = self._justify(exists, reasons, node, at, carried, label or "")
        premises = [theorem, kernel.assume(kernel.hardest_case(exists.args[0], each.name))]
        closings.append(partial(kernel.forget_witness, universal=exists.args[0], name=each.name))
        guards = [kernel.decide(each.guard, premises)] if each.guard else []
        step = Step("choose", at.place(node), formula, label or "", "", (each,), (link,), (), at.context, bool(carried))
        at = replace(at, scope=scope, background=(*at.background, *guards))
        return step, self._learn(step, kernel.decide(formula, premises), at, quietly=not label)

    def _have(self, node: SyntaxNode, at: Situation, carried: Step | None) -> tuple[Step, Theorem]:
        label, first, reasons, *more = node.children
        *formulas, whole = chain_links(first, more, at.scope) if more else [at.scope.formula(first)] * 2
        cited = [(reasons, first), *((link.children[2], link.children[1]) for link in more)]
        links, theorems = zip(
            *(self._justify(f, *each, at, carried, label or "") for f, each in zip(formulas, cited, strict=True)),
            strict=True,
        )
        theorem = link_up(whole, theorems)
        return Step("have", at.place(node), whole, label or "", "", (), links, (), at.context, bool(carried)), theorem

    def _claim(self, node: SyntaxNode, at: Situation) -> tuple[Step, Theorem]:
        label, formula = node.children[0] or "", at.scope.formula(node.children[1])
        at.require_meaning(formula, node)
        steps, theorem = self.block(node.children[2], formula, at)
        return Step("claim", at.place(node), formula, label, blocks=(steps,), context=at.context), theorem

    def _induction(self, node: SyntaxNode, goal: Term, at: Situation) -> tuple[Step, Theorem]:
        """Induction on a variable of the theorem, or on that of the goal's leading "for all"."""
        token, base_node, step_node = node.children
        outer, inner = at.scope.symbols.get(name_of(token)), at
        if outer is None and goal.head is t.ALL:
            name, universal = index(name_of(token), "N"), goal
            inner = replace(at, scope=at.scope.including(name, token))
        elif outer and outer.variable and outer.sort == t.NAT:
            if any(outer in formula.symbols for fact in (*at.results, *at.background) for formula in fact.hypotheses):
                raise at.refusal(node, f"something is assumed of {outer.name}. Move it into the goal as 'if … then …'.")
            name, universal = outer, t.ALL(t.abstract(goal, outer))
        else:
            raise at.refusal(
                node, f"induction needs a goal about every {token} ∈ ℕ, but the goal is: {formula_text(goal)}"
            )
        claim = universal.args[0]
        base_steps, base = self.block(base_node, t.apply(claim, t.ZERO), at)
        fixed = Step("fix", at.place(node), ranges=(Ranging(name, None),))
        supposed = Step("suppose", at.place(node), t.apply(claim, name()), "induction")
        inner = self._learn(supposed, kernel.assume(t.apply(claim, name())), inner, quietly=False)
        inner = replace(inner, context=(*at.context, fixed, supposed))
        steps, step = self.block(step_node, t.apply(claim, t.ADD(name(), t.ONE)), inner)
        theorem = kernel.induction(
            universal, base, kernel.generalise(kernel.discharge(step, t.apply(claim, name())), name)
        )
        if outer:
            theorem = kernel.decide(goal, [theorem, kernel.specialise(universal, name())])
        blocks = (base_steps, (supposed, *steps))
        return Step("induction", at.place(node), goal, ranges=fixed.ranges, blocks=blocks, context=at.context), theorem

    def _justify(
        self, goal: Term, cited: SyntaxNode | None, node: SyntaxNode, at: Situation, carried: Step | None, label: str
    ) -> tuple[Justified, Theorem]:
        at.require_meaning(goal, node)
        reasons = Reasons([self.known[carried]] if carried else [])
        sources = tuple(self._cite(each, at, reasons) for each in (cited.children if cited else ()))
        for step in reversed(at.context):  # an abbreviation may be unfolded wherever it occurs
            if step.defines and any(step.defines in f.symbols for f in (goal, *(f.conclusion for f in reasons.facts))):
                reasons.facts.append(self.known[step])
        self.inferences.append(Inference(at, goal, reasons))
        try:
            return Justified(goal, sources), at.derive(goal, reasons)
        except UndecidedError as error:
            raise at.refusal(node, _WHY[error.answer], goal, label) from None

    def _cite(self, node: SyntaxNode, at: Situation, reasons: Reasons) -> Citable:
        label, *hints = node.children
        if (source := at.labels.get(label)) is None:
            hint = suggestion(str(label), at.labels)
            raise at.scope.error(label, f"no earlier step, definition or theorem is called {quoted(str(label))}.{hint}")
        if isinstance(source, Step):
            theorems, free = [self.known[source]], False
        elif isinstance(source, Fact):
            theorems, free = list(source.theorems), True
        elif (proof := self.proof_of(source)).theorem:
            theorems, free = [proof.theorem], True
        else:
            raise at.refusal(node, f"this rests on {quoted(source.name)}, which is not proved.")
        if isinstance(source, Proposition) and source.name == LINEARITY and not source.setting:  # the bundled lemma
            reasons.linearity = theorems.pop()
        for theorem in theorems:
            sought = {name.name: name for name in theorem.conclusion.variables} if free else {}
            values = {}
            for hint in hints:
                if name := sought.pop(name_of(hint.children[0]), None):
                    values[name] = hinted(name, hint, at.scope)
                else:
                    reasons.hints.setdefault(name_of(hint.children[0]), []).append(
                        at.scope.index(hint.children[2], "N")
                    )
            theorem = kernel.instantiate(theorem, values) if values else theorem
            if sought:
                reasons.schemas.append((theorem, frozenset(sought.values())))
            else:
                reasons.facts.append(theorem)
        return source
