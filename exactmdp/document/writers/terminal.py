"""A document as plain text in columns."""

import re
import textwrap
import unicodedata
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
    Link,
    Paragraph,
    Strong,
    Table,
    atoms,
)
from exactmdp.document.maths import Math, printable

WIDTH = 100
_GLUE = "\0"  # a space at which no line is broken; `printable` leaves none in a label


def plain(content: Inline) -> str:
    """Return inline content as text."""
    if isinstance(content, str):
        return printable(content)
    return printable(content.text) if isinstance(content, (Math, Strong, Link)) else "".join(map(plain, content))


def width_of(text: str) -> int:
    """Return the number of columns that text takes up."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, side: str) -> str:
    room = max(0, width - width_of(text))
    left = {"l": 0, "r": room, "c": room // 2}[side]
    return " " * left + text + " " * (room - left)


def _wrapped(content: Inline, width: int, first: str = "", later: str = "") -> str:
    def glued(formula: str) -> str:
        if len(formula) < 30:
            return formula.replace(" ", _GLUE)
        formula = re.sub(r"\([^()]{,30}\)", lambda short: short[0].replace(" ", _GLUE), formula)
        for sign in "+-=≈≥≤":
            formula = formula.replace(f" {sign} ", f" {sign}{_GLUE}")
        return formula

    text = "".join(glued(plain(atom)) if isinstance(atom, Math) else plain(atom) for atom in atoms(content))
    if len(first) + len(text) > width:
        wrapper = textwrap.TextWrapper(width, first, later, break_long_words=False, break_on_hyphens=False)
        return wrapper.fill(text).replace(_GLUE, " ")
    return first + text.replace(_GLUE, " ")


def _equation(line: Inline, width: int) -> str:
    """Write a displayed formula; if it is too long, each of its steps starts a line."""
    text = plain(line)
    if len(text) + 2 <= width or not isinstance(line, Math):
        return _wrapped(line, width, "  ", " " * 8)
    if "cases" in line.source:
        first, *others = text.split("; ")
        later_cases = [_wrapped(case, width, " " * 8, " " * 10) for case in others]
        return ";\n".join([_wrapped(first, width, "  ", " " * 8), *later_cases])
    left, *steps = re.split(" (?=[=≈] )", text)
    indent = width_of(left) + 3 if len(left) < 30 else 6
    lines = [left]
    for place, step in enumerate(steps):
        # The first step follows a short left side, and a later one follows the step before it if it is short.
        shares_line = len(left) < 30 if place == 0 else len(step) < 24 and len(lines[-1] + step) + indent < width
        if shares_line:
            lines[-1] += " " + step
        else:
            lines.append(step)
    return "\n".join(
        _wrapped(Math(x, ""), width, " " * (indent if k else 2), " " * (indent + 2)) for k, x in enumerate(lines)
    )


def _derivation(derivation: Derivation, width: int) -> str:
    """Set the signs under one another, and each reason beside its line or, if it is too long for that, below it."""
    left, rows = plain(derivation.left), [(plain(step), plain(reason)) for step, reason in derivation.rows]
    lines, room = [], width - 4
    if len(left) > 14 and len(left) + max(len(step + reason) for step, reason in rows) > room - 6:
        lines, left = [_wrapped(derivation.left, width, "  ", " " * 8)], "  "
    column = len(left) + max(len(step) for step, _ in rows) + 4
    for step, reason in rows:
        line, left = f"{left} {step}", " " * len(left)
        beside = f"{line}   ".ljust(column if column + len(reason) <= room + 2 else 0) + reason
        if reason and len(beside) <= room + 2:
            lines.append(f"  {beside}")
            continue
        lines.append(_wrapped(Math(line, ""), width, "  ", " " * 8))
        if reason:
            lines.append(_wrapped(reason, width, f"{left}       ", f"{left}       "))
    return "\n".join(lines)


def _table(table: Table) -> str:
    lines = [[plain(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    return "\n".join("  ".join(map(_padded, line, widths, table.sides)).rstrip() for line in lines)


def _cells(cells: Cells) -> str:
    rows = [[None if box is None else [plain(line) for line in box] for box in row] for row in cells.boxes]
    width = 2 + max((width_of(line) for row in rows for box in row for line in box or ()), default=1)

    def rule(above: int, left: str, middle: str, right: str) -> str:
        parts = (("█" if cells.walled_below(above, c) else "─") * width for c in range(len(rows[0])))
        return left + middle.join(parts) + right

    def line(box: list[str] | None, number: int) -> str:
        return "░" * width if box is None else _padded("".join(box[number : number + 1]), width, "c")

    lines = [rule(-1, *"┌┬┐")]
    for r, row in enumerate(rows):
        for number in range(max(len(box or " ") for box in row)):
            parts = (line(box, number) + ("█" if cells.walled_right(r, c) else "│") for c, box in enumerate(row))
            lines.append("│" + "".join(parts))
        lines.append(rule(r, *("├┼┤" if r + 1 < len(rows) else "└┴┘")))
    return "\n".join(lines)


def _block(block: Block, width: int) -> str:
    match block:
        case Heading(content, level):
            text = _wrapped(content, width)
            return f"{text}\n{('═' if level == 2 else '-') * min(width, width_of(text))}" if level > 1 else text
        case Paragraph(content):
            return _wrapped(content, width)
        case Table():
            return _table(block)
        case Cells():
            return _cells(block)
        case Equations(lines):
            return "\n".join(_equation(line, width) for line in lines)
        case Derivation():
            return _derivation(block, width)
        case Indented(blocks):
            return textwrap.indent(write(blocks, max(40, width - 4)), "    ")
        case Contents():
            return "\n".join(_wrapped(each.content, width, "  " * n, "  " * (n + 2)) for n, each in block.flat())
        case Items():
            return "\n".join(_wrapped(item, width, "  " * n + "- ", "  " * (n + 1)) for n, item in block.flat())


def write(document: Sequence[Block], width: int = WIDTH) -> str:
    """Write a document with its prose broken at `width` columns."""
    return "\n\n".join(_block(block, width) for block in document)
