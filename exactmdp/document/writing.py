"""Writing a document in the format that is asked for."""

from collections.abc import Sequence

from exactmdp.document.blocks import Block, Format
from exactmdp.document.writers import terminal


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
    # A command starts sooner without the other writers. The converter to MathML is especially slow to load.
    if format == "html":
        from exactmdp.document.writers import html

        return html.write(document, whole=whole)
    from exactmdp.document.writers import beamer, latex, markdown

    return {"beamer": beamer.write, "latex": latex.write}.get(format, markdown.write)(document)
