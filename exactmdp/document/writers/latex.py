"""A document as a LaTeX file that pdflatex compiles with the base packages alone."""

import re
import unicodedata
from collections.abc import Sequence

from exactmdp.document.blocks import (
    DECIMAL_HEADER,
    Block,
    Cells,
    Equations,
    Heading,
    Inline,
    Items,
    Paragraph,
    Strong,
    Table,
    atoms,
    spell,
)
from exactmdp.document.maths import SIGNS, Math, printable
from exactmdp.document.writers.breaking import pieces, unstacked
from exactmdp.document.writers.terminal import plain

PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{amsmath,amssymb,array,graphicx,iftex,longtable}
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


def escaped(text: str) -> str:
    """Write any text so that LaTeX prints it, and does nothing else."""
    written = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", written)  # no ligatures


def label(text: str) -> str:
    return f"\\text{{{escaped(text)}}}"


def _math(math: Math) -> str:
    # A number that is longer than a line may break between its digits.
    source = unstacked(math.source, _LONGEST_ON_A_LINE)
    source = re.sub(r"(?<![{\da-f])\d{60,}", lambda m: r"\allowbreak ".join(re.findall(".{1,10}", m[0])), source)
    source = source.replace(")/(", r")\allowbreak/(")
    return math._replace(source=source).latex(label)


def _inline(content: Inline, style: str = "") -> str:
    return spell(content, escaped, lambda math: rf"\({style}{_math(math)}\)", r"\textbf{%s}")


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
    return len(plain(cell)) + 7 * _inline(cell).count("\\Glyph")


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


def _block(block: Block) -> str:
    match block:
        case Heading(content, level):
            return f"\\{'sub' * (min(level, 3) - 1)}section*{{{_inline(content)}}}"
        case Paragraph(content):
            return _inline(content)
        case Table():
            return _table(block)
        case Cells(rows):
            body = "".join(" & ".join(map(_box, row)) + " \\\\ \\hline\n" for row in rows)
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


def write(document: Sequence[Block]) -> str:
    body = "\n\n".join(map(_block, document))
    return f"{PREAMBLE}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"
