"""A matplotlib figure in which every label is plain text, and what all pictures share."""

import io
import textwrap
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from exactmdp.arithmetic.infinity import INFINITY
from exactmdp.arithmetic.rational import approximate_text, decimal_text, fraction_text, shown_decimal
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.document.maths import name
from exactmdp.document.numbers import Writable, value_math
from exactmdp.errors import FormatError
from exactmdp.formats.files.text import FilePath, write_file
from exactmdp.model.frozen import Foreign
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, FAINT, ACCENT = "#1f2933", "#7b8794", "#0b62b0"
_STYLE: dict[Foreign, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "exactmdp",
    "pdf.fonttype": 42,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 10.5,
    "text.color": INK,
    "axes.titlesize": 11.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
# Without dates, the same picture is the same file.
_METADATA: dict[str, Mapping[str, None]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_DRAWING = threading.RLock()  # matplotlib's style is global, so one thread draws at a time
PHONE_INCHES = 4.2  # the width of a figure whose smallest type, 9.5 points, has 11 pixels on a phone
_narrow = ContextVar("narrow", default=False)


@contextmanager
def styled() -> Iterator[None]:
    """Set our style for a while, whatever the user's matplotlibrc says."""
    with _DRAWING:
        from matplotlib import style

        with style.context(["default", _STYLE]):
            yield


@contextmanager
def for_phone() -> Iterator[None]:
    """Draw narrow pictures for a while, for a page that names the model itself and may be read on a phone."""
    token = _narrow.set(True)
    try:
        yield
    finally:
        _narrow.reset(token)


@contextmanager
def any_glyphs() -> Iterator[None]:
    """Keep matplotlib from warning of characters that its font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def is_narrow() -> bool:
    return _narrow.get()


def figure_width() -> float:
    """Return the width of a plot, in inches."""
    return PHONE_INCHES if is_narrow() else 6.4


def wrapped(text: str) -> str:
    """Break a title or a note into lines that fit across a plot."""
    bound = text.replace(" = ", "\0=\0").replace(": ", ":\0")  # no line ends inside "γ = 1" or "blue: optimal"
    return textwrap.fill(bound, int(9.8 * figure_width()), break_on_hyphens=False).replace("\0", " ")


def legend_columns(names: Sequence[str]) -> int:
    """Return how many of these names fit side by side under a plot."""
    widest = max(map(text_width, names), default=0)
    return max(1, min(4, int(72 * figure_width() / (widest + 48))))


def canvas(width: float, height: float) -> tuple["Figure", "Axes"]:
    """Return a figure of a size in inches, and its axes."""
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


@dataclass(frozen=True, eq=False)
class Picture:
    """A matplotlib `figure`, which shows itself in a notebook, and a sentence that says what it shows."""

    figure: "Figure"
    description: str

    def data(self, format: str) -> bytes:
        """Return the picture as ``svg``, ``png`` or ``pdf``."""
        buffer = io.BytesIO()
        with styled(), any_glyphs() if format == "svg" else nullcontext():  # in an SVG the viewer's fonts draw the text
            self.figure.savefig(buffer, format=format, dpi=160, metadata=dict(_METADATA[format]))
        return buffer.getvalue()

    def save(self, path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
        """Write the picture in the format of the file's suffix. `path` must not be one of the `inputs`."""
        write_file(path, self.data(picture_format(path)), inputs)

    def _repr_svg_(self) -> str:
        return self.data("svg").decode()

    def __repr__(self) -> str:
        return f"<Picture: {self.description}>"


def picture_format(path: FilePath) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in _METADATA:
        raise FormatError("a picture's name ends in .svg, .png or .pdf; or in .dot, for the graph.", str(path))
    return suffix


def label_line(label: Label, limit: int = 40) -> str:
    """Return a label on one line, cut to what a picture has room for."""
    text = name(label).text
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def distinct_lines(labels: Iterable[Label], limit: int) -> dict[Label, str]:
    """Cut labels to about `limit` characters, and keep the part by which each differs from those that begin like it.

    >>> [*distinct_lines(["warehouse in the north", "warehouse in the south", "shop"], 14).values()]
    ['ware…the north', 'ware…the south', 'shop']
    """
    whole = {label: name(label).text for label in labels}
    alike: dict[str, list[Label]] = {}
    for label in whole:
        alike.setdefault(label_line(label, limit), []).append(label)
    lines = {label: line for line, group in alike.items() for label in group}
    head = limit // 3
    room = limit - head - 1
    for group in (group for group in alike.values() if len(group) > 1):
        columns = zip_longest(*(whole[label] for label in group))
        shared = next((k for k, letters in enumerate(columns) if len(set(letters)) > 1), 0)
        for label in group:
            if len(text := whole[label]) > limit:
                start = min(max(head, shared - room // 3), len(text) - room)
                lines[label] = f"{text[:head]}…{label_line(text[start:], room)}"
    counts = Counter(lines.values())
    return {label: lines[label] + (f" #{k}" if counts[lines[label]] > 1 else "") for k, label in enumerate(whole, 1)}


def text_width(text: str, size: float = 10.5, weight: str = "normal") -> float:
    """Return the width of a line of text. Both it and the type's `size` are in points."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    with any_glyphs():
        font = FontProperties(size=size, weight=weight)
        return float(text_to_path.get_text_width_height_descent(text, font, False)[0])


def fitted(text: str, size: float, room: float, weight: str = "normal") -> float:
    """Return the type size, at most `size`, at which a line of text is no wider than `room`. Both are in points."""
    width = text_width(text, size, weight)
    return size if width <= room else size * room / width


def number_label(value: Writable, limit: int = 24) -> str:
    """Write a value exactly if that is short, and else as a decimal after ≈."""
    text = value_math(value).text
    if len(text) > limit:
        text = f"≈{shown_decimal(value)}" if isinstance(value, Fraction) else label_line(text, 2 * limit)
    return text.replace("-", "−")


def uniform_writer(values: Sequence[Exact], places: int = 3) -> tuple[Callable[[Exact], str], bool]:
    """Return a way to write these values briefly and all alike, and whether it rounds any."""
    finite = [value for value in values if isinstance(value, Fraction)]
    as_decimals = all(10**places % x.denominator == 0 and abs(x) < 10**6 for x in finite)
    as_fractions = not as_decimals and all(x.denominator < 1000 and len(fraction_text(x)) <= 7 for x in finite)
    scientific = any(abs(x) >= 10**6 for x in finite)

    def write(value: Exact) -> str:
        if not isinstance(value, Fraction) or as_fractions or (value.denominator == 1 and not scientific):
            return number_label(value)
        return (approximate_text if as_decimals or scientific else decimal_text)(value, places).replace("-", "−")

    return write, not (as_decimals or as_fractions)


def shades(values: Sequence[Exact], sense: int, scale: Fraction | None = None) -> list[float]:
    """Place values from -1 (bad) to 1 (good), for colouring. The default `scale` is the largest finite size."""
    scale = scale or max((abs(x) for x in values if isinstance(x, Fraction)), default=Fraction(1)) or Fraction(1)
    return [
        sense * (x.numerator * scale.denominator / (x.denominator * scale.numerator))
        if isinstance(x, Fraction)
        else sense * (1.0 if x == INFINITY else -1.0)
        for x in values
    ]


def setting_text(mdp: MDP, discounted: bool = True) -> str:
    """Say which values the discount and the parameters have, as in ``γ = 9/10, r = −1/25``."""
    given = {DISCOUNT: mdp.exact_discount, **mdp.given}
    if not discounted:
        del given[DISCOUNT]
    return ", ".join(
        f"{shown_name(symbol)} = {number_label(x)}" for symbol, x in given.items() if isinstance(x, Fraction)
    )


def titled(mdp: MDP, subject: str, discounted: bool = True) -> str:
    """Return a title that names the model and its setting."""
    setting = label_line(setting_text(mdp, discounted), 70)
    subject += f" at {setting}" if setting else ""
    if is_narrow():
        return wrapped(subject)
    return (f"{label_line(mdp.name, 56)}\n" if mdp.name else "") + subject


def title_line(title: str) -> str:
    """Return a title from `titled` as one line."""
    return title.replace("\n", " " if is_narrow() else ": ")
