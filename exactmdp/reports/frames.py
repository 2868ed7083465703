"""What the report's two sliders show at each position. Every figure is computed here; the page only displays it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count
from math import ceil, floor
from typing import NamedTuple

from exactmdp.arithmetic.algebraic.numbers import Algebraic, ValueAt
from exactmdp.arithmetic.algebraic.spans import Span, value_text
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import magnitude, shown_decimal
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import name
from exactmdp.document.numbers import decimal_math, decimal_of, value_math
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.pictures.curves import as_float, sweep_place, window
from exactmdp.pictures.picture import shades
from exactmdp.progress import announce
from exactmdp.reports.notes import parameter_note
from exactmdp.solvers.parametric.regions import Piece, Regions
from exactmdp.solvers.results.mappings import ValueMap
from exactmdp.solvers.valuations import Solution, solve
from exactmdp.solvers.value_steps import ValueIteration

LONGEST_EXACT = 160  # characters
TOO_LONG = "(too long to show)"
_LONGEST_TITLE = 32


class StateFigures(NamedTuple):
    """One state at one position."""

    decimal: str
    exact: str
    actions: list[str]
    shade: float


class SliderFrame(NamedTuple):
    """One position. `place` is how far it lies across the slider's pictures."""

    title: str
    note: Inline
    entries: list[StateFigures]
    breakpoint: bool = False
    place: float | None = None


def _entries(
    mdp: MDP,
    states: Sequence[Label],
    values: ValueMap,
    best: Callable[[Label], Iterable[Label]],
    scale: Fraction | None = None,
) -> list[StateFigures]:
    numbers = [values.exact(state) for state in states]
    nearly = [Fraction(str(decimal_of(x))) if isinstance(x, ValueAt) else x for x in numbers]
    return [
        StateFigures(
            (decimal_math(x, marked=True) or value_math(x)).text,
            _exact(x),
            [name(action).text for action in best(state)] if mdp.actions(state) else [],
            round(max(-1, min(1, shade)), 2),
        )
        for state, x, shade in zip(states, numbers, shades(nearly, mdp.table.sense, scale), strict=True)
    ]


def _exact(value: Exact) -> str:
    number = value.function if isinstance(value, ValueAt) else value
    whole = number.as_integer_ratio() if isinstance(number, Fraction) else ()
    parts = [*number.top.coeffs(), *number.bottom.coeffs()] if isinstance(number, RationalFunction) else whole
    if any(x.bit_length() > 4 * LONGEST_EXACT for x in parts):  # a digit holds less than 4 bits
        return TOO_LONG
    text = value_text(number)
    return text if len(text) <= LONGEST_EXACT else TOO_LONG


def stops(span: Span, found: Regions | None, steps: int, model_value: Fraction | None) -> list[Algebraic]:
    """Return up to about `steps` round numbers, the `model_value`, each breakpoint, and a point of each piece."""
    low, high = (Fraction(str(end)) for end in window(span, found.breakpoints if found else ()))
    numbers = [model_value] if model_value is not None else []
    if steps:
        sizes = (k * Fraction(10) ** e for e in count(magnitude((high - low) / steps)) for k in (1, 2, 5))
        step = next(size for size in sizes if size * steps >= high - low)
        numbers += [k * step for k in range(ceil(low / step), floor(high / step) + 1)]
    points = {Algebraic.of(number, span.symbol) for number in numbers if number in span}
    if found:
        points |= {cell.low for cell in found.points if cell.low is not None}
        empty = [piece.span for piece in found.pieces if not any(number in piece.span for number in numbers)]
        points |= {Algebraic.of(piece.sample(), span.symbol) for piece in empty}
    return sorted(points)


def parameter_frames(
    mdp: MDP, span: Span, found: Regions | None, points: Sequence[Algebraic], states: Sequence[Label]
) -> list[SliderFrame]:
    """Put each point into the closed forms that were `found`. Where there are none, or several, solve at the point."""
    breakpoints = set(found.breakpoints if found else ())
    low, high = window(span, found.breakpoints if found else ())
    frames: list[SliderFrame] = []
    for point in points:
        announce(f"the slider: {len(frames)} of {len(points)} positions")
        cell = next(cell for cell in found.cells if point in cell.span) if found else None
        if cell and not cell.parts:
            answer: Piece | Solution = replace(cell, setting=cell.setting._replace(point=point))
        else:
            answer = cell if cell and point.rational is None else solve(mdp.subs({span.symbol: point}))
        text, symbol = point.describe(), shown_name(span.symbol)
        is_short = point.closed_form is not None and len(text) <= _LONGEST_TITLE
        title = f"{symbol} = {text}" if is_short else f"{symbol} ≈ {point.decimal(8)}"
        note = parameter_note(found, point) if found else ""
        entries = _entries(mdp, states, answer.values, answer.optimal_actions.__getitem__)
        place = round((as_float(point) - low) / (high - low), 5)
        frames.append(SliderFrame(title, note, entries, point in breakpoints, place))
    return frames


def sweep_frames(run: ValueIteration, states: Sequence[Label], errors: bool) -> list[SliderFrame]:
    """Show each sweep, up to the first that changes nothing. Colours keep one scale throughout."""
    mdp, frames = run.mdp, list[SliderFrame]()
    first_and_last = (sweep.values.exact(state) for sweep in (run.steps[0], run.steps[-1]) for state in states)
    scale = max(abs(x) for x in first_and_last if isinstance(x, Fraction))
    for sweep in run.steps:
        best = sweep.optimal_actions
        entries = _entries(mdp, states, sweep.values, (lambda _: ()) if best is None else best.__getitem__, scale)
        note = _error_note(run.error(sweep.number)) if errors else ""
        before = run.steps[sweep.number - 1].values
        settled = sweep.number > 0 and all(sweep.values.exact(s) == before.exact(s) for s in mdp.nonterminal)
        note += " No further sweep changes them." if settled else ""
        frames.append(SliderFrame(f"Sweep {sweep.number}", note, entries, place=sweep_place(run, sweep.number)))
        if settled:
            break
    return frames


def _error_note(error: Fraction | None) -> str:
    if error is None:
        return "Some optimal values are infinite, so no sweep reaches V*."
    decimal = shown_decimal(error)
    about = "" if decimal.is_exact else "about "
    return f"The largest error is {about}{decimal}." if error else "These values are exactly V*."
