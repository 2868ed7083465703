"""Judging a claim over the values of several symbols.

For each policy that is optimal somewhere, the claim becomes polynomial inequalities, and Z3 looks for values that
break them. The formulas need not hold at γ = 1, or where a transition becomes impossible, so such an edge is judged
by itself.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, product

from flint import fmpq

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic, real_roots
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import FieldElement, RationalFunction, factors_of
from exactmdp.arithmetic.relations import SIGNS, Relation, SignConstraint, truth_of
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name, symbols_text
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.judging.at_numbers import (
    Pointwise,
    compared,
    has_continuous_formulas,
    judge_at,
    policies_in,
    ranking,
    side_value,
)
from exactmdp.claims.judging.intervals import SymbolLine, has_infinite_values, values_in_question
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.clauses import relations_of
from exactmdp.claims.statements import (
    ActionClaim,
    Comparison,
    Condition,
    Optimality,
    Region,
    RelatedSides,
    refuse_margin,
    runs,
    written_symbols,
)
from exactmdp.claims.verdicts import Finding, spaced
from exactmdp.errors import ClaimError, ExactMDPError, LimitError, SolverError
from exactmdp.solvers.maps.listing import territories
from exactmdp.solvers.maps.territory import Territory, coordinates_text
from exactmdp.solvers.parametric.conditions import may_loop
from exactmdp.solvers.parametric.feasible import EitherOr, Undecided, example, opposite, validity
from exactmdp.topics.core.entries import entry_name, quantity_of
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, values_run
from exactmdp.topics.values.quantities import Q, V

Clauses = list[list[SignConstraint]]
"""It holds if one constraint of each list does."""

_MOST_EDGES = 60
_MOST_TRIES = 256  # simple points at γ = 1, where the formulas cannot be had
_LEFT_OUT = "γ = 1 is left out where values are infinite."
_ALL_LEFT_OUT = "γ = 1 is left out altogether, since values are infinite there for almost all of the other symbols."


class _NoFormula(ClaimError):
    """A figure is infinite, or given case by case."""


def _formula(value: Value, name: str) -> FieldElement:
    if not isinstance(value, fmpq | RationalFunction):
        raise _NoFormula(f"{name} is not one finite, rational formula here. Give values to all symbols but one.")
    return value


def _has_factor(number: FieldElement, factor: RationalFunction) -> bool:
    """Tell whether the numerator of a formula is 0 wherever an irreducible polynomial is."""
    if not isinstance(number, RationalFunction):
        return False
    return (RationalFunction.polynomial(number.top) / factor).bottom.is_constant()


class _Question:
    """A statement, with the values of the `free` symbols that it is about and those for which it is claimed."""

    def __init__(
        self, statement: Pointwise, condition: Condition, oracle: Oracle, free: set[str], standard: Standard
    ) -> None:
        self.statement, self.condition, self.oracle = statement, condition, oracle
        self.free, self.standard = free, standard
        joint, symbol = condition.joint, condition.symbol or ""
        known = free | ({*condition.varied, DISCOUNT} & oracle.given.keys())
        ranges = (relations_of(name, each) for name, each in condition.ranges if name in known)
        self.written = [*(joint.domain if joint else ()), *ranges]
        claimed = joint.claimed if joint else condition.claimed and relations_of(symbol, condition.claimed)
        self.domain = [self._constraints(region) for region in self.written]
        self.claimed = self._constraints(claimed) if claimed else None
        self.policies = policies_in(runs(statement), oracle)
        self.valid = validity(oracle.mdp, [mixture for policy in self.policies for mixture in policy])
        self.is_rounded = False

    def _constraints(self, region: Region) -> EitherOr:
        def given(number: Scalar | FieldElement | int) -> FieldElement:
            return _formula(self.oracle.substituted(to_value(number), limit=False), "a bound")

        return [[(given(x), against) for x, against in (each.constraint for each in part)] for part in region]

    def at(self, values: Mapping[str, Fraction]) -> "_Question":
        oracle = self.oracle.at(tuple(values.items()))
        return _Question(self.statement, self.condition, oracle, self.free - values.keys(), self.standard)

    @property
    def spares_infinite_values(self) -> bool:
        """Books that discount an endless process leave out γ = 1, unless they speak of that point, as in γ ≤ 1."""
        gap = field_element(1 - self.oracle.mdp.exact_discount)
        if not isinstance(gap, RationalFunction) or self.oracle.mdp.unending:
            return False
        bounds = (each for region in self.written for part in region for each in part if each.sign in "≤≥=")
        return not any(_has_factor(field_element(each.constraint[0]), gap) for each in bounds)

    def is_possible(self, *constraints: SignConstraint) -> bool:
        return example([*self.valid, *constraints], self.domain) is not None

    def pieces(self) -> Sequence[Territory | None]:
        """Return the optimal policies, if the statement needs them and they depend on the symbols."""
        mdp = self.oracle.mdp
        if isinstance(self.statement, Optimality) or OPTIMUM not in runs(self.statement):
            return [None]
        if not (mdp.symbols and mdp.table.has_choice):
            return [None]
        bounds = (constraint for region in self.domain if len(region) == 1 for constraint in region[0])
        relations = [Relation(scalar(x), against[0], Fraction()) for x, against in bounds if against != "= 0"]
        narrower = tuple(each for each in relations if each.symbols and each.symbols <= {*mdp.symbols})
        try:
            return self.oracle.kept(("territories", narrower), lambda: territories(mdp.assuming(narrower)))
        except LimitError:
            if self.oracle.result(OPTIMUM).optimum is None:
                raise
            return [None]

    def read(self, piece: Territory | None, entry: Entry) -> FieldElement:
        """Return the formula of an entry, where a piece's policy is optimal."""
        is_ours = piece is not None and entry.run == OPTIMUM
        value = to_value(quantity_of(entry).read(piece, *entry.labels)) if is_ours else self.oracle.value(entry)
        return _formula(value, entry_name(entry).text)

    def clauses(self, piece: Territory | None) -> Clauses:
        """Return what the statement says, where a piece's policy is optimal."""
        said, mdp, read = self.statement, self.oracle.mdp, partial(self.read, piece)
        if isinstance(said, Comparison):
            return [[self._link(link, read)] for link in said.links]
        if isinstance(said, Optimality):
            run, pairs = values_run(said.policy), ((s, a) for s in mdp.nonterminal for a in mdp.actions(s))
            margins = (read(Entry(V.name, run, (s,))) - read(Entry(Q.name, run, (s, a))) for s, a in pairs)
            each: list[SignConstraint] = [(mdp.table.sense * margin, "≥ 0") for margin in margins if margin]
            return [[*map(opposite, each)]] if said.denied else [[constraint] for constraint in each]
        if (scores := ranking(self.oracle, said.entry)) is None:
            raise ClaimError(f"{entry_name(said.entry).text} can be claimed only at numbers.")
        q = {action: mdp.table.sense * read(entry) for action, entry in scores.items()}
        ranked = said.rankings(q)
        return [[(q[one] - q[other], "> 0" if strictly else "≥ 0") for one, strictly, other in each] for each in ranked]

    def _link(self, link: RelatedSides, read: Callable[[Entry], Value]) -> SignConstraint:
        left, right = (_formula(side_value(side, self.oracle, read), "a side") for side in (link.left, link.right))
        if isinstance(left, fmpq) and isinstance(right, fmpq):
            status = compared(link, left, right, self.standard).status
            self.is_rounded = self.is_rounded or status == "rounded"
            return int(status != "wrong"), "> 0"
        refuse_margin(link.right)
        return Relation(scalar(left), link.relation, scalar(right)).constraint

    def edges(self, pieces: Sequence[Territory | None]) -> list[RationalFunction]:
        """Return the irreducible polynomials at whose zeros the formulas need not hold."""
        mdp, said = self.oracle.mdp, self.statement
        numbers: list[Scalar] = [1 - mdp.exact_discount, *(x for each in pieces if each for x in each.nonzero)]
        is_continuous = has_continuous_formulas(said, mdp) if isinstance(said, Comparison) else mdp.exact_discount != 1
        if not is_continuous:
            numbers += mdp.symbolic_probabilities(*self.policies)
        formulas = (x for x in numbers if isinstance(x, RationalFunction) and self.free >= {*x.symbols})
        return [*dict.fromkeys(RationalFunction.polynomial(f) for x in formulas for f, _ in factors_of(x.top)[1])]

    def check_loops(self) -> None:
        """At γ = 1, the best Q makes an action optimal only if going on for ever loses."""
        table, said = self.oracle.mdp.table, self.statement
        is_ranked = isinstance(said, Optimality) or (isinstance(said, ActionClaim) and said.entry.run == OPTIMUM)
        if is_ranked and self.oracle.mdp.exact_discount == 1:
            rewards = {scalar(table.choices[s][a].reward) for s, actions in may_loop(table).items() for a in actions}
            if any(self.oracle.mdp.unending or self.is_possible((reward, "≥ 0")) for reward in rewards):
                raise _NoFormula(
                    "at γ = 1 a policy may loop at no loss, so optimal actions can be judged over only one symbol. "
                    "Give values to the others, or use a discount below 1."
                )

    def faults(self, clauses: Clauses) -> Iterator[tuple[list[SignConstraint], list[EitherOr], bool]]:
        """Yield each way to break the claim: constraints, choices, and whether the statement then holds."""
        if not self.condition.only:
            for clause in filter(_may_fail, clauses):
                yield [*map(opposite, clause)], [self.claimed] if self.claimed else [], False
        if self.claimed:
            outside = [[[opposite(each)] for each in part] for part in self.claimed]
            yield [], [*outside, *([[each] for each in clause] for clause in clauses)], True


def _may_fail(clause: Iterable[SignConstraint]) -> bool:
    return not any(map(truth_of, clause))


def _meets(regions: Iterable[EitherOr]) -> bool:
    """Tell whether conditions hold, in which no symbol is left."""
    return all(any(all(map(truth_of, part)) for part in region) for region in regions)


def _point(constraints: list[SignConstraint], choices: list[EitherOr]) -> dict[str, Fraction | None] | None:
    """Find values that meet the constraints: on no border if that can be, which also makes them rational."""
    if (point := example(constraints, choices)) is not None:
        with suppress(Undecided):
            strict: list[SignConstraint] = [
                (x, "> 0" if a == "≥ 0" and symbols_of(scalar(x)) else a) for x, a in constraints
            ]
            return example(strict, choices) or point
    return point


def _wrong(question: _Question, point: dict[str, Fraction | None], holds: bool) -> Finding:
    values = {name: x for name in sorted(question.free) if (x := point.get(name, Fraction())) is not None}
    verb = "holds too" if holds else "fails"
    if len(values) < len(question.free):
        return Finding("wrong", f"It {verb} at some values of {symbols_text(sorted(question.free))}.")
    found = judge_at(question.statement, question.oracle.at(tuple(values.items())), Standard())
    if found.status != "rounded" and (found.status == "exact") != holds:  # the solvers must agree with the formulas
        raise ClaimError(f"its formulas do not hold at {coordinates_text(values)}. Give values to all symbols but one.")
    return Finding(
        "wrong", spaced(f"At {coordinates_text(values)} it {verb}.", found.reason if found.status == "wrong" else "")
    )


def _inside(question: _Question, pieces: Sequence[Territory | None], generic: list[SignConstraint]) -> Finding | None:
    """Return the verdict "wrong" if there is a counterexample away from the edges."""
    is_decided = True
    for piece in pieces:
        there = [each.constraint for each in piece.inequalities] if piece else []
        for constraints, choices, holds in question.faults(question.clauses(piece)):
            if any(constraint in there for constraint in map(opposite, constraints)):
                continue
            try:
                point = _point([*question.valid, *generic, *there, *constraints], [*question.domain, *choices])
            except Undecided:
                point, is_decided = None, False
            if point is not None:
                return _wrong(question, point, holds)
    if not is_decided:
        raise ClaimError("no counterexample was found, but it is too hard to prove. Give a value to one more symbol.")
    return None


def _at_numbers(question: _Question, is_lenient: bool) -> Finding:
    """Judge a point at which every symbol has a value."""
    if is_lenient and has_infinite_values(question.statement, question.oracle):
        return Finding("exact", _LEFT_OUT)
    is_claimed = question.claimed is None or _meets([question.claimed])
    if question.condition.only and is_claimed:
        return Finding("exact")
    found = judge_at(question.statement, question.oracle, question.standard)
    if (found.status != "wrong") == is_claimed:
        return found if found.status == "rounded" else Finding("exact")
    return Finding("wrong", found.reason if is_claimed else "It holds there too.")


def _on_line(question: _Question, is_lenient: bool) -> Finding:
    """Judge what is left with one free symbol."""
    statement, (symbol,) = question.statement, question.free
    line = SymbolLine(question.oracle, symbol, runs(statement))
    numbers = (x for region in (*question.domain, question.claimed or ()) for part in region for x, _ in part)
    parts = (part for x in numbers if isinstance(x, RationalFunction) for part in x.dense() if part.degree() > 0)
    ends = [root for part in parts for root in real_roots(part, symbol)]

    def meets(region: EitherOr, point: Algebraic) -> bool:
        return any(all(Near(point, 0).sign(x) in SIGNS[against] for x, against in part) for part in region)

    note, is_rounded = "", False
    stretches = line.stretches(statement, question.standard, ends)
    for stretch in sorted(stretches, key=lambda each: (each.span.is_point, each.point.rational is None)):
        if stretch.status is None or not all(meets(region, stretch.point) for region in question.domain):
            continue
        is_claimed = question.claimed is None or meets(question.claimed, stretch.point)
        is_rounded = is_rounded or stretch.status == "rounded"
        if stretch.holds == is_claimed or (question.condition.only and is_claimed):
            continue
        there = line.at(stretch.point)
        is_at_one = there is not None and there.mdp.exact_discount == 1
        is_spared = is_lenient or (is_at_one and question.spares_infinite_values)
        if there and is_spared and has_infinite_values(statement, there):
            note = _LEFT_OUT
            continue
        reason = judge_at(statement, there, question.standard).reason if there and not stretch.holds else ""
        return Finding(
            "wrong", spaced(f"At {Span.point(stretch.point)} it {'holds too' if stretch.holds else 'fails'}.", reason)
        )
    return Finding("rounded" if is_rounded else "exact", note)


def _passes_to_limit(question: _Question) -> bool:
    """Tell whether what holds below γ = 1 must hold there too. Finite values are limits, and limits keep = and ≤."""
    said = question.statement
    if not isinstance(said, Comparison) or question.claimed:
        return False
    bounds = [*question.valid, *(each for region in question.domain for part in region for each in part)]
    return (
        all(link.relation in "=≤≥" for link in said.links)
        and all(
            entry.quantity in (V.name, Q.name) and entry.run.topic in ("solution", "evaluation")
            for entry in said.entries
        )
        and all(symbols_of(x) == (DISCOUNT,) for x, _ in bounds if DISCOUNT in symbols_of(x))
        and DISCOUNT in symbols_of(question.oracle.mdp.exact_discount)
    )


def _is_endless(question: _Question, gap: RationalFunction) -> bool:
    """Tell whether a value in question has a pole at γ = 1, under each policy that is optimal near there."""
    entries = values_in_question(question.statement, question.oracle)
    for piece in question.pieces():
        if question.is_possible((gap, "= 0"), *(each.constraint for each in (piece.inequalities if piece else ()))):
            values = (question.read(piece, entry) for entry in entries)
            if not any(value and _has_factor(1 / value, gap) for value in values):
                return False
    return True


def _simple_counterexample(question: _Question, is_lenient: bool) -> Finding | None:
    """Try the points whose coordinates are 0, ±1 and 1/2. At 0 and 1, loops come to cost nothing or to never end."""
    names, simple = sorted(question.free), [Fraction(x) for x in (0, 1, -1, "1/2")]
    for coordinates in islice(product(simple, repeat=len(names)), _MOST_TRIES):
        values = dict(zip(names, coordinates, strict=True))
        with suppress(ExactMDPError):  # the model is not valid there, or a formula has no value
            there = question.at(values)
            if _meets(there.domain) and (found := _at_numbers(there, is_lenient)).status == "wrong":
                return Finding("wrong", spaced(f"At {coordinates_text(values)} it fails.", found.reason))
    return None


def _on_edge(question: _Question, edge: RationalFunction, budget: list[int], is_lenient: bool) -> Finding:
    """Judge the claim where a polynomial is 0."""
    equation, name = Relation(edge, "=", Fraction()), edge.symbols[0]
    budget[0] -= 1
    if len(edge.symbols) > 1 or edge.top.total_degree() > 1 or budget[0] < 0:
        raise ClaimError(f"it holds elsewhere, but cannot be checked where {equation}. Leave that out of the range.")
    top = edge.dense()[0]
    value = Fraction(-int(top[0]), int(top[1]))
    rest, where = question.at({name: value}), coordinates_text({name: value})
    is_spared = rest.oracle.mdp.exact_discount == 1 and question.spares_infinite_values
    try:
        found = _answer(rest, budget, is_lenient or is_spared)
    except (ClaimError, SolverError, LimitError):
        if is_spared and _passes_to_limit(question):
            return Finding("exact", _LEFT_OUT)
        if (wrong := _simple_counterexample(rest, is_lenient or is_spared)) is not None:
            found = wrong
        elif is_spared and _is_endless(question, edge):
            return Finding("exact", _ALL_LEFT_OUT)
        else:
            mend = f"Add '{shown_name(name)} {'<' if value == 1 else '≠'} {value}', or give more symbols values."
            raise ClaimError(f"it cannot be checked at {where}. {mend}") from None
    return Finding("wrong", [f"At {where} it fails. There: ", found.reason]) if found.status == "wrong" else found


def _answer(question: _Question, budget: list[int], is_lenient: bool = False) -> Finding:
    """Judge a question. If `is_lenient`, points with infinite values are left out."""
    if len(question.free) <= 1:
        return (_on_line if question.free else _at_numbers)(question, is_lenient)
    question.check_loops()
    pieces = question.pieces()
    edges = question.edges(pieces)
    if wrong := _inside(question, pieces, [(edge, "≠ 0") for edge in edges]):
        return wrong
    notes = []
    for edge in (edge for edge in edges if question.is_possible((edge, "= 0"))):
        if (found := _on_edge(question, edge, budget, is_lenient)).status == "wrong":
            return found
        notes.append(found.reason)
        question.is_rounded = question.is_rounded or found.status == "rounded"
    note = next((each for each in (_ALL_LEFT_OUT, _LEFT_OUT) if each in notes), "")
    return Finding("rounded" if question.is_rounded else "exact", note)


def judge_region(
    statement: Pointwise, condition: Condition, oracle: Oracle, free: set[str], standard: Standard
) -> Finding:
    """Judge a claim in which several symbols are free, or whose clauses hold inequalities between formulas."""
    question = _Question(statement, condition, oracle, free, standard)
    if not question.is_possible():
        raise ClaimError("the claim covers no values at which the model is valid.")
    found = _answer(question, [_MOST_EDGES])
    if found.status != "wrong" or free & (condition.varied | written_symbols(statement)):
        return found
    # With no word of the symbols, a claim that holds for some of their values may have been meant for those.
    with suppress(ExactMDPError):
        chances = (
            example([*question.valid, *(x.constraint for x in (piece.inequalities if piece else ()))], choices)
            for piece in question.pieces()
            for choices in [[*question.domain, *([[x] for x in clause] for clause in question.clauses(piece))]]
        )
        if all(chance is None for chance in chances):
            return found
    names = symbols_text(sorted(free))
    raise ClaimError(f"that depends on {names}, which have no values. Give them values, or add a clause 'for all …'.")
