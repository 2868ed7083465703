"""Judging a claim over the range of one symbol: thresholds, breakpoints, and formulas that hold piece by piece."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Value, difference_sign
from exactmdp.claims.judging.at_numbers import judge_at, side_name, worst
from exactmdp.claims.judging.intervals import Stretch, SymbolLine, as_point, number_at
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.figures import Figure
from exactmdp.claims.statements import (
    RELATIONS,
    ActionClaim,
    Bound,
    Breakpoints,
    Comparison,
    Condition,
    Optimality,
    Range,
)
from exactmdp.claims.verdicts import Finding, spaced
from exactmdp.document.blocks import Inline, between
from exactmdp.document.numbers import described, value_math
from exactmdp.document.writers.terminal import plain
from exactmdp.english import listing, plural, shortened, with_and
from exactmdp.errors import ClaimError

_LONGEST_RANGE = 300  # characters
_Statement = Comparison | ActionClaim | Optimality


def _contains(bounds: Range, point: Algebraic) -> bool:
    return any(
        all(difference_sign(point, end.value) in RELATIONS[relation] for relation, end in piece) for piece in bounds
    )


def _bounds(ranges: Iterable[Range]) -> list[Bound]:
    return [
        bound for bounds in ranges for piece in bounds for bound in piece if not isinstance(bound.end.value, Infinity)
    ]


def true_spans(stretches: Sequence[Stretch], holds: Iterable[bool] | None = None) -> list[Span]:
    """Return the maximal spans on which the statement holds. `holds` may mark other stretches."""
    marks = [stretch.holds and stretch.status is not None for stretch in stretches] if holds is None else list(holds)
    runs = (list(run) for is_true, run in groupby(range(len(stretches)), marks.__getitem__) if is_true)
    return [stretches[run[0]].span.through(stretches[run[-1]].span) for run in runs]


def _written(spans: Sequence[Span], symbol: str) -> Inline:
    text = " or ".join(map(str, spans))
    if not spans or len(text) > _LONGEST_RANGE:
        return shortened(text, _LONGEST_RANGE) or f"no {shown_name(symbol)}"
    return between(" or ", [*map(value_math, spans)])


def _is_marked(figure: Figure) -> bool:
    return figure.text.startswith(("~", "≈"))


def _is_vague(figure: Figure, standard: Standard) -> bool:
    """Tell whether a rounding says too little to place a threshold, as ~0, ~1 and ~1/2 do. ~0.2 and ~14 say enough."""
    if not isinstance(figure.value, fmpq) or standard.tolerance is not None:
        return False
    step = (figure.unit or fmpq(1)) if figure.margin is None else 2 * figure.margin  # with --places 0, 1 is a rounding
    return bool(not figure.value or (step > fmpq(1, 10) and abs(figure.value) < 10 * step))


def _refuse_if_vague(figure: Figure, thresholds: Iterable[Algebraic], standard: Standard) -> None:
    """Refuse a vague figure that could pass for one of the true thresholds."""
    if _is_vague(figure, standard) and any(standard.judge(figure, x).status == "rounded" for x in thresholds):
        raise ClaimError(
            f"{shortened(figure.text)} is too vague for a threshold. Give more digits, or the exact value."
        )


def _snapped(bounds: Range, truth: Sequence[Span], valid: Span, standard: Standard, marked: bool) -> Range:
    """Replace each rounded end by the true one, which also decides whether it is included."""

    def snap(bound: Bound) -> Bound:
        relation, figure = bound
        if (marked and not _is_marked(figure)) or relation == "≠" or _is_vague(figure, standard):
            return bound
        if relation == "=":
            ends = [(span.low, "=") for span in truth if span.is_point]
        elif relation in ">≥":
            ends = [(span.low, "≥" if span.low_closed else ">") for span in truth if span.low != valid.low]
        else:
            ends = [(span.high, "≤" if span.high_closed else "<") for span in truth[::-1] if span.high != valid.high]
        statuses = [(standard.judge(figure, end).status, end, true) for end, true in ends if end is not None]
        if any(status == "exact" for status, _, _ in statuses):
            return bound
        near = [Bound(true, figure._replace(value=end)) for status, end, true in statuses if status == "rounded"]
        return near[0] if near else bound

    return tuple(tuple(map(snap, piece)) for piece in bounds)


def _witness(statement: _Statement, line: SymbolLine, stretch: Stretch, standard: Standard) -> Inline:
    """Say what happens at a stretch's point."""
    oracle = line.at(stretch.point)
    found = judge_at(statement, oracle, standard) if oracle else None
    where = ["At ", value_math(Span.point(stretch.point)), " it holds too." if stretch.holds else " it fails."]
    return spaced(where, found.reason if found and (found.status == "wrong") != stretch.holds else "")


def _simplest(stretches: Sequence[Stretch]) -> Stretch:
    """Choose a counterexample: inside an interval if there is one, and rational if it can be."""
    return min(stretches, key=lambda stretch: (stretch.span.is_point, stretch.point.rational is None))


def _formula(statement: _Statement, line: SymbolLine, stretches: Sequence[Stretch]) -> tuple[Inline, Value | None]:
    """Return a sentence with the closed form that an equation is about, or its value at a lone point, and that form."""
    sole = statement.links[0].left.sole if isinstance(statement, Comparison) and statement.is_equation else None
    if sole is None:
        return "", None
    assert isinstance(statement, Comparison)
    left, point = statement.links[0].left, stretches[0].point
    name = side_name(left)
    if len(stretches) == 1 and stretches[0].span.is_point and point.rational is None:
        value = number_at(line.side_at(left, point), point)
        return [name, " is ", described(value, statement.links[0].right.figure.unit), "."], value
    value = line.oracle.value(sole)
    exceptions = listing([str(Span.point(x)) for x in line.exceptions(sole)])
    return spaced(f"Except at {exceptions}," if exceptions else "", [name, " is ", described(value), "."]), value


def named_points(condition: Condition, symbol: str) -> list[Algebraic]:
    """Return the points of a domain that is nothing but points, such as ``at γ = √2/2``."""
    for bounds in condition.domain:
        if all(relation == "=" for piece in bounds for relation, _ in piece):
            return [as_point(end.value, symbol) for _, end in _bounds([bounds])]
    return []


def is_assumed(condition: Condition, symbol: str, value: Value) -> bool:
    """Tell whether a symbol's value lies in the range that is assumed for it."""
    return all(_contains(bounds, as_point(value, symbol)) for other, bounds in condition.assumed if other == symbol)


def _domain(condition: Condition, symbol: str) -> list[Range]:
    return [*condition.domain, *(bounds for other, bounds in condition.assumed if other == symbol)]


class _RangeClaim:
    """A claim, with the stretches of its symbol's range that it speaks of."""

    def __init__(self, statement: _Statement, condition: Condition, line: SymbolLine, standard: Standard) -> None:
        self.statement, self.condition, self.line, self.standard = statement, condition, line, standard
        self.domain = _domain(condition, line.symbol)
        written = _bounds([*self.domain, condition.claimed or ()])
        self.all_stretches = line.stretches(
            statement, standard, [as_point(end.value, line.symbol) for _, end in written]
        )
        snapped = self.snapped_domain(marked=True)
        self.is_rounded = snapped != self.domain
        inside = [
            stretch for stretch in self.all_stretches if all(_contains(bounds, stretch.point) for bounds in snapped)
        ]
        # Books that discount an endless process take γ < 1 for granted, unless they speak of γ = 1 or of ∞.
        included = [end.value for relation, end in written if relation in "=≤≥"]
        links = statement.links if isinstance(statement, Comparison) else ()
        self.dropped = [
            stretch
            for stretch in inside
            if line.is_unbounded(statement, stretch)
            and all(difference_sign(stretch.point, end) for end in included)
            and not any(isinstance(link.right.figure.value, Infinity) for link in links)
        ]
        self.jumps = [stretch for stretch in inside if line.hides_infinity(statement, stretch)]
        self.stretches = [stretch for stretch in inside if stretch.status is not None and stretch not in self.dropped]
        if not self.stretches:
            raise ClaimError(f"the claim covers no {shown_name(line.symbol)}: the model is valid for {line.span}.")
        counted = set(map(id, self.stretches))
        self.truth = true_spans(
            self.all_stretches, (id(stretch) in counted and stretch.holds for stretch in self.all_stretches)
        )
        self.claimed = condition.claimed
        if self.claimed and self.faults(self.stretches):
            self.claimed = _snapped(self.claimed, self.truth, line.span, standard, marked=False)
            self.is_rounded = True
        self.closed_form, value = _formula(statement, line, self.stretches)
        self.exact = value if self.closed_form and not self.claimed else self.truth
        ends = dict.fromkeys(end for span in self.truth[:3] for end in (span.low, span.high) if end is not None)
        decimals = listing([end.describe() for end in ends if len(end.closed_form or "") in range(6, 60)])
        self.extent = ["It holds for ", _written(self.truth, line.symbol), f", where {decimals}." if decimals else "."]

    def snapped_domain(self, marked: bool) -> list[Range]:
        truth = true_spans(self.all_stretches)
        return [_snapped(bounds, truth, self.line.span, self.standard, marked) for bounds in self.domain]

    def faults(self, stretches: Iterable[Stretch]) -> list[Stretch]:
        """Return the stretches in which the claim is false."""
        expected = ((stretch, self.claimed is None or _contains(self.claimed, stretch.point)) for stretch in stretches)
        return [
            stretch for stretch, holds in expected if stretch.holds != holds and not (self.condition.only and holds)
        ]

    def right(self) -> Finding:
        for stretch in self.jumps if self.condition.symbol and not self.condition.only else ():
            if self.claimed is None or _contains(self.claimed, stretch.point):
                raise ClaimError(
                    f"at {stretch.span} a value is infinite, so it cannot be part of a sum or product. "
                    "Leave that point out of the range, or compare the value by itself."
                )
        note = "γ = 1 is left out, since values are infinite there." if self.faults(self.dropped) else ""
        if self.is_rounded:
            return Finding("rounded", spaced(self.extent, note), self.exact)
        if any(stretch.status == "rounded" for stretch in self.stretches):
            return Finding("rounded", spaced(self.closed_form, note), self.exact)
        return Finding("exact", note, self.exact)

    def refuse_if_unclear(self, faults: Sequence[Stretch], is_formula: bool) -> None:
        name = shown_name(self.line.symbol)
        ends = [end for span in true_spans(self.all_stretches) for end in (span.low, span.high) if end is not None]
        thresholds = [end for end in ends if end not in (self.line.span.low, self.line.span.high)]
        marked = [bound for bound in _bounds(self.domain) if _is_marked(bound.end)]
        for _, end in marked + _bounds([self.claimed or ()]):
            _refuse_if_vague(end, thresholds, self.standard)
        if self.condition.symbol is None and self.truth and not is_formula:
            extent = plain(_written(self.truth, self.line.symbol))
            raise ClaimError(
                f"that depends on {name}, which has no value: it holds for {extent}. "
                f"Give {name} a value, or add a clause such as 'at {name} = 1/2' or 'for all {name}'."
            )
        if self.claimed and all(_is_excluded_end(fault, self.line, _bounds([self.claimed])) for fault in faults):
            raise ClaimError(
                f"it also holds at {listing([str(fault.span) for fault in faults])}, an end of the range of {name}. "
                f"Include that, or leave it out of the question with a clause such as 'given 0 < {name} < 1'."
            )

    def wrong(self, faults: Sequence[Stretch], witness: Inline) -> Finding:
        shows_extent = self.claimed or not self.closed_form or any(not span.is_point for span in self.truth)
        loose = [] if self.claimed else self.snapped_domain(marked=False)
        would_hold = loose and not any(all(_contains(bounds, fault.point) for bounds in loose) for fault in faults)
        hint = "After 'for' an end is exact; mark a rounded one with ~." if would_hold else ""
        if self.closed_form and not self.claimed and shows_extent and all(fault.span.is_point for fault in faults):
            # The claim has the right formula, so to state that again would seem to agree with it.
            return Finding("wrong", spaced(self.extent, witness, hint), self.truth)
        reason = spaced(self.closed_form, self.extent if shows_extent else "", witness, hint)
        return Finding("wrong", reason, self.exact)


def judge_range(statement: _Statement, condition: Condition, line: SymbolLine, standard: Standard) -> Finding:
    """Judge a claim that holds throughout a domain, or on just a part of it."""
    claim = _RangeClaim(statement, condition, line, standard)
    if not (faults := claim.faults(claim.stretches)):
        return claim.right()
    is_formula = isinstance(statement, Comparison) and line.symbol in statement.symbols
    claim.refuse_if_unclear(faults, is_formula)
    stretch = _simplest(faults)
    witness = _witness(statement, line, stretch, standard)
    if condition.symbol is None and claim.closed_form and stretch.span.is_point and len(claim.stretches) > len(faults):
        # Two rational functions are the same, whatever happens where a transition vanishes.
        return Finding("exact", ["It is an identity, with single points as exceptions. ", witness], claim.exact)
    return claim.wrong(faults, witness)


def _is_excluded_end(stretch: Stretch, line: SymbolLine, bounds: Sequence[Bound]) -> bool:
    """Tell whether a claim such as 1/2 ≤ γ < 1 may only be saying which γ are meant at all."""
    if not stretch.span.is_point or not stretch.holds:
        return False
    relation = ">" if stretch.point == line.span.low else "<" if stretch.point == line.span.high else None
    return any(bound.relation == relation and not difference_sign(stretch.point, bound.end.value) for bound in bounds)


def judge_breakpoints(statement: Breakpoints, condition: Condition, line: SymbolLine, standard: Standard) -> Finding:
    """Judge the values at which the optimal actions, or the formula for V*, change."""
    domain = _domain(condition, line.symbol)
    points = [x for x in line.regions.breakpoints if all(_contains(bounds, x) for bounds in domain)]
    left, findings = list(points), [Finding("exact")]
    # The most exact figures choose first, so that a coarse one cannot take their breakpoint.
    for figure in sorted(statement.figures, key=lambda figure: figure.unit or 0):
        judged = [(standard.judge(figure, point), point) for point in left]
        right = [pair for status in ("exact", "rounded") for pair in judged if pair[0].status == status]
        if right:
            found, point = right[0]
            _refuse_if_vague(figure, [point], standard)
            left.remove(point)
            reason = "" if found.status == "exact" else ["The breakpoint is ", described(point, figure.unit), "."]
            findings.append(found._replace(reason=reason))
            continue
        below = [point for point in points if difference_sign(point, figure.value) <= 0]
        nearest = [described(point, figure.unit) for point in below[-1:] + points[len(below) :][:1]]
        around = (
            [f"The nearest {plural(len(nearest), 'is', 'are')} ", with_and(nearest), "."]
            if nearest
            else "There is none."
        )
        remark = next((found.reason for found, _ in judged if found.reason and not standard.tolerance), "")
        fault = (
            "repeats a breakpoint"
            if any(standard.judge(figure, x).status != "wrong" for x in points)
            else "is no breakpoint"
        )
        findings.append(Finding("wrong", spaced(f"{shortened(figure.text)} {fault}.", around, remark)))
    if statement.complete and left and all(finding.status != "wrong" for finding in findings):
        findings.append(Finding("wrong", f"It leaves out {listing([described(point).text for point in left])}."))
    status = worst(findings).status
    reasons = [finding.reason for finding in findings if finding.status == status]
    return Finding(status, spaced(*reasons[:4]), tuple(points))
