"""`as_latex`: one formula, or one table, to paste into a paper."""

import re
from collections.abc import Mapping

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.formulas import writing_for
from exactmdp.arithmetic.in_n.formula import FormulaInN
from exactmdp.arithmetic.relations import read_relations
from exactmdp.display import Displayable
from exactmdp.document.blocks import Equations, Inline, Table, spell
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import formula_math, value_math
from exactmdp.document.phrases import actions_text, rule_text
from exactmdp.document.writers import latex
from exactmdp.errors import FormatError, NumberError, quoted
from exactmdp.model.frozen import Foreign
from exactmdp.model.labels import label_text
from exactmdp.solvers.parametric.conditions import Inequality
from exactmdp.solvers.results.mappings import Lazy, QTable
from exactmdp.topics.show import view


def _escaped(text: str) -> str:
    """Write a label without our own macro for the letters that pdflatex lacks. The author's set-up must have them."""
    return re.sub(r"\\Glyph\{[0-9A-F]+\}\{(.)\}", r"\1", latex.escaped(text)).replace(
        r"\textquotedbl{}", r"\texttt{\char34}"
    )


def _label(text: str) -> str:
    return rf"\text{{{_escaped(text)}}}"


def _math(value: Foreign) -> Math:
    if isinstance(value, FormulaInN):
        return formula_math(value.form)
    if type(value) in (tuple, list):
        return formula(*[part for each in value for part in (Math(", ", r",\quad "), _math(each))][1:])
    if isinstance(value, str) and re.search("[<>≤≥≠=]", value):
        return _math(read_relations(value))
    if isinstance(value, Inequality):
        with writing_for(value.roles):
            return value_math(value.relation)
    if isinstance(value, Algebraic) and (form := value.short_formula()):
        return formula_math(form)
    try:
        return value_math(value)
    except NumberError:
        if not hasattr(value, "free_symbols"):
            raise
    import sympy

    # What is no quotient of polynomials, such as γ^n or a Piecewise, is sympy's to write; but the symbols are ours.
    names = {symbol: value_math(symbol).latex(_label) for symbol in value.free_symbols}
    return Math("", sympy.latex(value, symbol_names=names))


def _cell(table: Mapping[object, object], key: object) -> Inline:
    entry = table.exact(key) if isinstance(table, Lazy) else table[key]
    if isinstance(entry, tuple):
        return actions_text(entry)
    is_label = isinstance(entry, str | Mapping) or (isinstance(entry, int) and isinstance(table, Lazy))
    return rule_text(entry) if is_label else _math(entry)


def _table_of(table: Mapping[object, object]) -> Table:
    if isinstance(table, QTable):
        rows = [[label_text(s), label_text(a), _cell(table[s], a)] for s in table for a in table[s]]
        return Table(["state", "action", "value"], rows)
    cells = {key: _cell(table, key) for key in table}
    heading = "value" if any(isinstance(cell, Math) for cell in cells.values()) else "action"
    return Table(["state", heading], [[label_text(key), cell] for key, cell in cells.items()])


def _inline(content: Inline) -> str:
    return spell(content, _escaped, lambda math: rf"\({math.latex(_label)}\)", r"\textbf{%s}", "%(text)s")


def _block(block: Table | Equations) -> str:
    if isinstance(block, Equations):
        lines = (spell(line, _label, lambda math: math.latex(_label), "%s", "%(text)s") for line in block.lines)
        return "\n".join([r"\begin{gather*}", " \\\\\n".join(lines), r"\end{gather*}"])
    header, *rows = (" & ".join(map(_inline, row)) + r" \\" for row in (block.header, *block.rows))
    return "\n".join([rf"\begin{{tabular}}{{{block.sides}}}", header, r"\hline", *rows, r"\end{tabular}"])


def as_latex(thing: object, **options: object) -> str:
    r"""Return LaTeX to paste, which needs only amsmath and amssymb. Nothing is abridged.

    A number, a formula, a breakpoint or an inequality gives the text for maths mode, without dollars, and so does a
    list of them. A table of a result, such as its `values`, gives a ``tabular``. A whole result gives the tables and
    the displayed formulas of its view, to which the `options` go.

    >>> print(as_latex("2γ/(γ - 1)^2"))
    \frac{2\gamma }{(1 - \gamma )^{2}}
    """
    if isinstance(thing, Displayable):
        if blocks := [block for block in view(thing, **options) if isinstance(block, Table | Equations)]:
            return "\n\n".join(map(_block, blocks))
        raise FormatError(f"{quoted(thing)} has no table or formula. Give as_latex one of its parts.")
    if options:
        raise FormatError(f"only a whole result takes options, such as {quoted(min(options))}.")
    return _block(_table_of(thing)) if isinstance(thing, Mapping) else _math(thing).latex(_label)
