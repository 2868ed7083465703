"""A document as a fragment of HTML with MathML. It has no script, and needs nothing from the network."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape, unescape

from latex2mathml.converter import convert

from exactmdp.document.blocks import (
    Block,
    Cells,
    Contents,
    Derivation,
    Equations,
    Heading,
    Indented,
    Inline,
    Items,
    Paragraph,
    Table,
    spell,
)
from exactmdp.document.maths import Math, printable
from exactmdp.document.writers.breaking import pieces
from exactmdp.document.writers.terminal import plain

STYLE = (
    ".exactmdp{overflow-x:auto}"
    ".exactmdp table{border-collapse:collapse;margin:.6em 0;table-layout:auto}"
    ".exactmdp th,.exactmdp td{padding:.25em .7em}"
    ".exactmdp table .l{text-align:left}.exactmdp table .r{text-align:right}"
    ".exactmdp table.cells td{border:1px solid #888;text-align:center}"
    ".exactmdp table.cells td.wall{background:#888}"
    ".exactmdp .equation{margin:.4em 0 .4em 1.5em}"
    ".exactmdp .indented{margin-left:.5em;padding-left:.8em;border-left:1px solid #888}"
    ".exactmdp nav p{margin:.15em 0 .15em calc(var(--depth)*1.2em)}"
    # On a narrow screen the left side of a derivation gets a line of its own, and each reason goes below its step.
    ".exactmdp .derivation{display:grid;grid-template-columns:auto auto minmax(9em,1fr);align-items:baseline;"
    "gap:.3em;margin:.4em 0 .4em 1.5em}.exactmdp .derivation>*{min-width:0}"
    ".exactmdp .derivation .step{grid-column:2;overflow:auto hidden}.exactmdp .derivation .why{padding-left:1.2em}"
    "@media (max-width:40em){.exactmdp .derivation{display:block;margin-left:.5em}"
    ".exactmdp .derivation .step{margin:.3em 0 0 1em}.exactmdp .derivation .why{margin-left:1em}}"
    ".exactmdp math{math-style:normal;margin:.1em 0}"
    # Paper cannot scroll, so there a table shrinks until its --letters, and its padding, fit across the page.
    "@media print{.exactmdp{overflow:visible;container-type:inline-size}"
    ".exactmdp table{font-size:min(1em,160cqw/var(--letters))}"
    ".exactmdp tr,.exactmdp .cells,.exactmdp .equation{break-inside:avoid}}"
)
_HEAD = '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
_LONGEST_TYPESET = 5000  # characters; a longer formula is left as text, which a browser can break into lines
_LONGEST_WHOLE = 36  # characters of a formula that fit across a phone
_LONGEST_PIECE = 28  # characters above or below a fraction bar in a longer formula


def _escaped(text: str) -> str:
    # Jupyter looks for dollar signs and backslashes in HTML, within one element at a time, and typesets what follows.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(printable(text)))


@lru_cache(maxsize=4096)
def mathml(math: Math) -> str:
    """Convert a formula. Labels never pass through the converter: numbers stand in for them."""
    if len(math.text) > _LONGEST_TYPESET:
        return f'<span style="overflow-wrap:anywhere">{_escaped(math.text)}</span>'
    labels: list[str] = []

    def stand_in(text: str) -> str:
        labels.append(escape(text).replace(" ", "&#160;"))
        return f"\\text{{LABEL{len(labels) - 1}}}"

    markup = convert(math.latex(stand_in).replace("^{*}", r"^{\ast}")).replace(
        ' xmlns="http://www.w3.org/1998/Math/MathML"', ""
    )
    markup = re.sub(r"<m([oi])>([<>&])</m\1>", lambda match: f"<mo>{escape(match[2])}</mo>", markup)
    return re.sub(r"LABEL(\d+)", lambda match: labels[int(match[1])], markup)


def _breakable(math: Math) -> str:
    """Write a formula. Browsers do not break MathML, so each term of a long one is an element of its own."""
    if not _LONGEST_WHOLE < len(math.text) <= _LONGEST_TYPESET:
        return mathml(math)
    return "<wbr/>".join(mathml(Math("", piece)) for piece in pieces(math.source, _LONGEST_PIECE))


def inline(content: Inline) -> str:
    return spell(content, _escaped, _breakable, "<strong>%s</strong>", '<a href="#%(anchor)s">%(text)s</a>')


def _letters(cell: str) -> int:
    """Estimate the width of a written cell that is broken wherever it can be, with its padding."""
    cell = re.sub(r'<span style="overflow-wrap:anywhere">[^<]*', "", cell)
    words = re.sub(r"<[^>]*>", "", re.sub(r"<wbr/>|<br>", " ", cell)).split(" ")
    return 3 + max(len(unescape(word)) for word in words)


def _width(rows: Sequence[Sequence[str]]) -> str:
    """Return the attribute that tells the `STYLE` how wide a table of these written cells must be."""
    return f'style="--letters:{sum(max(map(_letters, column)) for column in zip(*rows, strict=True))}"'


def _row(tag: str, cells: Sequence[Inline], sides: str) -> list[str]:
    return [f'<{tag} class="{side}">{inline(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)]


def _rows(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"<tr>{''.join(row)}</tr>" for row in rows)


def _box(box: Sequence[Inline] | None) -> str:
    return '<td class="wall" aria-label="wall"></td>' if box is None else f"<td>{'<br>'.join(map(inline, box))}</td>"


def _items(items: Items) -> str:
    entries: list[str] = []
    for item in items.items:
        if isinstance(item, Items):
            entries[-1:] = ["".join(entries[-1:]) + _items(item)]
        else:
            entries.append(inline(item))
    return f"<ul>{''.join(f'<li>{entry}</li>' for entry in entries)}</ul>"


def _block(block: Block, top: int) -> str:
    match block:
        case Heading(content, level, anchor):
            tag, name = f"h{min(6, top + level - 1)}", f' id="{anchor}"' if anchor else ""
            return f"<{tag}{name}>{inline(content)}</{tag}>"
        case Contents():
            links = (
                f'<p style="--depth:{n}"><a href="#{h.anchor}">{inline(h.content)}</a></p>' for n, h in block.flat()
            )
            return f'<nav aria-label="Contents">{"".join(links)}</nav>'
        case Derivation(left, rows):
            steps = (
                f'<div class="step">{inline(step)}</div><div class="why">{inline(why)}</div>' for step, why in rows
            )
            return f'<div class="derivation"><div>{inline(left)}</div>{"".join(steps)}</div>'
        case Indented(blocks):
            return f'<div class="indented">{"".join(_block(each, top) for each in blocks)}</div>'
        case Paragraph(content):
            return f"<p>{inline(content)}</p>"
        case Table(header, rows):
            head, body = _row("th", header, block.sides), [_row("td", row, block.sides) for row in rows]
            return (
                f"<table {_width([head, *body])}><thead>{_rows([head])}</thead><tbody>\n{_rows(body)}</tbody></table>"
            )
        case Cells(rows):
            boxes = [list(map(_box, row)) for row in rows]
            return f'<table class="cells" {_width(boxes)}>\n{_rows(boxes)}</table>'
        case Equations(lines):
            return "\n".join(f'<div class="equation">{inline(line)}</div>' for line in lines)
        case Items():
            return _items(block)


def write(document: Sequence[Block], top: int = 3, styled: bool = True, whole: bool = False) -> str:
    """Write a fragment whose headings start at level `top`. If not `styled`, the page must hold the `STYLE`.

    A `whole` page is a file of its own.
    """
    if whole:
        title = escape(next((plain(block.content) for block in document if isinstance(block, Heading)), "exactmdp"))
        return f"{_HEAD}<title>{title}</title>\n{write(document, 1)}\n</html>\n"
    body = "\n".join(_block(block, top) for block in document)
    style = f"<style>{STYLE}</style>" if styled else ""
    return f'<div class="exactmdp">{style}\n{body}\n</div>'
