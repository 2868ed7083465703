"""From the text of a proof file to its syntax tree. The text is only ever parsed, never run."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, Protocol

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.tree import Meta

from exactmdp.errors import FormatError, LimitError, quoted
from exactmdp.logic.language.typeset import GREEK, HATS, SUBSCRIPTS, SUPERSCRIPTS

MAX_LENGTH = 200_000
MAX_DEPTH = 80

PROSE = r'"[^"]*"|“[^”]*”|#[^\n]*'
_BARS = str.maketrans("⌊⌋¦⟦⟧", "|||‖‖")
_CLAUSES = {"theorem", "given", "assume", "show", "proof", "have", "by", "qed", "then", "with", "base", "step", "row"}
# What people write in other places, and how it is written here.
_HABITS = (
    (r"\\[a-z]|\$", "Formulas are not LaTeX: write gamma, <= and sum_{s in S}."),
    (r"(Σ|∑|sum)_\{[^}]*=", "Write Σ_{k<n} for k from 0 to n − 1, and Σ_{k∈ℕ} for an infinite sum."),
    (r"(Σ|∑|sum|max|min)_(?!\{[^}]*(∈|<|\bin\b))", "A sum or a maximum needs its range, as in Σ_{s∈S} or Σ_{i<n}."),
    (r"(‖|\|\|)_\{?∞", "‖v‖ is the maximum norm, and takes no subscript."),
    (r"\^\{?\*", "Write V* and Q*, with no ^."),
    (r"=>|⇒|⟹", "Write 'if … then …'."),
)
Children = list[Any]  # the grammar fixes which are nodes, which tokens and which None


class SyntaxNode(Protocol):
    """A node of lark's tree."""

    data: str
    children: Children

    @property
    def meta(self) -> Meta: ...

    def find_data(self, data: str) -> Iterator["SyntaxNode"]: ...


SyntaxPart = SyntaxNode | Token


@cache
def _parser() -> Lark:
    return Lark.open("proof.lark", rel_to=__file__, parser="lalr", start=["file", "formula"], propagate_positions=True)


def parse(text: str, source: str, start: str = "file") -> SyntaxNode:
    """Parse a proof file, or with ``start="formula"`` one formula; `source` names it in errors."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a proof file may have at most {MAX_LENGTH:,} characters", source)
    try:
        tree = _parser().parse(_paired(_plain_scripts(text, source)), start=start)
    except UnexpectedInput as error:
        line = re.sub(PROSE, "", "".join(text.split("\n")[error.line - 1 : error.line]))
        hint = next((f" {advice}" for pattern, advice in _HABITS if re.search(pattern, line)), "")
        raise FormatError(_complaint(error) + hint, f"{source}:{error.line}") from None
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    if level:
        raise LimitError(f"this is nested more than {MAX_DEPTH} deep", f"{source}:{line_of(level[0])}")
    return tree


def _complaint(error: UnexpectedInput) -> str:
    if isinstance(error, UnexpectedCharacters):
        return f"cannot read {quoted(error.char.translate(_BARS))} here."
    assert isinstance(error, UnexpectedToken)
    expected = error.accepts or error.expected
    words = sorted(name.lower() for name in expected if name.lower() in _CLAUSES)
    if "RPAR" in expected:
        words.append("a closing bracket")
    if expected == {"STRING"}:
        words.append("a title in quotes")
    at_end = error.token.type == "$END"
    found = "the file ends too soon" if at_end else f"did not expect {quoted(error.token.translate(_BARS))} here"
    return f"{found}." + (f" What can come next: {', '.join(words)}." if words else "")


def _plain_scripts(text: str, source: str) -> str:
    """Write vₖ₊₁ as v_{k+1} and γᵏ as γ^{k}, so that printed formulas can be pasted back."""

    def plain(match: re.Match[str]) -> str:
        if match["ours"]:
            line = text.count("\n", 0, match.start()) + 1
            raise FormatError(f"cannot read {quoted(match['ours'])} here.", f"{source}:{line}")
        script = match["low"] or match["high"]
        return f"{'_' if match['low'] else '^'}{{{unicodedata.normalize('NFKC', script)}}}" if script else match[0]

    low, high = "".join(SUBSCRIPTS.values()), "".join(SUPERSCRIPTS.values())
    return re.sub(f"{PROSE}|(?P<low>[{low}]+)|(?P<high>[{high}]+)|(?P<ours>[⌊⌋¦⟦⟧])", plain, text)


def _paired(text: str) -> str:
    """Mark each bar as opening, closing or the "given" of P(s′ | s, a), which a grammar alone cannot tell apart."""
    pieces = re.findall(rf"{PROSE}|\s+|.", text)
    opened: list[int] = []  # the positions of the brackets and bars that are still open
    last = ""
    for i, piece in enumerate(pieces):
        inner = pieces[opened[-1]] if opened else ""
        if piece == "|" and inner != "⌊" and pieces[i + 1 : i + 2] == ["|"]:
            piece, pieces[i + 1] = "‖", ""
        after_operand = last.isalnum() or last in set(")}′'’*⌋⟧")
        following = pieces[i + 1] if i + 1 < len(pieces) else " "
        if pieces[i - 1].isspace() and (following.isalnum() or following in "(−‖"):  # as in |γ |x||
            after_operand = False
        if piece == "(":
            opened.append(i)
        elif piece == ")" and opened:
            start = opened.pop()
            if pieces[start] == "⌊" and opened:
                pieces[start] = "¦"
                opened.pop()
        elif piece in ("|", "‖"):
            left, right = "⌊⌋" if piece == "|" else "⟦⟧"
            if inner == left and after_operand:
                pieces[i] = right
                opened.pop()
            else:
                pieces[i] = left
                opened.append(i)
        if piece.strip():
            last = pieces[i][-1]
    return "".join(pieces)


def line_of(node: SyntaxPart) -> int:
    return (node.line if isinstance(node, Token) else getattr(node.meta, "line", 0)) or 0


def name_of(token: str) -> str:
    """Spell a name one way: ``gamma'`` is γ′.

    >>> name_of("pi'"), name_of("v*")
    ('π′', 'v*')
    """
    stem = token.rstrip("*'′’")
    return (GREEK | HATS).get(stem, stem) + re.sub("['’]", "′", token[len(stem) :])


def prose(token: str | None) -> str:
    """The words between a pair of quotes, on one line."""
    return " ".join(token[1:-1].split()) if token else ""
