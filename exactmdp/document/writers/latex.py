"""A document as a LaTeX file that pdflatex compiles with the base packages alone."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from exactmdp.document.blocks import (
    DECIMAL_HEADER,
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
    Strong,
    Table,
    atoms,
    spell,
)
from exactmdp.document.contents import with_contents
from exactmdp.document.maths import SIGNS, Math, printable
from exactmdp.document.writers.breaking import pieces, unstacked
from exactmdp.document.writers.terminal import plain

_ARTICLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.2cm]{geometry}
% \Room starts a new page unless 8 lines are left, which keeps a heading with what follows it.
\newcommand{\Room}{\par\vskip 0pt plus 8\baselineskip\penalty-100\vskip 0pt plus -8\baselineskip
  \vskip 8\baselineskip\penalty9999\vskip -8\baselineskip\vskip 0pt}
"""
MACROS = r"""\usepackage{amsmath,amssymb,array,graphicx,iftex,longtable,tabularx}
% \Glyph is a character that pdflatex lacks. LuaLaTeX and XeLaTeX print it if the main font has it.
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  \newcommand{\Glyph}[2]{{\footnotesize[U+#1]}}
\else
  \newcommand{\Glyph}[2]{\iffontchar\font"#1 #2\else{\footnotesize[U+#1]}\fi}
\fi
% \Line is a displayed formula that breaks where it must; \Fit shrinks what is wider than the page or its column.
\newcommand{\Line}[1]{{\raggedright\leftskip=1.5em\hangindent=3em\relpenalty=0\binoppenalty=5000
  \parskip=3pt\lineskiplimit=3pt\lineskip=3pt #1\par}}
\newcommand{\Fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\setlength{\LTleft}{1.5em}
\setlength{\LTpre}{6pt}
\setlength{\LTpost}{0pt}
\setcounter{LTchunksize}{200}
\setlength{\emergencystretch}{3em}
\renewcommand{\arraystretch}{1.35}
\setcounter{secnumdepth}{0}
"""
PREAMBLE = _ARTICLE + MACROS
_LINKS = r"""\usepackage[colorlinks,linkcolor={[rgb]{0,0.2,0.5}},bookmarks=false]{hyperref}
% \Entry is a line of the contents. Its page number is known from the second run on.
\newcommand{\Entry}[3]{{\leftskip=#1em\hangindent=2em\rightskip=2em plus 6em\parfillskip=-2em\parskip=1pt
  \hyperlink{#2}{#3}\ifcsname r@#2\endcsname\nobreak\dotfill\pageref{#2}\else\hfill\null\fi\par}}
"""
_ESCAPES = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # these would be read as options of a command before them
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "…": r"\ldots{}",
}
# The letters and punctuation that LaTeX's T1 encoding covers.
_KNOWN = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[ -~¡-¬®-ſ–—‘’“”„€]")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 .,;:()-]")
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_LONG_NUMBER = re.compile(r"\d(?<![{\da-f].)\d{59,}")
_LINE = 88  # characters that fit across the page
_MOST_COLUMNS = 8  # of a table that is wider than the page
_LONGEST_ON_A_LINE, _LONGEST_IN_A_COLUMN = 60, 28  # characters of a formula that are kept in one piece


def _character(sign: str) -> str:
    if sign in _ESCAPES:
        return _ESCAPES[sign]
    if sign in SIGNS:
        return f"\\ensuremath{{{SIGNS[sign]}}}"
    if _KNOWN.match(sign):
        return sign
    kind, _, code = unicodedata.decomposition(sign).partition(" ")
    if kind in ("<sub>", "<super>") and " " not in code:
        return f"\\text{kind[1:-1]}script{{{_character(chr(int(code, 16)))}}}"
    return " " if sign.isspace() else f"\\Glyph{{{ord(sign):04X}}}{{{sign}}}"


@lru_cache(maxsize=4096)  # a class's papers have the same labels and numbers again and again
def escaped(text: str) -> str:
    """Write any text so that LaTeX prints it, and does nothing else."""
    written = _NOT_PLAIN.sub(lambda sign: _character(sign[0]), unicodedata.normalize("NFC", printable(text)))
    return _LIGATURE.sub(r"\1{}", written)


def label(text: str) -> str:
    return f"\\text{{{escaped(text)}}}"


@lru_cache(maxsize=4096)
def _math(math: Math) -> str:
    # A number that is longer than a line may break between its digits.
    source = unstacked(math.source, _LONGEST_ON_A_LINE)
    source = _LONG_NUMBER.sub(lambda m: r"\allowbreak ".join(re.findall(".{1,10}", m[0])), source)
    source = source.replace(")/(", r")\allowbreak/(")
    return math._replace(source=source).latex(label)


def _inline(content: Inline, style: str = "") -> str:
    if type(content) is str:  # as most cells are
        return escaped(content)
    if type(content) is Math:  # as the others are, and all equations
        return rf"\({style}{_math(content)}\)"
    bold, link = r"\textbf{%s}", r"\hyperlink{%(anchor)s}{%(text)s}"
    return spell(content, escaped, lambda math: _inline(math, style), bold, link)


def _wrapping(cell: Inline) -> str:
    """Write a cell of a column that wraps. What cannot break shrinks, so nothing reaches into the next column."""
    written = []
    for atom in atoms(cell):
        if isinstance(atom, Math):
            parts = [_inline(Math("", piece)) for piece in pieces(atom.source, _LONGEST_IN_A_COLUMN)]
            written.append(r"\allowbreak".join(f"\\Fit{{{part}}}" for part in parts))
            continue
        for word in re.findall(rf" +|[^ ]{{1,{_LONGEST_IN_A_COLUMN}}}", plain(atom)):
            part = _inline(Strong(word) if isinstance(atom, Strong) else word)
            written.append(" " if word.isspace() else f"\\Fit{{{part}}}\\allowbreak{{}}")
    return "".join(written)


def _size(cell: Inline) -> int:
    """Estimate a cell's width in characters."""
    text = plain(cell)
    return len(text) if text.isascii() else len(text) + 7 * _inline(cell).count("\\Glyph")


def _columns(table: Table) -> str:
    """Return natural columns if they fit; else the wide ones share the room that is left, and wrap."""
    sizes = [max(map(_size, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    if sum(sizes) <= _LINE:
        return table.sides
    cap = max((c for c in range(1, _LINE) if sum(min(size, c) for size in sizes) <= _LINE), default=1)
    total = sum(min(size, cap) for size in sizes)
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr {0.96 * min(size, cap) / total:.3f}\linewidth-2\tabcolsep}}"
        for size in sizes
    )


def _ended(row: str) -> str:
    """End a row of a table. A denominator needs room, or it touches the numerator below it."""
    return row + (r" \\[3pt]" if r"\frac" in row else r" \\")


def _table(table: Table) -> str:
    cells, columns = [plain(cell) for row in table.rows for cell in row], _columns(table)
    fits = columns == table.sides
    if not fits and len(table.header) > _MOST_COLUMNS:
        return "\n\n".join(map(_table, _halves(table)))
    # Wrapping does nothing for cells that are one long word, so a short table of those shrinks instead.
    shrinks = not fits and len(table.rows) <= 36 and all(len(cell) < 45 for cell in cells)
    columns = table.sides if shrinks else columns
    write_cell = _inline if fits or shrinks else _wrapping
    header, *rows = (_ended(" & ".join(map(write_cell, row))) for row in (table.header, *table.rows))
    if shrinks or (len(rows) <= 16 and sum(map(len, cells)) <= 10 * _LINE):
        indent = r"\hspace*{\LTleft}" if fits else ""
        lines = [rf"\Fit{{{indent}\begin{{tabular}}{{{columns}}}", header, r"\hline", *rows, r"\end{tabular}}\medskip"]
        return "\n".join(lines)
    # Only a long table may be split between pages, and its header then comes again.
    return "\n".join([rf"\begin{{longtable}}{{{columns}}}", header, r"\hline\endhead", *rows, r"\end{longtable}"])


def _halves(table: Table) -> list[Table]:
    """Split a table into a left and a right half, each with the first column."""
    count = len(table.header)
    middle = count // 2 + 1
    if table.header[middle] == DECIMAL_HEADER:
        middle += 1
    return [
        Table(
            [table.header[k] for k in kept],
            [[row[k] for k in kept] for row in table.rows],
            "".join(table.sides[k] for k in kept),
        )
        for kept in (range(middle), [0, *range(middle, count)])
    ]


def _box(box: Sequence[Inline] | None) -> str:
    if box is None:
        return r"\rule[-1.2ex]{2em}{3.6ex}"
    return r"\begin{tabular}{@{}c@{}}" + r" \\ ".join(map(_inline, box)) + r"\end{tabular}"


def _derivation(derivation: Derivation) -> str:
    """Set a chain in three columns. The left side, and then the reasons, get lines of their own if they must."""
    left, rows = derivation
    longest = max(len(step.text) for step, _ in rows)
    if longest > _LONGEST_ON_A_LINE:
        lines = [line for step, why in rows for line in ([Math("", r"\quad"), step], [Math("", r"\qquad\quad"), why])]
        return _block(Equations([left, *lines]))
    first, above = _inline(left, r"\displaystyle "), ""
    if len(left.text) + longest > _LONGEST_ON_A_LINE:
        first, above = r"\quad", rf"\Line{{{first}}}\nopagebreak"
    cells = [
        ("" if k else first, _inline(step, r"\displaystyle {}"), _inline(why)) for k, (step, why) in enumerate(rows)
    ]
    body = "\\\\[3pt]\n".join(map(" & ".join, cells))
    columns = r"@{\hspace{1.5em}}r@{}l@{\qquad}>{\raggedright\arraybackslash}X@{}"
    return f"{above}\\begin{{tabularx}}{{\\linewidth}}[t]{{{columns}}}\n{body}\n\\end{{tabularx}}\\smallskip"


def _row_of_boxes(cells: Cells, row: int, boxes: Sequence[Sequence[Inline] | None]) -> str:
    """Write a row of a grid, with a thick line for each thin wall."""
    texts = list(map(_box, boxes))
    for column in (column for column in range(len(boxes)) if cells.walled_right(row, column)):
        texts[column] = rf"\multicolumn{{1}}{{{'' if column else '|'}c!{{\vrule width 2pt}}}}{{{texts[column]}}}"
    thick = "".join(
        r"\multispan1\leaders\hrule height 2pt\hfill" + "&" if cells.walled_below(row, column) else r"\omit&"
        for column in range(len(boxes))
    )
    below = thick.removesuffix("&") + r"\cr" if "leaders" in thick else ""
    return " & ".join(texts) + f" \\\\ {below}\\hline\n"


def _block(block: Block) -> str:
    match block:
        case Heading(content, level, anchor):
            target = rf"\raisebox{{3ex}}[0pt]{{\hypertarget{{{anchor}}}{{}}}}\label{{{anchor}}}" if anchor else ""
            return f"\\{'sub' * (min(level, 3) - 1)}section*{{{target}{_inline(content)}}}"
        case Contents():
            return "\n".join(rf"\Entry{{{1.5 * n}}}{{{h.anchor}}}{{{_inline(h.content)}}}" for n, h in block.flat())
        case Derivation():
            return _derivation(block)
        case Indented(blocks):
            margins = r"\leftmargin=1.5em\topsep=0pt\partopsep=0pt\parsep=\parskip"
            return f"\\begin{{list}}{{}}{{{margins}}}\\item\\relax\n{body_of(blocks)}\n\\end{{list}}"
        case Paragraph(content):
            return _inline(content)
        case Table():
            return _table(block)
        case Cells(rows):
            body = "".join(_row_of_boxes(block, r, row) for r, row in enumerate(block.boxes))
            grid = f"\\begin{{tabular}}{{|{'c|' * len(rows[0])}}}\\hline\n{body}\\end{{tabular}}"
            return f"\\begin{{center}}\\renewcommand{{\\arraystretch}}{{1.1}}\\Fit{{{grid}}}\\end{{center}}"
        case Equations(lines):
            return "\n".join("\\Line{" + _inline(line, "\\displaystyle ") + "}" for line in lines) + r"\smallskip"
        case Items():
            # LaTeX's own lists nest only four deep.
            return "\n".join(
                rf"{{\raggedright\leftskip={1.2 * (depth + 1):.1f}em\parskip=2pt"
                rf"\leavevmode\llap{{\(\bullet\)\ }}{_inline(item)}\par}}"
                for depth, item in block.flat()
            )


def body_of(blocks: Sequence[Block]) -> str:
    """Write blocks without the preamble that they need."""
    return "\n\n".join(map(_block, blocks))


def write(document: Sequence[Block]) -> str:
    document = with_contents(document)
    blocks = [_block(block) for block in document[:1]]
    for before, block in pairwise(document):
        opens_a_part = isinstance(block, Heading) and not isinstance(before, Heading)
        blocks.append((r"\Room" if opens_a_part else "") + _block(block))
    body = "\n\n".join(blocks)
    links = _LINKS if any(isinstance(block, Heading) and block.anchor for block in document) else ""
    return f"{PREAMBLE}{links}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"
