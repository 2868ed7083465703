"""Check the steps of a proof, and put them together with the kernel's rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import chain

from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.logic.checking.records import Fact, Failure, Justified, Proof, Proposition, Step
from exactmdp.logic.checking.routine import EFFORT, ROUTINE, SUBSUMED, Routine, Toolkit
from exactmdp.logic.checking.tactics import DIVERGES, Closing, Reasons, derive, link_up, side_conditions
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import KernelError, Style, Term
from exactmdp.logic.language.clauses import chain_links, hinted
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.language.shapes import Ranging, Shaped, comparison, index
from exactmdp.logic.language.syntax import SyntaxNode, name_of, prose

Citable = Fact | Proposition | Step
ALGEBRA = Fact("algebra", "algebra", ())
# Words that people give as reasons, where the checker needs none.
WORDS = {"algebra": ALGEBRA} | {word: Fact(word, word, ()) for word in ("symmetry", "contradiction", "arithmetic")}
DEFINITION = Fact("definition", "definition", ())  # stands for the definitions of the symbols in a step
LINEARITY = "linearity"  # the lemma that a step cites in order to take sums apart
_WHY = {
    "sat": "this does not follow from the reasons given.",
    "unknown": "the solver could not decide this. Split it into smaller steps.",
}
_MEANING_EFFORT = 60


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
    routine: Mapping[str, Fact | Proposition] = field(default_factory=dict)  # what needs no citation
    definitions: Mapping[object, Fact] = field(default_factory=dict)  # by symbol
    extensions: Sequence[tuple[Proposition, Proposition]] = ()  # a theorem, and a lemma that citing it also gives

    @property
    def suppositions(self) -> frozenset[Term]:
        return frozenset[Term]().union(*(fact.hypotheses for fact in (*self.background, *self.results)))

    def refusal(self, node: SyntaxNode, reason: str, formula: Term | None = None, label: str = "") -> RefusedError:
        return RefusedError(Failure(self.scope.place(node), reason, formula, label, self.context))

    def derive(self, goal: Term, reasons: Reasons) -> Theorem:
        return derive(goal, replace(reasons, background=list(self.background)), self.scope.symbols)


@dataclass(frozen=True)
class Inference:
    """A formula that a step claims, what it `cited` and had `carried` to it, and the `reasons` that these gave."""

    at: Situation
    goal: Term
    reasons: Reasons
    cited: tuple[SyntaxNode, ...] = ()
    carried: tuple[Theorem, ...] = ()
    failure: Failure | None = None
    place: str = ""
    is_routine: bool = False  # whether it needed lemmas that it did not cite


def granted(formula: Term) -> Theorem:
    """Any formula, from 0 < 0. What is built on it assumes that too, and so is never accepted."""
    return kernel.decide(formula, [kernel.assume(t.FALSE)])


def _speaks_of_values(formula: Term) -> bool:
    return any(symbol.style.provided for symbol in formula.symbols)


class Checker:
    """Checks one proof. `proof_of` gives the proof of an earlier theorem.

    If it is to `prune`, it also finds the reasons that each step can do without.
    """

    def __init__(self, proof_of: Callable[[Proposition], Proof], prune: bool = False) -> None:
        self.proof_of, self.prune = proof_of, prune
        self.place = ""  # of the step that is being checked
        self.known: dict[Citable, Theorem] = {}
        self.inferences: list[Inference] = []
        self.failures: list[Failure] = []
        self.meanings: dict[Term, Theorem] = {}  # the side conditions that have been shown
        self.on_limits: list[Proposition] = []  # the theorems that showed, uncited, that a limit exists

    def check(self, statement: Proposition, block: SyntaxNode, at: Situation) -> Proof:
        try:
            for step, formula in zip(statement.hypotheses, statement.assumed, strict=True):
                self.require_meaning(formula, at, step.place)
                at = self.learn(step, kernel.assume(formula), at, quietly=not step.label)
            self.require_meaning(statement.claim, at, statement.place)
            steps, theorem = _Block(self, statement.claim, at).check(block)
            for formula in reversed(statement.assumed):
                theorem = kernel.discharge(theorem, formula)
            if len(statement.hypotheses) > 1:
                theorem = kernel.decide(statement.formula, [theorem])
            if not self.failures:
                return Proof(statement, steps, theorem)
        except RefusedError as refusal:
            self.failures.append(refusal.failure)
        except KernelError as error:
            why = _WHY["unknown"] if isinstance(error, UndecidedError) else f"{error}. Say it another way."
            self.failures.append(Failure(self.place or statement.place, why))
        return Proof(statement, failure=self.failures[0], later_failures=tuple(self.failures[1:]))

    def grant(self, goal: Term, refusal: RefusedError) -> Theorem:
        """Note a bad step, and go on as if it held."""
        self.failures.append(refusal.failure)
        return granted(goal)

    def derive(self, goal: Term, reasons: Reasons, at: Situation, effort: int = EFFORT) -> tuple[Theorem, int]:
        """Prove a step, with routine reasoning if it does not follow at once; and say what effort that took."""
        try:
            return at.derive(goal, reasons), 0
        except UndecidedError:
            routine = Routine(Toolkit(partial(self._routine_lemma, at), at.definitions, at.scope.symbols), effort)
            chosen = [self.known[step] for step in at.context if step.kind == "choose" and not step.label]
            reasons = replace(reasons, facts=[*reasons.facts, *chosen], background=list(at.background))
            if effort and at.routine and (theorem := routine.derive(goal, reasons)):
                return theorem, max(routine.spent, 1)
            raise

    def pruned(self, inference: Inference, sources: Sequence[Citable], effort: int) -> Justified:
        """Set apart the reasons without which a step follows as easily. Naming what goes without saying is no fault."""
        at, goal = inference.at, inference.goal
        kept, needless = dict(enumerate(inference.cited)), list[Citable]()
        for position, source in reversed(list(enumerate(sources))):
            if isinstance(source, Step):
                unsaid = self.known[source] in inference.carried or source.defines is not None
            elif isinstance(source, Fact):
                unsaid = not source.theorems or effort > 0
            else:
                unsaid = source.bundled and (source.name in SUBSUMED or (effort > 0 and source.name in ROUTINE))
            if not unsaid:
                others = [node for other, node in kept.items() if other != position]
                with suppress(UndecidedError):
                    self.derive(goal, self.reasons_for(goal, others, inference.carried, at)[0], at, effort)
                    needless.insert(0, source)
                    del kept[position]
        return Justified(goal, tuple(sources[position] for position in kept), tuple(needless))

    def _routine_lemma(self, at: Situation, label: str) -> Theorem | None:
        source = at.routine.get(label)
        return source.theorems[0] if isinstance(source, Fact) else self.proof_of(source).theorem if source else None

    def require_meaning(self, formula: Term, at: Situation, place: str) -> list[Theorem]:
        """Refuse a formula that may divide by zero, take an empty maximum, or leave a function's domain.

        Return the theorems that its limits exist, which a step needs in order to speak of them.
        """
        known, limits = frozenset(fact.conclusion for fact in (*at.background, *at.results)), []
        for condition, slip in dict(side_conditions(formula, known)).items():
            if (theorem := self._evident(condition, at, slip == DIVERGES)) is None:
                raise RefusedError(Failure(place, f"{slip}. Assume or show this first.", condition, "", at.context))
            limits += [theorem] if slip == DIVERGES else []
        return limits

    def _evident(self, condition: Term, at: Situation, of_limit: bool) -> Theorem | None:
        """Derive it from what is known. Few facts are tried first: needless ones can stall the solver."""
        if (theorem := self.meanings.get(condition)) and theorem.hypotheses <= at.suppositions:
            return theorem
        related = [fact for fact in at.results if not condition.variables.isdisjoint(fact.conclusion.variables)]
        for facts in dict.fromkeys([(), *((fact,) for fact in reversed(related)), tuple(related), at.results]):
            with suppress(UndecidedError):
                theorem = self.meanings[condition] = at.derive(condition, Reasons(list(facts)))
                return theorem
        for sources in chain(self._on_convergence(condition, at) if of_limit else (), [[]]):
            lemmas = [lemma for source in sources if (lemma := self.proof_of(source).theorem)]
            with suppress(UndecidedError):
                reasons = Reasons(related, schemas=[(lemma, lemma.conclusion.variables) for lemma in lemmas])
                theorem = self.meanings[condition] = self.derive(condition, reasons, at, _MEANING_EFFORT)[0]
                self.on_limits += sources
                return theorem
        return None

    def _on_convergence(self, condition: Term, at: Situation) -> Iterator[list[Proposition]]:
        """The earlier theorems that show a sequence like the condition's to converge, the latest first."""
        for source in reversed(list(at.labels.values())):
            if isinstance(source, Proposition) and kernel.TENDS in source.claim.symbols:
                sequences = [part.args[0] for part in source.claim.subterms() if part.head is kernel.TENDS]
                alike = any(each.symbols - each.variables <= condition.symbols for each in sequences)
                if alike and self.proof_of(source).theorem:
                    yield [source]

    def learn(self, step: Step, theorem: Theorem, at: Situation, quietly: bool) -> Situation:
        """Make a step citable; if `quietly`, later steps may use it without citing it."""
        self.known[step] = theorem
        return replace(
            at,
            labels={**at.labels, step.label: step} if step.label else at.labels,
            background=(*at.background, theorem) if quietly else at.background,
            results=at.results if quietly else (*at.results, theorem),
        )

    def reasons_for(
        self, goal: Term, cited: Sequence[SyntaxNode | str], carried: Sequence[Theorem], at: Situation
    ) -> tuple[Reasons, list[Citable]]:
        """What a step may use, and what its citations name. A citation is a node of the proof, or just a label."""
        reasons, sources = Reasons(list(carried)), list[Citable]()
        for node in cited:
            label, hints = (node, []) if isinstance(node, str) else (node.children[0], node.children[1:])
            if (source := at.labels.get(label)) is None:
                hint = suggestion(str(label), at.labels)
                missing = f"no earlier step, definition or theorem is called {quoted(str(label))}.{hint}"
                raise FormatError(missing, self.place if isinstance(node, str) else at.scope.place(node))
            sources.append(source)
            if source is DEFINITION:
                meant: list[Citable] = [fact for symbol, fact in at.definitions.items() if symbol in goal.symbols]
            elif more := [lemma for theorem, lemma in at.extensions if theorem is source]:
                assert isinstance(source, Proposition)
                # A proof that never speaks of V* or the like can use only what is said of any solution.
                formulas = (goal, *(fact.conclusion for fact in (*at.results, *at.background)))
                of_values = any(map(_speaks_of_values, formulas))
                meant = [each for each in (source, *more) if of_values or not _speaks_of_values(each.formula)] or [
                    source
                ]
            else:
                meant = [source]
            for each in meant:
                self._cite(each, hints, at, reasons)
        for step in reversed(at.context):  # an abbreviation may be unfolded wherever it occurs
            if step.defines and any(step.defines in f.symbols for f in (goal, *(f.conclusion for f in reasons.facts))):
                reasons.facts.append(self.known[step])
        return reasons, sources

    def _cite(self, source: Citable, hints: Sequence[SyntaxNode], at: Situation, reasons: Reasons) -> None:
        if isinstance(source, Step):
            theorems, free = [self.known[source]], False
        elif isinstance(source, Fact):
            theorems, free = list(source.theorems), True
        elif (proof := self.proof_of(source)).theorem:
            theorems, free = [proof.theorem], True
        else:
            reason = f"this rests on {quoted(source.name)}, which is not proved."
            if not any(failure.reason == reason for failure in self.failures):
                self.failures.append(Failure(self.place, reason))
            theorems, free = [granted(source.formula)], True
        if source is at.routine.get(LINEARITY):
            reasons.linearity = theorems.pop()
        for theorem in theorems:
            sought = {name.name: name for name in theorem.conclusion.variables} if free else {}
            values = {}
            for hint in hints:
                written = name_of(hint.children[0])
                if name := sought.pop(written, None):
                    values[name] = hinted(name, hint, at.scope)
                elif hint.children[1] is None:
                    reasons.hints.setdefault(written, []).append(at.scope.any_value(hint.children[2]))
            theorem = kernel.instantiate(theorem, values) if values else theorem
            if sought:
                reasons.schemas.append((theorem, frozenset(sought.values())))
            else:
                reasons.facts.append(theorem)
            if isinstance(source, Proposition) and source.bundled and source.name in SUBSUMED and not hints:
                reasons.subsumed.add(theorem)


class _Block:
    """Checks steps that end in a goal. Each step adds to what is known, and "fix" and "suppose" narrow the goal."""

    def __init__(self, checker: Checker, goal: Term, at: Situation, standing: tuple[Step, ...] = ()) -> None:
        self.checker, self.goal, self.at = checker, goal, at
        self.standing = standing  # the case at hand, and what is supposed for a contradiction: these need no citing
        self.steps: list[Step] = []
        self.closings: list[Closing] = []  # applied last to first, they lead back from the narrowed goal
        self.last: Step | None = None  # the latest result

    def check(self, block: SyntaxNode) -> tuple[tuple[Step, ...], Theorem]:
        *nodes, ending = block.children
        for node in nodes:
            self.checker.place = self.at.scope.place(node)
            getattr(self, f"_{node.data}")(node)
        self.checker.place = self.at.scope.place(ending)
        theorem = {"induction": self._induction, "cases": self._cases}.get(ending.data, self._qed)(ending)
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
            fits = t.is_universal(self.goal) and t.variable_for(self.goal, "").sort == each.name.sort
            whole = t.instance(self.goal, t.as_term(each.name)) if fits else t.FALSE
            body = whole.args[1] if each.guard and whole.head is t.IMPLIES else whole
            if not fits or each.every(body) != self.goal:
                raise self._mismatch(node, "'fix' must match a leading 'for all' of the goal, which")
            self.goal = body
            self.closings.append(partial(kernel.generalise, name=each.name))
            if each.guard:
                self.closings.append(partial(kernel.discharge, formula=each.guard))
                self.at = replace(self.at, background=(*self.at.background, kernel.assume(each.guard)))
        self._introduce(Step("fix", scope.place(node), ranges=tuple(ranges)), scope)

    def _suppose(self, node: SyntaxNode) -> None:
        label, formula = node.children[0], self.at.scope.formula(node.children[1])
        step = self._step("suppose", node, formula, label)
        if self.goal.head is t.IMPLIES and self.goal.args[0] == formula:
            self.goal = self.goal.args[1]
            self.closings.append(partial(kernel.discharge, formula=formula))
        else:
            step = replace(step, absurd=True)
            self._deny(formula, node)
            self.standing += (step,)
        self.at = self.checker.learn(step, kernel.assume(formula), self.at, quietly=not label)
        self._introduce(step, self.at.scope)

    def _deny(self, formula: Term, node: SyntaxNode) -> None:
        """Begin a proof by contradiction: the goal must hold if the formula does not."""
        goal = self.goal
        self._require_meaning(formula, node)
        try:
            either, _ = self.checker.derive(t.OR(goal, formula), Reasons(), self.at, _MEANING_EFFORT)
        except UndecidedError:
            raise self._mismatch(
                node, "'suppose' must match a leading 'if' of the goal, or deny the goal, which"
            ) from None
        self.goal = t.FALSE
        self.closings.append(lambda absurdity: kernel.decide(goal, [kernel.discharge(absurdity, formula), either]))

    def _let(self, node: SyntaxNode) -> None:
        label, name, points, body = node.children
        value = self.at.scope.function(points.children if points else (), body)
        symbol = t.variable(name_of(name), t.Sort(value.term.sort.result), len(value.shape), Style(value.shape))
        names = [name_of(point) for point in points.children] if points else []
        formula = comparison(t.EQ, Shaped(t.as_term(symbol), value.shape), value, value.shape, names)
        self._require_meaning(formula, node)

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
        cited = [(reasons, first)] * (len(formulas) - len(more))
        cited += [(link.children[2], link.children[1]) for link in more]
        justified = [self._justify(f, *each, self._carried, label) for f, each in zip(formulas, cited, strict=True)]
        links, theorems = zip(*justified, strict=True)
        step = replace(self._step("have", node, whole, label), links=links, follows=bool(self._carried))
        self._conclude(step, link_up(whole, theorems))

    def _claim(self, node: SyntaxNode) -> None:
        label, formula = node.children[0], self.at.scope.formula(node.children[1])
        self._require_meaning(formula, node)
        try:
            steps, theorem = _Block(self.checker, formula, self.at, self.standing).check(node.children[2])
        except RefusedError as refusal:
            steps, theorem = (), self.checker.grant(formula, refusal)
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
        base_steps, base = _Block(self.checker, at_zero, at, self.standing).check(base_node)
        fixed = Step("fix", at.scope.place(node), ranges=(Ranging(name, None),))
        supposed = self._step("suppose", node, at_k, "induction")
        inner = self.checker.learn(supposed, kernel.assume(at_k), inner, quietly=False)
        inner = replace(inner, context=(*at.context, fixed, supposed))
        steps, step = _Block(self.checker, at_next, inner, self.standing).check(step_node)
        blocks = (base_steps, (supposed, *steps))
        self.steps.append(replace(self._step("induction", node, goal), ranges=fixed.ranges, blocks=blocks))
        theorem = kernel.induction(universal, base, kernel.generalise(kernel.discharge(step, at_k), name))
        return kernel.decide(goal, [theorem, kernel.specialise(universal, name())]) if outer else theorem

    def _cases(self, node: SyntaxNode) -> Theorem:
        """Prove the goal in each case. The cases must cover everything, unless the last is "otherwise"."""
        reasons, *cases, otherwise = node.children
        arms = [(case, self.at.scope.formula(case.children[1])) for case in cases]
        covered = reduce(t.OR, [formula for _, formula in arms])
        if otherwise:
            arms.append((otherwise, t.NOT(covered)))
            covered = t.OR(covered, t.NOT(covered))
        link, cover = self._justify(covered, reasons, node, self.last, None)
        blocks, theorems = [], [cover]
        for case, formula in arms:
            self._require_meaning(formula, case)
            supposed = self._step("suppose", case, formula, case.children[0])
            inner = self.checker.learn(supposed, kernel.assume(formula), self.at, quietly=False)
            inner = replace(inner, context=(*inner.context, supposed))
            block = _Block(self.checker, self.goal, inner, (*self.standing, supposed))
            steps, theorem = block.check(case.children[-1])
            blocks.append((supposed, *steps))
            theorems.append(kernel.discharge(theorem, formula))
        self.steps.append(replace(self._step("cases", node, self.goal), links=(link,), blocks=tuple(blocks)))
        return kernel.decide(self.goal, theorems)

    def _require_meaning(self, formula: Term, node: SyntaxNode) -> list[Theorem] | None:
        """The theorems that a formula's limits exist; or None, with the failure noted, if it may have no meaning."""
        try:
            return self.checker.require_meaning(formula, self.at, self.at.scope.place(node))
        except RefusedError as refusal:
            if not any(each.formula == refusal.failure.formula for each in self.checker.failures):
                self.checker.failures.append(refusal.failure)
            return None

    def _justify(
        self, goal: Term, cited: SyntaxNode | None, node: SyntaxNode, carried: Step | None, label: str | None
    ) -> tuple[Justified, Theorem]:
        at, checker = self.at, self.checker
        if (limits := self._require_meaning(goal, node)) is None:
            return Justified(goal, ()), granted(goal)
        nodes = tuple(cited.children if cited else ())
        facts = tuple(checker.known[step] for step in (*([carried] if carried else []), *self.standing))
        facts += tuple(limits)
        reasons, sources = checker.reasons_for(goal, nodes, facts, at)
        inference = Inference(at, goal, reasons, nodes, facts, place=at.scope.place(node))
        try:
            theorem, effort = checker.derive(goal, reasons, at)
        except UndecidedError as error:
            refusal = at.refusal(node, _WHY[error.answer], goal, label or "")
            checker.inferences.append(replace(inference, failure=refusal.failure))
            return Justified(goal, tuple(sources)), checker.grant(goal, refusal)
        checker.inferences.append(replace(inference, is_routine=effort > 0))
        return checker.pruned(inference, sources, effort) if checker.prune else Justified(goal, (*sources,)), theorem
