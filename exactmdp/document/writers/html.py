"""A document as a fragment of HTML with MathML. It has no script, and needs nothing from the network."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape, unescape
from importlib.resources import files
from itertools import count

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
    Listed,
    Paragraph,
    Table,
    spell,
)
from exactmdp.document.contents import with_contents
from exactmdp.document.maths import Math, printable
from exactmdp.document.writers.breaking import length, pieces
from exactmdp.document.writers.terminal import plain


def _style(name: str) -> str:
    """Read a style sheet, without its comments."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return " ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).split())


STYLE, _PAGE_STYLE = _style("fragment.css"), _style("page.css")
_LONGEST_TYPESET = 5000  # characters; a longer formula is left as text, which a browser can break into lines
_LONGEST_WHOLE = 36  # characters of a formula that fit across a phone
_LONGEST_PIECE = 28  # characters above or below a fraction bar in a longer formula
_SURELY_NARROW = 18  # characters that fit across a phone in any letters, even in a heading
_STAND_IN_DIGITS = "0918273645" * 2
_BLANK = "\N{FULLWIDTH DIGIT ZERO}"  # stands for any digit: it is measured as one, and no formula of ours has it
_NUMBER = re.compile(rf"{_BLANK}+(?:\.{_BLANK}+)?|(?<![\w.^#])[0-9]++(?:\.[0-9]++)?+(?![\w.])")
_MORE_DIGITS = f"[0-9]{{0,{_LONGEST_PIECE - 1}}}+"
# A number that is in no label, and is too short to be broken. A pattern that starts with a digit is found quickly.
_SHORT_NUMBER = re.compile(rf"([0-9](?<![\w.^#].)(?<!UserText\{{.){_MORE_DIGITS}(?:\.[0-9]{_MORE_DIGITS})?+(?![\w.]))")
_ZEROS = str.maketrans("123456789", "0" * 9)
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_UNFOLDED_NAMES, _NAMES_BEFORE_FOLD = 6, 3
# A minus after =, ≈, <, >, ≤, ≥, a comma or an opening bracket is a sign, and needs no space after it.
_SIGN = re.compile(r"(&#x0(?:003D|2248|003C|003E|2264|2265|002C|0028|007B);</mo>)<mo>(?=&#x02212;)")
_SHORT_TABLE = 8  # rows that are not split between printed pages


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    # Jupyter looks for dollar signs and backslashes in HTML, within one element at a time, and typesets what follows.
    return escape(printable(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


_convert_shape = lru_cache(maxsize=4096)(convert)


def _converted(latex: str, places: Iterator[int]) -> str:
    """Convert LaTeX to a template for `format`, in which each blank number has the next of the `places`.

    The converter is slow, and most formulas differ only in their numbers, so each shape is converted once.
    """
    numbers: list[str] = []

    def stand_in(number: re.Match[str]) -> str:
        numbers.append(f"{{{next(places)}}}" if _BLANK in number[0] else number[0])
        return f"{len(numbers) - 1}.{_STAND_IN_DIGITS}"

    markup = _convert_shape(_NUMBER.sub(stand_in, latex)).translate(_BRACES)
    return re.sub(rf"([0-9]+)\.{_STAND_IN_DIGITS}", lambda match: numbers[int(match[1])], markup)


def _piece(source: str, places: Iterator[int]) -> str:
    """Write the template of what cannot be broken. If it may be wider than a phone, it scrolls by itself.

    Labels never pass through the converter: numbers stand in for them.
    """
    labels: list[str] = []

    def stand_in(text: str) -> str:
        labels.append(escape(text).replace(" ", "&#160;").translate(_BRACES))
        return f"\\text{{LABEL{len(labels) - 1}}}"

    markup = _converted(Math("", source).latex(stand_in).replace("^{*}", r"^{\ast}"), places)
    markup = markup.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")
    markup = re.sub(r"<m([oi])>([<>&])</m\1>", lambda match: f"<mo>{escape(match[2])}</mo>", markup)
    markup = _SIGN.sub(r'\1<mo form="prefix">', markup)
    markup, letters = re.sub(r"LABEL(\d+)", lambda match: labels[int(match[1])], markup), length(source)
    return markup if letters <= _SURELY_NARROW else f'<span class="scrolls" style="--letters:{letters}">{markup}</span>'


@lru_cache(maxsize=4096)
def _template(around: tuple[str, ...], zeros: str, is_long: bool) -> str:
    """Write a formula with {0}, {1} and so on for its short numbers, which stand between the parts `around` them.

    Only their lengths decide the layout, so they are given as `zeros`. Browsers do not break MathML, so each term of a
    long formula is an element of its own.
    """
    blanks, places = [*zeros.replace("0", _BLANK).split(), ""], count()
    source = "".join(part + blank for part, blank in zip(around, blanks, strict=True))
    return "<wbr/>".join(_piece(piece, places) for piece in (pieces(source, _LONGEST_PIECE) if is_long else [source]))


@lru_cache(maxsize=4096)
def _breakable(math: Math) -> str:
    """Write a formula. A class's papers have thousands that differ only in their digits, and so share a template."""
    if len(math.text) > _LONGEST_TYPESET:
        return f'<span style="overflow-wrap:anywhere">{_escaped(math.text)}</span>'
    parts = _SHORT_NUMBER.split(math.source)
    around, numbers, is_long = tuple(parts[::2]), parts[1::2], len(math.text) > _LONGEST_WHOLE
    return _template(around, " ".join(numbers).translate(_ZEROS), is_long).format(*numbers)


def inline(content: Inline) -> str:
    if type(content) is Math:  # as most cells and all equations are
        return _breakable(content)
    return spell(content, _escaped, _breakable, "<strong>%s</strong>", '<a href="#%(anchor)s">%(text)s</a>')


def _cell(content: Inline) -> str:
    """Write a cell of a table. A long list of names shows the first few, and unfolds."""
    if not isinstance(content, Listed) or len(content.names) <= _UNFOLDED_NAMES:
        return inline(content)
    shown = "".join(text + content.separator for text in content.names[:_NAMES_BEFORE_FOLD])
    summary = f'<summary data-rest="{len(content.names) - _NAMES_BEFORE_FOLD:,} more">{_escaped(shown)}</summary>'
    return f'<details class="fold">{summary}{_escaped(content[len(shown) :])}</details>'


@lru_cache(maxsize=4096)
def _letters(cell: str) -> int:
    """Estimate the width of a written cell that is broken wherever it can be, with its padding."""
    cell = re.sub(r'<span style="overflow-wrap:anywhere">[^<]*', "", cell)
    words = re.sub(r"<[^>]*>", "", re.sub(r"<wbr/>|<br>", " ", cell)).split(" ")
    return 3 + max(len(unescape(word)) for word in words)


def _width(rows: Iterable[Sequence[int]]) -> str:
    """Return the attribute that tells the `STYLE` how wide a table must be, given the `_letters` of its cells."""
    return f'style="--letters:{sum(map(max, zip(*rows, strict=True)))}"'


def _row(tag: str, cells: Sequence[Inline], sides: str) -> tuple[str, list[int]]:
    """Write a row of a table, and measure its cells."""
    written = [f'<{tag} class="{side}">{_cell(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)]
    return f"<tr>{''.join(written)}</tr>", [*map(_letters, written)]


_recurring_row = lru_cache(maxsize=4096)(_row)  # a paper and its key have the same rows, as do many variants


def _table(table: Table) -> str:
    sides = table.sides
    head, letters = _row("th", table.header, sides)
    body = [
        (_recurring_row if {*map(type, row)} <= {str, Math} else _row)("td", tuple(row), sides) for row in table.rows
    ]
    rows, width = "\n".join(row for row, _ in body), _width([letters, *(each for _, each in body)])
    kind = "scrolls short" if len(body) <= _SHORT_TABLE else "scrolls"
    return f'<div class="{kind}"><table {width}><thead>{head}</thead><tbody>\n{rows}</tbody></table></div>'


def _box(cells: Cells, row: int, column: int) -> str:
    box, note = cells.rows[row][column], cells.notes.get((row, column))
    walled = {"right": cells.walled_right(row, column), "bottom": cells.walled_below(row, column)}
    borders = ";".join(f"border-{side}:4px solid" for side, is_walled in walled.items() if is_walled)
    style = f' style="{borders}"' if borders else ""
    remark = "".join(f'<div class="remark">{inline(line)}</div>' for line in note.split("\n")) if note else ""
    if box is None and note:
        return f'<td class="wall trap"{style}>{remark}</td>'
    if box is None:
        return f'<td class="wall" aria-label="wall"{style}>■</td>'
    return f"<td{style}>{'<br>'.join(map(inline, box))}{remark}</td>"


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
        case Table():
            return _table(block)
        case Cells(rows):
            boxes = [[_box(block, r, c) for c in range(len(row))] for r, row in enumerate(rows)]
            body = "\n".join(f"<tr>{''.join(row)}</tr>" for row in boxes)
            width = _width([*map(_letters, row)] for row in boxes)
            return f'<div class="scrolls"><table class="cells" {width}>\n{body}</table></div>'
        case Equations(lines):
            return "\n".join(f'<div class="equation">{inline(line)}</div>' for line in lines)
        case Items():
            return _items(block)


def page(title: str, body: str, style: str = "", head: str = "") -> str:
    """Return a file of its own. `title` is text; the `body`, further `style` and further `head` are written already."""
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta name="viewport" content="width=device-width, initial-scale=1">{head}',
            f'<link rel="icon" href="data:,">\n<title>{escape(printable(title))}</title>',
            f"<style>{STYLE}\n{_PAGE_STYLE}\n{style}</style>",
            f"</head>\n<body>\n<main>\n{body}\n</main>\n</body>\n</html>\n",
        ]
    )


def write(document: Sequence[Block], top: int = 3, styled: bool = True, whole: bool = False) -> str:
    """Write a fragment whose headings start at level `top`. If not `styled`, the page must hold the `STYLE`.

    A `whole` page is a file of its own.
    """
    if whole:
        title = next((plain(block.content) for block in document if isinstance(block, Heading)), "exactmdp")
        return page(title, write(with_contents(document), 1, styled=False))
    body = "\n".join(_block(block, top) for block in document)
    style = f"<style>{STYLE}</style>" if styled else ""
    return f'<div class="exactmdp">{style}\n{body}\n</div>'
