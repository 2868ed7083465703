"""Fill in what a reader does unasked: substitution, symmetry, algebra under Σ, and comparison term by term.

When a step does not follow at once, this looks for small lemmas about its terms and hands them to the solver. It makes
them with the kernel, from the step's own reasons and from `ROUTINE`, so a mistake here can only lose a proof.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, permutations

from exactmdp.logic.checking import sums
from exactmdp.logic.checking.records import Fact
from exactmdp.logic.checking.tactics import Reasons, Search, instance_of
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import (
    Ranging,
    Shaped,
    arguments_of,
    bound_of,
    chooser_of,
    comparison,
    for_all,
    hint_of,
)

# The bundled results, and parts of the setting, that a step may use without citing them.
ROUTINE = (
    "linearity", "compare-sums", "equal-sums", "zero-sum", "constant-sum", "one-term", "swap-sums", "size-of-sum",
    "max-bound", "max-attained", "compare-maxima", "equal-maxima", "power-sign", "power-bound", "power-order",
    "norm-bound", "norm-sign", "P-nonnegative", "P-total", "certain-policy", "equal-limits", "limit-value", "states",
    "actions", "power-sum",
)  # fmt: skip
# Citing one of these asks for what is done here anyway, and its instances would only distract the solver.
SUBSUMED = frozenset({
    "linearity", "compare-sums", "equal-sums", "swap-sums", "weighted-sums", "compare-maxima", "equal-maxima",
    "equal-norms", "substitution", "policy-substitution", "equal-means", "equal-policies", "one-term", "norm-symmetric",
})  # fmt: skip
EFFORT = 500  # questions to the solver for one step; an "unknown" counts as `_HARD`
_HARD = 25
_MANY = 50  # premises. A question with more counts for more.
_MAX_DEPTH = 3
_MAX_PAIRS = 24
_congruences: dict[Symbol, Theorem] = {}


@dataclass(frozen=True)
class Toolkit:
    """What routine reasoning may use: `lemma` finds a result of `ROUTINE` if it is in force, and the definitions."""

    lemma: Callable[[str], Theorem | None]
    definitions: Mapping[object, Fact]
    names: Mapping[str, Symbol]

    @property
    def laws(self) -> sums.Laws | None:
        found = [law for name in ("linearity", "one-term", "constant-sum", "swap-sums") if (law := self.lemma(name))]
        return sums.Laws(*found) if len(found) == 4 else None

    def use(self, name: str, /, **values: Term) -> list[Theorem]:
        return [instance_of(theorem, **values)] if (theorem := self.lemma(name)) else []

    def unfolding(self, term: Term) -> Theorem:
        """The definition of a term's symbol, at the term's arguments."""
        return kernel.instantiate(self.definitions[term.head].theorems[0], arguments_of(term))


class _SpentError(Exception):
    """The effort allowed for a step is used up."""


class Routine:
    """The search for one step. `spent` counts its questions to the solver."""

    def __init__(self, toolkit: Toolkit, effort: int = EFFORT, pending: frozenset[Symbol] = frozenset()) -> None:
        self.toolkit, self.effort, self.spent = toolkit, effort, 0
        self.pending = pending  # the symbols whose congruence is being proved

    def derive(self, goal: Term, reasons: Reasons) -> Theorem | None:
        kept = [schema for schema in reasons.schemas if schema[0] not in reasons.subsumed]
        signs = [theorem for name in ("P-nonnegative", "P-total") if (theorem := self.toolkit.lemma(name))]
        reasons = replace(reasons, schemas=kept, linearity=None, background=[*reasons.background, *signs])
        with suppress(_SpentError):
            return self.prove(goal, reasons, frozenset(), 0)
        return None

    def prove(self, goal: Term, reasons: Reasons, old: frozenset[Term], depth: int) -> Theorem | None:
        """Open the goal, and work on its parts. The `old` terms have been looked at by an outer goal."""
        if t.is_universal(goal):
            name = t.variable_for(goal, hint_of(goal))
            theorem = self.prove(t.instance(goal, t.as_term(name)), reasons, old, depth)
            return theorem and kernel.generalise(theorem, name)
        if goal.head is t.IMPLIES:
            supposed = replace(reasons, facts=[*reasons.facts, kernel.assume(goal.args[0])])
            theorem = self.prove(goal.args[1], supposed, old, depth)
            return theorem and kernel.discharge(theorem, goal.args[0])
        if goal.head is t.AND:
            first = self.prove(goal.args[0], reasons, old, depth)
            if first and (second := self.prove(goal.args[1], reasons, old, depth)):
                return kernel.decide(goal, [first, second])
            return None
        if goal.head in (t.EQ, t.LE, t.GE) and goal.args[0] == goal.args[1]:
            return kernel.decide(goal)
        return _Attempt(self, goal, reasons, old, depth).proof()

    def ask(self, search: Search) -> Theorem | None:
        if self.spent >= self.effort:
            raise _SpentError
        self.spent += 1 + (len(search.premises) // _MANY) ** 2
        try:
            return search.decide()
        except UndecidedError as error:
            self.spent += _HARD * (error.answer == "unknown")
            return None

    def congruence(self, symbol: Symbol) -> Theorem | None:
        """That a defined symbol has equal values at equal functions. The second of each pair has a prime."""
        if symbol not in _congruences and symbol not in self.pending and (theorem := self._congruence(symbol)):
            _congruences[symbol] = theorem
        return _congruences.get(symbol)

    def _congruence(self, symbol: Symbol) -> Theorem | None:
        style, definition = symbol.style, self.toolkit.definitions[symbol]
        functions = [each for each in style.parameters if each.parameters]
        twins = {f: t.as_term(t.variable(f.name + "″", f.result, len(f.parameters), f.style)) for f in functions}
        same = t.conjunction([_pointwise_equal(t.as_term(f), twins[f], f.style.places) for f in functions])
        applied = symbol(*map(t.as_term, style.parameters))
        claim = (t.IFF if symbol.result == t.BOOL else t.EQ)(applied, t.substitute(applied, twins))
        claim = t.IMPLIES(t.conjunction(list(style.ranges)), claim) if style.ranges else claim
        counter = definition.counter
        points = [each for each in style.parameters if each.sort == t.NAT and each is not counter]
        claim = for_all([Ranging(point, None) for point in points], claim)
        schemas = [(each, each.conclusion.variables) for each in definition.theorems]
        basis = [theorem for name in ("states", "actions") if (theorem := self.toolkit.lemma(name))]
        inner = Routine(self.toolkit, pending=self.pending | {symbol})

        def prove(goal: Term, *more: Term) -> Theorem | None:
            return inner.derive(goal, Reasons([*map(kernel.assume, (same, *more))], basis, schemas))

        if counter is None:
            theorem = prove(claim)
        else:
            base = prove(t.substitute(claim, {counter: t.ZERO}))
            step = base and prove(t.substitute(claim, {counter: t.ADD(counter(), t.ONE)}), claim)
            if not base or not step:
                return None
            step = kernel.generalise(kernel.discharge(step, claim), counter)
            theorem = kernel.induction(t.for_every(counter, claim), base, step)
        return theorem and kernel.discharge(theorem, same)


def _pointwise_equal(left: Term, right: Term, places: tuple[str, ...]) -> Term:
    return comparison(t.EQ, Shaped(left, places), Shaped(right, places), places)


def _is_norm(term: Term) -> bool:
    return isinstance(term.head, Symbol) and term.head.name == "‖"


def _outermost(term: Term) -> Iterator[Term]:
    """The parts of a formula that are not arithmetic or logic."""
    if term.head in t.ARITHMETIC | t.RELATIONS | t.CONNECTIVES:
        for arg in term.args:
            yield from _outermost(arg)
    else:
        yield term


def _replaced(term: Term, old: Term, new: Term) -> Term:
    """Put one term for another where it stands outside every sum and operator."""
    if term != old and term.head in t.ARITHMETIC | t.RELATIONS:
        return Term(term.head, tuple(_replaced(arg, old, new) for arg in term.args))
    return new if term == old else term


class _Attempt:
    """One goal with no "for all", "if" or "and" in front. Each stage adds premises, the cheapest stages first."""

    def __init__(self, routine: Routine, goal: Term, reasons: Reasons, old: frozenset[Term], depth: int) -> None:
        self.routine, self.toolkit, self.goal, self.reasons = routine, routine.toolkit, goal, reasons
        self.old, self.depth = old, depth
        self.own = set(goal.subterms())
        self.search = Search(goal, reasons, routine.toolkit.names, old - self.own)
        self.parts: set[tuple[Term, Term]] = set()  # a sum, and one of those that it was taken apart into
        self.compared: set[tuple[Term, Term]] = set()

    def proof(self) -> Theorem | None:
        asked = -1
        for _ in self._stages():
            if len(self.search.premises) > asked:
                asked = len(self.search.premises)
                if theorem := self.routine.ask(self.search):
                    return theorem
        return None

    def _stages(self) -> Iterator[None]:
        """Add premises, and pause wherever it is worth asking the solver."""
        search = self.search
        search.grow()
        self._unfold_properties()
        search.grow()
        self._take_sums_apart()
        search.grow()
        if not self.depth:
            yield
        self._recall()
        search.grow()
        self._take_sums_apart()
        search.grow()
        yield
        if self.depth >= _MAX_DEPTH:
            return
        self._exchange_sums()
        self._bound_sizes()
        yield
        yield from self._compare_pairs(likely=True)
        yield from self._merge_sums()
        yield from self._at_the_maximum()
        yield from self._unfold_under_sums()
        yield from self._both_signs()
        yield from self._compare_pairs(likely=False)

    def _terms(self, *heads: object, new: bool = True) -> list[Term]:
        pool = self.search.pool.by_head
        found = (term for head in heads for term in pool.get(head, ()))
        return [term for term in found if not term.loose and not (new and term in self.old and term not in self.own)]

    def _add(self, theorems: Sequence[Theorem], steer: bool = True) -> None:
        for theorem in theorems:
            self.search.add(theorem, steer=steer)

    def _state(self, theorems: Sequence[Theorem]) -> None:
        """Add premises that need no more looking into."""
        self.search.premises.update((theorem.conclusion, theorem) for theorem in theorems)

    def _show(self, claim: Term) -> bool:
        """Prove a lemma, of those witnesses in it that lie in their ranges, and add it."""
        guards: list[Term] = []
        for universal, witness in reversed(self.search.witnesses.items()):
            if bound_of(universal) and any(witness in each.symbols for each in (claim, *guards)):
                guards.append(t.instance(universal, witness()).args[0])
        for guard in guards:
            claim = t.IMPLIES(guard, claim)
        old = self.old | self.search.pool.seen
        if theorem := self.routine.prove(claim, self.reasons, old, self.depth + 1):
            self._state([theorem])
        return theorem is not None

    def _unfold_properties(self) -> None:
        """Say what "is a policy", "is greedy" and the like mean."""
        search = self.search
        for formula in [self.goal, *search.premises]:
            for term in _outermost(formula):
                if term.sort != t.BOOL or term.head not in self.toolkit.definitions or term.head is kernel.TENDS:
                    continue
                if isinstance(term.head, Symbol) and term.head.name == "policy" and (f := chooser_of(term.args[0])):
                    self._add(self.toolkit.use("certain-policy", f=f))
                meaning = self.toolkit.unfolding(term)
                if term in self.own and term not in search.known:
                    search.add(meaning)
                else:
                    search.add(meaning, meaning.conclusion.args[1], steer=term not in search.quiet)

    def _take_sums_apart(self) -> None:
        if not self._terms(t.SUM) or (laws := self.toolkit.laws) is None:
            return
        for total in self._terms(t.SUM):
            with suppress(UndecidedError):
                polynomial, theorems = sums.normal_form(total, laws)
                self._state(theorems)
                for factor in (factor for factors in polynomial for factor in factors):
                    self.search.pool.add(factor)
                    self.parts |= {(total, factor), (factor, total)}

    def _recall(self) -> None:
        """Add what everyone knows of the powers, sums, maxima and norms at hand."""
        use, axioms = self.toolkit.use, kernel.AXIOMS
        for term in self._terms(t.POWER, t.SUM):
            count = term.args[term.head is t.POWER]
            name, value = ("power", {"x": term.args[0]}) if term.head is t.POWER else ("sum", {"f": term.args[1]})
            if count.head is t.ADD and count.args[1] == t.ONE:
                self._add([instance_of(axioms[name][1], n=count.args[0], **value)])
            elif count.head is t.ADD and name == "power":
                self._add(use("power-sum", j=count.args[0], k=count.args[1], **value))
            elif isinstance(count.head, Fraction) and count.head <= (0 if name == "power" else 4):
                self._add([instance_of(axioms[name][0], **value)])
                self._add([instance_of(axioms[name][1], n=t.number(n), **value) for n in range(int(count.head))])
        if self.goal.head is not t.EQ or self.depth == 0:
            for term in self._terms(t.POWER):
                if not isinstance(term.args[1].head, Fraction):
                    base, k = term.args
                    self._state([*use("power-sign", x=base, k=k), *use("power-bound", x=base, k=k)])
            for a, b in permutations(self._terms(t.POWER, new=False)[:4], 2):
                if a.args[0] == b.args[0] and a.args[1].variables != b.args[1].variables and self.goal.head is not t.EQ:
                    self._state(use("power-order", x=a.args[0], j=a.args[1], k=b.args[1]))
        for term in self._terms(t.LIMIT):
            self.search.pool.add(kernel.TENDS(term.args[0], term))
            self._add(use("limit-value", x=term.args[0]), steer=False)
        for term in self._terms(t.MAX, new=False):
            self._add(use("max-bound", n=term.args[0], f=term.args[1]), steer=False)
        for term in filter(_is_norm, self._terms(*self.toolkit.definitions, new=False)):
            if term.head is self.toolkit.names.get("‖S") and self.toolkit.definitions[term.head].label == "norm":
                with suppress(t.KernelError):  # a file may have a norm of its own
                    self._add([*use("norm-sign", v=term.args[0]), *use("norm-bound", v=term.args[0])], steer=False)
            elif term not in self.old:
                self._add([self.toolkit.unfolding(term)])
                self._add(use("max-bound", **self._maximum_in(term)), steer=False)
        # What is declared of a sequence of policies is found by way of its members.
        is_policy = self.toolkit.names.get("is policy")
        for head in [head for head in self.search.pool.by_head if isinstance(head, Symbol) and head.style.conditional]:
            if is_policy and head.variable and head.style.places[0] == "N" and head.style.places[-1] == "A":
                for term in self._terms(head):
                    self.search.pool.add(is_policy(t.apply(t.as_term(head), *term.args[:-2])))
                self.search.grow()
                self._unfold_properties()

    def _maximum_in(self, term: Term) -> dict[str, Term]:
        """The n and f of a maximum, or of a norm that is defined as one."""
        whole = self.toolkit.unfolding(term).conclusion.args[1] if _is_norm(term) else term
        count, terms = whole.args if whole.head is t.MAX else (t.ONE, Term(None, (whole,)))
        return {"n": count, "f": terms}

    def _compare_pairs(self, likely: bool) -> Iterator[None]:
        """Compare terms with one head. A pair is `likely` if the goal has both, or they have the same symbols."""

        def unlikeness(pair: tuple[Term, Term]) -> int:
            differing = len((pair[0].symbols ^ pair[1].symbols) - t.ARITHMETIC)
            return -1 if self.own.issuperset(pair) else differing and differing + self.own.isdisjoint(pair)

        heads = [
            head for head in self.search.pool.by_head if head in (t.SUM, t.MAX) or head in self.toolkit.definitions
        ]
        pairs = [
            (a, b)
            for head in heads
            for a, b in combinations(self._terms(head, new=False), 2)
            if (a, b) not in self.compared and self._comparable(a, b) and not {a, b} <= self.old - self.own
        ]
        for a, b in sorted(pairs, key=unlikeness)[: _MAX_PAIRS >> self.depth]:
            if likely and unlikeness((a, b)) > 0:
                break
            self.compared.add((a, b))
            if self._compare(a, b):
                yield

    def _comparable(self, a: Term, b: Term) -> bool:
        if a.head in (t.SUM, t.MAX):
            return a.args[0] == b.args[0] and ((a, b) not in self.parts or self.own.issuperset((a, b)))
        is_definite = (
            a.head is kernel.TENDS or t.LIMIT not in self.toolkit.definitions[a.head].theorems[0].conclusion.symbols
        )
        return is_definite and any(x != y and x.sort.arity for x, y in zip(a.args, b.args, strict=True))

    def _compare(self, a: Term, b: Term) -> bool:
        """Show that two sums, maxima or values of one operator are equal, or else in order."""
        symbol, use = a.head, self.toolkit.use
        assert isinstance(symbol, Symbol)
        if _is_norm(a):
            meanings = [self.toolkit.unfolding(term) for term in (a, b)]
            x, y = (each.conclusion.args[1] for each in meanings)
            if x.head is y.head is t.MAX and self._compare(x, y):
                self._state(meanings)
                return True
            return False
        if symbol is kernel.TENDS:
            lemmas = [
                each for p, q in ((a, b), (b, a)) for each in use("equal-limits", x=p.args[0], y=q.args[0], L=p.args[1])
            ]
            if equal := bool(lemmas) and all(self._show(lemma.conclusion.args[0]) for lemma in lemmas):
                self._state(lemmas)
            return equal
        if symbol in (t.SUM, t.MAX):
            kind, (n, f), g = "sums" if symbol is t.SUM else "maxima", a.args, b.args[1]
            lemmas = use(f"equal-{kind}", n=n, f=f, g=g)
            if self.goal.head is not t.EQ:
                orders = [(g, f), (f, g)] if self.goal.head in (t.GE, t.GT) else [(f, g), (g, f)]
                lemmas += [each for x, y in orders for each in use(f"compare-{kind}", n=n, f=x, g=y)]
        else:
            return self._substitute(symbol, a, b)
        for lemma in lemmas:
            if self._show(t.conjuncts(lemma.conclusion.args[0])[-1]):
                self._state([lemma])
                return True
        return False

    def _substitute(self, symbol: Symbol, a: Term, b: Term) -> bool:
        values: dict[str, Term] = {}
        for parameter, x, y in zip(symbol.style.parameters, a.args, b.args, strict=True):
            values |= {parameter.name: x, parameter.name + "″": y}
            if parameter.parameters and not self._show(_pointwise_equal(x, y, parameter.style.places)):
                return False
        if (theorem := self.routine.congruence(symbol)) is None:
            return False
        theorem = instance_of(theorem, **values)
        self.search.add(theorem, theorem.conclusion.args[1], steer=False)
        self.search.grow()
        return True

    def _difference(self) -> sums.TermPolynomial | None:
        """What the goal says is 0 or at most 0, with the cited definitions unfolded."""
        if self.goal.head not in t.RELATIONS - {t.NE}:
            return None
        left, right = self.goal.args[:: -1 if self.goal.head in (t.GE, t.GT) else 1]
        cited_last = sorted(self.search.premises, key=lambda each: each not in self.search.quiet)
        equations = (each.args for each in cited_last if each.head is t.EQ)
        meanings = {x: y for x, y in equations if x.head in self.toolkit.definitions and y.head is not t.MAX}

        def rewrite(term: Term) -> sums.TermPolynomial | None:
            if term not in meanings:
                return None
            meaning = meanings.pop(term)  # so that equations in a circle end
            polynomial = sums.multiplied_out(meaning, rewrite)
            meanings[term] = meaning
            return polynomial

        return sums.multiplied_out(t.SUB(left, right), rewrite)

    def _merge_sums(self) -> Iterator[None]:
        """Bring the goal's sums over one range under one Σ, and show that each term is 0, or at most 0."""
        difference, i = self._difference() or {}, t.variable("i")
        for bound in dict.fromkeys(f.args[0] for factors in difference for f in factors if f.head is t.SUM):
            inside, outside = sums.TermPolynomial(), sums.TermPolynomial()
            for factors, c in difference.items():
                k = next((k for k, f in enumerate(factors) if f.head is t.SUM and f.args[0] == bound), None)
                if k is None:
                    outside[factors] = c
                else:
                    inside[(*factors[:k], *factors[k + 1 :], t.apply(factors[k].args[1], i()))] = c
            merged = sums.as_number(inside)
            # What stands outside can come in, spread by weights that sum to 1.
            totals = [x for each in self.search.premises for x in each.subterms() if x.head is t.EQ and not x.loose]
            weights = [x.args[0].args[1] for x in totals if x.args[1] == t.ONE and x.args[0].args[:1] == (bound,)]
            weights += [t.abstract(x, i) for x in merged.subterms() if self._is_weight(x, i)]
            spread = [t.ADD(merged, t.MUL(t.apply(w, i()), sums.as_number(outside))) for w in dict.fromkeys(weights)]
            for terms in (
                [*spread[:2], merged] if outside and t.SUM not in sums.as_number(outside).symbols else [merged]
            ):
                f, zero = t.abstract(terms, i), t.abstract(t.ZERO, i)
                name = "equal-sums" if self.goal.head is t.EQ else "compare-sums"
                for lemma in self.toolkit.use(name, n=bound, f=f, g=zero):
                    if self._show(lemma.conclusion.args[0]):
                        self._state([lemma, *self.toolkit.use("zero-sum", n=bound)])
                        self.search.pool.add(t.SUM(bound, f))
                        self._take_sums_apart()
                        self.search.grow()
                        yield

    @staticmethod
    def _is_weight(term: Term, i: Symbol) -> bool:
        """Whether it is a probability of i, such as P(i | s, a)."""
        return isinstance(term.head, Symbol) and term.head.style.conditional and not term.loose and term.args[-1] == i()

    def _unfold_under_sums(self) -> Iterator[None]:
        """Write out, inside the goal's sums, the symbols whose definitions are cited."""
        cited = {theorem for theorem, _ in self.reasons.schemas}
        symbols = {x for x, fact in self.toolkit.definitions.items() if fact.theorems[0] in cited and not fact.counter}

        def unfolded(term: Term) -> Term:
            if term.symbols.isdisjoint(symbols):
                return term
            if term.head is None:
                i = t.variable("i")
                return t.abstract(unfolded(t.apply(term, i())), i)
            if term.head in symbols:
                return unfolded(self.toolkit.unfolding(term).conclusion.args[1])
            return Term(term.head, tuple(map(unfolded, term.args)))

        for total in [term for term in _outermost(self.goal) if term.head is t.SUM and not self.depth]:
            if (plain := unfolded(total)) != total and self._compare(total, plain):
                self.search.pool.add(plain)
        self._take_sums_apart()
        self.search.grow()
        yield

    def _exchange_sums(self) -> None:
        nested = [total for total in self._terms(t.SUM) if t.SUM in total.args[1].symbols]
        if not nested or (laws := self.toolkit.laws) is None:
            return
        for total in nested:
            with suppress(UndecidedError):
                if sums.normal_form(total, laws).polynomial == {(total,): 1}:
                    self._add(sums.exchanges(total, laws))
        self._take_sums_apart()
        self.search.grow()

    def _bound_sizes(self) -> None:
        """The triangle inequality, for each sum inside an absolute value."""
        if self.goal.head is not t.EQ:
            for size in self._terms(t.ABS):
                for total in (part for part in _outermost(size) if part.head is t.SUM):
                    self._add(self.toolkit.use("size-of-sum", n=total.args[0], f=total.args[1]))

    def _at_the_maximum(self) -> Iterator[None]:
        """What holds of every term of a maximum or a norm holds of it."""
        outer = [term for term in _outermost(self.goal) if term.head is t.MAX or _is_norm(term)]
        for term in self._terms(t.MAX) + list(filter(_is_norm, self._terms(*self.toolkit.definitions))):
            self._add(self.toolkit.use("max-attained", **self._maximum_in(term)))
            self._state([self.toolkit.unfolding(term)] if _is_norm(term) else [])
        self.search.grow()
        self.search.grow()
        yield
        for term in outer[:: -1 if self.goal.head in (t.GE, t.GT) else 1][:1] if self.goal.head in t.RELATIONS else ():
            parts, i = self._maximum_in(term), t.variable("i")
            claim = Ranging(i, parts["n"]).every(_replaced(self.goal, term, t.apply(parts["f"], i())))
            if self._show(claim):
                self.search.open(claim, True)
                self.search.grow()
                yield

    def _both_signs(self) -> Iterator[None]:
        """Show |x| ≤ y as x ≤ y and −x ≤ y, and an equation as two inequalities."""
        goal = self.goal
        smaller = goal.args[goal.head in (t.GE, t.GT)] if goal.head in (t.LE, t.LT, t.GE, t.GT) else t.ZERO
        if size := next(
            (x for x in smaller.subterms() if x.head is t.ABS and _replaced(goal, x, t.ZERO) != goal), None
        ):
            halves = [_replaced(goal, size, each) for each in (size.args[0], t.NEG(size.args[0]))]
        elif goal.head is t.EQ and not self.depth and any(x.head is t.MAX or _is_norm(x) for x in _outermost(goal)):
            halves = [t.LE(*goal.args), t.GE(*goal.args)]
        else:
            return
        if all(map(self._show, halves)):
            yield
