"""Tidying a line of claims: plain signs in place of LaTeX and look-alikes, and no full stop."""

import re

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.small_print import FULL_SIZE

_SIGNS = str.maketrans({"⋆": "*", "★": "*", "≃": "≈", "≅": "≈", "∼": "~", "⩽": "≤", "⩾": "≥", "\ufe0f": ""})
_NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms of ASCII
_COMMANDS = {
    "approx": "≈",
    "sim": "~",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "pm": "±",
    "pi": "π",
    "mu": "μ",
    "gamma": "γ",
    "infty": "∞",
    "in": "∈",
    "iff": " iff ",
    "sqrt": "√",
    "ldots": "…",
    "cdot": "*",
    "times": "*",
    "ast": "*",
    "star": "*",
    "left": "",
    "right": "",
}
_GROUP = r"\{((?:[^{}]|\{[^{}]*+\})*+)\}"
_FRACTION = re.compile(rf"\\frac ?{_GROUP} ?{_GROUP}")
_MIXED = re.compile(r"(?<![\w.^/])([0-9]+)( *|~)\\frac ?\{ ?([0-9]{1,18}) ?\} ?\{ ?([0-9]{1,18}) ?\}")
_SMALL_FRACTION = re.compile("(?<![⁰¹²³⁴-⁹])([⁰¹²³⁴-⁹]+)/([₀-₉]+)")
_MAX_FRACTION_DEPTH = 4


def _mixed_number(match: re.Match[str]) -> str:
    """Write a whole number and the proper fraction after it as their sum. A space is kept: it may part two cells."""
    whole, space, top, bottom = match.groups()
    if int(top) >= int(bottom):
        return match[0]
    return f"{whole} {top}/{bottom}" if space else f"({whole} + {top}/{bottom})"


def _without_fractions(text: str) -> str:
    """Write each of LaTeX's fractions with a slash."""
    text = re.sub(r"\\(?:[dtcs]|nice)frac", r"\\frac", text)
    text = re.sub(r"\\frac ?([0-9]) ?([0-9])", r"\\frac{\1}{\2}", text)
    text = _MIXED.sub(_mixed_number, text)
    for _ in range(_MAX_FRACTION_DEPTH):
        text = _FRACTION.sub(r"((\1)/(\2))", text)
    return text


def tidied(text: str) -> str:
    """Return a line with plain signs and single spaces, and without the LaTeX that a formula was copied with."""
    text = plain_signs(text)
    if not text.isascii():
        text = text.translate(_SIGNS).translate(_NARROWED)
        text = _SMALL_FRACTION.sub(lambda match: rf"\frac{{{match[1]}}}{{{match[2]}}}".translate(FULL_SIZE), text)
    if "\\" in text or text.count("$") > 1:
        text = re.sub(r"\\(?:text|mathrm|mathit)\{([^{}]*)\}", r"\1", text.replace("$", ""))
        text = re.sub(r"\\([a-z]+)|\\[,;! ]", lambda match: _COMMANDS.get(match[1], match[0]) if match[1] else "", text)
        text = _without_fractions(text).replace("\\{", "{").replace("\\}", "}")
    return re.sub("  +", " ", text).strip()


def unpunctuated(text: str) -> str:
    """Take off the stop that ends a sentence; not the point of ``-14.``, an ellipsis, or a cell of a drawing."""
    last = text.rpartition(" ")[2]
    is_stop = text.endswith(".") and re.search(r"[^\W\d]\.$|[])}%∞]\.$|[./][0-9]+\.$", last[-2000:])
    return text[:-1] if is_stop or text.endswith((",", ";")) else text
