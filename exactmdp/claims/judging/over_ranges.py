"""Judging a claim over the range of one symbol: thresholds, breakpoints, and formulas that hold piece by piece."""

from collections.abc import Iterable, Sequence

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span, ends_of
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Value, difference_sign
from exactmdp.claims.judging.at_numbers import Pointwise, judge_at, side_name, worst
from exactmdp.claims.judging.intervals import Stretch, SymbolLine, number_at, true_spans
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.figures import Figure
from exactmdp.claims.statements import (
    Bound,
    Breakpoints,
    Comparison,
    Condition,
    Range,
    Statement,
    finite_bounds,
    in_ranges,
    links_of,
    runs,
    written_symbols,
)
from exactmdp.claims.verdicts import Finding, spaced
from exactmdp.document.blocks import Inline, between
from exactmdp.document.numbers import described, value_math
from exactmdp.document.writers.terminal import plain
from exactmdp.english import listing, plural, shortened, with_and
from exactmdp.errors import ClaimError
from exactmdp.topics.core.oracle import Oracle

_LONGEST_RANGE = 300  # characters


def _as_point(value: Value, symbol: str) -> Algebraic:
    assert isinstance(value, fmpq | Algebraic)
    return value if isinstance(value, Algebraic) else Algebraic.of(value, symbol)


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


def _snapped(bounds: Range, truth: Sequence[Span], valid: Span, standard: Standard, only_marked: bool) -> Range:
    """Replace each rounded end by the true one, which also decides whether it is included."""

    def snap(bound: Bound) -> Bound:
        relation, figure = bound
        if (only_marked and not _is_marked(figure)) or relation == "≠" or _is_vague(figure, standard):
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


def _witness(statement: Pointwise, line: SymbolLine, stretch: Stretch, standard: Standard) -> Inline:
    """Say what happens at a stretch's point."""
    oracle = line.at(stretch.point)
    found = judge_at(statement, oracle, standard) if oracle else None
    where = ["At ", value_math(Span.point(stretch.point)), " it holds too." if stretch.holds else " it fails."]
    return spaced(where, found.reason if found and (found.status == "wrong") != stretch.holds else "")


def _formula(statement: Pointwise, line: SymbolLine, stretches: Sequence[Stretch]) -> tuple[Inline, Value | None]:
    """Return a sentence with the closed form that an equation is about, or its value at a lone point, and that form."""
    if not (isinstance(statement, Comparison) and statement.is_equation and (sole := statement.links[0].left.sole)):
        return "", None
    (left, _, right), point = statement.links[0], stretches[0].point
    name = side_name(left)
    if len(stretches) == 1 and stretches[0].span.is_point and point.rational is None:
        value = number_at(line.side_at(left, point), point)
        return [name, " is ", described(value, right.figure.unit), "."], value
    value = line.oracle.value(sole)
    exceptions = listing([str(Span.point(x)) for x in line.exceptions(sole)])
    return spaced(f"Except at {exceptions}," if exceptions else "", [name, " is ", described(value), "."]), value


def _named_points(condition: Condition, symbol: str) -> list[Algebraic]:
    """Return the points of a domain that is nothing but points, such as ``at γ = √2/2``."""
    for bounds in condition.domain:
        if all(relation == "=" for piece in bounds for relation, _ in piece):
            return [_as_point(end.value, symbol) for _, end in finite_bounds(bounds)]
    return []


class _RangeClaim:
    """A claim, with the stretches of its symbol's range that it speaks of."""

    def __init__(self, statement: Pointwise, condition: Condition, line: SymbolLine, standard: Standard) -> None:
        self.statement, self.condition, self.line, self.standard = statement, condition, line, standard
        self.domain = [*condition.domain, *condition.assumed_of(line.symbol)]
        written = finite_bounds(*self.domain, condition.claimed or ())
        whole_line = line.stretches(statement, standard, [_as_point(end.value, line.symbol) for _, end in written])
        self.true_anywhere = true_spans(whole_line)

        snapped = self.snapped_domain(only_marked=True)
        self.is_rounded = snapped != self.domain
        inside = [stretch for stretch in whole_line if in_ranges(stretch.point, *snapped)]
        self.left_out = [stretch for stretch in inside if self.goes_without_saying(stretch, written)]
        self.jumps = [stretch for stretch in inside if line.hides_infinity(statement, stretch)]
        self.stretches = [stretch for stretch in inside if stretch.status is not None and stretch not in self.left_out]
        if not self.stretches:
            raise ClaimError(f"the claim covers no {shown_name(line.symbol)}: the model is valid for {line.span}.")
        counted = set(map(id, self.stretches))
        self.truth = true_spans(each if id(each) in counted else each._replace(status=None) for each in whole_line)

        self.claimed = condition.claimed
        if self.claimed and self.faults(self.stretches):
            self.claimed = _snapped(self.claimed, self.truth, line.span, standard, only_marked=False)
            self.is_rounded = True
        self.closed_form, value = _formula(statement, line, self.stretches)
        self.exact = value if self.closed_form and not self.claimed else self.truth
        ends = dict.fromkeys(ends_of(self.truth[:3]))
        decimals = listing([end.describe() for end in ends if len(end.closed_form or "") in range(6, 60)])
        self.extent = ["It holds for ", _written(self.truth, line.symbol), f", where {decimals}." if decimals else "."]

    def goes_without_saying(self, stretch: Stretch, written: Iterable[Bound]) -> bool:
        """Books that discount an endless process leave out γ = 1, unless they speak of that point or of ∞."""
        return (
            self.line.is_unbounded(self.statement, stretch)
            and all(difference_sign(stretch.point, end.value) for relation, end in written if relation in "=≤≥")
            and not any(isinstance(link.right.figure.value, Infinity) for link in links_of(self.statement))
        )

    def snapped_domain(self, only_marked: bool) -> list[Range]:
        return [_snapped(each, self.true_anywhere, self.line.span, self.standard, only_marked) for each in self.domain]

    def is_claimed(self, stretch: Stretch) -> bool:
        return self.claimed is None or in_ranges(stretch.point, self.claimed)

    def faults(self, stretches: Iterable[Stretch]) -> list[Stretch]:
        """Return the stretches in which the claim is false."""
        if self.condition.only:
            return [stretch for stretch in stretches if stretch.holds and not self.is_claimed(stretch)]
        return [stretch for stretch in stretches if stretch.holds != self.is_claimed(stretch)]

    def right(self) -> Finding:
        for stretch in filter(self.is_claimed, self.jumps):
            if self.condition.symbol and not self.condition.only:
                raise ClaimError(
                    f"at {stretch.span} a value is infinite, so it cannot be part of a sum or product. "
                    "Leave that point out of the range, or compare the value by itself."
                )
        note = "γ = 1 is left out, since values are infinite there." if self.faults(self.left_out) else ""
        if self.is_rounded:
            return Finding("rounded", spaced(self.extent, note), self.exact)
        if any(stretch.status == "rounded" for stretch in self.stretches):
            return Finding("rounded", spaced(self.closed_form, note), self.exact)
        return Finding("exact", note, self.exact)

    def refuse_if_unclear(self, faults: Sequence[Stretch]) -> None:
        name = shown_name(self.line.symbol)
        thresholds = [x for x in ends_of(self.true_anywhere) if x not in (self.line.span.low, self.line.span.high)]
        marked = [bound for bound in finite_bounds(*self.domain) if _is_marked(bound.end)]
        for _, end in marked + finite_bounds(self.claimed or ()):
            _refuse_if_vague(end, thresholds, self.standard)
        if self.condition.symbol is None and self.truth and self.line.symbol not in written_symbols(self.statement):
            extent = plain(_written(self.truth, self.line.symbol))
            raise ClaimError(
                f"that depends on {name}, which has no value: it holds for {extent}. "
                f"Give {name} a value, or add a clause such as 'at {name} = 1/2' or 'for all {name}'."
            )
        if self.claimed and all(_is_excluded_end(fault, self.line, finite_bounds(self.claimed)) for fault in faults):
            raise ClaimError(
                f"it also holds at {listing([str(fault.span) for fault in faults])}, an end of the range of {name}. "
                f"Include that, or leave it out of the question with a clause such as 'given 0 < {name} < 1'."
            )

    def failing(self, faults: Sequence[Stretch]) -> Finding:
        # The simplest counterexample is inside an interval if there is one, and rational if it can be.
        simplest = min(faults, key=lambda stretch: (stretch.span.is_point, stretch.point.rational is None))
        witness = _witness(self.statement, self.line, simplest, self.standard)
        only_at_points = simplest.span.is_point
        if self.condition.symbol is None and self.closed_form and only_at_points and len(self.stretches) > len(faults):
            # Two rational functions are the same, whatever happens where a transition vanishes.
            return Finding("exact", ["It is an identity, with single points as exceptions. ", witness], self.exact)
        shows_extent = self.claimed or not self.closed_form or any(not span.is_point for span in self.truth)
        loose = [] if self.claimed else self.snapped_domain(only_marked=False)
        would_hold = loose and not any(in_ranges(fault.point, *loose) for fault in faults)
        hint = "After 'for' an end is exact; mark a rounded one with ~." if would_hold else ""
        if self.closed_form and not self.claimed and shows_extent and only_at_points:
            # The claim has the right formula, so to state that again would seem to agree with it.
            return Finding("wrong", spaced(self.extent, witness, hint), self.truth)
        reason = spaced(self.closed_form, self.extent if shows_extent else "", witness, hint)
        return Finding("wrong", reason, self.exact)


def judge_range(statement: Statement, condition: Condition, oracle: Oracle, symbol: str, standard: Standard) -> Finding:
    """Judge a claim in which one symbol is free. It may be about a whole domain, or about just a part of it."""
    line = SymbolLine(oracle, symbol, runs(statement), _named_points(condition, symbol))
    if isinstance(statement, Breakpoints):
        return _judge_breakpoints(statement, condition, line, standard)
    claim = _RangeClaim(statement, condition, line, standard)
    if not (faults := claim.faults(claim.stretches)):
        return claim.right()
    claim.refuse_if_unclear(faults)
    return claim.failing(faults)


def _is_excluded_end(stretch: Stretch, line: SymbolLine, bounds: Sequence[Bound]) -> bool:
    """Tell whether a claim such as 1/2 ≤ γ < 1 may only be saying which γ are meant at all."""
    if not stretch.span.is_point or not stretch.holds:
        return False
    relation = ">" if stretch.point == line.span.low else "<" if stretch.point == line.span.high else None
    return any(bound.relation == relation and not difference_sign(stretch.point, bound.end.value) for bound in bounds)


def _no_breakpoint(figure: Figure, points: list[Algebraic], unclaimed: list[Algebraic], standard: Standard) -> Inline:
    """Say that a figure is none of the `unclaimed` breakpoints, and which of all the `points` are nearest."""
    is_repeat = any(standard.judge(figure, point).status != "wrong" for point in points)
    said = f"{shortened(figure.text)} {'repeats a' if is_repeat else 'is no'} breakpoint."
    below = sum(difference_sign(point, figure.value) <= 0 for point in points)
    nearest = [described(point, figure.unit) for point in points[max(below - 1, 0) : below + 1]]
    if not nearest:
        return f"{said} There is none."
    remarks = (standard.judge(figure, point).reason for point in unclaimed if not standard.tolerance)
    around = [f"The nearest {plural(len(nearest), 'is', 'are')} ", with_and(nearest), "."]
    return spaced(said, around, next(filter(None, remarks), ""))


def _judge_breakpoints(statement: Breakpoints, condition: Condition, line: SymbolLine, standard: Standard) -> Finding:
    """Judge the values at which the optimal actions, or the formula for V*, change."""
    cut = line.regions_for(runs(statement)[0]) or line.regions
    points = [x for x in cut.breakpoints if in_ranges(x, *condition.domain, *condition.assumed_of(line.symbol))]
    unclaimed, findings = list(points), [Finding("exact")]
    # The most exact figures choose first, so that a coarse one cannot take their breakpoint.
    for figure in sorted(statement.figures, key=lambda figure: figure.unit or 0):
        judged = [(standard.judge(figure, point), point) for point in unclaimed]
        if right := [pair for status in ("exact", "rounded") for pair in judged if pair[0].status == status]:
            found, point = right[0]
            _refuse_if_vague(figure, [point], standard)
            unclaimed.remove(point)
            reason = "" if found.status == "exact" else ["The breakpoint is ", described(point, figure.unit), "."]
            findings.append(found._replace(reason=reason))
        else:
            findings.append(Finding("wrong", _no_breakpoint(figure, points, unclaimed, standard)))
    if statement.complete and unclaimed and worst(findings).status != "wrong":
        findings.append(Finding("wrong", f"It leaves out {listing([described(point).text for point in unclaimed])}."))
    status = worst(findings).status
    reasons = [finding.reason for finding in findings if finding.status == status]
    return Finding(status, spaced(*reasons[:4]), tuple(points))
