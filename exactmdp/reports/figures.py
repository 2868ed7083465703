"""Pictures inside the report, which must be legible on a phone too; and the note for what is left out."""

import re
from collections.abc import Callable
from html import escape

from exactmdp.errors import LimitError
from exactmdp.pictures.curves import FRAME
from exactmdp.pictures.picture import PHONE_INCHES, Picture, for_phone

_WIDEST = 9.5  # inches of a picture whose text can still be read when it is fitted to a wide screen


def left_out(text: str) -> str:
    return f'<p class="left-out">{escape(text)}</p>'


def _embedded(picture: Picture) -> str:
    svg = picture.data("svg").decode()
    # matplotlib gives the groups of every picture the same ids.
    svg = re.sub(r'<g id="([^"]*)"', lambda m: f'<g class="{FRAME}"' if m[1] == FRAME else "<g", svg)
    label = f'<svg role="img" aria-label="{escape(picture.description)}"'
    return f'<figure style="--natural:{picture.figure.get_figwidth():.2f}in">{label}{svg.partition("<svg")[2]}</figure>'


def _by_screen(wide: str, narrow: str) -> str:
    return f'<div class="on-wide">{wide}</div><div class="on-narrow">{narrow}</div>'


def figure(draw: Callable[[], Picture], what: str) -> str:
    """Draw a plot narrow enough for any screen, or say why `what` is left out."""
    try:
        with for_phone():
            return _embedded(draw())
    except LimitError as error:
        return left_out(f"{what} is left out: {error}")


def grid_figure(draw: Callable[[], Picture], table: str) -> str:
    """Draw a grid. Where it is too wide the `table` stands in; without one, the cells hold no text, and may shrink."""
    picture = draw()
    if table:
        return table if picture.figure.get_figwidth() > _WIDEST else _by_screen(_embedded(picture), table)
    with for_phone():
        small = draw()
    width, height = small.figure.get_size_inches()
    small.figure.set_size_inches(PHONE_INCHES, 1 + (height - 1) * PHONE_INCHES / width)
    return _by_screen(_embedded(picture), _embedded(small))


def graph_figure(draw: Callable[[], Picture]) -> str:
    """Draw a graph across a wide screen, and down a narrow one."""
    try:
        across = draw()
    except LimitError as error:
        return left_out(f"The transition graph is left out: {error}")
    try:
        with for_phone():
            down = _embedded(draw())
    except LimitError:
        words = "The transition graph is too wide for this screen. The table above has the same transitions."
        return _by_screen(_embedded(across), left_out(words))
    return down if across.figure.get_figwidth() > _WIDEST else _by_screen(_embedded(across), down)
