"""Curves: V* and Q* against a parameter, with the exact breakpoints; and the error of value iteration."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import ceil, floor, isnan, log10, nan
from typing import TYPE_CHECKING

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.symbols import need_numbers, shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.document.phrases import applied
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.labels import Label
from exactmdp.model.states import with_a_choice
from exactmdp.pictures.picture import (
    ACCENT,
    FAINT,
    INK,
    Picture,
    canvas,
    distinct_lines,
    figure_width,
    is_narrow,
    legend_columns,
    title_line,
    titled,
    wrapped,
)
from exactmdp.small_print import RAISED
from exactmdp.solvers.operations.gain_regions import GainPiece, GainRegions
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.solvers.value_steps import ValueIteration

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FRAME = "frame"  # the id of the plotting area in an SVG
_CURVES = 10
_DASHES = "-", "--", ":", "-."  # for each ten curves, after which the colours come again
_NAMED_BREAKPOINTS, _NAMED_ON_A_PHONE = 20, 16
_SAMPLES = 240
_MOST_STRETCH = 5  # of the vertical scale, to take in the model's own values


def as_float(number: Fraction | fmpq | Algebraic) -> float:
    try:
        return float(to_fraction(number) if isinstance(number, fmpq) else number)
    except OverflowError:
        raise LimitError("a number is too large to draw.") from None


def window(span: Span, breakpoints: Sequence[Algebraic]) -> tuple[float, float]:
    """Return the range to draw. An open end lies a little beyond the last breakpoint."""
    ends = span.low, span.high
    marks = [as_float(x) for x in (ends[0], *breakpoints, ends[1]) if x is not None] or [0.0]
    margin = (marks[-1] - marks[0]) / 4 or max(1, abs(marks[0]) / 2)
    low, high = marks[0] if span.low else marks[0] - margin, marks[-1] if span.high else marks[-1] + margin
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        raise LimitError("the range is too narrow to draw.")
    return low, high


def point_text(point: Algebraic) -> str:
    """Write a breakpoint exactly if that is short, and else by its decimal."""
    form = point.closed_form
    return (form if form and len(form) <= 16 else f"≈{point.decimal(5)}").replace("-", "−")


def values_picture(
    found: Regions | GainRegions, states: Sequence[Label] = (), model_value: Fraction | None = None
) -> Picture:
    """Draw V*, or the best gain, of some states; by default of all that have actions, or of ten.

    The scale takes in the values at the `model_value` of the symbol, unless they would flatten the rest.
    """
    mdp, note = found.mdp, ""
    chosen = [mdp.states[mdp.index(state)] for state in states] or list(mdp.nonterminal or mdp.states)
    if not states and len(chosen) > _CURVES:
        note = f"{_CURVES} of {len(chosen):,} states"
        deciding = with_a_choice(mdp, chosen)
        chosen = deciding if len(deciding) >= _CURVES else chosen
        chosen = [chosen[k * (len(chosen) - 1) // (_CURVES - 1)] for k in range(_CURVES)]
    lines = distinct_lines(chosen, 28 if is_narrow() else 48)
    subject = "gain" if isinstance(found, GainRegions) else "V*"
    names = [applied(subject, lines[state]).text for state in chosen]

    def read(cell: Piece | GainPiece) -> list[Exact]:
        return [*map((cell.gain if isinstance(cell, GainPiece) else cell.values).exact, chosen)]

    return _against(found, subject, names, read, found.breakpoints, note, model_value)


def q_picture(
    found: Regions | GainRegions, states: Sequence[Label] = (), model_value: Fraction | None = None
) -> Picture:
    """Draw Q* for each action of one state. The default is the state whose best action changes most often."""
    mdp = found.mdp
    cells: Sequence[Piece | GainPiece] = found.cells

    def changes(state: int) -> list[Algebraic]:
        triples = zip(cells, cells[1:], cells[2:], strict=False)
        differ = [(at, {tuple(cell.best[state]) for cell in (before, at, after)}) for before, at, after in triples]
        return [at.low for at, kinds in differ if at.span.is_point and at.low is not None and len(kinds) > 1]

    if len(states) > 1:
        raise SolverError("Q* is drawn for one state at a time.")
    candidates = [mdp.index(state) for state in states] or range(len(mdp.nonterminal) or 1)
    if not (actions := mdp.actions(mdp.states[candidates[0]])):
        raise SolverError(f"{quoted(mdp.states[candidates[0]])} is terminal, and has no actions.")
    position = max(candidates, key=lambda state: (len(changes(state)), len(mdp.structure.actions[state])))
    state, actions = mdp.states[position], mdp.structure.actions[position]
    note = f"{_CURVES} of {len(actions):,} actions" if len(actions) > _CURVES else ""
    if note:
        best = {actions[a] for piece in found.pieces for a in piece.best[position]}
        actions = tuple(sorted(actions, key=lambda action: action not in best)[:_CURVES])
    room = 28 if is_narrow() else 52
    where = distinct_lines(mdp.states, room // 2)[state]
    subject = "Qbias" if isinstance(found, GainRegions) else "Q*"
    names = [applied(subject, where, line).text for line in distinct_lines(actions, room - len(where)).values()]
    return _against(
        found,
        subject,
        names,
        lambda cell: list(map(cell.q[state].exact, actions)),
        changes(position),
        note,
        model_value,
    )


def _heights(value: Exact, xs: Sequence[float]) -> list[float]:
    """Evaluate a formula exactly at each point; long polynomials lose all their digits in floats."""
    if isinstance(value, ValueAt):
        value = value.function
    if not isinstance(value, RationalFunction):
        return [as_float(value) if isinstance(value, Fraction) else nan] * len(xs)
    top, bottom = value.dense()
    points = [to_fmpq(Fraction(x)) for x in xs]
    return [as_float(top(x) / below) if (below := bottom(x)) else nan for x in points]


def _against(
    found: Regions | GainRegions,
    subject: str,
    names: Sequence[str],
    read: Callable[[Piece | GainPiece], Sequence[Exact]],
    marked: Sequence[Algebraic],
    note: str,
    model_value: Fraction | None,
) -> Picture:
    """Draw a curve for each of the `names`, whose values `read` gives piece by piece, and the `marked` points."""
    (low, high), symbol = window(found.span, found.breakpoints), shown_name(found.parameter)
    columns = legend_columns(names)
    figure, axes = canvas(figure_width(), (3.7 if is_narrow() else 4.2) + 0.22 * ceil(len(names) / columns))
    axes.patch.set_gid(FRAME)
    xs: list[float] = []
    curves: list[list[float]] = [[] for _ in names]
    points, poles, step = [], [], (high - low) / _SAMPLES
    for cell in found.cells:
        left, right = as_float(cell.low) if cell.low else low, as_float(cell.high) if cell.high else high
        values = read(cell)
        if cell.span.is_point:
            points.append((len(xs), left, [_heights(value, [left])[0] for value in values]))
            continue
        count = 2 + int((right - left) / step)
        inside = [left + (right - left) * min(max(k / count, 1e-6), 1 - 1e-6) for k in range(count + 1)]
        for curve, value in zip(curves, values, strict=True):
            curve += [*_heights(value, inside), nan]
            if isinstance(value, RationalFunction):
                ends = (cell.low, left), (cell.high, right)
                poles += [x for end, x in ends if end is not None and end.is_root_of(value.dense()[1])]
        xs += [*inside, right]
        if signs := sorted({"+∞" if x.sign > 0 else "−∞" for x in values if isinstance(x, Infinity)}):
            axes.axvspan(left, right, color="#f0f2f5", zorder=0, linewidth=0)
            axes.text((left + right) / 2, 0.5, ", ".join(signs), transform=axes.get_xaxis_transform(), ha="center")
    lines = [
        axes.plot(xs, curve, color=f"C{k % 10}", linestyle=_DASHES[k // 10 % len(_DASHES)], linewidth=1.8)[0]
        for k, curve in enumerate(curves)
    ]
    marks = [as_float(point) for point in marked]
    # A curve that runs off to infinity is cut where it would flatten all the rest.
    half_gaps = [abs(x - pole) / 2 for x in marks for pole in poles if x != pole]
    near = min([(high - low) / (4 if marks else 10), *half_gaps])
    in_view = [y for curve in curves for x, y in zip(xs, curve, strict=True) if all(abs(x - p) > near for p in poles)]
    in_view = [y for y in (*in_view, *(y for _, _, heights in points for y in heights)) if not isnan(y)] or [0]
    if isinstance(model_value, Fraction) and model_value in found.span:
        at_model_value = read(next(cell for cell in found.cells if model_value in cell.span))
        wider = in_view + [y for x in at_model_value for y in _heights(x, [as_float(model_value)]) if not isnan(y)]
        in_view = wider if max(wider) - min(wider) <= _MOST_STRETCH * (max(in_view) - min(in_view)) else in_view
    pad = (max(in_view) - min(in_view)) / 16 or max(1, abs(in_view[0]) / 16)
    axes.set(xlim=(low, high), ylim=(min(in_view) - pad, max(in_view) + pad), xlabel=symbol, ylabel=subject)
    write_ticks_in_full(axes)
    for position, x, heights in points:
        for line, curve, y in zip(lines, curves, heights, strict=True):
            beside = curve[max(0, position - 2) : position + 1]
            if not isnan(y) and not any(abs(y - other) < pad / 8 for other in beside):  # the value jumps here
                axes.plot(x, y, "o", color=line.get_color(), markersize=4, clip_on=False)
    notes = [note, _mark(figure, axes, dict(zip(marks, map(point_text, marked), strict=True)), len(marked), low, high)]
    remarks = wrapped("; ".join(filter(None, notes))) or None
    figure.legend(lines, names, loc="outside lower center", ncols=columns, columnspacing=1.2, title=remarks)
    title = titled(found.mdp, f"{subject} against {symbol}", discounted=isinstance(found, Regions))
    figure.suptitle(title, size=11.5)
    return Picture(figure, title_line(title))


def write_ticks_in_full(axes: "Axes") -> None:
    """Keep matplotlib from taking a common offset or factor out of the ticks, and writing it in a corner."""
    axes.ticklabel_format(useOffset=False, style="plain")
    for axis, limits in (axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim()):
        if not 1e-4 < max(map(abs, limits)) < 1e7:
            axis.set_major_formatter(lambda tick, _: f"{tick:.12g}".replace("-", "−"))
    if max((len(f"{x:.12g}") for x in axes.get_xticks()), default=0) > (4 if is_narrow() else 7):
        axes.tick_params("x", labelrotation=90)


def _mark(figure: "Figure", axes: "Axes", marks: Mapping[float, str], count: int, low: float, high: float) -> str:
    """Draw the breakpoints, with their names above them, moved apart where they crowd. Return what is left out."""
    edge = axes.get_xaxis_transform()
    axes.vlines(list(marks), 0, 1, transform=edge, color=FAINT, linestyle=(0, (3, 3)), linewidth=0.8, zorder=1)
    if count > (_NAMED_ON_A_PHONE if is_narrow() else _NAMED_BREAKPOINTS):
        return f"{count:,} breakpoints, too many to name"
    width = (2 + max(map(len, marks.values()), default=0)) / (10.5 * figure_width() - 5)
    upright = width * len(marks) > 0.8
    if upright and is_narrow():  # the names must not squash the curves
        figure.set_figheight(figure.get_figheight() + 0.07 * max(map(len, marks.values())))
    gap, places = (high - low) * (0.19 / (figure_width() - 1) if upright else width), list(marks)
    for k in range(1, len(places)):
        places[k] = max(places[k], places[k - 1] + gap)
    for k in reversed(range(len(places))):
        places[k] = min(places[k], places[k + 1] - gap if k + 1 < len(places) else high)
    for (x, text), place in zip(marks.items(), places, strict=True):
        axes.plot([x, place], [1, 1.05], transform=edge, color=FAINT, linewidth=0.8, clip_on=False, scalex=False)
        # An upright minus sign must not be taken for the end of the line.
        height, rotation = (1.1, 90) if upright else (1.06, 0)
        axes.text(place, height, text, transform=edge, ha="center", va="bottom", rotation=rotation, size=9.5)
    return "" if len(marks) == count else "some breakpoints are too close to draw apart"


def _exponent(number: Fraction) -> float:
    return log10(number.numerator) - log10(number.denominator) if number else nan


def sweep_place(run: ValueIteration, sweep: int) -> float:
    """Return how far across the plotting area of `error_picture` a sweep lies."""
    return (sweep + 0.5) / (run.sweeps + 1)


def error_picture(run: ValueIteration) -> Picture:
    """Draw the true error ‖Vₖ − V*‖ of each sweep, and its bound γᵏ‖V₀ − V*‖, on a logarithmic scale."""
    from matplotlib.ticker import MaxNLocator

    mdp, sweeps = run.mdp, range(run.sweeps + 1)
    need_numbers("this picture", mdp.symbols)
    errors = [error for k in sweeps if (error := run.error(k)) is not None]
    if not errors:
        raise SolverError("some values are infinite or depend on a symbol, so there is no error to draw.")
    discount, target = mdp.exact_discount, "V*" if run.fixed_policy is None else "Vπ"
    assert isinstance(discount, Fraction)
    figure, axes = canvas(figure_width(), 3.6 if is_narrow() else 4)
    axes.patch.set_gid(FRAME)
    # Exponents are drawn, since an exact error can be smaller than any float.
    exponents = list(map(_exponent, errors))
    bound = [exponents[0] + (k * _exponent(discount) if k else 0) for k in sweeps]
    axes.plot(sweeps, bound, "--", color=INK, linewidth=1.2, zorder=3, label=f"bound γᵏ ‖V₀ − {target}‖")
    marker = "o" if len(errors) <= 80 else ""
    axes.plot(sweeps, exponents, marker=marker, ms=4, color=ACCENT, label=f"true error ‖Vₖ − {target}‖")
    if (exact := next((k for k in sweeps if not errors[k]), None)) is not None:
        axes.axvspan(exact, run.sweeps + 0.5, color="#e3f1e4", label=f"exact from sweep {exact}")
    drawn = [y for y in (*bound, *exponents) if not isnan(y)] or [0]
    axes.set(xlabel="sweep k", ylabel="largest error", xlim=(-0.5, run.sweeps + 0.5))
    axes.set_ylim(floor(min(drawn)) - 0.2, max(ceil(max(drawn)), floor(min(drawn)) + 1) + 0.3)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(lambda y, _: "10" + str(round(y)).translate(RAISED))
    axes.grid(axis="y", color="#e4e7eb")
    figure.legend(loc="outside lower center", ncols=1 if is_narrow() else 3, columnspacing=1, fontsize=9.5)
    figure.suptitle(title := titled(mdp, "The error of value iteration"), size=11.5)
    return Picture(figure, title_line(title))
