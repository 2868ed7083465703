"""Estimates against the number of updates, each beside its true value."""

from collections.abc import Sequence
from fractions import Fraction
from math import nan
from textwrap import fill
from typing import NamedTuple

from exactmdp.pictures.curves import as_float
from exactmdp.pictures.picture import Picture, canvas, label_line

MOST_CURVES = 10  # after which the colours would come again


class EstimateCurve(NamedTuple):
    """An estimate at each time, or None where there is none yet; and the value that it should approach."""

    label: str
    values: Sequence[Fraction | None]
    truth: Fraction | None


def estimates_picture(title: str, note: str, times: Sequence[int], curves: Sequence[EstimateCurve]) -> Picture:
    from matplotlib.ticker import MaxNLocator

    figure, axes = canvas(6.4, 4.4)
    for curve in curves:
        heights = [nan if value is None else as_float(value) for value in curve.values]
        marker = "o" if len(times) <= 40 else ""
        (line,) = axes.plot(
            times, heights, drawstyle="steps-post", marker=marker, ms=3.5, label=label_line(curve.label, 28)
        )
        if curve.truth is not None:
            axes.axhline(as_float(curve.truth), linestyle="--", linewidth=1, color=line.get_color())
    axes.set(xlabel="update", ylabel="estimate")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y", color="#e4e7eb")
    figure.legend(loc="outside lower center", ncols=min(3, len(curves)), fontsize=9.5)
    lines = [label_line(title, 140), *filter(None, [note])]
    axes.set_title("\n".join(fill(line, 66) for line in lines))
    return Picture(figure, ". ".join(lines))
