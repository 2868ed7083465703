"""Formulas, held both as text and as LaTeX, in which a user's label stays text."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from exactmdp.model.labels import Label, label_text
from exactmdp.small_print import FULL_SIZE, LOWERED, SUBSCRIPTS, SUPERSCRIPTS

LABEL = re.compile(r"\\UserText\{([0-9a-f]*)\}")
_COMMANDS = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu ξ xi π pi "
    "ρ rho σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma "
    "Φ Phi Ψ Psi Ω Omega ≤ le ≥ ge ≠ ne ≈ approx ∞ infty · cdot × times ± pm … ldots ∈ in ∉ notin ∪ cup ∩ cap "
    "∅ emptyset ∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee ⇒ Rightarrow ⇔ Leftrightarrow ↔ leftrightarrow ← leftarrow "
    "→ rightarrow ↑ uparrow ↓ downarrow ‖ Vert √ surd ∑ sum ∘ circ • bullet ✓ checkmark ✗ times ⊢ vdash "
    "↖ nwarrow ↗ nearrow ↙ swarrow ↘ searrow"
)
SIGNS = {sign: f"\\{command}" for sign, command in re.findall(r"(\S) (\w+)", _COMMANDS)}
SIGNS.update({"−": "-", "′": "'", "ο": "o"})
"""The LaTeX, in maths mode, of each sign that is not ASCII."""

_SUBSCRIPTS, _SUPERSCRIPTS = "".join(SUBSCRIPTS.values()), "".join(SUPERSCRIPTS.values())
_TOKEN = re.compile(rf"[{_SUBSCRIPTS}]+|[{_SUPERSCRIPTS}]+|\^(?:\d+|\w)|[A-Za-z]{{2,}}|.", re.DOTALL)
_OURS = {"*": "^{*}", "{": r"\lbrace ", "}": r"\rbrace ", "Σ": r"\sum ", "max": r"\max ", "min": r"\min "}


class Math(NamedTuple):
    """A formula. `source` is LaTeX that we wrote, with each label held back for the writer to escape.

    `shape` tells how it is multiplied. Apart from its sign, a "product" needs no brackets; a "fraction" needs them only
    in the text, where it has a slash; a "quotient" has a slash in LaTeX too. Only from these can a sign be taken out.
    """

    text: str
    source: str
    shape: Literal["product", "fraction", "quotient", "other"] = "other"

    def latex(self, write_label: Callable[[str], str]) -> str:
        """Return the LaTeX, with each label escaped by a writer's function."""
        return LABEL.sub(lambda match: write_label(bytes.fromhex(match[1]).decode()), self.source)

    def steps(self) -> list[str]:
        """Split the source before each = and ≈, unless it holds cases."""
        return [self.source] if "cases" in self.source else re.split(r" (?== |\\approx )", self.source)


def printable(text: str) -> str:
    """Spell out line breaks and the other characters that would steer a display.

    >>> print(printable("a\\nb"))
    a\\nb
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)


def name(label: Label) -> Math:
    """Return a state, an action or any other words as upright text inside a formula."""
    text = printable(label_text(label))
    return Math(text, f"\\UserText{{{text.encode().hex()}}}")


@lru_cache(maxsize=1024)
def _notation(text: str) -> Math:
    def spell(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] in _SUBSCRIPTS or token[0] in _SUPERSCRIPTS:
            return f"{'_' if token[0] in _SUBSCRIPTS else '^'}{{{token.translate(FULL_SIZE)}}}"
        if token[0] == "^" and token[1:]:
            return f"^{{{SIGNS.get(token[1:], token[1:])}}}"
        if token in SIGNS and token not in _OURS:
            return SIGNS[token] + " "
        return _OURS.get(token) or (token if len(token) == 1 else f"\\mathrm{{{token}}}")

    return Math(text, _TOKEN.sub(spell, text))


def formula(*parts: str | Math) -> Math:
    """Join formulas. A `str` is our own notation, such as ``V₂(``, ``Q*`` or ``V^π``, and never a user's text.

    >>> print(formula("V₂(", name("cool"), ") ≤ γ").latex(str.upper))
    V_{2}(COOL) \\le  \\gamma\x20
    """
    text = source = ""
    for part in parts:
        piece = _notation(part) if isinstance(part, str) else part
        text += piece.text
        source += piece.source
    return Math(text, source)


def separated(separator: str | Math, parts: Iterable[str | Math]) -> Math:
    """Join formulas with a separator between them."""
    texts, sources = [], []
    for part in parts:
        text, source, _ = _notation(part) if isinstance(part, str) else part
        texts.append(text)
        sources.append(source)
    text, source, _ = _notation(separator) if isinstance(separator, str) else separator
    return Math(text.join(texts), source.join(sources))


def subscript(number: int) -> str:
    """Write a whole number as a subscript, as in ``V₁₂``."""
    return str(number).translate(LOWERED)
