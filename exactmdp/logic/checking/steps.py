"""Check the steps of a proof, and put them together with the kernel's rules."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from exactmdp.errors import quoted, suggestion
from exactmdp.logic.checking.records import Fact, Failure, Justified, Proof, Proposition, Step
from exactmdp.logic.checking.tactics import Closing, Reasons, derive, link_up, side_conditions
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import KernelError, Style, Term
from exactmdp.logic.language.clauses import chain_links, hinted
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.language.shapes import Ranging, Shaped, comparison, index, split_range
from exactmdp.logic.language.syntax import SyntaxNode, name_of, prose

Citable = Fact | Proposition | Step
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

    def refusal(self, node: SyntaxNode, reason: str, formula: Term | None = None, label: str = "") -> RefusedError:
        return RefusedError(Failure(self.scope.place(node), reason, formula, label, self.context))

    def derive(self, goal: Term, reasons: Reasons) -> Theorem:
        return derive(goal, replace(reasons, background=list(self.background)), self.scope.symbols)

    def require_meaning(self, formula: Term, node: SyntaxNode, place: str | None = None) -> None:
        """Refuse a formula that may divide by zero, take an empty maximum, or leave a function's domain."""
        known = frozenset(fact.conclusion for fact in (*self.background, *self.results))
        for condition, slip in dict(side_conditions(formula, known)).items():
            if not self._evident(condition):
                reason = f"{slip}. Assume or show this first."
                raise RefusedError(Failure(place or self.scope.place(node), reason, condition, "", self.context))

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
                at = self.learn(step, kernel.assume(formula), at, quietly=not step.label)
            at.require_meaning(statement.claim, block, statement.place)
            steps, theorem = _Block(self, statement.claim, at).check(block)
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

    def learn(self, step: Step, theorem: Theorem, at: Situation, quietly: bool) -> Situation:
        """Make a step citable; if `quietly`, later steps may use it without citing it."""
        self.known[step] = theorem
        return replace(
            at,
            labels={**at.labels, step.label: step} if step.label else at.labels,
            background=(*at.background, theorem) if quietly else at.background,
            results=at.results if quietly else (*at.results, theorem),
        )

    def cite(self, node: SyntaxNode, at: Situation, reasons: Reasons) -> Citable:
        """Add what one citation gives to the reasons, and return what it cites."""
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
                written = name_of(hint.children[0])
                if name := sought.pop(written, None):
                    values[name] = hinted(name, hint, at.scope)
                else:
                    reasons.hints.setdefault(written, []).append(at.scope.index(hint.children[2], "N"))
            theorem = kernel.instantiate(theorem, values) if values else theorem
            if sought:
                reasons.schemas.append((theorem, frozenset(sought.values())))
            else:
                reasons.facts.append(theorem)
        return source


class _Block:
    """Checks steps that end in a goal. Each step adds to what is known, and "fix" and "suppose" narrow the goal."""

    def __init__(self, checker: Checker, goal: Term, at: Situation) -> None:
        self.checker, self.goal, self.at = checker, goal, at
        self.steps: list[Step] = []
        self.closings: list[Closing] = []  # applied last to first, they lead back from the narrowed goal
        self.last: Step | None = None  # the latest result

    def check(self, block: SyntaxNode) -> tuple[tuple[Step, ...], Theorem]:
        *nodes, ending = block.children
        for node in nodes:
            self.checker.place = self.at.scope.place(node)
            getattr(self, f"_{node.data}")(node)
        self.checker.place = self.at.scope.place(ending)
        theorem = self._induction(ending) if ending.data == "induction" else self._qed(ending)
        for closing in reversed(self.closings):
            theorem = closing(theorem)
        return tuple(self.steps), theorem

    @property
    def _carried(self) -> Step | None:
        """A result without a label cannot be cited, so the next step uses it unasked."""
        return self.last if self.last and not self.last.label else None

    def _step(self, kind: str, node: SyntaxNode, formula: Term | None = None, label: str | None = None) -> Step:
        return Step(kind, self.at.scope.place(node), formula, label or "", context=self.at.context)

    def _introduce(self, step: Step, scope: Vocabulary) -> None:
        """Record a step that brings in a variable or a supposition."""
        self.steps.append(step)
        self.at = replace(self.at, scope=scope, context=(*self.at.context, step))

    def _conclude(self, step: Step, theorem: Theorem) -> None:
        """Record a result."""
        self.steps.append(step)
        self.last, self.at = step, self.checker.learn(step, theorem, self.at, quietly=False)

    def _mismatch(self, node: SyntaxNode, need: str) -> RefusedError:
        return self.at.refusal(node, f"{need} is: {formula_text(self.goal)}")

    def _remark(self, node: SyntaxNode) -> None:
        self.steps.append(Step("note", self.at.scope.place(node), text=prose(node.children[0])))

    def _fix(self, node: SyntaxNode) -> None:
        ranges, scope = self.at.scope.ranges(node.children)
        for each in ranges:
            wanted, body = split_range(self.goal, each.name) if self.goal.head is t.ALL else (None, self.goal)
            if wanted != each:
                raise self._mismatch(node, "'fix' must match a leading 'for all' of the goal, which")
            self.goal = body
            self.closings.append(partial(kernel.generalise, name=each.name))
            if each.guard:
                self.closings.append(partial(kernel.discharge, formula=each.guard))
                self.at = replace(self.at, background=(*self.at.background, kernel.assume(each.guard)))
        self._introduce(Step("fix", scope.place(node), ranges=tuple(ranges)), scope)

    def _suppose(self, node: SyntaxNode) -> None:
        label, formula = node.children[0], self.at.scope.formula(node.children[1])
        if self.goal.head is not t.IMPLIES or self.goal.args[0] != formula:
            raise self._mismatch(node, "'suppose' must match a leading 'if' of the goal, which")
        self.goal = self.goal.args[1]
        self.closings.append(partial(kernel.discharge, formula=formula))
        step = self._step("suppose", node, formula, label)
        self.at = self.checker.learn(step, kernel.assume(formula), self.at, quietly=not label)
        self._introduce(step, self.at.scope)

    def _let(self, node: SyntaxNode) -> None:
        label, name, body = node.children
        value = self.at.scope.value(body)
        symbol = t.variable(name_of(name), t.Sort(value.term.sort.result), len(value.shape), Style(value.shape))
        formula = comparison(t.EQ, Shaped(t.as_term(symbol), value.shape), value, value.shape)
        self.at.require_meaning(formula, node)

        def closing(theorem: Theorem) -> Theorem:
            theorem = kernel.instantiate(kernel.discharge(theorem, formula), {symbol: value.term})
            trivial, goal = theorem.conclusion.args
            return kernel.decide(goal, [theorem, derive(trivial, Reasons(), {})])

        self.closings.append(closing)
        step = replace(self._step("let", node, formula, label), defines=symbol, value=value.term)
        self._introduce(step, self.at.scope.including(symbol, name))
        self.at = self.checker.learn(step, kernel.assume(formula), self.at, quietly=False)

    def _choose(self, node: SyntaxNode) -> None:
        label, over, body, reasons = node.children
        each, scope = self.at.scope.range(over)
        formula = scope.formula(body)
        exists = each.some(formula)
        link, theorem = self._justify(exists, reasons, node, self._carried, label)
        premises = [theorem, kernel.assume(kernel.hardest_case(exists.args[0], each.name))]
        self.closings.append(partial(kernel.forget_witness, universal=exists.args[0], name=each.name))
        if each.guard:
            self.at = replace(self.at, background=(*self.at.background, kernel.decide(each.guard, premises)))
        step = self._step("choose", node, formula, label)
        step = replace(step, ranges=(each,), links=(link,), follows=bool(self._carried))
        self._introduce(step, scope)
        self.last, self.at = (
            None,
            self.checker.learn(step, kernel.decide(formula, premises), self.at, quietly=not label),
        )

    def _have(self, node: SyntaxNode) -> None:
        label, first, reasons, *more = node.children
        *formulas, whole = chain_links(first, more, self.at.scope) if more else [self.at.scope.formula(first)] * 2
        cited = [(reasons, first), *((link.children[2], link.children[1]) for link in more)]
        justified = [self._justify(f, *each, self._carried, label) for f, each in zip(formulas, cited, strict=True)]
        links, theorems = zip(*justified, strict=True)
        step = replace(self._step("have", node, whole, label), links=links, follows=bool(self._carried))
        self._conclude(step, link_up(whole, theorems))

    def _claim(self, node: SyntaxNode) -> None:
        label, formula = node.children[0], self.at.scope.formula(node.children[1])
        self.at.require_meaning(formula, node)
        steps, theorem = _Block(self.checker, formula, self.at).check(node.children[2])
        self._conclude(replace(self._step("claim", node, formula, label), blocks=(steps,)), theorem)

    def _qed(self, node: SyntaxNode) -> Theorem:
        if self.last and self.last.formula == self.goal and self.steps[-1] is self.last:
            return self.checker.known[self.last]
        link, theorem = self._justify(self.goal, node.children[0], node, self.last, None)
        self.steps.append(replace(self._step("qed", node, self.goal), links=(link,), follows=bool(self.last)))
        return theorem

    def _induction(self, node: SyntaxNode) -> Theorem:
        """Induction on a variable of the theorem, or on that of the goal's leading "for all"."""
        token, base_node, step_node = node.children
        goal, at, inner = self.goal, self.at, self.at
        outer = at.scope.symbols.get(name_of(token))
        if outer is None and goal.head is t.ALL:
            name, universal = index(name_of(token), "N"), goal
            inner = replace(at, scope=at.scope.including(name, token))
        elif outer and outer.variable and outer.sort == t.NAT:
            if any(outer in formula.symbols for fact in (*at.results, *at.background) for formula in fact.hypotheses):
                raise at.refusal(node, f"something is assumed of {outer.name}. Move it into the goal as 'if … then …'.")
            name, universal = outer, t.ALL(t.abstract(goal, outer))
        else:
            raise self._mismatch(node, f"induction needs a goal about every {token} ∈ ℕ, but the goal")
        at_zero, at_k, at_next = (t.apply(universal.args[0], k) for k in (t.ZERO, name(), t.ADD(name(), t.ONE)))
        base_steps, base = _Block(self.checker, at_zero, at).check(base_node)
        fixed = Step("fix", at.scope.place(node), ranges=(Ranging(name, None),))
        supposed = self._step("suppose", node, at_k, "induction")
        inner = self.checker.learn(supposed, kernel.assume(at_k), inner, quietly=False)
        inner = replace(inner, context=(*at.context, fixed, supposed))
        steps, step = _Block(self.checker, at_next, inner).check(step_node)
        blocks = (base_steps, (supposed, *steps))
        self.steps.append(replace(self._step("induction", node, goal), ranges=fixed.ranges, blocks=blocks))
        theorem = kernel.induction(universal, base, kernel.generalise(kernel.discharge(step, at_k), name))
        return kernel.decide(goal, [theorem, kernel.specialise(universal, name())]) if outer else theorem

    def _justify(
        self, goal: Term, cited: SyntaxNode | None, node: SyntaxNode, carried: Step | None, label: str | None
    ) -> tuple[Justified, Theorem]:
        at, known = self.at, self.checker.known
        at.require_meaning(goal, node)
        reasons = Reasons([known[carried]] if carried else [])
        sources = tuple(self.checker.cite(each, at, reasons) for each in (cited.children if cited else ()))
        for step in reversed(at.context):  # an abbreviation may be unfolded wherever it occurs
            if step.defines and any(step.defines in f.symbols for f in (goal, *(f.conclusion for f in reasons.facts))):
                reasons.facts.append(known[step])
        self.checker.inferences.append(Inference(at, goal, reasons))
        try:
            return Justified(goal, sources), at.derive(goal, reasons)
        except UndecidedError as error:
            raise at.refusal(node, _WHY[error.answer], goal, label or "") from None
