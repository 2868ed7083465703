"""A small model of a document, which is written for a terminal, or as Markdown, LaTeX or HTML.

A document is a list of blocks, and blocks hold inline content. A plain `str` is always text and is escaped by every
writer, so a user's label may stand wherever one can. Inside a formula, a label goes through `maths.name`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

from exactmdp.document.maths import Math

Format = Literal["terminal", "markdown", "latex", "html", "beamer"]
DECIMAL_HEADER = "decimal"  # of a column that must stay beside the one before it


class Strong(NamedTuple):
    """Text in bold, where there is bold."""

    text: str


class Link(NamedTuple):
    """Text that leads to the heading with this `anchor`, where there are links."""

    text: str
    anchor: str


class Listed(str):
    """Names in a row, such as tied actions. It is text like any other, but a web page folds a long one."""

    names: Sequence[str]
    separator: str

    @classmethod
    def of(cls, names: Sequence[str], separator: str) -> "Listed":
        text = cls(separator.join(names))
        text.names, text.separator = names, separator
        return text


Inline: TypeAlias = "str | Math | Strong | Link | Sequence[Inline]"
"""Text, a formula, bold text, a link, or a list of these in a row."""


class Heading(NamedTuple):
    """An `anchor` is made of ASCII letters, digits and hyphens, and never of a user's text."""

    content: Inline
    level: int = 1
    anchor: str = ""


class Contents(NamedTuple):
    """A list of headings that have anchors, each as a link."""

    headings: Sequence[Heading]

    def flat(self) -> Iterator[tuple[int, Heading]]:
        """Yield each heading with its depth below the highest of them."""
        top = min(heading.level for heading in self.headings)
        return ((heading.level - top, heading) for heading in self.headings)


class Paragraph(NamedTuple):
    content: Inline


class Table(NamedTuple):
    """`align` has ``l`` or ``r`` for each column; the default is ``l``."""

    header: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    align: str = ""

    @property
    def sides(self) -> str:
        return self.align.ljust(len(self.header), "l")


class Cells(NamedTuple):
    """A grid of boxes, by rows from the top. A box holds a list of lines; None is a wall.

    A box's place is its row and column. `walls` are thin ones, each between two places in reading order. `notes` are
    last lines that do not change with the contents; a wall that has one is drawn as a box.
    """

    rows: Sequence[Sequence[Sequence[Inline] | None]]
    walls: Collection[tuple[tuple[int, int], tuple[int, int]]] = frozenset()
    notes: Mapping[tuple[int, int], str] = MappingProxyType({})

    @property
    def boxes(self) -> list[list[Sequence[Inline] | None]]:
        """The rows, with the notes in their boxes."""
        return [
            [
                [*(box or ()), *self.notes[r, c].split("\n")] if (r, c) in self.notes else box
                for c, box in enumerate(row)
            ]
            for r, row in enumerate(self.rows)
        ]

    def walled_right(self, row: int, column: int) -> bool:
        return ((row, column), (row, column + 1)) in self.walls

    def walled_below(self, row: int, column: int) -> bool:
        return ((row, column), (row + 1, column)) in self.walls


class Equations(NamedTuple):
    """Displayed formulas, each on its own line. A long one is broken."""

    lines: Sequence[Inline]


class Derivation(NamedTuple):
    """A chain that begins with `left`. Each row has a sign with the next formula, and a reason; both line up."""

    left: Math
    rows: Sequence[tuple[Math, Inline]]


class Indented(NamedTuple):
    """Blocks that are set in from the margin, as the proof of a claim is within a proof."""

    blocks: Sequence["Block"]


class Items(NamedTuple):
    """A list. An `Items` among the items is nested under the item before it."""

    items: Sequence["Inline | Items"]

    def flat(self, depth: int = 0) -> Iterator[tuple[int, Inline]]:
        """Yield each item with its depth."""
        for item in self.items:
            if isinstance(item, Items):
                yield from item.flat(depth + 1)
            else:
                yield depth, item


Block: TypeAlias = Heading | Contents | Paragraph | Table | Cells | Equations | Derivation | Indented | Items
Document: TypeAlias = list[Block]


def atoms(content: Inline) -> Iterator[str | Math | Strong | Link]:
    """Flatten inline content."""
    if isinstance(content, str | Math | Strong | Link):
        yield content
    else:
        for part in content:
            yield from atoms(part)


def spell(content: Inline, text: Callable[[str], str], math: Callable[[Math], str], bold: str, link: str) -> str:
    """Write inline content by a writer's functions for `text` and `math`, and its templates for the rest.

    Bold text takes the place of %s in `bold`, and `link` has %(text)s and %(anchor)s.
    """
    if isinstance(content, str):
        return text(content)
    if isinstance(content, Math):
        return math(content)
    if isinstance(content, Strong):
        return bold % text(content.text)
    if isinstance(content, Link):
        return link % {"text": text(content.text), "anchor": content.anchor}
    return "".join([text(part) if type(part) is str else spell(part, text, math, bold, link) for part in content])


def between(separator: Inline, parts: Sequence[Inline]) -> list[Inline]:
    """Put a separator between parts, as `str.join` does."""
    return [piece for part in parts for piece in (separator, part)][1:]
