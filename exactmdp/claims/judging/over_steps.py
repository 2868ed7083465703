"""Judging a claim for every number of steps n.

Each quantity, and each power c^n, follows a linear recurrence, and so does any polynomial in them. If the difference
of two sides has a recurrence of order d, and is 0 for d steps in a row, it is 0 for ever. Its signs are found in
arithmetic/in_n/signs.py.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from itertools import groupby
from math import comb, lcm, prod
from operator import or_
from typing import NamedTuple

from flint import fmpq, fmpz_mpoly

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.in_n.fitting import Recurrence
from exactmdp.arithmetic.in_n.formula import FormulaInN
from exactmdp.arithmetic.in_n.signs import Signs, signs_of
from exactmdp.arithmetic.reading.bounded import Bounded, bounded_subs
from exactmdp.arithmetic.relations import SignConstraint
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import shown_name, symbols_text
from exactmdp.arithmetic.values import Value, difference_sign, finite, to_value
from exactmdp.claims.judging.at_numbers import ranking
from exactmdp.claims.reading.clauses import relations_of
from exactmdp.claims.statements import (
    MARK,
    RELATIONS,
    ActionClaim,
    Claim,
    Comparison,
    EveryStep,
    Side,
    finite_bounds,
    in_ranges,
    links_of,
    refuse_margin,
    written_symbols,
)
from exactmdp.claims.verdicts import Finding, spaced
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import formula
from exactmdp.document.numbers import described, formula_math
from exactmdp.english import listing
from exactmdp.errors import ClaimError, LimitError, SolverError
from exactmdp.model.graph import reachable
from exactmdp.model.mdp import MDP
from exactmdp.solvers.in_n.formulas import DistributionInN, ValuesInN
from exactmdp.solvers.parametric.feasible import example, validity
from exactmdp.topics.core.entries import entry_name, index_of, with_index
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import NamedPolicy
from exactmdp.topics.table import topic_named

MAX_ORDER, MAX_SYMBOLIC_ORDER = 200, 60
_LAST_SHOWN = 2000  # n, up to which a verdict gives the figures


class _Sequence(NamedTuple):
    """Terms that exist from `least` on, and follow a recurrence of at most some `order` from `start` on."""

    term: Callable[[int], FieldElement]
    order: int
    start: int = 0
    least: int = 0


def _shift(entry: Entry) -> int | None:
    """Return k if an entry's index is n + k."""
    index = index_of(entry.run)
    return index - MARK if index is not None and abs(index - MARK) < 200 else None


def _meets_choice(mdp: MDP, entry: Entry) -> bool:
    """Tell whether a value, or a Q-value after its first action, can lead to a state that has several actions."""
    choices, state = [*mdp.table.choices, *[()] * len(mdp.table.terminal)], mdp.index(entry.labels[0])
    first = choices[state][mdp.action_index(state, entry.labels[1])].targets if entry.labels[1:] else [state]
    return any(len(choices[s]) > 1 for s in reachable(first, lambda s: [t for c in choices[s] for t in c.targets]))


def _in_n(oracle: Oracle, entry: Entry) -> ValuesInN | DistributionInN:
    if entry.quantity not in ("V", "Q", "distribution") or entry.run.topic not in ("sweeps", "horizon", "course"):
        raise ClaimError("a letter can be the index of V, Q, an action or a distribution. Give this a number instead.")
    if entry.run.option("plan"):
        raise ClaimError("a plan has only so many steps. Give a number as the index.")
    run = entry.run.with_options(**{str(topic_named(entry.run.topic).index): "n"})
    if run.policy is None and entry.quantity != "distribution" and not _meets_choice(oracle.mdp, entry):
        mdp = oracle.mdp  # any policy gives the optimal figure, and needs no proof that it stays the same
        first = oracle.kept(
            "first actions", lambda: NamedPolicy("first", {s: mdp.actions(s)[0] for s in mdp.nonterminal})
        )
        run = run.with_options(policy=first)
    found: ValuesInN | DistributionInN = oracle.result(run)
    return found


def _sequence(oracle: Oracle, entry: Entry) -> _Sequence:
    if (shift := _shift(entry)) is None:
        if not isinstance(value := oracle.value(entry), fmpq | RationalFunction):
            raise ClaimError(
                f"{entry_name(entry).text} is not one finite formula, as it must be beside a formula in n."
            )
        return _Sequence(lambda n: value, 1)
    found, mdp, lag = _in_n(oracle, entry), oracle.mdp, int(entry.quantity == "Q")
    state = mdp.index(entry.labels[0])

    @cache
    def term(n: int) -> FieldElement:
        if isinstance(found, ValuesInN) and entry.quantity == "V":
            return field_element(found.run.value(n + shift, state))
        if isinstance(found, ValuesInN):
            return field_element(found.run.q(n + shift, state)[mdp.action_index(state, entry.labels[1])])
        if n + shift < len(found.first):
            return finite(to_value(found.first[n + shift].exact(entry.labels[0])))
        return found.distribution.formula(entry.labels[0]).at(n + shift)

    return _Sequence(term, found.recurrence.order, max(0, found.recurrence.start + lag - shift), max(0, lag - shift))


class _Difference:
    """The left side of a relation less its right, for each n."""

    def __init__(self, left: Side, right: Side, oracle: Oracle, steps: EveryStep) -> None:
        self.oracle, self.steps = oracle, steps
        self.parts: dict[str, _Sequence] = {}
        for name, (base, slope, offset) in steps.powers.items():
            value = self._given(base)
            self.parts[name] = _Sequence(partial(self._power, value, slope, offset), 1, 0 if value else abs(offset) + 1)
        self.sides = self._formula(left, "left"), self._formula(right, "right")
        self.gap = scalar(field_element(self.sides[0]) - field_element(self.sides[1]))
        self.start = max(part.start for part in self.parts.values())
        self.least = max(part.least for part in self.parts.values())

    @staticmethod
    def _power(base: FieldElement, slope: int, offset: int, n: int) -> FieldElement:
        return Bounded().power(base, fmpq(slope * n + offset))

    def _given(self, number: Scalar | Value) -> FieldElement:
        if not isinstance(value := self.oracle.substituted(to_value(number), limit=False), fmpq | RationalFunction):
            raise ClaimError("a formula in n is compared with a finite number, or with another formula.")
        return value

    def _formula(self, side: Side, which: str) -> Scalar:
        """Return a side as a formula in symbols that stand for sequences."""
        names = {name: RationalFunction.symbol(f"#{which} {name}") for name, _ in side.entries}
        self.parts |= {f"#{which} {name}": _sequence(self.oracle, entry) for name, entry in side.entries}
        refuse_margin(side)
        return next(iter(names.values())) if side.sole else bounded_subs(scalar(self._given(side.figure.value)), names)

    def order(self, polynomial: fmpz_mpoly) -> int:
        """Bound the order of the recurrence of a polynomial in the sequences and n."""
        highest: dict[tuple[tuple[str, int], ...], int] = {}
        for _, powers in terms_of(polynomial):
            key = tuple((name, k) for name, k in powers if name in self.parts)
            highest[key] = max(highest.get(key, 0), dict(powers).get(self.steps.letter, 0))
        # A product of sequences has the products of their roots, and a root's multiplicity grows by each power of n.
        sizes = ((prod(comb(self.parts[name].order + k - 1, k) for name, k in key), j) for key, j in highest.items())
        return max(1, sum(size * (j + 1) for size, j in sizes))

    def at(self, number: Scalar, n: int) -> Value:
        """Return a formula in the sequences at some n."""
        radicals = self.steps.radicals
        try:
            values = {name: part.term(n) for name, part in self.parts.items() if name in symbols_of(number)}
            value = radicals.value(bounded_subs(number, {**values, self.steps.letter: fmpq(n)}))
        except ZeroDivisionError:
            raise UndefinedError(f"the formula divides by zero at {self.steps.letter} = {n}.") from None
        # More roots might cancel in ways that their squares do not show, as in √2·√3 - √6.
        if radicals.is_left_in(value) and (len(radicals.roots) > 2 or radicals.roots.keys() - radicals.squares.keys()):
            raise ClaimError("beside a symbol, a formula may have two square roots of fractions, and no other root.")
        return to_value(value)

    def _part(self, polynomial: fmpz_mpoly, is_equation: bool) -> Signs:
        """Return the signs of the gap's numerator or denominator. For an equation, only 0 and not 0 are told apart."""
        order, term = self.order(polynomial), cache(partial(self.at, scalar(RationalFunction.polynomial(polynomial))))
        has_symbols = isinstance(term(self.start), RationalFunction) or bool(self.oracle.mdp.symbols)
        if order > (most := MAX_SYMBOLIC_ORDER if has_symbols else MAX_ORDER):
            raise LimitError(
                f"the two sides together may have more than {most} different terms in n, which is the limit."
            )
        first = [term(n) for n in range(self.least, self.start + order)]
        is_zero = [isinstance(value, fmpq) and not value for value in first]
        if all(is_zero[self.start - self.least :]) and is_equation:
            return Signs(self.least, tuple(int(not zero) for zero in is_zero), (0,))
        later = (term(n) for n in range(self.least, self.start + 2 * order))
        found = signs_of(term, order, self.start) if all(isinstance(x, fmpq) for x in later) else None  # type: ignore[arg-type]
        if found is None:  # only the first signs are known
            known = (1 if isinstance(x, RationalFunction) else difference_sign(x, fmpq()) for x in first)
            if not is_equation and any(isinstance(x, RationalFunction) for x in first):
                names = listing(sorted({shown_name(name) for x in first for name in symbols_of(x)}))
                raise ClaimError(
                    f"with a letter as the index, only an equation can have free symbols. Give {names} a value."
                )
            return Signs(self.least, tuple(known), ())
        head = (difference_sign(value, fmpq()) for value in first[: self.start - self.least])
        return Signs(self.least, (*head, *found.head), found.cycle)

    def signs(self, is_equation: bool) -> list[Signs]:
        """Return signs whose product is the gap's. One without a cycle is known only as far as its head."""
        if not isinstance(self.gap, RationalFunction):
            return [Signs(self.least, (), (difference_sign(to_value(self.gap), fmpq()),))]
        parts = [self.gap.top] if is_equation else [self.gap.top, self.gap.bottom]
        return [self._part(part, is_equation) for part in parts]


class _Test(NamedTuple):
    """A difference, with its signs, and those that it is claimed to have."""

    difference: _Difference
    signs: list[Signs]
    allowed: tuple[int, ...]

    def holds(self, n: int) -> bool | None:
        if any(not each.cycle and n >= each.settled for each in self.signs):
            return None
        if len(self.signs) > 1 and not self.signs[1].at(n):
            raise UndefinedError(f"the formula divides by zero at {self.difference.steps.letter} = {n}.")
        return prod(each.at(n) for each in self.signs) in self.allowed


def _clauses(claim: Claim, oracle: Oracle, steps: EveryStep) -> list[list[_Test]]:
    """Return lists of tests. The statement holds if one test of each list does."""

    def test(left: Side, relation: str, right: Side) -> _Test:
        difference = _Difference(left, right, oracle, steps)
        return _Test(difference, difference.signs(relation == "="), RELATIONS[relation])

    said = claim.statement
    if isinstance(said, Comparison):
        return [[test(*link)] for link in said.links]
    if not isinstance(said, ActionClaim) or (scores := ranking(oracle, said.entry)) is None:
        raise ClaimError("a letter can be the index of V, Q, an action or a distribution.")
    at_least, above = ("≥", ">") if oracle.mdp.table.sense > 0 else ("≤", "<")
    sides = {action: Side.of(entry) for action, entry in scores.items()}
    return [
        [test(sides[one], above if strictly else at_least, sides[other]) for one, strictly, other in clause]
        for clause in said.rankings(sides)
    ]


def _ends(steps: EveryStep) -> Iterator[int]:
    for _, end in finite_bounds(*steps.domain, steps.claimed or ()):
        if isinstance(end.value, Algebraic) or end.text.startswith("~") or end.margin is not None:
            raise ClaimError(f"a bound on {steps.letter} is a whole number, and {end.text} is none.")
        if isinstance(end.value, fmpq):
            yield int(end.value.floor())


def _figures(claim: Claim, oracle: Oracle, test: _Test, n: int) -> Inline:
    """Give the two sides of a test at some n, and the true formula if an equation is about one value."""
    said, difference = claim.statement, test.difference
    sole = said.links[0].left.sole if isinstance(said, Comparison) and len(said.links) == 1 else None
    sides = [described(difference.at(side, n)) for side in difference.sides] if n <= _LAST_SHOWN else None
    words = "The Q-values are " if isinstance(said, ActionClaim) else "The sides are "
    figures: Inline = [words, sides[0], " and ", sides[1], "."] if sides else ""
    if sole is None or _shift(sole) != 0 or sole.quantity == "Q":
        return figures
    found = _in_n(oracle, sole)
    truth = (found.values if isinstance(found, ValuesInN) else found.distribution).formula(sole.labels[0])
    name = entry_name(sole._replace(run=with_index(sole.run, MARK)))
    name = name._replace(text=name.text.replace(f"_{MARK}", "_n"), source=name.source.replace(f"{{{MARK}}}", "{n}"))
    is_short = len(str(truth)) < 300
    return spaced(
        figures, [name, " is ", formula_math(truth.form), f", for n ≥ {truth.valid_from}."] if is_short else ""
    )


class _Truth:
    """For which n a statement holds. It begins with `least`, and from `settled` on it repeats with some `period`."""

    def __init__(self, claim: Claim, oracle: Oracle, steps: EveryStep) -> None:
        self.clauses = _clauses(claim, oracle, steps)
        self.tests = [test for clause in self.clauses for test in clause]
        patterns = [each for test in self.tests for each in test.signs]
        self.least = max(test.difference.least for test in self.tests)
        self.settled = max(self.least, *(each.settled for each in patterns))
        self.period = lcm(*(len(each.cycle) or 1 for each in patterns))

    def holds(self, n: int) -> bool | None:
        found = [{test.holds(n) for test in clause} for clause in self.clauses]
        return False if {False} in found else True if all(True in each for each in found) else None


def _extent(truth: _Truth, letter: str) -> Inline:
    """Say from which n the statement holds, if it does from some n on."""
    start = truth.settled + truth.period
    while start > truth.least and truth.holds(start - 1):
        start -= 1
    return ["It holds for every ", formula(f"{letter} ≥ {start}"), "."] if start <= truth.settled else ""


def true_steps(claim: Claim, oracle: Oracle) -> list[Span]:
    """Return the ranges of n on which a claim's statement holds."""
    assert claim.steps is not None
    truth, letter = _Truth(claim, oracle, claim.steps), claim.steps.letter
    end = truth.settled + truth.period
    if {*map(truth.holds, range(truth.settled, end))} not in ({True}, {False}):
        raise ClaimError(f"it is not proved to stay true, or to stay false, from some {letter} on.")
    spans = []
    for holds, numbers in groupby(range(truth.least, end), truth.holds):
        low, *later = (Algebraic.of(fmpq(n), letter) for n in numbers)
        high = later[-1] if later else low
        if holds:
            spans.append(Span(letter, low, None, True) if high == end - 1 else Span(letter, low, high, True, True))
    return spans


def formula_in_n(claim: Claim, oracle: Oracle) -> FormulaInN:
    """Return the formula of a claim's left side. It is right if that side is linear in its quantities."""
    assert claim.steps is not None and isinstance(claim.statement, Comparison)
    left, _, right = claim.statement.links[0]
    difference = _Difference(left, right, oracle, claim.steps)
    known = [_in_n(oracle, entry).recurrence for _, entry in left.entries if _shift(entry) is not None]
    factors = reduce(or_, (Counter(recurrence.factors) for recurrence in known))
    recurrence = Recurrence(factors, known[0].scale, max(difference.start, difference.least))
    if claim.steps.radicals.roots:
        raise ClaimError("no formula is found for a quantity beside a root.")
    return recurrence.formula(lambda n: finite(difference.at(difference.sides[0], n)), difference.least)


def _judge(claim: Claim, oracle: Oracle, steps: EveryStep) -> Finding:
    truth = _Truth(claim, oracle, steps)
    tests, holds, least, settled, period = truth.tests, truth.holds, truth.least, truth.settled, truth.period
    # Beyond `settled`, nothing new happens but next to a bound of the claim's own.
    near_ends = (n for end in _ends(steps) for n in range(end - period - 1, end + period + 2))
    numbers = sorted(n for n in {*range(least, settled + period), *near_ends} if n >= least)
    numbers = [n for n in numbers if in_ranges(fmpq(n), *steps.domain)]
    if not numbers:
        raise ClaimError(f"the claim covers no {steps.letter}: its figures begin with {steps.letter} = {least}.")
    is_open = False
    for n in numbers:
        is_claimed = steps.claimed is None or in_ranges(fmpq(n), steps.claimed)
        if steps.only and is_claimed:
            continue
        found = holds(n)
        if found is None and n <= _LAST_SHOWN and all(test.allowed == (0,) for test in tests):
            gaps = (test.difference.at(test.difference.gap, n) for test in tests)
            found = False if any(not isinstance(gap, fmpq) or gap for gap in gaps) else None
        is_open = is_open or found is None
        if found is not None and found != is_claimed:
            where = ["At ", formula(f"{steps.letter} = {n}"), " it holds too." if found else " it fails."]
            failing = next((clause[0] for clause in truth.clauses if not any(test.holds(n) for test in clause)), None)
            figures = _figures(claim, oracle, failing, n) if failing else ""
            return Finding("wrong", spaced(_extent(truth, steps.letter), where, figures))
    if is_open:
        raise ClaimError(
            f"it is right up to {steps.letter} = {settled - 1}, but that could not be proved for all later ones. "
            "Give the index a value."
        )
    for test in tests:  # an equation's denominator was not looked at
        for n in numbers[:3] if len(test.signs) == 1 and numbers[0] <= settled else ():
            test.difference.at(test.difference.gap, min(n, settled))
    return Finding("exact")


def _check_ranges(claim: Claim, oracle: Oracle) -> None:
    """Formulas are compared as identities. A failure proves a claim wrong only if its symbols have room to vary."""
    regions = [relations_of(name, each) for name, each in claim.condition.ranges if name not in oracle.given]
    inside = [[[_strictly(each.constraint) for each in part] for part in region] for region in regions]
    valid = [_strictly(each) for each in validity(oracle.mdp) if symbols_of(each[0])]
    if regions and example(valid, inside) is None:
        raise ClaimError(
            "with a letter as the index, a symbol has one rational value, as in 'at γ = 1', "
            "or an interval on which the model is valid."
        )


def _strictly(constraint: SignConstraint) -> SignConstraint:
    number, against = constraint
    return (number, "≠ 0") if against == "≠ 0" else (0 if against == "= 0" else number, "> 0")


def judge_steps(claim: Claim, root: Oracle) -> Finding:
    """Return the verdict on a claim whose index is a letter."""
    steps, condition = claim.steps, claim.condition
    assert steps is not None
    if condition.claimed or condition.joint:
        raise ClaimError(f"with {steps.letter} as the index, 'iff' is about {steps.letter}. Give the symbols values.")
    oracle = root.at(claim.settings).freed(condition.varied)
    _check_ranges(claim, oracle)
    found = _judge(claim, oracle, steps)
    is_equation = {link.relation for link in links_of(claim.statement)} == {"="}
    used = written_symbols(claim.statement).union(*(symbols_of(power.base) for power in steps.powers.values()))
    valued = (used & oracle.given.keys()) - condition.pinned
    if found.status == "wrong" or not valued or not is_equation or steps.claimed:
        return found
    # A formula that is right at the model's own values must be right for the right reason.
    try:
        if _judge(claim, oracle.freed(valued), steps).status == "exact":
            return found
        cause = "but not"
    except (SolverError, LimitError, ClaimError):
        cause = "but cannot be checked"
    names = symbols_text(sorted(valued))
    there = ", ".join(
        f"{shown_name(name)} = {described(oracle.given[name]).text.split(' ')[0]}" for name in sorted(valued)
    )
    raise ClaimError(
        f"it holds at the model's values, {cause} as a formula in {names}. Add 'at {there}' to claim it there."
    )
