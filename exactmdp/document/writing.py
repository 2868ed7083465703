"""Writing a document in the format that is asked for."""

from collections.abc import Sequence

from exactmdp.document.blocks import Block, Format
from exactmdp.document.writers import beamer, latex, markdown, terminal


def write(
    document: Sequence[Block], format: Format = "terminal", *, width: int = terminal.WIDTH, whole: bool = False
) -> str:
    """Write a document. A terminal's lines are `width` long. LaTeX is a whole file, and HTML is one if `whole`.

    >>> from exactmdp.document.blocks import Heading, Table
    >>> print(write([Heading("Values"), Table(["state", "V"], [["a_b", "1/2"]], "lr")]))
    Values
    <BLANKLINE>
    state    V
    ─────  ───
    a_b    1/2
    """
    if format == "terminal":
        return terminal.write(document, width)
    if format == "html":
        from exactmdp.document.writers import html  # its converter to MathML is slow to load

        return html.write(document, whole=whole)
    if format == "beamer":
        return beamer.write(document)
    return latex.write(document) if format == "latex" else markdown.write(document)
