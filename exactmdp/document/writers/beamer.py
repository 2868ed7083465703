"""A document as Beamer slides. Its first heading is the title, and each later one begins a slide."""

from collections.abc import Iterator, Sequence

from exactmdp.document.blocks import Block, Derivation, Equations, Heading, Indented, Paragraph
from exactmdp.document.maths import formula
from exactmdp.document.writers import latex, terminal

_CLASS = r"""\documentclass[10pt,aspectratio=169]{beamer}
\usefonttheme{professionalfonts,serif}
\setbeamertemplate{navigation symbols}{}
\setbeamertemplate{footline}[frame number]
\setbeamersize{text margin left=6mm,text margin right=6mm}
"""
_LINES = 17  # of text that a slide has room for
_WIDTH = 88  # characters of such a line
_ROWS = 4  # of a derivation on one slide


def _height(block: Block) -> float:
    """Estimate a block's height in lines of text. A sum or a maximum with its range below needs more than one."""
    if isinstance(block, Indented):
        return sum(map(_height, block.blocks))
    lines = terminal.write([block], _WIDTH).splitlines()
    if isinstance(block, Paragraph):
        return len(lines) + 0.5
    return sum(2.3 if any(sign in line for sign in ("Σ", "max", "min", "/")) else 1.3 for line in lines) + 0.5


def _parts(block: Block) -> Iterator[Block]:
    """Cut a block where it may go on to the next slide."""
    match block:
        case Indented(blocks):
            yield from (Indented([part]) for inner in blocks for part in _parts(inner))
        case Derivation(left, rows):
            yield from (
                Derivation(formula("…") if k else left, rows[k : k + _ROWS]) for k in range(0, len(rows), _ROWS)
            )
        case Equations(lines) if len(lines) > _ROWS:
            yield from (Equations([line]) for line in lines)
        case _:
            yield block


def _innermost(block: Block) -> Block:
    return _innermost(block.blocks[0]) if isinstance(block, Indented) else block


def _passages(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Keep each paragraph with the display that it leads to."""
    passage: list[Block] = []
    for part in (part for block in blocks for part in _parts(block)):
        leads_on = len(passage) == 1 and isinstance(_innermost(passage[0]), Paragraph)
        if passage and not (leads_on and isinstance(_innermost(part), Equations | Derivation)):
            yield passage
            passage = []
        passage.append(part)
    if passage:
        yield passage


def _frames(title: str, blocks: Sequence[Block]) -> Iterator[str]:
    """Fill as many slides as the blocks of one heading need."""
    slides: list[list[Block]] = [[]]
    for passage in _passages(blocks):
        if slides[-1] and sum(map(_height, slides[-1] + passage)) > _LINES:
            slides.append([])
        slides[-1] += passage
    for number, slide in enumerate(slides):
        heading = f"{title}, continued" if number else title
        content = "\\setlength{\\parskip}{6pt}\n" + latex.body_of(slide)
        yield f"\\begin{{frame}}[t]{{{heading}}}\n{content}\n\\end{{frame}}"


def write(document: Sequence[Block]) -> str:
    sections: list[tuple[str, list[Block]]] = []
    for block in document:
        if isinstance(block, Heading):
            sections.append((latex.body_of([Paragraph(block.content)]), []))
        else:
            sections = sections or [("", [])]
            sections[-1][1].append(block)
    frames = [frame for title, blocks in sections if blocks for frame in _frames(title, blocks)]
    title = f"\\title{{{sections[0][0] if sections else ''}}}\n\\date{{}}\n"
    body = "\n\n".join([r"\frame{\titlepage}", *frames])
    return f"{_CLASS}{latex.MACROS}{title}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"
