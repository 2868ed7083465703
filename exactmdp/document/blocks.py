"""A small model of a document, which is written for a terminal, or as Markdown, LaTeX or HTML.

A document is a list of blocks, and blocks hold inline content. A plain `str` is always text and is escaped by every
writer, so a user's label may stand wherever one can. Inside a formula, a label goes through `maths.name`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactmdp.document.maths import Math

Format = Literal["terminal", "markdown", "latex", "html"]
DECIMAL_HEADER = "decimal"  # of a column that must stay beside the one before it


class Strong(NamedTuple):
    """Text in bold, where there is bold."""

    text: str


Inline: TypeAlias = "str | Math | Strong | Sequence[Inline]"
"""Text, a formula, bold text, or a list of these in a row."""


class Heading(NamedTuple):
    content: Inline
    level: int = 1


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
    """A grid of boxes, by rows from the top. A box holds a list of lines; None is a wall."""

    rows: Sequence[Sequence[Sequence[Inline] | None]]


class Equations(NamedTuple):
    """Displayed formulas, each on its own line. A long one is broken."""

    lines: Sequence[Inline]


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


Block: TypeAlias = Heading | Paragraph | Table | Cells | Equations | Items
Document: TypeAlias = list[Block]


def atoms(content: Inline) -> Iterator[str | Math | Strong]:
    """Flatten inline content."""
    if isinstance(content, str | Math | Strong):
        yield content
    else:
        for part in content:
            yield from atoms(part)


def spell(content: Inline, text: Callable[[str], str], math: Callable[[Math], str], bold: str) -> str:
    """Write inline content by a writer's functions for `text` and `math`. Bold text takes the place of %s in `bold`."""
    return "".join(
        math(atom) if isinstance(atom, Math) else bold % text(atom.text) if isinstance(atom, Strong) else text(atom)
        for atom in atoms(content)
    )


def between(separator: Inline, parts: Sequence[Inline]) -> list[Inline]:
    """Put a separator between parts, as `str.join` does."""
    return [piece for part in parts for piece in (separator, part)][1:]
