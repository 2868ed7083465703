"""Derive one step from its reasons: choose instances, open quantifiers, and let the kernel decide."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial, reduce

from exactmdp.logic.checking.matching import Pool, instances, values_for
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging, for_all, hint_of, ranges_over

Closing = Callable[[Theorem], Theorem]  # generalises a variable that was fixed, or discharges a supposition
ROUNDS = 4
MAX_PREMISES = 400
DIVERGES = "a limit or an infinite sum may not exist"
_NO_STATE = "an argument may not be a state"
_NO_ACTION = "an action may not be one of that state's"


@dataclass
class Reasons:
    """What a step may use.

    `facts` hold as they stand. So do the `background` facts, but their terms do not steer the search. `schemas` are
    theorems with variables still to be chosen. `hints` are values for quantified variables, by name. `linearity` is
    the lemma on Σ(c f + g), if the step may take sums apart with it. `subsumed` are those of the schemas that routine
    reasoning does without.
    """

    facts: list[Theorem] = field(default_factory=list)
    background: list[Theorem] = field(default_factory=list)
    schemas: list[tuple[Theorem, frozenset[Symbol]]] = field(default_factory=list)
    hints: dict[str, list[Term]] = field(default_factory=dict)
    linearity: Theorem | None = None
    subsumed: set[Theorem] = field(default_factory=set)


def instance_of(theorem: Theorem, /, **values: Term) -> Theorem:
    """Give values, by name, to those of a theorem's variables that it has."""
    names = theorem.conclusion.variables
    return kernel.instantiate(theorem, {name: values[name.name] for name in names if name.name in values})


def derive(goal: Term, reasons: Reasons, names: Mapping[str, Symbol]) -> Theorem:
    """Prove the goal from the reasons, or raise `UndecidedError`. `names` are the variables in scope."""
    for fact in reasons.facts:
        if fact.conclusion == goal:
            return fact
    search = Search(goal, reasons, names)
    for round_ in range(ROUNDS):
        if not search.grow() and round_:
            break
        try:
            return search.decide()
        except UndecidedError as error:
            if error.answer == "unknown":  # more premises would only make it harder
                raise
    raise UndecidedError("sat")


def _quantifiers(formula: Term, holds: bool) -> Iterator[tuple[Term, bool]]:
    """Each outermost "for all", and whether it is there to be used (True) or to be proved (False)."""
    if t.is_universal(formula):
        yield formula, holds
    elif formula.head in t.CONNECTIVES:
        for i, part in enumerate(formula.args):
            yield from _quantifiers(part, holds != (formula.head is t.NOT or (formula.head is t.IMPLIES and i == 0)))
            if formula.head is t.IFF:
                yield from _quantifiers(part, not holds)


class Search:
    """The premises gathered for one step.

    If terms are given as `ignored`, no schema is applied to them, nor to terms that came from that schema itself.
    """

    def __init__(
        self, goal: Term, reasons: Reasons, names: Mapping[str, Symbol], ignored: frozenset[Term] | None = None
    ) -> None:
        self.ignored = {} if ignored is None else {theorem: ignored for theorem, _ in reasons.schemas}
        self.goal, self.reasons, self.names = goal, reasons, names
        self.pool = Pool()
        self.premises: dict[Term, Theorem] = {}
        self.witnesses: dict[Term, Symbol] = {}
        self.usable: list[Term] = []
        self.tried: set[object] = set()
        self.known = {part for fact in reasons.facts + reasons.background for part in t.conjuncts(fact.conclusion)}
        self.quiet = {part for fact in reasons.background for part in t.conjuncts(fact.conclusion)}
        self.pool.add(goal)
        self.open(goal, False)
        for fact in reasons.facts:
            self.add(fact)
        for fact in reasons.background:
            self.add(fact, steer=False)

    def decide(self) -> Theorem:
        theorem = kernel.decide(self.goal, list(self.premises.values()))
        for universal, witness in reversed(self.witnesses.items()):
            theorem = kernel.forget_witness(theorem, universal, witness)
        return theorem

    def add(self, theorem: Theorem, new_part: Term | None = None, holds: bool = True, steer: bool = True) -> None:
        """Take a premise. `new_part` is the part of it that has not been looked at before."""
        if theorem.conclusion in self.premises or len(self.premises) >= MAX_PREMISES:
            return
        self.premises[theorem.conclusion] = theorem
        new_part = new_part or theorem.conclusion
        if steer:
            self.pool.add(new_part)
        self.open(new_part, holds)

    def open(self, formula: Term, holds: bool) -> None:
        for universal, usable in _quantifiers(formula, holds):
            if usable and universal not in self.usable:
                self.usable.append(universal)
            elif not usable and universal not in self.witnesses and universal not in self.known:
                witness = self.witnesses[universal] = t.variable_for(universal, "w")
                case = kernel.assume(kernel.hardest_case(universal, witness))
                self.add(case, case.conclusion.args[0], False)

    def first_time(self, *key: object) -> bool:
        new = key not in self.tried
        self.tried.add(key)
        return new and len(self.premises) < MAX_PREMISES

    def grow(self) -> bool:
        """Add a round of instances, and say whether there were any."""
        before = len(self.premises)
        for theorem, sought in self.reasons.schemas:
            if not self.first_time(theorem, len(self.pool.seen)):  # no new terms, or no room
                continue
            seen, ignored = set(self.pool.seen), self.ignored.get(theorem, frozenset())
            for binding in instances(theorem.conclusion, sought, self.pool, self.names, ignored):
                if self.first_time(theorem, frozenset(binding.items())):
                    self.add(kernel.instantiate(theorem, binding))
            if theorem in self.ignored and theorem.conclusion.head is not t.EQ:  # a definition may unfold again
                self.ignored[theorem] = ignored | (self.pool.seen - seen)
        if self.reasons.linearity:
            for total in list(self.pool.by_head.get(t.SUM, ())):
                if not total.loose and self.first_time(total):
                    self.take_apart(total, self.reasons.linearity)
        for universal in self.usable:  # grows as inner quantifiers come to light
            if len(self.premises) >= MAX_PREMISES:
                break
            hinted = self.reasons.hints.get(hint_of(universal), [])
            sort = t.variable_for(universal, "").sort
            for value in hinted + values_for(universal, self.pool, reversed(list(self.names.values()))):
                if sort.admits(value.sort) and self.first_time(universal, value):
                    instance = kernel.specialise(universal, value)
                    self.add(instance, instance.conclusion.args[1])
        return len(self.premises) > before

    def take_apart(self, total: Term, lemma: Theorem) -> None:
        """Write a sum as a combination of sums of monomials, by one instance of linearity for each."""
        bound, whole = total.args
        i = t.variable("i")
        parts = _monomials(t.apply(whole, i()), i)
        if len(parts) == 1 and parts[0] == (t.ONE, t.apply(whole, i())):
            return
        names = {name.name: name for name in lemma.conclusion.variables}
        while parts:
            (coefficient, monomial), parts = parts[0], parts[1:]
            rest = reduce(t.ADD, (t.MUL(*each) for each in parts), t.ZERO)
            values = {"n": bound, "h": whole, "c": coefficient, "f": t.abstract(monomial, i), "g": t.abstract(rest, i)}
            whole = values["g"]
            self.tried |= {(t.SUM(bound, values[name]),) for name in "fg"}
            self.add(kernel.instantiate(lemma, {names[name]: value for name, value in values.items()}))


def _monomials(body: Term, i: Symbol) -> list[tuple[Term, Term]]:
    """Expand a term into pairs: a coefficient that does not depend on `i`, and a product that does."""

    def expand(term: Term) -> list[tuple[Term, tuple[Term, ...]]]:
        if i not in term.symbols:
            return [(term, ())]
        if term.head in (t.ADD, t.SUB, t.NEG):
            *first, last = map(expand, term.args)
            signed = last if term.head is t.ADD else [(t.NEG(c), factors) for c, factors in last]
            return [*(first[0] if first else ()), *signed]
        if term.head is t.DIV and i not in term.args[1].symbols:
            return [(t.DIV(c, term.args[1]), factors) for c, factors in expand(term.args[0])]
        if term.head is t.MUL:
            left, right = map(expand, term.args)
            if len(left) * len(right) <= MAX_PREMISES // 10:
                return [(_product([c, d]), f + g) for c, f in left for d, g in right]
        return [(t.ONE, (term,))]

    return [(coefficient, _product(sorted(factors, key=repr))) for coefficient, factors in expand(body)]


def _product(factors: Sequence[Term]) -> Term:
    return reduce(t.MUL, [factor for factor in factors if factor != t.ONE] or [t.ONE])


def _demands(head: Symbol, args: Sequence[Term], depth: int) -> Iterator[tuple[Term, str]]:
    """What one symbol asks of its arguments."""
    if head is t.DIV and not (isinstance(args[1].head, Fraction) and args[1].head):
        yield t.NE(args[1], t.ZERO), "a denominator may be 0"
    elif head is t.MAX:
        yield t.GE(args[0], t.ONE), "a maximum may be over nothing"
    elif head is t.MONUS:
        yield t.LE(args[1], args[0]), "an index may be negative"
    elif head is t.LIMIT:
        limit = t.variable("L", t.REAL)
        yield Ranging(limit, None).some(kernel.TENDS(args[0], limit())), DIVERGES
    elif head.style.parameters:
        values = dict(zip(head.style.parameters, args, strict=True))
        for each in head.style.provided:
            yield t.substitute(each, values), f"{head.name} is defined only under a condition"
        for each in head.style.ranges:
            membership = t.substitute(each, values)
            yield from side_conditions(membership.args[1], depth=depth)
            yield membership, _NO_STATE if each.args[1].head is t.STATES else _NO_ACTION
    else:
        for i, place in enumerate(("S",) if head is t.ACTIONS else head.style.places):
            if place == "S":
                yield t.LT(args[i], t.STATES()), _NO_STATE
            elif place == "A":
                yield t.LT(args[i], t.ACTIONS(args[i - 1])), _NO_ACTION


@lru_cache(maxsize=1024)
def _point(name: str, depth: int) -> Symbol:
    """The variable that opens a binder inside `depth` others. As it is always the same, its terms are built once."""
    return t.variable(name)


def side_conditions(term: Term, known: frozenset[Term] = frozenset(), depth: int = 0) -> Iterator[tuple[Term, str]]:
    """What must hold, besides what is `known`, for a formula to mean what it seems to; each with the slip it prevents.

    The kernel is sound without them: it knows nothing of 1/0, of an empty maximum or of v outside S. But a reader
    could be misled.
    """
    head, args = term.head, term.args
    if t.placeholder_of(term):
        name = t.variable_for(term, term.hint)
        for condition, slip in side_conditions(t.instance(term, t.as_term(name)), known, depth):
            yield t.for_every(name, condition), slip
        return
    if isinstance(head, Symbol):
        yield from (demand for demand in _demands(head, args, depth) if demand[0] not in known)
    for position, arg in enumerate(args):
        if not arg.args:
            continue
        guards, points = [], list[Symbol]()
        if position and head in (t.IMPLIES, t.AND, t.OR, t.IF):
            guards.append(t.NOT(args[0]) if head is t.OR or position == 2 else args[0])
        while arg.head is None:
            points.append(_point(arg.hint or "s", depth + len(points)))
            arg = t.apply(arg, points[-1]())
        if points and head in (t.SUM, t.MAX):
            guards.append(t.LT(points[0](), args[0]))
        elif points and isinstance(head, Symbol) and head not in (t.ALL, t.LIMIT, kernel.TENDS):
            guards += [each.guard for each in ranges_over(head.style.shapes[position], points) if each.guard]
        for condition, slip in side_conditions(arg, known.union(guards) if guards else known, depth + len(points)):
            if head is t.ALL and (plain := _whatever_the_state(condition, points[0])):
                yield plain, slip
                continue
            condition = t.IMPLIES(t.conjunction(guards), condition) if guards else condition
            yield for_all([Ranging(point, None) for point in points], condition), slip


def _whatever_the_state(condition: Term, s: Symbol) -> Term | None:
    """The γ < 1 of "if s ∈ S then γ < 1". There is always a state, so the two ask the same."""
    is_guarded = condition.head is t.IMPLIES and condition.args[0] == t.LT(s(), t.STATES())
    return condition.args[1] if is_guarded and s not in condition.args[1].symbols else None


def link_up(whole: Term, links: Sequence[Theorem]) -> Theorem:
    """Prove a ≤ c from the links a ≤ b and b = c, all under the same "for all" and "if"."""
    if len(links) == 1:
        return links[0]
    premises, shapes = list(links), [link.conclusion for link in links]
    closings: list[Closing] = []
    while whole.head is t.IMPLIES or t.is_universal(whole):
        if t.is_universal(whole):
            point = t.variable_for(whole, "x")
            premises += [kernel.specialise(shape, t.as_term(point)) for shape in shapes]
            whole, *shapes = (t.instance(formula, t.as_term(point)) for formula in (whole, *shapes))
            closings.append(partial(kernel.generalise, name=point))
        else:
            premises.append(kernel.assume(whole.args[0]))
            closings.append(partial(kernel.discharge, formula=whole.args[0]))
            whole, *shapes = (formula.args[1] for formula in (whole, *shapes))
    theorem = kernel.decide(whole, premises)
    for closing in reversed(closings):
        theorem = closing(theorem)
    return theorem
