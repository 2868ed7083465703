"""Pieces of formulas, held as text and as LaTeX: letters, signs, scripts and brackets."""

import re
from collections.abc import Iterable
from itertools import pairwise

from exactmdp import small_print
from exactmdp.document.maths import SIGNS, Math, formula, separated

Phrase = list[str | Math]  # words and formulas in turn
GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η", "theta": "θ",
    "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ", "sigma": "σ",
    "tau": "τ", "upsilon": "υ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω", "Gamma": "Γ", "Delta": "Δ",
    "Theta": "Θ", "Lambda": "Λ", "Xi": "Ξ", "Pi": "Π", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
}  # fmt: skip
HAT = "\u0302"
HATS = {f"{name}hat": name + HAT for name in "PrQTV"}  # the symbols of a second model
_INDICES = "0123456789+−ijkmn"  # that the language has in small print
SUBSCRIPTS = {sign: small_print.SUBSCRIPTS[sign] for sign in _INDICES}
SUPERSCRIPTS = {sign: small_print.SUPERSCRIPTS[sign] for sign in _INDICES}
_LATEX = SIGNS | {"ℕ": r"\mathbb{N}", "ℝ": r"\mathbb{R}", "¦": r"\mid", "↦": r"\mapsto"}
_LATEX |= {"→": r"\to", "φ": r"\phi", "∞": r"\infty"}  # spelled otherwise in proofs than in other documents


def signs(text: str) -> Math:
    return Math(text.replace("¦", "|"), "".join(f"{_LATEX[c]} " if c in _LATEX else c for c in text))


def in_a_row(*parts: Math | str) -> Math:
    """Put pieces one after another. A `str` is set sign by sign."""
    return formula(*(signs(part) if isinstance(part, str) else part for part in parts))


def with_commas(parts: Iterable[Math]) -> Math:
    return separated(signs(", "), parts)


def letter(name: str) -> Math:
    """Typeset a name: letters, then perhaps a star, then primes."""
    stem = name.rstrip("*′")
    latex = signs(stem).source.strip() if len(stem) == 1 else rf"\mathit{{{signs(stem).source}}}"
    if stem[1:] == HAT:
        latex = rf"{{\hat{{{signs(stem[0]).source.strip()}}}}}"
    marks = name[len(stem) :].replace("′", r"\prime")
    if marks:
        return Math(name, f"{latex}^{{{marks}}}")
    return Math(name, f"{latex} " if latex.startswith("\\") else latex)  # a space ends the name of a command


def closed_up(text: str) -> str:
    """Drop the spaces around signs, as in a subscript."""
    return re.sub(" ([+−∈<]) |(,) ", r"\1\2", text)


def script(mark: str, inside: Math) -> Math:
    """A subscript or superscript, in Unicode's small letters where it has them."""
    small, tight = SUBSCRIPTS if mark == "_" else SUPERSCRIPTS, inside.text.replace(" ", "")
    if set(tight) <= set(small) and not any(a.isalnum() and b.isalpha() for a, b in pairwise(tight)):
        text = "".join(small[c] for c in tight)
    else:
        text = mark + (tight if len(tight) == 1 else f"{{{closed_up(inside.text)}}}")
    return Math(text, f"{mark}{{{inside.source}}}")


def fenced(inside: Math, pair: str = "()") -> Math:
    """Put a formula between round brackets, the bars of an absolute value, or those of a norm."""
    left, right = pair[0], pair[1]
    opening, closing = {"()": ("(", ")"), "||": (r"\lvert ", r"\rvert "), "‖‖": (r"\lVert ", r"\rVert ")}[pair]
    if any(tall in inside.source for tall in (r"\sum", r"\frac")):
        # The converter to MathML knows a bar's name after \left, but not after \Bigl.
        before, after = (r"\Bigl", r"\Bigr") if left == "(" else (r"\left", r"\right")
        opening, closing = before + opening, after + closing
    text = f"({inside.text})" if left == inside.text[0] == "|" else inside.text  # two bars would open a norm
    latex = opening + inside.source + closing
    # In MathML a bar takes its height and its spacing from the group that it stands in.
    return Math(left + text + right, latex if left == "(" else f"{{{latex}}}")
