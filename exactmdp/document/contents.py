"""The table of contents of a long document."""

from collections.abc import Sequence

from exactmdp.document.blocks import (
    Block,
    Cells,
    Contents,
    Document,
    Equations,
    Heading,
    Items,
    Paragraph,
    Strong,
    Table,
)

_LONG = 70  # lines, which are about two printed pages
_FEWEST_PARTS = 3


def _lines(block: Block) -> int:
    match block:
        case Table() | Cells():
            return len(block.rows) + 1
        case Equations():
            return len(block.lines)
        case Items():
            return len(list(block.flat()))
    return 2


def _listed(document: Sequence[Block]) -> dict[int, Heading]:
    """Choose the headings to list, by their places. Levels are taken from the top until they have enough."""
    headings = {place: block for place, block in enumerate(document) if place and isinstance(block, Heading)}
    for level in sorted({heading.level for heading in headings.values()}):
        listed = {place: heading for place, heading in headings.items() if heading.level <= level}
        if len(listed) >= _FEWEST_PARTS:
            return listed
    return {}


def with_contents(document: Sequence[Block]) -> Document:
    """Put contents under the title of a document, which is its first block, if it is long and has none."""
    if sum(map(_lines, document)) < _LONG or any(isinstance(block, Contents) for block in document):
        return list(document)
    listed = {k: heading._replace(anchor=heading.anchor or f"part-{k}") for k, heading in _listed(document).items()}
    title, *rest = (listed.get(place, block) for place, block in enumerate(document))
    return [title, Paragraph(Strong("Contents")), Contents([*listed.values()]), *rest] if listed else [title, *rest]
