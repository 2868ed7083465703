"""A document as Markdown, with pipe tables and maths between dollar signs."""

import re
from collections.abc import Sequence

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
    between,
    spell,
)
from exactmdp.document.maths import Math, printable

# MathJax and KaTeX disagree on escapes inside \text, and Markdown may read a formula first. So these characters
# are written in maths mode, under names that mean nothing to Markdown.
_NAMED = {
    "\\": r"\backslash ",
    "{": r"\lbrace ",
    "}": r"\rbrace ",
    "[": r"\lbrack ",
    "]": r"\rbrack ",
    "<": r"\lt ",
    ">": r"\gt ",
    "|": r"\vert ",
    "*": r"\ast ",
    "~": r"\sim ",
    "^": r"\hat{}",
    "`": r"\grave{}",
    "$": r"\text{＄}",
    **{sign: "\\" + sign for sign in "_&#%"},
}


def _label(text: str) -> str:
    parts = re.split(f"([{re.escape(''.join(_NAMED))}])", text)
    return "".join(f"{{{_NAMED[part]}}}" if part in _NAMED else f"\\text{{{part}}}" for part in parts if part) or "{}"


def _latex(math: Math) -> str:
    return math.latex(_label).replace("<", r"\lt ").replace("|", r"\vert ").replace("^{*}", r"^{\ast}").strip()


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def _inline(content: Inline) -> str:
    return spell(content, _escaped, lambda math: f"${_latex(math)}$", "**%s**", "[%(text)s](#%(anchor)s)")


def _line(content: Inline) -> str:
    """Write content at the start of a line, where more signs have a meaning."""
    return re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", _inline(content).lstrip())


def _displayed(math: Math) -> str:
    """Write a displayed formula; if it is long, each of its steps starts a line."""
    left, *steps = math.steps()
    if len(math.text) > 100 and steps[1:]:
        rows = r" \\ &".join(steps)
        math = math._replace(source=rf"\begin{{aligned}} {left} &{rows} \end{{aligned}}")
    return f"$$\n{_latex(math)}\n$$"


def _table(header: Sequence[str], sides: str, rows: Sequence[Sequence[str]]) -> str:
    rule = [{"l": ":--", "r": "--:", "c": ":-:"}[side] for side in sides]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _box(cells: Cells, row: int, column: int, box: Sequence[Inline] | None) -> str:
    """Write a cell on one line. Markdown has no borders, so thin walls are named."""
    walled = {"wall right": cells.walled_right(row, column), "wall below": cells.walled_below(row, column)}
    walls = [words for words, is_walled in walled.items() if is_walled]
    return "▒" if box is None else _inline(between("; ", [*filter(None, box), *walls]))


def _block(block: Block) -> str:
    match block:
        case Heading(content, level, anchor):
            target = f'<a id="{anchor}"></a>' if anchor else ""
            return f"{'#' * level} {target}{_inline(content)}"
        case Contents():
            return "\n".join(f"{'  ' * n}- [{_inline(each.content)}](#{each.anchor})" for n, each in block.flat())
        case Derivation(left, rows):
            cells = [["" if k else _inline(left), _inline(step), _inline(why)] for k, (step, why) in enumerate(rows)]
            return _table([" "] * 3, "rll", cells)
        case Indented(blocks):
            return "\n".join(f"> {line}".rstrip() for line in write(blocks).splitlines())
        case Paragraph(content):
            return _line(content)
        case Table(header, rows):
            return _table([*map(_inline, header)], block.sides, [[*map(_inline, row)] for row in rows])
        case Cells(rows):
            boxes = [[_box(block, r, c, box) for c, box in enumerate(row)] for r, row in enumerate(block.boxes)]
            return _table([" "] * len(rows[0]), "c" * len(rows[0]), boxes)
        case Equations(lines):
            return "\n\n".join(_displayed(line) if isinstance(line, Math) else _line(line) for line in lines)
        case Items():
            return "\n".join(f"{'  ' * depth}- {_line(item)}" for depth, item in block.flat())


def write(document: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, document)) + "\n"
