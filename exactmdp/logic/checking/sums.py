"""Algebra under Σ: write a sum as a combination of sums of monomials, with theorems that say so.

Factors that do not depend on the index come out, at every depth. So two sums that differ only by algebra come to the
same polynomial in the same simple sums, and the solver can do the rest.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from exactmdp.logic.checking.tactics import Reasons, derive, instance_of
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging

TermFactors = tuple[Term, ...]
TermPolynomial = dict[TermFactors, Fraction]
MAX_MONOMIALS = 40
_INDICES = [t.variable(f"i{depth}") for depth in range(100)]


class Laws(NamedTuple):
    """The lemmas that algebra under Σ rests on."""

    linearity: Theorem
    one_term: Theorem
    constant_sum: Theorem
    swap_sums: Theorem


class Rewriting(NamedTuple):
    """A polynomial that a term equals, and theorems from which that follows by arithmetic."""

    polynomial: TermPolynomial
    theorems: tuple[Theorem, ...] = ()


def product(factors: TermFactors) -> Term:
    return reduce(t.MUL, factors) if factors else t.ONE


def as_number(polynomial: Mapping[TermFactors, Fraction]) -> Term:
    terms = [product(factors if c == 1 else (t.number(c), *factors)) for factors, c in polynomial.items()]
    return reduce(t.ADD, terms) if terms else t.ZERO


def _added(*parts: tuple[TermPolynomial, int]) -> TermPolynomial:
    total: TermPolynomial = {}
    for polynomial, sign in parts:
        for factors, c in polynomial.items():
            total[factors] = total.get(factors, 0) + sign * c
    return {factors: c for factors, c in total.items() if c}


def _multiplied(left: TermPolynomial, right: TermPolynomial) -> TermPolynomial:
    return _added(*(({tuple(sorted(f + g, key=repr)): c * d}, 1) for f, c in left.items() for g, d in right.items()))


def _atom(term: Term) -> TermPolynomial:
    return {(term,): Fraction(1)}


def multiplied_out(term: Term, rewrite: Callable[[Term], TermPolynomial | None]) -> TermPolynomial:
    """Multiply out a term. `rewrite` may say what stands for a part that is no arithmetic."""
    head, args = term.head, term.args
    if isinstance(head, Fraction):
        return {(): head} if head else {}
    if head in (t.ADD, t.SUB, t.NEG):
        *first, last = (multiplied_out(arg, rewrite) for arg in args)
        return _added(*((each, 1) for each in first), (last, 1 if head is t.ADD else -1))
    if head is t.POWER and args[1].head in (1, 2, 3) and isinstance(args[1].head, Fraction):
        return multiplied_out(product((args[0],) * int(args[1].head)), rewrite)
    if head in (t.MUL, t.DIV):
        left = multiplied_out(args[0], rewrite)
        if head is t.MUL:
            right = multiplied_out(args[1], rewrite)
        else:
            by = args[1].head
            right = {(): 1 / by} if isinstance(by, Fraction) and by else _atom(t.DIV(t.ONE, args[1]))
        return _multiplied(left, right) if len(left) * len(right) <= MAX_MONOMIALS else _atom(term)
    found = rewrite(term)
    return _atom(term) if found is None else found


def _index_for(term: Term) -> Symbol:
    return next(each for each in _INDICES if each not in term.symbols)


def _picked(condition: Term, i: Symbol) -> Term | None:
    """The j of a condition i = j."""
    if condition.head is t.EQ and i() in condition.args:
        other = condition.args[condition.args[0] == i()]
        return other if other.sort == t.NAT and i not in other.symbols else None
    return None


@lru_cache(maxsize=4096)
def normal_form(total: Term, laws: Laws) -> Rewriting:
    """Take a closed sum apart. It raises `UndecidedError` if the solver cannot follow."""
    bound, terms = total.args
    i, inner = _index_for(total), list[Theorem]()

    def rewrite(term: Term) -> TermPolynomial | None:
        head, args = term.head, term.args
        if head is t.SUM:
            polynomial, theorems = normal_form(term, laws)
            inner.extend(theorems)
            return polynomial
        if head is t.POWER and args[1].head is t.ADD and args[1].args[1] == t.ONE and i in args[1].symbols:
            inner.append(instance_of(kernel.AXIOMS["power"][1], x=args[0], n=args[1].args[0]))
            return multiplied_out(inner[-1].conclusion.args[1], rewrite)
        if head is t.IF and (j := _picked(args[0], i)):
            there, elsewhere = (multiplied_out(arg, rewrite) for arg in args[1:])
            only_there = _atom(t.IF(t.EQ(i(), j), t.ONE, t.ZERO))
            return _added((_multiplied(only_there, _added((there, 1), (elsewhere, -1))), 1), (elsewhere, 1))
        return None

    body = t.apply(terms, i())
    groups: dict[TermFactors, TermPolynomial] = {}  # for each product that depends on i, its coefficient
    for factors, c in multiplied_out(body, rewrite).items():
        ordered = sorted((f for f in factors if i in f.symbols), key=lambda factor: repr(t.abstract(factor, i)))
        groups.setdefault(tuple(ordered), {})[tuple(f for f in factors if i not in f.symbols)] = c
    parts, theorems, polynomial = [], [], TermPolynomial()
    for varying, coefficient in groups.items():
        summand, value, theorem = _simple_sum(varying, i, bound, laws)
        parts.append((as_number(coefficient), t.abstract(summand, i)))
        theorems += [theorem] if theorem else []
        polynomial = _added((polynomial, 1), (_multiplied(coefficient, _atom(value)), 1))
    if parts != [(t.ONE, terms)]:
        values = {f"{name}{k}": value for k, part in enumerate(parts) for name, value in zip("cf", part, strict=True)}
        theorems += _given_terms(
            instance_of(_combination(laws.linearity, len(parts)), n=bound, h=terms, **values), inner
        )
    return Rewriting(polynomial, tuple(theorems))


def _simple_sum(factors: TermFactors, i: Symbol, bound: Term, laws: Laws) -> tuple[Term, Term, Theorem | None]:
    """A product as it is to be summed, its sum, and the theorem that gives the sum if it can be worked out."""
    if not factors:
        return t.ONE, bound, instance_of(laws.constant_sum, n=bound)
    for factor in factors:
        if factor.head is t.IF and factor.args[1:] == (t.ONE, t.ZERO) and (j := _picked(factor.args[0], i)):
            value = t.substitute(product(tuple(each for each in factors if each != factor)), {i: j})
            theorem = instance_of(laws.one_term, c=value, j=j, n=bound)
            return t.IF(t.EQ(i(), j), value, t.ZERO), theorem.conclusion.args[1], theorem
    return product(factors), t.SUM(bound, t.abstract(product(factors), i)), None


def _given_terms(implication: Theorem, premises: list[Theorem]) -> tuple[Theorem, Theorem]:
    """An instance of linearity, and the equation of terms that it asks for. The premises are about the usual index."""
    wanted, conclusion = implication.conclusion.args
    i = _index_for(conclusion.args[0])
    return implication, kernel.generalise(kernel.decide(t.instance(wanted, i()), premises), i)


@lru_cache(maxsize=256)
def _combination(linearity: Theorem, count: int) -> Theorem:
    """Linearity for so many terms: if h = c0 f0 + c1 f1 + …, then Σ h = c0 Σ f0 + c1 Σ f1 + …."""
    n, i, h = t.variable("n")(), t.variable("i"), t.variable("h", t.REAL, 1)
    terms = total = t.ZERO
    zero = t.abstract(t.ZERO, i)
    facts = [instance_of(linearity, n=n, h=t.as_term(h), c=t.ZERO, f=zero, g=zero)]
    for k in range(count):
        c, f = t.variable(f"c{k}", t.REAL)(), t.variable(f"f{k}", t.REAL, 1)
        before, terms = terms, t.ADD(t.MUL(c, f(i())), terms)
        total = t.ADD(t.MUL(c, t.SUM(n, t.as_term(f))), total)
        whole = t.as_term(h) if k == count - 1 else t.abstract(terms, i)
        facts.append(instance_of(linearity, n=n, h=whole, c=c, f=t.as_term(f), g=t.abstract(before, i)))
    goal = t.IMPLIES(Ranging(i, n).every(t.EQ(h(i()), terms)), t.EQ(t.SUM(n, t.as_term(h)), total))
    return derive(goal, Reasons(facts), {})


@lru_cache(maxsize=1024)
def exchanges(total: Term, laws: Laws) -> tuple[Theorem, ...]:
    """Equations that put each inner sum of a simple sum outermost, where its range allows that."""
    return tuple(_exchanges(total, laws))


def _exchanges(total: Term, laws: Laws) -> Iterator[Theorem]:
    bound, i = total.args[0], _index_for(total)
    body = t.apply(total.args[1], i())
    factors = next(iter(multiplied_out(body, lambda _: None)), ())
    for position, factor in enumerate(factors):
        if factor.head is not t.SUM:
            continue
        rest = factors[:position] + factors[position + 1 :]
        for equation in (None, *exchanges(factor, laws)):
            inner = equation.conclusion.args[1] if equation else factor
            if i in inner.args[0].symbols:
                continue
            j = t.variable("j")
            row = t.abstract(product((*rest, t.apply(inner.args[1], j()))), j)
            swap = instance_of(laws.swap_sums, f=t.abstract(row, i), n=bound, m=inner.args[0])
            nested, exchanged = swap.conclusion.args
            premises = [*normal_form(t.SUM(inner.args[0], row), laws).theorems, *normal_form(inner, laws).theorems]
            same = instance_of(_combination(laws.linearity, 1), n=bound, h=total.args[1], c0=t.ONE, f0=nested.args[1])
            steps = _given_terms(same, [*premises, *([equation] if equation else [])])
            yield kernel.decide(t.EQ(total, exchanged), [*steps, swap])
